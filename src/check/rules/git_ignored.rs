use super::prelude::*;
use crate::relocate;

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// A general rule such as `build/` makes git ignore a skill whose neighbours it tracks. The skill works for its author, and
    /// is missing for everyone else. A rule that names `.claude`, `skills` or `commands`, or that is not shared, is taken as meant.
    GitIgnored = "git-ignored", Warning, Loading;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let Some(top) = &targets.view.workspace.repository else { return };
    let pages = targets.list().into_iter().filter(|target| target.path.starts_with(top)).map(|target| target.path);
    for (path, rule) in relocate::ignored_by_accident(targets.view.workspace.tree, top, pages) {
        let finding = Finding::new(Rule::GitIgnored, format!("git ignores this, because of the rule `{rule}`"));
        findings.push(
            finding
                .file(path)
                .note("its neighbours reach everyone who clones; this does not")
                .help("add a `!` rule for it to `.gitignore`"),
        );
    }
}
