use std::path::PathBuf;

use super::Outcome;
use super::session::{Session, WriteArgs};
use crate::agents::standard;
use crate::base::diagnostic::{Severity, count};
use crate::base::error::Result;
use crate::base::paths;
use crate::check::{
    Profile, Rule, {self},
};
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
pub struct Args {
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

pub fn run(session: &Session, args: Args) -> Result<Outcome> {
    let (Session { workspace, shell, .. }, write) = (session, args.write);
    let scope = workspace.scope(args.global)?;
    session.prepare(scope, write)?;
    let target = View::here(workspace, scope).find_skill(scope, &args.name)?;
    let folder = paths::parent(&target.path);
    let options = check::Options { paths: vec![folder.to_owned()], profile: Profile::Upload, ..Default::default() };
    let mut report = check::run(workspace, scope, &options)?;
    let is_packed = |path: &PathBuf| !standard::is_left_out_of_package(&paths::slashed(&paths::relative(path, folder)));
    report.findings.retain(|finding| finding.diagnostic.path.as_ref().is_none_or(is_packed));
    ui::findings::show(shell, &report.findings);
    // A secret is only ever probable, but an upload cannot be taken back.
    if report.count(Severity::Error) > 0 || report.findings.iter().any(|finding| finding.rule == Rule::Secret) {
        shell.status("Finished", format!("/{} cannot be uploaded as it is; nothing was written", target.known_name()));
        return Ok(Outcome::NeedsUser);
    }
    let output = args.output.unwrap_or_else(|| format!("{}.zip", paths::file_name(folder)).into());
    let output = paths::normalize(&workspace.start.join(output));
    let package = package::plan(workspace.root(scope), folder, &output)?;
    session.carry_out(&package.plan, write)?;
    shell
        .statuses("Left out", package.left_out.iter().map(|(path, reason)| format!("{} ({reason})", shell.show(path))));
    if shell.is_verbose() {
        shell.statuses(write.verb("Packed", "Pack"), package.files.iter().cloned());
    }
    let what = format!("{} ({}, {} bytes)", shell.show(&output), count(package.files.len(), "file"), package.bytes);
    session.finish(scope, &package.plan, write, &if package.plan.is_empty() { what + " is up to date" } else { what });
    Ok(Outcome::Done)
}
