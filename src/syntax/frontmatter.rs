//! Parses frontmatter the way Claude Code does, including how Claude Code handles invalid YAML.

use std::ops::Range;

use super::splice::Splices;
use super::yaml::{Field, Flaw, Value};
use super::{quote, yaml};
use crate::agents::claude;
use crate::base::{limits, text};

#[derive(Clone, Debug)]
pub struct Frontmatter {
    /// The byte range of the YAML text. The range ends at the first `---` after the opening line,
    /// because Claude Code ends the frontmatter there.
    pub block: Option<Range<usize>>,
    pub body_start: usize,
    pub reading: Reading,
    /// The top-level keys in file order, including repeated keys. Their spans are offsets in the
    /// whole file.
    pub fields: Vec<Field>,
    /// The edits that turn the frontmatter into strictly valid YAML. For invalid YAML, they add the
    /// quotes that Claude Code adds before it retries parsing (see [`second_try`]). For valid YAML
    /// 1.2, they fix what an older YAML 1.1 parser would reject.
    pub to_strict: Splices,
    value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Absent,
    Strict,
    /// The YAML is invalid, but Claude Code still reads it: after a parse error, Claude Code puts
    /// quotes around some values and parses the YAML again.
    SecondTry(Flaw),
    /// The YAML is still invalid after Claude Code quotes its values and parses it again, so Claude
    /// Code ignores every key.
    Invalid(Flaw),
    /// The opening `---` is at this offset and not on the first line, so Claude Code treats the
    /// whole file as the body.
    NotFirst(usize),
    /// There is no closing `---`, so Claude Code treats the whole file as the body.
    Unclosed,
}

impl Frontmatter {
    pub fn parse(source: &str) -> Self {
        let first_line = text::next_line(source, 0);
        if !is_fence(&source[..first_line]) {
            return Self::without_block(
                misplaced_fence(source).map_or(Reading::Absent, Reading::NotFirst),
            );
        }
        let Some(close) = source[first_line..].find("---").map(|found| first_line + found) else {
            let is_meant = source[first_line..].lines().take(10).any(starts_with_known_key);
            return Self::without_block(if is_meant { Reading::Unclosed } else { Reading::Absent });
        };
        let after = text::next_line(source, close);
        let body_start = if is_fence(&source[close..after]) { after } else { close + 3 };
        let mut frontmatter = Self {
            block: Some(first_line..close),
            body_start,
            ..Self::without_block(Reading::Strict)
        };
        if let Err(flaw) = frontmatter.read(&source[first_line..close], first_line) {
            frontmatter.reading = Reading::Invalid(flaw);
        }
        frontmatter
    }

    fn without_block(reading: Reading) -> Self {
        Self {
            block: None,
            body_start: 0,
            reading,
            fields: vec![],
            to_strict: Splices::default(),
            value: Value::Null,
        }
    }

    fn read(&mut self, block: &str, start: usize) -> Result<(), Flaw> {
        if block.len() > limits::FRONTMATTER_BYTES {
            let cause =
                format!("the frontmatter is longer than {} bytes", limits::FRONTMATTER_BYTES);
            return Err(Flaw { offset: start, cause, past_limit: true });
        }
        let mut requoted = Splices::default();
        let place = |flaw: Flaw, edits: &Splices| Flaw {
            offset: start + edits.origin(flaw.offset),
            ..flaw
        };
        let document = match yaml::parse(block) {
            Ok(document) => document,
            Err(flaw) if flaw.past_limit => return Err(place(flaw, &requoted)),
            Err(flaw) => {
                self.reading = Reading::SecondTry(place(flaw, &requoted));
                requoted = second_try(block);
                yaml::parse(&requoted.apply(block)).map_err(|flaw| place(flaw, &requoted))?
            }
        };
        if !matches!(document.value, Value::Map(_) | Value::Null) {
            let offset = start + text::run_end(block, 0, char::is_whitespace);
            return Err(Flaw { offset, cause: "expected `key: value`".into(), past_limit: false });
        }
        let in_source = |span: Range<usize>| {
            start + requoted.origin(span.start)..start + requoted.origin(span.end)
        };
        self.fields = (document.fields.into_iter())
            .map(|field| Field {
                key_span: in_source(field.key_span),
                value_span: in_source(field.value_span),
                ..field
            })
            .collect();
        self.value = document.value;
        let edits = if self.reading == Reading::Strict { &document.portability } else { &requoted };
        for (span, with) in edits.iter() {
            self.to_strict.replace(start + span.start..start + span.end, with);
        }
        Ok(())
    }

    /// Returns the value of `key`, or `None` if the key is missing or has no value. If the key is
    /// repeated, the last value wins, as in Claude Code.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.value.get(key).filter(|value| **value != Value::Null)
    }

    pub fn field(&self, key: &str) -> Option<&Field> {
        self.fields.iter().rfind(|field| field.key == key)
    }

    /// Returns the value of `key` as trimmed text, if it is a string, number or boolean. Returns
    /// `None` for empty text.
    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.scalar().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key).and_then(Value::as_boolean) == Some(true)
    }

    pub fn user_can_invoke(&self) -> bool {
        self.value.get("user-invocable").is_none() || self.is_on("user-invocable")
    }

    pub fn model_can_invoke(&self) -> bool {
        !self.is_on("disable-model-invocation")
    }

    /// Returns the argument names that the `arguments` key declares.
    pub fn arguments(&self) -> Vec<String> {
        match self.get("arguments") {
            Some(Value::List(items)) => {
                items.iter().filter_map(Value::as_text).map(str::to_owned).collect()
            }
            Some(Value::Text(names)) => names.split_whitespace().map(str::to_owned).collect(),
            _ => vec![],
        }
    }

    /// Returns the description that Claude Code shows: the `description` key, or else the first
    /// line of the body.
    pub fn description(&self, source: &str) -> Option<String> {
        self.text("description").or_else(|| derived_description(&source[self.body_start..]))
    }

    /// Returns the offset of a `---` in the middle of a line that ends the frontmatter too early,
    /// as in `description: a --- b`. Claude Code stops there, and not at the intended closing line.
    pub fn cut(&self, source: &str) -> Option<usize> {
        let close = self.block.as_ref()?.end;
        let starts_line = source[text::line_at(source, close).start..close].trim().is_empty();
        (!starts_line && source[close..].lines().skip(1).any(is_fence)).then_some(close)
    }
}

impl Field {
    /// Returns the range of the whole lines that contain this key and its value, including the
    /// final line ending.
    pub fn lines(&self, source: &str) -> Range<usize> {
        text::line_at(source, self.key_span.start).start
            ..text::next_line(source, self.value_span.end)
    }
}

pub fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}

pub fn starts_with_known_key(line: &str) -> bool {
    line.split_once([':', '：']).is_some_and(|(key, _)| claude::KEYS.contains(&key.trim_end()))
}

/// Finds frontmatter that does not start on the first line, and returns the offset of its opening
/// `---`. Only blank lines, comments and headings may come before that line, and a known key must
/// follow it.
fn misplaced_fence(source: &str) -> Option<usize> {
    let mut rest = source;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        rest = match rest.strip_prefix("<!--") {
            Some(comment) => comment.split_once("-->")?.1,
            None if rest.starts_with('#') => rest.split_once('\n')?.1,
            None => break,
        };
    }
    let mut lines = rest.lines();
    let is_meant = is_fence(lines.next()?)
        && lines.clone().any(is_fence)
        && lines.take_while(|line| !is_fence(line)).take(10).any(starts_with_known_key);
    is_meant.then_some(source.len() - rest.len())
}

/// Returns the edits that Claude Code makes to invalid YAML before parsing it again. Claude Code
/// quotes each top-level, one-line value that contains YAML punctuation, and replaces leading tabs
/// with spaces.
fn second_try(block: &str) -> Splices {
    let mut edits = Splices::default();
    for (offset, line) in text::lines(block) {
        let tabs = text::run_end(line, 0, |c| c == '\t');
        if tabs > 0 {
            edits.replace(offset..offset + tabs, "  ".repeat(tabs));
        }
        let key_end = text::run_end(line, 0, |c| c.is_ascii_alphabetic() || c == '_' || c == '-');
        let Some(rest) =
            line[key_end..].strip_prefix(':').filter(|rest| rest.starts_with(char::is_whitespace))
        else {
            continue;
        };
        let value = rest.trim();
        let has_punctuation =
            value.contains(|c| "{}[]*&#!|>%@`".contains(c)) || rest.trim_start().contains(": ");
        let is_quoted =
            ['"', '\''].iter().any(|mark| value.starts_with(*mark) && value.ends_with(*mark));
        let stands_alone = || value.starts_with(['"', '\'', '[']) && yaml::parse(line).is_ok();
        if key_end > 0 && has_punctuation && !is_quoted && !stands_alone() {
            let start = offset + line.len() - rest.trim_start().len();
            edits.replace(start..offset + line.len(), quote::yaml_quoted(rest.trim_start()));
        }
    }
    edits
}

/// Returns the description that Claude Code uses when the frontmatter has none: the first non-blank
/// line of `body`, without a heading's `#`. A line of over 100 UTF-16 code units is cut short.
pub fn derived_description(body: &str) -> Option<String> {
    let line = body.split('\n').map(str::trim).find(|line| !line.is_empty())?;
    let title = line.trim_start_matches('#');
    let line = if title.starts_with(char::is_whitespace) { title.trim_start() } else { line };
    let units: Vec<u16> = line.encode_utf16().take(101).collect();
    if units.len() <= 100 {
        return Some(line.to_owned());
    }
    let start: String =
        char::decode_utf16(units[..97].iter().copied()).map(|c| c.unwrap_or(' ')).collect();
    Some(start + "...")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(yaml: &str, key: &str) -> Option<String> {
        Frontmatter::parse(&format!("---\n{yaml}\n---\nBody\n")).get(key).map(Value::to_string)
    }

    /// Each expected value is what Claude Code 2.1.358 read from the YAML beside it.
    #[test]
    fn descriptions_are_read_as_claude_code_reads_them() {
        for (yaml, expected) in [
            ("description: 1.50", Some("1.5")),
            ("description: 0x1F", Some("31")),
            ("description: Fix issue #12 now", Some("Fix issue")),
            ("description: Fix #1 now\nx: [a] [b]", Some("Fix #1 now")),
            ("description: \"q\" #1\nx: [a] [b]", Some("q")),
            ("description: \"Q\" then: more", Some("\"Q\" then: more")),
            ("description: \"Q\" then more", None),
            ("description: 'it's: x'", None),
            ("description: |\n  a\nx: [a] [b]", None),
            ("description: a\n  b\nx: [a] [b]", Some("a b")),
            ("description: a*\n  b\nx: [a] [b]", None),
            ("description: d\nmetadata:\n\ta: b", Some("d")),
            ("description: d\n...\nx: y", None),
            ("description: a\ndescription: b", Some("b")),
            ("description: a --- b", Some("a")),
            ("description: \"a --\\x2D b\"", Some("a --- b")),
            ("base: &b\n  description: merged\n<<: *b", Some("merged")),
            ("description: x: y\r\nx: [a] [b]\r", Some("x: y")),
            ("description:value", None),
        ] {
            assert_eq!(read(yaml, "description").as_deref(), expected, "{yaml}");
        }
    }

    #[test]
    fn hints_are_shown_as_claude_code_shows_them() {
        for (typed, shown) in [
            ("[a,b]", "[a, b]"),
            ("[mode: x]", "[mode: x]"),
            ("{x}", "{x}"),
            ("[a:]", "[a]"),
            ("[a] [b]", "[a] [b]"),
        ] {
            assert_eq!(
                read(&format!("argument-hint: {typed}"), "argument-hint").as_deref(),
                Some(shown)
            );
        }
    }

    #[test]
    fn spans_cover_the_value_as_typed() {
        let source =
            "---\na: 'x' # c\nb:\nc: [提, b]\nd:\n  - e\n\n# c\nf: >\n  g\n\nh: i: j\n---\n"
                .replace("f: >", "f:");
        let typed: Vec<_> = Frontmatter::parse(&source)
            .fields
            .iter()
            .map(|field| &source[field.value_span.clone()])
            .collect();
        assert_eq!(typed, ["'x'", "", "[提, b]", "- e", "g", "i: j"]);
        let source = "---\na: |\n  b\n\nc: d\n---\n";
        assert_eq!(&source[Frontmatter::parse(source).fields[0].value_span.clone()], "|\n  b");
    }

    #[test]
    fn a_description_is_derived_from_the_first_line() {
        assert_eq!(derived_description("\n  ## T ##\nx").as_deref(), Some("T ##"));
        assert_eq!(derived_description("#Title").as_deref(), Some("#Title"));
        assert_eq!(derived_description(&"字".repeat(101)), Some("字".repeat(97) + "..."));
        assert_eq!(derived_description(" \n"), None);
    }
}
