//! The output of `skill extract`: the sections of CLAUDE.md that load in every conversation, and
//! the files that an extraction changed.

use dialoguer::console::{Alignment, pad_str};
use serde_json::json;

use super::{Shell, printable};
use crate::agents::claude;
use crate::base::diagnostic::count;
use crate::ops::extract::{Extraction, Survey, SurveyedSection};

const BAR_WIDTH: usize = 10;
/// The width of the heading column. A whole row then fits in 80 columns, even after a checkbox.
const HEADING_WIDTH: usize = 44;

/// Returns one table row per section: heading, token count, a bar chart of the count, and kind.
pub fn rows(sections: &[SurveyedSection]) -> Vec<String> {
    let largest = sections.iter().map(|section| section.tokens).max().unwrap_or_default().max(1);
    let row = |section: &SurveyedSection| {
        let heading = format!("{}{}", "  ".repeat(section.nesting), printable(section.heading));
        let heading = pad_str(&heading, HEADING_WIDTH, Alignment::Left, Some("..."));
        let bar = "#".repeat((section.tokens * BAR_WIDTH).div_ceil(largest));
        format!("{heading} {:>6} {bar:<BAR_WIDTH$} {}", section.tokens, section.kind.name())
    };
    sections.iter().map(row).collect()
}

pub fn print_survey(shell: &Shell, survey: &Survey, sections: &[SurveyedSection]) {
    let mut rows = sections.iter().zip(rows(sections)).peekable();
    let mut table = String::new();
    for (file, source) in survey.files.iter().enumerate() {
        table += &format!(
            "{} ({} tokens)\n",
            shell.show(&source.path),
            claude::estimated_tokens(&source.file.text)
        );
        while let Some((_, row)) = rows.next_if(|(section, _)| section.id.file == file) {
            table += &format!("  {row}\n");
        }
    }
    shell.print(&table);
}

pub fn print_survey_json(shell: &Shell, survey: &Survey, sections: &[SurveyedSection]) {
    let describe = |section: &SurveyedSection| {
        json!({
            "path": shell.show(&survey.files[section.id.file].path),
            "heading": section.heading,
            "kind": section.kind,
            "tokens": section.tokens,
            "nesting": section.nesting,
        })
    };
    shell.print_json(&json!({"tokens": survey.tokens(), "sections": Vec::from_iter(sections.iter().map(describe))}));
}

pub fn print_json(shell: &Shell, extraction: &Extraction) {
    let skills = extraction
        .skills
        .iter()
        .map(|skill| json!({"name": skill.slash_name, "path": shell.show(&skill.files[0])}));
    shell.print_json(&json!({
        "skills": Vec::from_iter(skills),
        "tokens_before": extraction.tokens_before,
        "tokens_after": extraction.tokens_after,
    }));
}

pub fn show(shell: &Shell, extraction: &Extraction, tense: super::Tense) {
    let files = extraction.skills.iter().flat_map(|skill| &skill.files);
    shell.statuses(tense.verb("Created", "Create"), files.map(|file| shell.show(file)));
    let shortened = extraction
        .shortened
        .iter()
        .map(|(path, sections)| (path.clone(), count(*sections, "section").into()));
    shell.updates(tense.verb("Updated", "Update"), &shortened.collect());
    super::share::show(
        shell,
        &extraction.skills.iter().map(|skill| skill.shared.clone()).collect(),
        tense,
    );
    show_prohibitions(shell, extraction.prohibitions, tense);
    let Extraction { tokens_before, tokens_after, .. } = extraction;
    shell.status(
        "Estimated",
        format!(
            "{tokens_before} -> {tokens_after} tokens that every conversation starts with \
             (instructions and skill listing)"
        ),
    );
}

pub fn show_prohibitions(shell: &Shell, prohibitions: usize, tense: super::Tense) {
    if prohibitions > 0 {
        let kept = count(prohibitions, "prohibition");
        shell.status(
            tense.verb("Kept", "Keep"),
            format!(
                "{kept} (such as \"Never push\") in the original file too, to apply even when the \
                 skill is not loaded"
            ),
        );
    }
}
