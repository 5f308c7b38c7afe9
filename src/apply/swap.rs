//! Moving an operation's files into place.
//!
//! The order is: remove the old files, update `.gitignore` and settings files, then add the new
//! files. Old files thus stay under the old ignore and deny rules, and new files are under the new
//! rules from the start.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::checkpoint::step;
use super::manifest::Fingerprint;
use super::slot::{MoveMode, Slot, delete};
use super::{Operation, whole};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::{parallel, paths, platform};
use crate::files::{Change, Root, Tree};
use crate::plan::Plan;

pub struct Swap {
    /// In path order, so a folder comes before its contents.
    pub(super) slots: Vec<Slot>,
    /// For each changed path, the nearest folder above it that does not change. Flushing the file
    /// systems of these folders flushes every change.
    anchors: Vec<PathBuf>,
    /// The folders that contain the temporary files. A folder comes before its subfolder.
    temp_dirs: Vec<PathBuf>,
}

impl Swap {
    /// Works out the temporary names for each changed path. They are inside the nearest parent
    /// folder that the operation does not change, so that no rename crosses file systems. A name
    /// such as `.skill-ID/.git/2.new` is safe: no agent loads a `.new` file, and git never adds
    /// anything inside a `.git` folder.
    pub fn new(root: &Root, operation: &Operation) -> Result<Self> {
        let (paths, manifest) = (operation.paths(root)?, operation.manifest()?);
        let changed: HashSet<&std::ffi::OsStr> =
            paths.iter().map(|path| path.as_os_str()).collect();
        let run = format!(".skill-{}", &blake3::hash(manifest.seal.as_bytes()).to_hex()[..8]);
        let (mut anchors, mut slots) = (BTreeSet::new(), Vec::<Slot>::with_capacity(paths.len()));
        let mut last_whole = None::<usize>;
        for (number, (path, record)) in paths.iter().zip(&manifest.changes).enumerate() {
            let anchor = paths::folders_above(path)
                .find(|folder| !changed.contains(folder.as_os_str()))
                .unwrap_or(&root.folder);
            anchors.insert(anchor.as_os_str());
            let temporary = |ending| match manifest.version {
                1 => anchor.join(format!("{run}-{number}.{ending}")),
                _ => paths::join(anchor, format!("{run}/.git/{number}.{ending}")),
            };
            // If the path is inside a folder that is renamed with its contents, the path needs no
            // rename of its own.
            let carrier = last_whole
                .map(|at| &slots[at])
                .filter(|folder| paths::below(anchor, &folder.path).is_none());
            let (new, old, move_mode) = match carrier
                .and_then(|folder| Some((folder, paths::below(path, &folder.path)?)))
            {
                Some((folder, inner)) if folder.after.exists() => {
                    (paths::join(&folder.new, inner), temporary("old"), MoveMode::Inside)
                }
                Some((folder, inner)) => {
                    (temporary("new"), paths::join(&folder.old, inner), MoveMode::Inside)
                }
                None => (
                    temporary("new"),
                    temporary("old"),
                    if record.whole { MoveMode::Whole } else { MoveMode::Alone },
                ),
            };
            if move_mode == MoveMode::Whole {
                last_whole = Some(number);
            }
            let (before, after) = (record.before.clone(), record.after.clone());
            slots.push(Slot { path: path.clone(), before, after, new, old, move_mode });
        }
        let anchors: Vec<PathBuf> = anchors.into_iter().map(PathBuf::from).collect();
        let temp_dirs =
            anchors.iter().filter(|_| manifest.version > 1).map(|anchor| anchor.join(&run));
        let temp_dirs: Vec<PathBuf> =
            temp_dirs.flat_map(|temp_dir| [temp_dir.clone(), temp_dir.join(".git")]).collect();
        let swap = Self { slots, anchors, temp_dirs };
        let link = swap
            .temporary_folders()
            .find(|folder| Tree::DISK.is_symlink(folder))
            .map(super::has_become_symlink);
        link.map_or(Ok(swap), Err)
    }

    /// The folders that may contain temporary files.
    fn temporary_folders(&self) -> impl Iterator<Item = &Path> {
        let is_begun = self.temp_dirs.iter().any(|temp_dir| Tree::DISK.is_occupied(temp_dir));
        let slots =
            self.slots.iter().filter(move |slot| is_begun && slot.move_mode != MoveMode::Alone);
        let sides = slots.flat_map(|slot| [(&slot.before, &slot.old), (&slot.after, &slot.new)]);
        self.temp_dirs
            .iter()
            .chain(sides.filter(|(it, _)| it.is_folder()).map(|(_, path)| path))
            .map(PathBuf::as_path)
    }

    pub(super) fn make_missing_temp_dirs(&self) -> Result<()> {
        let is_missing =
            |it: &&PathBuf| !Tree::DISK.is_occupied(it) && Tree::DISK.is_folder(paths::parent(it));
        self.temp_dirs.iter().filter(is_missing).try_for_each(|temp_dir| make_temp_dir(temp_dir))
    }

    pub fn stage(&self, plan: &Plan) -> Result<()> {
        self.temp_dirs.iter().try_for_each(|temp_dir| make_temp_dir(temp_dir))?;
        let staged: Vec<_> = self
            .slots
            .iter()
            .zip(plan.changes.values())
            .filter(|(slot, _)| slot.is_staged())
            .collect();
        parents_first(&staged, &|slot, change| slot.stage(&change.after, plan))?;
        parallel::try_for_each(&staged, |(slot, _)| slot.finish_staging(plan))
    }

    pub fn sync_staged(&self) -> Result<()> {
        let staged = self
            .slots
            .iter()
            .filter(|slot| slot.is_staged() && !matches!(slot.after, Fingerprint::Link { .. }));
        self.sync(
            staged.map(|slot| &slot.new).chain(&self.temp_dirs).map(PathBuf::as_path).collect(),
        )
    }

    pub fn swap(&self, plan: &Plan) -> Result<()> {
        let changes: Vec<_> = self.slots.iter().zip(plan.changes.values()).collect();
        let folders = self.slots.iter().filter(|slot| slot.after.is_folder() && !slot.is_staged());
        let attributes: HashMap<_, _> =
            folders.map(|slot| (slot.path.as_os_str(), slot.attributes(plan))).collect();

        // Group each folder that is renamed with its contents together with the paths inside that
        // folder.
        let groups = changes
            .chunk_by(|_, (next, _)| next.move_mode == MoveMode::Inside)
            .map(|group| (group[0], group));
        let going = groups.rev().filter(|((slot, _), _)| slot.before.exists());
        let (last, files): (Vec<_>, Vec<_>) = going.partition(|((slot, _), _)| slot.goes_last());
        parallel::try_for_each(files, |((slot, change), group)| match slot.move_mode {
            MoveMode::Alone => slot.set_aside(&change.before),
            _ => whole::set_aside(group),
        })?;
        let (replaced, removed): (Vec<_>, Vec<_>) = last
            .into_iter()
            .map(|(first, _)| first)
            .partition(|(slot, _)| slot.is_replaced_at_once());
        replaced.into_iter().try_for_each(|(slot, change)| slot.replace(&change.before))?;
        removed.into_iter().try_for_each(|(slot, change)| slot.set_aside(&change.before))?;

        let coming = changes
            .iter()
            .copied()
            .filter(|(slot, _)| slot.after.exists() && slot.move_mode != MoveMode::Inside);
        let (first, files): (Vec<_>, Vec<_>) = coming
            .filter(|(slot, _)| !slot.is_replaced_at_once())
            .partition(|(slot, _)| slot.comes_first());
        parents_first(&first, &|slot, _| slot.place(attributes.get(slot.path.as_os_str())))?;
        parallel::try_for_each(files, |(slot, _)| slot.place(None))?;
        self.sync_parents(self.slots.iter().filter(|slot| slot.move_mode != MoveMode::Inside))
    }

    pub(super) fn sync_parents<'a>(&self, slots: impl Iterator<Item = &'a Slot>) -> Result<()> {
        let mut seen = HashSet::default();
        let folders = slots.map(|slot| paths::parent(&slot.path));
        self.sync(
            folders
                .filter(|folder| seen.insert(folder.as_os_str()) && Tree::DISK.is_folder(folder))
                .collect(),
        )
    }

    fn sync(&self, paths: Vec<&Path>) -> Result<()> {
        let anchors: Vec<&Path> = self.anchors.iter().map(PathBuf::as_path).collect();
        let first = anchors.first().filter(|_| !paths.is_empty());
        first.map_or(Ok(()), |first| {
            step("flush to disk", first, || platform::sync(&paths, &anchors))
        })
    }

    /// Whether each old file in the temporary folder has the content that the journal recorded.
    pub fn is_as_recorded(&self) -> bool {
        self.slots
            .iter()
            .all(|slot| !Tree::DISK.is_occupied(&slot.old) || slot.before.is_at(&slot.old))
    }

    pub fn delete_new(&self) -> Result<()> {
        let mut staged = self.slots.iter().rev().filter(|slot| slot.is_staged());
        staged.try_for_each(|slot| delete(&slot.new, slot.after.is_folder()))?;
        self.delete_temp_dirs()
    }

    /// Deletes the backups of the old files. A file that someone created inside a backup folder is
    /// kept, and a warning is returned for it.
    pub fn delete_old(&self) -> Result<Vec<Diagnostic>> {
        let aside = self.slots.iter().rev().filter(|slot| slot.before.exists());
        let (folders, files): (Vec<_>, Vec<_>) = aside.partition(|slot| slot.before.is_folder());
        parallel::wait_for_each(&files, |slot| slot.delete_old().map(drop))?;
        let kept = folders.into_iter().map(Slot::delete_old).collect::<Result<Vec<_>>>()?;
        self.delete_temp_dirs().map(|()| kept.concat())
    }

    fn delete_temp_dirs(&self) -> Result<()> {
        self.temp_dirs.iter().rev().try_for_each(|temp_dir| delete(temp_dir, true))
    }
}

/// Calls `work` once for each changed path (a [`Slot`]). The calls run in parallel, with one
/// exception: the call for a folder finishes before the calls for the paths inside that folder
/// start. `slots` must be sorted by path.
fn parents_first(
    mut slots: &[(&Slot, &Change)],
    work: &(dyn Fn(&Slot, &Change) -> Result<()> + Sync),
) -> Result<()> {
    let trees = std::iter::from_fn(|| {
        let top = *slots.split_off_first()?;
        let inside = slots
            .iter()
            .take_while(|(slot, _)| paths::below(&slot.path, &top.0.path).is_some())
            .count();
        Some((top, slots.split_off(..inside)?))
    });
    parallel::try_for_each(trees, |((slot, change), inside)| {
        work(slot, change).and_then(|()| parents_first(inside, work))
    })
}

fn make_temp_dir(temp_dir: &Path) -> Result<()> {
    step("write in this folder", paths::parent(temp_dir), || {
        platform::create_folder(temp_dir, 0o700)
    })
}
