//! A plan is a list of file changes, kept as plain data. Each change has a path, the content
//! expected at that path now, and the content that the path will have afterwards.
//!
//! A dry run, a diff and the real run all come from the same [`Plan`], so they always agree.

mod copies;
mod hold;
mod intent;
mod privacy;
mod proof;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

pub use self::hold::{Hold, HoldKind, OfferedRemedy, Remedy};
pub use self::intent::{Fate, Intent, MigrationIntent, Purpose, UndoIntent};
pub use self::privacy::Privacy;
pub use self::proof::{Holds, Proved, SKILL_BY_SKILL};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths, platform};
use crate::files::{Change, Changes, Node, Root, Tree};

/// The file changes that one command will make.
///
/// Symlinks in parent folders are resolved before a path is stored, so a file never appears in the
/// plan under two paths.
#[derive(Clone, Debug)]
pub struct Plan {
    pub root: Root,
    /// The description that `skill undo --list` shows for this plan, such as "new deploy".
    pub summary: String,

    pub changes: Changes,
    pub intent: Intent,
    /// The folders that the plan creates. They are stored as `OsString`, which is much faster to
    /// hash than `PathBuf`.
    new_folders: HashSet<OsString>,
    real_folders: HashMap<OsString, PathBuf>,
    recorded_bytes: u64,
}

/// What to do when a parent folder of a planned path does not exist.
#[derive(Clone, Copy, PartialEq, Eq)]
enum MissingFolders {
    Create,
    Refuse,
}

impl Plan {
    pub fn new(root: Root, summary: impl Into<String>) -> Self {
        Self {
            root,
            summary: summary.into(),
            changes: Changes::default(),
            intent: Intent::default(),
            new_folders: HashSet::default(),
            real_folders: HashMap::default(),
            recorded_bytes: 0,
        }
    }

    /// Returns a view of the files as they will be after the changes planned so far.
    pub fn tree(&self) -> Tree<'_> {
        self.root.tree.with(&self.changes)
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Returns the content that the plan puts at `path`, or `None` if the plan does not change
    /// `path`.
    pub fn planned(&self, path: &Path) -> Option<&Node> {
        self.changes.get(path).map(|change| &change.after)
    }

    /// Returns the content of `path` after the changes planned so far. For an unchanged path, that
    /// is the content on disk.
    pub fn current(&self, path: &Path) -> Result<Node> {
        self.tree().node(path).map_err(|cause| cause.refusal(path))
    }

    /// Plans a new file, folder or symlink, along with any missing parent folders. Fails if `path`
    /// already exists.
    pub fn create(&mut self, path: &Path, node: Node) -> Result<()> {
        self.place(path, node).map(drop)
    }

    /// Like [`Self::create`], but also records that the new file is moved or copied from `origin`.
    /// The proof compares the new file with its origin.
    pub fn create_from(&mut self, origin: &Path, path: &Path, node: Node) -> Result<()> {
        let path = self.place(path, node)?;
        // If `origin` is itself created by this plan, record the file on disk that `origin` came
        // from.
        let origin = self.intent.origins.get(origin).map_or(origin, PathBuf::as_path).to_owned();
        self.intent.origins.insert(path, origin);
        Ok(())
    }

    /// Like [`Self::create_from`], for a copy or a symlink that exists so that another agent can
    /// load a skill. If an ignore rule matches `path`, no `!` line is added to make git commit the
    /// file.
    pub fn create_mirror(&mut self, origin: &Path, path: &Path, node: Node) -> Result<()> {
        self.create_from(origin, path, node)?;
        let place = self.tree().real_place(path);
        self.intent.mirrors.insert(place);
        Ok(())
    }

    /// Whether the plan changes `folder` or anything inside it. Symlinks in `folder` must already
    /// be resolved.
    pub fn touches(&self, folder: &Path) -> bool {
        self.changes.within(folder).next().is_some()
    }

    /// Plans a new `node` at `path`, and returns `path` with the symlinks in its parent folders
    /// resolved.
    fn place(&mut self, path: &Path, node: Node) -> Result<PathBuf> {
        let path = self.real_parent(path, MissingFolders::Create)?;
        let is_taken = match self.planned(&path) {
            Some(planned) => planned.exists(),
            None => {
                !self.makes_folder(paths::parent(&path))
                    && self.root.tree.is_occupied(&path)
                    && !self.frees(&path)
            }
        };
        if is_taken {
            return Err(Error::refused(
                Diagnostic::error("this path already exists, and will not be overwritten")
                    .file(path),
            ));
        }
        self.record(path.clone(), Node::Absent, node).map(|()| path)
    }

    /// Whether the plan creates the folder at `path`. Such a folder does not exist on disk yet, so
    /// callers can skip looking on disk for files inside it.
    fn makes_folder(&self, path: &Path) -> bool {
        self.new_folders.contains(path.as_os_str())
    }

    /// Plans to replace the content of `path` with `after`. `before` is the content that the caller
    /// read from `path`.
    pub fn replace(&mut self, path: &Path, before: Node, after: Node) -> Result<()> {
        let path = self.real_parent(path, MissingFolders::Refuse)?;
        self.record(path, before, after)
    }

    pub fn remove(&mut self, path: &Path, before: Node) -> Result<()> {
        self.replace(path, before, Node::Absent)
    }

    /// Plans to remove each folder that becomes empty through the plan's removals. Only `top` and
    /// the folders inside `top` are considered.
    pub fn remove_emptied_folders(&mut self, top: &Path) -> Result<()> {
        let removed = self.changes.within(top).filter(|(_, change)| !change.after.exists());
        let folders: HashSet<_> =
            removed.map(|(path, _)| paths::parent(path).as_os_str()).collect();
        let parents: BTreeSet<PathBuf> = folders
            .into_iter()
            .flat_map(|folder| {
                Path::new(folder).ancestors().take_while(|parent| parent.starts_with(top))
            })
            .map(Path::to_owned)
            .collect();
        for folder in parents.iter().rev() {
            if self.planned(folder) == Some(&Node::Absent) {
                continue;
            }
            let (Ok(children), Some(mode)) =
                (self.root.tree.try_children(folder), self.root.tree.mode(folder))
            else {
                continue;
            };

            let is_emptied =
                children.iter().all(|(child, _)| self.planned(child) == Some(&Node::Absent))
                    && self.changes.within(folder).all(|(_, change)| !change.after.exists());
            if is_emptied && !platform::is_mount_point(folder) && !self.root.forbids(folder) {
                self.record(folder.clone(), Node::Folder { mode }, Node::Absent)?;
            }
        }
        Ok(())
    }

    /// Whether the plan removes the file at `path` under a different spelling. On a
    /// case-insensitive file system, removing `Deploy` frees the path `deploy`.
    pub fn frees(&self, path: &Path) -> bool {
        self.changes.iter().any(|(other, change)| {
            !change.after.exists() && self.root.tree.are_one_file(path, other)
        })
    }

    fn record(&mut self, path: PathBuf, before: Node, after: Node) -> Result<()> {
        if self.root.forbids(&path) {
            return Err(Error::refused(
                Diagnostic::error(
                    "cannot write to this path: it is outside the project, inside `.git`, or \
                     inside the undo history's folder",
                )
                .file(path),
            ));
        }
        let before = match (self.changes.remove(&path), before) {
            (Some(earlier), _) => earlier.before,
            (None, Node::File { bytes, mode }) => {
                self.recorded_bytes += bytes.len() as u64;
                Node::File { bytes, mode }
            }
            (None, other) => other,
        };
        if self.recorded_bytes > limits::PLAN_BYTES {
            let message = format!(
                "this operation would change more than {} bytes of files, which is too much to \
                 save for undo",
                limits::PLAN_BYTES
            );
            return Err(Error::refused(
                Diagnostic::error(message)
                    .file(path)
                    .help("run the command on fewer files at a time"),
            ));
        }
        if matches!(before, Node::File { mode, .. } if mode & 0o200 == 0)
            && after.exists()
            && before != after
        {
            let diagnostic =
                Diagnostic::error("a file that must be edited is read-only").file(path);
            return Err(Error::refused(
                diagnostic.help("make the file writable, and run the command again"),
            ));
        }
        if before == after {
            self.new_folders.remove(path.as_os_str());
        } else {
            self.set(path, Change { before, after });
        }
        Ok(())
    }

    /// Records a change without any checks. The caller must already have checked that the change is
    /// allowed.
    pub fn set(&mut self, path: PathBuf, change: Change) {
        debug_assert_eq!(path.as_os_str(), paths::native(&path).as_os_str());
        match change.after.is_folder() {
            true => self.new_folders.insert(path.clone().into()),
            false => self.new_folders.remove(path.as_os_str()),
        };
        self.changes.insert(path, change);
    }

    fn real_folder(&self, folder: &Path) -> PathBuf {
        match (self.real_folders.get(paths::parent(folder).as_os_str()), folder.file_name()) {
            (Some(parent), Some(name)) if !self.root.tree.is_symlink(folder) => parent.join(name),
            _ => self.root.tree.real(folder),
        }
    }

    /// Returns `path` with the symlinks in its parent folders resolved. The last component is left
    /// as it is.
    fn real_parent(&mut self, path: &Path, missing: MissingFolders) -> Result<PathBuf> {
        let path = &*paths::native(path);
        let (folder, name) = (paths::parent(path), path.file_name().unwrap_or_default());
        if self.makes_folder(folder) {
            return Ok(path.to_owned());
        }
        if let Some(real) = self.real_folders.get(folder.as_os_str()) {
            return Ok(real.join(name));
        }
        let is_in_new_folder =
            self.makes_folder(paths::parent(folder)) && self.planned(folder).is_none();
        let real = if is_in_new_folder { folder.to_owned() } else { self.real_folder(folder) };
        if real != folder && self.root.forbids(&real.join(name)) {
            let diagnostic = Diagnostic::error(
                "cannot write through a symlink that points outside the project, into `.git`, or \
                 into the undo history's folder",
            );
            return Err(Error::refused(diagnostic.file(real.join(name))));
        }
        if !self.root.provides(&real)
            && !self.makes_folder(&real)
            && (is_in_new_folder || !self.root.tree.is_folder(&real))
        {
            if missing == MissingFolders::Refuse
                || !is_in_new_folder && self.root.tree.node(&real) != Ok(Node::Absent)
            {
                return Err(Error::refused(
                    Diagnostic::error("this path must be a folder, but is not").file(real),
                ));
            }
            self.create(&real, Node::folder())?;
        }
        if !is_in_new_folder {
            self.real_folders.insert(folder.into(), real.clone());
        }
        Ok(real.join(name))
    }
}
