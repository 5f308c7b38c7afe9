//! Tells whether git ignores a file, using the ignore rules of the repository that contains the
//! file.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Workspace;
use crate::files::git::{IgnoreRule, Ignores};

/// Answers whether files are git-ignored. It caches the ignore files that it reads, so reuse one
/// value for many files.
pub struct GitIgnored<'a> {
    workspace: &'a Workspace<'a>,
    /// The ignore rules of each repository, keyed by the repository's root folder.
    repositories: HashMap<PathBuf, Ignores<'a>>,
}

impl<'a> GitIgnored<'a> {
    pub fn new(workspace: &'a Workspace<'a>) -> Self {
        Self { workspace, repositories: HashMap::default() }
    }

    /// The ignore rules of the repository that contains `path`.
    pub fn around(&mut self, path: &Path) -> &mut Ignores<'a> {
        let repository = self.workspace.repository_of(path);
        self.repositories
            .entry(repository.top.clone())
            .or_insert_with(|| Ignores::new(self.workspace.tree, repository))
    }

    /// The ignore rule that keeps `file` out of commits. `None` for a tracked file, because ignore
    /// rules do not apply to tracked files.
    pub fn rule_for(&mut self, file: &Path) -> Option<IgnoreRule> {
        self.around(file).keeping_out(file)
    }

    pub fn contains(&mut self, file: &Path) -> bool {
        self.rule_for(file).is_some()
    }

    /// Whether `file` may be git-ignored: like [`Self::contains`], but also true if running git
    /// failed.
    pub fn may_contain(&mut self, file: &Path) -> bool {
        self.contains(file) || self.around(file).repository.failure().is_some()
    }
}
