//! What `skill undo` reports.

use super::Shell;
use crate::apply::Operation;
use crate::base::diagnostic::{Diagnostic, count};
use crate::plan::Plan;

pub fn show_recovery(shell: &Shell, operation: &Operation, plan: &Plan) {
    show_files(shell, plan, ["Remove", "Restore"]);
    shell.status(
        "Finished",
        format!(
            "the interrupted `{}` would be recovered; nothing was written",
            operation.summary()
        ),
    );
}

pub fn show_undone(shell: &Shell, operation: &Operation, plan: &Plan, is_written: bool) {
    show_files(
        shell,
        plan,
        if is_written { ["Removed", "Restored"] } else { ["Remove", "Restore"] },
    );
    if plan.intent.keeps_history() {
        let warning =
            Diagnostic::warning("only a part of the operation is here, so it stays in the history");
        shell.report(
            &warning.help("if a stash or another branch brings the rest back, undo it again"),
        );
    }
    let ending = if is_written { "is undone" } else { "would be undone; nothing was written" };
    shell.status("Finished", format!("`{}` {ending}", operation.summary()));
}

fn show_files(shell: &Shell, plan: &Plan, [removed, restored]: [&str; 2]) {
    for (verb, stays) in [(removed, false), (restored, true)] {
        let files =
            plan.changes.iter().filter(|(_, it)| !it.before.is_folder() && !it.after.is_folder());
        shell.statuses(
            verb,
            files.filter(|(_, it)| it.after.exists() == stays).map(|(path, _)| shell.show(path)),
        );
    }
}

pub fn print_history(shell: &Shell, history: &[Operation]) {
    if history.is_empty() {
        shell.status("Finished", "the history is empty");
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
