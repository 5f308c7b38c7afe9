//! Plans `skill move`, which moves skills between the project, the personal scope and plugins.

mod plugin;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use crate::agents::Agent;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths};
use crate::files::Node;
use crate::plan::Fate;
use crate::plan::{Plan, Proved};
use crate::relocate::{Moved, Mover, Relocation};
use crate::view::names::Claim;
use crate::view::{Clash, Entry, Inventory, Kind, Scope, ScopeKind, View, Workspace};

#[derive(Clone)]
pub enum Destination {
    Project,
    Personal,
    /// A plugin's folder, as the user typed it.
    Plugin(PathBuf),
}

pub struct Rehoming {
    pub plan: Proved,
    pub skills: Vec<RehomedSkill>,
    pub scope: Scope,
    pub moved: Moved,
    /// What to install: the plugin's `NAME@MARKETPLACE`, and the marketplace's folder. `None` if
    /// the plugin is already enabled, or the destination is not a plugin.
    pub to_install: Option<(String, PathBuf)>,
}

pub struct RehomedSkill {
    /// The slash name before the move. `new` is the slash name afterwards.
    pub old: String,
    pub new: String,
    pub folder: PathBuf,
}

/// Plans moving the skills called `names` to `destination`. With `only_personal`, the names are
/// looked up only among personal skills.
///
/// The whole move, including changes to personal files, is recorded in the project's undo journal,
/// so one `skill undo` in the project reverts it.
pub fn plan(
    workspace: &Workspace,
    names: &[String],
    destination: &Destination,
    only_personal: bool,
    force: bool,
) -> Result<Rehoming> {
    let (tree, project, personal) =
        (workspace.tree, workspace.scope(false)?, workspace.scope(true)?);
    let mut inventory = Inventory::take(workspace, project);
    let view = View::around(workspace, project, &inventory.scopes);
    let mut plan = Plan::new(workspace.root(project), format!("move {}", names.join(" ")));
    let (scope, to_install) = match destination {
        Destination::Project => (project.clone(), None),
        Destination::Personal => (personal.clone(), None),
        Destination::Plugin(typed) => plugin::prepare(
            workspace,
            &mut plan,
            &tree.real(&paths::normalize(&workspace.start.join(typed))),
        )?,
    };
    let mut entries: Vec<Entry> = vec![];
    for name in names {
        let entry = find(&view, [project, personal], &scope, name, only_personal)?;
        entries.extend(
            (entry.scope.folder != scope.folder
                && entries.iter().all(|chosen| chosen.path != entry.path))
            .then_some(entry),
        );
    }
    if entries.iter().any(|entry| entry.scope.kind == ScopeKind::Personal) {
        inventory.add(Inventory::take(workspace, personal));
    }
    plan.root.reaches_personal = entries
        .iter()
        .map(|entry| &*entry.scope)
        .chain([&scope])
        .any(|scope| scope.kind == ScopeKind::Personal);

    let (mut relocations, mut symlinks) = (vec![], vec![]);
    for entry in &entries {
        entry.check_owned(workspace, force)?;
        let (source, folder) =
            (tree.real(entry.folder()), tree.real(&scope.skills()).join(&entry.name));
        relocations.push(relocation(&view, entry, &scope, &folder, force)?);
        symlinks.push((inventory.take_symlinks_to(tree, &source), source, folder));
    }
    plugin::list(
        &mut plan,
        &scope,
        &Vec::from_iter(symlinks.iter().map(|(_, _, folder)| folder.as_path())),
    )?;
    let files = plan.changes.iter().filter(|(_, change)| !change.after.is_folder());
    let plugin_files = Vec::from_iter(files.map(|(path, change)| {
        (path.clone(), if change.before.exists() { "1 plugin" } else { "new" }.into())
    }));
    let what = format!("move {}", crate::base::diagnostic::quoted_list(names));
    let mover = Mover::new(&view, project, &inventory, &relocations);
    mover.refuse_holds(&what, force)?;
    let mut moved = mover.plan(&mut plan, &vec![true; relocations.len()], HashMap::default())?;
    for (entry, (symlinks, source, folder)) in entries.iter().zip(&symlinks) {
        relink(
            workspace,
            &mut plan,
            &workspace.owner(&entry.scope),
            &scope,
            symlinks,
            [source, folder],
        )?;
        expect_move(&mut plan, entry, &scope);
    }
    if scope.kind == ScopeKind::Personal {
        let edited = moved.updated.keys();
        moved.notes.extend(edited.filter_map(|file| personal_path(&plan, &entries, file)));
    }
    plan.intent.surroundings.scopes.push(scope.clone());
    let mut plan = plan.prove_whole(workspace, &what, Some(force))?;
    moved
        .notes
        .extend(entries.iter().flat_map(|entry| workspace.notes_on_copies(entry, plan.tree())));
    moved.add_repairs(&mut plan);
    moved.updated.extend(plugin_files);
    let skill =
        |(entry, (_, _, folder)): (&Entry, (_, _, PathBuf))| rehomed_skill(entry, &scope, folder);
    Ok(Rehoming {
        plan,
        skills: entries.iter().zip(symlinks).map(skill).collect(),
        scope,
        moved,
        to_install,
    })
}

fn rehomed_skill(entry: &Entry, scope: &Scope, folder: PathBuf) -> RehomedSkill {
    let old = entry.known_name();
    RehomedSkill {
        new: scope.slash_name(old.strip_prefix(&entry.scope.slash_name("")).unwrap_or(&old)),
        old,
        folder,
    }
}

/// Records that `entry` is meant to move to `destination`, and to be renamed if its plugin prefix
/// changes. The plan's safety check (the proof) would otherwise reject those changes as accidents.
fn expect_move(plan: &mut Plan, entry: &Entry, destination: &Scope) {
    plan.intent.expect(Fate::ChangesScope, [entry.real_path().to_owned()]);
    plan.intent.expect(
        Fate::Renamed,
        (entry.scope.namespace != destination.namespace).then(|| entry.real_path().to_owned()),
    );
    plan.intent.surroundings.plugins.extend(
        [&*entry.scope, destination]
            .into_iter()
            .filter(|scope| scope.kind == ScopeKind::Plugin)
            .map(|scope| scope.base.clone()),
    );
}

/// Finds the skill that `name` refers to. If several match, prefers a skill that is not already in
/// `destination`. A plugin's skill can be given by its path or its prefixed name.
fn find(
    view: &View,
    [project, personal]: [&Scope; 2],
    destination: &Scope,
    name: &str,
    only_personal: bool,
) -> Result<Entry> {
    if only_personal {
        return view.find_skill(personal, name);
    }
    let is_in_plugin = |entry: &&Entry| {
        entry.kind == Kind::Skill
            && !entry.scope.is_read_only
            && entry.scope.kind == ScopeKind::Plugin
    };
    let (tree, in_plugins) = (view.workspace.tree, view.entries.iter().filter(is_in_plugin));
    let typed = tree.real(&paths::normalize(&view.workspace.start.join(name)));
    let is_at_path = |entry: &&Entry| {
        name.contains('/') && (entry.real_path() == typed || tree.real(entry.folder()) == typed)
    };
    if let Some(entry) = in_plugins.clone().find(is_at_path) {
        return Ok(entry.clone());
    }
    let first = view.find_skill(project, name);
    let others = view
        .find_skill(personal, name)
        .ok()
        .into_iter()
        .chain(in_plugins.filter(|entry| entry.answers_to(name)).cloned());
    let mut found: Vec<Entry> = first.as_ref().ok().cloned().into_iter().chain(others).collect();
    found.sort_by_key(|entry| entry.scope.folder == destination.folder);
    found.into_iter().next().map_or(first, Ok)
}

fn relocation(
    view: &View,
    entry: &Entry,
    scope: &Scope,
    folder: &Path,
    force: bool,
) -> Result<Relocation> {
    let (tree, source) = (view.workspace.tree, view.workspace.tree.real(entry.folder()));
    if entry.is_plugin_root() {
        return Err(Error::refused(
            Diagnostic::error(
                "cannot move the skill, because its folder is also the root folder of its plugin",
            )
            .file(&entry.path),
        ));
    }
    let blocks_move = |clash| match clash {
        Clash::PathTaken => true,
        Clash::Claimed(other) => view.entries[other].scope.folder == scope.folder && !force,
        Clash::NotAllowed | Clash::Builtin => false,
    };
    if let Some(objection) = view
        .objection(scope, &entry.name, Some(entry))
        .filter(|objection| blocks_move(objection.clash))
    {
        let rename = view.workspace.command(
            &entry.scope,
            &["rename", &entry.name, &view.free_name(scope, &entry.name, "skill")],
        );
        return Err(Error::refused(
            objection.diagnostic().help(format!("to keep both skills, first run `{rename}`")),
        ));
    }
    let declared = entry.frontmatter().and_then(|frontmatter| frontmatter.text("name"));
    let [before, after] = [&*entry.scope, scope]
        .map(|scope| Claim::new(scope, Kind::Skill, &entry.name, declared.as_deref()));
    let (index, prefix) = (view.position(entry), entry.scope.slash_name(""));
    let renamed = |old: &String| {
        Some((old.clone(), scope.slash_name(old.strip_prefix(&prefix)?)))
            .filter(|(old, new)| old != new)
    };
    let renames = before
        .names()
        .filter(|old| index.is_some_and(|index| view.is_meant_by(index, old)))
        .filter_map(renamed)
        .collect();
    Ok(Relocation {
        entry: index,
        scope: entry.scope.clone(),
        new_scope: Some(Arc::new(scope.clone())),
        source_folder: paths::parent(&source).to_owned(),
        moves: tree.folder_moves(&source, folder)?,
        keeps_source: false,
        changes_kind: false,
        before,
        after,
        renames,
    })
}

/// Replaces the `symlinks` to the moved skill. Each other agent that could load the skill before
/// gets a symlink in the destination scope.
fn relink(
    workspace: &Workspace,
    plan: &mut Plan,
    from: &Scope,
    to: &Scope,
    symlinks: &[PathBuf],
    [source, folder]: [&PathBuf; 2],
) -> Result<()> {
    let project = workspace.scope(false)?;
    let [from, to] =
        [from, to].map(|scope| if scope.kind == ScopeKind::Plugin { project } else { scope });
    for symlink in symlinks {
        plan.remove(symlink, plan.current(symlink)?)?;
    }
    let had_own_way = |agent: &Agent| {
        let places = workspace.places_for(from, *agent, source);
        places.first() == Some(source) || places.iter().any(|place| symlinks.contains(place))
    };
    // In a project, many agents read the one `.agents` folder, but in the home folder each has its
    // own. To avoid creating all of those, put a symlink in an agent's own folder only if the user
    // uses that agent.
    let in_use = workspace.agents_in_use(to);
    let is_wanted = |agent: &Agent| {
        let facts = agent.facts();
        to.kind != ScopeKind::Personal
            || facts.personal.first() == facts.project.first()
            || in_use.contains(agent)
    };
    let others =
        Agent::all().filter(|agent| *agent != Agent::CLAUDE && agent.facts().follows_symlinks);
    let agents: Vec<Agent> = others.filter(had_own_way).filter(is_wanted).collect();
    for place in workspace.missing_places(to, folder, &agents) {
        plan.create_mirror(
            &source.join("SKILL.md"),
            &place,
            Node::Symlink(paths::relative(folder, paths::parent(&place))),
        )?;
    }
    symlinks.iter().try_for_each(|symlink| plan.remove_emptied_folders(paths::parent(symlink)))
}

/// Returns a warning if `file` is shared with the team, and now contains the path of one of the
/// `moved` skills, which have become personal.
fn personal_path(plan: &Plan, moved: &[Entry], file: &Path) -> Option<Diagnostic> {
    let is_shared =
        file.starts_with(&plan.root.folder) && !paths::file_name(file).contains(".local.");
    let source = plan.tree().text(file, limits::FILE_BYTES).ok().filter(|_| is_shared)?.text;
    let span = moved.iter().find_map(|entry| {
        let end = format!("skills/{}", entry.name);
        source.find(&end).map(|at| at..at + end.len())
    })?;
    let warning = Diagnostic::warning(
        "this path now points to a personal skill, which others in the project do not have",
    );
    Some(warning.code("personal-path").at(file, &source, span))
}
