//! Plans `skill rename`, which gives a skill or command a new name and updates the references to
//! the old name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::edit_summary::EditSummary;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::files::TextFile;
use crate::plan::Fate;
use crate::plan::{Plan, Proved, Remedy};
use crate::relocate::{Moved, Mover, NewText, Relocation};
use crate::skill::editor::Editor;
use crate::skill::{PromptFile, name};
use crate::view::names::Claim;
use crate::view::{Clash, Entry, Inventory, Kind, Scope, View, Workspace};

pub struct Renaming {
    pub plan: Proved,
    /// The slash name before the rename. `new` is the slash name afterwards.
    pub old: String,
    pub new: String,
    /// The skill's new folder, or the command's new file.
    pub place: PathBuf,
    /// The other files that the rename edits, each with a short summary of the edit.
    pub updated: BTreeMap<PathBuf, EditSummary>,
    pub notes: Vec<Diagnostic>,
}

/// Plans renaming `old` to `new`. With `force`, the new name may override another skill or command,
/// and side effects that would normally stop the rename are accepted, except for weakening a deny
/// rule.
pub fn plan(
    workspace: &Workspace,
    scope: &Scope,
    old: &str,
    new: &str,
    force: bool,
) -> Result<Renaming> {
    let inventory = Inventory::take(workspace, scope);
    let view = View::around(workspace, scope, &inventory.scopes);

    let found = view.find_to_change(scope, old)?;
    let index = view.position(&found).ok_or_else(|| {
        Error::refused(
            Diagnostic::error("cannot rename this skill from here: an agent started in the current folder would not load it")
                .file(&found.path),
        )
    })?;
    let entry = &view.entries[index];
    entry.check_owned(workspace, force)?;
    let new = new.trim_start_matches('/');
    // If the user typed a path instead of a name, use the name of the skill at that path.
    let old =
        if entry.answers_to(old) && !entry.is_named_by_frontmatter() { old } else { &entry.name };
    let again = workspace.command(&entry.scope, &["rename", old, new, "--force"]);
    check_new_name(&view, entry, new, force, &again)?;

    let file = entry.prompt_file.as_ref().map_err(|cause| cause.refusal(&entry.path))?;
    let declared = file.frontmatter.text("name");
    // Change `name:` only if it matches the folder's name, or is the name that the user typed. Any
    // other `name:` is a separate alias, and stays.
    let is_meant =
        |declared: &String| name::folder_for(declared) == entry.name || !entry.is_called(old);
    let is_declared = entry.is_named_by_frontmatter()
        || declared.as_ref().is_some_and(|declared| {
            *declared == entry.name || entry.kind == Kind::Skill && is_meant(declared)
        });
    let declared_after = if is_declared { Some(new) } else { declared.as_deref() };
    let before = Claim::new(&entry.scope, entry.kind, &entry.name, declared.as_deref());
    let after = Claim::new(&entry.scope, entry.kind, new, declared_after);
    let own = name_change(&view, index, before, after);
    let (relocations, file_move) = relocations(workspace, &inventory, entry, new, own)?;

    let mover = Mover::new(&view, scope, &inventory, &relocations);
    if let Some((_, hold)) =
        mover.holds().into_iter().find(|(_, hold)| !(force && hold.offers(Remedy::Force)))
    {
        let help = hold
            .offers(Remedy::Force)
            .then(|| format!("to rename anyway and fix the problem yourself, run `{again}`"));
        let refusal = hold.refusal(&format!("rename `/{}`", entry.slash_name()), false);
        return Err(help.into_iter().fold(refusal, Error::help));
    }
    let mut new_texts = HashMap::default();
    if is_declared {
        let text = with_name(workspace, file, &file_move.0, new)?;
        new_texts
            .insert(file_move.0.clone(), NewText::Edited(TextFile { text, ..file.file.clone() }));
    }

    let mut plan = Plan::new(workspace.root(scope), format!("rename {old} {new}"));
    let mut moved = mover.plan(&mut plan, &vec![true; relocations.len()], new_texts)?;
    plan.intent.expect(Fate::Renamed, [entry.real_path().to_owned()]);
    let mut plan =
        plan.prove_whole(workspace, &format!("rename `/{}`", entry.slash_name()), Some(force))?;
    moved.add_repairs(&mut plan);
    let Moved { updated, mut notes, .. } = moved;
    notes.extend(workspace.notes_on_copies(entry, plan.tree()));
    for (old, _) in &relocations[0].renames {
        if let Some(other) = view.names().claimants(old).iter().find(|other| **other != index) {
            let other = &view.entries[*other];
            let message = format!(
                "`/{old}` still works, but runs a different {}, which was overridden before this \
                 rename",
                other.describe()
            );
            notes.push(Diagnostic::info(message).file(&other.path));
        }
    }
    let old = if entry.is_called(old) {
        entry.slash_name()
    } else {
        old.trim_start_matches('/').to_owned()
    };
    let place = if entry.has_folder { paths::parent(&file_move.1).to_owned() } else { file_move.1 };
    Ok(Renaming { plan, old, new: entry.scope.slash_name(new), place, updated, notes })
}

/// The text of `file`, which is at `path`, with `name:` set to `new`.
fn with_name(workspace: &Workspace, file: &PromptFile, path: &Path, new: &str) -> Result<String> {
    let mut editor = Editor::new(file.text());
    editor.set("name", new);
    editor.finish().filter(|_| !workspace.tree.is_symlink(path)).ok_or_else(|| {
        Error::refused(
            Diagnostic::error(
                "`name:` in this file cannot be edited safely; change `name:` by hand first",
            )
            .file(path),
        )
    })
}

/// A relocation that changes the names of the view's entry at `index`, and moves no files yet.
fn name_change(view: &View, index: usize, before: Claim, after: Claim) -> Relocation {
    let entry = &view.entries[index];
    let given_up = before
        .names()
        .filter(|old| after.names().all(|kept| kept != *old) && view.is_meant_by(index, old));
    let renames = given_up.map(|old| (old.clone(), after.name.clone())).collect();
    Relocation {
        entry: Some(index),
        scope: entry.scope.clone(),
        new_scope: None,
        source_folder: PathBuf::new(),
        moves: vec![],
        keeps_source: false,
        changes_kind: false,
        before,
        after,
        renames,
    }
}

/// Refuses a `new` name that is not allowed or is already in use. `again` is the command line that
/// repeats the rename with `--force`.
fn check_new_name(view: &View, entry: &Entry, new: &str, force: bool, again: &str) -> Result<()> {
    if let Some(objection) = view
        .objection(&entry.scope, new, Some(entry))
        .filter(|objection| !(force && objection.only_overrides()))
    {
        let mut diagnostic = objection.diagnostic().help(format!(
            "the name `{}` is available",
            view.free_name(&entry.scope, new, "skill")
        ));
        let is_beside = |other: &Entry| other.scope == entry.scope && other.kind == entry.kind;
        let would_overwrite =
            matches!(objection.clash, Clash::Claimed(other) if is_beside(&view.entries[other]));
        diagnostic.helps.extend((objection.only_overrides() && !would_overwrite).then(|| {
            format!(
                "to use the name anyway, run `{again}`; where two skills or commands share a \
                 name, one overrides the other"
            )
        }));
        return Err(Error::refused(diagnostic));
    }
    Ok(())
}

/// Returns the relocations for the rename: first the skill or command itself, then each symlink to
/// its folder and each unedited copy. Also returns the old and new path of its SKILL.md or command
/// file.
fn relocations(
    workspace: &Workspace,
    inventory: &Inventory,
    entry: &Entry,
    new: &str,
    mut own: Relocation,
) -> Result<(Vec<Relocation>, (PathBuf, PathBuf))> {
    if entry.kind == Kind::Command {
        if let Some(symlink) = entry.link.as_ref().filter(|symlink| **symlink != entry.path) {
            let diagnostic = Diagnostic::error(
                "the command is in a symlinked folder, and this tool does not rename files \
                 through a symlink",
            );
            return Err(Error::refused(diagnostic.file(symlink)));
        }
        own.source_folder = entry.command_folder().to_owned();
    }
    if entry.is_plugin_root() {
        own.source_folder = entry.folder().to_owned();
        return Ok((vec![own], (entry.path.clone(), entry.path.clone())));
    }
    let source =
        if entry.has_folder { workspace.tree.real(entry.folder()) } else { entry.path.clone() };
    if entry.kind == Kind::Skill {
        own.source_folder = paths::parent(&source).to_owned();
    }
    if workspace.root(&entry.scope).forbids(&source) {
        return Err(Error::refused(
            Diagnostic::error("the skill is a symlink that points outside the project")
                .file(entry.folder()),
        ));
    }
    let target =
        own.source_folder.join(if entry.has_folder { new.to_owned() } else { format!("{new}.md") });
    let main_file = |place: &Path| {
        if entry.has_folder { place.join(paths::file_name(&entry.path)) } else { place.to_owned() }
    };
    let file_move = (main_file(&source), main_file(&target));

    if source == target {
        return Ok((vec![own], file_move));
    }
    own.moves = if entry.has_folder {
        workspace.tree.folder_moves(&source, &target)?
    } else {
        vec![(source.clone(), target)]
    };

    // Other agents load the skill through symlinks to its folder. Rename those symlinks too.
    let is_twin = |symlink: &&PathBuf| {
        entry.kind == Kind::Skill
            && workspace.tree.real(symlink) == source
            && !symlink.starts_with(&source)
    };
    let twins = inventory.links.iter().filter(is_twin).map(|symlink| Relocation {
        source_folder: paths::parent(symlink).to_owned(),
        moves: vec![(symlink.clone(), symlink.with_file_name(new))],
        before: own.after.clone(),
        renames: vec![],
        ..own.clone()
    });
    let mut twins: Vec<Relocation> = twins.collect();
    // Also rename the skill's unedited copies, and update the paths that refer to them.
    let copies = workspace.copies_of(&workspace.owner(&entry.scope), &source).into_iter();
    for copy in copies.filter(|copy| copy.is_unedited(workspace)) {
        twins.push(Relocation {
            source_folder: paths::parent(&copy.folder).to_owned(),
            moves: workspace.tree.folder_moves(&copy.folder, &copy.folder.with_file_name(new))?,
            before: own.after.clone(),
            renames: vec![],
            ..own.clone()
        });
    }
    Ok(([own].into_iter().chain(twins).collect(), file_move))
}
