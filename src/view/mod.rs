//! What the agents make of a tree: which pages load, under which names, and who wins each.
//!
//! Every command asks here, so that one question has one answer.

mod agents;
mod availability;
mod entry;
mod inventory;
pub mod listing;
mod lookup;
pub mod names;
pub mod permissions;
mod scan;
mod scope;
pub mod settings;
pub mod switches;
mod workspace;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use self::availability::{Clash, NameObjection};
pub use self::entry::{Entry, Kind, Stray};
pub use self::inventory::Inventory;
use self::names::{Claim, Names};
use self::scan::{PageFile, Scan};
pub use self::scope::{Scope, ScopeKind};
pub use self::workspace::Workspace;
use crate::base::diagnostic::Diagnostic;
use crate::base::parallel;

/// The commands and skills of some scopes, read and parsed.
pub struct View<'a> {
    pub workspace: &'a Workspace<'a>,
    /// Skills come first, and each kind is in the order of the scopes.
    pub entries: Vec<Entry>,
    pub strays: Vec<Stray>,
    names: OnceLock<Names>,
    used_names: availability::UsedNames,
}

impl<'a> View<'a> {
    /// What any agent finds when it starts here, and in `scope`.
    pub fn here(workspace: &'a Workspace<'a>, scope: &Scope) -> Self {
        Self::around(workspace, scope, &[])
    }

    /// Like [`Self::here`], with `others` too.
    pub fn around(workspace: &'a Workspace<'a>, scope: &Scope, others: &[Scope]) -> Self {
        let (mut scopes, other_agents) = (workspace.loaded_scopes(), workspace.other_agents_scopes(scope));
        for other in [scope].into_iter().chain(others).chain(&other_agents) {
            if !scopes.contains(other) {
                scopes.push(other.clone());
            }
        }
        Self::of(workspace, &scopes)
    }

    pub fn of(workspace: &'a Workspace<'a>, scopes: &[Scope]) -> Self {
        let (mut files, mut strays) = (Vec::<(Arc<Scope>, PageFile)>::new(), vec![]);
        for scope in scopes {
            let (scan, scope) = (Scan::of(workspace.tree, scope), Arc::new(scope.clone()));
            files.extend(scan.pages.into_iter().map(|it| (scope.clone(), it)));
            strays.extend(scan.strays);
        }
        files.sort_by_key(|(_, file)| file.kind == Kind::Command);
        let mut entries = parallel::map(files, |(scope, file)| file.read(workspace, scope));
        mark_same_files(&mut entries);
        Self { workspace, entries, strays, names: OnceLock::new(), used_names: Default::default() }
    }

    /// Who has which name for a client that starts here. The numbers are positions in `entries`.
    pub fn names(&self) -> &Names {
        self.names.get_or_init(|| self.names_from(&self.workspace.start))
    }

    pub fn names_from(&self, folder: &Path) -> Names {
        Names::resolve(&self.claims_from(folder), folder)
    }

    /// Each entry's claim, or `None` where a client that starts in `folder` does not load it.
    pub fn claims_from(&self, folder: &Path) -> Vec<Option<Claim>> {
        let is_loaded = |entry: &Entry| entry.scope.kind != ScopeKind::Project || folder.starts_with(&entry.scope.base);
        self.entries.iter().map(|entry| is_loaded(entry).then(|| Claim::of(entry)).flatten()).collect()
    }

    /// Whether text in the scope of the entry at `index` means that entry by `/name`. It does unless something that
    /// everyone who reads it has, such as a skill beside it, wins the name.
    pub fn is_meant_by(&self, index: usize, name: &str) -> bool {
        let is_shared =
            |other: &&usize| **other == index || self.entries[**other].scope.kind >= self.entries[index].scope.kind;
        self.names().claimants(name).iter().find(is_shared).is_none_or(|first| *first == index)
    }

    /// What cannot be read, or does not load, though it stands where a page would.
    pub fn problems(&self) -> Vec<Diagnostic> {
        let pages = self.entries.iter().filter_map(|entry| Some((&entry.path, entry.page.as_ref().err()?.to_string())));
        let strays = self.strays.iter().filter_map(|stray| Some((&stray.path, stray.problem.clone()?)));
        let warning = |(path, cause)| {
            Diagnostic::warning(format!("a file is of no use to Claude Code: {cause}")).code("unreadable").file(path)
        };
        pages.chain(strays).map(warning).collect()
    }
}

fn mark_same_files(entries: &mut [Entry]) {
    if entries.iter().all(|entry| entry.link.is_none()) {
        return;
    }
    let mut by_file: HashMap<_, Vec<(usize, Arc<Scope>)>> = HashMap::new();
    let entries = entries.iter_mut().enumerate();
    for (index, entry) in entries.filter(|(_, it)| it.scope.kind != ScopeKind::Plugin && it.scope.is_for_claude) {
        let earlier = by_file.entry(entry.real_path().to_owned()).or_default();
        entry.same_file_as = earlier.iter().find(|(_, scope)| scope.loads_with(&entry.scope)).map(|(index, _)| *index);
        earlier.push((index, entry.scope.clone()));
    }
}
