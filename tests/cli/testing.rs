//! `skill test`, as far as no real Claude Code is needed. `tests/client/` has the rest.

use crate::needs::skill;
use crate::support::Sandbox;

const TIDY: &str = ".claude/skills/tidy/SKILL.md";

#[test]
fn an_empty_run_and_a_skill_that_does_not_load_fail() {
    let sandbox = Sandbox::new();
    sandbox.skill("test").exits(1).says("nothing was tested");
    sandbox.write(".claude/skills/group/mop/SKILL.md", skill("", "Go."));
    assert!(sandbox.skill("test").exits(1).stdout.contains("test /mop ... FAILED"));
}

#[test]
fn live_is_refused_where_the_project_names_another_account() {
    let sandbox = Sandbox::with(&[
        (TIDY, &skill("", "Go.")),
        (".claude/skills/tidy/evals/a.json", r#"[{"query": "Tidy up", "should_trigger": true}]"#),
        (".claude/settings.local.json", r#"{"env": {"ANTHROPIC_API_KEY": "the-companys"}}"#),
    ]);
    let run = sandbox
        .skill("test --live --yes")
        .exits(1)
        .says("`ANTHROPIC_API_KEY`")
        .says("settings.local.json");
    assert!(!run.stderr.contains("the-companys"));
}

/// An npm install of Claude Code on Windows is such a batch file.
#[test]
#[cfg(windows)]
fn a_batch_file_gets_the_settings_whole() {
    let script = "@echo off\r\n:next\r\nif \"%~1\"==\"\" exit /b 1\r\n\
                  if \"%~1\"==\"--settings\" type \"%~2\" 1>&2\r\nshift\r\ngoto next\r\n";
    let sandbox = Sandbox::with(&[(TIDY, &skill("", "Go.")), ("claude.cmd", script)]);
    sandbox.skill("test --client claude.cmd").exits(2).says(r#""disableAllHooks":true"#);
}
