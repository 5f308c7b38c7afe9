//! Commands become skills. Afterwards every slash name works as before and sends the model the same text.
//!
//! Each command becomes a [`Candidate`]. Checks add holds to those that cannot move safely: their own first, then
//! what surrounds them, then collisions. The rest go into one plan.

mod candidate;
mod collisions;
mod convert;
mod formats;
mod hold;
mod import;
mod inputs;
mod manifest;
mod notes;
mod options;
mod select;
mod suggest;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use self::candidate::{Candidate, Form};
pub use self::formats::Origin;
pub use self::hold::{Choice, Hold};
use self::inputs::MigrationInputs;
pub use self::options::{Options, Selection};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::{parallel, paths, platform};
use crate::files::{Node, Tree};
use crate::plan::Plan;
use crate::relocate::{Follower, Relocation, Survey};
use crate::view::names::Names;
use crate::view::{Scope, Workspace};

pub struct Migration {
    pub plan: Plan,
    /// Every file that was considered.
    pub items: Vec<Item>,
    /// Other files that are edited, each with a few words on how.
    pub updated: BTreeMap<PathBuf, String>,
    pub notes: Vec<Diagnostic>,
}

pub struct Item {
    pub path: PathBuf,
    /// The slash name. `None` for a file that is no command.
    pub name: Option<String>,
    pub outcome: Outcome,
}

pub enum Outcome {
    /// `skill` is the new folder, and `name` the slash name there.
    Migrated { skill: PathBuf, name: String, keeps_source: bool },
    /// An earlier run made the skill and kept the source.
    AlreadyDone { skill: PathBuf },
    /// It stays and keeps working. The first hold is the one to settle first.
    Held(Vec<Hold>),
    /// It is not meant to be a command.
    Stays(&'static str),
}

impl Migration {
    pub fn migrated(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| matches!(item.outcome, Outcome::Migrated { .. }))
    }

    pub fn held(&self) -> impl Iterator<Item = (&Item, &[Hold])> {
        self.items
            .iter()
            .filter_map(|item| if let Outcome::Held(holds) = &item.outcome { Some((item, &**holds)) } else { None })
    }
}

/// Plans the migration of `scope`, and of the plugin at hand where that is nearer; or of another agent's files there.
pub fn plan(workspace: &Workspace, scope: &Scope, options: &Options) -> Result<Migration> {
    let inputs = MigrationInputs::read(workspace, scope, options)?;
    let (chosen, mut items) = select::commands(&inputs, options)?;
    let mut candidates: Vec<Candidate> = parallel::map(chosen, |entry| Candidate::new(&inputs, options, entry));
    let mut notes = vec![];
    for candidate in candidates.extract_if(.., |candidate| candidate.has_skill()) {
        notes.extend(notes::about_leftover(&candidate));
        items.push(candidate.into_item(&inputs, options, &[]));
    }
    collisions::hold_for_folders(&inputs, &mut candidates);
    if options.from.is_some() && options.is_for_claude() {
        collisions::hold_for_new_names(&inputs, &mut candidates);
    }

    let relocations: Vec<Relocation> = candidates.iter().map(|candidate| candidate.relocation.clone()).collect();
    let survey =
        Survey::new(workspace, scope, &inputs.inventory, &inputs.view, &relocations, &manifest::edited(&inputs));
    for obstacle in survey.obstacles() {
        candidates[obstacle.relocation].meet(obstacle);
    }
    let names_after = collisions::hold_for_names(&inputs, &mut candidates);

    let mut plan = Plan::new(workspace.root(scope), options.summary());
    notes.extend(notes::about_others(&inputs, options));
    notes.extend(notes::about_formats(&inputs, scope, options, &items));
    let mut updated = build(&inputs, &survey, &mut candidates, &names_after, &mut plan, &mut notes)?;
    if let Some(import) = &inputs.import {
        for candidate in candidates.iter().filter(|candidate| candidate.moves()) {
            notes.extend(import.share(candidate, workspace, options, &mut plan, &mut updated)?);
        }
    }
    let moved = candidates.iter().filter(|candidate| candidate.moves());
    notes.splice(0..0, parallel::flat_map(moved, |candidate| notes::about(&inputs, candidate, options, &plan)));
    let peers = suggest::peers(&candidates);
    items.extend(candidates.into_iter().map(|candidate| candidate.into_item(&inputs, options, &peers)));
    items.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(Migration { plan, items, updated, notes })
}

fn build(
    inputs: &MigrationInputs,
    survey: &Survey,
    candidates: &mut [Candidate],
    names_after: &Names,
    plan: &mut Plan,
    notes: &mut Vec<Diagnostic>,
) -> Result<BTreeMap<PathBuf, String>> {
    let emptied = remove_sources(candidates, plan)?;
    let active: Vec<bool> = candidates.iter().map(Candidate::moves).collect();
    let follower = survey.follow(&active, names_after, emptied);
    let pages: Vec<_> = parallel::map(candidates.iter_mut().filter(|it| it.moves()), |it| new_page(it, &follower));
    let moving: Vec<&Candidate> = candidates.iter().filter(|candidate| candidate.moves()).collect();
    for (candidate, mut page) in moving.iter().zip(pages) {
        if let Some(folder) = private_folder(candidate) {
            plan.create(&candidate.skill, folder)?;
        }
        for (from, to) in &candidate.relocation.moves {
            match page.take_if(|_| *from == candidate.entry.path) {
                Some((page, page_notes)) => {
                    plan.create_from(from, to, page)?;
                    notes.extend(page_notes);
                }
                None => _ = follower.carry(plan, from, to, notes)?,
            }
        }
    }
    let mut updated = manifest::update(inputs, &moving, plan)?;
    let followed = follower.finish(plan)?;
    updated.extend(followed.updated);
    notes.extend(followed.notes);
    Ok(updated)
}

/// Returns each folder that this empties, with the folder of skills that takes over from it.
fn remove_sources(candidates: &[Candidate], plan: &mut Plan) -> Result<HashMap<PathBuf, PathBuf>> {
    let mut trees: BTreeMap<&Path, &Path> = BTreeMap::new();
    for candidate in candidates.iter().filter(|candidate| candidate.moves() && !candidate.relocation.keeps_source) {
        for (from, _) in &candidate.relocation.moves {
            let before = match &candidate.entry.page {
                Ok(page) if *from == candidate.entry.path && candidate.entry.link.is_none() => page.file.node(),
                _ => Tree::DISK.node(from).map_err(|cause| cause.refusal(from))?,
            };
            plan.remove(from, before)?;
        }
        trees.insert(&candidate.relocation.tree, paths::parent(&candidate.skill));
    }
    let mut emptied = HashMap::new();
    for (tree, skills) in trees {
        plan.remove_emptied_folders(tree)?;
        let folders = plan.changes.iter().filter(|(path, change)| change.before.is_folder() && path.starts_with(tree));
        emptied.extend(folders.map(|(path, _)| (path.clone(), skills.to_owned())));
    }
    Ok(emptied)
}

/// A command in a folder that others may not enter gets a skill that they may not enter.
fn private_folder(candidate: &Candidate) -> Option<Node> {
    let folders = candidate.entry.path.ancestors().skip(1).take_while(|it| it.starts_with(&candidate.relocation.tree));
    let usual = platform::default_mode(true);
    let mode = folders.filter_map(|it| it.metadata().ok()).fold(usual, |mode, it| mode & (platform::mode(&it) | 0o722));
    (mode != usual && !candidate.entry.has_folder).then_some(Node::Folder { mode: mode & !((!mode & 0o044) >> 1) })
}

/// The SKILL.md, unless it is a link, which moves like any other.
fn new_page(candidate: &mut Candidate, follower: &Follower) -> Option<(Node, Vec<Diagnostic>)> {
    let page = candidate.page();
    let (text, notes) = match &mut candidate.form {
        Form::Page { text, .. } => {
            // Taken, so that a large migration holds one copy less of every page.
            let text = std::mem::take(text);
            let edits = follower.edits(&text, &candidate.entry.path, &page);
            (edits.splices.apply(&text), edits.notes)
        }
        Form::Imported { text, .. } => (text.clone(), vec![]),
        Form::Link | Form::None => return None,
    };
    Some((Node::File { bytes: text.into_bytes(), mode: candidate.entry.page.as_ref().ok()?.file.mode }, notes))
}
