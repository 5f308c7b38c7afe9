use super::ExitStatus;
use super::session::{Session, Trust, WriteArgs};
use crate::base::error::Result;
use crate::{apply, ui};

/// Revert the last change that this tool made to your files, byte for byte
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill undo          Revert the last operation; repeat to go further back
  skill undo --list   Show the history, newest first
  skill undo --diff   See what would be reverted")]
pub struct UndoArgs {
    /// Show the history of operations, newest first
    #[arg(long, conflicts_with_all = ["dry_run", "diff", "trust"])]
    list: bool,

    /// Drop the last operation from the history, and leave the files as they are
    #[arg(long, conflicts_with_all = ["list", "diff"])]
    forget: bool,

    /// Use an undo history that was recorded in another folder, then copied or cloned here
    #[arg(long)]
    trust: bool,

    /// Work on your personal skills in ~/.claude, not the project's
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

pub fn run(session: &Session, args: UndoArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let scope = workspace.scope(args.global)?;
    let root = workspace.root(scope);
    apply::check_readable(&root)?;
    let trust = if args.trust { Trust::AnyJournal } else { Trust::OwnJournal };
    // If an earlier operation was interrupted, finish it or roll it back, and then stop. Continuing
    // would go on to undo a completed operation, which the user did not ask for.
    if !args.list && args.write.writes() && session.recover(&root, trust)? {
        return Ok(ExitStatus::Done);
    }
    let recoveries = if args.list { vec![] } else { apply::plan_recovery(&root, args.trust)? };
    for (plan, operation) in &recoveries {
        if args.write.diff {
            ui::diff::print(shell, workspace, plan);
        }
        ui::undo::show_recovery(shell, operation, plan);
    }
    if !recoveries.is_empty() {
        return Ok(ExitStatus::Done);
    }
    session.warn_of_unfinished(scope);
    session.head.get_or_init(|| apply::head(&root.journal));
    if args.list {
        ui::undo::print_history(shell, &apply::history(&root));
        return Ok(ExitStatus::Done);
    }
    let (operation, plan) =
        apply::plan_undo(workspace, scope, args.trust || !args.write.writes(), args.forget)?;
    session.carry_out_with(&plan, args.write, |plan, head, on_wait| {
        apply::apply_undo(plan, head, &operation, on_wait)
    })?;
    shell.report_folded(&plan.notes);
    match args.forget {
        true => shell.status(
            "Finished",
            format!(
                "`{}` {} dropped from the history",
                operation.summary(),
                args.write.verb("is", "would be")
            ),
        ),
        false => ui::undo::show_undone(shell, &operation, &plan, args.write.tense()),
    }
    Ok(ExitStatus::Done)
}
