use super::prelude::*;
use crate::syntax::code::Code;

define_rules! {
    checks: [Text(check), Folder(check_files)];

    /// Warning.
    ///
    /// The body has a `TODO:` outside code, which the model takes for an instruction. So does a reference that
    /// the skill points to, or a script that is still a skeleton. The first in each file is shown.
    Todo = "todo", Warning, Body, is_universal, is_only_for_check;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    // A skill about TODO comments mentions the word; only `TODO:` at the start of a sentence, outside code, is a mark.
    let is_mark = |at: &usize| {
        page.code().around(page.text, *at).is_none()
            && !page.text[..*at]
                .trim_end_matches(' ')
                .ends_with(|c: char| c.is_alphanumeric() || "\"'“/(".contains(c))
    };
    let mut marks = page.find("TODO:").filter(is_mark);
    if let Some(at) = marks.next() {
        let finding = page.at(Rule::Todo, at..at + 4, "this is not written yet");
        let finding = finding.note("the model takes it for an instruction");
        findings.push(match marks.count() {
            0 => finding,
            more => finding.note(format!("the file has {more} more")),
        });
    }
}

/// How the mark starts in a skeleton script, and in the sample script of 0.2.0.
const SCRIPT_MARKS: [&str; 2] = ["TODO: do the work here", "TODO: replace this with the work"];

/// A finished script often has a `TODO:` too, and so does a template in `assets/`. Those are not reported.
fn check_files(page: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, source) in page
        .text_files()
        .filter(|(file, source)| source.contains("TODO:") && page.text.contains(&file.name))
    {
        let mark = if file.name.starts_with("reference") && file.name.ends_with(".md") {
            let code = Code::find(source, 0);
            let starts = text::lines(source)
                .filter(|(_, line)| line.trim_start_matches(['-', '*', ' ']).starts_with("TODO:"));
            starts
                .filter_map(|(start, line)| Some(start + line.find("TODO:")?))
                .find(|at| code.fence_at(*at).is_none())
        } else {
            SCRIPT_MARKS.iter().find_map(|mark| source.find(mark))
        };
        let finding = |at: usize| {
            Finding::new(Rule::Todo, "this is not written yet").at(&file.path, source, at..at + 4)
        };
        findings.extend(mark.map(|at| finding(at).note("the skill sends the model to this file")));
    }
}
