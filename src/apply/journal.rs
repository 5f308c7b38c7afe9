//! The journal, which records each operation for `undo` and for crash recovery. The journal is a
//! folder with a lock file and one subfolder for each operation. A subfolder's name gives the
//! operation's number and state, as in `3.done`.

use std::fs::{File, TryLockError};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::checkpoint;
use super::checkpoint::step;
use super::manifest::Manifest;
use super::operation::{CONTENTS, DISCARDED, MANIFEST, Operation, State, index};
use super::overlay::{self, Rename};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, IoContext, Result};
use crate::base::{limits, parallel, paths, platform};
use crate::files::{Node, Root, Tree};
use crate::plan::Proved;

const LOCK: &str = "lock";
/// An operation's folder has this name while it is being written or deleted.
const SCRATCH: &str = "scratch";
/// This file marks that `.claude` was created only for the journal, and must be removed with it.
const MADE_PARENT: &str = "made-parent";

/// A journal whose lock this process holds.
pub struct Journal {
    pub root: Root,
    /// True if this process had to wait for the lock. The other `skill` process may have changed
    /// files in the meantime.
    pub has_waited: bool,
    keeps_mark_of_parent: bool,
    /// The open lock file. It is `None` only while the journal is being removed.
    lock: Option<File>,
}

/// A value that changes whenever an operation is added to the history or removed from it.
pub fn head(journal: &Path) -> String {
    let done = journal
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|entry| entry == "done"));
    let mut identities: Vec<_> =
        done.filter_map(|entry| Some(platform::identity(&entry.metadata().ok()?))).collect();
    identities.sort();
    identities.concat()
}

/// Fails if the journal cannot be read. Treating such a journal as empty would be unsafe, because
/// it may record an interrupted operation that needs a rollback.
pub fn check_readable(root: &Root) -> Result<()> {
    match root.journal.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            Err(error).could_not("read the journal", &root.journal)
        }
        _ => Ok(()),
    }
    .map_err(|error| {
        error.note(
            "the journal (the undo history) might belong to another user; `skill` must read it to check for an unfinished operation",
        )
    })
}

pub fn is_locked(root: &Root) -> bool {
    let lock = root.journal.join(LOCK);
    lock.is_file()
        && File::open(lock)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

impl Journal {
    pub fn lock(root: &Root, on_wait: &dyn Fn()) -> Result<Self> {
        let (folder, path) = (&root.journal, root.journal.join(LOCK));
        if folder.is_symlink()
            || path.is_symlink()
            || root.is_confined && !folder.starts_with(&root.folder)
        {
            let message = "cannot write the journal (the undo history): its path contains a symlink, and `skill` never writes through a symlink";
            return Err(Error::refused(Diagnostic::error(message).file(folder)));
        }
        if path.exists() && !path.is_file() {
            return Err(Error::failed(
                Diagnostic::error("cannot lock the journal (the undo history), because its lock is not a regular file")
                    .file(path)
                    .help("delete what is at this path, and run the command again"),
            ));
        }
        let mut has_waited = false;
        // Retry in a loop, because the process that held the lock may have deleted the journal,
        // including the lock file that we were waiting on.
        for _ in 0..100 {
            let lock = match Self::open(folder) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                other => other.could_not("open the journal", folder)?,
            };
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    on_wait();
                    has_waited = true;
                    checkpoint::while_idle(|| lock.lock())
                }
                other => platform::unless_unsupported(other.map_err(io::Error::from)),
            }
            .could_not("lock the journal", &path)?;
            if matches!((lock.metadata(), path.metadata()), (Ok(a), Ok(b)) if platform::identity(&a) == platform::identity(&b))
            {
                return Ok(Self {
                    root: root.clone(),
                    has_waited,
                    keeps_mark_of_parent: false,
                    lock: Some(lock),
                });
            }
        }
        Err(Error::failed(
            Diagnostic::error("could not lock the journal (the undo history): another process keeps deleting the lock file").file(path),
        ))
    }

    /// Use this when a project's operation locks the personal scope's journal. If locking created
    /// `~/.claude`, the journal and its [`MADE_PARENT`] file are kept even when the journal is
    /// empty. That file tells a later undo to remove `~/.claude` again.
    pub fn keeping_mark_of_parent(mut self) -> Self {
        self.keeps_mark_of_parent = true;
        self
    }

    fn open(folder: &Path) -> io::Result<File> {
        let unless_there = |result: io::Result<()>| match result {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            other => other,
        };
        let create = |name, text: &str| {
            unless_there(
                platform::create_file(&folder.join(name), 0o600)
                    .and_then(|mut it| it.write_all(text.as_bytes())),
            )
        };
        let makes_parent = !paths::parent(folder).exists();
        let missing: Vec<&Path> =
            paths::folders_above(folder).take_while(|folder| !Tree::DISK.exists(folder)).collect();
        missing.into_iter().rev().try_for_each(|folder| {
            unless_there(platform::create_folder(folder, platform::default_mode(true)))
        })?;
        unless_there(platform::create_folder(folder, 0o700))?;
        let opened = (|| {
            // The journal's `.gitignore` must contain exactly `*`. Replace any other content, which
            // may come from a crash or from a cloned repository.
            if Tree::DISK.node(&folder.join(".gitignore")).is_ok_and(|node| {
                node.exists() && !matches!(node, Node::File { bytes, .. } if bytes == "*\n")
            }) {
                fs::remove_file(folder.join(".gitignore"))?;
            }
            create(".gitignore", "*\n")?;
            if makes_parent {
                create(MADE_PARENT, "")?;
            }
            create(LOCK, "")?;
            File::options().write(true).open(folder.join(LOCK))
        })();
        if opened.is_err() && !Tree::DISK.is_occupied(&folder.join(LOCK)) {
            remove_journal(folder, None);
        }
        opened
    }

    /// Records the plan and the earlier contents of its files, and flushes that record to the disk.
    pub fn begin(&self, plan: &Proved, undoes: Option<u64>) -> Result<Operation> {
        let id = index(&self.root).last().map_or(1, |(id, _)| id + 1);
        if id > u32::MAX.into() {
            let diagnostic = Diagnostic::error("cannot record this change for undo: the journal's entries are numbered, and one already has the highest possible number")
                .file(&self.root.journal);
            return Err(Error::failed(
                diagnostic.help("delete the journal's subfolder that has the highest number"),
            ));
        }
        let scratch = self.clear_scratch()?;
        let (contents, manifest_path) = (scratch.join(CONTENTS), scratch.join(MANIFEST));
        let write_contents = || {
            let mut writer =
                BufWriter::with_capacity(1 << 18, platform::create_file(&contents, 0o600)?);
            for change in plan.changes.values() {
                if let Node::File { bytes, .. } = &change.before {
                    writer.write_all(bytes)?;
                }
            }
            // Close the file before `seal` reads its timestamps, because a network file system may
            // update them only on close.
            drop(writer.into_inner()?);
            platform::seal(&contents)
        };
        let write = || {
            platform::create_folder(&scratch, 0o700)?;
            let (seal, unsealed) =
                parallel::join(plan.changes.len(), write_contents, || Manifest::new(plan, undoes));
            let manifest = Manifest { seal: seal?, ..unsealed };
            platform::create_file(&manifest_path, 0o600)?
                .write_all(&serde_json::to_vec(&manifest)?)?;
            platform::sync(&[&contents, &manifest_path, &scratch], &[])?;
            Ok(manifest)
        };
        let folder = State::Staging.folder(&self.root, id);
        let published = step("write the journal", &self.root.journal, write).and_then(|manifest| {
            step("write the journal", &folder, || fs::rename(&scratch, &folder))?;
            Ok(Operation { id, state: State::Staging, folder, manifest: Ok(manifest) })
        });
        if published.is_err() {
            _ = fs::remove_dir_all(&scratch);
        }
        published
    }

    pub fn mark(&self, operation: &mut Operation, state: State) -> Result<()> {
        let folder = state.folder(&self.root, operation.id);
        step("update the journal", &folder, || fs::rename(&operation.folder, &folder))?;
        (operation.folder, operation.state) = (folder, state);
        // The `done` state need not be flushed to disk. If a crash loses it, the operation is still
        // `committed`, and the next `skill` command only repeats the clean-up.
        if state != State::Done {
            platform::sync(&[&self.root.journal], &[])
                .could_not("flush the journal", &self.root.journal)?;
        }
        Ok(())
    }

    /// Adds a committed operation to the history. An undo is not added: it removes the operation
    /// that it reverted.
    pub fn finish(&self, mut operation: Operation) -> Result<()> {
        if let Some(undone) = operation.manifest()?.undoes {
            self.discard(&State::Done.folder(&self.root, undone))?;
            return self.forget(&operation);
        }
        self.mark(&mut operation, State::Done)?;
        let done = index(&self.root).into_iter().filter(|(_, state)| *state == State::Done);
        done.rev()
            .skip(limits::HISTORY)
            .try_for_each(|(id, state)| self.discard(&state.folder(&self.root, id)))
    }

    pub fn forget(&self, operation: &Operation) -> Result<()> {
        self.discard(&operation.folder)
    }

    /// Deletes an operation's folder. The folder is renamed first, so that no other `skill` process
    /// sees it half deleted.
    fn discard(&self, folder: &Path) -> Result<()> {
        if Tree::DISK.is_occupied(folder) {
            let scratch = self.clear_scratch()?;
            let rename = || match overlay::rename_folder(folder, &scratch)? {
                Rename::Done => Ok(()),
                // Mark the folder as discarded, and delete it in place.
                Rename::Refused => {
                    _ = platform::create_file(&folder.join(DISCARDED), 0o600);
                    [MANIFEST, CONTENTS]
                        .iter()
                        .for_each(|name| _ = fs::remove_file(folder.join(name)));
                    fs::remove_dir_all(folder)
                }
            };
            step("update the journal", folder, rename)?;
            self.clear_scratch()?;
        }
        Ok(())
    }

    fn clear_scratch(&self) -> Result<PathBuf> {
        let scratch = self.root.journal.join(SCRATCH);
        if Tree::DISK.is_occupied(&scratch) {
            step("tidy the journal", &scratch, || fs::remove_dir_all(&scratch))?;
        }
        Ok(scratch)
    }
}

/// Removes the journal's folder if it records no operation.
impl Drop for Journal {
    fn drop(&mut self) {
        let folder = &self.root.journal;
        let is_mark_needed = self.keeps_mark_of_parent
            && folder.join(MADE_PARENT).exists()
            && Tree::DISK.children(paths::parent(folder)).len() > 1;
        if index(&self.root).is_empty()
            && super::visit::pointers(folder).is_empty()
            && !is_mark_needed
        {
            remove_journal(folder, self.lock.take());
        }
    }
}

/// Deletes an empty journal. Errors are ignored, because a leftover empty journal does no harm.
fn remove_journal(folder: &Path, lock: Option<File>) {
    let made_parent = folder.join(MADE_PARENT).exists();
    _ = fs::remove_dir_all(folder.join(SCRATCH));
    for name in [MADE_PARENT, ".gitignore", LOCK] {
        _ = fs::remove_file(folder.join(name));
    }
    // On Windows a removed file may stay in its folder until it is closed.
    drop(lock);
    if fs::remove_dir(folder).is_ok() && made_parent {
        _ = fs::remove_dir(paths::parent(folder));
    }
}
