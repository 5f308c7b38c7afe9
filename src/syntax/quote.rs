//! Writing users' text so that it stays text.

use std::borrow::Cow;
use std::fmt::Write;

/// `text` as a YAML scalar that YAML 1.1 readers, YAML 1.2 readers and Claude Code all read back exactly.
pub fn yaml(text: &str) -> Cow<'_, str> {
    if is_safe_unquoted(text) {
        return text.into();
    }
    // Prettier wants single quotes where that saves escaping double ones.
    let quoted = yaml_quoted(text);
    let has_other_escapes = quoted.replace("\\\"", "").contains('\\');
    if text.contains('"') && !has_other_escapes {
        format!("'{}'", text.replace('\'', "''")).into()
    } else {
        quoted.into()
    }
}

/// Whether `text` means itself as a one-line value, even when Claude Code reads it a second time.
pub fn is_safe_unquoted(text: &str) -> bool {
    const NOT_TEXT: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    text.starts_with(|c: char| c.is_alphabetic() || "_/$(".contains(c))
        && !text.ends_with(|c: char| c == ':' || c.is_whitespace())
        && ![": ", " #", "---"].iter().any(|part| text.contains(part))
        && !text.contains(needs_escape)
        && !NOT_TEXT.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// `text` in double quotes, on one line.
pub fn yaml_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            // Claude Code ends the frontmatter at any three dashes, even inside quotes.
            '-' if quoted.ends_with("--") => quoted.push_str("\\x2D"),
            c if needs_escape(c) => _ = write!(quoted, "\\u{:04X}", c as u32),
            c => quoted.push(c),
        }
    }
    quoted + "\""
}

/// Characters that some YAML reader refuses, or takes for a line break.
pub fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` as one word of a POSIX shell command.
pub fn shell(text: &str) -> Cow<'_, str> {
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./:=,+@".contains(c)) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}

/// `text` as a JSON string.
pub fn json(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A Markdown code block that no line of `text` ends.
pub fn code_block(text: &str, language: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// A Markdown code span that no backtick in `text` ends.
pub fn code_span(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}
