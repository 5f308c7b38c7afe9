use super::prelude::*;
use crate::skill::section;
use crate::syntax::outline::Outline;

define_rules! {
    checks: [Text(check)];

    /// Advice.
    ///
    /// The body lacks some of Overview, When to Use, Process, Common Rationalizations, Red Flags and Verification.
    MissingSection = "missing-section", Note, Body, is_universal;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    if !page.options.advice || !page.is_skill() {
        return;
    }
    let missing = section::missing(&Outline::parse(page.text, page.frontmatter.body_start));
    if !missing.is_empty() {
        let message = format!(
            "the body lacks {}",
            quoted_list(missing.iter().map(|section| section.title()))
        );
        let command = page
            .context
            .workspace
            .command(page.target.scope, &["upgrade", page.target.name, "--sections"]);
        findings.push(
            page.finding(Rule::MissingSection, message).help(format!("`{command}` adds them")),
        );
    }
}
