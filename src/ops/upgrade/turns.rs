//! Puts the possible cuts of a SKILL.md in order, from the text that the model needs least often to
//! the text that every use needs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::cut::Cut;
use super::headings::{self, Topic};
use super::movable::SectionedSkill;

/// A topic that saves fewer lines than this is not worth a file of its own.
const GOOD_SAVING: usize = 30;

/// A chapter with fewer lines than this moves late, unless it has a heading such as "Reference".
const LEAST_CHAPTER: usize = 60;

/// The fewest lines that a chapter must have to move if many uses of the skill need it.
const LEAST_COMMON: usize = 70;

/// The cuts that are made together, because making only one would look arbitrary to the author.
pub type Turn = Vec<Cut>;

/// The order in which sections move out. Examples, troubleshooting and optional sections move
/// first, because most uses need none of them. A chapter moves before a subsection, because moving
/// a part of a chapter leaves the rest incomplete.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Optional,
    Chapter,
    /// A subsection of examples or troubleshooting, or an optional step.
    Aside,
    /// A chapter that many uses need, because the description names it.
    CommonChapter,
    /// A short chapter is often one item of a list that the model needs in full.
    ShortChapter,
    Subsection,
    /// Sections whose siblings must stay. Only sample code moves, because prose is usually read
    /// together with its siblings.
    Uneven,
    /// A chapter that later sections build on.
    Groundwork,
    StepBlock,
    StepDetail,
}

/// The sections that move together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group<'a> {
    /// The series that starts at this heading, such as "Case 1", "Case 2" and "Case 3".
    Series(usize),
    /// The topics under this heading.
    Subsections(usize),
    /// The chapters with this label, such as "Template" in "Template: Epic".
    Label(&'a str),
    /// The cut at this position in the list of cuts, which moves alone.
    Alone(usize),
}

/// Groups `cuts` into turns, and sorts the turns. Leaves out the cuts that would cost the author
/// more than they save.
pub fn in_order(skill: &SectionedSkill, cuts: Vec<Cut>) -> Vec<Turn> {
    let mut groups = BTreeMap::<_, Turn>::new();
    for (position, cut) in cuts.into_iter().enumerate() {
        groups.entry(group(skill, &cut).unwrap_or(Group::Alone(position))).or_default().push(cut);
    }
    let mut turns = vec![];
    for (group, mut turn) in groups {
        let Some(mut priority) = turn.iter().filter_map(|cut| Priority::of(skill, cut)).min()
        else {
            continue;
        };
        // A short chapter moves along with its group. A short subsection stays.
        turn.retain(|cut| !skill.is_subsection(cut.index) || Priority::of(skill, cut).is_some());
        if priority < Priority::Uneven && is_uneven(skill, &group, &turn) {
            turn.retain(|cut| skill.is_mostly_code(cut.index));
            priority = Priority::Uneven;
        }
        turns.extend((!turn.is_empty()).then_some((priority, turn)));
    }
    // Authors put the basics before the special topics, so the last topic moves first. Of the other
    // kinds of text, the longest moves first, to make few files.
    turns.sort_by_cached_key(|(priority, turn)| {
        let is_a_topic = (Priority::Chapter..=Priority::Groundwork).contains(priority);
        let rank = |cut: &Cut| if is_a_topic { cut.span.start } else { cut.saving(skill) };
        (*priority, Reverse(turn.iter().map(rank).max()))
    });
    turns.into_iter().map(|(_, turn)| turn).collect()
}

fn group<'a>(skill: &'a SectionedSkill, cut: &Cut) -> Option<Group<'a>> {
    let is_in_a_step = Priority::of(skill, cut) >= Some(Priority::StepBlock);
    match (skill.series[cut.index], skill.parent_section(cut.index)) {
        (Some(first), _) => Some(Group::Series(first)),
        _ if is_in_a_step || is_an_aside(skill, cut.index) => None,
        (_, Some(parent)) => Some(Group::Subsections(parent)),
        _ => skill.title(cut.index).split_once(": ").map(|(label, _)| Group::Label(label)),
    }
}

/// Whether `turn` leaves over a third of its `group` in SKILL.md. That does not matter for workflows,
/// because one use of the skill follows only one of them.
fn is_uneven(skill: &SectionedSkill, group: &Group, turn: &Turn) -> bool {
    let is_member = |sibling: &usize| match group {
        Group::Series(first) => skill.series[*sibling] == Some(*first),
        _ => true,
    };
    let members = skill.siblings(turn[0].index).filter(is_member);
    let moving: usize = turn.iter().map(|cut| cut.lines(skill)).sum();
    matches!(group, Group::Series(_) | Group::Subsections(_))
        && turn.iter().all(|cut| cut.topic != Topic::Workflow)
        && moving * 3 < members.map(|member| skill.lines(member)).sum::<usize>() * 2
}

/// Whether the heading says that the section is examples, troubleshooting or optional, and its
/// parent's does not. Such a section is unlike its siblings, so it can move without them.
fn is_an_aside(skill: &SectionedSkill, index: usize) -> bool {
    let says_so = |index: usize| {
        let title = skill.title(index);
        matches!(Topic::of(title), Some(Topic::Examples | Topic::Trouble))
            || headings::is_optional(title)
            || skill.handles_failed_steps(index)
    };
    says_so(index)
        && skill.series[index].is_none()
        && !skill.parent_section(index).is_some_and(says_so)
}

impl Priority {
    /// Returns `None` if `cut` is not worth making on its own.
    fn of(skill: &SectionedSkill, cut: &Cut) -> Option<Self> {
        let (title, is_chapter) = (skill.title(cut.index), !skill.is_subsection(cut.index));
        let is_groundwork = || {
            headings::announces_setup(title)
                || cut.span.start < skill.opening_end && !skill.is_reference(cut.index)
        };
        let is_long = cut.lines(skill) >= LEAST_COMMON;
        match cut.topic {
            Topic::Step if headings::is_optional(title) => Some(Self::Aside),
            Topic::Block => Some(Self::StepBlock),
            Topic::Result if headings::is_for_every_use(title) => Some(Self::StepBlock),
            Topic::Step => Some(Self::StepDetail),
            Topic::Examples | Topic::Trouble if is_chapter => Some(Self::Optional),
            _ if headings::is_optional(title) && is_chapter => Some(Self::Optional),
            Topic::Workflow => Some(Self::Chapter),
            _ if cut.saving(skill) < GOOD_SAVING => None,
            _ if is_an_aside(skill, cut.index) => Some(Self::Aside),
            _ if skill.called_by_name.contains(&cut.index) => None,
            _ if is_groundwork() => (is_chapter && is_long).then_some(Self::Groundwork),
            _ if is_chapter && skill.is_in_description(cut.index) => {
                (is_long || Topic::of(title).is_some()).then_some(Self::CommonChapter)
            }
            _ if is_chapter && cut.lines(skill) < LEAST_CHAPTER && Topic::of(title).is_none() => {
                Some(Self::ShortChapter)
            }
            _ if is_chapter => Some(Self::Chapter),
            _ => Some(Self::Subsection),
        }
    }
}
