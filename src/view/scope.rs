//! A place that Claude Code loads commands and skills from.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::{limits, paths, platform};
use crate::files::Tree;
use crate::syntax::json;

/// In order of strength, where two scopes have a name of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ScopeKind {
    Managed,
    Personal,
    Project,
    Plugin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub kind: ScopeKind,
    /// The project's or the plugin's folder, or the personal scope's own.
    pub base: PathBuf,
    /// The folder that holds `commands` and `skills`.
    pub folder: PathBuf,
    /// Folders of commands. A plugin's manifest may also name single files.
    pub command_paths: Vec<PathBuf>,
    /// Folders of skills. A plugin's manifest may also name single skills.
    pub skill_paths: Vec<PathBuf>,
    /// The plugin's name.
    pub namespace: Option<String>,
    /// False for a folder that only other agents load.
    pub is_for_claude: bool,
}

impl Scope {
    fn new(kind: ScopeKind, base: PathBuf, folder: PathBuf) -> Self {
        let (command_paths, skill_paths) = (vec![folder.join("commands")], vec![folder.join("skills")]);
        Self { kind, base, folder, command_paths, skill_paths, namespace: None, is_for_claude: true }
    }

    pub fn managed() -> Self {
        let base = Path::new(platform::MANAGED_FOLDER);
        Self::new(ScopeKind::Managed, base.into(), base.join(".claude"))
    }

    pub fn personal(folder: PathBuf) -> Self {
        Self::new(ScopeKind::Personal, folder.clone(), folder)
    }

    pub fn project(base: &Path) -> Self {
        Self::new(ScopeKind::Project, base.into(), base.join(".claude"))
    }

    /// A folder such as `.agents`.
    pub fn of_other_agents(kind: ScopeKind, base: &Path, folder: PathBuf) -> Self {
        Self { command_paths: vec![], is_for_claude: false, ..Self::new(kind, base.into(), folder) }
    }

    /// A folder of skills that is no part of any scope, as in a repository that publishes them.
    pub fn of_skills(folder: &Path) -> Self {
        let base = paths::parent(folder);
        Self {
            command_paths: vec![],
            skill_paths: vec![folder.into()],
            ..Self::new(ScopeKind::Project, base.into(), base.into())
        }
    }

    /// The plugin in `base`, if there is one: it has a manifest, or a marketplace above it lists it.
    pub fn plugin(tree: Tree, base: &Path) -> Option<Self> {
        let mut scope = Self::new(ScopeKind::Plugin, base.into(), base.into());
        if !tree.is_file(&scope.manifest()) {
            scope.namespace = Some(marketplace_listing(tree, base)?.name);
            return Some(scope);
        }
        let text = tree.text(&scope.manifest(), limits::FILE_BYTES).map(|file| file.text).unwrap_or_default();
        scope.namespace = Some(paths::file_name(base).to_owned());
        if let Ok(manifest) = json::parse(&text) {
            let listed =
                |key| json::strings(&manifest, key).into_iter().map(|it| paths::normalize(&base.join(&*it.value)));
            if let Some(name) = json::strings(&manifest, "name").first() {
                scope.namespace = Some(name.value.to_string());
            }
            if json::property(&manifest, "commands").is_some() {
                scope.command_paths = listed("commands").filter(|path| path.starts_with(base)).collect();
            }
            let added: Vec<_> = listed("skills").filter(|it| it.starts_with(base) && *it != scope.skills()).collect();
            scope.skill_paths.extend(added);
        }
        Some(scope)
    }

    /// Each way in which the plugin in `base` can be loaded.
    pub fn plugins(tree: Tree, base: &Path) -> Vec<Self> {
        Self::plugin(tree, base).into_iter().collect()
    }

    /// Whether both are one plugin, loaded in one way, in two trees.
    pub fn is_same_plugin(&self, other: &Self) -> bool {
        self.base == other.base && self.namespace == other.namespace
    }

    /// The file that lists this plugin's skills.
    pub fn listing_file(&self) -> PathBuf {
        self.manifest()
    }

    /// `source`, which is the text of that file, with `folders` added to the list.
    pub fn with_skills(&self, source: &str, folders: &[&Path]) -> Option<String> {
        let (manifest, mut splices) = (json::parse(source).ok()?, crate::syntax::splice::Splices::default());
        let added = folders.iter().map(|it| format!("./{}", paths::slashed(&paths::relative(it, &self.base))));
        let items: Vec<String> = json::strings(&manifest, "skills")
            .iter()
            .map(|it| it.value.to_string())
            .chain(added)
            .map(|it| crate::syntax::quote::json(&it))
            .collect();
        let list = format!("[{}]", items.join(", "));
        match json::property(&manifest, "skills") {
            Some(skills) => _ = splices.replace(json::span(&skills.value), list),
            None => json::add_after(
                &mut splices,
                source,
                json::span(manifest.properties.last()?),
                &format!("\"skills\": {list}"),
            ),
        }
        Some(splices.apply(source))
    }

    /// Whether one client can load both. Of two projects, one must hold the other.
    pub fn loads_with(&self, other: &Self) -> bool {
        [self, other].iter().any(|scope| scope.kind != ScopeKind::Project)
            || self.base.starts_with(&other.base)
            || other.base.starts_with(&self.base)
    }

    /// Where new skills go.
    pub fn skills(&self) -> PathBuf {
        self.folder.join("skills")
    }

    pub fn manifest(&self) -> PathBuf {
        self.base.join(".claude-plugin/plugin.json")
    }

    /// What a user types after the slash for `name`.
    pub fn slash_name(&self, name: &str) -> String {
        self.namespace.as_ref().map_or_else(|| name.to_owned(), |plugin| format!("{plugin}:{name}"))
    }

    /// The marketplace file that lists this plugin's commands itself.
    pub fn marketplace_with_commands(&self, tree: Tree) -> Option<PathBuf> {
        marketplace_listing(tree, &self.base).filter(|listing| listing.has_commands).map(|listing| listing.file)
    }
}

impl std::fmt::Display for ScopeKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Managed => "managed",
            Self::Personal => "personal",
            Self::Project => "project",
            Self::Plugin => "plugin",
        })
    }
}

struct MarketplaceEntry {
    file: PathBuf,
    name: String,
    has_commands: bool,
}

fn marketplace_listing(tree: Tree, plugin: &Path) -> Option<MarketplaceEntry> {
    plugin.ancestors().find_map(|folder| {
        let file = folder.join(".claude-plugin/marketplace.json");
        let text = tree.text(&file, limits::FILE_BYTES).ok()?.text;
        let marketplace = json::parse(&text).ok()?;
        let plugins = json::property(&marketplace, "plugins")?.value.as_array()?;
        let listed = plugins.elements.iter().filter_map(|it| it.as_object()).find(|listed| {
            json::strings(listed, "source").iter().any(|it| paths::normalize(&folder.join(&*it.value)) == plugin)
        })?;
        let name = json::strings(listed, "name").first()?.value.to_string();
        Some(MarketplaceEntry { file, name, has_commands: json::property(listed, "commands").is_some() })
    })
}
