//! Finds the scopes and skill folders to check, from the command's arguments or by searching the
//! repository.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::CheckOptions;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::view::{Inventory, Scope, ScopeKind, View, Workspace};

/// Turns each argument into a path. An argument that is not an existing path is looked up as the
/// name of a skill or command. With `--global`, every argument is looked up that way.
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
                Diagnostic::error("this is not a personal skill")
                    .file(path)
                    .help("leave out `--global`"),
            )),
            // An unknown name is wrong usage (exit code 2), not a problem in a skill (exit code 1).
            Err(Error::Refused(cause)) if options.global || !name.contains(['/', '\\', '.']) => {
                Err(Error::Failed(cause))
            }
            Err(_) => Err(Error::failed(
                Diagnostic::error("there is no file, folder, skill or command with this name")
                    .file(path),
            )),
        }
    };
    options.paths.iter().map(path_of).collect()
}

/// Returns the scopes that contain `path` or are below it. Also returns the skill folders there
/// that belong to no scope.
pub fn locate(workspace: &Workspace, path: &Path) -> (Vec<Scope>, Vec<PathBuf>) {
    let tree = workspace.tree;
    let contains = |scope: &Scope, path: &Path| {
        scope.skill_paths.iter().chain(&scope.command_paths).any(|folder| path.starts_with(folder))
    };
    let at = |folder: &Path| {
        let project = workspace.has_project_folder(folder).then(|| Scope::project(folder));
        project.into_iter().chain(Scope::plugins_by_name(workspace.tree, folder))
    };
    let above = workspace.personal.iter().cloned().chain(paths::folders_above(path).flat_map(at));
    let enclosing = above.filter(|scope| {
        contains(scope, path)
            || scope.folder == path
            || scope.layout.flaws.iter().any(|flaw| flaw.file == path)
    });
    // Several scopes may contain the path, because a plugin can be nested inside another scope's
    // `skills` folder. Choose the innermost one.
    if let Some(scope) =
        enclosing.min_by_key(|scope| std::cmp::Reverse(scope.base.as_os_str().len()))
    {
        let inner = workspace
            .plugins_inside(&scope)
            .into_iter()
            .filter(|plugin| plugin.base.starts_with(path));
        return ([scope].into_iter().chain(inner).collect(), vec![]);
    }
    let has_skill_md = |folder: &&Path| {
        ["SKILL.md", "skill.md"].iter().any(|name| tree.exists(&folder.join(name)))
    };
    let inside = path
        .ancestors()
        .take_while(|ancestor| *ancestor == path || tree.is_file(path))
        .find(has_skill_md);
    if let Some(skill) = inside.filter(|skill| at(skill).next().is_none()) {
        return (vec![], vec![paths::parent(skill).to_owned()]);
    }
    let top = workspace.repository.as_deref().unwrap_or(&workspace.start);
    if let Some(folder) = path
        .ancestors()
        .take_while(|ancestor| *ancestor == path || ancestor.starts_with(top))
        .find(|ancestor| is_commands_folder(ancestor))
    {
        return (vec![], vec![folder.to_owned()]);
    }
    search(workspace, path)
}

/// Returns the scopes in `top` and its subfolders. Also returns the skill folders there that belong
/// to no scope.
pub fn search(workspace: &Workspace, top: &Path) -> (Vec<Scope>, Vec<PathBuf>) {
    let Inventory { files, mut scopes, .. } = Inventory::around_skills(workspace, top);
    // The repository may contain the home folder, as a dotfiles repository does. Skip the personal
    // skills and installed plugins there, because they are not part of the project.
    let is_personal = |path: &Path| {
        workspace.personal.as_ref().is_some_and(|personal| {
            path.starts_with(&personal.folder) && !top.starts_with(&personal.folder)
        })
    };
    scopes.retain(|scope| scope.kind != ScopeKind::Personal && !is_personal(&scope.base));
    let inner: Vec<Scope> =
        scopes.iter().flat_map(|scope| workspace.plugins_inside(scope)).collect();
    scopes.extend(inner);

    let scope_folders: HashSet<&Path> = scopes
        .iter()
        .flat_map(|scope| scope.skill_paths.iter().chain(&scope.command_paths))
        .map(|folder| &**folder)
        .collect();
    let prompt_files =
        files.iter().filter(|file| is_loose_skill_md(workspace, file) && !is_personal(file));
    let prompt_files = prompt_files.filter(|prompt_file| {
        !prompt_file.ancestors().any(|ancestor| scope_folders.contains(ancestor))
    });
    let mut folders: BTreeSet<PathBuf> = prompt_files
        .map(|prompt_file| paths::parent(paths::parent(prompt_file)).to_owned())
        .collect();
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
    scopes.extend(others.map(|folder| {
        Scope::of_other_agents(ScopeKind::Project, paths::parent(folder), folder.to_owned())
    }));
    (scopes, loose)
}

/// Whether `file`, which is outside every scope, is meant as a SKILL.md. The name alone is not
/// enough, because documentation may also have a file called `skill.md`.
pub fn is_loose_skill_md(workspace: &Workspace, file: &Path) -> bool {
    let name = paths::file_name(file);
    name.eq_ignore_ascii_case("skill.md")
        && (name.starts_with("SKILL")
            || paths::parent(paths::parent(file)).ends_with("skills")
            || workspace
                .prompt_file(file)
                .is_ok_and(|prompt_file| prompt_file.frontmatter.get("name").is_some()))
}

pub fn is_commands_folder(folder: &Path) -> bool {
    paths::file_name(folder).ends_with("commands")
}
