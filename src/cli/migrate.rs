use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::client::{self, VerifyArgs};
use super::session::{Session, WriteArgs};
use super::{AgentArgs, ExitStatus};
use crate::agents::Agent;
use crate::base::diagnostic::{count, quoted_list};
use crate::base::error::Result;
use crate::ops::migrate;
use crate::ops::migrate::{MigrateOptions, Migration};
use crate::plan::{HoldKind, SKILL_BY_SKILL};
use crate::ui;
use crate::ui::migration::HoldWarnings;
use crate::ui::{Tense, prompt};
use crate::view::Scope;

/// Turn .claude/commands into skills that work the same
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("subject").multiple(true),
    mut_arg("given", |arg| arg.requires("from").help("With --from: the agent that will use the skills; repeat for more [default: claude]")),
    mut_arg("copy", |arg| arg.requires("from")),
    after_help = "\
Examples:
  skill migrate                            Migrate every command
  skill migrate --diff                     See every change first
  skill migrate deploy git:commit          Migrate these two
  skill migrate --rename audit=audit-old   Resolve a name collision
  skill migrate --accept skill-dir         Resolve every skill-dir warning
  skill migrate --merge                    Update skills from edited commands
  skill migrate --from cursor              Migrate Cursor's commands and rules
  skill migrate --check                    Fail if commands remain, for CI")]
pub struct MigrateArgs {
    /// The commands to migrate [default: all]
    #[arg(value_name = "NAME", group = "subject")]
    names: Vec<String>,

    /// Give a command a new name, and update the references to it
    #[arg(long, value_name = "OLD=NEW", value_parser = super::pair)]
    rename: Vec<(String, String)>,

    /// Give every command a name that the Agent Skills standard allows: /git:commit becomes
    /// /git-commit
    #[arg(long)]
    portable: bool,

    /// Fix frontmatter that Claude Code cannot parse, so that its ignored settings take effect
    #[arg(long)]
    repair: bool,

    /// If a command file was edited after its migration, merge those edits into its skill
    #[arg(long, conflicts_with = "from")]
    merge: bool,

    /// Create the skills, but keep the command files too
    #[arg(long)]
    keep: bool,

    /// Migrate the commands that NAME or --accept selects, even if a warning says that their
    /// behaviour will change; never overwrites files
    #[arg(long, requires = "subject")]
    force: bool,

    /// Apply the recommended fix to every command that is held (left unmigrated) with this CODE, as
    /// in warning[CODE]; repeat for more
    #[arg(long, value_name = "CODE", group = "subject", value_parser = hold_codes(), value_delimiter = ',', hide_possible_values = true)]
    accept: Vec<HoldKind>,

    /// Migrate another agent's commands and rules instead of Claude Code's, and keep the original
    /// files
    #[arg(long, value_name = "AGENT", value_parser = agents_with_formats(), conflicts_with = "repair")]
    from: Option<Agent>,

    #[command(flatten)]
    agents: AgentArgs,

    /// Migrate every project and plugin in the repository
    #[arg(long, conflicts_with = "global")]
    workspace: bool,

    /// Work on your personal skills in ~/.claude, not the project's
    #[arg(short, long)]
    global: bool,

    /// Write nothing, and exit with status 1 if any command could still be migrated
    #[arg(long)]
    check: bool,

    /// The output format; markdown is for a pull request description
    #[arg(long, value_enum, default_value_t, conflicts_with = "diff")]
    format: MigrateFormat,

    #[command(flatten)]
    verify: VerifyArgs,

    #[command(flatten)]
    write: WriteArgs,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum MigrateFormat {
    #[default]
    Human,
    Json,
    Markdown,
}

impl MigrateArgs {
    fn options(&self, write: WriteArgs) -> MigrateOptions {
        MigrateOptions {
            names: self.names.clone(),
            renames: self.rename.iter().cloned().collect(),
            repair: self.repair,
            merge: self.merge,
            shares_skills_folder: false,
            keep: self.keep,
            force: self.force,
            accepted: self.accept.iter().copied().collect(),
            decisions: Default::default(),
            held: Default::default(),
            preview: WriteArgs { yes: false, ..write }.flags(),
            portable: self.portable,
            workspace: self.workspace,
            from: self.from,
            agents: self.agents.agents(),
            copy: self.agents.copy,
        }
    }
}

pub fn run(session: &Session, args: MigrateArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let scope = workspace.scope(args.global)?;
    let write = WriteArgs { dry_run: args.write.dry_run || args.check, ..args.write };
    let mut options = args.options(write);
    session.prepare(scope, write)?;
    let mut migration = migrate::plan(workspace, scope, &options)?;

    let asks = session.asks(write) && write.writes() && args.format == MigrateFormat::Human;
    if asks {
        let mut questions = ui::holds::Questions::default();
        migration =
            migrate::revise(workspace, scope, &mut options, migration, |planned, options| {
                Ok(questions.ask(shell, planned, options)?
                    || ask_to_share_folder(planned, options)?)
            })?;
    }
    // With `--verify`, a command that Claude Code would run differently as a skill is held.
    let mut verification = None;
    let migration =
        migrate::revise(workspace, scope, &mut options, migration, |planned, options| {
            verification = args.verify.run(session, &planned.plan)?;
            let Some(failed) = verification.take_if(|result| !result.holds.is_empty()) else {
                return Ok(false);
            };
            options.hold(planned, failed.holds).map(|()| true)
        })?;
    let shows_preview = asks && !migration.plan.is_empty();
    if shows_preview {
        ui::migration::show(shell, &migration, Tense::Planned, HoldWarnings::Omit);
        if !prompt::confirm("Go ahead?", true)? {
            shell.status("Finished", "nothing was written");
            return Ok(ExitStatus::NeedsUser);
        }
    }
    session.carry_out(&migration.plan, write)?;

    match args.format {
        MigrateFormat::Json => ui::migration::print_json(shell, &migration, write.tense()),
        MigrateFormat::Markdown => ui::pull_request::print(shell, &migration),
        MigrateFormat::Human => {
            if shows_preview {
                // The preview already showed everything except the held commands.
                shell.report_all(&ui::holds::warnings(shell, &migration));
            } else {
                ui::migration::show(shell, &migration, write.tense(), HoldWarnings::Show);
            }
            show_summary(session, scope, &options, &migration, write);
        }
    }
    client::show(session, verification);
    let needs_user = migration.needs_user(args.check);
    super::skip_drop(migration);
    Ok(if needs_user { ExitStatus::NeedsUser } else { ExitStatus::Done })
}

/// If git ignores the skills folder, asks whether to un-ignore all of it. Returns whether the answer
/// changed the options.
fn ask_to_share_folder(migration: &Migration, options: &mut MigrateOptions) -> Result<bool> {
    let is_shared_one_by_one = migration.notes.iter().any(|note| note.code == Some(SKILL_BY_SKILL));
    if options.shares_skills_folder || !is_shared_one_by_one {
        return Ok(false);
    }
    let question =
        "Git ignores the skills folder. Un-ignore the whole folder, not just the new skills?";
    options.shares_skills_folder = prompt::confirm(question, true)?;
    Ok(options.shares_skills_folder)
}

/// Prints the "Finished" line, and suggests `skill upgrade --describe` if descriptions are weak.
fn show_summary(
    session: &Session,
    scope: &Scope,
    options: &MigrateOptions,
    migration: &Migration,
    write: WriteArgs,
) {
    let tally = if migration.items.is_empty() && !options.names.is_empty() {
        format!("{} migrated already", quoted_list(&options.names))
    } else {
        ui::migration::tally(migration, write.tense())
    };
    session.finish(scope, &migration.plan, write, &tally);
    if write.writes() && migration.weak_descriptions > 0 {
        let skills = count(migration.weak_descriptions, "skill");
        let command = session.workspace.command(scope, &["upgrade", "--describe"]);
        session.shell.status(
            "Next",
            format!("the description of {skills} is only a title or a first line; run `{command}`"),
        );
    }
}

fn hold_codes() -> impl TypedValueParser<Value = HoldKind> {
    PossibleValuesParser::new(HoldKind::ALL.iter().map(|kind| kind.code())).try_map(|code| {
        HoldKind::ALL
            .iter()
            .copied()
            .find(|kind| kind.code() == code)
            .ok_or("there is no such code")
    })
}

fn agents_with_formats() -> impl TypedValueParser<Value = Agent> {
    PossibleValuesParser::new(
        migrate::importable_agents().filter_map(|agent| agent.to_possible_value()),
    )
    .try_map(|name| Agent::from_str(&name, false))
}
