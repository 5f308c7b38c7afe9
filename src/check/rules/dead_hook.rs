use super::prelude::*;

define_rules! {
    checks: [Settings(check)];

    /// Error.
    ///
    /// A hook in the frontmatter is written wrongly, so it never runs. Claude Code shows no error,
    /// so you may rely on a check that never happens. There are three causes: the event's name is
    /// misspelt, the matcher matches no tool, or the hook does not have this structure:
    ///
    /// ```yaml
    /// hooks:
    ///   PreToolUse:
    ///     - matcher: Bash
    ///       hooks:
    ///         - type: command
    ///           command: sh "${CLAUDE_PLUGIN_ROOT}/guard.sh"
    /// ```
    DeadHook = "dead-hook", Error, Frontmatter, is_about_needs;
}

/// Common hook events. Claude Code has more events, so an unknown name is reported only if it looks
/// like a typo of a name in this list.
const EVENTS: [&str; 12] = [
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PermissionRequest",
    "UserPromptSubmit",
    "Notification",
    "Stop",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "SessionStart",
    "SessionEnd",
];
/// Real hook events that must not be mistaken for typos of a name in [`EVENTS`].
const NEAR_EVENTS: [&str; 3] = ["PostCompact", "Setup", "StopFailure"];
const TOOLS: [&str; 9] =
    ["Bash", "Read", "Edit", "Write", "Glob", "Grep", "WebFetch", "WebSearch", "Skill"];

/// A mistake in a hook: the text to underline, the cause for the message, and the help line.
struct Fault<'a>(&'a str, String, String);

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let Some(field) = file.frontmatter.field("hooks") else { return };
    let faults = match &field.value {
        Value::Map(events) => {
            events.iter().filter_map(|(event, groups)| event_fault(event, groups)).collect()
        }
        Value::List(items) if !items.is_empty() => {
            vec![Fault(
                "",
                "`hooks` is a list".into(),
                "write each event as a key under `hooks:`, such as `PreToolUse:`".into(),
            )]
        }
        _ => vec![],
    };
    for Fault(word, cause, help) in faults {
        let start = field.value_span.start
            + file.text[field.value_span.clone()].find(word).unwrap_or_default();
        findings.push(
            file.at(
                Rule::DeadHook,
                start..start + word.len(),
                format!("this hook never runs: {cause}"),
            )
            .help(help),
        );
    }
}

fn event_fault<'a>(event: &'a str, groups: &'a Value) -> Option<Fault<'a>> {
    let letters = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    let is_typo =
        |known: &&str| letters(known) == letters(event) || name::is_typo_for(event, known);
    if !EVENTS.contains(&event) {
        let meant = EVENTS.into_iter().find(is_typo).filter(|_| !NEAR_EVENTS.contains(&event))?;
        return Some(Fault(
            event,
            format!("there is no event `{event}`"),
            format!("write `{meant}`"),
        ));
    }
    let fault = |cause: &str, help: &str| Some(Fault(event, cause.into(), help.into()));
    let groups = match groups {
        Value::List(groups) => groups,
        Value::Null => return None,
        _ => {
            return fault(
                "the matchers under its event are not a list",
                "start each matcher with `- `",
            );
        }
    };
    for group in groups {
        let Some(Value::List(hooks)) = group.get("hooks") else {
            return fault(
                "it has no inner `hooks:` list",
                "put `type` and `command` in a `hooks:` list beside `matcher`",
            );
        };
        if matches!(group.get("matcher"), Some(Value::List(_))) {
            return fault(
                "its `matcher` is a list",
                "write the tool names as one string, as in `Edit|Write`",
            );
        }
        for hook in hooks {
            match hook.get("type").and_then(Value::as_text) {
                None => return fault("it has no `type`", "add `type: command`"),
                Some("command") if hook.get("command").is_none() => {
                    return fault("it has no `command`", "add a `command:` line");
                }
                Some("shell" | "bash" | "script" | "cmd" | "Command") => {
                    return fault("its `type` is not a valid hook type", "write `type: command`");
                }
                _ if hook.get("timeout").is_some_and(|timeout| timeout.as_text().is_some()) => {
                    return fault(
                        "its `timeout` is not a number",
                        "write `timeout` as a number of seconds, with no unit and no quotes",
                    );
                }
                _ if hook.get("args").is_some()
                    && hook
                        .get("command")
                        .and_then(Value::as_text)
                        .is_some_and(|program| program.starts_with('"')) =>
                {
                    return fault(
                        "with `args`, no shell is used, so the quotes in `command` are taken \
                         literally",
                        "remove the quotes",
                    );
                }
                _ => {}
            }
        }
    }
    let mut matchers = groups.iter().filter_map(|group| group.get("matcher")?.as_text());
    matchers.find_map(matcher_fault).filter(|_| event.contains("ToolUse"))
}

/// Finds a matcher such as `bash` or `Bash(git *)` that never matches. Claude Code compares a
/// matcher with only the tool's name, and case matters.
fn matcher_fault(matcher: &str) -> Option<Fault<'_>> {
    let name = matcher.split_once('(').map_or(matcher, |(name, _)| name);
    let tool = TOOLS.into_iter().find(|tool| tool.eq_ignore_ascii_case(name))?;
    let matches = crate::view::permissions::hook_matches(matcher, tool) == Some(true);
    // Without its pattern the hook would run on every call of the tool, which may do harm.
    let filter =
        if name == matcher { "" } else { ", and let the hook itself test the tool's input" };
    let help = format!("write `{tool}`{filter}");
    (!matches).then(|| Fault(matcher, format!("no tool is called `{matcher}`"), help))
}
