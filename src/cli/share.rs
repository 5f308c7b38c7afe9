use super::session::{Session, WriteArgs};
use super::{AgentArgs, ExitStatus, several};
use crate::base::error::Result;
use crate::ops::share::{self, ShareRequest};
use crate::view::{Entry, View};
use crate::{check, ui};

/// Let other agents load a skill, by adding symlinks to the skill's folder
#[derive(clap::Args)]
#[command(mut_arg("given", |arg| arg.required(true).help("The agent to share the skill with, such as codex or kiro; repeat for more")), after_help = "\
Examples:
  skill share release --agent codex           Add a symlink in .agents/skills
  skill share release --agent cursor,gemini   Share with several agents
  skill share notes --agent claude            Add a symlink in .claude/skills")]
pub struct ShareArgs {
    /// The skills to share, by name or folder
    #[arg(value_name = "NAME", required_unless_present = "all")]
    names: Vec<String>,

    /// Share every skill here, except those that another tool manages
    #[arg(long, conflicts_with = "names")]
    all: bool,

    #[command(flatten)]
    agents: AgentArgs,

    /// Share a skill that only you should invoke, even with an agent that cannot stop its model
    /// from invoking the skill
    #[arg(long)]
    force: bool,

    /// Work on your personal skills in ~/.claude, not the project's
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

pub fn run(session: &Session, args: ShareArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let write = args.write;
    let agents = args.agents.agents();
    let scope = workspace.scope(args.global)?;
    session.prepare(scope, write)?;
    let view = View::here(workspace, scope);
    let named = args.names.iter().map(|name| view.find_skill(scope, name));
    let targets = if args.all {
        several::all(session, &view, scope)?
    } else {
        several::distinct(named.collect::<Result<_>>()?)
    };

    let request = ShareRequest { agents: &agents, copy: args.agents.copy, force: args.force };
    let (plan, shared) = share::plan(workspace, scope, &targets, &request)?;
    session.carry_out(&plan, write)?;
    ui::share::show(shell, &shared, write.tense());
    let notes = |target: &Entry| {
        check::notes_for_agents(scope, &plan, &workspace.tree.real(&target.path), &agents)
    };
    shell.report_folded(&Vec::from_iter(targets.iter().flat_map(notes)));
    session.finish(scope, &plan, write, &ui::share::outcome(&targets, &agents, &plan));
    Ok(ExitStatus::Done)
}
