//! One decision for one cause, and none where there is one right answer.

use snapbox::str;

use crate::migrate::paste_suggestion;
use crate::support::{Sandbox, page};
#[cfg(unix)]
use crate::terminal::{Terminal, UP};

const EXPANDS: &str = "Read ${CLAUDE_SKILL_DIR}/notes.md";
const PLUGIN: (&str, &str) = (".claude-plugin/plugin.json", r#"{"name": "p"}"#);

fn with_many(count: usize, text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    (0..count).for_each(|it| sandbox.write(&format!(".claude/commands/task-{it:02}.md"), text));
    sandbox
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn one_cause_is_one_message_and_one_command() {
    let sandbox = with_many(12, EXPANDS);
    let run = sandbox.skill("migrate").exits(1).stderr_is(str![[r#"
warning[skill-dir]: held 12 commands in which `${CLAUDE_SKILL_DIR}` would change from plain text to a path
 --> .claude/commands/task-00.md:1:6
1 | Read ${CLAUDE_SKILL_DIR}/notes.md
  |      ^^^^^^^^^^^^^^^^^^^
  = note: /task-00, /task-01, /task-02 and 9 more
  = help: to go ahead anyway, run `skill migrate --accept skill-dir`
    Finished 12 held, 1 decision left

"#]]);
    paste_suggestion(&sandbox, &run).ok().stderr_is(str![[r#"
    Migrated 12 commands -> .claude/skills
warning: the skill has no `notes.md`
 --> .claude/skills/task-00/SKILL.md:6:6
6 | Read ${CLAUDE_SKILL_DIR}/notes.md
  |      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  = help: add the file, or fix the path
warning: the skill has no `notes.md`
 --> .claude/skills/task-01/SKILL.md:6:6
6 | Read ${CLAUDE_SKILL_DIR}/notes.md
  |      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  = help: add the file, or fix the path
warning: the skill has no `notes.md`
 --> .claude/skills/task-02/SKILL.md:6:6
6 | Read ${CLAUDE_SKILL_DIR}/notes.md
  |      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  = note: 9 more like this; `-v` shows them
  = help: add the file, or fix the path
    Finished 12 migrated; `skill undo` reverts this
        Next the description of 12 skills is only a title or a first line; run `skill upgrade --describe`

"#]]);
}

#[test]
fn accepting_one_cause_accepts_no_other() {
    let sandbox = with_many(3, EXPANDS);
    sandbox.write("ci.sh", "cat .claude/commands/task-00.md\n");
    sandbox.skill("migrate --accept skill-dir").exits(1).says("2 migrated, 1 held");
    sandbox.skill("migrate --accept skill-dir --accept named-by-program").ok();
    assert!(
        sandbox.has(".claude/commands/task-00.md")
            && sandbox.has(".claude/skills/task-00/SKILL.md")
    );
}

#[test]
fn a_decision_is_about_one_file_and_not_about_its_name() {
    let sandbox = Sandbox::with(&[
        ("a/.claude/commands/x.md", "Old"),
        ("a/.claude/skills/x/SKILL.md", "New"),
        ("b/.claude/commands/x.md", "Fine"),
    ]);
    sandbox.skill("migrate --workspace --accept hidden-by-skill").ok();
    assert_eq!(sandbox.read("a/.claude/skills/x/SKILL.md"), "New");
    assert!(
        sandbox.has("a/.claude/skills/x-old/SKILL.md")
            && sandbox.has("b/.claude/skills/x/SKILL.md")
    );
}

#[test]
fn two_commands_never_get_one_free_name() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/a/b.md", "Nested"),
        (".claude/commands/a-b.md", "Flat"),
        (".claude/skills/a-b/notes.txt", "In the way"),
    ]);
    sandbox.skill("migrate --accept folder-taken").ok().says("2 migrated");
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_cause_without_a_remedy_says_so_and_the_rest_migrates() {
    let sandbox = with_many(1, "Fine");
    sandbox.link(".claude/commands/gone.md", "nowhere.md");
    sandbox
        .skill("migrate --accept unreadable")
        .exits(1)
        .says("no safe automatic fix")
        .says("1 migrated");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_suggestion_settles_a_hold_that_only_the_proof_would_find() {
    let sandbox = with_many(2, EXPANDS);
    for name in ["task-00", "task-01"] {
        sandbox.write(&format!("~/.claude/commands/{name}.md"), "Personal");
    }
    paste_suggestion(&sandbox, &sandbox.skill("migrate").exits(1)).ok().says("2 migrated");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_suggestion_made_in_a_preview_writes_nothing() {
    for (count, flag) in [(1, "--dry-run"), (1, "--diff"), (3, "--check"), (3, "--diff")] {
        let sandbox = with_many(count, EXPANDS);
        let before = sandbox.snapshot();
        paste_suggestion(&sandbox, &sandbox.run(&["migrate", flag]).exits(1))
            .ok()
            .says("to migrate");
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn four_hundred_commands_take_at_most_sixty_lines() {
    let sandbox = Sandbox::new();
    let texts = [
        "Fine",
        EXPANDS,
        "\n---\nmodel: haiku\n---\nBody",
        &page("name: other\npaths: src", "Use $1"),
    ];
    for number in 0..400 {
        sandbox.write(&format!(".claude/commands/c{number}.md"), texts[number % 4]);
        sandbox.write(&format!(".claude/commands/_{number}.md"), "A partial");
        sandbox.write(
            &format!("docs/{number}.md"),
            format!(".claude/commands/c{number}.md, in .claude/commands/"),
        );
    }
    assert!(sandbox.skill("migrate").exits(1).stderr.lines().count() <= 60);
    assert!(
        sandbox.skill("migrate --accept skill-dir,broken-frontmatter").ok().stderr.lines().count()
            <= 60
    );
}

#[cfg(unix)]
#[test]
fn a_terminal_asks_once_for_a_cause_and_shows_notes_first() {
    let sandbox = with_many(5, &page("paths: src", EXPANDS));
    Terminal::start(&sandbox, &["migrate"])
        .answer("Leave them as they are", &format!("{UP}\r"))
        .answer("was commented out", "")
        .answer("Go ahead?", "\r")
        .exits(0);
}

#[test]
fn what_has_one_right_answer_is_not_asked() {
    let sandbox = Sandbox::with(&[
        PLUGIN,
        ("commands/bare.md", "Tidy up.\n"),
        ("commands/copied.md", "# Plan\r\n\r\nDo it.\r\n"),
        ("skills/copied/SKILL.md", &page("description: By hand", "\n# Plan\n\nDo it.\n")),
        (".claude/commands/plan-it.md", "Command"),
        (".claude/skills/planning/SKILL.md", &page("name: plan-it", "Skill")),
        (".claude/commands/forms/a.md", &page("name: {{NAME}}", "Form")),
        (".claude/commands/forms/b.md", &page("description: \"<%= text %>\"", "Form")),
        (".claude/commands/fill.md", &page("description: Fill in {{values}}", "Real")),
    ]);
    sandbox.skill("migrate").ok().says("3 migrated").says("a skill with the same text exists");
    assert!(!sandbox.read("skills/bare/SKILL.md").contains("description"));
    assert!(
        ["commands/copied.md", ".claude/commands/forms/a.md", ".claude/commands/forms/b.md"]
            .iter()
            .all(|it| sandbox.has(it))
    );
}

#[test]
fn markdown_describes_the_pull_request() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/a`b.md", "A"),
        (".claude/commands/held.md", EXPANDS),
        ("README.md", "See .claude/commands/a`b.md, and all of `.claude/commands/`.\n"),
    ]);
    sandbox.skill("migrate --format markdown").exits(1).stdout_is(str![[r#"
## Migrate 1 command to skills

### Moved

- `` /a`b `` to `` .claude/skills/a`b ``

### Also edited

- `README.md` (1 path)

### To look at by hand

- `README.md:1`: this line mentions the folder `.claude/commands`, and files are being moved out of that folder; check whether the line should refer to the skills folder instead

### Held

- Commands in which `${CLAUDE_SKILL_DIR}` would change from plain text to a path (`skill-dir`): `/held`.

"#]]);
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn imports_are_read_where_their_agents_read_them() {
    let sandbox = Sandbox::with(&[
        ("prompts/fix.toml", "prompt = \"Fix {{args}} with care: {{args}}\"\n"),
        ("pkg/.gemini/commands/inner.toml", "prompt = \"Inner\"\n"),
        ("~/elsewhere/prompts/tidy.md", "Tidy $FILE\n"),
    ]);
    sandbox.link(".gemini/commands/git", "../../prompts");
    sandbox.link("prompts/loop", ".");
    sandbox
        .skill("migrate --from gemini")
        .ok()
        .says("the project in `pkg` has 1 command that could migrate too");
    assert_eq!(
        sandbox.frontmatter(".claude/skills/git-fix/SKILL.md")["description"],
        "Fix … with care"
    );
    sandbox
        .skill_in("pkg", "migrate --from gemini --dry-run")
        .ok()
        .says("/inner -> .claude/skills/inner");
    sandbox.skill("migrate --from gemini --workspace").ok();
    assert!(sandbox.has("pkg/.claude/skills/inner/SKILL.md"));

    let mut command = sandbox.command(&["migrate", "--from", "codex", "--global"]);
    command.env("CODEX_HOME", sandbox.path("~/elsewhere"));
    crate::support::Run::of(command).ok();
    assert_eq!(sandbox.frontmatter("~/.claude/skills/tidy/SKILL.md")["description"], "Tidy FILE");
}

#[test]
fn check_takes_a_bare_folder_of_commands() {
    let sandbox = Sandbox::with(&[
        ("commands/a.md", &page("description: A", "A")),
        ("commands/b/c.md", "\n---\nmodel: x\n---\n"),
    ]);
    sandbox.skill("check commands/a.md").ok();
    sandbox.skill("check commands").exits(1).says("commands/b/c.md");
}

#[test]
fn a_kept_source_whose_skill_has_another_name_is_done() {
    for first in [
        "migrate a --rename a=a-old --keep",
        "migrate --accept hidden-by-skill --accept named-by-program",
    ] {
        let sandbox = Sandbox::with(&[
            (".claude/commands/a.md", "Old.\r\n"),
            (".claude/skills/a/SKILL.md", "New."),
            ("ci.sh", "cat .claude/commands/a.md\n"),
        ]);
        sandbox.skill(first).ok();
        for again in
            ["migrate", "migrate --accept hidden-by-skill", "migrate a --rename a=third --keep"]
        {
            sandbox.skill(again).ok();
        }
        assert!(
            sandbox.has(".claude/commands/a.md") && sandbox.has(".claude/skills/a-old/SKILL.md")
        );
        assert!(!sandbox.has(".claude/skills/third") && !sandbox.has(".claude/skills/a-old-2"));

        sandbox.write(".claude/commands/b.md", "Old.");
        sandbox.skill("migrate").ok();
        assert!(sandbox.has(".claude/skills/b/SKILL.md"));
    }
}
