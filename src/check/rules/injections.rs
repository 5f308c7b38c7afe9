//! Shell commands that run before the model sees the page.

use crate::base::limits;
use crate::check::page::{Inspection, MOST};
use crate::check::{Finding, Rule};
use crate::files::Tree;
use crate::syntax::{json, shell};
use crate::view::Workspace;

/// The allow rules of every settings file that applies here.
pub fn granted_in_settings(workspace: &Workspace) -> Vec<String> {
    let files = workspace.loaded_scopes().into_iter().flat_map(|scope| scope.settings_files());
    let rules = |path: std::path::PathBuf| {
        let source = Tree::DISK.text(&path, limits::FILE_BYTES).ok()?.text;
        let settings = json::parse(&source).ok()?;
        Some(
            json::strings(json::object(&settings, "permissions")?, "allow")
                .iter()
                .map(|it| it.value.to_string())
                .collect::<Vec<_>>(),
        )
    };
    files.filter_map(rules).flatten().collect()
}

pub fn check(page: &Inspection, findings: &mut Vec<Finding>) {
    // Where the frontmatter is not read, that is the cause, and its grants may be right.
    let are_grants_known = crate::syntax::repair::damage(page.text, &page.frontmatter).is_none();
    for injection in page.injections.iter().take(MOST) {
        let (at, line) = (injection.span.start, &page.text[injection.command.clone()]);
        let fence = page.code.fence_at(at).filter(|fence| fence.language != "!");
        let before = &page.text[crate::base::text::floor_boundary(page.text, at.saturating_sub(2000))..at];
        let is_commented = before.rfind("<!--").is_some_and(|open| !before[open..].contains("-->"));
        if is_commented || fence.is_some() && page.is_example(at) {
            let place = if is_commented { "a comment" } else { "an example" };
            let finding = page.at(
                Rule::ExampleInjection,
                injection.span.clone(),
                format!("this command runs, though it is in {place}"),
            );
            findings.push(
                finding
                    .note("if it is refused or fails, the whole invocation stops")
                    .help("move the example into a file in `references/`"),
            );
            continue;
        }
        let writes_file = !line.contains(['"', '\''])
            && line.split(" >").skip(1).any(|to| !to.trim_start_matches(['>', ' ']).starts_with(['/', '&']));
        let is_granted = |command: &&str| {
            page.grants.iter().chain(page.granted_elsewhere).any(|rule| shell::is_granted(rule, command))
        };
        if let Some(command) = shell::commands(line)
            .into_iter()
            .find(|it| are_grants_known && (shell::needs_grant(it) || writes_file) && !is_granted(it))
        {
            let words: Vec<&str> = command.split_whitespace().take(2).collect();
            let rule = if words.len() == 2
                && !words[1].starts_with('-')
                && (!words[1].starts_with('$') || words[1].contains('/'))
            {
                words.join(" ")
            } else {
                words[0].to_owned()
            };
            let finding =
                page.at(Rule::UngrantedInjection, injection.command.clone(), format!("nothing allows `{rule}` to run"));
            findings.push(
                finding
                    .note("a command that is not allowed stops the whole invocation")
                    .help(format!("add `Bash({rule} *)` to `allowed-tools`")),
            );
        }
    }
}
