use super::prelude::*;

define_rules! {
    checks: [Settings(check)];

    /// Error.
    ///
    /// A hook in the frontmatter never runs, and Claude Code does not say so. Its event is misspelt, its matcher fits no
    /// tool, or it lacks a part of this shape:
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

/// Claude Code has more, so only a slip for one of these is reported.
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
/// Real events that are close to one of [`EVENTS`].
const NEAR_EVENTS: [&str; 3] = ["PostCompact", "Setup", "StopFailure"];
const TOOLS: [&str; 9] =
    ["Bash", "Read", "Edit", "Write", "Glob", "Grep", "WebFetch", "WebSearch", "Skill"];

/// The word to point at, what is wrong, and what to do.
struct Fault<'a>(&'a str, String, String);

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let Some(field) = page.frontmatter.field("hooks") else { return };
    let faults = match &field.value {
        Value::Map(events) => {
            events.iter().filter_map(|(event, groups)| event_fault(event, groups)).collect()
        }
        Value::List(items) if !items.is_empty() => {
            vec![Fault(
                "",
                "`hooks` is a list".into(),
                "make it a map from each event to its matchers".into(),
            )]
        }
        _ => vec![],
    };
    for Fault(word, cause, help) in faults {
        let start = field.value_span.start
            + page.text[field.value_span.clone()].find(word).unwrap_or_default();
        findings.push(
            page.at(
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
    let is_slip =
        |known: &&str| letters(known) == letters(event) || name::is_slip_for(event, known);
    if !EVENTS.contains(&event) {
        let meant = EVENTS.into_iter().find(is_slip).filter(|_| !NEAR_EVENTS.contains(&event))?;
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
        _ => return fault("its event has no list", "start each matcher with `- `"),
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
                "write the names as one string, as in `Edit|Write`",
            );
        }
        for hook in hooks {
            match hook.get("type").and_then(Value::as_text) {
                None => return fault("it has no `type`", "add `type: command`"),
                Some("command") if hook.get("command").is_none() => {
                    return fault("it has no `command`", "add one");
                }
                Some("shell" | "bash" | "script" | "cmd" | "Command") => {
                    return fault("there is no such `type`", "write `type: command`");
                }
                _ if hook.get("timeout").is_some_and(|timeout| timeout.as_text().is_some()) => {
                    return fault(
                        "its `timeout` is no number",
                        "give the seconds, with no unit and no quotes",
                    );
                }
                _ if hook.get("args").is_some()
                    && hook
                        .get("command")
                        .and_then(Value::as_text)
                        .is_some_and(|program| program.starts_with('"')) =>
                {
                    return fault(
                        "with `args`, no shell removes the quotes from `command`",
                        "remove them",
                    );
                }
                _ => {}
            }
        }
    }
    let mut matchers = groups.iter().filter_map(|group| group.get("matcher")?.as_text());
    matchers.find_map(matcher_fault).filter(|_| event.contains("ToolUse"))
}

/// A matcher is compared with the tool's name alone, and case counts.
fn matcher_fault(matcher: &str) -> Option<Fault<'_>> {
    let name = matcher.split_once('(').map_or(matcher, |(name, _)| name);
    let tool = TOOLS.into_iter().find(|tool| tool.eq_ignore_ascii_case(name))?;
    let matches = crate::view::permissions::hook_matches(matcher, tool) == Some(true);
    (!matches).then(|| {
        Fault(matcher, format!("no tool is called `{matcher}`"), format!("write `{tool}`"))
    })
}
