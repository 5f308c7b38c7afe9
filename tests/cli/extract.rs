//! `skill new --from`, and `--evals`.

use crate::support::Sandbox;

const PAGE: &str = ".claude/skills/release/SKILL.md";

#[test]
fn a_section_leaves_claude_md_and_stays_text() {
    let source = "# Project\n\nSee [why](#why).\n\n## Cutting a release\n\nRead [tags](docs/tags.md) and @docs/tags.md.\n\n\
                  ### Why\n\nIt costs $1, !`ls` and ${CLAUDE_SKILL_DIR}.\n\n## Style\n\nTabs.\n";
    for newline in ["\n", "\r\n"] {
        let sandbox = Sandbox::with(&[("CLAUDE.md", &source.replace('\n', newline)), ("docs/tags.md", "Tags")]);
        let before = sandbox.snapshot();
        sandbox.run(&["new", "release", "--from", "CLAUDE.md#cutting-a-release"]).ok().says("Updated CLAUDE.md");
        let rest = "# Project\n\nSee [why](.claude/skills/release/SKILL.md#why).\n\n## Cutting a release\n\n\
                    For this, use the skill `/release`.\n\n## Style\n\nTabs.\n";
        assert_eq!(sandbox.read("CLAUDE.md"), rest.replace('\n', newline));
        assert_eq!(sandbox.frontmatter(PAGE)["description"], "Cutting a release");
        let sent = sandbox.skill("show release a b").stdout;
        assert!(sent.contains("[tags](../../../docs/tags.md) and @docs/tags.md."), "{sent}");
        assert!(sent.contains(r"It costs $1, \!`ls` and $\{CLAUDE_SKILL_DIR}."), "{sent}");
        sandbox.skill("undo").ok();
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn another_file_is_copied_and_private_text_stays_private() {
    let notes = "# 发布\n\n见 @notes.md 和 @team。\n";
    let sandbox = Sandbox::with(&[("notes.md", notes), (".gitignore", "notes.md\n")]);
    sandbox.skill("new release --from notes.md").ok();
    assert!(sandbox.read(PAGE).ends_with("# 发布\n\n见 \\@notes.md 和 @team。\n"));
    assert_eq!(sandbox.read("notes.md"), notes);
    assert!(sandbox.read(".gitignore").contains("/.claude/skills/release/"));
    sandbox.skill("new other --from notes.md#Missing").exits(1).says("there is `发布`");
    sandbox.skill("new other --from gone.md#Any").exits(1).says("gone.md");
}

#[test]
fn evals_come_from_the_answers() {
    let sandbox = Sandbox::new();
    sandbox.run(&["new", "release", "--evals", "--when", r#"On "ship it" or "tag it""#, "--not-for", "Hotfixes"]).ok();
    let written: serde_json::Value = sandbox.read(".claude/skills/release/evals/triggers.json").parse().unwrap();
    let eval = |query, should_trigger| serde_json::json!({"query": query, "should_trigger": should_trigger});
    assert_eq!(written, serde_json::json!([eval("ship it", true), eval("tag it", true), eval("Hotfixes", false)]));
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn who_may_miss_a_moved_section_is_named() {
    let sandbox = Sandbox::with(&[("AGENTS.md", "## Release\n\nTag it.\n\n## Style\n\nTabs.\n")]);
    let run = sandbox.skill("new release --from AGENTS.md#Release").ok();
    run.says("only the heading").says("skill share release --agent codex");
    let run = sandbox.skill("new style --from AGENTS.md#Style --when editing --agent claude --agent codex").ok();
    assert!(!run.stderr.contains("only the heading") && !run.stderr.contains("skill share"), "{}", run.stderr);
}
