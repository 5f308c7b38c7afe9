//! Moving an operation's files into place, and back.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Operation;
use super::checkpoint::step;
use super::journal::Journal;
use super::manifest::Fingerprint;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::{parallel, paths, platform};
use crate::files::{Node, Root, Tree};
use crate::plan::Plan;

pub struct Swap {
    /// In path order, so a folder comes before what it holds.
    slots: Vec<Slot>,
    journal_files: [PathBuf; 3],
}

/// One changed path. Its temporary names are in the nearest folder that the operation leaves alone, so that no
/// rename crosses a device. They do not end in `.md`, so no agent loads them.
struct Slot {
    path: PathBuf,
    before: Fingerprint,
    after: Fingerprint,
    /// Where the new file waits.
    new: PathBuf,
    /// Where the old one is set aside.
    old: PathBuf,
}

impl Slot {
    /// Folders are made in place: one that is empty holds nothing to lose.
    fn is_staged(&self) -> bool {
        self.after.exists() && !self.after.is_folder()
    }

    fn stage(&self, node: &Node, plan: &Plan) -> Result<()> {
        match node {
            Node::File { bytes, mode } => {
                step("write a file in this folder", paths::parent(&self.new), || {
                    platform::create_file(&self.new, *mode)?.write_all(bytes)
                })?;
                platform::inherit_owner(&self.new, self.before.exists().then_some(&self.path));
                Ok(())
            }
            Node::Link(target) => {
                let leads_to = paths::normalize(&paths::parent(&self.path).join(target));
                let to_folder = plan.planned(&leads_to).map_or_else(|| leads_to.is_dir(), Node::is_folder);
                let made = step("make a link", &self.path, || platform::create_link(&self.new, target, to_folder));
                let advice = "where links cannot be made, `--copy` gives other agents a copy";
                made.map_err(|error| if to_folder { error.help(advice) } else { error })
            }
            Node::Folder { .. } | Node::Absent => Ok(()),
        }
    }

    fn place(&self) -> Result<()> {
        let Fingerprint::Folder { mode } = self.after else {
            return step("create", &self.path, || platform::rename_new(&self.new, &self.path));
        };
        step("create", &self.path, || platform::create_folder(&self.path, mode))?;
        platform::inherit_owner(&self.path, None);
        Ok(())
    }

    /// It is looked at again once it is out of everyone's way, so that no edit slips in unseen.
    fn set_aside(&self, expected: &Node) -> Result<()> {
        step("move this out of its folder", &self.path, || platform::rename_new(&self.path, &self.old))?;
        let is_expected = match expected {
            Node::Folder { .. } => self.old.read_dir().is_ok_and(|mut children| children.next().is_none()),
            _ => Tree::DISK.node(&self.old).is_ok_and(|found| found == *expected),
        };
        if is_expected { Ok(()) } else { Err(super::changed_meanwhile(&self.path)) }
    }
}

impl Swap {
    pub fn new(root: &Root, operation: &Operation) -> Result<Self> {
        let (paths, manifest) = (operation.paths(root)?, operation.manifest()?);
        let changed: HashSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
        let run = &blake3::hash(manifest.seal.as_bytes()).to_hex()[..8];
        let slots = paths.iter().zip(&manifest.changes).enumerate().map(|(number, (path, record))| {
            let anchor = path.ancestors().find(|folder| !changed.contains(folder)).unwrap_or(&root.folder);
            let beside = |ending| anchor.join(format!(".skill-{run}-{number}.{ending}"));
            let (before, after) = (record.before.clone(), record.after.clone());
            Slot { path: path.clone(), before, after, new: beside("new"), old: beside("old") }
        });
        Ok(Self { slots: slots.collect(), journal_files: Journal::files(operation) })
    }

    pub fn stage(&self, plan: &Plan) -> Result<()> {
        let changes = || self.slots.iter().zip(plan.changes.values());
        parallel::try_for_each(changes(), |(slot, change)| slot.stage(&change.after, plan))?;
        let files =
            changes().filter(|(_, change)| matches!(change.after, Node::File { .. })).map(|(slot, _)| &slot.new);
        let mut written: Vec<&Path> = self.journal_files.iter().chain(files).map(PathBuf::as_path).collect();
        let anchors = self.slots.iter().filter(|slot| slot.is_staged()).map(|slot| paths::parent(&slot.new));
        written.extend(anchors.collect::<BTreeSet<_>>());
        step("flush to disk", &plan.root.folder, || platform::sync(&written))
    }

    pub fn swap(&self, plan: &Plan) -> Result<()> {
        let going = self.slots.iter().zip(plan.changes.values()).rev().filter(|(slot, _)| slot.before.exists());
        let (folders, files): (Vec<_>, Vec<_>) = going.partition(|(slot, _)| slot.before.is_folder());
        parallel::try_for_each(files, |(slot, change)| slot.set_aside(&change.before))?;
        folders.into_iter().try_for_each(|(slot, change)| slot.set_aside(&change.before))?;
        place_all(&self.slots.iter().filter(|slot| slot.after.exists()).collect::<Vec<_>>())?;
        self.sync_folders()
    }

    fn sync_folders(&self) -> Result<()> {
        let mut seen = HashSet::new();
        let folders = self.slots.iter().map(|slot| paths::parent(&slot.path));
        let folders: Vec<&Path> = folders.filter(|it| seen.insert(it.as_os_str()) && it.is_dir()).collect();
        folders.first().map_or(Ok(()), |first| step("flush to disk", first, || platform::sync(&folders)))
    }

    /// Reverses whatever part of [`Self::swap`] took place. It can be repeated from any point.
    pub fn swap_back(&self, operation: &Operation) -> Result<Vec<Diagnostic>> {
        let mut kept = vec![];
        for slot in self.slots.iter().rev().filter(|slot| slot.after.exists()) {
            let was_placed = !Tree::DISK.is_occupied(&slot.new) && Tree::DISK.is_occupied(&slot.path);
            if slot.after.is_folder() {
                if slot.after.is_at(&slot.path) && slot.path.read_dir().is_ok_and(|mut it| it.next().is_none()) {
                    step("remove", &slot.path, || fs::remove_dir(&slot.path))?;
                }
            } else if was_placed && slot.after.is_at(&slot.path) {
                step("move back", &slot.path, || platform::rename_new(&slot.path, &slot.new))?;
            } else if was_placed && !slot.before.exists() {
                kept.push(Diagnostic::warning("kept a file that was edited after the interruption").file(&slot.path));
            }
        }
        self.replace_lost(operation)?;
        for slot in self.slots.iter().filter(|slot| Tree::DISK.is_occupied(&slot.old)) {
            // Someone has put it back already, perhaps with git.
            if slot.before.is_at(&slot.path) && slot.before.is_at(&slot.old) {
                delete(&slot.old, slot.before.is_folder())?;
                continue;
            }
            let beside =
                |number: usize| slot.path.with_file_name(format!("{}.orig{number}", paths::file_name(&slot.path)));
            let mut places = [slot.path.clone()].into_iter().chain((1..).map(beside));
            let place = places.find(|place| !Tree::DISK.is_occupied(place)).unwrap_or_default();
            step("move back", &slot.path, || platform::rename_new(&slot.old, &place))?;
            if place != slot.path {
                let warning =
                    Diagnostic::warning("kept a file that was edited after the interruption").file(&slot.path);
                kept.push(warning.note(format!("the earlier one is beside it, as `{}`", paths::file_name(&place))));
            }
        }
        self.sync_folders().map(|()| kept)
    }

    /// What was set aside looks like litter, and `git clean` or a moved folder may have taken it. The journal has a copy.
    fn replace_lost(&self, operation: &Operation) -> Result<()> {
        let is_lost = |slot: &Slot| {
            slot.before.exists() && !Tree::DISK.is_occupied(&slot.old) && !Tree::DISK.is_occupied(&slot.path)
        };
        if !self.slots.iter().any(is_lost) {
            return Ok(());
        }
        for (slot, earlier) in self.slots.iter().zip(operation.earlier_nodes()?).filter(|(slot, _)| is_lost(slot)) {
            let partial = slot.old.with_extension("partial");
            delete(&partial, false)?;
            step("restore", &slot.path, || {
                fs::create_dir_all(paths::parent(&slot.old))?;
                match &earlier {
                    Node::File { bytes, mode } => platform::create_file(&partial, *mode)?.write_all(bytes)?,
                    Node::Link(target) => {
                        platform::create_link(&partial, target, slot.path.with_file_name(target).is_dir())?
                    }
                    Node::Folder { mode } => return platform::create_folder(&slot.old, *mode),
                    Node::Absent => return Ok(()),
                }
                platform::rename_new(&partial, &slot.old)
            })?;
        }
        Ok(())
    }

    /// Whether all that lies aside is what the journal says it is.
    pub fn is_as_recorded(&self) -> bool {
        self.slots.iter().all(|slot| !Tree::DISK.is_occupied(&slot.old) || slot.before.is_at(&slot.old))
    }

    pub fn delete_new(&self) -> Result<()> {
        self.slots.iter().filter(|slot| slot.is_staged()).try_for_each(|slot| delete(&slot.new, false))
    }

    pub fn delete_old(&self) -> Result<()> {
        let aside: Vec<&Slot> = self.slots.iter().filter(|slot| slot.before.exists()).collect();
        parallel::wait_for_each(&aside, |slot| delete(&slot.old, slot.before.is_folder()))
    }
}

/// Each folder comes before what it holds, and need not wait for its neighbours. `slots` are in path order.
fn place_all(mut slots: &[&Slot]) -> Result<()> {
    let trees = std::iter::from_fn(|| {
        let top = *slots.split_off_first()?;
        let inside = slots.iter().take_while(|slot| slot.path.starts_with(&top.path)).count();
        Some((top, slots.split_off(..inside)?))
    });
    parallel::try_for_each(trees, |(top, inside)| top.place().and_then(|()| place_all(inside)))
}

fn delete(path: &Path, is_folder: bool) -> Result<()> {
    step("remove", path, || match if is_folder { fs::remove_dir(path) } else { platform::remove_file_or_link(path) } {
        // A read-only file system says so even of a file that is not there.
        Err(error) if error.kind() == io::ErrorKind::NotFound || !Tree::DISK.is_occupied(path) => Ok(()),
        other => other,
    })
}
