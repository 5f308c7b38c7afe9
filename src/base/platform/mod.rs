//! Code that differs between operating systems. All other modules are platform-independent.
#![allow(clippy::disallowed_methods)]

pub use os::*;

/// A file's metadata other than its mode: owner, group and extended attributes.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Attributes {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<u32>,
    /// The name and value of each extended attribute, including access control lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extended: Vec<(String, Vec<u8>)>,
}

/// Turns an "unsupported" error into success. Some network file systems cannot flush or lock a
/// file, and that must not count as a failed write.
pub fn unless_unsupported(result: std::io::Result<()>) -> std::io::Result<()> {
    use std::io::ErrorKind::{InvalidInput, Unsupported};
    match result {
        Err(error)
            if [Unsupported, InvalidInput].contains(&error.kind())
                || error.raw_os_error().is_some_and(|code| UNSUPPORTED.contains(&code)) =>
        {
            Ok(())
        }
        other => other,
    }
}

/// Tells glibc to grow the heap by 32 MB at a time, for speed. By default glibc grows each thread's
/// heap in small steps, and each step is a system call that stalls the other threads.
pub fn grow_heap_in_large_steps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes no pointer, and glibc locks the allocator state that it changes.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 32 << 20);
    }
}

/// Whether files have an executable bit on this platform.
pub const HAS_EXECUTABLE_BITS: bool = cfg!(unix);

/// Whether renaming a folder that contains files is reliable. Windows refuses the rename while any
/// program has one of the files open, and virus scanners open every new file.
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

/// Whether this platform's default file system ignores letter case in file names.
pub const MAY_IGNORE_CASE: bool = cfg!(any(windows, target_os = "macos"));
