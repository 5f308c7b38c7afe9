//! What the agents make of a tree: which pages load, under which names, and who wins each.
//!
//! Every command asks here, so that one question has one answer.

mod agents;
mod availability;
pub mod configuration;
pub mod copies;
mod entry;
pub mod expansion;
mod git_ignored;
mod installed;
mod instructions;
mod inventory;
pub mod invocation;
mod known_projects;
pub mod listing;
mod lookup;
pub mod manifest;
pub mod migrated;
pub mod model;
pub mod names;
pub mod needs;
pub mod owners;
pub mod permissions;
mod plugin;
pub mod plugin_options;
pub mod runs;
mod scan;
mod scope;
pub mod settings;
pub mod subagents;
pub mod switches;
mod workspace;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

pub use self::availability::{Clash, NameObjection};
pub use self::entry::{Entry, Kind, Stray};
pub use self::git_ignored::GitIgnored;
pub use self::inventory::Inventory;
use self::names::{Claim, Names};
pub use self::owners::why_uneditable;
use self::scan::{Scan, ScannedFile};
pub use self::scope::{Scope, ScopeKind};
pub use self::workspace::Workspace;
use crate::base::diagnostic::Diagnostic;
use crate::base::parallel;
use crate::files::TextFile;
use crate::skill::PromptFile;

/// The commands and skills of some scopes, read and parsed.
pub struct View<'a> {
    pub workspace: &'a Workspace<'a>,
    /// Skills come first, and each kind is in the order of the scopes.
    pub entries: Vec<Entry>,
    pub strays: Vec<Stray>,
    claims: OnceLock<Vec<Option<Claim>>>,
    names: OnceLock<Names>,
    used_names: availability::UsedNames,
}

impl<'a> View<'a> {
    /// What any agent finds when it starts here, and in `scope`.
    pub fn here(workspace: &'a Workspace<'a>, scope: &Scope) -> Self {
        Self::around(workspace, scope, &[])
    }

    /// All that Claude Code loads when it starts here.
    pub fn loaded(workspace: &'a Workspace<'a>) -> Self {
        Self::loading(workspace, &workspace.loaded_scopes())
    }

    /// All that Claude Code loads from `scopes`.
    pub fn loading(workspace: &'a Workspace<'a>, scopes: &[Scope]) -> Self {
        Self::of(workspace, scopes).with_inline_commands(scopes)
    }

    /// Like [`Self::here`], with `others` too.
    pub fn around(workspace: &'a Workspace<'a>, scope: &Scope, others: &[Scope]) -> Self {
        let (mut scopes, other_agents) =
            (workspace.loaded_scopes(), workspace.other_agents_scopes(scope));
        for other in [scope].into_iter().chain(others).chain(&other_agents) {
            if !scopes.contains(other) {
                scopes.push(other.clone());
            }
        }
        Self::of(workspace, &scopes)
    }

    pub fn of(workspace: &'a Workspace<'a>, scopes: &[Scope]) -> Self {
        let (mut files, mut strays) = (Vec::<(Arc<Scope>, ScannedFile)>::new(), vec![]);
        // A plugin that is being worked on takes the place of its installed self.
        let current: HashSet<&String> =
            scopes.iter().filter(|it| !it.is_read_only).flat_map(|it| &it.namespace).collect();
        let is_replaced = |it: &Scope| {
            it.is_read_only && it.namespace.as_ref().is_some_and(|name| current.contains(name))
        };
        for scope in scopes.iter().filter(|it| !is_replaced(it)) {
            let (scan, scope) = (Scan::of(workspace, scope), Arc::new(scope.clone()));
            files.extend(scan.pages.into_iter().map(|it| (scope.clone(), it)));
            strays.extend(scan.strays);
        }
        drop_shared_root_pages(&mut files);
        files.sort_by_key(|(_, file)| file.kind == Kind::Command);
        let mut entries = parallel::map(files, |(scope, file)| file.read(workspace, scope));
        mark_same_files(&mut entries);
        Self {
            workspace,
            entries,
            strays,
            claims: OnceLock::new(),
            names: OnceLock::new(),
            used_names: Default::default(),
        }
    }

    /// Adds the commands whose text is in a plugin's manifest. They can only be listed, since they have no file.
    fn with_inline_commands(mut self, scopes: &[Scope]) -> Self {
        for scope in
            scopes.iter().filter(|it| !it.layout.inline_commands.is_empty()).cloned().map(Arc::new)
        {
            self.entries.extend(scope.layout.inline_commands.iter().map(|(file, name, text)| {
                Entry {
                    kind: Kind::Command,
                    scope: scope.clone(),
                    name: name.clone(),
                    path: file.clone(),
                    has_folder: false,
                    link: None,
                    symlink_target: None,
                    same_file_as: None,
                    page: Ok(Arc::new(PromptFile::new(TextFile::utf8(text.clone(), 0)))),
                }
            }));
        }
        Self { claims: OnceLock::new(), names: OnceLock::new(), ..self }
    }

    /// Who has which name for a client that starts here. The numbers are positions in `entries`.
    pub fn names(&self) -> &Names {
        let start = &self.workspace.start;
        self.names.get_or_init(|| {
            let loaded = (0..self.entries.len())
                .filter_map(|index| Some((index, self.claim_from(index, start)?)));
            Names::among(loaded.collect(), start)
        })
    }

    /// The claim of the entry at `index`, wherever a client starts. One that is added later does not load, and has none.
    pub fn claim(&self, index: usize) -> Option<&Claim> {
        self.claims
            .get_or_init(|| self.entries.iter().map(Claim::of).collect())
            .get(index)?
            .as_ref()
    }

    fn claim_from(&self, index: usize, folder: &Path) -> Option<&Claim> {
        let scope = &self.entries[index].scope;
        self.claim(index)
            .filter(|_| scope.kind != ScopeKind::Project || folder.starts_with(&scope.base))
    }

    /// Each entry's claim, or `None` where a client that starts in `folder` does not load it.
    pub fn claims_from(&self, folder: &Path) -> Vec<Option<Claim>> {
        (0..self.entries.len()).map(|index| self.claim_from(index, folder).cloned()).collect()
    }

    /// Whether text in the scope of the entry at `index` means that entry by `/name`. It does unless something that
    /// everyone who reads it has, such as a skill beside it, wins the name.
    pub fn is_meant_by(&self, index: usize, name: &str) -> bool {
        let is_shared = |other: &&usize| {
            **other == index || self.entries[**other].scope.kind >= self.entries[index].scope.kind
        };
        self.names().claimants(name).iter().find(is_shared).is_none_or(|first| *first == index)
    }

    /// What cannot be read, or does not load, though it stands where a page would.
    pub fn problems(&self) -> Vec<Diagnostic> {
        let pages = self
            .entries
            .iter()
            .filter_map(|entry| Some((&entry.path, entry.page.as_ref().err()?.to_string())));
        let strays =
            self.strays.iter().filter_map(|stray| Some((&stray.path, stray.problem.clone()?)));
        let warning = |(path, cause)| {
            Diagnostic::warning(format!("a file is of no use to Claude Code: {cause}"))
                .code("unreadable")
                .file(path)
        };
        pages.chain(strays).map(warning).collect()
    }
}

fn mark_same_files(entries: &mut [Entry]) {
    if entries.iter().all(|entry| entry.link.is_none()) {
        return;
    }
    let mut by_file: HashMap<_, Vec<(usize, Arc<Scope>)>> = HashMap::default();
    let entries = entries.iter_mut().enumerate();
    for (index, entry) in
        entries.filter(|(_, it)| it.scope.kind != ScopeKind::Plugin && it.scope.is_for_claude)
    {
        let earlier = by_file.entry(entry.real_path().to_owned()).or_default();
        entry.same_file_as = earlier
            .iter()
            .find(|(_, scope)| scope.loads_with(&entry.scope))
            .map(|(index, _)| *index);
        earlier.push((index, entry.scope.clone()));
    }
}

/// The SKILL.md at the root of a plugin in `.claude/skills` loads as that folder's skill, and not again as the plugin's.
fn drop_shared_root_pages(files: &mut Vec<(Arc<Scope>, ScannedFile)>) {
    let is_root = |scope: &Scope, file: &ScannedFile| {
        scope.kind == ScopeKind::Plugin && file.path.parent() == Some(&scope.base)
    };
    let mut roots: HashSet<_> = files
        .iter()
        .filter(|(scope, file)| is_root(scope, file))
        .map(|(_, file)| file.path.clone())
        .collect();
    roots.retain(|root| {
        files.iter().any(|(scope, file)| {
            scope.kind != ScopeKind::Plugin
                && scope.is_for_claude
                && file.kind == Kind::Skill
                && file.path == *root
        })
    });
    files.retain(|(scope, file)| !(is_root(scope, file) && roots.contains(&file.path)));
}
