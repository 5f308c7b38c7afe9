//! Turns the user's options, such as `--split` and `--section`, into the cuts of a SKILL.md.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::cut::{self, Cut};
use super::movable::{Kept, SectionedSkill};
use super::pin::Pin;
use super::{UpgradeOptions, candidates, fit};
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::{paths, text};
use crate::files::TextFile;
use crate::syntax::outline::Outline;

/// The most headings to suggest when a section is not found.
const TITLES_SHOWN: usize = 20;

/// Chooses the ranges of text to move out of SKILL.md, in file order and not overlapping. Also
/// returns the long sections that stay in SKILL.md.
pub fn cuts(
    skill: &SectionedSkill,
    path: &Path,
    options: &UpgradeOptions,
    room: Option<usize>,
    sample: Option<Cut>,
    others: &BTreeMap<PathBuf, TextFile>,
) -> Result<(Vec<Cut>, Vec<Kept>)> {
    let (long, mut kept) =
        if options.chooses_sections() { candidates::long(skill) } else { Default::default() };
    let mut asked = Vec::from_iter(sample);
    for heading in &options.headings {
        asked.extend(
            named(path, skill, heading, others)?.map(|index| Cut::of_section(skill, index)),
        );
    }
    let overruled = kept.iter().filter(|section| {
        options.ticked.as_ref().is_some_and(|ticked| ticked.contains(&section.index))
    });
    asked.extend(
        overruled
            .filter(|section| section.pin.can_be_overruled())
            .map(|section| Cut::of_section(skill, section.index)),
    );
    let asked = cut::outermost(asked);
    let mut cuts = asked.clone();
    if options.split {
        cuts = cut::outermost([cuts, long.clone()].concat());
    }
    if let Some(room) = room {
        cuts = fit::fit(skill, asked, &cuts, &long, room);
        kept.retain(|section| section.pin == Pin::Unclosed);
    }
    cuts.retain(|cut| options.ticked.as_ref().is_none_or(|ticked| ticked.contains(&cut.index)));
    kept.retain(|section| cuts.binary_search_by_key(&section.index, |cut| cut.index).is_err());
    Ok((cuts, kept))
}

/// The sections that `--keep` means by `typed`: those with that heading, or else those whose heading
/// contains it.
pub fn to_keep(skill: &SectionedSkill, path: &Path, typed: &str) -> Result<Vec<usize>> {
    let mut found = with_title(skill, typed);
    if found.is_empty() {
        let wanted = folded_title(typed);
        found.extend(
            skill.indices().filter(|index| folded_title(skill.title(*index)).contains(&wanted)),
        );
    }
    if found.is_empty() {
        return Err(Error::refused(no_such_section(skill, path, typed)));
    }
    Ok(found)
}

fn folded_title(title: &str) -> String {
    text::folded(title.replace(['`', '*'], "").trim_start_matches('#').trim())
}

fn with_title(skill: &SectionedSkill, typed: &str) -> Vec<usize> {
    let wanted = folded_title(typed);
    skill.indices().filter(|index| folded_title(skill.title(*index)) == wanted).collect()
}

fn no_such_section(skill: &SectionedSkill, path: &Path, typed: &str) -> Diagnostic {
    let movable =
        skill.indices().filter(|index| skill.pin(*index).is_none() && !skill.is_pointer(*index));
    let titles: BTreeSet<_> = movable.map(|index| skill.title(index)).take(TITLES_SHOWN).collect();
    let error = Diagnostic::error(format!("there is no section called `{typed}`")).file(path);
    if titles.is_empty() {
        error
    } else {
        error.help(format!("sections that can move include {}", quoted_list(titles)))
    }
}

/// Finds the section with the heading `typed`, and checks that the section can move. Returns `None`
/// if an earlier split already moved the section.
fn named(
    path: &Path,
    skill: &SectionedSkill,
    typed: &str,
    others: &BTreeMap<PathBuf, TextFile>,
) -> Result<Option<usize>> {
    let (mut found, headings, wanted) =
        (with_title(skill, typed), &skill.outline.headings, folded_title(typed));
    let shallowest = found.iter().map(|index| headings[*index].depth).min();
    found.retain(|index| Some(headings[*index].depth) == shallowest);
    let is_elsewhere = || {
        let mut references =
            others.iter().filter(|(other, _)| paths::parent(other).ends_with("references"));
        references.any(|(_, file)| {
            Outline::parse(&file.text, 0)
                .headings
                .iter()
                .any(|heading| folded_title(&heading.title) == wanted)
        })
    };
    let at = |index: usize, message: String| {
        Diagnostic::error(message).at(path, skill.source, headings[index].span.clone())
    };
    let diagnostic = match found[..] {
        [] if is_elsewhere() => return Ok(None),
        [index] if skill.is_pointer(index) && Cut::of_section(skill, index).saving(skill) <= 2 => {
            return Ok(None);
        }
        [index] => match skill.pin(index).filter(|pin| !pin.can_be_overruled()) {
            None => return Ok(Some(index)),
            Some(pin) => at(index, format!("the section `{typed}` cannot move: {pin}")),
        },
        [_, second, ..] => at(second, format!("{} sections are called `{typed}`", found.len()))
            .help("give the section that you want to move a unique heading, and run the command again"),
        [] => no_such_section(skill, path, typed),
    };
    Err(Error::refused(diagnostic))
}
