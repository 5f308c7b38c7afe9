//! A team can adopt `skill check` in a day: only what is new fails, others' files are left alone, and reports are short.

use crate::check::findings;
use crate::needs::skill;
use crate::support::{Sandbox, page};

const OLD: &str = ".claude/skills/old/SKILL.md";
const MANIFEST: &str = ".claude-plugin/plugin.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
const NONE: [&str; 0] = [];

fn described(name: &str) -> String {
    page(&format!("description: Use for {name}"), "Go.")
}

#[test]
fn since_reports_only_what_is_new_wherever_the_old_has_moved() {
    let sandbox = Sandbox::repository(&[
        (OLD, &skill("", "Read [a](gone.md).")),
        (".claude/commands/port.md", &page("description: Use when porting", "Port $1.")),
        (
            ".claude/skills/mop/SKILL.md",
            &page("description: Use when mopping", "Read [tools](sub/tools.md)."),
        ),
        (".claude/skills/mop/sub/tools.md", ""),
    ]);
    sandbox.commit();
    sandbox.write(OLD, skill("", "First.\n\nRead [a](gone.md), slowly."));
    sandbox.skill("rename old fresh").ok();
    sandbox.skill("migrate").ok();
    assert_eq!(findings(&sandbox, "check").len(), 2);
    sandbox.skill("check --strict --since HEAD").ok().says("no findings since HEAD");
    sandbox.skill("check fresh --strict --since HEAD").ok();

    std::fs::remove_dir_all(sandbox.path(".claude/skills/mop/sub")).unwrap();
    sandbox.write(
        ".claude/skills/other/SKILL.md",
        page("description: Use for others", "See [a](gone.md) again."),
    );
    let run = sandbox
        .skill("check --strict --since HEAD")
        .exits(1)
        .says("sub/tools.md")
        .says("other/SKILL.md");
    assert!(run.stderr.contains("2 warnings since HEAD"), "{}", run.stderr);
    sandbox.skill("check --since=--output=x").exits(2).says("no such commit");
}

#[test]
fn since_starts_no_filter() {
    let sandbox = Sandbox::repository(&[
        (OLD, &skill("", "Read [a](gone.md).")),
        (".gitattributes", "*.md filter=x\n"),
    ]);
    sandbox.commit();
    sandbox.write(
        ".git/config",
        sandbox.read(".git/config") + "[filter \"x\"]\nclean = touch ran\nrequired = true\n",
    );
    sandbox.write(OLD, skill("", "Read [b](gone.md)."));
    sandbox.skill("check --strict --since HEAD").ok();
    assert!(!sandbox.has("ran"));
}

#[test]
fn what_is_excluded_is_left_alone_unless_it_is_named() {
    const THEIRS: &str = ".claude/skills/theirs/SKILL.md";
    let text = skill("", "Read [a](gone.md) and .claude/commands/ours.md.");
    let sandbox = Sandbox::with(&[
        (THEIRS, &text),
        (".claude/commands/vendor/sync.md", "Sync."),
        (".claude/commands/ours.md", &described("ours")),
        (
            ".claude/skill-check.json",
            r#"{"version": 1, "exclude": [".claude/skills/theirs", "vendor/"]}"#,
        ),
    ]);
    assert_eq!(findings(&sandbox, "check"), NONE);
    assert_eq!(findings(&sandbox, "check .claude"), NONE);
    assert_eq!(findings(&sandbox, "check theirs"), ["warning dead-link"]);
    sandbox.skill("migrate").ok().says("because this file is excluded");
    assert_eq!(sandbox.read(THEIRS), text);
    sandbox.skill("migrate --check").ok();
    sandbox.skill("migrate vendor:sync").ok().says("1 migrated");
}

#[test]
fn plugin_content_that_never_loads() {
    let sandbox =
        Sandbox::with(&[(MANIFEST, r#"{"name": "kit", "commands": ["./commands/a.md"]}"#)]);
    for file in [
        "commands/a.md",
        "commands/README.md",
        "commands/b.md",
        "c/SKILL.md",
        ".claude-plugin/skills/d/SKILL.md",
        "template/SKILL.md",
    ] {
        sandbox.write(file, described(file));
    }
    assert_eq!(
        findings(&sandbox, "check"),
        ["error not-in-plugin", "warning not-in-plugin", "warning not-in-plugin"]
    );
}

#[test]
fn plugins_that_are_installed_apart_are_judged_apart() {
    let sandbox = Sandbox::new();
    for folder in ["", "copy/"] {
        sandbox.write(&format!("{folder}{MANIFEST}"), r#"{"name": "kit"}"#);
        sandbox.write(&format!("{folder}skills/tidy/SKILL.md"), described("tidy"));
    }
    assert_eq!(findings(&sandbox, "check"), NONE);

    let sandbox = Sandbox::new();
    let entries = (0..30).map(|number| {
        sandbox.write(&format!("s{number}/SKILL.md"), described(&format!("task {number} {}", "word ".repeat(190))));
        serde_json::json!({"name": format!("p{number}"), "source": "./", "strict": false, "skills": [format!("./s{number}")]})
    });
    let marketplace = serde_json::json!({"name": "shop", "owner": {"name": "team"}, "plugins": Vec::from_iter(entries)});
    sandbox.write(MARKETPLACE, marketplace.to_string());
    assert_eq!(findings(&sandbox, "check"), NONE);
}

#[test]
fn a_report_is_short_and_shows_every_rule() {
    let sandbox = Sandbox::new();
    for number in 0..60 {
        let keys = format!(
            "description: Use for {number} #1\nallowedTools: Read\neffort: huge\nmodel: a\nmodel: b"
        );
        sandbox.write(
            &format!(".claude/skills/s{number}/SKILL.md"),
            page(&keys, "[a](references/a.md) $1"),
        );
    }
    let run = sandbox
        .skill("check")
        .exits(1)
        .says("more from the lint rule `dead-link`")
        .says("warning[one-based-argument]");
    assert!(run.stderr.lines().count() <= 200, "{}", run.stderr);
}

#[test]
fn dollars_are_fixed_all_or_none() {
    for (keys, body, fixed) in [
        ("", "It costs $5/100k, or $1/month.", Some(r"It costs \$5/100k, or \$1/month.")),
        ("", "Port $1 to $2 for $1/month.", Some(r"Port $0 to $1 for \$1/month.")),
        (
            "argument-hint: <a> <b>...",
            "```bash\nA=$1\n```\n\n- $1: the commit\n- $2+: the rest",
            None,
        ),
        ("argument-hint: <a>", "```bash\n#!/bin/sh\necho $1\n```\n\n- $1: the commit", None),
    ] {
        let sandbox = Sandbox::with(&[(OLD, &skill(keys, body))]);
        assert_ne!(findings(&sandbox, "check"), NONE, "{body}");
        sandbox.skill("check --fix --unsafe");
        assert_eq!(sandbox.read(OLD), skill(keys, fixed.unwrap_or(body)));
    }
}

#[test]
fn every_command_finds_a_plugins_skill_from_the_root() {
    let sandbox = Sandbox::with(&[(".claude/skills/tidy/SKILL.md", &described("tidy"))]);
    sandbox.skill("move tidy --to plugins/claude-kit").ok();
    sandbox.write("plugins/claude-kit/commands/mop.md", described("mop"));
    for line in [
        "show kit:tidy",
        "check kit:tidy",
        "upgrade tidy --level 3",
        "package kit:tidy",
        "migrate kit:mop",
        "rename kit:tidy sweep",
        "remove kit:sweep",
    ] {
        sandbox.skill(line).ok();
    }
}

#[test]
fn two_repositories_get_two_marketplace_names() {
    let [first, second] = [(); 2].map(|()| {
        let sandbox = Sandbox::with(&[(OLD, "Go.")]);
        sandbox.skill("move old --to kit").ok();
        sandbox.read(MARKETPLACE)
    });
    assert_ne!(first, second);
}

#[test]
fn a_zip_has_no_manifest_and_one_string_for_compatibility() {
    let sandbox = Sandbox::with(&[
        ("tidy/SKILL.md", &skill("compatibility:\n  - git\n  - node", "Go.")),
        ("tidy/.claude-plugin/plugin.json", r#"{"name": "tidy"}"#),
    ]);
    sandbox.skill("package ./tidy").ok().says("1 file");
    let mut zip =
        zip::ZipArchive::new(std::fs::File::open(sandbox.path("tidy.zip")).unwrap()).unwrap();
    assert!(
        std::io::read_to_string(zip.by_index(0).unwrap())
            .unwrap()
            .contains("compatibility: git, node\n")
    );
}

#[test]
fn explain_knows_a_holds_code_and_two_bundled_skills_cannot_be_overridden() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/claude-api/SKILL.md", &described("a")),
        (".claude/commands/workflow-authoring.md", &described("b")),
    ]);
    assert!(sandbox.skill("check --explain named-by-program").ok().stdout.contains("--keep"));
    assert_eq!(findings(&sandbox, "check"), ["error reserved-name"; 2]);
}
