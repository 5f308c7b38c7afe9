//! The platform-specific code for Linux and macOS.

use std::fs::{File, Metadata, OpenOptions, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use rustix::io::Errno;

pub const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

use super::Attributes;

pub const UNSUPPORTED: [i32; 3] =
    [Errno::NOTSUP.raw_os_error(), Errno::NOLCK.raw_os_error(), Errno::NOTTY.raw_os_error()];

static IS_ROOT: LazyLock<bool> = LazyLock::new(|| rustix::process::geteuid().is_root());

/// The group IDs of this process. The first is the effective group, which new files get.
static GROUPS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    [rustix::process::getegid()]
        .into_iter()
        .chain(rustix::process::getgroups().unwrap_or_default())
        .map(|group| group.as_raw())
        .collect()
});

/// The process's umask. The only way to read the umask is to set it, so we set it and then restore
/// it.
static UMASK: LazyLock<u32> = LazyLock::new(|| {
    let mask = rustix::process::umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);
    rustix::process::umask(mask);
    u64::from(mask.bits()) as u32
});

/// Returns the default mode of a new file, with the umask applied. Pass `executable` for a script
/// or a folder.
pub fn default_mode(executable: bool) -> u32 {
    (if executable { 0o777 } else { 0o666 }) & !*UMASK
}

pub fn mode(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

pub fn is_mount_point(folder: &Path) -> bool {
    // Ask Linux directly. Comparing device numbers, as below, misses a bind mount, which can have
    // the same device number as its parent folder.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
        let status = statx(CWD, folder, AtFlags::empty(), StatxFlags::empty());
        if status.is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT)) {
            return true;
        }
    }
    let device = |path: &Path| path.metadata().ok().map(|metadata| metadata.dev());
    device(folder) != device(crate::base::paths::parent(folder))
}

/// Whether deleting `path` is expected to succeed. The path must not be a mount point or have a
/// locking flag such as "immutable". If it is a folder, we must be allowed to delete its files.
pub fn is_surely_removable(path: &Path) -> bool {
    use rustix::fs::{Access, AtFlags, CWD, FileType, Mode, accessat};
    #[cfg(target_os = "linux")]
    let mode = {
        use rustix::fs::{StatxAttributes, StatxFlags, statx};
        let locks =
            StatxAttributes::IMMUTABLE | StatxAttributes::APPEND | StatxAttributes::MOUNT_ROOT;
        let status = statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::BASIC_STATS).ok();
        status
            .filter(|status| !status.stx_attributes.intersects(locks))
            .map(|status| status.stx_mode.into())
    };
    #[cfg(target_os = "macos")]
    let mode = {
        let is_unflagged =
            |metadata: &Metadata| std::os::macos::fs::MetadataExt::st_flags(metadata) == 0;
        path.symlink_metadata()
            .ok()
            .filter(is_unflagged)
            .and_then(|metadata| metadata.mode().try_into().ok())
    };
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    let mode = None;
    // In a folder with the sticky bit, only a file's owner may delete the file, so write access to
    // the folder is not enough.
    let is_open = |mode| {
        !Mode::from_raw_mode(mode).contains(Mode::SVTX)
            && accessat(
                CWD,
                path,
                Access::READ_OK | Access::WRITE_OK | Access::EXEC_OK,
                AtFlags::EACCESS,
            )
            .is_ok()
    };
    mode.is_some_and(|mode| FileType::from_raw_mode(mode) != FileType::Directory || is_open(mode))
}

/// Returns an ID made of the file's inode number and creation time. A copy of the file has a
/// different ID, even if the copy comes from an archive or a git clone.
pub fn identity(metadata: &Metadata) -> String {
    let born =
        metadata.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    format!("{}-{}", metadata.ino(), born.unwrap_or_default().as_nanos())
}

/// Creates a new file. Fails if anything exists at `path`, so it never writes through a symlink.
pub fn create_file(path: &Path, mode: u32) -> io::Result<File> {
    let file = OpenOptions::new().write(true).create_new(true).mode(mode & 0o777).open(path)?;
    if mode & !default_mode(true) != 0 {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    give_to_owner(path);
    Ok(file)
}

pub fn create_folder(path: &Path, mode: u32) -> io::Result<()> {
    fs::DirBuilder::new().mode(mode & 0o777).create(path)?;
    if mode & !default_mode(true) != 0 {
        fs::set_permissions(path, Permissions::from_mode(mode))?;
    }
    give_to_owner(path);
    Ok(())
}

/// When we run as root, gives the new file at `path` the owner and group of its folder. Otherwise
/// `sudo` would leave root-owned files in the user's project.
fn give_to_owner(path: &Path) {
    if let Some(folder) = IS_ROOT
        .then(|| path.parent()?.metadata().ok())
        .flatten()
        .filter(|folder| folder.uid() | folder.gid() != 0)
    {
        _ = std::os::unix::fs::lchown(path, Some(folder.uid()), Some(folder.gid()));
    }
}

/// Reads the attributes of `path` that a copy must be given explicitly, because a newly created
/// file would not have them by default.
pub fn attributes(path: &Path) -> Attributes {
    let Some(own) = path.symlink_metadata().ok().filter(|metadata| !metadata.is_symlink()) else {
        return Attributes::default();
    };
    // Skip `security.*` attributes, such as SELinux labels. The system sets them on new files.
    let names = xattr::list(path)
        .into_iter()
        .flatten()
        .filter_map(|name| name.into_string().ok())
        .filter(|name| !name.starts_with("security."));
    Attributes {
        owner: Some(own.uid()).filter(|owner| *IS_ROOT && *owner != 0),
        group: Some(own.gid())
            .filter(|group| *group != GROUPS[0] && (*IS_ROOT || GROUPS.contains(group))),
        extended: names
            .filter_map(|name| Some((xattr::get(path, &name).ok()??, name)))
            .map(|(value, name)| (name, value))
            .collect(),
    }
}

/// Sets `attributes` on the new file or folder at `path`, and leaves its permissions at `mode`.
pub fn set_attributes(path: &Path, attributes: &Attributes, mode: u32) -> io::Result<()> {
    if *attributes == Attributes::default() {
        return Ok(());
    }
    // Make the file writable for now, because setting extended attributes needs write permission.
    // The real mode is set last, because changing the owner clears the setuid and setgid bits.
    fs::set_permissions(path, Permissions::from_mode(mode | 0o200))?;
    for (name, value) in &attributes.extended {
        super::unless_unsupported(xattr::set(path, name, value))?;
    }
    super::unless_unsupported(std::os::unix::fs::lchown(path, attributes.owner, attributes.group))?;
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Returns the reason why replacing the file with a new file would lose something, such as its hard
/// links. The caller prints the reason after the file's name, as in "a.md has other hard links".
pub fn why_irreplaceable(metadata: &Metadata) -> Option<&'static str> {
    // A replacement file cannot be given a group that the user is not in. That matters only if the
    // group's permissions on the file differ from everyone else's.
    let has_rights = (metadata.mode() >> 3) & 0o7 != metadata.mode() & 0o7;
    if metadata.nlink() > 1 {
        Some("has other hard links, which would not get the change")
    } else {
        (has_rights && !*IS_ROOT && !GROUPS.contains(&metadata.gid())).then_some(
            "belongs to a group that you are not in, so a rewritten file would lose that group",
        )
    }
}

/// Returns a fingerprint that distinguishes the file at `path` from any copy, such as one from a
/// git clone or an archive. The undo journal uses it to check that its files were written on this
/// computer. The fingerprint stays the same only while the file is not modified.
pub fn seal(path: &Path) -> io::Result<String> {
    let metadata = path.symlink_metadata()?;
    Ok(
        match metadata
            .created()
            .ok()
            .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
        {
            // Prefer the creation time: no program can set it on Linux, so a copy cannot have the
            // same one. The inode number is less stable, because some network file systems renumber
            // their files at each mount.
            Some(born) if cfg!(target_os = "linux") && born.subsec_nanos() > 0 => {
                format!("born-{}", born.as_nanos())
            }
            Some(_) => identity(&metadata),
            None => {
                format!("{}-changed-{}.{}", metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
            }
        },
    )
}

pub fn create_symlink(path: &Path, target: &Path, _to_folder: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path).map(|()| give_to_owner(path))
}

pub fn remove_file_or_link(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

/// Renames `from` to `to`, and fails if `to` already exists.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
            // Network file systems reject `NOREPLACE`. Fall back to checking first and then
            // renaming.
            Err(Errno::INVAL | Errno::NOTSUP | Errno::NOSYS) => {}
            result => return Ok(result?),
        }
    }
    super::look_then_rename(from, to)
}

/// Flushes the files and folders in `paths` to the disk. `anchors` is either empty, or has one path
/// on each file system that `paths` use. With anchors, Linux can flush each whole file system in
/// one call.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn sync(paths: &[&Path], anchors: &[&Path]) -> io::Result<()> {
    // With many files, flushing each file system once is faster than flushing each file.
    #[cfg(target_os = "linux")]
    if paths.len() > 32 && !anchors.is_empty() {
        let mut flushed = foldhash::HashSet::default();
        for path in anchors.iter().filter(|anchor| anchor.exists()) {
            if flushed.insert(path.metadata()?.dev()) {
                super::unless_unsupported(
                    rustix::fs::syncfs(File::open(path)?).map_err(Into::into),
                )?;
            }
        }
        return Ok(());
    }
    paths.iter().try_for_each(|path| super::unless_unsupported(File::open(path)?.sync_all()))
}

/// Makes `command` start in its own process group, so that [`end_group`] can kill the program
/// together with its child processes.
pub fn in_own_group(command: &mut std::process::Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

pub fn end_group(child: &mut std::process::Child) {
    _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::KILL,
    );
}
