//! The questions that `skill extract` asks in a terminal.

use super::topic;
use crate::base::error::Result;
use crate::cli::session::Session;
use crate::ops::extract::{Choice, Survey, SurveyedSection, choice};
use crate::ops::new::from::SectionId;
use crate::skill::content::ContentKind;
use crate::ui::{self, prompt};
use crate::view::{Scope, View};

/// Asks which sections should become skills. The skill name in each returned pair is `None`,
/// because names are chosen later. A ticked subsection of a ticked section is not returned
/// separately.
pub fn tick_sections(
    session: &Session,
    survey: &Survey,
    sections: &[SurveyedSection],
) -> Result<Vec<(Option<String>, SectionId)>> {
    let files = crate::base::diagnostic::a_few(
        survey.files.iter().map(|source| session.shell.show(&source.path)),
    );
    session.shell.status(
        "Loaded",
        format!("about {} tokens in every conversation, from {files}", survey.tokens()),
    );
    // Procedures start out ticked. List them first, so the user sees them without scrolling.
    let mut rows = Vec::from_iter(sections.iter().zip(ui::extract::rows(sections)));
    rows.retain(|(section, _)| !survey.files[section.id.file].has_pointer(section.id.heading));
    rows.sort_by_key(|(section, _)| section.kind != ContentKind::Procedure);
    let items = Vec::from_iter(
        rows.iter().map(|(section, row)| (row, section.kind == ContentKind::Procedure)),
    );
    if items.is_empty() {
        return Ok(vec![]);
    }
    let ticked =
        prompt::select_many("Sections that become skills (Space ticks, Enter confirms)", &items)?;
    let mut ticked = Vec::from_iter(ticked.into_iter().map(|position| rows[position].0.id));
    ticked.sort();
    ticked.dedup_by(|inner, outer| choice::contains(survey, *outer, *inner));
    Ok(ticked.into_iter().map(|section| (None, section)).collect())
}

/// Asks for each new skill's name, and for any details that the flags did not specify.
pub fn describe(
    session: &Session,
    view: &View,
    scope: &Scope,
    survey: &Survey,
    choices: &mut [Choice],
) -> Result<()> {
    let shell = &session.shell;
    for position in 0..choices.len() {
        let first = choices[position].sections[0];
        shell.status(
            "Extracting",
            format!("\"{}\" ({} of {})", choice::title(survey, first), position + 1, choices.len()),
        );
        let is_chosen = |name: &str| {
            choices
                .iter()
                .enumerate()
                .any(|(other, choice)| other != position && choice.name == name)
        };
        let name = prompt::text("Name", &choices[position].name, |name| {
            match view.objection(scope, name, None) {
                Some(objection) => Err(objection.reason),
                None if is_chosen(name) => {
                    Err(format!("another skill that you are extracting is already named `{name}`"))
                }
                None => Ok(()),
            }
        })?;
        let Choice { name: chosen, options, sections } = &mut choices[position];
        *chosen = name;
        if options.description.is_none() {
            shell.status("Default", survey.files[first.file].description(first.heading));
            options.description = topic::ask_what(shell, "", options.when.as_deref())?;
        }
        if options.when.is_none() {
            options.when = topic::ask_when(shell, "", options.description.as_deref())?;
        }
        let text = |section: &SectionId| {
            &survey.files[section.file].file.text
                [survey.files[section.file].section(section.heading)]
        };
        topic::ask_invoke_if_risky(options, &String::from_iter(sections.iter().map(text)))?;
    }
    Ok(())
}
