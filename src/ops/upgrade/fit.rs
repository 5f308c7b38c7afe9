//! Chooses more sections to move out of SKILL.md, until the file fits in `--max-lines`. The text
//! that the model needs least often moves first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::cut::{self, Cut};
use super::headings::{self, Topic};
use super::movable::SectionedSkill;
use super::role::{Role, roles};
use super::sample;

/// A section must shorten SKILL.md by at least this many lines to be worth an extra file read.
const LEAST_SAVING: usize = 15;

/// A section that saves fewer lines than this moves only after the longer sections have.
const GOOD_SAVING: usize = 30;

/// The fewest lines that a step must have to move, unless it is a fifth of the body. Every use reads
/// a step, so a short step costs more as a file than it saves.
const LEAST_STEP: usize = 60;

/// The most reference files to split a skill into. A skill that needs more should be restructured
/// by its author.
const MOST_FILES: usize = 14;

/// The most turns to try, which keeps a huge skill fast to split.
const MOST_TURNS: usize = 100;

/// The order in which sections move out. Examples, troubleshooting and optional sections move
/// first, because most uses need none of them. A chapter moves before a subsection, because moving
/// a part of a chapter leaves the rest incomplete.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Optional,
    Chapter,
    Subsection,
    /// A section that later sections may build on, or that is hardly worth a file.
    Doubtful,
    /// A topic that the skill's description names, so that many uses are about it.
    Described,
    /// Subsections whose siblings must stay.
    Uneven,
    StepBlock,
    StepDetail,
}

/// The cuts that are made together, because making only one would look arbitrary to the author.
type Turn = Vec<Cut>;

/// Chooses the cuts that shorten SKILL.md to at most `most` lines. `asked` are the cuts that the user
/// named, and `long` are the cuts that `--split` makes. `required` are the cuts to start from. All
/// lists are in file order and do not overlap.
///
/// Each cut costs the model an extra file read, and scatters the author's text. So if the limit is
/// out of reach, cuts are added only if they halve SKILL.md. Failing that, the `long` cuts with a
/// heading such as "Reference" are made, if they shorten it by a tenth.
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
    for turn in turns(skill, &long).into_iter().take(MOST_TURNS) {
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
    if saved < excess && saved * 2 < lines {
        let safe = long.into_iter().filter(|cut| Topic::of(skill.title(cut.index)).is_some());
        let planned = cut::outermost(asked.iter().cloned().chain(safe).collect());
        let is_worthwhile = saving(&planned) >= excess.min(lines.div_ceil(10));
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

/// The possible cuts, in the order in which they are made.
fn turns(skill: &SectionedSkill, long: &[Cut]) -> Vec<Turn> {
    let roles = roles(skill);
    let is_long = |index: &usize| long.binary_search_by_key(index, |cut| cut.index).is_ok();
    let can_move = |index: &usize| skill.own_pin(*index).is_none() && !skill.is_pointer(*index);
    let mut cuts = long.to_vec();
    for index in skill.indices().filter(|index| can_move(index) && !is_long(index)) {
        if roles[index] == Role::Topic(Topic::Step) {
            cuts.extend(Cut::of_longest_block(skill, index));
        }
        cuts.extend(section_cut(skill, &roles, index));
    }
    // Every use needs the sample of the output, but only at its last step.
    cuts.extend(sample::all(skill).into_iter().map(|(_, cut)| cut).filter(|cut| {
        roles[cut.index] == Role::EveryUse
            && cut.topic == Topic::Result
            && cut.saving(skill) >= cut::LEAST_BLOCK
            && cut.is_clean(skill)
    }));
    cuts.retain(|cut| cut.saving(skill) >= LEAST_SAVING);
    // Authors put the basics before the special topics, so the last topic moves first. Of the text
    // that most uses need, the longest moves first, to make few files.
    cuts.sort_by_cached_key(|cut| match Priority::of(skill, cut) {
        priority @ (Priority::Chapter | Priority::Subsection | Priority::Described) => {
            (priority, Reverse(cut.span.start))
        }
        priority => (priority, Reverse(cut.saving(skill))),
    });
    let (mut turns, mut positions) = (Vec::<Turn>::new(), BTreeMap::new());
    for cut in cuts {
        let position = match group(skill, &cut) {
            Some(group) => *positions.entry(group).or_insert(turns.len()),
            None => turns.len(),
        };
        match turns.get_mut(position) {
            Some(turn) => turn.push(cut),
            None => turns.push(vec![cut]),
        }
    }
    let mut lines_under = BTreeMap::new();
    // A turn is uneven if it leaves over a third of its parent's subsections behind.
    let mut is_uneven = |turn: &Turn| {
        let index = turn[0].index;
        let count = || skill.siblings(index).map(|sibling| skill.lines(sibling)).sum::<usize>();
        let all = *lines_under.entry(skill.parents[index]).or_insert_with(count);
        turn.iter().map(|cut| cut.lines(skill)).sum::<usize>() * 3 < all * 2
    };
    let prioritised = turns.into_iter().filter_map(|turn| match Priority::of(skill, &turn[0]) {
        priority
            if priority <= Priority::Described
                && skill.is_subsection(turn[0].index)
                && is_uneven(&turn) =>
        {
            let is_worth_a_hole = turn.iter().any(|cut| cut.saving(skill) >= GOOD_SAVING);
            is_worth_a_hole.then_some((Priority::Uneven, turn))
        }
        priority => Some((priority, turn)),
    });
    let mut prioritised = Vec::from_iter(prioritised);
    prioritised.sort_by_key(|(priority, _)| *priority);
    prioritised.into_iter().map(|(_, turn)| turn).collect()
}

/// The sections that move together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group<'a> {
    /// The series that starts at this heading, such as "Case 1", "Case 2" and "Case 3".
    Series(usize),
    /// The long subsections of the section at this heading.
    Subsections(usize),
    /// The chapters with this label, such as "Template" in "Template: Epic".
    Label(&'a str),
}

fn group<'a>(skill: &'a SectionedSkill, cut: &Cut) -> Option<Group<'a>> {
    let (label, parent) = (skill.title(cut.index).split_once(": "), skill.parents[cut.index]);
    skill.series[cut.index].map(Group::Series).or_else(|| match Priority::of(skill, cut) {
        Priority::Subsection => parent.map(Group::Subsections),
        Priority::Chapter => label.map(|(label, _)| Group::Label(label)),
        _ => None,
    })
}

impl Priority {
    fn of(skill: &SectionedSkill, cut: &Cut) -> Self {
        let (title, is_chapter) = (skill.title(cut.index), !skill.is_subsection(cut.index));
        match cut.topic {
            Topic::Step if headings::is_optional(title) => Self::Subsection,
            Topic::Block => Self::StepBlock,
            Topic::Result if headings::is_for_every_use(title) => Self::StepBlock,
            Topic::Step => Self::StepDetail,
            Topic::Examples | Topic::Trouble if is_chapter => Self::Optional,
            _ if headings::is_optional(title) && is_chapter => Self::Optional,
            Topic::Workflow => Self::Chapter,
            _ if skill
                .with_ancestors(cut.index)
                .any(|above| !skill.is_title(above) && skill.is_in_description(above)) =>
            {
                Self::Described
            }
            _ if cut.saving(skill) < GOOD_SAVING || headings::announces_setup(title) => {
                Self::Doubtful
            }
            _ if cut.span.start < skill.opening_end && !skill.is_reference(cut.index) => {
                Self::Doubtful
            }
            _ if is_chapter => Self::Chapter,
            _ => Self::Subsection,
        }
    }
}

/// The cut for the section at `index`, if the whole section can move. For a step, the text above its
/// first subheading may move alone.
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
        Role::Unknown if skill.is_reference(index) => Topic::Lookup,
        Role::Unknown => return None,
    };
    let title = skill.title(index);
    let is_needed_part = skill.is_subsection(index)
        && headings::is_for_every_use(title)
        && !headings::is_optional(title);
    if topic == Topic::Lookup && is_needed_part {
        return None;
    }
    // In a procedure, a chapter of code or tables is usually needed by the steps, unless its heading
    // calls it reference material. A short one must also follow the first step.
    let is_announced = Topic::of(title).is_some() || headings::is_catalogue(title);
    let serves_steps = skill
        .first_step
        .is_some_and(|first| !is_announced || index < first && skill.lines(index) < LEAST_STEP);
    if topic == Topic::Lookup && serves_steps && !skill.is_subsection(index) {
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
        let is_short = cut.lines(skill) < LEAST_STEP.min(skill.body_lines / 5);
        topic == Topic::Step && (is_short || cut.hides_control_flow(skill))
    };
    let is_worthwhile = |cut: &Cut| cut.is_clean(skill) && !is_most(cut) && !is_needed_step(cut);
    let whole = (!skill.inner(index).any(must_stay))
        .then(|| Cut::new(skill, index, skill.span(index), topic));
    let own =
        || (topic == Topic::Step).then(|| Cut::new(skill, index, skill.own_span(index), topic));
    whole.filter(is_worthwhile).or_else(|| own().filter(is_worthwhile))
}
