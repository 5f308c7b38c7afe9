use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use skill_scaffold::syntax::body;
use skill_scaffold::syntax::frontmatter::{Frontmatter, Reading};
use skill_scaffold::syntax::yaml::Value;
use snapbox::{IntoData, str};

use crate::support::{Run, Sandbox, page};

const PAGE: &str = ".claude/skills/demo/SKILL.md";

#[test]
fn a_name_alone_makes_a_level_1_skill() {
    let sandbox = Sandbox::new();
    sandbox.skill("new demo").ok().stdout_is("").stderr_is(str![[r#"
     Created .claude/skills/demo/SKILL.md
    Finished /demo at level 1; `skill undo` reverts this
        Next fill in each TODO, then type /demo in Claude Code
note: if Claude Code is already running, type /reload-skills there first

"#]]);
    snapbox::assert_data_eq!(
        sandbox.read(PAGE),
        str![[r#"
---
name: demo
description: "TODO: say what this skill does and when to use it, in the words that a user would type."
---

## Overview

TODO: say in one sentence what the user has when this skill is done.

## When to Use

- TODO: name the situations that call for this skill, and what a user says in them.
- Not for: TODO: name the nearest request that this skill should leave alone.

## Process

1. Gather the facts. TODO: name what to read or run first, and what must be known before going on.
2. Do the work. TODO: give each action a step of its own, with what it produces.
3. Report the result. TODO: say what the user gets, and in what form.

If a step cannot be done, stop and say why. The work is finished when everything under Verification holds.

## Common Rationalizations

| Excuse | Answer |
|---|---|
| "This case is simple enough to skip a step." | Then the step will be quick. Do it. |
| "It looks right, so there is no need to check." | Wrong results look right too. Run the check and read its output. |
| TODO: the shortcut that is most tempting here. | TODO: what goes wrong when it is taken. |

## Red Flags

- Guessing at something that could be read, run or asked.
- TODO: name what must never happen while this skill runs.

## Verification

- [ ] Every step was done, and the reply shows the evidence: what was run, and what it printed.
- [ ] TODO: name the check that proves the result, such as a command that must exit with status 0.

"#]]
        .raw()
    );
}

#[test]
fn every_flag_arrives_within_50_lines() {
    let sandbox = Sandbox::new();
    let flags = "--description Ship --when Releasing --invoke user --arg env --arg tag --allow Read,Grep --fork \
                 --disallow Edit --paths src/** --paths *.{a,b} --model haiku --effort low";
    sandbox.skill(&format!("new demo {flags}")).ok();
    let text = sandbox.read(PAGE);
    assert!(text.lines().count() <= 50);
    snapbox::assert_data_eq!(
        text.split("## Process").next().unwrap(),
        str![[r#"
---
name: demo
description: Ship
when_to_use: Releasing
argument-hint: "[env] [tag]"
arguments: [env, tag]
disable-model-invocation: true
paths: ["src/**", "*.{a,b}"]
context: fork
model: haiku
effort: low
allowed-tools: [Read, Grep]
disallowed-tools: [Edit]
---

## Overview

Ship
Arguments: env is "$env", tag is "$tag". The whole request is "$ARGUMENTS".

## When to Use

- Releasing
- Not for: TODO: name the nearest request that this skill should leave alone.


"#]]
        .raw()
    );
    assert_eq!(
        sandbox.frontmatter(PAGE)["paths"],
        serde_yaml::to_value(["src/**", "*.{a,b}"]).unwrap()
    );
}

#[test]
fn level_3_points_at_each_file_from_the_steps() {
    let sandbox = Sandbox::new();
    let steps = ["--step", "Read {{it}} & <more>.", "--step", "Two\nlines."];
    sandbox.run(&[&["new", "demo", "--lang", "python"][..], &steps].concat()).ok().stderr_is(str![
        [r#"
     Created .claude/skills/demo/SKILL.md
     Created .claude/skills/demo/references/example.md
     Created .claude/skills/demo/references/style-guide.md
     Created .claude/skills/demo/scripts/run.py
    Finished /demo at level 3; `skill undo` reverts this
        Next fill in each TODO, then type /demo in Claude Code
note: if Claude Code is already running, type /reload-skills there first

"#]
    ]);
    let text = sandbox.read(PAGE);
    snapbox::assert_data_eq!(text.split("## Process").nth(1).unwrap().split("If a step").next().unwrap(), str![[r#"


1. Read {{it}} & <more>.
   - Before you start, read [references/example.md](references/example.md): it shows a request and the ideal result.
   - TODO: write the script, then say at which step to run `python3 "${CLAUDE_SKILL_DIR}/scripts/run.py" [ARGUMENT...]`; if it fails, report its message.
2. Two
   lines.
   - Before you hand over the result, check it against [references/style-guide.md](references/style-guide.md).


"#]].raw());
    assert_eq!(
        sandbox.frontmatter(PAGE)["allowed-tools"][0],
        r#"Bash(python3 "${CLAUDE_SKILL_DIR}/scripts/run.py" *)"#
    );
}

/// Python and Node.js may be missing here; `tests/client` runs all three.
#[cfg(unix)]
#[test]
fn the_script_is_executable_and_runs() {
    let sandbox = Sandbox::new();
    sandbox.skill("new demo --level 3 --arg version").ok();
    let run = |args: &[&str]| {
        let mut command = sandbox.program(sandbox.path(".claude/skills/demo/scripts/run.sh"));
        command.args(args);
        Run::of(command)
    };
    run(&["v 1"]).ok().stdout_is("version: v 1\n");
    run(&[]).exits(2).stderr_is("run.sh: an argument is missing; see --help\n");
}

#[test]
fn a_name_that_can_never_work_is_refused_even_with_force() {
    let sandbox =
        Sandbox::with(&[(".claude/skills/Notes/todo.txt", ""), (".claude/skills/file", "")]);
    let before = sandbox.snapshot();
    let long = "a".repeat(65);
    let names = ["My_Skill", "../up", "a--b", "", &long, "synced", "con", "notes", "file"];
    let said = names.map(|name| sandbox.run(&["new", name, "--force"]).exits(1).stderr);
    snapbox::assert_data_eq!(
        said.concat(),
        str![[r#"
error: the name `My_Skill` has `_`; a name may contain only lower-case letters, digits and hyphens
  = help: to use an available name, run `skill new my-skill --force`
error: the name `../up` is a path, not a name
  = help: to use an available name, run `skill new up --force`
error: the name `a--b` starts or ends with a hyphen, or has two hyphens in a row
  = help: to use an available name, run `skill new a-b --force`
error: the name `` is empty
  = help: to use an available name, run `skill new my-skill --force`
error: the name `aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa` is longer than 64 characters
  = help: to use an available name, run `skill new aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa --force`
error: the name `synced` is reserved by Claude Code
  = help: to use an available name, run `skill new synced-skill --force`
error: the name `con` is a device name on Windows, so no folder there can have that name
  = help: to use an available name, run `skill new con-skill --force`
error: `notes` already exists, and will not be overwritten
 --> .claude/skills/Notes
  = help: to use an available name, run `skill new notes-skill --force`
error: `file` already exists, and will not be overwritten
 --> .claude/skills/file
  = help: to use an available name, run `skill new file-skill --force`

"#]]
        .raw()
    );
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn a_name_in_use_in_any_scope_needs_force() {
    let sandbox = Sandbox::with(&[
        (".claude/commands/ship.md", "Ship."),
        (".claude/commands/ship-skill.md", "Ship."),
        (".claude/skills/other/SKILL.md", &page("name: alias", "Body")),
        ("~/.claude/skills/mine/SKILL.md", "Mine."),
    ]);
    let mut said = String::new();
    for line in ["ship --level 2", "alias", "mine", "init", "other --global"] {
        said += &sandbox.skill(&format!("new {line}")).exits(1).stderr;
        said += &sandbox.skill(&format!("new {line} --force -q")).ok().stderr;
    }
    snapbox::assert_data_eq!(
        said,
        str![[r#"
error: `/ship` is already a project command
 --> .claude/commands/ship.md
  = help: to use an available name, run `skill new ship-2 --level 2`
  = help: to use the name anyway, add `--force`; where two skills or commands share a name, one overrides the other
warning: the new `/ship` overrides a project command
 --> .claude/commands/ship.md
error: `/alias` is already a project skill
 --> .claude/skills/other/SKILL.md
  = help: to use an available name, run `skill new alias-skill`
  = help: to use the name anyway, add `--force`; where two skills or commands share a name, one overrides the other
warning: the new `/alias` overrides a project skill
 --> .claude/skills/other/SKILL.md
error: `/mine` is already a personal skill
 --> ~/.claude/skills/mine/SKILL.md
  = help: to use an available name, run `skill new mine-skill`
  = help: to use the name anyway, add `--force`; where two skills or commands share a name, one overrides the other
warning: in this folder, `/mine` still runs a personal skill, which overrides the new skill
 --> ~/.claude/skills/mine/SKILL.md
error: `/init` is a built-in command in Claude Code
  = help: to use an available name, run `skill new init-skill`
  = help: to use the name anyway, add `--force`; where two skills or commands share a name, one overrides the other
warning: the new `/init` overrides a built-in command
error: `/other` is already a project skill
 --> .claude/skills/other/SKILL.md
  = help: to use an available name, run `skill new other-skill --global`
  = help: to use the name anyway, add `--force`; where two skills or commands share a name, one overrides the other
warning: the new `/other` overrides a project skill
 --> .claude/skills/other/SKILL.md

"#]]
        .raw()
    );
    assert_eq!(sandbox.read(".claude/commands/ship.md"), "Ship.");
}

#[test]
fn wrong_usage_names_its_cause() {
    let sandbox = Sandbox::new();
    let before = sandbox.snapshot();
    let long = format!("x --description {}", "字".repeat(1025));
    let lines = [
        "",
        "x --description=",
        &long,
        "x --arg 1st",
        "x --allow Bash(git",
        "x --level 2 --lang node",
    ];
    let said = lines.map(|line| sandbox.skill(&format!("new {line}")).exits(2).stderr);
    snapbox::assert_data_eq!(
        said.concat(),
        str![[r#"
error: the skill needs a name
  = help: run `skill new NAME`
error: `--description` is empty
error: the description has 1025 characters, and the limit is 1024
error: `1st` is not a valid argument name: use a letter, then letters, digits, `-` or `_`
error: `Bash(git` is not a permission rule: write a tool, such as `Read`, or a pattern, such as `Bash(git diff *)`
error: `--lang` needs `--level 3`: a skill at level 2 has no script

"#]]
        .raw()
    );
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn a_dry_run_writes_nothing_and_undo_takes_a_real_one_back() {
    let sandbox = Sandbox::with(&[(".claude/settings.json", "{}")]);
    let before = sandbox.snapshot();
    sandbox.skill("new demo --dry-run").ok().stderr_is(str![[r#"
      Create .claude/skills/demo/SKILL.md
    Finished /demo at level 1; nothing was written

"#]]);
    assert!(sandbox.skill("new demo --diff").ok().stdout.contains("\n+name: demo\n"));
    assert_eq!(sandbox.snapshot(), before);
    sandbox.skill("new demo --level 3").ok();
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn global_honours_the_configured_folder_and_home_is_no_project() {
    let sandbox = Sandbox::new();
    sandbox.skill_in("~/", "new demo").exits(1).says("add `--global`");
    let mut command = sandbox.command(&["new", "demo", "--global"]);
    command.env("CLAUDE_CONFIG_DIR", sandbox.path("~/config"));
    Run::of(command).ok();
    assert!(sandbox.has("~/config/skills/demo/SKILL.md") && !sandbox.has("~/.claude"));
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link_that_leaves_the_project() {
    let sandbox = Sandbox::with(&[("~/elsewhere/keep", "")]);
    sandbox.link(".claude/skills", "../../home/elsewhere");
    let before = sandbox.snapshot();
    sandbox.skill("new demo").exits(1).says("a symlink that points outside the project");
    assert_eq!(sandbox.snapshot(), before);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 60, failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_description_is_read_back_exactly_and_is_inert(
        description in r#"(---|: | #|\{\{|\}\}|\$0|\$a|!`x`|```!|no|中|[-"'\\\n\t \[\]&*<>%\x1b\u{85}\u{2028}]){0,8}[a1:']"#,
    ) {
        let sandbox = Sandbox::new();
        sandbox.run(&["new", "demo", "--level", "3", "--description", &description, "--when", &description]).ok();
        let text = sandbox.read(PAGE);
        let (strict, ours) = (sandbox.frontmatter(PAGE), Frontmatter::parse(&text));
        prop_assert_eq!(&ours.reading, &Reading::Strict);
        for key in ["description", "when_to_use"] {
            prop_assert_eq!(&strict[key], &description);
            prop_assert_eq!(ours.get(key), Some(&Value::Text(description.clone())));
        }
        prop_assert_eq!(body::placeholders(&text, ours.body_start, &[]), []);
        prop_assert_eq!(body::injections(&text, ours.body_start), []);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn in_a_plugin_the_slash_name_has_its_prefix_and_other_agents_get_a_link() {
    let sandbox = Sandbox::with(&[(".claude-plugin/plugin.json", r#"{"name": "team"}"#)]);
    sandbox
        .skill("new hello --agent claude,codex")
        .ok()
        .says("/team:hello at level 1")
        .says("type /team:hello in");
    assert_eq!(
        sandbox.read(".agents/skills/hello/SKILL.md"),
        sandbox.read("skills/hello/SKILL.md")
    );
    assert!(!sandbox.has(".claude/skills"));
}
