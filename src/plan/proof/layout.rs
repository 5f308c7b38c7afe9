//! What loaded still loads, and nothing else starts to. A plugin's lists and a worktree's borrowing decide that.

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

/// Repairs or holds for the pages that are `unloaded`, though their text is still there, and for those that are
/// `unexpected`. Returns whether there were any.
pub fn keep_loading(
    loaded: &Loaded,
    unloaded: &[&Entry],
    unexpected: &[&Entry],
    found: &mut Differences,
) -> bool {
    let (sides, tree) = (loaded.sides, loaded.sides.after.tree);
    let place = |entry: &Entry| {
        loaded
            .by_source
            .get(entry.real_path().as_os_str())
            .map_or(entry.real_path(), |it| &it.to)
            .to_owned()
    };
    let lost: Vec<(&Entry, PathBuf)> =
        unloaded.iter().map(|it| (*it, place(it))).filter(|(_, page)| tree.exists(page)).collect();
    if let Some((entry, _)) = lost.first() {
        let cause = |entry: &Entry| format!("`/{}` would no longer load", entry.slash_name());
        let moved = lost.iter().filter(|(entry, page)| page != entry.real_path());
        let mut holds: Holds =
            moved.map(|(it, _)| (it.path.clone(), hold(cause(it), &it.path))).collect();
        if holds.len() < lost.len() {
            let mut hold = hold(cause(entry), &entry.path);
            if !entry.path.starts_with(&sides.plan.root.folder) {
                hold = hold.note("a worktree borrows the main checkout's skills only while it has none of its own");
            }
            holds.extend(culprits(loaded).map(|it| (it, hold.clone())));
        }
        found.unless_repaired.extend(holds);
        // A skill that an undo takes out of the plugin is meant to leave it.
        let staying = lost
            .iter()
            .filter(|(entry, page)| !sides.plan.intent.is_undo() || page == entry.real_path());
        let skills = staying
            .filter(|(_, page)| page.ends_with("SKILL.md"))
            .map(|(_, page)| paths::parent(page));
        found.repairs.extend(
            loaded.plugin.and_then(|plugin| list_skills(sides, plugin, skills.collect(), found)),
        );
    }
    // A page that a link to the same file hid is the mover's to report.
    let strangers: Vec<_> = unexpected
        .iter()
        .filter(|it| !loaded.before.entries.iter().any(|old| old.path == it.path))
        .collect();
    if let Some(entry) = strangers.first() {
        let hold = hold(format!("`/{}` would start to load", entry.slash_name()), &entry.path);
        found.unless_repaired.extend(culprits(loaded).map(|it| (it, hold.clone())));
        // An empty folder of its own keeps a worktree from borrowing.
        let own = loaded
            .before
            .entries
            .iter()
            .flat_map(|it| it.scope.command_paths.iter().chain(&it.scope.skill_paths));
        for folder in own.collect::<BTreeSet<_>>().into_iter().filter(|_| loaded.plugin.is_none()) {
            if let Some(change) = sides
                .plan
                .changes
                .get(folder)
                .filter(|it| it.before.is_folder() && !it.after.exists())
            {
                found.repairs.push(Repair {
                    path: folder.clone(),
                    node: change.before.clone(),
                    edits: (0, ""),
                });
            }
        }
    }
    !lost.is_empty() || !strangers.is_empty()
}

/// A skill that is made in the plugin at hand must load there.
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
    let pages = sides.plan.changes.iter().filter(|(path, change)| {
        path.ends_with("SKILL.md")
            && !change.before.exists()
            && paths::parent(paths::parent(path)) == skills
    });
    let mut pages: Vec<&PathBuf> = pages.map(|(path, _)| path).collect();
    // A command that the plugin did not publish stays unpublished.
    pages.retain(|page| {
        sides.plan.intent.origins.get(*page).is_none_or(|from| {
            !from.starts_with(&plugin.base) || sides.plan.intent.has(Fate::Imported, from)
        })
    });
    if pages.is_empty() {
        return;
    }
    // It must load by the manifest alone, and once installed. Of several entries that pick their skills, the first gets it.
    let (installed, alone): (Vec<_>, Vec<_>) = Scope::plugins(sides.after.tree, &plugin.base)
        .into_iter()
        .filter(|it| it.layout.flaws.is_empty())
        .partition(|it| it.layout.entry.is_some());
    for ways in [alone, installed].iter().filter(|ways| !ways.is_empty()) {
        let view = View::of(&sides.after, ways);
        let loading: HashSet<&Path> = view.entries.iter().map(Entry::real_path).collect();
        let missing = pages
            .iter()
            .filter(|page| !loading.contains(page.as_path()))
            .map(|page| paths::parent(page));
        found.repairs.extend(list_skills(sides, &ways[0], missing.collect(), found));
    }
}

fn hold(cause: String, path: &Path) -> Hold {
    Hold::new(HoldKind::LoadingChanges, Diagnostic::warning(cause).file(path))
}

/// Any of the pages that arrive or leave may be the cause.
fn culprits<'a>(loaded: &'a Loaded) -> impl Iterator<Item = PathBuf> + 'a {
    let plan = loaded.sides.plan;
    let pages =
        plan.changes.iter().filter(|(path, _)| path.extension().is_some_and(|it| it == "md"));
    let pages = pages.filter(|(path, change)| {
        change.before.exists() != change.after.exists()
            && loaded.plugin.is_none_or(|it| path.starts_with(&it.base))
    });
    pages.map(|(path, _)| plan.intent.origins.get(path).unwrap_or(path).clone())
}

/// Adds `skills` to the plugin's list: their folder where they are all that it holds, and else each by itself.
fn list_skills(
    sides: &Sides,
    plugin: &Scope,
    skills: BTreeSet<&Path>,
    found: &Differences,
) -> Option<Repair> {
    let tree = sides.after.tree;
    // A list that picks single pages goes on picking.
    let earlier = Scope::plugins(sides.before.tree, &plugin.base)
        .into_iter()
        .find(|it| it.is_same_plugin(plugin))?;
    let picks = earlier.command_paths.iter().any(|it| sides.before.tree.is_file(it))
        || earlier
            .skill_paths
            .iter()
            .any(|it| *it != plugin.base && sides.before.tree.is_file(&it.join("SKILL.md")));
    let parents: BTreeSet<&Path> =
        skills.iter().filter(|it| **it != plugin.base).map(|it| paths::parent(it)).collect();
    let whole: BTreeSet<&Path> = parents
        .into_iter()
        .filter(|it| !picks && tree.children(it).iter().all(|it| skills.contains(&**it)))
        .collect();
    let listed: BTreeSet<&Path> =
        skills.iter().map(|it| whole.get(paths::parent(it)).unwrap_or(it)).copied().collect();
    let listed: Vec<&Path> = listed.into_iter().filter(|it| it.starts_with(&plugin.base)).collect();

    // Several entries of one marketplace may each need an edit.
    let path = tree.real(&plugin.listing_file());
    let repaired = found.repairs.iter().rfind(|it| it.path == path).map(|it| it.node.clone());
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
