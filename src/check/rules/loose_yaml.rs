use super::prelude::*;
use crate::skill::editor;
use crate::syntax::yaml;

define_rules! {
    checks: [Settings(check)];

    /// Warning. Safe fix: adds the quotes that Claude Code adds when it retries.
    ///
    /// The frontmatter is invalid YAML that Claude Code reads only by retrying with the values
    /// quoted. Other agents reject the file. The retry can also change other values. For example,
    /// if `argument-hint: [a] [b]` causes a retry, then `disable-model-invocation: true # manual`
    /// is no longer read as `true`.
    ///
    /// The finding is only advice for a command file with no ` #` in its frontmatter. Other agents
    /// do not read command files, and the retry changes only values that have a `#` comment.
    LooseYaml = "loose-yaml", Warning, Frontmatter;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let CheckedFile { text, frontmatter, .. } = file;
    if let Reading::SecondTry(_) = &frontmatter.reading {
        let span = frontmatter
            .to_strict
            .iter()
            .map(|(span, _)| span)
            .find(|span| !is_yaml(file, span.start));
        let finding = file.at(
            Rule::LooseYaml,
            span.unwrap_or_default(),
            "this line is not valid YAML; Claude Code reads it only by adding quotes",
        );
        let finding = finding
            .note(
                "other agents reject invalid YAML, and one more mistake can disable every setting",
            )
            .help("quote the value");
        // Invalid YAML that only lacks quotes is harmless in a command file without ` #`. Other
        // agents do not read command files, and Claude Code's retry changes only values that have a
        // `#` comment.
        let finding =
            finding.advice_if(!file.is_skill() && !text[..frontmatter.body_start].contains(" #"));
        findings.push(finding.fix(editor::strict(text).map(|strict| Fix::rewrite(text, &strict))));
    }
}

/// Whether the line at `offset` is valid YAML when parsed alone.
fn is_yaml(file: &CheckedFile, offset: usize) -> bool {
    yaml::parse(file.line(offset)).is_ok() && !file.line(offset).starts_with('\t')
}
