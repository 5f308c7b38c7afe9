//! `Node`, an in-memory value for a file, a folder or a symlink.

use std::path::PathBuf;

use bytes::Bytes;

use crate::base::platform;

/// The state of one path: a file with its content, a symlink, a folder, or nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Absent,
    File { bytes: Bytes, mode: u32 },
    Symlink(PathBuf),
    Folder { mode: u32 },
}

impl Node {
    /// Creates a text file node with the default permissions.
    pub fn text(text: impl Into<String>) -> Self {
        Self::File { bytes: Bytes::from(text.into()), mode: platform::default_mode(false) }
    }

    /// Creates a text file node with the executable bit set.
    pub fn script(text: impl Into<String>) -> Self {
        Self::File { bytes: Bytes::from(text.into()), mode: platform::default_mode(true) }
    }

    /// Creates a folder node with the default permissions.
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
