//! Defines which folders an operation may write to.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::Tree;
use crate::base::paths;

/// The name of the journal's folder inside `.claude`. The journal records operations for undo.
pub const JOURNAL: &str = ".skill-journal";

/// The folder in which a plan (a command's set of file changes) may write, and the journal that
/// records those changes for undo.
#[derive(Clone, Debug)]
pub struct Root {
    /// The files in their current state, with no planned changes.
    pub tree: Tree<'static>,
    pub folder: PathBuf,
    pub journal: PathBuf,
    /// Whether every change must be inside `folder`. False for the personal scope (`~/.claude`),
    /// where the user's own symlinks may point to files elsewhere.
    pub is_confined: bool,
    /// The agents' folders in the user's home, such as `~/.claude`. They are outside the project,
    /// but a plan that moves a skill between the project and the home folder must write to them.
    pub personal: Vec<PathBuf>,
    /// Whether the plan may also write to the folders in `personal`.
    pub reaches_personal: bool,
    /// The journal folder of the personal scope (`~/.claude`).
    pub personal_journal: Option<PathBuf>,
}

impl Root {
    /// If `self` is for a project, returns the corresponding [`Root`] for the user's personal
    /// folder (`~/.claude`).
    pub fn personal_root(&self) -> Option<Self> {
        let journal = self.personal_journal.clone().filter(|_| self.is_confined)?;
        let folder = paths::parent(&journal).to_owned();
        Some(Self { folder, journal, is_confined: false, reaches_personal: false, ..self.clone() })
    }

    /// Whether `folder` is missing now, but will exist before any planned change is written.
    /// Locking the undo journal creates the journal's folder and its parents, such as `.claude`, so
    /// a plan need not create them.
    pub fn provides(&self, folder: &Path) -> bool {
        let personal = self.personal_journal.iter().filter(|_| self.reaches_personal);
        personal.chain([&self.journal]).any(|journal| journal.starts_with(folder))
            && !self.tree.is_occupied(folder)
    }

    /// Whether a plan must not change `path`, because the path is outside the project, inside
    /// `.git`, or inside the journal.
    pub fn forbids(&self, path: &Path) -> bool {
        let personal = self
            .personal
            .iter()
            .filter(|_| self.reaches_personal)
            .find(|folder| path.starts_with(folder));
        let inside = path
            .strip_prefix(personal.and_then(|folder| folder.parent()).unwrap_or(&self.folder))
            .ok();
        let below =
            inside.map_or_else(|| paths::relative(path, &self.folder).into(), Cow::Borrowed);
        // A plan must never write inside `.git` or the undo journal. Check for the other spellings
        // that Windows accepts too: it ignores trailing dots and spaces, and treats the short name
        // `git~1` as `.git`.
        let is_off_limits = |name: &std::ffi::OsStr| {
            let name = name.to_string_lossy();
            [".git", "git~1", JOURNAL]
                .iter()
                .any(|reserved| reserved.eq_ignore_ascii_case(name.trim_end_matches(['.', ' '])))
        };
        self.is_confined && inside.is_none_or(|relative| relative.as_os_str().is_empty())
            || below.iter().any(is_off_limits)
    }
}
