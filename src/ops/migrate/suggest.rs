//! The command line that settles a hold.

use super::MigrateOptions;
use super::candidate::Candidate;
use super::inputs::MigrationInputs;
use crate::plan::{Hold, HoldKind, Remedy};
use crate::view::{Entry, ScopeKind};

/// A name as an argument, where it must not look like a flag.
fn typed(entry: &Entry) -> String {
    if entry.name.starts_with('-') { format!("/{}", entry.name) } else { entry.name.clone() }
}

fn is_forced_together(kind: HoldKind) -> bool {
    matches!(kind, HoldKind::LinkedSkills | HoldKind::NoManualSwitch)
}

/// The commands that wait only for a `--force` that each of them needs.
pub fn peers(candidates: &[Candidate]) -> Vec<String> {
    let waits = |it: &&Candidate| matches!(&it.holds[..], [only] if is_forced_together(only.kind));
    candidates.iter().filter(waits).map(|it| typed(it.entry)).collect()
}

/// The name to offer, if another name settles one of `holds`.
pub fn free_name(inputs: &MigrationInputs, entry: &Entry, holds: &[Hold]) -> Option<String> {
    let suffix = match holds.iter().find(|hold| hold.offers(Remedy::Rename))?.kind {
        HoldKind::HiddenBySkill | HoldKind::FolderTaken | HoldKind::NameDeclared => "old",
        HoldKind::WinnerChanges if entry.scope.kind == ScopeKind::Personal => "personal",
        HoldKind::WinnerChanges if inputs.import.is_none() => "project",
        _ => "skill",
    };
    Some(inputs.free_name(entry, suffix))
}

/// Gives each remedy the command that applies it. That settles the other holds too, so that it works when pasted.
pub fn add_commands(
    inputs: &MigrationInputs,
    options: &MigrateOptions,
    entry: &Entry,
    free_name: Option<&str>,
    holds: &mut [Hold],
    peers: &[String],
) {
    let (all, name) = (holds.to_vec(), typed(entry));
    let flags = |remedy: &Remedy, new_name: Option<&str>| match remedy {
        Remedy::Rename => {
            vec!["--rename".into(), format!("{name}={}", new_name.or(free_name).unwrap_or_default())]
        }
        Remedy::Repair => vec!["--repair".into()],
        Remedy::Keep => vec!["--keep".into()],
        Remedy::Force => vec!["--force".into()],
    };
    for hold in holds {
        for (remedy, purpose) in &hold.remedies {
            let mut remedies = vec![*remedy];
            remedies.extend(options.chosen(entry).into_iter().filter(|chosen| chosen != remedy));
            for other in &all {
                if !remedies.iter().any(|remedy| other.offers(*remedy)) {
                    remedies.extend(other.remedies.first().map(|(first, _)| first));
                }
            }
            // A link or an agent is every command's reason, and one run settles them all.
            let names = match hold.kind {
                HoldKind::LinkedFolder if remedies.len() == 1 && options.names.is_empty() => &[],
                kind if is_forced_together(kind) && remedies.len() == 1 && peers.contains(&name) => peers,
                _ => std::slice::from_ref(&name),
            };
            let flags: Vec<String> = remedies
                .iter()
                .flat_map(|it| flags(it, options.new_name(entry).filter(|_| *remedy != Remedy::Rename)))
                .chain(options.route())
                .collect();
            let words = ["migrate"].into_iter().chain(names.iter().chain(&flags).map(String::as_str));
            let words: Vec<&str> = words.chain(options.portable.then_some("--portable")).collect();
            hold.diagnostic
                .helps
                .push(format!("to {purpose}, run `{}`", inputs.workspace.command(&entry.scope, &words)));
        }
    }
}
