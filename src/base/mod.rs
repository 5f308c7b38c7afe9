//! Basic utilities for all other modules: errors, limits, paths, text, threads and
//! platform-specific code.

pub mod cache;
pub mod diagnostic;
pub mod edit_summary;
pub mod error;
pub mod limits;
pub mod parallel;
pub mod paths;
pub mod platform;
pub mod program;
pub mod progress;
pub mod secrets;
pub mod text;
