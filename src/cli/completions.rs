use clap::Arg;
use clap::builder::PossibleValuesParser;

use super::ExitStatus;
use super::session::Session;
use crate::base::error::Result;
use crate::base::program;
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
    let mut command = super::definition()
        .mut_subcommand("check", |it| it.mut_arg("explain", rules).mut_arg("allow", rules));
    // The library's script for bash completes no subcommand if the program's name has a hyphen.
    let mock_server = program::bare_name().replace('-', "_");
    clap_complete::generate(args.shell, &mut command, &mock_server, &mut script);
    session
        .shell
        .print(&String::from_utf8_lossy(&script).replace(&mock_server, program::bare_name()));
    Ok(ExitStatus::Done)
}
