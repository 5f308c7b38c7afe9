//! The structure of a Markdown body: its headings, numbered lists and top-level blocks. Headings
//! and lists that are nested in a code block, a quote or another list are left out.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::code::Code;
use crate::base::text;

#[derive(Debug, Default)]
pub struct Outline {
    pub headings: Vec<Heading>,
    /// The numbered lists. Two lists count as one if the second continues the first one's
    /// numbering, for example after a code block.
    pub lists: Vec<Vec<ListItem>>,
    /// The offset at which the last top-level block starts.
    pub last_block: usize,
    /// The top-level blocks (paragraphs, lists, headings and so on), in order.
    pub blocks: Vec<Block>,
    /// The spans of all code blocks and inline code, including nested ones, in order.
    pub code: Vec<Range<usize>>,
}

#[derive(Debug)]
pub struct Block {
    pub span: Range<usize>,
    pub kind: BlockKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Heading,
    Paragraph,
    List,
    Code,
    Table,
    Rule,
    Other,
}

#[derive(Debug)]
pub struct Heading {
    /// The heading level: 1 for `#`, 2 for `##` and so on.
    pub depth: usize,
    /// The heading's text, without Markdown formatting.
    pub title: String,
    pub span: Range<usize>,
}

/// An item of a numbered list.
#[derive(Debug)]
pub struct ListItem {
    /// The item's byte range, from its number to its last non-whitespace character.
    pub span: Range<usize>,
    /// Whether the item ends in ordinary text, and not in a nested list, a code block or a table.
    pub ends_in_text: bool,
}

impl Outline {
    /// Parses the outline of `source[from..]`. The spans are offsets in the whole of `source`.
    pub fn parse(source: &str, from: usize) -> Self {
        let mut outline = Self { last_block: from, ..Self::default() };
        let mut open: Vec<Tag> = vec![];
        let mut next_number = 0;
        // Replace each lone CR with a space. The Markdown parser would treat a lone CR as a line
        // break, but the rest of our code does not.
        let meant = as_meant(&source[from..])
            .split("\r\n")
            .map(|line| line.replace('\r', " "))
            .collect::<Vec<_>>()
            .join("\r\n");
        for (event, span) in Parser::new_ext(&meant, Options::ENABLE_TABLES).into_offset_iter() {
            let start = from + span.start;
            let span = start..start + source[start..from + span.end].trim_end().len();
            if open.is_empty() {
                outline.last_block = span.start;
                outline.blocks.push(Block { span: span.clone(), kind: BlockKind::of(&event) });
            }
            if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) {
                outline.code.push(span.clone());
            }
            match (open.as_slice(), &event) {
                ([], Event::Start(Tag::Heading { level, .. })) => {
                    outline.headings.push(Heading {
                        depth: *level as usize,
                        title: String::new(),
                        span,
                    });
                    next_number = 0;
                }
                ([Tag::Heading { .. }, ..], Event::Text(part) | Event::Code(part)) => {
                    outline
                        .headings
                        .last_mut()
                        .into_iter()
                        .for_each(|heading| heading.title.push_str(part));
                }
                ([], Event::Start(Tag::List(Some(first))))
                    if *first != next_number || next_number == 0 =>
                {
                    outline.lists.push(vec![]);
                    next_number = *first;
                }
                ([Tag::List(Some(_))], Event::Start(Tag::Item)) => {
                    outline
                        .lists
                        .last_mut()
                        .into_iter()
                        .for_each(|list| list.push(ListItem::new(&span)));
                    next_number += 1;
                }
                (
                    [Tag::List(Some(_)), Tag::Item],
                    Event::Start(_) | Event::Text(_) | Event::Code(_) | Event::Rule,
                ) => {
                    let item = outline.lists.last_mut().and_then(|list| list.last_mut());
                    item.into_iter().for_each(|item| item.ends_in_text = is_text(&event));
                }
                _ => {}
            }
            match event {
                Event::Start(tag) => open.push(tag),
                Event::End(_) => _ = open.pop(),
                _ => {}
            }
        }
        outline
    }

    /// Returns the index of each heading's parent heading, or `None` for a heading with no parent.
    pub fn parents(&self) -> Vec<Option<usize>> {
        let mut open: Vec<usize> = vec![];
        let parent = |(index, heading): (usize, &Heading)| {
            open.retain(|above| self.headings[*above].depth < heading.depth);
            open.push(index);
            open.iter().rev().nth(1).copied()
        };
        self.headings.iter().enumerate().map(parent).collect()
    }

    /// Returns all the subheadings of the heading at `index`, at any depth.
    pub fn subheadings(&self, index: usize) -> &[Heading] {
        let rest = &self.headings[index + 1..];
        &rest
            [..rest.iter().take_while(|heading| heading.depth > self.headings[index].depth).count()]
    }

    /// Returns the byte range of the section whose heading is at `index`, including the heading
    /// line and all subsections.
    pub fn section(&self, source: &str, index: usize) -> Range<usize> {
        let next = self.headings.get(index + 1 + self.subheadings(index).len());
        self.headings[index].line_start(source)
            ..next.map_or(source.len(), |next| next.line_start(source))
    }

    /// The top-level blocks that start in `span`.
    pub fn blocks_in(&self, span: &Range<usize>) -> &[Block] {
        let rest =
            &self.blocks[self.blocks.partition_point(|block| block.span.start < span.start)..];
        &rest[..rest.partition_point(|block| block.span.start < span.end)]
    }

    /// The top-level code blocks that start in `span`.
    pub fn code_blocks_in(&self, span: &Range<usize>) -> impl Iterator<Item = &Block> + use<'_> {
        self.blocks_in(span).iter().filter(|block| block.kind == BlockKind::Code)
    }

    pub fn is_code(&self, offset: usize) -> bool {
        self.code
            .get(self.code.partition_point(|span| span.end <= offset))
            .is_some_and(|span| span.contains(&offset))
    }

    /// Whether `source` ends inside an unclosed code block or HTML comment. Any text appended to
    /// the file would become part of that block or comment.
    pub fn ends_open(&self, source: &str) -> bool {
        let from = self
            .blocks
            .last()
            .map_or(self.last_block, |block| text::line_at(source, block.span.start).start);
        let last = &source[from..];
        Self::parse(&format!("{last}\n\n#"), 0).headings.len()
            == Self::parse(last, 0).headings.len()
    }
}

impl Heading {
    pub fn line_start(&self, source: &str) -> usize {
        text::line_at(source, self.span.start).start
    }
}

impl Block {
    /// Returns the range of the block's whole lines, including the final line ending.
    pub fn lines(&self, source: &str) -> Range<usize> {
        text::line_at(source, self.span.start).start..text::next_line(source, self.span.end)
    }

    /// The text after a code block's opening fence, which starts with the block's language.
    pub fn fence_info<'a>(&self, source: &'a str) -> &'a str {
        let opening = source[self.span.clone()].lines().next().unwrap_or_default();
        opening.trim_start_matches(['`', '~'])
    }
}

impl BlockKind {
    fn of(event: &Event) -> Self {
        match event {
            Event::Start(Tag::Paragraph) => Self::Paragraph,
            Event::Start(Tag::Heading { .. }) => Self::Heading,
            Event::Start(Tag::List(_)) => Self::List,
            Event::Start(Tag::CodeBlock(_)) => Self::Code,
            Event::Start(Tag::Table(_)) => Self::Table,
            Event::Rule => Self::Rule,
            _ => Self::Other,
        }
    }
}

/// Returns `source` with the fences of nested code blocks overwritten by `'` characters. A Markdown
/// parser then finds the same code blocks as [`Code`] does, and offsets stay valid.
pub fn as_meant(source: &str) -> String {
    let mut meant = source.to_owned();
    for marks in Code::find(source, 0).fences.into_iter().flat_map(|fence| fence.inner) {
        meant.replace_range(marks.clone(), &"'".repeat(marks.len()));
    }
    meant
}

impl ListItem {
    fn new(span: &Range<usize>) -> Self {
        Self { span: span.clone(), ends_in_text: false }
    }

    /// Returns the number of columns by which a following line must be indented to belong to this
    /// item.
    pub fn indent(&self, source: &str) -> usize {
        let line = text::line_at(source, self.span.start);
        let number = text::run_end(source, line.start, |c| c == ' ');
        let marker_end = text::run_end(source, number, |c| c.is_ascii_digit()) + 1;
        let gap = text::run_end(source, marker_end, |c| c == ' ' || c == '\t');
        let advance = |column: usize, c| {
            if c == '\t' { (column + 1).next_multiple_of(4) } else { column + 1 }
        };
        let (marker, content) =
            (marker_end - line.start, source[line.start..gap].chars().fold(0, advance));
        if gap < line.end && content - marker <= 4 { content } else { marker + 1 }
    }
}

fn is_text(event: &Event) -> bool {
    use Tag::{BlockQuote, CodeBlock, Heading, HtmlBlock, List, Table};
    !matches!(
        event,
        Event::Rule
            | Event::Start(
                List(_) | CodeBlock(_) | Table(_) | BlockQuote(_) | HtmlBlock | Heading { .. }
            )
    )
}

/// Whether Markdown reads `line` as ordinary paragraph text, and not as the start of a heading, a
/// list or a code block.
pub fn is_paragraph(line: &str) -> bool {
    matches!(Parser::new(line).next(), Some(Event::Start(Tag::Paragraph)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_top_level_headings_count() {
        let source =
            "# The `a` *b*\n```\n## code\n```\n> ## quoted\n\nUnderlined\n---\n### 步骤\n# Next\n";
        let outline = Outline::parse(source, 0);
        let found: Vec<_> = outline
            .headings
            .iter()
            .map(|heading| (heading.depth, heading.title.as_str()))
            .collect();
        assert_eq!(found, [(1, "The a b"), (2, "Underlined"), (3, "步骤"), (1, "Next")]);
        assert_eq!(outline.subheadings(0).len(), 2);
    }

    #[test]
    fn a_fence_inside_a_fence_does_not_end_it() {
        let source =
            "```markdown\n```sh\nx\n```\n## Example\n```\n## Real\n````\n```sh\n````\n## Last\n";
        let titles: Vec<_> =
            Outline::parse(source, 0).headings.into_iter().map(|heading| heading.title).collect();
        assert_eq!(titles, ["Real", "Last"]);
    }

    #[test]
    fn a_bare_carriage_return_starts_no_line() {
        assert_eq!(Outline::parse("# a\r# b\r\n# c", 0).headings.len(), 2);
    }

    #[test]
    fn a_list_that_goes_on_counting_is_one_list() {
        let source = "9. a\n   1. inner\n\n```\ncode\n```\n10.\tb\n\ntext\n\n 1) c\n";
        let describe =
            |item: &ListItem| (&source[item.span.clone()], item.indent(source), item.ends_in_text);
        let lists = Outline::parse(source, 0).lists;
        let found: Vec<Vec<_>> =
            lists.iter().map(|list| list.iter().map(describe).collect()).collect();
        assert_eq!(
            found,
            [vec![("9. a\n   1. inner", 3, false), ("10.\tb", 4, true)], vec![(" 1) c", 4, true)]]
        );
    }
}
