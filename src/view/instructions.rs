//! The instruction files that an agent reads at the start of every conversation.

use std::path::{Path, PathBuf};

use super::needs::{FileRole, Needs, Place, Site};
use super::{Scope, ScopeKind, Workspace};
use crate::base::{limits, paths};
use crate::files::Walk;
use crate::syntax::frontmatter::Frontmatter;

/// Claude Code follows `@path` imports at most this many levels deep.
const IMPORT_DEPTH: usize = 4;

impl Workspace<'_> {
    /// The real paths of the instruction files that load in every conversation: `CLAUDE.md`,
    /// `CLAUDE.local.md`, rule files without `paths:`, and the files that they import.
    ///
    /// `AGENTS.md` is included too. Claude Code reads it when there is no `CLAUDE.md`, and other
    /// agents always read it.
    pub fn always_loaded(&self, scope: &Scope) -> Vec<PathBuf> {
        let mut files = vec![];
        if scope.kind != ScopeKind::Personal {
            // Claude Code also reads the instruction files in every folder from the project's root
            // down to the folder that it starts in.
            let folders = self
                .start
                .ancestors()
                .take_while(|folder| folder.starts_with(self.root_folder(scope)));
            for folder in Vec::from_iter(folders).into_iter().rev().chain([&*scope.base]) {
                files.extend(
                    ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"].map(|name| folder.join(name)),
                );
            }
        }
        files.push(scope.folder.join("CLAUDE.md"));
        files.extend(self.unconditional_rules(scope));
        self.with_imports(scope, &files)
    }

    /// The real path of each existing file in `files`, followed by the files that it imports with
    /// `@path`.
    pub fn with_imports(&self, scope: &Scope, files: &[PathBuf]) -> Vec<PathBuf> {
        let mut found = vec![];
        let mut seen = foldhash::HashSet::default();
        let mut pending = Vec::from_iter(files.iter().rev().map(|file| (file.clone(), 0)));
        while let Some((file, depth)) = pending.pop() {
            let file = self.tree.real(&file);
            if !self.tree.is_file(&file) || !seen.insert(file.clone()) {
                continue;
            }
            if let Ok(read) = self.tree.text(&file, limits::PROMPT_BYTES)
                && depth < IMPORT_DEPTH
            {
                let imports = self.imports(scope, &file, &read.text);
                pending.extend(imports.into_iter().rev().map(|(_, target)| (target, depth + 1)));
            }
            found.push(file);
        }
        found
    }

    /// The byte offset and target file of each `@path` import in `text`, which is the content of
    /// the instruction file `file`.
    pub fn imports(&self, scope: &Scope, file: &Path, text: &str) -> Vec<(usize, PathBuf)> {
        let site = Site {
            role: FileRole::Instructions,
            ..Site::of_prompt(self, &scope.clone().into(), file, None)
        };
        let includes = Needs::find(text, site.role)
            .paths
            .into_iter()
            .filter(|need| need.place == Place::Include);
        includes
            .filter_map(|need| {
                Some((need.span.start, site.resolve(self.tree, &need).found()?.path))
            })
            .collect()
    }

    /// Whether the instruction file called `name` is `file`, is a symlink to it, or imports it.
    /// `name` is looked for in the project and beside `file`, which must have symlinks resolved.
    pub fn is_loaded_through(&self, scope: &Scope, name: &str, file: &Path) -> bool {
        let tops = [paths::parent(file), &scope.base].map(|folder| folder.join(name));
        self.with_imports(scope, &tops).iter().any(|loaded| loaded == file)
    }

    fn unconditional_rules(&self, scope: &Scope) -> Vec<PathBuf> {
        let mut walk = Walk::default();
        walk.add(self.tree, &scope.folder.join("rules"), None);
        let mut rules = [walk.files, walk.links].concat();
        rules.retain(|rule| {
            let has_paths = |text: &str| Frontmatter::parse(text).get("paths").is_some();
            rule.extension().is_some_and(|ending| ending == "md")
                && !self
                    .tree
                    .text(rule, limits::PROMPT_BYTES)
                    .is_ok_and(|file| has_paths(&file.text))
        });
        rules.sort();
        rules
    }
}
