//! A plugin's options, which its skills use as `${user_config.NAME}`.

use serde_json::Value;

use super::manifest::MANIFEST;
use super::settings::Settings;
use super::{Scope, Workspace};
use crate::base::{limits, paths};

pub struct PluginOption {
    pub name: String,
    /// The value that the user set, or else the default. `None` for a sensitive option, because
    /// Claude Code never puts such a value in a skill's text.
    pub value: Option<String>,
}

impl PluginOption {
    /// The options of `plugin` whose placeholders Claude Code replaces: options that have a value
    /// or are sensitive.
    pub fn all(workspace: &Workspace, settings: &[Settings], plugin: &Scope) -> Vec<Self> {
        let parse = |text: &str| serde_json::from_str::<Value>(text).ok();
        let manifest =
            workspace.tree.text(&paths::join(&plugin.base, MANIFEST), limits::FILE_BYTES).ok();
        let manifest = manifest.and_then(|file| parse(&file.text)).unwrap_or_default();
        let id_start = format!("{}@", plugin.namespace.as_deref().unwrap_or_default());
        let chosen = |name: &str| {
            settings.iter().filter(|_| plugin.is_read_only).find_map(|file| {
                let file = parse(file.text())?;
                let (_, own) = file["pluginConfigs"]
                    .as_object()?
                    .iter()
                    .find(|(id, _)| id.starts_with(&id_start))?;
                own["options"].get(name).cloned()
            })
        };
        let option = |(name, declared): (&String, &Value)| {
            let value = match chosen(name).or_else(|| declared.get("default").cloned()) {
                _ if declared["sensitive"] == true => None,
                Some(Value::String(text)) => Some(text),
                other => Some(other?.to_string()),
            };
            Some(Self { name: name.clone(), value })
        };
        manifest["userConfig"].as_object().into_iter().flatten().filter_map(option).collect()
    }

    /// The text that replaces `${user_config.NAME}` for this option.
    pub fn text(&self) -> String {
        self.value.clone().unwrap_or_else(|| {
            format!("[sensitive option '{}' not available in skill content]", self.name)
        })
    }
}
