//! Path arithmetic.

use std::path::{Component, Path, PathBuf};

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
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// The last component as text, or "" where there is none.
pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The folder that holds `path`. The root holds itself.
pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Whether anything is at `path`, even a dangling link.
pub fn occupied(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// `path` with every link resolved, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    // One look rules out a missing path, where resolving it takes one for each part.
    let resolved = path.exists().then(|| crate::platform::canonicalize(path).ok()).flatten();
    match (resolved, path.parent(), path.file_name()) {
        (Some(real), ..) => real,
        (None, Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    }
}

/// Like [`real`], but a link at `path` itself is not followed.
pub fn real_place(path: &Path) -> PathBuf {
    real(parent(path)).join(path.file_name().unwrap_or_default())
}

/// The outermost link on the way from the folder `base` down to `path`.
pub fn first_link(base: &Path, path: &Path) -> Option<PathBuf> {
    let below = path.ancestors().take_while(|step| *step != base && step.starts_with(base));
    below.filter(|step| step.is_symlink()).last().map(Path::to_owned)
}

/// Whether these are two spellings of one file's name, as on a file system that ignores case.
pub fn are_twins(a: &Path, b: &Path) -> bool {
    let fold = |path: &Path| crate::model::name::folded(&path.to_string_lossy());
    let identity = |path: &Path| path.symlink_metadata().ok().map(|it| crate::platform::identity(&it));
    a != b && fold(a) == fold(b) && identity(a) == identity(b)
}
