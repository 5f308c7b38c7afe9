//! A skill or a command gets a new name, and its uses follow.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, quoted_list};
use crate::error::{Error, Result};
use crate::follow::{ObstacleKind, Relocation, Survey};
use crate::model::{claude, name};
use crate::paths;
use crate::plan::Plan;
use crate::syntax::strict::Editor;
use crate::workspace::names::{Claim, Names};
use crate::workspace::{Catalog, Entry, Inventory, Kind, Scope, Workspace, file};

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
    let catalog = Catalog::around(workspace, scope, &inventory);
    let mut claims = catalog.claims_from(&scope.base);
    let names = Names::resolve(&claims, &scope.base);
    let index = find(workspace, scope, &catalog, old)?;
    let entry = &catalog.entries[index];
    let new = new.trim_start_matches('/');
    let again = workspace.command(&entry.scope, &["rename", old, new, "--force"]);
    if let Some(refusal) = refusal(workspace, &catalog, &names, index, new, (!force).then_some(&again)) {
        return Err(Error::refused(refusal));
    }

    let page = entry.page.as_ref().map_err(|cause| cause.refusal(&entry.path))?;
    let declared = page.frontmatter.text("name");
    // A `name:` of its own, which the user did not ask to change, stays.
    let is_meant = |declared: &String| name::folder_for(declared) == entry.name || !entry.is_called(old);
    let is_declared =
        declared.as_ref().is_some_and(|it| *it == entry.name || entry.kind == Kind::Skill && is_meant(it));
    let before = Claim::new(&entry.scope, entry.kind, &entry.name, declared.as_deref());
    let after = Claim::new(&entry.scope, entry.kind, new, if is_declared { Some(new) } else { declared.as_deref() });
    let given_up =
        before.names().filter(|old| after.names().all(|kept| kept != *old) && catalog.is_meant(&names, index, old));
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

    let survey = Survey::new(workspace, scope, &inventory, &catalog, &relocations, &HashSet::new());
    if let Some(obstacle) = survey.obstacles().into_iter().find(|it| !force || it.kind == ObstacleKind::Unsafe) {
        let message = format!("cannot rename `/{}`: {}", entry.slash_name(), obstacle.diagnostic.message);
        let diagnostic = Diagnostic { message, severity: crate::diagnostic::Severity::Error, ..obstacle.diagnostic };
        return Err(Error::refused(match obstacle.kind {
            ObstacleKind::Unsafe => diagnostic,
            _ => diagnostic.help(format!("to rename it and mend that yourself, run `{again}`")),
        }));
    }

    let mut plan = Plan::new(workspace.root(scope), format!("rename {old} {new}"));
    let moves = || relocations.iter().flat_map(|relocation| &relocation.moves);
    for (from, _) in moves() {
        plan.remove(from, file::node(from).map_err(|cause| cause.refusal(from))?)?;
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
        let text = editor.finish().filter(|_| !from.is_symlink()).ok_or_else(|| {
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
        notes.extend(names_after.winner(old).map(|other| &catalog.entries[other]).map(|other| {
            Diagnostic::info(format!("`/{old}` now runs the {} that it hid", other.describe())).file(&other.path)
        }));
    }
    let old = if entry.is_called(old) { entry.slash_name() } else { old.trim_start_matches('/').to_owned() };
    let place = if entry.has_folder { paths::parent(&page_move.1).to_owned() } else { page_move.1 };
    Ok(Renaming { plan, old, new: entry.scope.slash_name(new), place, updated: followed.updated, notes })
}

/// Of a skill and a command with one name, the skill comes first in the catalog, and is the one that runs.
fn find(workspace: &Workspace, scope: &Scope, catalog: &Catalog, typed: &str) -> Result<usize> {
    let scopes = [workspace.scopes_at_hand(scope), workspace.other_agents_scopes(scope)].concat();
    let own = || catalog.entries.iter().enumerate().filter(|(_, entry)| scopes.contains(&entry.scope));
    let found = own().find(|(_, it)| it.is_called(typed)).or_else(|| own().find(|(_, it)| it.answers_to(typed)));
    if let Some((index, _)) = found {
        return Ok(index);
    }
    let diagnostic = Diagnostic::error(format!("there is no {} skill or command named `{typed}`", scope.kind));
    let near = name::similar(typed, own().map(|(_, entry)| entry.name.as_str()));
    Err(Error::refused(match catalog.entries.iter().find(|entry| entry.answers_to(typed)) {
        Some(other) if workspace.personal.as_ref() == Some(&other.scope) => {
            diagnostic.help("for the personal one, add `--global`")
        }
        Some(other) => diagnostic.help(format!("there is one in `{}`", workspace.show(&other.scope.base))),
        None if near.is_empty() => diagnostic,
        None => diagnostic.help(format!("there is {}", quoted_list(near))),
    }))
}

/// `forced` is the command that would accept hiding a name, unless that is accepted already.
fn refusal(
    workspace: &Workspace,
    catalog: &Catalog,
    names: &Names,
    index: usize,
    new: &str,
    forced: Option<&String>,
) -> Option<Diagnostic> {
    let entry = &catalog.entries[index];
    let holder =
        |name: &str| names.claimants(&entry.scope.slash_name(name)).iter().copied().find(|other| *other != index);
    let clash = match holder(new).map(|other| &catalog.entries[other]) {
        Some(other) => Some(format!("belongs to the {} `{}`", other.describe(), workspace.show(&other.path))),
        None => claude::builtin(&entry.scope.slash_name(new)).map(|builtin| format!("would hide {builtin}")),
    };
    let forced = forced.filter(|_| name::refusal(new).is_none());
    let reason = name::refusal(new).or(clash.filter(|_| forced.is_some()))?;
    let free = name::suggestion(new, "skill", |name| name == entry.name || holder(name).is_some());
    let diagnostic = Diagnostic::error(format!("the name `{new}` {reason}")).help(format!("`{free}` is free"));
    let can_force = holder(new).is_none_or(|other| catalog.entries[other].scope != entry.scope);
    Some(
        forced
            .filter(|_| can_force)
            .map(|it| format!("to accept that, run `{it}`"))
            .into_iter()
            .fold(diagnostic, Diagnostic::help),
    )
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
        own.tree = entry.tree().to_owned();
    }
    let source = if entry.has_folder { paths::real(entry.folder()) } else { entry.path.clone() };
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
    own.moves = if entry.has_folder { file::moves(&source, &target)? } else { vec![(source.clone(), target)] };

    // Other agents reach a skill through links to its folder, which take the new name too.
    let is_twin =
        |link: &&PathBuf| entry.kind == Kind::Skill && paths::real(link) == source && !link.starts_with(&source);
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
