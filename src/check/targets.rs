//! Collects the files to check: the skills and commands that load, and the misplaced files that
//! were meant to load.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::CheckOptions;
use super::locate::{given_paths, is_commands_folder, locate, search};
use super::misplaced::{Misplaced, Misplacement, misplacements};
use super::purpose::Purpose;
use crate::agents::Agent;
use crate::base::error::Result;
use crate::base::{parallel, paths};
use crate::files::{Tree, Unreadable};
use crate::skill::PromptFile;
use crate::view::configuration::Configuration;
use crate::view::copies::SkillCopy;
use crate::view::manifest::MANIFEST;
use crate::view::{Entry, Kind, Scope, ScopeKind, View, Workspace};

pub struct CheckTarget<'a> {
    pub path: &'a Path,
    pub scope: &'a Arc<Scope>,
    pub kind: Kind,
    /// The name that comes from the skill's folder or the command's file, not from `name:`.
    pub name: &'a str,
    pub has_folder: bool,
    pub prompt_file: Result<&'a PromptFile, &'a Unreadable>,
    /// True if the file is outside every project, plugin and personal scope. It is then unknown how
    /// the skill will be installed.
    pub is_loose: bool,
    /// True if the file is reached through a symlink. Such a file is never fixed.
    pub is_linked: bool,
    /// True if the file is a note beside the skills, and was probably never meant as a skill.
    pub is_note: bool,
}

pub struct CheckTargets<'a> {
    /// The checked skills and commands, plus all the others whose names could conflict with theirs.
    pub view: View<'a>,
    /// Skills outside any scope.
    loose: View<'a>,
    /// The entries to check. Each is an index, plus `true` if the index is into `loose` rather than
    /// `view`.
    chosen: Vec<(usize, bool)>,
    pub misplaced: Vec<Misplaced>,
    /// Symlinks in a `skills` folder whose targets do not exist.
    pub dangling: Vec<PathBuf>,
    /// The scopes that are checked.
    pub scopes: Vec<Scope>,
    /// Maps a scope's folder to the indexes in `scopes` that have that folder.
    scope_positions: HashMap<OsString, Vec<usize>>,
    /// Whether command files are checked too. Only Claude Code loads them, so they are skipped for
    /// other agents and profiles.
    has_commands: bool,
    /// The paths that the user asked to check. Empty if whole scopes are checked.
    paths: Vec<PathBuf>,
    /// The folder that was searched, when no path was given.
    top: Option<PathBuf>,
    /// Records whether a folder or file is in real use, an example or a test fixture. A file that
    /// has no entry takes the purpose of its nearest ancestor that has one.
    purposes: HashMap<PathBuf, Purpose>,
}

impl<'a> CheckTarget<'a> {
    /// Creates a target for a skill that is not loaded, because it is misplaced or has not been
    /// written to disk yet.
    pub fn skill(
        scope: &'a Arc<Scope>,
        path: &'a Path,
        prompt_file: Result<&'a PromptFile, &'a Unreadable>,
    ) -> Self {
        let name = paths::file_name(paths::parent(path));
        Self {
            path,
            scope,
            kind: Kind::Skill,
            name,
            has_folder: true,
            prompt_file,
            is_loose: false,
            is_linked: false,
            is_note: false,
        }
    }

    pub fn of(tree: Tree, entry: &'a Entry, is_loose: bool) -> Self {
        let Entry { path, scope, kind, name, has_folder, prompt_file, link, .. } = entry;
        // A skill whose whole folder is a symlink can still be fixed, at the folder's real
        // location. A symlinked SKILL.md or command file cannot.
        let is_linked = link.is_some() && (tree.is_symlink(path) || *kind == Kind::Command);
        Self {
            path,
            scope,
            kind: *kind,
            name,
            has_folder: *has_folder,
            prompt_file: prompt_file.as_deref(),
            is_loose,
            is_linked,
            is_note: false,
        }
    }
}

impl<'w> CheckTargets<'w> {
    /// Finds the files to check. If `options` has no paths, that means the whole repository, or the
    /// personal scope.
    pub fn find(
        workspace: &'w Workspace<'w>,
        scope: &Scope,
        options: &CheckOptions,
    ) -> Result<Self> {
        let paths = given_paths(workspace, scope, options)?;
        let mut checked = if paths.is_empty() { workspace.current_scopes(scope) } else { vec![] };
        let top = (paths.is_empty() && scope.kind != ScopeKind::Personal)
            .then(|| workspace.root_folder(scope).to_owned());
        if top.is_some() || paths.is_empty() && !crate::agents::is_claude_alone(&options.agents) {
            checked.extend(workspace.other_agents_scopes(scope));
        }
        let inner: Vec<Scope> =
            checked.iter().flat_map(|scope| workspace.plugins_inside(scope)).collect();
        checked.extend(inner);
        let mut loose_folders = BTreeSet::new();
        let searched = top.iter().map(|top| search(workspace, top));
        for (scopes, loose) in searched.chain(paths.iter().map(|path| locate(workspace, path))) {
            checked.extend(scopes);
            loose_folders.extend(loose);
        }
        // In the after-edit hook, skip a `commands` folder that is outside every scope. It may just
        // be documentation.
        loose_folders.retain(|folder| !(options.is_unasked && is_commands_folder(folder)));
        let mut scopes = workspace.loaded_scopes();
        let mut seen = HashSet::default();
        checked.retain(|scope| seen.insert((scope.folder.clone(), scope.namespace.clone())));
        scopes.retain(|scope| !checked.contains(scope));
        scopes.extend(checked.iter().cloned());

        let loose: Vec<Scope> = loose_folders
            .iter()
            .map(|folder| {
                if is_commands_folder(folder) {
                    Scope::of_commands(folder)
                } else {
                    Scope::of_skills(folder)
                }
            })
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
        let (misplaced, dangling) = found.find_unloaded(&loose);
        let found = Self { chosen: found.find_chosen(), misplaced, dangling, ..found };
        Ok(Self { purposes: found.find_purposes(&loose, options), ..found })
    }

    /// Returns the misplaced skill files and the dangling symlinks in the checked `skills` folders.
    fn find_unloaded(&self, loose: &[Scope]) -> (Vec<Misplaced>, Vec<PathBuf>) {
        let workspace = self.view.workspace;
        let tree = workspace.tree;
        let loaded = self
            .view
            .entries
            .iter()
            .chain(&self.loose.entries)
            .filter(|entry| entry.kind == Kind::Skill);
        let loaded: HashSet<&OsStr> = loaded.map(|entry| entry.folder().as_os_str()).collect();
        // Require the exact name `SKILL.md`. On a case-insensitive disk `skill.md` loads too, but
        // it fails for teammates on Linux.
        let is_in_place = |folder: &Path| {
            let is_skill_md = |(path, _): &(PathBuf, _)| paths::file_name(path) == "SKILL.md";
            loaded.contains(folder.as_os_str())
                && workspace
                    .children(folder)
                    .is_none_or(|children| children.iter().any(is_skill_md))
        };
        let (mut misplaced, mut dangling) = (vec![], vec![]);
        for (scope, is_loose) in self
            .scopes
            .iter()
            .map(|scope| (scope, false))
            .chain(loose.iter().map(|scope| (scope, true)))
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
                if is_loose && !self.is_in_searched_folder(&path) {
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
        misplaced.retain(|file| self.is_wanted(&file.path, file.fault != Misplacement::Flat));
        dangling.retain(|path| self.is_wanted(path, false));
        (misplaced, dangling)
    }

    fn find_purposes(&self, loose: &[Scope], options: &CheckOptions) -> HashMap<PathBuf, Purpose> {
        let workspace = self.view.workspace;
        // A folder name such as `examples` lowers the severity of the findings below it. Ignore
        // such a name if it is part of the current folder's path or of a path that the user gave.
        // For example, `skill check examples/` checks those skills as real skills.
        let named = if options.is_unasked { &[] } else { self.paths.as_slice() };
        let by_folders = |folder: &Path| {
            let is_asked = |ancestor: &&Path| {
                named.iter().chain([&workspace.start]).any(|given| given.starts_with(ancestor))
            };
            let asked = folder.ancestors().find(is_asked).unwrap_or(folder);
            Purpose::of_folders(folder.strip_prefix(asked).unwrap_or(folder))
        };
        let mut purposes = HashMap::default();
        for folder in
            loose.iter().flat_map(|scope| scope.skill_paths.iter().chain(&scope.command_paths))
        {
            purposes.insert(folder.clone(), by_folders(folder));
        }
        for scope in self.scopes.iter().filter(|scope| scope.kind != ScopeKind::Personal) {
            // To decide whether a marketplace's plugin is only an example, look at the
            // marketplace's path, not the plugin's. Users can install every plugin that a real
            // marketplace lists, even one in a folder such as `examples`.
            let place = scope
                .layout
                .entry
                .as_ref()
                .map_or(&*scope.base, |(marketplace, _)| paths::parent(marketplace));
            purposes.insert(scope.base.clone(), by_folders(place));
        }
        for prompt_file in self.misplaced.iter().filter(|file| file.fault == Misplacement::Nested) {
            let (folder, skills) = (
                paths::parent(&prompt_file.path),
                paths::parent(paths::parent(&prompt_file.right_place)),
            );
            let (group, listed) = (paths::parent(folder), &prompt_file.scope.skill_paths);
            // If the manifest lists some nested skills, it probably leaves this skill out on
            // purpose. But if it lists a skill in the same subfolder, this skill may have been
            // forgotten, so it still gets a warning.
            let by_manifest = if listed.iter().any(|path| path.parent() == Some(group)) {
                Purpose::Example
            } else if listed.iter().any(|path| path != skills && path.starts_with(skills)) {
                Purpose::SetAside
            } else {
                Purpose::InUse
            };
            let by_group = Purpose::of_folders(&paths::relative(group, skills));
            let by_group = if by_group == Purpose::InUse { by_group } else { Purpose::SetAside };
            purposes.insert(
                folder.to_owned(),
                by_manifest.max(by_group).max(by_folders(&prompt_file.scope.base)),
            );
        }
        for template in self
            .list()
            .iter()
            .filter(|target| target.prompt_file.is_ok_and(PromptFile::is_template))
        {
            let place =
                if template.has_folder { paths::parent(template.path) } else { template.path };
            purposes.insert(place.to_owned(), Purpose::SetAside);
        }
        // `purpose_of` treats a path with no entry as `Purpose::InUse`. If every path has that
        // purpose, return an empty map, so that `purpose_of` can skip its lookups.
        if purposes.values().all(|purpose| *purpose == Purpose::InUse) {
            HashMap::default()
        } else {
            purposes
        }
    }

    pub fn purpose_of(&self, path: &Path) -> Purpose {
        path.ancestors()
            .take_while(|_| !self.purposes.is_empty())
            .find_map(|ancestor| self.purposes.get(ancestor))
            .copied()
            .unwrap_or_default()
    }

    /// Whether `path` is inside the searched folder. If the repository itself is one skill, its
    /// parent folder is treated as a folder of skills. This test keeps that parent's other
    /// subfolders out of the check.
    fn is_in_searched_folder(&self, path: &Path) -> bool {
        self.top.as_ref().is_none_or(|top| path.starts_with(top))
    }

    /// Whether the user asked to check the file at `path`. That is so if no paths were given, if
    /// the file is below a given path, or if a given path is in the skill's folder.
    pub fn is_wanted(&self, path: &Path, has_folder: bool) -> bool {
        let is_given = |given: &PathBuf| {
            path.starts_with(given) || has_folder && given.starts_with(paths::parent(path))
        };
        self.paths.is_empty() || self.paths.iter().any(is_given)
    }

    /// Whether `file` is at or below a command-line path that the configuration excludes. The user
    /// asked for that path explicitly, so the file is checked despite the exclusion.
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

    /// Chooses the entries to check, with each real file only once. One file can load several
    /// times, through symlinks or through a plugin that publishes a project's skills.
    fn find_chosen(&self) -> Vec<(usize, bool)> {
        let mut own: Vec<_> = self
            .view
            .entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| self.is_checked(entry))
            .collect();
        own.retain(|(_, entry)| !self.paths.is_empty() || !self.is_unedited_copy(entry));
        own.sort_by_key(|(_, entry)| (entry.scope.kind, !entry.scope.is_for_claude));
        let loose = self
            .loose
            .entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| self.is_wanted(&entry.path, entry.has_folder));
        let loose = loose.filter(|(_, entry)| self.is_in_searched_folder(&entry.path));
        let mut seen = HashSet::default();
        let entries = own
            .into_iter()
            .map(|indexed| (indexed, false))
            .chain(loose.map(|indexed| (indexed, true)));
        let entries = entries.filter(|((_, entry), _)| seen.insert(entry.real_path().as_os_str()));
        entries.map(|((index, _), is_loose)| (index, is_loose)).collect()
    }

    /// Whether `entry` is a copy that `skill share` made and nobody has edited. Such a copy is
    /// skipped, because it would only repeat the findings of the original skill.
    fn is_unedited_copy(&self, entry: &Entry) -> bool {
        let workspace = self.view.workspace;
        let copy =
            (!entry.scope.is_for_claude).then(|| SkillCopy::at(workspace.tree, entry.folder()));
        copy.flatten().is_some_and(|copy| {
            !workspace.root(&entry.scope).forbids(&copy.source) && copy.is_unedited(workspace)
        })
    }

    pub fn list(&self) -> Vec<CheckTarget<'_>> {
        let tree = self.view.workspace.tree;
        let views = [&self.view, &self.loose];
        let entries = self
            .chosen
            .iter()
            .map(|&(index, is_loose)| (&views[usize::from(is_loose)].entries[index], is_loose));
        let misplaced = self.misplaced.iter().map(|file| CheckTarget {
            name: &file.name,
            has_folder: file.fault != Misplacement::Flat,
            is_linked: tree.is_symlink(&file.path),
            is_note: file.is_note(),
            ..CheckTarget::skill(&file.scope, &file.path, file.prompt_file.as_deref())
        });
        let all = entries
            .map(|(entry, is_loose)| CheckTarget::of(tree, entry, is_loose))
            .chain(misplaced);
        all.filter(|target| self.has_commands || target.kind == Kind::Skill).collect()
    }
}

/// Returns the agent to check against when `scope` is another agent's folder, such as
/// `.agents/skills`. The list has at most one agent.
pub fn readers(workspace: &Workspace, scope: &Scope) -> Vec<Agent> {
    let reads = |agent: &Agent| {
        agent.facts().project.iter().any(|folder| folder == paths::file_name(&scope.folder))
    };
    let mut readers: Vec<Agent> = Agent::all().filter(reads).collect();
    let in_use = workspace.agents_in_use(scope);
    // Several agents may read the same folder. Keep only one, preferably an agent that is in use,
    // so that each problem is reported once.
    readers.sort_by_key(|agent| !in_use.contains(agent));
    readers.truncate(1);
    readers
}
