//! The output of `skill new`.

use dialoguer::console::{Term, measure_text_width};

use super::Shell;
use crate::agents::Agent;
use crate::base::diagnostic::{Diagnostic, count};
use crate::ops::new::NewSkill;
use crate::syntax::frontmatter::Frontmatter;

pub fn show_next(shell: &Shell, skill: &NewSkill) {
    let (draft, agent) = (&skill.draft, skill.draft.agents[0]);
    let frontmatter = Frontmatter::parse(&draft.prompt_file);
    let trial = match frontmatter.user_can_invoke() {
        false => format!("give {agent} a task that needs the skill"),
        true if agent == Agent::CLAUDE => format!("type /{} in {agent}", draft.slash_name),
        true => format!("try the skill in {agent}"),
    };
    let first = if draft.prompt_file.contains("TODO") { "fill in each TODO, then " } else { "" };
    shell.status("Next", format!("{first}{trial}"));
    if frontmatter.get("paths").is_some() {
        shell.report(&Diagnostic::info(
            "Claude Code offers the skill only after it reads or edits a file that matches `paths`",
        ));
    }
    if skill.needs_reload {
        shell.report(&Diagnostic::info(
            "if Claude Code is already running, type /reload-skills there first",
        ));
    }
}

/// Prints as many of the first lines of SKILL.md as fit in the terminal, leaving `rows_below` rows
/// free for a menu. Returns true if the whole file was printed.
pub fn preview(shell: &Shell, skill_md: &str, rows_below: usize) -> bool {
    let (rows, columns) = Term::stderr()
        .size_checked()
        .map_or((usize::MAX, 80), |(rows, columns)| (rows.into(), columns.into()));
    let frontmatter_lines = skill_md[..Frontmatter::parse(skill_md).body_start].lines().count();
    let mut room = rows.saturating_sub(rows_below + 2);
    let fitting = skill_md.lines().take_while(|line| {
        let needed = measure_text_width(line).div_ceil(columns).max(1);
        let fits = needed <= room;
        room = room.saturating_sub(needed);
        fits
    });
    let (shown, all) = (fitting.count().max(frontmatter_lines), skill_md.lines().count());
    let ending = if shown < all {
        format!("... and {}", count(all - shown, "more line"))
    } else {
        String::new()
    };
    shell.print(&format!(
        "\n{}\n{ending}\n",
        Vec::from_iter(skill_md.lines().take(shown)).join("\n")
    ));
    shown >= all
}
