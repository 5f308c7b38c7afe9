//! Rolls back a partly applied operation, by reversing the renames that were already done. An
//! interrupted rollback can safely be repeated.

use super::Operation;
use super::slot::{MoveMode, Slot};
use super::swap::Swap;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::paths;
use crate::files::Tree;

/// The order in which old files and folders are put back.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    FolderOrGuard,
    /// An ordinary file, or a folder that is renamed back together with its files.
    File,
    /// A path inside a folder that was renamed with its contents. Renaming the folder back normally
    /// restores this path too. The path is restored separately only if the folder's original name
    /// is taken, or the file's backup is missing.
    Inside {
        depth: usize,
        is_guarded: bool,
    },
}

impl Turn {
    fn of(slot: &Slot) -> Self {
        match slot.move_mode {
            MoveMode::Inside => {
                Self::Inside { depth: slot.path.components().count(), is_guarded: !slot.is_guard() }
            }
            _ if slot.goes_last() => Self::FolderOrGuard,
            _ => Self::File,
        }
    }
}

impl Swap {
    /// Restores the old files. A file that someone has written since the operation began is kept,
    /// and a warning is returned for it.
    pub fn swap_back(&self, operation: &Operation) -> Result<Vec<Diagnostic>> {
        // The rollback needs the temporary folders. Recreate them, in case someone deleted them
        // after the crash.
        self.make_missing_temp_dirs()?;
        let mut kept = self.take_away_new()?;
        kept.extend(self.put_back_old(operation)?);
        for slot in self.slots.iter().rev().filter(|slot| slot.before.is_folder()) {
            kept.extend(slot.delete_old()?);
        }
        self.sync_parents(self.slots.iter()).map(|()| kept)
    }

    fn take_away_new(&self) -> Result<Vec<Diagnostic>> {
        let mut placed: Vec<&Slot> = self
            .slots
            .iter()
            .rev()
            .filter(|slot| slot.after.exists() && !slot.is_replaced_at_once())
            .collect();
        placed.sort_by_key(|slot| slot.after.is_folder() || slot.is_guard());
        let mut kept = vec![];
        for slot in placed {
            kept.extend(slot.take_away()?.then(|| edited(slot)));
        }
        Ok(kept)
    }

    fn put_back_old(&self, operation: &Operation) -> Result<Vec<Diagnostic>> {
        let mut slots: Vec<_> =
            self.slots.iter().enumerate().filter(|(_, slot)| slot.before.exists()).collect();
        slots.sort_by_cached_key(|(_, slot)| Turn::of(slot));
        let (mut kept, mut copies) = (vec![], vec![]);
        for (number, slot) in slots {
            // Skip the path if its parent folder has been replaced with a symlink or a file.
            let folder = paths::parent(&slot.path);
            if slot.move_mode == MoveMode::Inside
                && !(Tree::DISK.is_folder(folder) && Tree::DISK.real(folder) == folder)
            {
                continue;
            }
            if slot.is_lost() {
                if copies.is_empty() {
                    copies = operation.earlier_nodes()?;
                }
                slot.remake(&copies[number])?;
            }
            if Tree::DISK.is_occupied(&slot.old)
                && let Some(place) = slot.put_back()?
            {
                kept.push(edited(slot).note(format!(
                    "the file's earlier version is saved in the same folder, as `{}`",
                    paths::file_name(&place)
                )));
            }
        }
        Ok(kept)
    }
}

fn edited(slot: &Slot) -> Diagnostic {
    Diagnostic::warning("kept this file, because it was edited after `skill` was interrupted")
        .file(&slot.path)
}
