//! The output of `skill list`.

use std::path::PathBuf;

use serde_json::json;

use super::Shell;
use crate::agents::{Agent, claude};
use crate::base::diagnostic::count;
use crate::base::program;
use crate::ops::list::{Rival, Roster, Row};
use crate::view::listing::{Budget, Listing};
use crate::view::{Kind, invocation};

pub fn print_table(shell: &Shell, roster: &Roster, agents: &[Agent]) {
    let rows = &roster.rows;
    if rows.is_empty() {
        return shell.status(
            "Finished",
            program::hint("no skills or commands load here; to create a skill, run `skill new`"),
        );
    }
    let cells = |row: &Row| {
        let level = row
            .level
            .filter(|_| row.kind == Kind::Skill)
            .map_or("command".into(), |level| level.to_string());
        let mut cells =
            vec![format!("/{}", row.name), row.scope.to_string(), level, invoker(row).into()];
        cells.extend([format!("~{}", row.tokens), remarks(row).join("; ")]);
        cells.extend(shell.is_verbose().then(|| shell.show(&row.path)));
        (agents.len() > 1).then(|| row.agent.flag()).into_iter().chain(cells).collect()
    };
    let heading = ["AGENT", "NAME", "SCOPE", "LEVEL", "INVOKED BY", "TOKENS"].map(String::from)
        [usize::from(agents.len() == 1)..]
        .to_vec();
    shell.print_table(&[heading].into_iter().chain(rows.iter().map(cells)).collect::<Vec<_>>());

    let skills = rows.iter().filter(|row| row.kind == Kind::Skill).count();
    let found = format!("{} and {}", count(skills, "skill"), count(rows.len() - skills, "command"));
    shell.status("Listed", format!("{found}; TOKENS is the estimated cost of one use"));
    if let Some(Listing { needed, own, budget, .. }) = &roster.listing {
        let percent = (needed * 100).div_ceil(budget.characters);
        shell.status("Assumed", assumed(shell, budget));
        let sizes = format!(
            "{needed} of {} characters, {own} of them for Claude Code's own skills",
            budget.characters
        );
        shell.status("Finished", format!("the skill listing is {percent}% full: {sizes}"));
    }
}

/// Describes the model and settings that were used to calculate the skill listing's size limit.
/// Example: "claude-sonnet-4-5, with `model` from .claude/settings.json".
pub fn assumed(shell: &Shell, budget: &Budget) -> String {
    let setting = |(key, file): &(&str, Option<PathBuf>)| {
        format!(
            ", with `{key}` from {}",
            file.as_ref().map_or("the environment".into(), |file| shell.show(file))
        )
    };
    let model = budget
        .model
        .clone()
        .unwrap_or_else(|| format!("the default model of Claude Code {}", claude::VERSION));
    model + &budget.settings.iter().map(setting).collect::<String>()
}

pub fn rivals(shell: &Shell, rivals: &[Rival]) -> Vec<serde_json::Value> {
    let to_json = |rival: &Rival| json!({"name": rival.name, "what": rival.what, "path": rival.path.as_ref().map(|path| shell.show(path))});
    rivals.iter().map(to_json).collect()
}

pub fn invoker(row: &Row) -> &'static str {
    if row.answers_to.is_empty() {
        "nobody"
    } else {
        invocation::invoker(row.user_can_invoke, row.model_can_invoke)
    }
}

fn remarks(row: &Row) -> Vec<String> {
    let name_prefix = |rival: &Rival| {
        if rival.name == row.name { String::new() } else { format!("/{} ", rival.name) }
    };
    let hidden = row
        .hidden_by
        .iter()
        .map(|rival| format!("{}overridden by a {}", name_prefix(rival), rival.what));
    let hides =
        row.hides.iter().map(|rival| format!("{}overrides a {}", name_prefix(rival), rival.what));
    let rejections = row.rejections.iter().map(|cause| format!("does not load: {cause}"));
    rejections
        .chain(hidden)
        .chain(hides)
        .chain(row.is_dormant.then(|| "inactive until a file matches `paths`".into()))
        .chain(row.is_dropped.then(|| "description does not fit in the skill listing".into()))
        .collect()
}

pub fn print_json(shell: &Shell, roster: &Roster) {
    let entry = |row: &Row| {
        json!({
            "agent": row.agent,
            "rejections": row.rejections,
            "name": row.name,
            "answers_to": row.answers_to,
            "kind": row.kind,
            "scope": row.scope,
            "path": shell.show(&row.path),
            "level": row.level.map(|level| level as u8),
            "invoked_by": invoker(row),
            "description_listed": row.is_described,
            "waits_for_paths": row.is_dormant,
            "estimated_tokens": row.tokens,
            "hides": rivals(shell, &row.hides),
            "hidden_by": rivals(shell, &row.hidden_by),
        })
    };
    let listing = match &roster.listing {
        Some(Listing { needed, own, budget, .. }) => {
            json!({"characters": needed, "client_characters": own, "budget": budget.characters, "model": budget.model})
        }
        None => json!({"characters": 0, "budget": 0}),
    };
    shell.print_json(
        &json!({"entries": roster.rows.iter().map(entry).collect::<Vec<_>>(), "listing": listing}),
    );
}
