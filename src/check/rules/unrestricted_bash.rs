use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Advice.
    ///
    /// `allowed-tools` has `Bash` with no pattern, so any command runs without a prompt while the skill is active.
    UnrestrictedBash = "unrestricted-bash", Note, Safety, is_only_for_check;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let is_unrestricted =
        |rule: &&String| ["Bash", "Bash(*)", "Bash(:*)", "Bash(*:*)", "*"].contains(&rule.as_str());
    if let Some(rule) = page.grants.iter().find(is_unrestricted) {
        let finding = page.at_value(
            Rule::UnrestrictedBash,
            "allowed-tools",
            format!("`{rule}` lets any command run without a prompt"),
        );
        findings.push(finding.help("name the commands, as in `Bash(git diff *)`"));
    }
}
