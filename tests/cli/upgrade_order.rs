//! The order in which `skill upgrade --max-lines` moves sections, and what it writes around them.

use crate::support::Sandbox;
use crate::upgrade_split::{PAGE, long, moved_by};

/// A code block with `lines` lines between its fences.
fn code(lines: usize) -> String {
    format!("```ts\n{}```\n\n", "row\n".repeat(lines))
}

/// What moves out of a skill with a long introduction and then `sections`, if it is `excess` lines
/// over the limit.
fn moved(description: &str, sections: &str, excess: usize) -> Vec<String> {
    let text =
        long(&format!("---\ndescription: {description}\n---\n\n# Demo\n\nROWSROWS\n{sections}"));
    moved_by(&format!("upgrade --max-lines {}", text.lines().count() - excess), &text, &[])
}

#[test]
fn a_short_topic_does_not_move_just_to_reach_the_limit() {
    assert!(moved("Demo", &format!("## Flags API\n\n{}", code(20)), 5).is_empty());
    assert_eq!(moved("Demo", &format!("## Flags API\n\n{}", code(40)), 5), ["Flags API"]);
}

#[test]
fn a_chapter_that_many_uses_need_moves_only_if_it_is_long() {
    for (description, title) in [("Send invoices", "Invoices"), ("Demo", "Setup")] {
        let chapter = |lines| format!("## {title}\n\n{}", code(lines));
        assert!(moved(description, &chapter(55), 5).is_empty(), "{title}");
        assert_eq!(moved(description, &chapter(80), 5), [title]);
    }
}

#[test]
fn a_long_chapter_moves_before_a_short_one() {
    let sections = format!("## Queues\n\n{}## Buckets\n\n{}", code(70), code(40));
    assert_eq!(moved("Demo", &sections, 5), ["Queues"]);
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
    assert!(moved("Demo", &chapter("ROWS"), 5).is_empty());
    assert_eq!(moved("Demo", &chapter(&code(50)), 5), ["Retries"]);
}

#[test]
fn a_step_keeps_the_block_that_sets_the_variables_of_later_steps() {
    let step = |setting: &str| {
        let block = format!("```sh\n{setting}\nROWS```\n\n");
        format!("## Step 1\n\n{block}## Step 2\n\nRun `ls $S3_DIR $S3_DIR/a $S3_DIR/b`.\n")
    };
    assert!(moved("Demo", &step("S3_DIR=$(mktemp -d)"), 5).is_empty());
    assert_eq!(moved("Demo", &step("true"), 5), ["Step 1"]);
}

#[test]
fn the_error_handling_of_a_process_moves_before_its_steps() {
    let process =
        format!("## Process\n\n### 1. Merge\n\n{}### 2. Error Handling\n\n{}", code(70), code(50));
    assert_eq!(moved("Demo", &process, 5), ["2. Error Handling"]);
}

#[test]
fn a_short_recipe_does_not_keep_the_other_chapters() {
    let steps =
        |text| String::from_iter((1..=3).map(|number| format!("## Step {number}\n\n{text}\n")));
    let chapter = format!("## Queues\n\n### Send\n\nText.\n\n### Receive\n\n{}", code(40));
    assert_eq!(moved("Demo", &(steps("Go.\n") + &chapter), 5), ["Queues"]);
    assert!(!moved("Demo", &(steps("ROWS") + &chapter), 5).contains(&"Queues".into()));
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
        ("authentication-pitfalls", 1),
        ("patterns", 1),
    ] {
        let file = format!(".claude/skills/demo/references/{name}.md");
        assert_eq!(moved_by("upgrade --split", text, &[(&file, "Text.\n")]).len(), moves, "{name}");
    }
}

/// The text of SKILL.md after `upgrade --split`, below its title.
fn after_split(sections: &str) -> String {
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
    assert_eq!(
        after_split("## API\n\nROWS\n**Remember**: keep it simple.\n"),
        format!(
            "## API\n\nWhen the task involves this topic, read {LINK}.\n\n**Remember**: keep it simple.\n"
        )
    );
}

#[test]
fn a_condition_stays_above_the_pointer_only_if_it_covers_the_whole_section() {
    let section = "## API\n\nIf the host is old:\n\n```sh\nROWS```\n";
    assert_eq!(
        after_split(section),
        format!("## API\n\nIf the host is old:\n\nIf that applies, read {LINK}.\n")
    );
    for other_case in ["If it is new, stop.", "Otherwise, run:\n\n    true"] {
        assert_eq!(
            after_split(&format!("{section}\n{other_case}\n")),
            format!("## API\n\nWhen the task involves this topic, read {LINK}.\n")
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
            ('a'..='z').take(count).map(|name| format!("## Topic {name}{name}\n\n{}", code(70))),
        )
    };
    assert_eq!(moved("Demo", &chapters(7), 600).len(), 7);
    assert!(moved("Demo", &chapters(8), 670).is_empty());
}

#[test]
fn a_chapter_that_a_step_calls_by_name_stays() {
    let skill = |step| format!("## Process\n\n1. {step}.\n\n## State Management\n\n{}", code(70));
    assert_eq!(moved("Demo", &skill("Save the state"), 5), ["State Management"]);
    assert!(moved("Demo", &skill("Save it, as **State Management** says"), 5).is_empty());
}

#[test]
fn groundwork_moves_after_a_short_chapter() {
    let sections = format!("## Buckets\n\n{}## Fundamental Patterns\n\n{}", code(50), code(90));
    assert_eq!(moved("Demo", &sections, 5), ["Buckets"]);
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
fn debugging_is_no_troubleshooting_in_a_skill_about_debugging() {
    let sections = format!("## Remote Debugging\n\n{}## Queues\n\n{}", code(70), code(70));
    assert_eq!(moved("Send mail", &sections, 5), ["Remote Debugging"]);
    assert_eq!(moved("Debug an app", &sections, 5), ["Queues"]);
}
