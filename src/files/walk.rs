//! Lists the files below a folder, recursively.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::git::Repository;
use super::{FileKind, JOURNAL, Node, PatternList, Tree};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::progress::Work;
use crate::base::{limits, parallel, paths, progress};

/// The results of walking a repository's folders. The walk does not follow symlinks or enter nested
/// repositories.
#[derive(Debug, Default)]
pub struct Walk {
    pub files: Vec<PathBuf>,
    /// The symlinks found, including git-ignored ones. Users often git-ignore a symlink through
    /// which another tool reads the project's commands, and moving those commands would break it.
    pub links: Vec<PathBuf>,
    /// Folders that may contain skills or commands: every `.claude`, and every `.claude-plugin` or
    /// `commands` folder that is not git-ignored.
    pub scope_marks: Vec<PathBuf>,
    /// Whether to fill `skill_listings`.
    pub keeps_listings: bool,
    /// The contents of each plugin's folder, and of each folder in or below a `skills` folder, so
    /// that they need not be read a second time.
    pub skill_listings: Vec<(PathBuf, Vec<(PathBuf, FileKind)>)>,
    /// If set, the walk skips each folder whose path ends with these components.
    pub skipped: Option<&'static str>,
}

/// The ignore rules that apply in a folder, lowest precedence first.
type RuleStack = Vec<Arc<PatternList>>;

impl Walk {
    /// Walks `top` breadth-first, and adds what it finds to `self`. If `git` is given, git-ignored
    /// files are skipped.
    pub fn add(&mut self, tree: Tree, top: &Path, git: Option<&Repository>) {
        if tree.is_file(top) {
            return self.files.push(top.to_owned());
        }
        let unshared = git.into_iter().flat_map(Repository::unshared_rules);
        let mut level = vec![(top.to_owned(), unshared.rev().map(Arc::new).collect())];
        while !level.is_empty() {
            let list =
                |(folder, rules): (PathBuf, RuleStack)| self.list(tree, &folder, rules, git, top);
            for (mut found, folders) in parallel::map(level.split_off(0), list) {
                self.files.append(&mut found.files);
                self.links.append(&mut found.links);
                self.scope_marks.append(&mut found.scope_marks);
                self.skill_listings.append(&mut found.skill_listings);
                level.extend(folders.into_iter().filter(|(subfolder, _)| {
                    self.skipped.is_none_or(|end| !subfolder.ends_with(end))
                }));
            }
        }
    }

    /// Lists one folder. Returns the entries found, and the subfolders to walk next with their
    /// ignore rules.
    fn list(
        &self,
        tree: Tree,
        folder: &Path,
        mut rules: RuleStack,
        git: Option<&Repository>,
        top: &Path,
    ) -> (Self, Vec<(PathBuf, RuleStack)>) {
        progress::add(Work::Read);
        let children = tree.try_children(folder).unwrap_or_default();
        let has = |name: &str| {
            git.is_some() && children.iter().any(|(child, _)| paths::file_name(child) == name)
        };
        let (mut found, mut folders) = (Self::default(), vec![]);
        if has(".git") && folder != top {
            return (found, folders);
        }
        let is_in_skills = |way: &Path| way.iter().any(|part| part == "skills");
        let is_kept =
            || has("skills") || has("commands") || folder.strip_prefix(top).is_ok_and(is_in_skills);
        if self.keeps_listings && is_kept() {
            found.skill_listings.push((folder.to_owned(), children.clone()));
        }
        rules.extend(
            git.filter(|_| has(".gitignore")).map(|git| Arc::new(git.rules_in(tree, folder))),
        );
        for (path, kind) in children {
            let name = paths::file_name(&path);
            let verdict = rules
                .iter()
                .rev()
                .find_map(|rules| rules.deciding(&path, kind == FileKind::Folder));
            let is_ignored = verdict.is_some_and(|pattern| !pattern.is_negative());
            if name == ".claude" || !is_ignored && (name == ".claude-plugin" || name == "commands")
            {
                found.scope_marks.push(path.clone());
            }
            match kind {
                FileKind::Symlink => found.links.push(path),
                _ if is_ignored || [".git", "node_modules", JOURNAL].contains(&name) => {}
                FileKind::Folder => folders.push((path, rules.clone())),
                FileKind::File => found.files.push(path),
                FileKind::Special => {}
            }
        }
        (found, folders)
    }
}

impl Tree<'_> {
    /// Lists all files and folders below `folder`, each folder before its contents. Symlinks are
    /// not followed.
    pub fn descendants(self, folder: &Path) -> Result<Vec<PathBuf>> {
        let refuse = |message: String| Error::refused(Diagnostic::error(message).file(folder));
        let (mut found, mut pending) = (vec![], vec![(folder.to_owned(), 0)]);
        while let Some((next, depth)) = pending.pop() {
            let children = self.try_children(&next);
            for (path, kind) in children.map_err(|error| {
                refuse(format!("could not list all the files in this folder: {error}"))
            })? {
                if depth >= limits::FOLDER_DEPTH || found.len() >= limits::TREE_ENTRIES {
                    let (depth, entries) = (limits::FOLDER_DEPTH, limits::TREE_ENTRIES);
                    return Err(refuse(format!(
                        "this folder is too large to process: it has over {depth} levels of subfolders, or over {entries} files"
                    )));
                }
                pending.extend((kind == FileKind::Folder).then(|| (path.clone(), depth + 1)));
                found.push(path);
            }
        }
        found.sort();
        Ok(found)
    }

    /// Returns the (old path, new path) pairs for moving the folder `from` to `to`. The pairs cover
    /// the folder and everything in it, each folder before its contents.
    pub fn folder_moves(self, from: &Path, to: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
        let inside = self.descendants(from)?;
        if let Some((path, cause)) =
            inside.iter().find_map(|path| Some((path, self.why_immovable(path)?)))
        {
            let diagnostic =
                Diagnostic::error(format!("a file in the skill's folder cannot be moved: {cause}"))
                    .code("unreadable");
            return Err(Error::refused(
                diagnostic.file(path).help("fix or remove the file, and run the command again"),
            ));
        }
        let inside =
            inside.into_iter().map(|path| (path.clone(), to.join(paths::relative(&path, from))));
        Ok([(from.to_owned(), to.to_owned())].into_iter().chain(inside).collect())
    }

    /// Returns the reason why the file at `path` cannot be moved and recorded for undo, if any.
    fn why_immovable(self, path: &Path) -> Option<String> {
        match self.node(path) {
            _ if path.file_name().and_then(|name| name.to_str()).is_none() => {
                Some("the file's name is not UTF-8".into())
            }
            _ if path.ends_with(".git") => {
                Some("it is the `.git` of a nested git repository".into())
            }
            Ok(Node::Symlink(target)) if target.to_str().is_none() => {
                Some("the symlink's target is not UTF-8".into())
            }
            result => result.err().map(|cause| cause.to_string()),
        }
    }
}
