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
  skill completions bash   Print the script, to save in a completions folder
  skill completions zsh    Print the script for zsh")]
pub struct CompletionsArgs {
    /// The shell to print the completion script for
    shell: clap_complete::Shell,
}

pub fn run(session: &Session, args: CompletionsArgs) -> Result<ExitStatus> {
    let mut script = vec![];
    // Add the lint rule names as possible values only here. In the normal command definition, the
    // long list of names would clutter `--help`.
    let rules = |arg: Arg| arg.value_parser(PossibleValuesParser::new(Rule::all().map(Rule::name)));
    let mut command = super::definition()
        .mut_subcommand("check", |check| check.mut_arg("explain", rules).mut_arg("allow", rules));
    // clap_complete's bash script cannot complete subcommands if the program name has a hyphen. So
    // generate the script with underscores in the name, then put the real name back.
    let name_without_hyphens = program::bare_name().replace('-', "_");
    clap_complete::generate(args.shell, &mut command, &name_without_hyphens, &mut script);
    session.shell.print(
        &String::from_utf8_lossy(&script).replace(&name_without_hyphens, program::bare_name()),
    );
    Ok(ExitStatus::Done)
}
