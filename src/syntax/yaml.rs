//! Parses YAML into the values that Claude Code would read, with limits on size and depth. No other
//! module uses the YAML parser crate directly.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use foldhash::HashMap;
use granit_parser::{Event, Parser, ScalarStyle, Span, StructureStyle};

use super::quote;
use super::splice::Splices;
use crate::base::{limits, text};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    /// A number, formatted as JavaScript would print it: `1.50` is stored as "1.5".
    Number(String),
    Text(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
}

/// A top-level key with its value and their locations.
#[derive(Clone, Debug)]
pub struct Field {
    pub key: String,
    pub value: Value,
    pub key_span: Range<usize>,
    /// The byte range of the value, including its quotes but not a trailing comment. The range is
    /// empty if the key has no value.
    pub value_span: Range<usize>,
}

#[derive(Debug)]
pub struct YamlDocument {
    pub value: Value,
    /// The top-level keys in file order, including repeated keys.
    pub fields: Vec<Field>,
    /// The edits needed for a YAML 1.1 parser to accept the document. They change no value.
    pub portability: Splices,
    /// The offset of the first `[…]` list, `{…}` map, `&anchor` or `!tag`. These are valid YAML,
    /// but the Agent Skills standard's validator rejects them.
    pub first_shorthand: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Flaw {
    pub offset: usize,
    pub cause: String,
    /// True if parsing stopped at one of our size or depth limits. The YAML itself may be valid.
    pub past_limit: bool,
}

impl Value {
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Returns a string, number or boolean as text. Returns `None` for null, a list or a map.
    pub fn scalar(&self) -> Option<String> {
        match self {
            Self::Text(text) | Self::Number(text) => Some(text.clone()),
            _ => matches!(self, Self::Bool(_)).then(|| self.to_string()),
        }
    }

    /// Reads the value as a boolean, the way Claude Code does: `yes`, `on`, `1` and `"true"` also
    /// mean true. Returns `None` if the value means neither true nor false.
    pub fn as_boolean(&self) -> Option<bool> {
        match self.scalar()?.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        let Self::Map(pairs) = self else { return None };
        pairs.iter().rfind(|(name, _)| name == key).map(|(_, value)| value)
    }

    fn write_pairs(pairs: &[(String, Value)]) -> String {
        let pair = |(key, value): &(String, Value)| match value {
            Self::Null => key.clone(),
            value => format!("{key}: {value}"),
        };
        pairs.iter().map(pair).collect::<Vec<_>>().join(", ")
    }
}

/// Formats a value as Claude Code shows it where a string is expected. For example,
/// `argument-hint: [a, b]` is a YAML list, and is shown as "[a, b]".
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Number(text) | Self::Text(text) => f.write_str(text),
            Self::Map(pairs) => write!(f, "{{{}}}", Self::write_pairs(pairs)),
            Self::List(items) => {
                let item = |item: &Value| match item {
                    Self::Map(pairs) => Self::write_pairs(pairs),
                    item => item.to_string(),
                };
                write!(f, "[{}]", items.iter().map(item).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

pub fn parse(source: &str) -> Result<YamlDocument, Flaw> {
    parse_plain_pairs(source).map_or_else(|| parse_any(source), Ok)
}

/// Returns every scalar (key or value) in `source`, in order. Each tuple has the span, the text,
/// and whether it is a block scalar (`|` or `>`).
pub(super) fn scalars(source: &str) -> Vec<(Range<usize>, String, bool)> {
    let scalar = |(event, span): (Event, Span)| {
        let Event::Scalar { value, style, .. } = event else { return None };
        let typed = source.get(span.byte_range()?)?.trim_end();
        let is_block = matches!(style, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. });
        Some((text::span_of(source, typed), value.into_owned(), is_block))
    };
    Parser::new_from_str(source).map_while(Result::ok).filter_map(scalar).collect()
}

/// A fast path for frontmatter that has only simple `key: plain words` lines, as most does. Returns
/// `None` for anything else, which then needs the full parser.
fn parse_plain_pairs(source: &str) -> Option<YamlDocument> {
    let mut reader = Reader { source, ..Reader::default() };
    reader.start(Collection::Map, StructureStyle::Block, 0).ok()?;
    for (start, line) in text::lines(source) {
        let (key, value) = line.split_once(':')?;
        let value = value.strip_prefix(' ')?;
        let is_key = key.len() <= 100
            && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        let is_plain =
            |c: char| matches!(c, ' '..='~') || !c.is_whitespace() && !quote::needs_escape(c);
        let is_value =
            value.chars().all(is_plain) && !value.contains(": ") && !value.contains(" #");
        let has_plain_ends =
            |part: &str| part.starts_with(char::is_alphanumeric) && !part.ends_with([' ', ':']);
        let end = start + line.len();
        if !(is_key && is_value && has_plain_ends(key) && has_plain_ends(value))
            || source[end..].starts_with("\r\r")
        {
            return None;
        }
        reader.scalar(key.into(), Quoting::None, 0, start..start + key.len()).ok()?;
        reader.scalar(value.into(), Quoting::None, 0, end - value.len()..end).ok()?;
    }
    reader.end(source.len());
    Some(reader.into_document()).filter(|document| !document.fields.is_empty())
}

fn parse_any(source: &str) -> Result<YamlDocument, Flaw> {
    let mut reader = Reader { source, ..Reader::default() };
    let mut documents = 0;
    for step in Parser::new_from_str(source) {
        let (event, span) = step.map_err(|error| {
            let offset = text::floor_boundary(source, error.marker().byte_offset().unwrap_or(0));
            Flaw { offset, cause: error.info(), past_limit: false }
        })?;
        if matches!(event, Event::DocumentStart { .. }) {
            documents += 1;
        }
        let offset = span.start.byte_offset().unwrap_or(0);
        if documents > 1 {
            return Err(Flaw {
                offset,
                cause: "a second YAML document starts here, but frontmatter may contain only one"
                    .into(),
                past_limit: false,
            });
        }
        reader.take(event, span).map_err(|cause| Flaw { offset, cause, past_limit: true })?;
    }
    Ok(reader.into_document())
}

/// How a YAML scalar is quoted in the source.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    /// The scalar has no quotes, but the tag `!!str` makes it a string.
    Tag,
    Quotes,
    Block,
}

#[derive(Clone, Copy, PartialEq)]
enum Collection {
    List,
    Map,
}

/// A list or map that is still being parsed.
struct Open {
    is_map: bool,
    is_flow: bool,
    anchor: usize,
    weight_before: Weight,
    items: Vec<Value>,
}

/// The size of a value after its aliases are expanded. It is tracked so that a small file cannot
/// use aliases to exhaust memory.
#[derive(Clone, Copy, Default)]
struct Weight {
    values: usize,
    bytes: usize,
}

#[derive(Default)]
struct Reader<'a> {
    source: &'a str,
    open: Vec<Open>,
    anchors: HashMap<usize, (Value, Weight)>,
    weight: Weight,
    /// The offset at which the last non-empty token ended.
    position: usize,
    key_span: Range<usize>,
    root: Option<Value>,
    fields: Vec<Field>,
    portability: Splices,
    first_shorthand: Option<usize>,
}

impl Reader<'_> {
    fn take(&mut self, event: Event, span: Span) -> Result<(), String> {
        let range = span
            .byte_range()
            .filter(|range| self.source.get(range.clone()).is_some())
            .unwrap_or(0..0);
        if let (Some(tag), Some(tag_span)) =
            (event.tag(), span.tag_span().and_then(|span| span.byte_range()))
            && !tag.is_yaml_core_schema()
        {
            self.portability.replace(tag_span, "");
        }
        let is_flow = matches!(
            event,
            Event::SequenceStart { style: StructureStyle::Flow, .. }
                | Event::MappingStart { style: StructureStyle::Flow, .. }
        );
        if is_flow || event.tag().is_some() || event.anchor_id().is_some() {
            self.first_shorthand.get_or_insert(range.start);
        }
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let quoting = match style {
                    ScalarStyle::Plain { .. }
                        if tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str")) =>
                    {
                        Quoting::Tag
                    }
                    ScalarStyle::Plain { .. } => Quoting::None,
                    ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. } => {
                        Quoting::Quotes
                    }
                    _ => Quoting::Block,
                };
                self.scalar(value, quoting, anchor_id, range)?;
            }
            Event::Alias { anchor_id, .. } => {
                let weight = self
                    .anchors
                    .get(&anchor_id)
                    .map_or_else(Weight::default, |(_, weight)| *weight);
                self.spend(weight)?;
                self.advance(range.clone());
                let value =
                    self.anchors.get(&anchor_id).map_or(Value::Null, |(value, _)| value.clone());
                self.finish(value, 0, weight, range.start);
            }
            Event::SequenceStart { style, anchor_id, .. } => {
                self.start(Collection::List, style, anchor_id)?
            }
            Event::MappingStart { style, anchor_id, .. } => {
                self.start(Collection::Map, style, anchor_id)?
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(range.start),
            _ => {}
        }
        Ok(())
    }

    fn into_document(mut self) -> YamlDocument {
        self.replace_tabs(self.source.len());
        let Self { root, fields, portability, first_shorthand, .. } = self;
        YamlDocument { value: root.unwrap_or(Value::Null), fields, portability, first_shorthand }
    }

    fn scalar(
        &mut self,
        value: Cow<str>,
        quoting: Quoting,
        anchor: usize,
        range: Range<usize>,
    ) -> Result<(), String> {
        self.pass_scalar(&value, quoting, range.clone());
        let weight = Weight { values: 1, bytes: value.len() };
        self.spend(weight)?;
        let value = if quoting == Quoting::None {
            resolve(&value)
        } else {
            Value::Text(value.into_owned())
        };
        self.finish(value, anchor, weight, range.start);
        Ok(())
    }

    fn end(&mut self, at: usize) {
        let Some(open) = self.open.pop() else { return };
        if open.is_flow && self.source[at..].starts_with([']', '}']) {
            self.advance(at..at + 1);
        }
        let weight = Weight {
            values: self.weight.values - open.weight_before.values,
            bytes: self.weight.bytes - open.weight_before.bytes,
        };
        let value = if open.is_map { pair_up(open.items) } else { Value::List(open.items) };
        self.finish(value, open.anchor, weight, at);
    }

    fn start(
        &mut self,
        kind: Collection,
        style: StructureStyle,
        anchor: usize,
    ) -> Result<(), String> {
        let is_map = kind == Collection::Map;
        let is_flow = matches!(style, StructureStyle::Flow);
        if self.open.len() >= limits::YAML_DEPTH {
            return Err(format!("the YAML is nested more than {} levels deep", limits::YAML_DEPTH));
        }

        self.open.push(Open { is_map, is_flow, anchor, weight_before: self.weight, items: vec![] });
        self.spend(Weight { values: 1, bytes: 0 })
    }

    fn spend(&mut self, weight: Weight) -> Result<(), String> {
        self.weight.values += weight.values;
        self.weight.bytes += weight.bytes;
        if self.weight.values > limits::YAML_VALUES {
            return Err(format!(
                "the YAML has more than {} values once its aliases are expanded",
                limits::YAML_VALUES
            ));
        }
        if self.weight.bytes as u64 > limits::PROMPT_BYTES {
            return Err(format!(
                "the YAML has more than {} bytes once its aliases are expanded",
                limits::PROMPT_BYTES
            ));
        }
        Ok(())
    }

    fn pass_scalar(&mut self, value: &str, quoting: Quoting, range: Range<usize>) {
        let typed = self.source[range.clone()].trim_end_matches([' ', '\t', '\r', '\n']);
        if typed.is_empty()
            || (matches!(quoting, Quoting::None | Quoting::Tag)
                && !typed.starts_with(value.chars().next().unwrap_or(' ')))
        {
            return;
        }
        let range = range.start..range.start + typed.len();
        self.advance(range.clone());
        let in_flow = self.open.last().is_some_and(|open| open.is_flow);
        let is_awkward = |c: char| quote::needs_escape(c) && !matches!(c, '\r' | '\n' | '\t');
        let needs_quotes = match quoting {
            Quoting::None | Quoting::Tag => {
                typed.contains(|c| is_awkward(c) || c == '\t')
                    || ["=", "<<"].contains(&typed) && !self.source[range.end..].starts_with(':')
                    || in_flow && (typed.contains('?') || typed.starts_with(':'))
            }
            Quoting::Quotes => typed.contains(is_awkward),
            Quoting::Block => false,
        };
        if needs_quotes {
            self.portability.replace(range, quote::yaml_quoted(value));
        }
    }

    fn advance(&mut self, token: Range<usize>) {
        self.replace_tabs(token.start);
        self.position = self.position.max(token.end);
    }

    /// Records edits that replace tabs between tokens with spaces, up to the offset `until`. YAML
    /// 1.1 parsers reject such tabs. Tabs inside comments are harmless, and are kept.
    fn replace_tabs(&mut self, until: usize) {
        for (offset, line) in text::lines(self.source.get(self.position..until).unwrap_or_default())
        {
            for (tab, _) in line.split('#').next().unwrap_or_default().match_indices('\t') {
                let tab = self.position + offset + tab;
                self.portability.replace(tab..tab + 1, " ");
            }
        }
    }

    fn finish(&mut self, value: Value, anchor: usize, weight: Weight, start: usize) {
        if anchor != 0 {
            self.anchors.insert(anchor, (value.clone(), weight));
        }
        let is_top_level = self.open.len() == 1;
        let Some(parent) = self.open.last_mut() else {
            self.root = Some(value);
            return;
        };
        if is_top_level && parent.is_map {
            match parent.items.last().filter(|_| parent.items.len() % 2 == 1) {
                None => self.key_span = start.min(self.position)..self.position,
                Some(key) => self.fields.push(Field {
                    key: key.scalar().unwrap_or_else(|| key.to_string()),
                    value: value.clone(),
                    key_span: self.key_span.clone(),
                    value_span: value_span(self.source, self.key_span.end, self.position),
                }),
            }
        }
        parent.items.push(value);
    }
}

fn value_span(source: &str, key_end: usize, last_token_end: usize) -> Range<usize> {
    let colon = text::run_end(source, key_end, |c| c == ' ' || c == '\t');
    let after_colon = if source[colon..].starts_with(':') { colon + 1 } else { key_end };
    if last_token_end <= after_colon {
        return after_colon..after_colon;
    }
    text::run_end(source, after_colon, |c| c.is_ascii_whitespace()).min(last_token_end)
        ..last_token_end
}

/// Builds a map from `items`, which alternate between keys and values. Keys merged in with `<<` are
/// put first, so that the map's own keys override them.
fn pair_up(items: Vec<Value>) -> Value {
    let (mut merged, mut pairs) = (vec![], Vec::with_capacity(items.len() / 2));
    let mut items = items.into_iter();
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        let key = if let Value::Text(text) = key { text } else { key.to_string() };
        match (key, value) {
            (key, Value::Map(inherited)) if key == "<<" => merged.extend(inherited),
            pair => pairs.push(pair),
        }
    }
    pairs.splice(0..0, merged);
    Value::Map(pairs)
}

/// Converts an unquoted scalar to null, a boolean, a number or a string, by the rules of YAML 1.2.
fn resolve(text: &str) -> Value {
    let in_radix = |prefix, radix| {
        u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok().map(|number| number as f64)
    };
    let decimal = || {
        text.bytes().all(|byte| b"0123456789+-.eE".contains(&byte)).then(|| text.parse().ok())?
    };
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ => match in_radix("0x", 16).or_else(|| in_radix("0o", 8)).or_else(decimal) {
            // Adding 0.0 turns -0 into 0, which is how JavaScript prints it.
            Some(number) => Value::Number((number + 0.0).to_string()),
            None => Value::Text(text.to_owned()),
        },
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn plain_pairs_are_read_as_the_parser_reads_them(
            source in "((name|a-b|true|0x1|1e3|a_): [a1é字]([a-c .:#]{0,4}|[ -~]{1,3}|[\t\r\u{7f}-\u{a1}\u{2028}\u{feff}\u{ffff}，]b?|\\PC)(\n|\n|\r\n|\r|\r\r\n|)){1,3}"
        ) {
            if let Some(quick) = parse_plain_pairs(&source) {
                prop_assert_eq!(format!("{:?}", Ok::<_, Flaw>(quick)), format!("{:?}", parse_any(&source)));
            }
        }
    }

    #[test]
    fn only_plain_pairs_are_read_by_hand() {
        assert!(
            parse_plain_pairs("name: a\r\ndescription: 审查，then Bash(git:*) [x].\n").is_some()
        );
        for other in
            ["", "a: b\n  c\n", "a: [b]\n", "a: b: c\n", "a: b #c\n", "a:\n- b\n", "a: 'b'\n"]
        {
            assert!(parse_plain_pairs(other).is_none(), "{other}");
        }
    }
}
