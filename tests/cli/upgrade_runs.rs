//! `skill upgrade --list-runs` and `--from-run`. `tests/client` tries the same on transcripts that Claude Code wrote.

use serde_json::{Value, json};
use snapbox::{IntoData, str};

use crate::support::{Sandbox, page};

const EXAMPLE: &str = ".claude/skills/notes/references/example.md";

pub fn typed(request: &str) -> Value {
    let (name, arguments) = request.split_once(' ').unwrap_or((request, ""));
    prompt(&format!(
        "<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>"
    ))
}

pub fn answer(skill: Option<&str>, text: &str) -> Value {
    json!({"type": "assistant", "attributionSkill": skill, "message": {"content": [{"type": "text", "text": text}]}})
}

fn prompt(text: &str) -> Value {
    json!({"type": "user", "message": {"content": text}})
}

/// A tool call and its result.
fn call(tool: &str, input: Value, is_error: bool) -> [Value; 2] {
    let skill = (tool != "Skill").then_some("notes");
    let call = json!({"type": "tool_use", "id": "1", "name": tool, "input": input});
    let result = json!({"type": "tool_result", "tool_use_id": "1", "content": "PRIVATE", "is_error": is_error});
    [
        json!({"type": "assistant", "attributionSkill": skill, "message": {"content": [call]}}),
        json!({"type": "user", "message": {"content": [result]}}),
    ]
}

/// Writes the transcript of a conversation on that `day` of January, which started in `folder`.
pub fn converse(sandbox: &Sandbox, folder: &str, day: usize, rows: &[Value]) {
    let start = sandbox.path(folder).components().collect::<std::path::PathBuf>();
    let name = start.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let cwd = skill_scaffold::base::paths::normalize(&start);
    let line = |(second, row): (usize, &Value)| {
        let mut row = row.clone();
        (row["timestamp"], row["cwd"]) =
            (json!(format!("2027-01-{day:02}T09:00:{second:02}.000Z")), json!(cwd));
        format!("{row}\n{{\"type\": \"unknown\"}}\nnot JSON\n")
    };
    let transcript = String::from_iter(rows.iter().enumerate().map(line));
    sandbox.write(&format!("~/.claude/projects/{name}/{day}.jsonl"), transcript);
}

fn project() -> Sandbox {
    Sandbox::with(&[
        (
            ".claude/skills/notes/SKILL.md",
            &page("description: Use for notes", "1. Read.\n2. Write.\n"),
        ),
        (".gitignore", "private/\n"),
    ])
}

#[test]
fn runs_are_listed_newest_first_and_only_this_skills() {
    let sandbox = project();
    let launch = |is_error| call("Skill", json!({"skill": "notes"}), is_error).to_vec();
    let (ours, other) = (Some("notes"), Some("other"));
    converse(
        &sandbox,
        "",
        1,
        &[typed("/notes v1"), answer(None, "Old version"), prompt("Hi"), answer(None, "Later")],
    );
    converse(&sandbox, "", 2, &[typed("/other"), answer(other, "Unrelated")]);
    converse(
        &sandbox,
        "app",
        3,
        &[vec![prompt("写说明")], launch(false), vec![answer(ours, "\n第一行\n第二行")]].concat(),
    );
    converse(
        &sandbox,
        "",
        4,
        &[vec![prompt("Refused")], launch(true), vec![answer(None, "No")]].concat(),
    );
    let reply = [
        typed("/notes v5"),
        answer(ours, "Which?"),
        prompt("All"),
        answer(ours, "Done \x1b[2J"),
        prompt("Hi"),
    ];
    converse(&sandbox, "", 5, &[&reply[..], &[answer(None, "Later")]].concat());
    converse(
        &sandbox,
        "../project-2",
        6,
        &[typed("/notes elsewhere"), answer(ours, "Other project")],
    );
    let run = sandbox.skill("upgrade notes --list-runs").ok();
    assert!(!run.stdout.contains('\x1b'));
    let rows = Vec::from_iter(
        run.stdout.lines().map(|row| Vec::from_iter(row.split_whitespace().take(4)).join(" ")),
    );
    assert_eq!(
        rows[1..],
        ["1 2027-01-05 /notes v5", "2 2027-01-03 写说明 第一行", "3 2027-01-01 /notes v1"]
    );
    assert!(run.stdout.contains("Done") && !run.stdout.contains("Later"), "{}", run.stdout);
    sandbox.skill("upgrade notes --from-run 4").exits(1).says("has no past run number 4");
}

#[test]
#[cfg_attr(windows, ignore = "needs git")]
fn an_example_has_the_request_the_answer_and_the_files_and_nothing_private() {
    let sandbox = project();
    #[cfg(unix)]
    sandbox.git("init -q --template=");
    let path = |name: &str| sandbox.path(name).to_str().unwrap().to_owned();
    let write = |name: &str, is_error| {
        call("Write", json!({"file_path": path(name), "content": "a\n```\nb"}), is_error)
    };
    let edit = call(
        "Edit",
        json!({"file_path": path("NOTES.md"), "old_string": "a", "new_string": "c"}),
        false,
    );
    let token = ["ghp", "_", "Zk3Vq8Lm1Xw7Rt5Yb2Nc9Hd4Js6Pf0Ga8UeK"].concat();
    let said = answer(Some("notes"), &format!("Wrote {}, with {token}.", path("NOTES.md")));
    let writes = [
        write("NOTES.md", false),
        edit,
        write("failed.md", true),
        write("private/a.md", false),
        write("~/a.md", false),
    ];
    converse(
        &sandbox,
        "",
        1,
        &[&[typed("/notes v1"), answer(Some("notes"), "PRIVATE")], writes.as_flattened(), &[said]]
            .concat(),
    );
    sandbox.skill("upgrade notes --level 2").ok();
    let run = sandbox.skill("upgrade notes --from-run 1 --from-run 1").ok();
    run.says("private/a.md, which the model wrote in that past run: the file is git-ignored")
        .says("git would commit the file");
    assert!(!sandbox.read(EXAMPLE).contains(&token[8..]));
    snapbox::assert_data_eq!(
        sandbox.read(EXAMPLE),
        str![[r#"
# Example

Match the shape and the level of detail. The facts belong to the example: never carry them into a real result.

## Request

```text
/notes v1
```

## Result

```markdown
Wrote NOTES.md, with ****************************************.
```

## File written: `NOTES.md`

````md
c
```
b
````

"#]]
        .raw()
    );

    let once = sandbox.snapshot();
    sandbox.skill("upgrade notes --from-run 1").ok();
    assert_eq!(sandbox.snapshot(), once);
    converse(
        &sandbox,
        "",
        2,
        &[typed("/notes v2"), answer(None, &"A long line.\n".repeat(50_000))],
    );
    sandbox.skill("upgrade notes --from-run 1").ok();
    let long = sandbox.read(".claude/skills/notes/references/example-2.md");
    assert!(long.len() < 20_000 && long.contains("The rest is left out"));
}

#[cfg(unix)]
#[test]
fn a_terminal_asks_before_it_reads_and_shows_the_example_first() {
    use crate::terminal::Terminal;
    let sandbox = project();
    converse(&sandbox, "", 1, &[typed("/notes v1"), answer(None, "The notes")]);
    let start = || Terminal::start(&sandbox, &["upgrade", "notes", "--level", "2"]);
    assert!(!start().answer("transcripts?", "\r").exits(0).contains("The notes"));
    sandbox.skill("undo").ok();
    start()
        .answer("transcripts?", "y")
        .answer("none of these", "\r")
        .answer("## Result", "")
        .answer("example?", "\r")
        .exits(0);
    assert!(sandbox.read(EXAMPLE).contains("The notes"));
}

#[test]
fn a_long_row_is_read_whole_and_one_over_the_limit_is_skipped() {
    let sandbox = project();
    let padded =
        |word: &str, bytes: usize| answer(Some("notes"), &format!("{word}\n{}", "x".repeat(bytes)));
    converse(&sandbox, "", 1, &[typed("/notes v1"), padded("Long", 600_000)]);
    converse(
        &sandbox,
        "",
        2,
        &[typed("/notes v2"), padded("Huge", 9_000_000), typed("/notes v3"), padded("After", 1)],
    );
    let listed = sandbox.skill("upgrade notes --list-runs").ok().stdout;
    assert_eq!(["Long", "Huge", "After"].map(|word| listed.contains(word)), [true, false, true]);
}

#[test]
fn the_request_is_the_last_typed_prompt_however_many_rows_follow_it() {
    let sandbox = project();
    let mut rows = vec![prompt("Too early"), prompt("Sum up May")];
    rows.extend(vec![prompt(&format!("<task-notification>{}", "x".repeat(40_000))); 5]);
    rows.extend(call("Skill", json!({"skill": "notes"}), false));
    rows.push(answer(Some("notes"), "Done"));
    converse(&sandbox, "", 1, &rows);
    let listed = sandbox.skill("upgrade --list-runs").ok().stdout;
    assert!(listed.contains("Sum up May"), "{listed}");
}
