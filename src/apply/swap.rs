//! Moving an operation's files into place, and back.
//!
//! Rules change only while the files that they guard are out of the way, so at no step can git or the model reach more
//! than before or after.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Operation;
use super::checkpoint::step;
use super::journal::Journal;
use super::slot::{Slot, delete};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::{parallel, paths, platform};
use crate::files::{Node, Root, Tree};
use crate::plan::Plan;

pub struct Swap {
    /// In path order, so a folder comes before what it holds.
    slots: Vec<Slot>,
    /// The folders that hold the temporary files, each after the one that it is in.
    shelves: Vec<PathBuf>,
    journal_files: [PathBuf; 3],
}

impl Swap {
    /// A path's temporary files are below the nearest folder that the operation leaves alone, so that no rename crosses
    /// a device. They do not end in `.md`, so no agent loads them. They are in a folder called `.git`, which git never adds.
    pub fn new(root: &Root, operation: &Operation) -> Result<Self> {
        let (paths, manifest) = (operation.paths(root)?, operation.manifest()?);
        let changed: HashSet<&std::ffi::OsStr> = paths.iter().map(|path| path.as_os_str()).collect();
        let run = format!(".skill-{}", &blake3::hash(manifest.seal.as_bytes()).to_hex()[..8]);
        let mut anchors = BTreeSet::new();
        let slots = paths.iter().zip(&manifest.changes).enumerate().map(|(number, (path, record))| {
            let anchor = path.ancestors().find(|folder| !changed.contains(folder.as_os_str())).unwrap_or(&root.folder);
            anchors.insert(anchor.as_os_str());
            let temporary = |ending| match manifest.version {
                1 => anchor.join(format!("{run}-{number}.{ending}")),
                _ => anchor.join(&run).join(".git").join(format!("{number}.{ending}")),
            };
            let (before, after) = (record.before.clone(), record.after.clone());
            Slot { path: path.clone(), before, after, new: temporary("new"), old: temporary("old") }
        });
        let slots = slots.collect();
        let shelves = anchors.into_iter().filter(|_| manifest.version > 1).map(|anchor| Path::new(anchor).join(&run));
        let shelves: Vec<PathBuf> = shelves.flat_map(|shelf| [shelf.clone(), shelf.join(".git")]).collect();
        if let Some(link) = shelves.iter().find(|shelf| Tree::DISK.is_link(shelf)) {
            return Err(super::has_become_link(link));
        }
        Ok(Self { slots, shelves, journal_files: Journal::files(operation) })
    }

    pub fn stage(&self, plan: &Plan) -> Result<()> {
        let make = |shelf: &PathBuf| {
            step("write in this folder", paths::parent(shelf), || platform::create_folder(shelf, 0o700))
        };
        self.shelves.iter().try_for_each(make)?;
        let changes = || self.slots.iter().zip(plan.changes.values());
        parallel::try_for_each(changes(), |(slot, change)| slot.stage(&change.after, plan))?;
        let files =
            changes().filter(|(_, change)| matches!(change.after, Node::File { .. })).map(|(slot, _)| &slot.new);
        let written: Vec<&Path> =
            self.journal_files.iter().chain(files).chain(&self.shelves).map(PathBuf::as_path).collect();
        step("flush to disk", &plan.root.folder, || platform::sync(&written))
    }

    pub fn swap(&self, plan: &Plan) -> Result<()> {
        let folders = self.slots.iter().filter(|slot| slot.after.is_folder());
        let attributes: HashMap<_, _> = folders.map(|slot| (slot.path.as_os_str(), slot.attributes(plan))).collect();

        let going = self.slots.iter().zip(plan.changes.values()).rev().filter(|(slot, _)| slot.before.exists());
        let (last, files): (Vec<_>, Vec<_>) = going.partition(|(slot, _)| slot.before.is_folder() || slot.is_guard());
        parallel::try_for_each(files, |(slot, change)| slot.set_aside(&change.before))?;
        let (replaced, removed): (Vec<_>, Vec<_>) = last.into_iter().partition(|(slot, _)| slot.is_replaced_at_once());
        replaced.into_iter().try_for_each(|(slot, change)| slot.replace(&change.before))?;
        removed.into_iter().try_for_each(|(slot, change)| slot.set_aside(&change.before))?;

        let coming = self.slots.iter().filter(|slot| slot.after.exists() && !slot.is_replaced_at_once());
        let (first, files): (Vec<_>, Vec<_>) = coming.partition(|slot| slot.after.is_folder() || slot.is_guard());
        place_all(&first, &|slot| slot.place(attributes.get(slot.path.as_os_str())))?;
        parallel::try_for_each(files, |slot| slot.place(None))?;
        self.sync_folders()
    }

    fn sync_folders(&self) -> Result<()> {
        let mut seen = HashSet::new();
        let folders = self.slots.iter().map(|slot| paths::parent(&slot.path));
        let folders: Vec<&Path> =
            folders.filter(|it| seen.insert(it.as_os_str()) && Tree::DISK.is_folder(it)).collect();
        folders.first().map_or(Ok(()), |first| step("flush to disk", first, || platform::sync(&folders)))
    }

    /// Reverses whatever part of [`Self::swap`] took place. It can be repeated from any point.
    pub fn swap_back(&self, operation: &Operation) -> Result<Vec<Diagnostic>> {
        let edited =
            |slot: &Slot| Diagnostic::warning("kept a file that was edited after the interruption").file(&slot.path);
        let mut kept = vec![];
        let mut placed: Vec<&Slot> =
            self.slots.iter().rev().filter(|it| it.after.exists() && !it.is_replaced_at_once()).collect();
        placed.sort_by_key(|slot| slot.after.is_folder() || slot.is_guard());
        for slot in placed {
            kept.extend(slot.take_away()?.then(|| edited(slot)));
        }
        // What was set aside looks like litter, and someone may have cleared it away. The journal has a copy.
        if self.slots.iter().any(Slot::is_lost) {
            let earlier = self.slots.iter().zip(operation.earlier_nodes()?);
            earlier.filter(|(slot, _)| slot.is_lost()).try_for_each(|(slot, node)| slot.remake(&node))?;
        }
        let mut aside: Vec<&Slot> = self.slots.iter().filter(|slot| Tree::DISK.is_occupied(&slot.old)).collect();
        aside.sort_by_key(|slot| !slot.before.is_folder() && !slot.is_guard());
        for slot in aside {
            let note = |place: PathBuf| format!("the earlier one is beside it, as `{}`", paths::file_name(&place));
            kept.extend(slot.put_back()?.map(|place| edited(slot).note(note(place))));
        }
        self.sync_folders().map(|()| kept)
    }

    /// Whether all that lies aside is what the journal says it is.
    pub fn is_as_recorded(&self) -> bool {
        self.slots.iter().all(|slot| !Tree::DISK.is_occupied(&slot.old) || slot.before.is_at(&slot.old))
    }

    pub fn delete_new(&self) -> Result<()> {
        self.slots.iter().filter(|slot| slot.is_staged()).try_for_each(|slot| delete(&slot.new, false))?;
        self.delete_shelves()
    }

    pub fn delete_old(&self) -> Result<()> {
        let aside: Vec<&Slot> = self.slots.iter().filter(|slot| slot.before.exists()).collect();
        parallel::wait_for_each(&aside, |slot| delete(&slot.old, slot.before.is_folder()))?;
        self.delete_shelves()
    }

    fn delete_shelves(&self) -> Result<()> {
        self.shelves.iter().rev().try_for_each(|shelf| delete(shelf, true))
    }
}

/// Each folder comes before what it holds, and need not wait for its neighbours. `slots` are in path order.
fn place_all(mut slots: &[&Slot], place: &(dyn Fn(&Slot) -> Result<()> + Sync)) -> Result<()> {
    let trees = std::iter::from_fn(|| {
        let top = *slots.split_off_first()?;
        let inside = slots.iter().take_while(|slot| slot.path.starts_with(&top.path)).count();
        Some((top, slots.split_off(..inside)?))
    });
    parallel::try_for_each(trees, |(top, inside)| place(top).and_then(|()| place_all(inside, place)))
}
