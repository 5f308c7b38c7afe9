//! The model that Claude Code would use, and the settings that decide what it is shown.

use std::path::PathBuf;

use super::settings::Settings;
use crate::agents::claude::{self, ModelFacts};

pub const BUDGET_VARIABLE: &str = "SLASH_COMMAND_TOOL_CHAR_BUDGET";
pub const SHARE_KEY: &str = "skillListingBudgetFraction";

/// Every key of the settings that changes the skill listing or a skill's text.
pub const KEYS: [&str; 5] =
    ["model", "effortLevel", SHARE_KEY, "skillListingMaxDescChars", "disableBundledSkills"];
/// Likewise for variables, which come from a settings file's `env` or from the environment.
pub const VARIABLES: [&str; 9] = [
    "ANTHROPIC_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
    "ANTHROPIC_DEFAULT_FABLE_MODEL",
    "CLAUDE_CODE_DISABLE_1M_CONTEXT",
    "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS",
    "CLAUDE_CODE_EFFORT_LEVEL",
    BUDGET_VARIABLE,
];

/// Reads [`KEYS`] and [`VARIABLES`], and remembers which were set.
pub struct SettingReader<'a> {
    /// The strongest first.
    settings: &'a [Settings],
    /// Each with its file. One from the environment has none.
    pub used: Vec<(&'static str, Option<PathBuf>)>,
}

pub struct Model {
    /// As it was asked for. `None` for Claude Code's default.
    pub name: Option<String>,
    pub facts: ModelFacts,
}

impl<'a> SettingReader<'a> {
    pub fn new(settings: &'a [Settings]) -> Self {
        Self { settings, used: vec![] }
    }

    pub fn text(&mut self, key: &'static str) -> Option<String> {
        debug_assert!(
            KEYS.contains(&key) || VARIABLES.contains(&key),
            "the scratch copy would lack {key}"
        );
        let in_file = self
            .settings
            .iter()
            .find_map(|file| Some((file.scalar(key)?.to_owned(), Some(file.path.clone()))));
        let in_environment =
            || Some((std::env::var(key).ok().filter(|_| VARIABLES.contains(&key))?, None));
        let (value, file) =
            in_file.or_else(in_environment).filter(|(value, _)| !value.is_empty())?;
        self.used.push((key, file));
        Some(value)
    }

    pub fn is_on(&mut self, key: &'static str) -> bool {
        self.text(key).is_some_and(|value| is_truthy(&value))
    }

    /// `asked` is the user's or the skill's own choice, which beats any setting.
    pub fn model(&mut self, asked: Option<&str>) -> Model {
        let name = asked
            .map(str::to_owned)
            .or_else(|| self.text("ANTHROPIC_MODEL"))
            .or_else(|| self.text("model"));
        // The default is the largest Opus, with its long context.
        let typed = name.as_deref().unwrap_or("opus[1m]");
        let (alias, long_context) =
            typed.strip_suffix("[1m]").map_or((typed, ""), |alias| (alias, "[1m]"));
        let pinned = match alias {
            "opus" | "best" => self.text("ANTHROPIC_DEFAULT_OPUS_MODEL"),
            "sonnet" | "opusplan" => self.text("ANTHROPIC_DEFAULT_SONNET_MODEL"),
            "haiku" => self.text("ANTHROPIC_DEFAULT_HAIKU_MODEL"),
            "fable" => self.text("ANTHROPIC_DEFAULT_FABLE_MODEL"),
            _ => None,
        };
        let id = pinned.map_or(typed.to_owned(), |id| id + long_context);
        Model {
            facts: claude::model_facts(&id, !self.is_on("CLAUDE_CODE_DISABLE_1M_CONTEXT")),
            name,
        }
    }

    /// What `${CLAUDE_EFFORT}` expands to, in a skill with this `model` and `effort`.
    pub fn effort(&mut self, model: Option<&str>, effort: Option<String>) -> String {
        let facts = self.model(model.filter(|model| *model != "inherit")).facts;
        let asked = self.text("CLAUDE_CODE_EFFORT_LEVEL").or(effort);
        let asked = asked.or_else(|| self.text("effortLevel").filter(|level| level != "max"));
        asked
            .filter(|level| !facts.lacks_efforts.contains(&&**level))
            .unwrap_or_else(|| facts.default_effort.into())
    }
}

/// How Claude Code reads a variable that switches something on.
pub fn is_truthy(value: &str) -> bool {
    ["1", "true", "yes", "on"].contains(&&*value.to_lowercase())
}
