//! The proof: the view is asked before and after a plan, following each text and name to where the plan takes it.
//!
//! A difference that the plan did not declare is repaired with the narrowest rule, and the question is asked again.
//! What cannot be repaired is held. Only a [`Proved`] plan can be applied.

mod file_rules;
mod filters;
mod identity;
mod ignores;
mod layout;
mod name_rules;
mod names;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{Hold, Plan, Remedy};
use crate::base::diagnostic::{Diagnostic, count};
use crate::base::error::Result;
use crate::base::{parallel, paths};
use crate::files::Node;
use crate::view::settings::Settings;
use crate::view::{Inventory, ScopeKind, Workspace};

/// A plan that changes nothing but what it declares.
#[derive(Debug)]
pub struct Proved {
    plan: Plan,
    /// The files that repairs edited, each with a few words on how.
    pub repaired: BTreeMap<PathBuf, String>,
    pub notes: Vec<Diagnostic>,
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
    edits: BTreeMap<PathBuf, BTreeMap<&'static str, usize>>,
    has_repaired: bool,
}

impl Plan {
    /// Proves the plan, or says what must stay out of it. The user has accepted those holds that pass `is_forced`, as
    /// far as they can be accepted.
    pub fn prove(
        self,
        workspace: &Workspace,
        is_forced: impl Fn(&Path, &Hold) -> bool,
    ) -> Result<Result<Proved, Holds>> {
        let mut prover = Prover {
            workspace,
            carried: carried(&self),
            plan: self,
            found: Differences::default(),
            edits: BTreeMap::new(),
            has_repaired: false,
        };
        // Settings in any project of the repository may speak of a text that moves.
        let moves_text = !prover.carried.is_empty() || !prover.plan.intent.merged.is_empty();
        if moves_text && prover.plan.intent.scopes.is_empty() && prover.plan.root.is_confined {
            prover.plan.intent.scopes = Inventory::below(workspace, &prover.plan.root.folder).scopes;
        }
        if !prover.plan.is_empty() {
            let mut successions = names::Successions::default();
            // Git's answers are sought beside the names, and stand unless a repair changes the plan.
            let mut git_agrees = None;
            prover.settle(|sides| match git_agrees {
                Some(_) => names::compare(sides, &mut successions),
                None => {
                    let (found, agrees) = parallel::join(
                        sides.carried.len(),
                        || names::compare(sides, &mut successions),
                        || is_same_to_git(sides),
                    );
                    git_agrees = Some(agrees);
                    found
                }
            })?;
            prover.settle(|sides| name_rules::compare(sides, &successions))?;
            prover.settle(file_rules::compare)?;
            if git_agrees != Some(true) || prover.has_repaired {
                prover.settle(filters::follow_folders)?;
                prover.settle(filters::compare)?;
                let mut is_first = true;
                prover.settle(|sides| ignores::compare(sides, std::mem::take(&mut is_first)))?;
            }
            prover.settle(identity::compare)?;
        }
        let Prover { mut plan, found: Differences { mut holds, notes, .. }, edits, carried, .. } = prover;
        holds.retain(|(path, hold)| !(hold.offers(Remedy::Force) && is_forced(path, hold)));
        if !holds.is_empty() {
            return Ok(Err(holds));
        }
        plan.intent.known_rules = Sides::of(workspace, &plan, &carried).rule_marks();
        let describe =
            |counts: BTreeMap<_, _>| Vec::from_iter(counts.into_iter().map(|(noun, n)| count(n, noun))).join(", ");
        Ok(Ok(Proved { plan, repaired: edits.into_iter().map(|(path, it)| (path, describe(it))).collect(), notes }))
    }

    /// Like [`Self::prove`], for a plan that goes ahead whole or not at all. `what` completes "cannot".
    /// `force` is `None` where the command has no such flag.
    pub fn prove_whole(self, workspace: &Workspace, what: &str, force: Option<bool>) -> Result<Proved> {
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
    fn settle(&mut self, mut compare: impl FnMut(&Sides) -> Differences) -> Result<()> {
        for round in 1..=ROUNDS {
            let found = compare(&Sides::of(self.workspace, &self.plan, &self.carried));
            if found.repairs.is_empty() || round == ROUNDS {
                self.found.holds.extend(found.holds.into_iter().chain(found.unless_repaired));
                self.found.notes.extend(found.notes);
                break;
            }
            self.has_repaired = true;
            for Repair { path, node, edits: (number, noun) } in found.repairs {
                match self.plan.current(&path)? {
                    Node::Absent => self.plan.create(&path, node)?,
                    before => self.plan.replace(&path, before, node)?,
                }
                if number > 0 {
                    *self.edits.entry(path).or_default().entry(noun).or_default() += number;
                }
            }
        }
        Ok(())
    }
}

fn is_same_to_git(sides: &Sides) -> bool {
    let is_empty = |it: Differences| {
        it.holds.is_empty() && it.repairs.is_empty() && it.unless_repaired.is_empty() && it.notes.is_empty()
    };
    is_empty(filters::follow_folders(sides))
        && is_empty(filters::compare(sides))
        && is_empty(ignores::compare(sides, true))
}

/// In the order of their new places.
fn carried(plan: &Plan) -> Vec<Carried> {
    let (tree, mut folders) = (plan.root.tree, HashMap::default());
    let origins =
        plan.changes.iter().filter_map(|(to, change)| Some((plan.intent.origins.get(to)?, to, &change.after)));
    let carry = |(from, to, node): (&'_ PathBuf, &PathBuf, &Node)| {
        let folder =
            folders.entry(paths::parent(from).as_os_str().to_owned()).or_insert_with(|| tree.real(paths::parent(from)));
        let place = folder.join(from.file_name().unwrap_or_default());
        let change = plan.changes.get(&place);
        let is_link = change.map_or_else(|| tree.is_link(&place), |it| matches!(it.before, Node::Link(_)));
        let real = if is_link && !matches!(node, Node::Link(_)) { tree.real(&place) } else { place };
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
        let is_outermost = |it: &&Carried| !self.plan.intent.origins.contains_key(paths::parent(&it.to));
        self.carried.iter().filter(|it| it.is_folder && !self.plan.intent.is_undo).filter(is_outermost)
    }

    /// Whether `path` is part of the work at hand: in the repository at `top`, or in what is being changed.
    fn is_at_hand(&self, path: &Path, top: &Path) -> bool {
        path.starts_with(top) || path.starts_with(&self.plan.root.folder)
    }

    /// The folders that a client may start in, as far as that makes a difference.
    fn starts(&self) -> Vec<PathBuf> {
        let scopes = self.plan.intent.scopes.iter().cloned().chain(self.before.folder_scopes_from(&self.before.start));
        let mut starts: Vec<PathBuf> = scopes.filter(|it| it.kind == ScopeKind::Project).map(|it| it.base).collect();
        starts.retain(|start| !self.plan.root.is_confined || start.starts_with(&self.plan.root.folder));
        starts.push(self.before.project.as_ref().map_or(&self.before.start, |it| &it.base).clone());
        starts.extend(self.before.repository.clone());
        starts.sort();
        starts.dedup();
        starts
    }

    /// The files of settings that a client reads in `start`, or that it may be handed there.
    fn settings_paths(&self, start: &Path) -> Vec<(PathBuf, ScopeKind)> {
        let handed = self.plan.intent.settings.iter().map(|path| (path.clone(), ScopeKind::Project));
        let mut paths = self.before.settings_paths(start);
        paths.extend(handed.filter(|it| self.plan.root.folder == start && !paths.contains(it)).collect::<Vec<_>>());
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
        self.before.project.as_ref().is_some_and(|it| path.starts_with(self.before.root_folder(it)))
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
        if self.plan.intent.is_undo {
            retain_by_mark(&mut before, |mark| !self.plan.intent.known_rules.contains(&mark));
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

/// Keeps the rules whose marks pass. A mark stands for a rule together with what it does, and is only a short hash,
/// since it goes into the journal and a rule may hold a secret.
fn retain_by_mark(settings: &mut Settings, mut passes: impl FnMut(String) -> bool) {
    settings.retain(|rule, does| passes(blake3::hash(format!("{does} {rule}").as_bytes()).to_hex()[..12].to_owned()));
}

/// The file at `path` in the planned tree, with `lines` at its end, or after the lines with these numbers.
fn with_lines(sides: &Sides, path: &Path, lines: &[(Option<usize>, String)]) -> Option<Repair> {
    let (bytes, mode) = match (sides.after.tree.node(path).ok()?, Node::text("")) {
        (Node::File { bytes, mode }, _) | (Node::Absent, Node::File { bytes, mode }) => (bytes, mode),
        _ => return None,
    };
    let newline = crate::base::text::newline(&String::from_utf8_lossy(&bytes));
    let mut edited = vec![];
    let add = |edited: &mut Vec<u8>, place| {
        for (_, line) in lines.iter().filter(|(after, _)| *after == place) {
            if edited.last().is_some_and(|last| *last != b'\n') {
                edited.extend(newline.bytes());
            }
            edited.extend(line.bytes().chain(newline.bytes()));
        }
    };
    let has_places = lines.iter().any(|(after, _)| after.is_some());
    for (index, line) in bytes.split_inclusive(|byte| *byte == b'\n').enumerate() {
        edited.extend(line);
        if has_places {
            add(&mut edited, Some(index + 1));
        }
    }
    add(&mut edited, None);
    Some(Repair { path: path.into(), node: Node::File { bytes: edited.into(), mode }, edits: (lines.len(), "rule") })
}
