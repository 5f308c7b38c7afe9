use super::prelude::*;

define_rules! {
    checks: [Settings(check)];

    /// Warning.
    ///
    /// The frontmatter sets `agent`, but not `context: fork`. `agent` chooses the subagent that a
    /// forked skill runs in. Without `context: fork`, Claude Code ignores `agent` and runs the
    /// skill in the main conversation.
    ///
    /// Other tools use the `agent` key for other purposes, so the key is reported only if its value
    /// is the name of a known subagent. The values `general-purpose` and `claude` are not reported.
    AgentWithoutFork = "agent-without-fork", Warning, Frontmatter;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    // If `context` is set at all, this rule is skipped. The `invalid-value` rule reports a wrong
    // `context`.
    let Some(agent) =
        file.frontmatter.text("agent").filter(|_| file.frontmatter.get("context").is_none())
    else {
        return;
    };
    let (scope, is_general) =
        (file.target.scope, ["general-purpose", "claude"].contains(&agent.as_str()));
    let is_named = |name: &str| name == agent || name == scope.slash_name(&agent);
    if !is_general && file.context.names.subagent_names().any(is_named) {
        let finding = file.at_value(
            Rule::AgentWithoutFork,
            "agent",
            "`agent` does nothing without `context: fork`",
        );
        findings.push(finding.help("add `context: fork`, or remove `agent`"));
    }
}
