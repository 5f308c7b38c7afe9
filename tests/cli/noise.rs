//! A bare `skill check` sees the whole repository, and keeps errors and warnings for what its author would fix.

use crate::check::findings;
use crate::support::{Sandbox, page};

const GOOD: &str = "---\nname: a\ndescription: Use when testing\n---\nBody\n";
const CUT: &str = "---\nname: a\ndescription: Use when fixing issue #12\n---\nBody\n";
const NONE: [&str; 0] = [];

#[test]
fn no_path_covers_the_whole_repository() {
    let sandbox = Sandbox::with(&[
        ("plugins/kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("plugins/kit/skills/a/SKILL.md", GOOD),
        ("web/.claude/skills/a/SKILL.md", CUT),
        ("web/.agents/skills/a/SKILL.md", GOOD),
        ("skills/group/a/SKILL.md", GOOD),
        ("docs/guide/skill.md", "How to write one.\n"),
        ("node_modules/x/skills/a/SKILL.md", CUT),
    ]);
    for folder in [".", "plugins/kit"] {
        assert_eq!(sandbox.skill_in(folder, "check --format json").exits(1).json()["skills"], 4);
    }
    assert_eq!(findings(&sandbox, "check"), ["error cut-value"]);
}

#[test]
fn a_repository_that_is_one_skill_leaves_its_neighbours_alone() {
    let sandbox = Sandbox::with(&[("SKILL.md", GOOD), ("../other/SKILL.md", CUT)]);
    assert_eq!(sandbox.skill("check --format json").ok().json()["skills"], 1);
}

#[test]
fn another_agents_folder_is_held_to_what_that_agent_needs() {
    let for_claude = page("description: Use when testing\neffort: huge", "Fix $1.");
    assert_eq!(
        findings(&Sandbox::with(&[(".codex/skills/a/SKILL.md", &for_claude)]), "check"),
        NONE
    );
    assert_eq!(
        findings(&Sandbox::with(&[(".gemini/skills/a/SKILL.md", &for_claude)]), "check"),
        ["error agent-rejects"]
    );
}

#[test]
fn fixtures_and_templates_get_no_errors_and_no_fixes_unless_they_are_named() {
    for (folder, expected) in
        [("tests/fixtures", &NONE[..]), ("templates/web", &["warning cut-value"])]
    {
        let path = format!("{folder}/.claude/skills/a/SKILL.md");
        let sandbox = Sandbox::with(&[(&path, CUT)]);
        assert_eq!(findings(&sandbox, "check"), expected);
        sandbox.skill("check --fix --unsafe --advice").ok();
        assert_eq!(sandbox.read(&path), CUT);
        assert_eq!(findings(&sandbox, &format!("check {folder}")), ["error cut-value"]);
    }
    assert_eq!(
        findings(&Sandbox::with(&[(".claude/commands/test/a.md", CUT)]), "check"),
        ["error cut-value"]
    );
}

#[test]
fn a_nested_skill_is_an_error_only_where_it_was_meant_to_load() {
    for (listed, group, expected) in [
        ("", "later", &["error nested-skill"][..]),
        ("", "drafts", &[]),
        (r#""./skills/ready/a""#, "later", &[]),
        (r#""./skills/ready/a""#, "ready", &["warning nested-skill"]),
    ] {
        let sandbox = Sandbox::with(&[
            (".claude-plugin/plugin.json", &format!(r#"{{"name": "p", "skills": [{listed}]}}"#)),
            (if listed.is_empty() { "skills/a/SKILL.md" } else { "skills/ready/a/SKILL.md" }, GOOD),
            (
                &format!("skills/{group}/b/SKILL.md"),
                &page("description: Use when drafting", "Draft."),
            ),
        ]);
        assert_eq!(findings(&sandbox, "check"), expected, "{listed} {group}");
    }
}

#[test]
fn what_is_true_but_harmless_is_advice() {
    for (keys, body, rule) in [
        ("name: Some Title", "Body", "ineffective-name"),
        ("allowed-tools: Read, Bash", "Body", "unrestricted-bash"),
        ("allowed-tools: Bash(git push:*)", "Body", "side-effects"),
        ("context: project", "Body", "invalid-value"),
        ("user_invocable: true", "Body", "misspelt-key"),
        ("", "```text\nSaved /Users/kqz/a.png\n```", "home-path"),
    ] {
        let text = page(format!("description: Use when testing\n{keys}").trim_end(), body);
        let sandbox = Sandbox::with(&[(".claude/skills/a/SKILL.md", &text)]);
        assert_eq!(findings(&sandbox, "check"), NONE, "{text}");
        assert!(findings(&sandbox, "check --advice").contains(&format!("advice {rule}")), "{text}");
    }
}

#[test]
fn one_cause_in_one_file_is_one_finding_and_every_place_is_fixed() {
    let path = ".claude/skills/a/SKILL.md";
    let text = page("description: Use when testing", &"Run `python3 scripts/a.py`.\n".repeat(30));
    let sandbox = Sandbox::with(&[(path, &text), (".claude/skills/a/scripts/a.py", "")]);
    assert_eq!(findings(&sandbox, "check"), NONE);
    assert_eq!(
        sandbox
            .skill("check --advice")
            .says("also on lines")
            .stderr
            .matches("[relative-script]")
            .count(),
        1
    );
    sandbox.skill("check --advice --fix --unsafe").ok();
    assert_eq!(sandbox.read(path).matches("${CLAUDE_SKILL_DIR}/scripts/a.py").count(), 30);
}

#[test]
fn a_pattern_or_a_subagent_may_point_to_a_reference() {
    let sandbox = Sandbox::with(&[
        (
            ".claude/skills/a/SKILL.md",
            &page("description: Use when testing", "Read `references/dev-<type>.md`."),
        ),
        (".claude/skills/a/references/dev-vite.md", "Vite"),
    ]);
    let is_reported = || {
        findings(&sandbox, "check --advice").iter().any(|found| found.ends_with("unused-reference"))
    };
    assert!(!is_reported());
    sandbox.write(".claude/skills/a/references/other.md", "Other");
    assert!(is_reported());
    sandbox.write(
        ".claude/agents/reader.md",
        page("name: reader\ndescription: Reads", "Read `references/other.md`."),
    );
    assert!(!is_reported());
}

#[test]
fn patterns_and_placeholders_are_no_paths() {
    for body in [
        "!`find . -name 'SKILL.md' -not -path './scripts/a.py'`",
        "Run `python3 ${CLAUDE_SKILL_DIR}/scripts/SCRIPT.py`.",
        "```sh\npython3 SCRIPTS/a.py\n```",
    ] {
        let skill = page(
            "description: Use when testing\nallowed-tools: Bash(find *), Bash(python3 *)",
            body,
        );
        let sandbox = Sandbox::with(&[
            (".claude/skills/a/SKILL.md", &skill),
            (".claude/skills/a/scripts/a.py", ""),
        ]);
        assert_eq!(findings(&sandbox, "check"), NONE, "{body}");
    }
}

#[test]
fn a_number_that_may_be_a_price_stops_the_fix() {
    for (hint, body) in [
        ("", "Tiers for $ARGUMENTS:\n- Basic: $1\n- Pro: $2"),
        ("argument-hint: <pr>", "Review $1. Lunch: $2."),
        ("argument-hint: <a> <b>", "Review $1. Never go over $2."),
    ] {
        let skill = page(&format!("description: Use when testing\n{hint}"), body);
        let sandbox = Sandbox::with(&[(".claude/skills/a/SKILL.md", &skill)]);
        sandbox.skill("check --fix --unsafe").ok();
        assert_eq!(sandbox.read(".claude/skills/a/SKILL.md"), skill);
    }
}

#[test]
fn a_note_beside_the_skills_gets_only_advice() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/a/SKILL.md", GOOD),
        (".claude/skills/sources.md", "Copied from `/Users/maria/docs/a.md`.\n"),
    ]);
    assert_eq!(findings(&sandbox, "check"), NONE);
}

#[test]
fn a_scripts_own_parameters_are_not_the_skills_arguments() {
    let body = "The script has two parameters:\n\n$1  The folder\n$2  The delay\n\nUse $ARGUMENTS.";
    let skill = page("description: Use when testing", body);
    let sandbox = Sandbox::with(&[(".claude/skills/a/SKILL.md", &skill)]);
    assert_eq!(findings(&sandbox, "check"), ["warning replaced-dollar"]);
}

#[test]
fn a_refused_injection_is_reported_at_the_refused_command() {
    for command in ["npm test", "echo $(date)"] {
        let body = format!("```!\n# A comment\n{command}\n```");
        let skill = page("description: Use when testing", &body);
        let sandbox = Sandbox::with(&[(".claude/skills/a/SKILL.md", &skill)]);
        sandbox.skill("check").says("SKILL.md:6:1");
    }
}

#[test]
fn a_blank_for_the_model_is_not_renumbered() {
    let body = "```bash\nnode contrast.js '$1'\n```\n\nReplace `$1` with the colour.";
    let skill = page("description: Use when testing\nargument-hint: <colours>", body);
    let sandbox = Sandbox::with(&[(".claude/skills/a/SKILL.md", &skill)]);
    assert_eq!(findings(&sandbox, "check"), ["warning replaced-dollar"]);
}

#[test]
fn what_only_looks_like_a_fault_gets_no_warning() {
    for body in [
        "```dockerfile\nCOPY model /home/model-server/store\n```",
        "Use `/Users/maria/notes` when it exists.",
        "```json\n!`cat package.json`\n```",
        "This file is installed as `~/.claude/skills/a/SKILL.md`.",
    ] {
        let skill = page("description: Use when testing", body);
        let sandbox =
            Sandbox::with(&[(".claude/skills/a/SKILL.md", &skill), ("package.json", "{}")]);
        assert_eq!(findings(&sandbox, "check"), NONE, "{body}");
    }
}

#[test]
fn a_hint_gives_the_path_of_a_skill_outside_every_scope() {
    let sandbox = Sandbox::with(&[("a/SKILL.md", GOOD)]);
    sandbox.skill("check --advice").says("upgrade a/SKILL.md --sections`");
    sandbox.skill("upgrade a/SKILL.md --sections").ok();
    assert_eq!(
        findings(&sandbox, "check --advice")
            .iter()
            .find(|found| found.ends_with("missing-section")),
        None
    );
}

#[test]
fn a_token_in_any_url_is_a_secret() {
    for url in ["http://localhost:6274/", "https://docs.acme.io/embed/7"] {
        let body = format!("Open {url}?AUTH_TOKEN=3a1c267fad21f7150b7d624c160b7f09b0b8c4f6");
        let skill = page("description: Use when testing", &body);
        let sandbox = Sandbox::with(&[(".claude/skills/a/SKILL.md", &skill)]);
        assert_eq!(findings(&sandbox, "check"), ["warning secret"], "{url}");
    }
}

#[test]
fn a_finding_is_a_warning_only_if_the_skill_fails_in_normal_use() {
    for (settings, body, expected) in [
        ("", "```sh\ngreet() {\n  echo \"$1\"\n}\n```", ""),
        ("", "```sh\nawk -F',' '{s+=$1}'\n```", "warning replaced-dollar"),
        ("argument-hint: <sheet>", "Use `$B$1` as the header.", "warning replaced-dollar"),
        ("argument-hint: <mode>", "```sh\ncase \"$1\" in\n```", "warning one-based-argument"),
        ("", "Notes are in /Users/kqz/notes.", ""),
        ("", "```sh\nls /Users/kqz/notes\n```", "warning home-path"),
        ("", "Read /Users/kqz/shop/docs/deploy.md.", "warning home-path"),
        ("allowed-tools: Bash(npm publish)", "Ask for confirmation.\n\nRun `npm publish`.", ""),
        ("", "Write these:\n\n```\n└── guide.md\n```\n\n- [It](./guide.md)", ""),
        ("", "```\n└── guide.md\n```\n\nRead [it](guide.md).", "warning dead-link"),
        ("", "If you have not yet read [it](references/a.md), do so.", "error dead-link"),
        ("", "必须先阅读 [基础](../base/SKILL.md)", "warning dead-link"),
        (
            "",
            "Run `python3 ${CLAUDE_SKILL_DIR}/scripts/clean_filename.py`.",
            "error missing-script",
        ),
        ("", "Run `sh ${CLAUDE_SKILL_DIR}/rebuild/run.sh`.", "error missing-script"),
        ("", "Run `python3 /Users/kqz/tools/x.py`.", "warning home-path"),
        (
            "allowed-tools: Bash(npm publish)",
            "Run `npm publish`.\n\nConfirm it is live.",
            "warning side-effects",
        ),
        (
            "argument-hint: <text> --all\nallowed-tools: Bash(ls *)",
            "!`ls \"$ARGUMENTS\"`",
            "warning injected-argument",
        ),
        ("", "Future:\n- `references/git.md`\n- `references/sql.md`", ""),
        ("", "Current:\n- `references/git.md`", "warning dead-link"),
        ("", "Cite it as [Title](pages/filename.md).", ""),
        ("", "Related: [b](../b/SKILL.md)", ""),
        ("", "First read [b](../b/SKILL.md).", "warning dead-link"),
        ("", "A dollar shrinks, so $1 in year 3 is not $1 today.", ""),
        ("argument-hint: [a] [b]", "Go.", ""),
        ("", "For each `open` TODO:", ""),
        ("context: fork", "**AskUserQuestion blocks:**", ""),
        ("argument-hint: on | off", "```sh\nf() {\n  echo \"$1\"\n}\n```", ""),
        ("argument-hint: <path> --all\nallowed-tools: Bash(ls *)", "!`ls $ARGUMENTS`", ""),
        ("disable-model-invocation: true\nwhen_to_use: Reviews. Say PR #12", "Go.", ""),
        ("argument-hint: <path>", "```sh\nf() {\n  echo \"$1\"\n}\n```", ""),
        ("argument-hint: <task>", "```sh\nf() {\n  echo \"$1\"\n}\n```", "warning replaced-dollar"),
        ("", "Use `other`, and its `references/limits.md`.", ""),
    ] {
        let skill = page(&format!("description: Use when testing\n{settings}"), body);
        let files = [(".claude/skills/a/SKILL.md", &*skill), ("docs/deploy.md", "Deploy.\n")];
        assert_eq!(findings(&Sandbox::with(&files), "check").join(", "), expected, "{body}");
    }
}

#[test]
fn a_plugin_may_list_the_same_skill_in_two_folders() {
    let manifest = r#"{"name": "kit", "skills": ["./skills/", "./more/"]}"#;
    let sandbox = Sandbox::with(&[
        (".claude-plugin/plugin.json", manifest),
        ("skills/a/SKILL.md", GOOD),
        ("more/a/SKILL.md", GOOD),
    ]);
    assert_eq!(findings(&sandbox, "check"), NONE);
    sandbox.write("more/a/SKILL.md", GOOD.replace("Body", "Other"));
    assert_eq!(findings(&sandbox, "check"), ["error duplicate-name"]);
}

#[test]
fn an_overridden_file_is_an_error_only_if_its_instructions_are_lost() {
    for (body, expected) in [
        ("Body\n\n## Example\n\n```sh\nls\n```", ""),
        ("Body\n\n```sh\nmake old\n```", "error duplicate-name"),
        ("Body\n\nThen push.", "error duplicate-name"),
    ] {
        let files = [(".claude/skills/a/SKILL.md", GOOD), (".claude/commands/a.md", body)];
        assert_eq!(findings(&Sandbox::with(&files), "check").join(", "), expected, "{body}");
    }
}

#[test]
fn a_project_command_that_a_plugin_publishes_may_use_the_plugins_root() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/a.md", "Run `sh ${CLAUDE_PLUGIN_ROOT}/run.sh`.\n"),
        ("run.sh", "ls\n"),
    ]);
    assert_eq!(findings(&sandbox, "check"), ["warning inert-variable"]);
    let manifest = r#"{"name": "kit", "commands": "./.claude/commands/"}"#;
    sandbox.write(".claude-plugin/plugin.json", manifest);
    assert_eq!(findings(&sandbox, "check"), NONE);
}

#[test]
fn the_help_for_a_dead_link_names_the_file_that_the_skill_has() {
    let skill = page("description: Use when testing", "Read [it](references/api.md).");
    let files = [(".claude/skills/a/SKILL.md", &*skill), (".claude/skills/a/api.md", "API\n")];
    Sandbox::with(&files).skill("check").exits(1).says("write `api.md`");
}

#[test]
fn a_fix_does_not_arm_an_injection_or_break_a_path_that_works() {
    let command = "Write !\u{200b}`date` in it. First read `.claude/skills/style.md`.\n";
    let sandbox =
        Sandbox::with(&[(".claude/commands/a.md", command), (".claude/skills/style.md", GOOD)]);
    let before = sandbox.snapshot();
    assert_eq!(findings(&sandbox, "check"), NONE);
    sandbox.skill("check --advice --fix --unsafe").ok();
    assert_eq!(sandbox.snapshot(), before);

    let command = "\u{200b}!`date`\n";
    sandbox.write(".claude/commands/a.md", command);
    sandbox.skill("check --fix --unsafe").says("invisible-character");
    assert_eq!(sandbox.read(".claude/commands/a.md"), command);
}
