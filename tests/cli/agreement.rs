//! One question has one answer, whichever command asks it and wherever the repository lies.

use crate::support::{Run, Sandbox, page};

const DESCRIPTION: &str = "description: Tidies a folder. Use when the user asks to tidy up.";

fn command() -> String {
    page(DESCRIPTION, "1. Do it.")
}

fn skill(name: &str, body: &str) -> String {
    page(&format!("name: {name}\n{DESCRIPTION}"), body)
}

/// A repository at `place`, a path beside the home.
fn repository_at(place: &str, files: &[(&str, &str)]) -> Sandbox {
    let mut sandbox = Sandbox::with(files);
    let project = sandbox.project.with_file_name(place);
    std::fs::create_dir_all(project.parent().unwrap()).unwrap();
    std::fs::rename(&sandbox.project, &project).unwrap();
    sandbox.project = project;
    sandbox
}

fn git(sandbox: &Sandbox, args: &[&str]) -> String {
    let mut command = sandbox.program("git");
    command.args(args);
    Run::of(command).ok().stdout
}

fn listed_names(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let list = sandbox.skill(&format!("list --format json {flags}")).ok().json();
    list["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_workflow_holds_a_command_even_if_the_repository_is_inside_a_claude_folder() {
    let workflow = "run: cp .claude/commands/deploy.md dist/commands/\n";
    for place in ["app", ".claude/worktrees/app"] {
        let files =
            [(".claude/commands/deploy.md", &*command()), (".github/workflows/ci.yml", workflow)];
        let sandbox = repository_at(place, &files);
        let before = sandbox.snapshot();
        assert_eq!(sandbox.skill("migrate").says("ci.yml").code, 1, "in {place}");
        assert_eq!(sandbox.snapshot(), before, "in {place}");
    }
}

#[test]
fn a_changelog_is_left_alone_even_if_the_repository_is_named_skills() {
    let changelog = "Added .claude/commands/deploy.md\n";
    for place in ["app", "skills"] {
        let sandbox = repository_at(
            place,
            &[(".claude/commands/deploy.md", &command()), ("CHANGELOG.md", changelog)],
        );
        sandbox.skill("migrate").ok();
        assert!(sandbox.has(".claude/skills/deploy/SKILL.md"), "in {place}");
        assert_eq!(sandbox.read("CHANGELOG.md"), changelog, "in {place}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn a_fix_moves_a_file_as_migrate_would() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/private.md", &page(DESCRIPTION, "HUSH")),
        (".gitignore", ".claude/skills/private.md\n"),
        ("CLAUDE.md", "[it](.claude/skills/private.md)\n"),
    ]);
    git(&sandbox, &["init", "-q"]);
    sandbox.skill("check --fix --unsafe").ok();
    assert!(sandbox.read(".claude/skills/private/SKILL.md").contains("HUSH"));
    assert_eq!(git(&sandbox, &["status", "--porcelain", "-uall"]), "?? .gitignore\n?? CLAUDE.md\n");
    assert_eq!(sandbox.read("CLAUDE.md"), "[it](.claude/skills/private/SKILL.md)\n");
}

#[test]
fn rename_refuses_what_new_refuses() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/Deploy/SKILL.md", &skill("Deploy", "1. Do it.")),
        (".claude/skills/ship/SKILL.md", &skill("ship", "1. Do it.")),
    ]);
    let before = sandbox.snapshot();
    sandbox.skill("new deploy").exits(1).says("Deploy");
    sandbox.skill("rename ship deploy").exits(1).says("Deploy");
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn new_in_a_plugin_writes_where_migrate_does() {
    let sandbox = Sandbox::with(&[
        (".claude-plugin/plugin.json", r#"{"name": "team"}"#),
        ("commands/old.md", &command()),
    ]);
    sandbox.skill("migrate").ok();
    assert!(sandbox.has("skills/old/SKILL.md"));
    let said = sandbox.run(&["new", "hello", "--description", "Says hello"]).ok().stderr;
    assert!(sandbox.has("skills/hello/SKILL.md") && !sandbox.has(".claude/skills"), "{said}");
    assert_eq!(listed_names(&sandbox, ""), ["team:hello", "team:old"]);
}

#[test]
fn new_writes_the_first_skill_of_a_plugin_into_the_plugin() {
    let sandbox = Sandbox::with(&[(".claude-plugin/plugin.json", r#"{"name": "team"}"#)]);
    let said = sandbox.run(&["new", "hello", "--description", "Says hello"]).ok().stderr;
    assert!(sandbox.has("skills/hello/SKILL.md") && !sandbox.has(".claude/skills"), "{said}");
}

#[test]
fn check_takes_a_name_as_the_others_do() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/tidy/SKILL.md", &skill("tidy", "1. Do it.")),
        (".claude/commands/git/commit.md", &command()),
    ]);
    sandbox.skill("check").ok();
    sandbox.skill("check tidy").ok();
    sandbox.skill("check git:commit").ok();

    sandbox.write(".claude/skills/tidy/SKILL.md", skill("tidy", "[real](references/gone.md)"));
    sandbox.write(".claude/skills/tidy/references/have.md", "");
    sandbox.skill("check tidy").says("gone.md");
    let said = sandbox.skill("check git:commit").ok().stderr;
    assert!(!said.contains("gone.md"), "{said}");
}

#[test]
fn check_reads_a_fence_inside_a_fence_of_the_same_length_as_upgrade_does() {
    let body =
        "```markdown\n```sh\nls\n```\n[example](nowhere.md)\n```\n\n[real](references/gone.md)";
    let sandbox = Sandbox::with(&[
        (".claude/skills/tidy/SKILL.md", &skill("tidy", body)),
        (".claude/skills/tidy/references/have.md", ""),
    ]);
    let said = sandbox.skill("check").stderr;
    assert!(said.contains("gone.md") && !said.contains("nowhere.md"), "{said}");
}

#[test]
fn a_folder_that_claude_reserves_is_an_ordinary_skill_for_codex() {
    let sandbox =
        Sandbox::with(&[(".agents/skills/synced/SKILL.md", &skill("synced", "1. Do it."))]);
    assert_eq!(listed_names(&sandbox, "--agent codex"), ["synced"]);
}

/// The project's `/p:x` has the same name as the plugin's command.
#[test]
fn a_plugins_command_gets_one_verdict() {
    let migrates = |line| {
        let sandbox = Sandbox::with(&[
            ("plugins/p/.claude-plugin/plugin.json", r#"{"name": "p"}"#),
            ("plugins/p/commands/x.md", &command()),
            (".claude/commands/p/x.md", &command()),
        ]);
        let run = sandbox.skill(line);
        assert!(run.code == 0 || run.code == 1, "{}", run.stderr);
        (sandbox.has("plugins/p/skills/x/SKILL.md"), run.stderr)
    };
    let (alone, together) = (migrates("migrate -C plugins/p"), migrates("migrate --workspace"));
    assert_eq!(alone.0, together.0, "\n{}\n{}", alone.1, together.1);
}
