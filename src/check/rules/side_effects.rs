use super::prelude::*;
use crate::skill::description::SIDE_EFFECTS;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// The model can trigger a skill that pushes, publishes, deploys or deletes. The model could
    /// then do something irreversible that the user did not ask for.
    ///
    /// The finding is a warning if the skill runs such a command in a shell injection (!`command`),
    /// or allows the command in `allowed-tools`. If the command is not in an injection, the finding
    /// is only advice in any of these cases:
    ///
    /// - `allowed-tools` has no pattern for the command, such as `Bash(npm publish)`.
    /// - The line with the command mentions a confirmation or a dry run, or the text above the command
    ///   asks for the user's confirmation or approval.
    /// - The skill has `user-invocable: false`.
    /// - The command is `git push` or `rm -rf`, which are everyday commands.
    SideEffects = "side-effects", Warning, Safety;
}

const EVERYDAY: [&str; 2] = ["git push", "rm -rf"];

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    if file.frontmatter.model_can_invoke() {
        findings.extend(side_effects(file));
    }
}

/// Finds the first command with side effects that the skill runs in a shell injection (!`command`)
/// or allows in `allowed-tools`. If the skill's name ends in a word such as `deploy`, a command in
/// the body's instructions counts too.
fn side_effects(file: &CheckedFile) -> Option<Finding> {
    let last_word = file.target.name.rsplit([':', '-', '_']).next();
    let is_about_it = matches!(last_word, Some("deploy" | "release" | "publish" | "ship"));
    let narrow: Vec<&String> = file.grants.iter().filter(|rule| rule.contains('(')).collect();
    let (effect, at, is_granted) = SIDE_EFFECTS.iter().find_map(|effect| {
        let is_granted =
            narrow.iter().any(|rule| shell::is_granted(rule, effect) || rule.contains(effect));

        if !is_granted && !is_about_it && file.injections.is_empty() {
            return None;
        }
        let is_forbidden = |at: usize| {
            ["never", "don't", "do not", "not ", "禁止", "不要"]
                .iter()
                .any(|word| file.line(at).to_lowercase().contains(word))
        };
        let is_done = |at: &usize| {
            file.is_injected(*at)
                || (is_granted || is_about_it) && !is_forbidden(*at) && !file.is_example(*at)
        };
        let in_grants = || {
            file.frontmatter.field("allowed-tools").and_then(|field| {
                Some(field.value_span.start + file.text[field.value_span.clone()].find(effect)?)
            })
        };
        Some((
            effect,
            file.find(effect).take(MAX_FINDINGS).find(is_done).or_else(in_grants)?,
            is_granted,
        ))
    })?;
    let finding = file.at(
        Rule::SideEffects,
        at..at + effect.len(),
        format!("the model can trigger this skill by itself, and the skill runs `{effect}`"),
    );
    let (line, above) = (file.line(at).to_lowercase(), file.text[..at].to_lowercase());
    let is_guarded =
        ["dry-run", "confirm", "askuserquestion"].iter().any(|word| line.contains(word))
            || ["confirmation", "confirm with", "user confirms", "approval"]
                .iter()
                .any(|words| above.contains(words));
    let is_only_knowledge = !file.frontmatter.user_can_invoke();
    let is_harmless = !file.is_injected(at)
        && (!is_granted || is_guarded || is_only_knowledge || EVERYDAY.contains(effect));
    Some(finding.help("add `disable-model-invocation: true`").advice_if(is_harmless))
}
