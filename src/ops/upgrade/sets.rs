//! Recognises a sample that is one of a set, such as the output of one of three modes. If it moved
//! alone, it would pass for the only one, and the choice would look arbitrary.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::cut::Cut;
use super::headings;
use super::movable::SectionedSkill;
use super::sample::{self, SampleKind};
use crate::syntax::outline::Block;

/// What the sections of one set have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shape {
    /// The heading announces an example.
    Example,
    /// The section has code, and is under a heading such as "Workflows" or "Output".
    Entry,
}

/// For each section, whether it is a numbered example, is in a series, or has the same shape as a sibling.
pub fn members(skill: &SectionedSkill, kinds: &[Option<SampleKind>]) -> Vec<bool> {
    let key = |index: usize| {
        // Examples that are spread over several chapters each show one detail, so they are a set too.
        let parent = skill.parents[index].filter(|_| kinds[index] != Some(SampleKind::Example));
        Some((parent, shape(skill, kinds, index)?))
    };
    let keys = Vec::from_iter(skill.indices().map(key));
    let mut counts = HashMap::default();
    for key in keys.iter().flatten() {
        *counts.entry(key).or_insert(0) += 1;
    }
    let is_member = |index: usize| {
        let label = skill.title(index).split([':', '：']).next().unwrap_or_default();
        let is_numbered =
            kinds[index] == Some(SampleKind::Example) && label.ends_with(char::is_numeric);
        is_numbered
            || skill.series[index].is_some()
            || keys[index].is_some_and(|key| counts[&key] > 1)
    };
    skill.indices().map(is_member).collect()
}

/// The byte ranges of all the skill's forms and samples of documents, longest first.
pub struct Forms(Vec<Range<usize>>);

impl Forms {
    pub fn find(skill: &SectionedSkill) -> Self {
        let blocks = skill.outline.blocks.iter();
        let forms = blocks.filter(|block| sample::is_sample(skill, block, SampleKind::Result));
        let mut spans = Vec::from_iter(forms.map(|block| block.span.clone()));
        spans.sort_by_key(|span| Reverse(span.len()));
        Self(spans)
    }

    /// Whether `cut` moves an empty form, and leaves another of at least half its size. A chapter
    /// such as "Output Format" has no rival, because its author has named it the result.
    pub fn has_a_rival(&self, skill: &SectionedSkill, cut: &Cut, kind: SampleKind) -> bool {
        let is_the_result = kind == SampleKind::Result
            && !skill.is_subsection(cut.index)
            && !headings::is_numbered_step(skill.title(cut.index));
        let moving = cut.below_pointer();
        let longest_left = self.0.iter().find(|form| !moving.contains(&form.start));
        !kind.is_example()
            && !is_the_result
            && longest_left.is_some_and(|form| form.len() * 2 >= moving.len())
    }
}

/// Whether another of `blocks` starts in the same way as `sample`.
pub fn has_twin<'b>(
    skill: &SectionedSkill,
    sample: &Block,
    blocks: impl Iterator<Item = &'b Block>,
) -> bool {
    blocks.filter(|block| opening(skill, block) == opening(skill, sample)).count() > 1
}

fn shape(skill: &SectionedSkill, kinds: &[Option<SampleKind>], index: usize) -> Option<Shape> {
    // Chapters such as "Examples" and "Example Session" are not a set, unless they are numbered.
    if !skill.is_subsection(index) && !skill.title(index).contains(char::is_numeric) {
        return None;
    }
    if kinds[index].is_some_and(SampleKind::is_example) {
        return Some(Shape::Example);
    }
    let is_list =
        |parent: usize| kinds[parent].is_some() || headings::is_catalogue(skill.title(parent));
    let is_entry = skill.parent_section(index).is_some_and(is_list);
    (is_entry && skill.has_code(&skill.span(index))).then_some(Shape::Entry)
}

/// The opening fence of a code block with its language, or the `>` of a quote.
fn opening<'a>(skill: &SectionedSkill<'a>, block: &Block) -> &'a str {
    match &skill.source[block.span.clone()] {
        quote if quote.starts_with('>') => ">",
        other => other.lines().next().unwrap_or_default(),
    }
}
