//! The subagents, skills and tools that a skill calls by name.

use super::prelude::*;
use crate::view::needs::{NameKind, NameNeed, NameResolution};

define_rules! {
    checks: [Settings(check), Settings(check_fork)];

    /// Error.
    ///
    /// A fork's `agent` is no subagent. The fork runs all the same, with tools that write. A plugin's subagent is called with
    /// its prefix, as `kit:reader`. It is a warning where no name is close, since the subagent may be installed elsewhere.
    MissingAgent = "missing-agent", Error, Frontmatter, is_about_needs;

    /// Warning. Unsafe fix: adds the prefix.
    ///
    /// A plugin's skill calls the plugin's own subagent or MCP server without the plugin's prefix. Once it is installed, the
    /// subagent answers only to `kit:reader`, and the server's tools are `mcp__plugin_kit_SERVER__TOOL`.
    MissingPrefix = "missing-prefix", Warning, Body, is_about_needs;

    /// Warning.
    ///
    /// The skill tells the model to call the Skill tool with a skill that has `disable-model-invocation: true`. The call is
    /// refused.
    ManualCall = "manual-call", Warning, Body;

    /// Warning.
    ///
    /// A skill with `context: fork` tells the model to use `AskUserQuestion`. A fork does not have that tool.
    ForkAsksUser = "fork-asks-user", Warning, Body, is_about_needs;
}

/// Words of a line that warns against a call.
const AGAINST: [&str; 12] = [
    "do not",
    "must not",
    "not available",
    "never",
    "n't",
    "cannot",
    "disable-model",
    "不要",
    "不能",
    "user to",
    "no access",
    "unavailable",
];

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let mut reported = HashSet::default();
    for need in page.needs().names.iter().filter(|_| page.target.scope.is_for_claude) {
        let finding = match need.kind {
            NameKind::ForkAgent if !page.target.is_loose => missing_agent(page, need),
            NameKind::Subagent | NameKind::McpTool
                if page.target.scope.kind == ScopeKind::Plugin =>
            {
                missing_prefix(page, need)
            }
            NameKind::SkillCall => manual_call(page, need).filter(|_| reported.insert(&need.name)),
            _ => None,
        };
        findings.extend(finding);
    }
}

fn missing_agent(page: &CheckedFile, need: &NameNeed) -> Option<Finding> {
    let (names, agent) = (page.context.names, &need.name);
    let is_foreign = agent
        .split_once(':')
        .is_some_and(|(plugin, _)| page.target.scope.namespace.as_deref() != Some(plugin));
    let meant = match names.resolve(need, None) {
        NameResolution::LacksPrefix(prefixed) => Some(prefixed),
        NameResolution::Unknown if !is_foreign && !agent.is_empty() => {
            let prefixed = page.target.scope.slash_name(agent);
            let is_meant = |known: &&str| {
                known.eq_ignore_ascii_case(&prefixed) || known.eq_ignore_ascii_case(agent)
            };
            let slip = || names.subagent_names().find(|known| name::is_slip_for(agent, known));
            names.subagent_names().find(is_meant).or_else(slip).map(str::to_owned)
        }
        _ => return None,
    };
    let help = meant
        .as_ref()
        .map_or("add the subagent, or remove `agent`".into(), |meant| format!("write `{meant}`"));
    let finding =
        page.at(Rule::MissingAgent, need.span.clone(), format!("there is no subagent `{agent}`"));
    Some(
        finding
            .note("the fork runs all the same, with tools that write")
            .help(help)
            .certain_if(meant.is_some()),
    )
}

fn missing_prefix(page: &CheckedFile, need: &NameNeed) -> Option<Finding> {
    let NameResolution::LacksPrefix(prefixed) = page.context.names.resolve(need, None) else {
        return None;
    };
    // Some skills give both spellings, to work with and without the plugin.
    if page.text.contains(&prefixed) && need.kind == NameKind::McpTool
        || page.line(need.span.start).contains(&prefixed)
    {
        return None;
    }
    let message =
        format!("this plugin's own {} is called without the plugin's prefix", need.kind.name());
    let fix = Fix::edit(need.span.clone(), &prefixed).changing(format!("`{prefixed}` is found"));
    Some(
        page.at(Rule::MissingPrefix, need.span.clone(), message)
            .help(format!("write `{prefixed}`"))
            .fix(fix),
    )
}

fn manual_call(page: &CheckedFile, need: &NameNeed) -> Option<Finding> {
    let view = page.context.view?;
    let called = &view.entries[page.context.names.skill(view, &need.name)?];
    let is_manual = called.frontmatter().is_some_and(|frontmatter| !frontmatter.model_can_invoke());
    let message = format!("the model cannot invoke `{}`, which is manual", need.name);
    (is_manual && called.path != page.target.path && is_instruction(page, need.span.start)).then(
        || {
            page.at(Rule::ManualCall, need.span.clone(), message)
                .help("remove its `disable-model-invocation`, or have the user type it")
        },
    )
}

fn check_fork(page: &CheckedFile, findings: &mut Vec<Finding>) {
    const TOOL: &str = "AskUserQuestion";
    if page.frontmatter.text("context").as_deref() == Some("fork")
        && let Some(start) = page.find(TOOL).take(200).find(|start| is_instruction(page, *start))
    {
        let finding =
            page.at(Rule::ForkAsksUser, start..start + TOOL.len(), "a fork cannot ask the user");
        findings.push(finding.help("remove `context: fork`, or take the answer as an argument"));
    }
}

fn is_instruction(page: &CheckedFile, offset: usize) -> bool {
    let line = page.line(offset).to_lowercase();
    !page.is_example(offset) && !AGAINST.iter().any(|word| line.contains(word))
}
