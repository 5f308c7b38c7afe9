//! Shell commands that run before the model sees the page.

use super::prelude::*;
use crate::syntax::body::{self, Injection, Placeholder, PlaceholderKind};
use crate::syntax::shell::Permission;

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
    /// invocation.
    UngrantedInjection = "ungranted-injection", Warning, Body, is_only_for_check;

    /// Warning.
    ///
    /// An injected command holds an argument. The client puts it in as it was typed, so an apostrophe stops the
    /// invocation, and whatever the user or the model passes reaches the shell.
    InjectedArgument = "injected-argument", Warning, Safety, is_only_for_check;
}

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    // Where the frontmatter is not read, that is the cause, and its grants may be right.
    let are_grants_known = page.damage.is_none();
    for injection in page.injections.iter().take(MAX_FINDINGS) {
        let (at, line) = (injection.span.start, &page.text[injection.command.clone()]);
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
        let permission = shell::permission(line, page.grants.iter().chain(page.context.granted_in_settings));
        if are_grants_known && permission == Permission::Substitutes {
            let finding = page.at(
                Rule::UngrantedInjection,
                injection.command.clone(),
                "no rule with `*` covers a `$(…)` or a `${…}`",
            );
            findings.push(
                finding
                    .note("a command that is not allowed stops the whole invocation")
                    .help("write it without one, or move it into a script"),
            );
        } else if let (true, Permission::Missing(command)) = (are_grants_known, permission) {
            let words: Vec<&str> = command.split_whitespace().take(2).collect();
            let rule = if words.len() == 2
                && !words[1].starts_with('-')
                && (!words[1].starts_with('$') || words[1].contains('/'))
            {
                words.join(" ")
            } else {
                words[0].to_owned()
            };
            let finding =
                page.at(Rule::UngrantedInjection, injection.command.clone(), format!("nothing allows `{rule}` to run"));
            findings.push(
                finding
                    .note("a command that is not allowed stops the whole invocation")
                    .help(format!("add `Bash({rule} *)` to `allowed-tools`")),
            );
        }
    }
}

fn check_arguments(page: &CheckedPage, injection: &Injection, findings: &mut Vec<Finding>) {
    let up_to_end = &page.text[..injection.command.end];
    // A bare number there is more often awk's own, and another rule's matter.
    let is_meant = |it: &Placeholder| {
        !matches!(it.kind, PlaceholderKind::Short(_)) || !up_to_end[injection.command.start..].contains("awk")
    };
    if let Some(argument) =
        body::placeholders(up_to_end, injection.command.start, &page.frontmatter.arguments()).into_iter().find(is_meant)
    {
        let finding = page.at(Rule::InjectedArgument, argument.span, "what is typed here reaches the shell unquoted");
        findings.push(
            finding
                .note("an apostrophe stops the invocation")
                .help("tell the model to run the command, in place of injecting it"),
        );
    }
}
