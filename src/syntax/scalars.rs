//! Finds the strings inside a frontmatter value, such as a hook's command, and edits them in place.

use std::ops::Range;

use super::quote;
use super::splice::Splices;
use super::yaml::{self, Field, Value};

/// One string in YAML frontmatter, with its location.
#[derive(Debug)]
pub struct Scalar {
    /// The string's byte range in the file, including any quotes.
    pub span: Range<usize>,
    /// The string's value, with quotes removed and escapes decoded.
    pub text: String,
    /// The nearest YAML key before the string, such as `command`.
    pub key: String,
    is_block: bool,
}

impl Scalar {
    /// Returns all the strings in the value of `field`, including those in nested lists and maps.
    pub fn all_in(source: &str, field: &Field) -> Vec<Self> {
        let span = field.value_span.clone();
        // If the field's whole value is one string, use the text that was already parsed. Parsing
        // it again could fail, because Claude Code accepts some one-line values that are not valid
        // YAML.
        if let Value::Text(text) = &field.value {
            let is_block = source[span.clone()].starts_with(['|', '>']);
            return vec![Self { span, text: text.clone(), key: field.key.clone(), is_block }];
        }
        let (lines, mut key, mut scalars) = (field.lines(source), String::new(), vec![]);
        for (span, text, is_block) in yaml::scalars(&source[lines.clone()]) {
            let span = lines.start + span.start..lines.start + span.end;
            if source[span.end..].trim_start_matches(' ').starts_with(':') {
                key = text;
            } else {
                scalars.push(Self { span, text, key: key.clone(), is_block });
            }
        }
        scalars
    }

    /// Maps the range `part` of `self.text` to its range in the file `source`. Returns `None` if
    /// that part is written with escapes in the file.
    pub fn locate(&self, source: &str, part: &Range<usize>) -> Option<Range<usize>> {
        let wanted = Some(&self.text[part.clone()]).filter(|wanted| !wanted.is_empty())?;
        let earlier = self.text[..part.end].matches(wanted).count().checked_sub(1)?;
        let (offset, _) = source[self.span.clone()].match_indices(wanted).nth(earlier)?;
        Some(self.span.start + offset..self.span.start + offset + wanted.len())
    }

    /// Translates `edits` of `self.text` into edits of the file `source`. If the new text may need
    /// escaping, the whole string is rewritten with suitable quotes.
    pub fn edited(&self, source: &str, edits: &Splices) -> Vec<(Range<usize>, String)> {
        let in_place = |(part, with): (Range<usize>, &str)| {
            let is_plain = with.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
            Some((
                self.locate(source, &part).filter(|_| is_plain || self.is_block)?,
                with.to_owned(),
            ))
        };
        edits.iter().map(in_place).collect::<Option<_>>().unwrap_or_else(|| {
            let text = edits.apply(&self.text);
            let was_plain = !source[self.span.clone()].starts_with(['"', '\'']);
            // Inside `[…]` or `{…}` the string needs quotes, because YAML would end an unquoted
            // string at the first `{` or `,`.
            let is_in_brackets = source[..self.span.start].trim_end().ends_with(['[', ','])
                || source[self.span.end..].trim_start_matches(' ').starts_with([']', '}', ',']);
            let typed = if was_plain && !is_in_brackets && quote::is_safe_unquoted(&text) {
                text
            } else if text.contains(|c| c == '\'' || quote::needs_escape(c)) || text.contains("---")
            {
                quote::yaml_quoted(&text)
            } else {
                format!("'{text}'")
            };
            vec![(self.span.clone(), typed)]
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::frontmatter::Frontmatter;

    #[test]
    fn an_edit_keeps_the_yaml_valid() {
        for (typed, with, expected) in [
            ("a:\n  - run: sh old/x # c", "new", "a:\n  - run: sh new/x # c"),
            ("a:\n  - run: \"sh \\\"old/x\\\"\"", "${D}", "a:\n  - run: 'sh \"${D}/x\"'"),
            (
                "a:\n  - run: |\n      sh old/x\n      ls",
                "\"${D}\"",
                "a:\n  - run: |\n      sh \"${D}\"/x\n      ls",
            ),
            ("a: [Read, B(old/x)]", "${D}", "a: [Read, 'B(${D}/x)']"),
            ("a: Read, B(old/x)", "${D}", "a: Read, B(${D}/x)"),
        ] {
            let source = format!("---\n{typed}\n---\n");
            let scalar =
                Scalar::all_in(&source, &Frontmatter::parse(&source).fields[0]).pop().unwrap();
            let (start, mut edits, mut splices) =
                (scalar.text.find("old").unwrap(), Splices::default(), Splices::default());
            edits.replace(start..start + 3, with);
            scalar
                .edited(&source, &edits)
                .into_iter()
                .for_each(|(span, with)| _ = splices.replace(span, with));
            assert_eq!(splices.apply(&source), format!("---\n{expected}\n---\n"));
        }
    }
}
