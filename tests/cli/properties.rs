//! Properties that hold on generated trees and texts. The seed is fixed; `PROPTEST_CASES` asks for more cases.
#![cfg(unix)]

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use skill_scaffold::skill::editor::{Editor, strict};
use skill_scaffold::syntax::frontmatter::Frontmatter;

use crate::support::{Run, Sandbox, Snapshot};

fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

const NAMES: &[&str] = &[
    "a",
    "A",
    "b",
    "a-b",
    "a/b",
    "ns/c",
    "提交",
    "my notes",
    "build",
    "README",
    "_part",
    "synced",
    "pack/SKILL",
];

const LINES: &[&str] = &[
    "description: Plain",
    "description: Use when: x #1",
    "description: \"Quoted\" then more",
    "argument-hint: [a] [b]",
    "name: b",
    "paths: src/**",
    "# a comment",
    "allowed-tools:\n  - Read",
];

const SENTENCES: &[&str] = &[
    "Do $ARGUMENTS.",
    "See [b](b.md) and [c](ns/c.md#x).",
    "Read `.claude/commands/a.md` or .claude/commands/提交.md",
    "Then /a or /ns:c.",
    "[top](../../README.md) [all](.claude/commands/)",
    "",
];

fn text() -> impl Strategy<Value = String> {
    let parts = |options, most| {
        prop::collection::vec(select(options), 0..most).prop_map(|parts| parts.join("\n"))
    };
    (
        parts(LINES, 4),
        parts(SENTENCES, 4),
        select(&["", "\u{feff}"][..]),
        select(&["\n", "\r\n"][..]),
    )
        .prop_map(|(yaml, body, mark, newline)| {
            let frontmatter = if yaml.is_empty() { yaml } else { format!("---\n{yaml}\n---\n") };
            format!("{mark}{frontmatter}{body}").replace('\n', newline)
        })
}

fn file() -> impl Strategy<Value = (String, String)> {
    let settings = r#"{"permissions": {"deny": ["Skill(ns:c)", "Skill(a *)"]}, "skillOverrides": {"a:b": "off"}}"#;
    let fixed = [
        (".gitignore", "build/\nb.md"),
        (".claude/settings.json", settings),
        ("run.sh", "cat .claude/commands/b.md"),
    ];
    prop_oneof![
        6 => (select(NAMES).prop_map(|name| format!(".claude/commands/{name}.md")), text()),
        1 => (select(&NAMES[..4]).prop_map(|name| format!(".claude/skills/{name}/SKILL.md")), text()),
        2 => (select(&["README.md", "docs/guide.md"][..]).prop_map(String::from), text()),
        2 => select(fixed.to_vec()).prop_map(|(path, text)| (path.to_owned(), text.to_owned())),
    ]
}

fn tree() -> impl Strategy<Value = Vec<(String, String)>> {
    prop::collection::vec(file(), 1..10)
}

fn grow(tree: &[(String, String)]) -> Sandbox {
    let sandbox = Sandbox::new();
    tree.iter().for_each(|(path, text)| sandbox.write(path, text));
    sandbox
}

const MIGRATIONS: &[&str] =
    &["migrate", "migrate --repair", "migrate --keep", "migrate --portable --repair"];

fn operation() -> impl Strategy<Value = &'static str> {
    let others = [
        "new fresh --level 3",
        "rename a z",
        "rename ns:c c",
        "upgrade a --level 3",
        "migrate --rename a=z",
    ];
    prop_oneof![select(MIGRATIONS), select(others.to_vec())]
}

/// A diff does not speak of folders.
fn files(mut snapshot: Snapshot, sandbox: &Sandbox) -> Snapshot {
    snapshot.retain(|path, _| !sandbox.project.parent().unwrap().join(path).is_dir());
    snapshot
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn undo_after_any_operations_is_the_identity(tree in tree(), lines in prop::collection::vec(operation(), 1..4)) {
        let sandbox = grow(&tree);
        let mut states = vec![sandbox.snapshot()];
        for line in lines {
            let run = sandbox.skill(line);
            prop_assert!(run.code < 2, "{line}: {}", run.stderr);
            states.push(sandbox.snapshot());
        }
        states.dedup();
        for state in states.iter().rev().skip(1) {
            sandbox.skill("undo").ok();
            prop_assert_eq!(&sandbox.snapshot(), state);
        }
        sandbox.skill("undo").exits(1);
    }

    #[test]
    fn a_second_migration_changes_nothing(tree in tree(), line in select(MIGRATIONS)) {
        let sandbox = grow(&tree);
        let (code, once) = (sandbox.skill(line).code, sandbox.snapshot());
        sandbox.skill(line).exits(code);
        prop_assert_eq!(sandbox.snapshot(), once);
    }

    #[test]
    fn a_dry_runs_diff_is_what_the_real_run_does(tree in tree(), line in operation()) {
        let (real, patched) = (grow(&tree), grow(&tree));
        let Run { stdout: diff, stderr, .. } = patched.skill(&format!("{line} --diff"));
        patched.write("~/patch", &diff);
        let mut git = patched.program("git");
        git.args(["apply", "--allow-empty", "--whitespace=nowarn", "../home/patch"]);
        if stderr.contains("cannot be used with `git apply`") {
            prop_assert_eq!(Run::of(git).code, 1, "a diff that leaves text out must not apply");
            return Ok(());
        }
        Run::of(git).ok();
        real.skill(line);
        real.write("~/patch", &diff);
        prop_assert_eq!(files(patched.snapshot(), &patched), files(real.snapshot(), &real));
    }
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = [
        "---", ": ", " #", "\"", "'", "\\", "\n", "\r", "\t", " ", "no", "1", ".", "e", "~", "[",
        "{", "- ", "字", "\u{85}",
    ];
    let piece = prop_oneof![
        select(pieces.to_vec()).prop_map(String::from),
        any::<char>().prop_map(String::from),
        "[a-z:|>&*!%@`]"
    ];
    prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat())
}

fn second_reading(page: &str) -> serde_yaml::Value {
    let block = Frontmatter::parse(page).block.unwrap();
    serde_yaml::from_str(&page[block]).unwrap_or_else(|error| panic!("{error} in {page:?}"))
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_text_that_we_put_in_frontmatter_reads_back_the_same(text in awkward_text()) {
        let mut editor = Editor::new("---\nmodel: haiku\n---\nBody");
        editor.set("description", &text);
        let page = editor.finish().unwrap();
        prop_assert_eq!(second_reading(&page)["description"].as_str().map(String::from), Some(text));
    }

    #[test]
    fn whatever_the_client_can_read_becomes_yaml_that_others_can(text in awkward_text()) {
        let loose = format!("---\nowner: {}\nmodel: haiku\n---\nBody", text.replace(['\n', '\r'], ""));
        if let (Some(page), Some(value)) = (strict(&loose), Frontmatter::parse(&loose).get("owner").and_then(|it| it.as_text())) {
            prop_assert_eq!(second_reading(&page)["owner"].as_str().map(String::from), Some(value.to_owned()));
        }
    }
}
