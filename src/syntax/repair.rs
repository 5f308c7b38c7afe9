//! Repairs frontmatter that Claude Code cannot read, by guessing what the author meant. A repair
//! can change how the skill behaves, because keys that were ignored start to take effect.

use std::ops::Range;

use super::frontmatter::{Frontmatter, Reading, is_fence, starts_with_known_key};
use super::yaml::{Flaw, Value};
use super::{quote, yaml};
use crate::base::text;

/// A mistake that makes Claude Code ignore some or all of a file's frontmatter.
pub struct Damage {
    pub span: Range<usize>,
    pub cause: String,
    pub past_limit: bool,
}

pub fn damage(source: &str, frontmatter: &Frontmatter) -> Option<Damage> {
    let dashes = |at: usize, cause: &str| {
        Some(Damage { span: at..at + 3, cause: cause.into(), past_limit: false })
    };
    match (&frontmatter.reading, frontmatter.cut(source)) {
        (Reading::Invalid(flaw), cut) if flaw.past_limit || cut.is_none() => {
            Some(explain(source, frontmatter, flaw))
        }
        (_, Some(at)) => dashes(
            at,
            "Claude Code ends the frontmatter at any `---`, even in the middle of a line",
        ),
        (Reading::NotFirst(at), _) => {
            dashes(*at, "frontmatter is read only when `---` is the file's very first line")
        }
        _ if has_bare_returns(source) => dashes(
            0,
            "the file's lines end in CR without LF, so Claude Code reads the file as one line",
        ),
        (Reading::Unclosed, _) => dashes(0, "the frontmatter has no closing `---`"),
        _ => None,
    }
}

/// Finds the location and cause of a YAML error. Prefers the first key that is invalid when parsed
/// alone, because the parser often reports the line after the real mistake.
fn explain(source: &str, frontmatter: &Frontmatter, flaw: &Flaw) -> Damage {
    let block = frontmatter.block.clone().unwrap_or_default();
    let fails = |entry: &str| {
        matches!(Frontmatter::parse(&format!("---\n{entry}\n---")).reading, Reading::Invalid(_))
    };
    let mut entries = entries(&source[block.clone()]).into_iter().filter(|_| !flaw.past_limit);
    let mistake = entries.find(|(_, entry)| fails(entry)).and_then(|(offset, entry)| {
        let line = entry.lines().next()?;
        let (key, value) = split_key(line)?;
        let cause = if line[key.len()..].starts_with('：') {
            "a frontmatter key must be followed by an ASCII colon (`:`), not a full-width one (`：`)"
        } else if !value.is_empty() && !value.starts_with([' ', '\t']) {
            "a space must follow the colon after a key, as in `key: value`"
        } else if value.trim().starts_with(['"', '\'']) {
            "quotes must enclose the whole value, and any quotes inside the value must be escaped"
        } else {
            return None;
        };
        let start = block.start + offset;
        Some(Damage { span: start..start + line.len(), cause: cause.into(), past_limit: false })
    });
    if !flaw.past_limit && mistake.is_none() && yaml::parse(&source[block]).is_ok() {
        let cause = "Claude Code treats the text between the two `---` lines as frontmatter, so the model never sees that text";
        return Damage {
            span: text::line_at(source, flaw.offset),
            cause: cause.into(),
            past_limit: false,
        };
    }
    mistake.unwrap_or_else(|| {
        let span = text::line_at(source, text::floor_boundary(source, flaw.offset));
        Damage { span, cause: flaw.cause.clone(), past_limit: flaw.past_limit }
    })
}

/// Returns `source` with its frontmatter repaired, so that Claude Code reads all of it. Returns
/// `None` if we cannot tell what the author meant.
pub fn repair(source: &str) -> Option<String> {
    if has_bare_returns(source) {
        return repair(&source.replace("\r\n", "\n").replace('\r', "\n"));
    }
    let newline = text::newline(source);
    let (above, from_fence) = match Frontmatter::parse(source).reading {
        Reading::NotFirst(at) => source.split_at(at),
        Reading::Invalid(Flaw { past_limit: true, .. }) => return None,
        _ => ("", source),
    };
    let rest = &from_fence[text::next_line(from_fence, 0)..];
    let close = text::lines(rest).find(|(_, line)| is_fence(line)).map(|(offset, _)| offset);
    let (block, body) = match (close, start_of_prose(rest, close)) {
        (_, Some(prose)) => rest.split_at(prose),
        (Some(close), None) => (&rest[..close], &rest[text::next_line(rest, close)..]),
        (None, None) => (rest, ""),
    };
    let fixed: Option<String> =
        entries(block).into_iter().map(|(_, entry)| fix(entry, newline)).collect();
    let above = above.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let repaired = format!("---{newline}{}---{newline}{above}{body}", fixed?);
    (Frontmatter::parse(&repaired).reading == Reading::Strict).then_some(repaired)
}

/// Returns the keys whose values, as Claude Code reads them, differ between `before` and the
/// `repaired` text. The keys in `ignored` are left out.
pub fn switched_on(before: &Frontmatter, repaired: &str, ignored: &[&str]) -> Vec<String> {
    let after = Frontmatter::parse(repaired);
    let counts = |key: &&str| !ignored.contains(key) && after.get(key) != before.get(key);
    crate::agents::claude::KEYS.into_iter().filter(counts).map(str::to_owned).collect()
}

fn has_bare_returns(source: &str) -> bool {
    source
        .strip_prefix("---\r")
        .is_some_and(|rest| !rest.trim_start_matches('\r').starts_with('\n'))
}

/// If the author forgot the closing `---`, returns the offset in `rest` where the keys end and the
/// body starts. Any later `---` is then just a horizontal rule in the body.
/// `rest` is the text after the opening `---`, and `close` is the offset of the next `---` line.
fn start_of_prose(rest: &str, close: Option<usize>) -> Option<usize> {
    let block = &rest[..close.unwrap_or(rest.len())];
    let is_closed = close.is_some();
    let is_prose = |line: &str| {
        starts_entry(line) && !(is_closed && line.starts_with('#')) && split_key(line).is_none()
    };
    let (prose, _) = text::lines(block)
        .find(|(_, line)| is_prose(line) || !is_closed && line.trim().is_empty())?;
    if is_closed && block[prose..].lines().any(starts_with_known_key) {
        return None;
    }
    let last_setting = text::lines(&block[..prose])
        .filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'))
        .last();
    let end = last_setting.map_or(0, |(offset, _)| text::next_line(block, offset));
    // If there is a closing `---`, text directly below a key is more likely the second line of that
    // key's value than the start of the body.
    (!is_closed || end == 0 || end < prose).then_some(end)
}

/// Splits YAML into its top-level entries, each with its offset. An entry starts at an unindented
/// line.
fn entries(block: &str) -> Vec<(usize, &str)> {
    let starts = text::lines(block).filter(|(offset, line)| *offset == 0 || starts_entry(line));
    let starts: Vec<usize> = starts.map(|(offset, _)| offset).chain([block.len()]).collect();
    starts.windows(2).map(|pair| (pair[0], &block[pair[0]..pair[1]])).collect()
}

fn starts_entry(line: &str) -> bool {
    !line.is_empty() && !line.starts_with([' ', '\t', '-', ']', '}'])
}

fn split_key(line: &str) -> Option<(&str, &str)> {
    let is_key = |key: &str| {
        !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
    };
    line.split_once([':', '：']).filter(|(key, _)| is_key(key.trim_end()))
}

fn is_sound(entry: &str) -> bool {
    !entry.contains("---")
        && yaml::parse(entry)
            .is_ok_and(|document| matches!(document.value, Value::Map(_) | Value::Null))
}

fn fix(entry: &str, newline: &str) -> Option<String> {
    let ended = |text: &str| format!("{text}{}", if text.ends_with('\n') { "" } else { newline });
    if is_sound(entry) {
        return Some(ended(entry));
    }
    let Some((key, value)) = split_key(entry) else {
        // This entry is prose and has no key. Turn it into a YAML comment, and do not move it to
        // the body. The model never sees text inside the frontmatter, and a repair should not add
        // to what the model reads.
        let comment = |line: &str| {
            format!("# {}{newline}", line.trim_start_matches("# ").replace("---", "- - -"))
        };
        return Some(entry.lines().map(comment).collect());
    };
    let spaced = ended(&format!(
        "{key}:{}{value}",
        if value.starts_with(char::is_whitespace) { "" } else { " " }
    ));
    if is_sound(&spaced) {
        return Some(spaced);
    }
    let (first_line, nested) = value.split_once('\n').unwrap_or((value, ""));
    let is_nested = nested.lines().next().is_some_and(|line| {
        line.trim_start().starts_with("- ")
            || key != "description" && split_key(line.trim_start()).is_some()
    });
    if first_line.trim().is_empty() && is_nested {
        let lines: String = nested.lines().map(|line| fix_nested(line) + newline).collect();
        return Some(format!("{key}:{newline}{lines}")).filter(|entry| is_sound(entry));
    }
    let meant = match yaml::parse(&spaced)
        .ok()
        .and_then(|document| document.value.get(key)?.scalar())
    {
        Some(read) => read,
        None => unwrapped(&value.lines().map(str::trim).collect::<Vec<_>>().join(" ")).to_owned(),
    };
    Some(format!("{key}: {}{newline}", quote::yaml_quoted(&meant)))
}

fn fix_nested(line: &str) -> String {
    let line = line.replace('\t', "  ");
    let (lead, item) = line.split_at(text::run_end(&line, 0, |c| c == ' ' || c == '-'));
    match split_key(item) {
        _ if !item.contains("---") && yaml::parse(item).is_ok() => line,
        Some((key, value)) => format!("{lead}{key}: {}", quote::yaml_quoted(unwrapped(value))),
        None => format!("{lead}{}", quote::yaml_quoted(unwrapped(item))),
    }
}

/// Strips the enclosing quotes from a badly quoted value, such as `'it's'` or `"C:\dir"`.
fn unwrapped(value: &str) -> &str {
    let value = value.trim();
    let inside = |mark: char| value.strip_prefix(mark)?.strip_suffix(mark);
    inside('\'').or_else(|| inside('"').filter(|inner| !inner.contains("\" "))).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mistake_is_repaired_to_what_was_meant() {
        for (broken, fixed) in [
            ("description: \"Quick\" clean-up", "description: \"\\\"Quick\\\" clean-up\""),
            ("description: 'it's'", "description: \"it's\""),
            ("description: \"C:\\dir\"", "description: \"C:\\\\dir\""),
            ("description: Steps:", "description: \"Steps:\""),
            ("description:tight\nmodel：haiku", "description: tight\nmodel: haiku"),
            ("description: a: b\n  c\n# kept", "description: \"a: b c\"\n# kept"),
            ("description: a --- b\nmodel: haiku", "description: \"a --\\x2D b\"\nmodel: haiku"),
            ("allowed-tools:\n  - Read\n  - *x", "allowed-tools:\n  - Read\n  - \"*x\""),
        ] {
            let file = |yaml| format!("---\n{yaml}\n---\nBody\n");
            assert!(
                damage(&file(broken), &Frontmatter::parse(&file(broken))).is_some(),
                "{broken}"
            );
            assert_eq!(repair(&file(broken)), Some(file(fixed)));
        }
    }

    #[test]
    fn fences_are_put_where_claude_code_looks() {
        let fixed = repair("\n<!-- note -->\n---\nmodel: haiku\n---\nBody\n");
        assert_eq!(fixed.as_deref(), Some("---\nmodel: haiku\n---\n<!-- note -->\nBody\n"));
        let fixed = repair("---\nmodel: haiku\n\n# Deploy\n\nNever on Friday.\n\n---\nMore");
        assert_eq!(
            fixed.as_deref(),
            Some("---\nmodel: haiku\n---\n\n# Deploy\n\nNever on Friday.\n\n---\nMore")
        );
        let fixed = repair("---\r\nmodel: haiku\r\n\r\nStep: one\r\n");
        assert_eq!(fixed.as_deref(), Some("---\r\nmodel: haiku\r\n---\r\n\r\nStep: one\r\n"));
    }
}
