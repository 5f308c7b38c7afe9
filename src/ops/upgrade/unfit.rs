//! Recognises text that looks like a sample of the skill's output, but is unfit to leave SKILL.md.

use foldhash::HashMap;

use super::cut::Cut;
use super::headings::{self, Topic, mentions};
use super::movable::SectionedSkill;
use super::sample::{LEAST_BYTES, SampleKind};
use crate::skill::directives::Directives;

/// Words that mark a template for a subagent's prompt. Such a template must stay in SKILL.md.
/// Otherwise the subagent's prompt would contain only a link to the skill's file, which the
/// subagent could not resolve.
const FOR_A_SUBAGENT: &str = "subagent|subagents|sub agent|sub agents";

/// Whether the sample that `cut` would move must stay in SKILL.md.
pub fn must_stay(skill: &SectionedSkill, cut: &Cut, sample_kind: SampleKind) -> bool {
    let mut outer = skill.with_ancestors(cut.index).skip(1).filter(|above| !skill.is_title(*above));
    let is_in_a_prompt = outer.any(|above| skill.title(above).to_lowercase().ends_with("prompt"));
    let is_passed_on = is_in_a_prompt
        || sample_kind != SampleKind::Example
            && mentions(&skill.source[cut.span.start..cut.pointer_at], FOR_A_SUBAGENT);
    // If the section already names a file as the form to follow, a pointer would contradict it.
    let names_a_form = sample_kind != SampleKind::Example
        && skill
            .prose(&skill.span(cut.index))
            .any(|text| text.contains("templates/") || text.contains("assets/"));
    is_passed_on
        || names_a_form
        || sample_kind == SampleKind::Template && is_specification(skill, cut)
        || has_a_remark(skill, cut)
        || cut.breaks_markup(skill)
        || skill.is_generated(&cut.span)
}

/// A "Template" or "Format" in YAML or JSON is usually an input, such as a configuration file. A
/// short "Format" is a rule.
fn is_specification(skill: &SectionedSkill, cut: &Cut) -> bool {
    let moving = &skill.source[cut.pointer_at..cut.span.end];
    moving.contains("```yaml")
        || moving.contains("```json")
        || moving.len() < LEAST_BYTES && Topic::of(skill.title(cut.index)) != Some(Topic::Result)
}

/// Whether a sample has a remark that is meant for the model and needs SKILL.md around it, such as
/// "never invent one" or "see the structure above".
fn has_a_remark(skill: &SectionedSkill, cut: &Cut) -> bool {
    let code = skill.outline.code_blocks_in(&(cut.pointer_at..cut.span.end));
    let mut lines = code.flat_map(|block| skill.source[block.span.clone()].lines());
    lines.any(|line| {
        mentions(line, "never") && Directives::Prohibitions.are_in(line)
            || [" above>", " above]"].iter().any(|end| line.contains(end))
    })
}

/// For each section, whether it is one of a set, of which moving one would look arbitrary. A set is
/// a series, several examples, or the entries with code under a heading such as "Workflows".
pub fn set_members(skill: &SectionedSkill, kinds: &[Option<SampleKind>]) -> Vec<bool> {
    let is_example = |index: usize| kinds[index] == Some(SampleKind::Example);
    let (mut examples, mut with_code) = (HashMap::default(), HashMap::default());
    for index in skill.indices() {
        let parent = skill.parents[index];
        *examples.entry(parent).or_insert(0) += usize::from(is_example(index));
        *with_code.entry(parent).or_insert(0) += usize::from(skill.has_code(&skill.span(index)));
    }
    let is_member = |index: usize| {
        let (parent, title) = (skill.parents[index], skill.title(index));
        let is_entry = || {
            skill
                .parent_section(index)
                .is_some_and(|parent| headings::is_catalogue(skill.title(parent)))
        };
        // Chapters such as "Examples" and "Example Session" are no set, unless they are numbered.
        let is_parallel = skill.is_subsection(index) || title.contains(char::is_numeric);
        skill.series[index].is_some()
            || is_example(index) && is_parallel && examples[&parent] > 1
            || with_code[&parent] > 1 && is_entry()
    };
    skill.indices().map(is_member).collect()
}
