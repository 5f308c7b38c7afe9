use super::prelude::*;
use crate::agents::standard::ADVISED_LINES;
use crate::base::program;

define_rules! {
    checks: [Text(check)];

    /// Advice.
    ///
    /// The body has more than 500 lines. The whole body is sent to the model each time the skill is
    /// used, which uses up space in the context window. After Claude Code compacts the
    /// conversation, it keeps only the skill's first 5,000 tokens.
    LongBody = "long-body", Note, Body, is_universal;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let body = &file.text[file.frontmatter.body_start..];
    let lines =
        memchr::memchr_iter(b'\n', body.as_bytes()).count() + usize::from(!body.ends_with('\n'));
    if lines > ADVISED_LINES {
        let finding = file.finding(
            Rule::LongBody,
            format!("the body has {lines} lines; the advised limit is {ADVISED_LINES}"),
        );
        let finding = finding.note(
            "the model gets the whole body on every use; a compacted conversation keeps only the \
             body's start",
        );
        findings.push(finding.help(program::hint(
            "`skill upgrade --split` moves reference material into separate files",
        )));
    }
}
