//! A fast check that rules out the paths which a move cannot affect. Resolving every path in a
//! repository would be too slow.

use std::path::Path;

use foldhash::HashSet;

use super::{Anchor, PathNeed, Place};
use crate::base::paths;

/// The names of the command files and skill folders that are moved or removed, and the names of
/// their parent folders, such as `commands`.
#[derive(Default)]
pub struct MovingNames {
    names: HashSet<String>,
    /// Substrings that suggest a path through one of the parent folders, such as `commands/`.
    marks: Vec<String>,
}

impl MovingNames {
    /// Records that `path` is moved or removed. `folder` is the `commands` or `skills` folder that
    /// contains `path`.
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

    /// Whether the file with the text `source` may contain a path that the move affects.
    /// `is_moving` is true if that file itself moves. Valid only if the file stays in its scope.
    pub fn may_be_in(&self, source: &str, is_moving: bool) -> bool {
        source.contains("../")
            || self.marks.iter().any(|mark| source.contains(mark))
            || is_moving && source.contains("](")
    }

    /// Whether the move may affect `need`. `is_moving` is true if the file that contains `need`
    /// moves.
    pub fn may_affect(&self, need: &PathNeed, is_moving: bool) -> bool {
        need.path.split('/').any(|name| self.names.contains(name) || is_moving && name == "..")
            || is_moving && need.place == Place::Link && need.anchor == Anchor::None
    }
}
