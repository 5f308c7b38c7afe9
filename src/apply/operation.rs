//! Reads and validates the journal's entries. An entry is not trusted, because it may have come
//! with a cloned repository.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::manifest;
use super::manifest::{Manifest, Record};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, parallel, paths, platform};
use crate::files::{Node, Root, Tree};

pub const MANIFEST: &str = "manifest.json";
pub const DISCARDED: &str = "discarded";
pub const CONTENTS: &str = "before";
const MANIFEST_BYTES: u64 = 100_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Staging,
    Swapping,
    Committed,
    Done,
}

#[derive(Debug)]
pub struct Operation {
    pub id: u64,
    pub state: State,
    pub(super) folder: PathBuf,
    /// The error says why the manifest cannot be read.
    pub(super) manifest: Result<Manifest, String>,
}

impl State {
    const ALL: [Self; 4] = [Self::Staging, Self::Swapping, Self::Committed, Self::Done];

    pub(super) fn folder(self, root: &Root, id: u64) -> PathBuf {
        root.journal.join(format!("{id}.{}", self.suffix()))
    }

    fn suffix(self) -> &'static str {
        ["staging", "swapping", "committed", "done"][self as usize]
    }
}

/// The ids and states in the journal, oldest first.
pub fn index(root: &Root) -> Vec<(u64, State)> {
    let entries = root
        .journal
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|_| !root.journal.is_symlink());
    let parse = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let (id, suffix) = name.to_str()?.split_once('.')?;
        let (id, state) = (
            id.parse::<u32>().ok()?.into(),
            *State::ALL.iter().find(|state| state.suffix() == suffix)?,
        );
        (entry.file_type().ok()?.is_dir() && state.folder(root, id) == entry.path())
            .then_some((id, state))
    };
    let mut index: Vec<_> = entries.filter_map(parse).collect();
    index.sort_by_key(|(id, _)| *id);
    index
}

/// The operations whose state is `wanted`, oldest first.
pub fn operations(root: &Root, wanted: impl Fn(State) -> bool) -> Vec<Operation> {
    let read = |(id, state): (u64, State)| {
        let folder = state.folder(root, id);
        Operation { id, state, manifest: read_manifest(&folder.join(MANIFEST)), folder }
    };
    index(root)
        .into_iter()
        .filter(|(id, state)| wanted(*state) && !is_discarded(&state.folder(root, *id)))
        .map(read)
        .collect()
}

/// Whether a journal entry is partly deleted, and must be ignored: its folder is empty or contains
/// the [`DISCARDED`] marker file.
fn is_discarded(folder: &Path) -> bool {
    Tree::DISK.is_occupied(&folder.join(DISCARDED))
        || Tree::DISK.try_children(folder).is_ok_and(|children| children.is_empty())
}

fn read_manifest(path: &Path) -> Result<Manifest, String> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    let (bytes, _) = Tree::DISK.read(path, MANIFEST_BYTES).map_err(|cause| cause.to_string())?;
    match serde_json::from_slice(&bytes) {
        Ok(Versioned { version }) if !(1..=manifest::VERSION).contains(&version) => {
            Err(format!("the entry has format version {version}, which needs a newer `skill`"))
        }
        _ => {
            serde_json::from_slice(&bytes).map_err(|error| format!("the entry is damaged: {error}"))
        }
    }
}

impl Operation {
    pub(super) fn manifest(&self) -> Result<&Manifest> {
        self.manifest.as_ref().map_err(|cause| self.unusable(cause))
    }

    pub(super) fn unusable(&self, cause: &str) -> Error {
        let diagnostic = Diagnostic::error(format!(
            "an entry in the journal (the undo history) cannot be used: {cause}"
        ))
        .file(&self.folder);
        Error::failed(diagnostic.help("to drop the entry, delete its folder"))
    }

    pub fn summary(&self) -> &str {
        self.manifest.as_ref().map_or("(unreadable)", |manifest| &manifest.summary)
    }

    /// Seconds since 1970.
    pub fn time(&self) -> Option<u64> {
        self.manifest.as_ref().ok().map(|manifest| manifest.time)
    }

    /// How many files and symlinks the operation changed.
    pub fn files(&self) -> usize {
        let changes = self.manifest.iter().flat_map(|manifest| &manifest.changes);
        changes.filter(|record| !record.before.is_folder() && !record.after.is_folder()).count()
    }

    /// Whether the operation changes a path outside the project or personal folder that its journal
    /// belongs to.
    pub(super) fn leaves_root(&self) -> bool {
        let mut changes = self.manifest.iter().flat_map(|manifest| &manifest.changes);
        self.is_ours()
            && changes.any(|record| {
                record.path.starts_with("../") || Path::new(&record.path).is_absolute()
            })
    }

    /// Whether the operation was recorded in this folder, as opposed to arriving in a clone, an
    /// archive or a copy.
    pub fn is_ours(&self) -> bool {
        self.manifest.as_ref().is_ok_and(|manifest| {
            let seal = match manifest.version {
                1 => self
                    .folder
                    .join(MANIFEST)
                    .symlink_metadata()
                    .map(|metadata| platform::identity(&metadata)),
                _ => platform::seal(&self.folder.join(CONTENTS)),
            };
            seal.is_ok_and(|seal| seal == manifest.seal)
        })
    }

    /// The content that each changed path had before the operation.
    pub(super) fn earlier_nodes(&self) -> Result<Vec<Node>> {
        let path = self.folder.join(CONTENTS);
        if path.is_symlink() {
            return Err(self.unusable("the entry's backup file is a symlink"));
        }
        let (contents, _) = Tree::DISK
            .read(&path, limits::PLAN_BYTES)
            .map_err(|cause| self.unusable(&cause.to_string()))?;
        let mut rest = contents.as_slice();
        let nodes: Option<_> = self
            .manifest()?
            .changes
            .iter()
            .map(|record| record.before.restore(&mut rest))
            .collect();
        nodes.ok_or_else(|| self.unusable("the entry is damaged"))
    }

    /// The absolute path of each change. Fails if a path is outside the folders that `skill` may
    /// write to, or passes through a symlink.
    pub(super) fn paths(&self, root: &Root) -> Result<Vec<PathBuf>> {
        let records = &self.manifest()?.changes;
        let found: Vec<PathBuf> =
            parallel::map(records, |record| paths::normalize(&root.folder.join(&record.path)));
        let is_ours = self.is_ours();
        let root = Root {
            is_confined: root.is_confined || !is_ours,
            reaches_personal: is_ours,
            ..root.clone()
        };
        let out_of_bounds = |record: &Record| {
            self.unusable(&format!("the entry would write to `{}`, which is outside the folders that `skill` may change", record.path))
        };
        let vet = |(path, record): (&PathBuf, _)| {
            if root.forbids(path) { Err(out_of_bounds(record)) } else { Ok(()) }
        };
        parallel::try_for_each(found.iter().zip(records), vet)?;
        if !found.iter().map(|path| paths::sort_key(path)).is_sorted_by(|a, b| a < b) {
            return Err(self.unusable("the entry is damaged: its list of paths is not sorted"));
        }
        // `above` is a stack of the changed folders above the current path. `parents` collects
        // every changed path that has another changed path below it.
        let (mut above, mut parents) = (Vec::<usize>::new(), BTreeSet::new());
        for (index, (path, record)) in found.iter().zip(records).enumerate() {
            while above.pop_if(|top| paths::below(path, &found[*top]).is_none()).is_some() {}
            let fits_in = |parent: &Record| {
                (parent.before.is_folder() || !record.before.exists())
                    && (parent.after.is_folder() || !record.after.exists())
            };
            if !above.iter().all(|parent| fits_in(&records[*parent])) {
                return Err(out_of_bounds(record));
            }
            parents.extend(above.last().copied());
            above.push(index);
        }
        parallel::try_for_each(parents, |index| {
            let (path, Record { before, after, .. }) = (&found[index], &records[index]);
            let is_unexpected =
                path.is_symlink() && !(is_ours && (before.is_at(path) || after.is_at(path)));
            if is_unexpected { Err(super::has_become_symlink(path)) } else { Ok(()) }
        })?;
        super::refuse_linked_parents(found.iter())?;
        Ok(found)
    }
}
