//! What a plugin loads, in each way that it can be loaded.

use std::path::{Path, PathBuf};

use super::manifest::{self, Declaration, DeclaredCommand, MANIFEST, Marketplace, PluginFlaw};
use super::{Scope, ScopeKind};
use crate::base::paths;
use crate::files::Tree;
use crate::syntax::splice::Splices;
use crate::syntax::{json, quote};

/// What only a plugin's scope has.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PluginLayout {
    /// The marketplace and the name of the entry that it is installed by.
    pub entry: Option<(PathBuf, String)>,
    /// Whether a skill must be listed in that entry, since the manifest is missing or overruled.
    is_listed_by_entry: bool,
    /// The files that `commands` gives a name.
    pub command_names: Vec<(PathBuf, String)>,
    /// The commands that have no file: the file that declares each, its name and its text.
    pub inline_commands: Vec<(PathBuf, String, String)>,
    /// The commands, by name, that are described there and not in their pages.
    pub descriptions: Vec<(String, String)>,
    pub flaws: Vec<PluginFlaw>,
}

impl Scope {
    /// Each way in which the plugin in `base` can be loaded: by its manifest alone, and by each entry of a marketplace.
    pub fn plugins(tree: Tree, base: &Path) -> Vec<Self> {
        let manifest = Declaration::manifest(tree, base);
        let mut ways =
            Vec::from_iter(manifest.as_ref().map(|it| Self::declared(tree, base, Some(it), None)));
        for (folder, marketplace) in
            base.ancestors().filter_map(|it| Some((it, Marketplace::read(tree, it)?)))
        {
            let entries = marketplace.by_source.get(base).into_iter().flatten();
            ways.extend(entries.map(|it| {
                Self::declared(tree, base, manifest.as_ref(), Some((it, folder == base)))
            }));
        }
        ways
    }

    /// One scope for each name of the plugin in `base`, with all that loads under that name in any way.
    pub fn plugins_by_name(tree: Tree, base: &Path) -> Vec<Self> {
        let mut merged: Vec<Self> = vec![];
        for way in Self::plugins(tree, base) {
            let Some(first) = merged.iter_mut().find(|it| it.namespace == way.namespace) else {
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

    /// The plugin in `base`, if there is one: it has a manifest, or a marketplace above it lists it.
    pub fn plugin(tree: Tree, base: &Path) -> Option<Self> {
        Self::plugins_by_name(tree, base).into_iter().next()
    }

    /// `entry` comes with whether its source is the marketplace's own folder.
    pub(super) fn declared(
        tree: Tree,
        base: &Path,
        manifest: Option<&Declaration>,
        entry: Option<(&Declaration, bool)>,
    ) -> Self {
        let (shares_root, entry) =
            (entry.is_some_and(|(_, is_root)| is_root), entry.map(|(entry, _)| entry));
        let mut scope = Self::new(ScopeKind::Plugin, base.into(), base.into());
        scope.namespace =
            Some(manifest.or(entry).map_or(paths::file_name(base), |it| &it.name).into());
        scope.layout.entry = entry.map(|it| (it.file.clone(), it.name.clone()));

        let conflict =
            entry.filter(|it| it.stands_alone && manifest.is_some()).map(|entry| PluginFlaw {
                file: entry.file.clone(),
                span: 0..0,
                cause: format!(
                    "the entry `{}` lists components with `\"strict\": false`, beside a manifest",
                    entry.name
                ),
            });
        if let Some(flaw) = manifest.and_then(|it| it.flaw.clone()).or(conflict) {
            scope.layout.flaws.push(flaw);
            return Self { skill_paths: vec![], command_paths: vec![], ..scope };
        }

        let inside = |typed: &String| {
            Some(paths::normalize(&base.join(typed))).filter(|it| it.starts_with(base))
        };
        let skills = |it: Option<&Declaration>| -> Vec<PathBuf> {
            it.into_iter().flat_map(|it| it.skills.iter().flatten()).filter_map(inside).collect()
        };
        let (own, listed) = (skills(manifest), skills(entry));
        // Entries that share the marketplace's folder each pick their skills. Anywhere else a list only adds.
        let picks = shares_root && listed.iter().any(|it| tree.exists(it));
        scope.layout.is_listed_by_entry = picks || manifest.is_none();
        if picks {
            scope.skill_paths.clear();
        } else if own.is_empty() && listed.is_empty() && !tree.exists(&scope.skills()) {
            scope.skill_paths.extend(tree.is_file(&base.join("SKILL.md")).then(|| base.to_owned()));
        } else {
            add_new(&mut scope.skill_paths, own);
        }
        add_new(&mut scope.skill_paths, listed);

        // A manifest's commands replace the default folder, and an entry's add to it.
        if manifest.is_some_and(|it| it.commands.is_some()) {
            scope.command_paths.clear();
        }
        for declaration in manifest.into_iter().chain(entry) {
            scope.layout.descriptions.extend(declaration.descriptions.iter().cloned());
            for command in declaration.commands.iter().flatten() {
                match command {
                    DeclaredCommand::Path(path) => scope.command_paths.extend(inside(path)),
                    DeclaredCommand::Named { name, source } => {
                        scope.command_paths.extend(inside(source));
                        scope
                            .layout
                            .command_names
                            .extend(inside(source).map(|path| (path, name.clone())));
                    }
                    DeclaredCommand::Inline { name, content } => {
                        scope.layout.inline_commands.push((
                            declaration.file.clone(),
                            name.clone(),
                            content.clone(),
                        ));
                    }
                }
            }
        }
        scope
    }

    /// Whether both are one plugin, loaded in one way, in two trees.
    pub fn is_same_plugin(&self, other: &Self) -> bool {
        (&self.base, &self.namespace, &self.layout.entry)
            == (&other.base, &other.namespace, &other.layout.entry)
    }

    fn listing_entry(&self) -> Option<&(PathBuf, String)> {
        self.layout.entry.as_ref().filter(|_| self.layout.is_listed_by_entry)
    }

    /// The file that lists this plugin's skills.
    pub fn listing_file(&self) -> PathBuf {
        self.listing_entry()
            .map_or_else(|| paths::join(&self.base, MANIFEST), |(file, _)| file.clone())
    }

    /// `source`, which is the text of that file, with `folders` added to the list. `None` if that adds nothing.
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
            present.iter().map(|it| paths::normalize(&self.base.join(&*it.value))).collect();
        let typed = |folder: &&Path| {
            quote::json(&format!(
                "./{}",
                paths::slashed(folder.strip_prefix(&self.base).unwrap_or(folder))
            ))
        };
        let added: Vec<String> =
            folders.iter().filter(|it| !listed.contains(**it)).map(typed).collect();
        added.first()?;
        let items: Vec<String> =
            present.iter().map(|it| source[json::span(*it)].to_owned()).chain(added).collect();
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
        let new: Vec<T> = more.into_iter().filter(|it| !list.contains(it)).collect();
        list.extend(new);
    }
}
