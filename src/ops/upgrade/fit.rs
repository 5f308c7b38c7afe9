//! Chooses more sections to move out of SKILL.md, until the file fits in `--max-lines`. The text
//! that the model needs least often moves first.

use super::candidates::{self, LEAST_SAVING};
use super::cut::{self, Cut};
use super::headings::Topic;
use super::movable::SectionedSkill;
use super::turns::{self, Turn};

/// The most reference files to split a skill into. A skill that needs more should be restructured
/// by its author.
const MOST_FILES: usize = 14;

/// The most turns to try, which keeps a huge skill fast to split.
const MOST_TURNS: usize = 100;

/// Chooses the cuts that shorten SKILL.md to at most `most` lines. `asked` are the cuts that the user
/// named, and `long` are the cuts that `--split` makes. `required` are the cuts to start from. All
/// lists are in file order and do not overlap.
///
/// Each cut costs the model an extra file read, and scatters the author's text. So if the limit is
/// out of reach, cuts are added only if a few halve SKILL.md. Failing that, the `long` cuts with a
/// heading such as "Reference" are made, if they get halfway to the limit or save a quarter.
pub fn fit(
    skill: &SectionedSkill,
    asked: Vec<Cut>,
    required: &[Cut],
    long: Vec<Cut>,
    most: usize,
) -> Vec<Cut> {
    let lines = skill.source.lines().count();
    let excess = lines.saturating_sub(most);
    let mut taken = vec![];
    let earlier_files = skill.indices().filter(|index| skill.is_pointer(*index)).count();
    let with = |turns: &[Turn]| cut::outermost([required, &turns.concat()].concat());
    let saving = |cuts: &[Cut]| cuts.iter().map(|cut| cut.saving(skill)).sum::<usize>();
    let mut saved = saving(required);
    for turn in turns::in_order(skill, candidates::all(skill, &long)).into_iter().take(MOST_TURNS) {
        if saved >= excess {
            break;
        }
        taken.push(turn);
        let cuts = with(&taken);
        let total = saving(&cuts);
        if total >= saved + LEAST_SAVING && cuts.len() + earlier_files <= MOST_FILES {
            saved = total;
        } else {
            taken.pop();
        }
    }
    if saved < excess && (saved * 2 < lines || with(&taken).len() * 2 > MOST_FILES) {
        let safe = long.into_iter().filter(|cut| Topic::of(skill.title(cut.index)).is_some());
        let planned = cut::outermost(asked.iter().cloned().chain(safe).collect());
        let is_worthwhile = saving(&planned) >= excess.div_ceil(2).min(lines / 4);
        return if is_worthwhile { planned } else { asked };
    }
    // The last turn may save more lines than needed. If so, drop the turns that are now unnecessary,
    // starting with the most needed.
    for position in (0..taken.len()).rev() {
        let turn = taken.remove(position);
        if saving(&with(&taken)) < excess.min(saved) {
            taken.insert(position, turn);
        }
    }
    with(&taken)
}
