//! The plugins that Claude Code loads without `--plugin-dir`: installed plugins, and plugins inside
//! a `skills` folder.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::manifest::{Declaration, MANIFEST, Marketplace};
use super::{Scope, ScopeKind, Workspace};
use crate::base::{limits, parallel};

impl Workspace<'_> {
    /// The plugins in the skills folder of `scope`, such as `.claude/skills/NAME/`.
    pub fn plugins_inside(&self, scope: &Scope) -> Vec<Scope> {
        let is_searched = scope.is_for_claude && scope.kind != ScopeKind::Plugin;

        let find = || {
            let plugin = |(folder, _): &(PathBuf, _)| {
                (self.child(folder, ".claude-plugin").is_some()
                    && self.tree.exists(&folder.join(MANIFEST)))
                .then(|| Scope::plugin(self.tree, folder))?
            };
            let mut plugins =
                parallel::flat_map(&*self.children(&scope.skills()).unwrap_or_default(), plugin);
            plugins.sort_by(|a, b| a.base.as_os_str().cmp(b.base.as_os_str()));
            plugins
        };
        match self.tree.is_disk() {
            _ if !is_searched => vec![],
            true => self.inner_plugins.get(&scope.folder, find),
            false => find(),
        }
    }

    /// The plugins that are enabled when Claude Code starts in the folder `start`.
    pub(super) fn enabled_plugins(&self, start: &Path) -> Vec<Scope> {
        let settings = LazyCell::new(|| self.settings_from(start));
        let is_enabled = |id: &str| settings.iter().find_map(|file| file.enables_plugin(id));
        let project = self.has_project_folder(start).then(|| Scope::project(start));
        let mut plugins: Vec<Scope> = self
            .personal
            .iter()
            .chain(&project)
            .flat_map(|scope| self.plugins_inside(scope))
            .collect();
        plugins.retain(|plugin| {
            is_enabled(&format!("{}@skills-dir", plugin.namespace.as_deref().unwrap_or_default()))
                != Some(false)
        });

        let read = |name: &str| -> Option<Value> {
            let path = self.personal.as_ref()?.folder.join("plugins").join(name);
            serde_json::from_str(&self.tree.text(&path, limits::FILE_BYTES).ok()?.text).ok()
        };
        let Some(installed) = read("installed_plugins.json") else { return plugins };
        let marketplaces = read("known_marketplaces.json").unwrap_or_default();
        let enabled = installed["plugins"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(id, _)| is_enabled(id) == Some(true));
        plugins.extend(
            enabled.filter_map(|(id, records)| {
                self.installed_plugin(start, id, records, &marketplaces)
            }),
        );
        plugins
    }

    /// The scope of the installed plugin `id`, which has the form `plugin@marketplace`. `records`
    /// is the plugin's value in `installed_plugins.json`: one installation, or a list of
    /// installations.
    fn installed_plugin(
        &self,
        start: &Path,
        id: &str,
        records: &Value,
        marketplaces: &Value,
    ) -> Option<Scope> {
        let (name, marketplace) = id.rsplit_once('@')?;
        let path = |value: &Value| {
            value
                .as_str()
                .map(PathBuf::from)
                .filter(|path| path.is_absolute())
                .map(|path| self.tree.real(&path))
        };
        let records = records.as_array().map_or(std::slice::from_ref(records), Vec::as_slice);
        let for_project = records.iter().find(|record| {
            path(&record["projectPath"]).is_some_and(|project| start.starts_with(project))
        });
        let record = for_project
            .or_else(|| records.iter().find(|record| record["projectPath"].is_null()))?;

        let known = &marketplaces[marketplace];
        let location = path(&known["installLocation"]);
        let marketplace = location.as_ref().and_then(|folder| Marketplace::read(self.tree, folder));
        let entry = marketplace.as_ref().and_then(|marketplace| marketplace.entry(name));
        // If the marketplace is a local folder, Claude Code reads the plugin from that folder, and
        // not from the installed copy.
        let in_place = entry
            .and_then(|(_, source)| source)
            .filter(|_| known["source"]["source"] == "directory");
        let base = in_place.map(Path::to_owned).or_else(|| path(&record["installPath"]))?;
        let unlisted = Declaration { name: name.into(), ..Declaration::default() };
        let entry = entry.map_or((&unlisted, false), |(entry, source)| {
            (entry, source.is_some() && source == location.as_deref())
        });
        let manifest = Declaration::manifest(self.tree, &base);
        Some(Scope {
            is_read_only: true,
            ..Scope::declared(self.tree, &base, manifest.as_ref(), Some(entry))
        })
    }
}
