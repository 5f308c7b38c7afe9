//! Running the user's own Claude Code on a scratch copy, to see what it really does.
//!
//! This is the one module besides `apply` that writes, and it writes only to a temporary folder.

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
