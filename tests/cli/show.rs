//! `skill show`, and the listing that it shares with `list`.

use snapbox::str;

use crate::support::{Sandbox, page};

#[test]
fn the_text_is_exact_and_the_facts_name_their_files() {
    let keys =
        "description: Tidies.\narguments: [place]\nallowed-tools: Bash(touch *)\ncolour: red";
    let body =
        "\nTidy $place, $1 and \\$2.\r\n!`touch ran` !`npm test` !`ls` !`touch $(pwd)` \u{1b}[0m";
    let sandbox = Sandbox::with(&[
        (".claude/commands/tidy.md", &page(keys, body)),
        (".claude/settings.json", r#"{"permissions": {"deny": ["Skill(tidy)"]}}"#),
    ]);
    let run = sandbox.run(&["show", "tidy", "a b", "c"]).ok().stderr_is(str![[r#"
        File .claude/commands/tidy.md, a project command
      Listed - tidy: Tidies.
     Invoked by you alone; `deny Skill(tidy)` in .claude/settings.json
     Setting arguments: [place]
     Setting allowed-tools: Bash(touch *)
     Ignored `colour`
   Injection `touch ran`: a permission rule allows the command
   Injection `npm test`: no permission rule allows the command, so invoking the skill fails
   Injection `ls`: no permission rule allows the command, but it does not seem to need one
   Injection `touch $(pwd)`: no permission rule allows the command substitution, `$(...)`, so invoking the skill fails
       Costs about 4 tokens in every session, and 19 for each use

"#]]);
    assert_eq!(
        run.stdout.trim_end(),
        "Tidy a b, c and $2.\r\n!`touch ran` !`npm test` !`ls` !`touch $(pwd)` \u{1b}[0m"
    );
    assert_eq!(
        sandbox.run(&["show", "/tidy", "a b", "c", "--format", "json"]).json()["text"],
        run.stdout
    );
    assert!(!sandbox.has("ran"));
}

#[test]
fn it_says_why_the_model_gets_no_description() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/manual/SKILL.md", &page("disable-model-invocation: true", "M")),
        (".claude/skills/waits/SKILL.md", &page("paths: src", "W")),
        (".claude/skills/hidden/SKILL.md", "Project"),
        ("~/.claude/skills/hidden/SKILL.md", "Personal"),
        (".claude/skills/broken/SKILL.md", &page("description: \"a\" b", "B")),
    ]);
    sandbox.skill("show manual").ok().says("by you alone; `disable-model-invocation: true`");
    sandbox
        .skill("show waits")
        .ok()
        .says("the skill is inactive until")
        .says("by the model, once a file matches the skill's `paths`");
    sandbox.skill("show hidden").ok().says("a personal skill").says("Overrides the project skill");
    sandbox
        .skill("show .claude/skills/hidden")
        .ok()
        .says("with the same name overrides this skill")
        .says("Invoked by nobody");
    assert_eq!(
        sandbox.skill("show .claude/skills/hidden --format json").json()["invoked_by"],
        "nobody"
    );
    sandbox.skill("show broken").ok().says("every frontmatter setting, because");
    sandbox.skill("show manul").exits(1).says("a similar name exists: `manual`");
    sandbox.skill("show help").exits(1).says("built-in");
}

#[test]
fn a_key_is_masked_and_said_to_be() {
    let key = format!("ghp_{}", "Zq8xK2mVb7".repeat(4));
    let run = Sandbox::with(&[(".claude/commands/a.md", &format!("Use {key}"))])
        .skill("show a")
        .says("contains a secret");
    assert!(!run.stdout.contains(&key) && !run.stderr.contains(&key));
}

#[test]
fn the_budget_follows_the_model_and_the_settings() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        sandbox.write(
            &format!(".claude/commands/{name}.md"),
            page(&format!("description: {}", name.repeat(700)), ""),
        );
    }
    let listed = |line| {
        Vec::from_iter(
            sandbox.skill(line).json()["entries"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["description_listed"] == true),
        )
    };
    assert_eq!(listed("list --format json"), [true, true, true]);
    assert_eq!(listed("list --format json --model claude-sonnet-4-5"), [true, true, false]);
    sandbox
        .skill("list --model claude-sonnet-4-5")
        .says("only the name of /c")
        .says("\"skillListingBudgetFraction\": 0.011");
    sandbox.write(
        ".claude/settings.json",
        r#"{"model": "claude-sonnet-4-5", "skillListingBudgetFraction": 0.011}"#,
    );
    assert_eq!(listed("list --format json"), [true, true, true]);
}

#[test]
fn injections_that_abort_or_run_what_is_typed_are_found() {
    for (line, code) in [
        ("echo \"$(pwd)\"", "ungranted-injection"),
        ("echo ${X:-y}", "ungranted-injection"),
        ("echo $ARGUMENTS", "injected-argument"),
    ] {
        let text = page(
            "description: Says it. Use when asked.\nallowed-tools: Bash(echo *), Bash(pwd)",
            &format!("!`{line}`"),
        );
        Sandbox::with(&[(".claude/commands/a.md", &text)]).skill("check").says(code);
    }
}

#[test]
fn a_skill_that_does_not_load_from_here_is_shown_by_its_path() {
    let sandbox = Sandbox::with(&[("drafts/x/SKILL.md", "---\ndescription: X\n---\nGo on.\n")]);
    assert!(sandbox.skill("show drafts/x").ok().stdout.contains("Go on."));
}
