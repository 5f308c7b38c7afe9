//! The projects in which the user has opened Claude Code. Personal skills load in all of these
//! projects.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Workspace;
use crate::base::limits;

/// The part of `.claude.json` that lists projects. The file also contains the user's account and
/// history, so only the project paths are kept.
#[derive(Deserialize)]
struct ClaudeState {
    projects: BTreeMap<PathBuf, IgnoredAny>,
}

impl Workspace<'_> {
    /// The real paths of the projects that `.claude.json` lists and that have a `.claude` folder.
    pub fn known_projects(&self) -> Vec<PathBuf> {
        // `.claude.json` is in the home folder, or in `CLAUDE_CONFIG_DIR` if that variable is set.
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
