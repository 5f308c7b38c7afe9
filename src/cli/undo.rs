use super::Outcome;
use super::session::{Session, WriteArgs};
use crate::apply::{
    Operation, {self},
};
use crate::base::diagnostic::{Diagnostic, count};
use crate::base::error::{Error, Result};
use crate::plan::Plan;

/// Revert the last operation, byte for byte
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill undo          Revert the last operation; run it again for the one before
  skill undo --list   Show the history, newest first
  skill undo --diff   See what would be reverted")]
pub struct Args {
    /// Show the history, newest first
    #[arg(long, conflicts_with_all = ["dry_run", "diff", "trust"])]
    list: bool,

    /// Use a journal that was copied or cloned here
    #[arg(long)]
    trust: bool,

    /// Work on the personal scope
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

pub fn run(session: &Session, args: Args) -> Result<Outcome> {
    let Session { workspace, shell, .. } = session;
    let scope = workspace.scope(args.global)?;
    let root = workspace.root(scope);
    apply::check_readable(&root)?;
    // Ending an interrupted run is all that is asked: going on would also revert the one before it.
    if !args.list && args.write.writes() && session.recover(&root, args.trust)? {
        return Ok(Outcome::Done);
    }
    let unfinished = apply::unfinished(&root).into_iter().rev().filter(|it| !args.list && (args.trust || it.is_ours()));
    let unfinished: Vec<Operation> = unfinished.collect();
    for operation in &unfinished {
        let plan = apply::rollback(&root, operation)?;
        session.carry_out(&plan, WriteArgs { dry_run: true, ..args.write })?;
        show_files(session, &plan, args.write);
        shell.status(
            "Finished",
            format!("the interrupted `{}` would be recovered; nothing was written", operation.summary()),
        );
    }
    if !unfinished.is_empty() {
        return Ok(Outcome::Done);
    }
    session.warn_of_unfinished(scope);
    session.head.get_or_init(|| apply::head(&root.journal));
    let history = apply::history(&root);
    if args.list {
        if history.is_empty() {
            shell.status("Finished", "the history is empty");
        }
        history.iter().rev().for_each(|operation| shell.print(&describe(operation)));
        return Ok(Outcome::Done);
    }
    let Some(operation) = history.last() else {
        let diagnostic = Diagnostic::error("there is nothing to undo");
        let personal = workspace.personal.as_ref().filter(|it| !apply::history(&workspace.root(it)).is_empty());
        let helps = personal.map(|it| format!("for the personal scope, run `{}`", workspace.command(it, &["undo"])));
        return Err(Error::refused(helps.into_iter().fold(diagnostic, Diagnostic::help)));
    };
    let plan = apply::revert(workspace, &root, operation)?;
    if args.write.writes() && !args.trust && !operation.is_ours() {
        let command = workspace.command(scope, &["undo", "--trust"]);
        return Err(Error::refused(
            Diagnostic::error(format!("`{}` was not recorded in this folder", operation.summary()))
                .file(&root.journal)
                .note("a journal that arrives in a clone or a copy could hold any change")
                .help(format!("read `{command} --diff`; if that is right, run `{command}`")),
        ));
    }
    session
        .carry_out_with(&plan, args.write, |plan, head, on_wait| apply::apply_undo(plan, head, operation, on_wait))?;
    show_files(session, &plan, args.write);
    let ending = if args.write.writes() { "is undone" } else { "would be undone; nothing was written" };
    shell.status("Finished", format!("`{}` {ending}", operation.summary()));
    Ok(Outcome::Done)
}

fn show_files(session: &Session, plan: &Plan, write: WriteArgs) {
    let files = |stays: bool| {
        let files = plan.changes.iter().filter(|(_, it)| !it.before.is_folder() && !it.after.is_folder());
        files.filter(move |(_, change)| change.after.exists() == stays).map(|(path, _)| session.workspace.show(path))
    };
    session.shell.statuses(write.verb("Removed", "Remove"), files(false));
    session.shell.statuses(write.verb("Restored", "Restore"), files(true));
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
