//! Edits text by replacing byte ranges, so that the rest of a user's file stays exactly as it was.

use std::collections::BTreeMap;
use std::ops::Range;

/// A set of pending replacements in one text, keyed by byte range. The ranges never overlap.
#[derive(Clone, Debug, Default)]
pub struct Splices(BTreeMap<(usize, usize), String>);

impl Splices {
    /// Records that `span` is to be replaced by `with`. Returns false, and records nothing, if
    /// `span` overlaps an earlier replacement. Insertions at the same offset keep the order of the
    /// calls.
    pub fn replace(&mut self, span: Range<usize>, with: impl AsRef<str>) -> bool {
        if self.overlaps(&span) {
            return false;
        }
        self.0.entry((span.start, span.end)).or_default().push_str(with.as_ref());
        true
    }

    pub fn overlaps(&self, span: &Range<usize>) -> bool {
        self.0.range(..(span.end, 0)).next_back().is_some_and(|((_, end), _)| *end > span.start)
    }

    pub fn insert(&mut self, offset: usize, text: impl AsRef<str>) -> bool {
        self.replace(offset..offset, text)
    }

    /// Cancels the replacements that start inside `span`, and returns how many there were.
    pub fn remove_within(&mut self, span: &Range<usize>) -> usize {
        let inside =
            Vec::from_iter(self.0.range((span.start, 0)..(span.end, 0)).map(|(key, _)| *key));
        inside.iter().filter_map(|key| self.0.remove(key)).count()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        self.0.iter().map(|((start, end), with)| (*start..*end, with.as_str()))
    }

    pub fn apply(&self, text: &str) -> String {
        // Allocate the exact length. Every edited file stays in memory until all the changes are
        // written, so spare capacity would add up.
        let length =
            self.iter().fold(text.len(), |length, (span, with)| length + with.len() - span.len());
        let mut result = String::with_capacity(length);
        let mut copied = 0;
        for (span, with) in self.iter() {
            result.push_str(&text[copied..span.start]);
            result.push_str(with);
            copied = span.end;
        }
        result + &text[copied..]
    }

    /// Returns `text[part]`, after applying only the replacements that lie inside `part`.
    pub fn apply_within(&self, text: &str, part: Range<usize>) -> String {
        let inside = self
            .0
            .range((part.start, part.start)..(part.end, part.end))
            .filter(|((_, end), _)| *end <= part.end);
        let shifted = inside
            .map(|((start, end), with)| ((start - part.start, end - part.start), with.clone()));
        Self(shifted.collect()).apply(&text[part])
    }

    /// Maps an `offset` in the edited text back to the original text. An offset inside replaced
    /// text maps to the start of the replaced range.
    pub fn origin(&self, offset: usize) -> usize {
        let (mut old, mut new) = (0, 0);
        for (span, with) in self.iter() {
            let start = new + span.start - old;
            if offset < start {
                break;
            }
            if offset < start + with.len() {
                return span.start;
            }
            (old, new) = (span.end, start + with.len());
        }
        old + offset - new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_are_refused_and_neighbours_are_not() {
        let mut splices = Splices::default();
        assert!(splices.replace(2..4, "XYZ"));
        assert!(
            !splices.replace(3..5, "no")
                && !splices.replace(2..4, "no")
                && !splices.insert(3, "no")
        );
        assert!(
            splices.insert(2, "<")
                && splices.insert(2, "(")
                && splices.insert(4, ">")
                && splices.replace(4..5, "")
        );
        assert!(!splices.replace(0..6, "no"));
        assert_eq!(splices.apply("abcdef"), "ab<(XYZ>f");
        assert_eq!([1, 5, 8].map(|offset| splices.origin(offset)), [1, 2, 5]);
    }
}
