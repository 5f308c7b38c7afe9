use super::prelude::*;
use crate::view::names::Claim;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// The name is that of a built-in command, a bundled skill or one of their aliases, which can then not be reached. It is
    /// advice for an alias, since the built-in keeps its own name, and for a bundled skill, since one's own is meant to replace it.
    HidesBuiltin = "hides-built-in", Warning, Names;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let (target, declared) = (page.target, page.frontmatter.text("name"));
    let claim = Claim::new(target.scope, target.kind, target.name, declared.as_deref());
    let hidden = claim
        .names()
        .filter(|name| !claude::is_reserved_name(name))
        .filter_map(|name| Some((name, claude::builtin(name)?)));
    for (name, builtin) in hidden.filter(|_| !target.is_loose && target.scope.is_for_claude) {
        let free = page.context.free_name(target.scope, name, "custom");
        let rename = page.context.workspace.command(target.scope, &["rename", name, &free]);
        let finding = page.finding(Rule::HidesBuiltin, format!("`/{name}` hides {builtin}"));
        findings.push(
            finding
                .advice_if(!matches!(builtin, claude::Builtin::Command))
                .help(format!("to have both, run `{rename}`")),
        );
    }
}
