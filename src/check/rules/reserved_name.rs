use super::prelude::*;
use crate::check::misplaced::Misplacement;

define_rules! {
    checks: [Targets(check)];

    /// Error.
    ///
    /// A skill or command has a name that Claude Code reserves for itself, so the skill or command
    /// does not load. The reserved names are `claude-api`, `workflow-authoring`, `anthropic-skills`
    /// and any name that starts with `anthropic-skills:`. A skill's folder also cannot be named
    /// `synced`.
    ReservedName = "reserved-name", Error, Loading;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let folders = targets.misplaced.iter().filter(|file| file.fault == Misplacement::Reserved);
    let commands = targets.list().into_iter().filter(|target| {
        target.scope.reserves_names()
            && target.kind == crate::view::Kind::Command
            && claude::is_reserved_name(target.name)
    });
    for (scope, name, path) in folders
        .map(|file| (&file.scope, &*file.name, &*file.path))
        .chain(commands.map(|target| (target.scope, target.name, target.path)))
    {
        let free = targets.view.free_name(scope, &name.replace("anthropic-", ""), "skill");
        let message =
            format!("Claude Code reserves the name `{name}`, so it does not load this file");
        findings.push(
            Finding::new(Rule::ReservedName, message)
                .file(path)
                .help(format!("choose another name, such as `{free}`")),
        );
    }
}
