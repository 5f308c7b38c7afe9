//! Shell commands that run before the model sees the page.

use super::prelude::*;
use crate::syntax::body::{self, Injection, Placeholder, PlaceholderKind};
use crate::view::needs::{InjectionVerdict, Obstacle};

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// A command injected with `!` stands in an example or a comment, and runs all the same. Files in `references/` are read as
    /// they are, so such examples belong there.
    ExampleInjection = "example-injection", Warning, Body;

    /// Warning.
    ///
    /// An injected command is not read-only, and neither `allowed-tools` nor the settings here allow it. That stops the whole
    /// invocation. So does a command such as `cat` that reads a file outside the project, unless a `Read(…)` rule allows that.
    UngrantedInjection = "ungranted-injection", Warning, Body, is_about_needs;

    /// Warning.
    ///
    /// An injection contains an argument. Claude Code puts it in as it was typed, so a quote mark can stop the invocation, and
    /// whatever the model passes reaches the shell. Where only the user can invoke the skill, this is advice.
    InjectedArgument = "injected-argument", Warning, Safety, is_only_for_check;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    if page.injections.is_empty() {
        return;
    }
    let verdicts = page.site().injections(
        page.text,
        page.frontmatter,
        page.needs(),
        page.context.granted_in_settings,
    );
    for InjectionVerdict { injection, obstacle, .. } in verdicts.iter().take(MAX_FINDINGS) {
        let at = injection.span.start;
        let fence = page.code().fence_at(at).filter(|fence| fence.language != "!");
        let before = &page.text[text::floor_boundary(page.text, at.saturating_sub(2000))..at];
        let is_commented = before.rfind("<!--").is_some_and(|open| !before[open..].contains("-->"));
        if is_commented || fence.is_some() && page.is_example(at) {
            let place = if is_commented { "a comment" } else { "an example" };
            let finding = page.at(
                Rule::ExampleInjection,
                injection.span.clone(),
                format!("this command runs, though it is in {place}"),
            );
            findings.push(
                finding
                    .note("if it is refused or fails, the whole invocation stops")
                    .help("move the example into a file in `references/`"),
            );
            continue;
        }
        check_arguments(page, injection, findings);
        // Where the frontmatter is not read, that is the cause, and its grants may be right.
        let Some(obstacle) = obstacle.as_ref().filter(|_| page.damage.is_none()) else { continue };
        let (message, help) = match obstacle {
            Obstacle::Substitutes => (
                "no rule with `*` covers a `$(…)` or a `${…}`".into(),
                "write it without one, or move it into a script".into(),
            ),
            Obstacle::ReadsOutside(rule) => (
                "nothing allows it to read a file outside the project".into(),
                format!("add `{rule}` to `allowed-tools`"),
            ),
            Obstacle::Ungranted(command) => {
                let start = start_of(command);
                (
                    format!("nothing allows `{start}` to run"),
                    format!("add `Bash({start} *)` to `allowed-tools`"),
                )
            }
        };
        let finding = page.at(Rule::UngrantedInjection, injection.command.clone(), message);
        findings.push(
            finding.note("a command that is not allowed stops the whole invocation").help(help),
        );
    }
}

/// The program, with its subcommand or its script.
fn start_of(command: &str) -> String {
    let mut words = command.split_whitespace();
    let program = words.next().unwrap_or_default();
    let second = words
        .next()
        .filter(|word| !word.starts_with('-') && (!word.starts_with('$') || word.contains('/')));
    second.map_or(program.to_owned(), |second| format!("{program} {second}"))
}

fn check_arguments(page: &CheckedFile, injection: &Injection, findings: &mut Vec<Finding>) {
    let up_to_end = &page.text[..injection.command.end];
    // A bare number there is more often awk's own, and another rule's matter.
    let is_meant = |it: &Placeholder| {
        !matches!(it.kind, PlaceholderKind::Short(_))
            || !up_to_end[injection.command.start..].contains("awk")
    };
    if let Some(argument) =
        body::placeholders(up_to_end, injection.command.start, &page.frontmatter.arguments())
            .into_iter()
            .find(is_meant)
    {
        let finding = page.at(
            Rule::InjectedArgument,
            argument.span,
            "what the user types here becomes part of a shell command",
        );
        findings.push(
            finding
                .note("a quote mark in it stops the invocation")
                .help("tell the model to run the command, in place of injecting it")
                .advice_if(!page.frontmatter.model_can_invoke()),
        );
    }
}
