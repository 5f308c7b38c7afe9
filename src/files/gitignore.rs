//! Reading git's ignore rules.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Tree;
use crate::base::{limits, paths};

/// The rules of `folder`'s own `.gitignore`.
pub fn of(tree: Tree, folder: &Path) -> Gitignore {
    parse(folder, &text(tree, &folder.join(".gitignore")))
}

/// The rules that are not committed, strongest first: `info/exclude`, and the user's global file.
pub fn unshared(tree: Tree, top: &Path) -> [Gitignore; 2] {
    [
        parse(top, &text(tree, &common_folder(tree, top).join("info/exclude"))),
        GitignoreBuilder::new(top).build_global().0,
    ]
}

/// The text of an ignore file. Git does not follow a link to one either.
pub fn text(tree: Tree, path: &Path) -> String {
    let bytes = tree.read(path, limits::FILE_BYTES).ok().filter(|_| !tree.is_link(path)).unwrap_or_default().0;
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
}

/// The rules in `text`, as they apply from `folder`.
pub fn parse(folder: &Path, text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    // A line that is no pattern matches nothing, as in git.
    text.lines().for_each(|line| _ = builder.add_line(None, line));
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// Where `info/exclude` is. In a worktree or a submodule, `.git` is a file that points there.
fn common_folder(tree: Tree, top: &Path) -> PathBuf {
    let pointer = |file: PathBuf| {
        let (bytes, _) = tree.read(&file, limits::PAGE_BYTES).ok()?;
        Some(paths::parent(&file).join(String::from_utf8_lossy(&bytes).trim_start_matches("gitdir:").trim()))
    };
    let own = pointer(top.join(".git")).unwrap_or_else(|| top.join(".git"));
    pointer(own.join("commondir")).unwrap_or(own)
}
