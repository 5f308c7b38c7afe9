//! Chooses more sections to move out of SKILL.md, until the file fits in `--max-lines`. The text
//! that the model needs least often moves first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::cut::{self, Cut};
use super::headings::{self, Topic};
use super::movable::SectionedSkill;
use super::role::{Role, roles};

/// A section must shorten SKILL.md by at least this many lines to be worth an extra file read.
const LEAST_SAVING: usize = 15;

/// The fewest lines that a step must have to move. Every use reads a step, so a short step costs
/// more as a file than it saves.
const LEAST_STEP: usize = 30;

/// A section with fewer bytes than this saves hardly more tokens than its pointer costs.
const THIN_BYTES: usize = 600;

/// The most reference files to split a skill into. A skill that needs more should be restructured
/// by its author.
const MOST_FILES: usize = 12;

/// How many more files [`Strategy::Gentle`] may make than [`Strategy::FewestFiles`].
const EXTRA_FILES: usize = 3;

/// The order in which sections move out. Examples, troubleshooting and optional sections move
/// first, because most uses need none of them. A chapter moves before a subsection, because moving
/// a part of a chapter leaves the rest incomplete.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Optional,
    Chapter,
    Subsection,
    /// A section that may not be reference material, that others build on, or that has too few words
    /// to be worth a file.
    Doubtful,
    StepBlock,
    StepDetail,
}

/// How to choose between sections of the same [`Priority`].
#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    /// Take the last section first, because authors put the basics before the special topics. Take
    /// only a long code block from a step, so that the step's instructions stay in sight.
    Gentle,
    /// Take the longest section first.
    FewestFiles,
}

/// Chooses the cuts that shorten SKILL.md to at most `most` lines. `asked` are the cuts that the user
/// named, and `long` are the cuts that `--split` makes. `required` are the cuts to start from. All
/// lists are in file order and do not overlap.
///
/// Each cut costs the model an extra file read, and scatters the author's text. So if the limit is
/// out of reach, cuts are added only if they halve SKILL.md, and the `long` cuts are made only if
/// they shorten it by a tenth.
pub fn fit(
    skill: &SectionedSkill,
    asked: Vec<Cut>,
    required: &[Cut],
    long: Vec<Cut>,
    most: usize,
) -> Vec<Cut> {
    let lines = skill.source.lines().count();
    let saving = |cuts: &[Cut]| cuts.iter().map(|cut| cut.saving(skill)).sum::<usize>();
    let fits = |cuts: &[Cut]| lines <= most + saving(cuts);
    let [gentle, fewest] = [Strategy::Gentle, Strategy::FewestFiles]
        .map(|strategy| with_more_cuts(skill, required.to_vec(), &long, most, strategy));
    if fits(&gentle) && (gentle.len() <= fewest.len() + EXTRA_FILES || !fits(&fewest)) {
        gentle
    } else if fits(&fewest) || saving(&fewest) * 2 >= lines {
        fewest
    } else {
        let planned = cut::outermost([asked.clone(), long].concat());
        if fits(&planned) || saving(&planned) * 10 >= lines { planned } else { asked }
    }
}

/// Adds cuts to `cuts` until SKILL.md has at most `most` lines, or no more sections can move.
fn with_more_cuts(
    skill: &SectionedSkill,
    cuts: Vec<Cut>,
    long: &[Cut],
    most: usize,
    strategy: Strategy,
) -> Vec<Cut> {
    let mut chosen: BTreeMap<_, _> =
        cuts.into_iter().map(|cut| (cut.span.start, (cut.saving(skill), cut))).collect();
    let asked: BTreeSet<_> = chosen.keys().copied().collect();
    let mut added = vec![];
    let mut saved: usize = chosen.values().map(|(saving, _)| saving).sum();
    let earlier_files = skill.indices().filter(|index| skill.is_pointer(*index)).count();
    let excess = skill.source.lines().count().saturating_sub(most);
    let mut last_turn = None;
    for (turn, cut) in in_turn(skill, long, strategy) {
        let is_new_turn = last_turn.replace(turn) != Some(turn);
        if is_new_turn && saved >= excess || chosen.len() + earlier_files >= MOST_FILES {
            break;
        }
        let around = chosen.range(..=cut.span.start).next_back();
        // A whole step may replace the cut of its longest block.
        let has_moved = around.is_some_and(|(_, (_, outer))| {
            outer.span.end > cut.span.start && outer.topic != Topic::Block
        });
        let saving = cut.saving(skill);
        let inner: usize = chosen.range(cut.span.clone()).map(|(_, (saving, _))| saving).sum();
        if !has_moved && saving >= inner + LEAST_SAVING {
            let replaced = Vec::from_iter(chosen.range(cut.span.clone()).map(|(start, _)| *start));
            replaced.iter().for_each(|start| _ = chosen.remove(start));
            saved += saving - inner;
            let is_optional =
                skill.series[cut.index].is_none() && asked.range(cut.span.clone()).next().is_none();
            added.extend(is_optional.then_some(cut.span.start));
            chosen.insert(cut.span.start, (saving, cut));
        }
    }
    // The last cut may save more lines than needed. If so, drop the cuts that are now unnecessary,
    // starting with the most needed and shortest sections.
    for start in added.iter().rev() {
        if let Some(saving) =
            chosen.get(start).map(|(saving, _)| *saving).filter(|saving| saved >= excess + saving)
        {
            chosen.remove(start);
            saved -= saving;
        }
    }
    chosen.into_values().map(|(_, cut)| cut).collect()
}

/// The possible cuts, each with the number of its turn, in the order in which they are made.
fn in_turn(skill: &SectionedSkill, long: &[Cut], strategy: Strategy) -> Vec<(usize, Cut)> {
    let roles = roles(skill);
    let is_long = |index: &usize| long.binary_search_by_key(index, |cut| cut.index).is_ok();
    let can_move = |index: &usize| skill.own_pin(*index).is_none() && !skill.is_pointer(*index);
    let mut cuts = long.to_vec();
    for index in skill.indices().filter(|index| can_move(index) && !is_long(index)) {
        let whole = section_cut(skill, &roles, index);
        if roles[index] == Role::Topic(Topic::Step)
            && (strategy == Strategy::Gentle || whole.is_none())
        {
            cuts.extend(Cut::of_longest_block(skill, index));
        }
        cuts.extend(whole);
    }
    cuts.sort_by_cached_key(|cut| {
        let priority = Priority::of(skill, cut);
        let goes_by_position = strategy == Strategy::Gentle
            && matches!(priority, Priority::Chapter | Priority::Subsection | Priority::Doubtful);
        (priority, Reverse(if goes_by_position { cut.span.start } else { cut.saving(skill) }))
    });
    // A series moves as a whole, at the turn of its first cut. If only "Case 2" moved, the choice
    // would look arbitrary to the author.
    let mut turns = BTreeMap::new();
    let mut cuts = Vec::from_iter(cuts.into_iter().enumerate().map(|(turn, cut)| {
        (skill.series[cut.index].map_or(turn, |series| *turns.entry(series).or_insert(turn)), cut)
    }));
    cuts.sort_by_key(|(turn, _)| *turn);
    cuts
}

impl Priority {
    fn of(skill: &SectionedSkill, cut: &Cut) -> Self {
        let is_chapter = !skill.is_subsection(cut.index);
        match cut.topic {
            Topic::Block => Self::StepBlock,
            Topic::Step => Self::StepDetail,
            Topic::Examples | Topic::Trouble if is_chapter => Self::Optional,
            _ if headings::is_optional(skill.title(cut.index)) => Self::Optional,
            Topic::Workflow => Self::Chapter,
            _ if cut.span.len() < THIN_BYTES => Self::Doubtful,
            _ if headings::announces_setup(skill.title(cut.index)) => Self::Doubtful,
            _ if is_chapter
                && !skill.is_reference(cut.index)
                && skill.is_probably_reference(cut.index) =>
            {
                Self::Doubtful
            }
            _ if is_chapter => Self::Chapter,
            _ => Self::Subsection,
        }
    }
}

/// The cut for the section at `index`: the whole section if that can move, or else the text above
/// the section's first subheading.
fn section_cut(skill: &SectionedSkill, roles: &[Role], index: usize) -> Option<Cut> {
    let is_workflow = skill.is_one_of_several_workflows(index);
    let topic = match roles[index] {
        _ if skill.is_index(&skill.span(index)) => return None,
        _ if !skill.body_only_in(&skill.outline.headings[index].span).is_empty() => return None,
        _ if is_workflow => Topic::Workflow,
        Role::EveryUse | Role::Process => return None,
        Role::Topic(Topic::Step) => Topic::Step,
        _ if skill.is_list_entry(index) => return None,
        Role::Topic(topic) => topic,
        Role::Unknown if skill.is_reference(index) || skill.is_probably_reference(index) => {
            Topic::Lookup
        }
        Role::Unknown => return None,
    };
    let title = skill.title(index);
    let is_needed_part = skill.is_subsection(index)
        && headings::is_for_every_use(title)
        && !headings::is_optional(title);
    if topic == Topic::Lookup && is_needed_part {
        return None;
    }
    let must_stay = |inner: usize| {
        let is_needed = matches!(roles[inner], Role::EveryUse | Role::Process)
            && skill.own_pin(inner).is_none();
        let is_own_step = roles[inner] == Role::Topic(Topic::Step) && topic != Topic::Step;
        // A workflow takes its own steps along. Two workflows do not share a file, because one use
        // of the skill needs only one of them.
        (is_needed || is_own_step) && !is_workflow
            || skill.is_one_of_several_workflows(inner)
            || !skill.body_only_in(&skill.own_span(inner)).is_empty()
    };
    // Do not move over two thirds of the skill into one file. Every use would have to read that
    // file, so nothing would be saved.
    let is_most = |cut: &Cut| cut.lines(skill) * 3 > skill.body_lines * 2;
    let is_needed_step = |cut: &Cut| {
        topic == Topic::Step && (cut.lines(skill) < LEAST_STEP || cut.hides_control_flow(skill))
    };
    let is_worthwhile = |cut: &Cut| cut.is_clean(skill) && !is_most(cut) && !is_needed_step(cut);
    let whole = (!skill.inner(index).any(must_stay))
        .then(|| Cut::new(skill, index, skill.span(index), topic));
    let own = || (!is_workflow).then(|| Cut::new(skill, index, skill.own_span(index), topic));
    whole.filter(is_worthwhile).or_else(|| own().filter(is_worthwhile))
}
