//! Finds the parts of a SKILL.md that would stop working if moved to another file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::headings::mentions;
use crate::base::text;
use crate::files::Tree;
use crate::skill::dollars::{self, Meaning, Surroundings};
use crate::syntax::body::{self, Placeholder, PlaceholderKind};
use crate::syntax::code::Code;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::outline::{Block, BlockKind, Outline};

/// The languages of code blocks in which an `@` starts a decorator, an event or a variable.
const WITH_AT_SIGNS: &str =
    "python py typescript ts tsx javascript js jsx java kotlin swift vue html razor ruby erb";

/// The byte ranges of text that Claude Code acts on only in SKILL.md, in file order: arguments,
/// escaped arguments, shell injections (!`command`), `${CLAUDE_...}` variables and `@file`
/// mentions.
pub fn body_only(
    tree: Tree,
    source: &str,
    frontmatter: &Frontmatter,
    project: &Path,
) -> Vec<Range<usize>> {
    let from = frontmatter.body_start;
    let code = Code::find(source, from);
    let arguments = arguments(source, frontmatter, &code).into_iter();
    let injections = body::injections(source, from).into_iter().map(|injection| injection.span);
    let starts = |mark: &'static str| {
        source[from..].match_indices(mark).map(move |(offset, _)| from + offset)
    };
    let variables = starts("${CLAUDE_").map(|at| {
        let end = text::run_end(source, at + 2, |c| c.is_ascii_uppercase() || c == '_');
        at..end + usize::from(source[end..].starts_with('}'))
    });
    let files = starts("@")
        .filter(|at| source[..*at].chars().next_back().is_none_or(char::is_whitespace))
        .map(|at| at..text::run_end(source, at, |c| !c.is_whitespace()))
        .filter(|span| {
            let language = code.fence_at(span.start).map(|fence| fence.language);
            is_file(tree, &source[span.start + 1..span.end], language, project)
        });
    let mut found: Vec<_> = arguments.chain(injections).chain(variables).chain(files).collect();
    found.sort_by_key(|span| span.start);
    found.dedup_by(|next, last| {
        let overlaps = next.start < last.end;
        last.end = if overlaps { last.end.max(next.end) } else { last.end };
        overlaps
    });
    found
}

/// The byte ranges of the placeholders for the skill's arguments. A `$1` that is plainly a price or
/// a part of some code is left out: a reference file keeps it as the author meant it. That is a
/// guess, so in a skill that may take numbered arguments, `$0` to `$9` always count. `$10` and
/// above never do.
///
/// An escaped `\$1` counts. Claude Code removes the backslash in SKILL.md, but would not in another
/// file.
fn arguments(source: &str, frontmatter: &Frontmatter, code: &Code) -> Vec<Range<usize>> {
    let (from, unescaped) = (frontmatter.body_start, source.replace("\\$", " $"));
    let (declared, has_hint) =
        (frontmatter.arguments(), frontmatter.get("argument-hint").is_some());
    // An injection stays in SKILL.md whatever its placeholders mean.
    let surroundings = Surroundings { text: source, code, has_hint, is_injected: false };
    let all = body::placeholders(&unescaped, from, &declared);
    let may_be_an_argument = |placeholder: &Placeholder| match placeholder.kind {
        _ if all.len() > dollars::MAX_DOLLARS => true,
        PlaceholderKind::Short(_) if is_closure_parameter(source, code, placeholder) => false,
        PlaceholderKind::Short(0) => true,
        PlaceholderKind::Short(10..) => false,
        _ => !matches!(dollars::meaning(&surroundings, placeholder), Meaning::Other(_)),
    };
    let is_numbered = |placeholder: &Placeholder| {
        matches!(placeholder.kind, PlaceholderKind::Short(..10) | PlaceholderKind::Indexed(_))
    };
    let takes_numbered = has_hint
        || !declared.is_empty()
        || all.iter().filter(|one| is_numbered(one)).any(may_be_an_argument);
    let is_argument = |placeholder: &Placeholder| {
        takes_numbered && is_numbered(placeholder) || may_be_an_argument(placeholder)
    };
    let kept = all.iter().filter_map(|placeholder| {
        let Range { start, end } = placeholder.span;
        let is_escaped = source[..start].ends_with('\\');
        (is_escaped || is_argument(placeholder)).then(|| start - usize::from(is_escaped)..end)
    });
    kept.collect()
}

/// Whether `placeholder` is the parameter of a Swift closure, as in `map { $0.id }`.
fn is_closure_parameter(source: &str, code: &Code, placeholder: &Placeholder) -> bool {
    let start = placeholder.span.start;
    let Some(fence) = code.fence_at(start).filter(|fence| fence.language == "swift") else {
        return false;
    };
    let (above, before) =
        (&source[fence.span.start..start], &source[text::line_near(source, start).start..start]);
    let is_in_braces = above.rfind(['{', '}']).is_some_and(|at| above[at..].starts_with('{'));
    let is_in_a_string = before.matches('"').count() % 2 == 1 && !before.ends_with("\\(");
    is_in_braces && !is_in_a_string && !before.contains("//")
}

/// Whether `word`, the text after an `@`, could be a file path. `@param`, `@scope/package` and
/// `@app.get("/")` are not paths. In a code block, which has a `language`, neither are
/// `@scope/package@1.x` and Python's `@pytest.fixture`.
fn is_file(tree: Tree, word: &str, language: Option<&str>, project: &Path) -> bool {
    let path = word
        .split('#')
        .next()
        .unwrap_or(word)
        .trim_end_matches(|c: char| !c.is_alphanumeric() && c != '/');
    let has_at_signs = WITH_AT_SIGNS.split(' ').any(|known| Some(known) == language);
    let is_syntax = has_at_signs && !path.contains('/') && !path.ends_with(".md");
    let ends_in_a_version = path.rsplit_once('.').is_some_and(|(start, end)| {
        start.ends_with(char::is_numeric) && (end == "x" || end.chars().all(char::is_numeric))
    });
    let is_package = language.is_some() && ends_in_a_version;
    let looks_like_one = path.contains('.') && !is_syntax && !is_package
        || path.starts_with(['~', '/', '"'])
        || path.ends_with('/');
    !path.is_empty() && (looks_like_one && !path.contains('(') || tree.exists(&project.join(path)))
}

/// The byte ranges of generated blocks, which a program writes between marker comments. Moving such
/// a block is pointless, because the program would write it into SKILL.md again.
pub fn generated(source: &str, outline: &Outline) -> Vec<Range<usize>> {
    let (mut blocks, mut open) = (vec![], None);
    let comments = source
        .match_indices("<!--")
        .map(|(start, _)| start)
        .filter(|start| !outline.is_code(*start));
    for start in comments {
        let line = text::line_near(source, start);
        let comment = source[start..line.end.max(start)].split("-->").next().unwrap_or_default();
        if let Some((opening, _)) =
            open.filter(|_| mentions(comment, "end|stop|off") || comment.contains("<!-- /"))
        {
            blocks.push(opening..line.end);
            open = None;
        } else if mentions(comment, "generated|autogenerated|do not edit|managed") {
            open = open.filter(|(_, is_certain)| *is_certain).or(Some((start, true)));
        } else if mentions(comment, "begin|start") {
            open = open.or(Some((start, false)));
        }
    }
    // If a "generated" marker has no end marker, the rest of the file counts as generated.
    blocks.extend(
        open.filter(|(_, is_certain)| *is_certain).map(|(opening, _)| opening..source.len()),
    );
    blocks
}

/// The byte ranges that a pair of tags on lines of their own wraps, such as `<rules>` and
/// `</rules>`. Each range ends where the closing tag's line starts, and the ranges are sorted by
/// their ends.
pub fn wrappers(source: &str, outline: &Outline) -> Vec<Range<usize>> {
    let (mut open, mut wrappers) = (BTreeMap::new(), vec![]);
    let is_tag = |(start, line): &(usize, &str)| {
        line.starts_with('<') && line.trim_end().ends_with('>') && !outline.is_code(*start)
    };
    for (start, line) in text::lines(source).filter(is_tag) {
        match Vec::from_iter(tags(line))[..] {
            [(name, 1)] => _ = open.insert(name, start),
            [(name, _)] => wrappers.extend(open.remove(name).map(|opening| opening..start)),
            _ => {}
        }
    }
    wrappers
}

/// The name of each HTML tag in `text`, with 1 for an opening tag and -1 for a closing tag.
pub fn tags(text: &str) -> impl Iterator<Item = (&str, i64)> {
    text.split('<').skip(1).map(|rest| {
        let (rest, step) = rest.strip_prefix('/').map_or((rest, 1), |rest| (rest, -1));
        (&rest[..text::run_end(rest, 0, |c| c != '>' && !c.is_whitespace())], step)
    })
}

/// Whether `block` is a one-line comment about the heading below it, such as `<!-- role: emit -->`. A
/// comment that ends something belongs to the text above.
pub fn labels_a_heading(source: &str, block: &Block) -> bool {
    let comment = source[block.span.clone()].trim_end();
    let Some(words) = comment.strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->")) else {
        return false;
    };
    source[block.span.end..].trim_start().starts_with('#')
        && !words.contains('\n')
        && !words.trim_start().starts_with('/')
        && !mentions(words, "end|stop|enable")
}

/// The start of the file's footer: a few lines of text below the only horizontal rule of the last
/// section, or a last paragraph that starts with "Remember" or "This skill provides". A footer is
/// about the whole skill, and is not a part of that section.
pub fn footer(source: &str, outline: &Outline) -> Option<usize> {
    const MOST_LINES: usize = 10;
    static REMARK: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"^\**(?:Remember[:,* ]|This (?:\S+ ){0,4}(?:skill|system|approach|guide) (?:provides|ensures) )";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let remark = outline.blocks.last().filter(|last| {
        last.kind == BlockKind::Paragraph && REMARK.is_match(&source[last.span.clone()])
    });
    let mut last_section =
        outline.blocks.iter().rev().take_while(|block| block.kind != BlockKind::Heading);
    let above_text =
        last_section.find(|block| !matches!(block.kind, BlockKind::Paragraph | BlockKind::List));
    let rule = above_text.filter(|rule| {
        rule.kind == BlockKind::Rule
            && last_section.all(|block| block.kind != BlockKind::Rule)
            && source[rule.span.end..].trim().lines().count() <= MOST_LINES
    });
    rule.or(remark).map(|block| block.span.start)
}
