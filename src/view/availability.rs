//! Whether a name is free, for every command that gives one out.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::names::{Claim, Names};
use super::{Entry, Kind, Scope, ScopeKind, View};
use crate::agents::claude;
use crate::base::diagnostic::Diagnostic;
use crate::base::{paths, text};
use crate::skill::name;

/// Why a name is not free.
pub struct NameObjection {
    pub clash: Clash,
    /// A sentence about the name.
    pub reason: String,
    pub path: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clash {
    NotAllowed,
    PathTaken,
    /// The entry at this position has the slash name.
    Claimed(usize),
    Builtin,
}

type ByFoldedName<T> = HashMap<String, Vec<T>>;

/// Built when first needed, since the wizard and a migration ask about many names.
#[derive(Default)]
pub(super) struct UsedNames {
    /// Positions of entries.
    claims: OnceLock<ByFoldedName<usize>>,
    /// For each scope's folder: all that is in its `skills` and in other agents' beside it, whether it loads or not.
    folders: Mutex<HashMap<PathBuf, Arc<ByFoldedName<PathBuf>>>>,
}

impl NameObjection {
    /// Whether `--force` overrules it: one of the two would hide the other, and nothing is overwritten.
    pub fn only_overrides(&self) -> bool {
        matches!(self.clash, Clash::Claimed(_) | Clash::Builtin)
    }

    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic { path: self.path.clone(), ..Diagnostic::error(&self.reason) }
    }
}

impl View<'_> {
    /// Why something in `scope` may not be called `wanted`. `own` is the entry that would take the name, if it exists.
    pub fn objection(
        &self,
        scope: &Scope,
        wanted: &str,
        own: Option<&Entry>,
    ) -> Option<NameObjection> {
        let object = |clash, reason, path: Option<&PathBuf>| {
            Some(NameObjection { clash, reason, path: path.cloned() })
        };
        if let Some(cause) = name::refusal(wanted) {
            return object(Clash::NotAllowed, format!("the name `{wanted}` {cause}"), None);
        }
        let (tree, slash_name) = (self.workspace.tree, scope.slash_name(wanted));
        let exists = format!("`{wanted}` already exists, and nothing is overwritten");
        let is_own = |folder: &PathBuf| {
            own.is_some_and(|it| it.has_folder && tree.real(it.folder()) == tree.real(folder))
        };
        if let Some(folder) = self
            .skill_folders(scope)
            .get(&text::folded(wanted))
            .into_iter()
            .flatten()
            .find(|it| !is_own(it))
        {
            return object(Clash::PathTaken, exists, Some(folder));
        }
        let rival =
            self.claimant(scope, &slash_name, own).map(|index| (index, &self.entries[index]));
        match (rival, claude::builtin(&slash_name)) {
            _ if !scope.is_for_claude => None,
            (Some((index, other)), _) => object(
                Clash::Claimed(index),
                format!("`/{slash_name}` is already a {}", other.describe()),
                Some(&other.path),
            ),
            (None, Some(builtin)) => {
                object(Clash::Builtin, format!("`/{slash_name}` is {builtin} in Claude Code"), None)
            }
            (None, None) => None,
        }
    }

    /// The position of an entry other than `own` that asks for `slash_name`, in any case, where `scope` is loaded.
    pub fn claimant(&self, scope: &Scope, slash_name: &str, own: Option<&Entry>) -> Option<usize> {
        self.claimants_by_folded_name().get(&text::folded(slash_name))?.iter().copied().find(
            |index| {
                let other = &self.entries[*index];
                let is_loaded = other.scope.kind < ScopeKind::Project
                    || scope.base.starts_with(&other.scope.base)
                    || self.workspace.start.starts_with(&other.scope.base);
                is_loaded && own.is_none_or(|own| own.real_path() != other.real_path())
            },
        )
    }

    /// A name like `wanted` that is free in `scope`. `suffix` is tried first, then numbers.
    pub fn free_name(&self, scope: &Scope, wanted: &str, suffix: &str) -> String {
        name::suggestion(wanted, suffix, |name| self.objection(scope, name, None).is_some())
    }

    /// Who loses a name that is forced on a new skill: its owner, or the new skill itself.
    pub fn forced_name_warning(&self, scope: &Scope, wanted: &str) -> Option<Diagnostic> {
        let (start, slash_name) = (&self.workspace.start, scope.slash_name(wanted));
        self.objection(scope, wanted, None)?;
        let mut claims = self.claims_from(start);
        claims.push(Some(Claim::new(scope, Kind::Skill, wanted, None)));
        let names = Names::resolve(&claims, &scope.base);
        let Some(other) =
            names.claimants(&slash_name).iter().find_map(|index| self.entries.get(*index))
        else {
            return claude::builtin(&slash_name)
                .map(|it| Diagnostic::warning(format!("the new `/{slash_name}` hides {it}")));
        };
        let message = match names.winner(&slash_name) == Some(self.entries.len()) {
            true => format!("the new `/{slash_name}` hides a {}", other.describe()),
            false => format!(
                "`/{slash_name}` still runs a {}, which hides the new one here",
                other.describe()
            ),
        };
        Some(Diagnostic::warning(message).file(&other.path))
    }

    fn claimants_by_folded_name(&self) -> &ByFoldedName<usize> {
        self.used_names.claims.get_or_init(|| {
            let mut claimants = ByFoldedName::default();
            for (index, claim) in self
                .entries
                .iter()
                .enumerate()
                .filter_map(|(index, it)| Some((index, Claim::of(it)?)))
            {
                claim
                    .names()
                    .for_each(|name| claimants.entry(text::folded(name)).or_default().push(index));
            }
            claimants
        })
    }

    fn skill_folders(&self, scope: &Scope) -> Arc<ByFoldedName<PathBuf>> {
        let list = || {
            // Another agent may load both folders.
            let owner = self.workspace.owner(scope);
            let scopes = [vec![scope.clone()], self.workspace.other_agents_scopes(&owner)].concat();
            let mut folders = ByFoldedName::default();
            for path in scopes.iter().flat_map(|it| self.workspace.tree.children(&it.skills())) {
                folders.entry(text::folded(paths::file_name(&path))).or_default().push(path);
            }
            Arc::new(folders)
        };
        let mut known = self.used_names.folders.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(scope.folder.clone()).or_insert_with(list).clone()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::files::Tree;
    use crate::view::Workspace;

    #[test]
    fn a_name_is_free_unless_something_else_has_it_in_any_case() {
        let tree = Tree::in_memory(&[
            ("/p/.claude/skills/Deploy/SKILL.md", "Deploy."),
            ("/p/.claude/commands/Ship.md", "Ship."),
            ("/p/.agents/skills/lint/SKILL.md", "Lint."),
        ]);
        let workspace = Workspace::new(tree, "/p".into(), Some("/home".into()), None);
        let scope = workspace.scope(false).unwrap();
        let view = View::here(&workspace, scope);
        let clash = |name, own: Option<&Entry>| view.objection(scope, name, own).map(|it| it.clash);
        assert_eq!(
            ["deploy", "lint", "ship", "review", "A b", "free"].map(|name| clash(name, None)),
            [
                Some(Clash::PathTaken),
                Some(Clash::PathTaken),
                Some(Clash::Claimed(2)),
                Some(Clash::Builtin),
                Some(Clash::NotAllowed),
                None
            ]
        );
        assert_eq!(clash("deploy", Some(&view.find(scope, "/Deploy").unwrap())), None);
        assert_eq!(view.free_name(scope, "ship", "skill"), "ship-skill");
    }
}
