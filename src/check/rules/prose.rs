//! The body as writing: its length, its sections, and what is unfinished.

use crate::base::diagnostic::quoted_list;
use crate::check::page::Inspection;
use crate::check::{Finding, Rule};
use crate::skill::section;
use crate::syntax::outline::Outline;

const ADVISED_LINES: usize = 500;

pub fn check(page: &Inspection, findings: &mut Vec<Finding>) {
    // A skill about TODO comments mentions the word; only `TODO:` at the start of a sentence, outside code, is a mark.
    let is_mark = |at: &usize| {
        page.code.around(page.text, *at).is_none()
            && !page.text[..*at].trim_end_matches(' ').ends_with(|c: char| c.is_alphanumeric() || "\"'“/".contains(c))
    };
    let mut marks = page.find("TODO:").filter(is_mark);
    if let Some(at) = marks.next() {
        let finding = page.at(Rule::Todo, at..at + 4, "this is not written yet");
        let finding = finding.note("the model takes it for an instruction");
        findings.push(match marks.count() {
            0 => finding,
            more => finding.note(format!("the page has {more} more")),
        });
    }
    if !page.options.advice {
        return;
    }
    let lines = page.text[page.frontmatter.body_start..].lines().count();
    if lines > ADVISED_LINES {
        let finding =
            page.finding(Rule::LongBody, format!("the body has {lines} lines, and under {ADVISED_LINES} is advised"));
        let finding = finding.note("all of it is sent on every use, and after compaction only its start is kept");
        findings.push(finding.help("`skill upgrade --split` moves reference material out"));
    }
    let missing = section::missing(&Outline::parse(page.text, page.frontmatter.body_start));
    if page.is_skill() && !missing.is_empty() {
        let message = format!("the body lacks {}", quoted_list(missing.iter().map(|section| section.title())));
        findings.push(page.finding(Rule::MissingSection, message).help("`skill upgrade --sections` adds them"));
    }
}
