//! Finds the files in a plan whose content must not be printed in a diff.

use std::path::Path;

use foldhash::HashMap;

use super::Plan;
use crate::base::{paths, secrets};
use crate::files::Node;
use crate::view::{GitIgnored, Workspace};

/// The reason why a diff must not print a file's content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privacy {
    Credentials,
    GitIgnored,
}

impl Plan {
    /// Returns the changed paths whose content a diff must not print, because the file is
    /// git-ignored or contains credentials.
    ///
    /// Only deleted, copied and restored files are returned, since a diff prints those in full. For
    /// an edited file, a diff shows just a few lines and masks any secrets in them.
    pub fn private_files(&self, workspace: &Workspace) -> HashMap<&Path, Privacy> {
        let (mut ignored, mut private_files) = (GitIgnored::new(workspace), HashMap::default());
        for (path, change) in self.changes.iter() {
            let origin = self.intent.origins.get(path);
            let (source, bytes) = match (&change.before, &change.after, origin) {
                (Node::File { .. }, Node::File { .. }, _) => continue,
                (Node::File { bytes, .. }, ..) => (path, bytes),
                (_, Node::File { bytes, .. }, Some(origin)) => (origin, bytes),
                (_, Node::File { bytes, .. }, None) if self.intent.is_undo() => (path, bytes),
                _ => continue,
            };
            let is_renamed =
                origin.is_some_and(|origin| self.planned(origin) == Some(&Node::Absent));
            if secrets::is_credentials_file(&paths::slashed(&paths::in_skill(source)), bytes) {
                private_files.insert(path.as_path(), Privacy::Credentials);
            } else if !is_renamed && ignored.may_contain(&workspace.tree.real(source)) {
                private_files.insert(path.as_path(), Privacy::GitIgnored);
            }
        }
        private_files
    }
}
