//! The options of a migration: the flags that the user passed, and the user's decisions about held
//! commands (those that cannot migrate without a decision).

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
    /// The commands to migrate, as the user typed them. An empty list means all commands.
    pub names: Vec<String>,
    /// The `--rename` pairs: maps each old name, as the user typed it, to the new name.
    pub renames: BTreeMap<String, String>,
    pub repair: bool,
    pub merge: bool,
    pub keep: bool,
    pub force: bool,
    /// The kinds of hold (reasons not to migrate) passed to `--accept`. For each such hold, the
    /// recommended fix is applied without asking.
    pub accepted: BTreeSet<HoldKind>,
    /// The fixes, such as renaming or merging, that were chosen for individual commands, keyed by
    /// the command's path.
    pub decisions: HashMap<PathBuf, Decision>,
    /// The commands to leave unmigrated because a test in Claude Code showed that their skills
    /// behave differently. Maps each command's path to the reason.
    pub held: HashMap<PathBuf, Hold>,
    /// The flags that make this invocation a preview, such as `--dry-run`. Suggested command lines
    /// repeat these flags.
    pub preview: Vec<&'static str>,
    pub portable: bool,
    /// Whether to migrate every project and plugin in the repository.
    pub workspace: bool,
    /// The agent whose older files are imported (`--from`). `None` migrates Claude Code's commands.
    pub from: Option<Agent>,
    /// The agents that imported skills are for. Used only with `from`.
    pub agents: Vec<Agent>,
    /// Whether those agents get copies of an imported skill instead of symlinks.
    pub copy: bool,
    /// Whether to re-include the whole `skills` folder with one `.gitignore` line, instead of one
    /// line for each skill.
    pub shares_skills_folder: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    new_name: Option<String>,
    repair: bool,
    merge: bool,
    keep: bool,
    /// The kinds of hold (reasons not to migrate) that the user has overridden for this command.
    /// Any other kind still stops the command from migrating.
    forced: BTreeSet<HoldKind>,
}

impl MigrateOptions {
    /// Records that the user chose `remedy` to fix the problem `kind`, which keeps `item` from
    /// migrating. Returns whether the decision changed.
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

    /// Chooses the recommended fix for each hold (reason not to migrate) whose kind passes
    /// `is_wanted`. Returns whether any decision changed.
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

    /// Records `holds`, the problems found by testing the plan of `migration`, so that the affected
    /// commands stay unmigrated. Refuses the whole migration if no problem can be traced to a
    /// migrating command, because any command could then be the cause.
    pub fn hold(&mut self, migration: &Migration, holds: Holds) -> Result<()> {
        let moving: HashSet<&PathBuf> = migration.migrated().map(|item| &item.path).collect();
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
        self.repair || self.decisions.get(&entry.path).is_some_and(|decision| decision.repair)
    }

    pub(super) fn merges(&self, entry: &Entry) -> bool {
        self.merge || self.decisions.get(&entry.path).is_some_and(|decision| decision.merge)
    }

    pub(super) fn keeps(&self, entry: &Entry) -> bool {
        self.keep || self.decisions.get(&entry.path).is_some_and(|decision| decision.keep)
    }

    /// The kinds of hold (reasons not to migrate) that the user has overridden for `entry`. Passing
    /// `--force` together with command names overrides every kind.
    pub(super) fn forced(&self, entry: &Entry) -> BTreeSet<HoldKind> {
        match self.force && !self.names.is_empty() {
            true => HoldKind::ALL.iter().copied().collect(),
            false => self
                .decisions
                .get(&entry.path)
                .map(|decision| decision.forced.clone())
                .unwrap_or_default(),
        }
    }

    pub(super) fn new_name(&self, entry: &Entry) -> Option<&str> {
        let decided =
            self.decisions.get(&entry.path).and_then(|decision| decision.new_name.as_deref());
        decided.or_else(|| {
            self.renames.iter().find(|(old, _)| entry.is_called(old)).map(|(_, new)| new.as_str())
        })
    }

    /// The fixes, such as renaming or merging, that are already chosen for `entry`.
    pub(super) fn chosen(&self, entry: &Entry) -> Vec<Remedy> {
        let remedies = [
            (self.merges(entry), Remedy::Merge),
            (self.repairs(entry), Remedy::Repair),
            (self.keeps(entry), Remedy::Keep),
            (!self.forced(entry).is_empty(), Remedy::Force),
        ];
        let remedies = remedies.into_iter().filter_map(|(is_on, remedy)| is_on.then_some(remedy));
        self.new_name(entry).map(|_| Remedy::Rename).into_iter().chain(remedies).collect()
    }

    /// Whether this invocation migrates all of Claude Code's commands: no names were given, and no
    /// `--from`.
    pub(super) fn is_plain(&self) -> bool {
        self.names.is_empty() && self.from.is_none()
    }

    /// Whether Claude Code will load the skills.
    pub(super) fn is_for_claude(&self) -> bool {
        self.from.is_none() || self.agents.contains(&Agent::CLAUDE)
    }

    /// The flags that give the migration's source and destination: `--from`, `--agent` and
    /// `--copy`.
    pub(super) fn route(&self) -> Vec<String> {
        let from = self.from.iter().flat_map(|origin| ["--from".into(), origin.flag()]);
        let agents = self.agents.iter().filter(|_| !agents::is_claude_alone(&self.agents));
        let agents = agents.flat_map(|agent| ["--agent".into(), agent.flag()]);
        from.chain(agents).chain(self.copy.then(|| "--copy".into())).collect()
    }

    /// The flags of this invocation that every suggested command line must repeat.
    pub(super) fn lasting_flags(&self) -> Vec<String> {
        let flags =
            self.portable.then_some("--portable").into_iter().chain(self.preview.iter().copied());
        self.route().into_iter().chain(flags.map(String::from)).collect()
    }

    /// The command-line arguments that repeat this invocation, with an extra `--accept` for each
    /// kind in `more`.
    pub(super) fn arguments(&self, more: impl IntoIterator<Item = HoldKind>) -> Vec<String> {
        let renames =
            self.renames.iter().flat_map(|(old, new)| ["--rename".into(), format!("{old}={new}")]);
        let flags = [
            (self.workspace, "--workspace"),
            (self.merge, "--merge"),
            (self.repair, "--repair"),
            (self.keep, "--keep"),
            (self.force, "--force"),
        ];
        let flags = flags.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag.to_owned());
        let kinds = self
            .accepted
            .iter()
            .copied()
            .chain(more.into_iter().filter(|kind| !self.accepted.contains(kind)));
        let accepts = kinds.flat_map(|kind| ["--accept".into(), kind.code().into()]);
        self.names
            .iter()
            .cloned()
            .chain(renames)
            .chain(flags)
            .chain(accepts)
            .chain(self.lasting_flags())
            .collect()
    }

    pub(super) fn summary(&self) -> String {
        [&["migrate".to_owned()], &*self.names, &self.route()].concat().join(" ")
    }
}
