//! Prints a migration report as Markdown, for use as a pull request description.

use super::{Shell, holds};
use crate::base::diagnostic::{Diagnostic, Severity, count};
use crate::ops::migrate::{Migration, Outcome};
use crate::syntax::quote::code_span;

/// A list with more items than this is collapsed in `<details>`, to keep the description short.
const LIST_LINES: usize = 15;

pub fn print(shell: &Shell, migration: &Migration) {
    let path = |path: &std::path::Path| code_span(&shell.show(path));
    let (mut moved, mut staying) = (vec![], vec![]);
    for item in &migration.items {
        let label = holds::label(shell, item);
        match &item.outcome {
            Outcome::Migrated { skill, name, keeps_source, .. } => {
                let new_label = format!("/{name}");
                let renamed =
                    (new_label != label).then(|| format!(", now {}", code_span(&new_label)));
                let kept = if *keeps_source { "; the original file is kept" } else { "" };
                moved.push(format!(
                    "{} to {}{}{kept}",
                    code_span(&label),
                    path(skill),
                    renamed.unwrap_or_default()
                ));
            }
            Outcome::AlreadyDone { skill } => {
                staying.push(format!("{}: already migrated to {}", path(&item.path), path(skill)))
            }
            Outcome::Stays(reason) => staying.push(format!("{}: {reason}", path(&item.path))),
            Outcome::Owned(owner) => {
                staying.push(format!("{}: managed by {}", path(&item.path), owner.name))
            }
            Outcome::Held(_) => {}
        }
    }
    let held = migration.causes.iter().map(|cause| {
        let names = Vec::from_iter(
            holds::held(migration, cause)
                .iter()
                .map(|(item, _)| code_span(&holds::label(shell, item))),
        );
        let files =
            cause.files.iter().map(|file| format!(" See {}.", path(file))).collect::<String>();
        format!(
            "Commands {} (`{}`): {}.{files}",
            cause.kind.cause(),
            cause.kind.code(),
            names.join(", ")
        )
    });
    let note = |note| note_line(shell, note);
    let (by_hand, notes): (Vec<_>, Vec<_>) = migration.notes.iter().partition(|note| {
        note.severity > Severity::Note
            || note.path.as_ref().is_some_and(|path| migration.to_review.contains(path))
    });
    let edited = migration.updated.iter().map(|(file, how)| format!("{} ({how})", path(file)));
    let title = format!("## Migrate {} to skills\n", count(moved.len(), "command"));
    let sections = [
        section("Moved", moved),
        section("Also edited", edited.collect()),
        section("To look at by hand", migration.to_fix.iter().chain(by_hand).map(note).collect()),
        section("Held", held.collect()),
        section("Left as they are", staying),
        section("Notes", notes.into_iter().map(note).collect()),
    ];
    shell.print(&(title + &sections.concat()));
}

/// Formats a note as a list item: its file and line, its message, and its first help line.
fn note_line(shell: &Shell, note: &Diagnostic) -> String {
    let line =
        note.excerpt.as_ref().map(|excerpt| format!(":{}", excerpt.line)).unwrap_or_default();
    let place = note.path.as_ref().map(|path| code_span(&(shell.show(path) + &line)) + ": ");
    let text = match note.helps.first() {
        Some(help) => format!("{}; {help}", note.message),
        None => note.message.clone(),
    };
    place.unwrap_or_default() + &prose(&text)
}

fn section(heading: &str, items: Vec<String>) -> String {
    let list: String =
        items.iter().map(|item| format!("- {}\n", item.replace(['\n', '\r'], " "))).collect();
    match items.len() {
        0 => String::new(),
        1..=LIST_LINES => format!("\n### {heading}\n\n{list}"),
        all => format!(
            "\n### {heading}\n\n<details><summary>All {all}</summary>\n\n{list}\n</details>\n"
        ),
    }
}

/// Escapes Markdown characters in `message`, so they show literally. Code spans are kept as code.
fn prose(message: &str) -> String {
    let escaped = |c: char| if "\\<[*_&".contains(c) { format!("\\{c}") } else { c.to_string() };
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 { code_span(part) } else { part.chars().map(escaped).collect() }
    };
    message.split('`').enumerate().map(part).collect()
}
