//! Reversing the steps of a swap that were taken. An interrupted rollback can safely be run again.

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
    /// Also a folder that moves as a whole, since files come back with it.
    File,
    /// A path inside a folder that moved as a whole. It needs a step of its own only if the folder's
    /// place was taken or the file was lost.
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
    /// Returns a warning for each file that someone has written meanwhile, and that is kept.
    pub fn swap_back(&self, operation: &Operation) -> Result<Vec<Diagnostic>> {
        // The temporary folders look like litter, and someone may have cleared them away.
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
            // Someone has put a symlink or a file where the path's folder should be.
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
                    "the earlier one is beside it, as `{}`",
                    paths::file_name(&place)
                )));
            }
        }
        Ok(kept)
    }
}

fn edited(slot: &Slot) -> Diagnostic {
    Diagnostic::warning("kept a file that was edited after the interruption").file(&slot.path)
}
