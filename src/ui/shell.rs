//! Printing, in cargo's manner. A reader that has gone away is no error.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use foldhash::HashMap;
use serde::Serialize;

use super::{diagnostic, is_unsafe, printable, progress};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::edit_summary::EditSummary;
use crate::base::error::{Error, Result};
use crate::base::{parallel, secrets};
use crate::view::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    /// Warnings and errors only.
    Quiet,
    Normal,
    /// Nothing is folded.
    Verbose,
}

pub struct Shell<'a> {
    pub verbosity: Verbosity,
    /// Says how paths are shown. `None` only while it is being found.
    pub workspace: Option<&'a Workspace<'a>>,
}

static STDOUT_FAILURE: std::sync::OnceLock<String> = std::sync::OnceLock::new();

pub(super) const VERB: Style = AnsiColor::Green.on_default().bold();
/// A list of like status lines is shown whole up to this length.
const LINES_IN_FULL: usize = 30;
/// Likewise for notes and for warnings with one code.
const NOTES_IN_FULL: usize = 2;
const WARNINGS_IN_FULL: usize = 6;

impl Shell<'_> {
    /// Whether a person is there to answer. The prompt library looks only at stderr.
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

    /// A verb, right-aligned in 12 columns, and a message.
    pub fn status(&self, verb: &str, message: impl AsRef<str>) {
        self.status_within(columns(), verb, message.as_ref());
    }

    /// A status line that is never wrapped, since it is a path or a command to copy.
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

    /// A status line for each message. A long list is cut short, unless `-v` is given.
    pub fn statuses(&self, verb: &str, messages: impl IntoIterator<Item = String>) {
        self.statuses_within(LINES_IN_FULL, verb, messages);
    }

    /// Likewise, in at most `limit` lines. Returns how many it took.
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

    /// A status line for each file that is edited, with a few words on how.
    pub fn updates(&self, verb: &str, files: &BTreeMap<PathBuf, EditSummary>) {
        self.statuses(verb, files.iter().map(|(path, how)| format!("{} ({how})", self.show(path))));
    }

    pub fn report(&self, diagnostic: &Diagnostic) {
        if self.verbosity > Verbosity::Quiet || diagnostic.severity > Severity::Note {
            write_err(&diagnostic::render(diagnostic, false, columns(), |path| self.show(path)));
        }
    }

    /// Reports what a rule found. A blank line sets it apart, since findings come in numbers.
    pub fn report_finding(&self, diagnostic: &Diagnostic) {
        write_err(
            &(diagnostic::render(diagnostic, true, columns(), |path| self.show(path)) + "\n"),
        );
    }

    /// Reports with the code, as in `warning[skill-dir]`.
    pub fn report_coded(&self, diagnostic: &Diagnostic) {
        write_err(&diagnostic::render(diagnostic, true, columns(), |path| self.show(path)));
    }

    pub fn report_all(&self, diagnostics: &[Diagnostic]) {
        diagnostics.iter().for_each(|it| self.report_coded(it));
    }

    pub fn lines_of(&self, diagnostic: &Diagnostic) -> usize {
        diagnostic::render(diagnostic, false, columns(), |path| self.show(path)).lines().count()
    }

    /// Reports each diagnostic. Many with one code become the first few and a count, unless `-v` is given.
    pub fn report_folded<'d>(&self, diagnostics: impl IntoIterator<Item = &'d Diagnostic>) {
        self.report_within(usize::MAX, diagnostics);
    }

    /// Likewise, and folded further where that takes over `lines`: to one of each code, and then to the gravest.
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
            return groups.into_iter().flatten().for_each(|it| self.report(it));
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
        if first_few.iter().map(|it| self.lines_of(it)).sum::<usize>() <= lines {
            return first_few.iter().for_each(|it| self.report(it));
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group[0].severity));
        let (mut room, mut unshown) = (lines, 0);
        for group in &groups {
            let first = Diagnostic { excerpt: None, ..fold(group, 1).swap_remove(0) };
            // A warning without a code must be seen.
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

    /// Lines of data, on stdout.
    pub fn print(&self, text: &str) {
        self.print_styled(&text.lines().map(|line| printable(line) + "\n").collect::<String>());
    }

    /// Rows of cells, on stdout, in columns. One very wide cell does not push all the others along.
    pub fn print_table(&self, rows: &[Vec<String>]) {
        let cell = |text| {
            let shown = printable(text);
            (dialoguer::console::measure_text_width(&shown), shown)
        };
        let rows = parallel::map(rows, |row| Vec::from_iter(row.iter().map(|text| cell(text))));
        let widest = |column: usize| {
            rows.iter().filter_map(|row| Some(row.get(column)?.0)).filter(|it| *it <= 40).max()
        };
        let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
            .map(|it| widest(it).unwrap_or(0))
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

    /// Text for stdout that has its own colours, and whose other parts have been made [`printable`].
    #[allow(clippy::disallowed_methods)]
    pub(super) fn print_styled(&self, text: &str) {
        write_out(anstream::stdout(), text);
    }

    /// Text whose secrets are dealt with: byte for byte to a pipe or a file, and made safe for a terminal.
    #[allow(clippy::disallowed_methods)]
    pub(super) fn print_exactly(&self, text: &str) {
        match std::io::stdout().is_terminal() {
            true => self.print(text),
            false => write_out(std::io::stdout(), text),
        }
    }

    /// Fails if some data did not reach stdout, as on a full disk.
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

/// Only a terminal has a width. Logs and pipes get whole lines.
fn columns() -> usize {
    dialoguer::console::Term::stderr()
        .size_checked()
        .map_or(usize::MAX, |(_, columns)| columns.into())
}

#[allow(clippy::disallowed_methods)]
fn write_err(text: &str) {
    _ = progress::aside(|| anstream::stderr().write_all(text.as_bytes()));
}
