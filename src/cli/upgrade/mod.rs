mod questions;
mod runs;

use std::path::PathBuf;

use super::session::{Session, WriteArgs};
use super::{ExitStatus, wizard};
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::check::Rule;
use crate::ops::new::options::check_language;
use crate::ops::new::{Placement, ScriptLanguage};
use crate::ops::upgrade;
use crate::ops::upgrade::{UpgradeOptions, Upgraded};
use crate::skill::language::PageLanguage;
use crate::skill::level::Level;
use crate::ui;
use crate::view::View;

/// Grow or restructure a skill, keeping every line
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("material").multiple(true))]
#[command(after_help = "\
Examples:
  skill upgrade release                     See what applies, and pick
  skill upgrade release --level 2           Give it an example to follow
  skill upgrade release --list-runs         See which past runs could be one
  skill upgrade release --script check.py   Bring in a script, and let it run
  skill upgrade release --split --diff      See what would move to references/")]
pub struct UpgradeArgs {
    /// A skill, its folder, or a command to migrate first [default: the skill at hand]
    name: Option<String>,

    /// 2 adds an example in references/, 3 also a script in scripts/
    #[arg(short, long, group = "material", value_parser = Level::parser(&["2", "3"]))]
    level: Option<Level>,

    /// The new script's language; implies --level 3 [default: bash]
    #[arg(long, group = "material", conflicts_with = "script")]
    lang: Option<ScriptLanguage>,

    /// Bring in a worked example of your own; repeat for more
    #[arg(long, value_name = "FILE", group = "material")]
    example: Vec<PathBuf>,

    /// Show the skill's recent uses in this project, from Claude Code's transcripts
    #[arg(long, conflicts_with_all = ["material", "split", "max_lines", "sections"])]
    list_runs: bool,

    /// Make that past run an example; repeat for more
    #[arg(long, value_name = "N", group = "material", value_parser = clap::value_parser!(u16).range(1..))]
    from_run: Vec<u16>,

    /// Bring in reference material that is not an example; repeat for more
    #[arg(long, value_name = "FILE", group = "material")]
    reference: Vec<PathBuf>,

    /// Bring in a script of your own, and let it run; repeat for more
    #[arg(long, value_name = "FILE", group = "material")]
    script: Vec<PathBuf>,

    /// Point to the new files from this step
    #[arg(long, value_name = "N", requires = "material")]
    at_step: Option<usize>,

    /// When the model is to use the new files, such as "the rollout fails"
    #[arg(long, value_name = "TEXT", requires = "material")]
    read_when: Option<String>,

    /// Move long reference sections into references/
    #[arg(long)]
    split: bool,

    /// Go on until SKILL.md fits in N lines; implies --split
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_lines: Option<u32>,

    /// Move this section into references/; repeat for more
    #[arg(long, value_name = "HEADING", group = "material")]
    section: Vec<String>,

    /// Leave this section in SKILL.md; repeat for more
    #[arg(long, value_name = "HEADING")]
    keep: Vec<String>,

    /// Add whichever of the six sections are missing
    #[arg(long)]
    sections: bool,

    /// Edit a skill that an installer owns, and will overwrite
    #[arg(long)]
    force: bool,

    /// The language of the added text [default: that of the skill]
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
    if args.read_when.as_deref().is_some_and(|when| when.trim().is_empty()) {
        return Err(Error::usage("`--read-when` is empty"));
    }
    if !args.list_runs {
        session.prepare(scope, write)?;
    }
    let view = View::here(workspace, scope);
    let target =
        questions::skill(session, upgrade::candidates(&view, scope, args.name.as_deref(), session.asks(write))?)?;
    if args.list_runs {
        return Ok(runs::list(session, &view, &target));
    }
    target.check_owned(workspace.tree, args.force)?;
    let from_start = |files: &[PathBuf]| files.iter().map(|file| paths::join(&workspace.start, file)).collect();
    let mut options = UpgradeOptions {
        level,
        lang: args.lang.unwrap_or_default(),
        language: args.language,
        examples: from_start(&args.example),
        runs: vec![],
        references: from_start(&args.reference),
        scripts: from_start(&args.script),
        placement: Placement { step: args.at_step, when: args.read_when },
        split: args.split || args.max_lines.is_some(),
        max_lines: args.max_lines.map(|lines| lines as usize),
        headings: args.section,
        keep: args.keep,
        ticked: None,
        sections: args.sections,
    };
    options.runs = runs::examples(&view, &target, &args.from_run, &options)?;
    if options.flags().is_empty() {
        questions::upgrade(session, &target, &mut options, write)?;
    }
    if options.flags().is_empty() {
        shell.status("Finished", format!("/{} is left as it is", target.known_name()));
        return Ok(ExitStatus::Done);
    }
    if session.asks(write) {
        let current = target.level(workspace.tree);
        if options.level == Some(Level::Two) && current == Level::One && !options.brings_material() {
            options.runs.extend(runs::ask(session, &view, &target, &options)?);
        }
        if options.level == Some(Level::Three)
            && current < Level::Three
            && options.scripts.is_empty()
            && args.lang.is_none()
        {
            options.lang = wizard::script_language()?;
        }
        if options.split {
            options.ticked = questions::sections(workspace, &target, &options)?;
        }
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
    shell.report_all(&upgrade.warnings);
    runs::report(session, &options.runs, report, upgrade.plan());
    ui::upgrade::show_length(shell, &options, report);
    session.finish(scope, upgrade.plan(), write, &ui::upgrade::outcome(&target, &options, report));
    if write.writes() {
        ui::upgrade::show_next(shell, report, &runs::list_command(workspace, &target));
    }
    Ok(if report.overflow.is_some() { ExitStatus::NeedsUser } else { ExitStatus::Done })
}
