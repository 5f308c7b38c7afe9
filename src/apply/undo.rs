//! Plans an undo. An undo is an ordinary plan, whose changes are the reverse of a recorded
//! operation's.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::manifest::{Fingerprint, Record};
use super::operation;
use super::operation::{Operation, State};
use crate::base::diagnostic::{Diagnostic, count};
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::files::{Change, Node, Root, Tree};
use crate::plan::{Plan, Proved};
use crate::plan::{Purpose, UndoIntent};
use crate::view::{Scope, Workspace};

/// The operations that can be undone, oldest first.
pub fn history(root: &Root) -> Vec<Operation> {
    operation::operations(root, |state| state == State::Done)
}

/// Returns the last operation in `scope`, and the plan that reverts it. An operation whose journal
/// was cloned or copied from another folder is refused, unless `accepts_foreign` is true. If
/// `forgets` is true, the plan changes no files, and only removes the operation from the history.
pub fn plan_undo(
    workspace: &Workspace,
    scope: &Scope,
    accepts_foreign: bool,
    forgets: bool,
) -> Result<(Operation, Proved)> {
    let root = workspace.root(scope);
    let Some(operation) = history(&root).pop() else {
        let diagnostic = Diagnostic::error("there is nothing to undo");
        let personal =
            workspace.personal.as_ref().filter(|scope| !history(&workspace.root(scope)).is_empty());
        let helps = personal.map(|personal| {
            format!(
                "to undo the last change to your personal skills, run `{}`",
                workspace.command(personal, &["undo"])
            )
        });
        return Err(Error::refused(helps.into_iter().fold(diagnostic, Diagnostic::help)));
    };
    if forgets {
        let plan = Plan::new(root, format!("forget {}", operation.summary())).prove_whole(
            workspace,
            "drop the operation from the undo history",
            None,
        )?;
        return Ok((operation, plan));
    }
    let plan = revert(workspace, &root, &operation)?;
    if plan.changes.values().all(|change| change.before.is_folder() || change.after.is_folder())
        && operation.files() > 0
    {
        let diagnostic = Diagnostic::error(format!(
            "cannot undo `{}`: the files no longer contain the changes that it made",
            operation.summary()
        ));
        let help = format!(
            "to drop the operation from the undo history, run `{}`",
            workspace.command(scope, &["undo", "--forget"])
        );
        return Err(Error::refused(
            diagnostic
                .note("the changes may be in a git stash or on another branch, so the operation stays in the undo history")
                .help(help),
        ));
    }
    if !accepts_foreign && !operation.is_ours() {
        let command = workspace.command(scope, &["undo", "--trust"]);
        return Err(Error::refused(
            Diagnostic::error(format!(
                "the undo history's entry for `{}` was not created in this folder",
                operation.summary()
            ))
            .file(&root.journal)
            .note(
                "a cloned or copied undo history is not trusted, because undoing its entries \
                 could make any change to your files",
            )
            .help(format!(
                "review the changes with `{command} --diff`; to accept them, run `{command}`"
            )),
        ));
    }
    // The safety checks object when a slash name stops working, but an undo may cause that on
    // purpose. So override the checks as `--force` would.
    let plan =
        plan.prove_whole(workspace, &format!("undo `{}`", operation.summary()), Some(true))?;
    Ok((operation, plan))
}

/// Each interrupted operation that a recovery would finish or roll back, newest first, with a plan
/// that shows the file changes of that recovery.
pub fn plan_recovery(root: &Root, accepts_foreign: bool) -> Result<Vec<(Plan, Operation)>> {
    let mut recoveries = vec![];
    for root in super::with_visitors(root) {
        for operation in super::unfinished(&root)
            .into_iter()
            .rev()
            .filter(|operation| accepts_foreign || operation.is_ours())
        {
            recoveries.push((rollback(&root, &operation)?, operation));
        }
    }
    Ok(recoveries)
}

/// The plan that reverts `operation`. Refuses if that would destroy later work.
fn revert(workspace: &Workspace, root: &Root, operation: &Operation) -> Result<Plan> {
    let (paths, records) = (operation.paths(root)?, &operation.manifest()?.changes);
    let reaches_personal =
        root.is_confined && paths.iter().any(|path| !path.starts_with(&root.folder));
    let mut plan = Plan::new(
        Root { reaches_personal, ..root.clone() },
        format!("undo {}", operation.summary()),
    );
    let mut edited: Vec<(PathBuf, &str)> = vec![];
    let mut undo = UndoIntent::default();
    for ((path, record), mut earlier) in paths.iter().zip(records).zip(operation.earlier_nodes()?) {
        let is_in_restored_folder =
            plan.changes.get(paths::parent(path)).is_some_and(|parent| !parent.before.is_folder());
        let now = if is_in_restored_folder { Ok(Node::Absent) } else { Tree::DISK.node(path) };
        // If the user has changed the file's mode since, keep the new mode.
        if let (
            Ok(Node::File { mode: now, .. }),
            Fingerprint::File { mode: left, .. },
            Node::File { mode, .. },
        ) = (&now, &record.after, &mut earlier)
            && now != left
        {
            *mode = *now;
        }
        match now {
            Ok(now) if record.was_left_as(&now) || !now.exists() && !earlier.exists() => {
                if now.exists() || earlier.exists() {
                    plan.set(path.clone(), Change { before: now, after: earlier });
                }
            }
            // The operation may have changed only a name's letter case. On a case-insensitive file
            // system, the old path then seems to exist, but is really the renamed file.
            Ok(_)
                if !record.after.exists()
                    && paths.iter().any(|other| Tree::DISK.are_one_file(path, other)) =>
            {
                plan.set(path.clone(), Change { before: Node::Absent, after: earlier });
            }
            Ok(now) if record.before.describes_text(&now) => {
                undo.keeps_history |= matches!(now, Node::File { .. })
            }
            Ok(Node::Absent) => edited.push((path.clone(), "was deleted")),
            _ => edited.push((
                path.clone(),
                if record.after.exists() { "was edited" } else { "was added" },
            )),
        }
    }
    edited.extend(
        keep_folders_in_use(&mut plan, &paths, records).into_iter().map(|path| (path, "was added")),
    );
    // Never delete `~/.claude`, even though `skill` 0.2.0 recorded creating it as a change. The
    // undo's own lock file is in that folder.
    if let Some(personal) = root.personal_root().filter(|_| reaches_personal) {
        plan.changes.remove(&personal.folder);
    }
    if edited.is_empty() {
        add_missing_parents(&mut plan)?;
        let moves = paths.iter().zip(records).rev().filter_map(|(path, record)| {
            Some((paths::normalize(&root.folder.join(record.from.as_ref()?)), path.clone()))
        });
        for (to, from) in moves {
            let stayed = plan.changes.get(&to).is_some_and(|change| change.before.exists());
            if stayed || plan.intent.origins.contains_key(&to) {
                plan.intent.merged.push((from, to));
            } else {
                plan.intent.origins.insert(to, from);
            }
        }
        let kept = paths.iter().zip(records).filter(|_| operation.is_ours());
        undo.attributes = kept
            .filter_map(|(path, record)| Some((path.clone(), record.attributes.clone()?)))
            .collect();
        undo.known_rules = operation.manifest()?.rules.clone();
        plan.intent.purpose = Purpose::Undo(undo);
        return Ok(plan);
    }
    let message = format!(
        "cannot undo `{}`: {} changed after that operation",
        operation.summary(),
        count(edited.len(), "file")
    );
    let notes = edited.iter().map(|(path, what)| format!("`{}` {what}", workspace.show(path)));
    let diagnostic = notes.fold(Diagnostic::error(message), Diagnostic::note);
    Err(Error::refused(diagnostic.help(
        "nothing was changed; to undo, first revert the listed edits and move the added files away",
    )))
}

/// What rolling back the unfinished `operation` would change.
fn rollback(root: &Root, operation: &Operation) -> Result<Plan> {
    let mut plan = Plan::new(root.clone(), operation.summary());
    plan.intent.purpose = Purpose::Undo(UndoIntent::default());
    let earlier =
        if operation.state == State::Swapping { operation.earlier_nodes()? } else { vec![] };
    for ((path, record), earlier) in
        operation.paths(root)?.into_iter().zip(&operation.manifest()?.changes).zip(earlier)
    {
        if let Some(now) = Tree::DISK
            .node(&path)
            .ok()
            .filter(|now| *now != earlier && (!now.exists() || record.after.describes(now)))
        {
            plan.set(path, Change { before: now, after: earlier });
        }
    }
    Ok(plan)
}

/// Changes the undo `plan` to keep each folder that the operation created and that has gained files
/// since, such as a `skills` folder with another skill in it. Returns the files that were added
/// next to the operation's own files. Those files block the undo.
fn keep_folders_in_use(plan: &mut Plan, paths: &[PathBuf], records: &[Record]) -> Vec<PathBuf> {
    let files = paths
        .iter()
        .zip(records)
        .filter(|(_, record)| matches!(record.after, Fingerprint::File { .. }));
    let own_folders: HashSet<&Path> = files.map(|(path, _)| paths::parent(path)).collect();
    let mut added = vec![];
    for folder in paths.iter().rev() {
        if !plan.changes.get(folder).is_some_and(|change| change.before.is_folder()) {
            continue;
        }
        let children = plan.root.tree.children(folder).into_iter();
        let staying: Vec<PathBuf> =
            children.filter(|child| plan.planned(child) != Some(&Node::Absent)).collect();
        if !staying.is_empty() {
            plan.changes.remove(folder);
        }
        if own_folders.contains(folder.as_path()) {
            added.extend(staying.into_iter().filter(|child| {
                paths.binary_search(child).is_err() && !child.ends_with(".DS_Store")
            }));
        }
    }
    added.sort();
    added
}

/// Recreates the missing parent folders of the files that the undo restores. The user may have
/// deleted those folders after the operation emptied them.
fn add_missing_parents(plan: &mut Plan) -> Result<()> {
    let restored = plan.changes.iter().filter(|(_, change)| change.after.exists());
    let parents: std::collections::BTreeSet<PathBuf> =
        restored.map(|(path, _)| paths::parent(path).into()).collect();
    for parent in parents {
        if plan.planned(&parent).is_none() && !Tree::DISK.is_occupied(&parent) {
            plan.create(&parent, Node::folder())?;
        }
    }
    Ok(())
}
