//! Lint rules for paths that start with a variable or `~`. They report two problems: the variable
//! or `~` is not expanded, or the shell splits the path at a space.

use super::prelude::*;
use crate::base::program;
use crate::skill::directives::Directives;
use crate::syntax::words::Quoting;
use crate::view::needs::{FileRole, Needs, Variable, VariableSpelling};

define_rules! {
    checks: [Text(check), Folder(check_references)];

    /// Error.
    ///
    /// A path starts with a variable or `~`, but is written in a place where the variable or `~` is
    /// not expanded. The path then does not lead to the file.
    ///
    /// Three cases are reported as errors. In a hook, `${CLAUDE_SKILL_DIR}` is empty. Also in a
    /// hook, a variable between single quotes is not expanded. In a hook or a shell injection
    /// (!`command`), a `~` between quotes is not expanded.
    ///
    /// Two other cases are reported as warnings. `${CLAUDE_SKILL_DIR}` is not expanded in reference
    /// files, scripts or command files. `${CLAUDE_PLUGIN_ROOT}` is not expanded in the body of a
    /// skill that is outside a plugin. A path in a reference file is only advice if SKILL.md uses the
    /// variable too, because the model has then seen it expanded.
    InertVariable = "inert-variable", Error, Files, is_about_needs;

    /// Error.
    ///
    /// A path in a shell command starts with a variable, and has no quotes. If the variable's value
    /// contains a space, the shell splits the path in two and the command fails.
    ///
    /// The finding is an error if the path is in a hook or a shell injection (!`command`), and the
    /// variable's value contains a space on your computer. Otherwise, the finding is a warning for
    /// a path in a hook, and advice for a path anywhere else.
    UnquotedPath = "unquoted-path", Error, Files, is_about_needs, has_one_cause;
}

fn check(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    let found = checked_file.paths().filter_map(|path| match path.resolution {
        Resolution::Unexpanded if !path.is_example() => {
            inert(path).map(|finding| path.with_consequence(finding))
        }
        Resolution::Found(target) => unquoted(path, target),
        _ => None,
    });
    findings.extend(found.take(MAX_FINDINGS));
    const OPTION: &str = "${user_config.";
    let is_installed_alone =
        checked_file.target.scope.kind != ScopeKind::Plugin && !checked_file.target.is_loose;
    if let Some(start) = checked_file
        .find(OPTION)
        .take(MAX_FINDINGS)
        .find(|start| is_installed_alone && !checked_file.is_example(*start))
    {
        let finding = checked_file.at(
            Rule::InertVariable,
            start..start + OPTION.len(),
            "`${user_config.…}` expands only in a plugin",
        );
        findings.push(finding.certain_if(false));
    }
}

/// Reports a path whose variable or `~` is not expanded where it is written. A wrong spelling in
/// the body, such as `$CLAUDE_SKILL_DIR`, is left to the `misspelt-variable` rule.
fn inert(path: CheckedNeed) -> Option<Finding> {
    let (need, target) = (path.need, path.checked_file.target);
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
        let root = if path.checked_file.folder().is_some() || target.scope.kind == ScopeKind::Plugin
        {
            Variable::PluginRoot
        } else {
            Variable::ProjectDir
        };
        let help = format!("write `\"${{{}}}/…\"`", root.name());
        return match variable {
            Variable::SkillDir => Some(finding(format!("in `hooks:`, {name} is empty")).help(help)),
            // The single-quoted text may be passed to another shell, as in `sh -c '…'`, which
            // expands the variable.
            _ if need.quoting == Quoting::Single && need.usage == Usage::Other => None,
            _ if need.quoting == Quoting::Single => Some(
                finding(format!("{name} is not expanded between single quotes"))
                    .help("use double quotes"),
            ),
            _ if need.place == Place::HookArgument && spelling != VariableSpelling::Braces => {
                Some(finding(format!(
                    "in a hook's `args`, the variable is expanded only if it is written as {name}"
                )))
            }
            Variable::PluginRoot if !target.is_loose => {
                Some(finding(format!("in a command file's `hooks:`, {name} is empty")).help(help))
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
        Variable::SkillDir => {
            ("a skill", program::hint("turn the command into a skill with `skill migrate`"))
        }
        // A skill that teaches how to write plugins quotes the variable for the reader's plugin.
        Variable::PluginRoot | Variable::PluginData
            if !target.is_loose
                && (need.place.is_automatic() || !path.checked_file.teaches_authoring())
                && !is_also_in_a_plugin(path.checked_file) =>
        {
            ("a plugin", format!("start the path from `{SKILL_DIR}` or `${{CLAUDE_PROJECT_DIR}}`"))
        }
        _ => return None,
    };
    Some(finding(format!("{name} expands only in {place}")).help(help).certain_if(false))
}

/// Whether a plugin publishes this project file too. The file is then written for the plugin's users.
fn is_also_in_a_plugin(file: &CheckedFile) -> bool {
    let mut entries = file.context.view.iter().flat_map(|view| &view.entries);
    entries
        .any(|entry| entry.scope.kind == ScopeKind::Plugin && entry.real_path() == file.target.path)
}

fn unquoted(path: CheckedNeed, target: &Target) -> Option<Finding> {
    let need = path.need;
    let is_split = need.place.splits_at_spaces()
        && need.place != Place::Grant
        && need.quoting == Quoting::None
        && !need.is_nested;
    // The shell does not split the value in an assignment such as `DIR=$HOME/x`, so no quotes are
    // needed.
    let is_assigned = need.host_text(path.checked_file.text)[..need.host.span.start].ends_with('=');
    if !is_split
        || is_assigned
        || !matches!(need.anchor, Anchor::Variable(..) | Anchor::WorkingFolder)
    {
        return None;
    }
    let has_space = paths::slashed(path.checked_file.site().folder(target.base)?).contains(' ');
    let cause = if has_space {
        "the shell splits it at the space in a folder's name"
    } else {
        "the shell will split it if a folder's name has a space"
    };
    let finding = path.finding(Rule::UnquotedPath, format!("this path has no quotes, so {cause}"));
    let finding = path
        .with_consequence(finding)
        .help(format!("write `\"{}\"`", need.typed(path.checked_file.text)));
    let is_harmless = !(need.place.is_hook() || has_space && need.place.is_automatic());
    Some(finding.certain_if(has_space).advice_if(is_harmless))
}

fn check_references(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, source) in checked_file.references().filter(|(_, source)| source.contains(SKILL_DIR))
    {
        let would_work = |need: &PathNeed| {
            need.anchor == Anchor::Variable(Variable::SkillDir, VariableSpelling::Braces)
                && !need.path.is_empty()
                && checked_file.site().resolve(checked_file.tree, need).found().is_some()
        };
        if let Some(need) =
            Needs::find(source, FileRole::Reference).paths.into_iter().find(would_work)
        {
            let finding = Finding::new(
                Rule::InertVariable,
                format!("`{SKILL_DIR}` expands only in SKILL.md"),
            );
            let is_seen = checked_file.text.contains(SKILL_DIR);
            let finding = finding.at(file, source, need.span).certain_if(false).advice_if(is_seen);
            findings.push(
                finding
                    .note("Claude Code expands no variables in the skill's other files")
                    .help("move the command or path into SKILL.md"),
            );
        }
    }
}
