//! Checks whether a skill name is free. Every command that names or renames a skill asks here.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::names::{Claim, Names};
use super::{Entry, Kind, Scope, ScopeKind, View};
use crate::agents::claude;
use crate::base::diagnostic::Diagnostic;
use crate::base::{paths, text};
use crate::skill::name;

/// The reason why a skill cannot take a particular name.
pub struct NameObjection {
    pub clash: Clash,
    /// The reason as a full sentence, for the error message.
    pub reason: String,
    pub path: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clash {
    NotAllowed,
    PathTaken,
    /// Another skill or command has the slash name. The number is its index in `View::entries`.
    Claimed(usize),
    Builtin,
}

type ByFoldedName<T> = HashMap<String, Vec<T>>;

/// Lookup tables of the names in use, keyed by case-folded name. Each table is built on first use
/// and kept, because the wizard and a migration check many names.
#[derive(Default)]
pub(super) struct UsedNames {
    /// For each slash name, the indexes in `View::entries` of the entries that have the name.
    claims: OnceLock<ByFoldedName<usize>>,
    /// For each scope's folder: every path in its `skills` folder and in the other agents' `skills`
    /// folders, including paths that do not load as skills.
    folders: Mutex<HashMap<PathBuf, Arc<ByFoldedName<PathBuf>>>>,
}

impl NameObjection {
    /// Whether `--force` can allow the name anyway. That is safe when the only problem is that two
    /// skills or commands would share a slash name, because no file is overwritten.
    pub fn only_overrides(&self) -> bool {
        matches!(self.clash, Clash::Claimed(_) | Clash::Builtin)
    }

    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic { path: self.path.clone(), ..Diagnostic::error(&self.reason) }
    }
}

impl View<'_> {
    /// Why a skill in `scope` cannot be named `wanted`, or `None` if the name is free. `own` is the
    /// existing entry that would get the name, which does not clash with itself.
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
        let exists = format!("`{wanted}` already exists, and will not be overwritten");
        let is_own = |folder: &PathBuf| {
            own.is_some_and(|own| own.has_folder && tree.real(own.folder()) == tree.real(folder))
        };
        if let Some(folder) = self
            .skill_folders(scope)
            .get(&text::folded(wanted))
            .into_iter()
            .flatten()
            .find(|folder| !is_own(folder))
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

    /// The index of an entry, other than `own`, that has `slash_name` (ignoring case) and that
    /// Claude Code loads together with `scope`.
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

    /// Suggests a name similar to `wanted` that is free in `scope`. Tries appending `suffix` first,
    /// then numbers.
    pub fn free_name(&self, scope: &Scope, wanted: &str, suffix: &str) -> String {
        name::suggestion(wanted, suffix, |name| self.objection(scope, name, None).is_some())
    }

    /// The warning for creating a skill with `--force` under a name that is taken. The warning says
    /// whether the new skill overrides the existing one, or the reverse.
    pub fn forced_name_warning(&self, scope: &Scope, wanted: &str) -> Option<Diagnostic> {
        let (start, slash_name) = (&self.workspace.start, scope.slash_name(wanted));
        self.objection(scope, wanted, None)?;
        let mut claims = self.claims_from(start);
        claims.push(Some(Claim::new(scope, Kind::Skill, wanted, None)));
        let names = Names::resolve(&claims, &scope.base);
        let Some(other) =
            names.claimants(&slash_name).iter().find_map(|index| self.entries.get(*index))
        else {
            return claude::builtin(&slash_name).map(|builtin| {
                Diagnostic::warning(format!("the new `/{slash_name}` overrides {builtin}"))
            });
        };
        let message = match names.winner(&slash_name) == Some(self.entries.len()) {
            true => format!("the new `/{slash_name}` overrides a {}", other.describe()),
            false => format!(
                "in this folder, `/{slash_name}` still runs a {}, which overrides the new skill",
                other.describe()
            ),
        };
        Some(Diagnostic::warning(message).file(&other.path))
    }

    fn claimants_by_folded_name(&self) -> &ByFoldedName<usize> {
        self.used_names.claims.get_or_init(|| {
            let mut claimants = ByFoldedName::default();
            for (index, entry) in self.entries.iter().enumerate() {
                let Some(claim) = Claim::of(entry) else { continue };
                for name in claim.names() {
                    claimants.entry(text::folded(name)).or_default().push(index);
                }
            }
            claimants
        })
    }

    fn skill_folders(&self, scope: &Scope) -> Arc<ByFoldedName<PathBuf>> {
        let list = || {
            // Include the other agents' folders, because an agent may load its own folder and this
            // scope's, and would then see two skills with one name.
            let owner = self.workspace.owner(scope);
            let scopes = [vec![scope.clone()], self.workspace.other_agents_scopes(&owner)].concat();
            let mut folders = ByFoldedName::default();
            for path in
                scopes.iter().flat_map(|scope| self.workspace.tree.children(&scope.skills()))
            {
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
        let clash = |name, own: Option<&Entry>| {
            view.objection(scope, name, own).map(|objection| objection.clash)
        };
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
