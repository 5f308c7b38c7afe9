//! Shell commands that run before the model sees the page.

use super::prelude::*;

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
}

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    // Where the frontmatter is not read, that is the cause, and its grants may be right.
    let are_grants_known = page.damage.is_none();
    for injection in page.injections.iter().take(MAX_FINDINGS) {
        let (at, line) = (injection.span.start, &page.text[injection.command.clone()]);
        let fence = page.code.fence_at(at).filter(|fence| fence.language != "!");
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
        let writes_file = !line.contains(['"', '\''])
            && line.split(" >").skip(1).any(|to| !to.trim_start_matches(['>', ' ']).starts_with(['/', '&']));
        let is_granted = |command: &&str| {
            page.grants.iter().chain(&page.context.granted_in_settings).any(|rule| shell::is_granted(rule, command))
        };
        if let Some(command) = shell::commands(line)
            .into_iter()
            .find(|it| are_grants_known && (shell::needs_grant(it) || writes_file) && !is_granted(it))
        {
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
