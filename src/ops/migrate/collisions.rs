//! Collisions: over a folder, and over who wins a name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::MigrateOptions;
use super::candidate::Candidate;
use super::inputs::MigrationInputs;
use crate::base::{paths, text};
use crate::plan::HoldKind;
use crate::view::{Clash, Entry, Kind, NameObjection};

/// Holds each command whose folder is taken, by what is there or by another command.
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
    // Another agent's skill is a rival only where that agent may load the new one too.
    let is_shared = inputs.import.is_some() || !crate::agents::is_claude_alone(&options.agents);
    let skills = inputs.view.entries.iter().filter(|it| {
        it.kind == Kind::Skill && !it.scope.is_read_only && (it.scope.is_for_claude || is_shared)
    });
    let declared: HashMap<_, &Entry> = skills
        .filter_map(|it| {
            Some(((&it.scope.base, it.scope.kind, it.frontmatter()?.text("name")?), it))
        })
        .collect();

    // A command whose own name is the folder's has the better claim.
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
        // A real name beats an alias, before and after.
        let keeps_winning = !is_shared && names == [&entry.name; 2];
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
                true => candidate.because(
                    HoldKind::FolderTaken,
                    format!("the skill `{}` has its folder", show(path)),
                ),
                false => candidate
                    .because(HoldKind::FolderTaken, format!("`{}` is in the way", show(path))),
            }
        } else if let Some(other) = wanted.get(&key(&candidate.skill)) {
            let cause = format!("`/{other}` wants the same folder, `{}`", show(&candidate.skill));
            candidate.because(HoldKind::FolderWanted, cause)
        } else if let Some(skill) = names
            .iter()
            .filter(|_| !keeps_winning)
            .find_map(|it| declared.get(&(&entry.scope.base, entry.scope.kind, it.to_string())))
        {
            let cause =
                format!("the skill `{}` claims that name with its `name:`", show(skill.folder()));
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

/// A name that is new to Claude Code, as an import's or a renamed command's is, must be free.
pub fn hold_for_new_names(inputs: &MigrationInputs, candidates: &mut [Candidate]) {
    let is_renamed = |it: &Candidate| it.name != it.entry.name;
    let given_up: HashSet<usize> =
        candidates.iter().filter(|it| is_renamed(it)).map(|it| it.index).collect();
    for candidate in candidates.iter_mut().filter(|it| inputs.import.is_some() || is_renamed(it)) {
        let (scope, view) = (&candidate.entry.scope, &inputs.view);
        if candidate.is_held_for(HoldKind::FolderTaken)
            || candidate.is_held_for(HoldKind::NameDeclared)
        {
            continue;
        }
        let rival = |name| {
            view.claimant(scope, name, Some(candidate.entry)).filter(|it| !given_up.contains(it))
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
            (_, Some(NameObjection { clash: Clash::PathTaken, path: Some(path), .. })) => {
                (HoldKind::FolderTaken, format!("`{}` has its name", inputs.workspace.show(&path)))
            }
            (Some((name, owner)), _) => (
                HoldKind::WinnerChanges,
                format!(
                    "`/{name}` is the {} `{}`",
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

/// Two names for one file load as one command. Moving either would bring the other to life.
fn hold_shared_files(inputs: &MigrationInputs, candidates: &mut [Candidate]) {
    let entries = &inputs.view.entries;
    let pairs =
        entries.iter().enumerate().filter_map(|(index, entry)| Some((index, entry.same_file_as?)));
    let twins: HashMap<usize, usize> = pairs.flat_map(|(a, b)| [(a, b), (b, a)]).collect();
    for candidate in candidates {
        if let Some(twin) = twins.get(&candidate.index) {
            let cause =
                format!("it is the same file as `{}`", inputs.workspace.show(&entries[*twin].path));
            let hold = candidate
                .because(HoldKind::SameFile, cause)
                .note("Claude Code loads such a file under one name only");
            candidate.hold(hold.by_hand("remove the link, and run the command again"));
        }
    }
}
