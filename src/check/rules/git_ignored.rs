use super::prelude::*;
use crate::files::git::{IgnoreRule, Ignores};

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// A general rule such as `build/` makes git ignore a skill whose neighbours it tracks. The skill works for its author, and
    /// is missing for everyone else. A rule that names `.claude`, `skills` or `commands`, or that is not shared, is taken as meant.
    /// The exception is `skills/*` in a file that shares the commands as a whole.
    GitIgnored = "git-ignored", Warning, Loading;
}

fn check<'t>(targets: &'t CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let Some(top) = &targets.view.workspace.repository else { return };
    let pages = targets
        .list()
        .into_iter()
        .filter(|target| target.path.starts_with(top))
        .map(|target| target.path);
    let mut ignores = Ignores::new(targets.view.workspace.tree, targets.view.workspace.git(top));
    let rule = |page: &'t Path| {
        let folder = paths::parent(page);
        if page.ends_with("SKILL.md")
            && targets.view.workspace.child(folder, ".gitignore").is_none()
        {
            ignores.know_bare(folder);
        }
        (page, ignores.keeping_out(page))
    };
    let (ignored, others): (Vec<_>, Vec<_>) = pages.map(rule).partition(|(_, rule)| rule.is_some());
    for (path, rule) in ignored.into_iter().filter(|_| !others.is_empty()) {
        let Some(IgnoreRule { folder: Some(folder), pattern: rule, .. }) = rule else { continue };
        let is_named = |name: &&str| {
            rule.contains(name) || paths::relative(&folder, top).iter().any(|part| part == *name)
        };
        // Such a rule stays behind a migration where the commands were shared as a whole, and the skills one by one.
        let mut shares_commands = || {
            ignores
                .list(&folder)
                .patterns
                .iter()
                .any(|line| line.is_negative() && line.to_string().contains("commands"))
        };
        let is_left_over = rule.ends_with("skills/*") && shares_commands();
        if [".claude", "skills", "commands"].iter().any(is_named) && !is_left_over {
            continue;
        }
        let finding = Finding::new(
            Rule::GitIgnored,
            format!("git ignores this, because of the rule `{rule}`"),
        );
        findings.push(
            finding
                .file(path)
                .note("its neighbours reach everyone who clones; this does not")
                .help("add a `!` rule for it to `.gitignore`"),
        );
    }
}
