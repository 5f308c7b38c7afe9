use crate::support::{Run, Sandbox};
use crate::terminal::{CTRL_C, DOWN, Terminal, UP};

const QUESTIONS: [(&str, &str); 10] = [
    ("Name: ", "demo\r"),
    ("What it does: ", "\r"),
    ("When to use it: ", "\r"),
    ("Step 1: ", "\r"),
    ("only the steps", "\r"),
    ("Not for 1: ", "\r"),
    ("Excuse 1: ", "\r"),
    ("Red flag 1: ", "\r"),
    ("Check 1: ", "\r"),
    ("Cancel", "\r"),
];

/// Empties the line.
const CTRL_U: &str = "\x15";

/// From the page, opens the `row` of the first or second `menu`.
fn go_back(terminal: &mut Terminal, menu: usize, row: usize) -> &mut Terminal {
    terminal
        .answer("Write this skill", &format!("{}\r", DOWN.repeat(menu)))
        .answer("Back to the preview", &format!("{}\r", DOWN.repeat(row)))
}

fn answer_all<'a>(terminal: &'a mut Terminal, questions: &[(&str, &str)]) -> &'a mut Terminal {
    questions.iter().fold(terminal, |terminal, (question, keys)| terminal.answer(question, keys))
}

#[test]
fn enter_all_the_way_makes_what_no_terminal_makes() {
    let (asked, unasked) = (Sandbox::new(), Sandbox::new());
    let shown = answer_all(&mut Terminal::start(&asked, &["new"]), &QUESTIONS).exits(0);
    assert!(shown.ends_with("     Same as skill new demo --yes\n"), "{shown}");
    unasked.skill("new demo").ok();
    assert_eq!(asked.snapshot(), unasked.snapshot());
}

#[test]
fn every_answer_arrives_and_the_printed_command_repeats_them() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, &["new"]);
    terminal
        .answer("Name: ", "论文总结\r")
        .answer("What it does: ", "总结论文：it's #1\r")
        .answer("When to use it: ", "用户给出 PDF 时候\x7f\r")
        .answer("Step 1: ", "读 $paper\r")
        .answer("Step 2", "-v 写摘要\r")
        .answer("Step 3", "\r")
        .answer("A step uses `$paper`", "y")
        .answer("only the steps", "\r")
        .answer("Not for 1: ", "翻译\r")
        .answer("Not for 2", "\r")
        .answer("Excuse 1: ", "太长＝分段读\r")
        .answer("Excuse 2", "\r")
        .answer("Red flag 1: ", "编造\r")
        .answer("Red flag 2", "\r")
        .answer("Check 1: ", "有出处\r")
        .answer("Check 2", "\r");
    let next = format!("{DOWN}\r");
    go_back(&mut terminal, 2, 0).answer("background knowledge", &next);
    go_back(&mut terminal, 2, 1).answer("batch work", &format!("{UP}\r")).answer("node", &next);
    for (row, (question, keys)) in [
        ("Argument names (", "，lang\r"),
        ("all my projects", &next),
        ("allow without asking", "Read, Bash(git diff *)\r"),
        ("Tools to forbid", "Edit\r"),
        ("Run in a subagent", "y"),
        ("only for these files", "*.{pdf,tex} docs/**\r"),
        ("Model (", "haiku\r"),
        ("xhigh", &next),
    ]
    .into_iter()
    .enumerate()
    {
        go_back(&mut terminal, 2, row + 2).answer(question, keys);
    }
    let shown = terminal.answer("Write this skill", "\r").exits(0);
    let (_, line) = shown.trim_end().split_once("Same as skill ").unwrap();
    assert_eq!(
        line,
        "new 论文总结 --description '总结论文：it'\\''s #1' --when '用户给出 PDF 时' --invoke user --level 3 \
         --lang python --arg paper --arg lang --step '读 $paper' '--step=-v 写摘要' --not-for 翻译 \
         --excuse 太长=分段读 --red-flag 编造 --verify 有出处 --allow 'Read, Bash(git diff *)' \
         --disallow Edit --paths '*.{pdf,tex}' --paths 'docs/**' --model haiku --effort low --fork --yes --global"
    );
    assert!(sandbox.has("~/.claude/skills/论文总结/scripts/run.py"));

    let again = Sandbox::new();
    let mut shell = again.program("sh");
    shell.args(["-c", &format!("\"$0\" {line}"), env!("CARGO_BIN_EXE_skill")]);
    Run::of(shell).ok();
    assert_eq!(again.snapshot(), sandbox.snapshot());
}

#[test]
fn a_template_with_the_skills_name_is_offered_first() {
    let shown = Terminal::start(&Sandbox::new(), &["new", "fix-bug"])
        .answer("in a subagent", "\r")
        .answer("runs the tests", "a; b\r")
        .answer("cannot contain `;`", "")
        .answer("a; b", &format!("{CTRL_U}npm test\r"))
        .answer("all my projects", "\r")
        .answer("Write this skill", "\r")
        .exits(0);
    assert!(
        shown.ends_with(
            "Same as skill new fix-bug --template fix-bug --set 'test_command=npm test' --yes\n"
        ),
        "{shown}"
    );
}

#[test]
fn a_template_asks_what_set_leaves_open() {
    let (asked, unasked, template) =
        (Sandbox::new(), Sandbox::new(), crate::templates::version_1());
    let line = ["new", "demo", "--template", &template, "--set", "service=api"];
    Terminal::start(&asked, &line)
        .answer("live", &format!("{DOWN}\r"))
        .answer("Add notes?", "y")
        .answer("all my projects", "\r")
        .answer("Write this skill", "\r")
        .exits(0);
    unasked.run(&[line.as_slice(), &["--set=stage=live", "--set=notes=yes"]].concat()).ok();
    assert_eq!(asked.snapshot(), unasked.snapshot());
}

#[test]
fn a_refused_answer_is_explained_and_kept() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, &["new"]);
    terminal
        .answer("Name: ", "\r")
        .answer("a skill needs a name", "")
        .answer("Name: ", "init\r")
        .answer("`init-skill`", "")
        .answer("Name: init", "ial\r");
    answer_all(&mut terminal, &QUESTIONS[1..6])
        .answer("Excuse 1: ", "Too small\r")
        .answer("write `EXCUSE=ANSWER`", "")
        .answer("Excuse 1: Too small", " = Do it\r")
        .answer("Excuse 2", "\r");
    answer_all(&mut terminal, &QUESTIONS[7..]).exits(0);
    assert!(sandbox.read(".claude/skills/initial/SKILL.md").contains("| \"Too small\" | Do it |"));
}

#[test]
fn the_editor_takes_a_whole_list_and_an_earlier_answer_can_be_changed() {
    let sandbox = Sandbox::with(&[(
        "edit.sh",
        r#"printf ' it.\n2. Sweep:\n   - the floor\n- Dust.\n' >> "$1""#,
    )]);
    let mut command = sandbox.command(&[
        "new",
        "demo",
        "--template",
        "minimal",
        "-d",
        "Tidies",
        "--when",
        "Asked",
    ]);
    command.env_remove("VISUAL").env("EDITOR", "sh edit.sh");
    let mut terminal = Terminal::of(command);
    terminal.answer("Step 1: ", "Sort :e\r").answer("Step 4", "\r");
    go_back(&mut terminal, 1, 1)
        .answer("What it does: Tidies", " up.\r")
        .answer("Write this skill", "\r")
        .exits(0);
    let text = sandbox.read(".claude/skills/demo/SKILL.md");
    assert!(
        text.ends_with("Tidies up.\nwhen_to_use: Asked\n---\n\n1. Sort it.\n2. Sweep:\n   - the floor\n3. Dust.\n"),
        "{text}"
    );
}

#[test]
fn a_flag_skips_its_question() {
    let sandbox = Sandbox::new();
    let line = "new demo --description d --when w --invoke both --lang node --arg a --step s";
    let mut terminal = Terminal::start(&sandbox, &line.split(' ').collect::<Vec<_>>());
    answer_all(&mut terminal, &QUESTIONS[4..]).exits(0);
    assert!(sandbox.has(".claude/skills/demo/scripts/run.mjs"));
}

#[test]
fn yes_asks_nothing_and_a_refused_name_comes_before_any_question() {
    let sandbox = Sandbox::new();
    let shown = Terminal::start(&sandbox, &["new", "demo", "--yes"]).exits(0);
    // On a slow machine a line of progress comes first, and is wiped.
    assert!(shown.rsplit('\r').next().unwrap().starts_with("     Created "), "{shown}");
    assert!(
        Terminal::start(&sandbox, &["new", "demo"])
            .exits(1)
            .starts_with("error: `demo` already exists")
    );
}

#[test]
fn ctrl_c_at_any_question_leaves_nothing() {
    for (index, (question, _)) in QUESTIONS.iter().enumerate() {
        let sandbox = Sandbox::new();
        let before = sandbox.snapshot();
        answer_all(&mut Terminal::start(&sandbox, &["new"]), &QUESTIONS[..index])
            .answer(question, CTRL_C)
            .exits(130);
        assert_eq!(sandbox.snapshot(), before, "{question}");
    }
}

#[test]
fn declining_writes_nothing_and_keeps_the_answers() {
    let sandbox = Sandbox::new();
    let before = sandbox.snapshot();
    let mut terminal = Terminal::start(&sandbox, &["new"]);
    let shown =
        answer_all(&mut terminal, &QUESTIONS[..9]).answer("Cancel", &format!("{UP}\r")).exits(1);
    assert!(shown.contains("      Create .claude/skills/demo/SKILL.md\n"), "{shown}");
    assert!(
        shown.ends_with("   Cancelled nothing was written\n     Same as skill new demo --yes\n"),
        "{shown}"
    );
    assert_eq!(sandbox.snapshot(), before);
}
