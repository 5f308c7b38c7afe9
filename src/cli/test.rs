use super::client::ClientArgs;
use super::session::Session;
use super::{ExitStatus, Format};
use crate::base::diagnostic::{Diagnostic, count};
use crate::base::error::{Error, Result};
use crate::base::program;
use crate::client::guard::{self, Endpoint};
use crate::client::live;
use crate::client::suite::{Coverage, Group};
use crate::client::test::{self, TestResult, Verdict};
use crate::ui::prompt;
use crate::ui::test::Reporter;

/// Test that each skill works in your installed Claude Code; no account is needed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill test                  Every skill and command in the repository
  skill test deploy           Only the deploy skill
  skill test release --live   Whether sample requests trigger the skill")]
pub struct TestArgs {
    /// The skills and commands to test [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// Send each skill's sample requests (in evals/) to a real model, using your own account
    #[arg(long)]
    live: bool,

    /// With --live: how many times to send each sample request
    #[arg(long, value_name = "N", default_value_t = 3, requires = "live", value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,

    /// With --live: do not ask for confirmation
    #[arg(short, long)]
    yes: bool,

    #[command(flatten)]
    client: ClientArgs,

    /// Test your personal skills and commands
    #[arg(short, long)]
    global: bool,

    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(session: &Session, args: TestArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let coverage = Coverage::new(workspace, workspace.scope(args.global)?, &args.names)?;
    let groups = coverage.groups();
    if args.live {
        return run_live(session, &groups, &args);
    }
    let unloaded = coverage.other_failures(&groups);
    let total = unloaded.len() + groups.iter().map(|group| group.tested.len()).sum::<usize>();
    let mut reporter = Reporter::new(shell, total, args.format);
    let mut results = vec![];
    let mut report = |version: &str, result: TestResult| {
        reporter.test(version, &result);
        results.push(result);
    };
    if !groups.is_empty() {
        test::run(&args.client.find(session)?, &groups, &mut report)?;
    }
    unloaded.into_iter().for_each(|error| report("", TestResult::unloaded(error, workspace)));
    if coverage.loose_skills > 0 {
        let note = Diagnostic::info(format!(
            "did not test {} outside any project or plugin: Claude Code does not load such skills",
            count(coverage.loose_skills, "skill")
        ));
        shell.report(&note);
    }
    if results.iter().all(|result| matches!(result.verdict, Verdict::Ignored(_))) {
        let help = program::hint(
            "run `skill list` to see what loads, and `skill check` to see why something does not \
             load",
        );
        shell.report(&Diagnostic::error("nothing was tested").help(help));
    }
    Ok(if reporter.finish_tests(&results) { ExitStatus::Done } else { ExitStatus::NeedsUser })
}

fn run_live(session: &Session, groups: &[Group], args: &TestArgs) -> Result<ExitStatus> {
    let shell = &session.shell;
    let mut runs = vec![];
    for group in groups {
        let trials = live::trials(group, args.runs.into())?;
        if !trials.is_empty() {
            guard::check(session.workspace, &group.view.workspace.start, Endpoint::Live)?;
            runs.push((group, trials));
        }
    }
    let total: usize = runs.iter().map(|(_, trials)| trials.len()).sum();
    if total == 0 {
        let help =
            r#"write `evals/triggers.json` in a skill: `[{"query": "…", "should_trigger": true}]`"#;
        return Err(Error::refused(
            Diagnostic::error("there are no sample requests to send to the model").help(help),
        ));
    }
    let client = args.client.find(session)?;
    let requests = count(total * usize::from(args.runs), "request");
    let cost = format!("`--live` makes {requests} to the model, with your own account");
    if !args.yes && !shell.is_interactive() {
        return Err(Error::usage(cost).help("to go ahead, add `--yes`"));
    }
    shell.report(&Diagnostic::info(cost));
    if !args.yes && !prompt::confirm("Go ahead?", false)? {
        return Ok(ExitStatus::NeedsUser);
    }
    let mut reporter = Reporter::new(shell, total, args.format);
    for (group, trials) in &mut runs {
        live::run(&client, group, trials, |version, trial| reporter.trial(version, trial))?;
    }
    let trials = Vec::from_iter(runs.into_iter().flat_map(|(_, trials)| trials));
    Ok(if reporter.finish_trials(&trials) { ExitStatus::Done } else { ExitStatus::NeedsUser })
}
