use super::prelude::*;
use crate::syntax::tools;

define_rules! {
    checks: [Settings(check)];

    /// Warning.
    ///
    /// A manual skill has `paths`. Only a user can invoke it, and `/name` fails until a matching file is touched.
    HiddenByPaths = "hidden-by-paths", Warning, Frontmatter;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let frontmatter = page.frontmatter;
    let is_limited = || {
        frontmatter.get("paths").is_some_and(|it| tools::rules(it).iter().any(|glob| glob != "**"))
    };
    if page.is_skill()
        && !frontmatter.model_can_invoke()
        && frontmatter.user_can_invoke()
        && is_limited()
    {
        let message = format!(
            "`/{}` fails until a matching file is touched",
            page.target.scope.slash_name(page.target.name)
        );
        findings.push(
            page.at_value(Rule::HiddenByPaths, "paths", message)
                .help("remove `paths`, or `disable-model-invocation`"),
        );
    }
}
