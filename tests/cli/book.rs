//! The manual's `console` examples are run, and must show what the binary prints.
//!
//! Each page starts in a repository of its own with two commands. A block that follows `<!-- write PATH -->` is written
//! there, and one that follows `<!-- answer REQUEST -->` becomes a past run. `SNAPSHOTS=overwrite cargo test` brings the pages up to date.
#![cfg(unix)]

use std::path::Path;

use crate::support::{Run, Sandbox, assert_current, page};
use crate::upgrade_runs::{answer, converse, typed};

pub fn repository() -> Sandbox {
    Sandbox::with(&[
        (
            ".claude/commands/deploy.md",
            &page("description: Deploy the current branch", "1. Run the tests.\n2. Deploy to $0."),
        ),
        (".claude/commands/git/commit.md", "Commit the staged changes.\n"),
        ("CLAUDE.md", "Before /git:commit, read .claude/commands/deploy.md.\n"),
    ])
}

/// Runs `line` in a shell, with stderr joined to stdout.
pub fn run_line(sandbox: &Sandbox, line: &str) -> Run {
    // A function, so that no other program of that name can be reached.
    let script = format!("skill() {{ \"$0\" \"$@\"; }}; exec 2>&1; {line}");
    let mut shell = sandbox.program("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_skill")]);
    Run::of(shell)
}

fn transcript(sandbox: &Sandbox, block: &str) -> String {
    let (mut shown, mut lines) = (String::new(), block.lines());
    while let Some(first) = lines.find(|line| line.starts_with("$ ")) {
        let mut command = first.to_owned();
        while command.ends_with('\\') {
            command = format!("{command}\n{}", lines.next().unwrap());
        }
        let run = run_line(sandbox, &command[2..]);
        assert!(run.code < 2, "{command}\n{}", run.stdout);
        shown += &format!("{command}\n{}", run.stdout);
    }
    shown
}

fn with_fresh_output(text: &str) -> String {
    let (sandbox, mut fresh) = (repository(), String::new());
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        let directive = |verb: &str| {
            let comment =
                fresh.trim_end().lines().last()?.strip_prefix("<!-- ")?.strip_suffix(" -->")?;
            Some(comment.strip_prefix(verb)?.to_owned())
        };
        let (target, request) = (directive("write "), directive("answer "));
        fresh += line;
        if let Some(fence) = ["````", "```"].into_iter().find(|fence| line.starts_with(fence)) {
            let block: String =
                lines.by_ref().take_while(|line| line.trim_end() != fence).collect();
            target.inspect(|path| sandbox.write(path, &block));
            request.inspect(|request| {
                converse(&sandbox, "", 2, &[typed(request), answer(None, &block)])
            });
            fresh += &if line.trim_end().ends_with("```console") {
                transcript(&sandbox, &block)
            } else {
                block
            };
            fresh += &format!("{fence}\n");
        }
    }
    fresh
}

#[test]
fn every_example_shows_real_output() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = skill_scaffold::files::Tree::DISK.descendants(&root.join("book/src")).unwrap();
    for path in pages.into_iter().filter(|path| path.is_file()).chain([root.join("README.md")]) {
        assert_current(&path, with_fresh_output(&std::fs::read_to_string(&path).unwrap()));
    }
}

#[test]
fn the_readmes_picture_shows_real_output() {
    let (sandbox, mut shown) = (repository(), String::new());
    for line in ["skill migrate", "skill upgrade deploy --level 2", "skill new triage --yes"] {
        let output = run_line(&sandbox, &format!("{line} --color always")).ok().stdout;
        shown += &format!("$ {line}\n{output}");
    }
    let picture = anstyle_svg::Term::new().render_svg(&shown);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("book/src/demo.svg");
    let stored = snapbox::Data::read_from(&path, Some(snapbox::data::DataFormat::Text));
    snapbox::assert_data_eq!(picture, stored.raw());
}
