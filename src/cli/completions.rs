use clap::CommandFactory;

use super::session::Session;
use super::{Cli, Outcome};
use crate::error::Result;

/// Print the script that lets a shell complete commands and flags
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill completions bash   Print it, to save where your shell looks
  skill completions zsh    The same, for zsh")]
pub struct Args {
    /// The shell to complete for
    shell: clap_complete::Shell,
}

pub fn run(session: &Session, args: Args) -> Result<Outcome> {
    let mut script = vec![];
    clap_complete::generate(args.shell, &mut Cli::command(), "skill", &mut script);
    session.shell.print(&String::from_utf8_lossy(&script));
    Ok(Outcome::Done)
}
