use super::ExitStatus;
use super::session::{Session, WriteArgs};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{Error, Result};
use crate::ops::remove;
use crate::ui;

/// Remove a skill or command, along with its symlinks and its entries in settings
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill remove release            Remove a skill, and list leftover references
  skill remove standup --global   Remove a personal skill")]
pub struct RemoveArgs {
    /// The name or path of the skill or command
    name: String,

    /// Remove even if that deletes git-ignored files, changes other behaviour, or affects a skill
    /// that another tool manages
    #[arg(long)]
    force: bool,

    /// Work on your personal skills in ~/.claude, not the project's
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

pub fn run(session: &Session, args: RemoveArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let write = args.write;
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
                refusal
                    .help(format!("move any files that you need elsewhere, then run `{command}`")),
            ));
        } else {
            shell.report(&warning);
            if !ui::prompt::confirm("Delete these git-ignored files too?", false)? {
                shell.status("Finished", "nothing was written");
                return Ok(ExitStatus::NeedsUser);
            }
        }
    }
    session.carry_out(&removal.plan, write)?;
    shell.statuses(
        write.verb("Removed", "Remove"),
        removal.places.iter().map(|place| shell.show(place)),
    );
    shell.updates(write.verb("Updated", "Update"), &removal.moved.updated);
    shell.report_folded(&removal.moved.notes);
    session.finish(
        scope,
        &removal.plan,
        write,
        &format!("/{} {}", removal.name, write.verb("was removed", "would be removed")),
    );
    Ok(ExitStatus::Done)
}
