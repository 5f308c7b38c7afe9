//! The lint rule for paths that work only if the skill is installed where its author keeps it.

use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Error.
    ///
    /// A skill refers to one of its own files by a path that assumes the wrong install location.
    /// For example, a plugin's skill uses `plugins/kit/skills/NAME/…`, which exists in the author's
    /// repository but not in the projects of the plugin's users. Or a project's skill uses
    /// `~/.claude/skills/NAME/…`, which is where personal skills are installed.
    ///
    /// The finding is an error if the path is in a shell injection (!`command`), a hook or an
    /// `@path`, because Claude Code uses the path as written and fails. For a path anywhere else it
    /// is a warning, because the model may still find the file.
    AssumedInstall = "assumed-install", Error, Files, is_about_needs;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    if file.target.is_loose || !file.target.scope.is_for_claude {
        return;
    }
    let assumptions = file.paths().filter_map(|path| {
        Some((path, assumption(path).filter(|_| !path.is_example() && !is_fallback(path))?))
    });
    // Report only one path per file. Prefer a path that Claude Code uses directly, as in a hook or
    // a shell injection, because a wrong path there is certain to fail.
    if let Some((path, message)) =
        assumptions.min_by_key(|(path, _)| !path.need.place.is_automatic())
    {
        let is_outside_skill =
            |target: &Target| file.folder().is_some_and(|folder| !target.path.starts_with(folder));
        let is_for_plugin = path.need.place.is_hook()
            || file.folder().is_none()
            || path.found().is_some_and(is_outside_skill) && file.site().plugin().is_some();
        let (owner, anchor) = if is_for_plugin {
            (
                if file.site().plugin().is_some() { "plugin" } else { "skill" },
                "${CLAUDE_PLUGIN_ROOT}",
            )
        } else {
            ("skill", SKILL_DIR)
        };
        let is_granted =
            |other: CheckedNeed| other.need.place == Place::Grant && other.path() == path.path();
        let also = if file.paths().any(is_granted) { ", here and in `allowed-tools`" } else { "" };
        let finding =
            path.finding(Rule::AssumedInstall, message).certain_if(path.need.place.is_automatic());
        findings.push(
            path.with_consequence(finding).help(format!(
                "write `{anchor}` in place of the path to the {owner}'s folder{also}"
            )),
        );
    }
}

/// Whether the path's line also gives the same path from the plugin's or the skill's folder.
fn is_fallback(path: CheckedNeed) -> bool {
    let name = paths::file_name(Path::new(path.path()));
    let mut anchored = path.line().split_whitespace().filter(|word| word.contains("${CLAUDE_"));
    !path.need.place.is_automatic()
        && anchored.any(|word| word.contains(name) && !word.contains(path.path()))
}

fn assumption(path: CheckedNeed) -> Option<&'static str> {
    let (file, need, site) = (path.checked_file, path.need, path.checked_file.site());
    let (Resolution::Found(target) | Resolution::Missing(target)) = path.resolution else {
        return None;
    };
    let is_own_file = || {
        let inside = need
            .path
            .split_once(&format!("skills/{}/", file.target.name))
            .map(|(_, inside)| inside);
        file.folder()
            .zip(inside)
            // The model has no need to open the SKILL.md that it is reading.
            .filter(|(_, inside)| *inside != "SKILL.md")
            .is_some_and(|(folder, inside)| file.tree.is_file(&folder.join(inside)))
    };
    // Whether the path leads into the plugin. This is false for a plugin at the root of its
    // repository. There, any relative path such as `scripts/build.sh` leads into the plugin, even
    // if the author meant a script in the user's project.
    let is_in_plugin = || {
        path.found().is_some()
            && need.is_whole
            && site.plugin().is_some_and(|plugin| {
                site.project.as_deref() != Some(plugin) && target.path.starts_with(plugin)
            })
    };
    // A path at the start of a line may be a row of sample output, and not a program.
    let is_program = || {
        path.is_script()
            && !need.path.ends_with(':')
            && path.found().is_none_or(|target| file.tree.is_file(&target.path))
    };
    let is_run = || need.is_run() && (need.usage != Usage::Executed || is_program());
    let is_acted_on = need.place.is_automatic() || need.place == Place::Shell && is_run();
    match (target.base, site.scope.kind) {
        (Base::Home, ScopeKind::Project | ScopeKind::Plugin)
            if need.path.starts_with(".claude/skills/") && is_own_file() =>
        {
            Some(match site.scope.kind {
                ScopeKind::Plugin => "this path does not exist for users who install the plugin",
                _ => "this path points into the home folder, but the skill is not installed there",
            })
        }
        (Base::Project, ScopeKind::Personal | ScopeKind::Plugin)
            if is_acted_on && (is_own_file() || is_in_plugin()) =>
        {
            Some(
                "this path is relative to the user's project, but the skill is installed elsewhere",
            )
        }
        _ => None,
    }
}
