//! What is at a path, as plain data.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::base::platform;

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Absent,
    File { bytes: Vec<u8>, mode: u32 },
    Link(PathBuf),
    Folder { mode: u32 },
}

#[derive(Clone, Debug)]
pub struct Change {
    pub before: Node,
    pub after: Node,
}

/// In path order, so a folder comes before what it holds. No path has a link among its parents.
pub type Changes = BTreeMap<PathBuf, Change>;

impl Node {
    /// A new text file.
    pub fn text(text: impl Into<String>) -> Self {
        Self::File { bytes: text.into().into_bytes(), mode: platform::default_mode(false) }
    }

    /// A new executable file.
    pub fn script(text: impl Into<String>) -> Self {
        Self::File { bytes: text.into().into_bytes(), mode: platform::default_mode(true) }
    }

    /// A new folder.
    pub fn folder() -> Self {
        Self::Folder { mode: platform::default_mode(true) }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub fn exists(&self) -> bool {
        *self != Self::Absent
    }
}
