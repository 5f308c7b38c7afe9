use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// The body has a `TODO:` outside code, which the model takes for an instruction. The first in a page is shown.
    Todo = "todo", Warning, Body, is_universal, is_only_for_check;
}

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    // A skill about TODO comments mentions the word; only `TODO:` at the start of a sentence, outside code, is a mark.
    let is_mark = |at: &usize| {
        page.code().around(page.text, *at).is_none()
            && !page.text[..*at].trim_end_matches(' ').ends_with(|c: char| c.is_alphanumeric() || "\"'“/(".contains(c))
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
}
