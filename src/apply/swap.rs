//! Moving an operation's files into place, and back.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::checkpoint::step;
use super::journal::{Journal, Operation};
use super::manifest::Fingerprint;
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::plan::{Node, Plan, Root};
use crate::{paths, platform};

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
        let mut written: Vec<&Path> = self.journal_files.iter().map(PathBuf::as_path).collect();
        for (slot, change) in self.slots.iter().zip(plan.changes.values()) {
            match &change.after {
                Node::File { bytes, mode } => {
                    step("write a file in this folder", paths::parent(&slot.new), || {
                        platform::create_file(&slot.new, *mode)?.write_all(bytes)
                    })?;
                    platform::inherit_owner(&slot.new, slot.before.exists().then_some(&slot.path));
                    written.push(&slot.new);
                }
                Node::Link(target) => {
                    let leads_to = paths::normalize(&paths::parent(&slot.path).join(target));
                    let to_folder = plan.planned(&leads_to).map_or_else(|| leads_to.is_dir(), Node::is_folder);
                    step("make a link", &slot.path, || platform::create_link(&slot.new, target, to_folder)).map_err(
                        |error| {
                            if to_folder {
                                error.help("where links cannot be made, `--copy` gives other agents a copy")
                            } else {
                                error
                            }
                        },
                    )?;
                }
                Node::Folder { .. } | Node::Absent => {}
            }
        }
        let anchors = self.slots.iter().filter(|slot| slot.is_staged()).map(|slot| paths::parent(&slot.new));
        written.extend(anchors.collect::<BTreeSet<_>>());
        step("flush to disk", &plan.root.folder, || platform::sync(&written))
    }

    pub fn swap(&self, plan: &Plan) -> Result<()> {
        for (slot, change) in self.slots.iter().zip(plan.changes.values()).rev().filter(|(it, _)| it.before.exists()) {
            step("move this out of its folder", &slot.path, || platform::rename_new(&slot.path, &slot.old))?;
            // Looked at again now that it is out of everyone's way, so that no edit slips in unseen.
            let is_expected = match &change.before {
                Node::Folder { .. } => slot.old.read_dir().is_ok_and(|mut children| children.next().is_none()),
                before => crate::workspace::file::node(&slot.old).is_ok_and(|found| found == *before),
            };
            if !is_expected {
                return Err(super::changed_meanwhile(&slot.path));
            }
        }
        for slot in &self.slots {
            match slot.after {
                Fingerprint::Absent => {}
                Fingerprint::Folder { mode } => {
                    step("create", &slot.path, || platform::create_folder(&slot.path, mode))?;
                    platform::inherit_owner(&slot.path, None);
                }
                _ => step("create", &slot.path, || platform::rename_new(&slot.new, &slot.path))?,
            }
        }
        self.sync_folders()
    }

    fn sync_folders(&self) -> Result<()> {
        let folders: BTreeSet<&Path> = self.slots.iter().map(|slot| paths::parent(&slot.path)).collect();
        let folders: Vec<&Path> = folders.into_iter().filter(|folder| folder.is_dir()).collect();
        folders.first().map_or(Ok(()), |first| step("flush to disk", first, || platform::sync(&folders)))
    }

    /// Reverses whatever part of [`Self::swap`] took place. It can be repeated from any point.
    pub fn swap_back(&self, operation: &Operation) -> Result<Vec<Diagnostic>> {
        let mut kept = vec![];
        for slot in self.slots.iter().rev().filter(|slot| slot.after.exists()) {
            let was_placed = !paths::occupied(&slot.new) && paths::occupied(&slot.path);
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
        for slot in self.slots.iter().filter(|slot| paths::occupied(&slot.old)) {
            // Someone has put it back already, perhaps with git.
            if slot.before.is_at(&slot.path) && slot.before.is_at(&slot.old) {
                delete(&slot.old, slot.before.is_folder())?;
                continue;
            }
            let beside =
                |number: usize| slot.path.with_file_name(format!("{}.orig{number}", paths::file_name(&slot.path)));
            let mut places = [slot.path.clone()].into_iter().chain((1..).map(beside));
            let place = places.find(|place| !paths::occupied(place)).unwrap_or_default();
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
        let is_lost = |slot: &Slot| slot.before.exists() && !paths::occupied(&slot.old) && !paths::occupied(&slot.path);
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
        self.slots.iter().all(|slot| !paths::occupied(&slot.old) || slot.before.is_at(&slot.old))
    }

    pub fn delete_new(&self) -> Result<()> {
        self.slots.iter().filter(|slot| slot.is_staged()).try_for_each(|slot| delete(&slot.new, false))
    }

    pub fn delete_old(&self) -> Result<()> {
        self.slots.iter().filter(|slot| slot.before.exists()).try_for_each(|it| delete(&it.old, it.before.is_folder()))
    }
}

fn delete(path: &Path, is_folder: bool) -> Result<()> {
    step("remove", path, || match if is_folder { fs::remove_dir(path) } else { platform::remove_file_or_link(path) } {
        // A read-only file system says so even of a file that is not there.
        Err(error) if error.kind() == io::ErrorKind::NotFound || !paths::occupied(path) => Ok(()),
        other => other,
    })
}
