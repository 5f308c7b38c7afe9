use std::path::PathBuf;

use super::session::{Session, WriteArgs};
use super::{Agents, ExitStatus};
use crate::base::error::Result;
use crate::check;
use crate::check::{CheckOptions, Fixing, Profile, Rule};
use crate::plan::HoldKind;
use crate::ui::findings;

/// Say why a skill will not load, fire or run, and fix it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill check                         Check the whole repository
  skill check release                 Check one skill or command
  skill check skills/ --strict        Check a folder, and fail on warnings too
  skill check --strict --since main   Fail only on what this branch adds
  skill check --fix                   Apply the fixes that keep behaviour
  skill check --fix --unsafe --diff   See the others as well
  skill check --explain cut-value     Read about a rule")]
pub struct CheckArgs {
    /// Projects, plugins, folders of skills, skills or commands, by path or name [default: the whole repository]
    #[arg(value_name = "PATH|NAME")]
    paths: Vec<PathBuf>,

    /// Whose rules apply: Claude Code's, the Agent Skills standard's, or those for upload to claude.ai
    #[arg(long, value_enum, default_value_t)]
    profile: Profile,

    #[command(flatten)]
    agents: Agents,

    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,

    /// Report only the findings that this git revision did not have
    #[arg(long, value_name = "REF", conflicts_with_all = ["fix", "diff", "hook"])]
    since: Option<String>,

    /// Also show advice: what is true, but breaks nothing
    #[arg(long)]
    advice: bool,

    /// Silence a rule
    #[arg(long, value_name = "RULE", value_parser = Rule::named, value_delimiter = ',')]
    allow: Vec<Rule>,

    /// Succeed where there is no skill or command to check
    #[arg(long)]
    allow_empty: bool,

    /// Apply the fixes that keep behaviour
    #[arg(long)]
    fix: bool,

    /// With --fix: also apply those that change it
    #[arg(long = "unsafe", requires = "fix")]
    is_unsafe: bool,

    /// Explain a lint rule, or the code of a held command
    #[arg(long, value_name = "CODE", value_parser = explanation, conflicts_with_all = ["paths", "fix"])]
    explain: Option<String>,

    /// Run as Claude Code's PostToolUse hook: tell the model of the skill that it edited
    #[arg(long, conflicts_with_all = ["paths", "fix", "explain", "format", "global", "diff", "strict"])]
    hook: bool,

    /// How to report
    #[arg(long, value_enum, default_value_t, conflicts_with = "diff")]
    format: CheckFormat,

    /// Work on the personal scope
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum CheckFormat {
    #[default]
    Human,
    Json,
    Sarif,
    Github,
}

pub fn run(session: &Session, args: CheckArgs) -> Result<ExitStatus> {
    let (Session { workspace, shell, .. }, write) = (session, args.write);
    if let Some(explanation) = args.explain {
        shell.print(&explanation);
        return Ok(ExitStatus::Done);
    }
    let fixing = match (args.fix || write.diff, args.is_unsafe) {
        (false, _) => Fixing::None,
        (true, false) => Fixing::Safe,
        (true, true) => Fixing::All,
    };
    let options = CheckOptions {
        paths: args.paths,
        global: args.global,
        profile: args.profile,
        agents: args.agents.list(),
        advice: args.advice,
        allow: args.allow,
        fixing,
        since: args.since,
        allows_empty: args.allow_empty,
        ..CheckOptions::default()
    };
    if args.hook {
        return super::hook::run(session, options);
    }
    let scope = options.scope(workspace)?;
    session.prepare(scope, WriteArgs { dry_run: write.dry_run || !args.fix, ..write })?;
    let report = check::run(workspace, scope, &options)?;

    session.carry_out(&report.plan, write)?;
    match args.format {
        CheckFormat::Human => {
            findings::show_fixed(shell, &report.fixed, write.writes());
            shell.updates(write.verb("Updated", "Update"), &report.updated);
            findings::show(shell, &report.findings);
            findings::offer_fixes(shell, &report.findings);
        }
        CheckFormat::Json => findings::print_json(shell, &report),
        CheckFormat::Sarif => findings::print_sarif(shell, &report.findings),
        CheckFormat::Github => findings::print_github(shell, &report.findings),
    }
    let since = options.since.iter().map(|revision| format!(" since {revision}"));
    session.finish(
        scope,
        &report.plan,
        write,
        &(findings::tally(&report) + &String::from_iter(since)),
    );

    let fails = report.fails(args.strict, write.writes());
    super::skip_drop(report);
    Ok(if fails { ExitStatus::NeedsUser } else { ExitStatus::Done })
}

/// A few codes are both a lint rule's and a hold's.
fn explanation(code: &str) -> Result<String, String> {
    let hold = HoldKind::ALL
        .iter()
        .find(|kind| kind.code() == code)
        .map(|kind| format!("As a hold: {}", kind.explanation()));
    let texts = match (Rule::named(code), hold) {
        (Err(error), None) => return Err(error),
        (rule, hold) => Vec::from_iter(
            rule.map(|rule| format!("{}\n\n{}", rule.explanation(), rule.example().trim_end()))
                .into_iter()
                .chain(hold),
        ),
    };
    Ok(format!("{code}\n\n{}", texts.join("\n\n")))
}
