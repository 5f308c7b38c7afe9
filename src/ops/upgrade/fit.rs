//! What else leaves a page that must fit in some number of lines, the least needed first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::movable::{Cut, Pin, SectionedPage, Topic};
use crate::base::text;
use crate::skill::section::Section;
use crate::syntax::outline::BlockKind;

/// A file that saves fewer lines is not worth a read.
const LEAST_SAVING: usize = 3;
/// A paragraph or a list of up to this many lines is never parted.
const SHORT_BLOCK: usize = 12;

/// How much the page needs a text. The least goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Reference,
    Detail,
    EveryUse,
    Opening,
}

/// The lines that no split takes out of a page.
#[derive(Default)]
pub struct Floor {
    pub frontmatter: usize,
    pub headings: usize,
    pub pointers: usize,
    pub body_only: usize,
}

/// `cuts`, and as many more as bring the page down to `most` lines, or all that there are. Both are in order, and apart.
pub fn fit(page: &SectionedPage, cuts: Vec<Cut>, most: usize) -> Vec<Cut> {
    let mut chosen: BTreeMap<_, _> = cuts.into_iter().map(|cut| (cut.span.start, (saving(page, &cut), cut))).collect();
    let (asked, mut added): (BTreeSet<_>, _) = (chosen.keys().copied().collect(), vec![]);
    let mut saved: usize = chosen.values().map(|it| it.0).sum();
    let excess = page.source.lines().count().saturating_sub(most);
    let mut candidates: Vec<_> = candidates(page).into_iter().map(|(need, it)| (need, saving(page, &it), it)).collect();
    candidates.sort_by_key(|(need, lines, _)| (*need, Reverse(*lines)));
    for (_, lines, cut) in candidates {
        if saved >= excess {
            break;
        }
        let has_left = chosen.range(..=cut.span.start).next_back().is_some_and(|(_, it)| it.1.span.end >= cut.span.end);
        let inner: usize = chosen.range(cut.span.clone()).map(|(_, it)| it.0).sum();
        if !has_left && lines >= inner + LEAST_SAVING {
            let starts: Vec<_> = chosen.range(cut.span.clone()).map(|(start, _)| *start).collect();
            starts.iter().for_each(|start| _ = chosen.remove(start));
            saved += lines - inner;
            added.extend(asked.range(cut.span.clone()).next().is_none().then_some(cut.span.start));
            chosen.insert(cut.span.start, (lines, cut));
        }
    }
    // The last cut may leave room to spare. The texts that are most needed, and the shortest, then stay after all.
    for start in added.iter().rev() {
        if let Some(lines) = chosen.get(start).map(|it| it.0).filter(|lines| saved >= excess + lines) {
            chosen.remove(start);
            saved -= lines;
        }
    }
    chosen.into_values().map(|it| it.1).collect()
}

/// By how many lines the page gets shorter. A blank line goes before the pointer, and before each part that stays.
fn saving(page: &SectionedPage, cut: &Cut) -> usize {
    let lines = |span: Range<usize>| page.source[span].lines().count();
    let below = text::next_line(page.source, page.outline.headings[cut.index].span.end).min(cut.span.end);
    let is_crowded = page.source[cut.span.end..].lines().next().is_some_and(|next| !next.trim().is_empty());
    let staying: usize = cut.stays.iter().map(|it| lines(it.clone()) + 1).sum();
    lines(below..cut.span.end).saturating_sub(2 + staying + usize::from(is_crowded))
}

/// For each heading, its whole section if that can move, and else the text above its first subheading.
fn candidates(page: &SectionedPage) -> Vec<(Need, Cut)> {
    let (headings, mut found) = (&page.outline.headings, vec![]);
    // The depth of each heading above this one, and when its text is needed.
    let mut above: Vec<(usize, Option<Topic>)> = vec![];
    for (index, heading) in headings.iter().enumerate() {
        above.retain(|it| it.0 < heading.depth);
        let (pin, inner) = (page.pin(index), index + 1..=index + page.outline.subheadings(index).len());
        let (own, outer) = (Topic::of(&heading.title), above.last().and_then(|it| it.1));
        let is_in_step = outer == Some(Topic::Step);
        let topic = match &pin {
            Some(Pin::Title) => None,
            Some(Pin::Essential(Section::Process) | Pin::Holds(Section::Process)) => Some(Topic::Step),
            Some(Pin::Essential(_)) if is_in_step => outer,
            Some(Pin::Essential(Section::Verification)) => Some(Topic::Finish),
            Some(Pin::Essential(_)) => Some(Topic::Always),
            _ if matches!(outer, Some(Topic::Always | Topic::Finish)) => outer,
            _ if is_in_step && matches!(own, None | Some(Topic::Lookup)) => outer,
            _ if outer.is_none() && own.is_none() && page.is_step(index) => Some(Topic::Step),
            _ if outer.is_none() && own.is_none() && page.gives_orders(&page.own_span(index)) => Some(Topic::Always),
            _ if page.is_binding(index) && matches!(outer, None | Some(Topic::Step)) => outer.or(Some(Topic::Always)),
            _ => own.or(outer),
        };
        above.push((heading.depth, topic));
        let need = match topic {
            _ if pin == Some(Pin::Title) => Need::Opening,
            Some(Topic::Always | Topic::Finish) => Need::EveryUse,
            Some(Topic::Step) => Need::Detail,
            _ if inner.clone().any(|it| page.is_binding(it)) => Need::Detail,
            Some(_) => Need::Reference,
            None if page.is_reference(index) => Need::Reference,
            None => Need::Detail,
        };
        let holds_steps = topic == Some(Topic::Step) && !page.is_step(index) && !is_in_step;
        // A pointer that moved would make the model read one file to find another.
        let is_whole = pin != Some(Pin::Title)
            && !holds_steps
            && page.inner_pin(index).is_none()
            && !inner.clone().any(|it| page.is_pointer(it));
        let span = if is_whole { page.span(index) } else { page.own_span(index) };
        let stays = staying(page, &(heading.span.end..span.end));
        if !page.is_pointer(index) && !page.is_unclosed(&span) && !stays.iter().any(|it| page.is_unclosed(it)) {
            let topic = topic.unwrap_or(if need == Need::Opening { Topic::Always } else { Topic::Lookup });
            let names_argument = !page.body_only_in(&heading.span).is_empty();
            found.extend((!names_argument).then_some((need, Cut { index, span, stays, topic })));
        }
    }
    found
}

/// The whole lines of `span` that hold what only works in the body, with as much around them as they need.
fn staying(page: &SectionedPage, span: &Range<usize>) -> Vec<Range<usize>> {
    let (source, marks) = (page.source, page.body_only_in(span));
    let blocks = page.outline.blocks_in(span);
    let mut stays: Vec<Range<usize>> = vec![];
    for (position, block) in blocks.iter().enumerate().filter(|it| !page.body_only_in(&it.1.span).is_empty()) {
        let whole = text::line_at(source, block.span.start).start..text::next_line(source, block.span.end);
        let is_list_or_prose = block.kind != BlockKind::CodeOrTable && !source[whole.clone()].starts_with(['<', '>']);
        let mut starts = vec![whole.start];
        if is_list_or_prose && source[whole.clone()].lines().count() > SHORT_BLOCK {
            let lines = text::lines(&source[whole.clone()]).skip(1);
            let flush = lines.filter(|(_, line)| line.starts_with(|c: char| !c.is_whitespace()));
            let is_inside = |at: usize| {
                page.outline.is_code(at) && page.outline.is_code(at - 1)
                    || marks[..marks.partition_point(|it| it.start < at)].last().is_some_and(|it| it.end > at)
            };
            starts.extend(flush.map(|(offset, _)| whole.start + offset).filter(|at| !is_inside(*at)));
        } else if let Some(lead) = blocks[..position].last().filter(|it| it.kind == BlockKind::Paragraph) {
            // "Run this:" stays with its command.
            let lead_text = &source[lead.span.clone()];
            if lead_text.trim_end_matches('*').ends_with([':', '：']) && lead_text.lines().count() <= SHORT_BLOCK {
                starts[0] = text::line_at(source, lead.span.start).start;
            }
        }
        starts.push(whole.end);
        for part in starts.windows(2).map(|it| it[0]..it[1]).filter(|it| !page.body_only_in(it).is_empty()) {
            match stays.last_mut() {
                Some(last) if source[last.end.min(part.start)..part.start].trim().is_empty() => last.end = part.end,
                _ => stays.push(part),
            }
        }
    }
    stays
}

impl Floor {
    pub fn of(page: &SectionedPage) -> Self {
        let (start, headings) = (page.frontmatter.body_start, page.outline.headings.len());
        let body_only = staying(page, &(start..page.source.len()));
        Self {
            frontmatter: page.source[..start].trim_end().lines().count(),
            headings,
            pointers: (0..headings).filter(|index| page.is_pointer(*index)).count(),
            body_only: body_only.into_iter().map(|it| page.source[it].lines().count()).sum(),
        }
    }
}
