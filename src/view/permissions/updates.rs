//! Works out how a list of permission rules must change when a skill is renamed or a script moves.
//! Settings files, frontmatter and command lines all use this code.

use std::path::{Path, PathBuf};

use super::SkillRule;
use crate::base::paths;
use crate::syntax::{shell, tools};
use crate::view::names::Claim;
use crate::view::settings::{Effect, Setting};

/// A skill or a command whose slash names change.
pub struct Renaming<'a> {
    pub before: &'a Claim,
    pub after: &'a Claim,
    /// True if the old name still runs something, so the rules for the old name must be kept.
    pub keeps_old_rules: bool,
}

/// The edits that make a list of permission rules apply to a skill's new name.
#[derive(Default)]
pub struct NameUpdate<'a> {
    /// Each rule that matched only a name that no longer exists, with the rule's new text.
    pub renamed: Vec<(&'a Setting, String)>,
    /// A new rule to add, if no rule was renamed and no existing rule matches the new name.
    pub added: Option<String>,
}

impl Renaming<'_> {
    /// Works out the edits for a list of `rules` that applied to the old name. `names_from(prefix)`
    /// returns the slash names that start with `prefix` after the rename.
    pub fn update<'a, 'n, N: Iterator<Item = &'n str>>(
        &self,
        rules: impl Iterator<Item = (&'a Setting, SkillRule<'a>)>,
        names_from: impl Fn(&str) -> N,
    ) -> NameUpdate<'a> {
        let (new, mut update, mut is_matched) = (&self.after.name, NameUpdate::default(), false);
        for (setting, rule) in rules {
            // Test the rule against the skill's folder name, and not its aliases. A deny rule that
            // matches only an alias is not enough: a command added later could take over that
            // alias, and the rule would then no longer apply to the skill.
            is_matched |= rule.matches(new);
            let is_own = self.before.names().any(|name| name == rule.name)
                && !rule.covers(self.after, Effect::Deny);
            if is_own && !self.keeps_old_rules && rule.is_only_for(new, names_from(rule.name)) {
                update.renamed.push((setting, rule.renamed(new, names_from(new))));
            }
        }
        update.added = (!is_matched && update.renamed.is_empty()).then(|| format!("Skill({new})"));
        update
    }
}

/// A command file or skill folder that moves. `Bash(…)` rules that refer to its path may need
/// updating.
pub struct PathMove {
    pub from: PathBuf,
    pub to: PathBuf,
    /// The files in the moved folder, relative to that folder. Empty for a command file.
    pub files: Vec<PathBuf>,
    /// True if the skill moves to another scope. Its shell commands are then rewritten, so the
    /// model may spell the path differently than before.
    pub changes_scope: bool,
}

/// Matches `Bash(…)` rules against each way that a shell command can spell a path: relative, with
/// `~/`, or absolute.
pub struct CommandRules<'a> {
    pub project: &'a Path,
    pub home: Option<&'a Path>,
}

/// A `Bash(…)` rule's pattern, split into one `word` and the text before and after that word.
struct RuleWord<'a> {
    lead: &'a str,
    word: &'a str,
    rest: &'a str,
}

impl CommandRules<'_> {
    /// Returns the rules to add, so that each moved file that `rule` matched is still matched at
    /// its new path. `later` is the list of rules after the move. Each new rule is paired with the
    /// old path of the skill or command that moves.
    pub fn missing(
        &self,
        rule: &str,
        later: &[&str],
        moves: &[PathMove],
    ) -> Vec<(PathBuf, String)> {
        let mut missing = vec![];
        for word in RuleWord::all_in(rule) {
            for moved in moves {
                let is_matched = |inner: &&PathBuf| {
                    self.spellings(&joined(&moved.from, inner))
                        .any(|spelling| word.matches(&spelling))
                };
                // If the rule matches every file in the folder, add one wildcard rule and not one
                // rule for each file.
                let any_name = PathBuf::from(if moved.files.is_empty() { "" } else { "*" });
                let matched = match is_matched(&&any_name) {
                    true => vec![&any_name],
                    false => moved.files.iter().filter(is_matched).collect(),
                };
                for inner in matched
                    .into_iter()
                    .filter(|inner| !self.is_still_matched(&word, moved, inner, later))
                {
                    let path = format!(
                        "*{}*",
                        paths::slashed(&joined(&distinctive_suffix(&moved.to), inner))
                            .trim_end_matches('*')
                    );
                    missing.push((
                        moved.from.clone(),
                        format!("Bash({}{path}{})", word.lead, word.rest_after_wildcard()),
                    ));
                }
            }
        }
        missing
    }

    fn is_still_matched(
        &self,
        word: &RuleWord,
        moved: &PathMove,
        inner: &Path,
        later: &[&str],
    ) -> bool {
        let spellings =
            [&moved.from, &moved.to].map(|top| Vec::from_iter(self.spellings(&joined(top, inner))));
        let pairs = spellings[0].iter().zip(&spellings[1]);
        let mut wanted = pairs.filter(|(old, _)| moved.changes_scope || word.matches(old));
        let is_matched =
            |path: &str| later.iter().any(|rule| shell::is_granted(rule, &word.command_with(path)));
        // Claude Code installs a plugin by copying it to a folder of its choice, so the rule must
        // match under any parent folder.
        let installed =
            format!("/anywhere/{}", paths::slashed(&joined(&distinctive_suffix(&moved.to), inner)));
        wanted.all(|(_, new)| is_matched(new)) && (!moved.changes_scope || is_matched(&installed))
    }

    /// Each way that a shell command can spell `path`. The order is fixed, so that the spellings of
    /// an old and a new path can be zipped.
    fn spellings(&self, path: &Path) -> impl Iterator<Item = String> {
        let absolute = paths::slashed(path);
        let from = |base: Option<&Path>, start: &str| {
            let inner = base.and_then(|base| path.strip_prefix(base).ok());
            inner.map_or(absolute.clone(), |inner| format!("{start}{}", paths::slashed(inner)))
        };
        let project = Some(self.project);
        [
            from(project, ""),
            from(project, "./"),
            from(self.home, "~/"),
            format!("\"{absolute}\""),
            absolute.clone(),
        ]
        .into_iter()
    }
}

impl<'a> RuleWord<'a> {
    /// Each word of `rule` that could be a path.
    fn all_in(rule: &'a str) -> impl Iterator<Item = Self> {
        let pattern = tools::specifier(rule, "Bash").unwrap_or_default();
        let words = pattern.strip_suffix(":*").unwrap_or(pattern).split(' ');
        words.filter(|word| word.contains(['/', '*']) && word.contains(char::is_alphanumeric)).map(
            |word| {
                let span = crate::base::text::span_of(pattern, word);
                Self { lead: &pattern[..span.start], word, rest: &pattern[span.end..] }
            },
        )
    }

    fn matches(&self, path: &str) -> bool {
        shell::matches(self.word, path)
    }

    /// A sample command that follows the rule's pattern, with `path` in place of the word.
    fn command_with(&self, path: &str) -> String {
        format!("{}{path}{}", self.lead, self.rest_after_wildcard()).replace('*', "x")
    }

    /// The text after the word, without a final `:*` or ` *`. That wildcard is redundant once the
    /// word itself ends in `*`.
    fn rest_after_wildcard(&self) -> &str {
        if [":*", " *"].contains(&self.rest) { "" } else { self.rest }
    }
}

/// The end of `path`, starting at its `skills` or `commands` folder, such as `skills/deploy`.
fn distinctive_suffix(path: &Path) -> PathBuf {
    let names = if path.ends_with("SKILL.md") { 3 } else { 2 };
    paths::relative(path, path.ancestors().nth(names).unwrap_or(path))
}

/// Like `top.join(inner)`, but adds no trailing `/` when `inner` is empty.
fn joined(top: &Path, inner: &Path) -> PathBuf {
    top.iter().chain(inner).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_bash_rule_gets_a_counterpart_only_where_it_stops_matching() {
        let (from, to) = ("/p/.claude/skills/db".into(), "/p/.claude/skills/store".into());
        let moves = [PathMove {
            from,
            to,
            files: vec!["drop.sh".into(), "list.sh".into()],
            changes_scope: false,
        }];
        for (rule, expected) in [
            ("Bash(*db/drop.sh*)", Some("Bash(*skills/store/drop.sh*)")),
            ("Bash(sh .claude/skills/db/drop.sh:*)", Some("Bash(sh *skills/store/drop.sh*)")),
            ("Bash(sh */db/* --all)", Some("Bash(sh *skills/store/* --all)")),
            ("Bash(*drop.sh*)", None),
            ("Bash(sh .claude/skills/*)", None),
            ("Bash(rm *)", None),
        ] {
            let rules = CommandRules { project: Path::new("/p"), home: None };
            let missing = rules.missing(rule, &[rule], &moves);
            assert_eq!(
                Vec::from_iter(missing.iter().map(|(_, rule)| &**rule)),
                Vec::from_iter(expected),
                "{rule}"
            );
            assert!(rules.missing(rule, &[rule, expected.unwrap_or_default()], &moves).is_empty());
        }
    }
}
