//! A "cut" is the text that moves from SKILL.md into one reference file, together with the lines of
//! that text that must also stay in SKILL.md.

use std::cmp::Reverse;
use std::ops::Range;

use super::content::is_condition;
use super::headings::{self, Topic};
use super::movable::SectionedSkill;
use crate::base::text;
use crate::relocate::sections::{self, InFile, Stay};
use crate::skill::directives::{self, Directives};
use crate::syntax::outline::BlockKind;

/// A paragraph or list with at most this many lines moves or stays as a whole.
const SHORT_BLOCK: usize = 12;
/// The most lines that a section's opening paragraph may have to stay in SKILL.md as its summary.
const SUMMARY_LINES: usize = 3;

/// The fewest lines that a code block must have to move out of a step on its own.
pub const LEAST_BLOCK: usize = 40;

/// Words that show where the model must wait, branch or loop. A step that has them stays in
/// SKILL.md, because the steps around it depend on them.
const CONTROL_FLOW: &str = "approve|approves|approved|approval|wait for|ask the user|ask user|askuserquestion|\
                            confirmation|confirmed|skip|go back|return to|refuse|abort|plan mode|exit criteria|跳过|跳過|等待|用户确认|用戶確認";

#[derive(Clone)]
pub struct Cut {
    /// The index of the section's heading.
    pub index: usize,
    /// The byte range of the text, starting at the heading. The range may end before the section's
    /// subheadings.
    pub span: Range<usize>,
    /// The passages that stay in SKILL.md, in file order and not overlapping.
    pub stays: Vec<Stay>,
    /// Where the pointer to the new file goes: below every staying passage that starts before this
    /// byte offset.
    pub pointer_at: usize,
    pub topic: Topic,
}

impl Cut {
    /// A cut that moves the whole section with the heading at `index`.
    pub fn of_section(skill: &SectionedSkill, index: usize) -> Self {
        let topic = match skill.is_one_of_several_workflows(index) {
            true => Topic::Workflow,
            false => Topic::of(skill.title(index)).unwrap_or(Topic::Lookup),
        };
        Self::new(skill, index, skill.span(index), topic)
    }

    /// A cut that moves the text in `span`, which must start with the heading at `index`.
    pub fn new(skill: &SectionedSkill, index: usize, span: Range<usize>, topic: Topic) -> Self {
        let below = skill.outline.headings[index].span.end..span.end;
        // A section about templates is one form to follow only if it has exactly one code block.
        let is_one = skill.outline.code_blocks_in(&below).count() == 1;
        let topic = match topic {
            Topic::Result
                if headings::announces_several_templates(skill.title(index)) && !is_one =>
            {
                Topic::Templates
            }
            Topic::Result if !is_one => Topic::Lookup,
            // In a skill about debugging, a section on debugging is not only for when things fail.
            Topic::Trouble
                if headings::mentions(skill.title(index), "debugging")
                    && skill.description.contains("debug") =>
            {
                Topic::Lookup
            }
            _ => topic,
        };
        let stays = |spans: Vec<Range<usize>>, in_file| {
            spans.into_iter().map(move |span| Stay { span, in_file })
        };
        // A pinned subsection stays, unless the section itself is pinned for the same reason. So if
        // the user moves a section of rules with `--section`, its subsections move too.
        let is_pinned = |inner: &usize| {
            skill.own_pin(*inner).is_some() && skill.own_pin(*inner) != skill.own_pin(index)
        };
        let subsections = skill.inner(index).filter(is_pinned).map(|inner| skill.span(inner));
        let subsections = subsections.filter(|inner| inner.start < span.end);
        let subsections = subsections.map(|inner| inner.start..inner.end.min(span.end)).collect();
        let summary = summary(skill, &below, topic)
            .filter(|_| !matches!(topic, Topic::Examples | Topic::Result));
        let pointer_at = summary.as_ref().map_or(below.start, |summary| summary.end);

        let mut cut = Self { index, span, stays: vec![], pointer_at, topic };
        sections::add_stays(&mut cut.stays, stays(subsections, InFile::Omitted));
        sections::add_stays(&mut cut.stays, stays(body_only_lines(skill, &below), InFile::Gap));
        sections::add_stays(
            &mut cut.stays,
            stays(Directives::All.passages(skill.source, &skill.outline, &below), InFile::Repeated),
        );
        sections::add_stays(&mut cut.stays, stays(Vec::from_iter(summary), InFile::Repeated));
        cut
    }

    /// A cut that moves only the lines `moving` out of the section at `index`. The pointer takes
    /// their place.
    pub fn of_part(
        skill: &SectionedSkill,
        index: usize,
        moving: Range<usize>,
        topic: Topic,
    ) -> Self {
        let heading = &skill.outline.headings[index];
        let mut cut = Self::new(skill, index, heading.line_start(skill.source)..moving.end, topic);
        let above = text::next_line(skill.source, heading.span.end - 1)..moving.start;
        cut.stays.retain(|stay| stay.span.end > moving.start);
        cut.stays.iter_mut().for_each(|stay| stay.span.start = stay.span.start.max(moving.start));
        // The line that introduces a step's code block also says what the new file contains.
        let lead_in = skill.outline.blocks_in(&above).last().filter(|block| {
            topic == Topic::Block
                && directives::introduces(skill.source, block)
                && skill.body_only_in(&block.span).is_empty()
        });
        let lead_in = lead_in.map(|block| Stay {
            span: block.lines(skill.source).start..moving.start,
            in_file: InFile::Repeated,
        });
        sections::add_stays(
            &mut cut.stays,
            lead_in.into_iter().chain([Stay { span: above, in_file: InFile::Omitted }]),
        );
        cut.pointer_at = moving.start;
        // Several samples are still forms to follow, and no reference material.
        if topic == Topic::Result {
            let is_several = skill.outline.code_blocks_in(&moving).count() > 1;
            cut.topic = if is_several { Topic::Templates } else { Topic::Result };
        }
        cut
    }

    /// A cut that moves the longest code block above the first subheading of the section at
    /// `index`, if the block is long and can move whole.
    pub fn of_longest_block(skill: &SectionedSkill, index: usize) -> Option<Self> {
        let code = skill.outline.code_blocks_in(&skill.own_span(index));
        let lines = |span: &Range<usize>| skill.source[span.clone()].lines().count();
        let block = code.map(|block| block.lines(skill.source)).max_by_key(lines)?;
        let cut = Self::of_part(skill, index, block.clone(), Topic::Block);
        let can_move = cut.stays.iter().all(|stay| stay.span.end <= block.start)
            && skill.body_only_in(&skill.outline.headings[index].span).is_empty()
            && !cut.breaks_markup(skill)
            && !skill.defines_a_helper(&block)
            && !skill.with_own_file.contains(&index)
            && !skill.is_index(&skill.own_span(index));
        (lines(&block) >= LEAST_BLOCK && can_move).then_some(cut)
    }

    /// The byte range from the pointer's position to the end of the cut. The text above it stays.
    pub fn below_pointer(&self) -> Range<usize> {
        self.pointer_at..self.span.end
    }

    /// Whether the text above the pointer ends in a colon, and so introduces what moves.
    pub fn follows_a_colon(&self, skill: &SectionedSkill) -> bool {
        skill.source[..self.pointer_at].trim_end().ends_with([':', '：'])
    }

    /// Whether the moved prose tells the model to wait, branch or loop.
    pub fn hides_control_flow(&self, skill: &SectionedSkill) -> bool {
        skill.prose(&self.below_pointer()).any(|text| headings::mentions(text, CONTROL_FLOW))
    }

    /// Whether the moved text is where the model learns of one of the skill's scripts.
    pub fn hides_a_script(&self, skill: &SectionedSkill) -> bool {
        let earlier = skill.script_mentions.partition_point(|offset| *offset < self.pointer_at);
        skill.script_mentions.get(earlier).is_some_and(|offset| *offset < self.span.end)
    }

    /// The number of lines by which this cut shortens SKILL.md. Allows for the blank line that is
    /// added before the pointer, and before each passage that stays, and for the new file's line
    /// in the author's list of files.
    pub fn saving(&self, skill: &SectionedSkill) -> usize {
        let lines = |span: Range<usize>| skill.source[span].lines().count();
        let below = text::next_line(skill.source, skill.outline.headings[self.index].span.end)
            .min(self.span.end);
        let is_crowded = skill.source[self.span.end..]
            .lines()
            .next()
            .is_some_and(|next| !next.trim().is_empty());
        let parts = self.stays.iter().map(|stay| skill.source[stay.span.clone()].trim());
        let staying: usize =
            parts.filter(|part| !part.is_empty()).map(|part| part.lines().count() + 1).sum();
        let added = 2 + usize::from(is_crowded) + usize::from(skill.has_file_list);
        lines(below..self.span.end).saturating_sub(added + staying)
    }

    /// The number of lines in the new reference file.
    pub fn lines(&self, skill: &SectionedSkill) -> usize {
        let lines = |span: &Range<usize>| skill.source[span.clone()].lines().count();
        let absent = self.stays.iter().filter(|stay| stay.in_file != InFile::Repeated);
        lines(&self.span) - absent.map(|stay| lines(&stay.span)).sum::<usize>()
    }

    /// Whether the cut leaves the text above it in SKILL.md, without a copy in the new file.
    pub fn is_part(&self, skill: &SectionedSkill) -> bool {
        self.stays.iter().take_while(|stay| stay.span.start < self.pointer_at).any(|stay| {
            stay.in_file == InFile::Omitted && !skill.source[stay.span.clone()].trim().is_empty()
        })
    }

    pub fn gaps(&self) -> usize {
        self.stays.iter().filter(|stay| stay.in_file == InFile::Gap).count()
    }

    /// Whether the cut would separate the two ends of a code fence, an HTML comment or a pair of
    /// tags.
    pub fn breaks_markup(&self, skill: &SectionedSkill) -> bool {
        skill.is_unclosed(&self.span) || self.stays.iter().any(|stay| skill.is_unclosed(&stay.span))
    }
}

/// The number of lines by which `cuts`, which must not overlap, shorten SKILL.md.
pub fn total_saving(skill: &SectionedSkill, cuts: &[Cut]) -> usize {
    cuts.iter().map(|cut| cut.saving(skill)).sum()
}

/// Sorts `cuts` into file order, and drops each cut that lies inside another.
pub fn outermost(mut cuts: Vec<Cut>) -> Vec<Cut> {
    cuts.sort_by_key(|cut| (cut.span.start, Reverse(cut.span.end)));
    cuts.dedup_by(|inner, outer| inner.span.start < outer.span.end);
    cuts
}

/// The section's opening paragraph, if it is short. The paragraph stays in SKILL.md, to say what
/// the step does or when the section applies.
fn summary(skill: &SectionedSkill, below: &Range<usize>, topic: Topic) -> Option<Range<usize>> {
    let blocks = skill.outline.blocks_in(below);
    let first = blocks.first().filter(|block| block.kind == BlockKind::Paragraph)?;
    let is_short = skill.source[first.span.clone()].lines().count() <= SUMMARY_LINES;
    let paragraph = &skill.source[first.span.clone()];
    let has_subsections = blocks.iter().any(|block| block.kind == BlockKind::Heading);
    let says_what_or_when = match skill.labels(&first.lines(skill.source)).next() {
        // A field such as "**Time:** 2 hours" does not.
        Some(label) => {
            headings::mentions(label, "purpose|goal|objective|when|目的|目标|目標")
                && !directives::introduces(skill.source, first)
        }
        None if directives::introduces(skill.source, first) && is_condition(paragraph) => {
            // The condition does not apply to the whole section if another case follows.
            let is_a_case =
                |text: &str| is_condition(text) || text.trim_end().ends_with([':', '：']);
            !paragraph.contains(". ")
                && !has_subsections
                && !skill.prose(below).skip(1).any(is_a_case)
        }
        // A lead-in such as "Run:" would promise too little if the file had more than that code.
        None if directives::introduces(skill.source, first) => {
            topic == Topic::Step
                && blocks.get(1).is_some_and(|next| next.kind == BlockKind::Code)
                && !has_subsections
        }
        None => true,
    };
    (is_short && says_what_or_when).then(|| first.lines(skill.source))
}

/// The lines in `span` that must stay because they contain something that works only in SKILL.md,
/// such as `$ARGUMENTS`. Includes the surrounding paragraph or list item, and any line that
/// introduces it.
pub fn body_only_lines(skill: &SectionedSkill, span: &Range<usize>) -> Vec<Range<usize>> {
    let (source, marks, blocks) =
        (skill.source, skill.body_only_in(span), skill.outline.blocks_in(span));
    let has_mark = |span: &Range<usize>| !skill.body_only_in(span).is_empty();
    let is_inside_something = |at: usize| {
        skill.outline.is_code(at) && skill.outline.is_code(at - 1)
            || marks[..marks.partition_point(|mark| mark.start < at)]
                .last()
                .is_some_and(|mark| mark.end > at)
    };
    let mut parts = vec![];
    for (position, block) in blocks.iter().enumerate().filter(|(_, block)| has_mark(&block.span)) {
        let whole = block.lines(source);
        let mut bounds = vec![whole.start];
        if matches!(block.kind, BlockKind::Paragraph | BlockKind::List)
            && source[whole.clone()].lines().count() > SHORT_BLOCK
        {
            let lines = text::lines(&source[whole.clone()]).skip(1);
            let flush = lines.filter(|(_, line)| line.starts_with(|c: char| !c.is_whitespace()));
            bounds.extend(
                flush
                    .map(|(offset, _)| whole.start + offset)
                    .filter(|at| !is_inside_something(*at)),
            );
        } else if let Some(lead_in) =
            blocks[..position].last().filter(|earlier| directives::introduces(source, earlier))
        {
            bounds[0] = lead_in.lines(source).start;
        }
        bounds.push(whole.end);
        parts.extend(bounds.windows(2).map(|pair| pair[0]..pair[1]).filter(has_mark));
    }
    directives::joined(source, parts)
}
