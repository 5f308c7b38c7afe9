//! Which files git ignores, in whichever repository each one lies.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Workspace;
use crate::files::git::{IgnoreRule, Ignores};

/// It remembers the ignore files that it has read, so keep one for many questions.
pub struct GitIgnored<'a> {
    workspace: &'a Workspace<'a>,
    /// By the top of their repository.
    repositories: HashMap<PathBuf, Ignores<'a>>,
}

impl<'a> GitIgnored<'a> {
    pub fn new(workspace: &'a Workspace<'a>) -> Self {
        Self { workspace, repositories: HashMap::default() }
    }

    /// The rules of the repository that contains `path`.
    pub fn around(&mut self, path: &Path) -> &mut Ignores<'a> {
        let repository = self.workspace.repository_of(path);
        self.repositories
            .entry(repository.top.clone())
            .or_insert_with(|| Ignores::new(self.workspace.tree, repository))
    }

    /// The rule that keeps `file` out of a commit. A tracked file has none.
    pub fn rule_for(&mut self, file: &Path) -> Option<IgnoreRule> {
        self.around(file).keeping_out(file)
    }

    pub fn contains(&mut self, file: &Path) -> bool {
        self.rule_for(file).is_some()
    }

    /// Also true where git gives no answer.
    pub fn may_contain(&mut self, file: &Path) -> bool {
        self.contains(file) || self.around(file).repository.failure().is_some()
    }
}
