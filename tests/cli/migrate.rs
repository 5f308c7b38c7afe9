//! What `skill migrate` makes of one command, and what it says.

use snapbox::str;

use crate::support::{Run, Sandbox, page};

/// The SKILL.md that `commands/x.md` becomes.
fn migrated(command: impl AsRef<[u8]>) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/commands/x.md", command);
    sandbox.skill("migrate").ok();
    sandbox.frontmatter(".claude/skills/x/SKILL.md");
    sandbox.read(".claude/skills/x/SKILL.md")
}

/// Runs the command that the first `help:` line with one suggests, through a shell, as a user would paste it.
pub fn paste_suggestion(sandbox: &Sandbox, run: &Run) -> Run {
    let line =
        run.stderr.lines().find_map(|line| line.split_once("run `skill ")).expect("a suggestion").1;
    let mut shell = sandbox.program("sh");
    shell.args([
        "-c",
        &format!("\"$0\" {}", line.split('`').next().unwrap()),
        env!("CARGO_BIN_EXE_skill"),
    ]);
    Run::of(shell)
}

#[test]
fn commands_become_skills_and_a_second_run_changes_nothing() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/deploy.md", "# Deploy it\n\nTo $ARGUMENTS"),
        (".claude/commands/git/commit.md", &page("description: Commit", "Commit.")),
        ("CLAUDE.md", "See .claude/commands/deploy.md and @.claude/commands/git/commit.md.\n"),
    ]);
    sandbox.skill("migrate").ok().stderr_is(str![[r#"
    Migrated /deploy -> .claude/skills/deploy
    Migrated /git:commit -> .claude/skills/git-commit
     Updated CLAUDE.md (2 paths)
    Finished 2 migrated; `skill undo` reverts this
        Next the description of 2 skills is only a title or a first line; run `skill upgrade --describe`

"#]]);
    let deploy = "---\nname: deploy\ndescription: Deploy it\n---\n\n# Deploy it\n\nTo $ARGUMENTS";
    assert_eq!(sandbox.read(".claude/skills/deploy/SKILL.md"), deploy);
    assert_eq!(
        sandbox.read(".claude/skills/git-commit/SKILL.md"),
        page("name: git:commit\ndescription: Commit", "Commit.")
    );
    assert!(!sandbox.has(".claude/commands"));
    let after = sandbox.snapshot();
    sandbox.skill("migrate").ok().stderr_is("    Finished no commands to migrate\n");
    sandbox.skill("migrate deploy /git:commit").ok();
    assert_eq!(sandbox.snapshot(), after);
}

#[test]
fn frontmatter_becomes_strict_and_reads_as_before() {
    for (before, after) in [
        (
            "# ops\ndescription: Deploy\nowner: ops",
            "name: x\n# ops\ndescription: Deploy\nowner: ops",
        ),
        (
            "description: Close #7\nargument-hint: [a] [b]",
            "name: x\ndescription: \"Close #7\"\nargument-hint: \"[a] [b]\"",
        ),
        ("description: Close #7", "name: x\ndescription: Close #7"),
        (
            "description: Tidy: zip\nargument-hint: [a,b]",
            "name: x\ndescription: \"Tidy: zip\"\nargument-hint: \"[a, b]\"",
        ),
        ("description:\n  Tidy\n  up", "name: x\ndescription:\n  Tidy\n  up"),
        (
            "name: y\ndescription: D\npaths:\n  - src/**",
            "name: x\n# name: y\ndescription: D\n# paths:\n#   - src/**",
        ),
        ("model: haiku\nname: x", "model: haiku\nname: x\ndescription: Body"),
        ("description: 404", "name: x\ndescription: \"404\""),
        ("description: yes", "name: x\ndescription: \"yes\""),
        ("description: [a, b]", "name: x\ndescription: Body\n# description: [a, b]"),
        ("description:", "name: x\ndescription: Body"),
        ("description: a\ndescription: b", "name: x\n# description: a\ndescription: b"),
        ("  description: indented", "  name: x\n  description: indented"),
        // The second try reads the comment as part of the value, so the switch was off and stays off.
        (
            "description: a: b\ndisable-model-invocation: true # manual",
            "name: x\ndescription: \"a: b\"\ndisable-model-invocation: \"true # manual\"",
        ),
    ] {
        assert_eq!(migrated(page(before, "Body")), page(after, "Body"));
    }
}

#[test]
fn a_file_as_people_save_it_migrates_as_the_clean_one_does() {
    let clean = page("description: 整理 café", "提交。\n\nBody");
    let (expected, windows) = (migrated(&clean), clean.replace('\n', "\r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{windows}").encode_utf16().flat_map(unit).collect::<Vec<_>>()
    };
    assert_eq!(migrated(format!("\u{feff}{clean}")), expected);
    for saved in [windows.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(migrated(saved), expected.replace('\n', "\r\n"));
    }
    assert_eq!(migrated(""), "---\nname: x\ndescription: Custom command\n---\n");
}

#[test]
fn folders_suit_windows_and_the_client() {
    for (name, folder) in [
        ("create_plan", "create_plan"),
        ("提交", "提交"),
        ("404", "404"),
        ("a/b/c", "a-b-c"),
        ("synced", "synced-skill"),
        ("code/review", "code-review-skill"),
    ] {
        let sandbox = Sandbox::with(&[(&format!(".claude/commands/{name}.md"), "Body")]);
        sandbox.skill("migrate").ok();
        assert_eq!(
            sandbox.frontmatter(&format!(".claude/skills/{folder}/SKILL.md"))["name"],
            name.replace('/', ":")
        );
    }
}

#[test]
fn what_is_no_command_stays_and_is_reported() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/README.md", "[index](db/index.md)\n"),
        (
            ".claude/commands/db/index.md",
            &page("description: D", "Run .claude/commands/db/index.sh; see [rules](_rules.md)."),
        ),
        (".claude/commands/db/index.sh", "echo\n"),
        (".claude/commands/db/_rules.md", "Rules.\n"),
    ]);
    sandbox.skill("migrate").ok().stderr_is(str![[r#"
    Migrated /db:index -> .claude/skills/db-index
     Updated .claude/commands/README.md (1 path)
        Left .claude/commands/README.md (documentation)
        Left .claude/commands/db/_rules.md (a fragment for other commands: its file or folder name starts with `_`)
        Left .claude/commands/db/index.sh (not Markdown)
    Finished 1 migrated; `skill undo` reverts this
        Next the description of 1 skill is only a title or a first line; run `skill upgrade --describe`

"#]]);
    assert_eq!(
        sandbox.read(".claude/commands/README.md"),
        "[index](../skills/db-index/SKILL.md)\n"
    );
    let body = "Run .claude/commands/db/index.sh; see [rules](../../commands/db/_rules.md).";
    assert_eq!(
        sandbox.read(".claude/skills/db-index/SKILL.md"),
        page("name: db:index\ndescription: D", body)
    );
}

#[test]
fn a_command_that_is_a_skill_already_moves_whole() {
    let sandbox = Sandbox::with(&[
        (
            ".claude/commands/a/pack/SKILL.md",
            &page("description: D", "[n](notes.md) in ${CLAUDE_SKILL_DIR}"),
        ),
        (".claude/commands/a/pack/notes.md", "[up](../../../../README.md)\n"),
        ("README.md", "[notes](.claude/commands/a/pack/notes.md)\n"),
    ]);
    sandbox.skill("migrate").ok();
    assert!(
        sandbox
            .read(".claude/skills/a-pack/SKILL.md")
            .ends_with("[n](notes.md) in ${CLAUDE_SKILL_DIR}\n")
    );
    assert_eq!(sandbox.read(".claude/skills/a-pack/notes.md"), "[up](../../../README.md)\n");
    assert_eq!(sandbox.read("README.md"), "[notes](.claude/skills/a-pack/notes.md)\n");
    assert!(!sandbox.has(".claude/commands"));
}

#[test]
fn notes_say_what_was_dormant_or_surprising() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/review.md", &page("name: sweep\npaths: src/**", "Move $1 to $2.")),
        ("starter/.claude/commands/hello.md", "Hello."),
    ]);
    sandbox.skill("migrate").ok().stderr_is(str![[r#"
    Migrated /review -> .claude/skills/review
note: `name:` was commented out in the frontmatter of `/review`
 --> .claude/skills/review/SKILL.md
  = note: the key had no effect in a command; in a skill it would give the skill a second slash name
note: `paths:` was commented out in the frontmatter of `/review`
 --> .claude/skills/review/SKILL.md
  = note: the key had no effect in a command; in a skill it would keep the skill inactive until Claude works on a file that matches `paths:`
note: `/review` overrides an alias of the built-in `/code-review`
 --> .claude/skills/review/SKILL.md
  = help: to be able to use both, run `skill rename review review-custom`
note: `$1` is the second argument, and the first argument is never used
 --> .claude/skills/review/SKILL.md:7:6
7 | Move $1 to $2.
  |      ^^
  = help: the first argument is `$0`, so subtract one from each number
note: the project in `starter` has 1 command that could migrate too
  = help: to migrate all, run `skill migrate --workspace`; to migrate one project or plugin, use `-C DIR`
    Finished 1 migrated; `skill undo` reverts this
        Next the description of 1 skill is only a title or a first line; run `skill upgrade --describe`

"#]]);
    assert!(sandbox.has("starter/.claude/commands/hello.md"));
}

#[test]
fn dry_runs_and_checks_write_nothing() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/a.md", "A\n"),
        ("README.md", "`.claude/commands/a.md`\n"),
    ]);
    let before = sandbox.snapshot();
    sandbox.skill("migrate --dry-run").ok().stderr_is(str![[r#"
     Migrate /a -> .claude/skills/a
      Update README.md (1 path)
    Finished 1 to migrate; nothing was written

"#]]);
    sandbox.skill("migrate --diff").ok().stdout_is(str![[r#"
diff --git a/.claude/commands/a.md b/.claude/skills/a/SKILL.md
rename from .claude/commands/a.md
rename to .claude/skills/a/SKILL.md
--- a/.claude/commands/a.md
+++ b/.claude/skills/a/SKILL.md
@@ -1 +1,6 @@
+---
+name: a
+description: A
+---
+
 A
diff --git a/README.md b/README.md
--- a/README.md
+++ b/README.md
@@ -1 +1 @@
-`.claude/commands/a.md`
+`.claude/skills/a/SKILL.md`

"#]]);
    sandbox.skill("migrate --check").exits(1);
    assert_eq!(sandbox.snapshot(), before);
    assert!(!sandbox.has(".claude/.skill-journal"));
    sandbox.skill("migrate -q").ok().stderr_is("");
    sandbox.skill("migrate --check").ok();
}

#[test]
fn json_gives_every_outcome_and_reason() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/a.md", "A"),
        (".claude/commands/b.md", "${CLAUDE_SKILL_DIR}"),
        (".claude/commands/c.sh", ""),
    ]);
    sandbox.skill("migrate --format json").exits(1).stderr_is("").stdout_is(str![[r#"
{
  "files": [
    {
      "holds": [],
      "name": "a",
      "new_name": "a",
      "outcome": "migrated",
      "owner": null,
      "path": ".claude/commands/a.md",
      "reason": null,
      "skill": ".claude/skills/a"
    },
    {
      "holds": [
        {
          "code": "skill-dir",
          "column": 1,
          "help": [
            "to go ahead anyway, run `skill migrate b --force`"
          ],
          "line": 1,
          "message": "`${CLAUDE_SKILL_DIR}` is plain text in a command, but would expand to a path in a skill",
          "notes": [],
          "path": ".claude/commands/b.md",
          "severity": "warning"
        }
      ],
      "name": "b",
      "new_name": null,
      "outcome": "held",
      "owner": null,
      "path": ".claude/commands/b.md",
      "reason": "`${CLAUDE_SKILL_DIR}` is plain text in a command, but would expand to a path in a skill",
      "skill": null
    },
    {
      "holds": [],
      "name": null,
      "new_name": null,
      "outcome": "left",
      "owner": null,
      "path": ".claude/commands/c.sh",
      "reason": "not Markdown",
      "skill": null
    }
  ],
  "notes": [],
  "to_fix": [],
  "updated": [],
  "written": true
}

"#]]);
}

#[test]
fn names_pick_commands_and_a_slip_gets_a_hint() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/git/push.md", "P"),
        (".claude/commands/deploy.md", "D"),
    ]);
    sandbox.skill("migrate deplyo").exits(1).stderr_is(str![[r#"
error: there is no command `deplyo` to migrate
  = help: did you mean `deploy`?

"#]]);
    sandbox.skill("migrate --force").exits(2);
    sandbox.skill("migrate .claude/commands/git/push.md").ok();
    assert!(sandbox.has(".claude/skills/git-push") && sandbox.has(".claude/commands/deploy.md"));
}

#[test]
fn the_project_is_the_nearest_and_never_the_home() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/root.md", "R"),
        ("pkg/.claude/commands/near.md", "N"),
        ("pkg/src/x", ""),
        ("~/.claude/commands/mine.md", "M"),
        ("~/.claude/CLAUDE.md", "~/.claude/commands/mine.md, not .claude/commands/mine.md"),
        ("~/loose/x", ""),
        ("~/config/commands/other.md", "O"),
    ]);
    sandbox.skill_in("pkg/src", "migrate").ok().says("/near -> ../.claude/skills/near");
    sandbox.skill_in("~/loose", "migrate").ok().says("no commands");
    sandbox.skill_in("~/", "migrate").exits(1).says("the home folder is not a project");
    assert!(sandbox.has(".claude/commands/root.md") && sandbox.has("~/.claude/commands/mine.md"));

    let mut configured = sandbox.command(&["migrate", "--global"]);
    configured.env("CLAUDE_CONFIG_DIR", sandbox.path("~/config"));
    Run::of(configured).ok().says("/other -> ~/config/skills/other");
    sandbox
        .skill("migrate --global")
        .ok()
        .says("/mine -> ~/.claude/skills/mine")
        .says("`skill undo --global`");
    assert_eq!(
        sandbox.read("~/.claude/CLAUDE.md"),
        "~/.claude/skills/mine/SKILL.md, not .claude/commands/mine.md"
    );
}

#[test]
fn the_workspace_is_every_project_and_plugin() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/test.md", "Root"),
        ("pkg/.claude/commands/test.md", "Near"),
        ("plug/.claude-plugin/plugin.json", r#"{"name": "p"}"#),
        ("plug/commands/ns/go.md", &page("description: Go", "Go")),
    ]);
    // Started in pkg/, the root's skill would beat the nearer command.
    sandbox.skill("migrate").exits(1).says(
        "`/test` would run the new skill instead of the project command `pkg/.claude/commands/test.md`",
    );
    sandbox.skill("migrate --workspace").ok().stderr_is(str![[r#"
    Migrated /test -> .claude/skills/test
    Migrated /test -> pkg/.claude/skills/test
    Migrated /p:ns:go -> plug/skills/ns-go
    Finished 3 migrated; `skill undo` reverts this
        Next the description of 3 skills is only a title or a first line; run `skill upgrade --describe`

"#]]);
}
