//! What the rules say to other commands, of pages that they write or list.

use std::path::Path;

use super::page::{CheckContext, CheckedPage};
use super::targets::CheckTarget;
use super::{CheckOptions, Finding, check_page, fit_to_show, rules};
use crate::agents::Agent;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::files::{Node, TextFile};
use crate::plan::Plan;
use crate::skill::Page;
use crate::view::{Entry, Scope, Workspace};

/// What `agents` will ignore or read differently in the page at `path`, as `plan` leaves it.
pub fn notes_for_agents(scope: &Scope, plan: &Plan, path: &Path, agents: &[Agent]) -> Vec<Diagnostic> {
    let workspace = Workspace::new(plan.tree(), scope.base.clone(), None, None);
    let Ok(page) = workspace.page(path) else { return vec![] };
    let (options, mut findings) = (CheckOptions { agents: agents.to_vec(), ..CheckOptions::default() }, vec![]);
    let (context, target) =
        (CheckContext::new(&workspace, scope, &options), CheckTarget::skill(scope, path, Ok(&page)));
    rules::check_for_agents(&CheckedPage::new(&context, &target, &page), &mut findings);
    // A lost restriction is more than a note, and none is folded away.
    let severity = Severity::Warning;
    let warning = |it: Finding| Diagnostic { severity, code: None, excerpt: None, path: None, ..it.diagnostic };
    findings.into_iter().map(warning).collect()
}

/// Why `agent` does not load `entry`.
pub fn rejections(workspace: &Workspace, entry: &Entry, agent: Agent) -> Vec<String> {
    let (target, options) = (CheckTarget::of(workspace.tree, entry, false), CheckOptions::default());
    let context = CheckContext::new(workspace, &entry.scope, &options);
    match &entry.page {
        Ok(page) => rules::rejections(&CheckedPage::new(&context, &target, page), agent),
        Err(cause) => vec![cause.to_string()],
    }
}

/// The [`notes`] on each SKILL.md that `plan` writes.
pub fn notes_on_plan(workspace: &Workspace, scope: &Scope, plan: &Plan) -> Vec<Diagnostic> {
    let planned = workspace.in_tree(plan.tree());
    let written =
        plan.changes.iter().filter(|(path, it)| path.ends_with("SKILL.md") && matches!(it.after, Node::File { .. }));
    let notes = written.filter_map(|(path, _)| Some(notes_on_page(&planned, scope, path, &*planned.page(path).ok()?)));
    notes.flatten().collect()
}

/// What the rules say of the text of a SKILL.md that is about to be written, as notes.
pub fn notes(workspace: &Workspace, scope: &Scope, path: &Path, text: &str) -> Vec<Diagnostic> {
    let Ok(file) = TextFile::decode(text.as_bytes(), 0) else { return vec![] };
    notes_on_page(workspace, scope, path, &Page::new(file))
}

fn notes_on_page(workspace: &Workspace, scope: &Scope, path: &Path, page: &Page) -> Vec<Diagnostic> {
    let (target, options) = (CheckTarget::skill(scope, path, Ok(page)), CheckOptions::default());
    let context = CheckContext::new(workspace, scope, &options);
    let findings = fit_to_show(Some(page), check_page(&CheckedPage::new(&context, &target, page), false));
    super::fold::fold(findings)
        .into_iter()
        .filter(|it| it.rule.is_worth_a_note())
        .map(|it| Diagnostic { severity: Severity::Note, ..it.diagnostic })
        .collect()
}
