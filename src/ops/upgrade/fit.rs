//! Chooses more sections to move out of SKILL.md, until the file fits in `--max-lines`. The text
//! that the model needs least moves first.

use std::cell::LazyCell;

use super::candidates::{self, LEAST_SAVING};
use super::cut::{self, Cut};
use super::headings::Topic;
use super::movable::SectionedSkill;
use super::need::Scorer;
use super::turns::{self, Turn};

/// The most reference files to split a skill into. A skill that needs more should be restructured
/// by its author.
pub const MOST_FILES: usize = 14;

/// A split that misses the limit must still be worth its files. It is if it saves this percentage of
/// SKILL.md.
const GREAT_GAIN: usize = 50;
/// It also is if it gets halfway to the limit, and ends at most this percentage over it. Further from
/// the limit, the author must restructure the skill anyway, and the new files would be in the way.
const NEAR_MISS: usize = 50;
/// A near miss must also save this percentage of SKILL.md. A smaller gain is no reason to add a file.
const LEAST_GAIN: usize = 10;
/// A split that misses the limit may move needed text only for a great gain, into at most this many
/// files.
const MOST_FILES_ON_A_MISS: usize = 7;

/// The most turns to try, which keeps a huge skill fast to split.
const MOST_TURNS: usize = 100;

/// The highest need of a topic that may move to shorten SKILL.md by a few lines.
const MOST_NEED: isize = 45;

/// The extra need that a whole step may have, because its pointer cannot be missed.
const FOR_A_STEP: isize = 25;

/// The most short chapters that may save the last few lines.
const MOST_LAST_TURNS: usize = 2;
/// A chapter with this need stays, even if SKILL.md then misses its limit.
const MOST_LAST_NEED: isize = 70;

/// A group of needed sections is broken up if the split saves this many lines more than it must.
const MOST_OVERSHOOT: usize = 200;

/// Chooses the cuts that shorten SKILL.md to at most `most` lines. `asked` are the cuts that the user
/// named, and `long` are the cuts that `--split` makes. `required` are the cuts to start from. All
/// lists are in file order and do not overlap.
///
/// Each cut costs the model an extra file read, and scatters the author's text. So if the limit is
/// out of reach, cuts are added only for a large gain.
pub fn fit(
    skill: &SectionedSkill,
    asked: Vec<Cut>,
    required: &[Cut],
    long: &[Cut],
    most: usize,
) -> Vec<Cut> {
    let lines = skill.source.lines().count();
    let excess = lines.saturating_sub(most);
    let mut choice = Choice { skill, required, turns: vec![] };
    choice.add_turns(long, most, excess);
    let saved = choice.saving();
    let is_great = |saving: usize| saving * 100 >= lines * GREAT_GAIN;
    if saved < excess && !(is_great(saved) && choice.cuts().len() <= MOST_FILES_ON_A_MISS) {
        choice.turns.retain(|turn| turn.is_dispensable);
        let saving = choice.saving();
        let is_near = excess.saturating_sub(saving) <= (excess / 2).min(most * NEAR_MISS / 100)
            && saving * 100 >= lines * LEAST_GAIN;
        return if is_near || is_great(saving) { choice.cuts() } else { asked };
    }
    choice.drop_unnecessary_turns(excess.min(saved));
    choice.shorten_last_turn(excess);
    choice.cuts()
}

/// The turns that may be made to reach `most` lines, with the least needed first.
///
/// The model can miss a file that it reads only when needed. An author would not risk that to lose a
/// few lines, so the need that is allowed grows by one point for each percent of the file that must go.
///
/// The model cannot miss a file that a step tells it to read, so such a cut is allowed. The exception
/// is a whole step, if the author could shorten the skill's topics in its place.
pub fn allowed_turns(
    skill: &SectionedSkill,
    scorer: &Scorer,
    long: &[Cut],
    most: usize,
) -> Vec<Turn> {
    let lines = skill.source.lines().count();
    let excess = lines.saturating_sub(most);
    let percent = 100 * excess / lines.max(1);
    let has_other_choices = skill.topic_lines() >= excess;
    let most_need = MOST_NEED.saturating_add_unsigned(percent);
    let mut turns = turns::in_order(skill, scorer, candidates::all(skill, long));
    turns.retain(|turn| match turn.cuts[0].topic {
        _ if turn.is_dispensable => true,
        Topic::Step if has_other_choices => turn.need <= most_need + FOR_A_STEP,
        topic => topic.is_read_at_a_step() || turn.need <= most_need,
    });
    turns
}

/// The turns that are chosen so far.
struct Choice<'a> {
    skill: &'a SectionedSkill<'a>,
    required: &'a [Cut],
    /// The turns, with the least needed first.
    turns: Vec<Turn>,
}

impl Choice<'_> {
    fn cuts(&self) -> Vec<Cut> {
        let cuts = self.turns.iter().flat_map(|turn| &turn.cuts);
        cut::outermost(self.required.iter().chain(cuts).cloned().collect())
    }

    fn saving(&self) -> usize {
        cut::total_saving(self.skill, &self.cuts())
    }

    /// Adds the allowed turns until `excess` lines are saved, which leaves `most` lines.
    ///
    /// Every use reads a step, so moving one saves no tokens. If only a few lines are missing, short
    /// chapters move in its place. They also complete a split that would narrowly miss its limit.
    fn add_turns(&mut self, long: &[Cut], most: usize, excess: usize) {
        let (skill, scorer) = (self.skill, Scorer::new(self.skill));
        let short = LazyCell::new(|| turns::for_last_lines(skill, &scorer));
        for turn in allowed_turns(skill, &scorer, long, most).into_iter().take(MOST_TURNS) {
            let is_needed_step = turn.cuts[0].topic == Topic::Step && !turn.is_dispensable;
            if self.saving() >= excess || is_needed_step && self.finish(&short, turn.need, excess) {
                return;
            }
            self.add(turn, LEAST_SAVING);
        }
        if self.saving() < excess {
            // A short chapter that would be the only new file must be a side topic.
            let most_need = if self.saving() > 0 { MOST_LAST_NEED } else { turns::LOW_NEED };
            self.finish(&short, most_need, excess);
        }
    }

    /// Adds `turn`, unless it saves fewer than `least` more lines or makes too many files.
    fn add(&mut self, turn: Turn, least: usize) {
        let before = self.saving();
        self.turns.push(turn);
        let files = self.cuts().len() + self.skill.earlier_files;
        if self.saving() < before + least || files > MOST_FILES {
            self.turns.pop();
        }
    }

    /// Tries to save `excess` lines by adding a few of the `short` turns, each with less than
    /// `most_need`. If they are not enough, adds none and returns `false`.
    fn finish(&mut self, short: &[Turn], most_need: isize, excess: usize) -> bool {
        let chosen = self.turns.len();
        // Only a turn that is already chosen is passed over, so later turns are never reached.
        let reachable = short.iter().take(MOST_FILES + MOST_LAST_TURNS);
        for turn in reachable.take_while(|turn| turn.need < most_need) {
            self.add(turn.clone(), 1);
            if self.saving() >= excess {
                return true;
            }
            if self.turns.len() == chosen + MOST_LAST_TURNS {
                break;
            }
        }
        self.turns.truncate(chosen);
        false
    }

    /// Leaves the first sections of the last turn in SKILL.md, if they are needed and far more than
    /// `excess` lines are saved. The first sections of a group are its basics.
    fn shorten_last_turn(&mut self, excess: usize) {
        let can_shorten = |turn: &Turn| {
            !turn.is_dispensable && turn.cuts.len() > 2 && turn.cuts[0].topic == Topic::Lookup
        };
        while self.turns.last().is_some_and(can_shorten) && self.saving() > excess + MOST_OVERSHOOT
        {
            let last = self.turns.len() - 1;
            let first = self.turns[last].cuts.remove(0);
            if self.saving() < excess {
                self.turns[last].cuts.insert(0, first);
                break;
            }
        }
    }

    /// Drops each turn without which `least` lines are still saved, starting with the most needed.
    fn drop_unnecessary_turns(&mut self, least: usize) {
        for position in (0..self.turns.len()).rev() {
            let turn = self.turns.remove(position);
            if self.saving() < least {
                self.turns.insert(position, turn);
            }
        }
    }
}
