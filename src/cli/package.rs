use std::path::PathBuf;

use super::ExitStatus;
use super::session::{Session, WriteArgs};
use crate::base::error::Result;
use crate::ops::package;
use crate::ui;
use crate::view::View;

/// Check a skill, and pack it as a zip file for upload to claude.ai
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill package pdf-forms                   Write pdf-forms.zip here
  skill package pdf-forms -o dist/a.zip     Write the zip to another path
  skill package skills/pdf-forms -v -n      List the files to be packed")]
pub struct PackageArgs {
    /// The skill's name or folder
    name: String,

    /// Where to write the zip [default: NAME.zip]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Work on your personal skills in ~/.claude, not the project's
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

pub fn run(session: &Session, args: PackageArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let write = args.write;
    let scope = workspace.scope(args.global)?;
    session.prepare(scope, write)?;
    let target = View::here(workspace, scope).find_skill(scope, &args.name)?;
    let (findings, package) = package::plan(workspace, scope, &target, args.output)?;
    ui::findings::show(shell, &findings);
    let Some(package) = package else {
        shell.status(
            "Finished",
            format!(
                "/{} cannot be uploaded until the findings above are fixed; nothing was written",
                target.known_name()
            ),
        );
        return Ok(ExitStatus::NeedsUser);
    };
    session.carry_out(&package.plan, write)?;
    ui::package::show(shell, &package, write.tense());
    session.finish(scope, &package.plan, write, &ui::package::outcome(shell, &package));
    Ok(ExitStatus::Done)
}
