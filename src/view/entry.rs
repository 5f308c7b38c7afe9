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
    /// The name that its path gives it, without a plugin's prefix.
    pub name: String,
    pub path: PathBuf,
    /// Whether the folder around it is its own. That is so for skills, and for `commands/pack/SKILL.md`.
    pub has_folder: bool,
    /// The outermost link on the way from the scope to the page.
    pub link: Option<PathBuf>,
    /// Where the page really is, if it is behind a link.
    pub symlink_target: Option<PathBuf>,
    /// An earlier entry that is the same file. The client loads only that one.
    pub same_file_as: Option<usize>,
    pub page: Result<Arc<PromptFile>, Unreadable>,
}

/// Something in a `commands` or `skills` folder that is no page.
#[derive(Debug)]
pub struct Stray {
    pub path: PathBuf,
    /// `None` for an ordinary file that is not Markdown.
    pub problem: Option<String>,
}

impl Entry {
    /// What a user types after the slash.
    pub fn slash_name(&self) -> String {
        self.scope.slash_name(&self.name)
    }

    /// Whether a user who types this means the name that its path gives it: `git:commit`, `/git:commit`, `git/commit`.
    pub fn is_called(&self, typed: &str) -> bool {
        let typed = composed(typed);
        composed(&self.name) == typed
            || self.scope.namespace.is_some() && composed(&self.slash_name()) == typed
    }

    /// Whether `name:` gives a plugin's skill its own name, in place of its folder.
    pub fn is_named_by_frontmatter(&self) -> bool {
        self.is_plugin_root()
            || self.kind == Kind::Skill && self.has_folder && !self.folder().ends_with(&self.name)
    }

    /// Like [`Self::is_called`], but a skill's `name:` and its folder count too.
    pub fn answers_to(&self, typed: &str) -> bool {
        let declared =
            self.frontmatter().and_then(|it| it.text("name")).filter(|_| self.kind == Kind::Skill);
        self.is_called(typed)
            || self.is_named_by_frontmatter()
                && !self.is_plugin_root()
                && paths::file_name(self.folder()) == typed
            || declared.is_some_and(|it| {
                [composed(&it), self.scope.slash_name(&it)].contains(&composed(typed))
            })
    }

    /// The folder that holds the page.
    pub fn folder(&self) -> &Path {
        paths::parent(&self.path)
    }

    /// Whether it is the SKILL.md at a plugin's root, whose folder is the whole plugin.
    pub fn is_plugin_root(&self) -> bool {
        self.kind == Kind::Skill
            && self.scope.kind == ScopeKind::Plugin
            && self.folder() == self.scope.base
    }

    /// The folder of commands that a command is in.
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

    /// The name that people know it by. A migrated `/git:commit` lives in `git-commit`, and keeps the former.
    pub fn known_name(&self) -> String {
        let declared =
            self.frontmatter().and_then(|it| it.text("name")).filter(|_| self.kind == Kind::Skill);
        self.scope.slash_name(
            declared.as_ref().filter(|it| name::folder_for(it) == self.name).unwrap_or(&self.name),
        )
    }

    pub fn level(&self, tree: Tree) -> Level {
        if self.has_folder { Level::of(tree, self.folder()) } else { Level::One }
    }

    pub fn frontmatter(&self) -> Option<&Frontmatter> {
        self.page.as_ref().ok().map(|page| &page.frontmatter)
    }

    /// Whether the client loads it at all. A page in an unknown encoding does load, as garbage.
    pub fn loads(&self) -> bool {
        self.same_file_as.is_none()
            && !(self.scope.reserves_names() && crate::agents::claude::is_reserved_name(&self.name))
            && matches!(self.page, Ok(_) | Err(Unreadable::Binary | Unreadable::UnknownEncoding))
    }

    /// Whether the model could invoke it, but is not told of it: a plugin lists only what is described.
    pub fn is_undescribed_in_plugin(&self) -> bool {
        let is_bare = |it: &Frontmatter| {
            it.model_can_invoke() && it.text("description").or(it.text("when_to_use")).is_none()
        };
        self.scope.kind == ScopeKind::Plugin
            && self.frontmatter().is_some_and(is_bare)
            && self.manifest_description().is_none()
    }

    /// The description that a plugin's manifest gives a command, which beats the page's.
    pub fn manifest_description(&self) -> Option<&str> {
        let described = self
            .scope
            .layout
            .descriptions
            .iter()
            .find(|(name, _)| self.kind == Kind::Command && *name == self.name);
        described.map(|(_, description)| description.as_str())
    }

    /// Whether this key of its frontmatter has any effect.
    pub fn reads(&self, key: &str) -> bool {
        let is_plugin = self.scope.kind == ScopeKind::Plugin;
        match key {
            "name" => self.kind == Kind::Skill || is_plugin,
            "paths" => self.kind == Kind::Skill && !is_plugin,
            _ => key == "disallowedTools" || crate::agents::claude::KEYS.contains(&key),
        }
    }

    /// The client's description of a page that has no text at all.
    pub fn blank_description(&self) -> &'static str {
        match (self.scope.kind, self.kind) {
            (ScopeKind::Plugin, Kind::Command) => "Plugin command",
            (_, Kind::Command) => "Custom command",
            (_, Kind::Skill) => "Skill",
        }
    }

    /// "personal skill", "project command".
    pub fn describe(&self) -> String {
        format!("{} {}", self.scope.kind, self.kind)
    }
}

/// One spelling for a name, since macOS may store `é` as two characters where a keyboard types one.
fn composed(name: &str) -> String {
    name.trim_start_matches('/').nfc().map(|c| if c == '/' { ':' } else { c }).collect()
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Skill { "skill" } else { "command" })
    }
}
