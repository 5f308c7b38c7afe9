//! All the edits that we make to a SKILL.md. Each edit changes only what was asked for, and leaves
//! every other byte alone.
//!
//! This file edits the frontmatter. It can also convert frontmatter to strictly valid YAML, without
//! changing the values that Claude Code reads.

mod grants;
mod pointers;
mod sections;

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

pub use self::grants::grant;
pub use self::pointers::{Moment, Pointer, add_pointers, has_step};
pub use self::sections::add_sections;
use crate::base::diagnostic::Diagnostic;
use crate::base::text;
use crate::syntax::frontmatter::{Frontmatter, Reading};
use crate::syntax::quote;
use crate::syntax::splice::Splices;
use crate::syntax::yaml::{Field, Value};

/// Returns `source` with its frontmatter rewritten as strictly valid YAML, and with each `---` on
/// its own line. Adds empty frontmatter if there is none. Returns `None` if Claude Code cannot read
/// the frontmatter, or if the rewrite would change a value that Claude Code reads.
pub fn strict(source: &str) -> Option<String> {
    strict_of(source, &Frontmatter::parse(source)).map(Cow::into_owned)
}

/// Like [`strict`], for a file whose frontmatter is already parsed. Returns `source` without
/// copying it if no edit is needed.
pub fn strict_of<'a>(source: &'a str, original: &Frontmatter) -> Option<Cow<'a, str>> {
    let newline = text::newline(source);
    let Some(block) = original.block.clone() else {
        // Put a blank line after the new frontmatter, as Prettier expects. The blank line does not
        // change the text that Claude Code sends to the model.
        let gap = if source.lines().next().is_none_or(|line| line.trim().is_empty()) {
            ""
        } else {
            newline
        };
        return Some(format!("---{newline}---{newline}{gap}{source}").into());
    };
    if matches!(original.reading, Reading::Invalid(_)) {
        return None;
    }
    let mut edits = original.to_strict.clone();
    let indent = text::run_start(source, block.end, |c| c == ' ' || c == '\t');
    let starts_line = source[..indent].ends_with('\n');
    if indent < block.end || !starts_line {
        edits.replace(indent..block.end, if starts_line { "" } else { newline });
    }
    if original.body_start == block.end + 3 {
        edits.insert(original.body_start, newline);
    }
    let mut keys = HashSet::default();
    if edits.is_empty()
        && original.reading == Reading::Strict
        && original.fields.iter().all(|field| keys.insert(&field.key))
    {
        return Some(source.into());
    }
    let mut edited = edits.apply(source);
    if original.reading != Reading::Strict {
        edited = Frontmatter::parse(&edited).to_strict.apply(&edited);
    }
    let mut editor = Editor::new(&edited);
    editor.comment_out_repeats();
    let edited = editor.finish()?;
    let result = Frontmatter::parse(&edited);
    original
        .fields
        .iter()
        .all(|field| original.get(&field.key) == result.get(&field.key))
        .then_some(edited.into())
}

/// Rewrites the values of `disable-model-invocation` and `user-invocable` as an unquoted `true` or
/// `false`. For example, `yes`, `on` and `"true"` become `true`.
pub fn with_plain_booleans(source: &str) -> Result<String, Box<Diagnostic>> {
    let (frontmatter, mut splices) = (Frontmatter::parse(source), Splices::default());
    let fields = ["disable-model-invocation", "user-invocable"]
        .iter()
        .filter_map(|key| frontmatter.field(key));
    for Field { key, value, value_span, .. } in
        fields.filter(|field| !matches!(field.value, Value::Bool(_) | Value::Null))
    {
        let unclear = || {
            Diagnostic::error(format!(
                "Claude Code reads `{key}` as `{value}`, which is neither true nor false"
            ))
        };
        let boolean = value.as_boolean().ok_or_else(|| {
            unclear().help("write `true` or `false`, with no comment after the value")
        })?;
        splices.replace(value_span.clone(), boolean.to_string());
    }
    Ok(splices.apply(source))
}

/// Appends `note` to `source` as a last paragraph, unless `source` already contains the note.
pub fn with_closing_note(source: &str, note: &str) -> String {
    let newline = text::newline_at(source, source.trim_end().len());
    let ending = if source.ends_with('\n') { "" } else { newline };
    if source.contains(note) {
        source.to_owned()
    } else {
        format!("{source}{ending}{newline}{note}{newline}")
    }
}

/// Edits the top-level keys of a file's frontmatter, and leaves every other byte alone. The file
/// must already have frontmatter.
pub struct Editor<'a> {
    source: &'a str,
    pub frontmatter: Cow<'a, Frontmatter>,
    edits: Splices,
    /// The value that each edited key should have afterwards, or `None` for a removed key.
    /// [`Self::finish`] checks the result against these values.
    expected: HashMap<String, Option<Value>>,
}

impl<'a> Editor<'a> {
    pub fn new(source: &'a str) -> Self {
        Self::of(source, Cow::Owned(Frontmatter::parse(source)))
    }

    /// Like [`Self::new`], but reuses `frontmatter`, which must have been parsed from `source`.
    pub fn of(source: &'a str, frontmatter: Cow<'a, Frontmatter>) -> Self {
        Self { source, frontmatter, edits: Splices::default(), expected: HashMap::default() }
    }

    /// Sets `key` to the string `value`. A new key is inserted after `name`, or at the top if there
    /// is no `name`. Several new keys appear in the order in which they were set.
    pub fn set(&mut self, key: &str, value: &str) {
        let after_name = self.frontmatter.field("name").map(|name| name.lines(self.source).end);
        let kept_name = after_name.filter(|_| self.expected.get("name") != Some(&None));
        let top = self.frontmatter.block.as_ref().map(|block| kept_name.unwrap_or(block.start));
        self.write(key, Value::Text(value.to_owned()), top);
    }

    /// Like [`Self::set`], but a new key is inserted at the end of the frontmatter.
    pub fn set_last(&mut self, key: &str, value: &str) {
        self.write(
            key,
            Value::Text(value.to_owned()),
            self.frontmatter.block.as_ref().map(|block| block.end),
        );
    }

    /// Sets `key` to `true` or `false`. A new key is inserted at the end of the frontmatter.
    pub fn set_boolean(&mut self, key: &str, value: bool) {
        self.write(key, Value::Bool(value), self.frontmatter.block.as_ref().map(|block| block.end));
    }

    /// Sets `key` to `value`. If the key does not exist yet, it is inserted at the offset `place`.
    fn write(&mut self, key: &str, value: Value, place: Option<usize>) {
        let typed = value
            .as_text()
            .map_or_else(|| value.to_string(), |text| quote::yaml(text).into_owned());
        let field =
            self.frontmatter.field(key).filter(|_| self.expected.get(key) != Some(&None)).cloned();
        match field {
            Some(field) if value.as_text().is_some_and(|text| self.is_plainly(&field, text)) => {}
            Some(field) => {
                let gap =
                    if self.source[..field.value_span.start].ends_with(':') { " " } else { "" };
                let colon = self.source[..field.value_span.start].trim_end().len();
                // If the old value starts on a later line, put the new value on the key's line. The
                // old value may be an unindented list, and an unindented string there would be
                // invalid YAML.
                match self.source[colon..field.value_span.start].contains('\n') {
                    true => self.edits.replace(colon..field.value_span.end, format!(" {typed}")),
                    false => self.edits.replace(field.value_span, format!("{gap}{typed}")),
                };
            }
            None => {
                let line = format!("{}{key}: {typed}{}", self.indent(), text::newline(self.source));
                place.map(|place| self.edits.insert(place, line));
            }
        }
        self.expected.insert(key.to_owned(), Some(value));
    }

    /// Whether every YAML parser already reads `field` as the string `value`, so that no edit is
    /// needed. For example, some parsers read an unquoted `no` as a boolean.
    fn is_plainly(&self, field: &Field, value: &str) -> bool {
        let typed = &self.source[field.value_span.clone()];
        let could_be_number_or_date = typed
            .starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
            && !typed.contains(|c: char| c.is_alphabetic() && !"eExXoObBTZ".contains(c));
        let could_be_boolean =
            typed.len() <= 3 && typed.is_ascii() && !quote::is_safe_unquoted(typed);
        field.value.as_text() == Some(value) && !could_be_number_or_date && !could_be_boolean
    }

    fn indent(&self) -> &'a str {
        let first = self.frontmatter.fields.first().map_or(0, |field| field.key_span.start);
        &self.source[text::run_start(self.source, first, |c| c == ' ')..first]
    }

    /// Turns `key` and its value into a YAML comment. Returns whether the key existed.
    pub fn comment_out(&mut self, key: &str) -> bool {
        let fields: Vec<Field> =
            self.frontmatter.fields.iter().filter(|field| field.key == key).cloned().collect();
        fields.iter().for_each(|field| self.comment_out_field(field));
        self.expected.insert(key.to_owned(), None);
        !fields.is_empty()
    }

    /// Deletes `key` and its value. Use this only when the value has been moved to another place.
    pub fn remove(&mut self, key: &str) {
        if let Some(field) = self.frontmatter.field(key) {
            self.edits.replace(field.lines(self.source), "");
        }
        self.expected.insert(key.to_owned(), None);
    }

    /// Comments out all but the last occurrence of each repeated key. Claude Code uses the last
    /// one, but strict YAML parsers reject a file that repeats a key.
    pub fn comment_out_repeats(&mut self) {
        let mut seen = HashSet::default();
        let fields = self.frontmatter.fields.iter().rev();
        let repeats: Vec<Field> =
            fields.filter(|field| !seen.insert(&field.key)).cloned().collect();
        repeats.iter().for_each(|field| self.comment_out_field(field));
    }

    fn comment_out_field(&mut self, field: &Field) {
        let lines = field.lines(self.source);
        for (offset, line) in text::lines(&self.source[lines.clone()]) {
            // Replace the whole line, rather than insert `# ` before it. Insertions at one offset
            // are joined in call order, so a new key inserted here later would land after the `# `
            // and be commented out. A replacement always comes after the insertions.
            let start = lines.start + offset;
            self.edits.replace(start..start + line.len(), format!("# {line}").trim_end());
        }
    }

    /// Applies the edits, and parses the result to check it. Returns `None` unless the edited keys
    /// have their new values and all other keys are unchanged.
    pub fn finish(self) -> Option<String> {
        let edited = self.edits.apply(self.source);
        let result = Frontmatter::parse(&edited);
        let untouched =
            self.frontmatter.fields.iter().filter(|field| !self.expected.contains_key(&field.key));
        let is_right = (result.reading == Reading::Strict
            || self.frontmatter.reading != Reading::Strict)
            && untouched
                .into_iter()
                .all(|field| self.frontmatter.get(&field.key) == result.get(&field.key))
            && self.expected.iter().all(|(key, value)| result.get(key) == value.as_ref());
        is_right.then_some(edited)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loose_frontmatter_becomes_strict() {
        for (loose, expected) in [
            ("Body", "---\n---\n\nBody"),
            (
                "---\r\na: b: c\r\nd: e #1\r\n---\r\nBody",
                "---\r\na: \"b: c\"\r\nd: \"e #1\"\r\n---\r\nBody",
            ),
            ("---\na: 1\n# kept\na: 2\n---\n", "---\n# a: 1\n# kept\na: 2\n---\n"),
            ("---\na:\n\tb: c\n---\n", "---\na:\n  b: c\n---\n"),
            ("---\na: b\t# c\td\ne: [f?]\n---\n", "---\na: b # c\td\ne: [\"f?\"]\n---\n"),
            ("---\na: b\n----\nBody", "---\na: b\n---\n-\nBody"),
            ("---\na: b---\nBody", "---\na: b\n---\nBody"),
        ] {
            assert_eq!(strict(loose).as_deref(), Some(expected));
        }
    }

    #[test]
    fn the_editor_changes_only_what_is_asked() {
        let mut editor =
            Editor::new("---\nname: old\nhint:\n- a\n- b\nempty:\nday: 2024-01-01 # c\n---\nBody");
        editor.comment_out("name");
        for (key, value) in
            [("name", "404"), ("hint", "[a, b]"), ("empty", "x"), ("day", "2024-01-01")]
        {
            editor.set(key, value);
        }
        let expected = "---\nname: \"404\"\n# name: old\nhint: \"[a, b]\"\nempty: x\nday: \"2024-01-01\" # c\n---\nBody";
        assert_eq!(editor.finish().as_deref(), Some(expected));
    }
}
