//! `skill migrate --from`.

use crate::support::{Sandbox, page};

const MANUAL: &str = "disable-model-invocation: true\n";

fn skill(sandbox: &Sandbox, folder: &str) -> String {
    sandbox.read(&format!(".claude/skills/{folder}/SKILL.md"))
}

fn body(page: &str) -> &str {
    page.split_once("\n---\n").unwrap().1
}

/// The codes that hold the only file.
fn holds(path: &str, text: &str, flags: &str) -> Vec<String> {
    let sandbox = Sandbox::with(&[(path, text)]);
    let before = sandbox.snapshot();
    let report = sandbox.skill(&format!("migrate --format json {flags}")).exits(1).json();
    assert_eq!(sandbox.snapshot(), before);
    report["files"][0]["holds"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["code"].as_str().unwrap().into())
        .collect()
}

#[test]
fn the_sources_stay_a_second_run_is_idle_and_undo_reverts() {
    for (from, path, text) in [
        ("cursor", ".cursor/commands/ship.md", "Ship, as [this](../../notes.md) says."),
        (
            "copilot",
            ".github/prompts/ship.prompt.md",
            "Ship ${input:what}, as [this](../../notes.md) says.",
        ),
        ("gemini", ".gemini/commands/ship.toml", "prompt = 'Ship {{args}}'"),
        ("opencode", ".opencode/commands/ship.md", "Ship $1 to $2"),
        (
            "antigravity",
            ".agent/workflows/ship.md",
            "---\ndescription: Ship\n---\n// turbo\n1. Ship",
        ),
    ] {
        let sandbox = Sandbox::with(&[(path, text), ("notes.md", "")]);
        let (before, line) = (sandbox.snapshot(), format!("migrate --from {from}"));
        sandbox.skill("migrate").ok().says(&format!("run `skill {line}`"));
        sandbox.skill(&line).ok().says("1 migrated");
        assert!(skill(&sandbox, "ship").contains(MANUAL));
        assert_eq!(
            skill(&sandbox, "ship").contains("(../../../notes.md)"),
            text.contains("notes.md")
        );
        assert_eq!(sandbox.read(path), text);
        sandbox.skill("check").ok();

        let after = sandbox.snapshot();
        sandbox.skill(&format!("{line} --check")).ok();
        sandbox.skill(&line).ok().says("1 migrated earlier");
        sandbox.skill("migrate").ok().stderr_is("    Finished no commands to migrate\n");
        assert_eq!(sandbox.snapshot(), after);
        sandbox.skill("undo").ok();
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn a_gemini_command_keeps_its_placeholders_and_its_text() {
    let toml = "description = 'Fix: it'\nextra = 3\nprompt = '''\nFix {{args}} for $1.\n!{git diff | awk '{print $2}'}\n(@{a b.md})'''";
    let sandbox = Sandbox::with(&[(".gemini/commands/git/fix.toml", toml)]);
    sandbox
        .skill("migrate --from gemini")
        .ok()
        .says("runs its shell commands without asking")
        .says("keeps `extra:`");
    snapbox::assert_data_eq!(
        skill(&sandbox, "git-fix").replace(&blake3::hash(toml.as_bytes()).to_hex()[..8], "VERSION"),
        snapbox::IntoData::raw(
            r#"---
name: git:fix
description: "Fix: it"
disable-model-invocation: true
allowed-tools:
  - Bash(git diff)
  - Bash(awk '{print $2}')
# extra: 3
# Made from .gemini/commands/git/fix.toml (VERSION)
---
Fix $ARGUMENTS for \$1.
!`git diff | awk '{print \$2}'`
( @"a b.md")"#
        )
    );
}

#[test]
fn text_in_a_cursor_command_neither_expands_nor_runs() {
    let text = "$1 $ARGUMENTS ${CLAUDE_SKILL_DIR} !`rm a !`rm b`\n```!\nrm c\n```\n@.env @nobody";
    let sandbox = Sandbox::with(&[(".cursor/commands/x.md", text), (".env", "")]);
    sandbox.skill("migrate --from cursor").ok().says("was added to prevent that");
    let expected = "\\$1 \\$ARGUMENTS $\\{CLAUDE_SKILL_DIR} \\!`rm a \\!`rm b`\n``` !\nrm c\n```\n\\@.env @nobody";
    assert_eq!(body(&skill(&sandbox, "x")), expected);
}

#[test]
fn cursor_rules_become_background_knowledge_unless_they_are_always_on() {
    let sandbox = Sandbox::with(&[
        (
            ".cursor/rules/react.mdc",
            &page(
                "description: Hooks: #1\nglobs: *.{ts,tsx}, src/**\nalwaysApply: false",
                "[a](mdc:a.ts)",
            ),
        ),
        (
            ".cursor/rules/asked.mdc",
            &page("description:\nglobs:\nalwaysApply: false", "On request"),
        ),
        (".cursor/rules/base.mdc", &page("globs: *.rs\nalwaysApply: true", "Always")),
        (".cursorrules", "Always"),
        ("a.ts", ""),
    ]);
    let run = sandbox
        .skill("migrate --from cursor")
        .ok()
        .says("2 migrated")
        .says("belongs in `CLAUDE.md`");
    run.says(".cursorrules (always on)").says("base.mdc (always on)");
    let keys = "description: \"Hooks: #1\"\nuser-invocable: false\npaths:\n  - \"*.{ts,tsx}\"\n  - src/**\n";
    assert!(skill(&sandbox, "react").contains(keys), "{}", skill(&sandbox, "react"));
    assert!(skill(&sandbox, "react").contains("[a](../../../a.ts)"));
    assert!(skill(&sandbox, "asked").contains(MANUAL));
}

#[test]
fn arguments_are_spelt_for_the_agents_that_read_them() {
    for (agents, place, expected) in [
        ("claude", ".claude", "$arg2 $arg1 $ARGUMENTS[0]x"),
        ("opencode", ".agents", "$2 $1 $1x"),
        ("copilot", ".agents", "$1 $0 $ARGUMENTS[0]x"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("~/.codex/prompts/go.md", "$2 $1 $1x");
        sandbox.skill(&format!("migrate -g --from codex --agent {agents}")).ok();
        let page = sandbox.read(&format!("~/{place}/skills/go/SKILL.md"));
        assert_eq!(body(&page).lines().next(), Some(expected));
    }
    Sandbox::new().skill("migrate --from codex").exits(1).says("add `--global`");
}

#[test]
fn what_would_change_meaning_is_held() {
    let (copilot, gemini) = (".github/prompts/x.prompt.md", ".gemini/commands/x.toml");
    let (opencode, cursor) = (".opencode/commands/x.md", ".cursor/commands/x.md");
    for (path, text, flags, code) in [
        (
            copilot,
            "---\ntools: ['search']\n---\nGo",
            "--from copilot --agent copilot",
            "lost-restriction",
        ),
        (copilot, "---\nagent: ask\n---\nGo", "--from copilot --agent copilot", "lost-restriction"),
        (".pi/prompts/x.md", "Explain ${1:-it}", "--from pi", "lost-placeholder"),
        (copilot, "---\nname: x\nGo", "--from copilot", "unreadable"),
        (opencode, "---\nagent: plan\n---\nGo", "--from opencode", "lost-restriction"),
        (opencode, "$1 !`git log $2`", "--from opencode", "lost-placeholder"),
        (opencode, "!`rm -rf $ARGUMENTS`", "--from opencode", "inexact-grant"),
        (gemini, "prompt = '!{grep -r {{args}} .}'", "--from gemini", "unescaped-arguments"),
        (gemini, "prompt = '!{rm build/*}'", "--from gemini", "inexact-grant"),
        (gemini, "prompt = '{{args}}[0]'", "--from gemini", "lost-placeholder"),
        (gemini, "prompt = ", "--from gemini", "unreadable"),
        (gemini, "prompt = '!{ls'", "--from gemini", "unreadable"),
        (cursor, "awk \"{print \\$1}\"", "--from cursor", "text-expands"),
        (cursor, "awk '{print $1}'", "--from cursor --agent claude,codex", "text-expands"),
        (cursor, "Pay $5.00", "--from cursor --agent opencode", "text-expands"),
        (cursor, "Go", "--from cursor --agent gemini", "no-manual-switch"),
        (".cursor/commands/help.md", "Go", "--from cursor", "hides-built-in"),
    ] {
        assert_eq!(holds(path, text, flags), [code], "{text}");
    }
}

#[test]
fn a_forced_restriction_is_kept_as_a_comment() {
    let sandbox = Sandbox::with(&[(
        ".github/prompts/x.prompt.md",
        "---\nagent: mine\ntools: [a, b]\nmodel: a --- b\n---\nGo",
    )]);
    sandbox
        .skill("migrate --from copilot")
        .exits(1)
        .says("`skill migrate x --force --from copilot`");
    sandbox.skill("migrate x --force --from copilot").ok();
    assert!(skill(&sandbox, "x").contains("# tools: [a, b]\n# model: \"a --\\x2D b\"\n"));
    sandbox.skill("migrate --from copilot").ok().says("1 migrated earlier");
}

#[test]
fn a_taken_name_is_held_and_a_rename_is_remembered() {
    for taken in
        [".claude/commands/x.md", ".claude/skills/x/SKILL.md", "~/.claude/skills/x/SKILL.md"]
    {
        let sandbox = Sandbox::with(&[(".cursor/commands/x.md", "Cursor's"), (taken, "Claude's")]);
        sandbox.skill("migrate --from cursor").exits(1).says("--rename x=x-");
        sandbox.skill("migrate --from cursor --rename x=y").ok();
        sandbox.skill("migrate --from cursor").ok().says("1 migrated earlier");
        assert_eq!(
            (sandbox.read(taken).as_str(), body(&skill(&sandbox, "y"))),
            ("Claude's", "Cursor's")
        );
        sandbox.write(".cursor/commands/x.md", "Changed");
        sandbox
            .skill("migrate --from cursor")
            .exits(1)
            .says("was made from this file, and the file has changed since");
    }
}

#[cfg(unix)]
#[test]
fn manual_only_holds_in_every_agent_that_loads_the_skill() {
    let sandbox = Sandbox::with(&[
        (".opencode/commands/git/ship.md", "Ship"),
        (".opencode/commands/b.md", "B"),
    ]);
    sandbox.skill("migrate --from opencode --agent claude,codex").ok();
    assert!(sandbox.path(".agents/skills/git-ship").is_symlink());
    assert!(
        sandbox
            .read(".agents/skills/b/agents/openai.yaml")
            .contains("allow_implicit_invocation: false")
    );
    let settings: serde_json::Value = serde_json::from_str(&sandbox.read("opencode.json")).unwrap();
    assert_eq!(
        settings["permission"]["skill"],
        serde_json::json!({"b": "deny", "git-ship": "deny"})
    );
}

#[test]
fn files_as_people_save_them_give_the_same_skill() {
    for (from, path, text) in [
        (
            "copilot",
            ".github/prompts/x.prompt.md",
            "---\ndescription: 审查: 代码\n---\n看 ${input:文件:路径}。\n",
        ),
        ("gemini", ".gemini/commands/x.toml", "prompt = \"\"\"\n看\n{{args}}\n\"\"\"\n"),
        ("cursor", ".cursor/rules/x.mdc", "---\nglobs: *.ts,*.js\n---\nUse tabs\n"),
    ] {
        let utf16 =
            [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        let variants =
            [text.into(), format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(), utf16];
        let [clean, others @ ..] = variants.map(|bytes| {
            let sandbox = Sandbox::new();
            sandbox.write(path, bytes);
            sandbox.skill(&format!("migrate --from {from}")).ok();
            skill(&sandbox, "x").replace("\r\n", "\n")
        });
        assert_eq!(others, [clean.clone(), clean]);
    }
}

#[test]
fn a_lone_value_takes_all_that_is_typed() {
    let sandbox = Sandbox::with(&[
        (".github/prompts/x.prompt.md", "参考#file:a.md。${input:q}, ${input:q}"),
        ("a.md", ""),
    ]);
    sandbox.skill("migrate --from copilot").ok();
    assert_eq!(body(&skill(&sandbox, "x")), "参考 @\"a.md\"。$ARGUMENTS, $ARGUMENTS");
}

#[test]
fn text_for_other_agents_gains_no_instruction_and_no_advice() {
    let sandbox =
        Sandbox::with(&[(".cursor/commands/x.md", "Never !`git push`. awk '{print $1}'")]);
    assert!(!sandbox.skill("migrate --from cursor --agent cursor").ok().stderr.contains("awk"));
    assert_eq!(
        body(&sandbox.read(".agents/skills/x/SKILL.md")),
        "Never \\!`git push`. awk '{print $1}'"
    );
    sandbox.skill("share x --agent claude").exits(1).says("would replace `$1`");
}

#[test]
fn a_command_and_a_rule_of_one_name_both_migrate_with_their_references() {
    let rule = page("globs: *.py # python", "@tpl.ts [a](mdc:gone.md) [b](mdc:https:/example.com)");
    let sandbox = Sandbox::with(&[
        (".cursor/commands/x.md", "Go"),
        (".cursor/rules/x.mdc", &rule),
        (".cursor/rules/tpl.ts", ""),
    ]);
    sandbox.skill("migrate --from cursor").ok().says("2 migrated");
    assert!(skill(&sandbox, "x-2").contains("  - \"*.py\"\n"));
    assert_eq!(
        body(&skill(&sandbox, "x-2")).trim(),
        "@.cursor/rules/tpl.ts [a](../../../gone.md) [b](https://example.com)"
    );
}

#[cfg(unix)]
#[test]
fn a_skill_stays_made_and_manual_as_it_is_shared_grown_and_renamed() {
    let sandbox = Sandbox::with(&[(".opencode/commands/git/push.md", "Push $1")]);
    sandbox.skill("migrate --from opencode").ok();
    sandbox
        .skill("migrate --from opencode --agent codex")
        .exits(1)
        .says("`skill share git-push --agent codex`");
    for line in
        ["share git-push --agent codex", "upgrade git-push --level 2", "rename git-push ship"]
    {
        sandbox.skill(line).ok();
    }
    sandbox.skill("migrate --from opencode --agent codex").ok().says("1 migrated earlier");
    assert!(sandbox.read("opencode.json").contains("\"ship\": \"deny\""));
    sandbox.skill("share ship --agent gemini").exits(1).says("has no such setting");
    sandbox.write("opencode.json", r#"{"permission": {"skill": {"ship": "deny", "*": "allow"}}}"#);
    sandbox.skill("check --agent opencode").says("its model can run this skill");
}

#[cfg(unix)]
#[test]
fn a_folder_that_claude_code_loads_too_is_left_to_a_plain_run() {
    let sandbox = Sandbox::with(&[(".claude/commands/x.md", "Go")]);
    sandbox.link(".cursor/commands", "../.claude/commands");
    sandbox
        .skill("migrate --from cursor")
        .ok()
        .says("x.md (already a Claude Code command, through a symlink)");
    assert!(!sandbox.skill("migrate --keep").ok().stderr.contains("--from"));
}

#[cfg(unix)]
#[test]
fn what_is_private_stays_private_in_links_and_copies() {
    use std::os::unix::fs::PermissionsExt;
    for flags in ["", " --copy"] {
        let sandbox =
            Sandbox::with(&[(".cursor/commands/a/x.md", "Go"), (".gitignore", ".cursor/\n")]);
        let git = |args: &[&str]| {
            String::from_utf8(sandbox.program("git").args(args).output().unwrap().stdout).unwrap()
        };
        git(&["init", "-q"]);
        #[allow(clippy::disallowed_methods)]
        std::fs::set_permissions(
            sandbox.path(".cursor/commands"),
            PermissionsExt::from_mode(0o700),
        )
        .unwrap();
        let line = format!("migrate --from cursor --agent claude,codex{flags}");
        sandbox.skill(&line).ok();
        assert_eq!(git(&["status", "--porcelain", "-uall"]), "?? .gitignore\n");
        assert_eq!(
            sandbox.path(".agents/skills/a-x").metadata().unwrap().permissions().mode() & 0o77,
            0
        );
        sandbox.skill(&line).ok().says("1 migrated earlier");
    }
    let sandbox = Sandbox::with(&[("~/secret", "Secret")]);
    sandbox.link(".cursor/commands/x.md", sandbox.path("~/secret").to_str().unwrap());
    sandbox.skill("migrate --from cursor").exits(1).says("points outside the project");
}

#[test]
fn look_alikes_are_read_as_what_they_are() {
    let sandbox = Sandbox::with(&[
        (".cursor/rules/a.mdc", &page("globs: [Mm]akefile, *.[ch]", "A")),
        (".cursor/rules/b.mdc", &page("# globs: x", "B")),
        (".opencode/commands/c.md", "$1 costs $100"),
    ]);
    sandbox.skill("migrate --from cursor").ok();
    sandbox.skill("migrate --from opencode").ok();
    assert!(skill(&sandbox, "a").contains("  - \"[Mm]akefile\"\n  - \"*.[ch]\"\n"));
    assert_eq!(
        [body(&skill(&sandbox, "b")).trim(), body(&skill(&sandbox, "c"))],
        ["B", "$ARGUMENTS costs \\$100"]
    );
}
