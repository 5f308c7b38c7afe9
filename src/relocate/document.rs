//! Classifies files as Markdown, settings, programs and so on. A file's [`Role`] decides whether
//! paths in the file may be rewritten when a command or skill moves.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::{parts, path_lists};
use crate::base::{limits, paths};
use crate::files::{JOURNAL, TextFile, Tree, Unreadable};
use crate::syntax::json;
use crate::view::Workspace;
use crate::view::manifest::{MANIFEST, MARKETPLACE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Markdown,
    /// Plain text that is not Markdown, such as a `.txt` file or `.cursorrules`.
    Prose,
    /// An agent's settings file, or a list of paths such as CODEOWNERS.
    Configuration,
    /// A `plugin.json` or `marketplace.json`, which has separate lists for commands and skills.
    Manifest,
    /// Any other file. It is assumed to be a program. We cannot tell what a program does with a
    /// path, so its paths are normally reported instead of rewritten.
    Program,
    /// A text file in an unknown encoding, which can be searched but not edited.
    Undecodable,
}

pub struct Document<'a> {
    pub path: Cow<'a, Path>,
    pub role: Role,
    pub file: Cow<'a, TextFile>,
}

impl Role {
    /// Classifies the file at `path`. Returns `None` for files whose paths this module never
    /// rewrites: changelogs and logs describe the past, and `.gitignore` files are updated later,
    /// by `plan::proof`.
    pub fn of(workspace: &Workspace, path: &Path) -> Option<Self> {
        let path = &PathBuf::from(&*workspace.inner_path(path).to_string_lossy());
        let name = paths::file_name(path).to_ascii_lowercase();
        let is_in =
            |folders: &[&str]| path.iter().any(|part| folders.iter().any(|folder| part == *folder));
        let is_agents =
            path.iter().any(|part| part.to_str().is_some_and(crate::agents::is_agent_folder));
        let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
        let is_changelog = name.split('.').next() == Some("changelog")
            || paths::file_name(path).contains("CHANGELOG");
        Some(match ending {
            "md" | "txt" | "rst" | "adoc" | ""
                if is_changelog && !is_agents && !is_in(&["commands", "skills", "agents"]) =>
            {
                return None;
            }
            "json" if path.ends_with(MANIFEST) || path.ends_with(MARKETPLACE) => Self::Manifest,
            "gitignore" => return None,
            _ if is_in(&[JOURNAL, crate::view::copies::RECORD]) => return None,
            _ if parts::is_log(path) => return None,
            _ if paths::is_markdown(path) => Self::Markdown,
            "txt" if ["cmakelists.txt", "robots.txt"].contains(&name.as_str()) => Self::Program,
            _ if paths::is_prose(path) => Self::Prose,
            "cursorrules" | "windsurfrules" | "clinerules" => Self::Prose,
            "json" | "jsonc" | "toml" | "yaml" | "yml"
                if is_agents && !is_in(&[".claude-plugin"]) =>
            {
                Self::Configuration
            }
            _ if name == "settings.json" || is_agent_settings(&name) => Self::Configuration,
            _ if path_lists::is_list_of_lines(&name) => Self::Configuration,
            _ if name == "readme" => Self::Prose,
            _ => Self::Program,
        })
    }
}

impl<'a> Document<'a> {
    /// Whether the file looks like Claude Code settings. This goes by content, because a file
    /// passed with `--settings` can have any name and location.
    pub fn is_settings(&self) -> bool {
        const KEYS: [&str; 3] = ["permissions", "skillOverrides", "hooks"];
        let has_key = |root: jsonc_parser::ast::Object| {
            KEYS.iter().any(|key| json::object(&root, key).is_some())
        };
        self.path.extension().is_some_and(|extension| extension == "json")
            && KEYS.iter().any(|key| self.file.text.contains(key))
            && json::parse(&self.file.text).is_ok_and(has_key)
    }

    /// Reads the file at `path`. Returns `None` if the file is binary, or if `is_relevant` returns
    /// false for its text.
    pub fn read(
        tree: Tree,
        path: &'a Path,
        role: Role,
        is_relevant: impl Fn(&str) -> bool,
    ) -> Option<Result<Self, (PathBuf, Unreadable)>> {
        let (bytes, mode) = match tree.read_unless_binary(path, limits::FILE_BYTES) {
            Ok(read) => read,
            Err(cause @ Unreadable::TooLarge { .. }) => {
                return (!tree.looks_binary(path)).then(|| Err((path.to_owned(), cause)));
            }
            Err(cause @ Unreadable::Io(_)) => return Some(Err((path.to_owned(), cause))),
            Err(_) => return None,
        };
        let (role, file) = match TextFile::decode(&bytes, mode) {
            Ok(file) => (role, file),
            Err(Unreadable::UnknownEncoding) => (
                Role::Undecodable,
                TextFile::decode(String::from_utf8_lossy(&bytes).as_bytes(), mode).ok()?,
            ),
            Err(_) => return None,
        };
        is_relevant(&file.text).then_some(Ok(Self {
            path: path.into(),
            role,
            file: Cow::Owned(file),
        }))
    }
}

fn is_agent_settings(name: &str) -> bool {
    let stem = name.strip_suffix(".json").or_else(|| name.strip_suffix(".jsonc"));
    let mut settings =
        crate::agents::Agent::all().filter_map(|agent| agent.facts().settings.as_ref());
    settings.any(|settings| Some(&*settings.stem) == stem)
}
