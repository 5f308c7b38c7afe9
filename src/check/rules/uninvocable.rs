use super::prelude::*;

define_rules! {
    checks: [Settings(check)];

    /// Error.
    ///
    /// `user-invocable: false` and `disable-model-invocation: true` together leave nobody who can invoke it.
    Uninvocable = "uninvocable", Error, Frontmatter;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    if !page.frontmatter.user_can_invoke() && !page.frontmatter.model_can_invoke() {
        let finding = page.at_value(
            Rule::Uninvocable,
            "user-invocable",
            "neither a user nor the model can invoke this",
        );
        findings.push(finding.help("remove `user-invocable`, or `disable-model-invocation`"));
    }
}
