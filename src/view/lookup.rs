//! Finds the skill or command that a user means by a name or a path.

use std::path::Path;
use std::sync::Arc;

use super::scan::ScannedFile;
use super::{Entry, Kind, Scope, ScopeKind, View};
use crate::base::diagnostic::{Diagnostic, a_few, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::skill::name;

impl View<'_> {
    /// The entries that a subcommand working on `scope` may act on. Entries of the current project
    /// or plugin come first, then entries of parent projects. Skills come before commands.
    pub fn within_reach(&self, scope: &Scope) -> Vec<&Entry> {
        let (current, start) = (self.workspace.current_scopes(scope), &self.workspace.start);
        let is_reached = |entry: &&Entry| match entry.scope.kind {
            _ if entry.scope.is_read_only => false,
            ScopeKind::Managed => false,
            ScopeKind::Personal => scope.kind == ScopeKind::Personal,
            ScopeKind::Project | ScopeKind::Plugin => {
                scope.kind != ScopeKind::Personal && start.starts_with(&entry.scope.base)
            }
        };
        let mut entries: Vec<&Entry> = self.entries.iter().filter(is_reached).collect();
        entries.sort_by_cached_key(|entry| {
            entry.scope.is_for_claude && !current.contains(&entry.scope)
        });
        entries
    }

    /// Finds the entry that the user means by `typed`. Tries path-derived names first, then skills'
    /// `name:` fields, then file paths. The path of a skill's folder is accepted even if no agent
    /// loads that skill.
    pub fn find(&self, scope: &Scope, typed: &str) -> Result<Entry> {
        let entries = self.within_reach(scope);
        let path = paths::normalize(&self.workspace.start.join(typed));
        let tests: [&dyn Fn(&Entry) -> bool; 3] =
            [&|entry| entry.is_called(typed), &|entry| entry.answers_to(typed), &|entry| {
                entry.path == path
            }];
        let entry = tests
            .iter()
            .find_map(|matches| entries.iter().find(|entry| matches(entry)))
            .map(|entry| Entry::clone(entry));
        let folder = if path.ends_with("SKILL.md") { paths::parent(&path) } else { &path };
        let found = entry.or_else(|| self.skill_in(scope, folder));
        match found {
            Some(entry) if self.position(&entry).is_some() => Ok(entry),
            _ => self
                .in_plugins(scope, typed, folder)?
                .or(found)
                .ok_or_else(|| Error::refused(self.not_found(scope, typed))),
        }
    }

    /// Searches every plugin in the repository for the entry named `typed` or located at `path`.
    /// Fails if the name has no plugin prefix and several plugins have that name.
    fn in_plugins(&self, scope: &Scope, typed: &str, path: &Path) -> Result<Option<Entry>> {
        let plugins = if scope.kind == ScopeKind::Personal {
            vec![]
        } else {
            self.workspace.plugins_in_repository()
        };
        let mut entries = View::of(self.workspace, &plugins).entries;
        entries.retain(|entry| {
            entry.answers_to(typed)
                || entry.path == path
                || entry.has_folder && entry.folder() == path
        });
        // Keep one match for each plugin name. A skill wins over a command, and if a plugin exists
        // in two folders, the folder with the shorter path wins.
        entries.sort_by_key(|entry| {
            (entry.scope.namespace.clone(), entry.scope.base.as_os_str().len())
        });
        entries.dedup_by(|later, first| {
            later.scope.namespace == first.scope.namespace || later.path == first.path
        });
        if entries.len() > 1 {
            let names = a_few(entries.iter().map(|entry| format!("`{}`", entry.known_name())));
            return Err(Error::refused(
                Diagnostic::error(format!(
                    "several plugins have a skill or command named `{typed}`"
                ))
                .help(format!("use one of the full names: {names}")),
            ));
        }
        Ok(entries.pop())
    }

    /// Like [`Self::find`], but fails if `typed` is the path of a personal skill, which a change to
    /// `scope` cannot write to.
    pub fn find_to_change(&self, scope: &Scope, typed: &str) -> Result<Entry> {
        let entry = self.find(scope, typed)?;
        let is_personal =
            |other: &Entry| other.scope.kind == ScopeKind::Personal && other.path == entry.path;
        if !entry.path.starts_with(self.workspace.root_folder(scope))
            && scope.kind != ScopeKind::Personal
            && self.entries.iter().any(is_personal)
        {
            let diagnostic = Diagnostic::error("this is a personal skill").file(&entry.path);
            return Err(Error::refused(diagnostic.help("add `--global`")));
        }
        Ok(entry)
    }

    /// Like [`Self::find`], but fails if `typed` is a command and not a skill.
    pub fn find_skill(&self, scope: &Scope, typed: &str) -> Result<Entry> {
        let entry = self.find(scope, typed)?;
        if entry.kind == Kind::Skill {
            return Ok(entry);
        }
        let help = format!(
            "migrate the command to a skill with `{}`",
            self.workspace.command(scope, &["migrate", typed])
        );
        Err(Error::refused(
            Diagnostic::error(format!("`/{}` is a command, not a skill", entry.slash_name()))
                .help(help),
        ))
    }

    /// The skill whose folder contains the current folder.
    pub fn current_skill(&self, scope: &Scope) -> Option<Entry> {
        let root = self.workspace.root_folder(scope);
        let folders = self.workspace.start.ancestors();
        folders
            .take_while(|folder| folder.starts_with(root) || scope.kind == ScopeKind::Personal)
            .find_map(|folder| self.skill_in(scope, folder))
    }

    /// The index in `entries` of an entry that [`Self::find`] returned. `None` for a skill that no
    /// agent loads.
    pub fn position(&self, entry: &Entry) -> Option<usize> {
        self.entries.iter().position(|other| other.path == entry.path && other.scope == entry.scope)
    }

    fn skill_in(&self, scope: &Scope, folder: &Path) -> Option<Entry> {
        let tree = self.workspace.tree;
        let folder = tree.real(folder);
        let path = Some(folder.join("SKILL.md")).filter(|path| tree.is_file(path))?;
        let is_there = |entry: &&Entry| {
            entry.has_folder
                && if entry.link.is_some() {
                    tree.real(entry.folder()) == folder
                } else {
                    entry.folder() == folder
                }
        };
        Some(self.within_reach(scope).into_iter().find(is_there).cloned().unwrap_or_else(|| {
            let scope = Scope {
                skill_paths: vec![paths::parent(&folder).into()],
                command_paths: vec![],
                ..scope.clone()
            };
            let name = paths::file_name(&folder).to_owned();
            let link = tree.is_symlink(&path).then(|| path.clone());
            ScannedFile { kind: Kind::Skill, name, path, has_folder: true, link }
                .read(self.workspace, Arc::new(scope))
        }))
    }

    fn not_found(&self, scope: &Scope, typed: &str) -> Diagnostic {
        let diagnostic = Diagnostic::error(format!(
            "there is no {} skill or command named `{typed}`",
            scope.kind
        ));
        let elsewhere = self
            .entries
            .iter()
            .find(|entry| entry.answers_to(typed) && entry.scope.kind != ScopeKind::Managed);
        let close = name::similar(
            typed,
            self.within_reach(scope).into_iter().map(|entry| entry.name.as_str()),
        );
        diagnostic.help(match elsewhere.map(|entry| &entry.scope) {
            Some(other) if other.is_read_only => {
                "a skill with this name comes from an installed plugin, or from this git \
                 worktree's main checkout; change the skill at its source"
                    .into()
            }
            Some(other) if other.kind == ScopeKind::Personal => {
                "for the personal skill or command of that name, add `--global`".into()
            }
            Some(_) if scope.kind == ScopeKind::Personal => {
                "for the project's skill or command of that name, leave out `--global`".into()
            }
            Some(other) => format!(
                "a skill or command of that name is in `{}`",
                self.workspace.show(&other.base)
            ),
            None if !close.is_empty() => format!("a similar name exists: {}", quoted_list(close)),
            None => format!(
                "to create the skill, run `{}`",
                self.workspace.command(scope, &["new", &self.free_name(scope, typed, "skill")])
            ),
        })
    }
}
