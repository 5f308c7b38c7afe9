use super::client::ClientArgs;
use super::session::Session;
use super::{ExitStatus, Format};
use crate::base::diagnostic::{Diagnostic, count};
use crate::base::error::{Error, Result};
use crate::base::program;
use crate::client::live;
use crate::client::test::{Suite, Verdict};
use crate::ui::prompt;
use crate::ui::test::Reporter;

/// Have your own Claude Code prove that each skill works; it needs no account
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill test                  Every skill and command of this project
  skill test deploy           Just this one
  skill test release --live   Whether a real model picks it for its evals/")]
pub struct TestArgs {
    /// The skills and commands to test [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// Send the prompts in evals/ to a real model, with your own account
    #[arg(long)]
    live: bool,

    /// With --live: how often to send each prompt
    #[arg(long, value_name = "N", default_value_t = 3, requires = "live", value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,

    /// With --live: do not ask first
    #[arg(short, long)]
    yes: bool,

    #[command(flatten)]
    client: ClientArgs,

    /// Test the personal scope
    #[arg(short, long)]
    global: bool,

    /// How to report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(session: &Session, args: TestArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let suite = Suite::new(workspace, workspace.scope(args.global)?, &args.names)?;
    if args.live {
        return run_live(session, &suite, &args);
    }
    if suite.pages.is_empty() {
        let help = program::hint("`skill list` shows what there is, and `skill check` why something does not load");
        shell.report(&Diagnostic::warning("there is no skill or command to test here").help(help));
    }
    let mut reporter = Reporter::new(shell, suite.pages.len(), args.format == Format::Json);
    let (version, results) =
        suite.run(&args.client.find(session)?, |version, result| reporter.test(version, result))?;
    reporter.finish_tests(&version, &results);
    Ok(if results.iter().any(|it| matches!(it.verdict, Verdict::Failed(_))) {
        ExitStatus::NeedsUser
    } else {
        ExitStatus::Done
    })
}

fn run_live(session: &Session, suite: &Suite, args: &TestArgs) -> Result<ExitStatus> {
    let (shell, mut trials) = (&session.shell, live::trials(suite, args.runs.into())?);
    if trials.is_empty() {
        let help = r#"write `evals/triggers.json` in a skill: `[{"query": "…", "should_trigger": true}]`"#;
        return Err(Error::refused(Diagnostic::error("there are no prompts to try").help(help)));
    }
    let (client, requests) = (args.client.find(session)?, count(trials.len() * usize::from(args.runs), "request"));
    let cost = format!("this makes {requests} to the model, with your own account");
    if !args.yes && !shell.is_interactive() {
        return Err(Error::usage(cost).help("to go ahead, add `--yes`"));
    }
    shell.report(&Diagnostic::info(cost));
    if !args.yes && !prompt::confirm("Go ahead?", false)? {
        return Ok(ExitStatus::NeedsUser);
    }
    let mut reporter = Reporter::new(shell, trials.len(), args.format == Format::Json);
    let version = live::run(&client, suite, &mut trials, |version, trial| reporter.trial(version, trial))?;
    reporter.finish_trials(&version, &trials);
    Ok(if trials.iter().all(live::Trial::has_passed) { ExitStatus::Done } else { ExitStatus::NeedsUser })
}
