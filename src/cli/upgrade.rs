use super::session::{Session, WriteArgs};
use super::{Outcome, wizard};
use crate::diagnostic::{Diagnostic, count, quoted_list};
use crate::error::{Error, Result};
use crate::model::level::Level;
use crate::scaffold::Language;
use crate::scaffold::options::check_language;
use crate::ui::{self, prompt};
use crate::upgrade::{self, Added, Options, Origin, Target, Targets};

/// Give a skill references/ or scripts/, keeping every line
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skill upgrade deploy --level 2              Add a worked example and a style guide
  skill upgrade deploy --level 3 --lang node  Also add a script, and the rule that lets it run
  skill upgrade --level 2 --diff              See what would change in the skill that you stand in")]
pub struct Args {
    /// A skill, its folder, or a command to migrate first [default: the skill at hand]
    name: Option<String>,

    /// 2 adds references/, 3 also adds scripts/
    #[arg(short, long, value_parser = Level::parser(&["2", "3"]))]
    level: Level,

    /// The script's language [default: bash]
    #[arg(long)]
    lang: Option<Language>,

    /// Work on the personal scope
    #[arg(short, long)]
    global: bool,

    #[command(flatten)]
    write: WriteArgs,
}

/// Names that an error lists before it gives a count.
const NAMES_SHOWN: usize = 5;

pub fn run(session: &Session, args: Args) -> Result<Outcome> {
    let Session { workspace, shell } = session;
    let Args { level, write, .. } = args;
    check_language(args.lang, level).map_err(|reason| Error::failed(Diagnostic::error(reason)))?;
    let scope = workspace.scope(args.global)?;
    session.prepare(scope, write)?;
    let targets = Targets::read(workspace, scope);
    let target = match &args.name {
        Some(name) => targets.named(name)?,
        None => targets.at_hand().map_or_else(|| pick(session, targets.skills(), write), Ok)?,
    };
    let language = match args.lang {
        None if level == Level::Three && target.level < level && session.asks(write) => wizard::language()?,
        given => given.unwrap_or_default(),
    };
    let upgrade = upgrade::plan(workspace, &target, &Options { level, language })?;
    session.carry_out(upgrade.plan(), write)?;

    if let Origin::Command(migration) = &upgrade.origin {
        ui::migration::show_changes(shell, migration, write.writes());
        ui::migration::show_findings(shell, migration);
        if migration.held().next().is_some() {
            shell.status("Finished", format!("/{} must be migrated before it is upgraded", target.name));
            return Ok(Outcome::NeedsUser);
        }
    }
    let Some(added) = &upgrade.added else {
        session.finish(scope, upgrade.plan(), write, &format!("/{} is already at level {}", target.name, target.level));
        return Ok(Outcome::Done);
    };
    show(session, added, write);
    session.finish(scope, upgrade.plan(), write, &format!("/{} from level {} to {level}", target.name, target.level));
    if write.writes() {
        shell.status("Next", "replace the samples with your own; each is marked TODO");
    }
    Ok(Outcome::Done)
}

/// The only one of `skills`, or the one that the user picks.
fn pick(session: &Session, mut skills: Vec<Target>, write: WriteArgs) -> Result<Target> {
    let index = match skills.len() {
        0 => {
            let help = "name a command to migrate and upgrade, or create a skill with `skill new`";
            return Err(Error::refused(Diagnostic::error("there is no skill here").help(help)));
        }
        1 => 0,
        _ if session.asks(write) => {
            let labels: Vec<_> = skills.iter().map(|it| format!("/{} (level {})", it.name, it.level)).collect();
            prompt::select("Skill", &labels, 0)?
        }
        number => {
            let names = quoted_list(skills.iter().take(NAMES_SHOWN).map(|skill| &skill.name));
            let help = format!("name one of them{} {names}", if number > NAMES_SHOWN { ", such as" } else { ":" });
            return Err(Error::failed(Diagnostic::error(format!("there are {number} skills here")).help(help)));
        }
    };
    Ok(skills.swap_remove(index))
}

fn show(session: &Session, added: &Added, write: WriteArgs) {
    let Session { workspace, shell } = session;
    shell.statuses(write.verb("Created", "Create"), added.files.iter().map(|file| workspace.show(file)));
    let lines = count(added.lines, "new line");
    shell.status(write.verb("Updated", "Update"), format!("{} ({lines})", workspace.show(&added.page)));
    if let Some(rule) = &added.rule {
        shell.status(write.verb("Allowed", "Allow"), rule);
    }
}
