//! The commands and skills of some scopes, read and parsed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::file::{TextFile, Unreadable};
use super::names::{Claim, Names};
use super::scan::{Found, Scan};
use super::{Inventory, Scope, ScopeKind, Workspace};
use crate::diagnostic::Diagnostic;
use crate::syntax::frontmatter::Frontmatter;
use crate::{limits, parallel, paths};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Skill,
    Command,
}

/// A command, or a skill's SKILL.md.
#[derive(Debug)]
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
    /// An earlier entry that is the same file. The client loads only that one.
    pub same_file_as: Option<usize>,
    pub page: Result<Page, Unreadable>,
}

#[derive(Debug)]
pub struct Page {
    pub file: TextFile,
    pub frontmatter: Frontmatter,
}

/// Something in a `commands` or `skills` folder that is no page.
#[derive(Debug)]
pub struct Stray {
    pub path: PathBuf,
    /// `None` for an ordinary file that is not Markdown.
    pub problem: Option<String>,
}

#[derive(Debug, Default)]
pub struct Catalog {
    pub entries: Vec<Entry>,
    pub strays: Vec<Stray>,
}

impl Catalog {
    pub fn read(scopes: &[Scope]) -> Self {
        let mut catalog = Self::default();
        let mut found: Vec<(Arc<Scope>, Found)> = vec![];
        for scope in scopes {
            let (scan, scope) = (Scan::of(scope), Arc::new(scope.clone()));
            found.extend(scan.found.into_iter().map(|it| (scope.clone(), it)));
            catalog.strays.extend(scan.strays);
        }
        found.sort_by_key(|(_, found)| found.kind == Kind::Command);
        let read = |(scope, Found { kind, name, path, has_folder, link }): (Arc<Scope>, Found)| {
            let page = Page::read(&path);
            Entry { kind, scope, name, path, has_folder, link, same_file_as: None, page }
        };
        catalog.entries = parallel::map(found, read);
        catalog.mark_same_files();
        catalog
    }

    /// All that could compete with `scope` for a name, wherever in the repository the client starts.
    pub fn around(workspace: &Workspace, scope: &Scope, inventory: &Inventory) -> Self {
        let (mut scopes, other_agents) = (workspace.loaded_scopes(), workspace.other_agents_scopes(scope));
        for other in [scope].into_iter().chain(&inventory.scopes).chain(&other_agents) {
            if !scopes.contains(other) {
                scopes.push(other.clone());
            }
        }
        Self::read(&scopes)
    }

    /// Each entry's claim, or `None` where a client that starts in `folder` does not load it.
    pub fn claims_from(&self, folder: &Path) -> Vec<Option<Claim>> {
        let is_loaded = |entry: &Entry| entry.scope.kind != ScopeKind::Project || folder.starts_with(&entry.scope.base);
        self.entries.iter().map(|entry| is_loaded(entry).then(|| Claim::of(entry)).flatten()).collect()
    }

    /// Whether text in the scope of the entry at `index` means that entry by `/name`. It does unless something that
    /// everyone who reads it has, such as a skill beside it, wins the name.
    pub fn is_meant(&self, names: &Names, index: usize, name: &str) -> bool {
        let is_shared =
            |other: &&usize| **other == index || self.entries[**other].scope.kind >= self.entries[index].scope.kind;
        names.claimants(name).iter().find(is_shared).is_none_or(|first| *first == index)
    }

    /// What cannot be read, or does not load, though it stands where a page would.
    pub fn problems(&self) -> Vec<Diagnostic> {
        let pages = self.entries.iter().filter_map(|entry| Some((&entry.path, entry.page.as_ref().err()?.to_string())));
        let strays = self.strays.iter().filter_map(|stray| Some((&stray.path, stray.problem.clone()?)));
        let warning = |(path, cause)| {
            Diagnostic::warning(format!("a file is of no use to Claude Code: {cause}")).code("unreadable").file(path)
        };
        pages.chain(strays).map(warning).collect()
    }

    fn mark_same_files(&mut self) {
        if self.entries.iter().all(|entry| entry.link.is_none()) {
            return;
        }
        let mut first = HashMap::new();
        for (index, entry) in self
            .entries
            .iter_mut()
            .enumerate()
            .filter(|(_, it)| it.scope.kind != ScopeKind::Plugin && it.scope.is_for_claude)
        {
            let earlier: &mut Vec<(usize, Arc<Scope>)> = first.entry(entry.real_path()).or_default();
            entry.same_file_as =
                earlier.iter().find(|(_, scope)| scope.loads_with(&entry.scope)).map(|(index, _)| *index);
            earlier.push((index, entry.scope.clone()));
        }
    }
}

impl Entry {
    /// What a user types after the slash.
    pub fn slash_name(&self) -> String {
        self.scope.slash_name(&self.name)
    }

    /// Whether a user who types this means the name that its path gives it: `git:commit`, `/git:commit`, `git/commit`.
    pub fn is_called(&self, typed: &str) -> bool {
        let typed = composed(typed);
        composed(&self.name) == typed || self.scope.namespace.is_some() && composed(&self.slash_name()) == typed
    }

    /// Like [`Self::is_called`], but a skill's `name:` counts too.
    pub fn answers_to(&self, typed: &str) -> bool {
        let declared = self.frontmatter().and_then(|it| it.text("name")).filter(|_| self.kind == Kind::Skill);
        self.is_called(typed)
            || declared.is_some_and(|it| [composed(&it), self.scope.slash_name(&it)].contains(&composed(typed)))
    }

    /// The folder that holds the page.
    pub fn folder(&self) -> &Path {
        paths::parent(&self.path)
    }

    /// The folder of commands that a command is in.
    pub fn tree(&self) -> &Path {
        let tree = self.scope.command_paths.iter().find(|tree| self.path.starts_with(tree) && self.path != **tree);
        tree.map_or(self.folder(), PathBuf::as_path)
    }

    pub fn real_path(&self) -> PathBuf {
        if self.link.is_some() { paths::real(&self.path) } else { self.path.clone() }
    }

    pub fn frontmatter(&self) -> Option<&Frontmatter> {
        self.page.as_ref().ok().map(|page| &page.frontmatter)
    }

    /// Whether the client loads it at all. A page in an unknown encoding does load, as garbage.
    pub fn loads(&self) -> bool {
        self.same_file_as.is_none()
            && matches!(self.page, Ok(_) | Err(Unreadable::Binary | Unreadable::UnknownEncoding))
    }

    /// Whether the model could invoke it, but is not told of it: a plugin lists only what is described.
    pub fn is_undescribed_in_plugin(&self) -> bool {
        let is_bare =
            |it: &Frontmatter| it.model_can_invoke() && it.text("description").or(it.text("when_to_use")).is_none();
        self.scope.kind == ScopeKind::Plugin && self.frontmatter().is_some_and(is_bare)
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

impl Page {
    pub fn read(path: &Path) -> Result<Self, Unreadable> {
        TextFile::read(path, limits::PAGE_BYTES).map(Self::new)
    }

    pub fn new(file: TextFile) -> Self {
        Self { frontmatter: Frontmatter::parse(&file.text), file }
    }

    pub fn text(&self) -> &str {
        &self.file.text
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Skill { "skill" } else { "command" })
    }
}
