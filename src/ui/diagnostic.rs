//! Formats errors, warnings and notes the way rustc does.

use std::fmt::Write;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use dialoguer::console::measure_text_width as width;

use super::printable;
use crate::base::diagnostic::{Diagnostic, Excerpt, Severity};

const GUTTER: Style = AnsiColor::BrightBlue.on_default().bold();
const BOLD: Style = Style::new().bold();
/// The maximum number of columns that a quoted source line may use. With its line number in front,
/// the line then fits an 80-column terminal.
const SOURCE_WIDTH: usize = 72;

/// How the first line of a diagnostic is labelled.
#[derive(Clone, Copy, PartialEq)]
pub enum Heading {
    /// Only the severity, as in `warning:`.
    Plain,
    /// The severity and the code, as in `warning[skill-dir]:`. A note is labelled `advice`.
    WithCode,
}

/// Formats `diagnostic` as coloured text, wrapped to `columns`. `show` formats its file path.
pub fn render(
    diagnostic: &Diagnostic,
    heading: Heading,
    columns: usize,
    show: impl Fn(&Path) -> String,
) -> String {
    let shows_code = heading == Heading::WithCode;
    let (label, color) = match diagnostic.severity {
        Severity::Error => ("error", AnsiColor::Red),
        Severity::Warning => ("warning", AnsiColor::Yellow),
        Severity::Note => (if shows_code { "advice" } else { "note" }, AnsiColor::Cyan),
    };
    let label = diagnostic
        .code
        .filter(|_| shows_code)
        .map_or_else(|| label.to_owned(), |rule| format!("{label}[{rule}]"));
    let style = color.on_default().bold();
    let mut out = format!(
        "{style}{label}{style:#}{BOLD}: {}{BOLD:#}\n",
        wrap(&diagnostic.message, label.len() + 2, 4, columns)
    );
    let number =
        diagnostic.excerpt.as_ref().map(|excerpt| excerpt.line.to_string()).unwrap_or_default();
    let margin = " ".repeat(number.len().max(1));
    if let Some(path) = &diagnostic.path {
        let place = diagnostic
            .excerpt
            .as_ref()
            .map(|excerpt| format!(":{}:{}", excerpt.line, excerpt.column))
            .unwrap_or_default();
        _ = writeln!(out, "{margin}{GUTTER}-->{GUTTER:#} {}{place}", printable(&show(path)));
    }
    if let Some(excerpt) = diagnostic.excerpt.as_ref().filter(|excerpt| !excerpt.text.is_empty()) {
        let [before, marked, after] = fit(excerpt);
        let (indent, carets) = (" ".repeat(width(&before)), "^".repeat(width(&marked).max(1)));
        _ = writeln!(out, "{GUTTER}{number} |{GUTTER:#} {before}{marked}{after}");
        _ = writeln!(out, "{margin} {GUTTER}|{GUTTER:#} {indent}{style}{carets}{style:#}");
    }
    for (label, lines) in [("note", &diagnostic.notes), ("help", &diagnostic.helps)] {
        for line in lines {
            let indent = margin.len() + " = note: ".len();
            let line = wrap(line, indent, indent, columns);
            _ = writeln!(out, "{margin} {GUTTER}={GUTTER:#} {BOLD}{label}{BOLD:#}: {line}");
        }
    }
    out
}

/// Word-wraps `text` to `columns`. The first line starts at `column`, and later lines at `indent`.
/// Text in backticks is never split, so the user can copy and paste a command.
pub(super) fn wrap(text: &str, mut column: usize, indent: usize, columns: usize) -> String {
    let text = printable(text);
    let mut wrapped = String::new();
    let mut is_code = false;
    let is_gap = |c: char| {
        is_code ^= c == '`';
        c == ' ' && !is_code
    };
    for (index, word) in text.split(is_gap).enumerate() {
        if index > 0 && column + 1 + width(word) > columns {
            // If the word is too long for the usual indent, indent it by only 4 columns.
            column = if indent + width(word) > columns { 4 } else { indent };
            wrapped += &format!("\n{}", " ".repeat(column));
        } else if index > 0 {
            wrapped.push(' ');
            column += 1;
        }
        wrapped += word;
        column += width(word);
    }
    wrapped
}

/// Splits a source line into the text before, inside and after the underlined span. The three parts
/// are shortened to fit [`SOURCE_WIDTH`] together.
fn fit(excerpt: &Excerpt) -> [String; 3] {
    let (text, span) = (&excerpt.text, excerpt.span.clone());
    let [before, marked, after] = [&text[..span.start], &text[span.clone()], &text[span.end..]]
        .map(|part| printable(part).replace('\t', "    "));
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    let before = reversed(&cut(
        &reversed(&before),
        SOURCE_WIDTH.saturating_sub(width(&marked) + width(&after)).max(20),
    ));
    let marked = cut(&marked, SOURCE_WIDTH - width(&before));
    let after = cut(&after, SOURCE_WIDTH.saturating_sub(width(&before) + width(&marked)));
    [before, marked, after]
}

fn cut(text: &str, room: usize) -> String {
    dialoguer::console::truncate_str(text, room, if room < 3 { "" } else { "..." }).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_wraps_between_words_and_commands_stay_whole() {
        let text = "to keep both of them, run `skill migrate a --rename a=b`";
        assert_eq!(
            wrap(text, 6, 6, 24),
            "to keep both of\n      them, run\n    `skill migrate a --rename a=b`"
        );
        assert_eq!(wrap(text, 6, 6, usize::MAX), text);
    }
}
