use super::session::Session;
use super::{ExitStatus, Format};
use crate::base::error::Result;
use crate::ops::show;
use crate::ui;

/// Print the text that a skill or command sends to the model, and who can invoke it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill show deploy                What /deploy sends
  skill show deploy 'two words' x  What /deploy sends, given two arguments
  skill show deploy -- --force     An argument that looks like a flag")]
pub struct ShowArgs {
    /// The name of a skill or command, or the path of a skill
    name: String,

    /// The arguments, as you would type them after the slash command
    arguments: Vec<String>,

    /// Use this model's size limit for the skill listing (the list of skills that a model sees)
    /// [default: the model in your settings]
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,

    /// The output format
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
