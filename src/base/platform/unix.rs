//! Linux and macOS.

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

/// The groups that we are in. New files get the first.
static GROUPS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    [rustix::process::getegid()]
        .into_iter()
        .chain(rustix::process::getgroups().unwrap_or_default())
        .map(|it| it.as_raw())
        .collect()
});

/// The mask can only be read by setting it.
static UMASK: LazyLock<u32> = LazyLock::new(|| {
    let mask = rustix::process::umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);
    rustix::process::umask(mask);
    u64::from(mask.bits()) as u32
});

/// The mode that any other program would give a new file, or a new script or folder.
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
    // A bind mount has the device number of the folder above it.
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

/// Whether `path` is no mount point and has no flag that locks it, and as a folder lets us delete all its files.
pub fn is_surely_removable(path: &Path) -> bool {
    use rustix::fs::{Access, AtFlags, CWD, FileType, Mode, accessat};
    #[cfg(target_os = "linux")]
    let mode = {
        use rustix::fs::{StatxAttributes, StatxFlags, statx};
        let locks =
            StatxAttributes::IMMUTABLE | StatxAttributes::APPEND | StatxAttributes::MOUNT_ROOT;
        let status = statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::BASIC_STATS).ok();
        status.filter(|it| !it.stx_attributes.intersects(locks)).map(|it| it.stx_mode.into())
    };
    #[cfg(target_os = "macos")]
    let mode = {
        let is_unflagged = |it: &Metadata| std::os::macos::fs::MetadataExt::st_flags(it) == 0;
        path.symlink_metadata().ok().filter(is_unflagged).and_then(|it| it.mode().try_into().ok())
    };
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    let mode = None;
    // In a sticky folder, each file's owner decides.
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

/// Tells this very file from any copy of it, in a way that no archive or clone can set.
pub fn identity(metadata: &Metadata) -> String {
    let born =
        metadata.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    format!("{}-{}", metadata.ino(), born.unwrap_or_default().as_nanos())
}

/// Fails if anything is at `path`, so it never writes through a link.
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

/// What root makes in a user's folder becomes that user's.
fn give_to_owner(path: &Path) {
    if let Some(folder) = IS_ROOT
        .then(|| path.parent()?.metadata().ok())
        .flatten()
        .filter(|it| it.uid() | it.gid() != 0)
    {
        _ = std::os::unix::fs::lchown(path, Some(folder.uid()), Some(folder.gid()));
    }
}

/// Those of the file or folder at `path` that a new one of ours would not have by itself.
pub fn attributes(path: &Path) -> Attributes {
    let Some(own) = path.symlink_metadata().ok().filter(|it| !it.is_symlink()) else {
        return Attributes::default();
    };
    // The system labels a new file by itself.
    let names = xattr::list(path)
        .into_iter()
        .flatten()
        .filter_map(|it| it.into_string().ok())
        .filter(|it| !it.starts_with("security."));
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

/// Gives the new file or folder at `path` these attributes. It ends with `mode`.
pub fn set_attributes(path: &Path, attributes: &Attributes, mode: u32) -> io::Result<()> {
    if *attributes == Attributes::default() {
        return Ok(());
    }
    // Only a file that can be written takes extended attributes, and a new owner clears some bits.
    fs::set_permissions(path, Permissions::from_mode(mode | 0o200))?;
    for (name, value) in &attributes.extended {
        super::unless_unsupported(xattr::set(path, name, value))?;
    }
    super::unless_unsupported(std::os::unix::fs::lchown(path, attributes.owner, attributes.group))?;
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// What the file would lose if another took its place, as the end of a sentence that starts with the file.
pub fn why_irreplaceable(metadata: &Metadata) -> Option<&'static str> {
    // A group matters only where it has rights of its own.
    let has_rights = (metadata.mode() >> 3) & 0o7 != metadata.mode() & 0o7;
    if metadata.nlink() > 1 {
        Some("has other hard links, which would drift apart from it")
    } else {
        (has_rights && !*IS_ROOT && !GROUPS.contains(&metadata.gid()))
            .then_some("belongs to a group that you cannot give a file")
    }
}

/// Tells the file at `path`, which is never changed, from any copy of it. No clone or archive can set this.
pub fn seal(path: &Path) -> io::Result<String> {
    let metadata = path.symlink_metadata()?;
    Ok(
        match metadata
            .created()
            .ok()
            .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
        {
            // Some shares number their files anew at each mount. Linux lets nobody set a time of birth.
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

pub fn create_link(path: &Path, target: &Path, _to_folder: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path).map(|()| give_to_owner(path))
}

pub fn remove_file_or_link(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

/// Renames without replacing anything.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
            // Network file systems refuse the flag.
            Err(Errno::INVAL | Errno::NOTSUP | Errno::NOSYS) => {}
            result => return Ok(result?),
        }
    }
    super::look_then_rename(from, to)
}

/// Makes files and folders durable. `anchors`, if any are given, has a path on each of their file systems.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn sync(paths: &[&Path], anchors: &[&Path]) -> io::Result<()> {
    // Past a few dozen, one flush of each file system is faster than one of each file.
    #[cfg(target_os = "linux")]
    if paths.len() > 32 && !anchors.is_empty() {
        let mut flushed = foldhash::HashSet::default();
        for path in anchors.iter().filter(|it| it.exists()) {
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

/// So that [`end_group`] reaches all that the program starts.
pub fn in_own_group(command: &mut std::process::Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

pub fn end_group(child: &mut std::process::Child) {
    _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::KILL,
    );
}
