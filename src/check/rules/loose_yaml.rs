use super::prelude::*;
use crate::skill::editor;
use crate::syntax::yaml;

define_rules! {
    checks: [Settings(check)];

    /// Warning. Safe fix: quotes what the second try quotes.
    ///
    /// The frontmatter is invalid YAML that Claude Code rescues by quoting values. Other agents reject it. The rescue also
    /// changes the neighbours: beside `argument-hint: [a] [b]`, `disable-model-invocation: true # manual` is not true.
    /// In a command with no such neighbour, this is advice.
    LooseYaml = "loose-yaml", Warning, Frontmatter;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let CheckedFile { text, frontmatter, .. } = page;
    if let Reading::SecondTry(_) = &frontmatter.reading {
        let span = frontmatter
            .to_strict
            .iter()
            .map(|(span, _)| span)
            .find(|span| !is_yaml(page, span.start));
        let finding = page.at(
            Rule::LooseYaml,
            span.unwrap_or_default(),
            "this is not valid YAML; Claude Code reads it only on a second try",
        );
        let finding = finding
            .note("other agents reject it, and one more slip drops every setting")
            .help("quote the value");
        // No other agent reads a command, and only a `#` reads differently on the second try.
        let finding =
            finding.advice_if(!page.is_skill() && !text[..frontmatter.body_start].contains(" #"));
        findings.push(finding.fix(editor::strict(text).map(|strict| Fix::rewrite(text, &strict))));
    }
}

/// Whether the line at `offset` is valid by itself.
fn is_yaml(page: &CheckedFile, offset: usize) -> bool {
    yaml::parse(page.line(offset)).is_ok() && !page.line(offset).starts_with('\t')
}
