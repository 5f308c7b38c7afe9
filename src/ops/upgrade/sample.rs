//! The sample of its result that a skill already has in SKILL.md. It becomes the Level 2 example.

use std::cmp::Reverse;

use super::cut::Cut;
use super::headings::{Topic, mentions};
use super::movable::SectionedSkill;
use crate::relocate::sections::{InFile, Stay};
use crate::skill::directives::{self, Directives};
use crate::syntax::outline::{Block, BlockKind};

/// A shorter block is a hint, and costs less than reading a file does.
const LEAST_LINES: usize = 6;
/// The least that an example in plain prose saves.
const LEAST_PROSE_LINES: usize = 10;

const EXAMPLE_WORDS: &str = "example|examples|sample|samples|示例|範例|范例|例子|例|예시|ejemplo|ejemplos|exemple|exemples|beispiel";
const RESULT_WORDS: &str = "output|outputs|report|result|results|deliverable|输出|輸出|报告|報告|出力|salida|sortie|ausgabe";
const TEMPLATE_WORDS: &str = "template|templates|format|模板|範本|格式|テンプレート";
/// A heading with one of these is over a counter-example, or over what a program prints.
const NOT_THE_MODELS_RESULT: &str =
    "bad|wrong|incorrect|anti|input|expected|analyze|analyzing|reading|parse|parsing|interpreting";
/// The model passes such a template on in a prompt, where a pointer would lead nowhere.
const FOR_A_SUBAGENT: &str = "subagent|subagents|sub agent|sub agents";
/// A sample of this many lines is preferred to any shorter one.
const LONG_LINES: usize = 20;
/// The languages of a fence that shows a document, and not a program.
const DOCUMENTS: [&str; 11] =
    ["", "markdown", "md", "text", "txt", "plaintext", "json", "yaml", "xml", "csv", "diff"];
const SHELLS: [&str; 6] = ["bash", "sh", "shell", "zsh", "console", "powershell"];

/// What a heading promises. The earlier makes the better example.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Promise {
    ExampleResult,
    Result,
    Example,
    Template,
}

/// The cut that moves the best sample, if there is one.
pub fn find(page: &SectionedSkill) -> Option<Cut> {
    let candidates =
        page.indices().filter(|index| !page.is_title(*index) && page.own_pin(*index).is_none());
    let cuts = candidates.filter_map(|index| {
        let promise = Promise::of(page.title(index))?;
        let cut = if promise == Promise::Example {
            whole_example(page, index)?
        } else {
            samples_in(page, index, promise)?
        };
        let has_document = page
            .outline
            .blocks_in(&cut.span)
            .iter()
            .any(|block| is_sample(page, block, Promise::Result));
        let rank = (
            !has_document,
            cut.lines(page) < LONG_LINES,
            promise,
            page.outline.headings[index].depth,
            Reverse(cut.lines(page)),
        );
        let is_passed_on = promise != Promise::Example
            && mentions(&page.source[cut.span.start..cut.pointer_at], FOR_A_SUBAGENT);
        (!is_passed_on && !cut.breaks_markup(page) && !page.is_generated(&cut.span))
            .then_some((rank, cut))
    });
    cuts.min_by_key(|(rank, _)| *rank).map(|(_, cut)| cut)
}

impl Promise {
    fn of(heading: &str) -> Option<Self> {
        if mentions(heading, NOT_THE_MODELS_RESULT) {
            return None;
        }
        match [EXAMPLE_WORDS, RESULT_WORDS, TEMPLATE_WORDS].map(|words| mentions(heading, words)) {
            [true, true, _] => Some(Self::ExampleResult),
            [_, true, _] => Some(Self::Result),
            [true, ..] => Some(Self::Example),
            [.., true] => Some(Self::Template),
            _ => None,
        }
    }
}

/// A section of examples moves whole, since the text around its samples belongs to them.
fn whole_example(page: &SectionedSkill, index: usize) -> Option<Cut> {
    if page.pin(index).is_some() || (index..page.inner(index).end).any(|part| page.is_pointer(part))
    {
        return None;
    }
    let mut span = page.span(index);
    // Closing words after a lone sample, or at the end of the skill, are instructions and no part of the example.
    if page.inner(index).is_empty() || page.inner(index).end == page.indices().end {
        let blocks = page.outline.blocks_in(&span);
        let last = blocks
            .iter()
            .rposition(|block| !matches!(block.kind, BlockKind::Paragraph | BlockKind::Rule))?;
        if blocks[last].kind != BlockKind::Heading {
            span.end = blocks[last].lines(page.source).end;
        }
    }
    let cut = Cut::new(page, index, span, Topic::Examples);
    let blocks = page.outline.blocks_in(&cut.span);
    let is_told_in_prose = blocks.iter().all(|block| block.kind != BlockKind::Code)
        && page.inner(index).len() > 1
        && cut.saving(page) >= LEAST_PROSE_LINES;
    (is_told_in_prose || blocks.iter().any(|block| is_sample(page, block, Promise::Example)))
        .then_some(cut)
}

/// In a section on the output, the text before and after the samples gives instructions, and stays.
fn samples_in(page: &SectionedSkill, index: usize, promise: Promise) -> Option<Cut> {
    let span = page.span(index);
    let blocks = page.outline.blocks_in(&span);
    let (start, last) =
        announced_example(page, blocks).or_else(|| fenced_samples(page, blocks, promise))?;
    let moving = start.lines(page.source).start..blocks[last].lines(page.source).end;
    let is_inside = |inner: &usize| moving.contains(&page.outline.headings[*inner].span.start);
    let mut inner = page.inner(index).filter(is_inside);
    if !page.body_only_in(&moving).is_empty()
        || inner.any(|inner| page.essential[inner].is_some() || page.is_pointer(inner))
    {
        return None;
    }
    let mut cut = Cut::new(page, index, span.start..moving.end, Topic::Result);
    let instructions = blocks[0].lines(page.source).end..moving.start;
    cut.stays.retain(|stay| stay.span.end > moving.start);
    cut.stays.iter_mut().for_each(|stay| stay.span.start = stay.span.start.max(moving.start));
    cut.add_stays([Stay { span: instructions, in_file: InFile::Omitted }]);
    cut.pointer_at = moving.start;
    (cut.saving(page) >= LEAST_LINES - 2 && page.body_only_in(&blocks[0].span).is_empty())
        .then_some(cut)
}

/// The first block and the position of the last, where a line such as "Example output:" leads on to a sample with headings.
fn announced_example<'b>(page: &SectionedSkill, blocks: &'b [Block]) -> Option<(&'b Block, usize)> {
    let is_announcement = |pair: &&[Block]| {
        let line = &page.source[pair[0].span.clone()];
        directives::introduces(page.source, &pair[0])
            && mentions(line, EXAMPLE_WORDS)
            && mentions(line, RESULT_WORDS)
            && pair[1].kind == BlockKind::Heading
    };
    let own_blocks = 1 + blocks[1..].iter().position(|block| block.kind == BlockKind::Heading)?;
    blocks[..=own_blocks].windows(2).find(is_announcement).map(|pair| (&pair[1], blocks.len() - 1))
}

/// Likewise for the first sample. Samples that each have a subheading go together.
fn fenced_samples<'b>(
    page: &SectionedSkill,
    blocks: &'b [Block],
    promise: Promise,
) -> Option<(&'b Block, usize)> {
    let first = blocks.iter().position(|block| is_sample(page, block, promise))?;
    let is_subheading = |block: &&Block| block.kind == BlockKind::Heading;
    let Some(start) = blocks[1..first].iter().rfind(is_subheading) else {
        return Some((&blocks[first], first));
    };
    let last = blocks.iter().rposition(|block| is_sample(page, block, promise))?;
    Some((
        start,
        last + blocks[last + 1..].iter().take_while(|block| !is_subheading(block)).count(),
    ))
}

fn is_sample(page: &SectionedSkill, block: &Block, promise: Promise) -> bool {
    let source = &page.source[block.span.clone()];
    if source.lines().count() < LEAST_LINES + 2 || !page.body_only_in(&block.span).is_empty() {
        return false;
    }
    if block.kind != BlockKind::Code {
        return source.starts_with('>') && !Directives::All.are_in(source);
    }
    let opening = source.lines().next().unwrap_or_default();
    let language =
        opening.trim_start_matches(['`', '~', ' ']).split_whitespace().next().unwrap_or_default();
    let is_content = |line: &&str| !line.is_empty() && !line.starts_with(['#', '`']);
    let content = Vec::from_iter(source.lines().map(str::trim).filter(is_content));
    let is_usage_hint =
        content.iter().filter(|line| line.starts_with('/') && !line.starts_with("//")).count() * 2
            > content.len();
    // A shell block that starts with a prompt is a session, with what came of the commands.
    let is_command_list =
        SHELLS.contains(&language) && !content.first().is_some_and(|line| line.starts_with("$ "));
    !is_usage_hint
        && !is_command_list
        && (!matches!(promise, Promise::Result | Promise::Template)
            || DOCUMENTS.contains(&language))
}
