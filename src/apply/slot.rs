//! The steps that change one path on disk: write the new file under a temporary name (stage it),
//! rename the old file to a temporary name (set it aside), and rename the new file into place. Also
//! the steps that reverse these.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::checkpoint::step;
use super::manifest::Fingerprint;
use super::overlay::{self, Rename};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{IoContext, Result};
use crate::base::paths;
use crate::base::platform::{self, Attributes};
use crate::files::{FileKind, Node, Tree};
use crate::plan::Plan;

pub struct Slot {
    pub path: PathBuf,
    pub before: Fingerprint,
    pub after: Fingerprint,
    /// The temporary name of the new file, until it is renamed into place.
    pub new: PathBuf,
    /// The temporary name of the old file, which is kept until the operation is committed.
    pub old: PathBuf,
    pub move_mode: MoveMode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MoveMode {
    Alone,
    /// The path is a folder that is renamed together with its contents.
    Whole,
    /// The path is inside a [`MoveMode::Whole`] folder, and needs no rename of its own.
    Inside,
}

/// The names of "guard" files. Their rules protect other files from being committed to git or read
/// by the model.
const GUARDS: [&str; 4] = [".gitignore", ".gitattributes", "settings.json", "settings.local.json"];

impl Slot {
    /// Whether the new content is first written under a temporary name. That is not needed for an
    /// empty folder, which a rollback can remove without losing data.
    pub fn is_staged(&self) -> bool {
        self.after.exists() && (!self.after.is_folder() || self.move_mode != MoveMode::Alone)
    }

    /// Whether to remove this path after the ordinary files. A folder can be removed only once it
    /// is empty, and a guard file such as `.gitignore` must stay as long as the files that it
    /// protects.
    pub fn goes_last(&self) -> bool {
        self.move_mode != MoveMode::Whole && (self.before.is_folder() || self.is_guard())
    }

    pub fn comes_first(&self) -> bool {
        self.move_mode != MoveMode::Whole && (self.after.is_folder() || self.is_guard())
    }

    pub fn is_guard(&self) -> bool {
        GUARDS.contains(&paths::file_name(&self.path))
    }

    /// Whether to replace the file with one atomic rename. This is done for guard files such as
    /// `.gitignore`, so that their rules are never missing, even briefly.
    pub fn is_replaced_at_once(&self) -> bool {
        self.is_guard()
            && matches!(
                (&self.before, &self.after),
                (Fingerprint::File { .. }, Fingerprint::File { .. })
            )
    }

    /// The Unix group and extended attributes for the new file. They are copied from the file that
    /// it replaces, or else from the file that it was moved or copied from.
    pub fn attributes(&self, plan: &Plan) -> Attributes {
        match plan.intent.origins.get(&self.path) {
            _ if self.before.exists() => platform::attributes(&self.path),
            Some(origin)
                if origin.starts_with(&plan.root.folder) || plan.planned(origin).is_some() =>
            {
                platform::attributes(origin)
            }
            _ => plan
                .intent
                .undo()
                .and_then(|undo| undo.attributes.get(&self.path))
                .cloned()
                .unwrap_or_default(),
        }
    }

    pub fn stage(&self, node: &Node, plan: &Plan) -> Result<()> {
        match node {
            Node::File { bytes, mode } => step("write", &self.path, || {
                platform::create_file(&self.new, *mode)?.write_all(bytes)?;
                platform::set_attributes(&self.new, &self.attributes(plan), *mode)
            }),
            Node::Symlink(target) => {
                let to_folder = plan
                    .tree()
                    .is_folder(&paths::normalize(&paths::parent(&self.path).join(target)));
                let made = step("make a symlink", &self.path, || {
                    platform::create_symlink(&self.new, target, to_folder)
                });
                let advice = "if symlinks cannot be made here, add `--copy` to give other agents a copy of the skill";
                made.map_err(|error| if to_folder { error.help(advice) } else { error })
            }
            Node::Folder { mode } => {
                step("create", &self.path, || platform::create_folder(&self.new, *mode))
            }
            Node::Absent => Ok(()),
        }
    }

    /// Sets the Unix group and extended attributes of a new folder that still has its temporary
    /// name. Call this after writing the folder's files, or the files would inherit those
    /// attributes.
    pub fn finish_staging(&self, plan: &Plan) -> Result<()> {
        let Fingerprint::Folder { mode } = self.after else { return Ok(()) };
        platform::set_attributes(&self.new, &self.attributes(plan), mode)
            .could_not("create", &self.path)
    }

    /// Renames the new file or folder to its final path. An empty folder has no temporary name, and
    /// is created directly, with `attributes`.
    pub fn place(&self, attributes: Option<&Attributes>) -> Result<()> {
        step("create", &self.path, || match self.after {
            Fingerprint::Folder { mode } if !self.is_staged() => {
                platform::create_folder(&self.path, mode)?;
                attributes.map_or(Ok(()), |attributes| {
                    platform::set_attributes(&self.path, attributes, mode)
                })
            }
            _ => platform::rename_new(&self.new, &self.path),
        })
    }

    pub fn set_aside(&self, expected: &Node) -> Result<()> {
        step("move this file or folder to a temporary backup", &self.path, || {
            if !expected.is_folder() {
                return platform::rename_new(&self.path, &self.old);
            }
            match overlay::rename_folder(&self.path, &self.old)? {
                Rename::Done => Ok(()),
                // Removing loses nothing, because `remove_dir` fails unless the folder is empty.
                Rename::Refused => fs::remove_dir(&self.path),
            }
        })?;
        self.check_aside(expected, 0)
    }

    /// Checks the old file again after it was renamed to its temporary name, to catch an edit made
    /// just before the rename. A folder must contain exactly `children` entries.
    pub fn check_aside(&self, expected: &Node, children: usize) -> Result<()> {
        let is_expected = match expected {
            Node::Folder { .. } => {
                Tree::DISK.kind(&self.old).is_none_or(|kind| kind == FileKind::Folder)
                    && Tree::DISK.children(&self.old).len() == children
                    && (children == 0 || platform::is_surely_removable(&self.old))
            }
            _ => Tree::DISK.node(&self.old).is_ok_and(|found| found == *expected),
        };
        if is_expected { Ok(()) } else { Err(super::changed_meanwhile(&self.path)) }
    }

    /// Hard-links the old file to its temporary name as a backup, then renames the new file over
    /// the old one.
    pub fn replace(&self, expected: &Node) -> Result<()> {
        // Ignore a failure to hard-link: a rollback can also restore the old file from the copy in
        // the journal.
        step("keep", &self.path, || Ok(fs::hard_link(&self.path, &self.old).is_ok()))?;
        if !Tree::DISK.node(&self.path).is_ok_and(|found| found == *expected) {
            return Err(super::changed_meanwhile(&self.path));
        }
        step("replace", &self.path, || fs::rename(&self.new, &self.path))
    }

    /// For a rollback: removes the new file or folder from its final path, unless someone has
    /// edited it. Returns true if the file was edited, and is therefore kept.
    pub fn take_away(&self) -> Result<bool> {
        let was_placed = !Tree::DISK.is_occupied(&self.new) && Tree::DISK.is_occupied(&self.path);
        if self.after.is_folder() {
            if was_placed
                && self.after.is_at(&self.path)
                && Tree::DISK.try_children(&self.path).is_ok_and(|children| children.is_empty())
            {
                step("remove", &self.path, || fs::remove_dir(&self.path))?;
            }
        } else if was_placed && self.after.is_at(&self.path) {
            match self.move_mode {
                // The file was put in place by renaming its parent folder. Its temporary path no
                // longer exists, so delete the file instead of renaming it back.
                MoveMode::Inside => delete(&self.path, false)?,
                _ => step("move back", &self.path, || platform::rename_new(&self.path, &self.new))?,
            }
        } else {
            return Ok(was_placed && !self.before.exists());
        }
        Ok(false)
    }

    /// Whether the old file is missing from both its original path and its temporary path.
    pub fn is_lost(&self) -> bool {
        let is_gone = !Tree::DISK.is_occupied(&self.path)
            || self.is_replaced_at_once() && self.after.is_at(&self.path);
        self.before.exists() && !Tree::DISK.is_occupied(&self.old) && is_gone
    }

    /// Recreates the old file from the copy in the journal, when [`Self::is_lost`] is true.
    pub fn remake(&self, earlier: &Node) -> Result<()> {
        // If the file was moved by renaming its parent folder, the rollback has already renamed
        // that folder back. So write the file at its original path.
        let place = if self.move_mode == MoveMode::Inside { &self.path } else { &self.old };
        let partial = self.new.with_extension("partial");
        delete(&partial, false)?;
        step("restore", &self.path, || {
            fs::create_dir_all(paths::parent(&partial))?;
            match earlier {
                Node::File { bytes, mode } => {
                    platform::create_file(&partial, *mode)?.write_all(bytes)?
                }
                Node::Symlink(target) => platform::create_symlink(
                    &partial,
                    target,
                    Tree::DISK.is_folder(&self.path.with_file_name(target)),
                )?,
                Node::Folder { mode } => return platform::create_folder(place, *mode),
                Node::Absent => return Ok(()),
            }
            platform::rename_new(&partial, place)
        })
    }

    /// Renames the old file back to its original path. If another file is now at that path, the old
    /// file is renamed to `NAME.orig1` or similar, and that path is returned.
    pub fn put_back(&self) -> Result<Option<PathBuf>> {
        // Someone has already restored the old file, perhaps with git, so delete our backup. Keep
        // the backup of a folder for now, because it may contain files that still need restoring.
        if self.before.is_at(&self.path) && self.before.is_at(&self.old) {
            return if self.before.is_folder() {
                Ok(None)
            } else {
                delete(&self.old, false).map(|()| None)
            };
        }
        if self.is_replaced_at_once() && self.after.is_at(&self.path) {
            return step("move back", &self.path, || fs::rename(&self.old, &self.path))
                .map(|()| None);
        }
        let place = free_place(&self.path);
        step("move back", &self.path, || platform::rename_new(&self.old, &place))?;
        Ok(Some(place).filter(|place| *place != self.path))
    }

    /// Deletes the backup of the old file or folder. A program that was running inside the folder
    /// may have created a file there after the folder became a backup. Such a file is moved to the
    /// folder's original path, with a warning.
    pub fn delete_old(&self) -> Result<Vec<Diagnostic>> {
        let is_folder = self.before.is_folder();
        if is_folder && Tree::DISK.kind(&self.old) != Some(FileKind::Folder) {
            return Ok(vec![]);
        }
        let mut kept = vec![];
        for stray in is_folder.then(|| Tree::DISK.children(&self.old)).into_iter().flatten() {
            let is_open = Tree::DISK.kind(&self.path).is_none_or(|kind| kind == FileKind::Folder);
            let folder = if is_open { &self.path } else { paths::parent(&self.path) };
            let place = free_place(&folder.join(stray.file_name().unwrap_or_default()));
            step("move back", &place, || {
                fs::create_dir_all(folder).and_then(|()| platform::rename_new(&stray, &place))
            })?;
            kept.push(
                Diagnostic::warning(
                    "kept this file, because it was created after `skill` was interrupted",
                )
                .file(place),
            );
        }
        delete(&self.old, is_folder).map(|()| kept)
    }
}

/// `path` if nothing exists there. Otherwise the first unused name of `path.orig1`, `path.orig2`
/// and so on.
fn free_place(path: &Path) -> PathBuf {
    let beside =
        |number: usize| path.with_file_name(format!("{}.orig{number}", paths::file_name(path)));
    let mut places = [path.to_owned()].into_iter().chain((1..).map(beside));
    places.find(|place| !Tree::DISK.is_occupied(place)).unwrap_or_default()
}

pub fn delete(path: &Path, is_folder: bool) -> Result<()> {
    step("remove", path, || {
        match if is_folder { fs::remove_dir(path) } else { platform::remove_file_or_link(path) } {
            // A read-only file system reports an error even for a file that does not exist.
            Err(error)
                if error.kind() == io::ErrorKind::NotFound || !Tree::DISK.is_occupied(path) =>
            {
                Ok(())
            }
            other => other,
        }
    })
}
