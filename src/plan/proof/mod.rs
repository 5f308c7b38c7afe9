//! The proof checks that a plan changes only what the user asked to change.
//!
//! The proof runs a series of checks. Each check asks one question about the files before the plan
//! and after the plan, such as "which file does `/deploy` run?". If the answers differ and the
//! plan's [`Intent`](super::Intent) does not explain why, the check proposes a repair: a small
//! extra edit that is added to the plan. The check then runs again, to verify the repair. A
//! difference that cannot be repaired becomes a [`Hold`], which leaves the change undone until the
//! user decides. Only a [`Proved`] plan can be applied.
//!
//! # Example
//!
//! A plan renames the skill `deploy` to `ship`. `settings.json` has the deny rule `Skill(deploy)`,
//! and `.gitignore` has the line `/.claude/skills/deploy/`.
//!
//! | Check          | Round 1                      | Repair                      | Round 2 |
//! |----------------|------------------------------|-----------------------------|---------|
//! | `names`        | `/deploy` is gone, as asked  | none                        |         |
//! | `name_rules`   | no rule denies `ship`        | deny `Skill(ship)`          | passes  |
//! | `git::ignores` | git would commit the skill   | ignore the new folder       | passes  |
//!
//! If the deny rule were in a file that may not be edited, such as managed settings, there would be
//! no repair and the rename would be held.
//!
//! Each submodule but `sides` is one check, and starts with an example. [`Plan::prove`] sets their
//! order.

mod file_rules;
mod git;
mod grants;
mod identity;
mod layout;
mod listing;
mod name_rules;
mod names;
mod needs;
mod plugin_version;
mod sides;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use self::listing::ListingLoss;
use self::sides::{MovedFile, Sides, carried, mark};
use super::{Hold, Plan, Remedy};
use crate::base::diagnostic::Diagnostic;
use crate::base::edit_summary::EditSummary;
use crate::base::error::Result;
use crate::base::parallel;
use crate::files::Node;
use crate::view::{Inventory, Workspace};

/// The diagnostic code of a note about `.gitignore`. The note appears when git ignores the whole
/// `skills` folder and each new skill got its own `!` line, although one line could re-include the
/// whole folder.
pub const SKILL_BY_SKILL: &str = "shared-one-by-one";

/// A plan that has passed every check in this module. The checks verify that the plan changes only
/// what the user asked to change.
#[derive(Debug)]
pub struct Proved {
    plan: Plan,
    /// The files that the proof's repairs edited, each with a short summary such as "1 rule".
    pub repaired: BTreeMap<PathBuf, EditSummary>,
    pub notes: Vec<Diagnostic>,
    /// Short hashes ("marks") of each settings rule that exists after the plan, and of each ignore
    /// rule or git filter that starts to apply to a moved file. The undo journal stores the hashes,
    /// so that an undo can tell these rules from rules that the user added later.
    pub rule_marks: std::collections::BTreeSet<String>,
}

/// A list of holds (reasons to leave a change undone), each paired with the file that the hold is
/// about. A moved file is identified by its old path.
pub type Holds = Vec<(PathBuf, Hold)>;

/// What one check found in a single comparison of the files before and after the plan.
#[derive(Default)]
struct Differences {
    holds: Holds,
    repairs: Vec<Repair>,
    /// Problems that the edits in `repairs` should fix. They block the plan only if the check still
    /// finds them when it runs for the last time.
    unless_repaired: Holds,
    notes: Vec<Diagnostic>,
    /// Notes that explain the repairs. A check repeats until it finds nothing to repair, and only
    /// the `notes` of that last round are shown. These notes come from earlier rounds, so they need
    /// their own list.
    repair_notes: Vec<Diagnostic>,
    /// Hashes that tell a later undo which files this plan made git-ignored or filtered. See
    /// [`Proved::rule_marks`].
    marks: Vec<String>,
}

impl Differences {
    fn extend(&mut self, other: Self) {
        self.holds.extend(other.holds);
        self.repairs.extend(other.repairs);
        self.unless_repaired.extend(other.unless_repaired);
        self.notes.extend(other.notes);
        self.repair_notes.extend(other.repair_notes);
        self.marks.extend(other.marks);
    }
}

/// An extra edit that a check adds to the plan: `path` gets the content `node`.
struct Repair {
    path: PathBuf,
    node: Node,
    /// A count and a noun for the summary that the user sees, such as `(2, "rule")`.
    edits: (usize, &'static str),
}

/// The most times that one check runs. A check may need several rounds: one to repair folders, one
/// to repair the files inside them, and one to verify the repairs.
const ROUNDS: usize = 5;

/// The checks of what git would commit, in the order in which their repairs are made.
const GIT_CHECKS: [fn(&Sides) -> Differences; 4] = [
    git::ignores::compare,
    git::filters::repair_folders,
    git::filters::compare,
    git::arrivals::compare,
];

struct Prover<'a> {
    workspace: &'a Workspace<'a>,
    plan: Plan,
    carried: Vec<MovedFile>,
    found: Differences,
    edits: BTreeMap<PathBuf, EditSummary>,
    /// Whether a repair has changed the plan. The results of earlier checks are then out of date.
    is_repaired: bool,
}

impl Plan {
    /// Checks that the plan changes only what the user asked to change. Returns the plan with any
    /// extra edits that this required, or the holds that block the plan.
    ///
    /// `is_forced` says whether the user has accepted a hold. Accepting has an effect only on a
    /// hold that offers [`Remedy::Force`]; any other hold still blocks the plan.
    pub fn prove(
        mut self,
        workspace: &Workspace,
        is_forced: impl Fn(&Path, &Hold) -> bool,
    ) -> Result<Result<Proved, Holds>> {
        // Repeat the plan's changes in other agents' copies of the skill. Skip that for an undo,
        // whose plan already restores those copies.
        let copies = if self.is_empty() || self.intent.is_undo() {
            BTreeMap::new()
        } else {
            self.update_copies(workspace)?
        };
        let mut prover = Prover {
            workspace,
            carried: carried(&self),
            plan: self,
            found: Differences::default(),
            edits: BTreeMap::new(),
            is_repaired: false,
        };
        prover.find_surroundings();
        if !prover.plan.is_empty() {
            let mut name_changes = names::NameChanges::default();
            let sides = Sides::of(workspace, &prover.plan, &prover.carried);
            // Most plans need no repair, so the slowest checks can run side by side.
            let (of_names, of_git) = parallel::join(
                prover.carried.len(),
                || names::compare(&sides, &mut name_changes),
                || GIT_CHECKS.map(|compare| compare(&sides)),
            );
            prover.repair_from(of_names, |sides| names::compare(sides, &mut name_changes))?;
            prover.repair_until_stable(|sides| name_rules::compare(sides, &name_changes))?;
            prover.repair_until_stable(file_rules::compare)?;
            prover.repair_until_stable(needs::compare)?;
            prover.keep_descriptions(name_changes.listing_losses, &is_forced)?;
            prover.repair_until_stable(plugin_version::compare)?;
            prover.repair_once(git::ignores::repair_folders)?;
            for (found, compare) in of_git.into_iter().zip(GIT_CHECKS) {
                match prover.is_repaired {
                    true => prover.repair_until_stable(compare)?,
                    false => prover.repair_from(found, compare)?,
                }
            }
            prover.repair_until_stable(identity::compare)?;
        }
        let Prover {
            plan, found: Differences { mut holds, notes, marks, .. }, edits, carried, ..
        } = prover;
        holds.retain(|(path, hold)| !(hold.offers(Remedy::Force) && is_forced(path, hold)));
        if !holds.is_empty() {
            return Ok(Err(holds));
        }
        let mut rule_marks = Sides::of(workspace, &plan, &carried).rule_marks();
        rule_marks.extend(marks);
        Ok(Ok(Proved {
            plan,
            repaired: edits.into_iter().chain(copies).collect(),
            notes,
            rule_marks,
        }))
    }

    /// Like [`Self::prove`], but any hold makes the whole command fail with the error "cannot
    /// {what}: …".
    ///
    /// `force` is the value of `--force`, or `None` if the command has no `--force` flag.
    pub fn prove_whole(
        self,
        workspace: &Workspace,
        what: &str,
        force: Option<bool>,
    ) -> Result<Proved> {
        self.prove(workspace, |_, _| force == Some(true))?.map_err(|mut holds| {
            holds.sort_by_key(|(_, hold)| hold.offers(Remedy::Force));
            holds.swap_remove(0).1.refusal(what, force.is_some())
        })
    }
}

impl Proved {
    /// Returns the inner plan, so that the caller can add more changes and call [`Plan::prove`]
    /// again.
    pub fn into_plan(self) -> Plan {
        self.plan
    }
}

impl std::ops::Deref for Proved {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.plan
    }
}

impl Prover<'_> {
    /// Records the other projects that the checks must look at. A plan that moves, copies and
    /// merges no files cannot affect other projects, so nothing is recorded for it.
    fn find_surroundings(&mut self) {
        if self.carried.is_empty() && self.plan.intent.merged.is_empty() {
            return;
        }
        let workspace = self.workspace;
        // Find every project in the repository, because any project's settings may have a rule for
        // a moved file.
        if self.plan.intent.surroundings.scopes.is_empty() && self.plan.root.is_confined {
            self.plan.intent.surroundings.scopes =
                Inventory::below(workspace, &self.plan.root.folder).scopes;
        }
        // Personal skills load in every project, so check the user's other projects when the plan
        // changes the personal scope. A move from the personal scope into a project needs no such
        // check, because the skill is supposed to disappear from the other projects.
        let personal =
            workspace.personal.as_ref().map(|personal| workspace.tree.real(&personal.skills()));
        let arrives = |moved: &MovedFile| {
            personal.as_ref().is_some_and(|skills| moved.to.starts_with(skills))
        };
        if !self.plan.root.is_confined || self.carried.iter().any(arrives) {
            let nearby = Sides::of(workspace, &self.plan, &self.carried).starts();
            let others =
                workspace.known_projects().into_iter().filter(|project| !nearby.contains(project));
            self.plan.intent.surroundings.other_projects = others.collect();
        }
    }

    /// Runs the check `compare` and adds its repairs to the plan. Repeats until the check proposes
    /// no more repairs, or [`ROUNDS`] is reached.
    fn repair_until_stable(
        &mut self,
        mut compare: impl FnMut(&Sides) -> Differences,
    ) -> Result<()> {
        let found = compare(&Sides::of(self.workspace, &self.plan, &self.carried));
        self.repair_from(found, compare)
    }

    /// Like [`Self::repair_until_stable`], where `found` is the result of `compare` for the plan as
    /// it is now.
    fn repair_from(
        &mut self,
        mut found: Differences,
        mut compare: impl FnMut(&Sides) -> Differences,
    ) -> Result<()> {
        for round in 1..=ROUNDS {
            if found.repairs.is_empty() || round == ROUNDS {
                self.found.holds.extend(found.holds.into_iter().chain(found.unless_repaired));
                self.found.notes.extend(found.notes);
                self.found.marks.extend(found.marks);
                break;
            }
            self.found.notes.extend(found.repair_notes);
            self.apply(found.repairs)?;
            found = compare(&Sides::of(self.workspace, &self.plan, &self.carried));
        }
        Ok(())
    }

    /// Handles descriptions that would drop out of the skill listing. A migration waits for the
    /// user's decision (a hold), and other operations get a warning. The listing's size limit is
    /// raised only if the user accepts the hold, because a larger listing costs tokens in every
    /// Claude Code session.
    fn keep_descriptions(
        &mut self,
        losses: Vec<ListingLoss>,
        is_forced: impl Fn(&Path, &Hold) -> bool,
    ) -> Result<()> {
        let whole_plan = self.plan.root.folder.clone();
        for loss in losses {
            match (self.plan.intent.migrates_commands(), loss.hold()) {
                (true, hold) if !is_forced(&whole_plan, &hold) => {
                    self.found.holds.push((whole_plan.clone(), hold))
                }
                (true, _) if loss.repair.is_some() => self.apply(Vec::from_iter(loss.repair))?,
                _ if self.found.notes.iter().any(|note| note.code == loss.warning.code) => {}
                _ => self.found.notes.push(loss.warning),
            }
        }
        Ok(())
    }

    /// Runs the check `compare` once and adds its repairs to the plan. A later check must verify
    /// those repairs.
    fn repair_once(&mut self, compare: impl FnOnce(&Sides) -> Differences) -> Result<()> {
        let found = compare(&Sides::of(self.workspace, &self.plan, &self.carried));
        self.found.holds.extend(found.holds);
        self.apply(found.repairs)
    }

    fn apply(&mut self, repairs: Vec<Repair>) -> Result<()> {
        self.is_repaired |= !repairs.is_empty();
        for Repair { path, node, edits: (number, noun) } in repairs {
            match self.plan.current(&path)? {
                Node::Absent => self.plan.create(&path, node)?,
                before => self.plan.replace(&path, before, node)?,
            }
            if number > 0 {
                self.edits.entry(path).or_default().add(number, noun);
            }
        }
        Ok(())
    }
}
