use super::session::Session;
use super::{ExitStatus, Format};
use crate::base::error::Result;
use crate::ops::show;
use crate::ui;

/// Print what the model is sent for a skill or command, and why it fires or not
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill show deploy                What /deploy sends
  skill show deploy 'two words' x  The same, with arguments
  skill show deploy -- --force     An argument that looks like a flag")]
pub struct ShowArgs {
    /// The slash name, or the path of a skill
    name: String,

    /// What is typed after the name
    arguments: Vec<String>,

    /// Size the model's listing for this model [default: the one in the settings]
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,

    /// How to report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(session: &Session, args: ShowArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let scope = workspace.scope(workspace.project.is_none())?;
    let shown = show::run(workspace, scope, &args.name, &args.arguments, args.model.as_deref())?;
    match args.format {
        Format::Human => ui::show::print(shell, &shown),
        Format::Json => ui::show::print_json(shell, &shown),
    }
    Ok(ExitStatus::Done)
}
