//! Parses JSON settings and manifests with byte spans, and edits them without changing their
//! formatting.

use std::ops::Range;

use jsonc_parser::ast::{Object, ObjectProp, StringLit, Value};
use jsonc_parser::common::Ranged;

use super::quote;
use super::splice::Splices;
use crate::base::text;

/// Parses the top-level object, or returns the span of the error. Comments and trailing commas are
/// accepted, so that we still see the permission rules in a file that has them.
pub fn parse(source: &str) -> Result<Object<'_>, Range<usize>> {
    match jsonc_parser::parse_to_ast(source, &Default::default(), &Default::default())
        .map(|parsed| parsed.value)
    {
        Ok(Some(Value::Object(object))) => Ok(object),
        Ok(None) => parse("{}"),
        Ok(Some(other)) => Err(span(&other)),
        Err(error) => Err(error.range().start..error.range().end),
    }
}

pub fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

/// Looks up `key` in `object`. If the key is repeated, the last one wins, as in JavaScript.
pub fn property<'a, 'b>(object: &'b Object<'a>, key: &str) -> Option<&'b ObjectProp<'a>> {
    object.properties.iter().rfind(|property| property.name.as_str() == key)
}

pub fn object<'a, 'b>(parent: &'b Object<'a>, key: &str) -> Option<&'b Object<'a>> {
    property(parent, key)?.value.as_object()
}

/// Returns the strings under `key`, whose value may be one string or a list of strings.
pub fn strings<'a, 'b>(parent: &'b Object<'a>, key: &str) -> Vec<&'b StringLit<'a>> {
    match property(parent, key).map(|property| &property.value) {
        Some(Value::StringLit(string)) => vec![string],
        Some(Value::Array(array)) => {
            array.elements.iter().filter_map(Value::as_string_lit).collect()
        }
        _ => vec![],
    }
}

/// Inserts `item` after the array element or property at `sibling`. If the sibling starts its own
/// line, so does the new item, with the same indentation.
pub fn add_after(edits: &mut Splices, source: &str, sibling: Range<usize>, item: &str) {
    let gap = &source[text::run_start(source, sibling.start, char::is_whitespace)..sibling.start];
    let separator = match gap.rsplit_once('\n') {
        Some((_, indent)) => format!("{}{indent}", text::newline(source)),
        None => " ".into(),
    };
    edits.insert(sibling.end, format!(",{separator}{item}"));
}

/// Returns `source` with the top-level `key` set to `value`, which must be JSON text. Returns
/// `None` if `source` is not a JSON object.
pub fn with_property(source: &str, key: &str, value: &str) -> Option<String> {
    let (root, mut edits, item) =
        (parse(source).ok()?, Splices::default(), format!("{}: {value}", quote::json(key)));
    match (property(&root, key), root.properties.last()) {
        (Some(present), _) => _ = edits.replace(span(&present.value), value),
        (None, Some(last)) => add_after(&mut edits, source, span(last), &item),
        (None, None) => {
            return Some(format!("{{\n  {item}\n}}\n").replace('\n', text::newline(source)));
        }
    }
    Some(edits.apply(source))
}

/// Removes the array element or property at `item`, together with one of the commas next to it.
pub fn remove(edits: &mut Splices, source: &str, item: Range<usize>) {
    let start = text::run_start(source, item.start, char::is_whitespace);
    let end = text::run_end(source, item.end, |c| c.is_whitespace() || c == ',');
    let has_comma_before =
        source[..start].ends_with(',') && !edits.overlaps(&(start - 1..item.end));
    // Remove the comma before the item. If there is none, or it goes with the previous item, this
    // item is the first one left, so remove the comma after it.
    if has_comma_before {
        edits.replace(start - 1..item.end, "");
    } else {
        edits.replace(item.start..end, "");
    }
}

pub fn string<'b>(parent: &'b Object, key: &str) -> Option<&'b str> {
    Some(&property(parent, key)?.value.as_string_lit()?.value)
}

/// Formats `items` as a replacement for the JSON value `model`, with the same line breaks and
/// indentation. The result is an object if `model` is an object, and an array otherwise.
pub fn laid_out_like(source: &str, model: &Value, items: &[String]) -> String {
    let (brackets, spans): (_, Vec<_>) = match model {
        Value::Object(object) => (["{", "}"], object.properties.iter().map(span).collect()),
        Value::Array(array) => (["[", "]"], array.elements.iter().map(span).collect()),
        _ => (["[", "]"], vec![]),
    };
    let [open, close] = match (spans.first().zip(spans.last()), items) {
        (Some((first, last)), [_, ..]) => {
            [&source[model.start()..first.start], &source[last.end..model.end()]]
        }
        _ => brackets,
    };
    let gap = if open.contains('\n') { &open[1..] } else { " " };
    format!("{open}{}{close}", items.join(&format!(",{gap}")))
}

/// The default line width of the Prettier formatter.
const LINE_WIDTH: usize = 80;

/// Reformats the edited JSON `after` as Prettier would: a list that no longer fits on its line gets
/// one item per line. Does nothing if the original, `before`, already had such a long list, because
/// that shows that the file is not formatted with Prettier.
pub fn with_long_lists_wrapped(before: &str, after: &str) -> String {
    let has_long_list = before
        .lines()
        .any(|line| line.len() > LINE_WIDTH && line.contains('[') && line.contains(']'));
    let indent_of = |line: &str| line[..line.len() - line.trim_start().len()].to_owned();
    let unit =
        before.lines().map(indent_of).find(|indent| !indent.is_empty()).filter(|_| !has_long_list);
    let Some(unit) = unit else { return after.to_owned() };
    let mut edits = Splices::default();
    for (start, line) in text::lines(after).filter(|(_, line)| line.len() > LINE_WIDTH) {
        let Some((open, close)) = line
            .find(": [")
            .map(|at| at + 2)
            .zip(line.rfind(']'))
            .filter(|(open, close)| open < close)
        else {
            continue;
        };
        if let Ok(items) = serde_json::from_str::<Vec<String>>(&line[open..=close]) {
            let line_start = format!("{}{}", text::newline(after), indent_of(line));
            let items = Vec::from_iter(
                items.iter().map(|item| format!("{line_start}{unit}{}", super::quote::json(item))),
            );
            edits.replace(start + open + 1..start + close, items.join(",") + &line_start);
        }
    }
    edits.apply(after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_choice_of_properties_can_be_removed() {
        let source = r#"{"a": 1, "b": 2, "c": 3}"#;
        for choice in 0..8_u8 {
            let mut edits = Splices::default();
            for (index, property) in parse(source).unwrap().properties.iter().enumerate() {
                if choice >> index & 1 == 1 {
                    remove(&mut edits, source, span(property));
                }
            }
            let left: serde_json::Value = edits.apply(source).parse().unwrap();
            assert_eq!(left.as_object().unwrap().len(), 3 - choice.count_ones() as usize);
        }
    }
}
