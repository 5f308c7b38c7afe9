//! `Diagnostic`, the type of every error, warning and note that is shown to the user.

use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

use crate::base::{paths, secrets, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A stable identifier for this kind of diagnostic, such as `dead-link`. Notes that share a
    /// code can be printed as a single message.
    pub code: Option<&'static str>,
    pub message: String,
    pub path: Option<PathBuf>,
    pub excerpt: Option<Excerpt>,
    pub notes: Vec<String>,
    pub helps: Vec<String>,
}

/// The part of a source line that is printed under a diagnostic, with the range to underline.
#[derive(Clone, Debug)]
pub struct Excerpt {
    /// The line number, counted from 1.
    pub line: usize,
    /// The column, in characters and counted from 1.
    pub column: usize,
    pub text: String,
    /// The byte range of `text` to underline.
    pub span: Range<usize>,
}

impl Diagnostic {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self {
            severity,
            code: None,
            message: message.into(),
            path: None,
            excerpt: None,
            notes: vec![],
            helps: vec![],
        }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    pub fn info(message: impl Into<String>) -> Self {
        Self::new(Severity::Note, message)
    }

    pub fn code(mut self, code: &'static str) -> Self {
        self.code = Some(code);
        self
    }

    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.path = Some(path.into());
        self
    }

    /// Attaches a location: the byte range `span` of `source`, which is the text of the file
    /// `path`.
    pub fn at(mut self, path: impl Into<PathBuf>, source: &str, span: Range<usize>) -> Self {
        let path = path.into();
        let (name, mut excerpt) =
            (paths::file_name(&path), Excerpt::new(paths::file_name(&path), source, span));
        // Show no text from a credentials file such as `.env`, because any value there may be a
        // secret. A `*.local.*` file, such as `settings.local.json`, is an exception: it mostly
        // contains ordinary settings, so its line is shown with any secrets masked.
        if secrets::has_credentials_name(name) && !name.contains(".local.") {
            (excerpt.text, excerpt.span) = (String::new(), 0..0);
        }
        self.excerpt = Some(excerpt);
        self.file(path)
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.helps.push(help.into());
        self
    }
}

impl Excerpt {
    /// How many bytes an excerpt shows on each side of the span's start. The limit is needed
    /// because a whole file can be a single line.
    const REACH: usize = 300;
    const CONTEXT: usize = 4000;

    pub fn new(file_name: &str, source: &str, span: Range<usize>) -> Self {
        let start = text::floor_boundary(source, span.start);
        let line = text::line_at(source, start);
        let start = start.min(line.end);
        let from = text::floor_boundary(source, start.saturating_sub(Self::REACH)).max(line.start);
        let to = text::floor_boundary(source, start + Self::REACH).min(line.end);
        let end = text::floor_boundary(source, span.end).clamp(start, to);
        // Search for secrets in more text than the excerpt shows. A secret that starts before the
        // excerpt, or on an earlier line, would otherwise not be recognised and masked.
        let context = text::floor_boundary(source, from.saturating_sub(Self::CONTEXT))
            ..text::floor_boundary(source, to + Self::REACH);
        let shown = from - context.start..to - context.start;
        Self {
            line: text::line_number(source, start),
            column: source[line.start..start].chars().count() + 1,
            text: secrets::masked_part(file_name, &source[context], shown).into_owned(),
            span: start - from..end - from,
        }
    }
}

/// Formats a number with its noun in the singular or plural: "1 path", "2 paths".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Joins the items into an English list, each in backticks: "`a`, `b` and `c`".
pub fn quoted_list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    listed(items.into_iter().map(|item| format!("`{}`", item.as_ref())))
}

/// Joins the items into an English list: "a, b and c".
pub fn listed(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<String> = items.into_iter().collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// Like [`listed`], but shortens a list of more than four items: "a, b, c and 9 more".
pub fn a_few(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > 4 {
        let more = items.split_off(3).len();
        items.push(format!("{more} more"));
    }
    listed(items)
}
