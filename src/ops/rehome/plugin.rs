//! Turns a folder into a plugin that Claude Code can install.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::agents::claude;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths};
use crate::files::Node;
use crate::plan::Plan;
use crate::skill::name;
use crate::syntax::splice::Splices;
use crate::syntax::{json, quote};
use crate::view::manifest::{MANIFEST, MARKETPLACE};
use crate::view::{Scope, ScopeKind, Workspace};

/// Plans the plugin manifest and the marketplace entry for the folder `base`, if they are missing.
/// Returns the plugin's scope. If the plugin is not enabled yet, also returns its
/// `NAME@MARKETPLACE` and the marketplace's folder, for the install hint.
pub fn prepare(
    workspace: &Workspace,
    plan: &mut Plan,
    base: &Path,
) -> Result<(Scope, Option<(String, PathBuf)>)> {
    let refuse = |message: &str, path: &Path| Error::refused(Diagnostic::error(message).file(path));
    let top = plan.root.folder.clone();
    if !base.starts_with(&top) {
        return Err(refuse("a plugin's folder must be in this repository", base));
    }
    if base.ends_with(".claude") || base.ends_with("skills") {
        return Err(refuse("a folder given to `--to` must be a plugin's own folder, not a `.claude` or `skills` folder", base)
            .help(
                "to make it a project skill, use `--to project`; to make it a personal skill, \
                 use `--to personal`"));
    }
    if Scope::plugin(plan.tree(), base).is_none() {
        let name = plain_name(base).unwrap_or_else(|| unique_name("plugin", base));
        plan.create(&paths::join(base, MANIFEST), document(&json!({"name": name})))?;
    }
    let scope = Scope::plugin(plan.tree(), base)
        .ok_or_else(|| refuse("this folder cannot be a plugin", base))?;
    if let Some(flaw) = scope.layout.flaws.first() {
        return Err(refuse(&format!("this plugin does not load: {}", flaw.cause), &flaw.file));
    }
    let name = scope.namespace.clone().unwrap_or_default();
    let listed =
        Scope::plugins(plan.tree(), base).into_iter().find_map(|plugin| plugin.layout.entry);
    let (file, entry) = match listed {
        Some(listed) => listed,
        None => {
            let mut places = base
                .ancestors()
                .take_while(|folder| folder.starts_with(&top))
                .map(|folder| paths::join(folder, MARKETPLACE));
            let file = places
                .find(|file| workspace.tree.exists(file))
                .unwrap_or_else(|| paths::join(&top, MARKETPLACE));
            add_entry(plan, &file, &name, base)?;
            (file, name.clone())
        }
    };
    let text =
        plan.tree().text(&file, limits::FILE_BYTES).map_err(|cause| cause.refusal(&file))?.text;
    let marketplace = json::parse(&text)
        .ok()
        .and_then(|root| json::string(&root, "name").map(str::to_owned))
        .unwrap_or_default();
    let is_enabled = workspace
        .scopes_from(&workspace.start)
        .iter()
        .any(|loaded| loaded.namespace == scope.namespace);
    Ok((
        scope,
        (!is_enabled).then(|| {
            (format!("{entry}@{marketplace}"), paths::parent(paths::parent(&file)).to_owned())
        }),
    ))
}

/// Adds `folders` to the plugin's list of skills. Does nothing if the plugin already loads its
/// whole `skills` folder.
pub fn list(plan: &mut Plan, scope: &Scope, folders: &[&Path]) -> Result<()> {
    if scope.kind != ScopeKind::Plugin || scope.skill_paths.contains(&scope.skills()) {
        return Ok(());
    }
    let path = plan.tree().real(&scope.listing_file());
    let file = plan.tree().text(&path, limits::FILE_BYTES).map_err(|cause| cause.refusal(&path))?;
    scope
        .with_skills(&file.text, folders)
        .map_or(Ok(()), |text| plan.replace(&path, file.node(), file.node_with(&text)))
}

fn add_entry(plan: &mut Plan, path: &Path, name: &str, base: &Path) -> Result<()> {
    let folder = paths::parent(paths::parent(path));
    let source = format!("./{}", paths::slashed(&paths::relative(base, folder)));
    if !plan.tree().exists(path) {
        // Make the name unique, because Claude Code lets a user add only one marketplace with a
        // given name.
        let marketplace =
            unique_name(&plain_name(folder).unwrap_or_else(|| "plugins".into()), folder);
        return plan.create(
            path,
            document(&json!({"name": marketplace, "owner": {"name": marketplace}, "plugins": [{"name": name, "source": source}]})),
        );
    }
    let file = plan.tree().text(path, limits::FILE_BYTES).map_err(|cause| cause.refusal(path))?;
    let entry =
        format!("{{ \"name\": {}, \"source\": {} }}", quote::json(name), quote::json(&source));
    let refuse = |message: String| Error::refused(Diagnostic::error(message).file(path));
    let root = json::parse(&file.text).ok();
    let plugins = root.as_ref().and_then(|root| json::property(root, "plugins")?.value.as_array());
    let plugins = plugins
        .ok_or_else(|| refuse("cannot add the plugin to this marketplace file: it is not valid JSON, or has no `plugins` list".into()))?;
    if plugins
        .elements
        .iter()
        .filter_map(|plugin| plugin.as_object())
        .any(|plugin| json::string(plugin, "name") == Some(name))
    {
        return Err(refuse(format!("the marketplace has another plugin called `{name}`")));
    }
    let mut splices = Splices::default();
    match plugins.elements.last() {
        Some(last) => json::add_after(&mut splices, &file.text, json::span(last), &entry),
        None => _ = splices.insert(json::span(plugins).start + 1, entry),
    }
    plan.replace(path, file.node(), file.node_with(&splices.apply(&file.text)))
}

/// The folder's name, reduced to what Claude Code accepts as a plugin or marketplace name: ASCII
/// letters, digits and hyphens, without the words that Claude Code reserves for official plugins.
fn plain_name(folder: &Path) -> Option<String> {
    let plain = name::standardized(
        &paths::file_name(folder).replace(|c: char| !c.is_ascii_alphanumeric(), "-"),
    );
    Some(claude::without_official_words(&plain)).filter(|name| !name.is_empty())
}

/// Adds a short hash of the path `folder` to `name`, so that different folders get different names.
fn unique_name(name: &str, folder: &Path) -> String {
    format!("{name}-{}", &blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex()[..6])
}

fn document(value: &serde_json::Value) -> Node {
    Node::text(format!("{value:#}\n"))
}
