//! Fixes that move a page to where it loads. They go through the mover, as a migration does.

use std::path::PathBuf;

use foldhash::HashMap;

use super::CheckReport;
use super::targets::CheckTarget;
use crate::base::error::Result;
use crate::base::paths;
use crate::check::Plan;
use crate::plan::{Hold, HoldKind};
use crate::relocate::{Mover, Relocation};
use crate::view::names::Claim;
use crate::view::{Clash, Inventory, Kind, Scope, View, Workspace};

/// Plans the moves among the report's fixes, on top of its edits, and proves the whole. A move that is held becomes a finding again.
pub fn plan(
    workspace: &Workspace,
    scope: &Scope,
    targets: &[CheckTarget],
    mut report: CheckReport<Plan>,
) -> Result<CheckReport> {
    let mut fixes: Vec<_> = report
        .fixed
        .extract_if(.., |it| it.fix.as_ref().is_some_and(|fix| fix.destination().is_some()))
        .collect();
    let finish = |report: CheckReport<Plan>, plan| {
        let CheckReport { skills, commands, coverage, findings, fixed, updated, .. } = report;
        CheckReport { skills, commands, coverage, findings, fixed, updated, plan }
    };
    // A fix that changes what a name does is an unsafe one, which the user asked for.
    if fixes.is_empty() {
        let plan = std::mem::replace(&mut report.plan, Plan::new(workspace.root(scope), ""));
        return Ok(finish(report, plan.prove_whole(workspace, "fix it", Some(true))?));
    }
    let on_disk = workspace;
    let edits = report.plan.changes.clone();
    let workspace = workspace.in_tree(workspace.tree.with(&edits));
    let by_path: HashMap<_, _> = targets.iter().map(|it| (it.path, it)).collect();
    let mut relocations = vec![];
    for finding in &fixes {
        let target = finding.diagnostic.path.as_deref().and_then(|path| by_path.get(path));
        let Some((target, to)) = target.zip(finding.fix.as_ref().and_then(|fix| fix.destination()))
        else {
            continue;
        };
        let (old, new) = (paths::parent(target.path), paths::parent(to));
        let is_alone = !target.has_folder || old == new;
        // It had no name, so no use of one must follow.
        let claim = Claim::new(target.scope, Kind::Skill, target.name, None);
        relocations.push(Relocation {
            entry: None,
            scope: target.scope.clone(),
            new_scope: None,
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
    let mover = Mover::new(&view, scope, &inventory, &relocations);
    let (mut active, mut holds) = (vec![true; relocations.len()], mover.holds());
    for (index, relocation) in relocations.iter().enumerate() {
        let objection = view.objection(
            &relocation.scope,
            relocation.before.name.rsplit(':').next().unwrap_or_default(),
            None,
        );
        let taken = objection.filter(|it| {
            it.clash == Clash::PathTaken
                && !it.path.as_ref().is_some_and(|path| relocation.moves[0].0.starts_with(path))
        });
        holds.extend(taken.map(|it| (index, Hold::new(HoldKind::FolderTaken, it.diagnostic()))));
    }
    let plan = loop {
        for (index, hold) in holds {
            let place = hold
                .diagnostic
                .path
                .iter()
                .map(|path| format!(" (`{}`)", workspace.show(path)))
                .collect::<String>();
            fixes[index]
                .diagnostic
                .notes
                .push(format!("it was not moved: {}{place}", hold.diagnostic.message));
            (fixes[index].fix, active[index]) = (None, false);
        }
        let mut plan = report.plan.clone();
        report.updated = mover.plan(&mut plan, &active, HashMap::default())?.updated;
        if !active.contains(&true) {
            break plan.prove_whole(on_disk, "fix it", Some(true))?;
        }
        let found = match plan.prove(on_disk, |_, _| false)? {
            Ok(proved) => break proved,
            Err(found) => found,
        };
        let moving = || (0..active.len()).filter(|index| active[*index]);
        let owner = |path: &PathBuf| {
            moving()
                .find(|index| relocations[*index].moves.iter().any(|(from, _)| from == path))
                .or(moving().next())
        };
        holds = found.into_iter().filter_map(|(path, hold)| Some((owner(&path)?, hold))).collect();
    };
    for finding in fixes {
        if finding.fix.is_some() { &mut report.fixed } else { &mut report.findings }.push(finding);
    }
    Ok(finish(report, plan))
}
