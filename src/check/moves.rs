//! Fixes that move a page to where it loads. They go through the mover, as a migration does.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::CheckReport;
use super::targets::CheckTarget;
use crate::base::error::Result;
use crate::base::paths;
use crate::relocate::{Mover, Relocation};
use crate::view::names::Claim;
use crate::view::{Inventory, Kind, Scope, View, Workspace};

/// Plans the moves among the report's fixes, on top of its edits. A move that is held becomes a finding again.
pub fn plan(workspace: &Workspace, scope: &Scope, targets: &[CheckTarget], report: &mut CheckReport) -> Result<()> {
    let mut fixes: Vec<_> =
        report.fixed.extract_if(.., |it| it.fix.as_ref().is_some_and(|fix| fix.destination().is_some())).collect();
    if fixes.is_empty() {
        return Ok(());
    }
    let edits = report.plan.changes.clone();
    let workspace = workspace.in_tree(workspace.tree.with(&edits));
    let by_path: HashMap<_, _> = targets.iter().map(|it| (it.path, it)).collect();
    let mut relocations = vec![];
    for finding in &fixes {
        let target = finding.diagnostic.path.as_deref().and_then(|path| by_path.get(path));
        let Some((target, to)) = target.zip(finding.fix.as_ref().and_then(|fix| fix.destination())) else { continue };
        let (old, new) = (paths::parent(target.path), paths::parent(to));
        let is_alone = !target.has_folder || old == new;
        // It had no name, so no use of one must follow.
        let claim = Claim::new(target.scope, Kind::Skill, target.name, None);
        relocations.push(Relocation {
            entry: None,
            scope: Arc::new(target.scope.clone()),
            source_folder: paths::parent(new).to_owned(),
            moves: if is_alone {
                vec![(target.path.into(), to.into())]
            } else {
                workspace.tree.folder_moves(old, new)?
            },
            keeps_source: false,
            changes_kind: false,
            before: claim.clone(),
            after: claim,
            renames: vec![],
        });
    }
    let inventory = Inventory::take(&workspace, scope);
    let view = View::around(&workspace, scope, &inventory.scopes);
    let mover = Mover::new(&view, scope, &inventory, &relocations, &HashSet::new());
    let mut active = vec![true; relocations.len()];
    for (index, hold) in mover.holds() {
        let place =
            hold.diagnostic.path.iter().map(|path| format!(" (`{}`)", workspace.show(path))).collect::<String>();
        fixes[index].diagnostic.notes.push(format!("it was not moved: {}{place}", hold.diagnostic.message));
        (fixes[index].fix, active[index]) = (None, false);
    }
    report.updated = mover.plan(&mut report.plan, &active, view.names(), HashMap::new())?.updated;
    for finding in fixes {
        if finding.fix.is_some() { &mut report.fixed } else { &mut report.findings }.push(finding);
    }
    Ok(())
}
