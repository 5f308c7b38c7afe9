//! Showing what `skill list` found.

use serde_json::json;

use super::Shell;
use crate::agents::Agent;
use crate::agents::claude::LISTING_BUDGET;
use crate::base::diagnostic::{Diagnostic, count};
use crate::ops::list::{Rival, Row};
use crate::view::Kind;

pub fn print_table(shell: &Shell, rows: &[Row], agents: &[Agent]) {
    if rows.is_empty() {
        return shell.status("Finished", "no skills or commands load here; `skill new` writes one");
    }
    let cells = |row: &Row| {
        let level = row.level.filter(|_| row.kind == Kind::Skill).map_or("command".into(), |level| level.to_string());
        let mut cells = vec![format!("/{}", row.name), row.scope.to_string(), level, invoker(row).into()];
        cells.extend([format!("~{}", row.tokens), remarks(row).join("; ")]);
        cells.extend(shell.is_verbose().then(|| shell.show(&row.path)));
        (agents.len() > 1).then(|| row.agent.flag()).into_iter().chain(cells).collect()
    };
    let heading = ["AGENT", "NAME", "SCOPE", "LEVEL", "INVOKED BY", "TOKENS"].map(String::from)
        [usize::from(agents.len() == 1)..]
        .to_vec();
    shell.print_table(&[heading].into_iter().chain(rows.iter().map(cells)).collect::<Vec<_>>());

    let (listed, skills) = (listed(rows), rows.iter().filter(|row| row.kind == Kind::Skill).count());
    let percent = (listed * 100).div_ceil(LISTING_BUDGET);
    let found = format!("{} and {}", count(skills, "skill"), count(rows.len() - skills, "command"));
    shell.status("Listed", format!("{found}; tokens are estimates, for one use"));
    if !agents.contains(&Agent::Claude) {
        return;
    }
    shell.status(
        "Finished",
        format!("the model's listing is {percent}% full ({listed} of {LISTING_BUDGET} characters)"),
    );
    if listed > LISTING_BUDGET {
        let warning = Diagnostic::warning("past that budget, Claude Code drops descriptions from the listing");
        shell.report(&warning.help("shorten some, or set `disable-model-invocation: true` where only people invoke"));
    }
}

fn listed(rows: &[Row]) -> usize {
    rows.iter().map(|row| row.listed).sum()
}

fn invoker(row: &Row) -> &'static str {
    match (row.user_can_invoke, row.model_can_invoke) {
        _ if row.answers_to.is_empty() => "nobody",
        (true, true) => "both",
        (true, false) => "user",
        (false, true) => "model",
        (false, false) => "nobody",
    }
}

fn remarks(row: &Row) -> Vec<String> {
    let of = |rival: &Rival| if rival.name == row.name { String::new() } else { format!("/{} ", rival.name) };
    let hidden = row.hidden_by.iter().map(|rival| format!("{}hidden by a {}", of(rival), rival.what));
    let hides = row.hides.iter().map(|rival| format!("{}hides a {}", of(rival), rival.what));
    let rejections = row.rejections.iter().map(|cause| format!("does not load: {cause}"));
    rejections.chain(hidden).chain(hides).chain(row.is_dormant.then(|| "waits for its `paths`".into())).collect()
}

pub fn print_json(shell: &Shell, rows: &[Row]) {
    let rivals = |rivals: &[Rival]| {
        let rival =
            |it: &Rival| json!({"name": it.name, "what": it.what, "path": it.path.as_ref().map(|it| shell.show(it))});
        rivals.iter().map(rival).collect::<Vec<_>>()
    };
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
            "waits_for_paths": row.is_dormant,
            "estimated_tokens": row.tokens,
            "hides": rivals(&row.hides),
            "hidden_by": rivals(&row.hidden_by),
        })
    };
    let listing = json!({"characters": listed(rows), "budget": LISTING_BUDGET});
    shell.print_json(&json!({"entries": rows.iter().map(entry).collect::<Vec<_>>(), "listing": listing}));
}
