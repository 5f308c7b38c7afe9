//! Plans `skill remove`, which deletes a skill or command, the symlinks to it, and the settings
//! about it.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::Diagnostic;
use crate::base::edit_summary::EditSummary;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::files::Node;
use crate::plan::Fate;
use crate::plan::{Plan, Proved};
use crate::relocate::{Moved, Mover, Relocation};
use crate::syntax::json;
use crate::syntax::splice::Splices;
use crate::view::copies::SkillCopy;
use crate::view::names::Claim;
use crate::view::settings::Settings;
use crate::view::{Entry, GitIgnored, Inventory, Kind, Scope, ScopeKind, View, Workspace};

pub struct Removal {
    pub plan: Proved,
    pub name: String,
    /// The skill's folder or the command's file, and each symlink to that folder or file.
    pub places: Vec<PathBuf>,
    pub moved: Moved,
    /// The deleted files that are git-ignored. Git cannot restore these files.
    pub git_ignored: Vec<PathBuf>,
}

pub fn plan(workspace: &Workspace, scope: &Scope, name: &str, force: bool) -> Result<Removal> {
    let (tree, mut inventory) = (workspace.tree, Inventory::take(workspace, scope));
    let view = View::around(workspace, scope, &inventory.scopes);
    let entry = view.find_to_change(scope, name)?;
    entry.check_owned(workspace, force)?;
    let mut plan = Plan::new(workspace.root(scope), format!("remove {name}"));
    let places = places(&view, scope, &entry, &mut inventory)?;
    let mut relocations = vec![];
    let (index, claim) = (view.position(&entry), Claim::of_any(&entry));
    for place in &places {
        let inside = if tree.is_symlink(place) || !tree.is_folder(place) {
            vec![]
        } else {
            tree.folder_moves(place, place)?
        };
        let moves = if inside.is_empty() { vec![(place.clone(), place.clone())] } else { inside };
        for (path, _) in &moves {
            plan.remove(path, tree.node(path).map_err(|cause| cause.refusal(path))?)?;
        }
        let source_folder =
            if entry.kind == Kind::Command { entry.command_folder() } else { paths::parent(place) };
        let is_meant = |name: &&String| index.is_some_and(|index| view.is_meant_by(index, name));
        relocations.push(Relocation {
            entry: index,
            scope: entry.scope.clone(),
            new_scope: None,
            source_folder: source_folder.to_owned(),
            moves,
            keeps_source: false,
            changes_kind: false,
            before: claim.clone(),
            after: claim.clone(),
            renames: claim
                .names()
                .filter(is_meant)
                .map(|name| (name.clone(), String::new()))
                .collect(),
        });
    }
    let mut moved =
        Mover::new(&view, scope, &inventory, &relocations).after_removal(&mut plan, force)?;
    let is_rival = |other: &&Entry| {
        let is_copy =
            || SkillCopy::at(tree, other.folder()).is_some_and(|copy| copy.is_unedited(workspace));
        other.real_path() != entry.real_path()
            && other.answers_to(&entry.slash_name())
            && !is_copy()
    };
    match view.entries.iter().find(is_rival) {
        // Another skill or command has the same name. Keep the settings about that name, because
        // they still apply to it.
        Some(other) => moved.notes.push(
            Diagnostic::info(format!(
                "another {} has the same name, and is not removed",
                other.describe()
            ))
            .file(&other.path),
        ),
        None => remove_settings(workspace, scope, &entry, &mut plan, &mut moved)?,
    }
    plan.intent.expect(Fate::Removed, [entry.real_path().to_owned()]);
    plan.intent.surroundings.scopes = inventory.scopes;
    let mut plan =
        plan.prove_whole(workspace, &format!("remove `/{}`", entry.known_name()), Some(force))?;
    moved.notes.extend(workspace.notes_on_copies(&entry, plan.tree()));
    moved.add_repairs(&mut plan);
    let git_ignored = git_ignored(workspace, &plan);
    Ok(Removal { plan, name: entry.known_name(), places, moved, git_ignored })
}

/// The git-ignored files that `plan` deletes, except caches and `.gitignore` files. If git cannot
/// tell whether a file is ignored, the file is included.
fn git_ignored(workspace: &Workspace, plan: &Plan) -> Vec<PathBuf> {
    let mut ignored = GitIgnored::new(workspace);
    let deleted = plan
        .changes
        .iter()
        .filter(|(_, change)| matches!(change.before, Node::File { .. }) && !change.after.exists());
    let mut files: Vec<PathBuf> = deleted.map(|(path, _)| path.clone()).collect();
    files.retain(|file| !paths::is_cache(&paths::in_skill(file)) && !file.ends_with(".gitignore"));
    files.retain(|file| ignored.may_contain(file));
    files
}

/// The paths to delete: the skill's folder or the command's file, and symlinks to the skill. If the
/// skill is itself a symlink, the target is deleted only if it is in one of this scope's own skills
/// folders.
fn places(
    view: &View,
    scope: &Scope,
    entry: &Entry,
    inventory: &mut Inventory,
) -> Result<Vec<PathBuf>> {
    let (tree, own) =
        (view.workspace.tree, if entry.has_folder { entry.folder() } else { &entry.path });
    let refuse = |cause: &str| Err(Error::refused(Diagnostic::error(cause).file(own)));
    if entry.is_plugin_root()
        || entry.kind == Kind::Command && entry.has_folder && own == entry.command_folder()
    {
        return refuse(
            "cannot delete the skill's folder, because it is also a plugin's root folder or the \
             commands folder; remove the skill's files by hand",
        );
    }
    if entry.kind == Kind::Command {
        let is_behind_symlink = entry.link.as_ref().is_some_and(|symlink| symlink != own);
        return if is_behind_symlink {
            refuse(
                "the command is in a symlinked folder, and this tool never deletes files \
                 through a symlink",
            )
        } else {
            Ok(vec![own.into()])
        };
    }
    let real = tree.real(own);
    let scopes =
        view.workspace.other_agents_scopes(scope).into_iter().chain([Scope::clone(&entry.scope)]);
    let is_own = !tree.is_symlink(own)
        || scopes
            .flat_map(|scope| scope.skill_paths)
            .any(|folder| tree.real(&folder) == paths::parent(&real));

    let mut symlinks = inventory.take_symlinks_to(tree, &real);
    symlinks.retain(|symlink| {
        scope.kind != ScopeKind::Personal || !is_in_project(view.workspace, symlink)
    });
    Ok(is_own.then_some(real).into_iter().chain(symlinks).collect())
}

fn is_in_project(workspace: &Workspace, path: &Path) -> bool {
    workspace
        .project
        .as_ref()
        .is_some_and(|project| path.starts_with(workspace.root_folder(project)))
}

/// Removes the skill's `skillOverrides` entry, and its permission rule in OpenCode's settings.
/// Claude Code's deny rules are kept, because a leftover deny rule is harmless.
fn remove_settings(
    workspace: &Workspace,
    scope: &Scope,
    entry: &Entry,
    plan: &mut Plan,
    moved: &mut Moved,
) -> Result<()> {
    let own = workspace
        .settings_paths(&scope.base)
        .into_iter()
        .filter(|(_, kind)| *kind == scope.kind)
        .map(|(path, _)| path);
    let (root, names) = (plan.root.clone(), [entry.name.clone(), entry.known_name()]);
    for path in own
        .chain(workspace.agent_settings_paths(scope))
        .map(|path| workspace.tree.real(&path))
        .filter(|path| !root.forbids(path))
    {
        let Ok(settings) = Settings::read(plan.tree(), &path, scope.kind) else { continue };
        let mut splices = Splices::default();
        let overrides = settings.overrides.iter().filter(|_| entry.scope.kind != ScopeKind::Plugin);
        for (key, _) in
            overrides.chain(&settings.switches).filter(|(key, _)| names.contains(&key.text))
        {
            json::remove(&mut splices, settings.text(), key.span.clone());
        }
        if !splices.is_empty() && workspace.tree.why_irreplaceable(&path).is_none() {
            plan.replace(
                &path,
                plan.current(&path)?,
                settings.node_with(&splices.apply(settings.text())),
            )?;
            moved.updated.insert(path, EditSummary::counting([(splices.len(), "setting")]));
        }
    }
    Ok(())
}
