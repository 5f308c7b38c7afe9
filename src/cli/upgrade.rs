use std::path::PathBuf;

use super::session::{Session, WriteArgs};
use super::{ExitStatus, wizard};
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::check::Rule;
use crate::ops::new::ScriptLanguage;
use crate::ops::new::options::check_language;
use crate::ops::upgrade;
use crate::ops::upgrade::{UpgradeOptions, Upgraded};
use crate::skill::language::PageLanguage;
use crate::skill::level::Level;
use crate::ui;
use crate::ui::prompt;
use crate::view::{Entry, View};

/// Grow or restructure a skill, keeping every line
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill upgrade release                     See what applies, and pick
  skill upgrade release --level 2           Add an example and a style guide
  skill upgrade release --script check.py   Bring in a script, and let it run
  skill upgrade release --split --diff      See what would move to references/")]
pub struct UpgradeArgs {
    /// A skill, its folder, or a command to migrate first [default: the skill at hand]
    name: Option<String>,

    /// 2 adds samples in references/, 3 also in scripts/
    #[arg(short, long, value_parser = Level::parser(&["2", "3"]))]
    level: Option<Level>,

    /// The sample script's language; implies --level 3 [default: bash]
    #[arg(long, conflicts_with = "script")]
    lang: Option<ScriptLanguage>,

    /// Bring in a worked example of your own; repeat for more
    #[arg(long, value_name = "FILE")]
    example: Vec<PathBuf>,

    /// Bring in a script of your own, and let it run; repeat for more
    #[arg(long, value_name = "FILE")]
    script: Vec<PathBuf>,

    /// Move long reference sections into references/
    #[arg(long)]
    split: bool,

    /// Go on until the page fits in N lines; implies --split
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_lines: Option<u32>,

    /// Move this section into references/; repeat for more
    #[arg(long, value_name = "HEADING")]
    section: Vec<String>,

    /// Add whichever of the six sections are missing
    #[arg(long)]
    sections: bool,

    /// Edit a skill that an installer owns, and will overwrite
    #[arg(long)]
    force: bool,

    /// The language of the added text [default: that of the page]
    #[arg(long, ignore_case = true)]
    language: Option<PageLanguage>,

    /// Work on the personal scope
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

pub fn run(session: &Session, args: UpgradeArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let (level, write) = (args.level.or(args.lang.map(|_| Level::Three)), args.write);
    check_language(args.lang, level.unwrap_or(Level::One)).map_err(Error::usage)?;
    let scope = workspace.scope(args.global)?;
    session.prepare(scope, write)?;
    let view = View::here(workspace, scope);
    let target = pick(session, upgrade::candidates(&view, scope, args.name.as_deref(), session.asks(write))?)?;
    target.check_owned(workspace.tree, args.force)?;
    let from_start = |files: &[PathBuf]| files.iter().map(|file| paths::join(&workspace.start, file)).collect();
    let mut options = UpgradeOptions {
        level,
        lang: args.lang.unwrap_or_default(),
        language: args.language,
        examples: from_start(&args.example),
        scripts: from_start(&args.script),
        split: args.split || args.max_lines.is_some(),
        max_lines: args.max_lines.map(|it| it as usize),
        headings: args.section,
        sections: args.sections,
    };
    if options.flags().is_empty() {
        offer(session, &target, &mut options, write)?;
    }
    if options.flags().is_empty() {
        shell.status("Finished", format!("/{} is left as it is", target.known_name()));
        return Ok(ExitStatus::Done);
    }
    let gets_sample = options.level == Some(Level::Three)
        && target.level(workspace.tree) < Level::Three
        && options.scripts.is_empty();
    if gets_sample && args.lang.is_none() && session.asks(write) {
        options.lang = wizard::script_language()?;
    }
    let upgrade = upgrade::plan(workspace, &target, &options)?;
    session.carry_out(upgrade.plan(), write)?;

    if let Upgraded::Command(migration) = &upgrade.origin {
        ui::migration::show(shell, migration, write.writes(), true);
    }
    let Some(report) = &upgrade.report else {
        shell.status("Finished", format!("/{} must be migrated before it is upgraded", target.known_name()));
        return Ok(ExitStatus::NeedsUser);
    };
    ui::upgrade::show_changes(shell, report, write.writes());
    if matches!(upgrade.origin, Upgraded::Skill(_)) {
        session.note_findings(&target.scope, upgrade.plan(), &[Rule::HidesBuiltin]);
    }
    ui::upgrade::show_length(shell, &options, report);
    session.finish(scope, upgrade.plan(), write, &ui::upgrade::outcome(&target, &options, report));
    if write.writes() {
        ui::upgrade::show_next(shell, report);
    }
    Ok(if report.overflow.is_some() { ExitStatus::NeedsUser } else { ExitStatus::Done })
}

/// Fills in `options` with what the user picks of the upgrades that apply.
fn offer(session: &Session, target: &Entry, options: &mut UpgradeOptions, write: WriteArgs) -> Result<()> {
    let offers = upgrade::offers(session.workspace, target)?;
    if !session.asks(write) {
        return Err(Error::failed(ui::upgrade::no_action(target, &offers)));
    }
    if offers.is_empty() {
        session.shell.status("Checked", "it has scripts, all six sections, and nothing to split");
        return Ok(());
    }
    let items: Vec<_> = offers.iter().map(|offer| (ui::upgrade::label(offer), false)).collect();
    for index in prompt::select_many(&format!("Upgrade /{} (Space ticks, Enter goes on)", target.known_name()), &items)?
    {
        offers[index].accept(options);
    }
    Ok(())
}

/// The only one of `skills`, or the one that the user picks.
fn pick(session: &Session, mut skills: Vec<Entry>) -> Result<Entry> {
    let label = |it: &Entry| format!("/{} (level {})", it.known_name(), it.level(session.workspace.tree));
    let index =
        if skills.len() == 1 { 0 } else { prompt::select("Skill", &skills.iter().map(label).collect::<Vec<_>>(), 0)? };
    Ok(skills.swap_remove(index))
}
