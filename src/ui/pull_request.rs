//! A migration as a pull request's description.

use super::{Shell, holds};
use crate::base::diagnostic::{Diagnostic, Severity, count};
use crate::ops::migrate::{Migration, Outcome};
use crate::syntax::quote::code_span;

/// A longer list is folded, so that the description can be read at a glance.
const LIST_LINES: usize = 15;

pub fn print(shell: &Shell, migration: &Migration) {
    let path = |path: &std::path::Path| code_span(&shell.show(path));
    let (mut moved, mut staying) = (vec![], vec![]);
    for item in &migration.items {
        let label = holds::label(shell, item);
        match &item.outcome {
            Outcome::Migrated { skill, name, keeps_source, .. } => {
                let renamed = Some(format!("/{name}"))
                    .filter(|it| *it != label)
                    .map(|it| format!(", now {}", code_span(&it)));
                let kept = if *keeps_source { "; its source stays" } else { "" };
                moved.push(format!(
                    "{} to {}{}{kept}",
                    code_span(&label),
                    path(skill),
                    renamed.unwrap_or_default()
                ));
            }
            Outcome::AlreadyDone { skill } => {
                staying.push(format!("{}: {} has its text", path(&item.path), path(skill)))
            }
            Outcome::Stays(reason) => staying.push(format!("{}: {reason}", path(&item.path))),
            Outcome::Owned(owner) => {
                staying.push(format!("{}: {} writes it", path(&item.path), owner.name))
            }
            Outcome::Held(_) => {}
        }
    }
    let held = migration.causes.iter().map(|cause| {
        let names = Vec::from_iter(
            holds::held(migration, cause).iter().map(|(it, _)| code_span(&holds::label(shell, it))),
        );
        let files = cause.files.iter().map(|it| format!(" See {}.", path(it))).collect::<String>();
        format!(
            "Commands {} (`{}`): {}.{files}",
            cause.kind.cause(),
            cause.kind.code(),
            names.join(", ")
        )
    });
    let note = |note: &Diagnostic| {
        let line = note.excerpt.as_ref().map(|it| format!(":{}", it.line)).unwrap_or_default();
        let place = note
            .path
            .as_ref()
            .map(|it| code_span(&(shell.show(it) + &line)) + ": ")
            .unwrap_or_default();
        place
            + &prose(
                &[&note.message]
                    .into_iter()
                    .chain(note.helps.first())
                    .cloned()
                    .collect::<Vec<_>>()
                    .join("; "),
            )
    };
    let (by_hand, notes): (Vec<_>, Vec<_>) = migration.notes.iter().partition(|it| {
        it.severity > Severity::Note
            || it.path.as_ref().is_some_and(|path| migration.to_review.contains(path))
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

/// A message whose code spans stay, and whose other text cannot become markup.
fn prose(message: &str) -> String {
    let escaped = |c: char| if "\\<[*_&".contains(c) { format!("\\{c}") } else { c.to_string() };
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 { code_span(part) } else { part.chars().map(escaped).collect() }
    };
    message.split('`').enumerate().map(part).collect()
}
