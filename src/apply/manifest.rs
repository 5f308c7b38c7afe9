//! The journal's stored format. Every later release must read what this one writes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::base::platform::Attributes;
use crate::base::{parallel, paths, platform, text};
use crate::files::{Node, Tree};
use crate::plan::Proved;

pub const VERSION: u32 = 3;

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    /// File-system metadata of the entry's backup file (named `before`). Copying the file changes
    /// this metadata, so a mismatch shows that the entry was cloned or copied here. Format version
    /// 1 used the manifest file's metadata instead.
    pub seal: String,
    /// Seconds since 1970.
    pub time: u64,
    pub summary: String,
    /// The operation that this one reverts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<u64>,
    /// The changes, in path order. The old contents of the changed files are concatenated, in this
    /// order, in the entry's backup file (named `before`).
    pub changes: Vec<Record>,
    /// Short hashes of the rules that the settings files had after the operation. An undo uses them
    /// to recognise rules that were added later.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub rules: BTreeSet<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    /// The path relative to the repository, project or personal folder that the journal belongs to,
    /// with `/` as the separator.
    pub path: String,
    pub before: Fingerprint,
    pub after: Fingerprint,
    /// The file's previous path, if the operation moved the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The Unix group and extended attributes of a deleted file, so that an undo can restore them.
    /// Not set for a moved file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attributes: Option<Attributes>,
    /// The hash of the new content after converting CRLF to LF. Set only if the content contains a
    /// CR.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub with_lf: Option<String>,
    /// The path is a folder that is renamed together with its contents.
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
    /// Builds the manifest for `plan`. `seal` is left empty, because it depends on the backup file,
    /// which the caller writes.
    pub fn new(plan: &Proved, undoes: Option<u64>) -> Self {
        let moved: HashSet<&PathBuf> = plan.intent.origins.values().collect();
        let from_root = |path: &Path| paths::slashed(&paths::relative(path, &plan.root.folder));
        let record = |(path, change): (&PathBuf, &crate::files::Change)| Record {
            path: from_root(path),
            before: Fingerprint::of(&change.before),
            after: Fingerprint::of(&change.after),
            attributes: (!change.after.exists() && !moved.contains(path))
                .then(|| platform::attributes(path))
                .filter(|attributes| *attributes != Attributes::default()),
            whole: super::whole::moves_whole(plan, path, change),
            with_lf: match &change.after {
                Node::File { bytes, .. } if bytes.contains(&b'\r') => {
                    Some(hash(&text::with_line_ending(bytes, b"\n")))
                }
                _ => None,
            },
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
}

impl Record {
    /// Whether `node` still has the content that the operation wrote. Line endings are ignored,
    /// because git may convert them.
    pub fn was_left_as(&self, node: &Node) -> bool {
        self.after.describes_text(node)
            || matches!((node, &self.with_lf), (Node::File { bytes, .. }, Some(lf)) if hash(&text::with_line_ending(bytes, b"\n")) == *lf)
    }
}

fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
}

impl Fingerprint {
    /// Like [`Self::describes`], but treats LF and CRLF as equal.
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
        match node {
            Node::Absent => Self::Absent,
            Node::File { bytes, mode } => {
                Self::File { size: bytes.len() as u64, blake3: hash(bytes), mode: *mode }
            }
            Node::Symlink(target) => Self::Link { target: target.clone() },
            Node::Folder { mode } => Self::Folder { mode: *mode },
        }
    }

    /// Whether `node` has this content. File permissions are not compared, since not every file
    /// system keeps them.
    pub fn describes(&self, node: &Node) -> bool {
        match (self, Self::of(node)) {
            (Self::File { blake3, .. }, Self::File { blake3: found, .. }) => *blake3 == found,
            (Self::Folder { .. }, Self::Folder { .. }) => true,
            (expected, found) => *expected == found,
        }
    }

    /// Rebuilds the file, folder or symlink that this fingerprint describes. A file's bytes are
    /// consumed from the start of `contents`.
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

    /// Whether the current content of `path` matches this fingerprint.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn earlier_files_are_restored_in_order_and_damage_is_noticed() {
        let [first, second] = ["one", "two"].map(Node::text);
        let mut contents = &b"onetwo"[..];
        assert_eq!(Fingerprint::of(&first).restore(&mut contents), Some(first.clone()));
        assert_eq!(Fingerprint::of(&second).restore(&mut contents), Some(second));
        assert_eq!(Fingerprint::of(&first).restore(&mut &b"onx"[..]), None);
    }

    #[test]
    fn git_may_convert_line_endings_without_blocking_an_undo() {
        let written = Fingerprint::of(&Node::text("a\nb\n"));
        assert!(written.describes_text(&Node::text("a\r\nb\r\n")));
        assert!(!written.describes_text(&Node::text("a\nc\n")));
    }
}
