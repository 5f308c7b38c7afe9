//! The book's reference is the CLI's own help, and every example in that help works.
#![cfg(unix)]

use std::path::Path;

use clap::CommandFactory;
use skill_scaffold::check::{Group, Rule};
use skill_scaffold::cli::Cli;
use skill_scaffold::plan::HoldKind;

use crate::book::{repository, run_line};
use crate::support::assert_current;
use crate::support::{Run, Sandbox, page};

/// Each command line, with its help at 80 columns.
fn helps() -> Vec<(String, String)> {
    let names: Vec<String> =
        Cli::command().get_subcommands().map(|it| format!("skill {}", it.get_name())).collect();
    let help = |name: String| {
        let mut command =
            Sandbox::new().command(&name.split(' ').skip(1).chain(["--help"]).collect::<Vec<_>>());
        command.env("COLUMNS", "80").current_dir("/");
        (name, Run::of(command).ok().stdout)
    };
    ["skill".to_owned()].into_iter().chain(names).map(help).collect()
}

#[test]
fn the_reference_is_the_help() {
    let sections =
        helps().into_iter().map(|(name, help)| format!("\n## {name}\n\n```text\n{help}```\n"));
    let top = "# Command reference\n\nThis is what `--help` prints. `SNAPSHOTS=overwrite cargo test` writes this page.\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("book/src/reference.md");
    assert_current(&path, top.to_owned() + &sections.collect::<String>());
}

#[test]
fn the_rules_page_is_the_explanations() {
    let mut page = "# Rules

An **error** certainly fails or misbehaves in Claude Code 2.1.358. A **warning** probably does. **Advice** is true but
harmless, and is shown with `--advice`. Each rule below shows its highest level. When a finding is less certain, it is
reported at a lower level.

Some rules have a fix. `skill check --fix` applies the **safe** fixes. An **unsafe** fix changes how the skill behaves,
so it needs `--fix --unsafe`.

`skill check --explain RULE` prints a rule's section.
`SNAPSHOTS=overwrite cargo test` writes this page.
"
    .to_owned();
    let mut all: Vec<Rule> = Rule::all().collect();
    all.sort_by_key(|rule| rule.group() as u8);
    for rules in all.chunk_by(|a, b| a.group() == b.group()) {
        page += &match rules[0].group() {
            Group::Agents => "\n## Other agents\n\nThese apply with `--agent`.\n".into(),
            Group::Standard => {
                "\n## The standard\n\nThese apply under `--profile standard` and `--profile upload`.\n".into()
            }
            group => format!("\n## {group:?}\n"),
        };
        page.extend(rules.iter().map(|rule| {
            format!("\n### {}\n\n{}\n\n{}", rule.name(), rule.explanation(), rule.example())
        }));
    }
    assert_current(&Path::new(env!("CARGO_MANIFEST_DIR")).join("book/src/rules.md"), page);
}

#[test]
fn the_page_of_hold_codes_is_the_explanations() {
    let top = "# Hold codes\n\nWhy a command is [held](held.md), and what you can do. `skill check --explain CODE` prints one section.\n";
    let sections = HoldKind::ALL
        .iter()
        .map(|kind| format!("\n## {}\n\n{}\n", kind.code(), kind.explanation()));
    let page = top.to_owned() + &sections.collect::<String>();
    assert_current(&Path::new(env!("CARGO_MANIFEST_DIR")).join("book/src/hold-codes.md"), page);
}

/// All that the examples name.
fn furnished() -> Sandbox {
    let sandbox = repository();
    let described = |name: &str| {
        page(&format!("name: {name}\ndescription: Does it. Use when asked."), "Do it.")
    };
    sandbox.write(".claude/commands/audit.md", "Audit.");
    sandbox.write(".claude/commands/review.md", "Review.");
    sandbox.write(".cursor/commands/tidy.md", "Tidy.");
    sandbox.write(".agents/skills/notes/SKILL.md", described("notes"));
    sandbox.write("skills/pdf-forms/SKILL.md", described("pdf-forms"));
    sandbox.write("CLAUDE.md", "## Making a release\n\n1. Build it.\n2. Tag it.\n");
    sandbox.write("check.py", "print(1)");
    sandbox.write(".claude/skills/pdf-forms/SKILL.md", described("pdf-forms"));
    sandbox.write("~/.claude/skills/standup/SKILL.md", described("standup"));
    sandbox.skill("new release").ok();
    sandbox
}

#[test]
fn every_example_works_and_fits_on_its_line() {
    for (name, help) in helps() {
        let examples =
            help.split_once("Examples:\n").unwrap_or_else(|| panic!("`{name}` has no examples")).1;
        for example in examples.lines() {
            assert!(
                example.starts_with(&format!("  {name} ")),
                "this wraps at 80 columns:\n{examples}"
            );
            let (line, sandbox) = (example.trim().split("   ").next().unwrap(), furnished());
            let code = match line {
                "skill migrate --check" => 1,
                // Without a terminal these can ask nothing.
                "skill new" | "skill upgrade release" => 2,
                // There is no client here, and there are no prompts.
                "skill test" | "skill test deploy" => 2,
                // The sandbox has no commit.
                "skill check --strict --since main" => 2,
                "skill test release --live" => 1,
                _ => 0,
            };
            let run = run_line(&sandbox, line);
            assert_eq!(run.code, code, "{line}\n{}", run.stdout);
        }
    }
}

#[test]
fn completions_know_the_commands_and_their_values() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Sandbox::new().skill(&format!("completions {shell}")).ok().stdout;
        assert!(script.contains("migrate") && script.contains("dry-run"), "{shell}");
        assert!(shell == "powershell" || script.contains("cut-value"), "{shell}");
    }
    let line = "skill completions bash > c.bash; bash -c '. ./c.bash; COMP_WORDS=(skill migrate --from ge); \
                COMP_CWORD=3; _skill skill ge --from; echo $COMPREPLY'";
    assert_eq!(run_line(&Sandbox::new(), line).stdout, "gemini\n");
}
