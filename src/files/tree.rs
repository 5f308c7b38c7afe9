//! All file reads go through a [`Tree`]. The same code can therefore inspect the real disk, or the
//! disk as it would be after a plan is applied.
#![allow(clippy::disallowed_methods)]

use std::borrow::Cow;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::{Changes, Node, TextFile, Unreadable};
use crate::base::progress::Work;
use crate::base::{limits, paths, platform, progress, text};

/// A read-only view of the file system, optionally with a plan's changes applied in memory. All
/// paths must be absolute.
#[derive(Clone, Copy, Debug)]
pub struct Tree<'a> {
    /// In-memory files that unit tests use instead of the disk.
    memory: Option<&'static Changes>,
    planned: Option<&'a Changes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    Symlink,
    /// A pipe, a socket or a device.
    Special,
}

/// Where to read a path from: an in-memory node, or the disk.
enum Source<'a, 'p> {
    Node(&'a Node),
    Disk(Cow<'p, Path>),
}

/// Whether to follow a symlink that is the last component of a path.
#[derive(Clone, Copy, PartialEq)]
enum LastSymlink {
    Follow,
    Keep,
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Anything,
    Text,
}

/// How many bytes at the start of a file are read to decide whether the file is binary.
const SAMPLE_BYTES: u64 = 8192;

/// The maximum number of symlinks to follow while resolving one path. Linux has the same limit.
const SYMLINK_HOPS: usize = 40;

impl<'a> Tree<'a> {
    pub const DISK: Tree<'static> = Tree { memory: None, planned: None };

    /// Builds an in-memory tree from (path, text) pairs, and adds their parent folders. The text
    /// `-> TARGET` creates a symlink.
    #[cfg(test)]
    pub fn in_memory(files: &[(&str, &str)]) -> Tree<'static> {
        let mut nodes = Changes::default();
        for (path, text) in files {
            let node = text
                .strip_prefix("-> ")
                .map_or_else(|| Node::text(*text), |target| Node::Symlink(target.into()));
            let folders =
                Path::new(path).ancestors().skip(1).map(|folder| (folder, Node::folder()));
            for (path, after) in folders.chain([(Path::new(path), node)]) {
                nodes.insert(path.to_owned(), super::Change { before: Node::Absent, after });
            }
        }
        Tree { memory: Some(Box::leak(Box::new(nodes))), planned: None }
    }

    pub fn with(self, changes: &Changes) -> Tree<'_> {
        Tree { memory: self.memory, planned: Some(changes) }
    }

    pub fn unplanned(self) -> Tree<'static> {
        Tree { memory: self.memory, planned: None }
    }

    /// Whether the planned changes affect `path`: they change the path itself, the file that it
    /// resolves to, or a symlink that is followed to reach that file.
    pub fn is_planned(self, path: &Path) -> bool {
        let Some(planned) = self.planned.filter(|changes| !changes.is_empty()) else {
            return false;
        };
        planned.contains_key(path) || {
            let real = self.real(path);
            planned.contains_key(&real) || real != self.unplanned().real(path)
        }
    }

    pub fn is_disk(self) -> bool {
        self.memory.is_none() && self.planned.is_none_or(Changes::is_empty)
    }

    /// Looks up `place` in the plan and in the in-memory files. `None` means that the caller must
    /// read the disk. Symlinks in the parent folders of `place` must already be resolved.
    fn recorded(self, place: &Path) -> Option<&'a Node> {
        if let Some((change, is_own)) = self.planned.and_then(|planned| planned.nearest(place)) {
            return Some(if is_own { &change.after } else { &Node::Absent });
        }
        Some(self.memory?.get(place).map_or(&Node::Absent, |change| &change.after))
    }

    fn source<'p>(self, path: &'p Path, last: LastSymlink) -> Source<'a, 'p> {
        let follows = last == LastSymlink::Follow;
        if self.is_disk() {
            return Source::Disk(path.into());
        }
        match self.planned.and_then(|planned| planned.get(path)) {
            Some(change) if !(follows && matches!(change.after, Node::Symlink(_))) => {
                Source::Node(&change.after)
            }
            _ => {
                let place =
                    if follows { self.resolve(path, &mut 0) } else { self.real_place(path) };
                self.recorded(&place).map_or(Source::Disk(place.into()), Source::Node)
            }
        }
    }

    /// Resolves every symlink in `path`, including a symlink whose target does not exist.
    fn resolve(self, path: &Path, hops: &mut usize) -> PathBuf {
        if let Some((folder, _)) = self
            .planned
            .and_then(|changes| changes.get_key_value(path))
            .filter(|(_, change)| change.after.is_folder())
        {
            return folder.clone();
        }
        let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else {
            return path.into();
        };
        let folder = self.resolve(parent, hops);
        if last == Component::ParentDir {
            return paths::parent(&folder).to_owned();
        }
        let place = folder.join(last);
        let target = match self.recorded(&place) {
            Some(Node::Symlink(target)) => Some(target.clone()),
            Some(_) => None,
            None => place.read_link().ok(),
        };
        *hops += usize::from(target.is_some());
        target
            .filter(|_| *hops <= SYMLINK_HOPS)
            .map_or(place, |target| self.resolve(&folder.join(target), hops))
    }

    fn kind_of(self, path: &Path, last: LastSymlink) -> Option<FileKind> {
        match self.source(path, last) {
            Source::Node(node) => FileKind::of_node(node),
            Source::Disk(path) => {
                let metadata = match last {
                    LastSymlink::Follow => path.metadata(),
                    LastSymlink::Keep => path.symlink_metadata(),
                };
                Some(FileKind::of(metadata.ok()?.file_type()))
            }
        }
    }

    /// Returns the kind of file at `path`. A symlink is reported as a symlink, and is not followed.
    pub fn kind(self, path: &Path) -> Option<FileKind> {
        self.kind_of(path, LastSymlink::Keep)
    }

    /// Whether anything exists at `path`, even a broken symlink.
    pub fn is_occupied(self, path: &Path) -> bool {
        self.kind(path).is_some()
    }

    pub fn is_symlink(self, path: &Path) -> bool {
        self.kind(path) == Some(FileKind::Symlink)
    }

    /// Whether `path` exists. Symlinks are followed, as in [`Self::is_file`] and
    /// [`Self::is_folder`].
    pub fn exists(self, path: &Path) -> bool {
        self.kind_of(path, LastSymlink::Follow).is_some_and(|kind| kind != FileKind::Symlink)
    }

    pub fn is_file(self, path: &Path) -> bool {
        self.kind_of(path, LastSymlink::Follow) == Some(FileKind::File)
    }

    pub fn is_folder(self, path: &Path) -> bool {
        self.kind_of(path, LastSymlink::Follow) == Some(FileKind::Folder)
    }

    pub fn symlink_target(self, path: &Path) -> Option<PathBuf> {
        match self.source(path, LastSymlink::Keep) {
            Source::Node(Node::Symlink(target)) => Some(target.clone()),
            Source::Node(_) => None,
            Source::Disk(path) => path.read_link().ok(),
        }
    }

    pub fn mode(self, path: &Path) -> Option<u32> {
        match self.source(path, LastSymlink::Follow) {
            Source::Node(Node::File { mode, .. } | Node::Folder { mode }) => Some(*mode),
            Source::Node(_) => None,
            Source::Disk(path) => Some(platform::mode(&path.metadata().ok()?)),
        }
    }

    pub fn size(self, path: &Path) -> Option<u64> {
        match self.source(path, LastSymlink::Follow) {
            Source::Node(Node::File { bytes, .. }) => Some(bytes.len() as u64),
            Source::Node(_) => None,
            Source::Disk(path) => Some(path.metadata().ok()?.len()),
        }
    }

    /// Reads the bytes and mode of the regular file at `path`, following symlinks. Fails if the
    /// file is larger than `limit` bytes.
    pub fn read(self, path: &Path, limit: u64) -> Result<(Vec<u8>, u32), Unreadable> {
        self.read_as(path, limit, Wanted::Anything)
    }

    /// Like [`Self::read`], but stops early with an error if a large file turns out to be binary.
    pub fn read_unless_binary(self, path: &Path, limit: u64) -> Result<(Vec<u8>, u32), Unreadable> {
        self.read_as(path, limit, Wanted::Text)
    }

    fn read_as(
        self,
        path: &Path,
        limit: u64,
        wanted: Wanted,
    ) -> Result<(Vec<u8>, u32), Unreadable> {
        match self.source(path, LastSymlink::Follow) {
            Source::Node(Node::File { bytes, .. }) if bytes.len() as u64 > limit => {
                Err(Unreadable::TooLarge { limit })
            }
            Source::Node(Node::File { bytes, mode }) => Ok((bytes.to_vec(), *mode)),
            Source::Node(Node::Absent) => Err(Unreadable::Missing),
            Source::Node(_) => Err(Unreadable::NotAFile),
            Source::Disk(path) => read_from_disk(&path, &path.metadata()?, limit, wanted),
        }
    }

    /// Opens a regular file on the disk for streaming, for files that are too large to read at
    /// once.
    pub fn open(self, path: &Path) -> Option<fs::File> {
        let Source::Disk(path) = self.source(path, LastSymlink::Follow) else { return None };
        path.is_file().then(|| fs::File::open(path).ok()).flatten()
    }

    pub fn text(self, path: &Path, limit: u64) -> Result<TextFile, Unreadable> {
        let (bytes, mode) = self.read_unless_binary(path, limit)?;
        TextFile::decode(&bytes, mode)
    }

    /// Whether the file at `path` looks binary, judging only by its first bytes.
    pub fn looks_binary(self, path: &Path) -> bool {
        match self.source(path, LastSymlink::Follow) {
            Source::Node(Node::File { bytes, .. }) => {
                text::is_binary(&bytes[..bytes.len().min(SAMPLE_BYTES as usize)])
            }
            Source::Node(_) => false,
            Source::Disk(path) => {
                let mut start = vec![];
                _ = fs::File::open(path)
                    .and_then(|file| file.take(SAMPLE_BYTES).read_to_end(&mut start));
                text::is_binary(&start)
            }
        }
    }

    /// Reads the file, folder or symlink at `path` into a [`Node`]. A symlink is not followed.
    pub fn node(self, path: &Path) -> Result<Node, Unreadable> {
        let path = match self.source(path, LastSymlink::Keep) {
            Source::Node(node) => return Ok(node.clone()),
            Source::Disk(path) => path,
        };
        match path.symlink_metadata().map_err(Unreadable::from) {
            Err(Unreadable::Missing) => Ok(Node::Absent),
            Err(other) => Err(other),
            Ok(metadata) if metadata.is_symlink() => Ok(Node::Symlink(path.read_link()?)),
            Ok(metadata) if metadata.is_dir() => {
                Ok(Node::Folder { mode: platform::mode(&metadata) })
            }
            Ok(metadata) => read_from_disk(&path, &metadata, limits::FILE_BYTES, Wanted::Anything)
                .map(|(bytes, mode)| Node::File { bytes: bytes.into(), mode }),
        }
    }

    /// Lists the entries of `folder`, in no particular order. Each path starts with `folder` as it
    /// was passed in, with no symlinks resolved.
    pub fn try_children(self, folder: &Path) -> io::Result<Vec<(PathBuf, FileKind)>> {
        let folder = &*paths::native(folder);
        let from_disk = |place: &Path| -> io::Result<Vec<_>> {
            let child = |entry: fs::DirEntry| {
                Some((
                    paths::join(folder, entry.file_name()),
                    FileKind::of(entry.file_type().ok()?),
                ))
            };
            Ok(place.read_dir()?.flatten().filter_map(child).collect())
        };
        if self.is_disk() {
            return from_disk(folder);
        }
        let place = self.resolve(folder, &mut 0);
        let mut children = match self.recorded(&place) {
            None => from_disk(&place)?,
            Some(Node::Folder { .. }) => vec![],
            Some(_) => return Err(io::ErrorKind::NotFound.into()),
        };
        for layer in [self.memory, self.planned].into_iter().flatten() {
            children.retain(|(path, _)| {
                !layer.contains_key(&place.join(path.file_name().unwrap_or_default()))
            });
            children.extend(
                layer.within(&place).filter(|(path, _)| path.parent() == Some(&place)).filter_map(
                    |(path, change)| {
                        Some((folder.join(path.file_name()?), FileKind::of_node(&change.after)?))
                    },
                ),
            );
        }
        Ok(children)
    }

    /// Lists the entries of `folder`, sorted by name. The list is empty if the folder is missing or
    /// unreadable.
    pub fn children(self, folder: &Path) -> Vec<PathBuf> {
        let mut children: Vec<_> =
            self.try_children(folder).into_iter().flatten().map(|(path, _)| path).collect();
        children.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        children
    }

    /// Returns `path` with every symlink resolved. Trailing components that do not exist are kept
    /// as they are.
    pub fn real(self, path: &Path) -> PathBuf {
        // Resolving a path's symlinks is slow, and fails if the path is missing. So first run the
        // cheaper check that the path exists.
        let resolved = match self.is_disk() {
            true => path.exists().then(|| platform::canonicalize(path).ok()).flatten(),
            false => self.exists(path).then(|| self.resolve(path, &mut 0)),
        };
        match (resolved, path.parent(), path.file_name()) {
            (Some(real), ..) => real,
            (None, Some(parent), Some(name)) => self.real(parent).join(name),
            _ => path.to_owned(),
        }
    }

    /// Like [`Self::real`], but if `path` itself is a symlink, that last symlink is not followed.
    pub fn real_place(self, path: &Path) -> PathBuf {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) if self.is_disk() => self.real(parent).join(name),
            (Some(parent), Some(name)) => self.resolve(parent, &mut 0).join(name),
            _ => self.real(path),
        }
    }

    /// Returns the first symlink met when walking from the folder `base` down to `path`.
    pub fn first_symlink(self, base: &Path, path: &Path) -> Option<PathBuf> {
        let below = path.ancestors().take_while(|step| *step != base && step.starts_with(base));
        below.filter(|step| self.is_symlink(step)).last().map(Path::to_owned)
    }

    /// Returns the reason why editing or moving the file at `path` would lose something, such as
    /// its hard links. The caller prints the reason after the file's name, as in "a.md has other
    /// hard links".
    pub fn why_irreplaceable(self, path: &Path) -> Option<&'static str> {
        if path.to_str().is_none() {
            return Some("has a path that is not UTF-8");
        }
        let metadata = path
            .symlink_metadata()
            .ok()
            .filter(|metadata| self.memory.is_none() && metadata.is_file())?;
        platform::why_irreplaceable(&metadata)
    }

    /// Whether `a` and `b` are different spellings of the same file, such as `A.md` and `a.md` on a
    /// case-insensitive file system.
    pub fn are_one_file(self, a: &Path, b: &Path) -> bool {
        let fold = |path: &Path| text::folded(&path.to_string_lossy());
        let identity = |path: &Path| {
            path.symlink_metadata().ok().map(|metadata| platform::identity(&metadata))
        };
        self.memory.is_none()
            && a != b
            && fold(a) == fold(b)
            && identity(a).is_some_and(|first| Some(first) == identity(b))
    }
}

impl FileKind {
    fn of(file_type: fs::FileType) -> Self {
        match file_type {
            _ if file_type.is_symlink() => Self::Symlink,
            _ if file_type.is_dir() => Self::Folder,
            _ if file_type.is_file() => Self::File,
            _ => Self::Special,
        }
    }

    fn of_node(node: &Node) -> Option<Self> {
        match node {
            Node::Absent => None,
            Node::File { .. } => Some(Self::File),
            Node::Symlink(_) => Some(Self::Symlink),
            Node::Folder { .. } => Some(Self::Folder),
        }
    }
}

/// Reads a regular file. The file type is checked before opening, because opening a named pipe
/// would block.
fn read_from_disk(
    path: &Path,
    metadata: &fs::Metadata,
    limit: u64,
    wanted: Wanted,
) -> Result<(Vec<u8>, u32), Unreadable> {
    progress::add(Work::Read);
    if !metadata.is_file() {
        return Err(Unreadable::NotAFile);
    }
    if metadata.len() > limit {
        return Err(Unreadable::TooLarge { limit });
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    // Read exactly the reported size, which saves the system call that detects the end of the file.
    // Virtual files, as in `/proc`, report a size of 0, so they are read up to the limit.
    let size = if metadata.len() == 0 { limit } else { metadata.len() };
    let mut file = fs::File::open(path)?.take(size);
    if wanted == Wanted::Text && size > SAMPLE_BYTES {
        (&mut file).take(SAMPLE_BYTES).read_to_end(&mut bytes)?;
        if text::is_binary(&bytes) {
            return Err(Unreadable::Binary);
        }
    }
    file.read_to_end(&mut bytes)?;
    Ok((bytes, platform::mode(metadata)))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::files::Change;

    #[test]
    fn a_plan_is_seen_through_symlinks_and_hides_what_it_removes() {
        let base = Tree::in_memory(&[
            ("/p/old/a", "A"),
            ("/p/kept", "K"),
            ("/p/way", "-> new"),
            ("/p/loop", "-> loop"),
        ]);
        let change = |path: &str, after| {
            (path.into(), Change { before: base.node(Path::new(path)).unwrap(), after })
        };
        let changes = Changes::from_iter([
            change("/p/old", Node::Absent),
            change("/p/old/a", Node::Absent),
            change("/p/new", Node::folder()),
            change("/p/new/b", Node::text("B")),
        ]);
        let (tree, path) = (base.with(&changes), Path::new);
        assert_eq!(
            tree.children(path("/p")),
            ["/p/kept", "/p/loop", "/p/new", "/p/way"].map(PathBuf::from)
        );
        assert_eq!(tree.children(path("/p/way")), [PathBuf::from("/p/way/b")]);
        assert_eq!(tree.text(path("/p/way/../way/b"), 9).unwrap().text, "B");
        assert_eq!(tree.real(path("/p/way/later")), path("/p/new/later"));
        assert!(
            !tree.exists(path("/p/old/a"))
                && !tree.exists(path("/p/loop"))
                && tree.is_occupied(path("/p/loop"))
        );
        assert!(base.exists(path("/p/old/a")) && !base.exists(path("/p/way")));
        assert!(tree.is_planned(path("/p/way/b")) && !tree.is_planned(path("/p/kept")));
    }
}
