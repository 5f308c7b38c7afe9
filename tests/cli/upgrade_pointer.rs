//! What the pointer says that replaces a moved section in SKILL.md.

use crate::support::Sandbox;
use crate::upgrade_order::code;
use crate::upgrade_split::{PAGE, long};

/// The pointer that `upgrade` with `flags` leaves in a skill with `sections`. Its link is shown as
/// `FILE`.
fn pointer(flags: &str, sections: &str) -> String {
    let sandbox = Sandbox::with(&[(PAGE, &long(&format!("# Demo\n\n{sections}")))]);
    sandbox.skill(&format!("upgrade {flags}")).ok();
    let after = sandbox.read(PAGE);
    let (start, rest) = after.split_once("[references/").unwrap();
    let end = rest.split_once(".md)").unwrap().1.lines().next().unwrap();
    format!("{}FILE{end}", start.rsplit('\n').next().unwrap())
}

#[test]
fn a_pointer_names_the_subject_if_the_heading_has_one() {
    let parts = format!("### Add\n\nAdds.\n\n### Drop\n\n{}", code(60));
    for (title, expected) in [
        ("Queues", "Read FILE before you work on Queues. The file covers: Add; Drop."),
        ("🚀 Part 2: Queues", "Read FILE before you work on Queues. The file covers: Add; Drop."),
        ("CLI Reference", "Read FILE when you need the CLI Reference. The file covers: Add; Drop."),
        ("Resources", "Read FILE when you need the Resources. The file covers: Add; Drop."),
        (
            "Case Study: Mail",
            "Read FILE when you need the Case Study: Mail. The file covers: Add; Drop.",
        ),
        ("Changelog", "Read FILE when you need the Changelog. The file covers: Add; Drop."),
        (
            "Uploads via the API",
            "Read FILE before you work on Uploads via the API. The file covers: Add; Drop.",
        ),
        (
            "Pattern 5: Template Refs",
            "Read FILE before you work on Template Refs. The file covers: Add; Drop.",
        ),
        (
            "Python 2: Strings",
            "Read FILE before you work on Python 2: Strings. The file covers: Add; Drop.",
        ),
        (
            "“Smart” quotes",
            "Read FILE before you work on “Smart” quotes. The file covers: Add; Drop.",
        ),
        ("`<Suspense>`", "Read FILE before you work on `<Suspense>`. The file covers: Add; Drop."),
        ("scan - Scan files", "Read FILE before you work on scan. The file covers: Add; Drop."),
        ("Advanced Features", "Read FILE before you work on any of these: Add; Drop."),
        ("Which queue is best?", "Read FILE before you work on any of these: Add; Drop."),
    ] {
        assert_eq!(pointer("--split", &format!("## {title}\n\n{parts}")), expected);
    }
}

#[test]
fn a_pointer_lists_bold_labels_only_if_it_has_no_subject() {
    let labels = format!("**Add:**\n\nAdds.\n\n**Drop:**\n\n{}", code(60));
    for (title, expected) in [
        ("Queues", "Read FILE before you work on Queues."),
        ("Common Patterns", "Read FILE before you work on any of these: Add; Drop."),
    ] {
        assert_eq!(pointer("--split", &format!("## {title}\n\n{labels}")), expected);
    }
}

#[test]
fn a_subject_is_named_in_the_skills_language() {
    for (language, expected) in [
        ("zh-Hans", "处理“队列”之前，请阅读 FILE。"),
        ("zh-Hant", "處理「队列」之前，請閱讀 FILE。"),
        ("ja", "「队列」に関わる作業の前に、FILE を読んでください。"),
    ] {
        let flags = format!("--split --language {language}");
        assert_eq!(pointer(&flags, &format!("## 队列\n\n{}", code(60))), expected);
    }
}

#[test]
fn a_pointer_lists_its_parts_with_the_languages_own_mark() {
    let section = format!("## 队列\n\n### 添加\n\n行\n\n### 删除\n\n{}", code(60));
    for (language, list) in [("zh-Hans", "添加；删除。"), ("ja", "添加、删除。")] {
        let pointer = pointer(&format!("--split --language {language}"), &section);
        assert!(pointer.ends_with(list), "{pointer}");
    }
}

#[test]
fn a_chinese_condition_gets_no_second_word_for_when() {
    for (when, expected) in
        [("需要统计", "需要统计时，请阅读 FILE。"), ("如果需要统计", "如果需要统计，请阅读 FILE。")]
    {
        let flags = format!("--section API --language zh-Hans --read-when {when}");
        assert_eq!(pointer(&flags, "## API\n\nROWS"), expected);
    }
}

#[test]
fn a_pointer_says_what_kind_of_block_left_a_step() {
    for (lead_in, language, expected) in [
        (
            "Write:",
            "markdown",
            "The template is in FILE. Read that file before you go on, and follow it.",
        ),
        ("This is wrong:", "markdown", "See FILE, and read it before you go on."),
        ("Run:", "python", "The code is in FILE. Read that file before you do this step."),
        ("For a hotfix:", "python", "In that case, read FILE before you go on."),
        ("**For a hotfix:**", "python", "In that case, read FILE before you go on."),
        ("If it fails, run:", "python", "In that case, read FILE before you go on."),
        (
            "For speed, run:",
            "python",
            "The code is in FILE. Read that file before you do this step.",
        ),
        ("当前的脚本：", "python", "The code is in FILE. Read that file before you do this step."),
        (
            "For each file:",
            "python",
            "The code is in FILE. Read that file before you do this step.",
        ),
    ] {
        let step =
            format!("## Step 1\n\n{lead_in}\n\n```{language}\nROWS```\n\nWait for approval.\n");
        assert_eq!(pointer("--max-lines 30 --language en", &step), expected);
    }
}

#[test]
fn a_steps_lead_in_moves_with_the_table_that_it_introduces() {
    let step = "## Step 1\n\nGrade it as follows:\n\n| A | B |\n|---|---|\n| 1 | 2 |\n\nROWS\n";
    let text = long(&format!("# Demo\n\n{step}## Step 2\n\nROWS\nWait for approval.\n"));
    let sandbox = Sandbox::with(&[(PAGE, &text)]);
    sandbox.skill("upgrade --max-lines 70").ok();
    assert!(sandbox.read(PAGE).contains("## Step 1\n\nBefore you do this step, read its detail"));
}

#[test]
fn a_steps_number_does_not_shorten_its_files_name() {
    let step =
        format!("## Step 4: Deploy Splunk and Sentinel Detection Query Packs\n\n{}", code(60));
    let sandbox = Sandbox::with(&[(PAGE, &long(&format!("# Demo\n\nROWS\n{step}")))]);
    sandbox.skill("upgrade --max-lines 70").ok();
    let name = "references/step-4-deploy-splunk-and-sentinel-detection-query-packs.md";
    assert!(sandbox.read(PAGE).contains(name), "{}", sandbox.read(PAGE));
}

#[test]
fn a_link_to_a_neighbour_that_is_not_installed_still_leads_there() {
    let links = "[a](../other/SKILL.md#use) [b](docs/missing.md)";
    let sandbox = Sandbox::with(&[(PAGE, &long(&format!("# Demo\n\n## API\n\nROWS\n{links}\n")))]);
    sandbox.skill("upgrade --split").ok();
    let moved = sandbox.read(".claude/skills/demo/references/api.md");
    assert!(moved.ends_with("[a](../../other/SKILL.md#use) [b](docs/missing.md)\n"), "{moved}");
}

#[test]
fn a_pointer_looks_below_a_lone_subheading_for_its_parts() {
    for (parts, expected) in [
        ("### Kinds\n\n#### Fast\n\n#### Slow\n\n", " The file covers: Kinds; Fast; Slow."),
        ("### Kinds\n\n", " The file includes: Kinds."),
    ] {
        let pointer = pointer("--split", &format!("## Queues\n\n{parts}{}", code(60)));
        assert_eq!(pointer, format!("Read FILE before you work on Queues.{expected}"));
    }
}

#[test]
fn a_condition_is_no_pointers_lead_in_if_subsections_follow() {
    let section =
        format!("## Queues\n\nIf it is full, you get:\n\n{}### Limits\n\nFew.\n", code(60));
    assert!(pointer("--split", &section).starts_with("Read FILE before you work on Queues."));
}

#[test]
fn a_subject_under_examples_is_not_left_to_the_models_wish_for_an_example() {
    let sections = format!("## Examples\n\n### Mine\n\n$ARGUMENTS\n\n### Queues\n\n{}", code(60));
    assert_eq!(pointer("--max-lines 30", &sections), "Read FILE before you work on Queues.");
}
