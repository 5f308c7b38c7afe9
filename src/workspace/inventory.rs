//! One walk over a repository: the files that could mention a command, its links, and its other scopes.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::{WalkBuilder, WalkState};

use super::{JOURNAL, Scope, ScopeKind, Workspace};
use crate::paths;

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
        if scope.kind != ScopeKind::Personal {
            let root = workspace.root(scope).folder;
            let folders = inventory.walk(&root, true);
            let projects = folders.iter().filter(|folder| workspace.has_project_folder(folder));
            inventory.scopes.extend(projects.map(|folder| Scope::project(folder)));
            let is_marked = |folder: &&PathBuf| [".claude-plugin", "commands"].contains(&paths::file_name(folder));
            let plugins = folders.iter().filter(is_marked).filter_map(|folder| Scope::plugin(paths::parent(folder)));
            inventory.scopes.extend(plugins);
            inventory.scopes.sort_by(|a, b| (&a.base, a.kind).cmp(&(&b.base, b.kind)));
            inventory.scopes.dedup();
            configured
                .extend(inventory.scopes.iter().filter(|it| it.kind == ScopeKind::Project && *it != scope).cloned());
        }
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

    /// Adds the files and links below `top`, and returns the folders.
    fn walk(&mut self, top: &Path, obeys_git: bool) -> Vec<PathBuf> {
        let mut builder = WalkBuilder::new(top);
        builder.standard_filters(obeys_git).hidden(false).ignore(false).parents(false).require_git(false);
        builder.filter_entry(move |entry| {
            let is_other_repository =
                || obeys_git && entry.file_type().is_some_and(|it| it.is_dir()) && entry.path().join(".git").exists();
            ![".git", "node_modules", JOURNAL].iter().any(|name| entry.file_name() == *name) && !is_other_repository()
        });
        let found = Mutex::new(vec![]);
        builder.build_parallel().run(|| {
            Box::new(|entry| {
                if let (Ok(entry), Ok(mut found)) = (entry, found.lock()) {
                    found.extend(entry.file_type().map(|kind| (kind, entry.into_path())));
                }
                WalkState::Continue
            })
        });
        let mut folders = vec![];
        for (kind, path) in found.into_inner().unwrap_or_default() {
            match kind {
                _ if kind.is_dir() => folders.push(path),
                _ if kind.is_symlink() => self.links.push(path),
                _ if kind.is_file() => self.files.push(path),
                _ => {}
            }
        }
        folders
    }
}
