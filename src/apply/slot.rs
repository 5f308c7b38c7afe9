//! One path that an operation changes, and the steps that put its new content in place or take it back.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::checkpoint::step;
use super::manifest::Fingerprint;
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
    /// The temporary name that the old file gets when it is set aside.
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

/// A guard is a file whose rules protect other files from git or from the model.
const GUARDS: [&str; 4] = [".gitignore", ".gitattributes", "settings.json", "settings.local.json"];

impl Slot {
    /// Whether the new content is first written under a temporary name. An empty folder is not: it can
    /// be made in place, and removed again without loss.
    pub fn is_staged(&self) -> bool {
        self.after.exists() && (!self.after.is_folder() || self.move_mode != MoveMode::Alone)
    }

    /// Whether to remove this path after the ordinary files. A folder must be empty first, and a guard
    /// must stay as long as the files that it protects.
    pub fn goes_last(&self) -> bool {
        self.move_mode != MoveMode::Whole && (self.before.is_folder() || self.is_guard())
    }

    pub fn comes_first(&self) -> bool {
        self.move_mode != MoveMode::Whole && (self.after.is_folder() || self.is_guard())
    }

    pub fn is_guard(&self) -> bool {
        GUARDS.contains(&paths::file_name(&self.path))
    }

    /// Whether to replace the file with one atomic rename, so that an edited guard is never missing.
    pub fn is_replaced_at_once(&self) -> bool {
        self.is_guard()
            && matches!(
                (&self.before, &self.after),
                (Fingerprint::File { .. }, Fingerprint::File { .. })
            )
    }

    /// The group and the extended attributes for the new file. They come from the file that it replaces,
    /// or else from the file whose text it takes.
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
                let advice = "where symlinks cannot be made, `--copy` gives other agents a copy";
                made.map_err(|error| if to_folder { error.help(advice) } else { error })
            }
            Node::Folder { mode } => {
                step("create", &self.path, || platform::create_folder(&self.new, *mode))
            }
            Node::Absent => Ok(()),
        }
    }

    /// Sets a staged folder's attributes. This comes after its files are written, so that they do not
    /// inherit those attributes.
    pub fn finish_staging(&self, plan: &Plan) -> Result<()> {
        let Fingerprint::Folder { mode } = self.after else { return Ok(()) };
        platform::set_attributes(&self.new, &self.attributes(plan), mode)
            .could_not("create", &self.path)
    }

    /// Puts the new file or folder in place. `attributes` are for a folder that was not staged.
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
        step("move this out of its folder", &self.path, || {
            match platform::rename_new(&self.path, &self.old) {
                // In a container, the overlay file system cannot rename a folder that came with the
                // image. Remove the folder instead, which fails unless it is empty.
                Err(error)
                    if error.kind() == io::ErrorKind::CrossesDevices && expected.is_folder() =>
                {
                    fs::remove_dir(&self.path)
                }
                other => other,
            }
        })?;
        self.check_aside(expected, 0)
    }

    /// Checks the old file again after it was set aside, to catch an edit made just before the rename.
    /// A folder must contain exactly `children` entries.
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

    /// Keeps the old file under a second name, and renames the new one over it.
    pub fn replace(&self, expected: &Node) -> Result<()> {
        // If the file system has no hard links, a rollback uses the journal's copy instead.
        step("keep", &self.path, || Ok(fs::hard_link(&self.path, &self.old).is_ok()))?;
        if !Tree::DISK.node(&self.path).is_ok_and(|found| found == *expected) {
            return Err(super::changed_meanwhile(&self.path));
        }
        step("replace", &self.path, || fs::rename(&self.new, &self.path))
    }

    /// Removes the new file or folder from its place, unless someone has edited it. Returns true if an
    /// edited file was left.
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
                // The file came with a whole folder, so it has no temporary name to go back to.
                MoveMode::Inside => delete(&self.path, false)?,
                _ => step("move back", &self.path, || platform::rename_new(&self.path, &self.new))?,
            }
        } else {
            return Ok(was_placed && !self.before.exists());
        }
        Ok(false)
    }

    /// Whether the old file is neither in its place nor aside.
    pub fn is_lost(&self) -> bool {
        let is_gone = !Tree::DISK.is_occupied(&self.path)
            || self.is_replaced_at_once() && self.after.is_at(&self.path);
        self.before.exists() && !Tree::DISK.is_occupied(&self.old) && is_gone
    }

    /// Recreates a lost old file from the journal's copy.
    pub fn remake(&self, earlier: &Node) -> Result<()> {
        // A folder that moved as a whole has been put back already, so its file goes straight there.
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

    /// Renames the old file back. If someone has put another file at its path, the old file gets a name
    /// beside that one, and this returns the name.
    pub fn put_back(&self) -> Result<Option<PathBuf>> {
        // Someone has restored the old file already, perhaps with git, so drop our copy. Our copy of a
        // folder stays for now, since it may still contain files to put back.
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

    /// Deletes the old file or folder. A program whose working folder was renamed may have written a
    /// file into it since. That file is moved to the folder's original path, with a warning.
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
                Diagnostic::warning("kept a file that was made after the interruption").file(place),
            );
        }
        delete(&self.old, is_folder).map(|()| kept)
    }
}

/// `path`, or else the first free name beside it.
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
