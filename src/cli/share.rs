use super::session::{Session, WriteArgs};
use super::{AgentArgs, Outcome};
use crate::base::diagnostic::{Diagnostic, listed};
use crate::base::error::{Error, Result};
use crate::check;
use crate::files::Tree;
use crate::ops::share::{
    Shared, {self},
};
use crate::view::View;

/// Let other agents load a skill, through a link to its one real copy
#[derive(clap::Args)]
#[command(mut_arg("given", |arg| arg.required(true).help("The agent to share it with; repeat for more")), after_help = "\
Examples:
  skill share release --agent codex           Link it into .agents/skills
  skill share release --agent cursor,gemini   Several at once
  skill share notes --agent claude            Link it into .claude/skills")]
pub struct Args {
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

pub fn run(session: &Session, args: Args) -> Result<Outcome> {
    let (Session { workspace, shell, .. }, write, agents) = (session, args.write, args.agents.agents());
    let scope = workspace.scope(args.global)?;
    session.prepare(scope, write)?;
    let target = View::here(workspace, scope).find_skill(scope, &args.name)?;
    if target.scope.kind == crate::view::ScopeKind::Project && target.scope.base != scope.base {
        let help = format!("run this with `-C {}`", workspace.shell_word(&target.scope.base));
        return Err(Error::refused(
            Diagnostic::error(format!("`/{}` belongs to a project above this one", target.known_name())).help(help),
        ));
    }
    let (plan, shared) = share::plan(workspace, scope, &target.path, &agents, args.agents.copy, args.force)?;
    session.carry_out(&plan, write)?;
    show(session, &shared, args.agents.copy, write);
    shell.report_folded(&check::notes_for_agents(scope, &plan, &Tree::DISK.real(&target.path), &agents));
    let already = if plan.is_empty() { " already" } else { "" };
    session.finish(
        scope,
        &plan,
        write,
        &format!("/{} is for {}{already}", target.known_name(), listed(agents.iter().map(ToString::to_string))),
    );
    Ok(Outcome::Done)
}

pub fn show(session: &Session, shared: &Shared, is_copy: bool, write: WriteArgs) {
    let verb = if is_copy { write.verb("Copied", "Copy") } else { write.verb("Linked", "Link") };
    session.shell.statuses(verb, shared.places.iter().map(|place| session.workspace.show(place)));
    session.shell.updates(write.verb("Updated", "Update"), &shared.updated);
}
