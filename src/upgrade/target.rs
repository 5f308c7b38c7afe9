//! Which skill, or command, the user means.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, quoted_list};
use crate::error::{Error, Result};
use crate::model::level::Level;
use crate::model::name;
use crate::paths;
use crate::workspace::{Catalog, Entry, Kind, Scope, ScopeKind, Workspace};

#[derive(Clone, Debug)]
pub struct Target {
    pub scope: Scope,
    /// The slash name.
    pub name: String,
    /// Its SKILL.md, or the command's file.
    pub path: PathBuf,
    pub is_command: bool,
    pub level: Level,
}

/// All that could be upgraded from where the user stands.
pub struct Targets<'a> {
    workspace: &'a Workspace,
    scope: &'a Scope,
    catalog: Catalog,
}

impl Target {
    fn of(entry: &Entry) -> Self {
        // A migrated `/git:commit` lives in `git-commit`, and people still know it by the former.
        let declared = entry.frontmatter().and_then(|it| it.text("name")).filter(|_| entry.kind == Kind::Skill);
        let name = declared.filter(|declared| name::folder_for(declared) == entry.name);
        Self {
            scope: Scope::clone(&entry.scope),
            name: entry.scope.slash_name(name.as_ref().unwrap_or(&entry.name)),
            path: entry.path.clone(),
            is_command: entry.kind == Kind::Command,
            level: if entry.has_folder { Level::of(entry.folder()) } else { Level::One },
        }
    }
}

impl<'a> Targets<'a> {
    pub fn read(workspace: &'a Workspace, scope: &'a Scope) -> Self {
        Self {
            workspace,
            scope,
            catalog: Catalog::read(&[workspace.loaded_scopes(), workspace.other_agents_scopes(scope)].concat()),
        }
    }

    /// Skills come first, and the nearest of each kind. A project includes those above it, and the plugin at hand.
    fn entries(&self) -> impl Iterator<Item = &Entry> + Clone {
        let is_personal = self.scope.kind == ScopeKind::Personal;
        self.catalog.entries.iter().filter(move |entry| match entry.scope.kind {
            ScopeKind::Managed => false,
            ScopeKind::Personal => is_personal,
            ScopeKind::Project | ScopeKind::Plugin => !is_personal,
        })
    }

    pub fn skills(&self) -> Vec<Target> {
        let mut seen = HashSet::new();
        self.entries().filter(|it| it.kind == Kind::Skill && seen.insert(it.real_path())).map(Target::of).collect()
    }

    /// The skill that the user stands in.
    pub fn at_hand(&self) -> Option<Target> {
        let root = self.workspace.root(self.scope).folder;
        self.workspace
            .start
            .ancestors()
            .take_while(|folder| folder.starts_with(&root) || self.scope.kind == ScopeKind::Personal)
            .find_map(|it| self.in_folder(it))
    }

    /// The skill in `folder`, whether or not Claude Code loads it from there.
    fn in_folder(&self, folder: &Path) -> Option<Target> {
        let folder = paths::real(folder);
        let path = Some(folder.join("SKILL.md")).filter(|path| path.is_file())?;
        let entry = self.entries().find(|entry| entry.has_folder && paths::real(entry.folder()) == folder);
        Some(entry.map(Target::of).unwrap_or_else(|| {
            let name = paths::file_name(&folder).to_owned();
            Target { scope: self.scope.clone(), name, path, is_command: false, level: Level::of(&folder) }
        }))
    }

    /// `typed` is a name, or the path of a skill's folder.
    pub fn named(&self, typed: &str) -> Result<Target> {
        let entry =
            self.entries().find(|it| it.is_called(typed)).or_else(|| self.entries().find(|it| it.answers_to(typed)));
        let path = paths::normalize(&self.workspace.start.join(typed));
        let entry = entry.or_else(|| self.entries().find(|it| it.path == path));
        let folder = if path.ends_with("SKILL.md") { paths::parent(&path) } else { &path };
        let found = entry.map(Target::of).or_else(|| self.in_folder(folder));
        found.ok_or_else(|| Error::refused(self.not_found(typed)))
    }

    /// Like [`Self::named`], but a command will not do.
    pub fn skill(&self, typed: &str) -> Result<Target> {
        let target = self.named(typed)?;
        let help = format!("make it a skill with `{}`", self.workspace.command(self.scope, &["migrate", typed]));
        let refusal = Error::refused(Diagnostic::error(format!("`/{}` is a command", target.name)).help(help));
        if target.is_command { Err(refusal) } else { Ok(target) }
    }

    fn not_found(&self, typed: &str) -> Diagnostic {
        let diagnostic = Diagnostic::error(format!("there is no {} skill or command named `{typed}`", self.scope.kind));
        let elsewhere = self.catalog.entries.iter().find(|entry| entry.answers_to(typed)).map(|it| it.scope.kind);
        let close = name::similar(typed, self.entries().map(|entry| entry.name.as_str()));
        match elsewhere {
            Some(ScopeKind::Personal) => diagnostic.help("for the personal one, add `--global`"),
            Some(ScopeKind::Project | ScopeKind::Plugin) => diagnostic.help("for the project's, leave out `--global`"),
            _ if !close.is_empty() => diagnostic.help(format!("there is {}", quoted_list(close))),
            _ => {
                let free = name::suggestion(typed, "skill", |_| false);
                diagnostic.help(format!("to create it, run `{}`", self.workspace.command(self.scope, &["new", &free])))
            }
        }
    }
}
