//! One planner for each operation. A planner returns a plan, and never writes files or prints.

pub mod extract;
pub mod list;
pub mod migrate;
pub mod new;
pub mod package;
pub mod rehome;
pub mod remove;
pub mod rename;
pub mod share;
pub mod show;
pub mod upgrade;
