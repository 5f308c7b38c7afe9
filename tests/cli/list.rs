use snapbox::str;

use crate::support::{Sandbox, page};

fn mixed() -> Sandbox {
    Sandbox::with(&[
        ("~/.claude/commands/ship.md", "Personal ship."),
        (".claude/commands/ship.md", "Project ship."),
        (
            ".claude/skills/git-commit/SKILL.md",
            &page("name: git:commit\ndisable-model-invocation: true", "Commit."),
        ),
        (
            ".claude/skills/plan/SKILL.md",
            &page("description: Plan\nuser-invocable: false", "Plan."),
        ),
        (".claude/skills/plan/references/a.md", "A"),
        (".claude/skills/样式/SKILL.md", &page("paths: src/**", "样式规则。")),
        ("pkg/.claude/skills/below/SKILL.md", "Not loaded from the root."),
    ])
}

#[test]
fn the_table_shows_who_hides_whom() {
    mixed()
        .skill("list")
        .ok()
        .stdout_is(str![[r#"
NAME         SCOPE     LEVEL    INVOKED BY  TOKENS
/git:commit  project   1        user        ~2
/plan        project   2        model       ~2      overrides a built-in command
/ship        personal  command  both        ~4      overrides a project command
/ship        project   command  nobody      ~4      overridden by a personal command
/样式        project   1        both        ~4      inactive until a file matches `paths`

"#]])
        .stderr_is(str![[r#"
      Listed 3 skills and 2 commands; TOKENS is the estimated cost of one use
     Assumed the default model of Claude Code 2.1.358
    Finished the skill listing is 22% full: 6486 of 30000 characters, 6451 of them for Claude Code's own skills

"#]]);
}

#[test]
fn json_has_the_same_and_a_subfolder_sees_its_parents() {
    let report = mixed().skill("list --format json -C pkg").ok().json();
    let names: Vec<_> = report["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["name"].as_str().unwrap())
        .collect();
    assert_eq!(names, ["below", "git:commit", "plan", "ship", "ship", "样式"]);
    assert_eq!(report["entries"][1]["answers_to"], serde_json::json!(["git-commit", "git:commit"]));
    assert_eq!(report["entries"][4]["hidden_by"][0]["path"], "~/.claude/commands/ship.md");
}

#[test]
fn a_listing_over_its_budget_is_a_warning() {
    let sandbox = Sandbox::new();
    for number in 0..8 {
        sandbox.write(
            &format!(".claude/commands/c{number}.md"),
            page(&format!("description: {}", "字".repeat(1000)), ""),
        );
    }
    sandbox.skill("list").ok().says("76% full");
    sandbox.skill("list --model claude-haiku-4-5").ok().says("no room for 8 descriptions");
}
