use super::ExitStatus;
use super::session::{Session, WriteArgs};
use crate::base::error::Result;
use crate::ops::remove;

/// Remove a skill or command, with its links and switches
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill remove release            Remove it, and list what still refers to it
  skill remove standup --global   Remove a personal skill")]
pub struct RemoveArgs {
    /// Its name or its path
    name: String,

    /// Accept a reported change, or remove what an installer owns
    #[arg(long)]
    force: bool,

    /// Work on the personal scope
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

pub fn run(session: &Session, args: RemoveArgs) -> Result<ExitStatus> {
    let (Session { workspace, shell, .. }, write) = (session, args.write);
    let scope = workspace.scope(args.global)?;
    session.prepare(scope, write)?;
    let removal = remove::plan(workspace, scope, &args.name, args.force)?;
    session.carry_out(&removal.plan, write)?;
    shell.statuses(write.verb("Removed", "Remove"), removal.places.iter().map(|it| shell.show(it)));
    shell.updates(write.verb("Updated", "Update"), &removal.moved.updated);
    shell.report_folded(&removal.moved.notes);
    session.finish(scope, &removal.plan, write, &format!("/{} {}", removal.name, write.verb("is gone", "would go")));
    Ok(ExitStatus::Done)
}
