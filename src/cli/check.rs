use std::path::PathBuf;

use super::session::{Session, WriteArgs};
use super::{Agents, ExitStatus};
use crate::base::error::Result;
use crate::check;
use crate::check::{CheckOptions, Fixing, Profile, Rule};
use crate::plan::HoldKind;
use crate::ui::findings;

/// Find out why a skill will not load, trigger or run, and fix it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill check                         Check the whole repository
  skill check release                 Check one skill or command
  skill check skills/ --strict        Check a folder, and fail on warnings too
  skill check --strict --since main   Fail only on this branch's new findings
  skill check --fix                   Apply fixes that change no behaviour
  skill check --fix --unsafe --diff   Preview all fixes, even unsafe ones
  skill check --explain cut-value     Read about a lint rule")]
pub struct CheckArgs {
    /// Projects, plugins, folders of skills, skills or commands, by path or name [default: the
    /// whole repository]
    #[arg(value_name = "PATH|NAME")]
    paths: Vec<PathBuf>,

    /// Which lint rules to use: for Claude Code, the Agent Skills standard, or upload to claude.ai
    #[arg(long, value_enum, default_value_t)]
    profile: Profile,

    #[command(flatten)]
    agents: Agents,

    /// Exit with status 1 on warnings as well as errors
    #[arg(long)]
    strict: bool,

    /// Report only the findings that are new since this git revision
    #[arg(long, value_name = "REF", conflicts_with_all = ["fix", "diff", "hook"])]
    since: Option<String>,

    /// Also show advice: suggestions about things that are not broken
    #[arg(long)]
    advice: bool,

    /// Turn off a lint rule
    #[arg(long, value_name = "RULE", value_parser = Rule::named, value_delimiter = ',')]
    allow: Vec<Rule>,

    /// Succeed even if there is no skill or command to check
    #[arg(long)]
    allow_empty: bool,

    /// Apply the fixes that do not change how a skill behaves
    #[arg(long)]
    fix: bool,

    /// With --fix: also apply the fixes that change how a skill behaves
    #[arg(long = "unsafe", requires = "fix")]
    is_unsafe: bool,

    /// Explain a lint rule, or a hold code: the reason why `skill migrate` left a command
    /// unmigrated
    #[arg(long, value_name = "CODE", value_parser = explanation, conflicts_with_all = ["paths", "fix"])]
    explain: Option<String>,

    /// Run as a Claude Code PostToolUse hook: check the skill that the model just edited
    #[arg(long, conflicts_with_all = ["paths", "fix", "explain", "format", "global", "diff", "strict"])]
    hook: bool,

    /// The output format
    #[arg(long, value_enum, default_value_t, conflicts_with = "diff")]
    format: CheckFormat,

    /// Work on your personal skills in ~/.claude, not the project's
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
    let Session { workspace, shell, .. } = session;
    let write = args.write;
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
            findings::show_fixed(shell, &report.fixed, write.tense());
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

/// Returns the text for `--explain CODE`. A code can belong to a lint rule, to a reason why
/// `skill migrate` leaves a command unmigrated, or to both. If it belongs to both, both are
/// explained.
fn explanation(code: &str) -> Result<String, String> {
    let hold = HoldKind::ALL.iter().find(|kind| kind.code() == code).map(|kind| {
        format!("As a reason to hold a command (leave it unmigrated): {}", kind.explanation())
    });
    let mut texts = vec![];
    match Rule::named(code) {
        Ok(rule) => texts.push(format!("{}\n\n{}", rule.explanation(), rule.example().trim_end())),
        Err(error) if hold.is_none() => return Err(error),
        Err(_) => {}
    }
    texts.extend(hold);
    Ok(format!("{code}\n\n{}", texts.join("\n\n")))
}
