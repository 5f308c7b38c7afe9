//! Which files of a plan no diff may show.

use std::path::Path;

use foldhash::HashMap;

use super::Plan;
use crate::base::{paths, secrets};
use crate::files::Node;
use crate::view::{GitIgnored, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privacy {
    Credentials,
    GitIgnored,
}

impl Plan {
    /// The changed paths whose diff would print a whole private file, since it is deleted, copied or restored. The few
    /// lines around an edit are shown, with their secrets masked.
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
