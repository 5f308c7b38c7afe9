//! What the user asked for, and decided.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use super::{Item, Migration};
use crate::agents;
use crate::agents::Agent;
use crate::base::error::Result;
use crate::plan::{Hold, HoldKind, Holds, Remedy};
use crate::view::Entry;

#[derive(Clone, Debug, Default)]
pub struct MigrateOptions {
    /// The commands to migrate, as typed. None means all.
    pub names: Vec<String>,
    /// From the old name, as typed, to the new.
    pub renames: BTreeMap<String, String>,
    pub repair: bool,
    pub merge: bool,
    pub keep: bool,
    pub force: bool,
    /// The causes whose commands get the most sensible remedy.
    pub accepted: BTreeSet<HoldKind>,
    /// What was decided for single commands, by their paths.
    pub decisions: HashMap<PathBuf, Decision>,
    /// The commands that the client has been seen to treat differently as skills, by their paths.
    pub held: HashMap<PathBuf, Hold>,
    /// The flags that make the run a preview, which its suggestions keep.
    pub preview: Vec<&'static str>,
    pub portable: bool,
    /// Every project and plugin in the repository.
    pub workspace: bool,
    /// The agent whose older files migrate, in place of Claude Code's commands.
    pub from: Option<Agent>,
    /// With `from`: who the skills are for, and whether they get copies in place of links.
    pub agents: Vec<Agent>,
    pub copy: bool,
    /// Whether one line of `.gitignore` shares all of `skills`, in place of a line for each skill.
    pub shares_skills_folder: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    new_name: Option<String>,
    repair: bool,
    merge: bool,
    keep: bool,
    /// Accepting one change accepts no other.
    forced: BTreeSet<HoldKind>,
}

impl MigrateOptions {
    /// Applies `remedy` to the hold of this `kind` on `item`. Returns whether that is news.
    pub fn choose(
        &mut self,
        item: &Item,
        kind: HoldKind,
        remedy: Remedy,
        new_name: Option<String>,
    ) -> bool {
        let decision = self.decisions.entry(item.path.clone()).or_default();
        let before = decision.clone();
        match remedy {
            Remedy::Rename => {
                decision.new_name = new_name.or(decision.new_name.take()).or(item.free_name.clone())
            }
            Remedy::Merge => decision.merge = true,
            Remedy::Repair => decision.repair = true,
            Remedy::Keep => decision.keep = true,
            Remedy::Force => _ = decision.forced.insert(kind),
        }
        *decision != before
    }

    /// Takes the most sensible remedy for each hold of a kind that is wanted. Returns whether there was a new one.
    pub(super) fn settle(
        &mut self,
        migration: &Migration,
        is_wanted: impl Fn(HoldKind) -> bool,
    ) -> bool {
        let may_break = self.force;
        let holds =
            migration.held().flat_map(|(item, holds)| holds.iter().map(move |hold| (item, hold)));
        let remedies = holds
            .filter(|(_, hold)| is_wanted(hold.kind) && (may_break || !hold.needs_force()))
            .filter_map(|(item, hold)| Some((item, hold.kind, hold.remedies.first()?.0)));
        remedies.filter(|(item, kind, remedy)| self.choose(item, *kind, *remedy, None)).count() > 0
    }

    /// Takes in `holds` that were found in the plan of `migration`. Where none is about a command that moves, any of
    /// them could be the cause, so nothing goes ahead.
    pub fn hold(&mut self, migration: &Migration, holds: Holds) -> Result<()> {
        let moving: HashSet<&PathBuf> = migration.migrated().map(|it| &it.path).collect();
        let (own, others): (Holds, Holds) =
            holds.into_iter().partition(|(path, _)| moving.contains(path));
        match others.into_iter().next().filter(|_| own.is_empty()) {
            Some((_, hold)) => Err(hold.refusal("migrate", false)),
            None => {
                self.held.extend(own);
                Ok(())
            }
        }
    }

    pub(super) fn repairs(&self, entry: &Entry) -> bool {
        self.repair || self.decisions.get(&entry.path).is_some_and(|it| it.repair)
    }

    pub(super) fn merges(&self, entry: &Entry) -> bool {
        self.merge || self.decisions.get(&entry.path).is_some_and(|decision| decision.merge)
    }

    pub(super) fn keeps(&self, entry: &Entry) -> bool {
        self.keep || self.decisions.get(&entry.path).is_some_and(|it| it.keep)
    }

    /// The kinds of change that the user accepts for `entry`.
    pub(super) fn forced(&self, entry: &Entry) -> BTreeSet<HoldKind> {
        match self.force && !self.names.is_empty() {
            true => HoldKind::ALL.iter().copied().collect(),
            false => {
                self.decisions.get(&entry.path).map(|it| it.forced.clone()).unwrap_or_default()
            }
        }
    }

    pub(super) fn new_name(&self, entry: &Entry) -> Option<&str> {
        let decided = self.decisions.get(&entry.path).and_then(|it| it.new_name.as_deref());
        decided.or_else(|| {
            self.renames.iter().find(|(old, _)| entry.is_called(old)).map(|(_, new)| new.as_str())
        })
    }

    /// The remedies that are already chosen for `entry`.
    pub(super) fn chosen(&self, entry: &Entry) -> Vec<Remedy> {
        let switches = [
            (self.merges(entry), Remedy::Merge),
            (self.repairs(entry), Remedy::Repair),
            (self.keeps(entry), Remedy::Keep),
            (!self.forced(entry).is_empty(), Remedy::Force),
        ];
        let switches = switches.into_iter().filter_map(|(is_on, remedy)| is_on.then_some(remedy));
        self.new_name(entry).map(|_| Remedy::Rename).into_iter().chain(switches).collect()
    }

    /// Whether it is about all of Claude Code's commands.
    pub(super) fn is_plain(&self) -> bool {
        self.names.is_empty() && self.from.is_none()
    }

    /// Whether Claude Code will load the skills.
    pub(super) fn is_for_claude(&self) -> bool {
        self.from.is_none() || self.agents.contains(&Agent::CLAUDE)
    }

    /// The flags that say where the commands come from and where they go.
    pub(super) fn route(&self) -> Vec<String> {
        let from = self.from.iter().flat_map(|origin| ["--from".into(), origin.flag()]);
        let agents = self.agents.iter().filter(|_| !agents::is_claude_alone(&self.agents));
        let agents = agents.flat_map(|agent| ["--agent".into(), agent.flag()]);
        from.chain(agents).chain(self.copy.then(|| "--copy".into())).collect()
    }

    /// The flags that every suggested command keeps.
    pub(super) fn lasting_flags(&self) -> Vec<String> {
        let switches =
            self.portable.then_some("--portable").into_iter().chain(self.preview.iter().copied());
        self.route().into_iter().chain(switches.map(String::from)).collect()
    }

    /// The arguments of this run, with `more` causes accepted.
    pub(super) fn arguments(&self, more: impl IntoIterator<Item = HoldKind>) -> Vec<String> {
        let renames =
            self.renames.iter().flat_map(|(old, new)| ["--rename".into(), format!("{old}={new}")]);
        let switches = [
            (self.workspace, "--workspace"),
            (self.merge, "--merge"),
            (self.repair, "--repair"),
            (self.keep, "--keep"),
            (self.force, "--force"),
        ];
        let switches =
            switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag.to_owned());
        let kinds = self
            .accepted
            .iter()
            .copied()
            .chain(more.into_iter().filter(|it| !self.accepted.contains(it)));
        let accepts = kinds.flat_map(|kind| ["--accept".into(), kind.code().into()]);
        self.names
            .iter()
            .cloned()
            .chain(renames)
            .chain(switches)
            .chain(accepts)
            .chain(self.lasting_flags())
            .collect()
    }

    pub(super) fn summary(&self) -> String {
        [&["migrate".to_owned()], &*self.names, &self.route()].concat().join(" ")
    }
}
