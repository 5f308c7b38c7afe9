//! Checks that a plan does not make any skill or command stop or start loading as a side effect.
//!
//! This can happen in two ways:
//!
//! - A plugin may list its commands and skills by path. If `plugin.json` lists `./extra/deploy.md`
//!   and that command becomes a skill, the repair adds the skill to the `skills` list.
//! - A git worktree loads the main checkout's skills only while the worktree has no `skills` folder
//!   of its own. A plan that creates that folder would hide those skills, and is held. A plan that
//!   removes the emptied folder would make them load, so the repair keeps the folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::names::Loaded;
use super::{Differences, Holds, Repair, Sides};
use crate::base::diagnostic::Diagnostic;
use crate::base::paths;
use crate::files::Node;
use crate::plan::Fate;
use crate::plan::{Hold, HoldKind};
use crate::view::{Entry, Scope, View};

/// Adds repairs or holds for side effects on loading, and returns whether there were any.
///
/// `unloaded` are the commands and skills that stop loading. `unexpected` are those that start
/// loading although the plan does not change them.
pub fn keep_loading(
    loaded: &Loaded,
    unloaded: &[&Entry],
    unexpected: &[&Entry],
    found: &mut Differences,
) -> bool {
    let any_stopped = report_stopped(loaded, unloaded, found);
    let any_started = report_started(loaded, unexpected, found);
    any_stopped || any_started
}

/// Handles the commands and skills that stop loading although their files still exist. Returns
/// whether there were any.
fn report_stopped(loaded: &Loaded, unloaded: &[&Entry], found: &mut Differences) -> bool {
    let (sides, tree) = (loaded.sides, loaded.sides.after.tree);
    let place = |entry: &Entry| {
        loaded
            .by_source
            .get(entry.real_path().as_os_str())
            .map_or(entry.real_path(), |moved| &moved.to)
            .to_owned()
    };
    let lost: Vec<(&Entry, PathBuf)> = unloaded
        .iter()
        .map(|entry| (*entry, place(entry)))
        .filter(|(_, file)| tree.exists(file))
        .collect();
    let Some((entry, _)) = lost.first() else { return false };
    let cause = |entry: &Entry| format!("`/{}` would no longer load", entry.slash_name());
    let moved = lost.iter().filter(|(entry, file)| file != entry.real_path());
    let mut holds: Holds =
        moved.map(|(entry, _)| (entry.path.clone(), hold(cause(entry), &entry.path))).collect();
    if holds.len() < lost.len() {
        let mut hold = hold(cause(entry), &entry.path);
        if !entry.path.starts_with(&sides.plan.root.folder) {
            hold = hold.note(
                "in a git worktree, Claude Code loads the main checkout's skills only while the \
                 worktree has no skills of its own",
            );
        }
        holds.extend(possible_causes(loaded).map(|file| (file, hold.clone())));
    }
    found.unless_repaired.extend(holds);
    // When an undo moves a skill out of the plugin, the skill is supposed to stop loading
    // there, so do not add it to the plugin's list.
    let staying = lost
        .iter()
        .filter(|(entry, file)| !sides.plan.intent.is_undo() || file == entry.real_path());
    let skills =
        staying.filter(|(_, file)| file.ends_with("SKILL.md")).map(|(_, file)| paths::parent(file));
    found.repairs.extend(
        loaded.plugin.and_then(|plugin| list_skills(sides, plugin, skills.collect(), found)),
    );
    true
}

/// Handles the commands and skills that start to load. Returns whether there were any.
fn report_started(loaded: &Loaded, unexpected: &[&Entry], found: &mut Differences) -> bool {
    let sides = loaded.sides;
    // Skip a file that Claude Code found before the plan too, but had not loaded because a symlink
    // to the same file loaded instead. The `relocate` module reports that case.
    let is_newly_listed =
        |entry: &&&Entry| !loaded.before.entries.iter().any(|old| old.path == entry.path);
    let Some(entry) = unexpected.iter().find(is_newly_listed) else { return false };
    let hold = hold(format!("`/{}` would start to load", entry.slash_name()), &entry.path);
    found.unless_repaired.extend(possible_causes(loaded).map(|file| (file, hold.clone())));
    // Cancel the removal of an emptied `commands` or `skills` folder. In a git worktree without
    // that folder, Claude Code would start to load the main checkout's commands or skills. Even an
    // empty folder prevents that.
    let own = loaded
        .before
        .entries
        .iter()
        .flat_map(|entry| entry.scope.command_paths.iter().chain(&entry.scope.skill_paths));
    for folder in own.collect::<BTreeSet<_>>().into_iter().filter(|_| loaded.plugin.is_none()) {
        if let Some(change) = sides
            .plan
            .changes
            .get(folder)
            .filter(|change| change.before.is_folder() && !change.after.exists())
        {
            found.repairs.push(Repair {
                path: folder.clone(),
                node: change.before.clone(),
                edits: (0, ""),
            });
        }
    }
    true
}

/// Checks that each skill created in the current plugin will load. If not, adds the skill to the
/// list in `plugin.json` or `marketplace.json`.
pub fn load_new_skills(sides: &Sides, found: &mut Differences) {
    let Some(plugin) = sides
        .after
        .plugin
        .as_ref()
        .filter(|_| found.repairs.is_empty() && !sides.plan.intent.is_undo())
    else {
        return;
    };
    let skills = sides.after.tree.real(&plugin.skills());
    let files = sides.plan.changes.iter().filter(|(path, change)| {
        path.ends_with("SKILL.md")
            && !change.before.exists()
            && paths::parent(paths::parent(path)) == skills
    });
    let mut files: Vec<&PathBuf> = files.map(|(path, _)| path).collect();
    // Skip skills made from the plugin's own commands. If the plugin did not list the command, the
    // plugin should not list the skill either.
    files.retain(|file| {
        sides.plan.intent.origins.get(*file).is_none_or(|from| {
            !from.starts_with(&plugin.base) || sides.plan.intent.has(Fate::Imported, from)
        })
    });
    if files.is_empty() {
        return;
    }
    // The skill must load both from `plugin.json` alone and when the plugin is installed from a
    // marketplace. If several marketplace entries list their own skills, add the skill to the first
    // entry.
    let (installed, alone): (Vec<_>, Vec<_>) = Scope::plugins(sides.after.tree, &plugin.base)
        .into_iter()
        .filter(|scope| scope.layout.flaws.is_empty())
        .partition(|scope| scope.layout.entry.is_some());
    for ways in [alone, installed].iter().filter(|ways| !ways.is_empty()) {
        let view = View::of(&sides.after, ways);
        let loading: HashSet<&Path> = view.entries.iter().map(Entry::real_path).collect();
        let missing = files
            .iter()
            .filter(|file| !loading.contains(file.as_path()))
            .map(|file| paths::parent(file));
        found.repairs.extend(list_skills(sides, &ways[0], missing.collect(), found));
    }
}

fn hold(cause: String, path: &Path) -> Hold {
    Hold::new(HoldKind::LoadingChanges, Diagnostic::warning(cause).file(path))
}

/// Returns the files whose changes must be blocked when something else would stop or start loading.
/// The exact cause is unknown, so this is every Markdown file that the plan adds or removes.
fn possible_causes<'a>(loaded: &'a Loaded) -> impl Iterator<Item = PathBuf> + 'a {
    let plan = loaded.sides.plan;
    let files = plan
        .changes
        .iter()
        .filter(|(path, _)| path.extension().is_some_and(|extension| extension == "md"));
    let files = files.filter(|(path, change)| {
        change.before.exists() != change.after.exists()
            && loaded.plugin.is_none_or(|plugin| path.starts_with(&plugin.base))
    });
    files.map(|(path, _)| plan.intent.origins.get(path).unwrap_or(path).clone())
}

/// Returns a repair that adds `skills` to the plugin's `skills` list. If a parent folder contains
/// only these skills, the parent folder is listed. Otherwise each skill is listed separately.
fn list_skills(
    sides: &Sides,
    plugin: &Scope,
    skills: BTreeSet<&Path>,
    found: &Differences,
) -> Option<Repair> {
    let tree = sides.after.tree;
    // If the plugin already lists commands or skills one by one, keep that style and do not list a
    // whole folder.
    let earlier = Scope::plugins(sides.before.tree, &plugin.base)
        .into_iter()
        .find(|scope| scope.is_same_plugin(plugin))?;
    let lists_one_by_one = earlier.command_paths.iter().any(|path| sides.before.tree.is_file(path))
        || earlier
            .skill_paths
            .iter()
            .any(|path| *path != plugin.base && sides.before.tree.is_file(&path.join("SKILL.md")));
    let parents: BTreeSet<&Path> = skills
        .iter()
        .filter(|skill| **skill != plugin.base)
        .map(|skill| paths::parent(skill))
        .collect();
    let whole: BTreeSet<&Path> = parents
        .into_iter()
        .filter(|parent| {
            !lists_one_by_one && tree.children(parent).iter().all(|child| skills.contains(&**child))
        })
        .collect();
    let listed: BTreeSet<&Path> = skills
        .iter()
        .map(|skill| whole.get(paths::parent(skill)).unwrap_or(skill))
        .copied()
        .collect();
    let listed: Vec<&Path> =
        listed.into_iter().filter(|skill| skill.starts_with(&plugin.base)).collect();

    // Build on any earlier repair to the same file, because several entries in one
    // `marketplace.json` may each need an edit.
    let path = tree.real(&plugin.listing_file());
    let repaired =
        found.repairs.iter().rfind(|repair| repair.path == path).map(|repair| repair.node.clone());
    let Node::File { bytes, mode } = repaired.or_else(|| tree.node(&path).ok())? else {
        return None;
    };
    let file = crate::files::TextFile::decode(&bytes, mode)
        .ok()
        .filter(|_| sides.may_edit(&path) && !listed.is_empty())?;
    Some(Repair {
        node: file.node_with(&plugin.with_skills(&file.text, &listed)?),
        path,
        edits: (listed.len(), "path"),
    })
}
