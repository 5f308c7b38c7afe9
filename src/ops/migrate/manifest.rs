//! Keeping a plugin's manifest true when the commands that it lists become skills.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jsonc_parser::ast::{Object, Value};

use super::candidate::Candidate;
use super::inputs::MigrationInputs;
use crate::base::error::Result;
use crate::base::{limits, paths};
use crate::files::{Node, Tree};
use crate::plan::Plan;
use crate::syntax::splice::Splices;
use crate::syntax::{json, quote};
use crate::view::{Scope, ScopeKind};

/// The manifests that this module keeps true. One that gives its commands as an object is not among them.
pub fn edited(inputs: &MigrationInputs) -> HashSet<PathBuf> {
    let plugins = inputs.inventory.scopes.iter().filter(|scope| scope.kind == ScopeKind::Plugin);
    plugins.filter(|plugin| !plugin.command_paths.is_empty()).map(Scope::manifest).collect()
}

/// Plans the edits, once the plan has the moves, and returns the manifests that change.
pub fn update(inputs: &MigrationInputs, moving: &[&Candidate], plan: &mut Plan) -> Result<BTreeMap<PathBuf, String>> {
    let moved = moving.iter().filter(|candidate| !candidate.relocation.keeps_source);
    let skills: HashMap<&Path, &Path> = moved.map(|candidate| (&*candidate.entry.path, &*candidate.skill)).collect();
    let mut plugins: BTreeMap<&Path, (&Scope, BTreeSet<&Path>)> = BTreeMap::new();
    for entry in inputs.view.entries.iter().filter(|entry| entry.scope.kind == ScopeKind::Plugin) {
        if let Some(skill) = skills.get(&*entry.path) {
            plugins.entry(&entry.scope.base).or_insert_with(|| (&entry.scope, BTreeSet::new())).1.insert(skill);
        }
    }
    let mut updated = BTreeMap::new();
    for (plugin, skills) in plugins.into_values() {
        let path = plugin.manifest();
        let Ok(file) = inputs.workspace.tree.text(&path, limits::FILE_BYTES) else { continue };
        let Ok(manifest) = json::parse(&file.text) else { continue };
        let edits =
            edits(&file.text, &manifest, plugin, &unlisted(inputs.workspace.tree, plugin, &skills, moving), plan);
        if !edits.is_empty() {
            plan.replace(&inputs.workspace.tree.real(&path), file.node(), file.node_with(&edits.apply(&file.text)))?;
            updated.insert(path, "its commands and skills".into());
        }
    }
    Ok(updated)
}

/// What `skills` must gain: the new skills' folder, or each of them where that would publish others too.
fn unlisted(tree: Tree, plugin: &Scope, skills: &BTreeSet<&Path>, moving: &[&Candidate]) -> Vec<String> {
    let is_listed = |folder: &Path| plugin.skill_paths.iter().any(|listed| tree.real(listed) == folder);
    let unpublished: HashSet<&Path> =
        moving.iter().filter(|it| !skills.contains(&*it.skill)).map(|it| paths::parent(&it.skill)).collect();
    // A manifest that picks single commands goes on picking.
    let picks = plugin.command_paths.iter().any(|path| tree.is_file(path));
    let has_others = |folder: &Path| picks || unpublished.contains(folder) || !tree.children(folder).is_empty();
    let unlisted = skills.iter().filter(|skill| !is_listed(paths::parent(skill)));
    let listed: BTreeSet<&Path> =
        unlisted.map(|it| if has_others(paths::parent(it)) { it } else { paths::parent(it) }).collect();
    listed
        .iter()
        .map(|path| quote::json(&format!("./{}", paths::slashed(&paths::relative(path, &plugin.base)))))
        .collect()
}

fn edits(source: &str, manifest: &Object, plugin: &Scope, added: &[String], plan: &Plan) -> Splices {
    let mut edits = Splices::default();
    let Some(commands) = json::property(manifest, "commands") else { return edits };
    let is_gone = |path: &Path| plan.planned(&paths::normalize(path)) == Some(&Node::Absent);
    let listed = json::strings(manifest, "commands");
    let staying = listed.iter().filter(|it| !is_gone(&plugin.base.join(&*it.value)));
    let staying: Vec<String> = staying.map(|it| source[json::span(*it)].to_owned()).collect();

    let skills = json::property(manifest, "skills");
    let mut new_property = None;
    match skills {
        _ if added.is_empty() => {}
        Some(skills) => {
            let present = json::strings(manifest, "skills").into_iter().map(|it| source[json::span(it)].to_owned());
            let items: Vec<String> = present.chain(added.iter().cloned()).collect();
            edits.replace(json::span(&skills.value), list_like(source, &skills.value, &items));
        }
        None => new_property = Some(format!("\"skills\": {}", list_like(source, &commands.value, added))),
    }
    // Without the key the default folder loads, so it goes only if there is none.
    let default = plugin.base.join("commands");
    if staying.is_empty() && !plan.tree().exists(&default) {
        match new_property {
            Some(property) => _ = edits.replace(json::span(commands), property),
            None => json::remove(&mut edits, source, json::span(commands)),
        }
        return edits;
    }
    if staying.len() < listed.len() {
        edits.replace(json::span(&commands.value), list_like(source, &commands.value, &staying));
    }
    if let Some(property) = new_property {
        json::add_after(&mut edits, source, json::span(commands), &property);
    }
    edits
}

/// `items` as a JSON value that is laid out as `model` is.
fn list_like(source: &str, model: &Value, items: &[String]) -> String {
    let elements = model.as_array().map(|array| &array.elements);
    match (elements.and_then(|it| Some((it.first()?, it.last()?))), items) {
        (None, [only]) if elements.is_none() => only.clone(),
        (Some((first, last)), [_, ..]) => {
            let whole = json::span(model);
            let (open, close) =
                (&source[whole.start..json::span(first).start], &source[json::span(last).end..whole.end]);
            let gap = if open.contains('\n') { &open[1..] } else { " " };
            format!("{open}{}{close}", items.join(&format!(",{gap}")))
        }
        _ => format!("[{}]", items.join(", ")),
    }
}
