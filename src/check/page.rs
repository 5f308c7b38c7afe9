//! One page, parsed once for all the rules that read it.

use std::ops::Range;
use std::path::Path;

use super::{Finding, Options, Rule, Subject};
use crate::base::text;
use crate::syntax::body::{
    Injection, {self},
};
use crate::syntax::code::Code;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::tools;
use crate::view::Kind;

pub struct Inspection<'a> {
    pub subject: &'a Subject<'a>,
    pub options: &'a Options,
    pub text: &'a str,
    pub frontmatter: Frontmatter,
    pub code: Code<'a>,
    pub injections: Vec<Injection>,
    /// The page's own `allowed-tools`.
    pub grants: Vec<String>,
    /// The allow rules in settings.
    pub granted_elsewhere: &'a [String],
}

/// Of one rule in one page, more findings than this tell nothing new.
pub const MOST: usize = 20;

impl<'a> Inspection<'a> {
    pub fn new(subject: &'a Subject, text: &'a str, options: &'a Options, granted_elsewhere: &'a [String]) -> Self {
        let frontmatter = Frontmatter::parse(text);
        let (code, injections) =
            (Code::find(text, frontmatter.body_start), body::injections(text, frontmatter.body_start));
        let grants = frontmatter.get("allowed-tools").map(tools::rules).unwrap_or_default();
        Self { subject, options, text, frontmatter, code, injections, grants, granted_elsewhere }
    }

    pub fn is_skill(&self) -> bool {
        self.subject.kind == Kind::Skill
    }

    /// The folder that `${CLAUDE_SKILL_DIR}` stands for.
    pub fn folder(&self) -> Option<&'a Path> {
        self.subject.has_folder.then(|| crate::base::paths::parent(self.subject.path))
    }

    /// A finding about the page as a whole.
    pub fn finding(&self, rule: Rule, message: impl Into<String>) -> Finding {
        Finding::new(rule, message).file(self.subject.path)
    }

    pub fn at(&self, rule: Rule, span: Range<usize>, message: impl Into<String>) -> Finding {
        let finding = Finding::new(rule, message);
        Finding { diagnostic: finding.diagnostic.at(self.subject.path, self.text, span), ..finding }
    }

    /// A finding that points at the value of `key`, or at the page where the key is only inherited.
    pub fn at_value(&self, rule: Rule, key: &str, message: impl Into<String>) -> Finding {
        match self.frontmatter.field(key) {
            Some(field) => self.at(rule, field.value_span.clone(), message),
            None => self.finding(rule, message),
        }
    }

    /// The offsets in the body at which `needle` stands.
    pub fn find<'s>(&'s self, needle: &'s str) -> impl Iterator<Item = usize> + 's {
        let start = self.frontmatter.body_start;
        memchr::memmem::find_iter(&self.text.as_bytes()[start..], needle).map(move |offset| start + offset)
    }

    pub fn line(&self, offset: usize) -> &'a str {
        &self.text[text::line_near(self.text, offset)]
    }

    pub fn is_injected(&self, offset: usize) -> bool {
        let next = self.injections.partition_point(|injection| injection.span.end <= offset);
        self.injections.get(next).is_some_and(|injection| injection.span.start <= offset)
    }

    /// Whether `offset` is in something that shows what another file could hold, or that is called an example.
    pub fn is_example(&self, offset: usize) -> bool {
        let quotes_a_file =
            |language: &str| ["markdown", "md", "yaml", "yml", "json", "jsonc", "toml", "diff"].contains(&language);
        let fence = self.code.fence_at(offset);
        let above = fence.map_or("", |it| self.line(text::run_start(self.text, it.span.start, char::is_whitespace)));
        let line = format!("{above}\n{}", self.line(offset)).to_lowercase();
        fence.is_some_and(|fence| quotes_a_file(fence.language))
            || ["example:", "for example", "e.g.", "such as", "例如", "❌", "wrong", "bad:", "never write", "your own"]
                .iter()
                .any(|word| line.contains(word))
    }
}
