use super::prelude::*;
use crate::skill::editor;
use crate::syntax::yaml;

define_rules! {
    checks: [Settings(check)];

    /// Warning. Safe fix: adds the missing quotes, without changing what Claude Code reads.
    ///
    /// The frontmatter is invalid YAML, although Claude Code can still read it. After a parse
    /// error, Claude Code puts quotes around values that contain punctuation, and parses the YAML
    /// again. Other agents reject the file.
    ///
    /// The added quotes can change a value on a valid line, because a `#` comment becomes part of
    /// the value. For example, if the frontmatter has the invalid line `argument-hint: [a] [b]`,
    /// then `disable-model-invocation: true # manual` is no longer read as `true`.
    ///
    /// If the frontmatter has no `#` comment, the added quotes change no value. The finding is then
    /// only advice in a command file, which other agents do not read. It is also only advice in a
    /// skill whose only invalid lines are `description` and `argument-hint`. To check a skill for
    /// another agent, use `--agent`.
    LooseYaml = "loose-yaml", Warning, Frontmatter;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let CheckedFile { text, frontmatter, .. } = file;
    if let Reading::SecondTry(_) = &frontmatter.reading {
        let edited = || frontmatter.to_strict.iter().map(|(span, _)| span);
        let invalid = || edited().filter(|span| !is_yaml(file, span.start));
        let finding = file.at(
            Rule::LooseYaml,
            invalid().next().unwrap_or_default(),
            "this line is not valid YAML, so Claude Code has to add quotes to read it",
        );
        let finding = finding
            .note(
                "other agents reject invalid YAML, and one more YAML mistake can make Claude Code \
                 ignore every setting",
            )
            .help("quote the value");
        let has_comment = text[..frontmatter.body_start].contains(" #");
        let is_prose =
            |line: &str| line.starts_with("description:") || line.starts_with("argument-hint:");
        let is_in_setting = invalid().any(|span| !is_prose(file.line(span.start)));
        let is_at_risk = file.is_skill() && (is_in_setting || !file.target.scope.is_for_claude);
        let finding = finding.advice_if(!has_comment && !is_at_risk);
        findings.push(finding.fix(editor::strict(text).map(|strict| Fix::rewrite(text, &strict))));
    }
}

/// Whether the line at `offset` is valid YAML when parsed alone.
fn is_yaml(file: &CheckedFile, offset: usize) -> bool {
    yaml::parse(file.line(offset)).is_ok() && !file.line(offset).starts_with('\t')
}
