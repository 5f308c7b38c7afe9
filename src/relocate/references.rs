//! Reading, once, all that could refer to what moves, and finding what cannot follow.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::document::{Document, Role};
use super::mentions::{Mentions, Target};
use super::settings::Settings;
use super::uses::Uses;
use super::{Obstacle, ObstacleKind, Relocation};
use crate::base::diagnostic::Diagnostic;
use crate::base::{parallel, paths, text};
use crate::files::{TextFile, Tree, Unreadable};
use crate::syntax::body;
use crate::syntax::frontmatter::Frontmatter;
use crate::view::{Inventory, Scope, View, Workspace};

pub struct Survey<'a> {
    pub(super) workspace: &'a Workspace<'a>,
    inventory: &'a Inventory,
    pub(super) relocations: &'a [Relocation],
    pub(super) root: PathBuf,
    pub(super) mentions: Mentions<'a>,
    pub(super) uses: Uses<'a>,
    pub(super) documents: Vec<Document<'a>>,
    /// Files that could not be searched.
    pub(super) unsearched: Vec<(PathBuf, Unreadable)>,
    pub(super) settings: Settings<'a>,
}

impl<'a> Survey<'a> {
    /// Reads, once, every file that could refer to one of the relocations. `scope` is any that is being changed.
    /// The caller edits the files in `exempt` itself.
    pub fn new(
        workspace: &'a Workspace<'a>,
        scope: &Scope,
        inventory: &'a Inventory,
        view: &'a View<'a>,
        relocations: &'a [Relocation],
        exempt: &HashSet<PathBuf>,
    ) -> Self {
        let root = workspace.root(scope).folder;
        let mentions = Mentions::new(workspace, &root, relocations);
        let uses = Uses::new(view, relocations);
        let pages = view.entries.iter().filter(|entry| entry.link.is_none());
        let known: HashMap<&Path, &TextFile> =
            pages.filter_map(|entry| Some((entry.path.as_path(), &entry.page.as_ref().ok()?.file))).collect();

        let read = |path: &'a PathBuf| {
            let is_relevant = |text: &str| mentions.could_be_in(path, text) || uses.could_be_in(text);
            let role = Role::of(path).filter(|_| !exempt.contains(path))?;
            match known.get(path.as_path()) {
                Some(file) => {
                    is_relevant(&file.text).then_some(Ok(Document { path, role, file: Cow::Borrowed(*file) }))
                }
                None => Document::read(path, role, is_relevant),
            }
        };
        let found: Vec<_> = if relocations.is_empty() { vec![] } else { parallel::flat_map(&inventory.files, read) };
        let (mut documents, mut unsearched) = (vec![], vec![]);
        for result in found {
            match result {
                Ok(document) => documents.push(document),
                Err(path) => unsearched.push(path),
            }
        }
        let settings = Settings::read(workspace, scope, inventory, view, relocations, &documents);
        Self { workspace, inventory, relocations, root, mentions, uses, documents, unsearched, settings }
    }

    /// Other agents' personal folders lie beside the personal scope, and belong to it.
    pub(super) fn may_edit(&self, path: &Path) -> bool {
        path.starts_with(&self.root)
            || self.relocations.first().is_some_and(|it| !it.changes_kind && path.starts_with(&it.tree))
    }

    pub fn obstacles(&self) -> Vec<Obstacle> {
        let mut obstacles = self.settings.obstacles();
        obstacles.extend(parallel::flat_map(&self.documents, |it| self.obstacles_in(it)));
        obstacles.extend(self.inventory.links.iter().flat_map(|link| self.obstacles_behind(link)));
        obstacles
    }

    /// What a program does with a path cannot be known. Hooks and injected commands are programs too.
    fn obstacles_in(&self, document: &Document) -> Vec<Obstacle> {
        let (path, source) = (document.path, &document.file.text);
        let is_outside = !self.may_edit(path);
        let injections = if document.role == Role::Markdown { body::injections(source, 0) } else { vec![] };
        if matches!(document.role, Role::Markdown | Role::Prose) && injections.is_empty() && !is_outside {
            return vec![];
        }
        let mentions = self.mentions.find(path, source, true);
        // An injected command follows the move, unless its grant names the folder and would then not match.
        let body_start = Frontmatter::parse(source).body_start;
        let has_folder_grant =
            mentions.iter().any(|it| matches!(it.target, Target::Folder(_)) && it.span.start < body_start);
        let (mut obstacles, mut seen) = (vec![], HashSet::new());
        for mention in mentions {
            let Target::Moved { relocation, .. } = mention.target else { continue };
            let is_run = || match document.role {
                Role::Markdown => has_folder_grant && injections.iter().any(|it| it.span.contains(&mention.span.start)),
                Role::Configuration => is_hook_command(source, mention.span.start),
                Role::Manifest => self.relocations[relocation].changes_kind,
                role => role == Role::Program,
            };
            let (code, cause) = match document.role {
                _ if is_outside => ("named-outside", "a file outside this scope names it"),
                Role::Undecodable => {
                    ("named-in-unknown-encoding", "a file that is not UTF-8 names it, and cannot be edited")
                }
                _ if is_run() => ("named-by-program", "a program names its file"),
                _ => continue,
            };
            if seen.insert(relocation) {
                let diagnostic = Diagnostic::warning(cause).code(code).at(path, source, mention.span);
                obstacles.push(Obstacle { relocation, diagnostic, kind: ObstacleKind::NeedsSource });
            }
        }
        obstacles
    }

    /// A link to something that moves would be left dangling, and another tool may depend on it.
    fn obstacles_behind(&self, link: &Path) -> Vec<Obstacle> {
        let (Ok(target), None) = (link.read_link(), self.mentions.destination(link)) else { return vec![] };
        let target = Tree::DISK.real_place(&paths::normalize(&paths::parent(link).join(target)));
        let is_cut_off = |relocation: &Relocation| {
            // A link to a folder that holds it is a loop, and nobody's way in.
            !relocation.keeps_source
                && !link.starts_with(&target)
                && target.starts_with(&relocation.tree)
                && relocation.moves.iter().any(|(from, to)| from.starts_with(&target) && !to.starts_with(&target))
        };
        let cut_off = self.relocations.iter().enumerate().filter(|(_, relocation)| is_cut_off(relocation));
        let diagnostic = Diagnostic::warning("a link leads to it, and another tool may read it there");
        let diagnostic = diagnostic.code("linked-to").file(link);
        let obstacle =
            |(relocation, _)| Obstacle { relocation, diagnostic: diagnostic.clone(), kind: ObstacleKind::NeedsSource };
        cut_off.map(obstacle).collect()
    }
}

/// Whether `offset` is in the value of a `"command"` key.
fn is_hook_command(source: &str, offset: usize) -> bool {
    let before = &source[text::floor_boundary(source, offset.saturating_sub(2000))..offset];
    let value =
        before.rsplit_once("\"command\"").and_then(|(_, after)| after.trim_start_matches([':', ' ']).strip_prefix('"'));
    value.is_some_and(|value| !value.replace("\\\"", "").contains('"'))
}
