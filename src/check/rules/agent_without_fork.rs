use super::prelude::*;

define_rules! {
    checks: [Settings(check)];

    /// Warning.
    ///
    /// `agent` names the subagent that a fork runs in, so without `context: fork` it does nothing. It is reported where it names
    /// a subagent that would differ from the main one. Other tools give the key other meanings.
    AgentWithoutFork = "agent-without-fork", Warning, Frontmatter;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    // Any other `context` is an invalid value, and is reported as that.
    let Some(agent) =
        page.frontmatter.text("agent").filter(|_| page.frontmatter.get("context").is_none())
    else {
        return;
    };
    let (scope, is_general) =
        (page.target.scope, ["general-purpose", "claude"].contains(&agent.as_str()));
    let is_named = |name: &str| name == agent || name == scope.slash_name(&agent);
    if !is_general && page.context.names.subagent_names().any(is_named) {
        let finding = page.at_value(
            Rule::AgentWithoutFork,
            "agent",
            "`agent` does nothing without `context: fork`",
        );
        findings.push(finding.help("add `context: fork`, or remove `agent`"));
    }
}
