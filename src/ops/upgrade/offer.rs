//! Finds the skills that the user may want to upgrade, and the upgrades to offer for each skill.

use foldhash::HashSet;

use super::UpgradeOptions;
use super::movable::SectionedSkill;
use crate::agents::standard::ADVISED_LINES;
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::{limits, program};
use crate::skill::level::Level;
use crate::skill::section;
use crate::skill::section::Section;
use crate::view::{Entry, Kind, Scope, View, Workspace};

pub enum Offer {
    Split {
        sections: usize,
        lines: usize,
    },
    /// Shorten a SKILL.md that is longer than Claude Code's documentation advises.
    Fit {
        lines: usize,
    },
    Sections(Vec<Section>),
    Level(Level),
}

impl Offer {
    pub fn accept(&self, options: &mut UpgradeOptions) {
        match self {
            Self::Split { .. } => options.split = true,
            Self::Fit { .. } => options.max_lines = Some(ADVISED_LINES),
            Self::Sections(_) => options.sections = true,
            Self::Level(level) => options.level = options.level.max(Some(*level)),
        }
    }
}

pub fn offers(workspace: &Workspace, target: &Entry) -> Result<Vec<Offer>> {
    let file = workspace
        .tree
        .text(&target.path, limits::PROMPT_BYTES)
        .map_err(|cause| cause.refusal(&target.path))?;
    let skill =
        SectionedSkill::parse(workspace.tree, &file.text, &workspace.root(&target.scope).folder);
    let (long, _) = skill.long_references();
    let split = Offer::Split {
        sections: long.len(),
        lines: long.iter().map(|index| skill.lines(*index)).sum(),
    };
    let missing = section::missing(&skill.outline);
    let lines = file.text.lines().count();
    let restructures = [
        (!long.is_empty()).then_some(split),
        (lines > ADVISED_LINES).then_some(Offer::Fit { lines }),
        (!missing.is_empty()).then_some(Offer::Sections(missing)),
    ];
    let levels = [Level::Two, Level::Three]
        .into_iter()
        .filter(|level| *level > target.level(workspace.tree))
        .map(Offer::Level);
    Ok(restructures.into_iter().flatten().chain(levels).collect())
}

/// The most skill names that an error lists as examples.
const NAMES_SHOWN: usize = 5;

/// The skills that the user could mean when no name is given. Fails if there are none. Also fails
/// if there are several and the user cannot be prompted to choose.
pub fn candidates(view: &View, scope: &Scope, can_ask: bool) -> Result<Vec<Entry>> {
    if let Some(entry) = view.current_skill(scope) {
        return Ok(vec![entry]);
    }
    let (mut skills, mut seen) = (view.within_reach(scope), HashSet::default());
    skills.retain(|skill| skill.kind == Kind::Skill && seen.insert(skill.real_path().to_owned()));
    match skills.len() {
        0 => {
            let help = program::hint(
                "pass the name of a command to migrate and upgrade it, or create a skill with `skill new`",
            );
            Err(Error::refused(Diagnostic::error("there is no skill here").help(help)))
        }
        number @ 2.. if !can_ask => {
            let names =
                quoted_list(skills.iter().take(NAMES_SHOWN).map(|skill| skill.known_name()));
            let help = format!(
                "name one of the skills{} {names}",
                if number > NAMES_SHOWN { ", such as" } else { ":" }
            );
            Err(Error::usage(format!(
                "no skill name was given, and there are {number} skills here"
            ))
            .help(help))
        }
        _ => Ok(skills.into_iter().cloned().collect()),
    }
}
