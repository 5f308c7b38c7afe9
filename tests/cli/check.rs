//! `skill check`: what it is run on, how it reports, and how it fixes. Each rule's cases are in `rules.rs`.

use snapbox::str;

use crate::support::{Sandbox, page};

const GOOD: &str = "---\nname: good\ndescription: Use when testing\n---\nBody\n";

/// The rule and path of each finding.
pub fn findings(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let report = sandbox.skill(&format!("{line} --format json")).json();
    let describe =
        |it: &serde_json::Value| format!("{} {}", it["severity"], it["code"]).replace('"', "");
    report["findings"].as_array().unwrap().iter().map(describe).collect()
}

fn flawed() -> Sandbox {
    let text = page("description: 修复 issue #12\neffort: huge\nowner: a\nowner: b", "Body");
    Sandbox::with(&[(".claude/skills/a b/SKILL.md", &text), (".claude/skills/good/SKILL.md", GOOD)])
}

#[test]
fn findings_look_like_rustcs() {
    flawed().skill("check").exits(1).stdout_is("").stderr_is(str![[r#"
error[cut-value]: ` #` starts a comment, so `description` ends here
 --> .claude/skills/a b/SKILL.md:2:23
2 | description: 修复 issue #12
  |                         ^^^
  = help: quote the value

warning[invalid-value]: `effort` must be `low`, `medium`, `high`, `xhigh` or `max`, so Claude Code ignores this value
 --> .claude/skills/a b/SKILL.md:3:9
3 | effort: huge
  |         ^^^^

warning[repeated-key]: the key `owner` is repeated, and only its last value counts
 --> .claude/skills/a b/SKILL.md:4:1
4 | owner: a
  | ^^^^^
  = help: keep only one of the repeated keys

     Fixable 1 with `--fix`
     Fixable 1 with `--fix --unsafe`, which changes behaviour
    Finished 2 skills: 1 error, 2 warnings

"#]]);
}

#[test]
fn errors_fail_warnings_fail_when_strict_and_nothing_is_no_pass() {
    let sandbox = flawed();
    sandbox.skill("check --allow cut-value").ok();
    sandbox.skill("check --allow cut-value --strict").exits(1);
    sandbox
        .skill("check .claude/skills/good --strict --advice")
        .ok()
        .says("advice[missing-section]");
    sandbox.skill("check missing").exits(2);
    Sandbox::new().skill("check").exits(1).says("there are no skills or commands to check");
    Sandbox::with(&[("README.md", "")])
        .skill("check .")
        .exits(1)
        .says("there are no skills or commands to check");
}

#[test]
fn a_path_may_be_any_kind_of_place() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/good/SKILL.md", GOOD),
        (".claude/skills/good/references/a.md", ""),
        (".claude/commands/c.md", "C"),
        ("plugins/p/.claude-plugin/plugin.json", r#"{"name": "p"}"#),
        ("plugins/p/skills/good/SKILL.md", GOOD),
        ("plugins/p/commands/c.md", "C"),
        ("library/text/good/SKILL.md", GOOD),
        ("library/text/other/SKILL.md", GOOD),
        ("~/.claude/skills/mine/SKILL.md", GOOD),
    ]);
    for (line, skills, commands) in [
        ("", 4, 2),
        (".", 4, 2),
        (".claude", 1, 1),
        (".claude/skills/good/references/a.md .claude/skills/good/SKILL.md", 1, 0),
        (".claude/commands/c.md", 0, 1),
        ("plugins/p", 1, 1),
        ("-C plugins/p", 4, 2),
        ("library", 2, 0),
        ("library/text/good", 1, 0),
        ("library/text/good/SKILL.md", 1, 0),
        ("--global", 1, 0),
        ("../home/.claude/skills/mine", 1, 0),
        (". --profile standard", 4, 0),
    ] {
        let report = sandbox.skill(&format!("check {line} --format json")).json();
        assert_eq!(
            (report["skills"].as_u64(), report["commands"].as_u64()),
            (Some(skills), Some(commands)),
            "{line}"
        );
    }
}

#[test]
fn a_name_is_taken_as_other_commands_take_it() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/tidy/SKILL.md", &page("name: neat\ndescription: D\nagent: Plan", "Body")),
        (".claude/commands/git/commit.md", &page("effort: huge", "Commit.")),
        ("~/.claude/skills/mine/SKILL.md", &page("description: D", "TODO: write")),
    ]);
    for name in ["tidy", "/tidy", "neat"] {
        assert_eq!(findings(&sandbox, &format!("check {name}")), ["warning agent-without-fork"]);
    }
    assert_eq!(findings(&sandbox, "check git:commit"), ["warning invalid-value"]);
    assert_eq!(findings(&sandbox, "check mine --global"), ["warning todo"]);
    sandbox.skill("check mine").exits(2).says("add `--global`");
    sandbox.skill("check tidyy").exits(2).says("a similar name exists: `tidy`");
    sandbox.skill("check .claude/skills/tidy --global").exits(2);
    // A path that exists comes first.
    sandbox.write("tidy/SKILL.md", GOOD);
    sandbox.skill("check tidy --strict").ok();
}

#[test]
fn a_suggested_name_is_free() {
    let files = [(".claude/commands/review.md", "A"), (".claude/commands/review-custom.md", "B")];
    Sandbox::with(&files).skill("check --advice").says("`skill rename review review-2`");
}

#[test]
fn formats_for_machines() {
    let sandbox = flawed();
    sandbox.skill("check --format github").exits(1).stdout_is(str![[r#"
::error file=.claude/skills/a b/SKILL.md,line=2,col=23,title=cut-value::` #` starts a comment, so `description` ends here%0Ahelp: quote the value
::warning file=.claude/skills/a b/SKILL.md,line=3,col=9,title=invalid-value::`effort` must be `low`, `medium`, `high`, `xhigh` or `max`, so Claude Code ignores this value
::warning file=.claude/skills/a b/SKILL.md,line=4,col=1,title=repeated-key::the key `owner` is repeated, and only its last value counts%0Ahelp: keep only one of the repeated keys

"#]]);
    sandbox.skill("check --format json --allow repeated-key,invalid-value").exits(1).stdout_is(
        str![[r#"
{
  "commands": 0,
  "findings": [
    {
      "code": "cut-value",
      "column": 23,
      "fix": {
        "effect": "Claude Code reads the whole value of `description`",
        "safe": false
      },
      "help": [
        "quote the value"
      ],
      "line": 2,
      "message": "` #` starts a comment, so `description` ends here",
      "notes": [],
      "path": ".claude/skills/a b/SKILL.md",
      "severity": "error"
    }
  ],
  "fixed": [],
  "skills": 2
}

"#]],
    );
    let sarif = sandbox.skill_in(".claude", "check --format sarif").exits(1).json();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!(
        run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "cut-value"
    );
    let place = serde_json::json!({
        "artifactLocation": {"uri": ".claude/skills/a%20b/SKILL.md"},
        "region": {"startLine": 2, "startColumn": 23},
    });
    assert_eq!(result["locations"][0]["physicalLocation"], place);
}

#[test]
fn safe_fixes_come_first_unsafe_ones_say_what_changes_and_undo_reverts_both() {
    let (sandbox, path) = (flawed(), ".claude/skills/a b/SKILL.md");
    sandbox.write(path, format!("\u{feff}{}", sandbox.read(path).replace('\n', "\r\n")));
    let (before, text) = (sandbox.snapshot(), sandbox.read(path));
    sandbox.skill("check --fix --unsafe --dry-run").exits(1);
    assert_eq!(sandbox.snapshot(), before);
    sandbox.skill("check --fix").exits(1);
    let text = text.replace("owner: a", "# owner: a");
    assert_eq!(sandbox.read(path), text);
    sandbox.skill("check --fix --unsafe --allow invalid-value").ok().stderr_is(str![[r#"
       Fixed .claude/skills/a b/SKILL.md (cut-value): Claude Code reads the whole value of `description`
    Finished 2 skills: no findings; `skill undo` reverts this

"#]]);
    assert_eq!(sandbox.read(path), text.replace("修复 issue #12", "\"修复 issue #12\""));
    sandbox.skill("undo").ok();
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn one_fix_uncovers_the_next_in_the_same_run() {
    let sandbox = Sandbox::with(&[
        (
            ".claude/skills/x.md",
            "\n---\ndescription: Move\nallowed_tools: Read\n---\n$1 [a](../../a.md)",
        ),
        ("a.md", ""),
    ]);
    sandbox.skill("check --fix --unsafe --strict").ok();
    assert_eq!(
        sandbox.read(".claude/skills/x/SKILL.md"),
        "---\ndescription: Move\nallowed-tools: Read\n---\n$0 [a](../../../a.md)"
    );
}

#[test]
fn rules_are_silenced_per_project_and_per_skill() {
    let sandbox = flawed();
    sandbox.write(
        ".claude/skill-check.json",
        "\u{feff}{\"version\": 1, \"allow\": [\"repeated-key\"]}",
    );
    let path = ".claude/skills/a b/SKILL.md";
    sandbox.write(
        path,
        sandbox
            .read(path)
            .replace("owner: b", "owner: b\n# skill-check: allow cut-value, invalid-vlaue"),
    );
    assert_eq!(findings(&sandbox, "check"), ["warning invalid-value", "warning unknown-rule"]);
    for (settings, cause) in [
        (r#"{"allow": ["tood"]}"#, "did you mean `todo`?"),
        (r#"{"version": 2}"#, "a newer release of `skill`"),
    ] {
        sandbox.write(".claude/skill-check.json", settings);
        sandbox.skill("check").exits(2).says(cause).says("skill-check.json:1:");
    }
}

#[test]
fn no_finding_echoes_a_secret() {
    let secret = ["ghp", "9fK2mQ7xLp4Zr8Tn1Vb6Yc3Wd5Hs0JgAe2Ru"].join("_");
    let sandbox = Sandbox::with(&[(
        ".claude/skills/a/SKILL.md",
        &page(&format!("description: a #{secret}"), &format!("TODO: {secret}")),
    )]);
    sandbox.write(".claude/skills/a/scripts/a.py", [b"# caf\xe9\n", secret.as_bytes()].concat());
    sandbox.skill("check").says("a.py:2:5");
    for flags in [
        "--format human",
        "--format json",
        "--format sarif",
        "--format github",
        "--fix --unsafe --diff",
    ] {
        let run = sandbox.skill(&format!("check {flags}"));
        let shown = run.stdout + &run.stderr;
        assert!(
            shown.contains("looks like a GitHub token") && !shown.contains(&secret[4..12]),
            "{shown}"
        );
    }
}

#[test]
fn a_rule_is_explained() {
    Sandbox::new().skill("check --explain uninvocable").ok().stdout_is(str![[r#"
uninvocable

Error.

The frontmatter has both `user-invocable: false` and `disable-model-invocation: true`.
Neither the user nor the model can invoke the skill, so it never runs.

Bad:

`.claude/skills/deploy/SKILL.md`

```markdown
---
description: Use when deploying to staging
disable-model-invocation: true
user-invocable: false
---

Run `make staging`.
```

Good:

`.claude/skills/deploy/SKILL.md`

```markdown
---
description: Use when deploying to staging
disable-model-invocation: true
---

Run `make staging`.
```

"#]]);
    Sandbox::new().skill("check --explain cut-valeu").exits(2).says("did you mean `cut-value`?");
}

#[test]
fn a_new_skill_has_no_findings_but_its_todos_and_every_starter_passes() {
    for flags in [
        "--level 1",
        "--level 2 --arg a --fork",
        "--lang bash",
        "--lang python --invoke user",
        "--lang node",
    ] {
        let sandbox = Sandbox::new();
        sandbox.skill(&format!("new deploy {flags}")).ok();
        let mut found = findings(&sandbox, "check --advice");
        found.dedup();
        assert_eq!(found, ["warning todo-description", "warning todo"], "{flags}");
    }
    let sandbox = Sandbox::new();
    for starter in [
        "fix-bug",
        "commit-message",
        "pr-summary",
        "research",
        "conventions",
        "paper-summary",
        "repo-map",
        "write-skill",
    ] {
        sandbox.skill(&format!("new {starter} --template {starter}")).ok();
    }
    sandbox.skill("check --strict --advice").ok().stderr_is("    Finished 8 skills: no findings\n");
}

#[test]
fn new_and_upgrade_note_what_the_rules_find() {
    let sandbox = Sandbox::new();
    sandbox.run(&["new", "a", "--step", "Move $1."]).ok().says("note: `$1` is the second argument");
    sandbox.skill("upgrade a --level 2").ok().says("note: `$1` is the second argument");
}

#[cfg(unix)]
#[test]
fn a_package_is_reproducible_and_leaves_out_junk_and_links() {
    let packed = |extra: &str| {
        let sandbox =
            Sandbox::with(&[(".claude/skills/good/SKILL.md", GOOD), ("outside.txt", "private")]);
        for name in [extra, "assets/a.txt", ".env", "scripts/__pycache__/x.pyc", ".DS_Store"] {
            sandbox.write(&format!(".claude/skills/good/{name}"), "text");
        }
        sandbox.link(".claude/skills/good/out.txt", "../../../outside.txt");
        sandbox.link(".claude/skills/good/env.txt", ".env");
        sandbox.link(".claude/skills/good/in.txt", "assets/a.txt");
        sandbox
            .skill("package good")
            .ok()
            .says("out.txt (a symlink that is broken or points outside the skill)");
        sandbox.skill("package good").ok().says("is up to date");
        std::fs::read(sandbox.path("good.zip")).unwrap()
    };
    let zip = zip::ZipArchive::new(std::io::Cursor::new(packed(".env.local"))).unwrap();
    let names: Vec<_> = zip.file_names().map(|name| name.unwrap().into_owned()).collect();
    assert_eq!(names, ["good/SKILL.md", "good/assets/a.txt", "good/in.txt"]);
    assert_eq!(packed("notes~"), packed(".git/config"));
}

#[test]
fn a_skill_that_cannot_be_uploaded_is_not_packed_and_nothing_is_overwritten() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/claude-x/SKILL.md", &page("name: claude-x\ndescription: D", "")),
        (".claude/skills/good/SKILL.md", GOOD),
        ("good.zip", "mine"),
    ]);
    let before = sandbox.snapshot();
    sandbox.skill("package claude-x").exits(1).says("may not contain `claude`");
    sandbox.skill("package good").exits(1).says("will not be overwritten");
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn a_suggested_rename_names_the_project_that_it_means() {
    let sandbox = Sandbox::with(&[
        ("sub/.claude/commands/review.md", "Theirs"),
        (".claude/commands/a.md", "Ours"),
    ]);
    for line in ["check sub --advice", "check -C sub --advice", "migrate --workspace -n"] {
        sandbox.skill(line).says("`skill rename review review-custom -C sub`");
    }
}
