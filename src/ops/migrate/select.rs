//! Selects the commands that a migration covers.

use std::path::Path;

use foldhash::HashSet;

use super::inputs::MigrationInputs;
use super::{Item, MigrateOptions, Outcome};
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::{paths, program};
use crate::plan::{Hold, HoldKind};
use crate::skill::name;
use crate::syntax::quote;
use crate::view::{Clash, Entry, Kind, ScopeKind, Stray};

/// Returns the view indexes of the commands to migrate, and an item for each file that is skipped
/// or cannot be read.
pub fn commands(
    inputs: &MigrationInputs,
    options: &MigrateOptions,
) -> Result<(Vec<usize>, Vec<Item>)> {
    let entries = &inputs.view.entries;
    let mut commands: Vec<usize> = (0..entries.len())
        .filter(|index| entries[*index].kind == Kind::Command && inputs.is_target(&entries[*index]))
        .collect();
    // A plugin may publish a project's commands, so one file can have two entries. Keep only the
    // project's entry.
    commands.sort_by_key(|index| entries[*index].scope.kind);
    let mut seen = HashSet::default();
    commands.retain(|index| seen.insert(&entries[*index].path));
    check_names(inputs, options, &commands)?;

    let packs: HashSet<&Path> = commands
        .iter()
        .map(|index| &entries[*index])
        .filter(|entry| entry.has_folder)
        .map(Entry::folder)
        .collect();
    let is_in_pack = |path: &Path| paths::folders_above(path).any(|folder| packs.contains(folder));
    let (mut chosen, mut items) = (vec![], vec![]);
    for index in commands {
        let entry = &entries[index];
        let is_named = options.names.iter().any(|name| is_meant(inputs, entry, name));
        if !is_named && !options.names.is_empty()
            || is_in_pack(if entry.has_folder { entry.folder() } else { &entry.path })
        {
            continue;
        }
        let staying = inputs.import.as_ref().and_then(|import| import.staying.get(&index).copied());
        let excluded = inputs.configuration.excludes(&entry.path).then_some("excluded");
        let owned =
            || entry.ownership(inputs.workspace).map(|ownership| Outcome::Owned(ownership.owner));
        let unless_named = || {
            excluded
                .map(Outcome::Stays)
                .or_else(owned)
                .or_else(|| why_it_stays(entry).map(Outcome::Stays))
        };
        match staying.map(Outcome::Stays).or_else(|| unless_named().filter(|_| !is_named)) {
            Some(outcome) => items.push(Item {
                path: entry.path.clone(),
                name: Some(entry.slash_name()),
                entry: Some(index),
                free_name: None,
                outcome,
            }),
            None => chosen.push(index),
        }
    }
    let is_in_target = |path: &Path| {
        inputs
            .targets
            .iter()
            .flat_map(|target| &target.command_paths)
            .any(|folder| path.starts_with(folder))
    };
    let strays = inputs
        .view
        .strays
        .iter()
        .filter(|stray| options.names.is_empty() && is_in_target(&stray.path));
    for stray in strays.filter(|stray| seen.insert(&stray.path) && !is_in_pack(&stray.path)) {
        items.push(stray_item(inputs, stray));
    }
    Ok((chosen, items))
}

/// The item for a file that is in a commands folder, but does not load as a command.
fn stray_item(inputs: &MigrationInputs, stray: &Stray) -> Item {
    let outcome = match &stray.problem {
        _ if inputs.configuration.excludes(&stray.path) => Outcome::Stays("excluded"),
        None if inputs.import.is_some() => Outcome::Stays("not in the format being imported"),
        None => Outcome::Stays("not Markdown"),
        Some(problem) => {
            let hold =
                Hold::new(HoldKind::Unreadable, Diagnostic::warning(problem).file(&stray.path));
            Outcome::Held(vec![hold.by_hand("fix or remove the file, and migrate again")])
        }
    };
    Item { path: stray.path.clone(), name: None, entry: None, free_name: None, outcome }
}

fn is_meant(inputs: &MigrationInputs, entry: &Entry, typed: &str) -> bool {
    entry.is_called(typed)
        || typed.contains('.')
            && paths::normalize(&inputs.workspace.start.join(typed)) == entry.path
}

/// The reason to skip a file that Claude Code loads as a command, but that was not written to be
/// run, such as a README.
fn why_it_stays(entry: &Entry) -> Option<&'static str> {
    let last = entry.name.rsplit(':').next().unwrap_or_default();
    if entry.name.split(':').any(|part| part.starts_with('_')) {
        Some("a fragment for other commands: its file or folder name starts with `_`")
    } else if !entry.has_folder && (last.eq_ignore_ascii_case("readme") || last == "CLAUDE") {
        Some("documentation")
    } else if entry.prompt_file.as_ref().is_ok_and(|file| file.is_template()) {
        Some("a template")
    } else {
        None
    }
}

/// Checks the names on the command line. Refuses a name that is neither a command nor an already
/// migrated skill, and refuses a `--rename` to a name that is not allowed.
fn check_names(
    inputs: &MigrationInputs,
    options: &MigrateOptions,
    commands: &[usize],
) -> Result<()> {
    let entries = &inputs.view.entries;
    let is_skill = |typed: &str| {
        entries.iter().any(|entry| {
            entry.kind == Kind::Skill && inputs.is_target(entry) && entry.answers_to(typed)
        })
    };
    for typed in options.names.iter().chain(options.renames.keys()) {
        let is_command = commands.iter().any(|index| is_meant(inputs, &entries[*index], typed));
        if let Some(new) = options
            .renames
            .get(typed)
            .filter(|new| !is_command && is_skill(typed) && !is_skill(new))
        {
            let command = inputs.workspace.command(&inputs.targets[0], &["rename", typed, new]);
            let diagnostic = Diagnostic::error(format!("`{typed}` is already a skill"));
            return Err(Error::refused(
                diagnostic.help(format!("to rename the skill, run `{command}`")),
            ));
        }
        let was_migrated = is_skill(typed)
            || options.renames.get(typed).is_some_and(|new| is_skill(new))
            || options.portable && is_skill(&name::standardized(typed));
        if was_migrated || is_command {
            continue;
        }
        let mut diagnostic = Diagnostic::error(format!("there is no command `{typed}` to migrate"));
        let near = name::similar(typed, commands.iter().map(|index| entries[*index].name.as_str()));
        if let Some(other) = entries.iter().find(|entry| {
            entry.kind == Kind::Command
                && entry.is_called(typed)
                && entry.scope.kind != ScopeKind::Managed
                && !entry.scope.is_read_only
        }) {
            let command = match other.scope.kind {
                ScopeKind::Personal => inputs.workspace.command(&other.scope, &["migrate", typed]),
                _ => format!(
                    "{} migrate {} -C {}",
                    program::name(),
                    quote::shell(typed),
                    inputs.workspace.shell_word(&other.scope.base)
                ),
            };
            diagnostic = diagnostic.help(format!(
                "to migrate the {} with that name, run `{command}`",
                other.describe()
            ));
        } else if !near.is_empty() {
            diagnostic = diagnostic.help(format!("did you mean {}?", quoted_list(near)));
        }
        return Err(Error::refused(diagnostic));
    }
    for new in options.renames.values() {
        let objection = inputs.view.objection(&inputs.targets[0], new, None);
        // Do not refuse a new name merely because another skill or command has it. That clash is
        // reported later, and leaves just the renamed command unmigrated while the rest migrate.
        if let Some(objection) = objection.filter(|objection| {
            objection.clash == Clash::NotAllowed
                || objection.clash == Clash::Builtin && !options.force
        }) {
            let free = inputs.view.free_name(&inputs.targets[0], new, "skill");
            return Err(Error::refused(
                objection.diagnostic().help(format!("the name `{free}` is available")),
            ));
        }
    }
    Ok(())
}
