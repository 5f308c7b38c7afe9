//! The platform-specific code for Windows.

use std::fs::{File, Metadata, OpenOptions};
use std::os::windows::fs::{FileTypeExt, MetadataExt, symlink_dir, symlink_file};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Attributes;
pub use super::look_then_rename as rename_new;

/// The Windows error codes for an unsupported operation: `ERROR_INVALID_FUNCTION` and
/// `ERROR_NOT_SUPPORTED`.
pub const UNSUPPORTED: [i32; 2] = [1, 50];

const PRIVILEGE_NOT_HELD: i32 = 1314;

pub const MANAGED_FOLDER: &str = r"C:\Program Files\ClaudeCode";

pub fn default_mode(_executable: bool) -> u32 {
    0o666
}

/// Converts the read-only attribute into a Unix mode. Folders always count as writable, because on
/// a folder Windows uses that attribute only to mark a custom icon.
pub fn mode(metadata: &Metadata) -> u32 {
    if metadata.permissions().readonly() && !metadata.is_dir() { 0o444 } else { 0o666 }
}

/// Resolves `path`, and removes the `\\?\` prefix that Windows adds. In a path with that prefix,
/// Windows does not interpret `/` or `..`.
pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    Ok(match real.to_str().and_then(|text| text.strip_prefix(r"\\?\")) {
        Some(text) => text
            .strip_prefix("UNC")
            .map_or_else(|| text.into(), |share| format!(r"\{share}").into()),
        None => real,
    })
}

/// Always false: Windows reports a mount point as a symlink, and symlinks are handled separately.
pub fn is_mount_point(_folder: &Path) -> bool {
    false
}

pub fn is_surely_removable(_path: &Path) -> bool {
    false
}

pub fn identity(metadata: &Metadata) -> String {
    metadata.creation_time().to_string()
}

pub fn create_file(path: &Path, mode: u32) -> io::Result<File> {
    let file = OpenOptions::new().write(true).create_new(true).open(path)?;
    if mode & 0o200 == 0 {
        let mut permissions = file.metadata()?.permissions();
        permissions.set_readonly(true);
        file.set_permissions(permissions)?;
    }
    Ok(file)
}

pub fn create_folder(path: &Path, _mode: u32) -> io::Result<()> {
    fs::create_dir(path)
}

/// Returns no attributes. On Windows a new file inherits its folder's permissions, so there is
/// nothing to copy.
pub fn attributes(_path: &Path) -> Attributes {
    Attributes::default()
}

pub fn set_attributes(_path: &Path, _attributes: &Attributes, _mode: u32) -> io::Result<()> {
    Ok(())
}

pub fn why_irreplaceable(_metadata: &Metadata) -> Option<&'static str> {
    None
}

/// Returns a fingerprint that tells the file at `path` from any copy. The fingerprint uses the file
/// index, because on Windows an archive can restore the creation time but not the index.
pub fn seal(path: &Path) -> io::Result<String> {
    let facts = winapi_util::file::information(File::open(path)?)?;
    Ok(format!("{}-{}", facts.file_index(), facts.last_write_time().unwrap_or_default()))
}

pub fn create_symlink(path: &Path, target: &Path, to_folder: bool) -> io::Result<()> {
    let target: PathBuf = target.components().collect();
    let made = if to_folder { symlink_dir(target, path) } else { symlink_file(target, path) };
    let unsupported = |why| Err(io::Error::new(io::ErrorKind::Unsupported, why));
    match made {
        Err(error) if error.raw_os_error() == Some(PRIVILEGE_NOT_HELD) => {
            unsupported("Windows allows symlinks only in Developer Mode")
        }
        // Under Wine, the call reports success without creating the symlink.
        Ok(()) if !path.is_symlink() => unsupported("this system cannot create symlinks"),
        other => other,
    }
}

pub fn remove_file_or_link(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.file_type().is_symlink_dir() {
        fs::remove_dir(path)
    } else {
        fs::remove_file(path)
    }
}

/// Flushes the files in `paths` to the disk. Read-only files are skipped, because Windows can flush
/// only a file that is open for writing. Folders are skipped, because the file system's own journal
/// protects their changes.
pub fn sync(paths: &[&Path], _anchors: &[&Path]) -> io::Result<()> {
    let writable = |path: &&&Path| {
        path.metadata()
            .is_ok_and(|metadata| metadata.is_file() && !metadata.permissions().readonly())
    };
    paths.iter().filter(writable).try_for_each(|path| {
        super::unless_unsupported(OpenOptions::new().write(true).open(path)?.sync_all())
    })
}

/// Makes `command` start in its own process group. Ctrl-C then reaches only our process, which
/// stops the child with [`end_group`].
pub fn in_own_group(command: &mut std::process::Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
}

/// Kills `child` and all its descendants. Killing only `child` is not enough, because a `.cmd`
/// wrapper runs the real program as a child process.
pub fn end_group(child: &mut std::process::Child) {
    _ = std::process::Command::new("taskkill")
        .args(["/F", "/T", "/PID", &child.id().to_string()])
        .output();
    _ = child.kill();
}
