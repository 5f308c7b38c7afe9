//! Read-only access to files, and to what git knows about them.

mod changes;
pub mod git;
mod node;
pub mod pattern;
mod root;
mod text_file;
mod tree;
mod walk;

pub use self::changes::{Change, Changes};
pub use self::node::Node;
pub use self::pattern::{PathPattern, PatternList};
pub use self::root::{JOURNAL, Root};
pub use self::text_file::{TextFile, Unreadable};
pub use self::tree::{FileKind, Tree};
pub use self::walk::Walk;
