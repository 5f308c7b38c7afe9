use super::prelude::*;
use crate::view::Kind;
use crate::view::names::Claim;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// `name:` asks for a slash name that it does not get. It is ignored in a command, cannot have spaces, and loses to anything
    /// that really has that name. A title that only spells out the real name is not reported.
    IneffectiveName = "ineffective-name", Warning, Names;
}

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    let (target, declared) = (page.target, page.frontmatter.text("name"));
    let claim = Claim::new(target.scope, target.kind, target.name, declared.as_deref());
    let Some(declared) = declared.filter(|it| it != target.name && target.scope.slash_name(it) != claim.name) else {
        return;
    };
    let why = match target.kind {
        _ if !claim.aliases.is_empty() => return,
        // A title such as "Fix Issue" for `fix-issue`, or `commit` for `git:commit`, promises no other name.
        _ if name::standardized(target.name).ends_with(&name::standardized(&declared)) => return,
        Kind::Command if target.scope.kind != ScopeKind::Plugin => "in a command `name:` is ignored",
        _ if claude::builtin(&declared).is_some() => "a built-in has that name",
        _ => "a slash name cannot have spaces, `<`, `>` or invisible characters",
    };
    let message = format!("`/{declared}` will not work; this is `/{}`", claim.name);
    findings.push(page.at_value(Rule::IneffectiveName, "name", message).note(why));
}
