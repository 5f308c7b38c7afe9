use super::prelude::*;
use crate::skill::description::SIDE_EFFECTS;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// The model can start a skill that pushes, publishes, deploys or deletes. It is reported where the page injects or grants
    /// such a command. It is advice where the user is still asked first, and for a granted `git push` or `rm -rf`, which are everyday work.
    SideEffects = "side-effects", Warning, Safety;
}

const EVERYDAY: [&str; 2] = ["git push", "rm -rf"];

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    if page.frontmatter.model_can_invoke() {
        findings.extend(side_effects(page));
    }
}

/// The page does such a thing by itself, or grants it and tells the model to.
fn side_effects(page: &CheckedFile) -> Option<Finding> {
    let last_word = page.target.name.rsplit([':', '-', '_']).next();
    let is_about_it = matches!(last_word, Some("deploy" | "release" | "publish" | "ship"));
    let narrow: Vec<&String> = page.grants.iter().filter(|rule| rule.contains('(')).collect();
    let (effect, at, is_granted) = SIDE_EFFECTS.iter().find_map(|effect| {
        let is_granted =
            narrow.iter().any(|rule| shell::is_granted(rule, effect) || rule.contains(effect));

        if !is_granted && !is_about_it && page.injections.is_empty() {
            return None;
        }
        let is_forbidden = |at: usize| {
            ["never", "don't", "do not", "not ", "禁止", "不要"]
                .iter()
                .any(|it| page.line(at).to_lowercase().contains(it))
        };
        let is_done = |at: &usize| {
            page.is_injected(*at)
                || (is_granted || is_about_it) && !is_forbidden(*at) && !page.is_example(*at)
        };
        let in_grants = || {
            page.frontmatter.field("allowed-tools").and_then(|it| {
                Some(it.value_span.start + page.text[it.value_span.clone()].find(effect)?)
            })
        };
        Some((
            effect,
            page.find(effect).take(MAX_FINDINGS).find(is_done).or_else(in_grants)?,
            is_granted,
        ))
    })?;
    let finding = page.at(
        Rule::SideEffects,
        at..at + effect.len(),
        format!("the model can start this by itself, and it runs `{effect}`"),
    );
    let line = page.line(at).to_lowercase();
    let is_guarded =
        ["dry-run", "confirm", "askuserquestion"].iter().any(|word| line.contains(word));
    let is_only_knowledge = !page.frontmatter.user_can_invoke();
    let is_harmless = !page.is_injected(at)
        && (!is_granted || is_guarded || is_only_knowledge || EVERYDAY.contains(effect));
    Some(finding.help("add `disable-model-invocation: true`").advice_if(is_harmless))
}
