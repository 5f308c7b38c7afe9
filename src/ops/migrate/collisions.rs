//! Holds (leaves unmigrated) each command whose new skill folder or slash name is already taken.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::MigrateOptions;
use super::candidate::Candidate;
use super::inputs::MigrationInputs;
use crate::base::{paths, text};
use crate::plan::{Hold, HoldKind};
use crate::view::{Clash, Entry, Kind, NameObjection};

/// Holds (leaves unmigrated) each command whose skill folder already exists, or is also wanted by
/// another command.
pub fn hold_for_folders(
    inputs: &MigrationInputs,
    options: &MigrateOptions,
    candidates: &mut [Candidate],
) {
    let key =
        |folder: &Path| (paths::parent(folder).to_owned(), text::folded(paths::file_name(folder)));
    let parents: BTreeSet<&Path> =
        candidates.iter().map(|candidate| paths::parent(&candidate.skill)).collect();
    let present = parents.into_iter().flat_map(|parent| inputs.workspace.tree.children(parent));
    let present: HashMap<_, PathBuf> = present.map(|child| (key(&child), child)).collect();
    // Check for name clashes with other agents' skills only if those agents may load the new skills
    // too.
    let is_shared = inputs.import.is_some() || !crate::agents::is_claude_alone(&options.agents);
    let skills = inputs.view.entries.iter().filter(|entry| {
        entry.kind == Kind::Skill
            && !entry.scope.is_read_only
            && (entry.scope.is_for_claude || is_shared)
    });
    let declared: HashMap<_, &Entry> = skills
        .filter_map(|entry| {
            Some(((&entry.scope.base, entry.scope.kind, entry.frontmatter()?.text("name")?), entry))
        })
        .collect();

    // If two commands would migrate to the same folder, prefer the one whose name is exactly the
    // folder's name: `skills/git-push` goes to `git-push`, not to `git:push`.
    let mut order =
        Vec::from_iter((0..candidates.len()).filter(|index| !candidates[*index].has_own_skill));
    order.sort_by_key(|index| {
        paths::file_name(&candidates[*index].skill) != candidates[*index].entry.name
    });
    let mut wanted: HashMap<_, String> = HashMap::default();
    for index in order {
        let candidate = &mut candidates[index];
        let (entry, show) = (candidate.entry, |path| inputs.workspace.show(path));

        let names = [candidate.name.as_str(), paths::file_name(&candidate.skill)];
        // If the new skill's folder has the command's name, another skill with that name in its
        // `name:` is not a clash. Claude Code matches file and folder names before `name:`, so the
        // slash name runs the same text before and after the migration.
        let keeps_winning = !is_shared && names == [&entry.name; 2];
        let hold =
            if let Some(path) = present.get(&key(&candidate.skill)) {
                hold_for_existing_path(inputs, candidate, path)
            } else if let Some(other) = wanted.get(&key(&candidate.skill)) {
                let cause = format!(
                    "this command and `/{other}` would both migrate to the folder `{}`",
                    show(&candidate.skill)
                );
                candidate.because(HoldKind::FolderWanted, cause)
            } else if let Some(skill) = names.iter().filter(|_| !keeps_winning).find_map(|name| {
                declared.get(&(&entry.scope.base, entry.scope.kind, name.to_string()))
            }) {
                let cause = format!(
                    "the skill `{}` already has this command's name in its `name:`",
                    show(skill.folder())
                );
                candidate.because(HoldKind::NameDeclared, cause)
            } else {
                wanted.insert(key(&candidate.skill), entry.slash_name());
                continue;
            };
        candidate.hold(hold);
        wanted.entry(key(&candidate.skill)).or_insert_with(|| entry.slash_name());
    }
    hold_shared_files(inputs, candidates);
}

/// Builds the hold (the reason not to migrate) for a command whose skill folder, `path`, already
/// exists.
fn hold_for_existing_path(inputs: &MigrationInputs, candidate: &Candidate, path: &Path) -> Hold {
    let entry = candidate.entry;
    let shown = inputs.workspace.show(path);
    match inputs.workspace.tree.exists(&path.join("SKILL.md")) {
        true if paths::file_name(path) == entry.name
            && entry.scope.namespace.is_none()
            && entry.scope.is_for_claude =>
        {
            candidate
                .because(HoldKind::HiddenBySkill, "a skill with the same name exists")
                .note(format!("`{}` overrides this command, so the command never runs", shown))
        }
        true => candidate.because(
            HoldKind::FolderTaken,
            format!("the skill `{}` already uses the folder that this command needs", shown),
        ),
        false => candidate.because(
            HoldKind::FolderTaken,
            format!("the new skill's folder cannot be created, because `{}` already exists", shown),
        ),
    }
}

/// Holds (leaves unmigrated) each imported or renamed command whose new name is already in use in
/// Claude Code.
pub fn hold_for_new_names(inputs: &MigrationInputs, candidates: &mut [Candidate]) {
    let is_renamed = |candidate: &Candidate| candidate.name != candidate.entry.name;
    let given_up: HashSet<usize> = candidates
        .iter()
        .filter(|candidate| is_renamed(candidate))
        .map(|candidate| candidate.index)
        .collect();
    for candidate in
        candidates.iter_mut().filter(|candidate| inputs.import.is_some() || is_renamed(candidate))
    {
        let (scope, view) = (&candidate.entry.scope, &inputs.view);
        if candidate.is_held_for(HoldKind::FolderTaken)
            || candidate.is_held_for(HoldKind::NameDeclared)
        {
            continue;
        }
        let rival = |name| {
            view.claimant(scope, name, Some(candidate.entry))
                .filter(|index| !given_up.contains(index))
        };
        let taken = candidate
            .relocation
            .after
            .names()
            .find_map(|name| Some((name, &view.entries[rival(name)?])));
        let objection = view
            .objection(scope, &candidate.name, Some(candidate.entry))
            .filter(|_| inputs.import.is_none());
        let (kind, cause) = match (taken, objection) {
            (_, Some(NameObjection { clash: Clash::PathTaken, path: Some(path), .. })) => (
                HoldKind::FolderTaken,
                format!("`{}` already has the new skill's name", inputs.workspace.show(&path)),
            ),
            (Some((name, owner)), _) => (
                HoldKind::WinnerChanges,
                format!(
                    "`/{name}` is already the name of the {} `{}`",
                    owner.describe(),
                    inputs.workspace.show(&owner.path)
                ),
            ),
            _ => continue,
        };
        if !candidate.is_held_for(HoldKind::HiddenBySkill) {
            candidate.hold(candidate.because(kind, cause));
        }
    }
}

/// Holds (leaves unmigrated) commands that are two paths to the same file, such as a file and a
/// symlink to it. Claude Code notices the duplicate and loads only one. Migrating either would turn
/// them into two different files, and both would then load.
fn hold_shared_files(inputs: &MigrationInputs, candidates: &mut [Candidate]) {
    let entries = &inputs.view.entries;
    let pairs =
        entries.iter().enumerate().filter_map(|(index, entry)| Some((index, entry.same_file_as?)));
    let twins: HashMap<usize, usize> = pairs.flat_map(|(a, b)| [(a, b), (b, a)]).collect();
    for candidate in candidates {
        if let Some(twin) = twins.get(&candidate.index) {
            let cause = format!(
                "the command is the same file as `{}`",
                inputs.workspace.show(&entries[*twin].path)
            );
            let hold = candidate
                .because(HoldKind::SameFile, cause)
                .note("when two paths lead to the same file, Claude Code loads only one of them");
            candidate.hold(hold.by_hand("remove the symlink, and migrate again"));
        }
    }
}
