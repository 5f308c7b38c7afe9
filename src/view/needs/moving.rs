//! Telling quickly which needs a move cannot affect, since resolving all of a repository's would take long.

use std::path::Path;

use foldhash::HashSet;

use super::{Anchor, PathNeed, Place};
use crate::base::paths;

/// The names of the command files and skill folders that move or are removed, and of the folders that they are in.
#[derive(Default)]
pub struct MovingNames {
    names: HashSet<String>,
    /// Parts of a path that goes through one of those folders.
    marks: Vec<String>,
}

impl MovingNames {
    /// `folder` is the folder of commands or of skills that contains `path`.
    pub fn add(&mut self, folder: &Path, path: &Path) {
        let folder_name = paths::file_name(folder);
        if self.names.insert(folder_name.to_owned()) {
            self.marks.extend([
                format!("/{folder_name}"),
                format!("{folder_name}/"),
                format!("ls {folder_name}"),
            ]);
        }
        let inside = paths::below(path, folder).and_then(|inside| inside.iter().next()?.to_str());
        self.names.extend(inside.map(str::to_owned));
    }

    /// Whether a file with this text may have a need that is affected, if the file stays in its scope.
    pub fn may_be_in(&self, source: &str, is_moving: bool) -> bool {
        source.contains("../")
            || self.marks.iter().any(|mark| source.contains(mark))
            || is_moving && source.contains("](")
    }

    /// Likewise for one need.
    pub fn may_affect(&self, need: &PathNeed, is_moving: bool) -> bool {
        need.path.split('/').any(|name| self.names.contains(name) || is_moving && name == "..")
            || is_moving && need.place == Place::Link && need.anchor == Anchor::None
    }
}
