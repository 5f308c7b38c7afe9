//! Selects the skills and commands that `skill test` covers, and splits them into groups that one
//! Claude Code process can load together.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, Result};
use crate::check::{self, CheckOptions};
use crate::ops::show;
use crate::view::configuration::Configuration;
use crate::view::listing::Listing;
use crate::view::settings::Settings;
use crate::view::{Entry, Scope, ScopeKind, View, Workspace};

/// The projects and plugins to test, before their files are read.
pub struct Coverage<'a> {
    /// For each group: the workspace that Claude Code starts in, and the scopes that it loads.
    starts: Vec<(Workspace<'a>, Vec<Scope>)>,
    tested: Tested,
    /// Errors, mostly from `skill check`, about files that Claude Code does not load.
    pub unloaded: Vec<Diagnostic>,
    /// The number of skills that are outside every project and plugin. Claude Code does not load
    /// such skills, so they cannot be tested.
    pub loose_skills: usize,
}

enum Tested {
    /// The files of the skills and commands that the user listed on the command line.
    Files(Vec<PathBuf>),
    Scopes(Vec<Scope>, Configuration),
}

/// Skills and commands that one Claude Code process loads together.
pub struct Group<'a> {
    pub view: View<'a>,
    pub settings: Vec<Settings>,
    /// The indexes in `view.entries` of the entries to test.
    pub tested: Vec<usize>,
}

impl<'a> Coverage<'a> {
    /// Selects what to test. `names` are either skill and command names, or project and plugin
    /// folders. With no `names`, selects what `skill check` covers: the whole repository, or the
    /// personal scope if that is `scope`.
    pub fn new(workspace: &'a Workspace<'a>, scope: &Scope, names: &[String]) -> Result<Self> {
        let here = workspace.scopes_from(&workspace.start);
        let mut coverage = Self {
            starts: vec![],
            tested: Tested::Files(vec![]),
            unloaded: vec![],
            loose_skills: 0,
        };
        let is_group = |name: &String| {
            let folder = workspace.start.join(name);
            workspace.tree.is_folder(&folder) && !workspace.tree.exists(&folder.join("SKILL.md"))
        };
        let is_name = |name: &String| View::loaded(workspace).find(scope, name).is_ok();
        let scopes = if names.iter().all(|name| is_group(name) && !is_name(name)) {
            coverage.add_checked(workspace, scope, names)?
        } else {
            coverage.add_named(workspace, scope, names)?
        };
        let (plugins, projects): (Vec<_>, Vec<_>) = scopes
            .into_iter()
            .filter(|scope| !here.contains(scope))
            .partition(|scope| scope.kind == ScopeKind::Plugin);
        coverage.starts.push((workspace.clone(), here));
        for project in projects.into_iter().filter(|project| project.folder.ends_with(".claude")) {
            let there = workspace.starting_in(&project.base);
            coverage.starts.push((there, workspace.scopes_from(&project.base)));
        }
        let loaded = Vec::from_iter(coverage.starts.iter().flat_map(|(_, scopes)| scopes.clone()));
        let alone = Vec::from_iter(plugins.into_iter().filter(|plugin| !loaded.contains(plugin)));
        coverage
            .starts
            .extend(batches(workspace, alone).into_iter().map(|batch| (workspace.clone(), batch)));
        Ok(coverage)
    }

    fn add_checked(
        &mut self,
        workspace: &Workspace,
        scope: &Scope,
        folders: &[String],
    ) -> Result<Vec<Scope>> {
        let paths = folders.iter().map(PathBuf::from).collect();
        let options = CheckOptions {
            paths,
            global: scope.kind == ScopeKind::Personal,
            ..CheckOptions::default()
        };
        let report = match check::run(workspace, scope, &options) {
            Err(Error::Refused(_)) => return Ok(vec![]),
            report => report?,
        };
        let errors = report
            .findings
            .into_iter()
            .filter(|finding| finding.diagnostic.severity == Severity::Error);
        self.unloaded = errors
            .filter(|finding| finding.rule.group() == check::Group::Loading)
            .map(|finding| finding.diagnostic)
            .collect();
        self.loose_skills = report.coverage.loose_skills;
        let scopes =
            Vec::from_iter(report.coverage.scopes.into_iter().filter(|scope| scope.is_for_claude));
        self.tested = Tested::Scopes(
            scopes.clone(),
            Configuration::read(workspace, scopes.iter().chain([scope]))?,
        );
        Ok(scopes)
    }

    fn add_named(
        &mut self,
        workspace: &'a Workspace<'a>,
        scope: &Scope,
        names: &[String],
    ) -> Result<Vec<Scope>> {
        let (mut view, mut files, mut scopes) = (View::loaded(workspace), vec![], vec![]);
        for name in names {
            let index = show::find(&mut view, scope, name)?;
            let entry = &view.entries[index];
            if view.claim(index).is_none() && entry.same_file_as.is_none() {
                self.unloaded.push(
                    Diagnostic::error(
                        "Claude Code does not load this file when started in this folder",
                    )
                    .file(&entry.path),
                );
            }
            files.push(entry.path.clone());
            scopes.extend(
                Some(Scope::clone(&entry.scope))
                    .filter(|scope| scope.kind == ScopeKind::Plugin && !scopes.contains(scope)),
            );
        }
        self.tested = Tested::Files(files);
        Ok(scopes)
    }

    /// Groups the skills and commands to test by the folder that Claude Code starts in. A skill
    /// that loads from several folders is tested only in the first of them.
    pub fn groups(&self) -> Vec<Group<'_>> {
        let (mut seen, mut groups) = (HashSet::default(), vec![]);
        for (workspace, scopes) in &self.starts {
            let view = View::loading(workspace, scopes);
            let is_tested = |entry: &Entry| match &self.tested {
                Tested::Files(files) => files.contains(&entry.path),
                Tested::Scopes(scopes, configuration) => {
                    scopes.contains(&entry.scope) && !configuration.excludes(&entry.path)
                }
            };
            let mut tested = Vec::from_iter(
                (0..view.entries.len()).filter(|index| is_tested(&view.entries[*index])),
            );
            tested.retain(|index| {
                seen.insert((view.entries[*index].path.clone(), view.entries[*index].slash_name()))
            });
            tested.sort_by_cached_key(|index| (view.entries[*index].known_name(), *index));
            let mut settings = workspace.settings_from(&workspace.start);
            // Test plugins without the project's settings, because a plugin's users do not have
            // those settings.
            settings.retain(|file| {
                file.scope != ScopeKind::Project
                    || scopes.iter().any(|scope| scope.kind != ScopeKind::Plugin)
            });
            groups.extend((!tested.is_empty()).then_some(Group { view, settings, tested }));
        }
        groups
    }

    /// The errors in [`Self::unloaded`] about files that no test in `groups` covers.
    pub fn other_failures(&self, groups: &[Group]) -> Vec<&Diagnostic> {
        let tested = groups
            .iter()
            .flat_map(|group| group.tested.iter().map(|index| &*group.view.entries[*index].path));
        let tested: HashSet<&Path> = tested.collect();
        self.unloaded
            .iter()
            .filter(|error| error.path.as_deref().is_none_or(|path| !tested.contains(path)))
            .collect()
    }
}

/// Groups plugins into batches that can share one Claude Code process. Each plugin must behave as
/// if installed alone, so the plugins in a batch have different names, and all their descriptions
/// fit in the skill listing.
fn batches(workspace: &Workspace, plugins: Vec<Scope>) -> Vec<Vec<Scope>> {
    let mut settings = workspace.settings_from(&workspace.start);
    settings.retain(|file| file.scope != ScopeKind::Project);
    let mut batches: Vec<(usize, Vec<Scope>)> = vec![];
    for plugin in plugins {
        let listing =
            Listing::of(&View::loading(workspace, std::slice::from_ref(&plugin)), &settings, None);
        let size = listing.needed.saturating_sub(listing.own) + 1;
        let has_room = |(used, batch): &&mut (usize, Vec<Scope>)| {
            listing.own + *used + size <= listing.budget.characters
                && batch.iter().all(|other| other.namespace != plugin.namespace)
        };
        match batches.iter_mut().find(has_room) {
            Some((used, batch)) => {
                *used += size;
                batch.push(plugin);
            }
            None => batches.push((size, vec![plugin])),
        }
    }
    batches.into_iter().map(|(_, batch)| batch).collect()
}
