//! Finds the placeholders (`$ARGUMENTS`) and shell injections (``!`command` ``) in the body of a
//! SKILL.md or command file. Claude Code expands them before the model sees the text, even inside
//! code blocks.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;

use crate::base::text;

#[derive(Clone, Debug, PartialEq)]
pub struct Placeholder {
    pub span: Range<usize>,
    pub kind: PlaceholderKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PlaceholderKind {
    /// `$ARGUMENTS`, which expands to all the arguments.
    All,
    /// `$0`, `$1` and so on, where `$0` is the first argument.
    Short(usize),
    /// `$ARGUMENTS[0]`, `$ARGUMENTS[1]` and so on, where index 0 is the first argument.
    Indexed(usize),
    /// `$name`, where `name` is declared in the frontmatter key `arguments`.
    Named,
}

/// A shell command written as ``!`command` ``. Claude Code runs the command and inserts its output
/// before the model sees the skill.
#[derive(Clone, Debug, PartialEq)]
pub struct Injection {
    pub span: Range<usize>,
    pub command: Range<usize>,
}

pub const SKILL_DIR: &str = "${CLAUDE_SKILL_DIR}";

/// Finds the argument placeholders, such as `$0`, in `source[from..]`. `declared` contains the
/// names from the frontmatter key `arguments`.
pub fn placeholders(source: &str, from: usize, declared: &[String]) -> Vec<Placeholder> {
    let dollars = memchr::memchr_iter(b'$', &source.as_bytes()[from..]).map(|offset| from + offset);

    dollars
        .filter(|at| backslashes_before(source, *at).is_multiple_of(2))
        .filter_map(|at| {
            let (length, kind) = placeholder(&source[at + 1..], declared)?;
            Some(Placeholder { span: at..at + 1 + length, kind })
        })
        .collect()
}

/// Returns the [`placeholders`] that Claude Code really replaces. Claude Code skips the `$1` in a
/// simple awk program such as `awk '{print $1}'`.
pub fn replaced(source: &str, from: usize, declared: &[String]) -> Vec<Placeholder> {
    let in_awk = LazyCell::new(|| awk_columns(source, from));
    placeholders(source, from, declared)
        .into_iter()
        .filter(|placeholder| !in_awk.contains(&placeholder.span.start))
        .collect()
}

/// Returns the offsets of the backslashes that escape a placeholder, as in `\$1`. Claude Code
/// removes these backslashes from the text that the model sees.
pub fn escapes<'a>(
    source: &'a str,
    from: usize,
    declared: &'a [String],
) -> impl Iterator<Item = usize> + 'a {
    let dollars =
        memchr::memchr_iter(b'$', &source.as_bytes()[from..]).map(move |offset| from + offset);
    let could_expand = |rest: &str| {
        rest.starts_with(|c: char| c.is_ascii_digit()) || placeholder(rest, declared).is_some()
    };
    dollars
        .filter(move |at| backslashes_before(source, *at) == 1 && could_expand(&source[at + 1..]))
        .map(|at| at - 1)
}

/// Returns the offset of each `$` in simple awk programs such as `awk '{print $1}'`. Claude Code
/// does not replace these with arguments, although other agents do.
fn awk_columns(source: &str, from: usize) -> HashSet<usize> {
    static PLAIN_PRINT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?-u:\b)[gmn]?awk +(?:-F *[!-~]+ +)?'\{ *print +\$[0-9]+(?:[, ]+\$[0-9]+)* *\}'",
        )
        .expect("the pattern is valid")
    });
    let has_awk = memchr::memmem::find(&source.as_bytes()[from..], b"awk ").is_some();
    let programs = has_awk.then(|| PLAIN_PRINT.find_iter(&source[from..])).into_iter().flatten();
    programs
        .flat_map(|program| {
            program.as_str().match_indices('$').map(move |(at, _)| from + program.start() + at)
        })
        .collect()
}

fn backslashes_before(source: &str, offset: usize) -> usize {
    offset - text::run_start(source, offset, |c| c == '\\')
}

fn placeholder(rest: &str, declared: &[String]) -> Option<(usize, PlaceholderKind)> {
    let continues = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let digits = |rest: &str| text::run_end(rest, 0, |c| c.is_ascii_digit());
    let is_named = |name: &&String| {
        rest.strip_prefix(name.as_str())
            .is_some_and(|after| !continues(after) && !after.starts_with('['))
    };
    if let Some(name) = declared.iter().filter(|name| !name.is_empty()).find(is_named) {
        return Some((name.len(), PlaceholderKind::Named));
    }
    if let Some(after) = rest.strip_prefix("ARGUMENTS") {
        let indexed = after.strip_prefix('[').and_then(|inner| {
            let (number, close) = inner.split_at(digits(inner));
            let index = number.parse().ok().filter(|_| close.starts_with(']'))?;
            Some(("ARGUMENTS[]".len() + number.len(), PlaceholderKind::Indexed(index)))
        });
        return indexed.or(Some(("ARGUMENTS".len(), PlaceholderKind::All)));
    }
    let (number, after) = rest.split_at(digits(rest));
    let is_amount = after.strip_prefix('.').is_some_and(|fraction| digits(fraction) > 0)
        || after.strip_prefix(',').is_some_and(|thousands| digits(thousands) == 3)
        || number.len() > 1 && number.starts_with('0');
    let index = number.parse().ok().filter(|_| !continues(after) && !is_amount)?;
    Some((number.len(), PlaceholderKind::Short(index)))
}

/// Finds the injected commands in `source[from..]`. An injection is either ``!`command` `` after
/// white space, or a code block whose opening backticks are followed by `!`.
pub fn injections(source: &str, from: usize) -> Vec<Injection> {
    let next = |last: &Injection| first_injection(source, last.span.end);
    std::iter::successors(first_injection(source, from), next).collect()
}

pub fn first_injection(source: &str, from: usize) -> Option<Injection> {
    memchr::memchr_iter(b'!', &source.as_bytes()[from..]).find_map(|offset| {
        let at = from + offset;
        let (start, inner, close) = if source[from..at].ends_with("```") {
            (at - 3, at + 1, "```")
        } else if source[at + 1..].starts_with('`')
            && source[..at].chars().next_back().is_none_or(char::is_whitespace)
            && !is_in_code_span(source, from, at)
        {
            (at, at + 2, "`")
        } else {
            return None;
        };
        let length = source[inner..].find(close).filter(|length| *length > 0)?;
        let command = &source[inner..inner + length];
        let command_start = inner + length - command.trim_start().len();
        let command = command_start..command_start + command.trim().len();
        Some(Injection { span: start..inner + length + close.len(), command })
    })
}

/// Whether Claude Code sees `offset` as inside an ordinary Markdown code span, where it does not
/// run shell injections (``!`command` ``). Claude Code pairs a line's backticks from left to right.
/// A pair is an ordinary code span unless it comes right after `!` or another backtick.
fn is_in_code_span(source: &str, from: usize, offset: usize) -> bool {
    let mut from = from + text::line_near(&source[from..offset], offset - from).start;
    while let Some(open) = source[from..offset].find('`').map(|at| from + at) {
        match source[open + 1..offset].find('`') {
            Some(0) => from = open + 1,
            Some(length) => from = open + length + 2,
            None => return !source[..open].ends_with(['!', '`']),
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected placeholders are the ones that Claude Code 2.1.358 replaced in this text.
    #[test]
    fn placeholders_are_those_that_claude_code_replaces() {
        let source = r"$0 $1x $1.00 $2. \$3 \\$4 $$5 ${6} $ARGUMENTSX \$ARGUMENTS $ARGUMENTS[1] $foo-x $foo_x $foo[0] $bar";
        let found: Vec<_> = placeholders(source, 0, &["foo".into()])
            .into_iter()
            .map(|placeholder| &source[placeholder.span])
            .collect();
        assert_eq!(found, ["$0", "$2", "$4", "$5", "$ARGUMENTS", "$ARGUMENTS[1]", "$foo"]);
    }

    #[test]
    fn injections_need_white_space_or_a_fence() {
        let source =
            "!`a` b!`c` (!`d`) !`e`\n```!\nf\n```\n``` !\ng\n```\n`x !`h` y`\n`` !`i` ``\n`x` !`j`";
        let found: Vec<_> =
            injections(source, 0).into_iter().map(|injection| &source[injection.command]).collect();
        assert_eq!(found, ["a", "e", "f", "i", "j"]);
    }
}
