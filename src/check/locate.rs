//! Which scopes and folders of skills the arguments, or a whole repository, stand for.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::CheckOptions;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::view::{Inventory, Scope, ScopeKind, View, Workspace};

/// The path that each argument means. One that is no existing path is a name, as is every one with `--global`.
pub fn given_paths(
    workspace: &Workspace,
    scope: &Scope,
    options: &CheckOptions,
) -> Result<Vec<PathBuf>> {
    let view = LazyCell::new(|| View::here(workspace, scope));
    let path_of = |typed: &PathBuf| {
        let (path, name) =
            (paths::normalize(&workspace.start.join(typed)), typed.to_string_lossy());
        if !options.global && workspace.tree.is_occupied(&path) {
            return Ok(path);
        }
        match view.find(scope, &name) {
            Ok(entry) if !options.global || view.position(&entry).is_some() => Ok(entry.path),
            Ok(_) => Err(Error::failed(
                Diagnostic::error("this is no personal skill")
                    .file(path)
                    .help("leave out `--global`"),
            )),
            // Finding nothing by this argument is wrong usage, and no finding.
            Err(Error::Refused(cause)) if options.global || !name.contains(['/', '\\', '.']) => {
                Err(Error::Failed(cause))
            }
            Err(_) => Err(Error::failed(
                Diagnostic::error("there is no such file, folder or name").file(path),
            )),
        }
    };
    options.paths.iter().map(path_of).collect()
}

/// The scopes that hold `path` or lie below it, and the folders of skills there that belong to none.
pub fn locate(workspace: &Workspace, path: &Path) -> (Vec<Scope>, Vec<PathBuf>) {
    let tree = workspace.tree;
    let holds = |scope: &Scope, path: &Path| {
        scope.skill_paths.iter().chain(&scope.command_paths).any(|it| path.starts_with(it))
    };
    let at = |folder: &Path| {
        let project = workspace.has_project_folder(folder).then(|| Scope::project(folder));
        project.into_iter().chain(Scope::plugins_by_name(workspace.tree, folder))
    };
    let above = workspace.personal.iter().cloned().chain(paths::folders_above(path).flat_map(at));
    let holders = above.filter(|scope| {
        holds(scope, path)
            || scope.folder == path
            || scope.layout.flaws.iter().any(|it| it.file == path)
    });
    // The innermost, since a plugin may lie in a folder of skills.
    if let Some(scope) = holders.min_by_key(|it| std::cmp::Reverse(it.base.as_os_str().len())) {
        let inner =
            workspace.plugins_inside(&scope).into_iter().filter(|it| it.base.starts_with(path));
        return ([scope].into_iter().chain(inner).collect(), vec![]);
    }
    let has_page = |folder: &&Path| {
        ["SKILL.md", "skill.md"].iter().any(|name| tree.exists(&folder.join(name)))
    };
    let inside = path.ancestors().take_while(|it| *it == path || tree.is_file(path)).find(has_page);
    if let Some(skill) = inside.filter(|skill| at(skill).next().is_none()) {
        return (vec![], vec![paths::parent(skill).to_owned()]);
    }
    let top = workspace.repository.as_deref().unwrap_or(&workspace.start);
    if let Some(folder) = path
        .ancestors()
        .take_while(|it| *it == path || it.starts_with(top))
        .find(|it| holds_commands(it))
    {
        return (vec![], vec![folder.to_owned()]);
    }
    search(workspace, path)
}

/// The scopes at and below `top`, and the folders of skills there that belong to none.
pub fn search(workspace: &Workspace, top: &Path) -> (Vec<Scope>, Vec<PathBuf>) {
    let Inventory { files, mut scopes, .. } = Inventory::around_skills(workspace, top);
    // A repository may hold the home folder, whose installed plugins are not its own.
    let is_personal = |path: &Path| {
        workspace
            .personal
            .as_ref()
            .is_some_and(|it| path.starts_with(&it.folder) && !top.starts_with(&it.folder))
    };
    scopes.retain(|scope| scope.kind != ScopeKind::Personal && !is_personal(&scope.base));
    let inner: Vec<Scope> = scopes.iter().flat_map(|it| workspace.plugins_inside(it)).collect();
    scopes.extend(inner);

    let held: HashSet<&Path> = scopes
        .iter()
        .flat_map(|it| it.skill_paths.iter().chain(&it.command_paths))
        .map(|it| &**it)
        .collect();
    let pages = files.iter().filter(|file| is_loose_page(workspace, file) && !is_personal(file));
    let pages = pages.filter(|page| !page.ancestors().any(|it| held.contains(it)));
    let mut folders: BTreeSet<PathBuf> =
        pages.map(|page| paths::parent(paths::parent(page)).to_owned()).collect();
    folders.extend(top.ends_with("skills").then(|| top.to_owned()));

    let is_other_agents = |folder: &PathBuf| {
        let owner = paths::file_name(paths::parent(folder));
        folder.ends_with("skills")
            && folder != top
            && owner.starts_with('.')
            && !owner.starts_with(".claude")
    };
    let (others, loose): (Vec<_>, Vec<_>) = folders.into_iter().partition(is_other_agents);
    let others = others.iter().map(|skills| paths::parent(skills));
    scopes
        .extend(others.map(|it| {
            Scope::of_other_agents(ScopeKind::Project, paths::parent(it), it.to_owned())
        }));
    (scopes, loose)
}

/// Whether `file` is meant as a skill's page, though it is in no scope. A manual may have a `skill.md` too.
pub fn is_loose_page(workspace: &Workspace, file: &Path) -> bool {
    let name = paths::file_name(file);
    name.eq_ignore_ascii_case("skill.md")
        && (name.starts_with("SKILL")
            || paths::parent(paths::parent(file)).ends_with("skills")
            || workspace.page(file).is_ok_and(|page| page.frontmatter.get("name").is_some()))
}

pub fn holds_commands(folder: &Path) -> bool {
    paths::file_name(folder).ends_with("commands")
}
