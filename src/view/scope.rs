//! A place that Claude Code loads commands and skills from.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::plugin::PluginLayout;
use crate::base::{paths, platform};

/// In order of strength, where two scopes have a name of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ScopeKind {
    Managed,
    Personal,
    Project,
    Plugin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub kind: ScopeKind,
    /// The project's or the plugin's folder, or the personal scope's own.
    pub base: PathBuf,
    /// The folder that holds `commands` and `skills`.
    pub folder: PathBuf,
    /// Folders of commands. A plugin's manifest may also name single files.
    pub command_paths: Vec<PathBuf>,
    /// Folders of skills. A plugin's manifest may also name single skills.
    pub skill_paths: Vec<PathBuf>,
    /// The plugin's name.
    pub namespace: Option<String>,
    /// False for a folder that only other agents load.
    pub is_for_claude: bool,
    /// An installed plugin, or what a worktree borrows: it loads here, and is kept elsewhere.
    pub is_read_only: bool,
    pub layout: PluginLayout,
}

impl Scope {
    pub(super) fn new(kind: ScopeKind, base: PathBuf, folder: PathBuf) -> Self {
        let (command_paths, skill_paths) =
            (vec![folder.join("commands")], vec![folder.join("skills")]);
        Self {
            kind,
            base,
            folder,
            command_paths,
            skill_paths,
            namespace: None,
            is_for_claude: true,
            is_read_only: false,
            layout: PluginLayout::default(),
        }
    }

    pub fn managed() -> Self {
        let base = Path::new(platform::MANAGED_FOLDER);
        Self::new(ScopeKind::Managed, base.into(), base.join(".claude"))
    }

    pub fn personal(folder: PathBuf) -> Self {
        Self::new(ScopeKind::Personal, folder.clone(), folder)
    }

    pub fn project(base: &Path) -> Self {
        Self::new(ScopeKind::Project, base.into(), base.join(".claude"))
    }

    /// A folder such as `.agents`.
    pub fn of_other_agents(kind: ScopeKind, base: &Path, folder: PathBuf) -> Self {
        Self { command_paths: vec![], is_for_claude: false, ..Self::new(kind, base.into(), folder) }
    }

    /// A folder of skills that is no part of any scope, as in a repository that publishes them.
    pub fn of_skills(folder: &Path) -> Self {
        let base = paths::parent(folder);
        Self {
            command_paths: vec![],
            skill_paths: vec![folder.into()],
            ..Self::new(ScopeKind::Project, base.into(), base.into())
        }
    }

    /// Likewise for a folder of commands.
    pub fn of_commands(folder: &Path) -> Self {
        Self { command_paths: vec![folder.into()], skill_paths: vec![], ..Self::of_skills(folder) }
    }

    /// Whether one client can load both. Of two projects, one must hold the other.
    pub fn loads_with(&self, other: &Self) -> bool {
        [self, other].iter().any(|scope| scope.kind != ScopeKind::Project)
            || self.base.starts_with(&other.base)
            || other.base.starts_with(&self.base)
    }

    /// Whether the names that Claude Code keeps for itself are out of bounds here. A plugin's have its prefix, and a folder
    /// that is no scope may yet become one.
    pub fn reserves_names(&self) -> bool {
        let is_loose = self.kind == ScopeKind::Project && self.folder == self.base;
        self.is_for_claude && self.namespace.is_none() && !is_loose
    }

    /// Where new skills go.
    pub fn skills(&self) -> PathBuf {
        self.folder.join("skills")
    }

    /// What a user types after the slash for `name`.
    pub fn slash_name(&self, name: &str) -> String {
        self.namespace.as_ref().map_or_else(|| name.to_owned(), |plugin| format!("{plugin}:{name}"))
    }
}

impl std::fmt::Display for ScopeKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Managed => "managed",
            Self::Personal => "personal",
            Self::Project => "project",
            Self::Plugin => "plugin",
        })
    }
}
