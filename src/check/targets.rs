//! What there is to check: the pages that load, and those that were meant to.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::CheckOptions;
use super::locate::{given_paths, holds_commands, locate, search};
use super::misplaced::{Misplaced, Misplacement, misplacements};
use super::purpose::Purpose;
use crate::agents::Agent;
use crate::base::error::Result;
use crate::base::{parallel, paths};
use crate::files::{Tree, Unreadable};
use crate::skill::PromptFile;
use crate::view::configuration::Configuration;
use crate::view::manifest::MANIFEST;
use crate::view::{Entry, Kind, Scope, ScopeKind, View, Workspace};

pub struct CheckTarget<'a> {
    pub path: &'a Path,
    pub scope: &'a Arc<Scope>,
    pub kind: Kind,
    /// The name that its path gives it.
    pub name: &'a str,
    pub has_folder: bool,
    pub page: Result<&'a PromptFile, &'a Unreadable>,
    /// It lies in a folder that is no scope, so it is not known how it will be installed.
    pub is_loose: bool,
    /// It is behind a link, and so is never fixed.
    pub is_linked: bool,
}

pub struct CheckTargets<'a> {
    /// All that competes for names with what is checked.
    pub view: View<'a>,
    /// Skills outside any scope.
    loose: View<'a>,
    /// The position of each entry to check, and whether that is in `loose`.
    chosen: Vec<(usize, bool)>,
    pub misplaced: Vec<Misplaced>,
    /// Links in a folder of skills that lead nowhere.
    pub dangling: Vec<PathBuf>,
    /// The scopes that are checked.
    pub scopes: Vec<Scope>,
    /// By their folders.
    scope_positions: HashMap<OsString, Vec<usize>>,
    /// Only Claude Code knows its commands.
    has_commands: bool,
    /// Empty where whole scopes are checked.
    paths: Vec<PathBuf>,
    /// The folder that was searched, when no path was given.
    top: Option<PathBuf>,
    /// By folder or page. The innermost decides.
    purposes: HashMap<PathBuf, Purpose>,
}

impl<'a> CheckTarget<'a> {
    /// A skill that is in no view: it is misplaced, or only planned.
    pub fn skill(
        scope: &'a Arc<Scope>,
        path: &'a Path,
        page: Result<&'a PromptFile, &'a Unreadable>,
    ) -> Self {
        let name = paths::file_name(paths::parent(path));
        Self {
            path,
            scope,
            kind: Kind::Skill,
            name,
            has_folder: true,
            page,
            is_loose: false,
            is_linked: false,
        }
    }

    pub fn of(tree: Tree, entry: &'a Entry, is_loose: bool) -> Self {
        let Entry { path, scope, kind, name, has_folder, page, link, .. } = entry;
        // A link to a skill's whole folder leads to where it is kept, and that is where it is fixed.
        let is_linked = link.is_some() && (tree.is_symlink(path) || *kind == Kind::Command);
        Self {
            path,
            scope,
            kind: *kind,
            name,
            has_folder: *has_folder,
            page: page.as_deref(),
            is_loose,
            is_linked,
        }
    }
}

impl<'w> CheckTargets<'w> {
    /// With no paths, that is the whole repository, or the personal scope.
    pub fn find(
        workspace: &'w Workspace<'w>,
        scope: &Scope,
        options: &CheckOptions,
    ) -> Result<Self> {
        let (tree, paths) = (workspace.tree, given_paths(workspace, scope, options)?);
        let mut checked = if paths.is_empty() { workspace.current_scopes(scope) } else { vec![] };
        let top = (paths.is_empty() && scope.kind != ScopeKind::Personal)
            .then(|| workspace.root_folder(scope).to_owned());
        if top.is_some() || paths.is_empty() && !crate::agents::is_claude_alone(&options.agents) {
            checked.extend(workspace.other_agents_scopes(scope));
        }
        let inner: Vec<Scope> =
            checked.iter().flat_map(|it| workspace.plugins_inside(it)).collect();
        checked.extend(inner);
        let mut loose_folders = BTreeSet::new();
        let searched = top.iter().map(|top| search(workspace, top));
        for (scopes, loose) in searched.chain(paths.iter().map(|path| locate(workspace, path))) {
            checked.extend(scopes);
            loose_folders.extend(loose);
        }
        // A manual has a folder called `commands` too.
        loose_folders.retain(|folder| !(options.is_unasked && holds_commands(folder)));
        let mut scopes = workspace.loaded_scopes();
        let mut seen = HashSet::default();
        checked.retain(|scope| seen.insert((scope.folder.clone(), scope.namespace.clone())));
        scopes.retain(|scope| !checked.contains(scope));
        scopes.extend(checked.iter().cloned());

        let loose: Vec<Scope> = loose_folders
            .iter()
            .map(
                |it| if holds_commands(it) { Scope::of_commands(it) } else { Scope::of_skills(it) },
            )
            .collect();
        let (view, loose_view) = (View::of(workspace, &scopes), View::of(workspace, &loose));
        let mut scope_positions = HashMap::<_, Vec<_>>::default();
        for (at, scope) in checked.iter().enumerate() {
            scope_positions.entry(scope.folder.clone().into()).or_default().push(at);
        }
        let found = Self {
            scope_positions,
            view,
            loose: loose_view,
            chosen: vec![],
            misplaced: vec![],
            dangling: vec![],
            scopes: checked,
            has_commands: options.is_for_claude(),
            paths,
            top,
            purposes: HashMap::default(),
        };
        let loaded = found
            .view
            .entries
            .iter()
            .chain(&found.loose.entries)
            .filter(|entry| entry.kind == Kind::Skill);
        let loaded: HashSet<&OsStr> = loaded.map(|it| it.folder().as_os_str()).collect();
        // On a disk that ignores case `skill.md` loads, and then fails for the rest of the team.
        let is_in_place = |folder: &Path| {
            let is_page = |(path, _): &(PathBuf, _)| paths::file_name(path) == "SKILL.md";
            loaded.contains(folder.as_os_str())
                && workspace.children(folder).is_none_or(|it| it.iter().any(is_page))
        };
        let (mut misplaced, mut dangling) = (vec![], vec![]);
        for (scope, is_loose) in
            found.scopes.iter().map(|it| (it, false)).chain(loose.iter().map(|it| (it, true)))
        {
            let folders =
                scope.skill_paths.iter().filter(|folder| !loaded.contains(folder.as_os_str()));
            let others = |folder: &PathBuf| {
                let children = workspace.children(folder).unwrap_or_default();
                let mut others = parallel::flat_map(&*children, |(path, _)| {
                    (!is_in_place(path)).then(|| path.clone())
                });
                others.sort();
                others
            };
            for path in folders.flat_map(others) {
                if tree.exists(&path.join(MANIFEST)) {
                    continue;
                }
                if is_loose && !found.is_in_reach(&path) {
                    continue;
                }
                let is_loose = is_loose || !scope.is_for_claude;
                match tree.exists(&path) {
                    true => {
                        misplaced.extend(misplacements(workspace, scope, &path, is_loose, &loaded))
                    }
                    false => dangling.push(path),
                }
            }
        }
        misplaced.retain(|it| found.is_wanted(&it.path, it.fault != Misplacement::Flat));
        dangling.retain(|path| found.is_wanted(path, false));
        let found = Self { chosen: found.find_chosen(), misplaced, dangling, ..found };
        Ok(Self { purposes: found.find_purposes(&loose, options), ..found })
    }

    fn find_purposes(&self, loose: &[Scope], options: &CheckOptions) -> HashMap<PathBuf, Purpose> {
        let workspace = self.view.workspace;
        // The folders that the user names or stands in are asked for, whatever they are called.
        let named = if options.is_unasked { &[] } else { self.paths.as_slice() };
        let by_folders = |folder: &Path| {
            let is_asked = |it: &&Path| {
                named.iter().chain([&workspace.start]).any(|given| given.starts_with(it))
            };
            let asked = folder.ancestors().find(is_asked).unwrap_or(folder);
            Purpose::of_folders(folder.strip_prefix(asked).unwrap_or(folder))
        };
        let mut purposes = HashMap::default();
        for folder in loose.iter().flat_map(|it| it.skill_paths.iter().chain(&it.command_paths)) {
            purposes.insert(folder.clone(), by_folders(folder));
        }
        for scope in self.scopes.iter().filter(|it| it.kind != ScopeKind::Personal) {
            // A plugin is published if its marketplace is.
            let place = scope
                .layout
                .entry
                .as_ref()
                .map_or(&*scope.base, |(marketplace, _)| paths::parent(marketplace));
            purposes.insert(scope.base.clone(), by_folders(place));
        }
        for page in self.misplaced.iter().filter(|it| it.fault == Misplacement::Nested) {
            let (folder, skills) =
                (paths::parent(&page.path), paths::parent(paths::parent(&page.right_place)));
            let (group, listed) = (paths::parent(folder), &page.scope.skill_paths);
            // A manifest that lists nested skills leaves the others out by choice, unless one beside them was forgotten.
            let by_manifest = if listed.iter().any(|it| it.parent() == Some(group)) {
                Purpose::Example
            } else if listed.iter().any(|it| it != skills && it.starts_with(skills)) {
                Purpose::SetAside
            } else {
                Purpose::InUse
            };
            let by_group = Purpose::of_folders(&paths::relative(group, skills));
            let by_group = if by_group == Purpose::InUse { by_group } else { Purpose::SetAside };
            purposes.insert(
                folder.to_owned(),
                by_manifest.max(by_group).max(by_folders(&page.scope.base)),
            );
        }
        for form in self.list().iter().filter(|it| it.page.is_ok_and(PromptFile::is_template)) {
            let place = if form.has_folder { paths::parent(form.path) } else { form.path };
            purposes.insert(place.to_owned(), Purpose::SetAside);
        }
        // Then no finding needs a search.
        if purposes.values().all(|it| *it == Purpose::InUse) {
            HashMap::default()
        } else {
            purposes
        }
    }

    pub fn purpose_of(&self, path: &Path) -> Purpose {
        path.ancestors()
            .take_while(|_| !self.purposes.is_empty())
            .find_map(|it| self.purposes.get(it))
            .copied()
            .unwrap_or_default()
    }

    /// A repository that is one skill has neighbours, and they are none of its business.
    fn is_in_reach(&self, path: &Path) -> bool {
        self.top.as_ref().is_none_or(|top| path.starts_with(top))
    }

    /// Whether the page at `path` was asked for: it is below a given path, or a given path is in its folder.
    pub fn is_wanted(&self, path: &Path, has_folder: bool) -> bool {
        let is_given = |given: &PathBuf| {
            path.starts_with(given) || has_folder && given.starts_with(paths::parent(path))
        };
        self.paths.is_empty() || self.paths.iter().any(is_given)
    }

    /// Whether the user gave a path that leads to `file`, and that is excluded itself.
    pub fn is_named(&self, file: &Path, configuration: &Configuration) -> bool {
        let leads_there = |given: &&PathBuf| {
            file.starts_with(given)
                || given.ends_with("SKILL.md") && file.starts_with(paths::parent(given))
        };
        self.paths.iter().filter(leads_there).any(|given| {
            configuration.excludes(given) || configuration.excludes(&given.join("SKILL.md"))
        })
    }

    pub fn checks(&self, scope: &Scope) -> bool {
        self.scope_positions
            .get(scope.folder.as_os_str())
            .into_iter()
            .flatten()
            .any(|at| self.scopes[*at] == *scope)
    }

    pub fn is_checked(&self, entry: &Entry) -> bool {
        self.checks(&entry.scope) && self.is_wanted(&entry.path, entry.has_folder)
    }

    /// Each file once, though a plugin may publish a project's pages, and links may lead to them.
    fn find_chosen(&self) -> Vec<(usize, bool)> {
        let mut own: Vec<_> = self
            .view
            .entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| self.is_checked(entry))
            .collect();
        own.sort_by_key(|(_, entry)| (entry.scope.kind, !entry.scope.is_for_claude));
        let loose = self
            .loose
            .entries
            .iter()
            .enumerate()
            .filter(|(_, it)| self.is_wanted(&it.path, it.has_folder));
        let loose = loose.filter(|(_, entry)| self.is_in_reach(&entry.path));
        let mut seen = HashSet::default();
        let entries = own.into_iter().map(|it| (it, false)).chain(loose.map(|it| (it, true)));
        let entries = entries.filter(|((_, entry), _)| seen.insert(entry.real_path().as_os_str()));
        entries.map(|((index, _), is_loose)| (index, is_loose)).collect()
    }

    pub fn list(&self) -> Vec<CheckTarget<'_>> {
        let tree = self.view.workspace.tree;
        let views = [&self.view, &self.loose];
        let entries = self
            .chosen
            .iter()
            .map(|&(index, is_loose)| (&views[usize::from(is_loose)].entries[index], is_loose));
        let misplaced = self.misplaced.iter().map(|it| CheckTarget {
            name: &it.name,
            has_folder: it.fault != Misplacement::Flat,
            is_linked: tree.is_symlink(&it.path),
            ..CheckTarget::skill(&it.scope, &it.path, it.page.as_deref())
        });
        let all = entries
            .map(|(entry, is_loose)| CheckTarget::of(tree, entry, is_loose))
            .chain(misplaced);
        all.filter(|it| self.has_commands || it.kind == Kind::Skill).collect()
    }
}

/// The agents that a skill in `scope` must suit, where that is a folder of other agents.
pub fn readers(workspace: &Workspace, scope: &Scope) -> Vec<Agent> {
    let reads = |agent: &Agent| {
        agent.facts().project.iter().any(|folder| folder == paths::file_name(&scope.folder))
    };
    let mut readers: Vec<Agent> = Agent::all().filter(reads).collect();
    let in_use = workspace.agents_in_use(scope);
    // Many agents share one folder. One of them stands for all, so that a fault is told once.
    readers.sort_by_key(|agent| !in_use.contains(agent));
    readers.truncate(1);
    readers
}
