//! Finds every cut that `--split` and `--max-lines` may make in a SKILL.md.

use std::collections::BTreeSet;

use super::cut::{self, Cut};
use super::headings::{self, Topic};
use super::movable::{Kept, SectionedSkill};
use super::role::Role;
use super::sample;
use crate::skill::section;

/// A section must shorten SKILL.md by at least this many lines to be worth an extra file read.
pub const LEAST_SAVING: usize = 15;

/// The least saving of a chapter that brings SKILL.md within its limit.
const LEAST_LAST_SAVING: usize = 10;

/// The fewest lines that a step must have to move, unless it is a fifth of the body. Every use reads
/// a step, so a short step costs more as a file than it saves.
const LEAST_STEP: usize = 60;

/// The cuts that `--split` makes, in file order, and the long sections that it leaves in SKILL.md.
pub fn long(skill: &SectionedSkill) -> (Vec<Cut>, Vec<Kept>) {
    let (long, mut kept) = skill.long_references();
    let mut cuts = vec![];
    for index in long {
        let (cut, title) = (Cut::of_section(skill, index), skill.title(index).into());
        match cut.flaw(skill) {
            Some(pin) => kept.push(Kept { index, title, lines: skill.lines(index), pin }),
            None => cuts.push(cut),
        }
    }
    let moving = BTreeSet::from_iter(cuts.iter().map(|cut| cut.index));
    cuts.retain(|cut| {
        !skill.is_list_entry(cut.index)
            || skill.siblings(cut.index).all(|sibling| moving.contains(&sibling))
    });
    (cuts, kept)
}

/// The possible cuts, which may overlap. They include `long`, the cuts that `--split` makes.
pub fn all(skill: &SectionedSkill, long: &[Cut]) -> Vec<Cut> {
    let roles = &skill.roles;
    let is_long = |index: &usize| long.binary_search_by_key(index, |cut| cut.index).is_ok();
    let mut cuts = long.to_vec();
    for index in unpinned(skill).filter(|index| !is_long(index)) {
        if roles[index] == Role::Topic(Topic::Step) {
            cuts.extend(Cut::of_longest_block(skill, index));
        }
        cuts.extend(section_cut(skill, index));
    }
    // Every use needs the sample of the output, but only at its last step.
    cuts.extend(sample::all(skill).into_iter().map(|(_, cut)| cut).filter(|cut| {
        roles[cut.index] == Role::EveryUse
            && cut.topic == Topic::Result
            && cut.saving(skill) >= cut::LEAST_BLOCK
            && cut.is_clean(skill)
    }));
    cuts.retain(|cut| cut.saving(skill) >= LEAST_SAVING);
    cuts
}

/// The chapters that may move to save the last few lines. Most of them are too short to be worth a
/// file otherwise.
pub fn for_last_lines(skill: &SectionedSkill) -> Vec<Cut> {
    // A short numbered chapter may be a step, and would leave a hole among its neighbours.
    let is_chapter = |index: &usize| {
        !skill.is_subsection(*index)
            && skill.series[*index].is_none()
            && !headings::is_numbered_step(skill.title(*index))
    };
    let cuts = unpinned(skill).filter(is_chapter).filter_map(|index| section_cut(skill, index));
    cuts.filter(|cut| !cut.topic.is_read_at_a_step() && cut.saving(skill) >= LEAST_LAST_SAVING)
        .collect()
}

fn unpinned(skill: &SectionedSkill) -> impl Iterator<Item = usize> {
    skill.indices().filter(|index| skill.own_pin(*index).is_none() && !skill.is_pointer(*index))
}

/// The cut for the section at `index`, if the whole section can move. For a step, the text above its
/// first subheading may move alone.
fn section_cut(skill: &SectionedSkill, index: usize) -> Option<Cut> {
    let (roles, is_workflow) = (&skill.roles, skill.is_one_of_several_workflows(index));
    let topic = match roles[index] {
        _ if skill.is_index(&skill.span(index)) || skill.wraps_an_aside(index) => return None,
        _ if !skill.body_only_in(&skill.outline.headings[index].span).is_empty() => return None,
        _ if is_workflow => Topic::Workflow,
        Role::EveryUse | Role::Process => return None,
        Role::Topic(Topic::Step) => Topic::Step,
        Role::Topic(Topic::Lookup) if section::is_step(skill.title(index)) => Topic::Step,
        _ if skill.is_list_entry(index) => return None,
        Role::Topic(topic) => topic,
        Role::Unknown if skill.is_reference(index) || !skill.is_subsection(index) => Topic::Lookup,
        Role::Unknown => return None,
    };
    let title = skill.title(index);
    let is_needed_part = skill.is_subsection(index)
        && headings::is_for_every_use(title)
        && !headings::is_optional(title);
    if is_needed_part
        && (topic == Topic::Lookup || topic == Topic::Examples && Topic::of(title).is_none())
    {
        return None;
    }
    let must_stay = |inner: usize| {
        // A topic's own checklist or best practices are needed only with that topic.
        let serves_the_topic = topic == Topic::Lookup && skill.is_needed_by_its_heading(inner);
        let is_needed = matches!(roles[inner], Role::EveryUse | Role::Process)
            && skill.own_pin(inner).is_none()
            && !serves_the_topic;
        let is_own_step = roles[inner] == Role::Topic(Topic::Step) && topic != Topic::Step;
        // A workflow takes its own steps along. Two workflows do not share a file, because one use
        // of the skill needs only one of them.
        (is_needed || is_own_step) && !is_workflow
            || skill.is_one_of_several_workflows(inner)
            || !skill.body_only_in(&skill.own_span(inner)).is_empty()
    };
    // Do not move over two thirds of the skill into one file. Every use would have to read that
    // file, so nothing would be saved.
    let is_most = |cut: &Cut| skill.is_most_of_the_body(cut.lines(skill));
    let is_needed_step = |cut: &Cut| {
        // An earlier split has shortened the body, and must not make a short step look long.
        let is_short = cut.lines(skill) < LEAST_STEP
            && (cut.lines(skill) < skill.body_lines / 5 || skill.earlier_files > 0);
        topic == Topic::Step && (is_short || cut.hides_control_flow(skill))
    };
    let is_worthwhile = |cut: &Cut| cut.is_clean(skill) && !is_most(cut) && !is_needed_step(cut);
    let whole = (!skill.inner(index).any(must_stay))
        .then(|| Cut::new(skill, index, skill.span(index), topic));
    let own =
        || (topic == Topic::Step).then(|| Cut::new(skill, index, skill.own_span(index), topic));
    whole.filter(is_worthwhile).or_else(|| own().filter(is_worthwhile))
}
