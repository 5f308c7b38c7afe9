//! What the user asked for, and decided.

use std::collections::{BTreeMap, BTreeSet};

use super::{Choice, Origin};
use crate::agents;
use crate::agents::Agent;
use crate::view::Entry;

#[derive(Clone, Debug, Default)]
pub struct Options {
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
    pub from: Option<Origin>,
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

impl Options {
    /// Applies `choice` to the command with this slash name.
    pub fn choose(&mut self, name: &str, choice: &Choice) {
        match choice {
            Choice::Rename(new) => _ = self.renames.insert(name.to_owned(), new.clone()),
            Choice::Repair => _ = self.repair.some.insert(name.to_owned()),
            Choice::Keep => _ = self.keep.some.insert(name.to_owned()),
            Choice::Force => _ = self.force.some.insert(name.to_owned()),
        }
    }

    pub(super) fn new_name(&self, entry: &Entry) -> Option<&str> {
        self.renames.iter().find(|(old, _)| entry.is_called(old)).map(|(_, new)| new.as_str())
    }

    /// The choices that are already made for `entry`.
    pub(super) fn choices(&self, entry: &Entry) -> Vec<Choice> {
        let switches = [(&self.repair, Choice::Repair), (&self.keep, Choice::Keep), (&self.force, Choice::Force)];
        let switches = switches.into_iter().filter(|(selection, _)| selection.has(entry)).map(|(_, choice)| choice);
        self.new_name(entry).map(|new| Choice::Rename(new.to_owned())).into_iter().chain(switches).collect()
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
        let from = self.from.iter().flat_map(|origin| ["--from".into(), origin.agent().flag()]);
        let agents = self.agents.iter().filter(|_| !agents::is_claude_alone(&self.agents));
        let agents = agents.flat_map(|agent| ["--agent".into(), agent.flag()]);
        from.chain(agents).chain(self.copy.then(|| "--copy".into())).collect()
    }

    pub(super) fn summary(&self) -> String {
        [&["migrate".to_owned()], &*self.names, &self.route()].concat().join(" ")
    }
}
