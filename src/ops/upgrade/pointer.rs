//! Writes the "pointer": the line that replaces a moved section in SKILL.md. It tells the model
//! when to read the section's new file, and what the file contains.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;

use super::cut::Cut;
use super::headings::{self, Topic, without_number};
use super::movable::SectionedSkill;
use super::role::Role;
use super::sample::SampleKind;
use crate::base::error::Result;
use crate::base::paths;
use crate::ops::new::Placement;
use crate::relocate::sections::InFile;
use crate::skill::language::ProseLanguage;
use crate::skill::section;
use crate::syntax::links;
use crate::template::builtin;

/// The most parts of a section that a pointer lists.
const MOST_PARTS: usize = 20;

/// The most words of a heading that a pointer repeats.
const MOST_SUBJECT_WORDS: usize = 9;

/// Words that start a heading which is a question or a condition.
const SENTENCE_STARTS: &str = "how|what|why|when|where|which|if|for|with|without|before|after";

/// Subheadings and labels that any topic can have, so that they say nothing about this one.
const FIELDS: &str = "input|output|before|after|problem|problems|solution|benefit|benefits|\
                      purpose|result|note|user|you|when to use|how to use|触发场景|适用场景";

/// The pointer from the SKILL.md at `path` to `file`, which receives the text of `cut`.
pub fn line(
    skill: &SectionedSkill,
    path: &Path,
    cut: &Cut,
    file: &Path,
    language: ProseLanguage,
    placement: &Placement,
) -> Result<String> {
    let path = paths::slashed(&paths::relative(file, paths::parent(path)));
    // The author's lead-in, such as "On Windows, run:", already says when the text applies.
    let has_lead_in = cut.follows_a_colon(skill);
    let subject = subject(skill, cut.index).filter(|_| !has_lead_in && is_a_topic(skill, cut));
    let topic = match cut.topic {
        Topic::Step if has_lead_in => Topic::Block,
        _ if subject.is_some() => Topic::Lookup,
        topic => topic,
    };
    let mut parts = parts(skill, cut, subject.is_some());
    let is_whole = covers_all(skill, cut, &parts);
    parts.truncate(MOST_PARTS);
    let data = json!({
        "link": links::encode(&path),
        "path": path,
        "topic": topic,
        "subject": subject.map(as_text),
        "is_material": cut.topic == Topic::Lookup && subject.is_some_and(headings::names_material),
        "is_code": skill.is_only_code(&cut.below_pointer()),
        "is_form": cut.topic == Topic::Block && is_a_form(skill, cut),
        "has_lead_in": has_lead_in,
        "is_conditional": topic == Topic::Block && follows_a_case(skill, cut),
        "is_template": headings::announces_a_template(skill.title(cut.index)),
        "is_example": SampleKind::of(skill.title(cut.index)).is_some_and(SampleKind::is_example),
        "is_several": skill.title(cut.index).to_lowercase().contains("examples"),
        "when": placement.clause(language, &skill.frontmatter)?,
        "has_gap": cut.gaps() > 0,
        "parts": (is_whole || topic == Topic::Lookup).then(|| Vec::from_iter(parts.into_iter().map(as_text)).join(language.separator())),
        "is_whole": is_whole,
        "arguments": skill.frontmatter.arguments(),
    });
    builtin::line(language, "pointers/moved.md", &data)
}

/// The parts of `cut`, if they are few, need no quoting, and together say what its file contains.
pub fn contents<'a>(skill: &'a SectionedSkill, cut: &Cut) -> Option<Vec<&'a str>> {
    const MOST: usize = 5;
    let parts = parts(skill, cut, true);
    let is_plain = parts.iter().all(|part| !has_markup(part) && !part.contains('|'));
    (is_plain && parts.len() <= MOST && covers_all(skill, cut, &parts)).then_some(parts)
}

fn covers_all(skill: &SectionedSkill, cut: &Cut, parts: &[&str]) -> bool {
    (2..=MOST_PARTS).contains(&parts.len()) && starts_early(skill, cut, parts[0])
}

/// Whether the pointer should speak of a topic. Outside the steps, "4. Launch" may be a step or a
/// chapter, and the words for a topic suit both.
fn is_a_topic(skill: &SectionedSkill, cut: &Cut) -> bool {
    let is_in_the_steps = skill
        .with_ancestors(cut.index)
        .any(|above| skill.roles[above] == Role::Process || section::is_step(skill.title(above)));
    match cut.topic {
        Topic::Step => !is_in_the_steps,
        // A subsection under "Examples" may be the only guide to its subject.
        Topic::Examples => Topic::of(skill.title(cut.index)).is_none(),
        topic => topic == Topic::Lookup,
    }
}

/// Whether the line above the pointer names a case that not every use meets, as "For a hotfix:" does.
/// "For speed, run:" and "For each file:" name none, and the model must not skip what follows them.
fn follows_a_case(skill: &SectionedSkill, cut: &Cut) -> bool {
    let above = skill.source[..cut.pointer_at].trim_end().lines().next_back().unwrap_or_default();
    let line = without_number(above.trim_start()).trim_matches(['*', '-', ' ']);
    let is_label = line.starts_with("For ")
        && !line.contains(',')
        && !headings::mentions(line, "each|every|all|example|instance|reference");
    let is_condition = ["If ", "如果"].iter().any(|start| line.starts_with(start));
    (is_label || is_condition)
        && line.ends_with([':', '：'])
        && !line.contains(". ")
        && !line.contains('。')
}

/// Whether `cut` moves a Markdown block that its step calls a template, or tells the model to write.
fn is_a_form(skill: &SectionedSkill, cut: &Cut) -> bool {
    let mut code = skill.outline.code_blocks_in(&cut.below_pointer());
    let above = &skill.source[cut.span.start..cut.pointer_at];
    code.all(|block| ["markdown", "md"].contains(&block.fence_info(skill.source).trim()))
        && headings::mentions(above, "template|format|structure|write|create|generate")
}

/// Quotes the plain `words` of a heading as code, if Markdown would take a part of them for markup.
pub fn as_text(words: &str) -> String {
    if has_markup(words) && !words.contains('`') { format!("`{words}`") } else { words.to_owned() }
}

fn has_markup(words: &str) -> bool {
    words.contains(['[', '<', '*']) || words.contains("__")
}

/// The words of the heading at `index` that can follow "before you work on". Returns `None` if the
/// heading is a sentence, or is as vague as "Advanced Features".
fn subject<'a>(skill: &'a SectionedSkill, index: usize) -> Option<&'a str> {
    let title = skill.title(index);
    let after_emoji = title
        .split_once(' ')
        .filter(|(first, _)| !first.contains(|c: char| c.is_alphanumeric() || c.is_ascii()));
    let title = after_emoji.map_or(title, |(_, rest)| rest);
    let subject = headings::without_label(title).trim_end_matches([':', '：']);
    // In "scan - Scan the codebase", the words after the dash only explain the subject.
    let subject = subject.split(" - ").next().unwrap_or(subject);
    let first_word = subject.split(' ').next().unwrap_or_default();
    let is_a_sentence = subject.ends_with(['?', '？', '.', '。', '!'])
        || headings::mentions(first_word, SENTENCE_STARTS)
        || subject.split(' ').count() > MOST_SUBJECT_WORDS;
    (!is_a_sentence && !headings::is_a_collection(subject)).then_some(subject)
}

/// The parts of the moved text: its subheadings, or else its bold labels. Labels are often
/// only fields, such as "Parameters", so a pointer that `has_subject` does without them.
fn parts<'a>(skill: &'a SectionedSkill, cut: &Cut, has_subject: bool) -> Vec<&'a str> {
    let mut parts = subheadings(skill, cut);
    if parts.is_empty() && !has_subject && !matches!(cut.topic, Topic::Result | Topic::Block) {
        // A label names no subject if the file repeats it, as with "Solution", or if it is a
        // condition. Nor does a lone label, or one that starts a note near the end.
        parts.extend(
            skill.labels(&cut.below_pointer()).filter(|label| {
                !skill.repeated_labels.contains(label) && !label.starts_with("If ")
            }),
        );
        if parts.len() < 2 || !starts_early(skill, cut, parts[0]) {
            return vec![];
        }
    }
    let parts = parts.into_iter().map(|part| without_number(part).trim_end_matches([':', '.']));
    let is_a_subject = |part: &&str| {
        let is_bare_step = section::is_step(part) && part.ends_with(char::is_numeric);
        !headings::is_generic(part)
            && !is_bare_step
            && !FIELDS.split('|').any(|field| field.eq_ignore_ascii_case(part))
    };
    let mut seen = BTreeSet::new();
    let parts = parts.filter(|part| is_a_subject(part) && seen.insert(*part)).collect();
    without_common_label(skill, parts)
}

/// Whether `part` starts in the first half of the moved text. If the first part does not, a list of
/// the parts leaves out most of the file.
fn starts_early(skill: &SectionedSkill, cut: &Cut, part: &str) -> bool {
    let moving = &skill.source[cut.below_pointer()];
    moving.find(part).is_none_or(|start| start * 2 < moving.len())
}

fn subheadings<'a>(skill: &'a SectionedSkill, cut: &Cut) -> Vec<&'a str> {
    let stays = |offset: usize| {
        cut.stays.iter().any(|stay| stay.in_file == InFile::Omitted && stay.span.contains(&offset))
    };
    let inner = skill.outline.subheadings(cut.index).iter();
    let moving =
        inner.filter(|heading| heading.span.start < cut.span.end && !stays(heading.span.start));
    let down_to = |depth| {
        let outer = moving.clone().filter(move |heading| heading.depth <= depth);
        Vec::from_iter(outer.map(|heading| &*heading.title))
    };
    let outermost = moving.clone().map(|heading| heading.depth).min().unwrap_or_default();
    let (outer, deeper) = (down_to(outermost), down_to(outermost + 1));
    // One or two subheadings, such as "Popular Plugins", often only group the real subjects.
    if outer.len() <= 2 && deeper.len() <= MOST_PARTS / 2 { deeper } else { outer }
}

/// Drops a label that starts every part, such as "Issue:" or "Example 2:". A numbered label is kept
/// if other text refers to it, as in "see Example 2".
fn without_common_label<'a>(skill: &SectionedSkill, parts: Vec<&'a str>) -> Vec<&'a str> {
    let is_cited = |(label, _): &(&str, &str)| {
        label.ends_with(char::is_numeric) && skill.source.matches(label).nth(1).is_some()
    };
    let labelled: Option<Vec<_>> = parts.iter().map(|part| part.split_once(": ")).collect();
    let is_common = |labelled: &Vec<(&str, &str)>| {
        let words = labelled.iter().map(|(label, _)| label.trim_end_matches(char::is_numeric));
        words.clone().zip(words.skip(1)).all(|(word, next)| word == next)
            && labelled.len() > 1
            && !labelled.iter().take(MOST_PARTS).any(is_cited)
    };
    match labelled.filter(is_common) {
        Some(labelled) => labelled.into_iter().map(|(_, subject)| subject).collect(),
        None => parts,
    }
}
