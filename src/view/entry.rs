//! One command or skill that an agent finds.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::{Scope, ScopeKind};
use crate::base::paths;
use crate::files::{Tree, Unreadable};
use crate::skill::level::Level;
use crate::skill::{PromptFile, name};
use crate::syntax::frontmatter::Frontmatter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Skill,
    Command,
}

/// A command, or a skill's SKILL.md.
#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: Kind,
    pub scope: Arc<Scope>,
    /// The name that comes from the file's path, without a plugin's prefix: `git:commit` for
    /// `commands/git/commit.md`.
    pub name: String,
    pub path: PathBuf,
    /// Whether the file has a folder to itself. True for skills, and for a command such as
    /// `commands/pack/SKILL.md`.
    pub has_folder: bool,
    /// The first symlink on the path from the scope's base folder to the file, if there is any.
    pub link: Option<PathBuf>,
    /// The file's real path, if the file is reached through a symlink.
    pub symlink_target: Option<PathBuf>,
    /// The index of an earlier entry that is the same file on disk. Claude Code loads only the
    /// earlier entry.
    pub same_file_as: Option<usize>,
    pub prompt_file: Result<Arc<PromptFile>, Unreadable>,
}

/// A path in a `commands` or `skills` folder that is neither a command file nor a SKILL.md.
#[derive(Debug)]
pub struct Stray {
    pub path: PathBuf,
    /// What is wrong with the path. `None` for an ordinary file that is just not Markdown.
    pub problem: Option<String>,
}

impl Entry {
    /// The name that a user types after the slash, including a plugin's prefix.
    pub fn slash_name(&self) -> String {
        self.scope.slash_name(&self.name)
    }

    /// Whether `typed` is this entry's path-derived name. `git:commit`, `/git:commit` and
    /// `git/commit` all match `commands/git/commit.md`.
    pub fn is_called(&self, typed: &str) -> bool {
        let typed = composed(typed);
        composed(&self.name) == typed
            || self.scope.namespace.is_some() && composed(&self.slash_name()) == typed
    }

    /// Whether this is a plugin skill whose name comes from `name:` in its frontmatter, and not
    /// from its folder.
    pub fn is_named_by_frontmatter(&self) -> bool {
        self.is_plugin_root()
            || self.kind == Kind::Skill && self.has_folder && !self.folder().ends_with(&self.name)
    }

    /// Like [`Self::is_called`], but also matches a skill's `name:` field and its folder name.
    pub fn answers_to(&self, typed: &str) -> bool {
        let declared = self
            .frontmatter()
            .and_then(|frontmatter| frontmatter.text("name"))
            .filter(|_| self.kind == Kind::Skill);
        self.is_called(typed)
            || self.is_named_by_frontmatter()
                && !self.is_plugin_root()
                && paths::file_name(self.folder()) == typed
            || declared.is_some_and(|declared| {
                [composed(&declared), self.scope.slash_name(&declared)].contains(&composed(typed))
            })
    }

    /// The folder that contains the command file or SKILL.md.
    pub fn folder(&self) -> &Path {
        paths::parent(&self.path)
    }

    /// Whether this entry is a SKILL.md at a plugin's root, so that its folder is the whole plugin.
    pub fn is_plugin_root(&self) -> bool {
        self.kind == Kind::Skill
            && self.scope.kind == ScopeKind::Plugin
            && self.folder() == self.scope.base
    }

    /// The top `commands` folder that contains this command: `commands` for
    /// `commands/git/commit.md`.
    pub fn command_folder(&self) -> &Path {
        let tree = self
            .scope
            .command_paths
            .iter()
            .find(|tree| self.path.starts_with(tree) && self.path != **tree);
        tree.map_or(self.folder(), PathBuf::as_path)
    }

    pub fn real_path(&self) -> &Path {
        self.symlink_target.as_ref().unwrap_or(&self.path)
    }

    /// The slash name that users know this entry by. For example, `/git:commit` is migrated to the
    /// folder `git-commit`, but its known name is still `git:commit`.
    pub fn known_name(&self) -> String {
        let declared = self.frontmatter().and_then(|frontmatter| frontmatter.text("name"));
        let declared = declared
            .filter(|declared| self.kind == Kind::Skill && name::folder_for(declared) == self.name);
        self.scope.slash_name(declared.as_ref().unwrap_or(&self.name))
    }

    pub fn level(&self, tree: Tree) -> Level {
        if self.has_folder { Level::of(tree, self.folder()) } else { Level::One }
    }

    pub fn frontmatter(&self) -> Option<&Frontmatter> {
        self.prompt_file.as_ref().ok().map(|file| &file.frontmatter)
    }

    /// Whether Claude Code loads this entry. A file in an unknown encoding does load, as garbled
    /// text.
    pub fn loads(&self) -> bool {
        self.same_file_as.is_none()
            && !(self.scope.reserves_names() && crate::agents::claude::is_reserved_name(&self.name))
            && matches!(
                self.prompt_file,
                Ok(_) | Err(Unreadable::Binary | Unreadable::UnknownEncoding)
            )
    }

    /// Whether this plugin entry is missing from the skill listing only because it has no
    /// description. The model could invoke the entry, but is never told that it exists.
    pub fn is_undescribed_in_plugin(&self) -> bool {
        let is_bare = |frontmatter: &Frontmatter| {
            frontmatter.model_can_invoke()
                && frontmatter.text("description").or(frontmatter.text("when_to_use")).is_none()
        };
        self.scope.kind == ScopeKind::Plugin
            && self.frontmatter().is_some_and(is_bare)
            && self.manifest_description().is_none()
    }

    /// The command's description in the plugin's manifest, which overrides the description in the
    /// command file.
    pub fn manifest_description(&self) -> Option<&str> {
        let described = self
            .scope
            .layout
            .descriptions
            .iter()
            .find(|(name, _)| self.kind == Kind::Command && *name == self.name);
        described.map(|(_, description)| description.as_str())
    }

    /// Whether Claude Code uses the frontmatter key `key` for this kind of entry.
    pub fn reads(&self, key: &str) -> bool {
        let is_plugin = self.scope.kind == ScopeKind::Plugin;
        match key {
            "name" => self.kind == Kind::Skill || is_plugin,
            "paths" => self.kind == Kind::Skill && !is_plugin,
            _ => key == "disallowedTools" || crate::agents::claude::KEYS.contains(&key),
        }
    }

    /// The description that Claude Code shows for a command or skill whose file has no text.
    pub fn blank_description(&self) -> &'static str {
        match (self.scope.kind, self.kind) {
            (ScopeKind::Plugin, Kind::Command) => "Plugin command",
            (_, Kind::Command) => "Custom command",
            (_, Kind::Skill) => "Skill",
        }
    }

    /// The scope and kind for use in messages, such as "personal skill" or "project command".
    pub fn describe(&self) -> String {
        format!("{} {}", self.scope.kind, self.kind)
    }
}

/// Normalizes a name for comparison: drops a leading `/`, turns other slashes into `:`, and applies
/// Unicode NFC. macOS may store `é` as two characters, where a keyboard types one.
fn composed(name: &str) -> String {
    name.trim_start_matches('/').nfc().map(|c| if c == '/' { ':' } else { c }).collect()
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Skill { "skill" } else { "command" })
    }
}
