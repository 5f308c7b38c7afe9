use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// A `# skill-check: allow` comment names a rule that does not exist.
    UnknownRule = "unknown-rule", Warning, Frontmatter, is_universal, is_only_for_check;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    for span in crate::check::page::allowed_names(page.text, page.frontmatter) {
        findings.extend(
            Rule::named(&page.text[span.clone()])
                .err()
                .map(|message| page.at(Rule::UnknownRule, span, message)),
        );
    }
}
