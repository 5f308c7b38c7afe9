//! The text that leaves SKILL.md for one file, and the lines of it that stay.

use std::ops::Range;

use super::headings::Topic;
use super::movable::SectionedSkill;
use crate::base::text;
use crate::relocate::sections::{InFile, Stay};
use crate::skill::directives::{self, Directives};
use crate::syntax::outline::BlockKind;

/// A paragraph or a list of up to this many lines is never taken apart.
const SHORT_BLOCK: usize = 12;
/// The most lines of a paragraph that says what a step does.
const SUMMARY_LINES: usize = 3;

/// The most places in a moved section from which a sentence stays.
const MOST_FRAGMENTS: usize = 3;

pub struct Cut {
    /// The position of its heading.
    pub index: usize,
    /// From the heading on. It may stop short of the subheadings.
    pub span: Range<usize>,
    /// In order, and apart.
    pub stays: Vec<Stay>,
    /// The pointer goes below the lines that stay and start before this offset.
    pub pointer_at: usize,
    pub topic: Topic,
}

impl Cut {
    /// For the whole section at `index`.
    pub fn of_section(page: &SectionedSkill, index: usize) -> Self {
        Self::new(
            page,
            index,
            page.span(index),
            Topic::of(page.title(index)).unwrap_or(Topic::Lookup),
        )
    }

    /// `span` starts with the heading at `index`.
    pub fn new(page: &SectionedSkill, index: usize, span: Range<usize>, topic: Topic) -> Self {
        let below = page.outline.headings[index].span.end..span.end;
        let stays = |spans: Vec<Range<usize>>, in_file| {
            spans.into_iter().map(move |span| Stay { span, in_file })
        };
        // Where the user moves a section of rules by name, its subsections go too.
        let is_pinned = |inner: &usize| {
            page.own_pin(*inner).is_some() && page.own_pin(*inner) != page.own_pin(index)
        };
        let subsections = page.inner(index).filter(is_pinned).map(|inner| page.span(inner));
        let subsections = subsections.filter(|inner| inner.start < span.end).collect();
        let summary =
            summary(page, &below).filter(|_| !matches!(topic, Topic::Examples | Topic::Result));
        let pointer_at = summary.as_ref().map_or(below.start, |summary| summary.end);

        let mut cut = Self { index, span, stays: vec![], pointer_at, topic };
        cut.add_stays(stays(subsections, InFile::Omitted));
        cut.add_stays(stays(body_only_lines(page, &below), InFile::Gap));
        cut.add_stays(stays(
            Directives::All.passages(page.source, &page.outline, &below),
            InFile::Repeated,
        ));
        cut.add_stays(stays(Vec::from_iter(summary), InFile::Repeated));
        cut
    }

    /// Lines that stay already keep their way of doing so, and the new ones go around them.
    pub fn add_stays(&mut self, stays: impl IntoIterator<Item = Stay>) {
        for Stay { mut span, in_file } in stays {
            let mut position = self.stays.partition_point(|stay| stay.span.end <= span.start);
            while !span.is_empty() {
                let next =
                    self.stays.get(position).map_or(span.end..span.end, |stay| stay.span.clone());
                if span.start < next.start {
                    self.stays.insert(
                        position,
                        Stay { span: span.start..next.start.min(span.end), in_file },
                    );
                    position += 1;
                }
                (span.start, position) = (next.end, position + 1);
            }
        }
    }

    /// By how many lines SKILL.md gets shorter. A blank line goes before the pointer, and before each part that stays.
    pub fn saving(&self, page: &SectionedSkill) -> usize {
        let lines = |span: Range<usize>| page.source[span].lines().count();
        let below = text::next_line(page.source, page.outline.headings[self.index].span.end)
            .min(self.span.end);
        let is_crowded =
            page.source[self.span.end..].lines().next().is_some_and(|next| !next.trim().is_empty());
        let parts = self.stays.iter().map(|stay| page.source[stay.span.clone()].trim());
        let staying: usize =
            parts.filter(|part| !part.is_empty()).map(|part| part.lines().count() + 1).sum();
        lines(below..self.span.end).saturating_sub(2 + staying + usize::from(is_crowded))
    }

    /// The lines of the new file.
    pub fn lines(&self, page: &SectionedSkill) -> usize {
        let lines = |span: &Range<usize>| page.source[span.clone()].lines().count();
        let absent = self.stays.iter().filter(|stay| stay.in_file != InFile::Repeated);
        lines(&self.span) - absent.map(|stay| lines(&stay.span)).sum::<usize>()
    }

    pub fn gaps(&self) -> usize {
        self.stays.iter().filter(|stay| stay.in_file == InFile::Gap).count()
    }

    /// Whether the lines that stay are few enough to make sense without the rest. If not, the section is better left whole.
    pub fn is_clean(&self, page: &SectionedSkill) -> bool {
        let is_fragment =
            |stay: &&Stay| stay.in_file == InFile::Repeated && stay.span.start >= self.pointer_at;
        let is_numbered = |stay: &Stay| {
            page.source[stay.span.clone()]
                .lines()
                .next()
                .is_some_and(|line| line.contains(char::is_numeric))
        };
        let tears_a_series =
            self.stays.iter().any(|stay| stay.in_file == InFile::Omitted && is_numbered(stay));
        // A part of a step looks like the whole step. So does a subheading or a command without its neighbours.
        let misleads = |stay: &Stay| {
            let mut blocks = page.outline.blocks_in(&stay.span).iter();
            self.topic == Topic::Step
                || blocks.any(|block| matches!(block.kind, BlockKind::Heading | BlockKind::Code))
        };
        let fragments = || self.stays.iter().filter(is_fragment);
        !tears_a_series
            && fragments().count() <= MOST_FRAGMENTS
            && !fragments().any(misleads)
            && self.gaps() == 0
            && self.saving(page) * 3 >= self.lines(page) * 2
            && !self.breaks_markup(page)
    }

    /// Whether it would part the two ends of a fence, a comment or a pair of tags.
    pub fn breaks_markup(&self, page: &SectionedSkill) -> bool {
        page.is_unclosed(&self.span) || self.stays.iter().any(|stay| page.is_unclosed(&stay.span))
    }
}

/// The short paragraph that opens a section. With it, SKILL.md still says what a step does, or when a section applies.
fn summary(page: &SectionedSkill, below: &Range<usize>) -> Option<Range<usize>> {
    let first =
        page.outline.blocks_in(below).first().filter(|block| block.kind == BlockKind::Paragraph)?;
    let is_short = page.source[first.span.clone()].lines().count() <= SUMMARY_LINES;
    (is_short && !directives::introduces(page.source, first)).then(|| first.lines(page.source))
}

/// The whole lines of `span` that contain what only works in the body, with as much around them as they need.
pub fn body_only_lines(page: &SectionedSkill, span: &Range<usize>) -> Vec<Range<usize>> {
    let (source, marks, blocks) =
        (page.source, page.body_only_in(span), page.outline.blocks_in(span));
    let has_mark = |span: &Range<usize>| !page.body_only_in(span).is_empty();
    let is_inside_something = |at: usize| {
        page.outline.is_code(at) && page.outline.is_code(at - 1)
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
