//! The library behind the `skill` command. Every command takes the same steps: find, parse, plan, then show or apply.
//!
//! The book's architecture page has the code map and the invariants. This API is not stable.

pub mod apply;
pub mod check;
pub mod cli;
pub mod diagnostic;
pub mod error;
pub mod follow;
pub mod limits;
pub mod list;
pub mod migrate;
pub mod model;
pub mod package;
pub mod parallel;
pub mod paths;
pub mod plan;
pub mod platform;
pub mod progress;
pub mod rename;
pub mod scaffold;
pub mod share;
pub mod syntax;
pub mod template;
pub mod ui;
pub mod upgrade;
pub mod workspace;
