//! Protection only grows: a file that moves gets the stricter of what it had from git and what its destination says.
//!
//! There is one exception. Text that git would commit stays committable while it moves within one repository, and so do
//! the files that we add to its skill.

pub mod arrivals;
pub mod filters;
mod ignore_lines;
pub mod ignores;

use std::path::Path;
use std::sync::Arc;

use super::{Carried, Repair, Sides, mark};
use crate::base::{paths, text};
use crate::files::Node;
use crate::files::git::Repository;

/// The repositories that a file leaves and enters.
struct Route {
    source: Arc<Repository>,
    target: Arc<Repository>,
    kind: RouteKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RouteKind {
    WithinRepository,
    /// A project counts as a repository even before `git init`.
    IntoRepository,
    /// Nothing commits the file there. It keeps its protection all the same, since it may move on.
    OutOfGit,
}

/// A line for a `.gitignore` or a `.gitattributes`.
struct NewLine {
    /// The number of the line that it follows. `None` puts it at the end.
    after: Option<usize>,
    text: String,
}

impl Sides<'_> {
    fn route(&self, carried: &Carried) -> Route {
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

    /// Records in the journal that `file` gained its `protection` from the move itself. An undo may take that away again,
    /// whereas it keeps a protection that the user added later.
    fn mark_of_gain(&self, protection: &str, file: &Path) -> String {
        mark(protection, &paths::slashed(&paths::relative(file, &self.plan.root.folder)))
    }

    fn undoes_gain(&self, protection: &str, file: &Path) -> bool {
        self.plan
            .intent
            .undo()
            .is_some_and(|undo| undo.known_rules.contains(&self.mark_of_gain(protection, file)))
    }

    /// The file at `path` in the planned tree, with `lines` added.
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
