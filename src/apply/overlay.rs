//! Renaming a folder on a container's overlay file system, which refuses to rename a folder that is
//! part of the container image. The files in such a folder can still be renamed or deleted.

use std::io::{self, ErrorKind};
use std::path::Path;

use crate::base::platform;

#[derive(PartialEq)]
pub enum Rename {
    Done,
    /// The folder is unchanged. The caller must deal with its files one by one.
    Refused,
}

/// Renames the folder `from` to `to`, which must not exist.
pub fn rename_folder(from: &Path, to: &Path) -> io::Result<Rename> {
    match platform::rename_new(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => Ok(Rename::Refused),
        other => other.map(|()| Rename::Done),
    }
}
