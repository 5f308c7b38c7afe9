//! The projects that the user has opened Claude Code in. Personal skills load in all of them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Workspace;
use crate::base::limits;

/// `.claude.json` also has the user's account and history, so nothing but these keys is kept.
#[derive(Deserialize)]
struct ClaudeState {
    projects: BTreeMap<PathBuf, IgnoredAny>,
}

impl Workspace<'_> {
    /// The real paths of those that have a `.claude` folder.
    pub fn known_projects(&self) -> Vec<PathBuf> {
        // The file is in the home folder, unless `CLAUDE_CONFIG_DIR` moves it into the personal scope.
        let folders = self.personal.iter().map(|personal| &personal.folder).chain(&self.home);
        let files = folders.filter_map(|folder| {
            self.tree.text(&folder.join(".claude.json"), limits::STATE_BYTES).ok()
        });
        let states = files.filter_map(|file| serde_json::from_str::<ClaudeState>(&file.text).ok());
        let projects = states.flat_map(|state| state.projects.into_keys());
        projects
            .filter(|project| project.is_absolute() && self.has_project_folder(project))
            .map(|project| self.tree.real(&project))
            .collect()
    }
}
