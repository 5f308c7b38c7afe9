//! Works out which model Claude Code would use, and reads the settings that affect what the model
//! is shown.

use std::path::PathBuf;

use super::settings::Settings;
use crate::agents::claude::{self, ModelFacts};

pub const BUDGET_VARIABLE: &str = "SLASH_COMMAND_TOOL_CHAR_BUDGET";
pub const SHARE_KEY: &str = "skillListingBudgetFraction";

/// Every settings key that affects the skill listing or a skill's expanded text.
pub const KEYS: [&str; 5] =
    ["model", "effortLevel", SHARE_KEY, "skillListingMaxDescChars", "disableBundledSkills"];
/// Every variable that affects the skill listing or a skill's expanded text. A variable is set in
/// the `env` of a settings file, or in the environment.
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

/// Reads the values of [`KEYS`] and [`VARIABLES`], and records which of them were set.
pub struct SettingReader<'a> {
    /// The settings files, from highest to lowest precedence.
    settings: &'a [Settings],
    /// Each key that was read and had a value, with the file that sets it. The file is `None` for
    /// an environment variable.
    pub used: Vec<(&'static str, Option<PathBuf>)>,
}

pub struct Model {
    /// The model's name as the user, skill or settings gave it. `None` for Claude Code's default.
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

    /// The model that Claude Code would use. `asked` is a model chosen by the user or by the skill,
    /// which overrides the settings.
    pub fn model(&mut self, asked: Option<&str>) -> Model {
        let name = asked
            .map(str::to_owned)
            .or_else(|| self.text("ANTHROPIC_MODEL"))
            .or_else(|| self.text("model"));
        // Claude Code's default model is Opus with the 1M-token context window.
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

    /// The value of `${CLAUDE_EFFORT}` in a skill whose frontmatter has this `model` and `effort`.
    pub fn effort(&mut self, model: Option<&str>, effort: Option<String>) -> String {
        let facts = self.model(model.filter(|model| *model != "inherit")).facts;
        let asked = self.text("CLAUDE_CODE_EFFORT_LEVEL").or(effort);
        let asked = asked.or_else(|| self.text("effortLevel").filter(|level| level != "max"));
        asked
            .filter(|level| !facts.lacks_efforts.contains(&&**level))
            .unwrap_or_else(|| facts.default_effort.into())
    }
}

/// Whether Claude Code treats this value of an environment variable as true.
pub fn is_truthy(value: &str) -> bool {
    ["1", "true", "yes", "on"].contains(&&*value.to_lowercase())
}
