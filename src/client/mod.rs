//! Runs the user's own Claude Code on a temporary copy of the skills, to observe what Claude Code
//! really does.
//!
//! Besides `apply`, this is the only module that writes files, and it writes only to a temporary
//! folder.

mod copy;
pub mod guard;
pub mod live;
mod mock_server;
mod observer;
mod process;
pub mod suite;
pub mod test;
pub mod verify;

pub use self::process::{Client, interrupt};
