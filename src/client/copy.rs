//! The scratch copy that a client runs on: the pages, and those settings that decide how they load. Nothing in it can
//! run a program, read a file or redirect a request.
#![allow(clippy::disallowed_methods)]

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use serde_json::{Map, Value, json};

use super::process::InUse;
use crate::base::error::{IoContext, Result};
use crate::base::{limits, paths, platform};
use crate::syntax::splice::Splices;
use crate::view::manifest::MANIFEST;
use crate::view::model::{KEYS, VARIABLES};
use crate::view::plugin_options::PluginOption;
use crate::view::settings::{Effect, Settings};
use crate::view::{Entry, Scope, ScopeKind, View};

/// What would run a command if the client took frontmatter for text, and what takes its place in the copy.
const DEFUSED: [(&str, &str); 3] =
    [("!`", "\u{a71d}`"), ("```!", "```\u{a71d}"), ("!$", "\u{a71d}$")];

pub struct ScratchCopy {
    _folder: tempfile::TempDir,
    _in_use: InUse,
    top: PathBuf,
    /// Each real folder, with its copy. A plugin's has the plugin's name.
    places: Vec<(PathBuf, PathBuf, Option<String>)>,
    start: PathBuf,
}

impl ScratchCopy {
    /// Of the pages in `view` that pass `is_wanted`.
    pub fn of(
        view: &View,
        settings: &[Settings],
        is_wanted: impl Fn(&Scope) -> bool,
    ) -> Result<Self> {
        let (workspace, in_use) = (view.workspace, InUse::new());
        let folder = tempfile::Builder::new()
            .prefix("skill-test-")
            .tempdir()
            .could_not("write in", &std::env::temp_dir())?;
        // Other users may enter the temporary folder, and personal skills are not for them to read.
        let top =
            platform::canonicalize(folder.path()).could_not("find", folder.path())?.join("private");
        platform::create_folder(&top, 0o700).could_not("create", &top)?;
        let projects = view
            .entries
            .iter()
            .filter(|it| it.scope.kind == ScopeKind::Project)
            .map(|it| &it.scope.base);
        let root = projects
            .chain(&workspace.repository)
            .chain([&workspace.start])
            .min_by_key(|it| it.as_os_str().len());
        let root = root.unwrap_or(&workspace.start).clone();
        let start = top.join("project").join(paths::relative(&workspace.start, &root));
        let mut copy = Self { _folder: folder, _in_use: in_use, places: vec![], start, top };
        copy.places.extend(
            workspace
                .personal
                .iter()
                .map(|it| (it.folder.clone(), copy.top.join("home/.claude"), None)),
        );
        copy.places.push((root.clone(), copy.top.join("project"), None));
        for folder in [
            &copy.start,
            &copy.top.join("home"),
            &copy.top.join("project/.git/objects"),
            &copy.top.join("project/.git/refs"),
        ] {
            fs::create_dir_all(folder).could_not("create", folder)?;
        }
        write(&copy.top.join("project/.git/HEAD"), b"ref: refs/heads/main\n")?;

        let is_copied = |it: &&Entry| {
            it.scope.is_for_claude
                && it.scope.kind != ScopeKind::Managed
                && it.same_file_as.is_none()
        };
        for entry in view.entries.iter().filter(is_copied).filter(|it| is_wanted(&it.scope)) {
            copy.add_page(view, settings, entry)?;
        }
        for file in settings.iter().filter(|it| it.scope != ScopeKind::Managed && it.flaw.is_none())
        {
            let path = match file.scope {
                ScopeKind::Personal => copy.top.join("home/.claude/settings.json"),
                // A worktree reads the main checkout's.
                _ => copy.top.join("project").join(
                    file.path
                        .strip_prefix(&root)
                        .unwrap_or(Path::new(".claude/settings.local.json")),
                ),
            };
            if !path.exists() {
                write(&path, harmless(file).to_string().as_bytes())?;
            }
        }
        Ok(copy)
    }

    fn add_page(&mut self, view: &View, settings: &[Settings], entry: &Entry) -> Result<()> {
        let (scope, tree) = (&*entry.scope, view.workspace.tree);
        let mut listed = scope.skill_paths.iter().chain(&scope.command_paths);
        let (real, name) = match scope.kind {
            ScopeKind::Project if scope.is_read_only => (
                listed
                    .find(|it| entry.path.starts_with(it))
                    .map_or(&*scope.folder, |it| paths::parent(it)),
                None,
            ),
            _ => (&*scope.folder, scope.namespace.clone()),
        };
        let known =
            self.places.iter().find(|it| it.0 == real && it.2 == name).map(|it| it.1.clone());
        let folder = match (known, scope.kind) {
            (Some(folder), _)
                if scope.kind != ScopeKind::Project || folder.ends_with(".claude") =>
            {
                folder
            }
            (_, ScopeKind::Plugin) => {
                let folder = self
                    .top
                    .join(format!("plugins/{}", self.places.len()))
                    .join(paths::file_name(real));
                write(
                    &folder.join(MANIFEST),
                    manifest(view, settings, scope).to_string().as_bytes(),
                )?;
                self.places.push((real.into(), folder.clone(), name));
                folder
            }
            _ => {
                let (root, copy, _) = self
                    .places
                    .iter()
                    .find(|it| it.1.ends_with("project"))
                    .cloned()
                    .unwrap_or_default();
                let folder = copy.join(paths::relative(&scope.folder, &root));
                self.places.push((real.into(), folder.clone(), None));
                folder
            }
        };
        // Only Markdown is copied: a manifest could name any file as a command, and one written in it has none.
        let inside = entry
            .path
            .strip_prefix(real)
            .ok()
            .filter(|it| it.extension().is_some_and(|it| it == "md"));
        let (Some(inside), Ok((bytes, _))) = (inside, tree.read(&entry.path, limits::PROMPT_BYTES))
        else {
            return Ok(());
        };
        let text = match &entry.page {
            Ok(page) if !page.file.saved_as.is_utf16() => {
                let (head, body) = page.text().split_at(page.frontmatter.body_start);
                let mut splices = Splices::default();
                // YAML's merge key can bring hooks in from elsewhere, where an escape may spell the word.
                let may_merge_hooks = head.contains("hooks") || head.contains('\\');
                let is_live = |key: &str| key == "hooks" || key == "<<" && may_merge_hooks;
                for field in page.frontmatter.fields.iter().filter(|it| is_live(&it.key)) {
                    splices.replace(field.key_span.clone(), "no-hooks");
                }
                let head = DEFUSED
                    .iter()
                    .fold(splices.apply(head), |text, (live, inert)| text.replace(live, inert));
                format!(
                    "{}{head}{}",
                    if page.file.saved_as.has_mark() { "\u{feff}" } else { "" },
                    defused(body)
                )
            }
            _ => defused(&String::from_utf8_lossy(&bytes)).replace("hooks", "no-hooks"),
        };
        write(&folder.join(inside), text.as_bytes())
    }

    /// Has `command` start in the copy, with its plugins, and with hooks and injections off. `permissions` joins the settings.
    pub fn enter(&self, command: &mut Command, permissions: Value) -> Result<()> {
        // On Windows, `claude.cmd` would mangle JSON in an argument.
        let settings = json!({"disableAllHooks": true, "disableSkillShellExecution": true, "permissions": permissions});
        let file = self.top.join("settings.json");
        write(&file, settings.to_string().as_bytes())?;
        command.current_dir(&self.start).arg("--settings").arg(file);
        for (_, folder, _) in self.places.iter().filter(|it| it.2.is_some()) {
            command.arg("--plugin-dir").arg(folder);
        }
        Ok(())
    }

    pub fn home(&self) -> PathBuf {
        self.top.join("home")
    }

    /// `text`, which came from the copy, as it would be from the real files.
    pub fn restored(&self, text: &str) -> String {
        let mut text = text.replace('\u{a71d}', "!").replace('\u{a71e}', "@");
        for (real, copy, _) in self.places.iter().rev() {
            text = text.replace(&paths::slashed(copy), &paths::slashed(real));
            if cfg!(windows) {
                text = text.replace(&*copy.to_string_lossy(), &real.to_string_lossy());
            }
        }
        text
    }
}

/// Every `path` starts in the copy, so without `..` it stays there.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.components().any(|it| it == Component::ParentDir) {
        return Err(std::io::Error::other("it leads out of the scratch copy"))
            .could_not("write", path);
    }
    fs::create_dir_all(paths::parent(path))
        .and_then(|()| fs::write(path, bytes))
        .could_not("write", path)
}

/// Every `!` goes, since a placeholder that expands to nothing could bring one next to a backtick.
/// The rare letters that stand in are printable, since the client blanks private characters in its listing.
fn defused(text: &str) -> String {
    text.replace('!', "\u{a71d}").replace('@', "\u{a71e}")
}

/// Only the keys that are known to run nothing.
fn harmless(settings: &Settings) -> Value {
    let typed = |text: &str| {
        serde_json::from_str(text)
            .ok()
            .filter(|value: &Value| value.is_number() || value.is_boolean())
            .unwrap_or_else(|| json!(text))
    };
    let mut keys: Map<_, _> = KEYS
        .iter()
        .filter_map(|key| Some((key.to_string(), typed(settings.scalar(key)?))))
        .collect();
    let variables =
        VARIABLES.iter().filter_map(|name| Some((name.to_string(), json!(settings.scalar(name)?))));
    let overrides = settings
        .overrides
        .iter()
        .map(|(key, value)| (key.text.clone(), json!(value.trim_matches('"'))));
    let denials = settings
        .rules_with(Effect::Deny)
        .map(|it| &it.text)
        .filter(|rule| rule.split('(').next() == Some("Skill"));
    keys.insert("env".into(), Map::from_iter(variables).into());
    keys.insert("skillOverrides".into(), Map::from_iter(overrides).into());
    keys.insert("permissions".into(), json!({"deny": denials.collect::<Vec<_>>()}));
    keys.into()
}

/// A manifest that lists the plugin's pages, and no hook, server or agent.
fn manifest(view: &View, settings: &[Settings], scope: &Scope) -> Value {
    let typed =
        |path: &PathBuf| format!("./{}", paths::slashed(&paths::relative(path, &scope.base)));
    let own = || view.entries.iter().filter(|it| *it.scope == *scope);
    let listed = |folders: &[PathBuf]| {
        Vec::from_iter(
            folders.iter().filter(|folder| own().any(|it| it.path.starts_with(folder))).map(typed),
        )
    };
    let sources = scope
        .layout
        .command_names
        .iter()
        .map(|(path, name)| (name.clone(), json!({"source": typed(path)})));
    let inline = scope.layout.inline_commands.iter().map(|(_, name, text)| {
        (name.clone(), json!({"content": defused(text).replace("hooks:", "no-hooks:")}))
    });
    let mut named = Map::from_iter(sources.chain(inline));
    for (name, description) in &scope.layout.descriptions {
        named.entry(name).and_modify(|command| command["description"] = json!(description));
    }
    let commands =
        if named.is_empty() { json!(listed(&scope.command_paths)) } else { named.into() };
    let option = |PluginOption { name, value }| {
        let (is_sensitive, default) = (value.is_none(), defused(&value.unwrap_or_default()));
        (
            name,
            json!({"type": "string", "title": "-", "description": "-", "default": default, "sensitive": is_sensitive}),
        )
    };
    let options =
        Map::from_iter(PluginOption::all(view.workspace, settings, scope).into_iter().map(option));
    json!({"name": scope.namespace, "skills": listed(&scope.skill_paths), "commands": commands, "userConfig": options})
}
