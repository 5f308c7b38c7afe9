//! Reminds a plugin's author to raise the plugin's version.
//!
//! If a plugin declares a `version`, Claude Code updates installed copies only when that version
//! changes. For example, users who installed version 1.0.0 would not get a migrated skill until the
//! author publishes 1.0.1.

use std::collections::BTreeSet;

use super::{Differences, Sides};
use crate::base::diagnostic::Diagnostic;
use crate::base::{limits, paths};
use crate::syntax::json;
use crate::view::Scope;
use crate::view::manifest::{self, MANIFEST};

/// Returns a note for each plugin that declares a `version` and whose commands or skills the plan
/// changes.
pub fn compare(sides: &Sides) -> Differences {
    let plugins = sides
        .plan
        .intent
        .surroundings
        .scopes
        .iter()
        .chain(&sides.before.plugin)
        .filter(|scope| scope.namespace.is_some());
    let mut seen = BTreeSet::new();
    let changes = |plugin: &&Scope| {
        let mut folders = plugin.command_paths.iter().chain(&plugin.skill_paths);
        !sides.plan.intent.is_undo()
            && folders.any(|folder| sides.plan.touches(folder))
            && seen.insert(plugin.base.clone())
    };
    Differences {
        notes: plugins.filter(changes).filter_map(|plugin| note(sides, plugin)).collect(),
        ..Differences::default()
    }
}

fn note(sides: &Sides, plugin: &Scope) -> Option<Diagnostic> {
    let marketplace = plugin.layout.entry.as_ref().map(|(file, _)| file.clone());
    [paths::join(&plugin.base, MANIFEST)].into_iter().chain(marketplace).find_map(|path| {
        let source = sides.after.tree.text(&path, limits::FILE_BYTES).ok()?.text;
        let root = json::parse(&source).ok()?;
        let mut declarations = manifest::declarations(&path, &root).into_iter();
        let (declaration, _) =
            declarations.find(|(_, base)| base.as_ref() == Some(&plugin.base))?;
        let version = json::property(declaration, "version")?;
        let message = format!(
            "users who installed the plugin `{}` will not get this change until its version changes",
            plugin.namespace.as_ref()?
        );
        let note = Diagnostic::info(message).code("plugin-version").at(
            &path,
            &source,
            json::span(&version.value),
        );
        Some(note.help("raise `version` before you publish the plugin"))
    })
}
