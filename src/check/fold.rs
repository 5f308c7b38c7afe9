//! Merges the findings that have the same cause in the same file into one finding.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;

use super::Finding;

/// The maximum number of line numbers that the "also on lines …" note lists.
const NAMED_LINES: usize = 8;

/// Keeps the first finding of each cause, and adds a note with the line numbers of the others. Call
/// this only after the fixes are planned, because it drops the other findings' fixes.
pub fn fold(findings: Vec<Finding>) -> Vec<Finding> {
    fold_by(findings, |_| None)
}

/// Like [`fold`], for fixed findings. Fixes with different effects stay separate, so that the user
/// sees every change of behaviour.
pub fn fold_fixed(fixed: Vec<Finding>) -> Vec<Finding> {
    fold_by(fixed, |finding| finding.fix.as_ref()?.effect.as_deref())
}

fn fold_by(mut findings: Vec<Finding>, effect: impl Fn(&Finding) -> Option<&str>) -> Vec<Finding> {
    let line = |finding: &Finding| finding.diagnostic.excerpt.as_ref().map(|excerpt| excerpt.line);
    let (mut positions, mut repeats) = (HashMap::default(), vec![]);
    for (index, finding @ Finding { rule, diagnostic, .. }) in findings.iter().enumerate() {
        let subject = (!rule.has_one_cause()).then_some(&diagnostic.message);
        // Findings without a line number may differ only in their notes, so compare the notes too.
        let detail = line(finding).is_none().then_some(&diagnostic.notes);
        let path = diagnostic.path.as_deref().map(Path::as_os_str);
        let key = (*rule, path, diagnostic.severity as u8, subject, detail, effect(finding));
        let first = *positions.entry(key).or_insert(index);
        repeats.extend((first != index).then_some((first, index)));
    }
    let mut other_lines = HashMap::<usize, BTreeSet<usize>>::default();
    let mut is_kept = vec![true; findings.len()];
    for (first, repeat) in repeats {
        other_lines.entry(first).or_default().extend(
            line(&findings[repeat])
                .filter(|other_line| Some(*other_line) != line(&findings[first])),
        );
        findings[first].fix = findings[first].fix.take().or(findings[repeat].fix.take());
        is_kept[repeat] = false;
    }
    for (first, lines) in other_lines.iter().filter(|(_, lines)| !lines.is_empty()) {
        findings[*first].diagnostic.notes.push(also_on(lines));
    }
    findings
        .into_iter()
        .zip(is_kept)
        .filter_map(|(finding, is_kept)| is_kept.then_some(finding))
        .collect()
}

fn also_on(lines: &BTreeSet<usize>) -> String {
    let named: Vec<String> = lines.iter().take(NAMED_LINES).map(usize::to_string).collect();
    let rest = if lines.len() > NAMED_LINES { ", and more" } else { "" };
    format!(
        "also on {} {}{rest}",
        if lines.len() == 1 { "line" } else { "lines" },
        named.join(", ")
    )
}
