//! The only code that differs between operating systems.
#![allow(clippy::disallowed_methods)]

pub use os::*;

pub const HAS_RUN_BITS: bool = cfg!(unix);

#[cfg(unix)]
mod os {
    use std::fs::{File, Metadata, OpenOptions, Permissions};
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
    use std::path::{Path, PathBuf};
    use std::sync::LazyLock;
    use std::{fs, io};

    pub const MANAGED_FOLDER: &str =
        if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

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

    /// Tells this very file from any copy of it, in a way that no archive or clone can set.
    pub fn identity(metadata: &Metadata) -> String {
        let born = metadata.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        format!("{}-{}", metadata.ino(), born.unwrap_or_default().as_nanos())
    }

    /// Fails if anything is at `path`, so it never writes through a link.
    pub fn create_file(path: &Path, mode: u32) -> io::Result<File> {
        let file = OpenOptions::new().write(true).create_new(true).mode(mode & 0o777).open(path)?;
        if mode & !default_mode(true) != 0 {
            file.set_permissions(Permissions::from_mode(mode))?;
        }
        Ok(file)
    }

    pub fn create_folder(path: &Path, mode: u32) -> io::Result<()> {
        fs::DirBuilder::new().mode(mode & 0o777).create(path)?;
        if mode & !default_mode(true) != 0 {
            fs::set_permissions(path, Permissions::from_mode(mode))?;
        }
        Ok(())
    }

    /// Gives `path` the owner and group of the file that it replaces, as far as that is permitted. What root makes in
    /// a user's folder becomes that user's.
    pub fn inherit_owner(path: &Path, replaced: Option<&PathBuf>) {
        static IS_ROOT: LazyLock<bool> = LazyLock::new(|| rustix::process::geteuid().is_root());
        let model = replaced.map(PathBuf::as_path).or(path.parent().filter(|_| *IS_ROOT));
        if let Some(model) = model.and_then(|model| model.symlink_metadata().ok()).filter(|it| it.uid() | it.gid() != 0)
        {
            _ = std::os::unix::fs::lchown(path, IS_ROOT.then(|| model.uid()), Some(model.gid()));
        }
    }

    pub fn create_link(path: &Path, target: &Path, _to_folder: bool) -> io::Result<()> {
        std::os::unix::fs::symlink(target, path)
    }

    pub fn remove_file_or_link(path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    /// Renames without replacing anything.
    pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            use rustix::io::Errno;
            match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
                // Network file systems refuse the flag.
                Err(Errno::INVAL | Errno::NOTSUP | Errno::NOSYS) => {}
                result => return Ok(result?),
            }
        }
        super::look_then_rename(from, to)
    }

    /// Makes files and folders durable.
    pub fn sync(paths: &[&Path]) -> io::Result<()> {
        // Past a few dozen, one flush of each file system is faster than one of each file.
        #[cfg(target_os = "linux")]
        if paths.len() > 32 {
            let mut flushed = std::collections::HashSet::new();
            for path in paths {
                if flushed.insert(path.metadata()?.dev()) {
                    rustix::fs::syncfs(File::open(path)?)?;
                }
            }
            return Ok(());
        }
        paths.iter().try_for_each(|path| File::open(path)?.sync_all())
    }
}

#[cfg(windows)]
mod os {
    use std::fs::{File, Metadata, OpenOptions};
    use std::os::windows::fs::{FileTypeExt, MetadataExt, symlink_dir, symlink_file};
    use std::path::{Path, PathBuf};
    use std::{fs, io};

    pub use super::look_then_rename as rename_new;

    pub const MANAGED_FOLDER: &str = r"C:\Program Files\ClaudeCode";

    pub fn default_mode(_executable: bool) -> u32 {
        0o666
    }

    pub fn mode(metadata: &Metadata) -> u32 {
        if metadata.permissions().readonly() { 0o444 } else { 0o666 }
    }

    /// Without the `\\?\` prefix, under which `/` and `..` lose their meaning.
    pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
        let real = path.canonicalize()?;
        Ok(match real.to_str().and_then(|text| text.strip_prefix(r"\\?\")) {
            Some(text) => text.strip_prefix("UNC").map_or_else(|| text.into(), |share| format!(r"\{share}").into()),
            None => real,
        })
    }

    /// There a mount point is a link.
    pub fn is_mount_point(_folder: &Path) -> bool {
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

    /// There a new file takes its folder's permissions by itself.
    pub fn inherit_owner(_path: &Path, _replaced: Option<&PathBuf>) {}

    pub fn create_link(path: &Path, target: &Path, to_folder: bool) -> io::Result<()> {
        let target: PathBuf = target.components().collect();
        if to_folder { symlink_dir(target, path) } else { symlink_file(target, path) }
    }

    pub fn remove_file_or_link(path: &Path) -> io::Result<()> {
        if path.symlink_metadata()?.file_type().is_symlink_dir() { fs::remove_dir(path) } else { fs::remove_file(path) }
    }

    /// Windows flushes only what is open for writing, and journals folders by itself.
    pub fn sync(paths: &[&Path]) -> io::Result<()> {
        let writable = |path: &&&Path| path.metadata().is_ok_and(|it| it.is_file() && !it.permissions().readonly());
        paths.iter().filter(writable).try_for_each(|path| OpenOptions::new().write(true).open(path)?.sync_all())
    }
}

#[doc(hidden)]
pub fn look_then_rename(from: &std::path::Path, to: &std::path::Path) -> std::io::Result<()> {
    if to.symlink_metadata().is_ok() {
        return Err(std::io::ErrorKind::AlreadyExists.into());
    }
    std::fs::rename(from, to)
}
