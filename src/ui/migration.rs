//! Showing a migration, and asking about the commands that it holds.

use std::collections::HashSet;

use serde_json::json;

use super::{Shell, prompt};
use crate::agents::claude;
use crate::base::diagnostic::{Diagnostic, count};
use crate::base::error::Result;
use crate::ops::migrate::{Item, MigrateOptions, Migration, Outcome};
use crate::plan::{Hold, HoldKind, Remedy};
use crate::skill::name;

/// What moves and what is edited. `is_done` picks the tense.
pub fn show_changes(shell: &Shell, migration: &Migration, is_done: bool) {
    let moved = migration.items.iter().filter_map(|item| {
        let (Outcome::Migrated { skill, name, keeps_source }, Some(old)) = (&item.outcome, &item.name) else {
            return None;
        };
        let renamed = if name == old { String::new() } else { format!(", as /{name}") };
        Some(format!("/{old} -> {}{renamed}{}", shell.show(skill), if *keeps_source { " (source kept)" } else { "" }))
    });
    shell.statuses(if is_done { "Migrated" } else { "Migrate" }, moved);
    shell.updates(if is_done { "Updated" } else { "Update" }, &migration.updated);
}

/// What stays, the notes, and last, where they are seen, the holds.
pub fn show_findings(shell: &Shell, migration: &Migration) {
    let staying = migration.items.iter().filter_map(|item| match item.outcome {
        Outcome::Stays(reason) => Some(format!("{} ({reason})", shell.show(&item.path))),
        _ => None,
    });
    shell.statuses("Left", staying);
    shell.report_folded(&migration.notes);
    let holds = migration.held().flat_map(|(item, holds)| holds.iter().map(move |hold| warning(shell, item, hold)));
    shell.report_folded(&holds.collect::<Vec<_>>());
}

pub fn warning(shell: &Shell, item: &Item, hold: &Hold) -> Diagnostic {
    let what = item.name.as_ref().map_or_else(|| shell.show(&item.path), |name| format!("/{name}"));
    Diagnostic { message: format!("left `{what}` where it is: {}", hold.diagnostic.message), ..hold.diagnostic.clone() }
}

/// "2 migrated, 1 needs a decision".
pub fn tally(migration: &Migration, is_done: bool) -> String {
    let (migrated, held) = (migration.migrated().count(), migration.held().count());
    let earlier = migration.items.iter().filter(|item| matches!(item.outcome, Outcome::AlreadyDone { .. })).count();
    let parts = [
        (migrated, if is_done { "migrated" } else { "to migrate" }),
        (earlier, "migrated earlier"),
        (held, if held == 1 { "needs a decision" } else { "need a decision" }),
    ];
    let parts: Vec<String> = parts.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")).collect();
    if parts.is_empty() { "no commands to migrate".into() } else { parts.join(", ") }
}

pub fn print_json(shell: &Shell, migration: &Migration, is_done: bool) {
    let file = |item: &Item| {
        let (outcome, skill, reason) = match &item.outcome {
            Outcome::Migrated { skill, .. } => ("migrated", Some(skill), None),
            Outcome::AlreadyDone { skill } => {
                ("done", Some(skill), Some("an earlier run made the skill and kept the source"))
            }
            Outcome::Held(holds) => ("held", None, holds.first().map(|hold| hold.diagnostic.message.as_str())),
            Outcome::Stays(reason) => ("left", None, Some(*reason)),
        };
        let holds = if let Outcome::Held(holds) = &item.outcome { holds.as_slice() } else { &[] };
        json!({
            "path": shell.show(&item.path),
            "name": item.name,
            "outcome": outcome,
            "reason": reason,
            "skill": skill.map(|skill| shell.show(skill)),
            "new_name": if let Outcome::Migrated { name, .. } = &item.outcome { Some(name) } else { None },
            "holds": holds.iter().map(|hold| shell.to_json(&hold.diagnostic)).collect::<Vec<_>>(),
        })
    };
    let updated = migration.updated.iter().map(|(path, what)| json!({"path": shell.show(path), "reason": what}));
    shell.print_json(&json!({
        "written": is_done && !migration.plan.is_empty(),
        "files": migration.items.iter().map(file).collect::<Vec<_>>(),
        "updated": updated.collect::<Vec<_>>(),
        "notes": migration.notes.iter().map(|note| shell.to_json(note)).collect::<Vec<_>>(),
    }));
}

/// Remembers which holds the user has answered, so that none is asked twice.
#[derive(Default)]
pub struct Questions {
    answered: HashSet<(std::path::PathBuf, String)>,
}

/// From this many commands with one cause, one question settles them all.
const ASKED_TOGETHER: usize = 3;

impl Questions {
    /// Asks about each hold that has choices. Returns whether `options` changed, and so the plan must be made again.
    pub fn ask(&mut self, shell: &Shell, migration: &Migration, options: &mut MigrateOptions) -> Result<bool> {
        // A command with a hold that no choice settles stays, whatever is answered.
        let open = migration.held().filter(|(_, holds)| holds.iter().all(|hold| !hold.remedies.is_empty()));
        let mut open: Vec<(&Item, &Hold)> = open.map(|(item, holds)| (item, &holds[0])).collect();
        open.retain(|(item, hold)| self.answered.insert((item.path.clone(), hold.diagnostic.message.clone())));
        let mut has_changed = false;
        while let Some((item, hold)) = open.first().copied() {
            let is_alike = |other: &Hold| hold.kind.is_shared() && other.kind == hold.kind;
            let is_grouped = open.iter().filter(|(_, other)| is_alike(other)).count() >= ASKED_TOGETHER;
            let is_asked = |it: &mut (&Item, &Hold)| it.0.path == item.path || is_grouped && is_alike(it.1);
            let names: Vec<&str> = open.extract_if(.., is_asked).filter_map(|(item, _)| item.name.as_deref()).collect();
            let subject = if is_grouped { count(names.len(), "command") } else { format!("/{}", names.concat()) };

            let message = format!("`/{}` needs a decision: {}", names[0], hold.diagnostic.message);
            shell.report(&Diagnostic { message, helps: vec![], ..hold.diagnostic.clone() });
            if let Some((remedy, new_name)) = choose(&subject, item, hold)? {
                names.iter().for_each(|name| options.choose(name, remedy, &new_name));
                has_changed = true;
            }
        }
        Ok(has_changed)
    }
}

/// The remedy that the user picks, with the new name if that takes one.
fn choose(subject: &str, item: &Item, hold: &Hold) -> Result<Option<(Remedy, String)>> {
    let label = |(remedy, purpose): &(Remedy, &str)| match remedy {
        Remedy::Rename => format!("Rename it, to {purpose}"),
        _ => purpose[..1].to_uppercase() + &purpose[1..],
    };
    let labels: Vec<String> = hold.remedies.iter().map(label).chain(["Leave it as it is".to_owned()]).collect();
    // Enter alone never changes what a name does.
    let is_harmless = hold.remedies[0].0 == Remedy::Keep || hold.kind == HoldKind::HiddenBySkill;
    let default = if is_harmless { 0 } else { hold.remedies.len() };
    Ok(match hold.remedies.get(prompt::select(&format!("What to do with {subject}"), &labels, default)?) {
        Some((Remedy::Rename, _)) => {
            let refusal =
                |new: &str| name::refusal(new).or_else(|| Some(format!("would hide {}", claude::builtin(new)?)));
            let check = |new: &str| refusal(new).map_or(Ok(()), |reason| Err(format!("`{new}` {reason}")));
            Some((Remedy::Rename, prompt::text("New name", item.free_name.as_deref(), check)?))
        }
        chosen => chosen.map(|(remedy, _)| (*remedy, String::new())),
    })
}
