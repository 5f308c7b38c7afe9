//! Escapes text for the body of a skill, so that Claude Code does not expand or run any of it.

use crate::syntax::splice::Splices;
use crate::syntax::{body, outline};

/// Turns `text` into one line of Markdown that Claude Code passes on literally, by escaping `$1`,
/// `@file`, ``!`command` `` and the like. `arguments` are the argument names that the skill
/// declares.
pub fn literal(text: &str, arguments: &[String]) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let opener =
        text.find(|c: char| c.is_ascii_punctuation()).filter(|_| !outline::is_paragraph(&text));
    let mut literal = String::new();
    for (at, c) in text.char_indices() {
        let (before, rest) = text.split_at(at);
        let is_live = match c {
            '$' => body::placeholders(rest, 0, arguments)
                .first()
                .is_some_and(|placeholder| placeholder.span.start == 0),
            // To stop Claude Code from expanding `${CLAUDE_…}`, put the backslash before the `{`. A
            // backslash before the `$` would not stop it.
            '{' => before.ends_with('$') && rest.starts_with("{CLAUDE_"),
            '!' => rest.starts_with("!`") || before.ends_with("```"),
            '@' => !before.ends_with(|c: char| c.is_ascii_alphanumeric()),
            _ => false,
        };
        match is_live || opener == Some(at) {
            // If the text already has a backslash before this character, write the character as an
            // HTML entity. Adding our own backslash would give `\\`, which leaves the character
            // unescaped.
            true if before.ends_with('\\') => literal += &format!("&#{};", c as u32),
            true => literal.extend(['\\', c]),
            false => literal.push(c),
        }
    }
    literal
}

/// Escapes ordinary Markdown for use as a skill's body, so that Claude Code expands and runs
/// nothing in it. `would_attach` tells whether Claude Code would attach a file for a given `@path`.
pub fn inert(markdown: &str, would_attach: impl Fn(&str) -> bool) -> String {
    let mut splices = Splices::default();
    let placeholders =
        body::placeholders(markdown, 0, &[]).into_iter().map(|placeholder| placeholder.span.start);
    let variables = markdown.match_indices("${CLAUDE_").map(|(at, _)| at + 1);
    let starts_word =
        |at: &usize| markdown[..*at].chars().next_back().is_none_or(char::is_whitespace);
    let injections = markdown.match_indices("!`").map(|(at, _)| at).filter(starts_word);
    let attaches = |at: &usize| {
        markdown[at + 1..].split(char::is_whitespace).next().is_some_and(&would_attach)
    };
    let files = markdown.match_indices('@').map(|(at, _)| at).filter(starts_word).filter(attaches);
    placeholders
        .chain(variables)
        .chain(injections)
        .chain(files)
        .for_each(|at| _ = splices.insert(at, "\\"));
    markdown.match_indices("```!").for_each(|(at, _)| _ = splices.insert(at + 3, " "));
    splices.apply(markdown)
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_would_act_is_escaped() {
        for (text, expected) in [
            ("**Bold**, $HOME, $1.50, a@b.c, done!", "**Bold**, $HOME, $1.50, a@b.c, done!"),
            (
                "$0 $file $ARGUMENTS ${CLAUDE_SKILL_DIR}",
                r"\$0 \$file \$ARGUMENTS $\{CLAUDE_SKILL_DIR}",
            ),
            ("run !`ls` or ```! on @.env", r"run \!`ls` or ```\! on \@.env"),
            (r"a\$1", r"a\&#36;1"),
            ("## Two\n\nlines", r"\## Two lines"),
            ("1. First", r"1\. First"),
            ("<!-- open", r"\<!-- open"),
        ] {
            assert_eq!(literal(text, &["file".into()]), expected);
        }
    }
}
