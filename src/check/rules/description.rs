//! The description, which is all that the model knows of a skill until it picks it.

use crate::agents::claude::{LISTED_DESCRIPTION, LISTING_BUDGET};
use crate::base::diagnostic::Severity;
use crate::check::page::Inspection;
use crate::check::subjects::Subjects;
use crate::check::{Finding, Rule};
use crate::syntax::repair;
use crate::view::{ScopeKind, Workspace};

/// Words with which a description says when. Text that has none of a language's `COMMON` words is not judged.
const ENGLISH_WHEN: [&str; 14] = [
    "when", "whenever", "if", "before", "after", "while", "during", "use", "used", "trigger", "triggers", "asks",
    "asked", "for",
];
const ENGLISH_COMMON: [&str; 9] = ["the", "and", "of", "with", "this", "from", "that", "into", "your"];
const CHINESE_WHEN: [&str; 9] = ["时", "当", "用于", "适用", "使用", "触发", "需要", "時", "當"];

pub fn check(page: &Inspection, findings: &mut Vec<Finding>) {
    let frontmatter = &page.frontmatter;
    let (description, when) = (frontmatter.text("description"), frontmatter.text("when_to_use"));
    let Some(description) = description else {
        let is_page = page.subject.has_folder || !page.is_skill();
        if is_page
            && when.is_none()
            && frontmatter.get("description").is_none()
            && repair::damage(page.text, frontmatter).is_none()
        {
            let note = match page.subject.scope.kind {
                ScopeKind::Plugin => "a plugin does not offer it to the model at all",
                _ => "the menu and the model get the body's first line",
            };
            let mut finding = page.finding(Rule::MissingDescription, "there is no description").note(note);
            // A command is mostly typed, and its first line often serves.
            if !page.is_skill() || !frontmatter.model_can_invoke() {
                finding.diagnostic.severity = Severity::Note;
            }
            findings.push(finding.help("add `description:`, with what it does and when to use it"));
        }
        return;
    };
    let length = description.chars().count() + when.as_ref().map_or(0, |when| when.chars().count());
    if description.trim_start_matches(['[', '<']).starts_with("TODO") && !description.starts_with("TODO ")
        || description.contains(" TODO:")
    {
        let finding = page.at_value(Rule::TodoDescription, "description", "the description is still a TODO");
        findings.push(finding.note("the model picks a skill by its description alone"));
    } else if frontmatter.model_can_invoke() && length > LISTED_DESCRIPTION {
        let message = format!("the model sees only {LISTED_DESCRIPTION} of these {length} characters");
        findings.push(
            page.at_value(Rule::LongDescription, "description", message)
                .help("put the key words first, and move the rest to the body"),
        );
    } else if page.options.advice
        && page.is_skill()
        && frontmatter.model_can_invoke()
        && when.is_none()
        && says_when(&description) == Some(false)
    {
        let finding =
            page.at_value(Rule::VagueDescription, "description", "the description does not say when to use the skill");
        findings.push(finding.help("add the situations, in the words that a user would type"));
    }
}

/// `None` for a language that is not known here.
fn says_when(description: &str) -> Option<bool> {
    let lower = description.to_lowercase();
    let has = |words: &[&str]| lower.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word));
    let is_chinese = lower.contains(|c| ('\u{4e00}'..='\u{9fff}').contains(&c))
        && !lower.contains(|c| ('\u{3040}'..='\u{30ff}').contains(&c));
    let is_english = lower.chars().all(|c| c.is_ascii() || !c.is_alphabetic()) && has(&ENGLISH_COMMON);
    (is_chinese || is_english).then(|| has(&ENGLISH_WHEN) || CHINESE_WHEN.iter().any(|word| lower.contains(word)))
}

pub fn check_listing(workspace: &Workspace, found: &Subjects, findings: &mut Vec<Finding>) {
    let is_whole = |scope: &&crate::view::Scope| {
        found.is_wanted(&scope.folder, false) && workspace.start.starts_with(&scope.base)
            || scope.kind == ScopeKind::Personal && found.is_wanted(&scope.folder, false)
    };
    let Some(scope) = found.scopes().into_iter().find(is_whole) else { return };
    let listed = crate::view::listing::listed(&found.view);
    if listed > LISTING_BUDGET {
        let message = format!("the model's listing has {listed} characters, and its budget is {LISTING_BUDGET}");
        let finding = Finding::new(Rule::ListingOverBudget, message)
            .file(&scope.folder)
            .note("past the budget, descriptions are dropped");
        findings.push(finding.help("shorten some, or set `disable-model-invocation: true` where only people invoke"));
    }
}
