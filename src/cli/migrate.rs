use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::client::{self, VerifyArgs};
use super::session::{Session, WriteArgs};
use super::{AgentArgs, ExitStatus};
use crate::agents::Agent;
use crate::base::diagnostic::{count, quoted_list};
use crate::base::error::Result;
use crate::ops::migrate;
use crate::ops::migrate::MigrateOptions;
use crate::plan::{HoldKind, SKILL_BY_SKILL};
use crate::ui;
use crate::ui::prompt;

/// Turn .claude/commands into skills that work the same
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("subject").multiple(true),
    mut_arg("given", |arg| arg.requires("from").help("With --from: who the skills are for; repeat for more [default: claude]")),
    mut_arg("copy", |arg| arg.requires("from")),
    after_help = "\
Examples:
  skill migrate                            Migrate every command
  skill migrate --diff                     See every change first
  skill migrate deploy git:commit          Migrate these two
  skill migrate --rename audit=audit-old   Settle a collision
  skill migrate --accept skill-dir         Settle every hold of one cause
  skill migrate --merge                    Take in edits that a branch made
  skill migrate --from cursor              Migrate Cursor's commands and rules
  skill migrate --check                    Fail while commands are left, for CI")]
pub struct MigrateArgs {
    /// The commands to migrate [default: all]
    #[arg(value_name = "NAME", group = "subject")]
    names: Vec<String>,

    /// Give a command a new name, and carry its uses along
    #[arg(long, value_name = "OLD=NEW", value_parser = super::pair)]
    rename: Vec<(String, String)>,

    /// Give every command a standard name: /git:commit becomes /git-commit
    #[arg(long)]
    portable: bool,

    /// Fix unreadable frontmatter, which switches its settings on
    #[arg(long)]
    repair: bool,

    /// Take a command's later changes into the skill that was made from it
    #[arg(long, conflicts_with = "from")]
    merge: bool,

    /// Make the skills, and leave the commands
    #[arg(long)]
    keep: bool,

    /// Accept the reported change for the named commands or codes; never overwrites
    #[arg(long, requires = "subject")]
    force: bool,

    /// Take the sensible remedy for every command held under CODE; repeat for more
    #[arg(long, value_name = "CODE", group = "subject", value_parser = hold_codes(), value_delimiter = ',', hide_possible_values = true)]
    accept: Vec<HoldKind>,

    /// Migrate this agent's older files instead, and leave them in place
    #[arg(long, value_name = "AGENT", value_parser = agents_with_formats(), conflicts_with = "repair")]
    from: Option<Agent>,

    #[command(flatten)]
    agents: AgentArgs,

    /// Migrate every project and plugin in the repository
    #[arg(long, conflicts_with = "global")]
    workspace: bool,

    /// Work on the personal scope
    #[arg(short, long)]
    global: bool,

    /// Write nothing, and exit 1 while any command could still migrate
    #[arg(long)]
    check: bool,

    /// How to report; markdown is for a pull request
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

pub fn run(session: &Session, args: MigrateArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let scope = workspace.scope(args.global)?;

    let write = WriteArgs { dry_run: args.write.dry_run || args.check, ..args.write };
    let mut options = MigrateOptions {
        names: args.names,
        renames: args.rename.into_iter().collect(),
        repair: args.repair,
        merge: args.merge,
        shares_skills_folder: false,
        keep: args.keep,
        force: args.force,
        accepted: args.accept.into_iter().collect(),
        decisions: Default::default(),
        held: Default::default(),
        preview: WriteArgs { yes: false, ..write }.flags(),
        portable: args.portable,
        workspace: args.workspace,
        from: args.from,
        agents: args.agents.agents(),
        copy: args.agents.copy,
    };
    session.prepare(scope, write)?;
    let mut migration = migrate::plan(workspace, scope, &options)?;

    let asks = session.asks(write) && write.writes() && args.format == MigrateFormat::Human;
    if asks {
        let mut settled = ui::holds::Questions::default();
        while settled.ask(shell, &migration, &mut options)? {
            migration = migrate::plan(workspace, scope, &options)?;
        }
        let is_shared_one_by_one =
            migration.notes.iter().any(|note| note.code == Some(SKILL_BY_SKILL));
        if is_shared_one_by_one
            && prompt::confirm(
                "Git ignores the skills folder. Share all of it, as you did your commands?",
                true,
            )?
        {
            options.shares_skills_folder = true;
            migration = migrate::plan(workspace, scope, &options)?;
        }
    }
    let mut verification = args.verify.run(session, &migration.plan)?;
    while let Some(found) = verification.as_mut().filter(|it| !it.holds.is_empty()) {
        options.hold(&migration, std::mem::take(&mut found.holds))?;
        migration = migrate::plan(workspace, scope, &options)?;
        verification = args.verify.run(session, &migration.plan)?;
    }
    if asks && !migration.plan.is_empty() {
        ui::migration::show(shell, &migration, false, false);
        if !prompt::confirm("Go ahead?", true)? {
            shell.status("Finished", "nothing was written");
            return Ok(ExitStatus::NeedsUser);
        }
    }
    session.carry_out(&migration.plan, write)?;

    if args.format == MigrateFormat::Json {
        ui::migration::print_json(shell, &migration, write.writes());
    } else if args.format == MigrateFormat::Markdown {
        ui::pull_request::print(shell, &migration);
    } else {
        match asks && !migration.plan.is_empty() {
            true => shell.report_all(&ui::holds::warnings(shell, &migration)),
            false => ui::migration::show(shell, &migration, write.writes(), true),
        }
        let tally = match migration.items.is_empty() && !options.names.is_empty() {
            true => format!("{} migrated already", quoted_list(&options.names)),
            false => ui::migration::tally(&migration, write.writes()),
        };
        session.finish(scope, &migration.plan, write, &tally);
        if write.writes() && migration.weak_descriptions > 0 {
            let (skills, command) = (
                count(migration.weak_descriptions, "skill"),
                workspace.command(scope, &["upgrade", "--describe"]),
            );
            shell.status(
                "Next",
                format!(
                    "the model knows only a title or a first line of {skills}; run `{command}`"
                ),
            );
        }
    }
    client::show(session, verification);
    let needs_user = migration.needs_user(args.check);
    super::skip_drop(migration);
    Ok(if needs_user { ExitStatus::NeedsUser } else { ExitStatus::Done })
}

fn hold_codes() -> impl TypedValueParser<Value = HoldKind> {
    PossibleValuesParser::new(HoldKind::ALL.iter().map(|it| it.code())).try_map(|code| {
        HoldKind::ALL.iter().copied().find(|it| it.code() == code).ok_or("there is no such code")
    })
}

fn agents_with_formats() -> impl TypedValueParser<Value = Agent> {
    PossibleValuesParser::new(migrate::importable_agents().filter_map(|it| it.to_possible_value()))
        .try_map(|it| Agent::from_str(&it, false))
}
