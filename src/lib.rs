//! The library behind the `skill` command. This API is not stable.
//!
//! Each module uses only those above it in this list. The book's architecture page has the code map.

pub mod base;

pub mod agents;

pub mod syntax;

pub mod files;

pub mod skill;

pub mod view;

pub mod plan;

pub mod relocate;

pub mod template;

pub mod check;

pub mod ops;

pub mod client;

pub mod apply;

pub mod ui;

pub mod cli;
