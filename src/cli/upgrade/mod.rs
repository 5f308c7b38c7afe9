mod describe;
mod questions;
mod runs;

use std::path::PathBuf;

use super::session::{Session, WriteArgs};
use super::{ExitStatus, several, wizard};
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::check::Rule;
use crate::ops::new::options::check_language;
use crate::ops::new::{Placement, ScriptLanguage};
use crate::ops::upgrade;
use crate::ops::upgrade::{OnRefusal, TriggerSettings, Upgrade, UpgradeOptions, Upgraded};
use crate::skill::language::ProseLanguage;
use crate::skill::level::Level;
use crate::ui;
use crate::ui::migration::HoldWarnings;
use crate::view::{Entry, Scope, View, Workspace};

/// Add examples, scripts or sections to a skill, or split it up; no text is lost
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("material").multiple(true))]
#[command(after_help = "\
Examples:
  skill upgrade release                     Pick from the available upgrades
  skill upgrade release --level 2           Add an example for the model
  skill upgrade release --list-runs         List past runs to use as examples
  skill upgrade --describe                  Rewrite title-only descriptions
  skill upgrade release --script check.py   Add a script, and allow it to run
  skill upgrade release --split --diff      See what would move to references/")]
pub struct UpgradeArgs {
    /// The skills to upgrade, by name or folder. If NAME is a command, it is migrated to a skill
    /// first [default: the skill whose folder you are in]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// Upgrade every skill here, except those that another tool manages
    #[arg(long, conflicts_with = "names")]
    all: bool,

    /// Ask you for a new description of each skill whose description is only a title or the first
    /// line of its body
    #[arg(long, conflicts_with_all = ["material", "list_runs", "description", "when", "not_for", "invoke", "split", "max_lines", "sections"])]
    describe: bool,

    #[command(flatten)]
    settings: TriggerSettings,

    /// The level to reach: 2 adds an example in references/, and 3 also adds a script in scripts/
    #[arg(short, long, group = "material", value_parser = Level::parser(&["2", "3"]))]
    level: Option<Level>,

    /// The new script's language; implies --level 3 [default: bash]
    #[arg(long, group = "material", conflicts_with = "script")]
    lang: Option<ScriptLanguage>,

    /// Copy this file into the skill as a worked example; repeat for more
    #[arg(long, value_name = "FILE", group = "material")]
    example: Vec<PathBuf>,

    /// Show the skill's recent uses in this project, from Claude Code's transcripts
    #[arg(long, conflicts_with_all = ["material", "split", "max_lines", "sections"])]
    list_runs: bool,

    /// Turn a past use of the skill into an example; N is its number in --list-runs; repeat for
    /// more
    #[arg(long, value_name = "N", group = "material", value_parser = clap::value_parser!(u16).range(1..))]
    from_run: Vec<u16>,

    /// Copy this file into the skill as reference material; repeat for more
    #[arg(long, value_name = "FILE", group = "material")]
    reference: Vec<PathBuf>,

    /// Copy this script into the skill, and allow it in allowed-tools; repeat for more
    #[arg(long, value_name = "FILE", group = "material")]
    script: Vec<PathBuf>,

    /// Mention the new files in step N of SKILL.md
    #[arg(long, value_name = "N", requires = "material")]
    at_step: Option<usize>,

    /// The situation in which the model should use the new files, such as "the rollout fails"
    #[arg(long, value_name = "TEXT", requires = "material")]
    read_when: Option<String>,

    /// Move long reference sections into references/
    #[arg(long)]
    split: bool,

    /// Move the least needed sections out until SKILL.md fits in N lines
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_lines: Option<u32>,

    /// Move this section into references/; repeat for more
    #[arg(long, value_name = "HEADING", group = "material")]
    section: Vec<String>,

    /// Leave this section in SKILL.md; repeat for more
    #[arg(long, value_name = "HEADING")]
    keep: Vec<String>,

    /// Add whichever of the six standard sections SKILL.md lacks, such as "When to Use"
    #[arg(long)]
    sections: bool,

    /// Edit a skill even if another tool manages the skill and will overwrite your edit
    #[arg(long)]
    force: bool,

    /// The human language of the added text [default: the language that the skill is written in]
    #[arg(long, ignore_case = true)]
    language: Option<ProseLanguage>,

    /// Work on your personal skills in ~/.claude, not the project's
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

impl UpgradeArgs {
    fn check(&self) -> Result<()> {
        check_language(self.lang, self.level().unwrap_or(Level::One)).map_err(Error::usage)?;
        self.settings.check().map_err(Error::usage)?;
        if self.read_when.as_deref().is_some_and(|when| when.trim().is_empty()) {
            return Err(Error::usage("`--read-when` is empty"));
        }
        let for_one_skill = [
            ("--description", self.settings.description.is_some()),
            ("--list-runs", self.list_runs),
            ("--from-run", !self.from_run.is_empty()),
        ];
        match for_one_skill
            .into_iter()
            .find(|(_, is_given)| *is_given && (self.all || self.names.len() > 1))
        {
            Some((flag, _)) => Err(Error::usage(format!("`{flag}` is for one skill at a time"))),
            None => Ok(()),
        }
    }

    fn level(&self) -> Option<Level> {
        self.level.or(self.lang.map(|_| Level::Three))
    }

    fn options(&self, workspace: &Workspace) -> UpgradeOptions {
        let from_start = |files: &[PathBuf]| {
            files.iter().map(|file| paths::join(&workspace.start, file)).collect()
        };
        UpgradeOptions {
            level: self.level(),
            lang: self.lang.unwrap_or_default(),
            language: self.language,
            examples: from_start(&self.example),
            runs: vec![],
            references: from_start(&self.reference),
            scripts: from_start(&self.script),
            placement: Placement { step: self.at_step, when: self.read_when.clone() },
            settings: self.settings.clone(),
            split: self.split,
            max_lines: self.max_lines.map(|lines| lines as usize),
            headings: self.section.clone(),
            keep: self.keep.clone(),
            ticked: None,
            sections: self.sections,
        }
    }
}

pub fn run(session: &Session, args: UpgradeArgs) -> Result<ExitStatus> {
    let Session { workspace, shell, .. } = session;
    let write = args.write;
    args.check()?;
    let scope = workspace.scope(args.global)?;
    if !args.list_runs {
        session.prepare(scope, write)?;
    }
    let view = View::here(workspace, scope);
    let skills = select_skills(session, &view, scope, &args)?;
    if args.list_runs {
        return Ok(runs::list(session, &view, &skills[0]));
    }
    skills.iter().try_for_each(|skill| skill.check_owned(workspace, args.force))?;
    let options = args.options(workspace);
    let targets = match &skills[..] {
        _ if args.describe => {
            let weak = Vec::from_iter(skills.into_iter().filter(describe::is_weak));
            if !session.asks(write) && !weak.is_empty() {
                describe::list(session, &weak);
                return Ok(ExitStatus::Done);
            }
            describe::ask_all(session, weak, &options)?
        }
        [only] if !args.all => Vec::from_iter(
            options_for_one(session, &view, only, &args)?.map(|options| (only.clone(), options)),
        ),
        _ if options.flags().is_empty() => {
            return Err(Error::usage(
                "say how to upgrade the skills, for example with `--sections` or `--invoke user`",
            ));
        }
        _ => skills.into_iter().map(|skill| (skill, options.clone())).collect(),
    };
    if targets.is_empty() {
        shell.status(
            "Finished",
            if args.describe { "no description was changed" } else { "nothing was changed" },
        );
        return Ok(ExitStatus::Done);
    }
    let on_refusal =
        if args.names.is_empty() && targets.len() > 1 { OnRefusal::Skip } else { OnRefusal::Stop };
    let upgrade = upgrade::plan(workspace, &targets, on_refusal)?;
    session.carry_out(upgrade.plan(), write)?;
    Ok(report(session, scope, &targets, &upgrade, write))
}

/// Returns the named skills, or every skill for `--all` and `--describe`. With neither, returns the
/// current skill or asks the user to pick one.
fn select_skills(
    session: &Session,
    view: &View,
    scope: &Scope,
    args: &UpgradeArgs,
) -> Result<Vec<Entry>> {
    if !args.names.is_empty() {
        let named = args.names.iter().map(|name| view.find_to_change(scope, name));
        Ok(several::distinct(named.collect::<Result<_>>()?))
    } else if args.all || args.describe {
        several::all(session, view, scope)
    } else {
        let candidates = upgrade::candidates(view, scope, session.asks(args.write))?;
        Ok(vec![questions::skill(session, candidates)?])
    }
}

/// Returns the upgrade options for a single skill. Starts from the flags and, in a terminal, asks
/// about anything that the flags did not specify. Returns `None` if the user picks no upgrade.
fn options_for_one(
    session: &Session,
    view: &View,
    target: &Entry,
    args: &UpgradeArgs,
) -> Result<Option<UpgradeOptions>> {
    let workspace = session.workspace;
    let mut options = args.options(workspace);
    options.runs = runs::examples(view, target, &args.from_run, &options)?;
    if options.flags().is_empty() {
        questions::upgrade(session, target, &mut options, args.write)?;
    }
    if session.asks(args.write) {
        let current = target.level(workspace.tree);
        if options.level == Some(Level::Two) && current == Level::One && !options.brings_material()
        {
            options.runs.extend(runs::ask(session, view, target, &options)?);
        }
        if options.level == Some(Level::Three)
            && current < Level::Three
            && options.scripts.is_empty()
            && args.lang.is_none()
        {
            options.lang = wizard::script_language()?;
        }
        if options.chooses_sections() {
            options.ticked = questions::sections(workspace, target, &options)?;
        }
    }
    Ok((!options.flags().is_empty()).then_some(options))
}

fn report(
    session: &Session,
    scope: &Scope,
    targets: &[(Entry, UpgradeOptions)],
    upgrade: &Upgrade,
    write: WriteArgs,
) -> ExitStatus {
    let Session { workspace, shell, .. } = session;
    if let Upgraded::Command(migration) = &upgrade.origin {
        ui::migration::show(shell, migration, write.tense(), HoldWarnings::Show);
    }
    let reports = Vec::from_iter(
        targets
            .iter()
            .zip(&upgrade.reports)
            .filter_map(|(target, report)| Some((target, report.as_ref()?))),
    );
    for (_, report) in &reports {
        ui::upgrade::show_changes(shell, report, write.tense());
    }
    if matches!(upgrade.origin, Upgraded::Skill(_)) {
        session.note_findings(&targets[0].0.scope, upgrade.plan(), &[Rule::HidesBuiltin]);
    }
    shell.report_folded(&upgrade.warnings);
    for ((_, options), report) in &reports {
        runs::report(session, &options.runs, report, upgrade.plan());
        ui::upgrade::show_length(shell, options, report);
    }
    match (targets, &reports[..]) {
        ([(only, _)], []) => shell.status(
            "Finished",
            format!("/{} must be migrated before it is upgraded", only.known_name()),
        ),
        ([_], [((only, options), report)]) => {
            session.finish(
                scope,
                upgrade.plan(),
                write,
                &ui::upgrade::outcome(only, options, report),
            );
            if write.writes() {
                ui::upgrade::show_next(shell, report, &runs::list_command(workspace, only));
            }
        }
        _ => {
            let changed = reports
                .iter()
                .filter(|(_, report)| report.is_edited || !report.copies.is_empty())
                .count();
            session.finish(
                scope,
                upgrade.plan(),
                write,
                &format!("{changed} of {} skills upgraded", targets.len()),
            );
        }
    }
    let is_complete = reports.len() == targets.len()
        && reports.iter().all(|(_, report)| report.overflow.is_none());
    if is_complete { ExitStatus::Done } else { ExitStatus::NeedsUser }
}
