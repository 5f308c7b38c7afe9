//! `skill extract`, `skill new --from`, and `--evals`.

use crate::support::Sandbox;

const PAGE: &str = ".claude/skills/release/SKILL.md";

#[test]
fn a_section_leaves_claude_md_and_stays_text() {
    let source = "# Project\n\nSee [why](#why).\n\n## Cutting a release\n\nRead [tags](docs/tags.md) and @docs/tags.md.\n\n\
                  ### Why\n\nIt costs $1, !`ls` and ${CLAUDE_SKILL_DIR}.\n\n## Style\n\nTabs.\n";
    for newline in ["\n", "\r\n"] {
        let sandbox = Sandbox::with(&[
            ("CLAUDE.md", &source.replace('\n', newline)),
            ("docs/tags.md", "Tags"),
        ]);
        let before = sandbox.snapshot();
        sandbox
            .run(&["new", "release", "--from", "CLAUDE.md#cutting-a-release"])
            .ok()
            .says("Updated CLAUDE.md");
        let rest = "# Project\n\nSee [why](.claude/skills/release/SKILL.md#why).\n\n## Cutting a release\n\n\
                    For this, use the skill `/release`.\n\n## Style\n\nTabs.\n";
        assert_eq!(sandbox.read("CLAUDE.md"), rest.replace('\n', newline));
        assert_eq!(
            sandbox.frontmatter(PAGE)["description"],
            "Cutting a release. Read tags and @docs/tags.md."
        );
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
    sandbox.skill("new other --from notes.md#Missing").exits(1).says("the headings are `发布`");
    sandbox.skill("new other --from gone.md#Any").exits(1).says("gone.md");
}

#[test]
fn evals_come_from_the_answers() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&[
            "new",
            "release",
            "--evals",
            "--when",
            r#"On "ship it" or "tag it""#,
            "--not-for",
            "Hotfixes",
        ])
        .ok();
    let written: serde_json::Value =
        sandbox.read(".claude/skills/release/evals/triggers.json").parse().unwrap();
    let eval = |query, should_trigger| serde_json::json!({"query": query, "should_trigger": should_trigger});
    assert_eq!(
        written,
        serde_json::json!([eval("ship it", true), eval("tag it", true), eval("Hotfixes", false)])
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn other_readers_of_agents_md_get_the_skill() {
    let sandbox = Sandbox::with(&[(
        "AGENTS.md",
        "## Release\n\nTag it.\n\n## Style\n\nTabs.\n\n## Lint\n\nRun it.\n",
    )]);
    sandbox.skill("new release --from AGENTS.md#Release").ok();
    sandbox.skill("extract --section style").ok();
    sandbox.skill("extract --section lint --agent claude").ok();
    let is_shared = |name| sandbox.has(&format!(".agents/skills/{name}/SKILL.md"));
    assert_eq!(["release", "style", "lint"].map(is_shared), [true, true, false]);
}

const MEMORY: &str = "# Shop\n\n## Back end\n\n### Setup\n\n1. Install it.\n2. Never run it as root.\n3. Start it.\n\n\
                      #### Don'ts\n\n- Editing the lock file\n\n## Front end\n\n### Setup\n\nSee @docs/front.md\n\n@docs/limits.md\n";

fn shop() -> Sandbox {
    Sandbox::with(&[
        ("CLAUDE.md", MEMORY),
        ("docs/front.md", "## Vite\n\nIt builds the shop.\n"),
        ("docs/limits.md", "Do not use jQuery.\n"),
        (".claude/rules/git.md", "## Commits\n\n- Always sign.\n"),
        (".claude/rules/rust.md", "---\npaths: '*.rs'\n---\n## Rust\n"),
    ])
}

#[test]
fn the_survey_lists_what_is_always_loaded() {
    let survey = shop().skill("extract --format json").ok().json();
    let row = |section: &serde_json::Value| {
        format!("{} {} {}", section["path"], section["heading"], section["kind"])
    };
    let rows = Vec::from_iter(survey["sections"].as_array().unwrap().iter().map(row))
        .join("\n")
        .replace('"', "");
    assert!(
        rows.contains("CLAUDE.md Setup procedure") && rows.contains("docs/front.md Vite facts"),
        "{rows}"
    );
    assert!(
        rows.ends_with(".claude/rules/git.md Commits rules") && !rows.contains("Shop"),
        "{rows}"
    );
}

#[test]
fn joined_sections_leave_only_their_prohibitions() {
    let sandbox = shop();
    let before = sandbox.snapshot();
    sandbox.skill("extract --section setup").exits(1).says("`Back end > Setup`");
    sandbox.skill("extract --section back --section don").exits(1).says("is a subsection of");
    sandbox
        .run(&["extract", "--section", "setup=back > setup", "--section", "setup=front > setup"])
        .ok();
    let (rest, skill) = (sandbox.read("CLAUDE.md"), sandbox.read(".claude/skills/setup/SKILL.md"));
    for stays in ["Never run it as root.", "Editing the lock file", "@docs/limits.md"] {
        assert!(rest.contains(stays) && skill.contains(stays), "{stays}: {rest}");
    }
    for leaves in ["Install it.", "@docs/front.md"] {
        assert!(!rest.contains(leaves) && skill.contains(leaves), "{leaves}: {rest}");
    }
    sandbox
        .run(&["extract", "--section", "back > setup"])
        .exits(1)
        .says("was already moved to a skill");
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn a_git_ignored_section_makes_a_git_ignored_skill_and_joins_no_shared_one() {
    let sandbox = Sandbox::with(&[
        ("CLAUDE.md", "## Build\n\nRun make.\n"),
        ("CLAUDE.local.md", "## Staging\n\nLog in to my box.\n"),
        (".gitignore", "CLAUDE.local.md\n"),
    ]);
    sandbox
        .skill("extract --section ship=build --section ship=staging")
        .exits(1)
        .says("cannot join sections");
    sandbox.skill("extract --section ship=staging").ok();
    assert!(sandbox.read(".gitignore").contains("/.claude/skills/ship/"));
}

#[test]
fn new_says_which_flags_the_steps_call_for() {
    let sandbox = Sandbox::new();
    let run = sandbox
        .run(&["new", "ship", "--step", "Push v$version from $HOME.", "--not-for", "hotfixes"])
        .ok();
    run.says("add `--arg version`\n").says("add `--invoke user`");
    assert_eq!(
        sandbox.frontmatter(".claude/skills/ship/SKILL.md")["when_to_use"],
        "Not for: hotfixes."
    );
}

#[test]
fn comments_and_half_a_pair_of_tags_stay_behind() {
    let source = "<team>\n\n## Release\n\n1. Tag it.\n\n<!-- off:\nNEVER ship -->\n\n<note>\nMind it.\n</note>\n</team>\n";
    let sandbox = Sandbox::with(&[("CLAUDE.md", source)]);
    sandbox.skill("extract --section release").ok();
    let (rest, skill) = (sandbox.read("CLAUDE.md"), sandbox.read(PAGE));
    for stays in ["<!-- off:\nNEVER ship -->", "</team>"] {
        assert!(rest.contains(stays) && !skill.contains(stays), "{rest}\n{skill}");
    }
    assert!(skill.contains("<note>\nMind it.\n</note>") && !skill.contains("NEVER"), "{skill}");
}

#[test]
#[cfg_attr(windows, ignore = "needs symlinks")]
fn a_file_is_followed_through_symlinks_and_imports() {
    let section = "## Release\n\nTag it.\n";
    let sandbox = Sandbox::with(&[
        ("~/dot/CLAUDE.md", section),
        ("CLAUDE.md", section),
        ("GEMINI.md", "@CLAUDE.md\n"),
    ]);
    sandbox.link("~/.claude/CLAUDE.md", "../dot/CLAUDE.md");
    let before = sandbox.snapshot();
    sandbox.skill("extract --global --section mine=release").ok();
    assert!(sandbox.read("~/dot/CLAUDE.md").contains("`/mine`"));
    sandbox.skill("undo --global").ok();
    assert_eq!(sandbox.snapshot(), before);
    sandbox.skill("extract --section release").ok();
    assert!(sandbox.has(".agents/skills/release/SKILL.md"));
}
