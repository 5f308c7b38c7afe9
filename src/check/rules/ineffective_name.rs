use super::prelude::*;
use crate::view::Kind;
use crate::view::names::Claim;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// `name:` asks for a slash name that it does not get. It is ignored in a command, cannot have spaces, and loses to anything
    /// that really has that name. It is advice where `name:` is only a title, which the page never calls by a slash.
    IneffectiveName = "ineffective-name", Warning, Names;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let (target, declared) = (page.target, page.frontmatter.text("name"));
    let claim = Claim::new(target.scope, target.kind, target.name, declared.as_deref());
    let Some(declared) = declared.filter(|it| {
        it != target.name && *it != claim.name && target.scope.slash_name(it) != claim.name
    }) else {
        return;
    };
    let why = match target.kind {
        _ if !claim.aliases.is_empty() => return,
        // A title such as "Fix Issue" for `fix-issue`, or `commit` for `git:commit`, promises no other name.
        _ if name::standardized(target.name).ends_with(&name::standardized(&declared)) => return,
        Kind::Command if target.scope.kind != ScopeKind::Plugin => {
            "in a command `name:` is ignored"
        }
        _ if claude::builtin(&declared).is_some() => "a built-in has that name",
        _ => "a slash name cannot have spaces, `<`, `>` or invisible characters",
    };
    let message = format!("`/{declared}` will not work; this is `/{}`", claim.name);
    let is_called = page.text.match_indices(&format!("/{declared}")).any(|(at, call)| {
        let is_in_name = |c: char| c.is_alphanumeric() || "-_/:".contains(c);
        !page.text[..at].ends_with(|c| is_in_name(c) || c == '.')
            && !page.text[at + call.len()..].starts_with(is_in_name)
    });
    let is_wanted = is_called
        || page.is_skill()
            && target.scope.kind != ScopeKind::Plugin
            && claude::builtin(&declared).is_some();
    findings.push(
        page.at_value(Rule::IneffectiveName, "name", message).note(why).advice_if(!is_wanted),
    );
}
