//! The description, which is all that the model knows of a skill until it picks it.

use super::prelude::*;
use crate::agents::claude::LISTED_DESCRIPTION;
use crate::skill::description;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// The description is still a TODO, so the model has nothing to pick the skill by.
    TodoDescription = "todo-description", Warning, Description, is_universal, is_only_for_check;

    /// Advice.
    ///
    /// The description is only a title or the body's first line, or it does not say when to use the skill. The last is judged
    /// only in English and Chinese. `skill upgrade --describe` goes through the first two kinds.
    VagueDescription = "vague-description", Note, Description, is_universal;

    /// Warning.
    ///
    /// `description` and `when_to_use` have more than 1,536 characters together, and the model's listing cuts them there.
    LongDescription = "long-description", Warning, Description;
}

/// Words with which a description says when. Text that has none of a language's `COMMON` words is not judged.
const ENGLISH_WHEN: [&str; 14] = [
    "when", "whenever", "if", "before", "after", "while", "during", "use", "used", "trigger",
    "triggers", "asks", "asked", "for",
];
const ENGLISH_COMMON: [&str; 9] =
    ["the", "and", "of", "with", "this", "from", "that", "into", "your"];
const CHINESE_WHEN: [&str; 9] = ["时", "当", "用于", "适用", "使用", "触发", "需要", "時", "當"];

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let frontmatter = &page.frontmatter;
    let Some(description) = frontmatter.text("description") else { return };
    let when = frontmatter.text("when_to_use");
    let length = description.chars().count() + when.as_ref().map_or(0, |when| when.chars().count());
    if description.trim_start_matches(['[', '<']).starts_with("TODO")
        && !description.starts_with("TODO ")
        || description.contains(" TODO:")
    {
        let finding =
            page.at_value(Rule::TodoDescription, "description", "the description is still a TODO");
        findings.push(finding.note("the model picks a skill by its description alone"));
    } else if frontmatter.model_can_invoke() && length > LISTED_DESCRIPTION {
        let message =
            format!("the model sees only {LISTED_DESCRIPTION} of these {length} characters");
        findings.push(
            page.at_value(Rule::LongDescription, "description", message)
                .help("put the key words first, and move the rest to the body"),
        );
    } else if page.options.advice
        && page.is_skill()
        && frontmatter.model_can_invoke()
        && when.is_none()
        && (says_when(&description) == Some(false) || description::is_weak(page.text, frontmatter))
    {
        let finding = page.at_value(
            Rule::VagueDescription,
            "description",
            "the description does not say when to use the skill",
        );
        findings.push(finding.help("add the situations, in the words that a user would type"));
    }
}

/// `None` for a language that is not known here.
fn says_when(description: &str) -> Option<bool> {
    let lower = description.to_lowercase();
    let has = |words: &[&str]| {
        lower.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
    };
    let is_chinese = lower.contains(|c| ('\u{4e00}'..='\u{9fff}').contains(&c))
        && !lower.contains(|c| ('\u{3040}'..='\u{30ff}').contains(&c));
    let is_english =
        lower.chars().all(|c| c.is_ascii() || !c.is_alphabetic()) && has(&ENGLISH_COMMON);
    (is_chinese || is_english)
        .then(|| has(&ENGLISH_WHEN) || CHINESE_WHEN.iter().any(|word| lower.contains(word)))
}
