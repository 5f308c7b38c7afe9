//! Text helpers: decoding and encoding files, and finding lines by byte offset.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use unicase::UniCase;
use unicode_normalization::UnicodeNormalization;

/// The encoding of a file on disk, so that the file can be saved in the same encoding after an
/// edit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SavedAs {
    /// The encoding given by the file's byte-order mark. `None` means UTF-8 with no such mark.
    mark: Option<&'static Encoding>,
}

/// Decodes `bytes`, and drops any byte-order mark. Returns `None` unless the bytes are UTF-8, or
/// UTF-16 with a byte-order mark.
pub fn decode(bytes: &[u8]) -> Option<(String, SavedAs)> {
    let mark = Encoding::for_bom(bytes);
    let (encoding, start) = mark.unwrap_or((UTF_8, 0));
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[start..])?;
    Some((text.into_owned(), SavedAs { mark: mark.map(|(encoding, _)| encoding) }))
}

/// Whether a file that starts with the bytes `start` is binary. A zero byte means binary, unless
/// the file has a byte-order mark, because UTF-16 text contains zero bytes too.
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

/// Returns the line ending (LF or CRLF) of the first line of `text`, for use in added lines.
pub fn newline(text: &str) -> &'static str {
    if text.find('\n').is_some_and(|end| text[..end].ends_with('\r')) { "\r\n" } else { "\n" }
}

/// Returns the line ending (LF or CRLF) of the line that contains `offset`. Text inserted there
/// should use this ending, since a file may mix both kinds.
pub fn newline_at(text: &str, offset: usize) -> &'static str {
    let rest = &text[line_at(text, offset).start..];
    newline(if rest.contains('\n') { rest } else { text })
}

/// Iterates over the lines of `text`, giving each line's byte offset and its text without the line
/// ending.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let last = (!text.is_empty() && !text.ends_with('\n')).then_some(text.len());
    memchr::memchr_iter(b'\n', text.as_bytes()).chain(last).scan(0, |next, end| {
        let start = std::mem::replace(next, end + 1);
        Some((start, text[start..end].trim_end_matches('\r')))
    })
}

/// Builds a searcher that finds any of `words`. `NoncontiguousNFA` is chosen because it is the
/// fastest kind to build, and still uses SIMD for a small set of words.
pub fn finder(words: impl IntoIterator<Item: AsRef<[u8]>>) -> Option<AhoCorasick> {
    let kind = Some(AhoCorasickKind::NoncontiguousNFA);
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).kind(kind).build(words).ok()
}

/// Returns the byte range of the line that contains `offset`, without the line ending.
pub fn line_at(text: &str, offset: usize) -> Range<usize> {
    let start = memchr::memrchr(b'\n', &text.as_bytes()[..offset]).map_or(0, |end| end + 1);
    start..start + text[start..next_line(text, offset)].trim_end_matches(['\n', '\r']).len()
}

/// Like [`line_at`], but looks at most 2,000 bytes to each side of `offset`. This keeps repeated
/// calls fast on a very long line.
pub fn line_near(text: &str, offset: usize) -> Range<usize> {
    let start = floor_boundary(text, offset.saturating_sub(2000));
    let line = line_at(&text[start..floor_boundary(text, offset + 2000)], offset - start);
    start + line.start..(start + line.end).max(offset)
}

/// Returns the offset at which the next line after `offset` starts, or the length of `text` if
/// there is no next line. `offset` may be inside a character.
pub fn next_line(text: &str, offset: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[offset..]).map_or(text.len(), |end| offset + end + 1)
}

/// Returns the byte range that `part` occupies in `text`. `part` must be a slice of `text`.
pub fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Returns the number of the line that contains `offset`, counted from 1.
pub fn line_number(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1
}

/// Rounds `offset` down to a UTF-8 character boundary inside `text`.
pub fn floor_boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rfind(|index| text.is_char_boundary(*index)).unwrap_or(0)
}

/// Moves backwards from `offset` while the characters satisfy `keep`, and returns the offset
/// reached.
pub fn run_start(text: &str, offset: usize, keep: impl Fn(char) -> bool) -> usize {
    text[..offset].trim_end_matches(keep).len()
}

/// Moves forwards from `offset` while the characters satisfy `keep`, and returns the offset
/// reached.
pub fn run_end(text: &str, offset: usize, keep: impl Fn(char) -> bool) -> usize {
    text.len() - text[offset..].trim_start_matches(keep).len()
}

/// Whether `c` is an invisible character, such as a zero-width space or a text-direction control.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// Normalises the letter case and Unicode form of `name`, for comparing names. Two names that would
/// be the same file on macOS or Windows give the same result.
pub fn folded(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    UniCase::new(name.nfd().collect::<String>()).to_folded_case().nfc().collect()
}

/// Returns `bytes` with every line ending (LF or CRLF) replaced by `ending`.
pub fn with_line_ending(bytes: &[u8], ending: &[u8]) -> Vec<u8> {
    let lines = bytes.split_inclusive(|byte| *byte == b'\n');
    let ended = |line| {
        <[u8]>::strip_suffix(line, b"\r\n")
            .or(line.strip_suffix(b"\n"))
            .map_or([line, b""], |line| [line, ending])
    };
    lines.flat_map(ended).flatten().copied().collect()
}
