//! Validates a template's `{{…}}` tags against the subset of Handlebars that we allow. Every tag is
//! checked, even inside a condition that is false.
//!
//! Loops, partials and paths such as `../x` are not allowed. This keeps a template from recursing,
//! and from reading anything but the user's answers. Each value tag is rewritten to call the helper
//! that escapes the value for its context, such as YAML or Markdown.

use std::ops::Range;

use super::{Question, QuestionKind};
use crate::base::diagnostic::quoted_list;
use crate::base::limits::{TEMPLATE_NESTING, TEMPLATE_TAGS};
use crate::base::text;
use crate::syntax::splice::Splices;
use crate::syntax::{body, frontmatter};

/// Words that cannot be a question's key, because they are built-in variables, helpers or keywords.
pub const RESERVED: [&str; 29] = [
    "name", "code", "shell", "json", "raw", "yaml", "quoted", "prose", "if", "unless", "else",
    "each", "with", "lookup", "log", "eq", "ne", "gt", "gte", "lt", "lte", "and", "or", "not",
    "len", "this", "true", "false", "null",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// A SKILL.md: YAML frontmatter, then Markdown in which Claude Code expands placeholders.
    PromptFile,
    Markdown,
    Yaml,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TagPosition {
    Yaml,
    Markdown,
    Injection,
    Other,
}

pub struct Mistake {
    pub span: Range<usize>,
    pub message: String,
}

struct TagBlock<'a> {
    name: &'a str,
    span: Range<usize>,
    has_else: bool,
}

struct TagChecker<'a> {
    source: &'a str,
    syntax: Syntax,
    questions: &'a [Question],
    body_start: usize,
    injections: Vec<body::Injection>,
    open: Vec<TagBlock<'a>>,
}

/// Validates the tags in `source`. Returns the text for Handlebars to render, in which each value
/// tag calls an escaping helper.
pub fn check(source: &str, syntax: Syntax, questions: &[Question]) -> Result<String, Mistake> {
    let closing_fence = text::lines(source).skip(1).find(|(_, line)| frontmatter::is_fence(line));
    let body_start =
        closing_fence.filter(|_| source.starts_with("---")).map_or(0, |(start, _)| start);
    let injections =
        if syntax == Syntax::PromptFile { body::injections(source, body_start) } else { vec![] };
    let mut checker =
        TagChecker { source, syntax, questions, body_start, injections, open: vec![] };

    let (mut edits, mut from, mut count) = (Splices::default(), 0, 0);
    while let Some(start) = source[from..].find("{{").map(|offset| from + offset) {
        let opening = |message: String| Mistake { span: start..start + 2, message };
        count += 1;
        if count > TEMPLATE_TAGS {
            return Err(opening(format!(
                "this template file has over {TEMPLATE_TAGS} tags, which is the limit"
            )));
        }
        if source[..start].ends_with('\\') && !source[..start].ends_with(r"\\") {
            // `\{{` stands for literal braces. Rewrite it as a tag that prints `{{`, because
            // Handlebars' own handling of `\{{` would also treat some of the following text as
            // literal.
            edits.replace(start - 1..start + 2, r#"{{raw "{{"}}"#);
            from = start + 2;
            continue;
        }
        let close = if source[start..].starts_with("{{!--") { "--}}" } else { "}}" };
        let length = source[start + 2..].find(close);
        let length = length.ok_or_else(|| {
            opening(format!(
                r"this tag has no closing `{close}`; for literal braces, write `\{{{{`"
            ))
        })?;
        let span = start..start + 2 + length + close.len();
        let inner = &source[start + 2..start + 2 + length];
        let tag =
            checker.tag(inner, &span).map_err(|message| Mistake { span: span.clone(), message })?;
        from = span.end;
        edits.replace(span, format!("{{{{{tag}}}}}"));
    }
    match checker.open.pop() {
        Some(TagBlock { name, span, .. }) => {
            Err(Mistake { span, message: format!("this block has no closing `{{{{/{name}}}}}`") })
        }
        None => Ok(edits.apply(source)),
    }
}

impl<'a> TagChecker<'a> {
    /// Validates `inner`, the text between a tag's braces, and returns the text to put in its
    /// place.
    fn tag(&mut self, inner: &'a str, span: &Range<usize>) -> Result<String, String> {
        let inner = inner.trim();
        let (head, rest) = inner
            .split_once(char::is_whitespace)
            .map_or((inner, ""), |(head, rest)| (head, rest.trim()));
        match (head, rest) {
            _ if head.starts_with('!') => Ok("! ".into()),
            ("#if" | "#unless", condition) => {
                let condition = self.condition(condition)?;
                if self.open.len() == TEMPLATE_NESTING {
                    return Err(format!("conditions are nested over {TEMPLATE_NESTING} levels deep"));
                }
                self.open.push(TagBlock { name: &head[1..], span: span.clone(), has_else: false });
                Ok(format!("{head} {condition}"))
            }
            ("else", "") => match self.open.last_mut().filter(|block| !block.has_else) {
                Some(block) => {
                    block.has_else = true;
                    Ok(head.into())
                }
                None => Err("this `else` has no matching `#if`".into()),
            },
            ("/if" | "/unless", "") => match self.open.pop() {
                Some(block) if block.name == &head[1..] => Ok(head.into()),
                _ => Err(format!("this closing tag has no matching `#{}`", &head[1..])),
            },
            ("code" | "shell" | "json" | "raw", key) if !key.is_empty() => self.value(Some(head), key, span),
            (key, "") if key.starts_with(char::is_alphabetic) => self.value(None, key, span),
            _ => Err(r"a tag must be a variable, `#if`, `#unless`, `else` or a comment; for literal braces, write `\{{`".into()),
        }
    }

    fn condition(&self, condition: &str) -> Result<String, String> {
        let Some(call) = condition.strip_prefix('(') else {
            return self.question(condition).map(|_| condition.into());
        };
        let parts = call
            .strip_prefix("eq ")
            .and_then(|operands| operands.strip_suffix(')')?.trim().split_once(' '));
        let parts = parts
            .and_then(|(key, quoted)| Some((key, serde_json::from_str::<String>(quoted).ok()?)));
        let (key, choice) = parts.ok_or(r#"a condition must be `KEY` or `(eq KEY "CHOICE")`"#)?;
        match self.question(key)?.filter(|question| question.kind == QuestionKind::Choice) {
            Some(question) if question.choices.contains(&choice) => Ok(condition.into()),
            Some(question) => Err(format!(
                "`{choice}` is not one of the choices: {}",
                quoted_list(&question.choices)
            )),
            None => Err(format!(
                "`eq` works only on a question of type `choice`, and `{key}` has another type"
            )),
        }
    }

    fn value(
        &self,
        helper: Option<&str>,
        key: &str,
        span: &Range<usize>,
    ) -> Result<String, String> {
        let kind = self.question(key)?.map(|question| question.kind);
        let is_free_text = kind == Some(QuestionKind::Text);
        let line = text::line_at(self.source, span.start);
        let (before, after) = (
            &self.source[line.start..span.start],
            self.source.get(span.end..line.end).unwrap_or(""),
        );
        let helper = match (self.place(span.start), helper) {
            (TagPosition::Injection, _) if is_free_text => {
                return Err(format!(
                    "the answer to `{key}` can be any text, and here it would run as part of a shell command: give the question the type `choice`, or move the command into a script"
                ));
            }
            (TagPosition::Markdown, Some(helper @ "code"))
            | (TagPosition::Other, Some(helper @ ("shell" | "json"))) => helper,
            (_, Some("raw")) => "raw",
            (_, Some(helper)) => {
                return Err(format!(
                    "the helper `{helper}` cannot be used here, because its quoting does not suit \
                     this part of the file: write `{{{{{key}}}}}`"
                ));
            }
            (TagPosition::Yaml, None) if is_in_double_quotes(before) => "quoted",
            (TagPosition::Yaml, None) if is_whole_value(before, after) => "yaml",
            (_, None) if !is_free_text => "raw",
            (TagPosition::Markdown, None) => "prose",
            (TagPosition::Yaml, None) => {
                return Err(format!(
                    "the answer to `{key}` can be any text, which could make this YAML invalid: put the value in double quotes"
                ));
            }
            (_, None) => {
                return Err(format!(
                    "this tag must say how to quote `{key}`, because the file is not Markdown or YAML: write `shell {key}`, `json {key}` or `raw {key}`"
                ));
            }
        };
        Ok(format!("{helper} {key}"))
    }

    /// Returns the question that defines the variable `key`, or an error if there is none. Returns
    /// `Ok(None)` for the built-in variable `name`, which is the skill's name.
    fn question(&self, key: &str) -> Result<Option<&Question>, String> {
        let question = self.questions.iter().find(|question| question.key == key);
        if question.is_none() && key != "name" {
            let keys = ["name"]
                .into_iter()
                .chain(self.questions.iter().map(|question| question.key.as_str()));
            return Err(format!(
                "there is no variable `{key}`; the template has only {}",
                quoted_list(keys)
            ));
        }
        Ok(question)
    }

    fn place(&self, offset: usize) -> TagPosition {
        match self.syntax {
            Syntax::PromptFile if offset < self.body_start => TagPosition::Yaml,
            Syntax::PromptFile
                if self.injections.iter().any(|injection| injection.span.contains(&offset)) =>
            {
                TagPosition::Injection
            }
            Syntax::PromptFile | Syntax::Markdown => TagPosition::Markdown,
            Syntax::Yaml => TagPosition::Yaml,
            Syntax::Other => TagPosition::Other,
        }
    }
}

/// Given the start of a YAML line, returns the part after `- ` or `key: `. For example,
/// `description: "Use` gives `"Use`.
fn value_so_far(line: &str) -> Option<&str> {
    let item = line.trim_start().strip_prefix("- ");
    let rest = item.unwrap_or(line).trim_start();
    let after_key = rest[text::run_end(rest, 0, |c| c.is_alphanumeric() || "-_.".contains(c))..]
        .strip_prefix(": ");
    after_key.or(item).map(str::trim_start)
}

fn is_whole_value(before: &str, after: &str) -> bool {
    value_so_far(before) == Some("") && after.trim().is_empty()
}

fn is_in_double_quotes(before: &str) -> bool {
    let value = value_so_far(before).filter(|value| value.starts_with(['"', '[']));
    value.is_some_and(|value| {
        value.replace(r"\\", "").replace(r#"\""#, "").matches('"').count() % 2 == 1
    })
}
