//! The bounds within which an operation may write.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::Tree;
use crate::base::paths;

/// The journal's folder, inside a `.claude`.
pub const JOURNAL: &str = ".skill-journal";

/// Where a plan may write, and where it is recorded.
#[derive(Clone, Debug)]
pub struct Root {
    /// The files as they are before any plan.
    pub tree: Tree<'static>,
    pub folder: PathBuf,
    pub journal: PathBuf,
    /// Whether every change must lie inside `folder`. Links in the personal scope are the user's own, and lead out.
    pub is_confined: bool,
    /// The agents' folders in the home, which a move between scopes changes as well.
    pub personal: Vec<PathBuf>,
    /// Whether changes may lie in those too.
    pub reaches_personal: bool,
    /// The personal scope's own journal.
    pub personal_journal: Option<PathBuf>,
}

impl Root {
    /// The personal scope, if this is a project.
    pub fn personal_root(&self) -> Option<Self> {
        let journal = self.personal_journal.clone().filter(|_| self.is_confined)?;
        let folder = paths::parent(&journal).to_owned();
        Some(Self { folder, journal, is_confined: false, reaches_personal: false, ..self.clone() })
    }

    /// Whether taking the locks makes `folder`, so that a plan need not.
    pub fn provides(&self, folder: &Path) -> bool {
        let personal = self.personal_journal.iter().filter(|_| self.reaches_personal);
        personal.chain([&self.journal]).any(|journal| journal.starts_with(folder))
            && !self.tree.is_occupied(folder)
    }

    /// Whether a change to `path` is out of bounds: outside a project, in `.git`, or in the journal.
    pub fn forbids(&self, path: &Path) -> bool {
        let personal =
            self.personal.iter().filter(|_| self.reaches_personal).find(|it| path.starts_with(it));
        let inside =
            path.strip_prefix(personal.and_then(|it| it.parent()).unwrap_or(&self.folder)).ok();
        let below =
            inside.map_or_else(|| paths::relative(path, &self.folder).into(), Cow::Borrowed);
        // Windows ignores trailing dots and spaces, and has short names.
        let is_off_limits = |name: &std::ffi::OsStr| {
            let name = name.to_string_lossy();
            [".git", "git~1", JOURNAL]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(name.trim_end_matches(['.', ' '])))
        };
        self.is_confined && inside.is_none_or(|it| it.as_os_str().is_empty())
            || below.iter().any(is_off_limits)
    }
}
