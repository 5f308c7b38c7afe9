use super::ExitStatus;
use super::client::{self, VerifyArgs};
use super::session::{Session, WriteArgs};
use crate::base::error::Result;
use crate::ops::rename;

/// Rename a skill or command, and update the references to it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill rename review review-diff      Stop overriding the built-in /review
  skill rename git:commit git-commit   Drop the colon, for other agents
  skill rename deploy ship --diff      See every change first")]
pub struct RenameArgs {
    /// The current name
    old: String,

    /// The new name
    new: String,

    /// Rename even if the new name overrides another skill or command, or the rename changes
    /// behaviour; never overwrites files
    #[arg(long)]
    force: bool,

    /// Work on your personal skills in ~/.claude, not the project's
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    verify: VerifyArgs,

    #[command(flatten)]
    write: WriteArgs,
}

pub fn run(session: &Session, args: RenameArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let write = args.write;
    let scope = workspace.scope(args.global)?;
    session.prepare(scope, write)?;
    let renaming = rename::plan(workspace, scope, &args.old, &args.new, args.force)?;
    if renaming.plan.is_empty() {
        shell.status("Finished", format!("/{} has that name already", renaming.new));
        return Ok(ExitStatus::Done);
    }
    let verification =
        args.verify.run_whole(session, &renaming.plan, &format!("rename `/{}`", renaming.old))?;
    session.carry_out(&renaming.plan, write)?;
    let place = workspace.show(&renaming.place);
    shell.status(
        write.verb("Renamed", "Rename"),
        format!("/{} -> /{} ({place})", renaming.old, renaming.new),
    );
    shell.updates(write.verb("Updated", "Update"), &renaming.updated);
    shell.report_folded(&renaming.notes);
    session.note_broken_needs(scope, &renaming.plan);
    session.finish(scope, &renaming.plan, write, write.verb("1 renamed", "1 to rename"));
    client::show(session, verification);
    Ok(ExitStatus::Done)
}
