use super::prelude::*;
use crate::syntax::repair;

define_rules! {
    checks: [Text(check)];

    /// Error. Unsafe fix: repairs the frontmatter, so that its settings take effect.
    ///
    /// Claude Code cannot parse the frontmatter. It then silently ignores every key, including
    /// restrictions such as `disable-model-invocation` and `disallowed-tools`.
    ///
    /// There are three causes: text above the first `---`, a missing closing `---`, or invalid
    /// YAML. When the YAML is invalid, Claude Code puts quotes around some values and parses it
    /// again. This rule reports YAML that is still invalid after that retry.
    ///
    /// If the frontmatter is too large or complex for `skill check` to parse, you get a warning
    /// that the frontmatter was not checked.
    ///
    /// ```yaml
    /// description: "Quick" clean-up       # broken
    /// description: '"Quick" clean-up'     # right
    /// ```
    BrokenFrontmatter = "broken-frontmatter", Error, Frontmatter;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let CheckedFile { text, frontmatter, .. } = file;
    let Some(damage) = &file.damage else { return };
    let fix = repair::repair(text).map(|repaired| {
        let keys = repair::switched_on(frontmatter, &repaired, &[]);
        Fix::rewrite(text, &repaired).changing(format!(
            "settings that start to take effect: {}",
            if keys.is_empty() { "none".into() } else { quoted_list(keys) }
        ))
    });
    let span = damage.span.clone();
    let finding = match (frontmatter.cut(text), damage.past_limit) {
        (_, true) => file
            .at(
                Rule::BrokenFrontmatter,
                span,
                "this frontmatter is too large or complex to parse, so it was not checked",
            )
            .certain_if(false),
        (Some(_), _) => file.at(
            Rule::CutValue,
            span,
            "the frontmatter ends here, so the remaining keys are read as body text",
        ),
        (None, _) => file.at(
            Rule::BrokenFrontmatter,
            span,
            "Claude Code cannot read this frontmatter, so it ignores every setting",
        ),
    };
    findings.push(finding.note(&damage.cause).fix(fix));
}
