use super::prelude::*;

define_rules! {
    checks: [Settings(check)];

    /// Warning.
    ///
    /// `agent` names the subagent that a fork runs in, so without `context: fork` it does nothing.
    AgentWithoutFork = "agent-without-fork", Warning, Frontmatter;
}

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    if page.frontmatter.get("agent").is_some() && page.frontmatter.text("context").as_deref() != Some("fork") {
        let finding = page.at_value(Rule::AgentWithoutFork, "agent", "`agent` does nothing without `context: fork`");
        findings.push(finding.help("add `context: fork`, or remove `agent`"));
    }
}
