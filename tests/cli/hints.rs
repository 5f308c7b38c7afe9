//! Hints name the command as it was started, so that a pasted one never runs procps' `skill`.

use clap::CommandFactory;
use skill_scaffold::cli::Cli;

use crate::support::{Run, Sandbox, page};

fn by_long_name(sandbox: &Sandbox, line: &str) -> String {
    let mut command = sandbox.program(env!("CARGO_BIN_EXE_skill-scaffold"));
    command.args(line.split(' '));
    let run = Run::of(command);
    run.stdout + &run.stderr
}

#[test]
fn hints_help_and_json_use_the_name() {
    let sandbox = Sandbox::new();
    let assert_named = |line: &str| {
        let shown = by_long_name(&sandbox, line);
        assert!(shown.contains("skill-scaffold "), "{line}\n{shown}");
        assert!(!shown.contains("`skill ") && !shown.contains("\n  skill "), "{line}\n{shown}");
    };
    ["list", "new", "new a -t nothing", "new a --yes", "--help", "check --explain secret"]
        .into_iter()
        .for_each(assert_named);
    sandbox.write(".claude/commands/b.md", "Read ${CLAUDE_SKILL_DIR}/b.txt.");
    ["check", "check --format json", "check --format sarif", "check --format github"]
        .into_iter()
        .for_each(assert_named);
    Cli::command()
        .get_subcommands()
        .for_each(|it| assert_named(&format!("{} --help", it.get_name())));
}

#[test]
fn the_users_own_text_stays() {
    let sandbox = Sandbox::with(&[(
        ".claude/skills/a/SKILL.md",
        &page("description: A", "Run `skill check` now."),
    )]);
    assert!(by_long_name(&sandbox, "show a").contains("Run `skill check` now."));
}

#[test]
fn under_npx_and_uvx_the_short_name_is_not_offered() {
    for variable in ["npm_execpath", "UV"] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&["new", "a", "--yes"]);
        command.env(variable, "runner");
        Run::of(command).ok().says("`skill-scaffold undo`");
    }
}

#[cfg(unix)]
#[test]
fn completions_are_for_the_name() {
    let sandbox = Sandbox::new();
    sandbox.write("c.bash", by_long_name(&sandbox, "completions bash"));
    let script = ". ./c.bash; COMP_WORDS=(skill-scaffold migrate --from ge); COMP_CWORD=3; \
                  $(complete -p skill-scaffold | grep -o '_skill[^ ]*') skill-scaffold ge --from; echo $COMPREPLY";
    let mut bash = sandbox.program("bash");
    bash.args(["-c", script]);
    assert_eq!(Run::of(bash).stdout, "gemini\n");
}

/// Running every hint is out of reach, so this reads the source for one that names `skill` outright.
#[test]
fn no_hint_in_the_source_fixes_the_name() {
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = skill_scaffold::files::Tree::DISK.descendants(&source).unwrap();
    let names: Vec<String> =
        Cli::command().get_subcommands().map(|it| it.get_name().to_owned()).collect();
    let command = regex::Regex::new(&format!(
        r#"(hint\(\s*)?"[^"\n]*`skill ({})\b|"skill ({0}) "#,
        names.join("|")
    ))
    .unwrap();
    for file in files.iter().filter(|it| it.extension().is_some_and(|it| it == "rs")) {
        let text = std::fs::read_to_string(file).unwrap();
        let product = text.split("#[cfg(test)]").next().unwrap().lines();
        let code = product
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n");
        for found in command.captures_iter(&code) {
            assert!(
                found.get(1).is_some(),
                "{}: use `program::hint` for {}",
                file.display(),
                &found[0]
            );
        }
    }
}

#[cfg(unix)]
#[test]
fn a_reader_is_not_offered_a_short_name_that_runs_another_program() {
    let sandbox = Sandbox::with(&[
        (".claude/skills/a/SKILL.md", &page("description: A", "Go.")),
        ("~/other/skill", ""),
    ]);
    sandbox.write("edit.json", r#"{"tool_input": {"file_path": ".claude/skills/a/SKILL.md"}}"#);
    sandbox.link("bin/skill", env!("CARGO_BIN_EXE_skill"));
    let shown = |path: &str, line: &str| {
        let mut shell = sandbox.program("sh");
        shell.args(["-c", &format!("PATH={path} bin/skill {line} < edit.json 2>&1")]);
        Run::of(shell).stdout
    };
    let (ours_first, other_first) = ("$PWD/bin:$HOME/other", "$HOME/other:$PWD/bin");
    assert!(
        shown(other_first, "check --hook --advice").contains("`bin/skill upgrade a --sections`")
    );
    assert!(shown(ours_first, "check --hook --advice").contains("`skill upgrade a --sections`"));
    assert!(
        shown(other_first, "check --advice").contains("`skill upgrade a --sections`"),
        "scripts read that"
    );
}

#[test]
fn examples_fit_80_columns_under_the_long_name() {
    let sandbox = Sandbox::new();
    for line in Cli::command()
        .get_subcommands()
        .map(|it| format!("{} --help", it.get_name()))
        .chain(["--help".into()])
    {
        let help = by_long_name(&sandbox, &line);
        let examples = help.split_once("Examples:").map_or("", |(_, examples)| examples);
        assert!(examples.lines().all(|it| it.chars().count() <= 80), "{examples}");
    }
}
