//! The commands and skills of some scopes, read and parsed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::file::{TextFile, Unreadable};
use super::scan::{Found, Scan};
use super::{Scope, ScopeKind};
use crate::syntax::frontmatter::Frontmatter;
use crate::{limits, paths};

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
        // Threads cost more than they save on the few files of most projects.
        catalog.entries = match found.len() {
            0..64 => found.into_iter().map(read).collect(),
            _ => found.into_par_iter().map(read).collect(),
        };
        catalog.mark_same_files();
        catalog
    }

    fn mark_same_files(&mut self) {
        if self.entries.iter().all(|entry| entry.link.is_none()) {
            return;
        }
        let mut first = HashMap::new();
        for (index, entry) in self.entries.iter_mut().enumerate().filter(|(_, it)| it.scope.kind != ScopeKind::Plugin) {
            entry.same_file_as = Some(*first.entry(entry.real_path()).or_insert(index)).filter(|first| *first != index);
        }
    }

    pub fn in_scope<'a>(&'a self, scope: &'a Scope) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(move |entry| *entry.scope == *scope)
    }
}

impl Entry {
    /// What a user types after the slash.
    pub fn slash_name(&self) -> String {
        self.scope.slash_name(&self.name)
    }

    /// The folder that holds the page.
    pub fn folder(&self) -> &Path {
        paths::parent(&self.path)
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

    /// "personal skill", "project command".
    pub fn describe(&self) -> String {
        format!("{} {}", self.scope.kind, self.kind)
    }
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
