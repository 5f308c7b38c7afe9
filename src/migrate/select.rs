//! Which scopes and commands a migration is about.

use std::collections::HashSet;
use std::path::Path;

use super::setting::Setting;
use super::{Fate, Hold, Item, Options};
use crate::diagnostic::{Diagnostic, quoted_list};
use crate::error::{Error, Result};
use crate::model::{claude, name};
use crate::paths;
use crate::workspace::{Entry, Kind, ScopeKind};

/// The catalog's positions of the commands to migrate, and the files that are no candidates.
pub fn commands(setting: &Setting, options: &Options) -> Result<(Vec<usize>, Vec<Item>)> {
    let entries = &setting.catalog.entries;
    let mut commands: Vec<usize> = (0..entries.len())
        .filter(|index| entries[*index].kind == Kind::Command && setting.is_target(&entries[*index]))
        .collect();
    // A plugin may publish a project's commands. They migrate once, as the project's.
    commands.sort_by_key(|index| entries[*index].scope.kind);
    let mut seen = HashSet::new();
    commands.retain(|index| seen.insert(&entries[*index].path));
    check_names(setting, options, &commands)?;

    let packs: HashSet<&Path> =
        commands.iter().map(|it| &entries[*it]).filter(|it| it.has_folder).map(Entry::folder).collect();
    let is_in_pack = |path: &Path| path.ancestors().skip(1).any(|folder| packs.contains(folder));
    let (mut chosen, mut items) = (vec![], vec![]);
    for index in commands {
        let entry = &entries[index];
        let is_named = options.names.iter().any(|name| is_meant(setting, entry, name));
        if !is_named && !options.names.is_empty()
            || is_in_pack(if entry.has_folder { entry.folder() } else { &entry.path })
        {
            continue;
        }
        let staying = setting.import.as_ref().and_then(|import| import.staying.get(&index).copied());
        match staying.or(why_it_stays(entry).filter(|_| !is_named)) {
            Some(reason) => {
                items.push(Item { path: entry.path.clone(), name: Some(entry.slash_name()), fate: Fate::Stays(reason) })
            }
            None => chosen.push(index),
        }
    }
    let is_in_target =
        |path: &Path| setting.targets.iter().flat_map(|it| &it.command_paths).any(|it| path.starts_with(it));
    let strays = setting.catalog.strays.iter().filter(|it| options.names.is_empty() && is_in_target(&it.path));
    for stray in strays.filter(|stray| seen.insert(&stray.path) && !is_in_pack(&stray.path)) {
        let fate = match &stray.problem {
            None if setting.import.is_some() => Fate::Stays("not of this format"),
            None => Fate::Stays("not Markdown"),
            Some(problem) => {
                let diagnostic = Diagnostic::warning(problem).code("unreadable").file(&stray.path);
                Fate::Held(vec![Hold::new(diagnostic.help("mend or remove it, and run the command again"))])
            }
        };
        items.push(Item { path: stray.path.clone(), name: None, fate });
    }
    Ok((chosen, items))
}

fn is_meant(setting: &Setting, entry: &Entry, typed: &str) -> bool {
    entry.is_called(typed)
        || typed.contains('.') && paths::normalize(&setting.workspace.start.join(typed)) == entry.path
}

/// The client loads these as commands too, but nobody wrote them to be run.
fn why_it_stays(entry: &Entry) -> Option<&'static str> {
    let last = entry.name.rsplit(':').next().unwrap_or_default();
    if entry.name.split(':').any(|part| part.starts_with('_')) {
        Some("a partial")
    } else if !entry.has_folder && (last.eq_ignore_ascii_case("readme") || last == "CLAUDE") {
        Some("documentation")
    } else {
        None
    }
}

/// Refuses a name that is neither a command nor, from an earlier run, a skill; and a new name that is not allowed.
fn check_names(setting: &Setting, options: &Options, commands: &[usize]) -> Result<()> {
    let entries = &setting.catalog.entries;
    let is_skill =
        |typed: &str| entries.iter().any(|it| it.kind == Kind::Skill && setting.is_target(it) && it.answers_to(typed));
    for typed in options.names.iter().chain(options.renames.keys()) {
        let is_command = commands.iter().any(|index| is_meant(setting, &entries[*index], typed));
        if let Some(new) = options.renames.get(typed).filter(|new| !is_command && is_skill(typed) && !is_skill(new)) {
            let command = setting.workspace.command(&setting.targets[0], &["rename", typed, new]);
            let diagnostic = Diagnostic::error(format!("`{typed}` is a skill already"));
            return Err(Error::refused(diagnostic.help(format!("to rename it, run `{command}`"))));
        }
        let was_migrated = is_skill(typed)
            || options.renames.get(typed).is_some_and(|new| is_skill(new))
            || options.portable && is_skill(&name::standardized(typed));
        if was_migrated || is_command {
            continue;
        }
        let mut diagnostic = Diagnostic::error(format!("there is no command `{typed}` to migrate"));
        let near = name::similar(typed, commands.iter().map(|index| entries[*index].name.as_str()));
        if let Some(other) = entries
            .iter()
            .find(|it| it.kind == Kind::Command && it.is_called(typed) && it.scope.kind != ScopeKind::Managed)
        {
            let command = setting.workspace.command(&other.scope, &["migrate", typed]);
            diagnostic = diagnostic.help(format!("for the {} of that name, run `{command}`", other.describe()));
        } else if !near.is_empty() {
            diagnostic = diagnostic.help(format!("there is {}", quoted_list(near)));
        }
        return Err(Error::refused(diagnostic));
    }
    for new in options.renames.values() {
        let builtin = claude::builtin(new).filter(|_| !options.force.all).map(|it| format!("would hide {it}"));
        if let Some(reason) = name::refusal(new).or(builtin) {
            let free = name::suggestion(new, "skill", |it| setting.taken.contains(it));
            return Err(Error::refused(
                Diagnostic::error(format!("the name `{new}` {reason}")).help(format!("`{free}` is free")),
            ));
        }
    }
    Ok(())
}
