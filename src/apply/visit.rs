//! A project's operation that also changes the personal scope, as `skill move` does.
//!
//! The operation is recorded in the project's journal. While it runs, it also locks the personal
//! scope's journal, and writes a "pointer" file there that contains the project's path. After a
//! crash, a command in either scope can then find the operation and recover it.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use super::checkpoint::step;
use super::journal::Journal;
use super::{Operation, unfinished};
use crate::base::error::Result;
use crate::base::{limits, paths, platform};
use crate::files::{JOURNAL, Root, Tree};

/// The name prefix of a file in the personal journal that contains the path of a project with an
/// unfinished operation.
const POINTER: &str = "unfinished-in-";

/// The lock on the personal scope's journal, held for an operation of `project`. To avoid a
/// deadlock, always take this lock before the project's lock.
pub struct Visit {
    project: Root,
    pub journal: Journal,
    pointer: PathBuf,
}

impl Visit {
    /// Locks the personal scope's journal. `None` if there is no personal scope, or if it shares
    /// the project's journal.
    pub fn begin(project: &Root, on_wait: &dyn Fn()) -> Result<Option<Self>> {
        let Some(personal) =
            project.personal_root().filter(|personal| personal.journal != project.journal)
        else {
            return Ok(None);
        };
        let name = blake3::hash(project.folder.as_os_str().as_encoded_bytes()).to_hex();
        let pointer = personal.journal.join(format!("{POINTER}{}", &name[..16]));
        let journal = Journal::lock(&personal, on_wait)?.keeping_mark_of_parent();
        Ok(Some(Self { project: project.clone(), journal, pointer }))
    }

    /// Records the project's path in the personal journal. Call this before any file changes.
    pub fn leave_pointer(&self) -> Result<()> {
        step("write the journal", &self.pointer, || {
            _ = fs::remove_file(&self.pointer);
            platform::create_file(&self.pointer, 0o600)?
                .write_all(paths::slashed(&self.project.folder).as_bytes())?;
            platform::sync(&[&self.pointer, paths::parent(&self.pointer)], &[])
        })
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        if !unfinished(&self.project).iter().any(Operation::is_ours) {
            _ = fs::remove_file(&self.pointer);
        }
    }
}

pub fn pointers(journal: &std::path::Path) -> Vec<PathBuf> {
    let mut files = Tree::DISK.children(journal);
    files.retain(|file| paths::file_name(file).starts_with(POINTER));
    files
}

/// The projects whose unfinished operations have changed the personal scope, which is `root`.
pub fn unfinished_visitors(root: &Root) -> Vec<Root> {
    let project_at = |pointer: PathBuf| {
        let folder =
            paths::native(Tree::DISK.text(&pointer, limits::PROMPT_BYTES).ok()?.text.as_ref())
                .into_owned();
        let journal = Tree::DISK.real(&folder.join(".claude")).join(JOURNAL);
        Some(Root { folder, journal, is_confined: true, ..root.clone() })
    };
    let projects =
        pointers(&root.journal).into_iter().filter(|_| !root.is_confined).filter_map(project_at);
    projects.filter(|project| unfinished(project).iter().any(Operation::is_ours)).collect()
}
