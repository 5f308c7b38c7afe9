//! Whether a new skill may have a name, and what it would hide.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::diagnostic::Diagnostic;
use crate::model::{claude, name};
use crate::paths;
use crate::workspace::names::{Claim, Names};
use crate::workspace::{Catalog, Entry, Kind, Scope, ScopeKind, Workspace};

/// The names in use around one scope, read once so that the wizard can try many.
pub struct Naming<'a> {
    scope: &'a Scope,
    catalog: Catalog,
    /// Each folded slash name, with the position of an entry that has it.
    claimed: HashMap<String, usize>,
    /// All that is in the scope's `skills` folder, by folded name, whether it loads or not.
    folders: HashMap<String, PathBuf>,
}

pub struct Objection {
    /// A sentence about the name.
    pub reason: String,
    pub path: Option<PathBuf>,
    /// Whether `--force` overrules it.
    pub only_hides: bool,
    /// A name like it that is free.
    pub free: String,
}

impl<'a> Naming<'a> {
    pub fn read(workspace: &Workspace, scope: &'a Scope) -> Self {
        let catalog = Catalog::read(&workspace.loaded_scopes());
        let claimed = Names::of(&catalog, &workspace.start)
            .iter()
            .map(|(name, claimants)| (name::folded(name), claimants[0]))
            .collect();
        // Another agent may load both folders.
        let beside = workspace
            .scope(scope.kind == ScopeKind::Personal)
            .map(|it| workspace.other_agents_scopes(it))
            .unwrap_or_default();
        let listings = beside.iter().chain([scope]).filter_map(|it| it.skills().read_dir().ok());
        let children = listings.flatten().flatten().map(|child| child.path());
        let folders = children.map(|path| (name::folded(paths::file_name(&path)), path)).collect();
        Self { scope, catalog, claimed, folders }
    }

    fn owner(&self, name: &str) -> Option<&Entry> {
        self.claimed.get(&name::folded(name)).map(|index| &self.catalog.entries[*index])
    }

    pub fn check(&self, wanted: &str, force: bool) -> Result<(), Objection> {
        let folder = |name: &str| self.folders.get(&name::folded(name));
        let (reason, path, only_hides) = if let Some(cause) = name::refusal(wanted) {
            (format!("the name `{wanted}` {cause}"), None, false)
        } else if let Some(path) = folder(wanted) {
            (format!("`{wanted}` already exists, and nothing is overwritten"), Some(path.clone()), false)
        } else if force || !self.scope.is_for_claude {
            return Ok(());
        } else if let Some(entry) = self.owner(wanted) {
            (format!("`/{wanted}` is already a {}", entry.describe()), Some(entry.path.clone()), true)
        } else if let Some(builtin) = claude::builtin(wanted) {
            (format!("`/{wanted}` is {builtin} in Claude Code"), None, true)
        } else {
            return Ok(());
        };
        let free = name::suggestion(wanted, "skill", |name| folder(name).is_some() || self.owner(name).is_some());
        Err(Objection { reason, path, only_hides, free })
    }

    /// Who loses a name that was forced: its owner, or the new skill itself.
    pub fn consequence(&self, wanted: &str) -> Option<Diagnostic> {
        if !self.scope.is_for_claude {
            return None;
        }
        let mut claims: Vec<_> = self.catalog.entries.iter().map(Claim::of).collect();
        claims.push(Some(Claim::new(self.scope, Kind::Skill, wanted, None)));
        let entries = &self.catalog.entries;
        let names = Names::resolve(&claims, &self.scope.base);
        let claimants = names.claimants(wanted);
        let Some(other) = claimants.iter().find_map(|index| entries.get(*index)) else {
            return claude::builtin(wanted).map(|it| Diagnostic::warning(format!("the new `/{wanted}` hides {it}")));
        };
        let message = match names.winner(wanted) == Some(entries.len()) {
            true => format!("the new `/{wanted}` hides a {}", other.describe()),
            false => format!("`/{wanted}` still runs a {}, which hides the new one here", other.describe()),
        };
        Some(Diagnostic::warning(message).file(&other.path))
    }
}
