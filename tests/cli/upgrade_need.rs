//! How `skill upgrade --max-lines` judges which sections the model needs least.

use crate::support::Sandbox;
use crate::upgrade_order::{code, moved};
use crate::upgrade_split::{PAGE, long, moved_by};

fn chapter(title: &str) -> String {
    format!("## {title}\n\n{}", code(70))
}

/// The chapter that moves, if a skill ends in a plain chapter called "Queues" and then `last`, and
/// one of them must go.
fn choice(description: &str, start: &str, last: &str) -> String {
    let ending = "## Overview\n\n".to_owned() + &"ROWS".repeat(8);
    let sections = format!("{}{start}{}{last}", "ROWS".repeat(20), chapter("Queues"));
    moved(description, &(sections + &ending), 5).join(", ")
}

#[test]
fn of_two_like_chapters_the_later_one_moves() {
    assert_eq!(choice("Demo", "", &chapter("Buckets")), "Buckets");
}

#[test]
fn a_sign_of_need_keeps_the_later_chapter() {
    let ending = |text: &str| format!("{}{text}\n\n", chapter("Buckets"));
    for (description, start, last) in [
        ("Demo", "", chapter("Basic Buckets")),
        ("Demo", "", chapter("Bucket Logic")),
        ("Demo", "", chapter("检测逻辑")),
        ("Demo", "", ending("### Main Loop\n\nOn.")),
        ("Demo", "", chapter("Completion Criteria")),
        ("Fill buckets", "", chapter("Buckets")),
        ("Demo", "", format!("## Buckets\n\n{}", code(40))),
        ("Demo", "", ending("Use the client shown above.")),
        ("Demo", "", format!("## Buckets\n\nEvery request fills one.\n\n{}", code(70))),
        ("Demo", "", format!("## Buckets\n\n**Always** fill one.\n\n{}", code(70))),
        ("Demo", "", "## Buckets\n\nROWSROWS\n".to_owned()),
        ("Demo", "\n## Process\n\n1. Save it, as Bucket State says.\n\n", chapter("Bucket State")),
        (
            "Demo",
            "\n## Process\n\n1. Save it, as Bucket State says.\n\n",
            ending("### Bucket State\n\nOn."),
        ),
    ] {
        assert_eq!(choice(description, start, &last), "Queues", "{description} {start} {last}");
    }
}

#[test]
fn a_side_topic_moves_before_a_later_chapter() {
    for title in ["Installation", "Buckets (staging only)", "Advanced Buckets", "Examples", "部署"]
    {
        assert_eq!(choice("Demo", &format!("\n{}", chapter(title)), ""), title);
    }
}

#[test]
fn debugging_is_no_troubleshooting_in_a_skill_about_debugging() {
    let start = format!("\n{}", chapter("Remote Debugging"));
    assert_eq!(choice("Send mail", &start, ""), "Remote Debugging");
    assert_eq!(choice("Debug an app", &start, ""), "Queues");
}

#[test]
fn a_chapter_with_its_own_words_moves_before_one_that_shares_them() {
    let words = |stem: &str| String::from_iter(('a'..='z').map(|end| format!("{stem}{end}\n")));
    let chapter = |title, stem| format!("## {title}\n\n```ts\n{}```\n\n", words(stem).repeat(3));
    let chapters = chapter("Queues", "send") + &chapter("Buckets", "fill");
    for (stem, moving) in [("send", "Buckets"), ("fill", "Queues")] {
        let text = format!("{}{}\n{chapters}", "ROWS".repeat(9), words(stem));
        assert_eq!(moved("Demo", &text, 5), [moving]);
    }
}

#[test]
fn a_needed_chapter_moves_only_if_much_of_the_file_must_go() {
    let text = format!("# Demo\n\n{}## Overview\n\nROWSROWS", chapter("Buckets"));
    assert!(moved_by("upgrade --max-lines 170", &text, &[]).is_empty());
    assert_eq!(moved_by("upgrade --max-lines 115", &text, &[]), ["Buckets"]);
}

#[test]
fn a_long_chapter_that_its_heading_calls_reference_always_may_move() {
    for (title, moves) in [("Reference", 1), ("Background", 0)] {
        let text = format!("# Demo\n\n## {title}\n\nROWS\n## Overview\n\nROWS");
        assert_eq!(moved_by("upgrade --max-lines 105", &text, &[]).len(), moves, "{title}");
    }
}

#[test]
fn ordinary_prose_moves_only_if_it_is_a_side_topic() {
    for (title, moves) in [("Customer data", 0), ("Installation", 1)] {
        let text = format!("# Demo\n\nROWSROWSROWS\n## {title}\n\nROWS{}", "row\n".repeat(20));
        assert_eq!(moved_by("upgrade --max-lines 160", &text, &[]).len(), moves, "{title}");
    }
}

#[test]
fn a_step_may_move_whatever_its_need_but_moves_last() {
    let steps = "# Demo\n\n## Step 1\n\nROWS\n## Step 2\n\nROWS\n";
    assert_eq!(moved_by("upgrade --max-lines 105", steps, &[]), ["Step 2"]);
    let text = format!("{steps}{}", chapter("Buckets"));
    assert_eq!(moved_by("upgrade --max-lines 170", &text, &[]), ["Buckets"]);
}

#[test]
fn the_first_parts_of_a_needed_chapter_stay_if_the_rest_is_far_more_than_enough() {
    let parts =
        ["Add", "List", "Edit", "Drop"].map(|title| format!("### {title}\n\n{}", code(140)));
    let text = format!("# Demo\n\n## Buckets\n\n{}## Overview\n\nROWS", parts.concat());
    assert_eq!(moved_by("upgrade --max-lines 450", &text, &[]), ["Edit", "Drop"]);
    assert_eq!(moved_by("upgrade --max-lines 250", &text, &[]), ["Add", "List", "Edit", "Drop"]);
}

#[test]
fn a_chapter_takes_its_checklist_along_only_if_it_is_a_side_topic() {
    let with_checklist = |title| format!("{}### Checklist\n\n- Look twice.\n\n", chapter(title));
    assert_eq!(choice("Demo", "", &with_checklist("Custom Deployment")), "Custom Deployment");
    assert_eq!(choice("Fill buckets", "", &with_checklist("Basic Buckets")), "Queues");
}

#[test]
fn short_chapters_move_in_place_of_a_step_if_they_save_the_last_lines() {
    let steps = "## Step 1\n\nROWSROWS\n## Step 2\n\nROWSROWS\n## Step 3\n\nGo.\n\n";
    let sections = format!("{steps}## Examples\n\n{}## Monitoring\n\n{}", code(30), code(11));
    assert_eq!(moved("Demo", &sections, 25), ["Examples"]);
    assert_eq!(moved("Demo", &sections, 35), ["Examples", "Monitoring"]);
    assert_eq!(moved("Demo", &sections, 60), ["Step 2"]);
}

#[test]
fn a_short_chapter_completes_a_split_and_moves_alone_only_as_a_side_topic() {
    let short = |title| format!("## {title}\n\n{}", code(11));
    let both = format!("## Examples\n\n{}{}", code(60), short("Queues"));
    assert_eq!(moved("Demo", &both, 65), ["Examples", "Queues"]);
    let text = format!("# Demo\n\n{both}");
    assert_eq!(moved_by("upgrade --split --max-lines 12", &text, &[]), ["Examples", "Queues"]);
    assert!(moved("Demo", &short("Basic Queues"), 5).is_empty());
    assert!(moved("Demo", &short("5. Check the Deployment"), 5).is_empty());
    assert_eq!(moved("Demo", &short("Troubleshooting"), 5), ["Troubleshooting"]);
}

#[test]
fn a_miss_counts_the_steps_that_cannot_move() {
    let steps = String::from_iter((1..=6).map(|number| format!("## Step {number}\n\nROWS\n")));
    let said = Sandbox::with(&[(PAGE, &long(&steps))]).skill("upgrade --max-lines 300").stderr;
    assert!(said.contains("lines in steps that are too short or too important to move"), "{said}");
}

#[test]
fn a_split_that_misses_its_limit_must_save_a_tenth_of_the_file() {
    let sections = |rows| format!("{}\n## Examples\n\n{}", "ROWS".repeat(rows), code(30));
    assert_eq!(moved("Demo", &sections(1), 35), ["Examples"]);
    assert!(moved("Demo", &sections(6), 35).is_empty());
}

#[test]
fn a_steps_workflows_move_only_if_they_are_lettered_alternatives() {
    let step = |labels: [&str; 2]| {
        let workflows = labels.map(|label| format!("### Workflow {label}: Fix\n\n{}", code(25)));
        format!("## Step 1\n\nAsk the user.\n\n{}", workflows.concat())
    };
    assert_eq!(moved("Demo", &step(["A", "B"]), 30), ["Workflow A: Fix", "Workflow B: Fix"]);
    assert_eq!(moved("Demo", &step(["1", "2"]), 30), ["Step 1"]);
}

#[test]
fn a_file_of_the_skills_project_is_no_example_whatever_its_name() {
    assert_eq!(choice("Demo", &format!("\n{}", chapter("src/example.rs")), ""), "Queues");
}

#[test]
fn a_steps_code_moves_before_the_output_format() {
    let steps = format!("## Step 1\n\nGo.\n\n## Step 2\n\nGo.\n\n## Step 3\n\n{}", code(70));
    let sections = format!("{}{steps}## Output Format\n\n```text\nROWS```\n", "ROWS".repeat(9));
    assert_eq!(moved("Demo", &sections, 30), ["Step 3"]);
}

#[test]
fn a_chapter_that_is_most_of_the_skill_is_not_suggested_whole() {
    let text = "# Demo\n\n## Usage\n\n### Add\n\nROWS\n### Drop\n\nROWS";
    let said = Sandbox::with(&[(PAGE, &long(text))]).skill("upgrade --max-lines 100").stderr;
    assert!(said.contains("to move it: \"Drop\" (52 lines), \"Add\" (52 lines)"), "{said}");
}

#[test]
fn a_needed_step_stays_if_the_author_could_shorten_a_topic_in_its_place() {
    let steps = "## Step 1\n\nROWSROWS\n## Step 2\n\nGo.\n\n";
    assert_eq!(moved("Demo", steps, 20), ["Step 1"]);
    assert!(
        moved("Demo", &format!("{steps}## Examples\n\n```sh\nROWSls $0\n```\n"), 20).is_empty()
    );
}

#[test]
fn the_instructions_above_a_chapters_examples_stay() {
    let text = "# Demo\n\n## Patterns\n\n- A bug wins.\n\n### Examples\n\nROWSROWS";
    for flags in ["--split", "--max-lines 50"] {
        assert_eq!(moved_by(&format!("upgrade {flags}"), text, &[]), ["Patterns: Examples"]);
    }
}
