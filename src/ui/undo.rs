//! The output of `skill undo`.

use super::{Shell, Tense};
use crate::apply::Operation;
use crate::base::diagnostic::{Diagnostic, count};
use crate::plan::Plan;

pub fn show_recovery(shell: &Shell, operation: &Operation, plan: &Plan) {
    show_files(shell, plan, Tense::Planned);
    shell.status(
        "Finished",
        format!(
            "the interrupted `{}` would be finished or rolled back; nothing was written",
            operation.summary()
        ),
    );
}

pub fn show_undone(shell: &Shell, operation: &Operation, plan: &Plan, tense: Tense) {
    show_files(shell, plan, tense);
    if plan.intent.keeps_history() {
        let warning = Diagnostic::warning(
            "this undo covers only a part of the operation, because the other changes are not in \
             the working tree; the operation stays in the undo history",
        );
        shell.report(&warning.help(
            "if a stash or another branch brings the other changes back, undo the operation again",
        ));
    }
    let ending = tense.verb("is undone", "would be undone; nothing was written");
    shell.status("Finished", format!("`{}` {ending}", operation.summary()));
}

fn show_files(shell: &Shell, plan: &Plan, tense: Tense) {
    let (mut removed, mut restored) = (vec![], vec![]);
    for (path, change) in plan.changes.iter() {
        if !change.before.is_folder() && !change.after.is_folder() {
            let list = if change.after.exists() { &mut restored } else { &mut removed };
            list.push(shell.show(path));
        }
    }
    shell.statuses(tense.verb("Removed", "Remove"), removed);
    shell.statuses(tense.verb("Restored", "Restore"), restored);
}

pub fn print_history(shell: &Shell, history: &[Operation]) {
    if history.is_empty() {
        shell.status("Finished", "the undo history is empty");
    }
    history.iter().rev().for_each(|operation| shell.print(&describe(operation)));
}

fn describe(operation: &Operation) -> String {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let age = match operation.time().map(|time| now.saturating_sub(time) as usize / 60) {
        None => "unknown".into(),
        Some(0) => "just now".into(),
        Some(minutes @ 1..60) => count(minutes, "minute") + " ago",
        Some(minutes @ 60..1440) => count(minutes / 60, "hour") + " ago",
        Some(minutes) => count(minutes / 1440, "day") + " ago",
    };
    let origin = if operation.is_ours() { "" } else { " (recorded elsewhere)" };
    format!("{age:<15} {:>10}  {}{origin}", count(operation.files(), "file"), operation.summary())
}
