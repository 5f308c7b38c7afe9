//! Fixes that move a misplaced skill to where Claude Code loads it. These fixes use the same
//! `Mover` as `skill migrate`, so references to the skill are updated too.

use std::path::PathBuf;

use foldhash::HashMap;

use super::targets::CheckTarget;
use super::{CheckReport, Finding};
use crate::base::error::Result;
use crate::base::paths;
use crate::check::Plan;
use crate::plan::{Hold, HoldKind};
use crate::relocate::{Mover, Relocation};
use crate::view::names::Claim;
use crate::view::{Clash, Inventory, Kind, Scope, View, Workspace};

/// Adds the report's move fixes to the plan, after its text edits, and verifies that the whole plan
/// causes no unintended change in behaviour. If a move cannot be made safely, its finding is
/// reported as unfixed.
pub fn plan(
    workspace: &Workspace,
    scope: &Scope,
    targets: &[CheckTarget],
    mut report: CheckReport<Plan>,
) -> Result<CheckReport> {
    let mut fixes: Vec<_> = report
        .fixed
        .extract_if(.., |finding| {
            finding.fix.as_ref().is_some_and(|fix| fix.destination().is_some())
        })
        .collect();
    let finish = |report: CheckReport<Plan>, plan| {
        let CheckReport { skills, commands, coverage, findings, fixed, updated, .. } = report;
        CheckReport { skills, commands, coverage, findings, fixed, updated, plan }
    };
    // With no moves, the plan has only edits. `prove_whole` normally refuses a plan that changes a
    // skill's behaviour. Pass `Some(true)` to allow that, because such a fix is in the plan only if
    // the user passed `--unsafe`.
    if fixes.is_empty() {
        let plan = std::mem::replace(&mut report.plan, Plan::new(workspace.root(scope), ""));
        return Ok(finish(report, plan.prove_whole(workspace, "apply the fixes", Some(true))?));
    }
    let on_disk = workspace;
    let edits = report.plan.changes.clone();
    let workspace = workspace.in_tree(workspace.tree.with(&edits));
    let relocations = relocations(&workspace, targets, &fixes)?;
    let inventory = Inventory::take(&workspace, scope);
    let view = View::around(&workspace, scope, &inventory.scopes);
    let mover = Mover::new(&view, scope, &inventory, &relocations);
    let (mut active, mut holds) = (vec![true; relocations.len()], mover.holds());
    holds.extend(taken_folders(&view, &relocations));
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
                .push(format!("the skill was not moved: {}{place}", hold.diagnostic.message));
            (fixes[index].fix, active[index]) = (None, false);
        }
        let mut plan = report.plan.clone();
        report.updated = mover.plan(&mut plan, &active, HashMap::default())?.updated;
        if !active.contains(&true) {
            break plan.prove_whole(on_disk, "apply the fixes", Some(true))?;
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

/// Describes each move fix in the form that the `Mover` takes.
fn relocations(
    workspace: &Workspace,
    targets: &[CheckTarget],
    fixes: &[Finding],
) -> Result<Vec<Relocation>> {
    let by_path: HashMap<_, _> = targets.iter().map(|target| (target.path, target)).collect();
    let mut relocations = vec![];
    for finding in fixes {
        let target = finding.diagnostic.path.as_deref().and_then(|path| by_path.get(path));
        let Some((target, to)) = target.zip(finding.fix.as_ref().and_then(|fix| fix.destination()))
        else {
            continue;
        };
        let (old, new) = (paths::parent(target.path), paths::parent(to));
        let is_alone = !target.has_folder || old == new;
        // The misplaced skill did not load, so nothing calls it by an old name. Use the same name
        // before and after the move, so that no mention is renamed.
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
    Ok(relocations)
}

/// Finds the moves whose destination is already in use. Returns each one's index in `relocations`,
/// with a `Hold` that explains why the move is blocked.
fn taken_folders(view: &View, relocations: &[Relocation]) -> Vec<(usize, Hold)> {
    let mut holds = vec![];
    for (index, relocation) in relocations.iter().enumerate() {
        let objection = view.objection(
            &relocation.scope,
            relocation.before.name.rsplit(':').next().unwrap_or_default(),
            None,
        );
        let taken = objection.filter(|objection| {
            objection.clash == Clash::PathTaken
                && !objection
                    .path
                    .as_ref()
                    .is_some_and(|path| relocation.moves[0].0.starts_with(path))
        });
        holds
            .extend(taken.map(|objection| {
                (index, Hold::new(HoldKind::FolderTaken, objection.diagnostic()))
            }));
    }
    holds
}
