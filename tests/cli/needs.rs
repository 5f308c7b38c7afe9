//! A change keeps what a skill needs: its files, scripts, hooks, grants and names, and its place in the skill listing.

use serde_json::json;
use snapbox::str;

use crate::support::{Sandbox, page};

const TIDY: &str = ".claude/skills/tidy/SKILL.md";
const SETTINGS: &str = ".claude/settings.json";
const MANIFEST: &str = ".claude-plugin/plugin.json";

pub fn skill(keys: &str, body: &str) -> String {
    page(format!("description: Use when tidying\n{keys}").trim_end(), body)
}

/// Frontmatter for a hook that runs `command` before each Bash call.
pub fn guard(command: &str) -> String {
    format!(
        "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - type: command\n          command: {command}"
    )
}

#[test]
fn a_hook_gets_the_spelling_of_its_new_scope() {
    for (destination, folder, expected) in [
        ("personal", "~/.claude", r#"sh "${CLAUDE_PLUGIN_ROOT}/guard.sh""#),
        ("plugins/kit", "plugins/kit", r#"sh "${CLAUDE_PLUGIN_ROOT}/skills/tidy/guard.sh""#),
    ] {
        for typed in [
            r#"sh "$CLAUDE_PROJECT_DIR"/.claude/skills/tidy/guard.sh"#,
            "sh './.claude/skills/tidy/guard.sh'",
        ] {
            let sandbox = Sandbox::with(&[
                (TIDY, &skill(&guard(typed), "Go.")),
                (".claude/skills/tidy/guard.sh", ""),
            ]);
            sandbox.skill(&format!("move tidy --to {destination}")).ok();
            assert_eq!(
                sandbox.read(&format!("{folder}/skills/tidy/SKILL.md")),
                skill(&guard(expected), "Go.")
            );
        }
    }
}

#[test]
fn an_injection_moves_with_its_grant_and_gains_what_it_needs_outside_the_project() {
    let text = skill(
        "allowed-tools: Bash(sh .claude/skills/tidy/*)",
        "!`sh .claude/skills/tidy/a.sh` !`cat .claude/skills/tidy/a.sh`",
    );
    let sandbox = Sandbox::with(&[(TIDY, &text), (".claude/skills/tidy/a.sh", "")]);
    sandbox.skill("move tidy --to personal").ok().says("(1 grant)");
    let expected = skill(
        r#"allowed-tools: Bash(sh "${CLAUDE_SKILL_DIR}/*), Read(/${CLAUDE_SKILL_DIR}/**)"#,
        r#"!`sh "${CLAUDE_SKILL_DIR}/a.sh"` !`cat "${CLAUDE_SKILL_DIR}/a.sh"`"#,
    );
    assert_eq!(sandbox.read("~/.claude/skills/tidy/SKILL.md"), expected);
}

#[test]
fn a_skill_that_needs_its_project_is_held() {
    let sandbox = Sandbox::with(&[
        (TIDY, &skill(&guard("sh .claude/hooks/guard.sh"), "@README.md")),
        (".claude/hooks/guard.sh", ""),
        ("README.md", ""),
        (".claude/skills/fork/SKILL.md", &skill("context: fork\nagent: reader", "Go.")),
        (".claude/agents/reader.md", &page("name: reader", "Read.")),
    ]);
    sandbox.skill("move tidy --to personal").exits(1).stderr_is(str![[r#"
error: cannot move `tidy`: a hook needs `.claude/hooks/guard.sh`, which other projects do not have
 --> .claude/skills/tidy/SKILL.md:8:23
8 |           command: sh .claude/hooks/guard.sh
  |                       ^^^^^^^^^^^^^^^^^^^^^^
  = help: first move the needed file into the skill's folder; if another skill contains the file, you can move that skill too
  = help: to go ahead anyway, add `--force`

"#]]);
    sandbox
        .skill("move fork --to plugins/kit")
        .exits(1)
        .says("the subagent `reader`, which exists only in this project");
    sandbox.skill("move tidy --to personal --force").ok();
}

#[test]
fn a_rename_reaches_siblings_scripts_and_codex() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/api/SKILL.md", &skill("", "Go.")),
        (".claude/skills/api/lib.sh", ""),
        (
            ".claude/skills/api/agents/openai.yaml",
            "interface:\n  default_prompt: Use $api, not $api-old.\n",
        ),
        (TIDY, &skill("allowed-tools: Bash(sh *)", r#"!`sh "${CLAUDE_SKILL_DIR}/../api/lib.sh"`"#)),
        (
            ".claude/skills/tidy/a.sh",
            r#". "$(dirname "$0")/../api/lib.sh"; sh .claude/skills/api/lib.sh"#,
        ),
    ]);
    sandbox.skill("remove api").exits(1).says("an injection would no longer find").says(TIDY);
    sandbox.skill("rename api web").ok();
    assert!(sandbox.read(TIDY).contains("${CLAUDE_SKILL_DIR}/../web/lib.sh"));
    assert_eq!(
        sandbox.read(".claude/skills/tidy/a.sh"),
        r#". "$(dirname "$0")/../web/lib.sh"; sh .claude/skills/web/lib.sh"#
    );
    assert!(
        sandbox.read(".claude/skills/web/agents/openai.yaml").contains("Use $web, not $api-old.")
    );
}

#[test]
fn remove_names_the_skills_that_link_to_it() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/api/SKILL.md", "Go."),
        (TIDY, "Read [it](../api/SKILL.md)."),
    ]);
    sandbox.skill("remove api").ok().says("still refers to the removed").says(TIDY);
}

#[test]
fn an_injection_that_lists_the_commands_holds_them_all() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/all.md", "!`ls .claude/commands/`"),
        (".claude/commands/a.md", "A"),
    ]);
    sandbox.skill("migrate").exits(1).says("[need-breaks]: held 2 commands");
    sandbox.skill("migrate --accept need-breaks").ok();
    assert!(sandbox.has(".claude/commands/a.md") && sandbox.has(".claude/skills/a/SKILL.md"));
}

#[test]
fn deny_rules_of_every_source_follow_a_rename() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/db/SKILL.md", "Go."),
        (".claude/skills/db/drop.sh", ""),
        (SETTINGS, r#"{"permissions": {"deny": ["Bash(*db/drop.sh*)"]}}"#),
        ("ci.sh", "claude -p hi --disallowedTools \\\n  \"Skill(d:*)\" \\\n  \"Bash(*/db/*)\"\n"),
        (".claude/commands/dump.md", "Dump."),
    ]);
    sandbox.skill("rename db store").ok();
    assert_eq!(
        sandbox.read(SETTINGS),
        r#"{"permissions": {"deny": ["Bash(*db/drop.sh*)", "Bash(*skills/store/drop.sh*)"]}}"#
    );
    let expected = "claude -p hi --disallowedTools \\\n  \"Skill(d:*),Skill(store)\" \\\n  \"Bash(*/db/*),Bash(*skills/store/*)\"\n";
    assert_eq!(sandbox.read("ci.sh"), expected);
}

#[test]
fn a_deny_rule_on_a_command_line_out_of_reach_holds_the_change() {
    let sandbox = Sandbox::with(&[
        ("~/.claude/skills/db/SKILL.md", "Go."),
        (SETTINGS, "{}"),
        ("ci.sh", "claude --disallowedTools 'Skill(db)'"),
    ]);
    sandbox
        .skill("rename db store --global --force")
        .exits(1)
        .says("this deny rule would stop applying")
        .says("ci.sh");
}

#[test]
fn new_from_keeps_imports_and_settings() {
    let sandbox = Sandbox::with(&[
        (".claude/CLAUDE.md", "## Deploy\n\nFollow @steps.md and @../docs/a.md\n"),
        (".claude/steps.md", ""),
        ("docs/a.md", ""),
        (
            "notes.md",
            &page(
                "title: Notes\ndisable-model-invocation: true\ndisallowed-tools:\n  - Write",
                "Go.",
            ),
        ),
    ]);
    sandbox.skill("new ship --from .claude/CLAUDE.md#Deploy").ok();
    assert!(
        sandbox
            .read(".claude/skills/ship/SKILL.md")
            .contains("Follow @.claude/steps.md and @docs/a.md")
    );
    sandbox.skill("new tidy --from notes.md").ok();
    assert_eq!(
        sandbox.read(TIDY),
        "---\nname: tidy\ndescription: Go.\ndisable-model-invocation: true\ndisallowed-tools:\n  - Write\n---\n\nGo.\n"
    );
}

#[test]
fn a_plugins_command_gains_no_bare_name_and_a_version_is_mentioned() {
    let sandbox = Sandbox::with(&[
        (MANIFEST, r#"{"name": "kit", "version": "1.0.0"}"#),
        ("commands/sweep.md", &skill("", "Go.")),
    ]);
    sandbox.skill("migrate").ok().says("until its version changes");
    assert_eq!(sandbox.read("skills/sweep/SKILL.md"), skill("", "Go."));
}

#[test]
fn a_migration_keeps_every_description_in_the_listing() {
    let sandbox = Sandbox::new();
    for number in 0..150 {
        let text = page(&format!("description: Rolls out {number}. {}", "word ".repeat(22)), "Go.");
        sandbox.write(&format!(".claude/commands/operations/roll-out-service-{number}.md"), text);
    }
    sandbox.skill("migrate").exits(1).stderr_is(str![[r#"
warning[listing-shrinks]: held 150 commands whose skills would push descriptions out of the skill listing
  = note: /operations:roll-out-service-0, /operations:roll-out-service-1, /operations:roll-out-service-10 and 147 more
  = note: the model would see only the name of /operations:roll-out-service-62, /operations:roll-out-service-63, /operations:roll-out-service-64 and 37 more
  = note: with `"skillListingBudgetFraction": 0.012` in the settings, all the descriptions would fit in the skill listing
  = help: to raise the skill listing's size limit in the settings, run `skill migrate --accept listing-shrinks`; or add `--portable`: a migrated `/git:push` is listed under two names, `git:push` and `git-push`, and `--portable` keeps only `git-push`
    Finished 150 held, 1 decision left

"#]]);
    sandbox.skill("migrate --portable --dry-run").ok();
    sandbox.skill("migrate --accept listing-shrinks").ok();
    assert_eq!(sandbox.read(SETTINGS), "{\n  \"skillListingBudgetFraction\": 0.012\n}\n");
    let entries = sandbox.skill("list --format json").json()["entries"].take();
    assert!(entries.as_array().unwrap().iter().all(|entry| entry["description_listed"] == true));

    sandbox.write(SETTINGS, r#"{"skillListingBudgetFraction": 0.01}"#);
    sandbox
        .run(&["new", "a", "--description", &"word ".repeat(200)])
        .ok()
        .says("shows the model would have no room");
}

#[test]
fn a_change_reports_the_findings_that_it_creates_and_no_others() {
    let text = skill("", "Run `node \"${CLAUDE_SKILL_DIR}/a.js\"`. See [b](references/gone.md).");
    let sandbox = Sandbox::with(&[
        ("~/.claude/skills/tidy/SKILL.md", &text),
        ("~/.claude/skills/tidy/a.js", "require('fs')"),
        ("package.json", r#"{"type": "module"}"#),
    ]);
    let run = sandbox.skill("move tidy --to project").ok().says("`a.js` is a CommonJS script");
    assert_eq!(run.stderr.matches("warning").count(), 1, "{}", run.stderr);
}

#[test]
fn show_lists_the_needs() {
    let keys = format!("context: fork\nagent: Explore\n{}", guard("sh ${CLAUDE_SKILL_DIR}/a.sh"));
    let text = skill(&keys, "Read rooms.md and @docs/gone.md, and/or use /lint.");
    let sandbox = Sandbox::with(&[
        (TIDY, &text),
        (".claude/skills/tidy/rooms.md", ""),
        (".claude/commands/lint.md", "Lint."),
    ]);
    // Another line counts tokens, which depend on the length of the skill's path.
    let shown = sandbox.skill("show tidy").ok().stderr;
    let needs = shown.lines().filter_map(|line| line.trim_start().strip_prefix("Needs "));
    assert_eq!(
        Vec::from_iter(needs),
        [
            "subagent `Explore`, which is built in",
            "hook `${CLAUDE_SKILL_DIR}/a.sh`, which fails: its variable or `~` is not expanded",
            "path `rooms.md` -> .claude/skills/tidy/rooms.md",
            "include `docs/gone.md`, which is missing",
            "skill `lint` -> .claude/commands/lint.md",
        ]
    );
    let expected = json!({"kind": "path", "text": "rooms.md", "line": 12, "status": "found", "path": ".claude/skills/tidy/rooms.md"});
    assert_eq!(sandbox.skill("show tidy --format json").json()["needs"][2], expected);
}

#[test]
fn a_hook_without_a_shell_gets_no_quotes() {
    let hook = |path: &str| skill(&format!("{}\n          args: []", guard(path)), "Go.");
    let sandbox = Sandbox::with(&[
        (TIDY, &hook("${CLAUDE_PROJECT_DIR}/.claude/skills/tidy/a")),
        (".claude/skills/tidy/a", ""),
    ]);
    sandbox.skill("move tidy --to personal").ok();
    assert_eq!(sandbox.read("~/.claude/skills/tidy/SKILL.md"), hook("${CLAUDE_PLUGIN_ROOT}/a"));
}

#[test]
fn a_path_whose_start_or_quoting_is_unknown_is_held() {
    for (command, operation) in [
        (r#"sh -c 'sh "$CLAUDE_PROJECT_DIR/.claude/skills/tidy/a.sh"'"#, "move tidy --to kit"),
        (r#"sh -c "sh .claude/skills/tidy/a.sh""#, "move tidy --to kit"),
        (r#"R=$PWD; sh "$R/.claude/skills/tidy/a.sh""#, "move tidy --to kit"),
        ("cd .claude/skills && sh tidy/a.sh", "rename tidy mop"),
    ] {
        let sandbox = Sandbox::with(&[
            (TIDY, &skill(&guard(command), "Go.")),
            (".claude/skills/tidy/a.sh", ""),
        ]);
        sandbox.skill(operation).exits(1).says("a hook");
    }
}

#[test]
fn a_rule_in_brackets_gains_an_item_of_its_own() {
    let line =
        |rules: &str| format!(r#"claude --settings '{{"permissions": {{"deny": [{rules}]}}}}'"#);
    let sandbox = Sandbox::with(&[
        (".claude/commands/git/push.md", "Go."),
        ("ci.sh", &line(r#""Skill(g:*)""#)),
    ]);
    sandbox.skill("rename git:push ship").ok();
    assert_eq!(sandbox.read("ci.sh"), line(r#""Skill(g:*)", "Skill(ship)""#));
}

#[test]
fn a_called_skill_and_a_hook_in_settings_are_needs_too() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/api/SKILL.md", "Go."),
        (".claude/skills/api/a.sh", ""),
        (TIDY, "Use the Skill tool with `api`."),
        (
            SETTINGS,
            r#"{"hooks": {"Stop": [{"hooks": [{"command": "sh .claude/skills/api/a.sh"}]}]}}"#,
        ),
    ]);
    sandbox.skill("remove api").exits(1).says("a hook runs one of the files");
    sandbox.skill("rename api web").ok();
    assert!(sandbox.read(SETTINGS).contains("sh .claude/skills/web/a.sh"));
    sandbox
        .skill("move tidy --to personal")
        .ok()
        .says("the skill `web`, which exists only in this project");
}
