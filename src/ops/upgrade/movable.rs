//! Which sections of a page may leave it, and which of those are long reference material.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::path::Path;

use serde::Serialize;

use crate::base::text;
use crate::files::Tree;
use crate::skill::section;
use crate::skill::section::Section;
use crate::syntax::body;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::outline::{BlockKind, Outline};

/// A section of more lines than this is long.
const LONG: usize = 50;
/// So is one of a series, such as "Case 3", that has more than this.
const LONG_IN_SERIES: usize = 20;
/// A bulleted list of this many lines is a catalogue.
const LONG_LIST: usize = 20;
/// The fewest like headings that make a series.
const SERIES: usize = 3;

/// Words of a numbered series whose parts are done in turn, or all apply.
#[rustfmt::skip]
const IN_TURN: &[&str] = &[
    "task", "part", "round", "pass", "gate", "wave", "rule", "check", "action", "fase", "etapa", "parte", "teil", "partie",
    "adım", "krok", "stap", "bước", "этап", "階段", "任务", "任務", "規則", "フェーズ", "手順", "第",
];
const ORDERS: &[&str] =
    &["NEVER", "MUST", "ALWAYS", "MANDATORY", "Run this", "Do not ", "- [ ]", "必须", "必須", "禁止", "不得"];

/// Words of a heading over what applies on every use. They outweigh those of a [`Topic`].
#[rustfmt::skip]
const BINDING: &[&str] = &[
    "principle", "principles", "rules", "law", "requirements", "constraints", "guidelines", "checklist", "core", "must",
    "always", "never", "critical", "important", "mandatory", "required", "safety", "security", "output", "report",
    "instructions", "steps", "task", "behavior", "behaviors", "usage", "quick start", "quick reference",
    "forbidden", "prohibited", "禁止", "run", "mistakes", "pitfalls", "anti patterns", "best practices", "原则", "规则", "要求", "必须", "输出", "安全",
    "原則", "規則", "必須", "輸出", "rule", "guardrails", "gotchas", "boundaries",
];

#[rustfmt::skip]
const TOPICS: [(Topic, &[&str]); 3] = [
    (Topic::Trouble, &["troubleshooting", "faq", "common issues", "common errors", "常见问题", "故障", "トラブル"]),
    (Topic::Examples, &["example", "examples", "samples", "recipes", "示例", "範例", "範本", "范例", "案例", "例子", "예시", "ejemplos", "exemples", "beispiele"]),
    (Topic::Lookup, &[
        "reference", "appendix", "glossary", "api", "schema", "fields", "options", "types", "formats", "patterns",
        "templates", "configuration", "view", "cheat sheet", "changelog", "advanced", "参考", "參考", "附录", "术语",
        "配置", "リファレンス", "참조", "referencia", "référence", "referenz", "справочник",
    ]),
];

/// The kind of text that moves, which decides when the model is told to read it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Trouble,
    Examples,
    Lookup,
    Step,
    /// It applies on every use.
    Always,
    /// It checks the result.
    Finish,
}

/// Text that leaves the page.
pub struct Cut {
    /// The position of its heading.
    pub index: usize,
    /// From the heading on. It may stop short of the subheadings.
    pub span: Range<usize>,
    /// The lines in it that stay, in order.
    pub stays: Vec<Range<usize>>,
    pub topic: Topic,
}

/// Why a section stays in the page.
#[derive(Clone, Debug, PartialEq)]
pub enum Pin {
    Title,
    Essential(Section),
    Holds(Section),
    /// Text that the client acts on in the body, and not in other files.
    BodyOnly(String),
    Unclosed,
    /// The only one that the user can overrule.
    NotReference,
}

/// A long section that stays.
pub struct Kept {
    /// The position of its heading.
    pub index: usize,
    pub title: String,
    pub lines: usize,
    pub pin: Pin,
}

/// A page whose sections are known by the position of their heading.
pub struct SectionedPage<'a> {
    pub source: &'a str,
    pub frontmatter: Frontmatter,
    pub outline: Outline,
    has_title: bool,
    /// For each heading, which of the six it is. An "Overview" deep inside a page that has its own is none of them.
    essential: Vec<Option<Section>>,
    /// For each heading, whether it is one of a numbered series.
    in_series: Vec<bool>,
    /// In order, and apart.
    body_only: Vec<Range<usize>>,
    /// The names of the tags that come in pairs, unlike `<br>` or `<your name>`.
    closed_tags: BTreeSet<&'a str>,
}

impl<'a> SectionedPage<'a> {
    /// `project` is where an `@file` is looked for.
    pub fn parse(tree: Tree, source: &'a str, project: &Path) -> Self {
        let frontmatter = Frontmatter::parse(source);
        let outline = Outline::parse(source, frontmatter.body_start);
        let has_title = section::has_title(&outline);
        let mut essential: Vec<_> = outline.headings.iter().map(|heading| Section::of(&heading.title)).collect();
        essential[..usize::from(has_title)].fill(None);
        let mut shallowest = BTreeMap::new();
        for (section, heading) in essential.iter().zip(&outline.headings) {
            let depth = shallowest.entry(*section).or_insert(heading.depth);
            *depth = heading.depth.min(*depth);
        }
        for (section, heading) in essential.iter_mut().zip(&outline.headings) {
            let is_aside = heading.depth > shallowest[section].max(2) && !section::is_step(&heading.title);
            section.take_if(|_| is_aside);
        }
        let body_only = body_only(tree, source, &frontmatter, project);
        let closed_tags = tags(source).filter(|it| it.1 < 0).map(|it| it.0).collect();
        let in_series = in_series(&outline);
        Self { source, frontmatter, outline, has_title, essential, in_series, body_only, closed_tags }
    }

    /// What would move: the heading and all under it, but for a rule that parts it from the next section.
    pub fn span(&self, index: usize) -> Range<usize> {
        self.trimmed(self.outline.section(self.source, index))
    }

    /// Like [`Self::span`], up to the first subheading.
    pub fn own_span(&self, index: usize) -> Range<usize> {
        let start =
            |index: usize| self.outline.headings.get(index).map_or(self.source.len(), |it| it.line_start(self.source));
        self.trimmed(start(index)..start(index + 1))
    }

    /// The cut that moves the whole section.
    pub fn cut(&self, index: usize) -> Cut {
        let topic = Topic::of(&self.outline.headings[index].title).unwrap_or(Topic::Lookup);
        Cut { index, span: self.span(index), stays: vec![], topic }
    }

    fn trimmed(&self, whole: Range<usize>) -> Range<usize> {
        let last = self.outline.blocks_in(&whole).last().filter(|block| block.kind == BlockKind::Rule);
        let end = last.map_or(whole.end, |rule| rule.span.start);
        whole.start..text::next_line(self.source, text::run_start(self.source, end, char::is_whitespace))
    }

    pub fn lines(&self, index: usize) -> usize {
        self.source[self.span(index)].lines().count()
    }

    /// Why the section cannot move, even when it is asked for by name.
    pub fn pin(&self, index: usize) -> Option<Pin> {
        let span = self.span(index);
        let inner = &self.essential[index + 1..][..self.outline.subheadings(index).len()];
        if index == 0 && self.has_title {
            Some(Pin::Title)
        } else if let Some(section) = self.essential[index] {
            Some(Pin::Essential(section))
        } else if let Some(section) = inner.iter().flatten().next() {
            Some(Pin::Holds(*section))
        } else if let Some(found) = self.body_only_in(&span).first() {
            let first_line = self.source[found.clone()].lines().next().unwrap_or_default();
            Some(Pin::BodyOnly(first_line.chars().take(30).collect()))
        } else {
            self.is_unclosed(&span).then_some(Pin::Unclosed)
        }
    }

    /// The first subsection that is one of the six, or a step, or has text that only works in the body.
    pub fn inner_pin(&self, index: usize) -> Option<usize> {
        let mut inner = index + 1..=index + self.outline.subheadings(index).len();
        inner.find(|it| self.essential[*it].is_some() || !self.body_only_in(&self.own_span(*it)).is_empty())
    }

    pub fn body_only_in(&self, span: &Range<usize>) -> &[Range<usize>] {
        let rest = &self.body_only[self.body_only.partition_point(|it| it.end <= span.start)..];
        &rest[..rest.partition_point(|it| it.start < span.end)]
    }

    /// Whether `span` holds just one end of a fence, a comment or a pair of tags.
    pub fn is_unclosed(&self, span: &Range<usize>) -> bool {
        span.contains(&self.outline.last_block) && self.outline.ends_open(self.source) || self.cuts_a_tag(span)
    }

    pub fn is_binding(&self, index: usize) -> bool {
        mentions(&self.outline.headings[index].title, BINDING)
    }

    pub fn is_step(&self, index: usize) -> bool {
        let title = &self.outline.headings[index].title;
        section::is_step(title) || title.starts_with(char::is_numeric)
    }

    /// The long reference sections that can move, and the other long ones, bar the six.
    pub fn long_references(&self) -> (Vec<usize>, Vec<Kept>) {
        let (mut movable, mut kept) = (vec![], vec![]);
        let (mut index, mut reported) = (usize::from(self.has_title), 0);
        while let Some(heading) = self.outline.headings.get(index) {
            let (lines, next) = (self.lines(index), index + 1 + self.outline.subheadings(index).len());
            let long = if self.in_series[index] { LONG_IN_SERIES } else { LONG };
            if lines <= long || self.essential[index].is_some() {
                index = next;
                continue;
            }
            let Some(pin) = self.pin(index).or_else(|| (!self.is_reference(index)).then_some(Pin::NotReference)) else {
                movable.push(std::mem::replace(&mut index, next));
                continue;
            };
            let is_off_limits = self.is_binding(index) || pin == Pin::Holds(Section::Process);
            if index >= reported && lines > LONG {
                kept.push(Kept { index, title: heading.title.clone(), lines, pin });
                reported = next;
            }
            index = if is_off_limits || self.has_steps(index) { next } else { index + 1 };
        }
        (movable, kept)
    }

    /// Whether the section opens with the line that an earlier split left, and has no text but what had to stay.
    pub fn is_pointer(&self, index: usize) -> bool {
        let [_, line, rest @ ..] = self.outline.blocks_in(&self.own_span(index)) else { return false };
        let text = &self.source[line.span.clone()];
        text.contains("[references/")
            && text.contains("](references/")
            && !text.contains('\n')
            && rest.iter().rev().take(1).all(|last| !self.body_only_in(&last.span).is_empty())
    }

    /// Its heading says so, it is or holds a series, or it is mostly code, tables and long lists.
    pub fn is_reference(&self, index: usize) -> bool {
        let (title, span) = (&self.outline.headings[index].title, self.span(index));
        if self.is_binding(index) {
            return false;
        }
        let filled = |span: &Range<usize>| self.source[span.clone()].lines().filter(|it| !it.trim().is_empty()).count();
        // A fence with no language often holds advice or a dialogue.
        let is_bare =
            |span: &Range<usize>| self.source[span.clone()].trim_start_matches(['`', '~']).starts_with(['\r', '\n']);
        let is_catalogue =
            |span: &Range<usize>| self.source[span.clone()].starts_with(['-', '*', '+']) && filled(span) >= LONG_LIST;
        let data = self.outline.blocks_in(&span).iter().filter(|it| match it.kind {
            BlockKind::CodeOrTable => !is_bare(&it.span),
            kind => kind == BlockKind::Other && is_catalogue(&it.span),
        });
        let inner = index + 1..=index + self.outline.subheadings(index).len();
        let series = inner.clone().filter(|it| self.in_series[*it]).map(|it| filled(&self.own_span(it)));
        let is_most = |lines: usize| lines * 3 >= filled(&span) * 2;
        let holds_material = self.in_series[index]
            || is_most(series.sum())
            || is_most(data.map(|block| filled(&block.span)).sum()) && !self.has_steps(index);
        let was_split = inner.clone().any(|it| self.is_pointer(it));
        !was_split && (Topic::of(title).is_some() || holds_material && !self.gives_orders(&span))
    }

    pub fn gives_orders(&self, span: &Range<usize>) -> bool {
        let mut prose = self.outline.blocks_in(span).iter().filter(|block| block.kind != BlockKind::CodeOrTable);
        prose.any(|it| ORDERS.iter().any(|order| self.source[it.span.clone()].contains(order)))
    }

    /// Whether it is numbered, has numbered parts, or opens with a numbered list.
    fn has_steps(&self, index: usize) -> bool {
        let headings = &self.outline.headings[index..];
        let own = headings[0].span.end..headings.get(1).map_or(self.source.len(), |next| next.span.start);
        headings[..=self.outline.subheadings(index).len()].iter().any(|it| it.title.starts_with(char::is_numeric))
            || self.outline.lists.iter().filter_map(|list| list.first()).any(|item| own.contains(&item.span.start))
    }

    /// Whether a pair of tags that start lines, such as `<details>`, has just one end in `span`.
    fn cuts_a_tag(&self, span: &Range<usize>) -> bool {
        let part = &self.source[span.clone()];
        let prose = text::lines(part).filter(|(offset, _)| !self.outline.is_code(span.start + offset));
        let mut alone = prose.filter(|(_, line)| line.starts_with('<')).filter_map(|(_, line)| tags(line).next());
        let mut balance: BTreeMap<&str, i64> = BTreeMap::new();
        tags(part).for_each(|(name, step)| *balance.entry(name).or_default() += step);
        alone.any(|(name, _)| balance[name] != 0 && self.closed_tags.contains(name))
    }
}

/// For each heading, whether several under the same parent have the same words before a number.
fn in_series(outline: &Outline) -> Vec<bool> {
    let (mut above, mut counts) = (Vec::<(usize, usize)>::new(), BTreeMap::new());
    let mut keys = vec![];
    for (index, heading) in outline.headings.iter().enumerate() {
        above.retain(|it| it.0 < heading.depth);
        let stem =
            heading.title.split_once(|c: char| c.is_numeric() || "一二三四五六七八九十".contains(c)).map(|it| it.0);
        let stem = stem.filter(|it| it.contains(char::is_alphabetic) && !mentions(it, IN_TURN));
        let key = stem.filter(|_| !section::is_step(&heading.title)).map(|stem| (above.last().copied(), stem));
        *counts.entry(key).or_insert(0) += 1;
        keys.push(key);
        above.push((heading.depth, index));
    }
    keys.iter().map(|key| key.is_some() && counts[key] >= SERIES).collect()
}

/// The name of each tag, with 1 if it opens and -1 if it closes.
fn tags(text: &str) -> impl Iterator<Item = (&str, i64)> {
    text.split('<').skip(1).map(|rest| {
        let (rest, step) = rest.strip_prefix('/').map_or((rest, 1), |rest| (rest, -1));
        (&rest[..text::run_end(rest, 0, |c| c != '>' && !c.is_whitespace())], step)
    })
}

impl Topic {
    pub fn of(heading: &str) -> Option<Self> {
        TOPICS.iter().find(|(_, words)| mentions(heading, words)).map(|it| it.0)
    }
}

/// Whether one of `words` is in `heading`: as a whole word, where the script parts its words.
fn mentions(heading: &str, words: &[&str]) -> bool {
    let spaced = format!(" {} ", heading.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "));
    words.iter().any(|word| if word.is_ascii() { spaced.contains(&format!(" {word} ")) } else { spaced.contains(word) })
}

/// Arguments, escaped arguments, injections, the client's variables and `@file`, in order.
fn body_only(tree: Tree, source: &str, frontmatter: &Frontmatter, project: &Path) -> Vec<Range<usize>> {
    let from = frontmatter.body_start;
    // The client takes the backslash off `\$1`, which in another file would stay.
    let unescaped = source.replace("\\$", " $");
    let arguments = body::placeholders(&unescaped, from, &frontmatter.arguments()).into_iter().map(|it| it.span);
    let arguments = arguments.map(|it| it.start - usize::from(source[..it.start].ends_with('\\'))..it.end);
    let injections = body::injections(source, from).into_iter().map(|it| it.span);
    let starts = |mark: &'static str| source[from..].match_indices(mark).map(move |(offset, _)| from + offset);
    let variables = starts("${CLAUDE_").map(|at| {
        let end = text::run_end(source, at + 2, |c| c.is_ascii_uppercase() || c == '_');
        at..end + usize::from(source[end..].starts_with('}'))
    });
    let files = starts("@")
        .filter(|at| source[..*at].chars().next_back().is_none_or(char::is_whitespace))
        .map(|at| at..text::run_end(source, at, |c| !c.is_whitespace()))
        .filter(|span| is_file(tree, &source[span.start + 1..span.end], project));
    let mut found: Vec<_> = arguments.chain(injections).chain(variables).chain(files).collect();
    found.sort_by_key(|span| span.start);
    found.dedup_by(|next, last| {
        let overlaps = next.start < last.end;
        last.end = if overlaps { last.end.max(next.end) } else { last.end };
        overlaps
    });
    found
}

/// Whether what follows an `@` could be a file in some project, unlike `param`, `scope/package` or `app.get("/")`.
fn is_file(tree: Tree, word: &str, project: &Path) -> bool {
    let path = word.split('#').next().unwrap_or(word).trim_end_matches(|c: char| !c.is_alphanumeric() && c != '/');
    let looks_like_one = path.contains('.') || path.starts_with(['~', '/', '"']) || path.ends_with('/');
    !path.is_empty() && (looks_like_one && !path.contains('(') || tree.exists(&project.join(path)))
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Title => f.write_str("it is the page's title"),
            Self::Essential(Section::Process) | Self::Holds(Section::Process) => f.write_str("it holds steps"),
            Self::Essential(section) => write!(f, "it is the skill's {} section", section.title()),
            Self::Holds(section) => write!(f, "it holds the skill's {} section", section.title()),
            Self::BodyOnly(text) if text.contains('`') => f.write_str("an injected command only works in SKILL.md"),
            Self::BodyOnly(text) => write!(f, "`{text}` only works in SKILL.md"),
            Self::Unclosed => f.write_str("a fence, comment or tag does not both open and close in it"),
            Self::NotReference => f.write_str("it may be needed on every use"),
        }
    }
}
