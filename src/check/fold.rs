//! One cause in one file is one finding.

use std::collections::BTreeSet;
use std::collections::hash_map::{Entry, HashMap};

use super::Finding;

/// How many of the other lines a finding names.
const NAMED_LINES: usize = 8;

/// Keeps the first finding of each cause, with a note on where the others are. Fixes are planned before this.
pub fn fold(findings: Vec<Finding>) -> Vec<Finding> {
    fold_by(findings, |_| None)
}

/// The same for what was fixed, where no change of behaviour is folded away.
pub fn fold_fixed(fixed: Vec<Finding>) -> Vec<Finding> {
    fold_by(fixed, |it| it.fix.as_ref()?.effect.clone())
}

fn fold_by(findings: Vec<Finding>, effect: impl Fn(&Finding) -> Option<String>) -> Vec<Finding> {
    let line = |finding: &Finding| finding.diagnostic.excerpt.as_ref().map(|it| it.line);
    let (mut kept, mut positions) = (Vec::<(Finding, BTreeSet<usize>)>::new(), HashMap::new());
    for finding in findings {
        let Finding { rule, diagnostic, .. } = &finding;
        let subject = (!rule.has_one_cause()).then(|| diagnostic.message.clone());
        // Without a line, only its notes tell one finding from another.
        let detail = line(&finding).is_none().then(|| diagnostic.notes.clone());
        let effect = effect(&finding);
        match positions.entry((*rule, diagnostic.path.clone(), diagnostic.severity as u8, subject, detail, effect)) {
            Entry::Vacant(position) => {
                position.insert(kept.len());
                kept.push((finding, BTreeSet::new()));
            }
            Entry::Occupied(position) => {
                let (first, others) = &mut kept[*position.get()];
                others.extend(line(&finding).filter(|it| Some(*it) != line(first)));
                first.fix = first.fix.take().or(finding.fix);
            }
        }
    }
    kept.into_iter()
        .map(|(first, others)| if others.is_empty() { first } else { first.note(also_on(&others)) })
        .collect()
}

fn also_on(lines: &BTreeSet<usize>) -> String {
    let named: Vec<String> = lines.iter().take(NAMED_LINES).map(usize::to_string).collect();
    let rest = if lines.len() > NAMED_LINES { ", and further on" } else { "" };
    format!("also on {} {}{rest}", if lines.len() == 1 { "line" } else { "lines" }, named.join(", "))
}
