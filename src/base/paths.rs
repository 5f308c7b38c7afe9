//! Path arithmetic.

use std::borrow::Cow;
use std::path::{Component, MAIN_SEPARATOR, MAIN_SEPARATOR_STR, Path, PathBuf};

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

/// `path` with only the platform's own separator. Maps are keyed by a path's bytes, and on Windows a `/` would give one
/// file two spellings.
pub fn native(path: &Path) -> Cow<'_, Path> {
    match path.to_str() {
        Some(text) if MAIN_SEPARATOR != '/' && text.contains('/') => {
            Cow::Owned(text.replace('/', MAIN_SEPARATOR_STR).into())
        }
        _ => path.into(),
    }
}

/// `base`, then `inner`, which may be written with `/`. Use it for every such path that is kept: see [`native`].
pub fn join(base: &Path, inner: impl AsRef<Path>) -> PathBuf {
    base.join(native(inner.as_ref()))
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

/// The rest of `path` after `folder`, which is empty where they are one. Both are normal and [`native`], so bytes can
/// be compared, which is many times quicker than comparing parts.
pub fn below<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    let (Some(text), Some(start)) = (path.to_str(), folder.to_str()) else { return path.strip_prefix(folder).ok() };
    let rest = text.strip_prefix(start)?;
    let is_whole_part = rest.is_empty() || start.ends_with(MAIN_SEPARATOR);
    (if is_whole_part { Some(rest) } else { rest.strip_prefix(MAIN_SEPARATOR) }).map(Path::new)
}

/// Bytes that are equal for equal paths, and whose order is that of the paths. They are far quicker to compare.
pub fn sort_key(path: &Path) -> Vec<u8> {
    let mut key = Vec::with_capacity(path.as_os_str().len() + 2);
    for part in path.components() {
        key.extend(part.as_os_str().as_encoded_bytes());
        key.push(0);
    }
    key
}
