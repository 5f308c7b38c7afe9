//! Finds the links from a Markdown file to local files.

use std::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::base::text;

/// A link to a local file.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The span of the path as written, without its `#anchor`. The span is empty for a link to an
    /// anchor in the same file.
    pub span: Range<usize>,
    /// The path with percent escapes decoded, so that `a%20b.md` becomes `a b.md`.
    pub path: String,
    /// The span of the link's anchor, without the leading `#`.
    pub anchor: Option<Range<usize>>,
}

/// Finds the local targets of inline links, images, reference definitions, and HTML `href` and
/// `src` attributes, sorted by position.
///
/// Links inside code blocks are included, because the model follows those links too.
pub fn links(source: &str) -> Vec<Link> {
    let mut targets = vec![];
    for at in memchr::memchr_iter(b']', source.as_bytes()) {
        let is_definition = || {
            let label = source[text::floor_boundary(source, at.saturating_sub(200))..at]
                .rsplit('\n')
                .next();
            label.is_some_and(|label| {
                label.trim_start().starts_with('[') && !label.contains([']', '^'])
            })
        };
        match source.as_bytes().get(at + 1) {
            Some(b'(') => targets.extend(destination(source, at + 2)),
            Some(b':') if is_definition() => targets.extend(destination(source, at + 2)),
            _ => {}
        }
    }
    for at in memchr::memchr_iter(b'=', source.as_bytes()) {
        if let Some(mark @ ('"' | '\'')) = source[at + 1..].chars().next()
            && [" href", " src"].iter().any(|attribute| source[..at].ends_with(attribute))
        {
            targets.push(
                at + 2..text::run_end(window(source, at), at + 2, |c| c != mark && c != '\n'),
            );
        }
    }
    targets.sort_by_key(|span| span.start);
    targets.into_iter().filter_map(|span| local(source, span)).collect()
}

/// Cuts `source` off 1,024 bytes after `from`, which leaves enough for any realistic path. Without
/// this limit, a file full of unclosed links would take quadratic time to search.
fn window(source: &str, from: usize) -> &str {
    &source[..text::floor_boundary(source, from + 1024)]
}

fn destination(source: &str, from: usize) -> Option<Range<usize>> {
    let source = window(source, from);
    let start = text::run_end(source, from, |c| c == ' ' || c == '\t');
    if let Some(inner) = source[start..].strip_prefix('<') {
        return Some(start + 1..start + 1 + inner.find(['>', '\n'])?);
    }
    let mut depth = 0;
    let is_end = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c.is_whitespace() || !(0..=2).contains(&depth)
    };
    Some(start..source[start..].find(is_end).map_or(source.len(), |length| start + length))
}

fn local(source: &str, target: Range<usize>) -> Option<Link> {
    let typed = &source[target.clone()];
    let path = &typed[..typed.find(['#', '?']).unwrap_or(typed.len())];
    let has_scheme = path.split_once(':').is_some_and(|(scheme, _)| !scheme.contains('/'));
    if typed.is_empty() || has_scheme || path.starts_with("//") {
        return None;
    }
    Some(Link {
        span: target.start..target.start + path.len(),
        path: percent_decode_str(path).decode_utf8().ok()?.into_owned(),
        anchor: typed.find('#').map(|hash| target.start + hash + 1..target.end),
    })
}

/// Percent-encodes `path` for use as the target of a Markdown link. Non-ASCII characters are left
/// unencoded, so that they stay readable.
pub fn encode(path: &str) -> String {
    const UNSAFE: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'(')
        .add(b')')
        .add(b'<')
        .add(b'>')
        .add(b'"')
        .add(b'#')
        .add(b'?')
        .add(b'%');
    let encode = |c: char| match c.is_ascii() {
        true => utf8_percent_encode(c.encode_utf8(&mut [0; 4]), UNSAFE).to_string(),
        false => c.to_string(),
    };
    path.chars().map(encode).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_local_link_is_found() {
        let source = "[a](a.md#top) ![b](<b c.png> \"t\") [c](d%20e.md) [w](https://x.test/a.md) [m](mailto:a)\n\
                      [ref]: ../f(1).md\n<img src=\"g.png\"> [in](#here) a[0]: no\n[^1]: note";
        let paths: Vec<_> = links(source).into_iter().map(|link| link.path).collect();
        assert_eq!(paths, ["a.md", "b c.png", "d e.md", "../f(1).md", "g.png", ""]);
    }
}
