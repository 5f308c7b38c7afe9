//! Bytes to text and back, and finding lines.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use unicase::UniCase;
use unicode_normalization::UnicodeNormalization;

/// How a file was saved, so that an edit in place can keep it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SavedAs {
    /// The encoding that a byte-order mark named.
    mark: Option<&'static Encoding>,
}

/// The text without its byte-order mark, or `None` if it is neither UTF-8 nor marked UTF-16.
pub fn decode(bytes: &[u8]) -> Option<(String, SavedAs)> {
    let mark = Encoding::for_bom(bytes);
    let (encoding, start) = mark.unwrap_or((UTF_8, 0));
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[start..])?;
    Some((text.into_owned(), SavedAs { mark: mark.map(|(encoding, _)| encoding) }))
}

/// Whether a file that starts with these bytes is no text. Only UTF-16 has zero bytes, and it starts with a mark.
pub fn is_binary(start: &[u8]) -> bool {
    memchr::memchr(0, start).is_some() && Encoding::for_bom(start).is_none()
}

impl SavedAs {
    pub fn has_mark(self) -> bool {
        self.mark.is_some()
    }

    pub fn is_utf16(self) -> bool {
        self.mark.is_some_and(|encoding| encoding != UTF_8)
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let Some(encoding) = self.mark else { return text.into() };
        let marked = format!("\u{feff}{text}");
        if encoding == UTF_8 {
            return marked.into();
        }
        marked
            .encode_utf16()
            .flat_map(if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes })
            .collect()
    }
}

/// The line ending that added lines should have: that of the first line.
pub fn newline(text: &str) -> &'static str {
    if text.find('\n').is_some_and(|end| text[..end].ends_with('\r')) { "\r\n" } else { "\n" }
}

/// The ending of the line that holds `offset`, which in a file that mixes them is the one to use there.
pub fn newline_at(text: &str, offset: usize) -> &'static str {
    let rest = &text[line_at(text, offset).start..];
    newline(if rest.contains('\n') { rest } else { text })
}

/// Each line with its offset, without its ending.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let last = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    memchr::memchr_iter(b'\n', text.as_bytes()).chain(last).scan(0, |next, end| {
        let start = std::mem::replace(next, end + 1);
        Some((start, text[start..end].trim_end_matches('\r')))
    })
}

/// A search for a few fixed words. Of the kinds, this is quickest to build and gets the vectorised searcher.
pub fn finder(words: impl IntoIterator<Item: AsRef<[u8]>>) -> Option<AhoCorasick> {
    let kind = Some(AhoCorasickKind::NoncontiguousNFA);
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).kind(kind).build(words).ok()
}

/// The line that holds `offset`, without its ending.
pub fn line_at(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    start..start + text[start..next_line(text, offset)].trim_end_matches(['\n', '\r']).len()
}

/// Like [`line_at`], but no more than a screenful of a very long line, so that asking often stays cheap.
pub fn line_near(text: &str, offset: usize) -> Range<usize> {
    let start = floor_boundary(text, offset.saturating_sub(2000));
    let line = line_at(&text[start..floor_boundary(text, offset + 2000)], offset - start);
    start + line.start..(start + line.end).max(offset)
}

/// Where the line after the one that holds `offset` starts, or the end of the text.
pub fn next_line(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |end| offset + end + 1)
}

/// The span of `part`, which must be a slice of `text`.
pub fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Counted from 1.
pub fn line_number(text: &str, offset: usize) -> usize {
    text.as_bytes()[..offset].iter().filter(|byte| **byte == b'\n').count() + 1
}

/// The last character boundary at or before `offset`.
pub fn floor_boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rfind(|index| text.is_char_boundary(*index)).unwrap_or(0)
}

/// Where the run of characters that ends at `offset`, and that all pass `keep`, starts.
pub fn run_start(text: &str, offset: usize, keep: impl Fn(char) -> bool) -> usize {
    text[..offset].trim_end_matches(keep).len()
}

/// Where the run of characters that starts at `offset`, and that all pass `keep`, ends.
pub fn run_end(text: &str, offset: usize, keep: impl Fn(char) -> bool) -> usize {
    text.len() - text[offset..].trim_start_matches(keep).len()
}

/// Characters that show as nothing, or that reorder what is shown.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// A key that is equal for names which are one file on macOS or Windows.
pub fn folded(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    UniCase::new(name.nfd().collect::<String>()).to_folded_case().nfc().collect()
}

/// `bytes` with `ending` in the place of each LF or CRLF.
pub fn with_line_ending(bytes: &[u8], ending: &[u8]) -> Vec<u8> {
    let lines = bytes.split_inclusive(|byte| *byte == b'\n');
    let ended = |line| {
        <[u8]>::strip_suffix(line, b"\r\n")
            .or(line.strip_suffix(b"\n"))
            .map_or([line, b""], |line| [line, ending])
    };
    lines.flat_map(ended).flatten().copied().collect()
}
