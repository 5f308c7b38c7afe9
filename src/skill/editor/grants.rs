//! Adds a permission rule to `allowed-tools`, in the YAML style that the list already uses.

use std::ops::Range;
use std::path::Path;

use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::syntax::frontmatter::{Frontmatter, Reading};
use crate::syntax::splice::Splices;
use crate::syntax::yaml::{Field, Value};
use crate::syntax::{quote, tools};

const KEY: &str = "allowed-tools";

/// Returns the SKILL.md text `source` with `rule` added to `allowed-tools`. Fails if the edit would
/// change the value of any other key. `path` is used only in error messages.
pub fn grant(path: &Path, source: &str, rule: &str) -> Result<String> {
    let before = Frontmatter::parse(source);
    let refuse = |message: &str, span: Range<usize>, help: &str| {
        Error::refused(
            Diagnostic::error(format!("cannot add the script to `{KEY}`: {message}"))
                .at(path, source, span)
                .help(help),
        )
    };
    if let Some((cause, offset)) = why_unread(&before, source) {
        let help = "fix the frontmatter, and run the command again; Claude Code ignores every \
            setting in broken frontmatter";
        return Err(refuse(
            &format!("Claude Code cannot read the frontmatter, because {cause}"),
            offset..offset,
            help,
        ));
    }
    let mut wanted = rules(&before);
    if wanted.iter().any(|granted| granted == rule) {
        return Ok(source.to_owned());
    }
    wanted.push(rule.to_owned());

    let item = format!("- {}", quote::yaml(rule));
    let (offset, addition) = match (before.field(KEY), &before.block) {
        (Some(field), _) => extend(source, field, rule, &item),
        (None, Some(block)) => (block.end, format!("{KEY}:\n  {item}\n")),
        (None, None) => (0, format!("---\n{KEY}:\n  {item}\n---\n")),
    };
    let mut splices = Splices::default();
    splices.replace(
        offset..null_end(&before).unwrap_or(offset),
        addition.replace('\n', text::newline_at(source, offset)),
    );
    let edited = splices.apply(source);

    let after = Frontmatter::parse(&edited);
    if rules(&after) != wanted || !others(&after).eq(others(&before)) {
        let span = before.field(KEY).map_or(offset..offset, |field| field.value_span.clone());
        let help = format!(
            "write `{KEY}` as a YAML list, one permission rule per line, and run the command again"
        );
        return Err(refuse(
            "adding a permission rule here would change how the rest of the frontmatter is read",
            span,
            &help,
        ));
    }
    Ok(edited)
}

fn rules(frontmatter: &Frontmatter) -> Vec<String> {
    frontmatter.get(KEY).map(tools::rules).unwrap_or_default()
}

fn others(frontmatter: &Frontmatter) -> impl Iterator<Item = (&String, &Value)> {
    frontmatter
        .fields
        .iter()
        .filter(|field| field.key != KEY)
        .map(|field| (&field.key, &field.value))
}

/// If `allowed-tools` is written as `null` or `~`, returns the offset at which that value ends, so
/// that the new rule can replace the value.
fn null_end(frontmatter: &Frontmatter) -> Option<usize> {
    let field = frontmatter
        .field(KEY)
        .filter(|field| field.value == Value::Null && !field.value_span.is_empty())?;
    Some(field.value_span.end)
}

fn why_unread(frontmatter: &Frontmatter, source: &str) -> Option<(String, usize)> {
    match &frontmatter.reading {
        _ if frontmatter.cut(source).is_some() => Some((
            "a `---` in the middle of a line ends the frontmatter early".into(),
            frontmatter.cut(source)?,
        )),
        Reading::Invalid(flaw) => {
            Some((format!("the YAML is invalid: {}", flaw.cause), flaw.offset))
        }
        Reading::NotFirst(offset) => {
            Some(("there is text above the opening `---`".into(), *offset))
        }
        Reading::Unclosed => Some(("the closing `---` is missing".into(), 0)),
        Reading::Absent | Reading::Strict | Reading::SecondTry(_) => None,
    }
}

/// Returns the offset and the text to insert in order to add `rule` to `field`. `item` is the same
/// rule formatted as a YAML list item (`- rule`).
fn extend(source: &str, field: &Field, rule: &str, item: &str) -> (usize, String) {
    let span = field.value_span.clone();
    let typed = &source[span.clone()];
    let line_end = text::line_at(source, span.end).end;
    let indent_at = |offset| {
        let line = &source[text::line_at(source, offset)];
        &line[..text::run_end(line, 0, char::is_whitespace)]
    };
    match &field.value {
        Value::Null if typed.is_empty() => (line_end, format!("\n  {item}")),
        Value::Null => (span.start, rule.to_owned()),
        Value::List(items) if typed.ends_with(']') && !typed.starts_with(['-', '#']) => {
            let end = text::run_start(source, span.end - 1, char::is_whitespace);
            let quoted = format!("'{}'", rule.replace('\'', "''"));
            let gap = if source[span.start..end].contains('\n') {
                format!("\n{}", indent_at(end))
            } else {
                " ".into()
            };
            match source[..end].ends_with(',') {
                _ if items.is_empty() => (span.end - 1, quoted),
                true => (end, format!("{gap}{quoted},")),
                false => (end, format!(",{gap}{quoted}")),
            }
        }
        Value::List(_) => (line_end, format!("\n{}{item}", indent_at(span.end))),
        value => {
            let rules = tools::rules(value);
            let has_commas =
                value.to_string().matches(',').count() > rules.concat().matches(',').count();
            let separator = match rules.len() {
                0 => "",
                _ if value.to_string().trim_end().ends_with(',') => " ",
                2.. if !has_commas => " ",
                _ => ", ",
            };
            match typed.chars().next() {
                Some('"') => (span.end - 1, format!("{separator}{}", rule.replace('"', "\\\""))),
                Some('\'') => (span.end - 1, format!("{separator}{}", rule.replace('\'', "''"))),
                _ => (span.end, format!("{separator}{rule}")),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RULE: &str = r#"Bash(sh "${D}/x" *)"#;

    #[test]
    fn each_form_is_extended_in_kind() {
        for (value, expected) in [
            ("", "\n  - RULE"),
            (" # none", " # none\n  - RULE"),
            (" ~", " RULE"),
            (" Read", " Read, RULE"),
            (" Read,", " Read, RULE"),
            (" Read, Grep # why", " Read, Grep, RULE # why"),
            (" Read Bash(a, b)", " Read Bash(a, b) RULE"),
            (" Read,\n  Grep", " Read,\n  Grep, RULE"),
            (" 'Read, Grep'", " 'Read, Grep, RULE'"),
            (" \"Read\"", r#" "Read, Bash(sh \"${D}/x\" *)""#),
            (" ''", " 'RULE'"),
            (" >-\n  Read\n  Grep", " >-\n  Read\n  Grep RULE"),
            (" []", " ['RULE']"),
            (" [ Read, \"Grep\" ] # why", " [ Read, \"Grep\", 'RULE' ] # why"),
            (" [\n    Read,\n  ]", " [\n    Read,\n    'RULE',\n  ]"),
            ("\n  [\n    Read\n  ]", "\n  [\n    Read,\n    'RULE'\n  ]"),
            ("\n- Read # why", "\n- Read # why\n- RULE"),
            (
                "\n    # why\n    - Read\n    - mcp__a[0]",
                "\n    # why\n    - Read\n    - mcp__a[0]\n    - RULE",
            ),
            (" Read\nargument-hint: [a] [b]", " Read, RULE\nargument-hint: [a] [b]"),
            (" [Read]\nargument-hint: [a] [b]", " [Read, 'RULE']\nargument-hint: [a] [b]"),
            (" Read, RULE", " Read, RULE"),
        ] {
            for newline in ["\n", "\r\n"] {
                let skill_md = |value: &str| {
                    format!("---\n{KEY}:{value}\nmodel: x\n---\nBody\n")
                        .replace("RULE", RULE)
                        .replace('\n', newline)
                };
                assert_eq!(
                    grant(Path::new(""), &skill_md(value), RULE).ok(),
                    Some(skill_md(expected)),
                    "{value}"
                );
            }
        }
    }

    #[test]
    fn an_edit_that_would_change_another_setting_is_refused() {
        let source = format!("---\n{KEY}: &tools [Read]\ndisallowed-tools: *tools\n---\n");
        assert!(matches!(grant(Path::new(""), &source, RULE), Err(Error::Refused(_))));
    }
}
