use super::prelude::*;
use crate::view::copies::CopyState;

define_rules! {
    checks: [Targets(check)];

    /// Warning. Safe fix: updates the copy from the original skill.
    ///
    /// The skill has changed since `skill share` copied it into another agent's folder. That agent
    /// still runs the old version.
    StaleCopy = "stale-copy", Warning, Files, is_universal;

    /// Warning.
    ///
    /// `skill share` copied a skill into another agent's folder, and the copy no longer gets
    /// updates from the original. This tool does not overwrite a copy if someone edited the copy,
    /// if the original no longer exists, or if git ignores the original but not the copy.
    EditedCopy = "edited-copy", Warning, Files, is_universal;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let workspace = targets.view.workspace;
    let scopes = targets
        .scopes
        .iter()
        .filter(|scope| scope.kind != ScopeKind::Plugin)
        .map(|scope| workspace.owner(scope));
    let mut scopes = Vec::from_iter(scopes);
    scopes.sort_by(|a, b| a.folder.cmp(&b.folder));
    scopes.dedup();
    let copies = Vec::from_iter(scopes.iter().flat_map(|scope| workspace.copies(scope)));
    let checked = if copies.is_empty() { vec![] } else { targets.list() };
    let by_folder: foldhash::HashMap<_, _> = checked
        .iter()
        .map(|target| (workspace.tree.real(paths::parent(target.path)), target.path))
        .collect();
    for copy in copies {
        let Some(path) = by_folder.get(&copy.source).or(by_folder.get(&copy.folder)) else {
            continue;
        };
        let (source, folder) = (workspace.show(&copy.source), workspace.show(&copy.folder));
        let finding = match copy.state(workspace) {
            CopyState::InStep => continue,
            CopyState::Stale => {
                Finding::new(Rule::StaleCopy, format!("the copy in `{folder}` is out of date"))
                    .fix(Fix::refresh_copy(copy.source, copy.folder))
            }
            CopyState::Edited => {
                Finding::new(Rule::EditedCopy, format!("the copy in `{folder}` was edited")).help(
                    format!(
                        "move the edits to `{source}`, delete the copy, and share the skill again"
                    ),
                )
            }
            CopyState::SourceIgnored => Finding::new(
                Rule::EditedCopy,
                format!("git ignores the skill but not its copy in `{folder}`"),
            )
            .help("have git ignore the copy too, or delete it; until then the copy is not updated from the skill"),
            CopyState::Orphaned => Finding::new(
                Rule::EditedCopy,
                format!("this skill is a copy of `{source}`, which no longer exists"),
            )
            .help("delete the copy; or, to keep it as an independent skill, delete only its \
                 `.skill-copy.json`"),
        };
        findings.push(finding.file(path));
    }
}
