use crate::support::{Run, Sandbox};
use crate::terminal::{CTRL_C, DOWN, Terminal, UP};

/// Every question of a plain run, with the keys that take its default.
const QUESTIONS: [(&str, &str); 10] = [
    ("Name: ", "demo\r"),
    ("in a subagent", "\r"),
    ("What it does: ", "\r"),
    ("When to use it: ", "\r"),
    ("background knowledge", "\r"),
    ("batch work", "\r"),
    ("Arguments", "\r"),
    ("Step 1: ", "\r"),
    ("More options", "\r"),
    ("Write this skill?", "\r"),
];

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
    let shown = Terminal::start(&sandbox, &["new"])
        .answer("Name: ", "论文总结\r")
        .answer("in a subagent", "\r")
        .answer("What it does: ", "总结论文：it's #1\r")
        .answer("When to use it: ", "用户给出 PDF 时\r")
        .answer("background knowledge", &format!("{DOWN}{DOWN}{UP}\r"))
        .answer("batch work", &format!("{UP}\r"))
        .answer("node", &format!("{DOWN}\r"))
        .answer("Arguments", "paper，lang\r")
        .answer("Step 1: ", "读 $paper\r")
        .answer("Step 2", "-v 写摘要\r")
        .answer("Step 3", "\r")
        .answer("More options", "y")
        .answer("all my projects", &format!("{DOWN}\r"))
        .answer("need no prompt", "Read, Bash(git diff *)\r")
        .answer("Tools to forbid", "Edit\r")
        .answer("Run in a subagent", "y")
        .answer("Only for these files", "*.{pdf,tex} docs/**\r")
        .answer("Model (", "haiku\r")
        .answer("xhigh", &format!("{DOWN}\r"))
        .answer("Write this skill?", "y")
        .exits(0);
    let (_, line) = shown.trim_end().split_once("Same as skill ").unwrap();
    assert_eq!(
        line,
        "new 论文总结 --description '总结论文：it'\\''s #1' --when '用户给出 PDF 时' --invoke user --level 3 \
         --lang python --arg paper --arg lang --step '读 $paper' '--step=-v 写摘要' --allow 'Read, Bash(git diff *)' \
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
        .answer("cannot hold `;`", "npm test\r")
        .answer("all my projects", "\r")
        .answer("Write this skill?", "y")
        .exits(0);
    assert!(
        shown.ends_with("Same as skill new fix-bug --template fix-bug --set 'test_command=npm test' --yes\n"),
        "{shown}"
    );
}

#[test]
fn a_template_asks_what_set_leaves_open() {
    let (asked, unasked, template) = (Sandbox::new(), Sandbox::new(), crate::templates::version_1());
    let line = ["new", "demo", "--template", &template, "--set", "service=api"];
    Terminal::start(&asked, &line)
        .answer("live", &format!("{DOWN}\r"))
        .answer("Add notes?", "y")
        .answer("all my projects", "\r")
        .answer("Write this skill?", "y")
        .exits(0);
    unasked.run(&[line.as_slice(), &["--set=stage=live", "--set=notes=yes"]].concat()).ok();
    assert_eq!(asked.snapshot(), unasked.snapshot());
}

#[test]
fn a_bad_answer_is_explained_and_asked_again() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, &["new"]);
    terminal
        .answer("Name: ", "\r")
        .answer("a skill needs a name", "My Skill\r")
        .answer("try `my-skill`", "init\r")
        .answer("`/init` is a built-in command in Claude Code; try `init-skill`", "demo\r");
    answer_all(&mut terminal, &QUESTIONS[1..6])
        .answer("Arguments", "a a\r")
        .answer("two arguments are named `a`", "a\r");
    answer_all(&mut terminal, &QUESTIONS[7..]).exits(0);
    assert_eq!(sandbox.frontmatter(".claude/skills/demo/SKILL.md")["argument-hint"], "[a]");
}

#[test]
fn a_flag_skips_its_question() {
    let sandbox = Sandbox::new();
    let line = "new demo --description d --when w --invoke both --lang node --arg a --step s";
    let mut terminal = Terminal::start(&sandbox, &line.split(' ').collect::<Vec<_>>());
    answer_all(&mut terminal, &QUESTIONS[8..]).exits(0);
    assert!(sandbox.has(".claude/skills/demo/scripts/run.mjs"));
}

#[test]
fn yes_asks_nothing_and_a_refused_name_comes_before_any_question() {
    let sandbox = Sandbox::new();
    assert!(Terminal::start(&sandbox, &["new", "demo", "--yes"]).exits(0).starts_with("     Created "));
    assert!(Terminal::start(&sandbox, &["new", "demo"]).exits(1).starts_with("error: `demo` already exists"));
}

#[test]
fn ctrl_c_at_any_question_leaves_nothing() {
    for (index, (question, _)) in QUESTIONS.iter().enumerate() {
        let sandbox = Sandbox::new();
        let before = sandbox.snapshot();
        answer_all(&mut Terminal::start(&sandbox, &["new"]), &QUESTIONS[..index]).answer(question, CTRL_C).exits(130);
        assert_eq!(sandbox.snapshot(), before, "{question}");
    }
}

#[test]
fn declining_writes_nothing_and_keeps_the_answers() {
    let sandbox = Sandbox::new();
    let before = sandbox.snapshot();
    let mut terminal = Terminal::start(&sandbox, &["new"]);
    let shown = answer_all(&mut terminal, &QUESTIONS[..9]).answer("Write this skill?", "n").exits(1);
    assert!(shown.contains("      Create .claude/skills/demo/SKILL.md\n"), "{shown}");
    assert!(shown.ends_with("   Cancelled nothing was written\n     Same as skill new demo --yes\n"), "{shown}");
    assert_eq!(sandbox.snapshot(), before);
}
