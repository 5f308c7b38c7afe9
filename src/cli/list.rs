use super::session::Session;
use super::{Agents, ExitStatus, Format};
use crate::base::error::Result;
use crate::ops::list;
use crate::ui::listing;

/// Show every skill and command that loads here, and which ones override others
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill list                 What Claude Code loads when it starts here
  skill list --global        Only your personal skills and commands
  skill list --agent codex   What Codex loads
  skill list --format json   What Claude Code loads, as JSON")]
pub struct ListArgs {
    /// Show only your personal skills and commands
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    agents: Agents,

    /// Use this model's size limit for the skill listing (the list of skills that a model sees)
    /// [default: the model in your settings]
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,

    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(session: &Session, args: ListArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    [&workspace.project, &workspace.personal]
        .into_iter()
        .flatten()
        .for_each(|scope| session.warn_of_unfinished(scope));
    let agents = args.agents.list();
    let roster = list::run(workspace, &agents, args.global, args.model.as_deref());
    match args.format {
        Format::Human => listing::print_table(shell, &roster, &agents),
        Format::Json => listing::print_json(shell, &roster),
    }
    shell.report_folded(&roster.warnings);
    super::skip_drop(roster);
    Ok(ExitStatus::Done)
}
