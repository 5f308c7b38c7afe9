//! Lint rules for the subagents, skills and tools that a skill calls by name.

use super::prelude::*;
use crate::view::needs::{NameKind, NameNeed, NameResolution};

define_rules! {
    checks: [Settings(check), Settings(check_fork)];

    /// Error.
    ///
    /// A skill with `context: fork` sets `agent` to a subagent that does not exist. Claude Code
    /// still runs the skill, but in a different subagent, which can write files. Any tool
    /// restrictions of the intended subagent are lost.
    ///
    /// The finding is an error if the intended subagent is clear: the name has a typo, has the
    /// wrong case, or lacks its plugin's prefix (`reader` for `kit:reader`). Otherwise it is a
    /// warning, because the subagent may be installed elsewhere. A name that starts with another
    /// plugin's prefix, such as `other:reader`, is not reported.
    MissingAgent = "missing-agent", Error, Frontmatter, is_about_needs;

    /// Warning. Unsafe fix: adds the prefix.
    ///
    /// A plugin's skill calls the plugin's own subagent or MCP tool without the plugin's prefix.
    /// The call fails once the plugin is installed. In a plugin named `kit`, the full name of the
    /// subagent `reader` is `kit:reader`, and the full name of an MCP tool is
    /// `mcp__plugin_kit_SERVER__TOOL`.
    MissingPrefix = "missing-prefix", Warning, Body, is_about_needs;

    /// Warning.
    ///
    /// The skill tells the model to call another skill through the Skill tool, but the called skill
    /// has `disable-model-invocation: true`. Claude Code refuses the call.
    ManualCall = "manual-call", Warning, Body;

    /// Warning.
    ///
    /// A skill with `context: fork` tells the model to use `AskUserQuestion`. A forked skill runs
    /// in a subagent that does not have that tool, so the user is never asked.
    ForkAsksUser = "fork-asks-user", Warning, Body, is_about_needs;
}

/// Phrases which show that a line warns against a call, rather than telling the model to make the
/// call.
const AGAINST: [&str; 13] = [
    "fallback",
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

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let mut reported = HashSet::default();
    for need in file.needs().names.iter().filter(|_| file.target.scope.is_for_claude) {
        let finding = match need.kind {
            NameKind::ForkAgent if !file.target.is_loose => missing_agent(file, need),
            NameKind::Subagent | NameKind::McpTool
                if file.target.scope.kind == ScopeKind::Plugin =>
            {
                missing_prefix(file, need)
            }
            NameKind::SkillCall => manual_call(file, need).filter(|_| reported.insert(&need.name)),
            _ => None,
        };
        findings.extend(finding);
    }
}

fn missing_agent(file: &CheckedFile, need: &NameNeed) -> Option<Finding> {
    let (names, agent) = (file.context.names, &need.name);
    let is_foreign = agent
        .split_once(':')
        .is_some_and(|(plugin, _)| file.target.scope.namespace.as_deref() != Some(plugin));
    let meant = match names.resolve(need, None) {
        NameResolution::LacksPrefix(prefixed) => Some(prefixed),
        NameResolution::Unknown if !is_foreign && !agent.is_empty() => {
            let prefixed = file.target.scope.slash_name(agent);
            let is_meant = |known: &&str| {
                known.eq_ignore_ascii_case(&prefixed) || known.eq_ignore_ascii_case(agent)
            };
            let typo = || names.subagent_names().find(|known| name::is_typo_for(agent, known));
            names.subagent_names().find(is_meant).or_else(typo).map(str::to_owned)
        }
        _ => return None,
    };
    let help = meant
        .as_ref()
        .map_or("add the subagent, or remove `agent`".into(), |meant| format!("write `{meant}`"));
    let finding =
        file.at(Rule::MissingAgent, need.span.clone(), format!("there is no subagent `{agent}`"));
    Some(
        finding
            .note("the skill runs in a different subagent instead, which can write files")
            .help(help)
            .certain_if(meant.is_some()),
    )
}

fn missing_prefix(file: &CheckedFile, need: &NameNeed) -> Option<Finding> {
    let NameResolution::LacksPrefix(prefixed) = file.context.names.resolve(need, None) else {
        return None;
    };
    // Some skills give the name both with and without the prefix, so that they work inside and
    // outside the plugin. Do not report those skills.
    // A skill that sets the server up in the project calls that copy, which has no prefix.
    let has_both = file.text.contains(&prefixed) || file.text.contains("\"mcpServers\"");
    if has_both && need.kind == NameKind::McpTool || file.line(need.span.start).contains(&prefixed)
    {
        return None;
    }
    let message =
        format!("this plugin's own {} is called without the plugin's prefix", need.kind.name());
    let fix = Fix::edit(need.span.clone(), &prefixed)
        .changing(format!("the skill calls `{prefixed}` instead of a name that does not exist"));
    Some(
        file.at(Rule::MissingPrefix, need.span.clone(), message)
            .help(format!("write `{prefixed}`"))
            .fix(fix),
    )
}

fn manual_call(file: &CheckedFile, need: &NameNeed) -> Option<Finding> {
    let view = file.context.view?;
    let called = &view.entries[file.context.names.skill(view, &need.name)?];
    let is_manual = called.frontmatter().is_some_and(|frontmatter| !frontmatter.model_can_invoke());
    let message = format!("the model cannot invoke `{}`, which is manual-only", need.name);
    (is_manual && called.path != file.target.path && is_instruction(file, need.span.start)).then(
        || {
            file.at(Rule::ManualCall, need.span.clone(), message).help(
                "remove `disable-model-invocation` from the called skill, or have the user run \
                 that skill",
            )
        },
    )
}

fn check_fork(file: &CheckedFile, findings: &mut Vec<Finding>) {
    const TOOL: &str = "AskUserQuestion";
    if file.frontmatter.text("context").as_deref() == Some("fork")
        && let Some(start) = file.find(TOOL).take(200).find(|start| is_instruction(file, *start))
    {
        let finding = file.at(
            Rule::ForkAsksUser,
            start..start + TOOL.len(),
            "a skill with `context: fork` cannot ask the user",
        );
        findings.push(finding.help("remove `context: fork`, or take the answer as an argument"));
    }
}

fn is_instruction(file: &CheckedFile, offset: usize) -> bool {
    let line = file.line(offset).to_lowercase();
    let is_label = line.starts_with("**") && line.trim_end().ends_with(":**");
    !is_label && !file.is_example(offset) && !AGAINST.iter().any(|word| line.contains(word))
}
