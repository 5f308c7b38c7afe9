//! Path arithmetic.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

/// Resolves `.` and `..` by reading the path alone.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            Component::ParentDir if normal.has_root() => {}
            other => normal.push(other),
        }
    }
    normal
}

/// `base`, then `inner`, which may be written with `/`. Use it for every path that is kept or shown: maps are keyed by a
/// path's bytes, and on Windows `Path::join` would give one file two spellings.
pub fn join(base: &Path, inner: impl AsRef<Path>) -> PathBuf {
    match inner.as_ref() {
        inner if MAIN_SEPARATOR == '/' => base.join(inner),
        inner => base.join(inner.components().collect::<PathBuf>()),
    }
}

/// Whether `path` has only the platform's own separator, as [`join`] and [`normalize`] leave it.
pub fn is_native(path: &Path) -> bool {
    MAIN_SEPARATOR == '/' || !path.as_os_str().as_encoded_bytes().contains(&b'/')
}

/// The way from the folder `base` to `path`. Both are absolute and normal.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_owned();
    }
    base.components().skip(shared).map(|_| Component::ParentDir).chain(path.components().skip(shared)).collect()
}

/// The path as text, with `/` on every platform.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// The last component as text, or "" where there is none.
pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The folder that holds `path`. The root holds itself.
pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Where git and other programs keep a user's configuration.
pub fn config_home() -> Option<PathBuf> {
    let given = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    given.or_else(|| Some(std::env::home_dir()?.join(".config")))
}
