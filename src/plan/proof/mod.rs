//! The proof: the view is asked before and after a plan, following each text and name to where the plan takes it.
//!
//! A difference that the plan did not declare is repaired with the narrowest rule, and the question is asked again.
//! What cannot be repaired is held. Only a [`Proved`] plan can be applied.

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

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use self::listing::ListingLoss;
use super::{Hold, Plan, Remedy};
use crate::base::diagnostic::Diagnostic;
use crate::base::edit_summary::EditSummary;
use crate::base::error::Result;
use crate::base::paths;
use crate::files::Node;
use crate::view::settings::Settings;
use crate::view::{Inventory, ScopeKind, Workspace};

/// The code of the note that `.gitignore` re-includes the skills one by one, where one line could share them all.
pub const SKILL_BY_SKILL: &str = "shared-one-by-one";

/// A plan that changes nothing but what it declares.
#[derive(Debug)]
pub struct Proved {
    plan: Plan,
    /// The files that repairs edited, each with a few words on how.
    pub repaired: BTreeMap<PathBuf, EditSummary>,
    pub notes: Vec<Diagnostic>,
    /// A mark for each rule that is in force afterwards, and for each protection that the plan brings about. The journal keeps
    /// them, so that an undo can tell those rules from newer ones.
    pub rule_marks: std::collections::BTreeSet<String>,
}

/// Each with the file that it is about: the source of a text that moves, or else a new file.
pub type Holds = Vec<(PathBuf, Hold)>;

/// The two sides of a plan.
struct Sides<'a> {
    before: &'a Workspace<'a>,
    after: Workspace<'a>,
    plan: &'a Plan,
    carried: &'a [Carried],
}

/// A file, link or folder whose content goes to another place.
struct Carried {
    /// As the plan names it.
    from: PathBuf,
    /// Where that content really is.
    real: PathBuf,
    to: PathBuf,
    is_folder: bool,
    /// The source goes away.
    leaves: bool,
}

#[derive(Default)]
struct Differences {
    holds: Holds,
    repairs: Vec<Repair>,
    /// What is held if the repairs do not help.
    unless_repaired: Holds,
    notes: Vec<Diagnostic>,
    /// About the repairs. The next round no longer sees what led to them.
    repair_notes: Vec<Diagnostic>,
    /// For the journal: see [`Proved::rule_marks`].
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

struct Repair {
    path: PathBuf,
    node: Node,
    /// How many of which thing it adds or changes.
    edits: (usize, &'static str),
}

/// Folders are repaired before their files, and a repair is proved in the round after it.
const ROUNDS: usize = 5;

struct Prover<'a> {
    workspace: &'a Workspace<'a>,
    plan: Plan,
    carried: Vec<Carried>,
    found: Differences,
    edits: BTreeMap<PathBuf, EditSummary>,
}

impl Plan {
    /// Proves the plan, or says what must stay out of it. The user has accepted those holds that pass `is_forced`, as
    /// far as they can be accepted.
    pub fn prove(
        mut self,
        workspace: &Workspace,
        is_forced: impl Fn(&Path, &Hold) -> bool,
    ) -> Result<Result<Proved, Holds>> {
        // An undo restores the copies along with everything else.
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
        };
        // Settings in any project of the repository may speak of a text that moves.
        let moves_text = !prover.carried.is_empty() || !prover.plan.intent.merged.is_empty();
        if moves_text
            && prover.plan.intent.surroundings.scopes.is_empty()
            && prover.plan.root.is_confined
        {
            prover.plan.intent.surroundings.scopes =
                Inventory::below(workspace, &prover.plan.root.folder).scopes;
        }
        // The personal scope loads in every project. A skill that leaves it is meant to be gone from the others.
        let personal =
            workspace.personal.as_ref().map(|personal| workspace.tree.real(&personal.skills()));
        let arrives =
            |moved: &Carried| personal.as_ref().is_some_and(|skills| moved.to.starts_with(skills));
        if moves_text && (!prover.plan.root.is_confined || prover.carried.iter().any(arrives)) {
            let nearby = Sides::of(workspace, &prover.plan, &prover.carried).starts();
            let others =
                workspace.known_projects().into_iter().filter(|project| !nearby.contains(project));
            prover.plan.intent.surroundings.other_projects = others.collect();
        }
        if !prover.plan.is_empty() {
            let mut name_changes = names::NameChanges::default();
            prover.repair_until_stable(|sides| names::compare(sides, &mut name_changes))?;
            prover.repair_until_stable(|sides| name_rules::compare(sides, &name_changes))?;
            prover.repair_until_stable(file_rules::compare)?;
            prover.repair_until_stable(needs::compare)?;
            prover.keep_descriptions(name_changes.listing_losses, &is_forced)?;
            prover.repair_until_stable(plugin_version::compare)?;
            prover.repair_once(git::ignores::follow_folders)?;
            prover.repair_until_stable(git::ignores::compare)?;
            prover.repair_until_stable(git::filters::follow_folders)?;
            prover.repair_until_stable(git::filters::compare)?;
            prover.repair_until_stable(git::arrivals::compare)?;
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

    /// Like [`Self::prove`], for a plan that goes ahead whole or not at all. `what` completes "cannot".
    /// `force` is `None` where the command has no such flag.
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
    /// The plan again, to add to.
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
    /// Asks one question, and repairs, until the answer needs no repair.
    fn repair_until_stable(
        &mut self,
        mut compare: impl FnMut(&Sides) -> Differences,
    ) -> Result<()> {
        for round in 1..=ROUNDS {
            let found = compare(&Sides::of(self.workspace, &self.plan, &self.carried));
            if found.repairs.is_empty() || round == ROUNDS {
                self.found.holds.extend(found.holds.into_iter().chain(found.unless_repaired));
                self.found.notes.extend(found.notes);
                self.found.marks.extend(found.marks);
                break;
            }
            self.found.notes.extend(found.repair_notes);
            self.apply(found.repairs)?;
        }
        Ok(())
    }

    /// The budget of the skill listing costs tokens in every session, so it is raised only if the user accepts that.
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

    /// For repairs that a later question checks.
    fn repair_once(&mut self, compare: impl FnOnce(&Sides) -> Differences) -> Result<()> {
        let found = compare(&Sides::of(self.workspace, &self.plan, &self.carried));
        self.found.holds.extend(found.holds);
        self.apply(found.repairs)
    }

    fn apply(&mut self, repairs: Vec<Repair>) -> Result<()> {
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

/// In the order of their new places.
fn carried(plan: &Plan) -> Vec<Carried> {
    let (tree, mut folders) = (plan.root.tree, HashMap::default());
    let origins = plan
        .changes
        .iter()
        .filter_map(|(to, change)| Some((plan.intent.origins.get(to)?, to, &change.after)));
    let carry = |(from, to, node): (&'_ PathBuf, &PathBuf, &Node)| {
        let folder = folders
            .entry(paths::parent(from).as_os_str().to_owned())
            .or_insert_with(|| tree.real(paths::parent(from)));
        let place = folder.join(from.file_name().unwrap_or_default());
        let change = plan.changes.get(&place);
        let is_symlink = change
            .map_or_else(|| tree.is_symlink(&place), |it| matches!(it.before, Node::Symlink(_)));
        let real =
            if is_symlink && !matches!(node, Node::Symlink(_)) { tree.real(&place) } else { place };
        let leaves = change.is_some_and(|it| !it.after.exists());
        Carried { from: from.clone(), real, to: to.clone(), is_folder: node.is_folder(), leaves }
    };
    origins.filter(|(.., node)| node.exists()).map(carry).collect()
}

impl<'a> Sides<'a> {
    fn of(before: &'a Workspace<'a>, plan: &'a Plan, carried: &'a [Carried]) -> Self {
        Self { before, after: before.in_tree(plan.tree()).without_planned_bodies(), plan, carried }
    }

    /// The folders that move as a whole, without those inside them. An undo has none: it restores their rules.
    fn moved_folders(&self) -> impl Iterator<Item = &Carried> {
        let is_outermost =
            |it: &&Carried| !self.plan.intent.origins.contains_key(paths::parent(&it.to));
        self.carried
            .iter()
            .filter(|it| it.is_folder && !self.plan.intent.is_undo())
            .filter(is_outermost)
    }

    /// The folders that Claude Code may start in, as far as that makes a difference.
    fn starts(&self) -> Vec<PathBuf> {
        let scopes = self
            .plan
            .intent
            .surroundings
            .scopes
            .iter()
            .cloned()
            .chain(self.before.folder_scopes_from(&self.before.start));
        let mut starts: Vec<PathBuf> =
            scopes.filter(|it| it.kind == ScopeKind::Project).map(|it| it.base).collect();
        starts.retain(|start| {
            !self.plan.root.is_confined || start.starts_with(&self.plan.root.folder)
        });
        starts.push(self.before.project.as_ref().map_or(&self.before.start, |it| &it.base).clone());
        starts.extend(
            self.before
                .repository
                .iter()
                .chain(&self.plan.intent.surroundings.other_projects)
                .cloned(),
        );
        starts.sort();
        starts.dedup();
        starts
    }

    /// The files of settings that a client reads in `start`, or that it may be handed there.
    fn settings_paths(&self, start: &Path) -> Vec<(PathBuf, ScopeKind)> {
        let handed = self
            .plan
            .intent
            .surroundings
            .settings
            .iter()
            .map(|path| (path.clone(), ScopeKind::Project));
        let mut paths = self.before.settings_paths(start);
        paths.extend(
            handed
                .filter(|it| self.plan.root.folder == start && !paths.contains(it))
                .collect::<Vec<_>>(),
        );
        paths
    }

    /// Whether a repair may write to `path`: it really is within what is being changed, and is not read-only.
    fn may_edit(&self, path: &Path) -> bool {
        let (root, real) = (&self.plan.root, self.after.tree.real(path));
        let is_writable = self.after.tree.mode(&real).is_none_or(|mode| mode & 0o200 != 0);
        is_writable
            && self.before.tree.why_irreplaceable(&real).is_none()
            && !root.forbids(&real)
            && (root.is_confined || !self.is_in_project(path))
    }

    fn is_in_project(&self, path: &Path) -> bool {
        let current = self.before.project.iter().map(|project| self.before.root_folder(project));
        let mut projects = current
            .chain(self.plan.intent.surroundings.other_projects.iter().map(PathBuf::as_path));
        projects.any(|project| path.starts_with(project))
            && !path.starts_with(&self.plan.root.folder)
    }

    fn may_edit_settings(&self, settings: &Settings) -> bool {
        settings.scope != ScopeKind::Managed
            && (settings.scope == ScopeKind::Personal) != self.plan.root.is_confined
            && self.may_edit(&settings.path)
    }

    /// The same file of settings on both sides. For an undo, the earlier side lacks the rules that were there when
    /// the operation was made: it restores what they meant then.
    fn settings(&self, path: &Path, scope: ScopeKind) -> Option<[Settings; 2]> {
        let mut before = Settings::read(self.before.tree, path, scope).ok()?;
        if let Some(undo) = self.plan.intent.undo() {
            retain_by_mark(&mut before, |mark| !undo.known_rules.contains(&mark));
        }
        Some([before, Settings::read(self.after.tree, path, scope).ok()?])
    }

    /// A mark for each rule that is in force afterwards, for a later undo to tell it from a newer one.
    fn rule_marks(&self) -> std::collections::BTreeSet<String> {
        let starts = if self.carried.is_empty() { vec![] } else { self.starts() };
        let paths: BTreeMap<_, _> = starts
            .iter()
            .flat_map(|start| self.settings_paths(start))
            .chain(name_rules::opencode_paths(self))
            .collect();
        let marks = |mut settings: Settings| {
            let mut marks = vec![];
            retain_by_mark(&mut settings, |mark| {
                marks.push(mark);
                true
            });
            marks
        };
        paths
            .into_iter()
            .filter_map(|(path, scope)| Settings::read(self.after.tree, &path, scope).ok())
            .flat_map(marks)
            .collect()
    }
}

/// Keeps the rules whose marks pass.
fn retain_by_mark(settings: &mut Settings, mut passes: impl FnMut(String) -> bool) {
    settings.retain(|rule, effect| passes(mark(effect, rule)));
}

/// Stands for a rule together with its effect. It is only a short hash, since it goes into the journal and a rule may
/// contain a secret.
fn mark(effect: &str, rule: &str) -> String {
    blake3::hash(format!("{effect} {rule}").as_bytes()).to_hex()[..12].to_owned()
}
