use std::path::PathBuf;

use super::prelude::*;
use crate::check::purpose::Purpose;
use crate::files::FileKind;
use crate::view::manifest::MANIFEST;
use crate::view::{Scope, Workspace};

define_rules! {
    checks: [Targets(check)];

    /// Error.
    ///
    /// A skill or command is inside a plugin's folder, but in a place that the plugin does not load
    /// from. The plugin's users never get that skill or command.
    ///
    /// The finding is an error if the file is inside `.claude-plugin/`, which is only for the
    /// manifest. The finding is only a warning where the author may have left the file out on
    /// purpose. Examples are a command that is missing from the manifest's `commands` list, a skill
    /// at the plugin's root instead of in `skills/`, and a skill that no entry in
    /// `marketplace.json` lists. It is advice if the folder's name says that the file is for another
    /// product, as `chat-skill` does.
    NotInPlugin = "not-in-plugin", Error, Loading;
}

const OTHER_PRODUCTS: [&str; 6] = ["chat", "desktop", "codex", "cursor", "gemini", "copilot"];

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let tree = targets.view.workspace.tree;
    let plugins = targets
        .scopes
        .iter()
        .filter(|scope| scope.kind == ScopeKind::Plugin && scope.layout.flaws.is_empty());
    let (mut plugins, mut seen) = (plugins.peekable(), HashSet::default());
    if plugins.peek().is_none() {
        return;
    }
    let loaded = targets.view.entries.iter().filter(|entry| entry.scope.is_for_claude);
    let loaded: HashSet<&Path> =
        loaded.flat_map(|entry| [&*entry.path, entry.real_path()]).collect();
    for plugin in plugins.filter(|plugin| seen.insert(&plugin.base)) {
        let is_unloaded = |file: &PathBuf| {
            let inside = paths::relative(paths::parent(file), &plugin.base);
            !loaded.contains(&**file)
                && !loaded.contains(&*tree.real(file))
                && targets.is_wanted(file, false)
                && Purpose::of_folders(&inside) == Purpose::InUse
        };
        findings.extend(
            candidates(targets.view.workspace, plugin)
                .into_iter()
                .filter(is_unloaded)
                .map(|file| finding(plugin, &file)),
        );
    }
}

/// Returns the files that look like skills or commands, but are outside the folders that the plugin
/// normally loads from.
fn candidates(workspace: &Workspace, plugin: &Scope) -> Vec<PathBuf> {
    let tree = workspace.tree;
    let (base, beside_manifest) = (&plugin.base, plugin.base.join(".claude-plugin"));
    let in_manifests_folder =
        |name: &str| workspace.child(&beside_manifest, name).map(|_| beside_manifest.join(name));
    let mut skill_folders = vec![base.clone(), beside_manifest.clone()];
    skill_folders.extend(in_manifests_folder("skills"));
    skill_folders.extend((!plugin.skill_paths.contains(&plugin.skills())).then(|| plugin.skills()));
    let mut command_folders = Vec::from_iter(in_manifests_folder("commands"));
    command_folders.extend(
        (!plugin.command_paths.contains(&base.join("commands"))).then(|| base.join("commands")),
    );

    let listings =
        Vec::from_iter(skill_folders.iter().filter_map(|folder| workspace.children(folder)));
    let folders = listings
        .iter()
        .flat_map(|children| children.iter())
        .filter(|(_, kind)| *kind != FileKind::File);
    let is_own_skill = |folder: &&PathBuf| {
        tree.is_file(&folder.join("SKILL.md"))
            && (*folder == base || !tree.exists(&folder.join(MANIFEST)))
    };
    let skills = folders.map(|(folder, _)| folder).chain([base]).filter(is_own_skill);
    let mut files = Vec::from_iter(skills.map(|skill| skill.join("SKILL.md")));
    let is_command = |file: &PathBuf| {
        let stem = paths::file_name(file).strip_suffix(".md");
        stem.is_some_and(|stem| {
            !stem.starts_with('_') && (stem != stem.to_uppercase() || !stem.is_ascii())
        })
    };
    files.extend(
        command_folders
            .iter()
            .flat_map(|folder| tree.descendants(folder).unwrap_or_default())
            .filter(is_command),
    );
    files
}

fn finding(plugin: &Scope, file: &Path) -> Finding {
    let inside = paths::slashed(&paths::relative(file, &plugin.base));
    let (kind, listed) = match inside.strip_suffix("SKILL.md") {
        Some(folder) => ("skill", folder.trim_end_matches('/')),
        None => ("command", &*inside),
    };
    let list = paths::file_name(&plugin.listing_file()).to_owned();
    let help = match inside.starts_with(".claude-plugin/") {
        true => format!("move the {kind} to the plugin's `{kind}s` folder"),
        false => format!("add `\"./{listed}\"` to `{kind}s` in `{list}`"),
    };
    let finding = Finding::new(
        Rule::NotInPlugin,
        format!(
            "the plugin `{}` never loads this {kind}",
            plugin.namespace.as_deref().unwrap_or_default()
        ),
    )
    .file(file)
    .help(help);
    let is_for_another = OTHER_PRODUCTS.contains(&listed.trim_end_matches("-skill"));
    finding.certain_if(inside.starts_with(".claude-plugin/")).advice_if(is_for_another)
}
