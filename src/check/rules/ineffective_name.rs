use super::prelude::*;
use crate::view::Kind;
use crate::view::names::Claim;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// The `name:` key gives a name that does not work as a slash command. Typing `/name` then
    /// fails, or runs something else. Claude Code ignores `name:` in a command file, unless the
    /// command is in a plugin. Claude Code also ignores a name that has spaces, or that already
    /// belongs to a built-in or to another skill or command.
    ///
    /// If the file never mentions the name as a slash command (`/ship` for `name: ship`), then
    /// `name:` is probably meant as a title, and the finding is only advice. A skill whose `name:`
    /// belongs to a built-in still gets a warning, unless it is in a plugin.
    IneffectiveName = "ineffective-name", Warning, Names;
}

fn check(file: &CheckedFile, findings: &mut Vec<Finding>) {
    let (target, declared) = (file.target, file.frontmatter.text("name"));
    let claim = Claim::new(target.scope, target.kind, target.name, declared.as_deref());
    let Some(declared) = declared.filter(|declared| {
        declared != target.name
            && *declared != claim.name
            && target.scope.slash_name(declared) != claim.name
    }) else {
        return;
    };
    let why = match target.kind {
        _ if !claim.aliases.is_empty() => return,
        // Skip a `name:` that only restates the real name, such as "Fix Issue" for `fix-issue`, or
        // `commit` for `git:commit`.
        _ if name::standardized(target.name).ends_with(&name::standardized(&declared)) => return,
        Kind::Command if target.scope.kind != ScopeKind::Plugin => {
            "Claude Code ignores `name:` in a command file"
        }
        _ if claude::builtin(&declared).is_some() => {
            "a built-in command or skill already has that name"
        }
        _ => "a slash command's name cannot have spaces, `<`, `>` or invisible characters",
    };
    let message = format!("`/{declared}` will not work; type `/{}` instead", claim.name);
    let is_called = file.text.match_indices(&format!("/{declared}")).any(|(at, call)| {
        let is_in_name = |c: char| c.is_alphanumeric() || "-_/:".contains(c);
        !file.text[..at].ends_with(|c| is_in_name(c) || c == '.')
            && !file.text[at + call.len()..].starts_with(is_in_name)
    });
    let is_wanted = is_called
        || file.is_skill()
            && target.scope.kind != ScopeKind::Plugin
            && claude::builtin(&declared).is_some();
    findings.push(
        file.at_value(Rule::IneffectiveName, "name", message).note(why).advice_if(!is_wanted),
    );
}
