//! Making a folder a plugin that the client can install.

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

/// Plans the manifest and the marketplace entry, where they are missing. Gives the plugin's scope and, unless it is
/// enabled here, what to install and the folder of its marketplace.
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
        return Err(refuse("a folder stands for a plugin, which gets a `skills` of its own", base)
            .help("`--to` also takes `project` and `personal`"));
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
    let listed = Scope::plugins(plan.tree(), base).into_iter().find_map(|it| it.layout.entry);
    let (file, entry) = match listed {
        Some(listed) => listed,
        None => {
            let mut places = base
                .ancestors()
                .take_while(|it| it.starts_with(&top))
                .map(|it| paths::join(it, MARKETPLACE));
            let file = places
                .find(|it| workspace.tree.exists(it))
                .unwrap_or_else(|| paths::join(&top, MARKETPLACE));
            add_entry(plan, &file, &name, base)?;
            (file, name.clone())
        }
    };
    let text =
        plan.tree().text(&file, limits::FILE_BYTES).map_err(|cause| cause.refusal(&file))?.text;
    let marketplace = json::parse(&text)
        .ok()
        .and_then(|it| json::string(&it, "name").map(str::to_owned))
        .unwrap_or_default();
    let is_enabled =
        workspace.scopes_from(&workspace.start).iter().any(|it| it.namespace == scope.namespace);
    Ok((
        scope,
        (!is_enabled).then(|| {
            (format!("{entry}@{marketplace}"), paths::parent(paths::parent(&file)).to_owned())
        }),
    ))
}

/// Adds `folders` to the plugin's list of skills, where it loads only those that it lists.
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
        // A user can add only one marketplace of each name.
        let shop = unique_name(&plain_name(folder).unwrap_or_else(|| "plugins".into()), folder);
        return plan.create(
            path,
            document(&json!({"name": shop, "owner": {"name": shop}, "plugins": [{"name": name, "source": source}]})),
        );
    }
    let file = plan.tree().text(path, limits::FILE_BYTES).map_err(|cause| cause.refusal(path))?;
    let entry =
        format!("{{ \"name\": {}, \"source\": {} }}", quote::json(name), quote::json(&source));
    let refuse = |message: String| Error::refused(Diagnostic::error(message).file(path));
    let root = json::parse(&file.text).ok();
    let plugins = root.as_ref().and_then(|it| json::property(it, "plugins")?.value.as_array());
    let plugins = plugins
        .ok_or_else(|| refuse("the marketplace is not JSON with a list of `plugins`".into()))?;
    if plugins
        .elements
        .iter()
        .filter_map(|it| it.as_object())
        .any(|it| json::string(it, "name") == Some(name))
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

/// The folder's name, as far as Claude Code takes it: plain letters, digits and hyphens, and nothing that sounds official.
fn plain_name(folder: &Path) -> Option<String> {
    let plain = name::standardized(
        &paths::file_name(folder).replace(|c: char| !c.is_ascii_alphanumeric(), "-"),
    );
    Some(claude::without_official_words(&plain)).filter(|name| !name.is_empty())
}

/// `name` with a few digits that tell `folder` from others.
fn unique_name(name: &str, folder: &Path) -> String {
    format!("{name}-{}", &blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex()[..6])
}

fn document(value: &serde_json::Value) -> Node {
    Node::text(format!("{value:#}\n"))
}
