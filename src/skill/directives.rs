//! Finds the directives in a skill: sentences that forbid or demand something, such as "Never push
//! to main."
//!
//! When we move text from a SKILL.md into a reference file, we keep its directives in the SKILL.md,
//! so that the model always sees them. The model may never open a reference file, and after
//! compacting a conversation Claude Code reloads only the SKILL.md.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::text;
use crate::syntax::outline::{Block, BlockKind, Outline};

/// If a paragraph, list or table of at most this many lines contains a directive (such as "Never
/// push"), the whole block is selected. From a longer block, only the directives are selected.
const SHORT_LINES: usize = 6;

/// A regex for emphatic prohibitions, such as "NEVER". Only these count inside a code block, where
/// a lower-case "don't" is probably just part of the sample code.
const EMPHATIC: &str = r"(?-u:\b(?:NEVER|MUST[\s*]+NOT|DO[\s*]+NOT)\b|\bSTOP:)|严禁|嚴禁|不得";
/// A regex for prohibitions in languages other than English, Chinese and Japanese.
const FORBIDDING_ELSEWHERE: &str = r"(?x)
    (?-u:\b(?:NUNCA|JAMAIS|NIEMALS|NOOIT|ASLA|VIETATO|VERBOTEN|INTERDIT|PROHIBIDO|PROIBIDO)\b)
  | (?:^|[.:;!*>-])\ *(?:Nunca|Jamais|Niemals|Nooit|Asla|Никогда|Ніколи)\x20
  | [Nn]e\ jamais | NE\ PAS | NÃO\ | [Nn]ão\ deve | [Nn]o\ debes? | darf\ nicht | darfst\ nicht
  | НИКОГДА | НІКОЛИ | НЕЛЬЗЯ | [Нн]ельзя | ЗАПРЕЩ | [Зз]апрещ | 금지 | 절대\  | 하지\ 마";
/// A regex for ordinary prohibitions. Lower-case "never" and "do not" match only at the start of a
/// clause, so that "Old browsers do not support it" is not a prohibition.
const FORBIDDING: &str = r"(?x)
    (?-u:\b(?:DON'T|FORBIDDEN|PROHIBITED)\b)
  | (?:^|[^0-9A-Za-z\ ]|(?i-u:\b(?:and|but|so|then|please|should|must|will|you)\s))[^0-9A-Za-z]*
    (?:(?i-u:(?:never|do[\s*]+not)\b)|(?i-u:don)['’](?i-u:t))
  | (?i-u:\b(?:(?:must|shall|should)[\s*]+not|mustn't|under\s+no\s+circumstances)\b)
  | (?i-u:\b(?:is|are)\s+(?:strictly\s+)?(?:forbidden|prohibited|not\s+allowed)\b)
  | 禁止|切勿|请勿|請勿|不要|不准|不允许|不允許|[绝絕][对對]?不|てはいけ|てはなら|ないこと|ないでくだ";
/// A regex for demands, such as "You MUST run the tests". Words such as "CRITICAL" match only at
/// the start of a sentence, and not in a list of values such as "(CRITICAL, HIGH)". "Must Have" is
/// the name of a priority. A whole sentence in bold is a demand too.
const DEMANDING: &str = r"(?x)
    (?-u:\b(?:MUST|ALWAYS|MANDATORY)\b)
  | (?:^|[.!:;]\s)[^A-Za-z]*(?:(?-u:(?:CRITICAL|IMPORTANT|STOP|Always)\b)|Must(?:$|[*:]|\s[^H]))
  | ^[^A-Za-z]*(?i-u:(?:critical|important)(?:\s\w+)?\**:)
  | ^[^A-Za-z]*(?:[A-Z]+\ )?(?-u:WARNING\b)
  | ^(?:Every\ [A-Za-z]+\ (?:must|should)|At\ any\ (?:point|time),)\x20
  | ^\*\*(?:Avoid\s|[^*:]{40,}\.\*\*)
  | (?i-u:\b(?:you|we)\s+must\b|\bmust\s+(?:always|include|follow|pass|run)\b)
  | 必须|必須|务必|務必|必ず(?:[^し]|し[^も])|[すせ]ること(?:$|[。*\s])|^[^\w]*(?:注意|重要)\**[:：]";

static FORBIDS_EMPHATICALLY: LazyLock<Regex> = LazyLock::new(|| compile(EMPHATIC));
static FORBIDS: LazyLock<Regex> =
    LazyLock::new(|| compile(&format!("(?:{FORBIDDING})|(?:{FORBIDDING_ELSEWHERE})")));
static DEMANDS: LazyLock<Regex> = LazyLock::new(|| compile(DEMANDING));

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Selects which kinds of directive (a sentence that forbids or demands something) to look for.
#[derive(Clone, Copy, PartialEq)]
pub enum Directives {
    /// Only prohibitions, such as "Never push to main."
    Prohibitions,
    /// Prohibitions, and also demands such as "You MUST run the tests."
    All,
}

/// What to return when one item of a short list forbids or demands something: the whole list, or
/// just that item.
#[derive(Clone, Copy, PartialEq)]
enum ShortLists {
    Whole,
    ByItem,
}

/// Finds the prohibitions in `span`, like [`Directives::passages`]. If a list item forbids
/// something, only that item is returned, and not the rest of the list.
pub fn prohibitions_alone(
    source: &str,
    outline: &Outline,
    span: &Range<usize>,
) -> Vec<Range<usize>> {
    Directives::Prohibitions.passages_with(ShortLists::ByItem, source, outline, span)
}

/// Whether the heading `title` introduces a list of forbidden things, as "Anti-patterns" does. The
/// lines under such a heading need not contain "never" or "do not" themselves.
pub fn heads_prohibitions(title: &str) -> bool {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        compile(r"(?i)don['’]?ts|(?-u:\b(?:not to|forbidden|prohibited|anti[ -]?patterns|avoid)\b)")
    });
    Directives::Prohibitions.are_in(title) || HEADING.is_match(title)
}

impl Directives {
    pub fn are_in(self, prose: &str) -> bool {
        FORBIDS_EMPHATICALLY.is_match(prose)
            || FORBIDS.is_match(prose)
            || self == Self::All && DEMANDS.is_match(prose)
    }

    /// Returns the ranges of the lines in `span` that contain a directive, in order. Each range
    /// includes the context that a reader needs: the subheading above the directive, the line that
    /// introduces its list, and any list that the directive introduces.
    pub fn passages(
        self,
        source: &str,
        outline: &Outline,
        span: &Range<usize>,
    ) -> Vec<Range<usize>> {
        self.passages_with(ShortLists::Whole, source, outline, span)
    }

    fn passages_with(
        self,
        lists: ShortLists,
        source: &str,
        outline: &Outline,
        span: &Range<usize>,
    ) -> Vec<Range<usize>> {
        let blocks = outline.blocks_in(span);
        let (mut passages, mut subheading) = (vec![], None);
        for (position, block) in blocks.iter().enumerate() {
            if block.kind == BlockKind::Heading {
                subheading = Some(block);
                continue;
            }
            let parts = self.parts_of(lists, source, outline, block);
            if parts.is_empty() {
                continue;
            }
            let lead_in = blocks[..position].last().filter(|earlier| introduces(source, earlier));
            let lead_in = lead_in.filter(|_| block.kind != BlockKind::Paragraph);
            let introduced =
                blocks.get(position + 1).filter(|next| next.kind != BlockKind::Heading);
            let introduced = introduced.filter(|_| introduces(source, block));
            passages.extend(
                subheading.take().into_iter().chain(lead_in).map(|block| block.lines(source)),
            );
            passages.extend(parts);
            passages.extend(introduced.map(|block| block.lines(source)));
        }
        joined(source, passages)
    }

    /// Whether `span` is largely directives: at least three of its statements, and at least a third
    /// of them, forbid or demand something.
    pub fn dominate(self, source: &str, outline: &Outline, span: &Range<usize>) -> bool {
        let is_prose =
            |block: &&Block| matches!(block.kind, BlockKind::Paragraph | BlockKind::List);
        let prose = outline.blocks_in(span).iter().filter(is_prose);
        let statements = Vec::from_iter(prose.flat_map(|block| statements(source, outline, block)));
        let directives = statements
            .iter()
            .filter(|statement| self.are_in(&source[(*statement).clone()]))
            .count();
        directives >= 3 && directives * 3 >= statements.len()
    }

    fn parts_of(
        self,
        lists: ShortLists,
        source: &str,
        outline: &Outline,
        block: &Block,
    ) -> Vec<Range<usize>> {
        let wanted = if is_scale(source, block) { Self::Prohibitions } else { self };
        let has_directive = |span: &Range<usize>| {
            let is_in_prose = |(offset, line): (usize, &str)| {
                let start = span.start + offset + line.len() - line.trim_start().len();
                let is_in_fence =
                    outline.is_code(start) && outline.is_code(span.start + offset + line.len());
                !is_in_fence && wanted.are_in(line) && !is_said_by_the_user(line)
            };
            let passage = &source[span.clone()];
            FORBIDS_EMPHATICALLY.is_match(passage) || text::lines(passage).any(is_in_prose)
        };
        let whole = block.lines(source);
        match block.kind {
            BlockKind::Code => {
                let code = &source[whole.clone()];
                let is_order = self == Self::All && code.lines().any(is_an_order_in_code);
                Vec::from_iter((is_order || FORBIDS_EMPHATICALLY.is_match(code)).then_some(whole))
            }
            _ if !has_directive(&whole) => vec![],
            // In a table, only emphatic words such as "NEVER" count. A lower-case "never" in a cell
            // usually describes something and does not forbid it.
            BlockKind::Table if !FORBIDS_EMPHATICALLY.is_match(&source[whole.clone()]) => vec![],
            BlockKind::List if lists == ShortLists::ByItem => {
                statements(source, outline, block).into_iter().filter(has_directive).collect()
            }
            // If a short list, table or paragraph contains a directive, return all of it. The
            // directive could be misunderstood without the lines around it.
            _ if source[whole.clone()].lines().count() <= SHORT_LINES => vec![whole],
            BlockKind::Table => {
                let header =
                    whole.start..text::next_line(source, text::next_line(source, whole.start));
                let rows = line_spans(source, header.end..whole.end).filter(has_directive);
                [header].into_iter().chain(rows).collect()
            }
            BlockKind::Paragraph | BlockKind::List => {
                statements(source, outline, block).into_iter().filter(has_directive).collect()
            }
            _ => vec![whole],
        }
    }
}

/// Whether a `line` of a code block is meant for the model. A comment such as `// Always show the
/// recipient before signing` is, and so is a line that starts with "RULE:".
fn is_an_order_in_code(line: &str) -> bool {
    let comment = ["// ", "# "].iter().find_map(|mark| line.trim_start().strip_prefix(mark));
    let sentence = comment.filter(|text| text.split(' ').count() >= 4);
    sentence.is_some_and(|text| text.starts_with("Always ") || text.starts_with("Never "))
        || line.trim_start().starts_with("RULE:")
}

/// Whether `block` lists the grades of a scale. There "Critical:" is one grade, and no demand.
fn is_scale(source: &str, block: &Block) -> bool {
    let has_grade = |grades: &[&str]| {
        source[block.span.clone()].lines().any(|line| {
            let mut words =
                line.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
            words.next().is_some_and(|word| grades.contains(&&*word.to_lowercase()))
        })
    };
    block.kind == BlockKind::List
        && has_grade(&["critical"])
        && has_grade(&["high", "medium", "low", "major", "minor"])
        && !["MUST", "ALWAYS"].iter().any(|word| source[block.span.clone()].contains(word))
}

/// Whether `line` is the user's turn in a sample conversation, which tells the model nothing.
fn is_said_by_the_user(line: &str) -> bool {
    let turn = line.trim_start_matches(['*', '>', ' ']).strip_prefix("User");
    turn.is_some_and(|turn| turn.trim_start_matches(['*', ':', ' ']).starts_with(['"', '“']))
        && line.trim_end().ends_with(['"', '”'])
}

/// Splits `block` into statements: the items of a list, or the sentences of a long paragraph. Any
/// other block is one statement. Splits fall only at line breaks.
fn statements(source: &str, outline: &Outline, block: &Block) -> Vec<Range<usize>> {
    let whole = block.lines(source);
    let is_long = source[whole.clone()].lines().count() > SHORT_LINES;
    let starts_statement = |line: &Range<usize>| match block.kind {
        BlockKind::List => {
            source[line.clone()].starts_with(|c: char| c.is_ascii_digit() || "-*+".contains(c))
                && !outline.is_code(line.start)
        }
        _ => {
            is_long
                && source[..line.start]
                    .trim_end()
                    .trim_end_matches('*')
                    .ends_with(['.', '!', '?', '。', '！'])
        }
    };
    let later_starts =
        line_spans(source, whole.clone()).skip(1).filter(starts_statement).map(|line| line.start);
    let bounds = Vec::from_iter([whole.start].into_iter().chain(later_starts).chain([whole.end]));
    bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

fn line_spans(source: &str, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let starts = text::lines(&source[span.clone()]).map(move |(offset, _)| span.start + offset);
    starts.map(|start| start..text::next_line(source, start))
}

/// Whether `block` is a short paragraph that introduces the next block, such as "Never run these:"
/// or "**Don'ts**".
pub fn introduces(source: &str, block: &Block) -> bool {
    let paragraph = &source[block.span.clone()];
    let is_label = paragraph.starts_with("**")
        && paragraph.matches("**").count() == 2
        && paragraph.ends_with("**");
    let is_sentence = paragraph.trim_end_matches('*').ends_with(['.', '!', '。']);
    block.kind == BlockKind::Paragraph
        && paragraph.lines().count() <= SHORT_LINES
        && (paragraph.trim_end_matches('*').ends_with([':', '：']) || is_label && !is_sentence)
}

/// Sorts `spans`, and merges the spans that overlap or have only white space between them.
pub fn joined(source: &str, mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, last| {
        let touches = source[last.end.min(next.start)..next.start].trim().is_empty();
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prohibition_is_told_from_a_description() {
        for line in [
            "NEVER push.",
            "Merge it, and never push.",
            "- **Do not** skip it",
            "It must not block.",
            "❌ Don’t guess",
            "严禁直接推送",
            "不要跳过测试",
        ] {
            assert!(Directives::Prohibitions.are_in(line), "{line}");
        }
        for line in [
            "Old browsers do not support it.",
            "The promise never resolves.",
            "You MUST test.",
            "whenever",
        ] {
            assert!(!Directives::Prohibitions.are_in(line), "{line}");
        }
        for line in [
            "You MUST test.",
            "Always run the tests.",
            "**Critical constraints:**",
            "It must include a date.",
            "Every plan should end with a list of files:",
            "At any point, stop if the user says so.",
            "> **SECURITY WARNING**: these scripts share your keys",
        ] {
            assert!(Directives::All.are_in(line), "{line}");
        }
        assert!(!Directives::All.are_in("- Use Severity for bugs (CRITICAL, HIGH)"));
    }

    #[test]
    fn a_grade_a_priority_and_a_users_words_are_no_directives() {
        for (source, found) in [
            ("- **Critical**: fix it today\n- **Low**: fix it later\n", 0),
            ("- **Critical**: back up first\n- Then deploy\n", 1),
            ("- **Critical**: never ship it\n- **Low**: fix it later\n", 1),
            ("- **Must Have**: the release needs it\n", 0),
            ("- Must have tests\n", 1),
            ("**User:** \"I want to start but don't know how\"\n", 0),
        ] {
            let outline = Outline::parse(source, 0);
            let passages = Directives::All.passages(source, &outline, &(0..source.len()));
            assert_eq!(passages.len(), found, "{source}");
        }
    }

    #[test]
    fn a_passage_brings_its_context() {
        let source = "Intro.\n\n### Push\n\nIf it fails:\n\n- Retry.\n- Never force it,\n  even once.\n\nMore.\n\n\
                      Do not run:\n\n```sh\nrm x\n```\n\n```js\n// don't do this\n```\n";
        let passages = Directives::Prohibitions.passages(
            source,
            &Outline::parse(source, 0),
            &(0..source.len()),
        );
        let expected = [
            "### Push\n\nIf it fails:\n\n- Retry.\n- Never force it,\n  even once.\n",
            "Do not run:\n\n```sh\nrm x\n```\n",
        ];
        assert_eq!(Vec::from_iter(passages.into_iter().map(|span| &source[span])), expected);
    }
}
