//! Where a Markdown page has code. It reads lines and not the whole grammar, since it runs on every save.

use std::ops::Range;

use crate::base::text;

#[derive(Debug, Default)]
pub struct Code<'a> {
    /// In order, and apart.
    pub fences: Vec<Fence<'a>>,
}

#[derive(Debug)]
pub struct Fence<'a> {
    /// From the opening line to the end of the closing one.
    pub span: Range<usize>,
    pub language: &'a str,
    /// The marks of the fences inside it that are as long as its own.
    pub inner: Vec<Range<usize>>,
}

impl<'a> Code<'a> {
    /// The fences of `source[from..]`, at any indentation. One that is never closed runs to the end.
    ///
    /// People put a `bash` block inside a `markdown` block without making the outer fence longer. By the letter of Markdown
    /// the inner block's end closes the outer one. Here it does not, as long as the fences pair up.
    pub fn find(source: &'a str, from: usize) -> Self {
        let mut code = Self::default();
        if let Some(unclosed) = code.scan(source, from, true) {
            let last = code.scan(source, unclosed.span.start, false);
            code.fences.extend(last);
        }
        code
    }

    /// Adds the fences that close, and returns the one that does not.
    fn scan(&mut self, source: &'a str, from: usize, nests: bool) -> Option<Fence<'a>> {
        let (mut open, mut depth) = (None::<(Fence, &str)>, 0);
        for (offset, whole) in text::lines(&source[from..]) {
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
                    if !marks.starts_with(*opening) || !nests && !language.is_empty() => {}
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
            .filter(|it| it.span.start <= offset)
    }

    /// The code around `offset`: its line in a fence, or the inside of its backtick span.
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
