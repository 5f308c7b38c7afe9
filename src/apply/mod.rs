//! The only code that writes to the user's files.
//!
//! An operation goes through these states, each of which the journal records before the next
//! begins:
//!
//! | State | What has happened | After a crash |
//! |---|---|---|
//! | staging | new files are written under temporary names | they are deleted |
//! | swapping | old files are renamed aside, and new ones into place | each rename is reversed |
//! | committed | the files that were set aside are deleted | that is finished |
//! | done | it is history, which `undo` can revert | |
//!
//! No old file is deleted before the `committed` state. A rollback therefore only renames files,
//! which needs no free disk space and keeps every inode.
//!
//! For example, migrating `commands/ship.md` to `skills/ship/SKILL.md` takes these steps. `TMP` is
//! a temporary folder in `.claude`:
//!
//! ```text
//! staging    write  TMP/2.new
//! swapping   rename commands/ship.md -> TMP/0.old
//!            mkdir  skills/ship
//!            rename TMP/2.new -> skills/ship/SKILL.md
//! committed  delete TMP/0.old
//! ```
//!
//! The journal does not record each step, because the disk shows which steps were taken. If the
//! process dies after the `mkdir`, the next `skill` command finds `TMP/2.new`, so the new file was
//! never placed. It removes the empty `skills/ship`, finds `TMP/0.old`, and renames that back. A
//! recovery that is itself interrupted can be repeated in the same way.
#![allow(clippy::disallowed_methods)]

mod checkpoint;
mod journal;
mod manifest;
mod migrated;
mod operation;
mod overlay;
mod rollback;
mod slot;
mod swap;
mod undo;
mod visit;
mod whole;

use std::path::{Path, PathBuf};

pub use self::migrated::migrated_text;
pub use checkpoint::interrupt;
use foldhash::HashSet;
pub use journal::{check_readable, head};
pub use operation::{Operation, State};
pub use undo::{history, plan_recovery, plan_undo};

use self::journal::Journal;
use self::swap::Swap;
use self::visit::Visit;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{parallel, paths};
use crate::files::{Change, Node, Root, Tree};
use crate::plan::{Plan, Proved};

/// The result of recovering an operation that an earlier `skill` process left unfinished.
pub struct Recovery {
    pub summary: String,
    /// The operation had been committed, so the recovery finished it instead of rolling it back.
    pub was_finished: bool,
    /// Files that were edited in the meantime, and so were kept.
    pub kept: Vec<Diagnostic>,
}

/// Makes the plan's changes, wholly or not at all. `head` is what [`head`] returned when planning
/// began. `on_wait` is called if another `skill` process holds the journal's lock.
pub fn apply(plan: &Proved, head: &str, on_wait: &dyn Fn()) -> Result<()> {
    run(plan, head, None, on_wait)
}

/// Applies the plan that [`plan_undo`] made, and takes `operation` out of the history.
pub fn apply_undo(
    plan: &Proved,
    head: &str,
    operation: &Operation,
    on_wait: &dyn Fn(),
) -> Result<()> {
    run(
        plan,
        head,
        Some(if plan.intent.keeps_history() { KEEPS_ALL } else { operation.id }),
        on_wait,
    )
}

/// Recorded instead of the undone operation's number when that operation must stay in the history.
/// No operation has this number, since they count from 1.
const KEEPS_ALL: u64 = 0;

fn run(plan: &Proved, expected_head: &str, undoes: Option<u64>, on_wait: &dyn Fn()) -> Result<()> {
    if plan.is_empty() && undoes.is_none() {
        return Ok(());
    }
    let _guard = checkpoint::defer_interrupts();
    let visit = if plan.root.reaches_personal { Visit::begin(&plan.root, on_wait)? } else { None };
    let journal = Journal::lock(&plan.root, on_wait)?;
    let locked = || visit.iter().map(|visit| &visit.journal).chain([&journal]);
    let is_unfinished = |root: &Root| {
        with_visitors(root).iter().flat_map(unfinished).any(|operation| operation.is_ours())
    };
    if expected_head != head(&plan.root.journal)
        || locked().any(|journal| is_unfinished(&journal.root))
    {
        return Err(Error::Overtaken);
    }
    // The process that held the lock may have moved a skill from a project to the personal scope.
    // Such a move is recorded only in that project's journal, so the `head` check above misses it.
    // Compare the files themselves too.
    if locked().any(|journal| journal.has_waited) && verify(plan).is_err() {
        return Err(Error::Overtaken);
    }
    let unchanged = |error: Error| error.note("nothing was changed");
    verify(plan).and_then(|()| refuse_linked_parents(plan.changes.keys())).map_err(unchanged)?;
    visit.iter().try_for_each(Visit::leave_pointer).map_err(unchanged)?;
    let mut operation = journal.begin(plan, undoes).map_err(unchanged)?;
    let swap = Swap::new(&plan.root, &operation)?;

    let mut attempt = || {
        swap.stage(plan)?;
        swap.sync_staged()?;
        journal.mark(&mut operation, State::Swapping)?;
        swap.swap(plan)?;
        journal.mark(&mut operation, State::Committed)
    };
    let outcome = attempt();
    let is_committed = operation.state == State::Committed;
    match (outcome, conclude(&journal, &swap, operation)) {
        (Ok(()), Ok(_)) => Ok(()),
        (Err(error), Ok(_)) if is_committed => {
            Err(error.note("despite this error, all the changes were made"))
        }
        (_, Err(error)) if is_committed => Err(error.note(
            "despite this error, all the changes were made; the next `skill` command removes \
             the leftover temporary files",
        )),
        (Err(error), Ok(_)) => Err(unchanged(error)),
        (Err(Error::Interrupted) | Ok(()), Err(error)) | (Err(error), Err(_)) => Err(error.note(
            "the partly made changes could not be rolled back; the next `skill` command \
             tries the rollback again",
        )),
    }
}

/// Ends an operation in any state: finishes a committed operation, and rolls back any other.
fn conclude(journal: &Journal, swap: &Swap, mut operation: Operation) -> Result<Vec<Diagnostic>> {
    checkpoint::ignore_interrupts();
    let mut kept = vec![];
    if operation.state == State::Committed {
        kept = swap.delete_old()?;
        return journal.finish(operation).map(|()| kept);
    }
    if operation.state == State::Swapping {
        kept = swap.swap_back(&operation)?;
        journal.mark(&mut operation, State::Staging)?;
    }
    swap.delete_new()?;
    journal.forget(&operation).map(|()| kept)
}

/// The operations that are neither done nor rolled back, oldest first.
fn unfinished(root: &Root) -> Vec<Operation> {
    operation::operations(root, |state| state != State::Done)
}

/// `root`, preceded by each project that has an unfinished operation which changes files in `root`.
/// Only the personal scope can have such projects.
fn with_visitors(root: &Root) -> Vec<Root> {
    [visit::unfinished_visitors(root), vec![root.clone()]].concat()
}

/// The unfinished operations whose process has died. An operation in a locked journal is left out,
/// because its process is still running.
pub fn interrupted(root: &Root) -> Vec<Operation> {
    with_visitors(root)
        .iter()
        .filter(|root| !journal::is_locked(root))
        .flat_map(unfinished)
        .collect()
}

/// Finishes or rolls back the operations that earlier `skill` processes left unfinished. A journal
/// entry that was cloned or copied from another folder is used only if `trust` is true.
pub fn recover(root: &Root, trust: bool, on_wait: &dyn Fn()) -> Result<Vec<Recovery>> {
    let mut recoveries = vec![];
    for project in visit::unfinished_visitors(root) {
        recoveries.extend(recover_own(&project, false, on_wait)?);
    }
    recoveries.extend(recover_own(root, trust, on_wait)?);
    Ok(recoveries)
}

fn recover_own(root: &Root, trust: bool, on_wait: &dyn Fn()) -> Result<Vec<Recovery>> {
    let wanted = || {
        unfinished(root)
            .into_iter()
            .filter(|operation| trust || operation.is_ours())
            .collect::<Vec<_>>()
    };
    if wanted().is_empty() {
        return Ok(vec![]);
    }
    let _guard = checkpoint::defer_interrupts();
    let _visit = if wanted().iter().any(Operation::leaves_root) {
        Visit::begin(root, on_wait)?
    } else {
        None
    };
    let journal = Journal::lock(root, on_wait)?;
    let recover = |operation: Operation| {
        let swap = Swap::new(root, &operation)?;
        if !operation.is_ours() && !swap.is_as_recorded() {
            return Err(operation.unusable(
                "the backup files on disk differ from the files that the entry recorded",
            ));
        }
        let (summary, was_finished) =
            (operation.summary().to_owned(), operation.state == State::Committed);
        Ok(Recovery { summary, was_finished, kept: conclude(&journal, &swap, operation)? })
    };
    wanted().into_iter().rev().map(recover).collect()
}

/// Fails if any path that the plan changes is no longer as it was when the plan was made.
fn verify(plan: &Plan) -> Result<()> {
    let check = |(path, change): (&PathBuf, &Change)| {
        let is_in_new_folder = !change.before.exists()
            && plan
                .changes
                .get(paths::parent(path))
                .is_some_and(|parent| !parent.before.is_folder());
        let is_expected = is_in_new_folder
            || match (Tree::DISK.node(path), &change.before) {
                (Ok(Node::Folder { .. }), Node::Folder { .. }) => true,
                (Ok(found), expected) => {
                    found == *expected || !expected.exists() && plan.frees(path)
                }
                (Err(_), _) => false,
            };
        if is_expected { Ok(()) } else { Err(changed_meanwhile(path)) }
    };
    parallel::try_for_each(plan.changes.iter(), check)
}

fn changed_meanwhile(path: &Path) -> Error {
    Error::failed(
        Diagnostic::error("something else changed this file after `skill` read it")
            .file(path)
            .help("run the command again"),
    )
}

/// Refuses if a folder above any of `paths` is a symlink, since a write through it could land
/// anywhere.
fn refuse_linked_parents<'a>(paths: impl Iterator<Item = &'a PathBuf> + Clone) -> Result<()> {
    // Do not check the paths that the plan itself changes, because a plan may replace a symlink
    // with a folder.
    let mut seen: HashSet<_> = paths.clone().map(|path| path.as_os_str()).collect();
    for path in paths {
        if let Some(link) = paths::folders_above(path)
            .take_while(|folder| seen.insert(folder.as_os_str()))
            .find(|folder| folder.is_symlink())
        {
            return Err(has_become_symlink(link));
        }
    }
    Ok(())
}

fn has_become_symlink(link: &Path) -> Error {
    let diagnostic = Diagnostic::error(
        "a folder has become a symlink, and `skill` never writes through a symlink",
    )
    .file(link);
    Error::refused(
        diagnostic.help("replace the symlink with the real folder, and run the command again"),
    )
}
