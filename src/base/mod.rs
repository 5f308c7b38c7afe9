//! Errors, limits, paths, text, threads, and what differs between platforms.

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
