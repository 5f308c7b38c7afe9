use super::ExitStatus;
use super::session::{Session, WriteArgs};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, Result};
use crate::ops::remove;
use crate::ui;

/// Remove a skill or command, with its links and switches
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill remove release            Remove it, and list what still refers to it
  skill remove standup --global   Remove a personal skill")]
pub struct RemoveArgs {
    /// Its name or its path
    name: String,

    /// Delete git-ignored files too, accept a reported change, or remove what an installer owns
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
    if !removal.git_ignored.is_empty() {
        let warning = ui::remove::git_ignored(shell, &removal);
        if args.force || !write.writes() {
            shell.report(&warning);
        } else if !session.asks(write) {
            let command = workspace.command(scope, &["remove", &args.name, "--force"]);
            let refusal = Diagnostic { severity: Severity::Error, ..warning };
            return Err(Error::refused(
                refusal.help(format!("move away what you need, then run `{command}`")),
            ));
        } else {
            shell.report(&warning);
            if !ui::prompt::confirm("Delete them too?", false)? {
                shell.status("Finished", "nothing was written");
                return Ok(ExitStatus::NeedsUser);
            }
        }
    }
    session.carry_out(&removal.plan, write)?;
    shell.statuses(write.verb("Removed", "Remove"), removal.places.iter().map(|it| shell.show(it)));
    shell.updates(write.verb("Updated", "Update"), &removal.moved.updated);
    shell.report_folded(&removal.moved.notes);
    session.finish(
        scope,
        &removal.plan,
        write,
        &format!("/{} {}", removal.name, write.verb("is gone", "would go")),
    );
    Ok(ExitStatus::Done)
}
