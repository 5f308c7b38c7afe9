//! One walk over a repository: the files that could mention a command, its links, and its other scopes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::Gitignore;

use super::{JOURNAL, Scope, ScopeKind, Workspace, gitignore};
use crate::progress::{self, Work};
use crate::{parallel, paths};

#[derive(Debug, Default)]
pub struct Inventory {
    pub files: Vec<PathBuf>,
    pub links: Vec<PathBuf>,
    /// Every project and plugin in the repository.
    pub scopes: Vec<Scope>,
}

/// What Claude Code reads in a `.claude`, whether or not git ignores it. The rest of a personal one is history.
const CONFIGURATION: [&str; 9] = [
    "commands",
    "skills",
    "agents",
    "rules",
    "hooks",
    "output-styles",
    "CLAUDE.md",
    "settings.json",
    "settings.local.json",
];

impl Inventory {
    /// Looks at all that changes to `scope` could affect. It enters no link, no other repository, and nothing that
    /// git ignores except agent configuration.
    pub fn take(workspace: &Workspace, scope: &Scope) -> Self {
        let mut inventory = Self::default();
        let mut configured = vec![scope.clone()];
        // A change to the personal scope can break the project at hand too.
        let at_hand = workspace.project.as_ref().filter(|it| workspace.repository.is_some() || it.folder.exists());
        if let Some(project) = if scope.kind == ScopeKind::Personal { at_hand } else { Some(scope) } {
            inventory = Self::below(workspace, &workspace.root(project).folder);
            configured
                .extend(inventory.scopes.iter().filter(|it| it.kind == ScopeKind::Project && *it != scope).cloned());
        }
        configured.extend(workspace.other_agents_scopes(scope));
        for scope in configured {
            let beside = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"].map(|name| scope.base.join(name));
            for path in CONFIGURATION.iter().map(|name| scope.folder.join(name)).chain(beside) {
                match paths::first_link(&scope.base, &path) {
                    Some(link) => inventory.links.push(link),
                    None if path.exists() => _ = inventory.walk(&path, false),
                    None => {}
                }
            }
        }
        for list in [&mut inventory.files, &mut inventory.links] {
            list.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            list.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
        }
        inventory
    }

    /// What is below `top`, as far as git does not ignore it.
    pub fn below(workspace: &Workspace, top: &Path) -> Self {
        let mut inventory = Self::default();
        let marks = inventory.walk(top, true);
        let scope_at = |mark: &PathBuf| match (paths::file_name(mark), paths::parent(mark)) {
            (".claude", base) => workspace.has_project_folder(base).then(|| Scope::project(base)),
            (_, base) => Scope::plugin(base),
        };
        inventory.scopes.extend(marks.iter().filter_map(scope_at));
        inventory.scopes.sort_by(|a, b| (&a.base, a.kind).cmp(&(&b.base, b.kind)));
        inventory.scopes.dedup();
        inventory
    }

    /// Adds the files and links at and below `top`, a level at a time, and returns the folders that may mark a scope.
    fn walk(&mut self, top: &Path, obeys_git: bool) -> Vec<PathBuf> {
        if top.is_file() {
            self.files.push(top.to_owned());
            return vec![];
        }
        let unshared =
            if obeys_git { gitignore::unshared(top).into_iter().rev().map(Arc::new).collect() } else { vec![] };
        let (mut level, mut marks) = (vec![(top.to_owned(), unshared)], vec![]);
        while !level.is_empty() {
            let read = |(folder, rules): (PathBuf, Rules)| Listing::read(&folder, rules, obeys_git, folder == top);
            for mut listing in parallel::map(level.split_off(0), read) {
                self.files.append(&mut listing.files);
                self.links.append(&mut listing.links);
                marks.append(&mut listing.marks);
                level.extend(listing.folders.into_iter().map(|folder| (folder, listing.rules.clone())));
            }
        }
        marks
    }
}

/// The ignore rules that apply in a folder, weakest first.
type Rules = Vec<Arc<Gitignore>>;

/// What one folder holds.
#[derive(Default)]
struct Listing {
    files: Vec<PathBuf>,
    links: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    marks: Vec<PathBuf>,
    rules: Rules,
}

impl Listing {
    fn read(folder: &Path, rules: Rules, obeys_git: bool, is_top: bool) -> Self {
        progress::add(Work::Read);
        let children = folder.read_dir().into_iter().flatten().flatten();
        let children: Vec<_> = children.filter_map(|it| Some((it.file_name(), it.file_type().ok()?))).collect();
        let has = |name: &str| obeys_git && children.iter().any(|(child, _)| child == name);
        let mut listing = Self { rules, ..Self::default() };
        if has(".git") && !is_top {
            return listing;
        }
        listing.rules.extend(has(".gitignore").then(|| Arc::new(gitignore::of(folder))));
        for (name, kind) in children {
            let path = folder.join(&name);
            let mut verdicts = listing.rules.iter().rev().map(|rules| rules.matched(&path, kind.is_dir()));
            let is_ignored = verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore());
            if name == ".claude" || !is_ignored && (name == ".claude-plugin" || name == "commands") {
                listing.marks.push(path.clone());
            }
            match kind {
                // Another tool's link to our commands is often a personal one, and so ignored.
                _ if kind.is_symlink() => listing.links.push(path),
                _ if is_ignored || [".git", "node_modules", JOURNAL].iter().any(|it| name == *it) => {}
                _ if kind.is_dir() => listing.folders.push(path),
                _ if kind.is_file() => listing.files.push(path),
                _ => {}
            }
        }
        listing
    }
}
