//! All that a migration reads before anything is decided.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Options;
use super::import::Import;
use crate::error::Result;
use crate::model::name;
use crate::paths;
use crate::workspace::names::{Claim, Names};
use crate::workspace::{Catalog, Entry, Inventory, Scope, Workspace};

pub struct Setting<'a> {
    pub workspace: &'a Workspace,
    /// The scopes whose commands migrate.
    pub targets: Vec<Scope>,
    pub inventory: Inventory,
    /// The targets, and every scope that could compete with them for a name.
    pub catalog: Catalog,
    /// Every name that anything in the catalog claims, folded.
    pub taken: HashSet<String>,
    pub names: Names,
    pub import: Option<Import>,
    /// For each target's folder: where its `skills` really is, and the link that leads there.
    skills: HashMap<PathBuf, (PathBuf, Option<PathBuf>)>,
}

impl<'a> Setting<'a> {
    pub fn read(workspace: &'a Workspace, scope: &Scope, options: &Options) -> Result<Self> {
        let inventory = Inventory::take(workspace, scope);
        let mut targets = workspace.scopes_at_hand(scope);
        if options.workspace {
            targets.extend(inventory.scopes.iter().cloned());
        }
        let mut catalog = Catalog::around(workspace, scope, &inventory);
        let import = options.from.map(|origin| Import::read(workspace, scope, origin, &options.agents, &mut catalog));
        let import = import.transpose()?;
        if let Some(import) = &import {
            targets = vec![import.target.clone()];
        }
        let claims = catalog.entries.iter().filter_map(Claim::of);
        let taken = claims.flat_map(|claim| claim.names().map(|it| name::folded(it)).collect::<Vec<_>>()).collect();
        let names = Names::of(&catalog, &scope.base);
        let locate =
            |it: &Scope| (it.folder.clone(), (paths::real(&it.skills()), paths::first_link(&it.base, &it.skills())));
        let skills = targets.iter().map(locate).collect();
        Ok(Self { workspace, targets, inventory, catalog, taken, names, import, skills })
    }

    /// Where the skills of the target `scope` really are.
    pub fn real_skills(&self, scope: &Scope) -> &Path {
        &self.skills[&scope.folder].0
    }

    pub fn link_to_skills(&self, scope: &Scope) -> Option<&Path> {
        self.skills[&scope.folder].1.as_deref()
    }

    /// A standard name like the entry's that nothing has, and whose folder is free.
    pub fn free_name(&self, entry: &Entry, suffix: &str) -> String {
        name::suggestion(&entry.name, suffix, |wanted| {
            self.taken.contains(&name::folded(&entry.scope.slash_name(wanted)))
                || name::folded(wanted) == name::folded(&name::folder_for(&entry.name))
                || paths::occupied(&entry.scope.skills().join(wanted))
        })
    }

    pub fn is_target(&self, entry: &Entry) -> bool {
        self.targets.contains(&entry.scope)
    }
}
