//! What is at a path, as plain data.

use std::path::PathBuf;

use bytes::Bytes;

use crate::base::platform;

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Absent,
    File { bytes: Bytes, mode: u32 },
    Symlink(PathBuf),
    Folder { mode: u32 },
}

impl Node {
    /// A new text file.
    pub fn text(text: impl Into<String>) -> Self {
        Self::File { bytes: Bytes::from(text.into()), mode: platform::default_mode(false) }
    }

    /// A new executable file.
    pub fn script(text: impl Into<String>) -> Self {
        Self::File { bytes: Bytes::from(text.into()), mode: platform::default_mode(true) }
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
