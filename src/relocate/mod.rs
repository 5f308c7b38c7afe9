//! The mover: plans the move or rename of commands and skills, and updates all references to them.
//!
//! Every command that moves a skill uses this module. The caller describes each move as a
//! [`Relocation`], and then takes three steps:
//!
//! 1. [`Mover::new`] reads every file that could refer to a moved file.
//! 2. [`Mover::holds`] reports the relocations that would break a reference it cannot update.
//! 3. [`Mover::plan`] adds the remaining moves, and the edits to references, to a plan.
//!
//! # Example
//!
//! The skill `deploy` is renamed to `ship`:
//!
//! | Reference     | Before                        | After                      | Module     |
//! |---------------|-------------------------------|----------------------------|------------|
//! | Markdown link | `[a](../deploy/SKILL.md)`     | `[a](../ship/SKILL.md)`    | `relink`   |
//! | path in text  | `.claude/skills/deploy`       | `.claude/skills/ship`      | `mentions` |
//! | slash name    | `Run /deploy`                 | `Run /ship`                | `uses`     |
//! | plugin list   | `"./skills/deploy"`           | `"./skills/ship"`          | `lists`    |
//!
//! If a script such as `release.sh` contains the old path, the rename is held (left undone until
//! the user decides), because the mover cannot tell what a program does with a path. The mover does
//! not update permission rules in settings files, or `.gitignore`. The checks in `plan::proof` do
//! that afterwards.

mod document;
mod expression;
mod history;
mod lists;
mod mentions;
mod mover;
mod needs;
mod parts;
mod path_lists;
mod permission_rules;
mod programs;
mod references;
mod relink;
mod removal;
mod rewriter;
pub mod sections;
#[cfg(test)]
mod tests;
mod uses;

use std::path::PathBuf;
use std::sync::Arc;

pub use self::mover::{Moved, NewText};
pub use self::needs::SiteMove;
pub use self::references::Mover;
pub use self::relink::relinked;
use crate::base::paths;
use crate::view::Scope;
use crate::view::names::Claim;
use crate::view::permissions::PathMove;

/// One command or skill that moves, changes its name, or both.
#[derive(Clone, Debug)]
pub struct Relocation {
    /// The index of the command or skill in the view's `entries`. `None` if the view does not list
    /// it.
    pub entry: Option<usize>,
    pub scope: Arc<Scope>,
    /// The destination scope, if the command or skill moves to a different scope.
    pub new_scope: Option<Arc<Scope>>,
    /// The `commands` or `skills` folder that contains the command or skill before the move.
    pub source_folder: PathBuf,
    /// The (old path, new path) of each file and folder that moves. A folder comes before the files
    /// inside it.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// Whether the original files stay in place, as with `--keep`. If so, paths to the original
    /// files need no update.
    pub keeps_source: bool,
    /// Whether a command becomes a skill.
    pub changes_kind: bool,
    pub before: Claim,
    pub after: Claim,
    /// The (old name, new name) of each slash name that stops working. The mover replaces the old
    /// name wherever text uses it.
    pub renames: Vec<(String, String)>,
}

impl Relocation {
    fn changes_names(&self) -> bool {
        !self.before.names().eq(self.after.names())
    }

    fn path_move(&self) -> Option<PathMove> {
        let ((from, to), inside) = self.moves.split_first()?;
        let files = inside.iter().map(|(file, _)| paths::relative(file, from)).collect();
        Some(PathMove {
            from: from.clone(),
            to: to.clone(),
            files,
            changes_scope: self.new_scope.is_some(),
        })
    }
}
