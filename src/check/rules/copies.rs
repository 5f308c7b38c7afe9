use super::prelude::*;
use crate::view::copies::CopyState;

define_rules! {
    checks: [Targets(check)];

    /// Warning. Safe fix: refreshes the copy.
    ///
    /// The skill has changed since `skill share` copied it into another agent's folder. That agent
    /// still runs the old version.
    StaleCopy = "stale-copy", Warning, Files, is_universal;

    /// Warning.
    ///
    /// A copy that `skill share` made was edited, or the original skill no longer exists. No
    /// command overwrites such a copy, so the copy no longer gets updates from the original.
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
            .help("delete the copy, or delete its `.skill-copy.json` to keep it as a skill"),
        };
        findings.push(finding.file(path));
    }
}
