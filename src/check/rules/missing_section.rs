use super::prelude::*;
use crate::base::program;
use crate::skill::section;
use crate::syntax::outline::Outline;

define_rules! {
    checks: [Text(check)];

    /// Advice.
    ///
    /// The body lacks one or more of the recommended sections: Overview, When to Use, Process,
    /// Common Rationalizations, Red Flags and Verification. The skill works without them, but they
    /// tell the model which steps to follow and how to check the result.
    MissingSection = "missing-section", Note, Body, is_universal;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    if !file.is_skill() {
        return;
    }
    let missing = section::missing(&Outline::parse(file.text, file.frontmatter.body_start));
    if !missing.is_empty() {
        let message = format!(
            "the body has no section for {}",
            quoted_list(missing.iter().map(|section| section.title()))
        );
        let (workspace, target) = (file.context.workspace, file.target);
        // A skill outside every scope cannot be found by its name.
        let command = match target.is_loose {
            true => format!(
                "{} upgrade {} --sections",
                program::name(),
                workspace.shell_word(target.path)
            ),
            false => workspace.command(target.scope, &["upgrade", target.name, "--sections"]),
        };
        findings.push(
            file.finding(Rule::MissingSection, message)
                .help(format!("`{command}` adds the missing sections")),
        );
    }
}
