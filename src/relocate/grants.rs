//! `Skill(…)` rules outside settings: in a page's tool lists, on a command line, or quoted in docs.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Relocation;
use super::document::Role;
use crate::base::text;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::splice::Splices;
use crate::view::permissions::SkillRule;
use crate::view::settings::Effect;

/// One list of rules, and where each stands.
struct RuleList<'a> {
    /// `None` where the rules are only mentioned.
    effect: Option<Effect>,
    rules: Vec<(Range<usize>, SkillRule<'a>)>,
}

/// A rule that must gain a neighbour for a skill's new name.
pub struct Addition {
    pub after: Range<usize>,
    pub rule: String,
    pub is_denial: bool,
}

/// Renames each rule that speaks of nothing but a name which is given up, and counts them. Returns the rules that
/// are needed besides. `names` are all the names afterwards.
pub fn carry<'a>(
    source: &str,
    role: Role,
    relocations: impl Iterator<Item = &'a Relocation> + Clone,
    names: &BTreeSet<&str>,
    splices: &mut Splices,
) -> (usize, Vec<Addition>) {
    let (mut renamed, mut additions) = (0, vec![]);
    for RuleList { effect, rules } in lists(source, role) {
        for relocation in relocations.clone().filter(|it| it.changes_names()) {
            let (new, is_denial) = (&relocation.after.name, effect == Some(Effect::Deny));
            let mut is_covered =
                rules.iter().any(|(_, rule)| rule.covers(&relocation.after, effect.unwrap_or(Effect::Allow)));
            for (span, rule) in &rules {
                let is_given_up = relocation.renames.iter().any(|(old, _)| old == rule.name);
                if is_given_up
                    && rule.is_only_for(new, names.iter().copied())
                    && splices.replace(span.clone(), rule.renamed(new, names.iter().copied()))
                {
                    (renamed, is_covered) = (renamed + 1, true);
                }
            }
            let covering =
                rules.iter().find(|(_, rule)| rule.covers(&relocation.before, effect.unwrap_or(Effect::Allow)));
            if let Some((span, _)) = covering.filter(|_| !is_covered && effect.is_some()) {
                additions.push(Addition { after: span.clone(), rule: format!("Skill({new})"), is_denial });
            }
        }
    }
    (renamed, additions)
}

/// A frontmatter key holds one list. Elsewhere the nearest word before a rule on its line says what it is for.
fn lists(source: &str, role: Role) -> Vec<RuleList<'_>> {
    if !source.contains("Skill(") {
        return vec![];
    }
    let fields = if role == Role::Markdown { Frontmatter::parse(source).fields } else { vec![] };
    let mut lists: Vec<(usize, RuleList)> = vec![];
    for (start, _) in source.match_indices("Skill(") {
        let line = &source[text::floor_boundary(source, start.saturating_sub(2000))..start];
        let line = line.rsplit('\n').next().unwrap_or_default();
        let rest = &source[start..text::floor_boundary(source, start + 300)];
        let Some(end) = rest.find([')', '\n']).map(|close| start + close + 1) else { continue };
        let Some(rule) = SkillRule::parse(&source[start..end]) else { continue };
        let (owner, effect) = match fields.iter().find(|field| field.value_span.contains(&start)) {
            Some(field) => (field.key_span.start, effect(&field.key).1),
            None if matches!(role, Role::Markdown | Role::Prose) && !line.contains("--") => (start, None),
            None => {
                let (at, effect) = effect(line);
                (start - line.len() + at, effect)
            }
        };
        match lists.last_mut() {
            Some((last, list)) if *last == owner => list.rules.push((start..end, rule)),
            _ => lists.push((owner, RuleList { effect, rules: vec![(start..end, rule)] })),
        }
    }
    lists.into_iter().map(|(_, list)| list).collect()
}

/// What the last `allowedTools` or `disallowed-tools` in `lead` makes of the rules after it, and where that word is.
fn effect(lead: &str) -> (usize, Option<Effect>) {
    let lead = lead.to_ascii_lowercase();
    match lead
        .rfind("allowed")
        .filter(|at| lead[at + "allowed".len()..].trim_start_matches(['-', '_']).starts_with("tools"))
    {
        Some(at) if lead[..at].ends_with("dis") => (at, Some(Effect::Deny)),
        Some(at) => (at, Some(Effect::Allow)),
        None => (0, None),
    }
}
