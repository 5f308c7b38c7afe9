//! A place that Claude Code loads commands and skills from.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::plugin::PluginLayout;
use crate::base::{paths, platform};

/// The kinds of scope, from highest to lowest precedence. The order decides between two skills, or
/// two commands, that have the same name.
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
    /// The root folder of the project or plugin. For the personal scope, this is `~/.claude`
    /// itself.
    pub base: PathBuf,
    /// The folder that contains `commands` and `skills`, such as a project's `.claude`.
    pub folder: PathBuf,
    /// The folders to load commands from. A plugin's manifest may also list single command files.
    pub command_paths: Vec<PathBuf>,
    /// The folders to load skills from. A plugin's manifest may also list the folder of a single
    /// skill.
    pub skill_paths: Vec<PathBuf>,
    /// The plugin's name, which prefixes its slash names. `None` if the scope is not a plugin.
    pub namespace: Option<String>,
    /// False for a folder that only other agents load.
    pub is_for_claude: bool,
    /// True if the files load here but must be edited elsewhere: an installed plugin, or the skills
    /// and commands that a git worktree loads from the main checkout.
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

    /// A scope that only other agents load, such as `.agents`.
    pub fn of_other_agents(kind: ScopeKind, base: &Path, folder: PathBuf) -> Self {
        Self { command_paths: vec![], is_for_claude: false, ..Self::new(kind, base.into(), folder) }
    }

    /// A scope for a standalone folder of skills that is in no project or plugin, as in a
    /// repository that publishes skills.
    pub fn of_skills(folder: &Path) -> Self {
        let base = paths::parent(folder);
        Self {
            command_paths: vec![],
            skill_paths: vec![folder.into()],
            ..Self::new(ScopeKind::Project, base.into(), base.into())
        }
    }

    /// A scope for a standalone folder of commands that is in no project or plugin.
    pub fn of_commands(folder: &Path) -> Self {
        Self { command_paths: vec![folder.into()], skill_paths: vec![], ..Self::of_skills(folder) }
    }

    /// Whether one Claude Code session can load both scopes. Two projects load together only if one
    /// project contains the other.
    pub fn loads_with(&self, other: &Self) -> bool {
        [self, other].iter().any(|scope| scope.kind != ScopeKind::Project)
            || self.base.starts_with(&other.base)
            || other.base.starts_with(&self.base)
    }

    /// Whether Claude Code's reserved names are forbidden in this scope. They are allowed in a
    /// plugin, because the plugin's prefix prevents a clash. They are also allowed in a standalone
    /// folder of skills, which may be published as a plugin.
    pub fn reserves_names(&self) -> bool {
        let is_loose = self.kind == ScopeKind::Project && self.folder == self.base;
        self.is_for_claude && self.namespace.is_none() && !is_loose
    }

    /// The `skills` folder, where new skills are created.
    pub fn skills(&self) -> PathBuf {
        self.folder.join("skills")
    }

    /// The name that a user types after the slash: `name`, or `plugin:name` in a plugin.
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
