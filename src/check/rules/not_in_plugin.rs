use std::path::PathBuf;

use super::prelude::*;
use crate::check::purpose::Purpose;
use crate::files::Tree;
use crate::view::Scope;
use crate::view::manifest::MANIFEST;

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
            candidates(tree, plugin)
                .into_iter()
                .filter(is_unloaded)
                .map(|file| finding(plugin, &file)),
        );
    }
}

/// Returns the files that look like skills or commands, but are outside the folders that the plugin
/// normally loads from.
fn candidates(tree: Tree, plugin: &Scope) -> Vec<PathBuf> {
    let (base, beside_manifest) = (&plugin.base, plugin.base.join(".claude-plugin"));
    let mut skill_folders =
        vec![base.clone(), beside_manifest.clone(), beside_manifest.join("skills")];
    let mut command_folders = vec![beside_manifest.join("commands")];
    skill_folders.extend((!plugin.skill_paths.contains(&plugin.skills())).then(|| plugin.skills()));
    command_folders.extend(
        (!plugin.command_paths.contains(&base.join("commands"))).then(|| base.join("commands")),
    );

    let skills = skill_folders
        .iter()
        .flat_map(|folder| tree.children(folder))
        .filter(|skill| !tree.exists(&skill.join(MANIFEST)));
    let mut files = Vec::from_iter(
        skills
            .chain([base.clone()])
            .map(|skill| skill.join("SKILL.md"))
            .filter(|file| tree.is_file(file)),
    );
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
    let finding = Finding::new(Rule::NotInPlugin, format!("the plugin never loads this {kind}"))
        .file(file)
        .help(help);
    let is_for_another = listed.split(['-', '_']).any(|word| OTHER_PRODUCTS.contains(&word))
        && !listed.contains('/');
    finding.certain_if(inside.starts_with(".claude-plugin/")).advice_if(is_for_another)
}
