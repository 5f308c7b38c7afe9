//! How a list of permission rules must change when a name or a script moves. Every kind of list is updated from here.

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
    /// Something still answers to the old name, so the rules for that name stay.
    pub keeps_old_rules: bool,
}

/// The edits that make a list cover the new name.
#[derive(Default)]
pub struct NameUpdate<'a> {
    /// Each rule that was only for a name which is given up, with its new text.
    pub renamed: Vec<(&'a Setting, String)>,
    /// The rule to add, where none is renamed and none matches the new name.
    pub added: Option<String>,
}

impl Renaming<'_> {
    /// For a list of `rules` that covered the old name. `names_from` gives the names afterwards that start with a text.
    pub fn update<'a, 'n, N: Iterator<Item = &'n str>>(
        &self,
        rules: impl Iterator<Item = (&'a Setting, SkillRule<'a>)>,
        names_from: impl Fn(&str) -> N,
    ) -> NameUpdate<'a> {
        let (new, mut update, mut is_matched) = (&self.after.name, NameUpdate::default(), false);
        for (setting, rule) in rules {
            // A deny rule for an alias ends once any command has that name, so only the folder's name counts.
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

/// A command file or a skill's folder that moves, as a `Bash(…)` rule could refer to it.
pub struct PathMove {
    pub from: PathBuf,
    pub to: PathBuf,
    /// The files in a folder, from that folder.
    pub files: Vec<PathBuf>,
    /// The skill's own commands are rewritten, so the model may type the path in another way than before.
    pub changes_scope: bool,
}

/// Compares `Bash(…)` rules with the ways in which a command can give a path.
pub struct CommandRules<'a> {
    pub project: &'a Path,
    pub home: Option<&'a Path>,
}

/// A `Bash(…)` rule, split around one of its words.
struct RuleWord<'a> {
    lead: &'a str,
    word: &'a str,
    rest: &'a str,
}

impl CommandRules<'_> {
    /// The rules that `later` lacks, to match at its new place each file that `rule` matched.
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
                    self.spellings(&joined(&moved.from, inner)).any(|it| word.matches(&it))
                };
                // A rule that matches any name in a folder stays one rule.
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
                        paths::slashed(&joined(&telling_end(&moved.to), inner))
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
        // An installed plugin is a copy, in a folder that Claude Code chooses.
        let installed =
            format!("/anywhere/{}", paths::slashed(&joined(&telling_end(&moved.to), inner)));
        wanted.all(|(_, new)| is_matched(new)) && (!moved.changes_scope || is_matched(&installed))
    }

    /// Always in one order, so that those of two paths can be paired.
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
    /// The words that could be a path.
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

    /// A command that the rule would match if `path` stood in the place of the word.
    fn command_with(&self, path: &str) -> String {
        format!("{}{path}{}", self.lead, self.rest_after_wildcard()).replace('*', "x")
    }

    /// A closing wildcard adds nothing after a word that ends in one.
    fn rest_after_wildcard(&self) -> &str {
        if [":*", " *"].contains(&self.rest) { "" } else { self.rest }
    }
}

/// The last names of `path`, from its folder of skills or of commands.
fn telling_end(path: &Path) -> PathBuf {
    let names = if path.ends_with("SKILL.md") { 3 } else { 2 };
    paths::relative(path, path.ancestors().nth(names).unwrap_or(path))
}

/// Joining nothing would add a `/`.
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
