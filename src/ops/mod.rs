//! A planner for each operation. Planners neither write nor print.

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
