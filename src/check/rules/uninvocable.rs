use super::prelude::*;

define_rules! {
    checks: [Settings(check)];

    /// Error.
    ///
    /// The frontmatter has both `user-invocable: false` and `disable-model-invocation: true`.
    /// Neither the user nor the model can invoke the skill, so it never runs.
    Uninvocable = "uninvocable", Error, Frontmatter;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    if !file.frontmatter.user_can_invoke() && !file.frontmatter.model_can_invoke() {
        let finding = file.at_value(
            Rule::Uninvocable,
            "user-invocable",
            "neither a user nor the model can invoke this skill",
        );
        findings.push(finding.help("remove either `user-invocable` or `disable-model-invocation`"));
    }
}
