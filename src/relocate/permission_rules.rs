//! Updates permission rules that are not in a settings file: rules in frontmatter, in command-line
//! flags such as `--disallowedTools`, and in documentation.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Relocation;
use super::document::Role;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::splice::Splices;
use crate::view::permissions::lists::{self, RuleList};
use crate::view::permissions::{CommandRules, PathMove, Renaming, SkillRule};
use crate::view::settings::Effect;

/// Updates permission rules for the moves and renames that are being planned.
pub struct RuleUpdater<'a> {
    /// The relocations that change a command's or skill's slash name.
    pub renamed: Vec<&'a Relocation>,
    /// Every slash name that exists after the move.
    pub names: BTreeSet<&'a str>,
    pub moves: Vec<PathMove>,
    pub command_rules: CommandRules<'a>,
}

/// A new permission rule, to be inserted after the existing rule at the byte range `after`.
pub struct Addition {
    pub after: Range<usize>,
    pub rule: String,
    pub effect: Effect,
}

impl Addition {
    /// Returns the byte offset and the text to insert. In an array such as `["A"]`, the rule
    /// becomes a new quoted item. In a comma-separated list such as `"A,B"`, the rule is added
    /// after a comma, inside any quotes.
    pub fn insertion(&self, source: &str, role: Role) -> (usize, String) {
        let (before, after) = (&source[..self.after.start], &source[self.after.end..]);
        let is_item = |quote: &&str| {
            after.starts_with(quote)
                && before
                    .strip_suffix(quote)
                    .is_some_and(|lead| lead.trim_end().ends_with(['[', ',']))
        };
        match ["\\\"", "\"", "'"].into_iter().find(is_item) {
            Some(quote) => (self.after.end + quote.len(), format!(", {quote}{}{quote}", self.rule)),
            None if role == Role::Markdown && source.starts_with("---") => {
                (self.after.end, format!(", {}", self.rule))
            }
            None => (self.after.end, format!(",{}", self.rule)),
        }
    }
}

pub fn lists_in(source: &str, role: Role) -> Vec<RuleList> {
    match role {
        _ if !source.contains("Skill(") && !source.contains("Bash(") => vec![],
        Role::Markdown | Role::Prose => lists::find(source, Frontmatter::parse(source).body_start),
        _ => lists::find(source, source.len()),
    }
}

impl RuleUpdater<'_> {
    /// Renames each permission rule whose sole match is a slash name that is going away, such as
    /// `Skill(deploy)` when `deploy` is renamed. Returns the number of renamed rules, and the extra
    /// rules that must be added.
    ///
    /// `splices` must already contain the edits to paths.
    pub fn update(
        &self,
        source: &str,
        role: Role,
        splices: &mut Splices,
    ) -> (usize, Vec<Addition>) {
        let (mut renamed, mut additions) = (0, vec![]);
        for list in lists_in(source, role) {
            let rules = Vec::from_iter(
                list.rules.iter().filter_map(|rule| Some((rule, SkillRule::parse(&rule.text)?))),
            );
            for Relocation { before, after, renames, .. } in
                self.renamed.iter().filter(|_| !rules.is_empty())
            {
                let effect = list.effect.unwrap_or(Effect::Allow);
                let Some((covering, _)) =
                    rules.iter().find(|(_, rule)| rule.covers(before, effect))
                else {
                    continue;
                };
                let renaming = Renaming { before, after, keeps_old_rules: renames.is_empty() };
                let update = renaming.update(rules.iter().copied(), |_| self.names.iter().copied());
                renamed += update
                    .renamed
                    .iter()
                    .filter(|(rule, text)| splices.replace(rule.span.clone(), text))
                    .count();
                let added = update.added.zip(list.effect);
                additions.extend(added.map(|(rule, effect)| Addition {
                    after: covering.span.clone(),
                    rule,
                    effect,
                }));
            }
            if list.effect == Some(Effect::Deny) {
                additions.extend(self.for_moved_scripts(source, &list, splices));
            }
        }
        (renamed, additions)
    }

    fn for_moved_scripts(&self, source: &str, list: &RuleList, splices: &Splices) -> Vec<Addition> {
        let later = Vec::from_iter(
            list.rules.iter().map(|rule| splices.apply_within(source, rule.span.clone())),
        );
        let later = Vec::from_iter(later.iter().map(String::as_str));
        let mut additions = vec![];
        for earlier in &list.rules {
            let missing =
                self.command_rules.missing(&earlier.text, &later, &self.moves).into_iter();
            additions.extend(missing.map(|(_, rule)| Addition {
                after: earlier.span.clone(),
                rule,
                effect: Effect::Deny,
            }));
        }
        additions
    }
}
