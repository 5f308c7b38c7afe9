//! Everything that a migration reads before making any decision.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;

use super::MigrateOptions;
use super::import::Import;
use crate::base::error::Result;
use crate::base::{limits, parallel, paths, text};
use crate::view::configuration::Configuration;
use crate::view::migrated::MergeBase;
use crate::view::{Entry, Inventory, Scope, ScopeKind, View, Workspace};

pub struct MigrationInputs<'a> {
    pub workspace: &'a Workspace<'a>,
    /// The scopes whose commands migrate.
    pub targets: Vec<Scope>,
    pub inventory: Inventory,
    /// The skills and commands of the target scopes, and of every scope that could have the same
    /// slash names.
    pub view: View<'a>,
    pub configuration: Configuration,
    pub import: Option<Import>,
    /// For each command, keyed by its path, the version from which its skill was made. That version
    /// is the base of a three-way merge. Read from git at most once, and only if some command
    /// already has a skill.
    pub merge_bases: OnceLock<HashMap<PathBuf, MergeBase>>,
    /// Keyed by each target scope's folder: the real path of its `skills` folder, and the symlink
    /// on the way to that folder, if any.
    skills: HashMap<PathBuf, (PathBuf, Option<PathBuf>)>,
    /// Maps each folder to the view indexes of all the entries below that folder, at any depth.
    below: OnceLock<HashMap<OsString, Vec<usize>>>,
}

impl<'a> MigrationInputs<'a> {
    pub fn read(
        workspace: &'a Workspace<'a>,
        scope: &Scope,
        options: &MigrateOptions,
    ) -> Result<Self> {
        let inventory = Inventory::take(workspace, scope);
        let mut targets = workspace.current_scopes(scope);
        if options.workspace {
            targets.extend(inventory.scopes.iter().cloned());
        }
        let mut view = View::around(workspace, scope, &inventory.scopes);
        let is_in_targets = |name: &str| {
            view.entries
                .iter()
                .any(|entry| targets.contains(&entry.scope) && entry.answers_to(name))
        };
        let elsewhere =
            options.names.iter().filter(|name| options.from.is_none() && !is_in_targets(name));
        let plugins = elsewhere
            .filter_map(|name| view.find(scope, name).ok())
            .map(|entry| Scope::clone(&entry.scope));
        targets.extend(Vec::from_iter(plugins.filter(|plugin| plugin.kind == ScopeKind::Plugin)));
        let configuration = Configuration::read(workspace, &targets)?;
        let import = options
            .from
            .map(|origin| Import::read(workspace, scope, origin, options, &inventory, &mut view));
        let import = import.transpose()?;
        if let Some(import) = &import {
            targets.clone_from(&import.targets);
        }

        let locate = |target: &Scope| {
            let real_path = workspace.tree.real(&target.skills());
            let symlink = workspace.tree.first_symlink(&target.base, &target.skills());
            (target.folder.clone(), (real_path, symlink))
        };
        let skills = targets.iter().map(locate).collect();
        Ok(Self {
            workspace,
            targets,
            inventory,
            view,
            configuration,
            import,
            merge_bases: OnceLock::new(),
            skills,
            below: OnceLock::new(),
        })
    }

    /// Whether `command`, which belongs to a project, is also listed in a plugin's manifest.
    pub fn is_published(&self, command: &Entry) -> bool {
        let plugins = self.inventory.scopes.iter().filter(|scope| scope.namespace.is_some());
        plugins
            .flat_map(|plugin| &plugin.command_paths)
            .any(|listed| command.path.starts_with(listed))
    }

    /// The real path of the `skills` folder of `scope`, with symlinks resolved. `scope` must be one
    /// of the targets.
    pub fn real_skills(&self, scope: &Scope) -> &Path {
        &self.skills[&scope.folder].0
    }

    pub fn link_to_skills(&self, scope: &Scope) -> Option<&Path> {
        self.skills[&scope.folder].1.as_deref()
    }

    pub fn entries_below(&self, folder: &Path) -> impl Iterator<Item = &Entry> {
        let below = self.below.get_or_init(|| {
            let mut below = HashMap::<_, Vec<_>>::default();
            for (index, entry) in self.view.entries.iter().enumerate() {
                paths::folders_above(&entry.path)
                    .for_each(|ancestor| below.entry(ancestor.into()).or_default().push(index));
            }
            below
        });
        below.get(folder.as_os_str()).into_iter().flatten().map(|index| &self.view.entries[*index])
    }

    /// Filters `names` down to the names that appear in no file of the repository.
    pub fn unused(&self, mut names: Vec<String>) -> Vec<String> {
        let Some(finder) = text::finder(&names).filter(|_| !names.is_empty()) else {
            return vec![];
        };
        let used = parallel::flat_map(&self.inventory.files, |file| {
            let source = self
                .workspace
                .tree
                .text(file, limits::FILE_BYTES)
                .map(|file| file.text)
                .unwrap_or_default();
            Vec::from_iter(finder.find_iter(&source).map(|found| source[found.range()].to_owned()))
        });
        names.retain(|name| !used.contains(name));
        names
    }

    pub fn is_target(&self, entry: &Entry) -> bool {
        self.targets.contains(&entry.scope)
    }
}
