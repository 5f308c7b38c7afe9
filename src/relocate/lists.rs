//! Updates the `commands` and `skills` lists in `plugin.json` and `marketplace.json`.
//!
//! A listed path is updated when the file is renamed. A listed command that becomes a skill is
//! removed from `commands`, and `plan::proof` later adds the skill to `skills` if needed.

use std::ops::Range;
use std::path::{Path, PathBuf};

use jsonc_parser::ast::{Object, ObjectProp, StringLit, Value};

use super::Relocation;
use crate::base::paths;
use crate::syntax::splice::Splices;
use crate::syntax::{json, quote};
use crate::view::manifest::{self, MANIFEST};

/// What the plan does to a listed path.
pub enum PathChange<'a> {
    Moves(&'a Relocation, &'a Path),
    /// The path is a folder, and everything in the folder is moved or removed.
    Emptied,
}

/// Returns the byte ranges of the `commands` and `skills` lists in the manifest at `path`. The
/// general search for paths must skip these ranges, because this module updates them itself: listed
/// paths are relative to the plugin's folder, and not to the manifest.
pub fn spans(path: &Path, source: &str) -> Vec<Range<usize>> {
    let root = json::parse(source);
    let objects = root.iter().flat_map(|root| manifest::declarations(path, root));
    let lists = objects
        .flat_map(|(object, _)| ["commands", "skills"].map(|key| json::property(object, key)));
    lists.flatten().map(json::span).collect()
}

/// Finds the commands to which the manifest gives extra settings, as in
/// `"deploy": {"source": "./deploy.md", "model": "opus"}`. Returns each command's path and the byte
/// range of its entry.
pub fn commands_with_settings(path: &Path, source: &str) -> Vec<(PathBuf, Range<usize>)> {
    let (root, mut found) = (json::parse(source), vec![]);
    for (object, base) in root.iter().flat_map(|root| manifest::declarations(path, root)) {
        let commands =
            json::object(object, "commands").into_iter().flat_map(|commands| &commands.properties);
        found.extend(commands.filter_map(|property| {
            let command =
                property.value.as_object().filter(|command| command.properties.len() > 1)?;
            Some((
                paths::normalize(&base.as_ref()?.join(json::string(command, "source")?)),
                json::span(property),
            ))
        }));
    }
    found
}

/// Adds to `splices` the edits that update the lists in the manifest at `path`. Returns the number
/// of paths that change.
pub fn update<'a>(
    path: &Path,
    source: &str,
    exists: &dyn Fn(&Path) -> bool,
    change: &dyn Fn(&Path) -> Option<PathChange<'a>>,
    splices: &mut Splices,
) -> usize {
    let (root, mut changed) = (json::parse(source), 0);
    for (object, base) in root.iter().flat_map(|root| manifest::declarations(path, root)) {
        let Some(base) = base else { continue };
        // If `plugin.json` has no `commands` key, Claude Code loads the default `commands` folder.
        // Removing a key whose list became empty could therefore make unlisted commands load, so
        // keep the key while that folder exists.
        let default = base.join("commands");
        let keeps_key = path.ends_with(MANIFEST) && exists(&default) && change(&default).is_none();
        let lists = Lists { source, base: &base, change };
        changed += lists.update(object, "skills", true, splices)
            + lists.update(object, "commands", keeps_key, splices);
    }
    changed
}

/// Updates the `commands` and `skills` lists of one plugin.
struct Lists<'l, 'a> {
    source: &'l str,
    base: &'l Path,
    change: &'l dyn Fn(&Path) -> Option<PathChange<'a>>,
}

impl<'a> Lists<'_, 'a> {
    fn update(&self, object: &Object, key: &str, keeps_key: bool, splices: &mut Splices) -> usize {
        let Some(list) = json::property(object, key) else { return 0 };
        let text = |span: Range<usize>| self.source[span].to_owned();
        let item = |element: &Value| {
            element
                .as_string_lit()
                .map_or_else(|| Some(text(json::span(element))), |path| self.path(path))
        };
        let items: Vec<(String, Option<String>)> = match &list.value {
            Value::Object(all) => all
                .properties
                .iter()
                .map(|element| (text(json::span(element)), self.named(element)))
                .collect(),
            Value::Array(all) => all
                .elements
                .iter()
                .map(|element| (text(json::span(element)), item(element)))
                .collect(),
            only => vec![(text(json::span(only)), item(only))],
        };
        let changed = items.iter().filter(|(before, after)| after.as_ref() != Some(before)).count();
        let items: Vec<String> = items.into_iter().filter_map(|(_, after)| after).collect();
        match (&list.value, &items[..]) {
            _ if changed == 0 => {}
            (_, []) if !keeps_key => json::remove(splices, self.source, json::span(list)),
            (Value::StringLit(path), [only]) => _ = splices.replace(json::span(path), only),
            (value, _) => {
                _ = splices
                    .replace(json::span(value), json::laid_out_like(self.source, value, &items))
            }
        }
        changed
    }

    fn change_of(&self, path: &StringLit) -> Option<PathChange<'a>> {
        // Listed paths are relative to the plugin, so they need no change when the whole plugin
        // moves.
        let plugin_moves = matches!((self.change)(self.base), Some(PathChange::Moves(..)));
        (self.change)(&paths::normalize(&self.base.join(&*path.value))).filter(|_| !plugin_moves)
    }

    /// Returns the JSON string to write for a listed path after the move, or `None` to remove the
    /// path from the list.
    fn path(&self, path: &StringLit) -> Option<String> {
        match self.change_of(path) {
            None => Some(self.source[json::span(path)].to_owned()),
            Some(PathChange::Moves(relocation, to))
                if !relocation.changes_kind
                    && to.starts_with(self.base)
                    && relocation.before.is_in_plugin() == relocation.after.is_in_plugin() =>
            {
                let end = if path.value.ends_with('/') { "/" } else { "" };
                Some(quote::json(&format!(
                    "./{}{end}",
                    paths::slashed(&paths::relative(to, self.base))
                )))
            }
            Some(_) => None,
        }
    }

    /// Like [`Self::path`], but for an entry of the form `"name": {"source": "./name.md"}`. Also
    /// updates the name if the command is renamed.
    fn named(&self, command: &ObjectProp) -> Option<String> {
        let (whole, mut splices) = (json::span(command), Splices::default());
        let inner = |span: Range<usize>| span.start - whole.start..span.end - whole.start;
        if let Some(path) =
            command.value.as_object().and_then(|object| json::strings(object, "source").pop())
        {
            splices.replace(inner(json::span(path)), self.path(path)?);
            if let Some(PathChange::Moves(relocation, _)) = self.change_of(path)
                && relocation.before.name == relocation.scope.slash_name(command.name.as_str())
                && let Some(name) =
                    relocation.after.name.strip_prefix(&relocation.scope.slash_name(""))
            {
                splices.replace(inner(json::span(&command.name)), quote::json(name));
            }
        }
        Some(splices.apply(&self.source[whole]))
    }
}
