use super::prelude::*;
use crate::check::misplaced::Misplacement;

define_rules! {
    checks: [Targets(check)];

    /// Error.
    ///
    /// The name is one that Claude Code keeps for itself. Those are the folder `synced`, `anthropic-skills` with all below it,
    /// and the bundled skills `claude-api` and `workflow-authoring`, which cannot be overridden.
    ReservedName = "reserved-name", Error, Loading;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let folders = targets.misplaced.iter().filter(|it| it.fault == Misplacement::Reserved);
    let commands = targets.list().into_iter().filter(|it| {
        it.scope.reserves_names()
            && it.kind == crate::view::Kind::Command
            && claude::is_reserved_name(it.name)
    });
    for (scope, name, path) in folders
        .map(|it| (&it.scope, &*it.name, &*it.path))
        .chain(commands.map(|it| (it.scope, it.name, it.path)))
    {
        let free = targets.view.free_name(scope, &name.replace("anthropic-", ""), "skill");
        let message =
            format!("Claude Code keeps the name `{name}` for itself, and does not load this");
        findings.push(
            Finding::new(Rule::ReservedName, message)
                .file(path)
                .help(format!("give it another name, such as `{free}`")),
        );
    }
}
