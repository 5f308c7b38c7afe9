//! `skill upgrade --split`, `--section` and `--sections`.

use snapbox::{IntoData, str};

use crate::support::{Sandbox, page};

pub const PAGE: &str = ".claude/skills/demo/SKILL.md";
const LINKED: &str = r#"# Demo

See [usage](#usage), [the other](#usage-1), [a mark](SKILL.md#mark), [the spec][spec] and a note[^n].

## API reference

Back to [the top](#demo), on to [usage](#usage), [errors](#错误) and [the page](SKILL.md).
![logo](./assets/logo.svg) [old](references/old.md#x) [rules](../../../RULES.md) [dead](url) [home][]

### Usage

<a id="mark"></a>
`[code](#demo)`
ROWS
### Limits

[spec]: assets/logo.svg "Spec"
[^n]: From [home][].

---

## Usage

[home]: references/old.md

## Troubleshooting

### 错误

ROWS"#;

/// `text` with 50 lines for each `ROWS`.
pub fn long(text: &str) -> String {
    text.replace("ROWS", &"row\n".repeat(50))
}

fn linked_skill(text: &str) -> Sandbox {
    Sandbox::with(&[
        (PAGE, text),
        (".claude/skills/demo/assets/logo.svg", ""),
        (
            ".claude/skills/demo/references/old.md",
            "[a](../SKILL.md#limits) [b](../SKILL.md#usage-1) [c](#limits)\n",
        ),
        (
            ".claude/skills/demo/references/Troubleshooting.md",
            "[a](../SKILL.md#%E9%94%99%E8%AF%AF)\n",
        ),
        ("RULES.md", ""),
    ])
}

#[test]
fn links_anchors_and_definitions_follow_in_both_directions() {
    let sandbox = linked_skill(&long(LINKED));
    let before = sandbox.snapshot();
    sandbox.skill("upgrade --split --section Troubleshooting").ok().stderr_is(str![[r#"
       Moved "API reference" (64 lines) -> .claude/skills/demo/references/api-reference.md
       Moved "Troubleshooting" (54 lines) -> .claude/skills/demo/references/troubleshooting-2.md
     Updated .claude/skills/demo/references/Troubleshooting.md (1 link)
     Updated .claude/skills/demo/references/old.md (2 links)
     Updated .claude/skills/demo/SKILL.md (129 -> 24 lines)
   Estimated 228 -> 196 tokens read on every use, 201 read only if needed
note: this file has no `description`
 --> .claude/skills/demo/SKILL.md
  = note: Claude Code shows the body's first line instead, in the `/` menu and to the model
  = help: add `description:`, saying what the skill does and when to use it
    Finished /demo upgraded; `skill undo` reverts this

"#]]);
    let files =
        ["../SKILL", "api-reference", "troubleshooting-2", "old", "Troubleshooting"].map(|name| {
            sandbox
                .read(&format!(".claude/skills/demo/references/{name}.md"))
                .replace(&long("ROWS"), "ROWS\n")
        });
    snapbox::assert_data_eq!(files.join("=====\n"), str![[r##"
# Demo

See [usage](references/api-reference.md#usage), [the other](#usage), [a mark](references/api-reference.md#mark), [the spec][spec] and a note[^n].

## API reference

Back to [the top](#demo), on to [usage](references/api-reference.md#usage), [errors](references/troubleshooting-2.md#错误) and [the page](SKILL.md).
![logo](./assets/logo.svg) [old](references/old.md#x) [rules](../../../RULES.md) [dead](url) [home][]

Read [references/api-reference.md](references/api-reference.md) when you need the API reference. The file includes: Limits.

[spec]: assets/logo.svg "Spec"

[^n]: From [home][].

---

## Usage

[home]: references/old.md

## Troubleshooting

When something goes wrong or is unclear, read [references/troubleshooting-2.md](references/troubleshooting-2.md).
=====
## API reference

Back to [the top](../SKILL.md#demo), on to [usage](#usage), [errors](troubleshooting-2.md#错误) and [the page](../SKILL.md).
![logo](../assets/logo.svg) [old](old.md#x) [rules](../../../../RULES.md) [dead](url) [home][]

### Usage

<a id="mark"></a>
`[code](#demo)`
ROWS

### Limits

[spec]: ../assets/logo.svg "Spec"
[^n]: From [home][].

[home]: old.md
=====
## Troubleshooting

### 错误

ROWS
=====
[a](api-reference.md#limits) [b](../SKILL.md#usage) [c](#limits)
=====
[a](troubleshooting-2.md#%E9%94%99%E8%AF%AF)

"##]].raw());
    let split = sandbox.snapshot();
    sandbox.skill("upgrade --split").ok().stderr_is("    Finished /demo has nothing to split\n");
    sandbox
        .skill("upgrade --section troubleshooting --section Limits")
        .ok()
        .says("/demo already has the requested upgrade");
    assert_eq!(sandbox.snapshot(), split);
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn crlf_and_a_byte_order_mark_give_the_same_result() {
    let crlf = |text: &str| text.replace('\n', "\r\n");
    let (clean, saved) =
        (linked_skill(&long(LINKED)), linked_skill(&format!("\u{feff}{}", crlf(&long(LINKED)))));
    clean.skill("upgrade --split --sections").ok();
    saved.skill("upgrade --split --sections").ok();
    assert_eq!(saved.read(PAGE), format!("\u{feff}{}", crlf(&clean.read(PAGE))));
    let moved = ".claude/skills/demo/references/api-reference.md";
    assert_eq!(saved.read(moved), crlf(&clean.read(moved)));
}

#[test]
fn what_must_stay_is_kept_and_cannot_be_picked() {
    let texts = [
        "$ARGUMENTS",
        "```sh\ngit show $1\n```",
        r"It costs \$5",
        "$topic",
        "!`date`",
        "${CLAUDE_SESSION_ID}",
        "Read @docs/a.md.",
        "Read @Makefile",
        "### Step 1",
        "### 验证",
        "<div>\n\n## Next\n\n</div>",
        "```\nopen",
    ];
    let said = texts.map(|text| {
        let text = page(
            "arguments: [topic]",
            &long(&format!("<details>\n\n## Reference\n\nROWS\n{text}\n")),
        );
        let sandbox = Sandbox::with(&[(PAGE, &text), ("Makefile", "")]);
        sandbox.skill("upgrade --section Reference").exits(1).says("`Reference` cannot move");
        let said = sandbox.skill("upgrade --split").ok().stderr;
        assert_eq!(sandbox.read(PAGE), text);
        said.lines().next().unwrap().to_owned()
    });
    snapbox::assert_data_eq!(
        said.join("\n"),
        str![[r#"
        Kept "Reference" (54 lines): `$ARGUMENTS` only works in SKILL.md
        Kept "Reference" (56 lines): `$1` only works in SKILL.md
        Kept "Reference" (54 lines): `\$5` only works in SKILL.md
        Kept "Reference" (54 lines): `$topic` only works in SKILL.md
        Kept "Reference" (54 lines): an injection only works in SKILL.md
        Kept "Reference" (54 lines): `${CLAUDE_SESSION_ID}` only works in SKILL.md
        Kept "Reference" (54 lines): `@docs/a.md.` only works in SKILL.md
        Kept "Reference" (54 lines): `@Makefile` only works in SKILL.md
        Kept "Reference" (54 lines): the section contains steps
        Kept "Reference" (54 lines): the section contains the skill's Verification section
        Kept "Reference" (54 lines): the section has only one end of a code fence, comment or tag pair
        Kept "Reference" (55 lines): the section has only one end of a code fence, comment or tag pair
"#]]
        .raw()
    );
}

#[test]
fn only_long_reference_material_moves_unasked() {
    let text = "# Demo\n## Process\n### Examples\nROWS## Rules\n```sh\nROWS```\n## Background\nROWS\
                ## Queries\n```sql\n@param @scope/name a@b.c $HOME ${1}\nROWS```\n## Setup\n1. Do:\n```sh\nROWS```\n\
                ## Tools\n$0\n### Example\nROWS## Glossary\nShort.\n";
    let sandbox = Sandbox::with(&[(PAGE, &long(text))]);
    sandbox.skill("upgrade --split --level 2").ok().stderr_is(str![[r#"
       Moved "Queries" (54 lines) -> .claude/skills/demo/references/queries.md
       Moved "Tools: Example" (51 lines) -> .claude/skills/demo/references/tools-example.md
        Kept "Rules" (53 lines): the section states rules
        Kept "Background" (51 lines): every use of the skill may need the section
        Kept "Setup" (54 lines): every use of the skill may need the section
        Kept "Tools" (53 lines): `$0` only works in SKILL.md
     Updated .claude/skills/demo/SKILL.md (320 -> 223 lines)
   Estimated 348 -> 283 tokens read on every use, 120 read only if needed
note: this file has no `description`
 --> .claude/skills/demo/SKILL.md
  = note: Claude Code shows the body's first line instead, in the `/` menu and to the model
  = help: add `description:`, saying what the skill does and when to use it
    Finished /demo from level 1 to 2; `skill undo` reverts this

"#]]);
    sandbox
        .run(&["upgrade", "--section", "## background", "--section", "Glossary"])
        .ok()
        .stderr_is(str![[r#"
       Moved "Background" (51 lines) -> .claude/skills/demo/references/background.md
       Moved "Glossary" (2 lines) -> .claude/skills/demo/references/glossary.md
     Updated .claude/skills/demo/SKILL.md (223 -> 179 lines)
   Estimated 283 -> 276 tokens read on every use, 59 read only if needed
note: this file has no `description`
 --> .claude/skills/demo/SKILL.md
  = note: Claude Code shows the body's first line instead, in the `/` menu and to the model
  = help: add `description:`, saying what the skill does and when to use it
    Finished /demo upgraded; `skill undo` reverts this

"#]]);
}

#[test]
fn a_heading_that_is_unknown_or_repeated_is_refused() {
    let sandbox = Sandbox::with(&[(PAGE, "# Demo\n## Notes\n## Notes\n## Workflow\n")]);
    let said = ["Note", "Notes", "Demo", "Workflow"]
        .map(|it| sandbox.run(&["upgrade", "--section", it]).exits(1).stderr);
    snapbox::assert_data_eq!(
        said.concat(),
        str![[r#"
error: there is no section called `Note`
 --> .claude/skills/demo/SKILL.md
  = help: sections that can move include `Notes`
error: 2 sections are called `Notes`
 --> .claude/skills/demo/SKILL.md:3:1
3 | ## Notes
  | ^^^^^^^^
  = help: give the section that you want to move a unique heading, and run the command again
error: the section `Demo` cannot move: the section is the skill's title
 --> .claude/skills/demo/SKILL.md:1:1
1 | # Demo
  | ^^^^^^
error: the section `Workflow` cannot move: the section contains steps
 --> .claude/skills/demo/SKILL.md:4:1
4 | ## Workflow
  | ^^^^^^^^^^^

"#]]
        .raw()
    );
}

#[test]
fn every_upgrade_of_a_command_is_one_operation() {
    let command = long(
        "Deploy.\n\n1. Go; see [flags](#flags).\n\n## Reference\n\n### Flags\n[r](../../../RULES.md)\nROWS",
    );
    let sandbox = Sandbox::with(&[
        (".claude/commands/a/b.md", &command),
        ("RULES.md", ""),
        ("reference.md", "Mine."),
        ("x.sh", ""),
    ]);
    let (before, line) =
        (sandbox.snapshot(), "upgrade a:b --split --sections --example reference.md --script x.sh");
    sandbox.skill(line).ok().stderr_is(str![[r#"
    Migrated /a:b -> .claude/skills/a-b
       Moved "Reference" (54 lines) -> .claude/skills/a-b/references/reference-2.md
       Added Overview, When to Use, Process, Common Rationalizations, Red Flags, Verification
     Created .claude/skills/a-b/references/reference.md
     Created .claude/skills/a-b/scripts/x.sh
     Updated .claude/skills/a-b/SKILL.md (63 -> 43 lines)
   Estimated 72 -> 343 tokens read on every use, 63 read only if needed
     Allowed Bash(bash "${CLAUDE_SKILL_DIR}/scripts/x.sh" *)
    Finished /a:b from level 1 to 3; `skill undo` reverts this
        Next fill in each TODO in SKILL.md

"#]]);
    snapbox::assert_data_eq!(sandbox.read(".claude/skills/a-b/SKILL.md"), str![[r#"
---
name: a:b
description: Deploy.
allowed-tools:
  - Bash(bash "${CLAUDE_SKILL_DIR}/scripts/x.sh" *)
---

## Overview

Deploy.

## When to Use

- TODO: name the situations that call for this skill, and what a user says in them.
- Not for: TODO: name the nearest request that this skill should leave alone.

## Process

1. Go; see [flags](references/reference-2.md#flags).
   - Before you start, read [references/reference.md](references/reference.md): it shows a request and the ideal result.
   - Run `bash "${CLAUDE_SKILL_DIR}/scripts/x.sh"` where it is needed; if it fails, report its message. TODO: say when, and with which arguments.

## Reference

Before you work on this topic, read [references/reference-2.md](references/reference-2.md). The file includes: Flags.

## Common Rationalizations

| Excuse | Answer |
|---|---|
| "This case is simple enough to skip a step." | Then the step will be quick. Do it. |
| "It looks right, so there is no need to check." | Wrong results look right too. Run the check and read its output. |
| TODO: the shortcut that is most tempting here. | TODO: what goes wrong when it is taken. |

## Red Flags

- Guessing at something that could be read, run or asked.
- TODO: name what must never happen while this skill runs.

## Verification

- [ ] Every step was done, and the reply shows the evidence: what was run, and what it printed.
- [ ] TODO: name the check that proves the result, such as a command that must exit with status 0.

"#]].raw());
    assert!(
        sandbox
            .read(".claude/skills/a-b/references/reference-2.md")
            .contains("[r](../../../../RULES.md)")
    );
    let upgraded = sandbox.snapshot();
    sandbox.skill(line).ok();
    assert_eq!(sandbox.snapshot(), upgraded);
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn sections_are_not_added_to_what_is_never_closed() {
    for (text, cause) in [
        ("---\ndescription: Go\n\n# Demo\n", "has no closing `---`"),
        ("Go.\n```\n", "is never closed"),
    ] {
        let sandbox = Sandbox::with(&[(PAGE, text)]);
        sandbox.skill("upgrade --sections").exits(1).says(cause);
        assert_eq!(sandbox.read(PAGE), text);
    }
}

#[test]
fn a_series_or_a_catalogue_moves_in_any_language_unless_it_is_done_in_turn() {
    let series = |word: &str| {
        (1..=3).map(|it| format!("## {word} {it}\n\n{}\n", "row\n".repeat(25))).collect::<String>()
    };
    let text = format!(
        "{}{}{}## Värit\n\n{}",
        series("Malli"),
        series("Task"),
        series("步驟"),
        "- a\n".repeat(60)
    );
    let sandbox = Sandbox::with(&[(PAGE, &text)]);
    let said = sandbox.skill("upgrade --split").ok().stderr;
    let moved: Vec<_> = said
        .lines()
        .filter(|it| it.contains("Moved"))
        .filter_map(|it| it.split('"').nth(1))
        .collect();
    assert_eq!(moved, ["Malli 1", "Malli 2", "Malli 3", "Värit"]);
}

#[test]
fn steps_move_until_the_page_fits_and_what_only_works_in_the_body_stays() {
    let text = long(
        "# Demo\n\n## Rules\n\na\nb\nc\nd\ne\nf\n\n## Step 1\n\nROWSTag $ARGUMENTS, as [told](#how).\nROWS\n\
         ## Step 2\n\n### How\n\nROWS",
    );
    let readme = "[a](.claude/skills/demo/SKILL.md#how) [b](/.claude/skills/demo/SKILL.md#how)\n";
    let sandbox = Sandbox::with(&[(PAGE, &text), ("README.md", readme)]);
    let before = sandbox.snapshot();
    sandbox.skill("upgrade --max-lines 30").ok();
    let files =
        [PAGE, ".claude/skills/demo/references/step-1.md", "README.md"].map(|it| sandbox.read(it));
    snapbox::assert_data_eq!(
        files.join("=====\n").replace(&long("ROWS"), "ROWS\n"),
        str![[r#"
# Demo

## Rules

a
b
c
d
e
f

## Step 1

Before you do this step, read its detail in [references/step-1.md](references/step-1.md). The lines below fill its gap.

Tag $ARGUMENTS, as [told](references/step-2.md#how).

## Step 2

Before you do this step, read its detail in [references/step-2.md](references/step-2.md).
=====
## Step 1

ROWS

(The lines that belong here are in SKILL.md, under the same heading.)

ROWS
=====
[a](.claude/skills/demo/references/step-2.md#how) [b](.claude/skills/demo/references/step-2.md#how)

"#]]
        .raw()
    );
    let split = sandbox.snapshot();
    sandbox.skill("upgrade --max-lines 30").ok();
    assert_eq!(sandbox.snapshot(), split);
    sandbox.skill("undo").ok();
    assert_eq!(sandbox.snapshot(), before);
    sandbox
        .skill("upgrade --max-lines 10")
        .exits(1)
        .says("over the limit of 10")
        .says("only work in SKILL.md");
}

#[test]
fn a_page_fits_with_what_is_added_after_the_split() {
    let sandbox = Sandbox::with(&[(PAGE, &long("## Step 1\n\nROWS\n## Step 2\n\nROWS"))]);
    sandbox.skill("upgrade --max-lines 60 --sections --level 2").ok();
    assert!(sandbox.read(PAGE).lines().count() <= 60);
}

/// The titles of the sections that `command` moves out of a SKILL.md with `text`.
pub fn moved_by(command: &str, text: &str, other_files: &[(&str, &str)]) -> Vec<String> {
    let sandbox = Sandbox::with(&[&[(PAGE, &*long(text))], other_files].concat());
    let said = sandbox.skill(command).stderr;
    let moved = said.lines().filter(|line| line.contains("Moved"));
    moved.filter_map(|line| Some(line.split('"').nth(1)?.to_owned())).collect()
}

#[test]
fn a_series_of_workflows_moves_as_a_whole_into_one_file_each() {
    let workflow = |number| {
        format!("### Workflow {number}\n\n#### Step 1\n\nROWS\n#### Output\n\nA table.\n\n")
    };
    let text = format!("# Demo\n\n## Core Workflows\n\n{}", [1, 2, 3].map(workflow).concat());
    assert_eq!(
        moved_by("upgrade --max-lines 150", &text, &[]),
        ["Workflow 1", "Workflow 2", "Workflow 3"]
    );
}

#[test]
fn a_prohibition_is_not_torn_from_its_list_or_its_case() {
    for (passages, moves) in [
        ("**1. Size:**\n- Measure it\n\n**2. Links:**\n- Do not guess them", false),
        ("**Slow build**\n- Add a cache\n\n**Low score**\n- Don't use accuracy", false),
        ("**Slow build**\n- Add a cache\n\n**Important:**\n- Never push", true),
    ] {
        let text = format!("# Demo\n\n## Troubleshooting\n\nROWS\n{passages}\n");
        assert_eq!(moved_by("upgrade --split", &text, &[]).len(), usize::from(moves), "{passages}");
    }
}

#[test]
fn a_section_that_has_a_reference_file_of_its_name_moves_only_if_asked() {
    let text = "# Demo\n\n## Glossary\n\nROWS";
    let own_file = [(".claude/skills/demo/references/Glossary.md", "The details.\n")];
    assert_eq!(moved_by("upgrade --split", text, &[]), ["Glossary"]);
    assert!(moved_by("upgrade --split", text, &own_file).is_empty());
    assert_eq!(moved_by("upgrade --section Glossary", text, &own_file), ["Glossary"]);
}

#[test]
fn a_line_limit_moves_the_last_topic_first_and_no_more_than_it_must() {
    let text = "# Demo\n\n## Basic API\n\nROWSROWS\n## Admin API\n\nROWS";
    assert_eq!(moved_by("upgrade --max-lines 150", text, &[]), ["Admin API"]);
    assert_eq!(moved_by("upgrade --max-lines 150 --split", text, &[]), ["Basic API", "Admin API"]);
    assert!(moved_by("upgrade --max-lines 200", text, &[]).is_empty());
}

#[test]
fn a_step_keeps_its_instructions_and_its_approval_when_its_long_block_moves() {
    let step = "## Step 1\n\nSend this:\n\n```json\nROWS```\n\nWait for approval.\n\n";
    let text =
        long(&format!("# Demo\n\n{step}## Step 2\n\nROWS\nIf it fails, go back to step 1.\n"));
    let sandbox = Sandbox::with(&[(PAGE, &text)]);
    sandbox.skill("upgrade --max-lines 70").ok();
    let pointer = "The code is in [references/step-1.md](references/step-1.md). Read that file before you do this step.\n";
    let block = long("```json\nROWS```\n");
    assert_eq!(sandbox.read(PAGE), text.replace(&block, pointer));
    assert_eq!(
        sandbox.read(".claude/skills/demo/references/step-1.md"),
        format!("## Step 1\n\nSend this:\n\n{block}")
    );
    let split = sandbox.snapshot();
    sandbox.skill("upgrade --max-lines 20").exits(1);
    assert_eq!(sandbox.snapshot(), split);
}

#[test]
fn a_section_ends_at_the_closing_tag_around_it() {
    let text = long("# Demo\n\n<docs>\n\n## Reference\n\nROWS\n</docs>\n\nGo on.\n");
    let sandbox = Sandbox::with(&[(PAGE, &text)]);
    sandbox.skill("upgrade --split").ok();
    assert!(sandbox.read(PAGE).ends_with("(references/reference.md).\n\n</docs>\n\nGo on.\n"));
    assert_eq!(
        sandbox.read(".claude/skills/demo/references/reference.md"),
        long("## Reference\n\nROWS")
    );
}

#[test]
fn a_definition_that_other_sections_use_stays() {
    let uses = "## Usage\n\nPass `fake_table`, reset `fake_table` and drop `fake_table`.\n";
    for (name, moved) in [("fake_table", 0), ("fake_queue", 1)] {
        let text = format!("# Demo\n\n## API\n\n```python\ndef {name}():\nROWS```\n\n{uses}");
        assert_eq!(moved_by("upgrade --split", &text, &[]).len(), moved);
    }
}

#[test]
fn a_generic_subsection_is_named_after_its_parent() {
    let text = long("# Demo\n\n## Logging\n\n### Advanced Patterns\n\nROWS");
    let sandbox = Sandbox::with(&[(PAGE, &text)]);
    sandbox.skill("upgrade --split").ok().says("references/logging-advanced-patterns.md");
}

const OWN_FILE: &str = ".claude/skills/demo/references/a.md";

#[test]
fn a_list_that_is_no_index_or_has_an_unknown_style_is_left_alone() {
    for list in [
        "- [A](references/a.md)\n- [B](references/a.md#b) - B\n",
        "- **references/a.md:** A\n- **references/a.md:** B\n",
        "Create these:\n\n- references/b.md\n- references/c.md\n",
        "Read all of these first:\n\n- references/a.md\n- references/a.md\n",
        "<!-- BEGIN GENERATED -->\n\n- references/a.md\n- references/a.md\n\n<!-- END GENERATED -->\n",
    ] {
        let text = long(&format!("# Demo\n\n## Glossary\n\nROWS\n## Files\n\n{list}"));
        let sandbox = Sandbox::with(&[(PAGE, &text), (OWN_FILE, "One\n")]);
        sandbox.skill("upgrade --split").ok().says("Moved");
        assert!(sandbox.read(PAGE).ends_with(list), "{list}");
    }
}

#[test]
fn a_section_moves_whole_with_its_own_rules_and_fences() {
    for end in [
        "\n---\n\nOne.\n\n---\n\nTwo.\n",
        "\n---\n\nROWS",
        "\n- ```sh\n  ls\n  ```\n",
        "\n````text\n```sh\n````\n",
    ] {
        let section = long(&format!("## Glossary\n\nROWS{end}"));
        let sandbox = Sandbox::with(&[(PAGE, &format!("# Demo\n\n{section}"))]);
        sandbox.skill("upgrade --split").ok();
        assert_eq!(sandbox.read(".claude/skills/demo/references/glossary.md"), section);
    }
}

#[test]
fn the_authors_list_of_files_gains_the_new_file_in_its_own_style() {
    for (item, added) in [
        ("- **`references/a.md`** - One", "- **`references/glossary.md`** - Glossary"),
        ("- references/a.md -- One", "- references/glossary.md -- Glossary"),
        ("* references/a.md", "* references/glossary.md"),
        ("- [One](references/a.md): The first", "- [Glossary](references/glossary.md)"),
        (
            "- [a.md](./references/a.md) — One",
            "- [glossary.md](./references/glossary.md) — Glossary",
        ),
        (
            "- [references/a.md](references/a.md) — One",
            "- [references/glossary.md](references/glossary.md) — Glossary",
        ),
    ] {
        for ending in ["\n", "\r\n"] {
            let text = long(&format!(
                "# Demo\n\n## Glossary\n\nROWS\n## Files\n\n{item}\n{item}\n\nEnd.\n"
            ));
            let sandbox =
                Sandbox::with(&[(PAGE, &text.replace('\n', ending)), (OWN_FILE, "One\n")]);
            sandbox.skill("upgrade --split").ok();
            let expected = format!("{item}\n{added}\n\nEnd.\n").replace('\n', ending);
            assert!(sandbox.read(PAGE).ends_with(&expected), "{}", sandbox.read(PAGE));
        }
    }
}

#[test]
fn related_sections_move_together() {
    for (text, moved) in [
        ("## API: Epic\n\nROWS\n## API: Bug\n\nROWS", ["API: Epic", "API: Bug"]),
        (
            "## Usage\n\nROWSROWS\n## API\n\n$ARGUMENTS\n\n### Output\n\n$0\n\n### Chat\n\n```sh\nROWS```\n\n### Users\n\n```sh\nROWS```\n",
            ["Chat", "Users"],
        ),
    ] {
        let text = format!("# Demo\n\n{text}");
        let limit = long(&text).lines().count() - 10;
        assert_eq!(moved_by(&format!("upgrade --max-lines {limit}"), &text, &[]), moved);
    }
}

#[test]
fn a_short_step_and_a_short_table_among_steps_stay() {
    let rows = "| a | b |\n".repeat(40);
    let steps = (1..=6).map(|number| format!("## Step {number}\n\n{}\n", "Do it.\n".repeat(40)));
    let text =
        format!("# Demo\n\n{}## Cas limites\n\n| a | b |\n|-|-|\n{rows}", String::from_iter(steps));
    assert!(moved_by("upgrade --max-lines 280", &text, &[]).is_empty());
}

#[test]
fn a_sample_document_is_not_cut_in_pieces() {
    for text in [
        "## Examples\n\n```markdown\nROWS```sh\nls\n```\n\n## Part of the sample\n\n```\n\n```\n",
        "## Output Format\n\n# Plan\n\n## 1. Outage\n\n### Step 1\n\nROWS\n### Step 2\n\nROWS",
    ] {
        let text = format!("# Demo\n\nROWS\n{text}");
        assert!(moved_by("upgrade --max-lines 125", &text, &[]).is_empty(), "{text}");
    }
}

#[test]
fn an_example_about_rules_is_not_a_section_of_rules() {
    let text = "# Demo\n\n## Examples\n\n### Lint: a file\n\nROWS\n### Lint: its rules\n\nAll.\n";
    assert_eq!(moved_by("upgrade --split", text, &[]), ["Examples"]);
}

#[test]
fn the_footer_stays_when_the_last_section_moves() {
    let footer = "\n---\n\nFor more, see REFERENCE.md.\n";
    let text = long(&format!("# Demo\n\n## Glossary\n\nROWS{footer}"));
    let sandbox = Sandbox::with(&[(PAGE, &text)]);
    sandbox.skill("upgrade --split").ok();
    assert!(sandbox.read(PAGE).ends_with(&format!("when you need the Glossary.\n{footer}")));
    assert_eq!(
        sandbox.read(".claude/skills/demo/references/glossary.md"),
        long("## Glossary\n\nROWS")
    );
}

#[test]
fn a_section_with_a_labelled_list_of_rules_stays() {
    let text = "# Demo\n\n## API\n\nROWS\n**Key rules:**\n- Names are unique\n";
    assert!(moved_by("upgrade --split", text, &[]).is_empty());
}

#[test]
fn a_long_block_moves_from_under_a_heading_that_ends_in_chinese() {
    let text = "# Demo\n\n## Step 1: 备份\n\nSend this:\n\n```json\nROWS```\n";
    assert_eq!(moved_by("upgrade --max-lines 30", text, &[]), ["Step 1: 备份"]);
}
