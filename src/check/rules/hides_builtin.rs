use super::prelude::*;
use crate::base::limits;
use crate::view::names::Claim;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// A skill or command has the name of one of Claude Code's built-in commands, bundled skills or
    /// their aliases. Your skill or command overrides the built-in, so typing that name no longer
    /// runs the built-in.
    ///
    /// The finding is only advice if you override an alias, because the built-in still works under
    /// its main name. It is also only advice if you override a bundled skill (one that comes with
    /// Claude Code), because that is usually intended.
    ///
    /// If the project's README.md or CLAUDE.md mentions the slash name, the name was probably chosen
    /// on purpose, and the finding is only advice too.
    HidesBuiltin = "hides-built-in", Warning, Names;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let (target, declared) = (file.target, file.frontmatter.text("name"));
    let claim = Claim::new(target.scope, target.kind, target.name, declared.as_deref());
    let hidden = claim
        .names()
        .filter(|name| !claude::is_reserved_name(name))
        .filter_map(|name| Some((name, claude::builtin(name)?)));
    for (name, builtin) in hidden.filter(|_| !target.is_loose && target.scope.is_for_claude) {
        let free = file.context.free_name(target.scope, name, "custom");
        let rename = file.context.workspace.command(target.scope, &["rename", name, &free]);
        let finding = file.finding(Rule::HidesBuiltin, format!("`/{name}` overrides {builtin}"));
        findings.push(
            finding
                .advice_if(
                    !matches!(builtin, claude::Builtin::Command) || is_documented(file, name),
                )
                .help(format!("to be able to use both, run `{rename}`")),
        );
    }
}

/// Whether the project's README.md or CLAUDE.md tells people to type `/name`, which shows that the
/// name was chosen on purpose.
fn is_documented(file: &CheckedFile, name: &str) -> bool {
    let mentions = [format!("`/{name}`"), format!("`/{name} ")];
    let texts = ["README.md", "CLAUDE.md"]
        .map(|guide| file.tree.text(&file.target.scope.base.join(guide), limits::FILE_BYTES));
    let mut texts = texts.into_iter().flatten();
    file.target.scope.kind == ScopeKind::Project
        && texts.any(|guide| mentions.iter().any(|mention| guide.text.contains(mention)))
}
