//! The command line. Each subcommand has one file, which defines its flags, calls the operation and
//! prints the result.

mod agents;
mod check;
mod client;
mod completions;
mod extract;
mod hook;
mod list;
mod migrate;
mod new;
mod package;
mod rehome;
mod remove;
mod rename;
mod session;
mod several;
mod share;
mod show;
mod templates;
mod test;
mod undo;
mod upgrade;
mod wizard;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{Resettable, StyledStr};
use clap::{ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::agents::{AgentArgs, Agents};
use self::session::Session;
use crate::base::error::{Error, ExitStatus, Result};
use crate::base::program;
use crate::ui;
use crate::ui::{Format, Shell, Verbosity};
use crate::view::Workspace;

/// Create, migrate and grow Agent Skills
#[derive(Parser)]
#[command(name = "skill", version, max_term_width = 100, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", value_hint = clap::ValueHint::DirPath, global = true, help_heading = COMMON, display_order = LAST)]
    directory: Option<PathBuf>,

    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value = "auto", global = true, help_heading = COMMON, display_order = LAST + 1)]
    color: ColorChoice,

    /// Print only warnings and errors
    #[arg(short, long, global = true, conflicts_with = "verbose", help_heading = COMMON, display_order = LAST + 2)]
    quiet: bool,

    /// Print long lists in full, instead of shortening them
    #[arg(short, long, global = true, help_heading = COMMON, display_order = LAST + 3)]
    verbose: bool,
}

const COMMON: &str = "Common options";
/// A high `display_order`, so that `--help` lists the common options after a command's own options.
const LAST: usize = 100;

const EXAMPLES: &str = "\
Examples:
  skill new                        Write a skill, with a wizard
  skill migrate --dry-run          Preview migrating .claude/commands
  skill upgrade deploy --level 2   Add a references/ folder to a skill";

#[derive(Subcommand)]
enum Command {
    New(Box<new::NewArgs>),
    Templates(templates::TemplatesArgs),
    Extract(extract::ExtractArgs),
    Migrate(migrate::MigrateArgs),
    Upgrade(upgrade::UpgradeArgs),
    Check(check::CheckArgs),
    Test(test::TestArgs),
    Rename(rename::RenameArgs),
    Move(rehome::MoveArgs),
    Remove(remove::RemoveArgs),
    List(list::ListArgs),
    Show(show::ShowArgs),
    Share(share::ShareArgs),
    Package(package::PackageArgs),
    Undo(undo::UndoArgs),
    Completions(completions::CompletionsArgs),
}

/// Parses an argument such as `OLD=NEW`.
fn pair(argument: &str) -> Result<(String, String), &'static str> {
    let (left, right) = argument
        .split_once('=')
        .filter(|(left, _)| !left.is_empty())
        .ok_or("expected a name, then `=`, then a value")?;
    Ok((left.to_owned(), right.to_owned()))
}

/// Returns the clap definition, with `skill` in the help texts replaced by the name that the user
/// ran the program with.
fn definition() -> clap::Command {
    fn named(command: clap::Command) -> clap::Command {
        let reworded = |text: Option<&StyledStr>| text.map(|text| program::hint(&text.to_string()));
        let hint = |text: Option<&StyledStr>| Resettable::from(reworded(text).map(StyledStr::from));
        let (about, examples) =
            (hint(command.get_about()), reworded(command.get_after_help()).map(fit_examples));
        let command = command.about(about).after_help(Resettable::from(examples)).mut_args(|arg| {
            let help = hint(arg.get_help());
            arg.help(help)
        });
        command.mut_subcommands(named)
    }
    named(Cli::command()).bin_name(program::name())
}

/// Keeps the examples in `--help` within 80 columns when the program has a long name. If any
/// example is too wide, every explanation moves to a `#` comment line above its command.
fn fit_examples(examples: String) -> StyledStr {
    let stacked = |line: &str| match line.trim_start().split_once("  ") {
        Some((command, explanation)) => format!("  # {}\n  {command}", explanation.trim_start()),
        None => line.to_owned(),
    };
    let fits = examples
        .lines()
        .filter(|line| line.starts_with("  "))
        .all(|line| line.chars().count() <= 80);
    if fits {
        examples.into()
    } else {
        examples.lines().map(stacked).collect::<Vec<_>>().join("\n").into()
    }
}

pub fn main() -> ExitCode {
    crate::base::platform::grow_heap_in_large_steps();
    let is_hook = std::env::args_os().any(|argument| argument == "--hook");
    program::detect_name(is_hook || std::io::stderr().is_terminal());
    // Parse with clap's unmodified definition first, because `definition()` is slow: it rewrites
    // every help text with the program's name. That name is only needed to print help or a usage
    // error.
    let matches = Cli::command().try_get_matches().or_else(|_| definition().try_get_matches());
    let matches = match matches {
        Ok(matches) => matches,
        // In a hook, exit with 1 instead of clap's 2. Claude Code would report status 2 to the
        // model as a problem with the edit.
        Err(error) if is_hook && error.use_stderr() => {
            _ = error.print();
            return ExitCode::from(1);
        }
        Err(error) => error.exit(),
    };
    // Retry if another `skill` process changed the files while this process was planning. The loop
    // cannot run for ever, because each retry means that one competing process has finished.
    loop {
        if let Some(code) =
            attempt(Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()))
        {
            ui::progress::stop();
            return code;
        }
    }
}

/// Runs the command once. Returns `None` if the command must be retried, because another `skill`
/// process changed the files while this process was planning.
fn attempt(cli: Cli) -> Option<ExitCode> {
    set_color(cli.color);
    let verbosity = match (cli.quiet, cli.verbose) {
        (true, _) => Verbosity::Quiet,
        (_, true) => Verbosity::Verbose,
        _ => Verbosity::Normal,
    };
    if !cli.quiet {
        ui::progress::start();
    }
    match Workspace::find(cli.directory.as_deref()) {
        Ok(mut workspace) => {
            workspace.read_journal = Some(crate::apply::migrated_text);
            let session = Session {
                shell: Shell { verbosity, workspace: Some(&workspace) },
                workspace: &workspace,
                head: Default::default(),
                has_warned_of_recovery: Default::default(),
            };
            let code = exit_code(&session.shell, run(&session, cli.command));
            if code.is_some() {
                skip_drop(workspace.clone());
            }
            code
        }
        Err(error) => exit_code(&Shell { verbosity, workspace: None }, Err(error)),
    }
}

/// Leaks `result` on purpose. The process is about to exit, and freeing a large value would only
/// slow the exit down.
fn skip_drop<T>(result: T) {
    std::mem::forget(result);
}

fn run(session: &Session, command: Command) -> Result<ExitStatus> {
    match command {
        Command::New(args) => new::run(session, *args),
        Command::Templates(args) => templates::run(session, args),
        Command::Extract(args) => extract::run(session, args),
        Command::Migrate(args) => migrate::run(session, args),
        Command::Upgrade(args) => upgrade::run(session, args),
        Command::Rename(args) => rename::run(session, args),
        Command::Move(args) => rehome::run(session, args),
        Command::Remove(args) => remove::run(session, args),
        Command::List(args) => list::run(session, args),
        Command::Show(args) => show::run(session, args),
        Command::Check(args) => check::run(session, args),
        Command::Test(args) => test::run(session, args),
        Command::Package(args) => package::run(session, args),
        Command::Share(args) => share::run(session, args),
        Command::Undo(args) => undo::run(session, args),
        Command::Completions(args) => completions::run(session, args),
    }
}

fn set_color(choice: ColorChoice) {
    if choice != ColorChoice::Auto {
        let is_on = choice == ColorChoice::Always;
        (if is_on { anstream::ColorChoice::Always } else { anstream::ColorChoice::Never })
            .write_global();
        dialoguer::console::set_colors_enabled_stderr(is_on);
    }
}

fn exit_code(shell: &Shell, result: Result<ExitStatus>) -> Option<ExitCode> {
    let result = result.and_then(|outcome| shell.check_stdout().map(|()| outcome));
    if let Err(Error::Refused(diagnostic) | Error::Failed(diagnostic)) = &result {
        shell.report(diagnostic);
    }
    Some(ExitCode::from(match result {
        Ok(ExitStatus::Done) => 0,
        Ok(ExitStatus::NeedsUser) | Err(Error::Refused(_)) => 1,
        Err(Error::Failed(_)) => 2,
        Err(Error::Interrupted) => 130,
        Err(Error::Overtaken) => return None,
    }))
}
