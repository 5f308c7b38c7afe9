//! The temporary copy that Claude Code is run on. The copy contains the command files, the SKILL.md
//! files, and the settings that affect how they load. It is sanitized so that nothing in it can run
//! a program, read a file or redirect a request.
#![allow(clippy::disallowed_methods)]

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use serde_json::{Map, Value, json};

use super::process::InUse;
use crate::base::error::{IoContext, Result};
use crate::base::{limits, paths, platform};
use crate::skill::PromptFile;
use crate::syntax::splice::Splices;
use crate::view::manifest::MANIFEST;
use crate::view::model::{KEYS, VARIABLES};
use crate::view::plugin_options::PluginOption;
use crate::view::settings::{Effect, Settings};
use crate::view::{Entry, Scope, ScopeKind, View};

/// Sequences that would start a shell injection (``!`command` ``) if Claude Code treated broken
/// frontmatter as body text, each with the harmless lookalike that replaces it in the copy.
const DEFUSED: [(&str, &str); 3] =
    [("!`", "\u{a71d}`"), ("```!", "```\u{a71d}"), ("!$", "\u{a71d}$")];

pub struct ScratchCopy {
    _folder: tempfile::TempDir,
    _in_use: InUse,
    top: PathBuf,
    folders: Vec<CopiedFolder>,
    start: PathBuf,
}

/// One of the user's folders, and its location in the scratch copy.
struct CopiedFolder {
    real: PathBuf,
    copy: PathBuf,
    /// The plugin's name, if the folder is a plugin.
    plugin: Option<String>,
}

impl ScratchCopy {
    /// Copies the skills and commands in `view` whose scope passes `is_wanted`, and the harmless
    /// parts of `settings`.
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
        // Use a subfolder with mode 700, because other users may be able to enter the temporary
        // folder and must not read personal skills.
        let top =
            platform::canonicalize(folder.path()).could_not("find", folder.path())?.join("private");
        platform::create_folder(&top, 0o700).could_not("create", &top)?;
        let projects = view
            .entries
            .iter()
            .filter(|entry| entry.scope.kind == ScopeKind::Project)
            .map(|entry| &entry.scope.base);
        let root = projects
            .chain(&workspace.repository)
            .chain([&workspace.start])
            .min_by_key(|folder| folder.as_os_str().len());
        let root = root.unwrap_or(&workspace.start).clone();
        let start = top.join("project").join(paths::relative(&workspace.start, &root));
        let mut folders = vec![];
        if let Some(personal) = &workspace.personal {
            let copy = top.join("home/.claude");
            folders.push(CopiedFolder { real: personal.folder.clone(), copy, plugin: None });
        }
        folders.push(CopiedFolder { real: root.clone(), copy: top.join("project"), plugin: None });
        let mut copy = Self { _folder: folder, _in_use: in_use, folders, start, top };
        for folder in [
            &copy.start,
            &copy.top.join("home"),
            &copy.top.join("project/.git/objects"),
            &copy.top.join("project/.git/refs"),
        ] {
            fs::create_dir_all(folder).could_not("create", folder)?;
        }
        write(&copy.top.join("project/.git/HEAD"), b"ref: refs/heads/main\n")?;

        let is_copied = |entry: &&Entry| {
            entry.scope.is_for_claude
                && entry.scope.kind != ScopeKind::Managed
                && entry.same_file_as.is_none()
        };
        for entry in view.entries.iter().filter(is_copied).filter(|entry| is_wanted(&entry.scope)) {
            copy.add_entry(view, settings, entry)?;
        }
        for file in
            settings.iter().filter(|file| file.scope != ScopeKind::Managed && file.flaw.is_none())
        {
            let path = match file.scope {
                ScopeKind::Personal => copy.top.join("home/.claude/settings.json"),
                // A settings file outside `root` is the main checkout's `settings.local.json`,
                // which a git worktree also reads.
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

    /// Copies the command file or SKILL.md of `entry`, with its hooks and shell injections
    /// disabled.
    fn add_entry(&mut self, view: &View, settings: &[Settings], entry: &Entry) -> Result<()> {
        let scope = &*entry.scope;
        let mut listed = scope.skill_paths.iter().chain(&scope.command_paths);
        let (real, plugin) = match scope.kind {
            // A git worktree loads these files from the main checkout's `.claude` folder.
            ScopeKind::Project if scope.is_read_only => {
                let container = listed.find(|folder| entry.path.starts_with(folder));
                (container.map_or(&*scope.folder, |folder| paths::parent(folder)), None)
            }
            _ => (&*scope.folder, scope.namespace.clone()),
        };
        let folder = self.copy_of_folder(view, settings, scope, real, plugin)?;
        // Copy only Markdown files, because a manifest could list any file as a command. This also
        // skips a command that is written inline in the manifest and has no file.
        let inside = entry
            .path
            .strip_prefix(real)
            .ok()
            .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
        let read = view.workspace.tree.read(&entry.path, limits::PROMPT_BYTES);
        let (Some(inside), Ok((bytes, _))) = (inside, read) else { return Ok(()) };
        let text = match &entry.prompt_file {
            Ok(file) if !file.file.saved_as.is_utf16() => defused_prompt(file),
            _ => defused(&String::from_utf8_lossy(&bytes)).replace("hooks", "no-hooks"),
        };
        write(&folder.join(inside), text.as_bytes())
    }

    /// The location in the scratch copy of `real`, a folder of `scope`. The first call for a plugin
    /// also writes the plugin's manifest.
    fn copy_of_folder(
        &mut self,
        view: &View,
        settings: &[Settings],
        scope: &Scope,
        real: &Path,
        plugin: Option<String>,
    ) -> Result<PathBuf> {
        let known =
            self.folders.iter().find(|folder| folder.real == real && folder.plugin == plugin);
        if let Some(known) = known
            && (scope.kind != ScopeKind::Project || known.copy.ends_with(".claude"))
        {
            return Ok(known.copy.clone());
        }
        let (copy, plugin) = if scope.kind == ScopeKind::Plugin {
            let copy = self
                .top
                .join(format!("plugins/{}", self.folders.len()))
                .join(paths::file_name(real));
            write(&copy.join(MANIFEST), manifest(view, settings, scope).to_string().as_bytes())?;
            (copy, plugin)
        } else {
            let project = self.folders.iter().find(|folder| folder.copy.ends_with("project"));
            let project = project.expect("`Self::of` adds the project's folder");
            (project.copy.join(paths::relative(&scope.folder, &project.real)), None)
        };
        self.folders.push(CopiedFolder { real: real.into(), copy: copy.clone(), plugin });
        Ok(copy)
    }

    /// Configures `command` to start Claude Code in the copy, with the copied plugins, and with
    /// hooks and shell injections disabled. `permissions` is added to Claude Code's settings.
    pub fn enter(&self, command: &mut Command, permissions: Value) -> Result<()> {
        // Pass the settings in a file, because on Windows `claude.cmd` would mangle JSON in an
        // argument.
        let settings = json!({"disableAllHooks": true, "disableSkillShellExecution": true, "permissions": permissions});
        let file = self.top.join("settings.json");
        write(&file, settings.to_string().as_bytes())?;
        command.current_dir(&self.start).arg("--settings").arg(file);
        for folder in self.folders.iter().filter(|folder| folder.plugin.is_some()) {
            command.arg("--plugin-dir").arg(&folder.copy);
        }
        Ok(())
    }

    pub fn home(&self) -> PathBuf {
        self.top.join("home")
    }

    /// Converts `text` that Claude Code produced from the copy into what the real files would give:
    /// restores the `!` and `@` that were replaced in the copy, and replaces the copy's paths with
    /// the real paths.
    pub fn restored(&self, text: &str) -> String {
        let mut text = text.replace('\u{a71d}', "!").replace('\u{a71e}', "@");
        for CopiedFolder { real, copy, .. } in self.folders.iter().rev() {
            text = text.replace(&paths::slashed(copy), &paths::slashed(real));
            if cfg!(windows) {
                text = text.replace(&*copy.to_string_lossy(), &real.to_string_lossy());
            }
        }
        text
    }
}

/// Writes a file in the scratch copy. Every `path` starts with the copy's folder, so rejecting `..`
/// keeps the write inside the copy.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.components().any(|component| component == Component::ParentDir) {
        return Err(std::io::Error::other("the path is outside the temporary copy"))
            .could_not("write", path);
    }
    fs::create_dir_all(paths::parent(path))
        .and_then(|()| fs::write(path, bytes))
        .could_not("write", path)
}

/// The text of a command file or SKILL.md, with its hooks, shell injections and `@path` includes
/// disabled.
fn defused_prompt(prompt: &PromptFile) -> String {
    let (head, body) = prompt.text().split_at(prompt.frontmatter.body_start);
    // Disable YAML's merge key (`<<`) too if it might pull in a `hooks` key from elsewhere in the
    // frontmatter. Any backslash counts, because escapes can disguise the word "hooks".
    let may_merge_hooks = head.contains("hooks") || head.contains('\\');
    let is_live = |key: &str| key == "hooks" || key == "<<" && may_merge_hooks;
    let mut splices = Splices::default();
    for field in prompt.frontmatter.fields.iter().filter(|field| is_live(&field.key)) {
        splices.replace(field.key_span.clone(), "no-hooks");
    }
    let head =
        DEFUSED.iter().fold(splices.apply(head), |text, (live, inert)| text.replace(live, inert));
    let byte_order_mark = if prompt.file.saved_as.has_mark() { "\u{feff}" } else { "" };
    format!("{byte_order_mark}{head}{}", defused(body))
}

/// Replaces every `!` and `@` with a rare letter, so that `text` has no shell injections
/// (``!`command` ``) or `@path` includes.
///
/// Every `!` is replaced, because a placeholder such as `$1` between `!` and a backtick could
/// expand to nothing, and so form an injection. The replacements are printable letters, because
/// Claude Code removes private-use characters from the skill listing.
fn defused(text: &str) -> String {
    text.replace('!', "\u{a71d}").replace('@', "\u{a71e}")
}

/// The part of `settings` that is safe to copy: only keys that are known not to run any program.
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
    let deny_rules = settings
        .rules_with(Effect::Deny)
        .map(|rule| &rule.text)
        .filter(|rule| rule.split('(').next() == Some("Skill"));
    keys.insert("env".into(), Map::from_iter(variables).into());
    keys.insert("skillOverrides".into(), Map::from_iter(overrides).into());
    keys.insert("permissions".into(), json!({"deny": deny_rules.collect::<Vec<_>>()}));
    keys.into()
}

/// Builds a `plugin.json` for the copy of a plugin. The manifest lists the plugin's skills,
/// commands and options, but no hooks, servers or subagents.
fn manifest(view: &View, settings: &[Settings], scope: &Scope) -> Value {
    let typed =
        |path: &PathBuf| format!("./{}", paths::slashed(&paths::relative(path, &scope.base)));
    let own = || view.entries.iter().filter(|entry| *entry.scope == *scope);
    let listed = |folders: &[PathBuf]| {
        Vec::from_iter(
            folders
                .iter()
                .filter(|folder| own().any(|entry| entry.path.starts_with(folder)))
                .map(typed),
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
