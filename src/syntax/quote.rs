//! Quotes a user's text for YAML, JSON, the shell or Markdown, so that the text is read literally.

use std::borrow::Cow;
use std::fmt::Write;

/// Formats `text` as a YAML string, with quotes only if needed. YAML 1.1 parsers, YAML 1.2 parsers
/// and Claude Code all read the result back as exactly `text`.
pub fn yaml(text: &str) -> Cow<'_, str> {
    if is_safe_unquoted(text) {
        return text.into();
    }
    // Use single quotes if that avoids escaping double quotes, as the Prettier formatter does.
    let quoted = yaml_quoted(text);
    let has_other_escapes = quoted.replace("\\\"", "").contains('\\');
    if text.contains('"') && !has_other_escapes {
        format!("'{}'", text.replace('\'', "''")).into()
    } else {
        quoted.into()
    }
}

/// Whether `text` can be written as a YAML value without quotes and still be read as the same
/// string. The value must also survive if the frontmatter is invalid elsewhere, which makes Claude
/// Code add quotes to values and parse it again.
pub fn is_safe_unquoted(text: &str) -> bool {
    const NOT_TEXT: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    text.starts_with(|c: char| c.is_alphabetic() || "_/$(".contains(c))
        && !text.ends_with(|c: char| c == ':' || c.is_whitespace())
        && ![": ", " #", "---"].iter().any(|part| text.contains(part))
        && !text.contains(needs_escape)
        && !NOT_TEXT.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Formats `text` as a double-quoted YAML string on one line.
pub fn yaml_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            // Escape the third dash in a row. Claude Code ends the frontmatter at any `---`, even
            // inside quotes.
            '-' if quoted.ends_with("--") => quoted.push_str("\\x2D"),
            c if needs_escape(c) => _ = write!(quoted, "\\u{:04X}", c as u32),
            c => quoted.push(c),
        }
    }
    quoted + "\""
}

/// Whether `c` must be escaped in YAML, because some parsers reject it or read it as a line break.
pub fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Quotes `text`, if needed, so that a POSIX shell reads it as one literal word.
pub fn shell(text: &str) -> Cow<'_, str> {
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./:=,+@".contains(c)) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}

/// Formats `text` as a JSON string, with quotes and escapes.
pub fn json(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Wraps `text` in a Markdown code block. The fence is longer than any run of backticks in `text`,
/// so the text cannot end the block early.
pub fn code_block(text: &str, language: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// Wraps `text` in a Markdown code span. The span uses more backticks than any run in `text`, so
/// the text cannot end the span early.
pub fn code_span(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}
