//! Whether the user and the model may invoke a skill or command, and how it appears in the skill
//! listing, after frontmatter and settings are applied.

use std::path::PathBuf;

use super::names::Claim;
use super::permissions::SkillRule;
use super::settings::{Effect, Settings};
use super::{Entry, ScopeKind};

#[derive(Clone, Debug)]
pub struct Invocation {
    pub by_user: bool,
    pub by_model: bool,
    pub listing: Listed,
    /// Each setting that restricts who may invoke the skill, or what the skill listing shows.
    pub limits: Vec<Limit>,
}

#[derive(Clone, Debug)]
pub struct Limit {
    /// The setting as text for messages, such as `user-invocable: false`.
    pub setting: String,
    pub file: PathBuf,
}

/// How a skill appears in the model's skill listing, ordered from least to most information.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Listed {
    Not,
    ByName,
    Described,
}

impl Invocation {
    /// Works out who may invoke `entry`. `settings` must be ordered from highest to lowest
    /// precedence.
    pub fn of(entry: &Entry, claim: &Claim, settings: &[Settings]) -> Self {
        let is_listed = !entry.is_undescribed_in_plugin() && !entry.is_dormant();
        let listing = if is_listed { Listed::Described } else { Listed::Not };
        let mut invocation = Self { by_user: true, by_model: true, listing, limits: vec![] };
        let mut limit =
            |setting: String, file: &PathBuf, [by_user, by_model]: [bool; 2], listing: Listed| {
                invocation.by_user &= by_user;
                invocation.by_model &= by_model;
                invocation.listing = invocation.listing.min(listing);
                invocation.limits.push(Limit { setting, file: file.clone() });
            };
        if entry.frontmatter().is_some_and(|frontmatter| !frontmatter.model_can_invoke()) {
            limit("disable-model-invocation: true".into(), &entry.path, [true, false], Listed::Not);
        }
        if entry.frontmatter().is_some_and(|frontmatter| !frontmatter.user_can_invoke()) {
            limit("user-invocable: false".into(), &entry.path, [false, true], Listed::Described);
        }
        let overridden =
            settings.iter().find_map(|file| Some((file.override_for(&entry.name)?.1, &file.path)));
        if let Some((value, file)) = overridden.filter(|_| entry.scope.kind != ScopeKind::Plugin) {
            let setting = format!("skillOverrides: {value}");
            match value {
                "off" => limit(setting, file, [false, false], Listed::Not),
                "user-invocable-only" => limit(setting, file, [true, false], Listed::Not),
                "name-only" => limit(setting, file, [true, true], Listed::ByName),
                _ => {}
            }
        }
        let denies_tool = |rule: &str| ["Skill", "Skill(*)"].contains(&rule.trim());
        let denies = |rule: &str| {
            denies_tool(rule)
                || SkillRule::parse(rule).is_some_and(|rule| rule.covers(claim, Effect::Deny))
        };
        for file in settings {
            for rule in file
                .rules_near(Effect::Deny, claim.names())
                .into_iter()
                .filter(|rule| denies(&rule.text))
            {
                let listing = if denies_tool(&rule.text) { Listed::Not } else { Listed::Described };
                limit(format!("deny {}", rule.text), &file.path, [true, false], listing);
            }
        }
        invocation
    }
}

/// Names who may invoke a skill: "both", "user", "model" or "nobody".
pub fn invoker(by_user: bool, by_model: bool) -> &'static str {
    match (by_user, by_model) {
        (true, true) => "both",
        (true, false) => "user",
        (false, true) => "model",
        (false, false) => "nobody",
    }
}
