//! Commands that cannot move safely stay, and the command that is suggested settles them.

use snapbox::str;

use crate::migrate::paste_suggestion;
use crate::support::{Sandbox, page};
#[cfg(unix)]
use crate::terminal::{CTRL_C, DOWN, Terminal, UP};

/// `path` is held for `code` and left as it is, a bystander migrates, and the suggestion then moves it too.
#[track_caller]
fn assert_held_then_settled(sandbox: &Sandbox, path: &str, code: &str) {
    sandbox.write(".claude/commands/bystander.md", "Fine.");
    let before = sandbox.read(path);
    let report = sandbox.skill("migrate --dry-run --format json").exits(1).json();
    let file =
        report["files"].as_array().unwrap().iter().find(|file| file["path"] == path).unwrap();
    assert_eq!((&file["outcome"], &file["holds"][0]["code"]), (&"held".into(), &code.into()));

    let mut run = sandbox.skill("migrate").exits(1);
    assert_eq!(sandbox.read(path), before);
    assert!(sandbox.has(".claude/skills/bystander/SKILL.md"));
    run.stderr = run.stderr.split_once("warning[").unwrap().1.to_owned();
    paste_suggestion(sandbox, &run).ok().says("1 migrated");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn each_collision_is_held_and_can_be_settled() {
    let skill = |name: &str| page(&format!("name: {name}"), "Skill");
    for (held, other, text, code) in [
        ("audit", ".claude/skills/audit/SKILL.md", "Skill".into(), "hidden-by-skill"),
        ("audit", ".claude/skills/AUDIT/SKILL.md", "Skill".into(), "folder-taken"),
        ("caf\u{e9}", ".claude/skills/cafe\u{301}/notes.txt", "Notes".into(), "folder-taken"),
        ("db/seed", ".claude/skills/other/SKILL.md", skill("db-seed"), "name-declared"),
        ("db/seed", ".claude/commands/db-seed.md", "Flat".into(), "folder-wanted"),
        ("ship", "~/.claude/commands/ship.md", "Personal".into(), "winner-changes"),
        ("db/seed", "~/.claude/commands/db-seed.md", "Personal".into(), "winner-changes"),
        ("db/seed", "~/.claude/commands/db/seed.md", "Personal".into(), "winner-changes"),
        ("db/seed", "~/.claude/skills/x/SKILL.md", skill("db:seed"), "winner-changes"),
        ("anthropic-skills/pdf", "unrelated", String::new(), "unusable-name"),
        ("my team/it's here", "unrelated", String::new(), "unusable-name"),
    ] {
        let path = format!(".claude/commands/{held}.md");
        let sandbox = Sandbox::with(&[(&path, "Held"), (other, &text)]);
        assert_held_then_settled(&sandbox, &path, code);
        assert!(
            other.starts_with(".claude/commands") || sandbox.read(other) == text,
            "{other} was touched"
        );
    }
}

#[test]
fn a_hold_gives_its_cause_and_the_way_forward() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/audit.md", "Old"),
        (".claude/skills/audit/SKILL.md", "New"),
        (
            ".claude/commands/quoted.md",
            &page("description: \"Quick\" clean-up\nallowed-tools: Bash(rm *)", "Body"),
        ),
        (".claude/commands/release.md", "Release"),
        ("notes.sh", "cat .claude/commands/release.md\n"),
    ]);
    let before = sandbox.snapshot();
    sandbox.skill("migrate").exits(1).stderr_is(str![[r#"
warning[hidden-by-skill]: held `/audit`: a skill with the same name exists
 --> .claude/commands/audit.md
  = note: `.claude/skills/audit` overrides this command, so the command never runs
  = help: to keep both, run `skill migrate audit --rename audit=audit-old`
warning[broken-frontmatter]: held `/quoted`: Claude Code cannot read the command's frontmatter
 --> .claude/commands/quoted.md:2:1
2 | description: "Quick" clean-up
  | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  = note: quotes must enclose the whole value, and any quotes inside the value must be escaped
  = note: fixing the frontmatter turns on `description` and `allowed-tools`
  = help: to fix the frontmatter, run `skill migrate quoted --repair`
warning[named-by-program]: held `/release`: a program refers to the old path
 --> notes.sh:1:13
1 | cat .claude/commands/release.md
  |             ^^^^^^^^^^^^^^^^^^^
  = help: to make the skill and keep the command, run `skill migrate release --keep`
  = help: to move the command anyway and fix the reference yourself, run `skill migrate release --force`
    Finished 3 held, 3 decisions left

"#]]);
    sandbox.skill("migrate audit --force").exits(1);
    assert_eq!(sandbox.snapshot(), before);
    sandbox.skill("migrate quoted --repair").ok().stderr_is(str![[r#"
    Migrated /quoted -> .claude/skills/quoted
warning: repairing the frontmatter of `/quoted` turns on `description` and `allowed-tools`
 --> .claude/skills/quoted/SKILL.md
    Finished 1 migrated; `skill undo` reverts this
        Next the description of 1 skill is only a title or a first line; run `skill upgrade --describe`

"#]]);
    assert_eq!(
        sandbox.frontmatter(".claude/skills/quoted/SKILL.md")["description"],
        "\"Quick\" clean-up"
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn unreadable_frontmatter_is_held_until_it_is_repaired() {
    for broken in [
        "\n---\nmodel: haiku\n---\nBody",
        "---\nmodel: haiku\n\nBody",
        "---\ndescription: a --- b\nmodel: haiku\n---\nBody",
        "---\ndescription: 'it's'\nmodel: haiku\n---\nBody",
        "---\rmodel: haiku\r---\rBody",
        "---\nmodel：haiku\n---\nBody",
    ] {
        let sandbox = Sandbox::with(&[(".claude/commands/x.md", broken)]);
        assert_held_then_settled(&sandbox, ".claude/commands/x.md", "broken-frontmatter");
        assert_eq!(sandbox.frontmatter(".claude/skills/x/SKILL.md")["model"], "haiku");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn one_suggestion_settles_every_hold_of_a_command() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/x.md", "\n---\nmodel: haiku\n---\nBody"),
        (".claude/skills/x/SKILL.md", "Skill"),
        ("run.py", "open(os.path.join(root, '.claude', 'commands', 'x.md'))"),
    ]);
    assert_held_then_settled(&sandbox, ".claude/commands/x.md", "broken-frontmatter");
    assert!(sandbox.has(".claude/skills/x-old/SKILL.md") && sandbox.has(".claude/commands/x.md"));
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_program_that_names_the_file_holds_it() {
    for (program, line) in [
        ("ci.sh", "cat \"$ROOT/.claude/commands/x.md\""),
        ("scripts/ci.sh", "cat \"$(dirname \"$0\")\"/../.claude/commands/x.md"),
        ("ci.ps1", r"Get-Content .claude\commands\x.md"),
        ("a.py", "Path('.claude') / 'commands' / 'x.md'"),
        ("b.py", "os.path.join(root, '.claude/commands',\n  'x.md')"),
        (
            ".claude/settings.json",
            r#"{"hooks": {"Stop": [{"hooks": [{"command": "cp .claude/commands/x.md out/"}]}]}}"#,
        ),
        ("Dockerfile", "COPY /workspace/.claude/commands/x.md ."),
        (".github/workflows/ci.yml", "prompt_file: ./.claude/commands/x.md"),
    ] {
        let sandbox = Sandbox::with(&[(".claude/commands/x.md", "X"), (program, line)]);
        assert_held_then_settled(&sandbox, ".claude/commands/x.md", "named-by-program");
        assert_eq!(sandbox.read(program), line);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_personal_command_may_not_take_or_lose_a_name_either() {
    let sandbox = Sandbox::with(&[
        ("~/.claude/commands/a.md", "Mine"),
        (".claude/skills/a/SKILL.md", "Ours"),
    ]);
    let run = sandbox
        .skill("migrate --global")
        .exits(1)
        .says("`/a` would run the new skill instead of the project skill");
    paste_suggestion(&sandbox, &run).ok();
    assert!(sandbox.has("~/.claude/skills/a-personal/SKILL.md"));
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_suggestion_works_from_where_the_user_stands() {
    let sandbox = Sandbox::with(&[("my pkg/.claude/commands/x.md", "${CLAUDE_SKILL_DIR}")]);
    paste_suggestion(&sandbox, &sandbox.run(&["migrate", "-C", "my pkg"]).exits(1)).ok();
    assert!(sandbox.has("my pkg/.claude/skills/x/SKILL.md"));
}

#[cfg(unix)]
fn with_two_holds() -> Sandbox {
    Sandbox::with(&[
        (".claude/commands/audit.md", "Old"),
        (".claude/skills/audit/SKILL.md", "New"),
        (".claude/commands/fine.md", "Fine"),
        (".claude/commands/spaced.md", "\n---\nmodel: haiku\n---\nBody"),
    ])
}

#[cfg(unix)]
#[test]
fn in_a_terminal_each_hold_offers_its_choices() {
    let sandbox = with_two_holds();
    Terminal::start(&sandbox, &["migrate"])
        .answer("Leave it as it is", &format!("{DOWN}{UP}\r"))
        .answer("New name", "\x15Bad Name\r")
        .answer("has a space", "")
        .answer("New name: Bad Name", "\x15旧审计\r")
        .answer("Fix the frontmatter", &format!("{UP}\r"))
        .answer("Go ahead?", "\r")
        .exits(0);
    assert_eq!(sandbox.frontmatter(".claude/skills/旧审计/SKILL.md")["name"], "旧审计");
    assert_eq!(sandbox.frontmatter(".claude/skills/spaced/SKILL.md")["model"], "haiku");
}

#[cfg(unix)]
#[test]
fn enter_alone_switches_nothing_on() {
    let sandbox = with_two_holds();
    let mut terminal = Terminal::start(&sandbox, &["migrate", "spaced", "fine"]);
    terminal.answer("Leave it as it is", "\r").answer("Go ahead?", "\r").exits(1);
    assert!(sandbox.has(".claude/commands/spaced.md") && sandbox.has(".claude/skills/fine"));
}

#[cfg(unix)]
#[test]
fn no_and_ctrl_c_write_nothing() {
    let sandbox = with_two_holds();
    let before = sandbox.snapshot();
    Terminal::start(&sandbox, &["migrate"]).answer("Leave it as it is", CTRL_C).exits(130);
    Terminal::start(&sandbox, &["migrate", "fine"]).answer("Go ahead?", CTRL_C).exits(130);
    Terminal::start(&sandbox, &["migrate", "fine"]).answer("Go ahead?", "n").exits(1);
    assert_eq!(sandbox.snapshot(), before);
    Terminal::start(&sandbox, &["migrate", "fine", "--yes"]).exits(0);
}

#[test]
fn a_personal_command_that_the_project_names_is_held() {
    let sandbox = Sandbox::with(&[
        ("~/.claude/commands/a.md", "A"),
        ("CLAUDE.md", "@~/.claude/commands/a.md"),
    ]);
    sandbox
        .skill("migrate --global")
        .exits(1)
        .says("refers to the old path, but will not be edited");
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn one_suggestion_settles_a_linked_skills_folder() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/a.md", "A"),
        (".claude/commands/b.md", "B"),
        (".agents/skills/x/SKILL.md", "X"),
        ("README.md", ".claude/commands/a.md"),
    ]);
    sandbox.link(".claude/skills", "../.agents/skills");
    paste_suggestion(&sandbox, &sandbox.skill("migrate").exits(1)).ok().says("2 migrated");
    assert_eq!(sandbox.read("README.md"), ".claude/skills/a/SKILL.md");
}
