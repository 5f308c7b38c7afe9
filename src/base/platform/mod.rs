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

/// By default glibc grows each thread's heap a page at a time, with a system call that stalls the other threads.
pub fn grow_heap_in_large_steps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and glibc locks what it changes.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 32 << 20);
    }
}

pub const HAS_RUN_BITS: bool = cfg!(unix);

/// Windows refuses while any program has a file open in the folder, as a virus scanner has each new one.
pub const RENAMES_FULL_FOLDERS: bool = cfg!(unix);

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

/// Whether the usual file system finds a name in any letter case.
pub const MAY_IGNORE_CASE: bool = cfg!(any(windows, target_os = "macos"));
