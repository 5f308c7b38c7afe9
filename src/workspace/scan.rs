//! Which files of a scope Claude Code loads, and under which names.

use std::fs::FileType;
use std::path::{Path, PathBuf};

use super::{Kind, Scope, Stray};
use crate::model::claude;
use crate::{limits, paths};

/// A page that has been found but not read.
pub struct Found {
    pub kind: Kind,
    pub name: String,
    pub path: PathBuf,
    pub has_folder: bool,
    pub link: Option<PathBuf>,
}

#[derive(Default)]
pub struct Scan {
    pub found: Vec<Found>,
    pub strays: Vec<Stray>,
    visited: usize,
    /// The real paths of the linked folders that the walk is inside.
    followed: Vec<PathBuf>,
}

impl Scan {
    pub fn of(scope: &Scope) -> Self {
        let mut scan = Self::default();
        for folder in &scope.skill_paths {
            let link = paths::first_link(&scope.base, folder);
            if *folder != scope.skills() && folder.join("SKILL.md").exists() {
                scan.skill(folder, link);
                continue;
            }
            for (path, file_type) in scan.children(folder) {
                if scope.namespace.is_some() || !claude::is_reserved_folder(paths::file_name(&path)) {
                    scan.skill(&path, link.clone().or_else(|| file_type.is_symlink().then(|| path.clone())));
                }
            }
        }
        for path in &scope.command_paths {
            let link = paths::first_link(&scope.base, path);
            if path.is_file() {
                scan.command(path.clone(), &[], link);
            } else {
                scan.commands(path, &mut vec![], link.as_deref());
            }
        }
        scan
    }

    /// In the order in which the client takes them, which decides between two claims to one `name:`.
    fn children(&mut self, folder: &Path) -> Vec<(PathBuf, FileType)> {
        let entries = match folder.read_dir() {
            Ok(entries) => entries,
            Err(_) if !folder.is_dir() => return vec![],
            Err(error) => {
                self.stray(folder, format!("it cannot be read: {error}"));
                return vec![];
            }
        };
        let room = limits::TREE_ENTRIES.saturating_sub(self.visited);
        let entries = entries.flatten().filter_map(|entry| Some((entry.path(), entry.file_type().ok()?)));
        let mut children: Vec<_> = entries.take(room + 1).collect();
        self.visited += children.len();
        if children.len() > room {
            self.stray(folder, format!("the tree has more than {} files", limits::TREE_ENTRIES));
            return vec![];
        }
        children.sort_by_cached_key(|(path, _)| (paths::file_name(path).to_lowercase(), path.clone()));
        children
    }

    fn stray(&mut self, path: &Path, reason: String) {
        self.strays.push(Stray { path: path.to_owned(), problem: Some(reason) });
    }

    fn skill(&mut self, folder: &Path, link: Option<PathBuf>) {
        let path = folder.join("SKILL.md");
        if let Ok(metadata) = path.symlink_metadata() {
            let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let link = link.or_else(|| metadata.is_symlink().then(|| path.clone()));
            self.found.push(Found { kind: Kind::Skill, name, path, has_folder: true, link });
        }
    }

    fn commands(&mut self, folder: &Path, namespace: &mut Vec<String>, link: Option<&Path>) {
        let children = self.children(folder);
        let is_skill_page = |path: &Path| paths::file_name(path).eq_ignore_ascii_case("skill.md");
        let page = children.iter().map(|(path, _)| path).find(|path| is_skill_page(path) && path.is_file()).cloned();
        for (path, file_type) in children {
            let link = link.map(Path::to_owned).or_else(|| file_type.is_symlink().then(|| path.clone()));
            if path.file_name().and_then(|name| name.to_str()).is_none() {
                self.stray(&path, "its name is not UTF-8".into());
            } else if file_type.is_dir() || file_type.is_symlink() && path.is_dir() {
                self.descend(&path, file_type.is_symlink(), namespace, link.as_deref());
            } else if page.as_ref() == Some(&path) {
                let name = if namespace.is_empty() { paths::file_name(folder).into() } else { namespace.join(":") };
                self.found.push(Found { kind: Kind::Command, name, path, has_folder: true, link });
            } else if page.is_none() {
                self.command(path, namespace, link);
            }
        }
    }

    fn descend(&mut self, folder: &Path, is_link: bool, namespace: &mut Vec<String>, link: Option<&Path>) {
        if namespace.len() >= limits::FOLDER_DEPTH {
            return self.stray(folder, format!("it is more than {} folders deep", limits::FOLDER_DEPTH));
        }
        if is_link {
            let real = paths::real(folder);
            if paths::real(paths::parent(folder)).starts_with(&real) || self.followed.contains(&real) {
                return self.stray(folder, "it is a link to a folder that holds it".into());
            }
            self.followed.push(real);
        }
        namespace.push(paths::file_name(folder).to_owned());
        self.commands(folder, namespace, link);
        namespace.pop();
        if is_link {
            self.followed.pop();
        }
    }

    fn command(&mut self, path: PathBuf, namespace: &[String], link: Option<PathBuf>) {
        let Some(stem) = paths::file_name(&path).strip_suffix(".md").filter(|stem| !stem.is_empty()) else {
            let problem = (!path.exists()).then(|| "it is a link that leads nowhere".into());
            return self.strays.push(Stray { path, problem });
        };
        let name = namespace.iter().map(String::as_str).chain([stem]).collect::<Vec<_>>().join(":");
        self.found.push(Found { kind: Kind::Command, name, path, has_folder: false, link });
    }
}
