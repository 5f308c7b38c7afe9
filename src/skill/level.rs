//! A skill's level (1, 2 or 3), which depends on whether the skill has reference files or scripts.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::base::paths;
use crate::files::Tree;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The skill has only a SKILL.md.
    One = 1,
    /// The skill also has reference files.
    Two = 2,
    /// The skill also has scripts.
    Three = 3,
}

/// The subfolders that raise a skill's level if they contain a file: scripts make it level 3, and
/// reference files make it level 2. We put reference files in `references/`, but other authors also
/// use `reference/` and `examples/`.
const FOLDERS: [(&str, Level); 4] = [
    ("scripts", Level::Three),
    ("references", Level::Two),
    ("reference", Level::Two),
    ("examples", Level::Two),
];

impl Level {
    /// Returns the level of the skill in `folder`.
    pub fn of(tree: Tree, folder: &Path) -> Self {
        Self::among(tree, folder, &tree.children(folder))
    }

    /// Like [`Self::of`], for a caller that has already listed the `children` of `folder`.
    pub fn among<'a>(
        tree: Tree,
        folder: &Path,
        children: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Self {
        let with_inner = children.into_iter().flat_map(|child| {
            let counts = FOLDERS.iter().any(|(name, _)| child.ends_with(name));
            counts.then(|| tree.children(child)).into_iter().flatten().chain([child.clone()])
        });
        Self::of_files(
            with_inner.filter_map(|path| Some(paths::slashed(path.strip_prefix(folder).ok()?))),
        )
    }

    /// Returns the level of a skill with these files. The `paths` are relative to the skill's
    /// folder.
    pub fn of_files(paths: impl Iterator<Item = impl AsRef<str>>) -> Self {
        paths.filter_map(|path| Self::given_by(path.as_ref())).max().unwrap_or(Self::One)
    }

    fn given_by(path: &str) -> Option<Self> {
        if let Some((folder, name)) = path.split_once('/') {
            return FOLDERS
                .iter()
                .find(|(known, _)| *known == folder && !name.starts_with('.'))
                .map(|(_, level)| *level);
        }
        let upper = path.to_ascii_uppercase();
        let is_other = [".", "SKILL.", "README", "LICENSE", "CHANGELOG"]
            .iter()
            .any(|prefix| upper.starts_with(prefix));
        (path.ends_with(".md") && !is_other).then_some(Self::Two)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (*self as u8).fmt(f)
    }
}
