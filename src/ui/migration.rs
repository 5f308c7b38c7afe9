//! The output of `skill migrate`.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Shell, Tense, holds};
use crate::base::diagnostic::{Diagnostic, a_few, count};
use crate::base::{paths, secrets};
use crate::ops::migrate::{Item, Migration, Outcome};

/// The maximum number of lines that the report may use without `-v`, not counting the final
/// summary.
const REPORT_LINES: usize = 56;
/// A list of similar status lines is shortened if it has more lines than this.
const LIST_LINES: usize = 8;

/// Whether a report includes the warnings about held commands.
#[derive(Clone, Copy, PartialEq)]
pub enum HoldWarnings {
    Show,
    /// Leave the warnings out. The preview in a terminal uses this, because the user has just seen
    /// each warning with its question.
    Omit,
}

/// Prints the migration report: migrated commands, other edited files, commands left in place, and
/// notes. Warnings about held commands come after those, where the user will notice them.
pub fn show(shell: &Shell, migration: &Migration, tense: Tense, hold_warnings: HoldWarnings) {
    let updates =
        migration.updated.iter().map(|(path, how)| format!("{} ({how})", shell.show(path)));
    let staying = migration.items.iter().filter_map(|item| match item.outcome {
        Outcome::Stays(reason) => Some(format!("{} ({reason})", shell.show(&item.path))),
        _ => None,
    });
    let holds = match hold_warnings {
        HoldWarnings::Show => holds::warnings(shell, migration),
        HoldWarnings::Omit => vec![],
    };
    let mut lines = holds.iter().map(|warning| shell.lines_of(warning)).sum::<usize>();
    let limit = if lines > REPORT_LINES / 2 { LIST_LINES / 4 } else { LIST_LINES };
    lines +=
        shell.statuses_within(limit, tense.verb("Migrated", "Migrate"), moves(shell, migration));
    lines += shell.statuses_within(limit, tense.verb("Updated", "Update"), updates);
    lines += shell.statuses_within(usize::MAX, "Left", owned(migration));
    lines += shell.statuses_within(limit / 2, "Left", staying);
    let records = migration.records.iter().filter(|_| shell.is_verbose());
    shell.statuses(
        "Left",
        records.map(|path| {
            format!(
                "{} (still mentions a command's old path; not edited, because the file is a sample \
                 or a record of past work)",
                shell.show(path)
            )
        }),
    );
    shell.report_within(REPORT_LINES.saturating_sub(lines), &migration.notes);
    shell.report_all(&holds);
    let line_to_fix = |line: &Diagnostic| {
        let (path, excerpt) = (shell.show(line.path.as_ref()?), line.excerpt.as_ref()?);
        Some(format!("{path}:{}: {}", excerpt.line, secrets::masked(excerpt.text.trim())))
    };
    let mut to_fix = Vec::from_iter(migration.to_fix.iter().filter_map(line_to_fix));
    to_fix.dedup();
    to_fix.iter().for_each(|line| shell.status_unbroken("Fix", line));
    if migration.to_review.len() > 1 {
        let files = a_few(migration.to_review.iter().map(|path| shell.show(path)));
        shell.status("Review", format!("{files} by hand, for references to moved commands"));
    }
}

/// Returns one status line per tool that generates command files. Those files are not migrated.
fn owned(migration: &Migration) -> Vec<String> {
    let mut by_owner = BTreeMap::new();
    for item in &migration.items {
        if let Outcome::Owned(owner) = item.outcome {
            *by_owner.entry((owner.name, owner.way_to_skills)).or_insert(0) += 1;
        }
    }
    let line = |((name, way), commands): ((&str, Option<&str>), usize)| {
        let advice = way.map(|way| format!("; to get skills instead, {way}")).unwrap_or_default();
        format!("{} that {name} manages{advice}", count(commands, "command"))
    };
    by_owner.into_iter().map(line).collect()
}

/// Returns one status line per migrated command. If there are many, returns one line per
/// destination folder instead. A renamed command always gets its own line.
fn moves(shell: &Shell, migration: &Migration) -> Vec<String> {
    let is_folded = !shell.is_verbose() && migration.migrated().count() > LIST_LINES;
    let (mut lines, mut folders) = (vec![], BTreeMap::<_, usize>::new());
    for item in &migration.items {
        let (Outcome::Migrated { skill, name, keeps_source, is_merged }, Some(old)) =
            (&item.outcome, &item.name)
        else {
            continue;
        };
        let kept = match (is_merged, keeps_source) {
            (true, true) => " (merged, source kept)",
            (true, false) => " (merged)",
            (false, true) => " (source kept)",
            (false, false) => "",
        };
        if is_folded && name == old {
            *folders.entry((paths::parent(skill), kept)).or_default() += 1;
        } else {
            let renamed = if name == old { String::new() } else { format!(", as /{name}") };
            lines.push(format!("/{old} -> {}{renamed}{kept}", shell.show(skill)));
        }
    }
    let summaries = match folders.len() > LIST_LINES / 2 {
        true => vec![format!(
            "{} -> {} folders of skills",
            count(folders.values().sum(), "command"),
            folders.len()
        )],
        false => folders
            .iter()
            .map(|((folder, kept), n)| {
                format!("{} -> {}{kept}", count(*n, "command"), shell.show(folder))
            })
            .collect(),
    };
    [summaries, lines].concat()
}

/// Returns the summary line, such as "2 migrated, 12 held, 1 decision left".
pub fn tally(migration: &Migration, tense: Tense) -> String {
    let (migrated, held) = (migration.migrated().count(), migration.held().count());
    let earlier = migration
        .items
        .iter()
        .filter(|item| matches!(item.outcome, Outcome::AlreadyDone { .. }))
        .count();
    let parts = [
        (migrated, tense.verb("migrated", "to migrate")),
        (earlier, "migrated earlier"),
        (held, "held"),
    ];
    let parts: Vec<String> =
        parts.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")).collect();
    let decisions =
        (held > 0).then(|| format!("{} left", count(migration.causes.len(), "decision")));
    let parts = Vec::from_iter(parts.into_iter().chain(decisions));
    if parts.is_empty() { "no commands to migrate".into() } else { parts.join(", ") }
}

pub fn print_json(shell: &Shell, migration: &Migration, tense: Tense) {
    let file = |item: &Item| {
        let (outcome, skill, reason) = match &item.outcome {
            Outcome::Migrated { skill, .. } => ("migrated", Some(skill), None),
            Outcome::AlreadyDone { skill } => {
                ("done", Some(skill), Some("the command was already migrated to a skill"))
            }
            Outcome::Held(holds) => {
                ("held", None, holds.first().map(|hold| hold.diagnostic.message.as_str()))
            }
            Outcome::Stays(reason) => ("left", None, Some(*reason)),
            Outcome::Owned(_) => ("left", None, Some("another tool manages the command")),
        };
        let holds = item.holds();
        json!({
            "path": shell.show(&item.path),
            "name": item.name,
            "outcome": outcome,
            "reason": reason,
            "owner": if let Outcome::Owned(owner) = item.outcome { Some(owner.name) } else { None },
            "skill": skill.map(|skill| shell.show(skill)),
            "new_name": if let Outcome::Migrated { name, .. } = &item.outcome { Some(name) } else { None },
            "holds": holds.iter().map(|hold| shell.to_json(&hold.diagnostic)).collect::<Vec<_>>(),
        })
    };
    let updated = migration
        .updated
        .iter()
        .map(|(path, what)| json!({"path": shell.show(path), "reason": what}));
    shell.print_json(&json!({
        "written": tense == Tense::Done && !migration.plan.is_empty(),
        "files": migration.items.iter().map(file).collect::<Vec<_>>(),
        "updated": updated.collect::<Vec<_>>(),
        "to_fix": migration.to_fix.iter().map(|line| shell.to_json(line)).collect::<Vec<_>>(),
        "notes": migration.notes.iter().map(|note| shell.to_json(note)).collect::<Vec<_>>(),
    }));
}
