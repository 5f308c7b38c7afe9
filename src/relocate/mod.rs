//! The one mover. When pages move or change their names, it plans the moves and keeps true all that refers to them:
//! links, paths, uses of the name and grants. Settings and git's rules follow through the proof.
//!
//! [`Mover::holds`] says which relocations would break a reference; [`Mover::plan`] then plans those that go ahead.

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
    /// Its position in the view, if it loads.
    pub entry: Option<usize>,
    pub scope: Arc<Scope>,
    /// Where it goes, if that is another scope.
    pub new_scope: Option<Arc<Scope>>,
    /// The folder of commands or skills that it is in.
    pub source_folder: PathBuf,
    /// Each file and folder that moves, parents first, from and to.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// The source stays, so what points at it stays true.
    pub keeps_source: bool,
    /// A command becomes a skill.
    pub changes_kind: bool,
    pub before: Claim,
    pub after: Claim,
    /// Slash names that stop working, each with the one that takes its place in text.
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
