//! Prints status lines, diagnostics and data in cargo's style. A closed pipe, as in
//! `skill list | head`, is not treated as an error.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use foldhash::HashMap;
use serde::Serialize;

use super::diagnostic::{self, Heading};
use super::{is_unsafe, printable, progress};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::edit_summary::EditSummary;
use crate::base::error::{Error, Result};
use crate::base::{parallel, secrets};
use crate::view::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    /// Print only warnings and errors.
    Quiet,
    Normal,
    /// Print every list in full, however long.
    Verbose,
}

pub struct Shell<'a> {
    pub verbosity: Verbosity,
    /// Used to shorten paths for display. `None` only if the workspace has not been found.
    pub workspace: Option<&'a Workspace<'a>>,
}

static STDOUT_FAILURE: std::sync::OnceLock<String> = std::sync::OnceLock::new();

pub(super) const VERB: Style = AnsiColor::Green.on_default().bold();
/// A list of similar status lines is shortened if it has more lines than this.
const LINES_IN_FULL: usize = 30;
/// A group of notes with the same code is shortened if it has more notes than this.
const NOTES_IN_FULL: usize = 2;
/// A group of warnings with the same code is shortened if it has more warnings than this.
const WARNINGS_IN_FULL: usize = 6;

impl Shell<'_> {
    /// Whether a user can answer questions: stdin and stderr must both be terminals. Dialoguer
    /// itself checks only stderr.
    pub fn is_interactive(&self) -> bool {
        std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    pub fn is_verbose(&self) -> bool {
        self.verbosity == Verbosity::Verbose
    }

    pub fn show(&self, path: &Path) -> String {
        self.workspace
            .map_or_else(|| crate::base::paths::slashed(path), |workspace| workspace.show(path))
    }

    /// Prints a status line as cargo does: `verb` right-aligned in 12 columns, then `message`.
    pub fn status(&self, verb: &str, message: impl AsRef<str>) {
        self.status_within(columns(), verb, message.as_ref());
    }

    /// Prints a status line without wrapping it, for a path or command that the user may copy.
    pub fn status_unbroken(&self, verb: &str, message: &str) {
        self.status_within(usize::MAX, verb, message);
    }

    fn status_within(&self, columns: usize, verb: &str, message: &str) {
        if self.verbosity > Verbosity::Quiet {
            write_err(&format!(
                "{VERB}{verb:>12}{VERB:#} {}\n",
                diagnostic::wrap(message, 13, 13, columns)
            ));
        }
    }

    /// Prints one status line per message. A long list is shortened, unless `-v` is given.
    pub fn statuses(&self, verb: &str, messages: impl IntoIterator<Item = String>) {
        self.statuses_within(LINES_IN_FULL, verb, messages);
    }

    /// Like [`Self::statuses`], but shortens the list if it has more than `limit` messages. Returns
    /// the number of lines printed.
    pub fn statuses_within(
        &self,
        limit: usize,
        verb: &str,
        messages: impl IntoIterator<Item = String>,
    ) -> usize {
        let messages: Vec<String> = messages.into_iter().collect();
        let shown = if self.is_verbose() || messages.len() <= limit {
            messages.len()
        } else {
            (limit - 1).clamp(1, 10)
        };
        messages[..shown].iter().for_each(|message| self.status_unbroken(verb, message));
        if shown < messages.len() {
            self.status(verb, format!("{} more; `-v` lists them", messages.len() - shown));
        }
        messages.len().min(shown + 1)
    }

    /// Prints one status line per edited file, with a short summary of the edit.
    pub fn updates(&self, verb: &str, files: &BTreeMap<PathBuf, EditSummary>) {
        self.statuses(verb, files.iter().map(|(path, how)| format!("{} ({how})", self.show(path))));
    }

    fn render(&self, diagnostic: &Diagnostic, heading: Heading) -> String {
        diagnostic::render(diagnostic, heading, columns(), |path| self.show(path))
    }

    pub fn report(&self, diagnostic: &Diagnostic) {
        if self.verbosity > Verbosity::Quiet || diagnostic.severity > Severity::Note {
            write_err(&self.render(diagnostic, Heading::Plain));
        }
    }

    /// Prints a lint finding, then a blank line to separate it from the next finding.
    pub fn report_finding(&self, diagnostic: &Diagnostic) {
        write_err(&(self.render(diagnostic, Heading::WithCode) + "\n"));
    }

    /// Prints a diagnostic with its code in the heading, as in `warning[skill-dir]`.
    pub fn report_coded(&self, diagnostic: &Diagnostic) {
        write_err(&self.render(diagnostic, Heading::WithCode));
    }

    pub fn report_all(&self, diagnostics: &[Diagnostic]) {
        diagnostics.iter().for_each(|diagnostic| self.report_coded(diagnostic));
    }

    pub fn lines_of(&self, diagnostic: &Diagnostic) -> usize {
        self.render(diagnostic, Heading::Plain).lines().count()
    }

    /// Prints the diagnostics. If many have the same code, prints only the first few and a count of
    /// the rest, unless `-v` is given.
    pub fn report_folded<'d>(&self, diagnostics: impl IntoIterator<Item = &'d Diagnostic>) {
        self.report_within(usize::MAX, diagnostics);
    }

    /// Like [`Self::report_folded`], but tries to use at most `lines` lines. If the output would be
    /// longer, prints only one diagnostic per code, most severe first, until the lines are used up.
    pub fn report_within<'d>(
        &self,
        lines: usize,
        diagnostics: impl IntoIterator<Item = &'d Diagnostic>,
    ) {
        let mut groups: Vec<Vec<&Diagnostic>> = vec![];
        let mut positions = HashMap::default();
        for diagnostic in diagnostics {
            let position = diagnostic
                .code
                .map_or(groups.len(), |code| *positions.entry(code).or_insert(groups.len()));
            groups.resize(groups.len().max(position + 1), vec![]);
            groups[position].push(diagnostic);
        }
        if self.is_verbose() {
            return groups.into_iter().flatten().for_each(|diagnostic| self.report(diagnostic));
        }
        let fold = |group: &[&Diagnostic], shown: usize| {
            let mut folded: Vec<Diagnostic> = group[..shown].iter().copied().cloned().collect();
            let more = (shown < group.len())
                .then(|| format!("{} more like this; `-v` shows them", group.len() - shown));
            folded[shown - 1].notes.extend(more);
            folded
        };
        let first_few = groups.iter().flat_map(|group| {
            let in_full =
                if group[0].severity == Severity::Note { NOTES_IN_FULL } else { WARNINGS_IN_FULL };
            fold(group, if group.len() <= in_full { group.len() } else { in_full / 2 })
        });
        let first_few: Vec<Diagnostic> = first_few.collect();
        if first_few.iter().map(|diagnostic| self.lines_of(diagnostic)).sum::<usize>() <= lines {
            return first_few.iter().for_each(|diagnostic| self.report(diagnostic));
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group[0].severity));
        let (mut room, mut unshown) = (lines, 0);
        for group in &groups {
            let first = Diagnostic { excerpt: None, ..fold(group, 1).swap_remove(0) };
            // A diagnostic without a code (such as `dead-link`) is always printed, even if the line
            // limit has been reached.
            if self.lines_of(&first) < room || first.code.is_none() {
                room = room.saturating_sub(self.lines_of(&first));
                self.report(&first);
            } else {
                unshown += group.len();
            }
        }
        if unshown > 0 {
            self.report(&Diagnostic::info(format!("{unshown} more notes; `-v` shows them")));
        }
    }

    /// Prints `text` to stdout, with secrets masked and control characters escaped.
    pub fn print(&self, text: &str) {
        self.print_styled(&text.lines().map(|line| printable(line) + "\n").collect::<String>());
    }

    /// Prints a table to stdout. A cell of over 40 columns does not widen its whole column.
    pub fn print_table(&self, rows: &[Vec<String>]) {
        let cell = |text| {
            let shown = printable(text);
            (dialoguer::console::measure_text_width(&shown), shown)
        };
        let rows = parallel::map(rows, |row| Vec::from_iter(row.iter().map(|text| cell(text))));
        let widest = |column: usize| {
            rows.iter()
                .filter_map(|row| Some(row.get(column)?.0))
                .filter(|width| *width <= 40)
                .max()
        };
        let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
            .map(|column| widest(column).unwrap_or(0))
            .collect();
        let mut table = String::new();
        for row in &rows {
            let start = table.len();
            for ((width, shown), room) in row.iter().zip(&widths) {
                table.push_str(shown);
                table.extend(std::iter::repeat_n(' ', room.saturating_sub(*width) + 2));
            }
            table.truncate(table.trim_end().len().max(start));
            table.push('\n');
        }
        self.print_styled(&table);
    }

    /// Prints `text` to stdout with its colour codes intact. The caller must already have passed
    /// any text from the user's files through [`printable`].
    #[allow(clippy::disallowed_methods)]
    pub(super) fn print_styled(&self, text: &str) {
        write_out(anstream::stdout(), text);
    }

    /// Prints `text` unchanged if stdout is a pipe or a file, and escapes control characters if
    /// stdout is a terminal. The caller must already have masked any secrets.
    #[allow(clippy::disallowed_methods)]
    pub(super) fn print_exactly(&self, text: &str) {
        match std::io::stdout().is_terminal() {
            true => self.print(text),
            false => write_out(std::io::stdout(), text),
        }
    }

    /// Returns an error if an earlier write to stdout failed, for example because the disk is full.
    pub fn check_stdout(&self) -> Result<()> {
        STDOUT_FAILURE.get().map_or(Ok(()), |cause| {
            Err(Error::failed(Diagnostic::error(format!("could not write to stdout: {cause}"))))
        })
    }

    pub fn to_json(&self, diagnostic: &Diagnostic) -> serde_json::Value {
        serde_json::json!({
            "severity": diagnostic.severity,
            "code": diagnostic.code,
            "message": diagnostic.message,
            "path": diagnostic.path.as_ref().map(|path| self.show(path)),
            "line": diagnostic.excerpt.as_ref().map(|excerpt| excerpt.line),
            "column": diagnostic.excerpt.as_ref().map(|excerpt| excerpt.column),
            "notes": diagnostic.notes,
            "help": diagnostic.helps,
        })
    }

    pub fn print_json(&self, value: &impl Serialize) {
        self.print_masked_json(&masked_json(value));
    }

    pub(super) fn print_masked_json(&self, value: &serde_json::Value) {
        let mut escaped = String::new();
        for c in serde_json::to_string_pretty(&value).unwrap_or_default().chars() {
            match is_unsafe(c) && c != '\n' {
                true => escaped.extend(
                    c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
                ),
                false => escaped.push(c),
            }
        }
        self.print_styled(&(escaped + "\n"));
    }
}

pub(super) fn masked_json(value: &impl Serialize) -> serde_json::Value {
    let mut value = serde_json::to_value(value).unwrap_or_default();
    mask_strings(&mut value);
    value
}

fn mask_strings(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::String(text) => {
            if let Cow::Owned(masked) = secrets::masked(text) {
                *text = masked;
            }
        }
        serde_json::Value::Array(items) => items.iter_mut().for_each(mask_strings),
        serde_json::Value::Object(fields) => fields.values_mut().for_each(mask_strings),
        _ => {}
    }
}

fn write_out(mut stdout: impl Write, text: &str) {
    if let Err(error) =
        progress::aside(|| stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
        && error.kind() != std::io::ErrorKind::BrokenPipe
    {
        _ = STDOUT_FAILURE.set(error.to_string());
    }
}

/// Returns the terminal's width. If stderr is a file or a pipe, returns `usize::MAX`, so that lines
/// are not wrapped.
fn columns() -> usize {
    dialoguer::console::Term::stderr()
        .size_checked()
        .map_or(usize::MAX, |(_, columns)| columns.into())
}

#[allow(clippy::disallowed_methods)]
fn write_err(text: &str) {
    let mut stderr = anstream::stderr();
    // Remove unwanted colours here, or else each coloured word would take a system call of its own.
    let plain = (stderr.current_choice() == anstream::ColorChoice::Never)
        .then(|| anstream::adapter::strip_str(text).to_string());
    _ = progress::aside(|| stderr.write_all(plain.as_deref().unwrap_or(text).as_bytes()));
}
