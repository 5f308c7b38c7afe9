//! Levels 2 and 3 are made of the author's own material, and a split never hides a rule.

use snapbox::{IntoData, str};

use crate::check::findings;
use crate::support::{Sandbox, page};

const SKILL: &str = ".claude/skills/demo/SKILL.md";
const EXAMPLE: &str = ".claude/skills/demo/references/example.md";
const STEPS: &str = "## Process\n\n1. Read.\n2. Roll out.\n3. Write.\n";

/// In `body`, `ROWS` stands for `rows` lines.
fn skill(settings: &str, body: &str, rows: usize) -> Sandbox {
    let body = body.replace("ROWS", &"row\n".repeat(rows));
    Sandbox::with(&[(SKILL, &page(&format!("description: Use for demos\n{settings}"), &body))])
}

fn body(sandbox: &Sandbox) -> String {
    sandbox.read(SKILL).split_once("\n---\n").unwrap().1.to_owned()
}

#[test]
fn a_sample_moves_and_the_instructions_around_it_stay() {
    let text = "## Usage examples\n\n```\n/demo a\n```\n\n## Output\n\nUse this form for $0:\n\n```md\nROWS```\n\nNever add more.\n";
    let sandbox = skill("", text, 20);
    sandbox.skill("upgrade --level 2").ok().says("Moved a part of \"Output\"");
    snapbox::assert_data_eq!(
        body(&sandbox),
        str![[r#"
## Usage examples

```
/demo a
```

## Output

Use this form for $0:

The format is in [references/example.md](references/example.md). Read that file, and follow it.

Never add more.


"#]]
        .raw()
    );
    assert_eq!(sandbox.read(EXAMPLE), format!("# Output\n\n```md\n{}```\n", "row\n".repeat(20)));
    assert_eq!(findings(&sandbox, "check"), [""; 0]);
}

#[test]
fn what_is_no_sample_stays() {
    for text in [
        "## Examples\n\n```\n/demo a\n```\n",
        "## Examples\n\n```sh\nROWS```\n",
        "## Output\n\n```\nROWS$ARGUMENTS\n```\n",
        "## Output\n\n```\nROWSNEVER do that.\n```\n",
        "## Rules\n\n### Example\n\n```\nROWS```\n",
    ] {
        let sandbox = skill("argument-hint: <version>", text, 20);
        sandbox.skill("upgrade --level 2").ok();
        assert!(body(&sandbox).contains(&text.replace("ROWS", &"row\n".repeat(20))), "{text}");
        assert!(sandbox.read(EXAMPLE).contains("/demo <version>"), "{text}");
        assert_eq!(findings(&sandbox, "check"), ["warning todo"; 2]);
    }
}

#[test]
fn real_material_replaces_only_an_untouched_skeleton() {
    for is_touched in [false, true] {
        let sandbox = skill("", STEPS, 0);
        sandbox.skill("upgrade --level 3").ok();
        sandbox.skill("rename demo show").ok();
        let files = ["references/example.md", "scripts/run.sh"]
            .map(|file| format!(".claude/skills/show/{file}"));
        for file in files.iter().filter(|_| is_touched) {
            sandbox.write(file, sandbox.read(file) + "# Mine\n");
        }
        sandbox.write("may.md", "May");
        sandbox.write("tally.py", "# /// script\n# ///\n");
        sandbox.skill("upgrade --example may.md --script tally.py").ok();
        let text = sandbox.read(".claude/skills/show/SKILL.md");
        assert_eq!(files.map(|file| sandbox.has(&file)), [is_touched; 2]);
        assert_eq!(
            ["example.md", "run.sh"].map(|name| text.contains(name)),
            [is_touched; 2],
            "{text}"
        );
        assert_eq!(
            text.matches("Bash(uv run \"${CLAUDE_SKILL_DIR}/scripts/tally.py\" *)").count(),
            1,
            "{text}"
        );
    }
}

#[test]
fn a_pointer_goes_to_its_step_in_the_authors_words() {
    for (steps, before) in [
        (STEPS, "2. Roll out.\n   - "),
        ("## Phase 0\n\n## Phase 1\n\n## Phase 2\n\nGo.\n", "## Phase 2\n\n- "),
        ("## Steps\n\n1. a\n2. Run:\n\n```\nx\n```\n\n3. c\n", "x\n```\n\n"),
    ] {
        let sandbox = skill("", steps, 0);
        sandbox.write("back.md", "Back");
        sandbox.skill("upgrade --reference back.md --at-step 4").exits(1).says("no step 4");
        sandbox
            .run(&[
                "upgrade",
                "--reference",
                "back.md",
                "--at-step",
                "2",
                "--read-when",
                "it costs $1",
            ])
            .ok();
        let pointer = format!("{before}When it costs \\$1, read [references/back.md]");
        assert!(body(&sandbox).contains(&pointer), "{}", body(&sandbox));
    }
}

#[test]
fn rules_and_generated_blocks_stay_whatever_the_limit() {
    let text = "# Demo\n\nROWS\n## Cannot approve if\n\nROWS\n## Reference\n\n<!-- BEGIN table -->\nROWS<!-- END table -->\n\n\
                ## Notes\n\n- Never a.\n- Do not b.\n- 严禁 c。\n- d\n\n## API\n\nROWSROWS\n### Hard rules\n\nkept\n\n\
                ## Step 1\n\nBuilds it.\n\nROWS\nIf it fails:\n\n- Retry.\n- NEVER force it.\n\n## Step 2\n\nROWS";
    let sandbox = skill("", text, 60);
    let run = sandbox.run(&["upgrade", "--max-lines", "250", "--keep", "step 2"]).exits(1);
    run.stderr_is(str![[r#"
       Moved "API" (123 lines) -> .claude/skills/demo/references/api.md
     Updated .claude/skills/demo/SKILL.md (462 -> 343 lines)
   Estimated 482 -> 379 tokens read on every use, 123 read only if needed
warning: SKILL.md still has 343 lines, 93 over the limit of 250
 --> .claude/skills/demo/SKILL.md
  = note: 4 lines of frontmatter
  = note: 77 lines of rules that the model must always see
  = note: 62 lines that every use of the skill needs
  = note: 126 lines in sections that are generated, or that you chose to keep in SKILL.md
  = note: 74 lines of headings, links to other files, and other sections
  = note: the sections that can move would save only 59 lines
  = help: shorten those parts, or raise `--max-lines`
    Finished /demo from level 1 to 2; `skill undo` reverts this

"#]]);
    snapbox::assert_data_eq!(
        body(&sandbox).replace(&"row\n".repeat(60), "ROWS\n"),
        str![[r#"
# Demo

ROWS

## Cannot approve if

ROWS

## Reference

<!-- BEGIN table -->
ROWS
<!-- END table -->

## Notes

- Never a.
- Do not b.
- 严禁 c。
- d

## API

Read [references/api.md](references/api.md) when you need the API.

### Hard rules

kept

## Step 1

Builds it.

ROWS

If it fails:

- Retry.
- NEVER force it.

## Step 2

ROWS


"#]]
        .raw()
    );
    // Moving a step would cost a read on every use, and SKILL.md would still not fit.
    assert!(!sandbox.has(".claude/skills/demo/references/step-1.md"));
}

#[test]
fn nothing_moves_to_where_the_model_cannot_read() {
    let text = "## Example output\n\n```text\nROWS```\n";
    for (settings, rule) in
        [("disallowed-tools: Read", "Edit"), ("", "Read"), ("", "Read(.claude/**)")]
    {
        let sandbox = skill(settings, text, 60);
        sandbox.write(
            ".claude/settings.json",
            serde_json::json!({"permissions": {"deny": [rule]}}).to_string(),
        );
        sandbox
            .run(&["upgrade", "--section", "Example output"])
            .exits(1)
            .says("keeps the model from reading");
        sandbox.skill("upgrade --level 2").ok().says("keeps the model from reading");
        assert_eq!(body(&sandbox).matches("row").count(), 60);
    }
}

/// The names of the files that `--max-lines MOST` moves out of a skill with the body `text`.
fn moved_by_limit(text: &str, rows: usize, most: usize) -> Vec<String> {
    let run = skill("", text, rows).skill(&format!("upgrade --max-lines {most}"));
    let moves = run.stderr.lines().filter(|line| line.trim_start().starts_with("Moved"));
    moves.map(|line| line.rsplit('/').next().unwrap().to_owned()).collect()
}

#[test]
fn a_split_takes_what_is_least_needed_and_leaves_no_hole() {
    let filler = "## Overview\n\nROWS\nROWS\n";
    let cases: [(&str, &[&str]); 6] = [
        ("## API\n\nROWS\nmore\n\n## Troubleshooting\n\nROWS", &["troubleshooting.md"]),
        ("## Top examples\n\n### 1. Red\n\nROWS\n### 2. Blue\n\nshort\n", &["top-examples.md"]),
        ("## 7. Colours\n\n```css\nROWS```\n", &["colours.md"]),
        ("## 7. Colours\n\nROWS", &[]),
        ("## Patterns\n\nROWS\nSee references/patterns.md.\n", &[]),
        (
            "## API\n\n```python\ndef call(x):\nROWS```\n\n## Process\n\ncall(1) call(2) call(3)\n",
            &[],
        ),
    ];
    for (sections, expected) in cases {
        let text = format!("{filler}{sections}");
        let most = text.replace("ROWS", &"row\n".repeat(30)).lines().count() - 10;
        assert_eq!(moved_by_limit(&text, 30, most), expected, "{sections}");
    }
}

#[test]
fn a_split_that_would_gain_little_and_miss_the_limit_is_left_to_the_author() {
    let overview = "ROWS".repeat(12);
    let sandbox = skill("", &format!("## Overview\n\n{overview}\n## API\n\nROWS"), 60);
    let before = body(&sandbox);
    sandbox
        .skill("upgrade --max-lines 500")
        .exits(1)
        .says("would save only 59 lines")
        .says("`--section HEADING` to move it: \"API\" (62 lines)");
    assert_eq!(body(&sandbox), before);
    sandbox.skill("upgrade --max-lines 500 --section API").exits(1).says("Moved \"API\"");
}

#[test]
fn only_a_single_template_is_a_form_to_follow() {
    let block = "```text\nROWS```\n\n";
    for (blocks, pointer) in [(1, "The template is in"), (2, "for the templates,")] {
        let sandbox = skill("", &format!("{STEPS}\n## Templates\n\n{}", block.repeat(blocks)), 60);
        sandbox.skill("upgrade --split").ok();
        assert!(body(&sandbox).contains(pointer), "{}", body(&sandbox));
    }
}
