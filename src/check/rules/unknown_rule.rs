use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// A `# skill-check: allow` comment refers to a lint rule that does not exist. The name is
    /// probably misspelt, so the rule that you meant is not silenced.
    UnknownRule = "unknown-rule", Warning, Frontmatter, is_universal, is_only_for_check;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    for span in crate::check::checked_file::allowed_names(file.text, file.frontmatter) {
        findings.extend(
            Rule::named(&file.text[span.clone()])
                .err()
                .map(|message| file.at(Rule::UnknownRule, span, message)),
        );
    }
}
