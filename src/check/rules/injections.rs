//! Lint rules for injections: shell commands, marked with `!`, that Claude Code runs before the
//! model sees the skill.

use std::ops::Range;

use super::prelude::*;
use crate::syntax::body::{self, Injection, Placeholder, PlaceholderKind};
use crate::syntax::code::Fence;
use crate::syntax::shell;
use crate::syntax::words::{self, Quoting};
use crate::view::needs::{InjectionVerdict, Obstacle};

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// An injection (a shell command marked with `!`) is inside an example or an HTML comment.
    /// Claude Code still runs the command each time the skill is invoked. Move such examples to a
    /// file in `references/`, where Claude Code runs nothing.
    ExampleInjection = "example-injection", Warning, Body;

    /// Warning.
    ///
    /// A shell injection (!`command`) runs a command that is not read-only, and neither
    /// `allowed-tools` nor your settings allow that command. Claude Code then refuses to run the
    /// whole skill. Claude Code also refuses to run the skill if an injected command such as `cat`
    /// reads a file outside the project, and no `Read(…)` permission rule allows reading that file.
    UngrantedInjection = "ungranted-injection", Warning, Body, is_about_needs;

    /// Warning.
    ///
    /// A shell injection (!`command`) contains an argument placeholder, such as `$ARGUMENTS`.
    /// Claude Code inserts the argument into the shell command without escaping it. A quote mark in
    /// the argument can stop the skill from running. When the model invokes the skill, any text
    /// that the model passes as an argument becomes part of the shell command.
    ///
    /// If the model cannot invoke the skill, only the user supplies the argument, so the finding is
    /// lowered to advice. It is also advice if `argument-hint` lists flags and `$ARGUMENTS` has no
    /// quotes, because the skill then relies on the shell to split the arguments into words.
    InjectedArgument = "injected-argument", Warning, Safety, is_only_for_check;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    if file.injections.is_empty() {
        return;
    }
    let verdicts = file.site().injections(
        file.text,
        file.frontmatter,
        file.needs(),
        file.context.granted_in_settings,
    );
    for InjectionVerdict { injection, obstacle, .. } in verdicts.iter().take(MAX_FINDINGS) {
        let at = injection.span.start;
        let fence = file.code().fence_at(at).filter(|fence| fence.language != "!");
        let before = &file.text[text::floor_boundary(file.text, at.saturating_sub(2000))..at];
        let is_commented = before.rfind("<!--").is_some_and(|open| !before[open..].contains("-->"));
        // A JSON block with nothing but the injection is there to frame the command's output.
        let frames_output = |fence: &&Fence| {
            fence.language == "json" && file.text[fence.span.clone()].lines().count() == 3
        };
        let is_quoted =
            fence.filter(|fence| !frames_output(fence)).is_some() && file.is_example(at);
        if is_commented || is_quoted {
            let place = if is_commented { "a comment" } else { "an example" };
            let finding = file.at(
                Rule::ExampleInjection,
                injection.span.clone(),
                format!("Claude Code runs this command, even though it is in {place}"),
            );
            findings.push(
                finding
                    .note("if the command is refused or fails, the whole skill does not run")
                    .help("move the example into a file in `references/`"),
            );
            continue;
        }
        check_arguments(file, injection, findings);
        // Broken frontmatter makes Claude Code ignore `allowed-tools`, even if that list allows the
        // command. The `broken-frontmatter` rule reports the real cause, so skip this finding.
        let Some(obstacle) = obstacle.as_ref().filter(|_| file.damage.is_none()) else { continue };
        let (message, help) = match obstacle {
            Obstacle::Substitutes => (
                "this command has `$(…)` or `${…}`, so a permission rule with `*` cannot allow it"
                    .into(),
                "remove the `$(…)` or `${…}`, or move the command into a script".into(),
            ),
            Obstacle::ReadsOutside(rule) => (
                "no permission rule allows this command to read a file outside the project".into(),
                format!("add `{rule}` to `allowed-tools`"),
            ),
            Obstacle::Ungranted(command) if has_shell_variable(&start_of(command)) => (
                "no permission rule matches a script whose path has a shell variable".into(),
                format!("start the script's path with `{SKILL_DIR}`, in `allowed-tools` too"),
            ),
            Obstacle::Ungranted(command) => {
                let start = start_of(command);
                (
                    format!("no permission rule allows `{start}` to run"),
                    format!("add `Bash({start} *)` to `allowed-tools`"),
                )
            }
        };
        let finding =
            file.at(Rule::UngrantedInjection, culprit(file, injection, obstacle), message);
        findings.push(
            finding
                .note("if a !`command` injection is not allowed, the whole skill does not run")
                .help(help),
        );
    }
}

/// The byte range of the part of `injection` that Claude Code refuses. An injection may have many
/// lines, and start with a comment.
fn culprit(file: &CheckedFile, injection: &Injection, obstacle: &Obstacle) -> Range<usize> {
    let whole = injection.command.clone();
    let commands = &file.text[whole.clone()];
    let part = match obstacle {
        Obstacle::Ungranted(command) => Some(&**command),
        Obstacle::Substitutes => commands.lines().find(|line| shell::substitutes(line)),
        Obstacle::ReadsOutside(_) => None,
    };
    let start = part.and_then(|part| Some(whole.start + commands.find(part)?));
    start.zip(part).map_or(whole, |(start, part)| start..start + part.len())
}

/// Returns the start of a command: the program, plus its subcommand or script if it has one. For
/// example, `git log -5` gives `git log`.
fn start_of(command: &str) -> String {
    let mut parts = command.split_whitespace();
    let program = parts.next().unwrap_or_default();
    // A word with an unclosed quote starts a quoted program, as in `awk '{print $1}'`.
    let is_whole = |word: &str| words::quoting_after(word) == Quoting::None;
    let second = parts.next().filter(|word| {
        !word.starts_with('-') && (!word.starts_with('$') || word.contains('/')) && is_whole(word)
    });
    second.map_or(program.to_owned(), |second| format!("{program} {second}"))
}

/// Whether `command` has a variable that only the shell expands, such as `$DIR`. Claude Code itself
/// replaces `${CLAUDE_…}`, and a permission rule can match `$HOME` exactly.
fn has_shell_variable(command: &str) -> bool {
    let mut names = command.split('$').skip(1);
    names.any(|name| name.starts_with(char::is_alphabetic) && !name.starts_with("HOME"))
}

fn check_arguments(file: &CheckedFile, injection: &Injection, findings: &mut Vec<Finding>) {
    let up_to_end = &file.text[..injection.command.end];
    // In an awk command, `$1` is usually an awk column and not an argument. The `replaced-dollar`
    // rule handles that case.
    let is_meant = |placeholder: &Placeholder| {
        !matches!(placeholder.kind, PlaceholderKind::Short(_))
            || !up_to_end[injection.command.start..].contains("awk")
    };
    if let Some(argument) =
        body::placeholders(up_to_end, injection.command.start, &file.frontmatter.arguments())
            .into_iter()
            .find(is_meant)
    {
        let hint = file.frontmatter.get("argument-hint");
        let passes_flags = argument.kind == PlaceholderKind::All
            && words::quoting_after(&file.text[injection.command.start..argument.span.start])
                == Quoting::None
            && hint.is_some_and(|hint| hint.to_string().contains("--"));
        let finding = file.at(
            Rule::InjectedArgument,
            argument.span,
            "Claude Code inserts this argument into a shell command without escaping it",
        );
        findings.push(
            finding
                .note("a quote mark in the argument can stop the skill from running")
                .help("tell the model to run the command, instead of injecting it with !`command`")
                .advice_if(!file.frontmatter.model_can_invoke() || passes_flags),
        );
    }
}
