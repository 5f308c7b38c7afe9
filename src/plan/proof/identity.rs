//! Holds a change (leaves it for the user to decide) if the change would silently lose a file's
//! hard links or Unix group.
//!
//! Editing or moving a file replaces it with a new file. For example, if `deploy.md` has a second
//! hard link, that other path would keep the old text.

use super::{Differences, Sides};
use crate::base::diagnostic::Diagnostic;
use crate::base::parallel;
use crate::files::Node;
use crate::plan::{Hold, HoldKind};

pub fn compare(sides: &Sides) -> Differences {
    let files =
        sides.plan.changes.iter().filter(|(_, change)| matches!(change.before, Node::File { .. }));
    let holds = parallel::flat_map(files, |(path, _)| {
        let cause = sides.before.tree.why_irreplaceable(path)?;
        let diagnostic =
            Diagnostic::warning(format!("`{}` {cause}", sides.before.show(path))).file(path);
        Some((path.clone(), Hold::new(HoldKind::Irreplaceable, diagnostic)))
    });
    Differences { holds, ..Differences::default() }
}
