//! Which skills and commands a plugin loads. The answer can differ between loading by its manifest
//! and loading by a marketplace entry.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::manifest::{self, Declaration, DeclaredCommand, MANIFEST, Marketplace, PluginFlaw};
use super::{Scope, ScopeKind};
use crate::base::paths;
use crate::files::Tree;
use crate::syntax::splice::Splices;
use crate::syntax::{json, quote};

/// The fields of a [`Scope`] that only plugins use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PluginLayout {
    /// The marketplace file and the name of the entry through which the plugin is installed.
    pub entry: Option<(PathBuf, String)>,
    /// Whether skills must be listed in the marketplace entry, because the plugin has no manifest
    /// or the entry overrides the manifest.
    is_listed_by_entry: bool,
    /// The (file, name) of each command that is given an explicit name in the `commands` object.
    pub command_names: Vec<(PathBuf, String)>,
    /// The commands written inline in JSON, as (declaring file, name, text).
    pub inline_commands: Vec<(PathBuf, String, String)>,
    /// The (name, description) of each command that the manifest or marketplace entry describes.
    pub descriptions: Vec<(String, String)>,
    pub flaws: Vec<PluginFlaw>,
}

impl Scope {
    /// One scope for each way to load the plugin in `base`: by its manifest alone, and by each
    /// marketplace entry that lists the plugin.
    pub fn plugins(tree: Tree, base: &Path) -> Vec<Self> {
        Self::plugins_with(tree, base, |folder| Marketplace::read(tree, folder))
    }

    /// Like [`Self::plugins`], where `marketplace_in` returns the marketplace of a folder.
    pub(super) fn plugins_with(
        tree: Tree,
        base: &Path,
        marketplace_in: impl Fn(&Path) -> Option<Arc<Marketplace>>,
    ) -> Vec<Self> {
        let manifest = Declaration::manifest(tree, base);
        let mut ways = Vec::from_iter(
            manifest.as_ref().map(|manifest| Self::declared(tree, base, Some(manifest), None)),
        );
        for (folder, marketplace) in
            base.ancestors().filter_map(|folder| Some((folder, marketplace_in(folder)?)))
        {
            let entries = marketplace.by_source.get(base).into_iter().flatten();
            ways.extend(entries.map(|entry| {
                Self::declared(tree, base, manifest.as_ref(), Some((entry, folder == base)))
            }));
        }
        ways
    }

    /// Like [`Self::plugins`], but merges the scopes that have the same plugin name.
    pub fn plugins_by_name(tree: Tree, base: &Path) -> Vec<Self> {
        Self::merged_by_name(Self::plugins(tree, base))
    }

    pub(super) fn merged_by_name(ways: Vec<Self>) -> Vec<Self> {
        let mut merged: Vec<Self> = vec![];
        for way in ways {
            let Some(first) = merged.iter_mut().find(|scope| scope.namespace == way.namespace)
            else {
                merged.push(way);
                continue;
            };
            add_new(&mut first.skill_paths, way.skill_paths);
            add_new(&mut first.command_paths, way.command_paths);
            add_new(&mut first.layout.command_names, way.layout.command_names);
            add_new(&mut first.layout.inline_commands, way.layout.inline_commands);
            add_new(&mut first.layout.descriptions, way.layout.descriptions);
            add_new(&mut first.layout.flaws, way.layout.flaws);
        }
        merged
    }

    /// The plugin in the folder `base`. A folder is a plugin if it has a manifest, or if a
    /// marketplace in that folder or a parent folder lists it.
    pub fn plugin(tree: Tree, base: &Path) -> Option<Self> {
        Self::plugins_by_name(tree, base).into_iter().next()
    }

    /// Builds a plugin's scope from its manifest and its marketplace entry. The `bool` in `entry`
    /// is true if the entry's `source` is the marketplace's own folder.
    pub(super) fn declared(
        tree: Tree,
        base: &Path,
        manifest: Option<&Declaration>,
        entry: Option<(&Declaration, bool)>,
    ) -> Self {
        let shares_root = entry.is_some_and(|(_, is_root)| is_root);
        let entry = entry.map(|(entry, _)| entry);
        let mut scope = Self::new(ScopeKind::Plugin, base.into(), base.into());
        scope.namespace = Some(
            manifest
                .or(entry)
                .map_or(paths::file_name(base), |declaration| &declaration.name)
                .into(),
        );
        scope.layout.entry = entry.map(|entry| (entry.file.clone(), entry.name.clone()));

        let conflict = entry.filter(|entry| entry.stands_alone && manifest.is_some()).map(
            |entry| PluginFlaw {
                file: entry.file.clone(),
                span: 0..0,
                cause: format!(
                    "the marketplace entry `{}` sets `\"strict\": false` and lists the plugin's \
                     components, which conflicts with the plugin's own `plugin.json`",
                    entry.name
                ),
            },
        );
        if let Some(flaw) = manifest.and_then(|manifest| manifest.flaw.clone()).or(conflict) {
            scope.layout.flaws.push(flaw);
            return Self { skill_paths: vec![], command_paths: vec![], ..scope };
        }

        let inside = |typed: &String| {
            Some(paths::normalize(&base.join(typed))).filter(|path| path.starts_with(base))
        };
        let skills = |declaration: Option<&Declaration>| -> Vec<PathBuf> {
            let listed = declaration.and_then(|declaration| declaration.skills.as_ref());
            listed.into_iter().flatten().filter_map(inside).collect()
        };
        let (own, listed) = (skills(manifest), skills(entry));
        // Paths listed under `skills`, in the manifest or in the marketplace entry, normally load
        // in addition to the plugin's `skills/` folder. The exception is an entry whose `source` is
        // the marketplace's own folder: if any path in that entry's list exists, only the entry's
        // paths load.
        let picks = shares_root && listed.iter().any(|path| tree.exists(path));
        scope.layout.is_listed_by_entry = picks || manifest.is_none();
        if picks {
            scope.skill_paths.clear();
        } else if own.is_empty() && listed.is_empty() && !tree.exists(&scope.skills()) {
            scope.skill_paths.extend(tree.is_file(&base.join("SKILL.md")).then(|| base.to_owned()));
        } else {
            add_new(&mut scope.skill_paths, own);
        }
        add_new(&mut scope.skill_paths, listed);

        // `commands` in a manifest replaces the default `commands` folder. `commands` in a
        // marketplace entry adds to the folder.
        if manifest.is_some_and(|manifest| manifest.commands.is_some()) {
            scope.command_paths.clear();
        }
        for declaration in manifest.into_iter().chain(entry) {
            scope.add_commands(declaration, inside);
        }
        scope
    }

    /// Adds the commands that `declaration` lists. `inside` resolves a listed path, and returns
    /// `None` for a path outside the plugin.
    fn add_commands(
        &mut self,
        declaration: &Declaration,
        inside: impl Fn(&String) -> Option<PathBuf>,
    ) {
        self.layout.descriptions.extend(declaration.descriptions.iter().cloned());
        for command in declaration.commands.iter().flatten() {
            match command {
                DeclaredCommand::Path(path) => self.command_paths.extend(inside(path)),
                DeclaredCommand::Named { name, source } => {
                    self.command_paths.extend(inside(source));
                    self.layout
                        .command_names
                        .extend(inside(source).map(|path| (path, name.clone())));
                }
                DeclaredCommand::Inline { name, content } => {
                    self.layout.inline_commands.push((
                        declaration.file.clone(),
                        name.clone(),
                        content.clone(),
                    ));
                }
            }
        }
    }

    /// Whether both scopes are the same plugin, loaded in the same way. Used to match a plugin
    /// before and after a plan.
    pub fn is_same_plugin(&self, other: &Self) -> bool {
        (&self.base, &self.namespace, &self.layout.entry)
            == (&other.base, &other.namespace, &other.layout.entry)
    }

    fn listing_entry(&self) -> Option<&(PathBuf, String)> {
        self.layout.entry.as_ref().filter(|_| self.layout.is_listed_by_entry)
    }

    /// The file that lists this plugin's skills: its `plugin.json`, or a `marketplace.json`.
    pub fn listing_file(&self) -> PathBuf {
        self.listing_entry()
            .map_or_else(|| paths::join(&self.base, MANIFEST), |(file, _)| file.clone())
    }

    /// Adds `folders` to the `skills` list in `source`, the text of [`Self::listing_file`], and
    /// returns the new text. `None` if all the folders are listed already, or the file is invalid.
    pub fn with_skills(&self, source: &str, folders: &[&Path]) -> Option<String> {
        let root = json::parse(source).ok().filter(|_| self.layout.flaws.is_empty())?;
        let (object, _) = manifest::declarations(&self.listing_file(), &root).into_iter().find(
            |(object, base)| {
                base.as_ref() == Some(&self.base)
                    && self
                        .listing_entry()
                        .is_none_or(|(_, name)| json::string(object, "name") == Some(name))
            },
        )?;
        let present = json::strings(object, "skills");
        let listed: foldhash::HashSet<PathBuf> =
            present.iter().map(|path| paths::normalize(&self.base.join(&*path.value))).collect();
        let typed = |folder: &&Path| {
            quote::json(&format!(
                "./{}",
                paths::slashed(folder.strip_prefix(&self.base).unwrap_or(folder))
            ))
        };
        let added: Vec<String> =
            folders.iter().filter(|folder| !listed.contains(**folder)).map(typed).collect();
        added.first()?;
        let items: Vec<String> =
            present.iter().map(|path| source[json::span(*path)].to_owned()).chain(added).collect();
        let mut splices = Splices::default();
        match json::property(object, "skills") {
            Some(skills) => {
                _ = splices.replace(
                    json::span(&skills.value),
                    json::laid_out_like(source, &skills.value, &items),
                )
            }
            None => {
                let property = format!("\"skills\": [{}]", items.join(", "));
                json::add_after(
                    &mut splices,
                    source,
                    json::span(object.properties.last()?),
                    &property,
                );
            }
        }
        Some(splices.apply(source))
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, more: Vec<T>) {
    if *list != more {
        let new: Vec<T> = more.into_iter().filter(|item| !list.contains(item)).collect();
        list.extend(new);
    }
}
