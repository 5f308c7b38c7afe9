//! Chooses more sections to move out of SKILL.md, until the file fits in `--max-lines`. The text
//! that the model needs least often moves first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::cut::{self, Cut};
use super::headings::{self, Topic};
use super::movable::{Pin, SectionedSkill};
use crate::skill::directives::{self, Directives};
use crate::skill::section::{self, Section};

/// A section must shorten SKILL.md by at least this many lines to be worth an extra file read.
const LEAST_SAVING: usize = 15;

/// The most reference files to split a skill into. A skill that needs more should be restructured
/// by its author.
const MOST_FILES: usize = 12;

/// How often the model needs the text under a heading, which decides whether the text may move.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    EveryUse,
    /// The section that lists the steps.
    Process,
    Topic(Topic),
    /// Neither the heading's words nor its position say when the text is needed.
    Unknown,
}

/// The order in which sections move out: reference material first, then the details of steps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Reference,
    StepDetail,
}

/// The number of lines that no split can move out of SKILL.md, for each reason.
pub struct Floor {
    pub frontmatter: usize,
    pub rules: usize,
    pub every_use: usize,
    pub body_only: usize,
    pub generated_or_kept: usize,
}

/// Adds cuts to `cuts` until SKILL.md has at most `most` lines, or no more sections can move. Both
/// `cuts` and the result are in file order and do not overlap.
///
/// The details of a step are needed on every use, so moving them costs the model an extra
/// read. They move only if SKILL.md then fits, or at least loses half of its lines.
pub fn fit(skill: &SectionedSkill, cuts: Vec<Cut>, most: usize) -> Vec<Cut> {
    let with_steps = fit_with(skill, cuts.clone(), most, Priority::StepDetail);
    let saved: usize = with_steps.iter().map(|cut| cut.saving(skill)).sum();
    let lines = skill.source.lines().count();
    if lines <= most + saved || saved * 2 >= lines {
        with_steps
    } else {
        fit_with(skill, cuts, most, Priority::Reference)
    }
}

/// Like [`fit`], with only the cuts up to the priority `last`.
fn fit_with(skill: &SectionedSkill, cuts: Vec<Cut>, most: usize, last: Priority) -> Vec<Cut> {
    let mut chosen: BTreeMap<_, _> =
        cuts.into_iter().map(|cut| (cut.span.start, (cut.saving(skill), cut))).collect();
    let asked: BTreeSet<_> = chosen.keys().copied().collect();
    let mut added = vec![];
    let mut saved: usize = chosen.values().map(|(saving, _)| saving).sum();
    let earlier_files = skill.indices().filter(|index| skill.is_pointer(*index)).count();
    let excess = skill.source.lines().count().saturating_sub(most);
    let mut candidates =
        Vec::from_iter(candidates(skill).map(|(priority, cut)| (priority, cut.saving(skill), cut)));
    candidates.retain(|(priority, ..)| *priority <= last);
    candidates.sort_by_key(|(priority, saving, _)| (*priority, Reverse(*saving)));
    for (_, saving, cut) in candidates {
        if saved >= excess || chosen.len() + earlier_files >= MOST_FILES {
            break;
        }
        let around = chosen.range(..=cut.span.start).next_back();
        let has_moved = around.is_some_and(|(_, (_, outer))| outer.span.end > cut.span.start);
        let inner: usize = chosen.range(cut.span.clone()).map(|(_, (saving, _))| saving).sum();
        if !has_moved && saving >= inner + LEAST_SAVING {
            let replaced = Vec::from_iter(chosen.range(cut.span.clone()).map(|(start, _)| *start));
            replaced.iter().for_each(|start| _ = chosen.remove(start));
            saved += saving - inner;
            added.extend(asked.range(cut.span.clone()).next().is_none().then_some(cut.span.start));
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

/// The possible cuts. For each heading, the cut is the whole section if that can move, or else the
/// text above the section's first subheading.
fn candidates<'a>(skill: &'a SectionedSkill) -> impl Iterator<Item = (Priority, Cut)> + 'a {
    let roles = roles(skill);
    let body_lines = skill.source[skill.frontmatter.body_start..].lines().count();
    skill
        .indices()
        .filter(|index| skill.own_pin(*index).is_none() && !skill.is_pointer(*index))
        .filter_map(move |index| {
            let (priority, topic) = match roles[index] {
                _ if skill.is_index(&skill.span(index)) => return None,
                Role::EveryUse | Role::Process => return None,
                Role::Topic(Topic::Step) => (Priority::StepDetail, Topic::Step),
                Role::Topic(topic) => (Priority::Reference, topic),
                Role::Unknown if skill.is_reference(index) => (Priority::Reference, Topic::Lookup),
                Role::Unknown => return None,
            };
            // Among other things, an earlier pointer must not move, or the model would have to read
            // one file to find another.
            let must_stay = |inner: usize| {
                let is_needed = matches!(roles[inner], Role::EveryUse | Role::Process)
                    && skill.own_pin(inner).is_none();
                let is_own_step = roles[inner] == Role::Topic(Topic::Step) && topic != Topic::Step;
                is_needed
                    || is_own_step
                    || skill.is_pointer(inner)
                    || !skill.body_only_in(&skill.own_span(inner)).is_empty()
            };
            // Do not move a step that is over two thirds of the skill. Every use would have to read
            // the new file, so nothing would be saved.
            let is_most = |cut: &Cut| {
                priority != Priority::Reference && cut.lines(skill) * 3 > body_lines * 2
            };
            let whole = (!skill.inner(index).any(must_stay))
                .then(|| Cut::new(skill, index, skill.span(index), topic));
            let is_worthwhile = |cut: &Cut| cut.is_clean(skill) && !is_most(cut);
            let own =
                || Some(Cut::new(skill, index, skill.own_span(index), topic)).filter(is_worthwhile);
            let cut = whole.filter(is_worthwhile).or_else(own)?;
            let has_argument_in_heading =
                !skill.body_only_in(&skill.outline.headings[index].span).is_empty();
            (!has_argument_in_heading).then_some((priority, cut))
        })
}

fn roles(skill: &SectionedSkill) -> Vec<Role> {
    let mut roles: Vec<Role> = vec![];
    for index in skill.indices() {
        let (title, essential) = (skill.title(index), skill.essential[index]);
        let parent = skill.parents[index].filter(|parent| !skill.is_title(*parent));
        let (outer, own) = (parent.map_or(Role::Unknown, |parent| roles[parent]), Topic::of(title));
        let is_step = essential == Some(Section::Process) && headings::is_numbered_step(title);
        roles.push(match (outer, own) {
            _ if skill.is_title(index) || skill.is_index(&skill.own_span(index)) => Role::EveryUse,
            (Role::Topic(Topic::Step), Some(topic @ (Topic::Examples | Topic::Trouble))) => {
                Role::Topic(topic)
            }
            (Role::Topic(Topic::Step), _) => outer,
            (Role::Topic(_), _) if is_step => outer,
            _ if is_step => Role::Topic(Topic::Step),
            (Role::Topic(_), _) if essential == Some(Section::Process) => outer,
            _ if essential == Some(Section::Process) => Role::Process,
            _ if essential.is_some() => Role::EveryUse,
            (Role::Process, Some(topic)) if !headings::is_numbered_step(title) => {
                Role::Topic(topic)
            }
            (Role::Process, _) => Role::Topic(Topic::Step),
            (Role::Topic(topic), _) => Role::Topic(own.unwrap_or(topic)),
            (_, Some(Topic::Examples)) => Role::Topic(Topic::Examples),
            _ if headings::is_for_every_use(title) => Role::EveryUse,
            (_, Some(topic)) => Role::Topic(topic),
            (Role::EveryUse, _) => outer,
            // Outside the Process section, "4. Testing" is more often a chapter than a step.
            _ if section::is_step(title) => Role::Topic(Topic::Step),
            _ if headings::is_numbered_step(title) && skill.gives_orders(&skill.span(index)) => {
                Role::Topic(Topic::Step)
            }
            _ if headings::is_numbered_step(title) => Role::Topic(Topic::Lookup),
            _ if skill.gives_orders(&skill.own_span(index)) => Role::EveryUse,
            _ => Role::Unknown,
        });
    }
    roles
}

impl Floor {
    pub fn of(skill: &SectionedSkill) -> Self {
        let (start, roles) = (skill.frontmatter.body_start, roles(skill));
        let lines = |spans: Vec<_>| {
            directives::joined(skill.source, spans)
                .into_iter()
                .map(|span| skill.source[span].lines().count())
                .sum::<usize>()
        };
        let first_heading =
            skill.outline.headings.first().map_or(skill.source.len(), |heading| heading.span.start);
        let (mut rules, mut every_use, mut body_only, mut generated_or_kept) =
            (vec![], vec![], vec![], vec![]);
        every_use.push(start..first_heading);
        for index in skill.indices() {
            let span = skill.own_span(index);
            match (skill.own_pin(index), roles[index]) {
                (Some(Pin::Rules), _) => rules.push(span),
                (Some(_), _) => generated_or_kept.push(span),
                (None, Role::EveryUse | Role::Process) => every_use.push(span),
                (None, _) if skill.body_only_in(&span).is_empty() => {
                    rules.extend(Directives::All.passages(skill.source, &skill.outline, &span));
                }
                (None, _) => body_only.extend(cut::body_only_lines(skill, &span)),
            }
        }
        Self {
            frontmatter: skill.source[..start].trim_end().lines().count(),
            rules: lines(rules),
            every_use: lines(every_use),
            body_only: lines(body_only),
            generated_or_kept: lines(generated_or_kept),
        }
    }
}
