//! How `skill upgrade --max-lines` judges which sections the model needs least.

use crate::upgrade_order::{code, moved};
use crate::upgrade_split::moved_by;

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
        ("Fill buckets", "", chapter("Buckets")),
        ("Demo", "", format!("## Buckets\n\n{}", code(40))),
        ("Demo", "", ending("Use the client shown above.")),
        ("Demo", "", format!("## Buckets\n\nEvery request fills one.\n\n{}", code(70))),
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
