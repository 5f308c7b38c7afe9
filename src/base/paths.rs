//! Helpers that compute with paths, without reading the disk.

use std::borrow::Cow;
use std::path::{Component, MAIN_SEPARATOR, MAIN_SEPARATOR_STR, Path, PathBuf};

/// Removes `.` and `..` from `path` without reading the disk: `a/b/../c` becomes `a/c`.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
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

/// Replaces each `/` in `path` with the platform's separator. Our hash maps compare paths byte by
/// byte. Without this conversion, `a/b` and `a\b` would be two keys for one file on Windows.
pub fn native(path: &Path) -> Cow<'_, Path> {
    match path.to_str() {
        Some(text) if MAIN_SEPARATOR != '/' && text.contains('/') => {
            Cow::Owned(text.replace('/', MAIN_SEPARATOR_STR).into())
        }
        _ => path.into(),
    }
}

/// Joins `inner` to `base`, and converts each `/` in `inner` to the platform's separator. Use this
/// function for any path that is stored or used as a map key: see [`native`].
pub fn join(base: &Path, inner: impl AsRef<Path>) -> PathBuf {
    let inner = native(inner.as_ref());
    // Allocate the exact size. `Path::join` grows its buffer, which can double the memory used.
    let mut path = PathBuf::with_capacity(base.as_os_str().len() + 1 + inner.as_os_str().len());
    path.push(base);
    path.push(inner);
    path
}

/// Returns the relative path from the folder `base` to `path`. Both arguments must be absolute and
/// [normalized](normalize).
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_owned();
    }
    base.components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(path.components().skip(shared))
        .collect()
}

/// Returns the new location of `path`, if `path` or one of its parent folders is moved.
/// `destination` maps the old path of each moved file or folder to its new path.
pub fn after_moves<'a>(
    path: &Path,
    destination: impl Fn(&Path) -> Option<&'a Path>,
) -> Option<PathBuf> {
    path.ancestors().find_map(|step| {
        Some(destination(step)?.iter().chain(path.strip_prefix(step).ok()?).collect())
    })
}

/// Returns the path as a string, with `/` as the separator on every platform.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// Returns the last component of `path` as a string, or "" if the path has no file name.
pub fn file_name(path: &Path) -> &str {
    split_plain(path).map_or_else(
        || path.file_name().and_then(|name| name.to_str()).unwrap_or_default(),
        |(_, name)| name,
    )
}

/// Whether the last component of `path` is `name`, ignoring the case of ASCII letters.
pub fn is_named_like(path: &Path, name: &str) -> bool {
    // Comparing the path's end first is much faster than finding its last component.
    let bytes = path.as_os_str().as_encoded_bytes();
    bytes[bytes.len().saturating_sub(name.len())..].eq_ignore_ascii_case(name.as_bytes())
        && file_name(path).len() == name.len()
}

/// Returns the folder that contains `path`. For the root folder, returns the root folder itself.
pub fn parent(path: &Path) -> &Path {
    split_plain(path).map_or_else(|| path.parent().unwrap_or(path), |(folder, _)| Path::new(folder))
}

/// Iterates over the parent folders of `path`, nearest first: `/a/b/c` gives `/a/b`, `/a`, `/`.
pub fn folders_above(path: &Path) -> impl Iterator<Item = &Path> + Clone {
    std::iter::successors(Some(path), |path| {
        Some(parent(path)).filter(|folder| folder.as_os_str() != path.as_os_str())
    })
    .skip(1)
}

/// A fast way to split `path` into its folder and file name, without parsing every component.
/// Returns `None` if either part is empty or ends in `/` or `.`. The caller then falls back to the
/// standard library.
fn split_plain(path: &Path) -> Option<(&str, &str)> {
    let text = path.to_str().filter(|_| cfg!(unix))?;
    let (folder, name) = text.split_at(text.bytes().rposition(|byte| byte == b'/')?);
    let is_plain = |part: &str| !matches!(part.as_bytes(), [] | [.., b'/' | b'.']);
    (is_plain(folder) && is_plain(name)).then(|| (folder, &name[1..]))
}

/// Returns the path of `file` relative to its skill's folder: `skills/x/scripts/a.sh` gives
/// `scripts/a.sh`. For a file that is not in a skill's folder, returns just the file name.
pub fn in_skill(file: &Path) -> PathBuf {
    let skill = folders_above(file).find(|folder| parent(folder).ends_with("skills"));
    relative(file, skill.unwrap_or(parent(file)))
}

/// Whether `path` is a generated file that is safe to delete, such as a file in `__pycache__`.
/// `path` is relative to the skill's folder.
pub fn is_cache(path: &Path) -> bool {
    const NAMES: &str = "node_modules __pycache__ .venv venv .pytest_cache .mypy_cache .ruff_cache .ds_store thumbs.db";
    path.iter().any(|name| {
        let name = name.to_string_lossy().to_ascii_lowercase();
        name.starts_with("._")
            || name.ends_with(".pyc")
            || NAMES.split(' ').any(|cache| cache == name)
    })
}

/// Returns the user's configuration folder: `$XDG_CONFIG_HOME`, or else `~/.config`.
pub fn config_home() -> Option<PathBuf> {
    let given =
        std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    given.or_else(|| Some(std::env::home_dir()?.join(".config")))
}

/// A faster `path.strip_prefix(folder)`, which compares bytes and not components. Both paths must
/// be normalized and [`native`]. The result is empty if the paths are equal.
pub fn below<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    let (Some(text), Some(start)) = (path.to_str(), folder.to_str()) else {
        return path.strip_prefix(folder).ok();
    };
    let rest = text.strip_prefix(start)?;
    let is_whole_part = rest.is_empty() || start.ends_with(MAIN_SEPARATOR);
    (if is_whole_part { Some(rest) } else { rest.strip_prefix(MAIN_SEPARATOR) }).map(Path::new)
}

/// Returns a byte string that sorts and compares as the absolute `path` does. Comparing these keys
/// is much faster than comparing paths.
pub fn sort_key(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let mut key = Vec::with_capacity(bytes.len() + 1);
    let parts = bytes.split(|byte| *byte == b'/' || *byte == MAIN_SEPARATOR as u8).enumerate();
    for (_, part) in parts.filter(|(index, part)| *index == 0 || !matches!(part, [] | [b'.'])) {
        key.extend_from_slice(part);
        key.push(0);
    }
    key
}

/// Whether `path` has a Markdown file extension.
pub fn is_markdown(path: &Path) -> bool {
    has_ending(path, &["md", "mdx", "mdc", "markdown"])
}

/// Whether `path` has the extension of a text document, such as `.md`, `.txt` or `.rst`.
pub fn is_prose(path: &Path) -> bool {
    is_markdown(path) || has_ending(path, &["txt", "rst", "adoc"])
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension()
        .is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_ways_agree_with_the_standard_library() {
        let parts = ["", "/", ".", "..", "a", "字.md"];
        let longer = |paths: Vec<String>, _| {
            paths.iter().flat_map(|path| parts.map(|part| format!("{path}{part}"))).collect()
        };
        for text in (0..6).fold(vec![String::new()], longer) {
            let path = Path::new(&text);
            assert_eq!(parent(path).as_os_str(), path.parent().unwrap_or(path), "{text}");
            assert!(folders_above(path).eq(path.ancestors().skip(1)), "{text}");
            assert_eq!(file_name(path), path.file_name().unwrap_or_default(), "{text}");
        }
    }

    #[test]
    fn a_path_is_below_only_its_own_folders() {
        let rest = |folder: &str| {
            below(&native(Path::new("/a/bc/d")), &native(Path::new(folder))).map(slashed)
        };
        assert_eq!(
            ["/", "/a", "/a/b", "/a/bc/d"].map(rest),
            [Some("a/bc/d"), Some("bc/d"), None, Some("")].map(|rest| rest.map(String::from))
        );
    }
}
