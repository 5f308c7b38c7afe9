//! Groups the possible cuts of a SKILL.md into "turns", and sorts the turns by how much the model
//! needs their text.

use std::collections::BTreeMap;

use super::candidates;
use super::cut::Cut;
use super::headings::Topic;
use super::movable::{LONG_IN_SERIES, SectionedSkill};
use super::need::{self, Scorer};

/// Most uses of a skill can do without text whose need is at most this.
pub const LOW_NEED: isize = 35;

/// The extra need of subsections that move without their chapter, which they leave incomplete.
const FOR_SUBSECTIONS: isize = 10;
/// The extra need of sections that move while over a third of their group stays.
const FOR_UNEVEN: isize = 15;

/// A subsection that saves fewer lines than this is not worth a file of its own.
const LEAST_SUBSECTION: usize = 30;

/// The cuts that are made together, because making only one would look arbitrary to the author.
#[derive(Clone)]
pub struct Turn {
    pub cuts: Vec<Cut>,
    /// How much the model needs the text. See [`Scorer::need`].
    pub need: isize,
    /// Whether most uses of the skill can do without the text.
    pub is_dispensable: bool,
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
    /// The subsections with this heading, such as an "Example" in each of several chapters.
    Namesakes(&'a str),
    /// The cut at this position in the list of cuts, which moves alone.
    Alone(usize),
}

/// Groups `cuts` into turns, and sorts the turns. Leaves out the cuts that would cost the author
/// more than they save.
pub fn in_order(skill: &SectionedSkill, scorer: &Scorer, cuts: Vec<Cut>) -> Vec<Turn> {
    let mut groups = BTreeMap::<_, Vec<Cut>>::new();
    for (position, cut) in cuts.into_iter().enumerate() {
        groups.entry(group(skill, &cut).unwrap_or(Group::Alone(position))).or_default().push(cut);
    }
    let mut turns = vec![];
    for (group, mut cuts) in groups {
        cuts.sort_by_key(|cut| cut.span.start);
        for run in cuts.chunk_by(|cut, next| !has_a_gap(skill, cut, next)) {
            turns.extend(turn(skill, scorer, &group, run.to_vec()));
        }
    }
    turns.sort_by_key(|turn| turn.need);
    turns
}

/// The turns that may save the last few lines, with the least needed first. Each has one cut.
pub fn for_last_lines(skill: &SectionedSkill, scorer: &Scorer) -> Vec<Turn> {
    let cuts = candidates::for_last_lines(skill).into_iter().enumerate();
    let mut turns = Vec::from_iter(
        cuts.filter_map(|(position, cut)| turn(skill, scorer, &Group::Alone(position), vec![cut])),
    );
    turns.sort_by_key(|turn| turn.need);
    turns
}

/// The turn that moves `cuts`, or those of them that are worth moving. Returns `None` if none is.
fn turn(
    skill: &SectionedSkill,
    scorer: &Scorer,
    group: &Group,
    mut cuts: Vec<Cut>,
) -> Option<Turn> {
    let is_part = |cut: &Cut| {
        skill.is_subsection(cut.index)
            && !matches!(cut.topic, Topic::Workflow | Topic::Step | Topic::Block)
    };
    cuts.retain(|cut| !is_part(cut) || cut.saving(skill) >= LEAST_SUBSECTION);
    // Text that may state rules moves only if it is clearly a side topic.
    cuts.retain(|cut| !need::may_state_rules(skill, cut) || scorer.need(cut) <= LOW_NEED);
    let is_uneven = is_uneven(skill, group, &cuts);
    // Prose is usually read together with its siblings, so only sample code moves without them.
    cuts.retain(|cut| !is_uneven || skill.is_mostly_code(cut.index));
    let total: isize = cuts.iter().map(|cut| scorer.need(cut)).sum();
    let need = total.checked_div(cuts.len().cast_signed())?;
    let leaves_its_chapter = is_part(&cuts[0]) && !skill.is_an_aside(cuts[0].index);
    let extra =
        FOR_SUBSECTIONS * isize::from(leaves_its_chapter) + FOR_UNEVEN * isize::from(is_uneven);
    let need = need + extra;
    let is_dispensable =
        need <= LOW_NEED || !is_uneven && cuts.iter().all(|cut| need::is_announced(skill, cut));
    Some(Turn { cuts, need, is_dispensable })
}

/// Whether a long part of their series must stay between `cut` and `next`. The two then move in
/// separate turns, because moving parts 1, 3 and 5 without need would look arbitrary.
fn has_a_gap(skill: &SectionedSkill, cut: &Cut, next: &Cut) -> bool {
    let series = skill.series[cut.index];
    series.is_some()
        && (cut.index + 1..next.index)
            .any(|between| skill.series[between] == series && skill.lines(between) > LONG_IN_SERIES)
}

fn group<'a>(skill: &'a SectionedSkill, cut: &Cut) -> Option<Group<'a>> {
    let is_in_a_step = matches!(cut.topic, Topic::Step | Topic::Block) || cut.is_part(skill);
    match (skill.series[cut.index], skill.parent_section(cut.index)) {
        (Some(first), _) => Some(Group::Series(first)),
        _ if is_in_a_step => None,
        _ if skill.is_an_aside(cut.index) => Some(Group::Namesakes(skill.title(cut.index))),
        (_, Some(parent)) => Some(Group::Subsections(parent)),
        _ => skill.title(cut.index).split_once(": ").map(|(label, _)| Group::Label(label)),
    }
}

/// Whether `turn` leaves over a third of its `group` in SKILL.md. That does not matter for workflows,
/// because one use of the skill follows only one of them.
fn is_uneven(skill: &SectionedSkill, group: &Group, turn: &[Cut]) -> bool {
    let is_member = |sibling: &usize| match group {
        Group::Series(first) => skill.series[*sibling] == Some(*first),
        _ => true,
    };
    let members = turn.iter().take(1).flat_map(|cut| skill.siblings(cut.index)).filter(is_member);
    let moving: usize = turn.iter().map(|cut| cut.lines(skill)).sum();
    matches!(group, Group::Series(_) | Group::Subsections(_))
        && turn.iter().all(|cut| cut.topic != Topic::Workflow)
        && moving * 3 < members.map(|member| skill.lines(member)).sum::<usize>() * 2
}
