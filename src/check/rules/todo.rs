use super::prelude::*;
use crate::syntax::code::Code;

define_rules! {
    checks: [Text(check), Folder(check_files)];

    /// Warning.
    ///
    /// The skill still has an unfinished `TODO:`. The model may take the TODO for an instruction.
    ///
    /// The rule searches the body, except for code blocks and inline code. It also searches the
    /// files in `references/` that the body mentions. In scripts, it reports only the placeholder
    /// that this tool writes into a new script, such as `TODO: do the work here`. Only the first
    /// TODO in each file is shown.
    Todo = "todo", Warning, Body, is_universal, is_only_for_check;
}

fn check(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    // A skill may talk about TODO comments. So count only a `TODO:` that starts a sentence and is
    // outside code.
    let is_mark = |at: &usize| {
        checked_file.code().around(checked_file.text, *at).is_none()
            && !checked_file.text[..*at]
                .trim_end_matches(' ')
                .ends_with(|c: char| c.is_alphanumeric() || "\"'“/(`".contains(c))
    };
    let mut marks = checked_file.find("TODO:").filter(is_mark);
    if let Some(at) = marks.next() {
        let finding = checked_file.at(Rule::Todo, at..at + 4, "this TODO is not filled in yet");
        let finding = finding.note("the model may take the TODO for an instruction");
        findings.push(match marks.count() {
            0 => finding,
            more => finding.note(format!("other TODOs in this file: {more}")),
        });
    }
}

/// The placeholder TODOs in generated scripts: the current text, and the text that version 0.2.0
/// wrote.
const SCRIPT_MARKS: [&str; 2] = ["TODO: do the work here", "TODO: replace this with the work"];

/// Reports TODOs in reference files, and the placeholder TODO in generated scripts. Other TODOs are
/// normal in finished scripts and in templates, so they are not reported.
fn check_files(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, source) in checked_file
        .text_files()
        .filter(|(file, source)| source.contains("TODO:") && checked_file.text.contains(&file.name))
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
            Finding::new(Rule::Todo, "this TODO is not filled in yet").at(
                &file.path,
                source,
                at..at + 4,
            )
        };
        findings.extend(mark.map(|at| finding(at).note("SKILL.md refers the model to this file")));
    }
}
