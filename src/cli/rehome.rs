use super::ExitStatus;
use super::client::{self, VerifyArgs};
use super::session::{Session, WriteArgs};
use crate::base::error::Result;
use crate::base::paths;
use crate::check::Rule;
use crate::ops::rehome::{self, Destination, RehomedSkill};

/// Move skills to the project, to your personal skills in ~/.claude, or to a plugin
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill move standup --to project          Give a personal skill to the team
  skill move release --to personal         Use the skill in all your projects
  skill move release --to plugins/team     Make the skill part of a plugin")]
pub struct MoveArgs {
    /// The skills, by name or path
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,

    /// Where to move the skills: project, personal, or a plugin's folder (created if missing)
    #[arg(long, value_name = "PLACE", value_parser = destination)]
    to: Destination,

    /// Move a skill even if that changes behaviour, or if another tool manages the skill; never
    /// overwrites files
    #[arg(long)]
    force: bool,

    /// Look for the named skills among your personal skills in ~/.claude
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
        "" | "global" | "user" | "home" => Err(
            "use `project` or `personal`; if you mean a plugin folder with this name, start the path with `./`",
        ),
        folder => Ok(Destination::Plugin(folder.into())),
    }
}

pub fn run(session: &Session, args: MoveArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let write = args.write;
    let project = workspace.scope(false)?;
    session.prepare(project, write)?;
    session.prepare(workspace.scope(true)?, write)?;
    let moving = rehome::plan(workspace, &args.names, &args.to, args.global, args.force)?;
    if moving.plan.is_empty() {
        shell.status("Finished", "nothing to move: the skills are already at the destination");
        return Ok(ExitStatus::Done);
    }
    let verification = args.verify.run_whole(session, &moving.plan, "move the skill")?;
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
        shell.status("Next", format!("install the plugin to load its skills: `claude plugin marketplace add {folder}`, then `claude plugin install {plugin}`"));
    }
    client::show(session, verification);
    Ok(ExitStatus::Done)
}
