use super::prelude::*;
use crate::files::git::{IgnoreRule, Ignores};

define_rules! {
    checks: [Targets(check)];

    /// Warning.
    ///
    /// A general ignore rule such as `build/` happens to match a skill or command, so git does not
    /// commit it. The skill works for its author, but is missing for everyone who clones the
    /// repository.
    ///
    /// `skill check` does not report a file that seems to be ignored on purpose. It assumes so if
    /// git ignores all of the repository's skills and commands, or if the ignore rule mentions
    /// `.claude`, `skills` or `commands`. It also assumes so if the ignore rule comes from
    /// somewhere other than a `.gitignore`, such as `.git/info/exclude`.
    ///
    /// There is one exception: the ignore rule `skills/*` is reported if the same `.gitignore`
    /// re-includes `commands` with a `!` line. That line shows that the author wants the commands
    /// committed. But migrating a command moves it into `skills/`, where git ignores it.
    GitIgnored = "git-ignored", Warning, Loading;
}

fn check<'t>(targets: &'t CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let Some(top) = &targets.view.workspace.repository else { return };
    let prompt_files = targets
        .list()
        .into_iter()
        .filter(|target| target.path.starts_with(top))
        .map(|target| target.path);
    let mut ignores = Ignores::new(targets.view.workspace.tree, targets.view.workspace.git(top));
    let rule = |prompt_file: &'t Path| {
        let folder = paths::parent(prompt_file);
        if prompt_file.ends_with("SKILL.md")
            && targets.view.workspace.child(folder, ".gitignore").is_none()
        {
            ignores.know_bare(folder);
        }
        (prompt_file, ignores.keeping_out(prompt_file))
    };
    let (ignored, others): (Vec<_>, Vec<_>) =
        prompt_files.map(rule).partition(|(_, rule)| rule.is_some());
    for (path, rule) in ignored.into_iter().filter(|_| !others.is_empty()) {
        let Some(IgnoreRule { folder: Some(folder), pattern: rule, .. }) = rule else { continue };
        let is_named = |name: &&str| {
            rule.contains(name) || paths::relative(&folder, top).iter().any(|part| part == *name)
        };
        // A `.gitignore` may re-include all commands, but ignore `skills/*`. A command that was
        // migrated to a skill is then ignored by accident, so that rule is still reported.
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
            format!("git ignores this file, because of the ignore rule `{rule}`"),
        );
        findings.push(
            finding
                .file(path)
                .note("people who clone the repository get the other skills, but not this one")
                .help("add a `!` line to `.gitignore` that re-includes the ignored folder or file"),
        );
    }
}
