//! The journal's folder: its lock, and one folder for each operation, whose name holds its state.

use std::fs::{File, TryLockError};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::checkpoint;
use super::checkpoint::step;
use super::manifest::Manifest;
use super::operation::{CONTENTS, DISCARDED, MANIFEST, Operation, State, index};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, IoContext, Result};
use crate::base::{limits, parallel, paths, platform};
use crate::files::{Node, Root, Tree};
use crate::plan::{Plan, Proved};

const LOCK: &str = "lock";
/// The manifest that is about to take the place of another.
const PARTIAL: &str = "manifest.partial";
/// An operation's folder has this name while it is being written or deleted.
const SCRATCH: &str = "scratch";
/// Present when the journal's parent was made for it, and so goes with it.
const MADE_PARENT: &str = "made-parent";

/// The journal, locked.
pub struct Journal {
    pub root: Root,
    /// Another run held the lock, and may have changed the files.
    pub has_waited: bool,
    keeps_mark_of_parent: bool,
    /// Taken only when the journal is removed.
    lock: Option<File>,
}

/// Tells one state of the history from another.
pub fn head(journal: &Path) -> String {
    let done = journal
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|it| it.path().extension().is_some_and(|it| it == "done"));
    let mut identities: Vec<_> =
        done.filter_map(|it| Some(platform::identity(&it.metadata().ok()?))).collect();
    identities.sort();
    identities.concat()
}

/// A journal that cannot be read may hide an unfinished operation, and must not pass for an empty one.
pub fn check_readable(root: &Root) -> Result<()> {
    match root.journal.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            Err(error).could_not("read the journal", &root.journal)
        }
        _ => Ok(()),
    }
    .map_err(|error| {
        error.note(
            "it belongs to whoever last ran `skill` here, and may hold an unfinished operation",
        )
    })
}

pub fn is_locked(root: &Root) -> bool {
    let lock = root.journal.join(LOCK);
    lock.is_file()
        && File::open(lock)
            .is_ok_and(|it| matches!(it.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

impl Journal {
    pub fn lock(root: &Root, on_wait: &dyn Fn()) -> Result<Self> {
        let (folder, path) = (&root.journal, root.journal.join(LOCK));
        if folder.is_symlink()
            || path.is_symlink()
            || root.is_confined && !folder.starts_with(&root.folder)
        {
            let message =
                "the journal's place is behind a link, and nothing is written through one";
            return Err(Error::refused(Diagnostic::error(message).file(folder)));
        }
        if path.exists() && !path.is_file() {
            return Err(Error::failed(
                Diagnostic::error("the journal's lock is not a regular file")
                    .file(path)
                    .help("delete it"),
            ));
        }
        let mut has_waited = false;
        // The run that held the lock may have removed the journal, and its lock file with it.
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
            Diagnostic::error("could not lock the journal: it keeps vanishing").file(path),
        ))
    }

    /// For an operation that another journal records. If the lock made this journal's parent, the journal stays while that
    /// has other files, so that the undo can remove both.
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
            paths::folders_above(folder).take_while(|it| !Tree::DISK.exists(it)).collect();
        missing.into_iter().rev().try_for_each(|it| {
            unless_there(platform::create_folder(it, platform::default_mode(true)))
        })?;
        unless_there(platform::create_folder(folder, 0o700))?;
        let opened = (|| {
            // A full disk or a kill may have left it empty, and a clone may have brought anything.
            if Tree::DISK.node(&folder.join(".gitignore")).is_ok_and(|it| {
                it.exists() && !matches!(it, Node::File { bytes, .. } if bytes == "*\n")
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

    /// Records the plan, with the earlier contents of its files. That is enough to clear away what is staged.
    pub fn begin(&self, plan: &Proved, undoes: Option<u64>) -> Result<Operation> {
        let id = index(&self.root).last().map_or(1, |(id, _)| id + 1);
        if id > u32::MAX.into() {
            let diagnostic = Diagnostic::error("a journal entry has the highest number there is")
                .file(&self.root.journal);
            return Err(Error::failed(diagnostic.help("delete that entry's folder")));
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
            // It is closed first, since a share may set its times only then.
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

    /// Completes the record and makes it durable, so that a rollback or an undo can tell which files are the operation's.
    pub fn add_hashes(&self, operation: &mut Operation, plan: &Plan) -> Result<()> {
        operation.manifest.iter_mut().for_each(|manifest| manifest.add_hashes(plan));
        let manifest = operation.manifest()?;
        let (path, partial) = (operation.folder.join(MANIFEST), operation.folder.join(PARTIAL));
        step("write the journal", &self.root.journal, || {
            platform::create_file(&partial, 0o600)?.write_all(&serde_json::to_vec(manifest)?)?;
            fs::rename(&partial, &path)
        })?;
        let files = [&*operation.folder.join(CONTENTS), &path, &operation.folder];
        step("flush the journal", &self.root.journal, || platform::sync(&files, &[]))
    }

    pub fn mark(&self, operation: &mut Operation, state: State) -> Result<()> {
        let folder = state.folder(&self.root, operation.id);
        step("update the journal", &folder, || fs::rename(&operation.folder, &folder))?;
        (operation.folder, operation.state) = (folder, state);
        // If the last mark is lost, the next run repeats a clean-up that has nothing left to do.
        if state != State::Done {
            platform::sync(&[&self.root.journal], &[])
                .could_not("flush the journal", &self.root.journal)?;
        }
        Ok(())
    }

    /// Files a committed operation as history. An undo leaves none, and takes its target with it.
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

    /// Renamed first, so that no operation is ever seen half deleted.
    fn discard(&self, folder: &Path) -> Result<()> {
        if Tree::DISK.is_occupied(folder) {
            let scratch = self.clear_scratch()?;
            let rename = || match fs::rename(folder, &scratch) {
                // An overlay file system cannot rename a folder that came with the image.
                Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                    _ = platform::create_file(&folder.join(DISCARDED), 0o600);
                    [MANIFEST, CONTENTS]
                        .iter()
                        .for_each(|name| _ = fs::remove_file(folder.join(name)));
                    fs::remove_dir_all(folder)
                }
                other => other,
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

/// A journal with no history leaves no trace.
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

/// As far as it can: a journal that stays does no harm.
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
