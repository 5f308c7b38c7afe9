//! Which skill or command a user means by a name or a path.

use std::path::Path;
use std::sync::Arc;

use super::scan::ScannedFile;
use super::{Entry, Kind, Scope, ScopeKind, View};
use crate::base::diagnostic::{Diagnostic, a_few, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::skill::name;

impl View<'_> {
    /// What a command that works on `scope` can be about: first what is at hand, and of that the skills. A project
    /// includes the projects above it.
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

    /// The entry that `typed` means: its own name comes first, then a skill's `name:`, then a path. The folder of a
    /// skill will do even where no agent loads it.
    pub fn find(&self, scope: &Scope, typed: &str) -> Result<Entry> {
        let entries = self.within_reach(scope);
        let path = paths::normalize(&self.workspace.start.join(typed));
        let tests: [&dyn Fn(&Entry) -> bool; 3] =
            [&|it| it.is_called(typed), &|it| it.answers_to(typed), &|it| it.path == path];
        let entry = tests
            .iter()
            .find_map(|is_it| entries.iter().find(|entry| is_it(entry)))
            .map(|it| Entry::clone(it));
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

    /// The entry of any plugin in the repository that `typed` or `path` means. Without its prefix, the name must be unique.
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
        // In one plugin a skill comes first. Of a plugin that is kept in two folders, the nearer counts.
        entries.sort_by_key(|entry| {
            (entry.scope.namespace.clone(), entry.scope.base.as_os_str().len())
        });
        entries.dedup_by(|later, first| {
            later.scope.namespace == first.scope.namespace || later.path == first.path
        });
        if entries.len() > 1 {
            let names = a_few(entries.iter().map(|entry| format!("`{}`", entry.known_name())));
            return Err(Error::refused(
                Diagnostic::error(format!("several plugins have `{typed}`"))
                    .help(format!("write one of {names}")),
            ));
        }
        Ok(entries.pop())
    }

    /// Like [`Self::find`], but a command will not do.
    pub fn find_skill(&self, scope: &Scope, typed: &str) -> Result<Entry> {
        let entry = self.find(scope, typed)?;
        if entry.kind == Kind::Skill {
            return Ok(entry);
        }
        let help = format!(
            "make it a skill with `{}`",
            self.workspace.command(scope, &["migrate", typed])
        );
        Err(Error::refused(
            Diagnostic::error(format!("`/{}` is a command", entry.slash_name())).help(help),
        ))
    }

    /// The skill that the user stands in.
    pub fn skill_at_hand(&self, scope: &Scope) -> Option<Entry> {
        let root = self.workspace.root_folder(scope);
        let folders = self.workspace.start.ancestors();
        folders
            .take_while(|it| it.starts_with(root) || scope.kind == ScopeKind::Personal)
            .find_map(|it| self.skill_in(scope, it))
    }

    /// The position in `entries` of what [`Self::find`] gave. `None` for a skill that no agent loads.
    pub fn position(&self, entry: &Entry) -> Option<usize> {
        self.entries.iter().position(|it| it.path == entry.path && it.scope == entry.scope)
    }

    fn skill_in(&self, scope: &Scope, folder: &Path) -> Option<Entry> {
        let tree = self.workspace.tree;
        let folder = tree.real(folder);
        let path = Some(folder.join("SKILL.md")).filter(|path| tree.is_file(path))?;
        let is_there = |it: &&Entry| {
            it.has_folder
                && if it.link.is_some() {
                    tree.real(it.folder()) == folder
                } else {
                    it.folder() == folder
                }
        };
        Some(self.within_reach(scope).into_iter().find(is_there).cloned().unwrap_or_else(|| {
            let scope = Scope {
                skill_paths: vec![paths::parent(&folder).into()],
                command_paths: vec![],
                ..scope.clone()
            };
            let (name, link) = (
                paths::file_name(&folder).to_owned(),
                tree.is_symlink(&path).then(|| path.clone()),
            );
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
            .find(|it| it.answers_to(typed) && it.scope.kind != ScopeKind::Managed);
        let close = name::similar(
            typed,
            self.within_reach(scope).into_iter().map(|entry| entry.name.as_str()),
        );
        diagnostic.help(match elsewhere.map(|entry| &entry.scope) {
            Some(other) if other.is_read_only => {
                "the one that loads here is installed or borrowed; change it where it is kept"
                    .into()
            }
            Some(other) if other.kind == ScopeKind::Personal => {
                "for the personal one, add `--global`".into()
            }
            Some(_) if scope.kind == ScopeKind::Personal => {
                "for the project's, leave out `--global`".into()
            }
            Some(other) => format!("there is one in `{}`", self.workspace.show(&other.base)),
            None if !close.is_empty() => format!("there is {}", quoted_list(close)),
            None => format!(
                "to create it, run `{}`",
                self.workspace.command(scope, &["new", &self.free_name(scope, typed, "skill")])
            ),
        })
    }
}
