//! `skill check --hook`. `tests/client/test_hook.py` shows the answer reach the model.

use serde_json::json;

use crate::support::{Run, Sandbox, page};

const BROKEN: &str = "---\ndescription: Fix issue #12. Use when asked.\n---\nDo it.\n";

fn hook(sandbox: &Sandbox, input: &str, flags: &[&str]) -> Run {
    sandbox.write("~/input.json", input);
    let mut command = sandbox.command(&["check", "--hook"]);
    command.args(flags).stdin(std::fs::File::open(sandbox.path("~/input.json")).unwrap());
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Run { code: output.status.code().unwrap(), stdout, stderr }
}

fn edit_of(sandbox: &Sandbox, file: &str) -> String {
    json!({"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": sandbox.path(file)}})
        .to_string()
}

#[track_caller]
fn told(sandbox: &Sandbox, file: &str) -> String {
    let answer =
        hook(sandbox, &edit_of(sandbox, file), &["--color", "always"]).ok().stderr_is("").json();
    assert_eq!(answer["hookSpecificOutput"]["hookEventName"], "PostToolUse");
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
}

#[test]
fn the_model_is_told_of_the_edited_skill_alone() {
    let pages = [
        ".claude/skills/one/SKILL.md",
        ".claude/commands/two.md",
        "~/.claude/skills/three/SKILL.md",
        "skills/four/SKILL.md",
        "plugins/p/commands/five.md",
    ];
    let sandbox = Sandbox::with(&pages.map(|path| (path, BROKEN)));
    sandbox.write("plugins/p/.claude-plugin/plugin.json", r#"{"name": "p"}"#);
    sandbox.write(".claude/skills/one/references/a.md", "More.");
    for path in pages {
        let text = told(&sandbox, path);
        assert!(text.contains("[cut-value]") && !text.contains('\x1b'), "{text}");
        assert_eq!(pages.into_iter().filter(|it| text.contains(it)).collect::<Vec<_>>(), [path]);
    }
    assert!(told(&sandbox, ".claude/skills/one/references/a.md").contains("[cut-value]"));
    sandbox.write(".claude/skills/flat.md", BROKEN);
    assert!(told(&sandbox, ".claude/skills/flat.md").contains("[flat-file]"));
}

#[test]
fn it_is_silent_on_all_else() {
    let others = [
        "README.md",
        "src/main.rs",
        "docs/commands/run.md",
        "tests/fixtures/bad/SKILL.md",
        ".claude/notes.md",
    ];
    let sandbox = Sandbox::with(&others.map(|path| (path, BROKEN)));
    sandbox.write(".claude/skills/bad/SKILL.md", BROKEN);
    sandbox.write(
        ".claude/skills/good/SKILL.md",
        page("description: Tidies. Use when asked.", "Tidy."),
    );
    let edits = others
        .iter()
        .chain(&[".claude/skills/good/SKILL.md", "gone.md", "."])
        .map(|it| edit_of(&sandbox, it));
    for input in edits.chain([r#"{"tool_input": {"command": "ls"}}"#.into(), "\u{feff}[]".into()]) {
        let run = hook(&sandbox, &input, &[]).ok();
        assert_eq!(run.stdout + &run.stderr, "", "{input}");
    }
    hook(&sandbox, &edit_of(&sandbox, ".claude/skills/bad/SKILL.md"), &["--allow", "cut-value"])
        .ok()
        .stdout_is("");
    assert_eq!(sandbox.read(".claude/skills/bad/SKILL.md"), BROKEN);
}

#[cfg(unix)]
#[test]
fn a_long_answer_is_cut_and_keeps_its_errors() {
    let sandbox = Sandbox::new();
    let long = "a".repeat(240);
    (0..20).for_each(|it| {
        sandbox.write(
            &format!(".claude/skills/a/references/{long}{it}.md"),
            "[More](references/gone.md)",
        )
    });
    sandbox.write(".claude/skills/a/SKILL.md", BROKEN);
    let text = told(&sandbox, ".claude/skills/a/SKILL.md");
    assert!(text.len() < 10_000 && text.contains("\nerror[") && text.contains(" more;"), "{text}");
}

#[test]
fn bad_input_is_for_the_user_to_see() {
    for input in ["", "{", "a.md"] {
        hook(&Sandbox::new(), input, &[])
            .exits(1)
            .says("needs the JSON of a PostToolUse hook")
            .stdout_is("");
    }
    hook(&Sandbox::new(), "{}", &["--fix"]).exits(1);
}

#[cfg(unix)]
#[test]
fn a_project_reached_by_a_link_is_the_same_project() {
    let sandbox = Sandbox::with(&[(".claude/commands/a.md", BROKEN)]);
    sandbox.link("~/tests/linked", sandbox.project.to_str().unwrap());
    assert_eq!(
        told(&sandbox, "~/tests/linked/.claude/commands/a.md"),
        told(&sandbox, ".claude/commands/a.md")
    );
}

#[test]
fn the_model_is_told_of_a_command_that_its_skill_puts_out_of_use() {
    let skill = page("description: Ships it. Use when asked.", "Ship.");
    let sandbox = Sandbox::with(&[
        (".claude/commands/deploy.md", "Deploy."),
        (".claude/skills/deploy/SKILL.md", &skill),
    ]);
    let text = told(&sandbox, ".claude/skills/deploy/SKILL.md");
    assert!(
        text.contains("[duplicate-name]") && text.contains(".claude/commands/deploy.md"),
        "{text}"
    );
}
