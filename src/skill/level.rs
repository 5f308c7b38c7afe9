//! The three levels of a skill, which are read from its files.

use std::fmt;
use std::path::Path;

use crate::base::paths;
use crate::files::Tree;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// SKILL.md alone.
    One = 1,
    /// Also reference material.
    Two = 2,
    /// Also scripts.
    Three = 3,
}

impl Level {
    /// The level of the skill in `folder`.
    pub fn of(tree: Tree, folder: &Path) -> Self {
        if Self::has_scripts(tree, folder) {
            Self::Three
        } else if Self::has_references(tree, folder) {
            Self::Two
        } else {
            Self::One
        }
    }

    fn has_scripts(tree: Tree, folder: &Path) -> bool {
        visible_names(tree, &folder.join("scripts")).next().is_some()
    }

    /// Skills that others made also keep such material in `reference/`, `examples/` or beside SKILL.md.
    fn has_references(tree: Tree, folder: &Path) -> bool {
        let is_material = |name: String| {
            let upper = name.to_ascii_uppercase();
            name.ends_with(".md")
                && !["SKILL.", "README", "LICENSE", "CHANGELOG"].iter().any(|it| upper.starts_with(it))
        };
        ["references", "reference", "examples"]
            .iter()
            .any(|name| visible_names(tree, &folder.join(name)).next().is_some())
            || visible_names(tree, folder).any(is_material)
    }
}

fn visible_names(tree: Tree, folder: &Path) -> impl Iterator<Item = String> + use<> {
    let names = tree.children(folder).into_iter().map(|it| paths::file_name(&it).to_owned());
    names.filter(|name| !name.starts_with('.'))
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (*self as u8).fmt(f)
    }
}
