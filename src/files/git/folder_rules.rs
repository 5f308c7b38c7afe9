//! The ignore rules or filter rules that apply inside one folder, and how to keep their protection when it moves.

use std::path::PathBuf;

/// A rule as it reads inside a folder: in `skills/crm`, the line `skills/*/data/` reads `data/`.
#[derive(Clone, Debug)]
pub struct FolderRule<E> {
    /// Anchored in the folder.
    pub pattern: String,
    pub effect: E,
    /// The folder of the file that has the rule, and the rule's number there. `None` for a rule that is not committed,
    /// such as one in `.git/info/exclude`.
    pub place: Option<(PathBuf, usize)>,
}

/// What a rule does to the files that it matches.
pub trait RuleEffect: Clone + PartialEq {
    /// False for an exception to other rules.
    fn protects(&self) -> bool;
}

/// Whether an ignore rule ignores.
impl RuleEffect for bool {
    fn protects(&self) -> bool {
        *self
    }
}

/// The name of the filter that a rule sets.
impl RuleEffect for Option<String> {
    fn protects(&self) -> bool {
        self.is_some()
    }
}

impl<E: RuleEffect> FolderRule<E> {
    pub fn is_among(&self, rules: &[Self]) -> bool {
        self.last_position_in(rules).is_some()
    }

    fn last_position_in(&self, rules: &[Self]) -> Option<usize> {
        rules.iter().rposition(|rule| rule.pattern == self.pattern && rule.effect == self.effect)
    }

    /// Whether some file may match both rules, and get something else from each.
    pub fn contradicts(&self, other: &Self) -> bool {
        self.effect != other.effect && may_overlap(&self.pattern, &other.pattern)
    }

    /// Whether `rules` has this rule, and nothing overrules it there but the `exceptions` that it always had.
    fn is_in_force(&self, rules: &[Self], exceptions: &[Self]) -> bool {
        let is_harmless =
            |stronger: &Self| !stronger.contradicts(self) || stronger.is_among(exceptions);
        self.last_position_in(rules)
            .is_some_and(|position| rules[position + 1..].iter().all(is_harmless))
    }
}

/// The rules that a moved folder needs, as its strongest, so that every file that it may come to contain gets the stricter
/// of two verdicts: that of the `source`, and that of the `destination`.
///
/// `planned` are the rules at the new place so far: the destination's, and the folder's own. All lists have the weakest
/// rule first. No exception is ever added, since it would also cancel the rules that the user writes later. For example:
///
/// | Source | Destination | Added | Why |
/// |---|---|---|---|
/// | `data/` | `.env` | `data/` | the destination lacks it |
/// | `*.log` | `*.log`, `!run.log` | `*.log` | the destination has a new exception |
/// | `*`, `!**` | | | the rule protected nothing |
/// | `!a.log` | `*.log` | | the destination is stricter |
pub fn stricter<E: RuleEffect>(
    source: &[FolderRule<E>],
    destination: &[FolderRule<E>],
    planned: &[FolderRule<E>],
) -> Vec<FolderRule<E>> {
    let mut rules = planned.to_vec();
    // The folder's own exceptions may go on cancelling the rules that they cancelled at the source. Where the two sides
    // have different filters for a file that does not exist yet, the source's wins.
    let source_protections = source.iter().filter(|rule| rule.effect.protects());
    for (rule, stronger) in protections(destination).filter(|(rule, _)| !rule.is_among(source)) {
        let exceptions = Vec::from_iter(stronger.iter().chain(source_protections.clone()).cloned());
        if !rule.is_in_force(&rules, &exceptions) {
            rules.push(rule.clone());
        }
    }
    for (rule, stronger) in protections(source) {
        let is_overruled = rules[planned.len()..].iter().any(|added| added.contradicts(rule));
        if is_overruled || !rule.is_in_force(&rules, stronger) {
            rules.push(rule.clone());
        }
    }
    rules.split_off(planned.len())
}

/// The rules that protect something, each with the rules that are stronger than it.
fn protections<E: RuleEffect>(
    rules: &[FolderRule<E>],
) -> impl Iterator<Item = (&FolderRule<E>, &[FolderRule<E>])> {
    let with_stronger =
        rules.iter().enumerate().map(|(position, rule)| (rule, &rules[position + 1..]));
    with_stronger.filter(|(rule, stronger)| {
        let cancels = |other: &FolderRule<E>| {
            !other.effect.protects() && ["**", "**/*", &rule.pattern].contains(&&*other.pattern)
        };
        rule.effect.protects() && !stronger.iter().any(cancels)
    })
}

/// `false` only if no path matches both patterns, going by how their last names start and end.
fn may_overlap(one: &str, other: &str) -> bool {
    let last_name = |pattern: &str| {
        pattern.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_lowercase()
    };
    let (one, other) = (last_name(one), last_name(other));
    let is_plain = |c: &char| !"*?[]\\".contains(*c);
    let agree = |(a, b): (char, char)| a == b;
    one.chars().take_while(is_plain).zip(other.chars().take_while(is_plain)).all(agree)
        && one
            .chars()
            .rev()
            .take_while(is_plain)
            .zip(other.chars().rev().take_while(is_plain))
            .all(agree)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rules(lines: &str) -> Vec<FolderRule<bool>> {
        let rule = |line: &str| FolderRule {
            pattern: line.trim_start_matches('!').into(),
            effect: !line.starts_with('!'),
            place: None,
        };
        lines.split_whitespace().map(rule).collect()
    }

    #[test]
    fn a_folder_gets_the_stricter_of_both_sides() {
        for (source, destination, own, added) in [
            ("data/", ".env", "", "data/"),
            ("", ".env", "", ""),
            ("*.log", "*.log !run.log", "", "*.log"),
            ("*.md !a.md", "", "", "*.md"),
            ("**/* !**", ".env", "", ""),
            ("!a.log", "*.log", "", ""),
            ("data/ !data/ data/", "data/ !data/", "", "data/"),
            ("!.env", ".env", "!.env", ".env"),
            ("*.log !a.log", "*.log", "!a.log", ""),
        ] {
            let planned = rules(&format!("{destination} {own}"));
            let found = stricter(&rules(source), &rules(destination), &planned);
            assert_eq!(
                format!("{found:?}"),
                format!("{:?}", rules(added)),
                "{source} -> {destination}"
            );
        }
    }
}
