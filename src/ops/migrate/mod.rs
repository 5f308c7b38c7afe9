//! Plans `skill migrate`, which turns commands into skills. Afterwards every slash name works as
//! before and sends the model the same text.
//!
//! Each command becomes a [`Candidate`]. A candidate that cannot move safely gets a hold: a reason
//! to leave it unmigrated until the user decides. The checks look first at the command itself, then
//! at name and folder collisions, then at the files that refer to the command. The candidates with
//! no hold go into one plan.

mod candidate;
mod collisions;
mod convert;
mod copies;
mod formats;
mod import;
mod inputs;
mod merge;
mod notes;
mod options;
mod select;
mod suggest;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use self::candidate::{Candidate, Form};
pub use self::formats::agents as importable_agents;
use self::inputs::MigrationInputs;
pub use self::options::MigrateOptions;
pub use self::suggest::Cause;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::edit_summary::EditSummary;
use crate::base::error::Result;
use crate::base::{parallel, paths, platform};
use crate::check;
use crate::files::{Node, TextFile, Tree};
use crate::plan::{Fate, MigrationIntent, Purpose};
use crate::plan::{Hold, HoldKind, Plan, Proved};
use crate::relocate::{Moved, Mover, NewText, Relocation};
use crate::view::owners::Owner;
use crate::view::{Scope, Workspace};

pub struct Migration {
    pub plan: Proved,
    /// Every file that was considered.
    pub items: Vec<Item>,
    /// The other files that the migration edits, each with a short summary of the edit.
    pub updated: BTreeMap<PathBuf, EditSummary>,
    pub notes: Vec<Diagnostic>,
    /// Files that refer to a moved command in a way that cannot be updated automatically. The files
    /// most likely to need an edit come first.
    pub to_review: Vec<PathBuf>,
    /// Files that refer to a moved command but are left unchanged, because they record the past, as
    /// an old design document does.
    pub records: BTreeSet<PathBuf>,
    /// Lines in scripts and other programs that still use a moved command's path. Filled only when
    /// the user forced the move.
    pub to_fix: Vec<Diagnostic>,
    /// How many of the new skills have only a title or their first line as a description.
    pub weak_descriptions: usize,
    /// The commands that were left unmigrated, grouped by the reason.
    pub causes: Vec<Cause>,
}

pub struct Item {
    pub path: PathBuf,
    /// The slash name. `None` for a file that is not a command.
    pub name: Option<String>,
    /// The file's index in the view's entries.
    entry: Option<usize>,
    /// An unused name to suggest, if the command could be migrated under a different name.
    pub free_name: Option<String>,
    pub outcome: Outcome,
}

pub enum Outcome {
    /// `skill` is the new skill's folder, and `name` is the new skill's slash name.
    Migrated { skill: PathBuf, name: String, keeps_source: bool, is_merged: bool },
    /// The command's skill already exists.
    AlreadyDone { skill: PathBuf },
    /// The command is not migrated, and keeps working. The holds give the reasons, in the order in
    /// which the user should resolve them.
    Held(Vec<Hold>),
    /// The file is not meant to become a skill. The string gives the reason.
    Stays(&'static str),
    /// Another tool generates the file, and would recreate the file after a migration.
    Owned(&'static Owner),
}

impl Migration {
    /// Whether the user has something to do: a command could not be migrated or, with `--check`, a
    /// command could still be migrated.
    pub fn needs_user(&self, is_check: bool) -> bool {
        self.held().next().is_some() || is_check && self.migrated().next().is_some()
    }

    pub fn migrated(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| matches!(item.outcome, Outcome::Migrated { .. }))
    }

    pub fn held(&self) -> impl Iterator<Item = (&Item, &[Hold])> {
        self.items.iter().filter_map(|item| {
            if let Outcome::Held(holds) = &item.outcome { Some((item, &**holds)) } else { None }
        })
    }
}

/// Plans `migration` again for as long as `review` changes the options, and returns the last plan.
/// `review` looks at a plan, and returns whether it changed the options. One change can alter the
/// rest of the plan, so each new plan is reviewed too.
pub fn revise(
    workspace: &Workspace,
    scope: &Scope,
    options: &mut MigrateOptions,
    mut migration: Migration,
    mut review: impl FnMut(&Migration, &mut MigrateOptions) -> Result<bool>,
) -> Result<Migration> {
    while review(&migration, options)? {
        migration = plan(workspace, scope, options)?;
    }
    Ok(migration)
}

/// Plans the migration of the commands in `scope`, including the current plugin's if the user is
/// inside a plugin. With `--from`, plans importing another agent's files instead.
pub fn plan(workspace: &Workspace, scope: &Scope, options: &MigrateOptions) -> Result<Migration> {
    let inputs = MigrationInputs::read(workspace, scope, options)?;
    let (chosen, others) = select::commands(&inputs, options)?;
    let mut decided = options.clone();
    let mut migration = attempt(&inputs, scope, &decided, &chosen)?;
    while decided.settle(&migration, |kind| options.accepted.contains(&kind)) {
        migration = attempt(&inputs, scope, &decided, &chosen)?;
    }
    add_later_holds(&inputs, scope, decided.clone(), &mut migration)?;
    if options.is_for_claude() {
        let skills = migration.plan.intent.origins.keys();
        let (skills, findings) =
            (HashSet::from_iter(skills), check::notes_on_plan(workspace, scope, &migration.plan));
        let is_news = |note: &Diagnostic| {
            note.severity > Severity::Note
                || note.path.as_ref().is_some_and(|path| skills.contains(path))
        };
        migration.notes.extend(findings.into_iter().filter(is_news));
    }
    migration.notes.extend(notes::about_others(&inputs, scope, options));
    migration.notes.extend(notes::about_formats(&inputs, scope, options, &others));
    migration.items.extend(others);
    migration.items.sort_by(|a, b| a.path.cmp(&b.path));
    migration.causes = suggest::causes(workspace, scope, options, &migration);
    suggest::add_commands(&inputs, &decided, &mut migration.items);
    Ok(migration)
}

/// Finds the holds (reasons not to migrate) that the user would meet next, by planning again as if
/// the current holds were resolved. The command line that we suggest can then resolve all of them
/// at once.
fn add_later_holds(
    inputs: &MigrationInputs,
    scope: &Scope,
    mut options: MigrateOptions,
    migration: &mut Migration,
) -> Result<()> {
    let open =
        migration.held().filter(|(_, holds)| holds.iter().all(|hold| !hold.remedies.is_empty()));
    let chosen: Vec<usize> = open.filter_map(|(item, _)| item.entry).collect();
    let mut goes_on = !chosen.is_empty() && options.settle(migration, |_| true);
    while goes_on {
        let trial = attempt(inputs, scope, &options, &chosen)?;
        let later: HashMap<_, _> = trial.held().map(|(item, holds)| (item.entry, holds)).collect();
        for item in &mut migration.items {
            if let (Outcome::Held(holds), Some(later)) = (&mut item.outcome, later.get(&item.entry))
            {
                let new = Vec::from_iter(
                    later.iter().filter(|hold| holds.iter().all(|known| known.kind != hold.kind)),
                );
                holds.extend(new.into_iter().cloned());
            }
        }
        goes_on = options.settle(&trial, |_| true);
    }
    suggest::offer_names(inputs, &mut migration.items);
    Ok(())
}

/// Plans the migration once, with the decisions made so far in `options`. `chosen` lists the
/// commands as indexes into the view.
fn attempt(
    inputs: &MigrationInputs,
    scope: &Scope,
    options: &MigrateOptions,
    chosen: &[usize],
) -> Result<Migration> {
    let mut items = vec![];
    let mut candidates: Vec<Candidate> =
        parallel::map(chosen, |entry| Candidate::new(inputs, options, *entry));
    merge::merge_into_skills(inputs, options, &mut candidates);
    let mut notes = vec![];
    let mut set_aside_done = |candidates: &mut Vec<Candidate>| {
        copies::find_under_other_names(inputs, candidates);
        for candidate in candidates.extract_if(.., |candidate| candidate.has_skill()) {
            notes.extend(notes::about_leftover(&candidate));
            items.push(candidate.into_item());
        }
    };
    set_aside_done(&mut candidates);
    for candidate in &mut candidates {
        options
            .held
            .get(&candidate.entry.path)
            .into_iter()
            .for_each(|hold| candidate.hold(hold.clone()));
    }
    collisions::hold_for_folders(inputs, options, &mut candidates);
    if options.is_for_claude() {
        collisions::hold_for_new_names(inputs, &mut candidates);
    }

    let relocations: Vec<Relocation> =
        candidates.iter().map(|candidate| candidate.relocation.clone()).collect();
    let mover = Mover::new(&inputs.view, scope, &inputs.inventory, &relocations)
        .excluding(&inputs.configuration);
    for (index, hold) in mover.holds() {
        candidates[index].hold(hold);
    }
    let (plan, moved) = prove(inputs, &mover, scope, options, &mut candidates)?;
    // Look again for commands that were already migrated under another name. That search covers
    // only commands with a name clash, and the checks above may have found more clashes. Such
    // commands are not in the plan, so the plan needs no change.
    let mut held: Vec<Candidate> =
        candidates.extract_if(.., |candidate| !candidate.moves()).collect();
    set_aside_done(&mut held);
    let to_review = notes::to_review(inputs.workspace, &moved.notes);
    let (updated, records) = (moved.updated, moved.records);
    let is_forced =
        candidates.iter().any(|candidate| candidate.forced.contains(&HoldKind::NamedByProgram));
    let to_fix = if is_forced { moved.program_lines } else { vec![] };
    let weak_descriptions =
        candidates.iter().filter(|candidate| notes::has_weak_description(candidate)).count();
    notes.extend(moved.notes);
    notes.splice(0..0, candidates.iter().flat_map(|candidate| notes::about(inputs, candidate)));
    items.extend(candidates.into_iter().chain(held).map(Candidate::into_item));
    suggest::offer_names(inputs, &mut items);
    Ok(Migration {
        plan,
        items,
        updated,
        notes,
        to_review,
        records,
        to_fix,
        weak_descriptions,
        causes: vec![],
    })
}

/// Builds a plan for the candidates that can migrate, and runs the proof, which checks that the
/// plan changes no behaviour by accident. If the proof rejects some candidates, repeats without
/// them until it passes.
fn prove(
    inputs: &MigrationInputs,
    mover: &Mover,
    scope: &Scope,
    options: &MigrateOptions,
    candidates: &mut [Candidate],
) -> Result<(Proved, Moved)> {
    let sources = candidates.iter().enumerate().flat_map(|(index, candidate)| {
        candidate.relocation.moves.iter().map(move |(from, _)| (from.clone(), index))
    });
    let owners: HashMap<PathBuf, usize> = sources.collect();
    loop {
        let mut plan = Plan::new(inputs.workspace.root(scope), options.summary());
        let mut moved = build(inputs, mover, options, candidates, &mut plan)?;
        let is_forced = |path: &Path, hold: &Hold| {
            let forces_hold = |candidate: &Candidate| candidate.forced.contains(&hold.kind);
            match owners.get(path) {
                Some(index) => forces_hold(&candidates[*index]),
                None => candidates.iter().filter(|candidate| candidate.moves()).all(forces_hold),
            }
        };
        let holds = match plan.prove(inputs.workspace, is_forced)? {
            Ok(mut proved) => {
                moved.add_repairs(&mut proved);
                return Ok((proved, moved));
            }
            Err(holds) => holds,
        };
        let (own, others): (Vec<_>, Vec<_>) = holds.into_iter().partition(|(path, _)| {
            owners.get(path).is_some_and(|index| candidates[*index].moves())
        });
        // If the check found a problem but could not trace it to one command, any command could be
        // the cause, so leave them all unmigrated.
        if let Some((_, hold)) = others.first().filter(|_| own.is_empty()) {
            candidates
                .iter_mut()
                .filter(|candidate| candidate.moves())
                .for_each(|candidate| candidate.holds.push(hold.clone()));
        }
        own.into_iter().for_each(|(path, hold)| candidates[owners[&path]].hold(hold));
    }
}

fn build(
    inputs: &MigrationInputs,
    mover: &Mover,
    options: &MigrateOptions,
    candidates: &mut [Candidate],
    plan: &mut Plan,
) -> Result<Moved> {
    let active: Vec<bool> = candidates.iter().map(Candidate::moves).collect();
    let new_texts = candidates
        .iter_mut()
        .filter(|candidate| candidate.moves())
        .filter_map(|candidate| {
            Some((candidate.entry.path.clone(), new_skill_md(candidate, inputs, options)?))
        })
        .collect();
    let moving: Vec<&Candidate> = candidates.iter().filter(|candidate| candidate.moves()).collect();
    for candidate in moving.iter().filter(|candidate| !candidate.has_own_skill) {
        restricted_folder(inputs.workspace.tree, candidate)
            .map(|folder| plan.create(&candidate.skill, folder))
            .transpose()?;
    }
    let mut moved = mover.plan(plan, &active, new_texts)?;

    plan.intent.expect(
        Fate::Renamed,
        moving
            .iter()
            .filter(|candidate| candidate.name != candidate.entry.name || candidate.has_own_skill)
            .map(|candidate| candidate.entry.path.clone()),
    );
    plan.intent.purpose = Purpose::Migration(MigrationIntent {
        is_of_commands: inputs.import.is_none(),
        unused_names: inputs
            .unused(moving.iter().filter_map(|candidate| candidate.accidental_alias()).collect()),
        shares_skills_folder: options.shares_skills_folder,
    });
    let is_repaired = |candidate: &&&Candidate| {
        matches!(candidate.form, Form::PromptFile { switched_on: Some(_), .. })
            || candidate.entry.prompt_file.as_ref().is_ok_and(|file| file.file.saved_as.is_utf16())
    };
    plan.intent.expect(
        Fate::Repaired,
        moving.iter().filter(is_repaired).map(|candidate| candidate.entry.path.clone()),
    );
    if let Some(import) = &inputs.import {
        for candidate in moving {
            plan.intent.expect(Fate::Imported, [candidate.entry.path.clone()]);
            moved.notes.extend(import.share(
                candidate,
                inputs.workspace,
                options,
                plan,
                &mut moved.updated,
            )?);
        }
    }
    Ok(moved)
}

/// If other users cannot open the command's folder, returns a skill folder with equally strict file
/// permissions. `None` if the default permissions will do.
fn restricted_folder(tree: Tree, candidate: &Candidate) -> Option<Node> {
    let folders = paths::folders_above(&candidate.entry.path)
        .take_while(|folder| folder.starts_with(&candidate.relocation.source_folder));
    let usual = platform::default_mode(true);
    let mode = folders
        .filter_map(|folder| tree.mode(folder))
        .fold(usual, |mode, folder_mode| mode & (folder_mode | 0o722));
    (mode != usual && !candidate.entry.has_folder)
        .then_some(Node::Folder { mode: mode & !((!mode & 0o044) >> 1) })
}

/// The text of the candidate's SKILL.md. `None` if the command file is a symlink, because a symlink
/// is moved without editing its target.
fn new_skill_md(
    candidate: &mut Candidate,
    inputs: &MigrationInputs,
    options: &MigrateOptions,
) -> Option<NewText> {
    let file = candidate.entry.prompt_file.as_ref().ok()?;
    let mode = file.file.mode;
    if matches!(&candidate.form, Form::PromptFile { text, .. } if text.is_empty()) {
        candidate.convert(inputs, file, options.repairs(candidate.entry));
    }
    match &mut candidate.form {
        // Move the text out instead of cloning it, to save memory in a large migration.
        Form::PromptFile { text, .. } => {
            Some(NewText::Edited(TextFile::utf8(std::mem::take(text), mode)))
        }
        Form::Imported { text, .. } => Some(NewText::Finished(TextFile::utf8(text.clone(), mode))),
        Form::Merged(file) => Some(NewText::Merged(file.clone())),
        Form::Symlink | Form::None => None,
    }
}
