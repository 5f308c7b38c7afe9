//! `check` reports each need that fails, and is silent on its sound twin.

use crate::check::findings;
use crate::needs::{guard, skill};
use crate::support::{Sandbox, page};

/// The skill `tidy` in the folder of skills `under`, with a few files of its own.
fn with_tidy(under: &str, keys: &str, body: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[
        (".claude/skills/lint/SKILL.md", &page("description: Use when linting", "Go.")),
        ("package.json", r#"{"type": "module"}"#),
        ("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("kit/.mcp.json", r#"{"mcpServers": {"rooms": {"command": "rooms"}}}"#),
        ("kit/agents/sweeper.md", &page("name: sweeper\ndescription: Sweeps", "Sweep.")),
        ("kit/scripts/a.sh", ""),
    ]);
    sandbox.write(&format!("{under}/tidy/SKILL.md"), skill(keys, body));
    for file in ["rooms.md", "a.sh", "a.js", "a.cjs"] {
        sandbox.write(&format!("{under}/tidy/{file}"), "require('fs')");
    }
    sandbox
}

#[track_caller]
fn assert_twins(under: &str, [sound, broken]: [(&str, &str); 2], expected: &str) {
    assert_eq!(findings(&with_tidy(under, sound.0, sound.1), "check"), [""; 0], "{sound:?}");
    assert_eq!(findings(&with_tidy(under, broken.0, broken.1), "check"), [expected], "{broken:?}");
}

#[test]
fn in_the_body_of_a_plugins_skill() {
    let sound = r#"`sh "${CLAUDE_PLUGIN_ROOT}/scripts/a.sh"`"#;
    for (sound, broken, expected) in [
        (sound, r#"`sh "${CLAUDE_PLUGIN_ROOT:-.}/scripts/a.sh"`"#, "warning misspelt-variable"),
        (sound, r#"`sh "$CLAUDE_PLUGIN_ROOT"/scripts/a.sh`"#, "warning misspelt-variable"),
        (sound, r#"`sh "${CLAUDE_PLUGIN_ROOT}/scripts/b.sh"`"#, "error missing-script"),
        (sound, r#"`sh "${CLAUDE_PLUGIN_ROOT}/Scripts/a.sh"`"#, "warning wrong-case"),
        ("`sh scripts/build.sh`", "`sh kit/skills/tidy/a.sh`", "warning assumed-install"),
        (
            "Run queries/mutations.",
            r#"!`cat "${CLAUDE_SKILL_DIR}/rooms.md"`"#,
            "warning ungranted-injection",
        ),
        (
            r#"subagent_type: "kit:sweeper""#,
            r#"subagent_type: "sweeper""#,
            "warning missing-prefix",
        ),
        (
            "Use mcp__plugin_kit_rooms__list and mcp__other__list.",
            "Use mcp__rooms__list.",
            "warning missing-prefix",
        ),
    ] {
        assert_twins("kit/skills", [("", sound), ("", broken)], expected);
    }
}

#[test]
fn in_the_body_of_a_projects_skill() {
    for (sound, broken, expected) in [
        ("Write `references/tools.md`.", "Read references/tools.md.", "warning dead-link"),
        ("Read rooms.md, and update README.md.", "Read ROOMS.md.", "warning wrong-case"),
        (
            "Follow `.claude/skills/lint/SKILL.md`.",
            "Follow `.claude/commands/lint.md`.",
            "warning dead-link",
        ),
        (
            r#"`node "${CLAUDE_SKILL_DIR}/a.cjs"`"#,
            r#"`node "${CLAUDE_SKILL_DIR}/a.js"`"#,
            "error commonjs-script",
        ),
        ("`sh ~/tools/a.sh`", r#"`sh "~/tools/a.sh"`"#, "warning inert-variable"),
        (r#"!`cat "${CLAUDE_SKILL_DIR}/rooms.md"`"#, "!`cat rooms.md`", "error relative-script"),
    ] {
        assert_twins(".claude/skills", [("", sound), ("", broken)], expected);
    }
    let twins = [
        ("context: fork", "Never use AskUserQuestion."),
        ("context: fork", "Ask with AskUserQuestion."),
    ];
    assert_twins(".claude/skills", twins, "warning fork-asks-user");
}

#[test]
fn hooks_that_never_block() {
    let sound = guard(r#"sh "${CLAUDE_PLUGIN_ROOT}/a.sh""#);
    for (broken, expected) in [
        (guard("sh ${CLAUDE_PLUGIN_ROOT}/a.sh"), "warning unquoted-path"),
        (guard("sh '${CLAUDE_PLUGIN_ROOT}/a.sh'"), "error inert-variable"),
        (guard("sh ./a.sh"), "error relative-script"),
        (guard("sh .claude/hooks/gone.sh"), "error missing-script"),
        (sound.replace("a.sh", "gone.sh"), "error missing-script"),
        (sound.replace("PreToolUse", "preToolUse"), "error dead-hook"),
        (sound.replace("matcher: Bash", "matcher: Bash(rm *)"), "error dead-hook"),
        (sound.replace("type: command", "timeout: 5"), "error dead-hook"),
        ("hooks:\n  PreToolUse:\n    - command: exit 2".into(), "error dead-hook"),
    ] {
        assert_twins(".claude/skills", [(&sound, "Go."), (&broken, "Go.")], expected);
    }
}

#[test]
fn a_codex_setting_that_disagrees() {
    const POLICY: &str = "policy:\n  allow_implicit_invocation: false\n";
    for (keys, settings, is_reported) in [
        ("disable-model-invocation: true", POLICY, false),
        ("disable-model-invocation: true", "interface: {}\n", true),
        ("", POLICY, true),
        ("", "interface:\n  default_prompt: Use $tidy now.\n", false),
        ("", "interface:\n  default_prompt: Use $mop now.\n", true),
    ] {
        let sandbox = with_tidy(".claude/skills", keys, "Go.");
        sandbox.write(".claude/skills/tidy/agents/openai.yaml", settings);
        assert_eq!(
            findings(&sandbox, "check"),
            Vec::from_iter(is_reported.then_some("warning codex-disagrees"))
        );
    }
}

#[test]
#[cfg(unix)]
fn an_executable_bit_that_git_lacks() {
    const SCRIPT: &str = ".claude/skills/tidy/a.sh";
    let text = skill("", r#"Run `"${CLAUDE_SKILL_DIR}/a.sh"`."#);
    let sandbox =
        Sandbox::repository(&[(".claude/skills/tidy/SKILL.md", &text), (SCRIPT, "#!/bin/sh\n")]);
    sandbox.commit();
    sandbox.skill("check --fix").ok();
    sandbox.git("config core.fileMode false");
    sandbox.skill("check").exits(1).says(&format!("run `git add --chmod=+x {SCRIPT}`"));
    sandbox.git(&format!("add --chmod=+x {SCRIPT}"));
    sandbox.skill("check --strict").ok();
}
