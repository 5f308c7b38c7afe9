//! What must follow when a command or skill moves or changes its name: links, paths, uses of the name, settings
//! and git's ignore rules. `migrate` and `rename` share it.
//!
//! It works in two steps. [`Survey::obstacles`] says which relocations cannot be followed; [`Survey::follow`] then
//! plans the edits for those that go ahead.

mod document;
mod git;
mod grants;
mod mentions;
mod mover;
mod references;
mod relink;
mod rules;
mod settings;
mod uses;

use std::path::PathBuf;

pub use self::git::{ignored_by_accident, keep_ignored};
pub use self::mover::{Followed, Follower};
pub use self::references::Survey;
pub use self::relink::relink;
use crate::base::diagnostic::Diagnostic;
use crate::view::names::Claim;

/// One command or skill that moves, changes its name, or both.
#[derive(Clone, Debug)]
pub struct Relocation {
    /// Its place in the view.
    pub entry: usize,
    /// The folder of commands or skills that it is in.
    pub tree: PathBuf,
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
}

/// Why a relocation cannot be followed.
#[derive(Debug)]
pub struct Obstacle {
    /// A position among the relocations.
    pub relocation: usize,
    /// Its message completes "left `/name` where it is: ".
    pub diagnostic: Diagnostic,
    pub kind: ObstacleKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObstacleKind {
    /// Something needs the source at its path.
    NeedsSource,
    /// Something would change, and the user may accept that.
    Change,
    /// A denial would be lifted, or something switched on. That is never done.
    Unsafe,
}
