//! Recognises text that looks like a sample of the skill's output, but is unfit to leave SKILL.md.

use super::cut::Cut;
use super::headings::{self, mentions};
use super::movable::SectionedSkill;
use super::sample::{LONG_LINES, SampleKind};
use crate::skill::directives::Directives;
use crate::skill::section;

/// A "Format" of fewer bytes than this is a rule, and no sample.
const LEAST_FORMAT_BYTES: usize = 300;

/// Words that mark a template for a subagent's prompt. Such a template must stay in SKILL.md.
/// Otherwise the subagent's prompt would contain only a link to the skill's file, which the
/// subagent could not resolve.
const FOR_A_SUBAGENT: &str = "subagent|subagents|sub agent|sub agents|prompt template";

/// Whether the sample that `cut` would move must stay in SKILL.md. The argument `last_steps` is the
/// result of [`last_steps`].
pub fn must_stay(
    skill: &SectionedSkill,
    cut: &Cut,
    sample_kind: SampleKind,
    last_steps: usize,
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
        || is_interim(skill, cut, sample_kind, last_steps)
        || has_a_remark(skill, cut, sample_kind)
        || is_a_checklist(&skill.source[cut.pointer_at..cut.span.end])
        || cut.breaks_markup(skill)
        || skill.is_generated(&cut.span)
}

/// Whether the text defines a format for a program. A "Template" in YAML or JSON is usually an
/// input, such as a configuration file, and a short "Output" in them is a contract with a caller.
/// A short "Format" of any kind is a rule.
fn is_specification(skill: &SectionedSkill, cut: &Cut, sample_kind: SampleKind) -> bool {
    let moving = &skill.source[cut.pointer_at..cut.span.end];
    let is_data = moving.contains("```yaml") || moving.contains("```json");
    match sample_kind {
        SampleKind::Example | SampleKind::ExampleResult => false,
        SampleKind::Result => is_data && cut.lines(skill) < LONG_LINES,
        SampleKind::Template => {
            is_data
                || moving.len() < LEAST_FORMAT_BYTES
                    && !headings::announces_a_template(skill.title(cut.index))
        }
    }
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
    let code = skill.outline.code_blocks_in(&(cut.pointer_at..cut.span.end));
    let mut lines = code.flat_map(|block| skill.source[block.span.clone()].lines());
    lines.any(|line| {
        Directives::Prohibitions.are_in(line)
            && (!sample_kind.is_example() || mentions(line, "never"))
            || [" above>", " above]"].iter().any(|end| line.contains(end))
    })
}

/// The byte offset where the skill's last two steps start, or 0 if it has no such steps.
pub fn last_steps(skill: &SectionedSkill) -> usize {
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
    last_steps: usize,
) -> bool {
    cut.span.start < last_steps
        && (cut.lines(skill) < LONG_LINES || sample_kind == SampleKind::Template)
        && skill.with_ancestors(cut.index).any(|above| section::is_step(skill.title(above)))
}
