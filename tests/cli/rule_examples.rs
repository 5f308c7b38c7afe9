//! Each lint rule reports its bad example, and nothing reports its good one.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use skill_scaffold::check::Rule;

use crate::support::{Run, Sandbox};

/// Writes each block that follows a path, and runs each other block.
fn built(example: &str) -> Sandbox {
    let sandbox = Sandbox::repository(&[]);
    sandbox.link("~/bin/skill", env!("CARGO_BIN_EXE_skill"));
    let run = |script: &str| {
        let mut shell = sandbox.program("sh");
        shell.args(["-ec", &format!("PATH=$HOME/bin:$PATH\n{script}")]);
        Run::of(shell).ok();
    };
    run("mkdir .claude");
    let mut path = None;
    for (event, span) in Parser::new(example).into_offset_iter() {
        let text = example[span].trim_end();
        match event {
            Event::End(TagEnd::Paragraph) => {
                path = text
                    .strip_prefix('`')
                    .and_then(|rest| rest.strip_suffix('`'))
                    .filter(|path| !path.contains('`'));
            }
            Event::Start(Tag::CodeBlock(_)) => {
                let content = &text[text.find('\n').unwrap() + 1..=text.rfind('\n').unwrap()];
                match path.take() {
                    Some(path) => sandbox.write(path, content),
                    None => run(content),
                }
            }
            _ => {}
        }
    }
    sandbox
}

#[test]
fn every_example_shows_its_rule() {
    for rule in Rule::all() {
        let (code, (bad, good)) =
            (rule.name(), rule.example().split_once("\nGood:").unwrap_or_default());
        let flags = bad
            .lines()
            .next()
            .unwrap()
            .split('`')
            .nth(1)
            .map(|flags| format!(" {flags}"))
            .unwrap_or_default();
        let findings = |half: &str| {
            let report = built(half).skill(&format!("check --advice --format json{flags}")).json();
            report["findings"].as_array().unwrap().clone()
        };
        assert!(findings(bad).iter().any(|finding| finding["code"] == code), "{code}");
        for finding in findings(good) {
            assert!(
                finding["code"] != code && finding["severity"] == "advice",
                "{code}: {finding}"
            );
        }
    }
}
