//! How agents see a file tree: which skills and commands load, under which names, and which one
//! wins when names clash.
//!
//! Every subcommand gets these answers from this module, so that all subcommands agree.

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

/// The commands and skills of a set of scopes, read and parsed.
pub struct View<'a> {
    pub workspace: &'a Workspace<'a>,
    /// All skills, then all commands. Each group is in the order of the scopes.
    pub entries: Vec<Entry>,
    pub strays: Vec<Stray>,
    claims: OnceLock<Vec<Option<Claim>>>,
    names: OnceLock<Names>,
    used_names: availability::UsedNames,
}

impl<'a> View<'a> {
    /// The view of everything that Claude Code loads in the current folder, plus `scope` and the
    /// other agents' folders next to `scope`.
    pub fn here(workspace: &'a Workspace<'a>, scope: &Scope) -> Self {
        Self::around(workspace, scope, &[])
    }

    /// The view of everything that Claude Code loads when it starts in the current folder.
    pub fn loaded(workspace: &'a Workspace<'a>) -> Self {
        Self::loading(workspace, &workspace.loaded_scopes())
    }

    /// The view of everything that Claude Code loads from `scopes`, including commands that are
    /// written inline in a plugin's manifest.
    pub fn loading(workspace: &'a Workspace<'a>, scopes: &[Scope]) -> Self {
        Self::of(workspace, scopes).with_inline_commands(scopes)
    }

    /// Like [`Self::here`], but also includes the scopes `others`.
    pub fn around(workspace: &'a Workspace<'a>, scope: &Scope, others: &[Scope]) -> Self {
        let mut scopes = workspace.loaded_scopes();
        let other_agents = workspace.other_agents_scopes(scope);
        for other in [scope].into_iter().chain(others).chain(&other_agents) {
            if !scopes.contains(other) {
                scopes.push(other.clone());
            }
        }
        Self::of(workspace, &scopes)
    }

    pub fn of(workspace: &'a Workspace<'a>, scopes: &[Scope]) -> Self {
        let (mut files, mut strays) = (Vec::<(Arc<Scope>, ScannedFile)>::new(), vec![]);
        // If a plugin is both installed and being edited here, use the edited plugin and skip the
        // installed copy.
        let current: HashSet<&String> = scopes
            .iter()
            .filter(|scope| !scope.is_read_only)
            .flat_map(|scope| &scope.namespace)
            .collect();
        let is_replaced = |scope: &Scope| {
            scope.is_read_only
                && scope.namespace.as_ref().is_some_and(|name| current.contains(name))
        };
        let scan = |scope: &Scope| (Scan::of(workspace, scope), Arc::new(scope.clone()));
        for (scan, scope) in parallel::map(scopes.iter().filter(|scope| !is_replaced(scope)), scan)
        {
            files.extend(scan.files.into_iter().map(|file| (scope.clone(), file)));
            strays.extend(scan.strays);
        }
        drop_duplicate_root_skills(&mut files);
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

    /// Adds the commands whose text is written inline in a plugin's manifest. These commands have
    /// no file of their own, so they can be listed but not edited.
    fn with_inline_commands(mut self, scopes: &[Scope]) -> Self {
        for scope in scopes
            .iter()
            .filter(|scope| !scope.layout.inline_commands.is_empty())
            .cloned()
            .map(Arc::new)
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
                    prompt_file: Ok(Arc::new(PromptFile::new(TextFile::utf8(text.clone(), 0)))),
                }
            }));
        }
        Self { claims: OnceLock::new(), names: OnceLock::new(), ..self }
    }

    /// Which entry each slash name runs when Claude Code starts in the current folder. The numbers
    /// in the result are indexes into `entries`.
    pub fn names(&self) -> &Names {
        let start = &self.workspace.start;
        self.names.get_or_init(|| {
            let loaded = (0..self.entries.len())
                .filter_map(|index| Some((index, self.claim_from(index, start)?)));
            Names::among(loaded.collect(), start)
        })
    }

    /// The slash names that the entry at `index` would answer to if nothing overrode it, regardless
    /// of where Claude Code starts. `None` if the entry does not load, or was pushed onto `entries`
    /// after the first call.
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

    /// Each entry's slash names and precedence, or `None` for an entry that Claude Code does not
    /// load when it starts in `folder`.
    pub fn claims_from(&self, folder: &Path) -> Vec<Option<Claim>> {
        (0..self.entries.len()).map(|index| self.claim_from(index, folder).cloned()).collect()
    }

    /// Whether `/name`, written in the scope of the entry at `index`, refers to that entry. False
    /// if the entry is overridden for every user, for example by a skill in the same project. A
    /// personal skill that overrides a project's entry does not count, because it affects only one
    /// user.
    pub fn is_meant_by(&self, index: usize, name: &str) -> bool {
        let is_shared = |other: &&usize| {
            **other == index || self.entries[**other].scope.kind >= self.entries[index].scope.kind
        };
        self.names().claimants(name).iter().find(is_shared).is_none_or(|first| *first == index)
    }

    /// A warning for each file in a `skills` or `commands` folder that cannot be read or loaded.
    pub fn problems(&self) -> Vec<Diagnostic> {
        let unreadable = self
            .entries
            .iter()
            .filter_map(|entry| Some((&entry.path, entry.prompt_file.as_ref().err()?.to_string())));
        let strays =
            self.strays.iter().filter_map(|stray| Some((&stray.path, stray.problem.clone()?)));
        let warning = |(path, cause)| {
            Diagnostic::warning(format!("Claude Code cannot use this file: {cause}"))
                .code("unreadable")
                .file(path)
        };
        unreadable.chain(strays).map(warning).collect()
    }
}

fn mark_same_files(entries: &mut [Entry]) {
    if entries.iter().all(|entry| entry.link.is_none()) {
        return;
    }
    let mut by_file: HashMap<_, Vec<(usize, Arc<Scope>)>> = HashMap::default();
    let entries = entries.iter_mut().enumerate();
    for (index, entry) in entries
        .filter(|(_, entry)| entry.scope.kind != ScopeKind::Plugin && entry.scope.is_for_claude)
    {
        let earlier = by_file.entry(entry.real_path().to_owned()).or_default();
        entry.same_file_as = earlier
            .iter()
            .find(|(_, scope)| scope.loads_with(&entry.scope))
            .map(|(index, _)| *index);
        earlier.push((index, entry.scope.clone()));
    }
}

/// Removes duplicates caused by a plugin inside `.claude/skills`. The SKILL.md at that plugin's
/// root loads once as an ordinary skill, and not again as the plugin's skill.
fn drop_duplicate_root_skills(files: &mut Vec<(Arc<Scope>, ScannedFile)>) {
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
