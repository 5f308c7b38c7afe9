//! A migration that a maintainer would merge as it is, and the descriptions afterwards.

use crate::check::findings;
use crate::support::{Sandbox, page};

const SHIP: &str = ".claude/commands/ship.md";
const MANIFEST: &str = ".claude-plugin/plugin.json";

#[test]
fn what_tells_of_the_past_is_left_and_a_shell_block_is_not_half_rewritten() {
    let output = format!("```\n$ git status\n  modified: {SHIP}\n```\n");
    let shell = format!("```sh\nmkdir -p .claude/commands\nvim {SHIP}\n```\n");
    let files = [
        ("docs/plans/a.md", SHIP),
        ("tests/fixtures/a.txt", SHIP),
        ("docs/a.md", &output),
        ("docs/b.md", &shell),
    ];
    let sandbox = Sandbox::with(&files);
    sandbox.write(SHIP, "Ship.");
    sandbox.write(
        "README.md",
        format!("| File                     | Use |\n| ------------------------ | --- |\n| {SHIP} | Go  |\n"),
    );
    sandbox.skill("migrate -v").ok().says("docs/plans/a.md (still mentions");
    files.iter().for_each(|(path, text)| assert_eq!(sandbox.read(path), *text));
    let table = sandbox.read("README.md");
    assert!(
        table.contains("SKILL.md")
            && table.lines().all(|row| row.len() == table.find('\n').unwrap()),
        "{table}"
    );
}

#[test]
fn an_automatic_rename_leaves_generic_examples() {
    let readme = "Run `/ship` to release.\n\nName a command after its job, such as `/ship`.\n";
    let sandbox = Sandbox::with(&[
        (SHIP, "Ours."),
        ("~/.claude/commands/ship.md", "Mine."),
        ("README.md", readme),
    ]);
    sandbox.skill("migrate --accept winner-changes").ok();
    assert_eq!(sandbox.read("README.md"), readme.replacen("/ship", "/ship-project", 1));
}

#[test]
fn in_a_plugin_only_force_moves_what_a_program_uses() {
    let script = "# commands/ship.md\ncp -r commands/* ~/x\ncat commands/ship.md\n";
    let sandbox = Sandbox::with(&[
        (MANIFEST, r#"{"name": "kit"}"#),
        ("commands/ship.md", "Ship."),
        ("install.sh", script),
    ]);
    sandbox.skill("migrate --accept named-by-program").exits(1).says("--force");
    assert!(!sandbox.has("skills"));
    let run = sandbox.skill("migrate --accept named-by-program --force").ok();
    let lines =
        Vec::from_iter(run.stderr.lines().filter_map(|line| line.trim().strip_prefix("Fix ")));
    assert_eq!(lines, ["install.sh:2: cp -r commands/* ~/x", "install.sh:3: cat commands/ship.md"]);
}

#[test]
fn an_accidental_alias_holds_only_if_it_is_used() {
    for (readme, status) in [("Run /kit:ce:plan.", 0), ("Run /kit:ce:ce:plan.", 1)] {
        let command = page("name: ce:plan\ndescription: Plans", "Plan.");
        let sandbox = Sandbox::with(&[
            (MANIFEST, r#"{"name": "kit"}"#),
            ("commands/ce/plan.md", &command),
            ("README.md", readme),
        ]);
        sandbox.skill("migrate").exits(status);
    }
}

#[cfg(unix)]
#[test]
fn a_shared_commands_folder_can_become_a_shared_skills_folder() {
    let rules = ".claude/*\n!.claude/commands/\n";
    let sandbox = Sandbox::repository(&[
        (".gitignore", rules),
        (SHIP, &page("description: Use to ship", "Ship.")),
    ]);
    sandbox.commit();
    sandbox.skill("migrate").ok().says("`!/.claude/skills/`");
    sandbox.write(".claude/skills/later/SKILL.md", page("description: Use later", "Go."));
    assert_eq!(findings(&sandbox, "check"), ["warning git-ignored"]);
    std::fs::remove_dir_all(sandbox.path(".claude/skills/later")).unwrap();
    sandbox.skill("undo").ok();
    crate::terminal::Terminal::start(&sandbox, &["migrate"])
        .answer("Un-ignore the whole folder", "\r")
        .answer("Go ahead", "\r")
        .exits(0);
    assert_eq!(sandbox.read(".gitignore"), format!("{rules}!/.claude/skills/\n"));
}

#[test]
fn upgrade_changes_only_the_keys_that_are_given() {
    let skill = ".claude/skills/a/SKILL.md";
    let sandbox = Sandbox::with(&[(
        skill,
        &page("description: Old # mine\nuser-invocable: false\nmodel: haiku", "Go."),
    )]);
    for line in [
        "--not-for x --invoke user",
        "--when shipping --not-for y --not-for x",
        "--description a:b",
    ] {
        sandbox.skill(&format!("upgrade a {line}")).ok();
    }
    let keys = "description: a:b # mine\nmodel: haiku\nwhen_to_use: \"shipping. Not for: x; y.\"\ndisable-model-invocation: true";
    assert_eq!(sandbox.read(skill), page(keys, "Go."));
}

#[cfg(unix)]
#[test]
fn describe_goes_through_the_weak_descriptions() {
    let good = page("description: Bumps the version with changesets.", "Bump.");
    let sandbox = Sandbox::with(&[
        (SHIP, "# Ship Command\n\n1. Push the tag.\n"),
        (".claude/commands/bump.md", &good),
    ]);
    sandbox.skill("migrate").ok().says("a first line; run `skill upgrade --describe`");
    let listed = sandbox.skill("upgrade --describe").ok().stdout;
    assert!(
        listed.contains("skill upgrade ship --description WHAT --when WHEN")
            && !listed.contains("bump"),
        "{listed}"
    );
    let mut terminal = crate::terminal::Terminal::start(&sandbox, &["upgrade", "--describe"]);
    terminal
        .answer("What it does", "Tags a release\r")
        .answer("When to use", "asked to ship\r")
        .answer("manual-only", "\r")
        .exits(0);
    let keys = sandbox.frontmatter(".claude/skills/ship/SKILL.md");
    assert_eq!(
        (&keys["when_to_use"], &keys["disable-model-invocation"]),
        (&"asked to ship".into(), &true.into())
    );
}

#[test]
fn a_path_with_a_placeholder_for_any_command_of_a_folder_is_updated() {
    let sandbox = Sandbox::repository(&[
        (".claude/commands/audit/all.md", "Read each `.claude/commands/audit/<name>.md`.\n"),
        (".claude/commands/audit/auth.md", "Audit it.\n"),
        ("CLAUDE.md", "A new command goes in `.claude/commands/<name>.md`.\n"),
    ]);
    sandbox.skill("migrate").ok();
    assert!(
        sandbox
            .read(".claude/skills/audit-all/SKILL.md")
            .contains("`.claude/skills/audit-<name>/SKILL.md`")
    );
    assert!(sandbox.read("CLAUDE.md").contains("`.claude/commands/<name>.md`"));
}
