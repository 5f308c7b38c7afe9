//! What `skill new` reports.

use super::Shell;
use crate::agents::Agent;
use crate::base::diagnostic::Diagnostic;
use crate::ops::new::NewSkill;
use crate::syntax::frontmatter::Frontmatter;

pub fn show_next(shell: &Shell, skill: &NewSkill, agent: Agent) {
    let frontmatter = Frontmatter::parse(&skill.page);
    let trial = match frontmatter.user_can_invoke() {
        false => format!("ask {agent} for work that needs it"),
        true if agent == Agent::Claude => format!("type /{} in {agent}", skill.slash_name),
        true => format!("try it in {agent}"),
    };
    let first = if skill.page.contains("TODO") { "fill in each TODO, then " } else { "" };
    shell.status("Next", format!("{first}{trial}"));
    if frontmatter.get("paths").is_some() {
        shell.report(&Diagnostic::info("Claude Code offers it only once a file that matches `paths` is touched"));
    }
    if skill.needs_reload {
        shell.report(&Diagnostic::info("if Claude Code is already running, type /reload-skills there first"));
    }
}
