//! All reading goes through a [`Tree`], so the same code answers for the disk and for what a plan would make of it.
#![allow(clippy::disallowed_methods)]

use std::borrow::Cow;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::{Changes, Node, TextFile, Unreadable};
use crate::base::progress::Work;
use crate::base::{limits, paths, platform, progress, text};

/// Read-only files: the disk, or the disk with a plan's changes laid over it. Every path is absolute.
#[derive(Clone, Copy, Debug)]
pub struct Tree<'a> {
    /// Takes the place of the disk, in tests.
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

/// Where the answer for a path is.
enum Source<'a, 'p> {
    Node(&'a Node),
    Disk(Cow<'p, Path>),
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Anything,
    Text,
}

/// How much of a file's start tells whether it is binary.
const SAMPLE_BYTES: u64 = 8192;

/// Links in a row, after which Linux gives up too.
const LINK_HOPS: usize = 40;

impl<'a> Tree<'a> {
    pub const DISK: Tree<'static> = Tree { memory: None, planned: None };

    /// A tree of just these text files, and the folders above them. A text `-> TARGET` makes a link.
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

    /// Whether what is read at `path` comes from a plan.
    pub fn is_planned(self, path: &Path) -> bool {
        let Some(planned) = self.planned.filter(|it| !it.is_empty()) else { return false };
        planned.contains_key(path) || {
            let real = self.real(path);
            planned.contains_key(&real) || real != self.unplanned().real(path)
        }
    }

    pub fn is_disk(self) -> bool {
        self.memory.is_none() && self.planned.is_none_or(Changes::is_empty)
    }

    /// `place` has no link among its parents. `None` leaves the answer to the disk.
    fn recorded(self, place: &Path) -> Option<&'a Node> {
        if let Some((change, is_own)) = self.planned.and_then(|planned| planned.nearest(place)) {
            return Some(if is_own { &change.after } else { &Node::Absent });
        }
        Some(self.memory?.get(place).map_or(&Node::Absent, |change| &change.after))
    }

    fn source<'p>(self, path: &'p Path, follows_link: bool) -> Source<'a, 'p> {
        if self.is_disk() {
            return Source::Disk(path.into());
        }
        match self.planned.and_then(|planned| planned.get(path)) {
            Some(change) if !(follows_link && matches!(change.after, Node::Symlink(_))) => {
                Source::Node(&change.after)
            }
            _ => {
                let place =
                    if follows_link { self.resolve(path, &mut 0) } else { self.real_place(path) };
                self.recorded(&place).map_or(Source::Disk(place.into()), Source::Node)
            }
        }
    }

    /// Follows every link in `path`, even one that leads nowhere.
    fn resolve(self, path: &Path, hops: &mut usize) -> PathBuf {
        if let Some((folder, _)) =
            self.planned.and_then(|it| it.get_key_value(path)).filter(|it| it.1.after.is_folder())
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
            .filter(|_| *hops <= LINK_HOPS)
            .map_or(place, |target| self.resolve(&folder.join(target), hops))
    }

    fn kind_of(self, path: &Path, follows_link: bool) -> Option<FileKind> {
        match self.source(path, follows_link) {
            Source::Node(node) => FileKind::of_node(node),
            Source::Disk(path) => {
                let metadata = if follows_link { path.metadata() } else { path.symlink_metadata() };
                Some(FileKind::of(metadata.ok()?.file_type()))
            }
        }
    }

    /// What is at `path`, without following a link there.
    pub fn kind(self, path: &Path) -> Option<FileKind> {
        self.kind_of(path, false)
    }

    /// Whether anything is at `path`, even a dangling link.
    pub fn is_occupied(self, path: &Path) -> bool {
        self.kind(path).is_some()
    }

    pub fn is_symlink(self, path: &Path) -> bool {
        self.kind(path) == Some(FileKind::Symlink)
    }

    /// This and the next two follow links.
    pub fn exists(self, path: &Path) -> bool {
        self.kind_of(path, true).is_some_and(|kind| kind != FileKind::Symlink)
    }

    pub fn is_file(self, path: &Path) -> bool {
        self.kind_of(path, true) == Some(FileKind::File)
    }

    pub fn is_folder(self, path: &Path) -> bool {
        self.kind_of(path, true) == Some(FileKind::Folder)
    }

    pub fn symlink_target(self, path: &Path) -> Option<PathBuf> {
        match self.source(path, false) {
            Source::Node(Node::Symlink(target)) => Some(target.clone()),
            Source::Node(_) => None,
            Source::Disk(path) => path.read_link().ok(),
        }
    }

    pub fn mode(self, path: &Path) -> Option<u32> {
        match self.source(path, true) {
            Source::Node(Node::File { mode, .. } | Node::Folder { mode }) => Some(*mode),
            Source::Node(_) => None,
            Source::Disk(path) => Some(platform::mode(&path.metadata().ok()?)),
        }
    }

    pub fn size(self, path: &Path) -> Option<u64> {
        match self.source(path, true) {
            Source::Node(Node::File { bytes, .. }) => Some(bytes.len() as u64),
            Source::Node(_) => None,
            Source::Disk(path) => Some(path.metadata().ok()?.len()),
        }
    }

    /// The bytes and mode of the regular file at `path`, following links.
    pub fn read(self, path: &Path, limit: u64) -> Result<(Vec<u8>, u32), Unreadable> {
        self.read_as(path, limit, Wanted::Anything)
    }

    /// Like [`Self::read`], but a large file that starts as a binary one does is not read to its end.
    pub fn read_unless_binary(self, path: &Path, limit: u64) -> Result<(Vec<u8>, u32), Unreadable> {
        self.read_as(path, limit, Wanted::Text)
    }

    fn read_as(
        self,
        path: &Path,
        limit: u64,
        wanted: Wanted,
    ) -> Result<(Vec<u8>, u32), Unreadable> {
        match self.source(path, true) {
            Source::Node(Node::File { bytes, .. }) if bytes.len() as u64 > limit => {
                Err(Unreadable::TooLarge { limit })
            }
            Source::Node(Node::File { bytes, mode }) => Ok((bytes.to_vec(), *mode)),
            Source::Node(Node::Absent) => Err(Unreadable::Missing),
            Source::Node(_) => Err(Unreadable::NotAFile),
            Source::Disk(path) => read_from_disk(&path, &path.metadata()?, limit, wanted),
        }
    }

    /// A regular file on the disk, to read piece by piece. It is for files that are too large to read whole.
    pub fn open(self, path: &Path) -> Option<fs::File> {
        let Source::Disk(path) = self.source(path, true) else { return None };
        path.is_file().then(|| fs::File::open(path).ok()).flatten()
    }

    pub fn text(self, path: &Path, limit: u64) -> Result<TextFile, Unreadable> {
        let (bytes, mode) = self.read_unless_binary(path, limit)?;
        TextFile::decode(&bytes, mode)
    }

    /// Whether a regular file, of any size, starts as a binary one does.
    pub fn looks_binary(self, path: &Path) -> bool {
        match self.source(path, true) {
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

    /// What is at `path`, with its content, and without following a link there.
    pub fn node(self, path: &Path) -> Result<Node, Unreadable> {
        let path = match self.source(path, false) {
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

    /// What `folder` holds, in no order. The paths start with `folder` as it is given.
    pub fn try_children(self, folder: &Path) -> io::Result<Vec<(PathBuf, FileKind)>> {
        let folder = &*paths::native(folder);
        let from_disk = |place: &Path| -> io::Result<Vec<_>> {
            let child = |it: fs::DirEntry| {
                Some((paths::join(folder, it.file_name()), FileKind::of(it.file_type().ok()?)))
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

    /// What `folder` holds, by name. Nothing, where it is missing or cannot be read.
    pub fn children(self, folder: &Path) -> Vec<PathBuf> {
        let mut children: Vec<_> =
            self.try_children(folder).into_iter().flatten().map(|(path, _)| path).collect();
        children.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        children
    }

    /// `path` with every link resolved, as far as it exists.
    pub fn real(self, path: &Path) -> PathBuf {
        // One look rules out a missing path, where resolving it takes one for each part.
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

    /// Like [`Self::real`], but a link at `path` itself is not followed.
    pub fn real_place(self, path: &Path) -> PathBuf {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) if self.is_disk() => self.real(parent).join(name),
            (Some(parent), Some(name)) => self.resolve(parent, &mut 0).join(name),
            _ => self.real(path),
        }
    }

    /// The outermost link on the way from the folder `base` down to `path`.
    pub fn first_symlink(self, base: &Path, path: &Path) -> Option<PathBuf> {
        let below = path.ancestors().take_while(|step| *step != base && step.starts_with(base));
        below.filter(|step| self.is_symlink(step)).last().map(Path::to_owned)
    }

    /// Why the file at `path` on the disk cannot be edited or moved without loss, as the end of a sentence that starts with it.
    pub fn why_irreplaceable(self, path: &Path) -> Option<&'static str> {
        if path.to_str().is_none() {
            return Some("has a path that is not UTF-8");
        }
        let metadata =
            path.symlink_metadata().ok().filter(|it| self.memory.is_none() && it.is_file())?;
        platform::why_irreplaceable(&metadata)
    }

    /// Whether these are two spellings of one file's name, as on a file system that ignores case.
    pub fn are_one_file(self, a: &Path, b: &Path) -> bool {
        let fold = |path: &Path| text::folded(&path.to_string_lossy());
        let identity = |path: &Path| path.symlink_metadata().ok().map(|it| platform::identity(&it));
        self.memory.is_none()
            && a != b
            && fold(a) == fold(b)
            && identity(a).is_some_and(|it| Some(it) == identity(b))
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

/// The file is looked at before it is opened, since opening a named pipe blocks.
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
    // Files that the system makes up have no size. For all others, a last read to find the end is a waste.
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
    fn a_plan_is_seen_through_links_and_hides_what_it_removes() {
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
