//! The journal's stored format. Every later release must read what this one writes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::paths;
use crate::files::{Node, Tree};
use crate::plan::Plan;

pub const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    /// The identity of the manifest's own file. A copy has another, which is how one from a clone is told apart.
    pub seal: String,
    /// Seconds since 1970.
    pub time: u64,
    pub summary: String,
    /// The operation that this one reverts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<u64>,
    /// In path order. The earlier contents of its files lie end to end, in this order, in the file `before`.
    pub changes: Vec<Record>,
    /// Short hashes of the rules in settings that were in force afterwards, so that an undo can tell newer ones.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub rules: BTreeSet<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    /// Relative to the root, with `/`.
    pub path: String,
    pub before: Fingerprint,
    pub after: Fingerprint,
    /// The path that its text moved from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Fingerprint {
    Absent,
    File { size: u64, blake3: String, mode: u32 },
    Link { target: PathBuf },
    Folder { mode: u32 },
}

impl Manifest {
    pub fn new(plan: &Plan, undoes: Option<u64>, seal: String) -> Self {
        let record = |(path, change): (&PathBuf, &crate::files::Change)| Record {
            path: paths::slashed(&paths::relative(path, &plan.root.folder)),
            before: Fingerprint::of(&change.before),
            after: Fingerprint::of(&change.after),
            from: plan
                .intent
                .origins
                .get(path)
                .filter(|from| plan.planned(from).is_some())
                .map(|from| paths::slashed(&paths::relative(from, &plan.root.folder))),
        };
        let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let changes = crate::base::parallel::map(&plan.changes, record);
        Self {
            version: VERSION,
            seal,
            time,
            summary: plan.summary.clone(),
            undoes,
            changes,
            rules: plan.intent.known_rules.clone(),
        }
    }
}

impl Fingerprint {
    pub fn of(node: &Node) -> Self {
        match node {
            Node::Absent => Self::Absent,
            Node::File { bytes, mode } => {
                Self::File { size: bytes.len() as u64, blake3: blake3::hash(bytes).to_string(), mode: *mode }
            }
            Node::Link(target) => Self::Link { target: target.clone() },
            Node::Folder { mode } => Self::Folder { mode: *mode },
        }
    }

    /// Whether `node` has this content. Modes are left out, since not every file system keeps them.
    pub fn describes(&self, node: &Node) -> bool {
        match (self, Self::of(node)) {
            (Self::File { blake3, .. }, Self::File { blake3: found, .. }) => *blake3 == found,
            (Self::Folder { .. }, Self::Folder { .. }) => true,
            (expected, found) => *expected == found,
        }
    }

    /// The node itself. A file's bytes are taken off the front of `contents`.
    pub fn restore(&self, contents: &mut &[u8]) -> Option<Node> {
        let node = match self {
            Self::Absent => Node::Absent,
            Self::Link { target } => Node::Link(target.clone()),
            Self::Folder { mode } => Node::Folder { mode: *mode },
            Self::File { size, mode, .. } => {
                Node::File { bytes: contents.split_off(..usize::try_from(*size).ok()?)?.to_vec(), mode: *mode }
            }
        };
        self.describes(&node).then_some(node)
    }

    /// Whether this is what is at `path` now.
    pub fn is_at(&self, path: &Path) -> bool {
        Tree::DISK.node(path).is_ok_and(|node| self.describes(&node))
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub fn exists(&self) -> bool {
        *self != Self::Absent
    }
}
