//! Paths that work only where the author has the skill.

use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Error.
    ///
    /// A skill refers to its own file by a path that assumes where it is installed. A plugin has no
    /// `plugins/kit/skills/NAME/…` in its users' projects, and a project's skill is not in `~/.claude/skills/NAME/…`. An
    /// injection or a hook then fails. Elsewhere the model may work it out, so that is a warning.
    AssumedInstall = "assumed-install", Error, Files, is_about_needs;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    if page.target.is_loose || !page.target.scope.is_for_claude {
        return;
    }
    let assumptions = page
        .paths()
        .filter_map(|path| Some((path, assumption(path).filter(|_| !path.is_example())?)));
    // One finding tells it all: the first that Claude Code acts on by itself, or else the first.
    if let Some((path, message)) =
        assumptions.min_by_key(|(path, _)| !path.need.place.is_automatic())
    {
        let anchor = if path.need.place.is_hook() || page.folder().is_none() {
            "${CLAUDE_PLUGIN_ROOT}"
        } else {
            SKILL_DIR
        };
        let finding =
            path.finding(Rule::AssumedInstall, message).certain_if(path.need.place.is_automatic());
        findings.push(
            path.with_consequence(finding)
                .help(format!("start it from `{anchor}`, in `allowed-tools` too")),
        );
    }
}

fn assumption(path: CheckedNeed) -> Option<&'static str> {
    let (page, need, site) = (path.page, path.need, path.page.site());
    let (Resolution::Found(target) | Resolution::Missing(target)) = path.resolution else {
        return None;
    };
    let is_own_file = || {
        let inside = need
            .path
            .split_once(&format!("skills/{}/", page.target.name))
            .map(|(_, inside)| inside);
        page.folder()
            .zip(inside)
            .is_some_and(|(folder, inside)| page.tree.is_file(&folder.join(inside)))
    };
    // A plugin at the top of its repository may mean the user's own `scripts/build.sh`.
    let is_in_plugin = || {
        path.found().is_some()
            && site.plugin().is_some_and(|plugin| {
                site.project.as_deref() != Some(plugin) && target.path.starts_with(plugin)
            })
    };
    let is_acted_on = need.place.is_automatic() || need.place == Place::Shell && need.is_run();
    match (target.base, site.scope.kind) {
        (Base::Home, ScopeKind::Project | ScopeKind::Plugin)
            if need.path.starts_with(".claude/skills/") && is_own_file() =>
        {
            Some("this skill is not in the home folder")
        }
        (Base::Project, ScopeKind::Personal | ScopeKind::Plugin)
            if is_acted_on && (is_own_file() || is_in_plugin()) =>
        {
            Some("this path starts from the user's project, and the skill is installed elsewhere")
        }
        _ => None,
    }
}
