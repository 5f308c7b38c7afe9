//! Works out which ignore rules and filter rules a folder needs after a move, so that git still
//! ignores or encrypts the same files inside the folder.

use std::path::PathBuf;

/// An ignore rule or filter rule, rewritten relative to one folder. For example, for the folder
/// `skills/crm`, the pattern `skills/*/data/` becomes `data/`.
#[derive(Clone, Debug)]
pub struct FolderRule<E> {
    /// The rule's pattern, relative to the folder.
    pub pattern: String,
    pub effect: E,
    /// Where the rule is written: the folder of its `.gitignore` or `.gitattributes`, and the
    /// rule's number in that file. `None` for a rule that is not committed, as in
    /// `.git/info/exclude`.
    pub place: Option<(PathBuf, usize)>,
}

/// What a rule does to the files that it matches.
pub trait RuleEffect: Clone + PartialEq {
    /// Whether the rule ignores or filters files. False for an exception such as `!run.log`.
    fn protects(&self) -> bool;
}

/// The effect of an ignore rule: `true` ignores the files, and `false` re-includes them (`!`).
impl RuleEffect for bool {
    fn protects(&self) -> bool {
        *self
    }
}

/// The effect of a filter rule: the name of the filter to use, or `None` to use no filter.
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

    /// Whether the two rules have different effects and could match the same file.
    pub fn contradicts(&self, other: &Self) -> bool {
        self.effect != other.effect && may_overlap(&self.pattern, &other.pattern)
    }

    /// Whether this rule takes effect in the list `rules`: the list contains it, and no later rule
    /// in the list contradicts it. Later rules that are also in `exceptions` are disregarded.
    fn is_in_force(&self, rules: &[Self], exceptions: &[Self]) -> bool {
        let is_harmless =
            |stronger: &Self| !stronger.contradicts(self) || stronger.is_among(exceptions);
        self.last_position_in(rules)
            .is_some_and(|position| rules[position + 1..].iter().all(is_harmless))
    }
}

/// Returns the git rules to add to a folder that is being moved. With them, git ignores or filters
/// each file that it would ignore or filter at either the old location (`source`) or the new one
/// (`destination`). The returned rules must take precedence over all others.
///
/// `planned` contains the rules that would apply at the new location so far: the destination's
/// rules and the folder's own. All lists have the lowest precedence first.
///
/// An exception (`!pattern`) is never added, because it would also cancel rules that the user
/// writes later. For example:
///
/// | Source | Destination | Added | Why |
/// |---|---|---|---|
/// | `data/` | `.env` | `data/` | the destination lacks the source's rule |
/// | `*.log` | `*.log`, `!run.log` | `*.log` | the destination has a new exception |
/// | `*`, `!**` | | | the source's rules ignored nothing |
/// | `!a.log` | `*.log` | | the destination is already stricter |
pub fn stricter<E: RuleEffect>(
    source: &[FolderRule<E>],
    destination: &[FolderRule<E>],
    planned: &[FolderRule<E>],
) -> Vec<FolderRule<E>> {
    let mut rules = planned.to_vec();
    // The moved folder may have its own `!pattern` exceptions, which would cancel ignore or filter
    // rules at the destination. Add those destination rules again, after the exceptions. Skip a
    // rule that the old location also had, because the exceptions overrode it there too. The old
    // location's rules are added last, so its filter wins if the two locations disagree.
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

/// Returns each rule that ignores or filters files and is not completely cancelled by a later rule.
/// Each comes with the list of later rules, which take precedence over it.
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

/// Whether some path could match both patterns. Only the text before the first wildcard and after
/// the last one is compared, in each pattern's last component. So `*.log` and `*.md` give false,
/// and any doubtful case gives true.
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
