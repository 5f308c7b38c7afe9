//! The file changes that a plan would make, indexed by path.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::Node;
use crate::base::paths::sort_key;

#[derive(Clone, Debug)]
pub struct Change {
    pub before: Node,
    pub after: Node,
}

/// A map from each changed path to its change. The map is sorted by path, so a folder comes before
/// its contents. Symlinks in each path's parent folders are already resolved.
#[derive(Clone, Debug, Default)]
pub struct Changes(BTreeMap<Vec<u8>, (PathBuf, Change)>);

impl Changes {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, path: &Path) -> Option<&Change> {
        self.get_key_value(path).map(|(_, change)| change)
    }

    pub fn get_key_value(&self, path: &Path) -> Option<(&PathBuf, &Change)> {
        self.0.get(&sort_key(path)).map(|(path, change)| (path, change))
    }

    pub fn contains_key(&self, path: &Path) -> bool {
        self.get(path).is_some()
    }

    /// Returns the change to `path`, or else the change to its nearest changed parent folder. The
    /// boolean is true if the change is to `path` itself.
    pub fn nearest(&self, path: &Path) -> Option<(&Change, bool)> {
        let key = sort_key(path);
        let mut ends = memchr::memrchr_iter(0, &key).map(|at| at + 1);
        ends.find_map(|end| self.0.get(&key[..end]).map(|(_, change)| (change, end == key.len())))
    }

    pub fn insert(&mut self, path: PathBuf, change: Change) {
        self.0.insert(sort_key(&path), (path, change));
    }

    pub fn remove(&mut self, path: &Path) -> Option<Change> {
        self.0.remove(&sort_key(path)).map(|(_, change)| change)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&PathBuf, &Change)> + Clone {
        self.0.values().map(|(path, change)| (path, change))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &PathBuf> + Clone {
        self.iter().map(|(path, _)| path)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Change> + Clone {
        self.iter().map(|(_, change)| change)
    }

    /// Iterates over the changes to `folder` and to everything inside it.
    pub fn within(&self, folder: &Path) -> impl Iterator<Item = (&PathBuf, &Change)> + use<'_> {
        let start = sort_key(folder);
        let onward = self.0.range::<[u8], _>((Bound::Included(&*start), Bound::Unbounded));
        onward
            .take_while(move |(key, _)| key.starts_with(&start))
            .map(|(_, (path, change))| (path, change))
    }
}

impl FromIterator<(PathBuf, Change)> for Changes {
    fn from_iter<I: IntoIterator<Item = (PathBuf, Change)>>(changes: I) -> Self {
        Self(changes.into_iter().map(|(path, change)| (sort_key(&path), (path, change))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_followed_by_its_contents_and_by_nothing_else() {
        let paths = ["/p/a", "/p/a/b", "/p/a/b/c", "/p/a-b", "/p/a.md", "/p/ab"].map(PathBuf::from);
        let change = Change { before: Node::Absent, after: Node::folder() };
        let changes: Changes =
            paths.iter().rev().map(|path| (path.clone(), change.clone())).collect();
        assert!(paths.is_sorted() && changes.keys().eq(&paths));
        assert!(changes.within(Path::new("/p/./a/")).map(|(path, _)| path).eq(&paths[..3]));
        let is_own = |path: &str| changes.nearest(Path::new(path)).map(|(_, is_own)| is_own);
        assert_eq!(
            ["/p/a/b", "/p/a/x/y", "/p/abc", "/p"].map(is_own),
            [Some(true), Some(false), None, None]
        );
    }
}
