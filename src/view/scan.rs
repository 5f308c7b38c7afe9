//! Which files of a scope Claude Code loads, and under which names.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Entry, Kind, Scope, ScopeKind, Stray, Workspace};
use crate::agents::claude;
use crate::base::{limits, parallel, paths};
use crate::files::{FileKind, Tree};
use crate::skill::PromptFile;

/// A command file or SKILL.md that has been found but not yet read.
pub struct ScannedFile {
    pub kind: Kind,
    pub name: String,
    pub path: PathBuf,
    pub has_folder: bool,
    pub link: Option<PathBuf>,
}

pub struct Scan<'a> {
    workspace: &'a Workspace<'a>,
    tree: Tree<'a>,
    pub files: Vec<ScannedFile>,
    pub strays: Vec<Stray>,
    visited: usize,
    /// The real paths of the symlinked folders that the walk is currently inside, to detect loops.
    followed: Vec<PathBuf>,
}

impl ScannedFile {
    fn skill(workspace: &Workspace, folder: &Path, link: Option<PathBuf>) -> Option<Self> {
        let path = paths::join(folder, "SKILL.md");
        let is_symlink = workspace.child(folder, "SKILL.md")? == FileKind::Symlink;
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let link = link.or_else(|| is_symlink.then(|| path.clone()));
        Some(Self { kind: Kind::Skill, name, path, has_folder: true, link })
    }

    /// Renames the skill after its `name:` field. Claude Code does this for a skill at a plugin's
    /// root, and for a skill whose own folder is listed in the manifest.
    fn take_declared_name(&mut self, tree: Tree, scope: &Scope) {
        let file = tree.text(&self.path, limits::PROMPT_BYTES).map(PromptFile::new);
        if let Some(declared) = file.ok().and_then(|file| file.frontmatter.text("name")) {
            let bare = declared.strip_prefix(&scope.slash_name("")).unwrap_or(&declared);
            self.name = bare.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        }
    }

    pub fn read(self, workspace: &Workspace, scope: Arc<Scope>) -> Entry {
        let Self { kind, name, path, has_folder, link } = self;
        let symlink_target = link.as_ref().map(|_| workspace.tree.real(&path));
        let prompt_file = workspace.prompt_file(symlink_target.as_ref().unwrap_or(&path));
        Entry {
            kind,
            scope,
            name,
            path,
            has_folder,
            link,
            symlink_target,
            same_file_as: None,
            prompt_file,
        }
    }
}

impl<'a> Scan<'a> {
    pub fn of(workspace: &'a Workspace<'a>, scope: &Scope) -> Self {
        let tree = workspace.tree;
        let mut scan =
            Self { workspace, tree, files: vec![], strays: vec![], visited: 0, followed: vec![] };
        for folder in &scope.skill_paths {
            let link = tree.first_symlink(&scope.base, folder);
            if *folder != scope.skills() && tree.exists(&folder.join("SKILL.md")) {
                let mut skill = ScannedFile::skill(workspace, folder, link);
                let is_named_by_itself =
                    scope.kind == ScopeKind::Plugin && paths::parent(folder) != scope.skills();
                if let Some(skill) = skill.as_mut().filter(|_| is_named_by_itself) {
                    skill.take_declared_name(tree, scope);
                }
                scan.files.extend(skill);
                continue;
            }
            let takes_reserved = !scope.reserves_names();
            let skill = |(path, kind): (PathBuf, FileKind)| {
                let link =
                    link.clone().or_else(|| (kind == FileKind::Symlink).then(|| path.clone()));
                ScannedFile::skill(workspace, &path, link)
                    .filter(|skill| takes_reserved || !claude::is_reserved_folder(&skill.name))
            };
            let children = scan.children(folder);
            scan.files.extend(parallel::map(children, skill).into_iter().flatten());
        }
        let names: HashMap<_, _> =
            scope.layout.command_names.iter().map(|(path, name)| (path, name)).collect();
        for path in &scope.command_paths {
            let link = tree.first_symlink(&scope.base, path);
            if tree.is_file(path) {
                match names.get(path) {
                    Some(name) => scan.files.push(ScannedFile {
                        kind: Kind::Command,
                        name: name.to_string(),
                        path: path.clone(),
                        has_folder: false,
                        link,
                    }),
                    None => scan.command(path.clone(), &[], link),
                }
            } else {
                scan.commands(path, &mut vec![], link.as_deref());
            }
        }
        // A file can be listed directly and also be inside a listed folder. Such a file loads only
        // once.
        if scope.skill_paths.len() > 1 || scope.command_paths.len() > 1 {
            let mut seen = HashSet::default();
            scan.files.retain(|file| seen.insert(file.path.clone()));
        }
        scan
    }

    /// The contents of `folder`, in the order in which Claude Code reads them. The order decides
    /// the winner when two skills have the same `name:`.
    fn children(&mut self, folder: &Path) -> Vec<(PathBuf, FileKind)> {
        let known = self.workspace.children(folder).map(|children| children.to_vec());
        let entries = match known.map_or_else(|| self.tree.try_children(folder), Ok) {
            Ok(entries) => entries,
            Err(_) if !self.tree.is_folder(folder) => return vec![],
            Err(error) => {
                self.stray(folder, format!("the folder cannot be read: {error}"));
                return vec![];
            }
        };
        let room = limits::TREE_ENTRIES.saturating_sub(self.visited);
        let mut children = entries;
        self.visited += children.len();
        if children.len() > room {
            self.stray(
                folder,
                format!("the folder tree has more than {} files", limits::TREE_ENTRIES),
            );
            return vec![];
        }
        children.sort_by_cached_key(|(path, _)| {
            (paths::file_name(path).to_lowercase(), path.file_name().map(OsStr::to_owned))
        });
        children
    }

    fn stray(&mut self, path: &Path, reason: String) {
        self.strays.push(Stray { path: path.to_owned(), problem: Some(reason) });
    }

    fn commands(&mut self, folder: &Path, namespace: &mut Vec<String>, link: Option<&Path>) {
        let children = self.children(folder);
        let is_skill_md = |path: &Path| paths::file_name(path).eq_ignore_ascii_case("skill.md");
        let skill_md = children
            .iter()
            .map(|(path, _)| path)
            .find(|path| is_skill_md(path) && self.tree.is_file(path))
            .cloned();
        for (path, file_type) in children {
            let link = link
                .map(Path::to_owned)
                .or_else(|| (file_type == FileKind::Symlink).then(|| path.clone()));
            if path.file_name().and_then(|name| name.to_str()).is_none() {
                self.stray(&path, "the file's name is not UTF-8".into());
            } else if file_type == FileKind::Folder
                || (file_type == FileKind::Symlink) && self.tree.is_folder(&path)
            {
                self.descend(&path, file_type, namespace, link.as_deref());
            } else if skill_md.as_ref() == Some(&path) {
                let name = if namespace.is_empty() {
                    paths::file_name(folder).into()
                } else {
                    namespace.join(":")
                };
                self.files.push(ScannedFile {
                    kind: Kind::Command,
                    name,
                    path,
                    has_folder: true,
                    link,
                });
            } else if skill_md.is_none() {
                self.command(path, namespace, link);
            }
        }
    }

    fn descend(
        &mut self,
        folder: &Path,
        kind: FileKind,
        namespace: &mut Vec<String>,
        link: Option<&Path>,
    ) {
        if namespace.len() >= limits::FOLDER_DEPTH {
            return self.stray(
                folder,
                format!("the folder is nested more than {} folders deep", limits::FOLDER_DEPTH),
            );
        }
        let is_symlink = kind == FileKind::Symlink;
        if is_symlink {
            let real = self.tree.real(folder);
            if self.tree.real(paths::parent(folder)).starts_with(&real)
                || self.followed.contains(&real)
            {
                return self
                    .stray(folder, "the symlink points to one of its own parent folders".into());
            }
            self.followed.push(real);
        }
        namespace.push(paths::file_name(folder).to_owned());
        self.commands(folder, namespace, link);
        namespace.pop();
        if is_symlink {
            self.followed.pop();
        }
    }

    fn command(&mut self, path: PathBuf, namespace: &[String], link: Option<PathBuf>) {
        let Some(stem) =
            paths::file_name(&path).strip_suffix(".md").filter(|stem| !stem.is_empty())
        else {
            let problem =
                (!self.tree.exists(&path)).then(|| "the symlink's target does not exist".into());
            return self.strays.push(Stray { path, problem });
        };
        let name = namespace.iter().map(String::as_str).chain([stem]).collect::<Vec<_>>().join(":");
        self.files.push(ScannedFile { kind: Kind::Command, name, path, has_folder: false, link });
    }
}
