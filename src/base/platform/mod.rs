//! The only code that differs between operating systems.
#![allow(clippy::disallowed_methods)]

pub use os::*;

/// What a file has besides its content and mode.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Attributes {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<u32>,
    /// Extended attributes, access lists among them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extended: Vec<(String, Vec<u8>)>,
}

/// A network share may not offer a flush or a lock. That is no failed write.
pub fn unless_unsupported(result: std::io::Result<()>) -> std::io::Result<()> {
    use std::io::ErrorKind::{InvalidInput, Unsupported};
    match result {
        Err(error)
            if [Unsupported, InvalidInput].contains(&error.kind())
                || error.raw_os_error().is_some_and(|it| UNSUPPORTED.contains(&it)) =>
        {
            Ok(())
        }
        other => other,
    }
}

pub const HAS_RUN_BITS: bool = cfg!(unix);

#[cfg(unix)]
#[path = "unix.rs"]
mod os;

#[cfg(windows)]
#[path = "windows.rs"]
mod os;

#[doc(hidden)]
pub fn look_then_rename(from: &std::path::Path, to: &std::path::Path) -> std::io::Result<()> {
    if to.symlink_metadata().is_ok() {
        return Err(std::io::ErrorKind::AlreadyExists.into());
    }
    std::fs::rename(from, to)
}
