//! Keeping a Markdown table aligned when a cell changes, as Prettier and markdownlint expect.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::splice::Splices;
use crate::base::text;

/// The minimum column width: the delimiter row under the header needs at least `---`.
const LEAST_WIDTH: usize = 3;

/// Adds edits that re-pad each table in `source` that `edits` change, so that its columns stay
/// aligned. A table that was not aligned before is left alone.
pub fn realign(source: &str, edits: &mut Splices) {
    let is_row = |at: usize| source[text::line_at(source, at)].trim_start().starts_with('|');
    let (starts, mut done_until) = (Vec::from_iter(edits.iter().map(|(span, _)| span.start)), 0);
    for at in starts {
        if at < done_until || !source[text::line_near(source, at)].contains('|') || !is_row(at) {
            continue;
        }
        let mut table = text::line_at(source, at).start..text::next_line(source, at);
        while table.start > 0 && is_row(table.start - 1) {
            table.start = text::line_at(source, table.start - 1).start;
        }
        while table.end < source.len() && is_row(table.end) {
            table.end = text::next_line(source, table.end);
        }
        done_until = table.end;
        pad(source, table, edits);
    }
}

fn pad(source: &str, table: Range<usize>, edits: &mut Splices) {
    let rows = Vec::from_iter(source[table].lines().map(|line| cells(source, line)));
    let widths =
        |row: &[Range<usize>]| Vec::from_iter(row.iter().map(|cell| source[cell.clone()].width()));
    let is_delimiter = |row: &[Range<usize>]| {
        row.iter().all(|cell| source[cell.clone()].trim_matches([' ', ':']).starts_with('-'))
    };
    if rows.len() < 3
        || !is_delimiter(&rows[1])
        || rows.iter().any(|row| widths(row) != widths(&rows[0]))
    {
        return;
    }
    for column in 0..rows[0].len() {
        let content =
            |row: &Vec<Range<usize>>| text::span_of(source, source[row[column].clone()].trim());
        let contents = Vec::from_iter(rows.iter().map(content));
        let new_widths = Vec::from_iter(
            contents.iter().map(|span| edits.apply_within(source, span.clone()).width()),
        );
        let is_changed = contents
            .iter()
            .zip(&new_widths)
            .any(|(span, width)| source[span.clone()].width() != *width);
        let delimiter = &source[contents[1].clone()];
        if !is_changed || delimiter.ends_with(':') {
            continue;
        }
        let others = new_widths.iter().enumerate().filter(|(row, _)| *row != 1);
        let width = others.map(|(_, width)| *width).fold(LEAST_WIDTH, usize::max);
        for (row, (cells, content)) in rows.iter().zip(&contents).enumerate() {
            let cell = &cells[column];
            if row == 1 {
                let dashes = (width + 1).saturating_sub(cell.len() - content.len());
                edits.replace(content.start + 1..content.end, "-".repeat(dashes));
            } else if content.is_empty() {
                edits.replace(cell.clone(), " ".repeat(width + 2));
            } else {
                edits.replace(content.end..cell.end, " ".repeat(width + 1 - new_widths[row]));
            }
        }
    }
}

/// Returns the byte range in `source` of each cell in the table row `line`, without the `|`.
fn cells(source: &str, line: &str) -> Vec<Range<usize>> {
    let start = text::span_of(source, line).start;
    let pipes = line
        .match_indices('|')
        .map(|(offset, _)| offset)
        .filter(|offset| !line[..*offset].ends_with('\\'));
    Vec::from_iter(pipes).windows(2).map(|pair| start + pair[0] + 1..start + pair[1]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_aligned_table_is_padded() {
        for (source, expected) in [
            (
                "| 名  | b   |\n| --- | --- |\n| old |     |\n",
                "| 名     | b   |\n| ------ | --- |\n| longer |     |\n",
            ),
            ("| a | b |\n|---|---|\n| old | c |\n", "| a | b |\n|---|---|\n| longer | c |\n"),
        ] {
            let (mut edits, at) = (Splices::default(), source.find("old").unwrap());
            edits.replace(at..at + 3, "longer");
            realign(source, &mut edits);
            assert_eq!(edits.apply(source), expected);
        }
    }
}
