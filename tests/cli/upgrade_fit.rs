//! Which sections `skill upgrade --max-lines` moves when parts of them must stay in SKILL.md.

use crate::support::{Sandbox, page};
use crate::upgrade_split::{PAGE, long, moved_by};

#[test]
fn a_dollar_that_is_no_argument_moves_unless_the_skill_takes_numbered_arguments() {
    let query = "```sql\nSELECT * FROM users WHERE id = $1\n```";
    for (frontmatter, text, moves) in [
        ("", query, true),
        ("", "The plan costs $5 per month.", true),
        ("argument-hint: <id>", "The plan costs $250 per month.", true),
        ("argument-hint: <id>", query, false),
        ("arguments: [id]", query, false),
        ("", "```py\nbalance = 1  # now $1000\n```", true),
        ("", "```swift\nitems.map { \"\\($0)\" + $0.name }\n```", true),
        ("", "```swift\nopen(\"$0\")\n```", false),
        ("argument-hint: <id>", "```swift\nitems.map { $0.name }\n```", false),
        ("", "```swift\nstruct $0: View {}\n```", false),
        ("", "The ticket is $0.", false),
        ("", "The target branch is $1.", false),
        ("", "Run `gh issue list --search \"where $0\"`.", false),
        ("", &format!("{query}\n\n## Task\n\nDeploy to $0."), false),
    ] {
        let text = page(frontmatter, &format!("# Demo\n\n## Reference\n\nROWS\n{text}\n"));
        assert_eq!(moved_by("upgrade --split", &text, &[]).len(), usize::from(moves), "{text}");
    }
}

#[test]
fn a_decorator_or_a_package_is_not_taken_for_a_file_to_include() {
    for (language, line, moved) in [
        ("python", "@pytest.fixture", 1),
        ("python", "@notes.md", 0),
        ("python", "@src/app.py", 0),
        ("vue", "<form @submit.prevent>", 1),
        ("sh", "@config.yaml", 0),
        ("sh", "@docs/logo@2x.png", 0),
        ("sh", "npm install @lhci/cli@0.12.x", 1),
        ("sh", "run @cf/model-v1.5", 1),
    ] {
        let text = format!("# Demo\n\n## Reference\n\n```{language}\n{line}\nROWS```\n");
        assert_eq!(moved_by("upgrade --split", &text, &[]).len(), moved, "{line}");
    }
}

#[test]
fn a_procedure_gives_up_its_error_handling_and_keeps_its_implementation() {
    let steps = String::from_iter((1..=3).map(|number| format!("## Step {number}\n\nGo.\n\n")));
    let code = format!("```sh\n{}```\n\n", "row\n".repeat(40));
    let text = format!("# Demo\n\n{steps}## Error Handling\n\n{code}## Implementation\n\n{code}");
    assert_eq!(moved_by("upgrade --max-lines 70", &text, &[]), ["Error Handling"]);
}

#[test]
fn level_2_takes_no_input_format_and_no_part_of_a_sample_or_a_set() {
    for output in [
        "```markdown\nROWSStart with:\n```\nmake\n```text\n\nMore.\n```",
        "### Start\n\n```text\nrow\n```\n\n### End\n\n```text\nROWS```",
        "### 1. Scores\n\n```text\nROWS```\n\n### 2. Costs\n\n```text\nROWS```",
        "Done.\n\n## Component Format\n\n```yaml\nROWS```",
        "Done.\n\n## Hooks\n\n### Shell Example\n\nOne.\n\n### Agent Example\n\n```text\nROWS```",
        "Done.\n\n## Workflows\n\n### With output\n\n```text\nROWS```\n\n### By URL\n\n```text\nrow\n```",
        "```text\nROWSNo tool gives a count; never invent one\n```",
        "```\nROWS```\n\nFor research tasks:\n\n```\nROWS```",
        "```markdown\nROWS<see the structure above>\n```",
        "Done.\n\n## Template 1\n\nA.\n\n## Template 2\n\nB.\n\n## Template 3\n\n```\nROWS```",
        "**Fix:**\n\n```text\nrow\n```\n\n**Feature:**\n\n```text\nROWS```",
        "Done.\n\n## Example 1\n\n```\nROWS```\n\n## Example 2\n\n```\nROWS```",
        "```text\nROWSNever invent a figure.\n```",
        "Done.\n\n## Reviewer Prompt\n\n### Output Format\n\n```text\nROWS```",
        "Done.\n\n## Example\n\n```text\nROWS```\n\n- It fails.\n- Never do it.\n\n```text\nrow\n```",
        "For edits:\n\n> ROWS\nFor moves:\n\n> Which one?",
        "**Feature:**\n\n```text\nROWS```\n\n**Fix:**\n\n```text\nrow\n```",
        "````markdown\nROWS\n```sh\nmake\n````\n\n## Gaps\n\n```",
        "Done.\n\n## Modes\n\n### Short Output\n\n```text\nROWS```\n\n### Long\n\n```text\nROWS```",
        "Done.\n\n## Local Ticket\n\n```text\nROWS```\n\n## Issue Template\n\n```markdown\nROWS```",
        "Done.\n\n## Step 5: Report\n\n```text\nROWS```\n\n### Details\n\n- Each file:\n\n```\nROWS$0\n```\n\n```\nROWS```",
        "```markdown\nROWS### Usage\n```\n/plan\n```\nCopy it.\n```",
        "Done.\n\n## Task File Format\n\n```markdown\nROWS```",
        "Done.\n\n## A\n\n### Hook Example\n\nOne.\n\n## B\n\n### Chain Example\n\n```text\nROWS```",
        "Done.\n\n## Step 1\n\n### Plan Template\n\n```text\nROWS```\n\n## Step 2\n\n## Step 3",
        "```text\nROWSDo not modify any files.\n```",
        "Done.\n\n## Prompt Template\n\n```text\nROWS```",
        "Done.\n\n## Example 3: Costs\n\n```text\nROWS```",
        "Done.\n\n## Examples\n\n### For slides\n\nROWS\n### For posts\n\nROWS",
        &format!("```text\n{}```", "├── notes.md\n".repeat(12)),
        &format!("```markdown\n{}```", "- [ ] Check it\n".repeat(12)),
    ] {
        let text = format!("# Demo\n\n## Output\n\n{output}\n");
        assert!(moved_by("upgrade --level 2", &text, &[]).is_empty(), "{output}");
    }
}

#[test]
fn the_sample_gets_a_title_and_a_pointer_that_suit_it() {
    for (section, title, pointer) in [
        ("## Step 3: Report\n\nShow this:\n\n```text", "Report", "The format is in"),
        ("## Step 3–4: Report\n\n```text", "Report", "The format is in"),
        ("## Step 2 Report: Text\n\n```text", "Step 2 Report: Text", "The format is in"),
        ("## Example Output\n\n```text", "Example Output", "The example is in"),
        ("## Issue Template\n\n```text", "Issue Template", "The template is in"),
        ("## Code Examples\n\n```js", "Code Examples", "for the examples."),
    ] {
        let sandbox = Sandbox::with(&[(PAGE, &long(&format!("# Demo\n\n{section}\nROWS```\n")))]);
        sandbox.skill("upgrade --level 2").ok();
        let example = sandbox.read(&PAGE.replace("SKILL.md", "references/example.md"));
        assert!(example.starts_with(&format!("# {title}\n\n```")), "{example}");
        assert!(sandbox.read(PAGE).contains(pointer), "{}", sandbox.read(PAGE));
    }
}

#[test]
fn the_last_example_takes_its_closing_line_along() {
    let example = "```text\nROWS```\n\nThen ask why.\n\n";
    let sandbox =
        Sandbox::with(&[(PAGE, &long(&format!("# Demo\n\n## Examples\n\n{example}{example}")))]);
    sandbox.skill("upgrade --level 2").ok();
    assert!(!sandbox.read(PAGE).contains("Then ask"), "{}", sandbox.read(PAGE));

    let text = long("# Demo\n\n## Example\n\n```text\nROWS```\n\nThat was noise.\n\n## Notes\n");
    let sandbox = Sandbox::with(&[(PAGE, &text)]);
    sandbox.skill("upgrade --level 2").ok();
    assert!(!sandbox.read(PAGE).contains("That was noise"), "{}", sandbox.read(PAGE));
}

#[test]
fn a_link_to_a_section_stays_when_only_its_sample_moves() {
    let start = "# Demo\n\nSee [the output](#output).\n\n## Output\n\nBe brief.\n\n";
    let sandbox = Sandbox::with(&[(PAGE, &long(&format!("{start}```text\nROWS```\n")))]);
    sandbox.skill("upgrade --level 2").ok().says("Moved");
    assert!(sandbox.read(PAGE).starts_with(start), "{}", sandbox.read(PAGE));
}

#[test]
fn an_example_leaves_its_rules_and_the_files_closing_line() {
    let end = "### Rules\n\n- Be brief.\n\nThanks.\n";
    let text = long(&format!("# Demo\n\n## Example\n\n```markdown\nROWS```\n\n{end}"));
    let sandbox = Sandbox::with(&[(PAGE, &text)]);
    sandbox.skill("upgrade --level 2").ok().says("Moved");
    assert!(sandbox.read(PAGE).ends_with(end), "{}", sandbox.read(PAGE));
}

#[test]
fn valid_fences_are_not_taken_for_broken_ones() {
    for block in [
        "```markdown\nNotes:\n```",
        "```markdown\n## Step 1\n```\nFill it in.\n\nThanks.",
        "```\na\n```\n\n````\n```python\n````",
    ] {
        let text = format!("# Demo\n\n## Reference\n\nROWS\n{block}\n");
        assert_eq!(moved_by("upgrade --split", &text, &[]), ["Reference"], "{block}");
    }
}

#[test]
fn a_pointer_lists_every_subject_of_its_section() {
    let parts = "### Basic Usage\n\n### complete_item()\n\n### save()\n\n";
    let sandbox = Sandbox::with(&[(PAGE, &long(&format!("# Demo\n\n## API\n\n{parts}ROWS")))]);
    sandbox.skill("upgrade --split").ok();
    assert!(sandbox.read(PAGE).ends_with("The file covers: complete_item(); save().\n"));
}

#[test]
fn a_section_inside_tags_that_announce_rules_stays() {
    for (tag, moved) in [("CRITICAL_RULES", 0), ("constraints", 0), ("background", 1)] {
        let text = format!("# Demo\n\n<{tag}>\n\n## Reference\n\nROWS\n</{tag}>\n");
        assert_eq!(moved_by("upgrade --split", &text, &[]).len(), moved, "{tag}");
    }
}

#[test]
fn procedures_with_a_letter_or_a_label_move_into_one_file_each() {
    for titles in [["Workflow A: Add", "Workflow B: Drop"], ["Operation: add", "Operation: drop"]] {
        let workflows =
            titles.map(|title| format!("## {title}\n\n### Step 1\n\nROWS\n### Step 2\n\nGo.\n\n"));
        let text = format!("# Demo\n\n{}", workflows.concat());
        assert_eq!(moved_by("upgrade --max-lines 100", &text, &[]), titles);
    }
}

#[test]
fn a_section_about_a_subject_is_not_taken_for_examples_or_troubleshooting() {
    for title in ["OAuth (Google example)", "Known Issues Prevention", "Template Syntax"] {
        let sandbox = Sandbox::with(&[(PAGE, &long(&format!("# Demo\n\n## {title}\n\nROWS")))]);
        sandbox.skill("upgrade --split").ok();
        assert!(sandbox.read(PAGE).contains(&format!("before you work on {title}.")), "{title}");
    }
}

#[test]
fn nothing_moves_from_a_block_that_its_author_did_not_close() {
    for (end, moves) in [("```\n", 1), ("", 0)] {
        let text = format!("# Demo\n\n## Step 1\n\n```\nROWS{end}\n## Step 2\n\n```\nstop\n```\n");
        assert_eq!(moved_by("upgrade --max-lines 30", &text, &[]).len(), moves, "{text}");
    }
}

#[test]
fn a_comment_above_a_heading_stays_with_that_heading() {
    for (comment, stays) in [("<!-- role: emit -->", true), ("<!-- end of notes -->", false)] {
        let text = long(&format!("# Demo\n\n## API\n\nROWS\n{comment}\n\n## Output\n\nA list.\n"));
        let sandbox = Sandbox::with(&[(PAGE, &text)]);
        sandbox.skill("upgrade --split").ok().says("Moved");
        assert_eq!(sandbox.read(PAGE).contains(comment), stays, "{comment}");
    }
}

#[test]
fn nothing_moves_from_below_fences_that_do_not_pair_up() {
    let garbled = "```markdown\nA\n```\n\n````\n\n## Inside\n\n```markdown\nB\n````";
    let text = format!("# Demo\n\n## API\n\nROWS\n## Report\n\n{garbled}\n\n## Glossary\n\nROWS");
    assert_eq!(moved_by("upgrade --split", &text, &[]), ["API"]);
}

#[test]
fn a_split_that_misses_the_limit_must_get_near_it_or_halve_the_file() {
    for (intro, examples, limit, moves) in [
        (2, 1, 90, true),
        (3, 1, 140, true),
        (3, 1, 90, false),
        (3, 3, 20, false),
        (3, 4, 20, true),
        (4, 3, 120, false),
    ] {
        let text = format!(
            "# Demo\n\n{}\n## Examples\n\n{}",
            "ROWS".repeat(intro),
            "ROWS".repeat(examples)
        );
        let moved = moved_by(&format!("upgrade --max-lines {limit}"), &text, &[]);
        assert_eq!(moved == ["Examples"], moves, "{intro} {examples} {limit}");
    }
}

#[test]
fn the_sample_of_one_mode_gets_its_pointer_under_that_mode() {
    let modes =
        "### Guide\n\nWrite a sheet:\n\n```text\nROWS```\n\n### Review\n\nList the faults.\n";
    let text = long(&format!("# Demo\n\n## Output\n\n{modes}"));
    let sandbox = Sandbox::with(&[(PAGE, &text)]);
    sandbox.skill("upgrade --level 2").ok();
    let pointer = "The format is in [references/example.md](references/example.md). Read that file, and follow it.\n";
    assert_eq!(sandbox.read(PAGE), text.replace(&long("```text\nROWS```\n"), pointer));
}

#[test]
fn level_2_keeps_a_preview_of_another_template_and_points_firmly_to_several_forms() {
    let form = "```text\nROWS```\n\n";
    let text = format!("# Demo\n\n## Report\n\nFill in `templates/report.md`.\n\n{form}");
    assert!(moved_by("upgrade --level 2", &text, &[]).is_empty());

    let text = long(&format!("# Demo\n\n## Output\n\n### Short\n\n{form}### Long\n\n{form}"));
    let sandbox = Sandbox::with(&[(PAGE, &text)]);
    sandbox.skill("upgrade --level 2").ok();
    assert!(sandbox.read(PAGE).contains("for the templates"));
}

#[test]
fn a_chapter_is_not_parted_from_its_rules() {
    for end in [
        "### When NOT to use it\n\nFor small files.",
        "### Keys\n\n**注意**: 標準の鍵を使用すること",
        "### Keys\n\n**Timeouts and limits belong in the settings file.**",
    ] {
        let text = format!("# Demo\n\nROWS\n## Cache Patterns\n\nROWS\n{end}\n");
        assert!(moved_by("upgrade --max-lines 80", &text, &[]).is_empty(), "{end}");
    }
}

#[test]
fn level_2_prefers_a_worked_example_to_the_form_of_the_output() {
    let text =
        "# Demo\n\n## Output Format\n\n```text\nROWS```\n\n## Examples\n\n```text\nROWS```\n";
    assert_eq!(moved_by("upgrade --level 2", text, &[]), ["Examples"]);
}

#[test]
fn a_long_sample_of_the_output_moves_after_everything_else() {
    let text = "# Demo\n\n## Output Format\n\nUse this:\n\n```text\nROWSROWS```\n\n## API\n\nROWS";
    assert_eq!(moved_by("upgrade --max-lines 150", text, &[]), ["API"]);
    assert_eq!(moved_by("upgrade --max-lines 30", text, &[]), ["Output Format", "API"]);
    let text = "# Demo\n\n## Output\n\n```text\nROWSROWS```\n\n## Report\n\n```text\nROWS```\n";
    assert_eq!(moved_by("upgrade --max-lines 30", text, &[]), ["Output", "Report"]);
}

#[test]
fn a_chapter_that_names_a_file_moves_only_if_the_file_is_listed_elsewhere() {
    let chapter = "## Custom storage\n\n### 1. Read\n\n```sh\nROWS```\n\n### 2. Write\n\nSee references/a.md.\n";
    for (listed, moves) in [("a", true), ("z", false)] {
        let list = format!("| references/{listed}.md\n| references/b.md\n| references/c.md\n");
        let text = format!("# Demo\n\nROWS\n{chapter}\n## Files\n\n{list}");
        let moved = moved_by("upgrade --max-lines 80", &text, &[]);
        assert_eq!(moved == ["Custom storage"], moves, "{moved:?}");
    }
}

#[test]
fn no_phase_and_no_primary_mode_is_taken_for_reference_material() {
    let part = "### One\n\n```sh\nROWS```\n\n### Two\n\n```sh\nROWS```\n";
    for heading in ["FASE 2: Run", "Extract (PRIMARY)"] {
        let text = format!("# Demo\n\nROWSROWS\n## {heading}\n\n{part}");
        assert!(!moved_by("upgrade --max-lines 150", &text, &[]).contains(&heading.into()));
    }
}

#[test]
fn a_pointer_is_left_no_dangling_lead_in_and_no_stray_label() {
    let section =
        "## API\n\nWhen you edit, use this. It suits:\n\nROWS\n**Limits:** few\n\n**Costs:** low\n";
    let sandbox = Sandbox::with(&[(PAGE, &long(&format!("# Demo\n\n{section}")))]);
    sandbox.skill("upgrade --split").ok();
    let pointer = "Read [references/api.md](references/api.md) when you need the API.";
    assert_eq!(sandbox.read(PAGE), format!("# Demo\n\n## API\n\n{pointer}\n"));
}

#[test]
fn decisions_checklists_and_orders_in_comments_stay() {
    for section in [
        "## Patterns\n\nWhen both are set:\n\n- Pick the bug.\n\nROWS",
        "## Patterns\n\n```js\n// Always show the recipient\nROWS```",
        "## Examples\n\nROWSROWS\n> Proposed rule:\n> Never push on Fridays.",
        "## Formato de resposta\n\n```json\nROWSROWS```",
        "## Word Patterns\n\n### 1. Hype\n\nROWS\n## Style\n\n### 2. Dashes\n\nFew.",
    ] {
        let text = format!("# Demo\n\nROWS\n{section}\n");
        assert!(moved_by("upgrade --max-lines 90", &text, &[]).is_empty(), "{section}");
    }
}

#[test]
fn an_optional_chapter_takes_its_own_when_to_use_along() {
    let text =
        "# Demo\n\nROWS\n## Advanced: Caching\n\n### When to Use\n\nOften.\n\n### Keys\n\nROWS";
    assert_eq!(moved_by("upgrade --max-lines 90", text, &[]), ["Advanced: Caching"]);
}

#[test]
fn a_heading_with_markup_a_placeholder_or_subheadings_is_copied_as_written() {
    for (parent, heading, below, name) in [
        ("Review $ARGUMENTS", "Example", "", "review-arguments-example"),
        ("Docker", "Example for `<name>`", "", "example-for-name"),
        ("Docker", "Example", "#### Example\n\n", "docker-example"),
    ] {
        let section = format!("### {heading}\n\n{below}```text\nROWS```\n");
        let sandbox =
            Sandbox::with(&[(PAGE, &long(&format!("# Demo\n\n## {parent}\n\n{section}")))]);
        sandbox.run(&["upgrade", "--section", heading]).ok();
        let file = PAGE.replace("SKILL.md", &format!("references/{name}.md"));
        assert_eq!(sandbox.read(&file), long(&section));
    }
}

#[test]
fn phases_are_not_a_series_wherever_the_word_stands() {
    let rows = "row\n".repeat(30);
    let phases =
        String::from_iter((1..=3).map(|number| format!("## Primera fase {number}\n\n{rows}\n")));
    assert!(moved_by("upgrade --split", &format!("# Demo\n\n{phases}"), &[]).is_empty());
}

#[test]
fn examples_stay_if_nothing_else_mentions_their_script() {
    let script = (".claude/skills/demo/scripts/scan.py", "");
    for (intro, moved) in [("Scans.", 1), ("Run `prescan.py`.", 1), ("Run `scripts/scan.py`.", 2)] {
        let examples = |title| format!("## {title}\n\n```sh\nscan.py -v\nROWS```\n\n");
        let text = format!(
            "# Demo\n\n{intro}\n\n{}",
            ["Examples", "More Examples"].map(examples).concat()
        );
        assert_eq!(moved_by("upgrade --split", &text, &[script]).len(), moved, "{intro}");
    }
    let text = long("# Demo\n\n## Examples\n\n```sh\nscan.py -v\nROWS```\n");
    let sandbox = Sandbox::with(&[(PAGE, &text), script]);
    sandbox.skill("upgrade --split").ok().says("only examples mention one of the skill's scripts");
}

#[test]
fn a_chapter_that_is_most_of_a_long_skill_moves_by_its_subsections() {
    let part = |title| format!("### {title}\n\n```sh\nROWSROWSROWS```\n\n");
    let parts = ["Compute", "Storage", "Network"];
    let text = format!("# Demo\n\n## Command Reference\n\n{}", parts.map(part).concat());
    assert_eq!(moved_by("upgrade --split", &text, &[]), parts);
    assert_eq!(moved_by("upgrade --max-lines 100", &text, &[]), parts);
}

#[test]
fn rules_on_a_subject_of_their_own_are_not_left_alone_under_a_pointer() {
    for (title, moved) in [("Hard Rules", 1), ("Automation Rules", 0), ("Automation Rules 🚨", 0)]
    {
        let text = format!("# Demo\n\n## Reference\n\nROWS\n### {title}\n\nLook twice.\n");
        assert_eq!(moved_by("upgrade --split", &text, &[]).len(), moved, "{title}");
    }
}

#[test]
fn no_cut_parts_the_tags_of_a_prompt_that_a_fence_has_broken() {
    for (end, moved) in [("", 1), ("</test_plan>\n", 0)] {
        let prompt = "## Overview\n\n```\n<test_plan>\n```\n\n";
        let text = format!("# Demo\n\n{prompt}## Reference\n\n```\nROWS{end}```\n");
        assert_eq!(moved_by("upgrade --split", &text, &[]).len(), moved, "{end}");
    }
}

#[test]
fn templates_and_a_manual_move_despite_a_word_for_every_use() {
    let parts = "### One\n\n```sh\nROWS```\n\n### Two\n\n```sh\nROWS```\n";
    for (title, moves) in [
        ("Deliverable Templates", true),
        ("Essential Commands Reference", true),
        ("Quick Reference", false),
        ("クイックスタート", false),
    ] {
        let text = format!("# Demo\n\nROWSROWS\n## {title}\n\n{parts}");
        assert_eq!(moved_by("upgrade --max-lines 150", &text, &[]) == [title], moves, "{title}");
    }
}

#[test]
fn troubleshooting_stays_if_it_has_a_question_for_the_user() {
    for (line, moved) in [("Push failed.", 1), ("Push anyway? [y/N]", 0)] {
        let text = format!("# Demo\n\n## Troubleshooting\n\n```\n{line}\nROWS```\n");
        assert_eq!(moved_by("upgrade --split", &text, &[]).len(), moved, "{line}");
    }
}

#[test]
fn a_split_that_is_far_from_its_limit_offers_to_split_without_one() {
    let sandbox = Sandbox::with(&[(PAGE, &long("# Demo\n\nROWSROWSROWS\n## Examples\n\nROWS"))]);
    sandbox.skill("upgrade --max-lines 20").exits(1).says("use `--split` in place of");
    sandbox.skill("upgrade --split").ok().says("Moved \"Examples\"");
}

#[test]
fn a_section_that_calls_itself_a_rule_stays() {
    for (opening, moved) in [("This is a table.", 1), ("This is a hard rule.", 0)] {
        let text = format!("# Demo\n\n## Reference\n\n{opening}\n\nROWS");
        assert_eq!(moved_by("upgrade --split", &text, &[]).len(), moved, "{opening}");
    }
}
