use super::prelude::*;
use crate::agents::standard::ADVISED_LINES;
use crate::base::program;

define_rules! {
    checks: [Text(check)];

    /// Advice.
    ///
    /// The body has more than 500 lines. All of it is sent on every use, and after compaction only the first 5,000 tokens are kept.
    LongBody = "long-body", Note, Body, is_universal;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let body = &page.text[page.frontmatter.body_start..];
    let lines =
        memchr::memchr_iter(b'\n', body.as_bytes()).count() + usize::from(!body.ends_with('\n'));
    if lines > ADVISED_LINES {
        let finding = page.finding(
            Rule::LongBody,
            format!("the body has {lines} lines, and under {ADVISED_LINES} is advised"),
        );
        let finding = finding
            .note("all of it is sent on every use, and after compaction only its start is kept");
        findings.push(
            finding.help(program::hint("`skill upgrade --split` moves reference material out")),
        );
    }
}
