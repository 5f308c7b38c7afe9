//! Decides which sections of an instruction file become which skills, and names those skills.

use super::Survey;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::ops::new::SkillOptions;
use crate::ops::new::from::{self, SectionId};
use crate::skill::{content, name};
use crate::view::{Scope, View};

/// A skill name that is made from a heading has at most this many words.
const NAME_WORDS: usize = 4;
const FILLER_WORDS: [&str; 14] =
    ["a", "an", "the", "how", "to", "when", "for", "of", "in", "with", "and", "your", "new", "on"];

/// A skill to create, and the sections that go into the skill.
pub struct Choice {
    pub name: String,
    pub sections: Vec<SectionId>,
    pub options: SkillOptions,
}

/// Parses each `--section` value, which is `HEADING` or `NAME=HEADING`. Sections with the same NAME
/// go into one skill.
pub fn choose(
    view: &View,
    scope: &Scope,
    survey: &Survey,
    typed: &[String],
) -> Result<Vec<Choice>> {
    let mut wanted = vec![];
    for typed in typed {
        let is_heading = !from::sections_called(&survey.files, typed).is_empty();
        let (name, heading) = match typed.split_once('=') {
            Some((name, heading)) if !is_heading => (Some(name.trim().to_owned()), heading),
            _ => (None, typed.as_str()),
        };
        wanted.push((name, from::find_section(&survey.files, heading, view.workspace)?));
    }
    named(view, scope, survey, wanted)
}

/// Groups the `wanted` sections into skills by name. A section with no name gets an unused skill
/// name, made from its heading.
pub fn named(
    view: &View,
    scope: &Scope,
    survey: &Survey,
    wanted: Vec<(Option<String>, SectionId)>,
) -> Result<Vec<Choice>> {
    check_apart(survey, wanted.iter().map(|(_, section)| *section).collect())?;
    let mut taken: foldhash::HashSet<String> =
        wanted.iter().filter_map(|(name, _)| name.clone()).collect();
    let mut choices: Vec<Choice> = vec![];
    for (name, section) in wanted {
        if let Some(choice) =
            name.as_ref().and_then(|name| choices.iter_mut().find(|choice| choice.name == *name))
        {
            choice.sections.push(section);
            continue;
        }
        let is_taken =
            |name: &str| taken.contains(name) || view.objection(scope, name, None).is_some();
        let name = name.unwrap_or_else(|| {
            name::suggestion(&name_for(title(survey, section)), "steps", is_taken)
        });
        taken.insert(name.clone());
        choices.push(Choice { name, sections: vec![section], options: SkillOptions::default() });
    }
    Ok(choices)
}

pub fn title(survey: &Survey, section: SectionId) -> &str {
    &survey.files[section.file].outline.headings[section.heading].title
}

/// The text to type after `--section` to select `section`. If two sections share a title, the
/// parent heading is added, as in `Backend > Testing`.
pub fn spelling(survey: &Survey, section: SectionId) -> String {
    let (title, outline) = (title(survey, section), &survey.files[section.file].outline);
    match outline.parents()[section.heading] {
        Some(parent) if from::sections_called(&survey.files, title).len() > 1 => {
            format!("{} > {title}", outline.headings[parent].title)
        }
        _ => title.to_owned(),
    }
}

/// Whether `inner` is the section `outer`, or a subsection of `outer`.
pub fn contains(survey: &Survey, outer: SectionId, inner: SectionId) -> bool {
    let below = survey.files[outer.file].outline.subheadings(outer.heading).len();
    outer.file == inner.file && (outer.heading..=outer.heading + below).contains(&inner.heading)
}

/// Refuses a section that is chosen twice, is inside another chosen section, or was already moved
/// to a skill.
fn check_apart(survey: &Survey, mut sections: Vec<SectionId>) -> Result<()> {
    sections.sort();
    let refuse = |section: SectionId, message: String, help: &str| {
        Err(Error::refused(
            Diagnostic::error(message).file(&survey.files[section.file].path).help(help),
        ))
    };
    if let Some(pair) = sections.windows(2).find(|pair| contains(survey, pair[0], pair[1])) {
        let [outer, inner] = [pair[0], pair[1]].map(|section| title(survey, section));
        let message = match pair[0] == pair[1] {
            true => format!("the section `{outer}` is chosen twice"),
            false => format!("the section `{inner}` is a subsection of `{outer}`"),
        };
        return refuse(pair[0], message, "leave out one of the two sections");
    }
    match sections
        .into_iter()
        .find(|section| survey.files[section.file].has_pointer(section.heading))
    {
        Some(moved) => refuse(
            moved,
            format!("the section `{}` was already moved to a skill", title(survey, moved)),
            "edit the skill that now contains the section's text",
        ),
        None => Ok(()),
    }
}

/// Makes a skill name from a heading: "3. Adding a new endpoint (REST)" gives `adding-endpoint`.
fn name_for(heading: &str) -> String {
    let title = content::plain(heading);
    let before_aside = title.split(['(', '（']).next().unwrap_or_default();
    let name = name::standardized(before_aside);
    let words = Vec::from_iter(
        name.split('-').filter(|word| !FILLER_WORDS.contains(word)).take(NAME_WORDS),
    );
    if words.is_empty() { name } else { words.join("-") }
}
