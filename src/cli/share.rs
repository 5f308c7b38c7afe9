use super::session::{Session, WriteArgs};
use super::{AgentArgs, ExitStatus};
use crate::base::error::Result;
use crate::ops::share;
use crate::view::View;
use crate::{check, ui};

/// Let other agents load a skill, through a link to its one real copy
#[derive(clap::Args)]
#[command(mut_arg("given", |arg| arg.required(true).help("The agent to share it with; repeat for more")), after_help = "\
Examples:
  skill share release --agent codex           Link it into .agents/skills
  skill share release --agent cursor,gemini   Several at once
  skill share notes --agent claude            Link it into .claude/skills")]
pub struct ShareArgs {
    /// A skill, or its folder
    name: String,

    #[command(flatten)]
    agents: AgentArgs,

    /// Share a manual-only skill with an agent that has no switch for that
    #[arg(long)]
    force: bool,

    /// Work on the personal scope
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

pub fn run(session: &Session, args: ShareArgs) -> Result<ExitStatus> {
    let (Session { workspace, shell, .. }, write, agents) = (session, args.write, args.agents.agents());
    let scope = workspace.scope(args.global)?;
    session.prepare(scope, write)?;
    let target = View::here(workspace, scope).find_skill(scope, &args.name)?;

    let (plan, shared) = share::plan(workspace, scope, &target, &agents, args.agents.copy, args.force)?;
    session.carry_out(&plan, write)?;
    ui::share::show(shell, &shared, write.writes());
    shell.report_folded(&check::notes_for_agents(scope, &plan, &workspace.tree.real(&target.path), &agents));
    session.finish(scope, &plan, write, &ui::share::outcome(&target, &agents, &plan));
    Ok(ExitStatus::Done)
}
