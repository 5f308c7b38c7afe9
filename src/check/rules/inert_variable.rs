//! Paths whose start is not expanded, or that the shell splits.

use super::prelude::*;
use crate::base::program;
use crate::skill::directives::Directives;
use crate::syntax::words::Quoting;
use crate::view::needs::{FileRole, Needs, Variable, VariableSpelling};

define_rules! {
    checks: [Text(check), Folder(check_references)];

    /// Error.
    ///
    /// A variable stands where it does not expand. `${CLAUDE_SKILL_DIR}` is empty in `hooks:`, which is an error. It stays as
    /// typed in references and in commands, as `${CLAUDE_PLUGIN_ROOT}` does outside a plugin; those are warnings. A shell
    /// expands no `~` between quotes, and no variable between single quotes.
    InertVariable = "inert-variable", Error, Files, is_about_needs;

    /// Error.
    ///
    /// A path that starts with a variable has no quotes, so the shell splits it where a folder's name has a space. It is an
    /// error where that is so on this machine. Otherwise it is a warning in a hook, and advice elsewhere.
    UnquotedPath = "unquoted-path", Error, Files, is_about_needs, has_one_cause;
}

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let found = page.paths().filter_map(|path| match path.resolution {
        Resolution::Unexpanded if !path.is_example() => {
            inert(path).map(|finding| path.with_consequence(finding))
        }
        Resolution::Found(target) => unquoted(path, target),
        _ => None,
    });
    findings.extend(found.take(MAX_FINDINGS));
    const OPTION: &str = "${user_config.";
    let is_installed_alone = page.target.scope.kind != ScopeKind::Plugin && !page.target.is_loose;
    if let Some(start) = page
        .find(OPTION)
        .take(MAX_FINDINGS)
        .find(|start| is_installed_alone && !page.is_example(*start))
    {
        let finding = page.at(
            Rule::InertVariable,
            start..start + OPTION.len(),
            "`${user_config.…}` expands only in a plugin",
        );
        findings.push(finding.certain_if(false));
    }
}

/// `misspelt-variable` has the other spellings in the body.
fn inert(path: CheckedNeed) -> Option<Finding> {
    let (need, target) = (path.need, path.page.target);
    let finding = |message: String| path.finding(Rule::InertVariable, message);
    let Anchor::Variable(variable, spelling) = need.anchor else {
        let finding = finding("`~` is not expanded here".into()).help("write `\"$HOME/…\"`");
        let is_used = need.place.is_automatic()
            && (need.usage != Usage::Other || !path.line().contains("echo "))
            || matches!(need.usage, Usage::Interpreted | Usage::Read)
                && !Directives::Prohibitions.are_in(path.line());
        return is_used.then(|| finding.certain_if(need.place.is_automatic()));
    };
    let name = format!("`${{{}}}`", variable.name());
    if need.place.is_hook() {
        let root = if path.page.folder().is_some() || target.scope.kind == ScopeKind::Plugin {
            Variable::PluginRoot
        } else {
            Variable::ProjectDir
        };
        let help = format!("write `\"${{{}}}/…\"`", root.name());
        return match variable {
            Variable::SkillDir => Some(finding(format!("in `hooks:`, {name} is empty")).help(help)),
            // An inner shell may expand it.
            _ if need.quoting == Quoting::Single && need.usage == Usage::Other => None,
            _ if need.quoting == Quoting::Single => Some(
                finding(format!("{name} is not expanded between single quotes"))
                    .help("use double quotes"),
            ),
            _ if need.place == Place::HookArgument && spelling != VariableSpelling::Braces => {
                Some(finding(format!("in `args`, only {name} is expanded")))
            }
            Variable::PluginRoot if !target.is_loose => {
                Some(finding(format!("in a command's `hooks:`, {name} is empty")).help(help))
            }
            _ => None,
        };
    }
    let (place, help) = match variable {
        _ if spelling != VariableSpelling::Braces
            || need.path.is_empty()
            || path.line().contains(" plugin") =>
        {
            return None;
        }
        Variable::SkillDir => ("a skill", program::hint("make it one, with `skill migrate`")),
        Variable::PluginRoot | Variable::PluginData if !target.is_loose => {
            ("a plugin", format!("start the path from `{SKILL_DIR}` or `${{CLAUDE_PROJECT_DIR}}`"))
        }
        _ => return None,
    };
    Some(finding(format!("{name} expands only in {place}")).help(help).certain_if(false))
}

fn unquoted(path: CheckedNeed, target: &Target) -> Option<Finding> {
    let need = path.need;
    let is_split = need.place.splits_at_spaces()
        && need.place != Place::Grant
        && need.quoting == Quoting::None
        && !need.is_nested;
    // The shell does not split the value of an assignment.
    let is_assigned = need.host_text(path.page.text)[..need.host.span.start].ends_with('=');
    if !is_split
        || is_assigned
        || !matches!(need.anchor, Anchor::Variable(..) | Anchor::WorkingFolder)
    {
        return None;
    }
    let has_space = paths::slashed(path.page.site().folder(target.base)?).contains(' ');
    let cause = if has_space {
        "its folder has a space, where the path is split"
    } else {
        "it is split if its folder has a space"
    };
    let finding = path.finding(Rule::UnquotedPath, format!("this path has no quotes, and {cause}"));
    let finding =
        path.with_consequence(finding).help(format!("write `\"{}\"`", need.typed(path.page.text)));
    let is_harmless = !(need.place.is_hook() || has_space && need.place.is_automatic());
    Some(finding.certain_if(has_space).advice_if(is_harmless))
}

fn check_references(page: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, source) in page.references().filter(|(_, source)| source.contains(SKILL_DIR)) {
        let would_work = |need: &PathNeed| {
            need.anchor == Anchor::Variable(Variable::SkillDir, VariableSpelling::Braces)
                && !need.path.is_empty()
                && page.site().resolve(page.tree, need).found().is_some()
        };
        if let Some(need) =
            Needs::find(source, FileRole::Reference).paths.into_iter().find(would_work)
        {
            let finding = Finding::new(
                Rule::InertVariable,
                format!("`{SKILL_DIR}` expands only in SKILL.md"),
            );
            let finding = finding.at(file, source, need.span).certain_if(false);
            findings.push(
                finding
                    .note("other files are read as they are")
                    .help("give the command in SKILL.md"),
            );
        }
    }
}
