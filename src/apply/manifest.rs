//! The journal's stored format. Every later release must read what this one writes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::base::platform::Attributes;
use crate::base::{parallel, paths, platform, text};
use crate::files::{Node, Tree};
use crate::plan::{Plan, Proved};

pub const VERSION: u32 = 3;

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    /// The seal of the file `before`; in version 1, the identity of the manifest's own file. A copy has another, which is
    /// how one from a clone is told apart.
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
    /// Those of something that is removed for good.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attributes: Option<Attributes>,
    /// The hash of the new text with LF for CRLF, where that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub with_lf: Option<String>,
    /// It is a folder that is staged, or set aside, with all that it holds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole: bool,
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
    /// It has no seal yet, and no hashes.
    pub fn new(plan: &Proved, undoes: Option<u64>) -> Self {
        let moved: HashSet<&PathBuf> = plan.intent.origins.values().collect();
        let from_root = |path: &Path| paths::slashed(&paths::relative(path, &plan.root.folder));
        let record = |(path, change): (&PathBuf, &crate::files::Change)| Record {
            path: from_root(path),
            before: Fingerprint::with(&change.before, |_| String::new()),
            after: Fingerprint::with(&change.after, |_| String::new()),
            attributes: (!change.after.exists() && !moved.contains(path))
                .then(|| platform::attributes(path))
                .filter(|it| *it != Attributes::default()),
            whole: super::whole::moves_whole(plan, path, change),
            with_lf: None,
            from: plan
                .intent
                .origins
                .get(path)
                .filter(|from| plan.planned(from).is_some())
                .map(|from| from_root(from)),
        };
        let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let changes = parallel::map(plan.changes.iter(), record);
        Self {
            version: VERSION,
            seal: String::new(),
            time,
            summary: plan.summary.clone(),
            undoes,
            changes,
            rules: plan.rule_marks.clone(),
        }
    }

    /// `plan` is the one that it was made from.
    pub fn add_hashes(&mut self, plan: &Plan) {
        parallel::map(self.changes.iter_mut().zip(plan.changes.values()), |(record, change)| {
            (record.before, record.after) =
                (Fingerprint::of(&change.before), Fingerprint::of(&change.after));
            record.with_lf = match &change.after {
                Node::File { bytes, .. } if memchr::memchr(b'\r', bytes).is_some() => {
                    Some(hash(&text::with_line_ending(bytes, b"\n")))
                }
                _ => None,
            };
        });
    }
}

impl Record {
    /// Whether `node` is what the operation left, but for line endings, which git converts by itself.
    pub fn was_left_as(&self, node: &Node) -> bool {
        self.after.describes_text(node)
            || matches!((node, &self.with_lf), (Node::File { bytes, .. }, Some(lf)) if hash(&text::with_line_ending(bytes, b"\n")) == *lf)
    }
}

fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
}

impl Fingerprint {
    /// Like [`Self::describes`], but either line ending will do.
    pub fn describes_text(&self, node: &Node) -> bool {
        let is_converted = |ending: &&[u8]| match (self, node) {
            (Self::File { blake3, .. }, Node::File { bytes, .. }) => {
                !bytes.contains(&0) && hash(&text::with_line_ending(bytes, ending)) == *blake3
            }
            _ => false,
        };
        self.describes(node) || [&b"\n"[..], b"\r\n"].iter().any(is_converted)
    }

    pub fn of(node: &Node) -> Self {
        Self::with(node, hash)
    }

    fn with(node: &Node, hash: fn(&[u8]) -> String) -> Self {
        match node {
            Node::Absent => Self::Absent,
            Node::File { bytes, mode } => {
                Self::File { size: bytes.len() as u64, blake3: hash(bytes), mode: *mode }
            }
            Node::Symlink(target) => Self::Link { target: target.clone() },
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
            Self::Link { target } => Node::Symlink(target.clone()),
            Self::Folder { mode } => Node::Folder { mode: *mode },
            Self::File { size, mode, .. } => Node::File {
                bytes: contents.split_off(..usize::try_from(*size).ok()?)?.to_vec().into(),
                mode: *mode,
            },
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
