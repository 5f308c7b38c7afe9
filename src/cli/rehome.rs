use super::ExitStatus;
use super::client::{self, VerifyArgs};
use super::session::{Session, WriteArgs};
use crate::base::error::Result;
use crate::base::paths;
use crate::check::Rule;
use crate::ops::rehome::{self, Destination, RehomedSkill};

/// Move skills to the project, the personal scope or a plugin
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill move standup --to project          Give a personal skill to the team
  skill move release --to personal         Have it in all your projects
  skill move release --to plugins/team     Make it part of a plugin")]
pub struct MoveArgs {
    /// The skills, by name or path
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,

    /// project, personal, or the folder of a plugin, which is made if need be
    #[arg(long, value_name = "PLACE", value_parser = destination)]
    to: Destination,

    /// Accept a reported change, or move what an installer owns; never overwrites
    #[arg(long)]
    force: bool,

    /// The names are those of personal skills
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    verify: VerifyArgs,

    #[command(flatten)]
    write: WriteArgs,
}

fn destination(typed: &str) -> Result<Destination, &'static str> {
    match typed {
        "project" => Ok(Destination::Project),
        "personal" => Ok(Destination::Personal),
        "" | "global" | "user" | "home" => {
            Err("say `project` or `personal`, or start a folder's path with `./`")
        }
        folder => Ok(Destination::Plugin(folder.into())),
    }
}

pub fn run(session: &Session, args: MoveArgs) -> Result<ExitStatus> {
    let (Session { workspace, shell, .. }, write) = (session, args.write);
    let project = workspace.scope(false)?;
    session.prepare(project, write)?;
    session.prepare(workspace.scope(true)?, write)?;
    let moving = rehome::plan(workspace, &args.names, &args.to, args.global, args.force)?;
    if moving.plan.is_empty() {
        shell.status("Finished", "all of that is there already");
        return Ok(ExitStatus::Done);
    }
    let verification = args.verify.run_whole(session, &moving.plan, "move it")?;
    session.carry_out(&moving.plan, write)?;
    let line = |RehomedSkill { old, new, folder }: &RehomedSkill| {
        format!(
            "/{old} -> {}{}",
            shell.show(folder),
            if old == new { String::new() } else { format!(", as /{new}") }
        )
    };
    shell.statuses(write.verb("Moved", "Move"), moving.skills.iter().map(line));
    shell.updates(write.verb("Updated", "Update"), &moving.moved.updated);
    shell.report_folded(&moving.moved.notes);
    session.note_findings(&moving.scope, &moving.plan, &[Rule::HidesBuiltin]);
    session.finish(
        project,
        &moving.plan,
        write,
        &format!("{} {}", moving.skills.len(), write.verb("moved", "to move")),
    );
    if let Some((plugin, marketplace)) = moving.to_install.filter(|_| write.writes()) {
        let folder = crate::syntax::quote::shell(&format!(
            "./{}",
            paths::slashed(&paths::relative(&marketplace, &workspace.cwd))
        ))
        .into_owned();
        shell.status("Next", format!("its skills load once it is installed: `claude plugin marketplace add {folder}`, then `claude plugin install {plugin}`"));
    }
    client::show(session, verification);
    Ok(ExitStatus::Done)
}
