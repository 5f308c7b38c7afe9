//! What the user asked for, and decided.

use std::collections::{BTreeMap, BTreeSet};

use crate::agents;
use crate::agents::Agent;
use crate::plan::Remedy;
use crate::view::Entry;

#[derive(Clone, Debug, Default)]
pub struct MigrateOptions {
    /// The commands to migrate, as typed. None means all.
    pub names: Vec<String>,
    /// From the old name, as typed, to the new.
    pub renames: BTreeMap<String, String>,
    pub repair: Selection,
    pub keep: Selection,
    pub force: Selection,
    pub portable: bool,
    /// Every project and plugin in the repository.
    pub workspace: bool,
    /// The agent whose older files migrate, in place of Claude Code's commands.
    pub from: Option<Agent>,
    /// With `from`: who the skills are for, and whether they get copies in place of links.
    pub agents: Vec<Agent>,
    pub copy: bool,
}

/// The commands that a choice applies to: all by a flag, or some by answers to questions.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub all: bool,
    pub some: BTreeSet<String>,
}

impl Selection {
    pub fn all(all: bool) -> Self {
        Self { all, some: BTreeSet::new() }
    }

    pub(super) fn has(&self, entry: &Entry) -> bool {
        self.all || self.some.contains(&entry.slash_name())
    }
}

impl MigrateOptions {
    /// Applies `remedy` to the command with this slash name. `new_name` is for [`Remedy::Rename`].
    pub fn choose(&mut self, name: &str, remedy: Remedy, new_name: &str) {
        match remedy {
            Remedy::Rename => _ = self.renames.insert(name.to_owned(), new_name.to_owned()),
            Remedy::Repair => _ = self.repair.some.insert(name.to_owned()),
            Remedy::Keep => _ = self.keep.some.insert(name.to_owned()),
            Remedy::Force => _ = self.force.some.insert(name.to_owned()),
        }
    }

    pub(super) fn new_name(&self, entry: &Entry) -> Option<&str> {
        self.renames.iter().find(|(old, _)| entry.is_called(old)).map(|(_, new)| new.as_str())
    }

    /// The remedies that are already chosen for `entry`.
    pub(super) fn chosen(&self, entry: &Entry) -> Vec<Remedy> {
        let switches = [(&self.repair, Remedy::Repair), (&self.keep, Remedy::Keep), (&self.force, Remedy::Force)];
        let switches = switches.into_iter().filter(|(selection, _)| selection.has(entry)).map(|(_, remedy)| remedy);
        self.new_name(entry).map(|_| Remedy::Rename).into_iter().chain(switches).collect()
    }

    /// Whether it is about all of Claude Code's commands.
    pub(super) fn is_plain(&self) -> bool {
        self.names.is_empty() && self.from.is_none()
    }

    /// Whether Claude Code will load the skills.
    pub(super) fn is_for_claude(&self) -> bool {
        self.from.is_none() || self.agents.contains(&Agent::Claude)
    }

    /// The flags that say where the commands come from and where they go.
    pub(super) fn route(&self) -> Vec<String> {
        let from = self.from.iter().flat_map(|origin| ["--from".into(), origin.flag()]);
        let agents = self.agents.iter().filter(|_| !agents::is_claude_alone(&self.agents));
        let agents = agents.flat_map(|agent| ["--agent".into(), agent.flag()]);
        from.chain(agents).chain(self.copy.then(|| "--copy".into())).collect()
    }

    pub(super) fn summary(&self) -> String {
        [&["migrate".to_owned()], &*self.names, &self.route()].concat().join(" ")
    }
}
