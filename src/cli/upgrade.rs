use std::path::PathBuf;

use super::session::{Session, WriteArgs};
use super::{Outcome, wizard};
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::error::{Error, Result};
use crate::check::Rule;
use crate::ops::new::Language;
use crate::ops::new::options::check_language;
use crate::ops::upgrade::{
    Options, Origin, {self},
};
use crate::skill::level::Level;
use crate::ui::{
    prompt, {self},
};
use crate::view::{Entry, Kind, View};

/// Grow or restructure a skill, keeping every line
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill upgrade release                     See what applies, and pick
  skill upgrade release --level 2           Add an example and a style guide
  skill upgrade release --script check.py   Bring in a script, and let it run
  skill upgrade release --split --diff      See what would move to references/")]
pub struct Args {
    /// A skill, its folder, or a command to migrate first [default: the skill at hand]
    name: Option<String>,

    /// 2 adds samples in references/, 3 also in scripts/
    #[arg(short, long, value_parser = Level::parser(&["2", "3"]))]
    level: Option<Level>,

    /// The sample script's language; implies --level 3 [default: bash]
    #[arg(long, conflicts_with = "script")]
    lang: Option<Language>,

    /// Bring in a worked example of your own; repeat for more
    #[arg(long, value_name = "FILE")]
    example: Vec<PathBuf>,

    /// Bring in a script of your own, and let it run; repeat for more
    #[arg(long, value_name = "FILE")]
    script: Vec<PathBuf>,

    /// Move long reference sections into references/
    #[arg(long)]
    split: bool,

    /// Move this section into references/; repeat for more
    #[arg(long, value_name = "HEADING")]
    section: Vec<String>,

    /// Add whichever of the six sections are missing
    #[arg(long)]
    sections: bool,

    /// Work on the personal scope
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

/// Names that an error lists before it gives a count.
const NAMES_SHOWN: usize = 5;

pub fn run(session: &Session, args: Args) -> Result<Outcome> {
    let Session { workspace, shell, .. } = session;
    let (level, write) = (args.level.or(args.lang.map(|_| Level::Three)), args.write);
    check_language(args.lang, level.unwrap_or(Level::One)).map_err(|it| Error::failed(Diagnostic::error(it)))?;
    let scope = workspace.scope(args.global)?;
    session.prepare(scope, write)?;
    let targets = View::here(workspace, scope);
    let target = match &args.name {
        Some(name) => targets.find(scope, name)?,
        None => targets.skill_at_hand(scope).map_or_else(
            || {
                pick(
                    session,
                    {
                        let mut seen = std::collections::HashSet::new();
                        targets
                            .within_reach(scope)
                            .into_iter()
                            .filter(|it| it.kind == Kind::Skill && seen.insert(it.real_path()))
                            .cloned()
                            .collect()
                    },
                    write,
                )
            },
            Ok,
        )?,
    };
    let from_start = |files: &[PathBuf]| files.iter().map(|file| workspace.start.join(file)).collect();
    let mut options = Options {
        level,
        language: args.lang.unwrap_or_default(),
        examples: from_start(&args.example),
        scripts: from_start(&args.script),
        split: args.split,
        headings: args.section,
        sections: args.sections,
    };
    if options.flags().is_empty() {
        offer(session, &target, &mut options, write)?;
    }
    if options.flags().is_empty() {
        shell.status("Finished", format!("/{} is left as it is", target.known_name()));
        return Ok(Outcome::Done);
    }
    let gets_sample = options.level == Some(Level::Three)
        && target.level(workspace.tree) < Level::Three
        && options.scripts.is_empty();
    if gets_sample && args.lang.is_none() && session.asks(write) {
        options.language = wizard::language()?;
    }
    let upgrade = upgrade::plan(workspace, &target, &options)?;
    session.carry_out(upgrade.plan(), write)?;

    if let Origin::Command(migration) = &upgrade.origin {
        ui::migration::show_changes(shell, migration, write.writes());
        ui::migration::show_findings(shell, migration);
    }
    let Some(report) = &upgrade.report else {
        shell.status("Finished", format!("/{} must be migrated before it is upgraded", target.known_name()));
        return Ok(Outcome::NeedsUser);
    };
    ui::upgrade::show_changes(shell, report, write.writes());
    if matches!(upgrade.origin, Origin::Skill(_)) {
        session.note_findings(&target.scope, upgrade.plan(), &[Rule::HidesBuiltin]);
    }
    session.finish(scope, upgrade.plan(), write, &ui::upgrade::outcome(&target, &options, report));
    if write.writes() {
        ui::upgrade::show_next(shell, report);
    }
    Ok(Outcome::Done)
}

/// Fills in `options` with what the user picks of the upgrades that apply.
fn offer(session: &Session, target: &Entry, options: &mut Options, write: WriteArgs) -> Result<()> {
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
fn pick(session: &Session, mut skills: Vec<Entry>, write: WriteArgs) -> Result<Entry> {
    let index = match skills.len() {
        0 => {
            let help = "name a command to migrate and upgrade, or create a skill with `skill new`";
            return Err(Error::refused(Diagnostic::error("there is no skill here").help(help)));
        }
        1 => 0,
        _ if session.asks(write) => {
            let labels: Vec<_> = skills
                .iter()
                .map(|it| format!("/{} (level {})", it.known_name(), it.level(session.workspace.tree)))
                .collect();
            prompt::select("Skill", &labels, 0)?
        }
        number => {
            let names = quoted_list(skills.iter().take(NAMES_SHOWN).map(Entry::known_name));
            let help = format!("name one of them{} {names}", if number > NAMES_SHOWN { ", such as" } else { ":" });
            return Err(Error::failed(Diagnostic::error(format!("there are {number} skills here")).help(help)));
        }
    };
    Ok(skills.swap_remove(index))
}
