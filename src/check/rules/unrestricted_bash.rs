use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Advice.
    ///
    /// `allowed-tools` lists `Bash` without a command pattern. While the skill is active, the model
    /// can run any shell command without asking for permission.
    UnrestrictedBash = "unrestricted-bash", Note, Safety, is_only_for_check;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let is_unrestricted =
        |rule: &&String| ["Bash", "Bash(*)", "Bash(:*)", "Bash(*:*)", "*"].contains(&rule.as_str());
    if let Some(rule) = file.grants.iter().find(is_unrestricted) {
        let finding = file.at_value(
            Rule::UnrestrictedBash,
            "allowed-tools",
            format!("`{rule}` lets the model run any shell command without asking for permission"),
        );
        findings.push(
            finding.help("list only the commands that the skill needs, as in `Bash(git diff *)`"),
        );
    }
}
