//! A skill or a command gets a new name, and its uses follow.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::files::Tree;
use crate::plan::Plan;
use crate::relocate::{ObstacleKind, Relocation, Survey};
use crate::skill::editor::Editor;
use crate::skill::name;
use crate::view::names::{Claim, Names};
use crate::view::{Clash, Entry, Inventory, Kind, Scope, View, Workspace};

pub struct Renaming {
    pub plan: Plan,
    /// Slash names.
    pub old: String,
    pub new: String,
    /// Where the skill or command ends up.
    pub place: PathBuf,
    /// Other files that are edited, each with a few words on how.
    pub updated: BTreeMap<PathBuf, String>,
    pub notes: Vec<Diagnostic>,
}

/// `force` accepts hiding another name, and any reported change that lifts no denial.
pub fn plan(workspace: &Workspace, scope: &Scope, old: &str, new: &str, force: bool) -> Result<Renaming> {
    let inventory = Inventory::take(workspace, scope);
    let view = View::around(workspace, scope, &inventory.scopes);
    let mut claims = view.claims_from(&scope.base);
    let found = view.find(scope, old)?;
    let index = view.position(&found).ok_or_else(|| {
        Error::refused(
            Diagnostic::error("no agent loads this skill from here, so it has no name to change").file(&found.path),
        )
    })?;
    let entry = &view.entries[index];
    let new = new.trim_start_matches('/');
    let again = workspace.command(&entry.scope, &["rename", old, new, "--force"]);
    if let Some(objection) = view.objection(&entry.scope, new, Some(entry)).filter(|it| !(force && it.only_hides())) {
        let mut diagnostic =
            objection.diagnostic().help(format!("`{}` is free", view.free_name(&entry.scope, new, "skill")));
        let is_beside = |other: &Entry| other.scope == entry.scope && other.kind == entry.kind;
        let would_overwrite = matches!(objection.clash, Clash::Claimed(other) if is_beside(&view.entries[other]));
        diagnostic
            .helps
            .extend((objection.only_hides() && !would_overwrite).then(|| format!("to accept that, run `{again}`")));
        return Err(Error::refused(diagnostic));
    }

    let page = entry.page.as_ref().map_err(|cause| cause.refusal(&entry.path))?;
    let declared = page.frontmatter.text("name");
    // A `name:` of its own, which the user did not ask to change, stays.
    let is_meant = |declared: &String| name::folder_for(declared) == entry.name || !entry.is_called(old);
    let is_declared =
        declared.as_ref().is_some_and(|it| *it == entry.name || entry.kind == Kind::Skill && is_meant(it));
    let before = Claim::new(&entry.scope, entry.kind, &entry.name, declared.as_deref());
    let after = Claim::new(&entry.scope, entry.kind, new, if is_declared { Some(new) } else { declared.as_deref() });
    let given_up = before.names().filter(|old| after.names().all(|kept| kept != *old) && view.is_meant_by(index, old));
    let renames = given_up.map(|old| (old.clone(), after.name.clone())).collect();
    let own = Relocation {
        entry: index,
        tree: PathBuf::new(),
        moves: vec![],
        keeps_source: false,
        changes_kind: false,
        before,
        after,
        renames,
    };
    let (relocations, page_move) = relocations(workspace, &inventory, entry, new, own)?;

    let survey = Survey::new(workspace, scope, &inventory, &view, &relocations, &HashSet::new());
    if let Some(obstacle) = survey.obstacles().into_iter().find(|it| !force || it.kind == ObstacleKind::Unsafe) {
        let message = format!("cannot rename `/{}`: {}", entry.slash_name(), obstacle.diagnostic.message);
        let diagnostic =
            Diagnostic { message, severity: crate::base::diagnostic::Severity::Error, ..obstacle.diagnostic };
        return Err(Error::refused(match obstacle.kind {
            ObstacleKind::Unsafe => diagnostic,
            _ => diagnostic.help(format!("to rename it and mend that yourself, run `{again}`")),
        }));
    }

    let mut plan = Plan::new(workspace.root(scope), format!("rename {old} {new}"));
    let moves = || relocations.iter().flat_map(|relocation| &relocation.moves);
    for (from, _) in moves() {
        plan.remove(from, Tree::DISK.node(from).map_err(|cause| cause.refusal(from))?)?;
    }
    claims[index] = Some(relocations[0].after.clone());
    let names_after = Names::resolve(&claims, &scope.base);
    let active = vec![true; relocations.len()];
    let (follower, mut notes) = (survey.follow(&active, &names_after, HashMap::new()), vec![]);
    for (from, to) in moves() {
        follower.carry(&mut plan, from, to, &mut notes)?;
    }
    if is_declared {
        let (from, to) = &page_move;
        let edits = follower.edits(page.text(), from, to);
        let text = edits.splices.apply(page.text());
        let mut editor = Editor::new(&text);
        editor.set("name", new);
        let text = editor.finish().filter(|_| !Tree::DISK.is_link(from)).ok_or_else(|| {
            Error::refused(Diagnostic::error("`name:` cannot be edited here; change it by hand first").file(from))
        })?;
        plan.replace(to, page.file.node(), page.file.node_with(&text))?;
    }
    if entry.kind == Kind::Command {
        plan.remove_emptied_folders(&relocations[0].tree)?;
    }

    let followed = follower.finish(&mut plan)?;
    notes.extend(followed.notes);
    for (old, _) in &relocations[0].renames {
        notes.extend(names_after.winner(old).map(|other| &view.entries[other]).map(|other| {
            Diagnostic::info(format!("`/{old}` now runs the {} that it hid", other.describe())).file(&other.path)
        }));
    }
    let old = if entry.is_called(old) { entry.slash_name() } else { old.trim_start_matches('/').to_owned() };
    let place = if entry.has_folder { paths::parent(&page_move.1).to_owned() } else { page_move.1 };
    Ok(Renaming { plan, old, new: entry.scope.slash_name(new), place, updated: followed.updated, notes })
}

/// The entry's own relocation, then one for each link to its folder; and where its page goes, from and to.
fn relocations(
    workspace: &Workspace,
    inventory: &Inventory,
    entry: &Entry,
    new: &str,
    mut own: Relocation,
) -> Result<(Vec<Relocation>, (PathBuf, PathBuf))> {
    if entry.kind == Kind::Command {
        if let Some(link) = entry.link.as_ref().filter(|link| **link != entry.path) {
            let diagnostic = Diagnostic::error("the command is behind a link, and nothing is written through one");
            return Err(Error::refused(diagnostic.file(link)));
        }
        own.tree = entry.command_folder().to_owned();
    }
    let source = if entry.has_folder { Tree::DISK.real(entry.folder()) } else { entry.path.clone() };
    if entry.kind == Kind::Skill {
        own.tree = paths::parent(&source).to_owned();
    }
    if workspace.root(&entry.scope).forbids(&source) {
        return Err(Error::refused(
            Diagnostic::error("the skill is a link that leads out of the project").file(entry.folder()),
        ));
    }
    let target = own.tree.join(if entry.has_folder { new.to_owned() } else { format!("{new}.md") });
    let page =
        |place: &Path| if entry.has_folder { place.join(paths::file_name(&entry.path)) } else { place.to_owned() };
    let page_move = (page(&source), page(&target));
    if source == target {
        return Ok((vec![own], page_move));
    }
    own.moves =
        if entry.has_folder { Tree::DISK.folder_moves(&source, &target)? } else { vec![(source.clone(), target)] };

    // Other agents reach a skill through links to its folder, which take the new name too.
    let is_twin =
        |link: &&PathBuf| entry.kind == Kind::Skill && Tree::DISK.real(link) == source && !link.starts_with(&source);
    let twins = inventory.links.iter().filter(is_twin).map(|link| Relocation {
        tree: paths::parent(link).to_owned(),
        moves: vec![(link.clone(), link.with_file_name(new))],
        before: own.after.clone(),
        renames: vec![],
        ..own.clone()
    });
    let twins: Vec<Relocation> = twins.collect();
    Ok(([own].into_iter().chain(twins).collect(), page_move))
}
