//! Lint rules for the description. The model decides from the description whether to use a skill.

use super::prelude::*;
use crate::agents::claude::LISTED_DESCRIPTION;
use crate::skill::description;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// The description is still a TODO. The model chooses skills by their descriptions, so it
    /// cannot tell when to use this skill.
    TodoDescription = "todo-description", Warning, Description, is_universal, is_only_for_check;

    /// Advice.
    ///
    /// The description does not say when to use the skill, or is only a title or a copy of the
    /// body's first line. The model chooses skills by their descriptions, so it may miss the
    /// requests that this skill is for.
    ///
    /// The rule can recognise a phrase such as "Use when…" only in English and Chinese. A
    /// description in another language is not reported for lacking such a phrase.
    /// `skill upgrade --describe` helps you rewrite descriptions that are only a title or a first
    /// line.
    VagueDescription = "vague-description", Note, Description, is_universal;

    /// Warning.
    ///
    /// `description` and `when_to_use` together have more than 1,536 characters. In the skill
    /// listing (the list of skills that the model is given), Claude Code cuts the combined text at
    /// that length. The model never sees the rest. If less than a tenth is cut, the finding is only
    /// advice.
    LongDescription = "long-description", Warning, Description;
}

/// Words that show that an English description says when to use the skill. (`ENGLISH_COMMON` is
/// used to detect that a description is in English.)
const ENGLISH_WHEN: [&str; 14] = [
    "when", "whenever", "if", "before", "after", "while", "during", "use", "used", "trigger",
    "triggers", "asks", "asked", "for",
];
const ENGLISH_COMMON: [&str; 9] =
    ["the", "and", "of", "with", "this", "from", "that", "into", "your"];
const CHINESE_WHEN: [&str; 9] = ["时", "当", "用于", "适用", "使用", "触发", "需要", "時", "當"];

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let frontmatter = &file.frontmatter;
    let Some(description) = frontmatter.text("description") else { return };
    let when = frontmatter.text("when_to_use");
    let length = description.chars().count() + when.as_ref().map_or(0, |when| when.chars().count());
    if description.trim_start_matches(['[', '<']).starts_with("TODO")
        && !description.starts_with("TODO ")
        || description.contains(" TODO:")
    {
        let finding =
            file.at_value(Rule::TodoDescription, "description", "the description is still a TODO");
        findings.push(finding.note("the model picks a skill by its description alone"));
    } else if frontmatter.model_can_invoke() && length > LISTED_DESCRIPTION {
        let message = format!(
            "the model sees only {LISTED_DESCRIPTION} of the description's {length} characters"
        );
        findings.push(
            file.at_value(Rule::LongDescription, "description", message)
                .help("put the most important words first, and move the rest to the body")
                .advice_if(length * 9 < LISTED_DESCRIPTION * 10),
        );
    } else if file.options.advice
        && file.is_skill()
        && frontmatter.model_can_invoke()
        && when.is_none()
        && (says_when(&description) == Some(false) || description::is_weak(file.text, frontmatter))
    {
        let finding = file.at_value(
            Rule::VagueDescription,
            "description",
            "the description does not say when to use the skill",
        );
        findings
            .push(finding.help("say when to use the skill, in the words that a user would type"));
    }
}

/// Whether the description says when to use the skill. Returns `None` if the description is neither
/// English nor Chinese.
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
