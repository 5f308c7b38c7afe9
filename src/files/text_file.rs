//! A decoded text file, and the reasons why a file may not be readable as text.

use std::path::Path;
use std::{fmt, io};

use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::base::text::SavedAs;
use crate::files::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Missing,
    TooLarge {
        limit: u64,
    },
    /// The path is a folder, a pipe, a socket or a device.
    NotAFile,
    Binary,
    UnknownEncoding,
    Io(String),
}

#[derive(Clone, Debug)]
pub struct TextFile {
    /// The decoded content, without any byte-order mark.
    pub text: String,
    pub saved_as: SavedAs,
    pub mode: u32,
}

impl TextFile {
    pub fn utf8(text: String, mode: u32) -> Self {
        Self { text, saved_as: SavedAs::default(), mode }
    }

    /// Converts the file into a [`Node`]. Unlike [`Self::node`], this avoids copying the text
    /// unless the file has a byte-order mark.
    pub fn into_node(self) -> Node {
        if self.saved_as.has_mark() {
            self.node()
        } else {
            Node::File { bytes: self.text.into(), mode: self.mode }
        }
    }

    pub fn decode(bytes: &[u8], mode: u32) -> Result<Self, Unreadable> {
        match text::decode(bytes) {
            Some((text, saved_as)) if memchr::memchr(0, text.as_bytes()).is_none() => {
                Ok(Self { text, saved_as, mode })
            }
            _ if bytes.contains(&0) => Err(Unreadable::Binary),
            _ => Err(Unreadable::UnknownEncoding),
        }
    }

    /// Returns the file as a [`Node`], with the same bytes as on the disk.
    pub fn node(&self) -> Node {
        self.node_with(&self.text)
    }

    /// Returns a [`Node`] that contains `text`, with this file's encoding and permissions.
    pub fn node_with(&self, text: &str) -> Node {
        Node::File { bytes: self.saved_as.encode(text).into(), mode: self.mode }
    }
}

impl Unreadable {
    /// Creates the error that stops a command because the file at `path` cannot be read.
    pub fn refusal(&self, path: &Path) -> Error {
        Error::refused(Diagnostic::error(format!("could not read a file: {self}")).file(path))
    }
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Missing,
            _ => Self::Io(error.to_string()),
        }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("the file does not exist"),
            Self::TooLarge { limit } => write!(f, "the file is larger than {limit} bytes"),
            Self::NotAFile => f.write_str("the path is not a regular file"),
            Self::Binary => f.write_str("the file is binary, not text"),
            Self::UnknownEncoding => {
                f.write_str("the file is not UTF-8, and its encoding is unknown")
            }
            Self::Io(error) => write!(f, "the file cannot be read: {error}"),
        }
    }
}
