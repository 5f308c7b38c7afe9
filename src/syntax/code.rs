//! Finds the code blocks and code spans in Markdown. For speed, this module scans lines and does
//! not use a full Markdown parser, since it may run each time a file is saved.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::text;

#[derive(Debug, Default)]
pub struct Code<'a> {
    /// The fenced code blocks, sorted by position. They never overlap.
    pub fences: Vec<Fence<'a>>,
}

#[derive(Debug)]
pub struct Fence<'a> {
    /// The block's byte range, from the start of its opening line to the end of its closing line.
    pub span: Range<usize>,
    pub language: &'a str,
    /// The spans of the backticks or tildes that open and close code blocks nested in this block.
    /// Only fences that are at least as long as this block's own fence are listed.
    pub inner: Vec<Range<usize>>,
}

/// Whether a fence such as `` ```bash `` inside a code block opens a nested block.
#[derive(Clone, Copy, PartialEq)]
enum Nesting {
    Allowed,
    Ignored,
}

impl<'a> Code<'a> {
    /// Finds the fenced code blocks in `source[from..]`, at any indentation. A block that is never
    /// closed runs to the end of the text.
    ///
    /// People often nest a `bash` block in a `markdown` block without making the outer fence
    /// longer. In strict Markdown, the end of the inner block would close the outer block. This
    /// function keeps the outer block open, as the author meant, provided that all the fences pair
    /// up.
    pub fn find(source: &'a str, from: usize) -> Self {
        let mut code = Self::default();
        if let Some(unclosed) = code.scan(source, from, Nesting::Allowed) {
            let last = code.scan(source, unclosed.span.start, Nesting::Ignored);
            code.fences.extend(last);
        }
        code
    }

    /// Adds each closed code block to `self.fences`. Returns the last block if it is never closed.
    fn scan(&mut self, source: &'a str, from: usize, nesting: Nesting) -> Option<Fence<'a>> {
        let (mut open, mut depth) = (None::<(Fence, &str)>, 0);
        for (offset, whole) in lines_with_marks(&source[from..]) {
            let line = whole.trim_start_matches([' ', '\t', '>']);
            let Some(mark) = line.chars().next().filter(|mark| "`~".contains(*mark)) else {
                continue;
            };
            let (marks, info) = line.split_at(text::run_end(line, 0, |c| c == mark));
            let (start, end) = (from + offset, from + offset + whole.len());
            let language = info.split_whitespace().next().unwrap_or_default();
            match &mut open {
                _ if marks.len() < 3 || info.contains('`') => {}
                None => {
                    (open, depth) = (
                        Some((Fence { span: start..source.len(), language, inner: vec![] }, marks)),
                        1,
                    )
                }
                Some((_, opening))
                    if !marks.starts_with(*opening)
                        || nesting == Nesting::Ignored && !language.is_empty() => {}
                Some((fence, _)) => {
                    depth += if language.is_empty() { -1 } else { 1 };
                    if depth > 0 {
                        fence.inner.push(end - line.len()..end - info.len());
                    } else {
                        fence.span.end = end;
                        self.fences.extend(open.take().map(|(fence, _)| fence));
                    }
                }
            }
        }
        open.map(|(fence, _)| fence)
    }

    pub fn fence_at(&self, offset: usize) -> Option<&Fence<'a>> {
        self.fences
            .get(self.fences.partition_point(|fence| fence.span.end <= offset))
            .filter(|fence| fence.span.start <= offset)
    }

    /// Returns the range of the code at `offset`: the current line inside a code block, or the text
    /// between the backticks of a code span. Returns `None` if `offset` is not in code.
    pub fn around(&self, source: &str, offset: usize) -> Option<Range<usize>> {
        let line = text::line_near(source, offset);
        if self.fence_at(offset).is_some() {
            return Some(line);
        }
        let mut from = line.start;
        while let Some(open) =
            source[from..line.end].find('`').map(|at| from + at).filter(|open| *open < offset)
        {
            let start = text::run_end(source, open, |c| c == '`').min(line.end);
            let end = start + source[start..line.end].find(&source[open..start])?;
            if offset < end {
                return Some(start..end);
            }
            from = end + start - open;
        }
        None
    }
}

/// The lines of `text` that could be fences, each with its byte offset. Most lines cannot, and
/// skipping those is several times faster than looking at each.
fn lines_with_marks(text: &str) -> impl Iterator<Item = (usize, &str)> {
    static MARKS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("```|~~~").expect("the pattern is valid"));
    let mut from = 0;
    std::iter::from_fn(move || {
        let line = text::line_at(text, MARKS.find_at(text, from)?.start());
        from = line.end;
        Some((line.start, &text[line]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fences_nest_by_length_and_spans_pair_up() {
        let source = "a `b` c ``d ` e`` f\n````md\n```\ng\n```\n````\nh\n  ~~~\ni";
        let code = Code::find(source, 0);
        let around =
            |letter| code.around(source, source.rfind(letter).unwrap()).map(|span| &source[span]);
        assert_eq!(
            ["a", "b", "c", "e", "f", "g", "h", "i"].map(around),
            [None, Some("b"), None, Some("d ` e"), None, Some("g"), None, Some("i")]
        );
        assert_eq!(code.fences[0].language, "md");
    }
}
