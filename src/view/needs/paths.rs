//! Finds the words in a text that look like paths, and each path's anchor (its starting point).

use std::ops::Range;

use crate::base::text;
use crate::syntax::words;

/// The starting point of a path, such as `/`, `~/` or a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// The path is relative.
    None,
    /// The path is absolute: it starts with `/`.
    Root,
    /// The path starts with `~/`.
    Tilde,
    Variable(Variable, VariableSpelling),
    /// The path starts with `$PWD` or `$(git rev-parse --show-toplevel)`.
    WorkingFolder,
    /// The path starts with the script's own folder: `$(dirname "$0")`, or a variable set to that.
    ScriptFolder,
    /// The path starts with a variable whose value is not known.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    SkillDir,
    PluginRoot,
    PluginData,
    ProjectDir,
    Home,
}

/// How a variable is written. Claude Code substitutes only `Braces`. A shell expands every form
/// except `Angles`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableSpelling {
    /// With braces: `${NAME}`.
    Braces,
    /// Without braces: `$NAME`.
    Bare,
    /// With a default value: `${NAME:-default}`.
    WithDefault,
    /// With angle brackets, which nothing expands: `$<NAME>`.
    Angles,
}

/// A word that looks like a path, located by byte offsets in the searched text.
pub struct PathWord {
    pub span: Range<usize>,
    pub anchor: Anchor,
    /// The offset of the rest of the path, after its starting point (such as `~/` or `${HOME}/`).
    pub path_start: usize,
    pub is_whole: bool,
}

impl Variable {
    const ALL: [Self; 5] =
        [Self::SkillDir, Self::PluginRoot, Self::PluginData, Self::ProjectDir, Self::Home];

    pub fn name(self) -> &'static str {
        match self {
            Self::SkillDir => "CLAUDE_SKILL_DIR",
            Self::PluginRoot => "CLAUDE_PLUGIN_ROOT",
            Self::PluginData => "CLAUDE_PLUGIN_DATA",
            Self::ProjectDir => "CLAUDE_PROJECT_DIR",
            Self::Home => "HOME",
        }
    }
}

/// A word of this many bytes or more is not treated as a path.
const LONGEST: usize = 1024;
/// Only this many bytes at the top of a script are searched for an assignment such as
/// `DIR=$(dirname "$0")`.
const ASSIGNMENTS_BYTES: usize = 4000;

/// Finds the paths in `source[part]`. A word counts as a path if it has an [`Anchor`] such as `~/`,
/// a `/` or a file extension.
pub fn find(source: &str, part: Range<usize>) -> impl Iterator<Item = PathWord> {
    let mut rest = part;
    std::iter::from_fn(move || take_first(source, &mut rest))
}

/// Finds the first path in `whole[part]`, and shortens `part` to the text after that path.
pub fn take_first(whole: &str, part: &mut Range<usize>) -> Option<PathWord> {
    let (source, mut at) = (&whole[..part.end], part.start);
    while let Some(mark) =
        memchr::memchr3(b'/', b'.', b'$', &source.as_bytes()[at..]).map(|offset| at + offset)
    {
        // Most dots only end a sentence.
        if source[mark..].strip_prefix('.').is_some_and(|rest| !rest.starts_with(is_path_char)) {
            at = mark + 1;
            continue;
        }
        let (start, anchor, anchor_end) = if source[mark..].starts_with('$') {
            let (anchor, length) =
                variable(whole, &source[mark..text::floor_boundary(source, mark + LONGEST)]);
            (mark, anchor, mark + length)
        } else {
            let start = at + text::run_start(&source[at..], mark - at, is_path_char);
            let (start, anchor, anchor_end) = plain_start(source, start, mark);
            (start, Some(anchor), anchor_end)
        };
        // Skip a closing quote between a variable and the rest of the path, as in `"$HOME"/a.sh`.
        let slash = anchor_end + usize::from(source[anchor_end..].starts_with("\"/"));
        let path_start = if anchor == Some(Anchor::None) {
            start
        } else {
            slash + usize::from(source[slash..].starts_with('/'))
        };
        let has_path = anchor == Some(Anchor::None) || path_start > slash;
        at = if has_path { text::run_end(source, path_start, is_path_char) } else { anchor_end }
            .max(mark + 1);
        let end = if has_path {
            path_start + trimmed(&source[path_start..at.max(path_start)]).len()
        } else {
            anchor_end
        };

        // The word is not a path if it is only the tail of a URL, wildcard, placeholder or unknown
        // variable, such as `/a.md` in `<dir>/a.md`.
        let is_continuation = source[..start].ends_with(['*', '}', ']', '\\', '%'])
            || anchor == Some(Anchor::Root)
                && source[..start].ends_with([':', '>', '<', ')', '"'])
                && !source[..start].ends_with(" \"");
        if let Some(anchor) = anchor.filter(|anchor| {
            !is_continuation
                && end - start < LONGEST
                && is_path(*anchor, &source[path_start.min(end)..end])
        }) {
            let rest = &source[end..];
            let is_whole = !(rest.starts_with(['$', '<', '{', '*', '['])
                && !rest.starts_with("** ")
                || rest.starts_with("\\ ")
                || rest.starts_with("..."));
            part.start = at;
            return Some(PathWord {
                span: start..end,
                anchor,
                path_start: path_start.min(end),
                is_whole,
            });
        }
    }
    None
}

/// Finds imports such as `@Makefile`, which have no `/` or extension, so that only the `@` shows
/// that they are paths.
pub fn bare_imports(source: &str) -> impl Iterator<Item = PathWord> {
    let names = source
        .match_indices('@')
        .map(|(at, _)| trimmed(&source[at + 1..text::run_end(source, at + 1, is_path_char)]));
    names.filter(|name| !name.is_empty() && !is_path(Anchor::None, name)).map(|name| {
        let span = text::span_of(source, name);
        PathWord { path_start: span.start, span, anchor: Anchor::None, is_whole: true }
    })
}

fn is_path_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '/' | '.' | '_' | '-' | '+')
}

/// For a path that does not start with a variable, returns (start, anchor, end of the anchor).
/// `start` is where the sequence of path characters begins, and `mark` is its first `/` or `.`.
fn plain_start(source: &str, start: usize, mark: usize) -> (usize, Anchor, usize) {
    // Chinese has no spaces between words, so a Chinese word directly before the path looks like
    // part of the path. Skip that word.
    let ascii_start = start + text::run_start(&source[start..], mark - start, |c| c.is_ascii());
    let starts_path =
        ascii_start < mark || source[mark..].starts_with('.') && is_dot_folder(&source[mark..]);
    let start = if starts_path { ascii_start } else { start };
    match source[start..].starts_with('/') {
        true if source[..start].ends_with('~') => (start - 1, Anchor::Tilde, start),
        true => (start, Anchor::Root, start),
        false => (start, Anchor::None, start),
    }
}

/// Whether `text`, which starts with a dot, starts with a folder such as `./`, `../` or `.claude/`.
fn is_dot_folder(text: &str) -> bool {
    text[text::run_end(text, 0, |c| c.is_ascii_alphanumeric() || c == '.')..].starts_with('/')
}

/// Removes trailing text that is not part of the path: a sentence's final period, or Chinese text
/// that directly follows the file extension.
fn trimmed(path: &str) -> &str {
    let last_dot = last_dot(path);
    let path =
        &path[..last_dot.map_or(path.len(), |dot| text::run_end(path, dot, |c| c.is_ascii()))];
    if path == "." || path.ends_with("/..") || path == ".." {
        path
    } else {
        path.trim_end_matches('.')
    }
}

/// The offset of the last dot in the last name of `path`.
pub fn last_dot(path: &str) -> Option<usize> {
    let mark = path.bytes().rposition(|byte| byte == b'.' || byte == b'/')?;
    path[mark..].starts_with('.').then_some(mark)
}

fn is_path(anchor: Anchor, path: &str) -> bool {
    let has_ending = |dot: usize| {
        let ending = &path[dot + 1..];
        dot > 0
            && (2..=5).contains(&ending.len())
            && ending.starts_with(|c: char| c.is_ascii_alphabetic())
    };
    match anchor {
        Anchor::None => last_dot(path).is_some_and(has_ending) || path.contains('/'),
        // A single name after a slash, such as `/deploy`, is a slash command and not a path.
        Anchor::Root => path.contains('/') && !path.starts_with('/'),
        Anchor::Unknown => !path.is_empty(),
        _ => true,
    }
}

/// Parses the variable or `$(…)` at the start of `text`, and returns its anchor (if it is one) and
/// its length. `source` is the whole file, which is searched for an assignment to the variable.
fn variable(source: &str, text: &str) -> (Option<Anchor>, usize) {
    if text.starts_with("$(") {
        let Some(length) = words::balanced_length(&text[1..]) else { return (None, 1) };
        let command = &text[2..length];
        return match command {
            _ if command == "pwd" || command.starts_with("git rev-parse --show-toplevel") => {
                (Some(Anchor::WorkingFolder), length + 1)
            }
            _ if gives_script_folder(command) => (Some(Anchor::ScriptFolder), length + 1),
            _ => (None, 1),
        };
    }
    if let Some(own) = ["${0%/*}", "${BASH_SOURCE%/*}", "${BASH_SOURCE[0]%/*}"]
        .iter()
        .find(|own| text.starts_with(**own))
    {
        return (Some(Anchor::ScriptFolder), own.len());
    }
    let start = if text[1..].starts_with(['{', '<']) { 2 } else { 1 };
    let end = text::run_end(text, start, |c| c.is_ascii_alphanumeric() || c == '_');
    let (spelling, length) = match (&text[1..start], &text[end..]) {
        ("", _) => (VariableSpelling::Bare, end),
        ("{", rest) if rest.starts_with('}') => (VariableSpelling::Braces, end + 1),
        ("<", rest) if rest.starts_with('>') => (VariableSpelling::Angles, end + 1),
        ("{", rest) if rest.starts_with(":-") && rest.contains('}') => {
            (VariableSpelling::WithDefault, end + rest.find('}').unwrap_or_default() + 1)
        }
        _ => return (None, 1),
    };
    let name = &text[start..end];
    let is_script_folder = || {
        let top = &source[..text::floor_boundary(source, ASSIGNMENTS_BYTES)];
        let assignment = || top.split_once(&format!("{name}="))?.1.lines().next();
        text[length..].trim_start_matches('"').starts_with("/..")
            && assignment().is_some_and(gives_script_folder)
    };
    let anchor = match Variable::ALL.into_iter().find(|variable| variable.name() == name) {
        Some(variable) => Some(Anchor::Variable(variable, spelling)),
        None if name == "PWD" => Some(Anchor::WorkingFolder),
        None if is_script_folder() => Some(Anchor::ScriptFolder),
        None => (!name.is_empty()).then_some(Anchor::Unknown),
    };
    (anchor, length)
}

fn gives_script_folder(command: &str) -> bool {
    command.matches("dirname").count() == 1
        && ["$0", "BASH_SOURCE"].iter().any(|own| command.contains(own))
        && !command.contains("..")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(source: &str) -> Vec<&str> {
        find(source, 0..source.len()).map(|word| &source[word.span]).collect()
    }

    #[test]
    fn paths_are_found_with_their_anchors() {
        let source = r#"Read ab.md. sh "${CLAUDE_SKILL_DIR}"/b.sh ~/c/d $HOME/e "$(dirname "$0")/../f" 运行scripts/g.py即可"#;
        let expected = [
            "ab.md",
            "${CLAUDE_SKILL_DIR}\"/b.sh",
            "~/c/d",
            "$HOME/e",
            "$(dirname \"$0\")/../f",
            "scripts/g.py",
        ];
        assert_eq!(found(source), expected);
    }

    #[test]
    fn urls_slash_commands_and_placeholders_are_no_paths() {
        assert_eq!(
            found("https://a.test/b/c.md /deploy $OUT <dir>/a.md **/*.md v1.2 e.g. done."),
            [""; 0]
        );
    }
}
