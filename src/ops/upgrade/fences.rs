//! Finds code blocks that do not end where their author meant. A formatter or a nested fence often
//! ends a sample early, and the rest of the sample then looks like sections of the skill.

use std::ops::Range;

use crate::skill::section;
use crate::syntax::outline::{Block, Outline};

/// What is wrong with the code fences of one file.
pub struct FenceDamage {
    /// The byte offset from which fences do not pair up, so that headings cannot be trusted.
    garbled_from: Option<usize>,
}

impl FenceDamage {
    pub fn find(source: &str, outline: &Outline) -> Self {
        let code = Vec::from_iter(outline.code_blocks_in(&(0..source.len())));
        let text = |position: usize| &source[code[position].span.clone()];
        let first = (0..code.len()).find(|position| wraps_half_a_block(text(*position)));
        // A fence with no language was meant to close the block before it.
        let start = first.map(|position| {
            let is_bare = text(position).lines().next().map(str::trim) == Some("````");
            code[position.saturating_sub(usize::from(is_bare))].span.start
        });
        let unclosed = code.iter().find(|block| lacks_its_end(source, block));
        Self { garbled_from: start.into_iter().chain(unclosed.map(|block| block.span.start)).min() }
    }

    /// Whether moving `span` could part the two ends of a code block.
    pub fn affects(&self, source: &str, outline: &Outline, span: &Range<usize>) -> bool {
        self.garbled_from.is_some_and(|start| span.end > start)
            || outline.blocks_in(span).last().is_some_and(|block| ends_early(source, block))
            || has_an_open_fence(&source[span.clone()])
    }
}

/// Whether `block` has a fence of four backticks around only one end of another code block.
/// Prettier leaves this trace when it meets one fence inside another. A block without blank lines
/// is more likely to show a fence on purpose.
fn wraps_half_a_block(block: &str) -> bool {
    let lines = block.lines().map(str::trim);
    let inner = lines.clone().filter(|line| line.starts_with("```") && !line.starts_with("````"));
    block.starts_with("````") && lines.clone().any(str::is_empty) && inner.count() % 2 == 1
}

/// Whether the author forgot to close `block`, so that it runs on to the next block's opening fence.
/// It then ends in a step's heading, and the next block's code follows the fence directly.
fn lacks_its_end(source: &str, block: &Block) -> bool {
    let (last_line, next_line) = around_closing_fence(source, block);
    last_line.starts_with("##")
        && section::is_step(last_line.trim_start_matches(['#', ' ']))
        && !next_line.trim().is_empty()
        && !next_line.starts_with("##")
        && !is_markdown(source, block)
}

fn is_markdown(source: &str, block: &Block) -> bool {
    block.fence_info(source).starts_with("markdown")
}

/// The last line of text in `block`, and the line below the block.
fn around_closing_fence<'a>(source: &'a str, block: &Block) -> (&'a str, &'a str) {
    let inside = source[block.span.clone()].trim_end_matches('`').trim_end();
    let below = &source[block.lines(source).end..];
    (inside.lines().last().unwrap_or_default(), below.lines().next().unwrap_or_default())
}

/// Whether `block` is a Markdown sample that an inner fence has ended early. Its last line then
/// introduces the inner code, as "Run this:" or a heading does, and that code follows the fence
/// directly.
fn ends_early(source: &str, block: &Block) -> bool {
    let (last_line, next_line) = around_closing_fence(source, block);
    is_markdown(source, block)
        && (last_line.ends_with(':') || last_line.starts_with('#'))
        && !next_line.trim().is_empty()
        && !next_line.starts_with('#')
}

/// Whether `part` opens more code blocks than it closes, if each fence with a language opens one.
fn has_an_open_fence(part: &str) -> bool {
    let mut open = vec![];
    for line in part.lines().map(|line| line.trim_start_matches([' ', '\t', '-', '*']).trim_end()) {
        let language = line.trim_start_matches('`');
        let length = line.len() - language.len();
        // Inside a longer fence, a shorter one is only text.
        if length < open.last().copied().unwrap_or(3) || language.contains('`') {
            continue;
        }
        if !language.is_empty() || open.pop().is_none() {
            open.push(length);
        }
    }
    !open.is_empty()
}
