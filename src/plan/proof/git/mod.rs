//! Checks that a move never weakens a file's protection in git. Protection here means being
//! git-ignored, or passing through a filter such as git-crypt. A moved file keeps the protection of
//! its old path, and also gets the protection of its new path.
//!
//! There is one exception. A file that git would commit stays committable when the file moves
//! within one repository, even if an ignore rule matches the new path. The same goes for files that
//! the plan adds to that skill.

pub mod arrivals;
pub mod filters;
mod ignore_lines;
pub mod ignores;

use std::path::Path;
use std::sync::Arc;

use super::{MovedFile, Repair, Sides, mark};
use crate::base::{paths, text};
use crate::files::Node;
use crate::files::git::Repository;

/// The source repository and the destination repository of a moved file.
struct Route {
    source: Arc<Repository>,
    target: Arc<Repository>,
    kind: RouteKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RouteKind {
    WithinRepository,
    /// The file enters a repository from outside. A project folder counts as a repository even
    /// before `git init` is run.
    IntoRepository,
    /// The destination is not in any repository, as with most personal skills. The file still keeps
    /// its ignore rules and filters, because the file may later move into a repository.
    OutOfGit,
}

/// A line to add to a `.gitignore` or `.gitattributes` file.
struct NewLine {
    /// The number of the existing line to insert after, counting from 1. `None` appends the new
    /// line to the file.
    after: Option<usize>,
    text: String,
}

impl Sides<'_> {
    fn route(&self, carried: &MovedFile) -> Route {
        let (source, target) =
            (self.before.repository_of(&carried.real), self.before.repository_of(&carried.to));
        let kind = if source.top == target.top {
            RouteKind::WithinRepository
        } else if target.exists()
            || self.plan.root.is_confined && target.top == self.plan.root.folder
        {
            RouteKind::IntoRepository
        } else {
            RouteKind::OutOfGit
        };
        Route { source, target, kind }
    }

    /// Returns a hash for the undo journal. The hash records that the move gave `file` this
    /// `protection` (an ignore rule or a filter). An undo may remove a protection that has such a
    /// record, but keeps any protection that the user added later.
    fn mark_of_gain(&self, protection: &str, file: &Path) -> String {
        mark(protection, &paths::slashed(&paths::relative(file, &self.plan.root.folder)))
    }

    fn undoes_gain(&self, protection: &str, file: &Path) -> bool {
        self.plan
            .intent
            .undo()
            .is_some_and(|undo| undo.known_rules.contains(&self.mark_of_gain(protection, file)))
    }

    /// Returns a repair that adds `lines` to the file at `path`, creating the file if needed.
    fn with_lines(&self, path: &Path, lines: &[NewLine]) -> Option<Repair> {
        let (bytes, mode) = match (self.after.tree.node(path).ok()?, Node::text("")) {
            (Node::File { bytes, mode }, _) | (Node::Absent, Node::File { bytes, mode }) => {
                (bytes, mode)
            }
            _ => return None,
        };
        let newline = text::newline(&String::from_utf8_lossy(&bytes));
        let add_lines_after = |number: Option<usize>, edited: &mut Vec<u8>| {
            for line in lines.iter().filter(|line| line.after == number) {
                if edited.last().is_some_and(|last| *last != b'\n') {
                    edited.extend(newline.bytes());
                }
                edited.extend(line.text.bytes().chain(newline.bytes()));
            }
        };
        let has_inner_lines = lines.iter().any(|line| line.after.is_some());
        let mut edited = vec![];
        for (index, line) in bytes.split_inclusive(|byte| *byte == b'\n').enumerate() {
            edited.extend(line);
            if has_inner_lines {
                add_lines_after(Some(index + 1), &mut edited);
            }
        }
        add_lines_after(None, &mut edited);
        let node = Node::File { bytes: edited.into(), mode };
        Some(Repair { path: path.into(), node, edits: (lines.len(), "rule") })
    }
}
