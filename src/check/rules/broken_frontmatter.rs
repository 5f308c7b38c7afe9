use super::prelude::*;
use crate::syntax::repair;

define_rules! {
    checks: [Text(check)];

    /// Error. Unsafe fix: repairs it, which switches its settings on.
    ///
    /// Claude Code cannot read the frontmatter, and drops every key without a word. That includes `disable-model-invocation` and
    /// `disallowed-tools`. The causes are invalid YAML that a second try does not rescue, anything above the first `---`, and no
    /// closing `---`.
    ///
    /// ```yaml
    /// description: "Quick" clean-up       # broken
    /// description: '"Quick" clean-up'     # right
    /// ```
    BrokenFrontmatter = "broken-frontmatter", Error, Frontmatter;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let CheckedFile { text, frontmatter, .. } = page;
    let Some(damage) = &page.damage else { return };
    let fix = repair::repair(text).map(|repaired| {
        let keys = repair::switched_on(frontmatter, &repaired, &[]);
        Fix::rewrite(text, &repaired).changing(format!(
            "it switches on {}",
            if keys.is_empty() { "nothing".into() } else { quoted_list(keys) }
        ))
    });
    let span = damage.span.clone();
    let finding = match (frontmatter.cut(text), damage.past_limit) {
        (_, true) => page
            .at(Rule::BrokenFrontmatter, span, "this frontmatter is past a limit, and was not read")
            .certain_if(false),
        (Some(_), _) => {
            page.at(Rule::CutValue, span, "the frontmatter ends here, and the rest becomes body")
        }
        (None, _) => page.at(
            Rule::BrokenFrontmatter,
            span,
            "Claude Code cannot read this frontmatter, so every setting is off",
        ),
    };
    findings.push(finding.note(&damage.cause).fix(fix));
}
