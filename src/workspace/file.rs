//! Reading a file that may be anything.

use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::plan::Node;
use crate::progress::{self, Work};
use crate::syntax::text::{self, SavedAs};
use crate::{limits, platform};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Missing,
    TooLarge {
        limit: u64,
    },
    /// A pipe, a socket, a device or a folder.
    NotAFile,
    Binary,
    UnknownEncoding,
    Io(String),
}

#[derive(Clone, Debug)]
pub struct TextFile {
    /// Without a byte-order mark.
    pub text: String,
    pub saved_as: SavedAs,
    pub mode: u32,
}

/// The bytes and mode of the regular file at `path`, following links.
pub fn read(path: &Path, limit: u64) -> Result<(Vec<u8>, u32), Unreadable> {
    read_known(path, &path.metadata()?, limit)
}

/// It is looked at before it is opened, since opening a named pipe blocks.
fn read_known(path: &Path, metadata: &std::fs::Metadata, limit: u64) -> Result<(Vec<u8>, u32), Unreadable> {
    progress::add(Work::Read);
    if !metadata.is_file() {
        return Err(Unreadable::NotAFile);
    }
    if metadata.len() > limit {
        return Err(Unreadable::TooLarge { limit });
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    std::fs::File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok((bytes, platform::mode(metadata)))
}

/// What is at `path` now, without following a link there.
pub fn node(path: &Path) -> Result<Node, Unreadable> {
    match path.symlink_metadata().map_err(Unreadable::from) {
        Err(Unreadable::Missing) => Ok(Node::Absent),
        Err(other) => Err(other),
        Ok(metadata) if metadata.is_symlink() => Ok(Node::Link(path.read_link()?)),
        Ok(metadata) if metadata.is_dir() => Ok(Node::Folder { mode: platform::mode(&metadata) }),
        Ok(metadata) => read_known(path, &metadata, limits::FILE_BYTES).map(|(bytes, mode)| Node::File { bytes, mode }),
    }
}

/// Why what is at `path` cannot be carried to another place and recorded in the journal.
fn why_immovable(path: &Path) -> Option<String> {
    match node(path) {
        _ if path.file_name().and_then(|name| name.to_str()).is_none() => Some("its name is not UTF-8".into()),
        _ if path.ends_with(".git") => Some("it belongs to git".into()),
        Ok(Node::Link(target)) if target.to_str().is_none() => Some("its target is not UTF-8".into()),
        result => result.err().map(|cause| cause.to_string()),
    }
}

/// The folder `from` and all in it, parents first, each with its place once that folder is `to`.
pub fn moves(from: &Path, to: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    let inside = tree(from)?;
    if let Some((path, cause)) = inside.iter().find_map(|path| Some((path, why_immovable(path)?))) {
        let diagnostic = Diagnostic::error(format!("a file in its folder cannot be moved: {cause}")).code("unreadable");
        return Err(Error::refused(diagnostic.file(path).help("mend or remove it, and run the command again")));
    }
    let inside = inside.into_iter().map(|path| (path.clone(), to.join(crate::paths::relative(&path, from))));
    Ok([(from.to_owned(), to.to_owned())].into_iter().chain(inside).collect())
}

/// Everything below `folder`, parents first, without following links.
pub fn tree(folder: &Path) -> Result<Vec<PathBuf>> {
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build();
    let refuse = |message: String| Error::refused(Diagnostic::error(message).file(folder));
    let mut found = vec![];
    for entry in walk.skip(1) {
        let entry = entry.map_err(|error| refuse(format!("could not read all of this folder: {error}")))?;
        if entry.depth() > limits::FOLDER_DEPTH || found.len() >= limits::TREE_ENTRIES {
            let (depth, entries) = (limits::FOLDER_DEPTH, limits::TREE_ENTRIES);
            return Err(refuse(format!("this folder is over {depth} deep, or holds over {entries} files")));
        }
        found.push(entry.into_path());
    }
    Ok(found)
}

impl TextFile {
    pub fn read(path: &Path, limit: u64) -> Result<Self, Unreadable> {
        let (bytes, mode) = read(path, limit)?;
        Self::decode(&bytes, mode)
    }

    pub fn decode(bytes: &[u8], mode: u32) -> Result<Self, Unreadable> {
        match text::decode(bytes) {
            Some((text, saved_as)) if !text.contains('\0') => Ok(Self { text, saved_as, mode }),
            _ if bytes.contains(&0) => Err(Unreadable::Binary),
            _ => Err(Unreadable::UnknownEncoding),
        }
    }

    /// The file as it is on disk.
    pub fn node(&self) -> Node {
        self.node_with(&self.text)
    }

    /// The file with other text, saved in the same way.
    pub fn node_with(&self, text: &str) -> Node {
        Node::File { bytes: self.saved_as.encode(text), mode: self.mode }
    }
}

impl Unreadable {
    /// The refusal to go on without the file at `path`.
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
            Self::Missing => f.write_str("it does not exist"),
            Self::TooLarge { limit } => write!(f, "it is larger than {limit} bytes"),
            Self::NotAFile => f.write_str("it is not a regular file"),
            Self::Binary => f.write_str("it is binary, not text"),
            Self::UnknownEncoding => f.write_str("it is not UTF-8, and nothing says which encoding it is"),
            Self::Io(error) => write!(f, "it cannot be read: {error}"),
        }
    }
}
