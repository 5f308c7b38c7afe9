//! Splits shell code into commands and words, with their byte spans.
//!
//! The code comes from Markdown, so it may be incomplete or pseudo-code. Parsing therefore never
//! fails. For example, a quote that is not closed on its line is read as an ordinary character.

use std::ops::Range;

use crate::base::text;

/// One shell command with its arguments. Commands are separated by `;`, `|`, `&&` and the like.
#[derive(Debug, Default)]
pub struct Command {
    pub words: Vec<Word>,
}

#[derive(Clone, Debug)]
pub struct Word {
    /// The word's byte range, including any quotes.
    pub span: Range<usize>,
    pub redirection: Option<Redirection>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Redirection {
    Input,
    Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    None,
    Double,
    Single,
}

/// Words that may come before the program's name in a command, such as `sudo` or a `$` prompt.
const LEADERS: [&str; 14] = [
    "$", "!", "{", "if", "then", "elif", "else", "do", "while", "exec", "env", "time", "sudo",
    "nohup",
];
/// The maximum nesting depth of `$(…)` substitutions that we parse.
const DEPTH: usize = 4;

impl Command {
    /// Returns the program's name followed by its arguments. Skips redirections, and any leading
    /// assignments (`A=1`) or keywords (`if`, `sudo`).
    pub fn arguments<'a>(&'a self, source: &'a str) -> impl Iterator<Item = &'a Word> + Clone {
        let is_leader = move |word: &&Word| {
            let typed = &source[word.span.clone()];
            let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            LEADERS.contains(&typed) || typed.split_once('=').is_some_and(|(name, _)| is_name(name))
        };
        self.words.iter().filter(|word| word.redirection.is_none()).skip_while(is_leader)
    }
}

/// Parses the commands in `source[code]`. A command inside `$(…)` is listed after the command that
/// contains it.
pub fn commands(source: &str, code: Range<usize>) -> Vec<Command> {
    let mut commands = vec![];
    add_commands(&source[..code.end], code.start, DEPTH, &mut commands);
    commands
}

fn add_commands(source: &str, mut at: usize, depth: usize, commands: &mut Vec<Command>) {
    let (mut command, mut substitutions) = (Command::default(), vec![]);
    let (mut redirection, mut heredoc) = (None, None);
    loop {
        let rest = &source[at..];
        match rest.as_bytes() {
            [b' ' | b'\t' | b'\r', ..] => at += 1,
            [b'\\', b'\n' | b'\r', ..] => at = text::next_line(source, at),
            [b'#', ..] => at += rest.find('\n').unwrap_or(rest.len()),
            [b'<', b'<', ..] => {
                let start = text::run_end(source, at, |c| "<- '\"".contains(c));
                at = text::run_end(source, start, |c| c.is_alphanumeric() || c == '_');
                heredoc = Some(&source[start..at])
                    .filter(|marker| !marker.is_empty() && !rest.starts_with("<<<"));
                at = text::run_end(source, at, |c| c == '\'' || c == '"');
            }
            [b'<', ..] => (redirection, at) = (Some(Redirection::Input), at + 1),
            [b'>', ..] | [b'1' | b'2' | b'&', b'>', ..] => {
                (redirection, at) = (
                    Some(Redirection::Output),
                    text::run_end(source, at + 1, |c| c == '>' || c == '&'),
                );
            }
            [] | [b';' | b'|' | b'&' | b'(' | b')' | b'\n', ..] => {
                if !command.words.is_empty() {
                    commands.push(std::mem::take(&mut command));
                }
                for inner in substitutions.drain(..).filter(|_| depth > 0) {
                    let Range { start, end } = inner;
                    add_commands(&source[..end], start, depth - 1, commands);
                }
                if rest.is_empty() {
                    return;
                }
                (redirection, at) = (None, at + 1);
                if let Some(marker) = heredoc.take_if(|_| rest.starts_with('\n')) {
                    let last = text::lines(&source[at..]).find(|(_, line)| line.trim() == marker);
                    at = last.map_or(source.len(), |(offset, line)| at + offset + line.len());
                }
            }
            _ => {
                let span = at..word_end(source, at, &mut substitutions);
                at = span.end;
                command.words.push(Word { span, redirection: redirection.take() });
            }
        }
    }
}

/// Returns the end of the shell word that starts at `at`. Also adds the range inside each `$(…)` in
/// that word to `substitutions`.
fn word_end(source: &str, mut at: usize, substitutions: &mut Vec<Range<usize>>) -> usize {
    let (bytes, mut open_quote) = (source.as_bytes(), None);
    while let Some(&byte) = bytes.get(at) {
        let line = || &source[at + 1..text::floor_boundary(source, at + 2000)];
        match (byte, open_quote) {
            (b'\n', _) => break,
            (_, Some(quote)) if byte == quote => open_quote = None,
            (_, Some(b'\'')) => {}
            (b'\\', _) if !matches!(bytes.get(at + 1), None | Some(b'\n' | b'\r')) => at += 1,
            (b'$', _) if bytes.get(at + 1) == Some(&b'(') => {
                if let Some(length) = balanced_length(line()) {
                    substitutions.push(at + 2..at + length);
                    at += length;
                }
            }
            (_, Some(_)) => {}
            (b'"' | b'\'', None) => {
                let next = line().bytes().find(|next| *next == byte || *next == b'\n');
                open_quote = next.filter(|next| *next == byte);
            }
            // Authors sometimes write `$<NAME>` by mistake for `${NAME}`. Keep it inside the
            // current word, and do not read its `<` and `>` as redirections.
            (b'$', None) if bytes.get(at + 1) == Some(&b'<') => {
                at += line().find('>').map_or(0, |close| close + 1)
            }
            (b' ' | b'\t' | b'\r' | b';' | b'|' | b'&' | b'(' | b')' | b'<' | b'>', None) => break,
            _ => {}
        }
        at += 1;
    }
    at.min(source.len())
}

/// Returns the length of the `(…)` group at the start of `text`, or `None` if the group is not
/// closed on the same line.
pub fn balanced_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let closes = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    };
    text.lines().next()?.find(closes).map(|close| close + 1)
}

/// Given the first part of a shell word, returns which kind of quote is still open at its end. For
/// example, `"a/b` gives `Double`.
pub fn quoting_after(start: &str) -> Quoting {
    let (mut quoting, mut characters) = (Quoting::None, start.chars());
    while let Some(c) = characters.next() {
        match (c, quoting) {
            ('\'', Quoting::Single) | ('"', Quoting::Double) => quoting = Quoting::None,
            ('\'', Quoting::None) => quoting = Quoting::Single,
            ('"', Quoting::None) => quoting = Quoting::Double,
            ('\\', Quoting::None | Quoting::Double) => _ = characters.next(),
            _ => {}
        }
    }
    quoting
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(source: &str) -> Vec<Vec<&str>> {
        let words = |command: Command| {
            command.arguments(source).map(|word| &source[word.span.clone()]).collect()
        };
        commands(source, 0..source.len()).into_iter().map(words).collect()
    }

    #[test]
    fn quotes_substitutions_and_continued_lines_keep_a_command_together() {
        let source =
            "A=1 sh \"a b\"/c \\\n  'd;e' > out 2>&1 && echo \"$(cat \"f\")\" # g\nit's 字";
        assert_eq!(
            split(source),
            [
                vec!["sh", "\"a b\"/c", "'d;e'"],
                vec!["echo", "\"$(cat \"f\")\""],
                vec!["cat", "\"f\""],
                vec!["it's", "字"]
            ]
        );
    }

    #[test]
    fn a_here_document_is_no_code() {
        assert_eq!(split("cat <<'END'\nrm a\nEND\nls"), [["cat"], ["ls"]]);
    }
}
