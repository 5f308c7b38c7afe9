//! Who may invoke a page, and what the model is told of it, once settings have had their say.

use super::names::Claim;
use super::permissions::SkillRule;
use super::settings::{Effect, Settings};
use super::{Entry, ScopeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub by_user: bool,
    pub by_model: bool,
    pub listing: Listed,
}

/// How a page appears in the model's listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listed {
    Not,
    ByName,
    Described,
}

impl Invocation {
    /// `settings` has the strongest first.
    pub fn of(entry: &Entry, claim: &Claim, settings: &[Settings]) -> Self {
        let overridden = settings.iter().find_map(|it| it.override_for(&entry.name));
        let overridden = overridden.filter(|_| entry.scope.kind != ScopeKind::Plugin).map(|(_, value)| value);
        let denies = |rule: &str| {
            ["Skill", "Skill(*)"].contains(&rule.trim())
                || SkillRule::parse(rule).is_some_and(|it| it.covers(claim, Effect::Deny))
        };
        let is_denied = settings.iter().flat_map(|it| it.rules_with(Effect::Deny)).any(|rule| denies(&rule.text));
        let is_offered = entry.frontmatter().is_none_or(|it| it.model_can_invoke())
            && !matches!(overridden, Some("off" | "user-invocable-only"));
        Self {
            by_user: entry.frontmatter().is_none_or(|it| it.user_can_invoke()) && overridden != Some("off"),
            by_model: is_offered && !is_denied,
            listing: match overridden {
                _ if !is_offered || entry.is_undescribed_in_plugin() || entry.is_dormant() => Listed::Not,
                Some("name-only") => Listed::ByName,
                _ => Listed::Described,
            },
        }
    }
}
