//! Recognises text that looks like a sample of the skill's output, but is unfit to leave SKILL.md.

use super::cut::Cut;
use super::headings::mentions;
use super::movable::SectionedSkill;
use super::sample::{LONG_LINES, SampleKind};
use crate::skill::directives::Directives;
use crate::skill::section;

/// A short form of fewer bytes than this costs less in SKILL.md than a pointer and a file read.
const LEAST_FORM_BYTES: usize = 200;

/// Words that mark a template for a subagent's prompt. Such a template must stay in SKILL.md.
/// Otherwise the subagent's prompt would contain only a link to the skill's file, which the
/// subagent could not resolve.
const FOR_A_SUBAGENT: &str = "subagent|subagents|sub agent|sub agents|prompt template";

/// Whether the sample that `cut` would move must stay in SKILL.md. The argument `last_steps_start` is the
/// result of [`last_steps_start`].
pub fn must_stay(
    skill: &SectionedSkill,
    cut: &Cut,
    sample_kind: SampleKind,
    last_steps_start: usize,
) -> bool {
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
        || is_specification(skill, cut, sample_kind)
        || is_interim(skill, cut, sample_kind, last_steps_start)
        || has_a_remark(skill, cut, sample_kind)
        || is_a_checklist(&skill.source[cut.below_pointer()])
        || cut.breaks_markup(skill)
        || skill.is_generated(&cut.span)
}

/// Whether the text is a rule about a format, or a contract with a program, and not a sample. A
/// "Template" in YAML or JSON is usually an input, such as a configuration file.
fn is_specification(skill: &SectionedSkill, cut: &Cut, sample_kind: SampleKind) -> bool {
    let (above, moving) = skill.source[cut.span.clone()].split_at(cut.pointer_at - cut.span.start);
    let is_data = moving.contains("```yaml") || moving.contains("```json");
    let is_short = cut.lines(skill) < LONG_LINES;
    let is_contract = is_data
        && (is_short || sample_kind == SampleKind::Template || mentions(above, "schema|contract"));
    !sample_kind.is_example() && (is_contract || is_short && moving.len() < LEAST_FORM_BYTES)
}

/// Whether most lines of `sample` are checks to tick off. Those are the skill's instructions.
fn is_a_checklist(sample: &str) -> bool {
    let lines = sample.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.clone().filter(|line| line.starts_with("- [ ]")).count() * 2 > lines.count()
}

/// Whether a sample has a remark that is meant for the model and needs SKILL.md around it, such as
/// "do not invent one" or "see the structure above". In a filled-in example, a "do not" is usually
/// a part of the story.
fn has_a_remark(skill: &SectionedSkill, cut: &Cut, sample_kind: SampleKind) -> bool {
    let code = skill.outline.code_blocks_in(&cut.below_pointer());
    let mut lines = code.flat_map(|block| skill.source[block.span.clone()].lines());
    lines.any(|line| {
        Directives::Prohibitions.are_in(line)
            && (!sample_kind.is_example() || mentions(line, "never"))
            || [" above>", " above]"].iter().any(|end| line.contains(end))
    })
}

/// The byte offset where the skill's last two steps start, or 0 if it has no such steps.
pub fn last_steps_start(skill: &SectionedSkill) -> usize {
    let is_step = |index: usize| section::is_step(skill.title(index));
    let mut outermost = skill
        .indices()
        .filter(|index| is_step(*index) && !skill.with_ancestors(*index).skip(1).any(is_step));
    outermost.nth_back(1).map_or(0, |index| skill.span(index).start)
}

/// Whether the sample is a short message or a working form in an early step, and so is not the
/// skill's result.
fn is_interim(
    skill: &SectionedSkill,
    cut: &Cut,
    sample_kind: SampleKind,
    last_steps_start: usize,
) -> bool {
    cut.span.start < last_steps_start
        && (cut.lines(skill) < LONG_LINES || sample_kind == SampleKind::Template)
        && skill.with_ancestors(cut.index).any(|above| section::is_step(skill.title(above)))
}
