use std::path::PathBuf;

use super::ExitStatus;
use super::session::{Session, WriteArgs};
use crate::base::error::Result;
use crate::ops::package;
use crate::ui;
use crate::view::View;

/// Check a skill for upload, and write the zip that claude.ai takes
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill package pdf-forms                   Write pdf-forms.zip here
  skill package pdf-forms -o dist/a.zip     Write it there
  skill package skills/pdf-forms -v -n      List what would go in")]
pub struct PackageArgs {
    /// A skill, or its folder
    name: String,

    /// Where to write the zip [default: NAME.zip]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Work on the personal scope
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

pub fn run(session: &Session, args: PackageArgs) -> Result<ExitStatus> {
    let (Session { workspace, shell, .. }, write) = (session, args.write);
    let scope = workspace.scope(args.global)?;
    session.prepare(scope, write)?;
    let target = View::here(workspace, scope).find_skill(scope, &args.name)?;
    let (findings, package) = package::plan(workspace, scope, &target, args.output)?;
    ui::findings::show(shell, &findings);
    let Some(package) = package else {
        shell.status(
            "Finished",
            format!("/{} cannot be uploaded as it is; nothing was written", target.known_name()),
        );
        return Ok(ExitStatus::NeedsUser);
    };
    session.carry_out(&package.plan, write)?;
    ui::package::show(shell, &package, write.writes());
    session.finish(scope, &package.plan, write, &ui::package::outcome(shell, &package));
    Ok(ExitStatus::Done)
}
