use clap::builder::PossibleValuesParser;
use clap::{Arg, CommandFactory};

use super::session::Session;
use super::{Cli, ExitStatus};
use crate::base::error::Result;
use crate::check::Rule;

/// Print the script that lets a shell complete commands and flags
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill completions bash   Print it, to save where your shell looks
  skill completions zsh    The same, for zsh")]
pub struct CompletionsArgs {
    /// The shell to complete for
    shell: clap_complete::Shell,
}

pub fn run(session: &Session, args: CompletionsArgs) -> Result<ExitStatus> {
    let mut script = vec![];
    // The help would drown in all these names, so only completion is given them.
    let rules = |arg: Arg| arg.value_parser(PossibleValuesParser::new(Rule::all().map(Rule::name)));
    let mut command = Cli::command().mut_subcommand("check", |it| it.mut_arg("explain", rules).mut_arg("allow", rules));
    clap_complete::generate(args.shell, &mut command, "skill", &mut script);
    session.shell.print(&String::from_utf8_lossy(&script));
    Ok(ExitStatus::Done)
}
