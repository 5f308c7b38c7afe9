//! The library behind the `skill` command. This API is not stable.
//!
//! Each module below may use only the modules that are listed above it. The book's architecture
//! chapter says what each module does.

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
