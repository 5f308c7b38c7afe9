use foldhash::HashMap;

use super::prelude::*;
use crate::view::subagents::subagents;
use crate::view::{Scope, Workspace};

define_rules! {
    checks: [Targets(check)];

    /// Error.
    ///
    /// A fork's `agent` names no subagent. The fork runs all the same, with tools that write. A plugin's subagent is named with
    /// its prefix, as `kit:reader`. It is a warning where no name is close, since the subagent may be installed elsewhere.
    MissingAgent = "missing-agent", Error, Frontmatter;
}

const BUILT_IN: [&str; 6] = ["general-purpose", "Explore", "Plan", "claude", "claude-code-guide", "statusline-setup"];

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let mut by_scope = HashMap::default();
    for target in targets.list().iter().filter(|it| it.scope.is_for_claude && !it.is_loose) {
        let Ok(page) = target.page else { continue };
        let Some((field, agent)) = page.frontmatter.field("agent").zip(page.frontmatter.text("agent")) else {
            continue;
        };
        let is_foreign = agent.split_once(':').is_some_and(|(it, _)| target.scope.namespace.as_deref() != Some(it));
        if page.frontmatter.text("context").as_deref() != Some("fork") || agent.is_empty() || is_foreign {
            continue;
        }
        let names = by_scope
            .entry((&target.scope.folder, &target.scope.namespace))
            .or_insert_with(|| known_names(targets.view.workspace, target.scope));
        if names.contains(&agent) {
            continue;
        }
        let prefixed = target.scope.slash_name(&agent);
        let is_meant = |it: &&String| it.eq_ignore_ascii_case(&prefixed) || it.eq_ignore_ascii_case(&agent);
        let meant = names.iter().find(is_meant).or_else(|| names.iter().find(|it| name::is_slip_for(&agent, it)));
        let help = meant.map_or("add the subagent, or remove `agent`".into(), |it| format!("write `{it}`"));
        let finding = Finding::new(Rule::MissingAgent, format!("there is no subagent `{agent}`"))
            .at(target.path, page.text(), field.value_span.clone())
            .note("the fork runs all the same, with tools that write");
        findings.push(finding.help(help).certain_if(meant.is_some()));
    }
}

/// The names that `agent` can have in a page of `scope`.
pub(super) fn known_names(workspace: &Workspace, scope: &Scope) -> Vec<String> {
    let mut scopes = workspace.scopes_from(&scope.base);
    scopes.push(scope.clone());
    let defined =
        scopes.iter().flat_map(|it| subagents(workspace, it).into_iter().map(|agent| it.slash_name(&agent.name)));
    defined.chain(BUILT_IN.map(String::from)).collect()
}
