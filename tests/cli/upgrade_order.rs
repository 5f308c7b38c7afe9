//! Which sections `skill upgrade --max-lines` moves together, and what it writes around them.

use crate::support::Sandbox;
use crate::upgrade_split::{PAGE, long, moved_by};

/// A code block with `lines` lines between its fences.
pub fn code(lines: usize) -> String {
    format!("```ts\n{}```\n\n", "row\n".repeat(lines))
}

/// What moves out of a skill with a long introduction and then `sections`, if it is `excess` lines
/// over the limit.
pub fn moved(description: &str, sections: &str, excess: usize) -> Vec<String> {
    let text =
        long(&format!("---\ndescription: {description}\n---\n\n# Demo\n\nROWSROWS\n{sections}"));
    moved_by(&format!("upgrade --max-lines {}", text.lines().count() - excess), &text, &[])
}

#[test]
fn a_chapter_moves_whole_even_if_each_chapter_has_an_overview() {
    let chapter =
        |title| format!("## {title}\n\n### Overview\n\nText.\n\n### Calls\n\n{}", code(70));
    assert_eq!(moved("Demo", &(chapter("Queues") + &chapter("Buckets")), 5), ["Buckets"]);
}

#[test]
fn a_sample_about_rules_is_no_section_of_rules() {
    let entry = |(number, title)| format!("### Template {number}: {title}\n\n{}", code(30));
    let entries = [(1, "Build"), (2, "Lint Rules"), (3, "Cache")].map(entry).concat();
    assert_eq!(moved("Demo", &format!("## Templates\n\n{entries}"), 5), ["Templates"]);
}

#[test]
fn lettered_steps_stay_and_a_name_with_a_digit_moves() {
    let chapters =
        |titles: [&str; 2]| titles.map(|title| format!("## {title}\n\n{}", code(70))).concat();
    assert!(moved("Demo", &chapters(["A1. Model", "A2. Sheet"]), 5).is_empty());
    assert_eq!(moved("Demo", &chapters(["S3 Buckets", "EC2 Hosts"]), 5), ["EC2 Hosts"]);
    assert_eq!(moved("Demo", &chapters(["V1 API", "V2 API"]), 5), ["V2 API"]);
}

#[test]
fn one_of_several_parallel_parts_moves_only_if_it_is_code() {
    let chapter = |last: &str| {
        format!(
            "## Patterns\n\n### Hard rules\n\nROWSROWS\n### Retries\n\n{last}\n### When not to use it\n\nSeldom.\n"
        )
    };
    assert!(moved("Demo", &chapter("ROWS"), 45).is_empty());
    assert_eq!(moved("Demo", &chapter(&code(70)), 45), ["Retries"]);
}

#[test]
fn only_the_last_parts_of_a_series_move_if_an_earlier_part_must_stay() {
    let part = |number| {
        let end = if number == 2 { ": $ARGUMENTS" } else { "" };
        format!("## Case {number}{end}\n\n{}", code(70))
    };
    assert_eq!(moved("Demo", &[1, 2, 3, 4].map(part).concat(), 100), ["Case 3", "Case 4"]);
}

#[test]
fn a_note_between_the_parts_of_a_series_does_not_part_them() {
    let [first, second, third] =
        [1, 2, 3].map(|number| format!("## Case {number}\n\n{}", code(70)));
    let sections = format!("{first}{second}## Note\n\nShort.\n\n{third}");
    assert_eq!(moved("Demo", &sections, 100), ["Case 1", "Case 2", "Case 3"]);
}

#[test]
fn a_second_split_does_not_take_a_short_step_for_a_long_one() {
    let text = format!("# Demo\n\n## API\n\n{}## Step 2\n\n{}", code(130), code(25));
    let sandbox = Sandbox::with(&[(PAGE, &text)]);
    sandbox.skill("upgrade --max-lines 20").exits(1).says("Moved \"API\"");
    let split = sandbox.snapshot();
    sandbox.skill("upgrade --max-lines 20").exits(1);
    assert_eq!(sandbox.snapshot(), split);
}

#[test]
fn a_split_that_needs_too_many_files_says_so() {
    let cases = (1..=15).map(|number| format!("## Case {number}\n\n{}", code(40)));
    let sandbox = Sandbox::with(&[(PAGE, &format!("# Demo\n\n{}", String::from_iter(cases)))]);
    sandbox.skill("upgrade --max-lines 600").exits(1).says("would need over 14 files");
}

#[test]
fn a_listing_of_a_programs_rules_moves_and_rules_for_the_model_stay() {
    for (title, language, moves) in [
        ("Alert Rules", "yaml", true),
        ("Alert Rules", "text", false),
        ("Alert Rules", "txt", false),
        ("Hard Rules", "yaml", false),
        ("Agent Boundaries", "yaml", false),
        ("Rules", "yaml", false),
    ] {
        let section = format!("## Monitoring\n\n### {title}\n\n```{language}\nROWSrow\n```\n");
        assert_eq!(moved("Demo", &section, 5).len(), usize::from(moves), "{title} {language}");
    }
}

#[test]
fn a_chapter_stays_for_a_rule_in_its_code_or_a_function_that_others_call() {
    let chapter = |line| {
        format!("Call `set_up`, `set_up -a` or `set_up -b`.\n\n## API\n\n```sh\n{line}\nROWS```\n")
    };
    assert_eq!(moved("Demo", &chapter("true"), 5), ["API"]);
    for line in ["RULE: one change at a time", "set_up() {"] {
        assert!(moved("Demo", &chapter(line), 5).is_empty(), "{line}");
    }
}

#[test]
fn a_numbered_step_about_common_issues_is_no_troubleshooting() {
    for (title, pointer) in [
        ("Common Issues", "Before you do this step"),
        ("Troubleshooting", "When something goes wrong"),
        ("故障排除", "When something goes wrong"),
    ] {
        let steps = format!("### 1. Scan\n\nROWS\n### 2. {title}\n\nROWS\n");
        let sandbox = Sandbox::with(&[(PAGE, &long(&format!("# Demo\n\n## Process\n\n{steps}")))]);
        sandbox.skill("upgrade --max-lines 80").ok();
        assert!(sandbox.read(PAGE).contains(&format!("{title}\n\n{pointer}")), "{title}");
    }
}

#[test]
fn a_step_keeps_the_block_that_sets_the_variables_of_later_steps() {
    let step = |setting: &str| {
        let block = format!("```sh\n{setting}\nROWS```\n\n");
        let text =
            format!("## Step 1\n\n{block}## Step 2\n\nRun `ls $S3_DIR $S3_DIR/a $S3_DIR/b`.\n");
        moved_by("upgrade --max-lines 30", &text, &[])
    };
    assert!(step("S3_DIR=$(mktemp -d)").is_empty());
    assert_eq!(step("true"), ["Step 1"]);
}

#[test]
fn the_error_handling_of_a_process_moves_before_its_steps() {
    let process =
        format!("## Process\n\n### 1. Merge\n\n{}### 2. Error Handling\n\n{}", code(70), code(50));
    assert_eq!(moved("Demo", &process, 5), ["2. Error Handling"]);
}

#[test]
fn a_label_that_ends_in_rules_keeps_its_section() {
    let section = format!("## View API\n\n{}**View Rules:**\n\n- No fetching\n", code(60));
    assert!(moved("Demo", &section, 5).is_empty());
}

#[test]
fn a_section_on_the_topic_of_a_reference_file_stays() {
    let text = "# Demo\n\n## Authentication Patterns\n\nROWS";
    for (name, moves) in [
        ("authentication", 0),
        ("../authentication", 0),
        ("users-and-authentication", 0),
        ("authentication-pitfalls", 1),
        ("patterns", 1),
    ] {
        let file = format!(".claude/skills/demo/references/{name}.md");
        assert_eq!(moved_by("upgrade --split", text, &[(&file, "Text.\n")]).len(), moves, "{name}");
    }
}

/// The text of SKILL.md after `upgrade --split`, below its title.
pub fn after_split(sections: &str) -> String {
    let sandbox = Sandbox::with(&[(PAGE, &long(&format!("# Demo\n\n{sections}")))]);
    for name in ["a", "b"] {
        sandbox.write(&format!(".claude/skills/demo/references/{name}.md"), "Text.\n");
    }
    sandbox.skill("upgrade --split").ok();
    sandbox.read(PAGE).replacen("# Demo\n\n", "", 1)
}

const LINK: &str = "[references/api.md](references/api.md)";

#[test]
fn a_closing_remark_stays() {
    for remark in [
        "**Remember**: keep it simple.",
        "This deployment skill provides safe releases.",
        "This careful approach ensures safe releases.",
    ] {
        assert_eq!(
            after_split(&format!("## API\n\nROWS\n{remark}\n")),
            format!("## API\n\nRead {LINK} when you need the API.\n\n{remark}\n")
        );
    }
}

#[test]
fn a_pointer_keeps_the_numbers_of_parts_that_other_text_cites() {
    let chapter = "## API\n\n### Case 1: Add\n\nAdds.\n\n### Case 2: Drop\n\nROWS";
    for (intro, parts) in
        [("Hello.", ": Add; Drop.\n"), ("See Case 2.", ": Case 1: Add; Case 2: Drop.\n")]
    {
        let after = after_split(&format!("{intro}\n\n{chapter}"));
        assert!(after.ends_with(&format!("covers{parts}")), "{after}");
    }
}

#[test]
fn a_new_file_is_added_at_the_outer_level_of_an_indented_list() {
    for (list, added) in [
        ("  - references/a.md\n  - references/b.md\n", "  - references/api.md\n"),
        ("- references/a.md\n- references/b.md\n  - references/a.md\n", "- references/api.md\n"),
    ] {
        let after = after_split(&format!("## API\n\nROWS\n## Files\n\n{list}"));
        assert!(after.ends_with(&format!("{list}{added}")), "{after}");
    }
}

#[test]
fn a_condition_stays_above_the_pointer_only_if_it_covers_the_whole_section() {
    let section = "## API\n\nIf the host is old:\n\n```sh\nROWS```\n";
    assert_eq!(after_split(section), format!("## API\n\nIf the host is old:\n\nSee {LINK}.\n"));
    for other_case in ["If it is new, stop.", "Otherwise, run:\n\n    true"] {
        assert_eq!(
            after_split(&format!("{section}\n{other_case}\n")),
            format!("## API\n\nRead {LINK} when you need the API.\n")
        );
    }
}

#[test]
fn a_new_file_is_added_to_a_table_of_the_skills_files() {
    for (rows, added) in [
        (
            "| `references/a.md` | A |\n| `references/b.md` | B |\n",
            "| `references/api.md` | API |\n",
        ),
        (
            "| A | [references/a.md](references/a.md) |\n| B | [references/b.md](references/b.md) |\n",
            &format!("| API | {LINK} |\n"),
        ),
    ] {
        let table = format!("| One | Two |\n|---|---|\n{rows}");
        let after = after_split(&format!("## API\n\nROWS\n## Files\n\n{table}"));
        assert!(after.ends_with(&format!("{table}{added}")), "{after}");
    }
}

#[test]
fn a_new_entry_describes_its_file_by_the_files_parts() {
    let chapter = "## API\n\n### Add\n\nAdds.\n\n### Drop\n\nROWS";
    for (entry, added) in [
        ("- references/a.md: One\n", "- references/api.md: Add; Drop\n"),
        ("- [A](references/a.md) - One\n", "- [API](references/api.md) - Add; Drop\n"),
    ] {
        let after = after_split(&format!("{chapter}\n## Files\n\n{entry}{entry}"));
        assert!(after.ends_with(added), "{after}");
    }
}

#[test]
fn code_in_a_heading_is_not_garbled_in_the_list_of_files() {
    let chapter = "## `__init__` API\n\n### `Vec<T>`\n\nAdds.\n\n### Drop\n\nROWS";
    let list = "- references/a.md: One\n".repeat(2);
    let after = after_split(&format!("{chapter}\n## Files\n\n{list}"));
    assert!(after.ends_with("- references/init-api.md: `__init__ API`\n"), "{after}");
}

#[test]
fn a_new_file_is_not_added_to_the_list_of_another_topic() {
    let list = "- `references/a.md`\n- `references/b.md`\n";
    for (chapter, is_added) in [("Images", false), ("Resources", true)] {
        let after = after_split(&format!("## API\n\nROWS\n## {chapter}\n\n### More\n\n{list}"));
        assert_eq!(after.ends_with("- `references/api.md`\n"), is_added, "{after}");
    }
}

#[test]
fn a_table_that_is_no_index_of_files_gets_no_new_row() {
    for (header, cell) in [
        ("You MUST read | Why", "A"),
        ("File | Required?", "yes"),
        ("Python | Node", "references/b.md"),
    ] {
        let table = format!(
            "| {header} |\n|---|---|\n| references/a.md | {cell} |\n| references/b.md | {cell} |\n"
        );
        assert!(
            after_split(&format!("## API\n\nROWS\n## Files\n\n{table}")).ends_with(&table),
            "{header}"
        );
    }
}

#[test]
fn markup_in_a_heading_does_not_break_the_table_of_files() {
    let table = "| File | Use |\n|---|---|\n| references/a.md | A |\n| references/b.md | B |\n";
    let after = after_split(&format!("## API `x|y` `<div>`\n\nROWS\n## Files\n\n{table}"));
    assert!(after.ends_with("| references/api-x-y-div.md | API x y div |\n"), "{after}");
}

#[test]
fn a_chapter_with_its_own_instructions_stays() {
    let chapter = |title| {
        format!(
            "## Uploads\n\n### {title}\n\nSend it.\n\n### Script\n\n{}## Process\n\nGo.\n",
            code(70)
        )
    };
    assert_eq!(moved("Demo", &chapter("Limits"), 5), ["Uploads"]);
    for title in ["Workflow", "Behavior"] {
        assert!(!moved("Demo", &chapter(title), 5).contains(&"Uploads".into()), "{title}");
    }
}

#[test]
fn a_skill_that_cannot_fit_is_not_scattered_over_many_files() {
    let chapters = |count| {
        String::from_iter(
            ('a'..='z').take(count).map(|name| format!("## Main {name}{name}\n\n{}", code(70))),
        )
    };
    assert_eq!(moved("Demo", &chapters(7), 600).len(), 7);
    assert!(moved("Demo", &chapters(8), 670).is_empty());
}

#[test]
fn a_prohibition_in_another_language_stays() {
    for line in [
        "НИКОГДА не удаляй записи.",
        "Nunca borres filas.",
        "Ne jamais supprimer.",
        "Niemals löschen.",
        "삭제 금지",
    ] {
        assert!(
            after_split(&format!("## API\n\n```sh\nROWS```\n\n{line}\n")).contains(line),
            "{line}"
        );
    }
}

#[test]
fn a_list_gains_the_new_file_if_most_of_its_files_exist() {
    for (other, is_extended) in [("b.md", true), ("gone.md", false)] {
        let list = format!("- references/a.md\n- references/{other}\n- references/data.csv\n");
        let after = after_split(&format!("## API\n\nROWS\n## Files\n\n{list}"));
        assert_eq!(after.ends_with("- references/api.md\n"), is_extended, "{after}");
    }
}

#[test]
fn the_like_named_examples_of_several_chapters_move_together() {
    let chapter = |title| format!("## {title}\n\nROWS\n### Example\n\n{}", code(55));
    let chapters = ["Queues", "Buckets"].map(chapter).concat();
    assert_eq!(moved("Demo", &chapters, 5), ["Queues: Example", "Buckets: Example"]);
}

#[test]
fn what_every_use_must_meet_stays_under_any_chapter() {
    for title in ["Definition of Done", "Every Session: Warm Up", "Dangerous Commands"] {
        let after = after_split(&format!("## Reference\n\nROWS\n### {title}\n\nLook twice.\n"));
        assert!(after.contains("Look twice."), "{after}");
    }
}
