//! Collisions: over a folder, and over who wins a name.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::candidate::Candidate;
use super::inputs::MigrationInputs;
use crate::base::{paths, text};
use crate::ops::migrate::Scope;
use crate::plan::{HoldKind, Remedy};
use crate::view::names::{Claim, Names};
use crate::view::{Clash, Entry, Kind, NameObjection, ScopeKind};

/// Holds each command whose folder is taken, by what is there or by another command.
pub fn hold_for_folders(inputs: &MigrationInputs, candidates: &mut [Candidate]) {
    let key = |folder: &Path| (paths::parent(folder).to_owned(), text::folded(paths::file_name(folder)));
    let parents: BTreeSet<&Path> = candidates.iter().map(|candidate| paths::parent(&candidate.skill)).collect();
    let present = parents.into_iter().flat_map(|parent| inputs.workspace.tree.children(parent));
    let present: HashMap<_, PathBuf> = present.map(|child| (key(&child), child)).collect();
    let skills = inputs.view.entries.iter().filter(|entry| entry.kind == Kind::Skill);
    let declared: HashMap<_, &Entry> =
        skills.filter_map(|it| Some(((&it.scope.base, it.scope.kind, it.frontmatter()?.text("name")?), it))).collect();

    // A command whose own name is the folder's has the better claim.
    let mut order: Vec<usize> = (0..candidates.len()).collect();
    order.sort_by_key(|index| paths::file_name(&candidates[*index].skill) != candidates[*index].entry.name);
    let mut wanted: HashMap<_, String> = HashMap::new();
    for index in order {
        let candidate = &mut candidates[index];
        let (entry, show) = (candidate.entry, |path| inputs.workspace.show(path));

        let names = [candidate.name.as_str(), paths::file_name(&candidate.skill)];
        let hold = if let Some(path) = present.get(&key(&candidate.skill)) {
            match inputs.workspace.tree.exists(&path.join("SKILL.md")) {
                true if paths::file_name(path) == entry.name
                    && entry.scope.namespace.is_none()
                    && entry.scope.is_for_claude =>
                {
                    candidate
                        .because(HoldKind::HiddenBySkill, "a skill of that name exists")
                        .note(format!("`{}` wins, so this command never runs", show(path)))
                }
                true => candidate.because(HoldKind::FolderTaken, format!("the skill `{}` has its folder", show(path))),
                false => candidate.because(HoldKind::FolderTaken, format!("`{}` is in the way", show(path))),
            }
        } else if let Some(other) = wanted.get(&key(&candidate.skill)) {
            let cause = format!("`/{other}` wants the same folder, `{}`", show(&candidate.skill));
            candidate.because(HoldKind::FolderWanted, cause)
        } else if let Some(skill) =
            names.iter().find_map(|it| declared.get(&(&entry.scope.base, entry.scope.kind, it.to_string())))
        {
            let cause = format!("the skill `{}` claims that name with its `name:`", show(skill.folder()));
            candidate.because(HoldKind::NameDeclared, cause)
        } else {
            wanted.insert(key(&candidate.skill), entry.slash_name());
            continue;
        };
        candidate.hold(hold);
        wanted.entry(key(&candidate.skill)).or_insert_with(|| entry.slash_name());
    }
    hold_shared_files(inputs, candidates);
    hold_unlisted(inputs, candidates);
}

/// A name that is new to Claude Code, as an import's or a renamed command's is, must be free.
pub fn hold_for_new_names(inputs: &MigrationInputs, candidates: &mut [Candidate]) {
    let is_renamed = |it: &Candidate| it.name != it.entry.name;
    let given_up: HashSet<usize> = candidates.iter().filter(|it| is_renamed(it)).map(|it| it.index).collect();
    for candidate in candidates.iter_mut().filter(|it| inputs.import.is_some() || is_renamed(it)) {
        let (scope, view) = (&candidate.entry.scope, &inputs.view);
        if candidate.is_held_for(HoldKind::FolderTaken) || candidate.is_held_for(HoldKind::NameDeclared) {
            continue;
        }
        let rival = |name| view.claimant(scope, name, Some(candidate.entry)).filter(|it| !given_up.contains(it));
        let taken = candidate.relocation.after.names().find_map(|name| Some((name, &view.entries[rival(name)?])));
        let objection =
            view.objection(scope, &candidate.name, Some(candidate.entry)).filter(|_| inputs.import.is_none());
        let (kind, cause) = match (taken, objection) {
            (_, Some(NameObjection { clash: Clash::PathTaken, path: Some(path), .. })) => {
                (HoldKind::FolderTaken, format!("`{}` has its name", inputs.workspace.show(&path)))
            }
            (Some((name, owner)), _) => (
                HoldKind::WinnerChanges,
                format!("`/{name}` is the {} `{}`", owner.describe(), inputs.workspace.show(&owner.path)),
            ),
            _ => continue,
        };
        if !candidate.is_held_for(HoldKind::HiddenBySkill) {
            candidate.hold(candidate.because(kind, cause));
        }
    }
}

/// Two names for one file load as one command. Moving either would bring the other to life.
fn hold_shared_files(inputs: &MigrationInputs, candidates: &mut [Candidate]) {
    let entries = &inputs.view.entries;
    let pairs = entries.iter().enumerate().filter_map(|(index, entry)| Some((index, entry.same_file_as?)));
    let twins: HashMap<usize, usize> = pairs.flat_map(|(a, b)| [(a, b), (b, a)]).collect();
    for candidate in candidates {
        if let Some(twin) = twins.get(&candidate.index) {
            let cause = format!("it is the same file as `{}`", inputs.workspace.show(&entries[*twin].path));
            let hold =
                candidate.because(HoldKind::SameFile, cause).note("Claude Code loads such a file under one name only");
            candidate.hold(hold.by_hand("remove the link, and run the command again"));
        }
    }
}

/// The model is not told of a plugin's command that has no description. It would be told of the skill.
fn hold_unlisted(inputs: &MigrationInputs, candidates: &mut [Candidate]) {
    let in_plugins = inputs.view.entries.iter().filter(|entry| entry.scope.kind == ScopeKind::Plugin);
    let unlisted: HashSet<&Path> = in_plugins.filter(|it| it.is_undescribed_in_plugin()).map(|it| &*it.path).collect();
    for candidate in candidates.iter_mut().filter(|candidate| unlisted.contains(&*candidate.entry.path)) {
        let hold = candidate
            .because(HoldKind::Unlisted, "it has no description, so its plugin does not offer it to the model");
        candidate.hold(hold.note("as a skill it gets one, and would be offered"));
    }
}

/// Holds commands until every name has the winner that it had, wherever in the repository the client starts.
/// Returns the names afterwards.
pub fn hold_for_names(inputs: &MigrationInputs, candidates: &mut [Candidate]) -> Names {
    let entries = &inputs.view.entries;
    let by_path: HashMap<&Path, usize> =
        candidates.iter().enumerate().map(|(index, it)| (&*it.entry.path, index)).collect();
    let owners: Vec<Option<usize>> = entries.iter().map(|entry| by_path.get(&*entry.path).copied()).collect();
    let projects =
        entries.iter().filter(|entry| entry.scope.kind == ScopeKind::Project).map(|entry| &*entry.scope.base);
    let start = inputs.workspace.project.as_ref().map_or(&inputs.workspace.start, |project| &project.base);
    let viewpoints: BTreeSet<&Path> = projects.chain([start.as_path()]).collect();
    // A plugin is installed by itself, so it is judged alone.
    let among = |from: &Path, plugin: Option<&Scope>| -> Vec<Option<Claim>> {
        let is_in = |it: &Entry| plugin.map_or(it.scope.kind != ScopeKind::Plugin, |plugin| *it.scope == *plugin);
        inputs
            .view
            .claims_from(from)
            .into_iter()
            .zip(entries)
            .map(|(claim, entry)| claim.filter(|_| is_in(entry)))
            .collect()
    };
    let plugins = inputs
        .inventory
        .scopes
        .iter()
        .filter(|it| it.kind == ScopeKind::Plugin)
        .map(|it| (&*it.base, among(&it.base, Some(it))));
    let views = viewpoints.into_iter().map(|from| (from, among(from, None))).chain(plugins);
    let views: Vec<_> = views.map(|(from, claims)| (from, Names::resolve(&claims, from), claims)).collect();
    loop {
        let moving = candidates.iter().filter(|candidate| candidate.moves()).count();
        for (from, before, claims) in &views {
            let (claims, origins) = claims_after(inputs, candidates, &owners, claims);
            let after = Names::resolve(&claims, from);
            let mut names: Vec<_> = before.iter().map(|(name, claimants)| (name, claimants[0])).collect();
            names.retain(|(name, winner)| after.winner(name).map(|it| origins[it]) != Some(*winner));
            names.sort();
            for (name, old) in names {
                let new = after.winner(name).map(|it| origins[it]);
                blame(inputs, candidates, &owners, name, old, new);
            }
            hold_hidden(inputs, candidates, before);
        }
        if moving == candidates.iter().filter(|candidate| candidate.moves()).count() {
            let claims: Vec<_> = entries.iter().map(Claim::of).collect();
            return Names::resolve(&claims_after(inputs, candidates, &owners, &claims).0, start);
        }
    }
}

/// The claims once the candidates have moved, and for each the position of the entry that it comes from.
fn claims_after(
    inputs: &MigrationInputs,
    candidates: &[Candidate],
    owners: &[Option<usize>],
    before: &[Option<Claim>],
) -> (Vec<Option<Claim>>, Vec<usize>) {
    let (mut claims, mut origins): (Vec<_>, Vec<_>) = (before.to_vec(), (0..before.len()).collect());
    for (index, entry) in inputs.view.entries.iter().enumerate().filter(|(index, _)| before[*index].is_some()) {
        let Some(candidate) = owners[index].map(|owner| &candidates[owner]).filter(|it| it.moves()) else { continue };
        let claim =
            Claim::new(&entry.scope, Kind::Skill, paths::file_name(&candidate.skill), Some(&candidate.declared));
        if !candidate.relocation.keeps_source {
            claims[index] = Some(claim);
        } else if entry.scope == candidate.entry.scope {
            claims.push(Some(claim));
            origins.push(index);
        }
    }
    (claims, origins)
}

/// `name` went from the entry `old` to `new`: holds the command whose move did that.
fn blame(
    inputs: &MigrationInputs,
    candidates: &mut [Candidate],
    owners: &[Option<usize>],
    name: &str,
    old: usize,
    new: Option<usize>,
) {
    let moving = |entry: usize| owners[entry].filter(|owner| candidates[*owner].moves());
    if moving(old).is_some_and(|owner| candidates[owner].name != candidates[owner].entry.name) {
        return;
    }
    let the = |index: usize| {
        let entry = &inputs.view.entries[index];
        format!("the {} `{}`", entry.describe(), inputs.workspace.show(&entry.path))
    };
    let (owner, cause) = match (new.and_then(moving), moving(old), new) {
        (Some(owner), ..) => (owner, format!("as a skill it would take `/{name}` from {}", the(old))),
        (_, Some(owner), Some(new)) => (owner, format!("as a skill it would lose `/{name}` to {}", the(new))),
        (_, Some(owner), None) => (owner, format!("as a skill it would no longer answer to `/{name}`")),
        _ => return,
    };
    let candidate = &mut candidates[owner];
    let hold = candidate.because(HoldKind::WinnerChanges, cause);
    candidate.hold(if new.is_some() { hold } else { hold.without(Remedy::Rename) });
}

/// A hidden command never runs. As a skill it would, under its folder's name.
fn hold_hidden(inputs: &MigrationInputs, candidates: &mut [Candidate], before: &Names) {
    for candidate in candidates.iter_mut().filter(|it| it.moves() && it.name == it.entry.name) {
        let (own, name) = (candidate.index, &candidate.relocation.before.name);
        let Some(winner) = before.winner(name).filter(|it| *it != own && before.claimants(name).contains(&own)) else {
            continue;
        };
        let winner = &inputs.view.entries[winner];
        let is_hidden_everywhere = winner.scope.kind != ScopeKind::Project || winner.scope == candidate.entry.scope;
        if candidate.relocation.after.name != *name && is_hidden_everywhere {
            let cause = format!("the {} `{}` hides it", winner.describe(), inputs.workspace.show(&winner.path));
            let note = format!("as a skill it would start to run, as `/{}`", candidate.relocation.after.name);
            candidate.hold(candidate.because(HoldKind::WinnerChanges, cause).note(note));
        }
    }
}
