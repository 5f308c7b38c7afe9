use super::prelude::*;
use crate::syntax::tools;

define_rules! {
    checks: [Settings(check)];

    /// Warning.
    ///
    /// A manual-only skill (`disable-model-invocation: true`) also sets `paths`. A skill with
    /// `paths` becomes available only after Claude Code has worked on a file that matches `paths`.
    /// Until then, nobody can run the skill: typing `/name` fails, and the model can never invoke a
    /// manual-only skill.
    HiddenByPaths = "hidden-by-paths", Warning, Frontmatter;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let frontmatter = file.frontmatter;
    let is_limited = || {
        frontmatter
            .get("paths")
            .is_some_and(|globs| tools::rules(globs).iter().any(|glob| glob != "**"))
    };
    if file.is_skill()
        && !frontmatter.model_can_invoke()
        && frontmatter.user_can_invoke()
        && is_limited()
    {
        let message = format!(
            "`/{}` fails until Claude Code works on a file that matches `paths`",
            file.target.scope.slash_name(file.target.name)
        );
        findings.push(
            file.at_value(Rule::HiddenByPaths, "paths", message)
                .help("remove either `paths` or `disable-model-invocation`"),
        );
    }
}
