//! What else moves out of a SKILL.md that must fit in some number of lines. The least needed text goes first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::cut::{self, Cut};
use super::headings::{self, Topic};
use super::movable::{Pin, SectionedSkill};
use crate::skill::directives::{self, Directives};
use crate::skill::section::Section;

/// A file that saves fewer lines is not worth a read.
const LEAST_SAVING: usize = 15;

/// A skill in more pieces than this needs its author, and no tool.
const MOST_FILES: usize = 12;

/// When the model needs the text under a heading.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    EveryUse,
    /// The section that lists the steps.
    Process,
    Topic(Topic),
    /// Neither its heading nor its place tells.
    Unknown,
}

/// The earlier moves first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Reference,
    StepDetail,
}

/// The lines that no split takes out of SKILL.md, by the reason.
pub struct Floor {
    pub frontmatter: usize,
    pub rules: usize,
    pub every_use: usize,
    pub body_only: usize,
    pub generated_or_kept: usize,
}

/// `cuts`, and as many more as bring SKILL.md down to `most` lines, or all that there are. Both are in order, and apart.
pub fn fit(page: &SectionedSkill, cuts: Vec<Cut>, most: usize) -> Vec<Cut> {
    let mut chosen: BTreeMap<_, _> =
        cuts.into_iter().map(|cut| (cut.span.start, (cut.saving(page), cut))).collect();
    let (asked, mut added): (BTreeSet<_>, _) = (chosen.keys().copied().collect(), vec![]);
    let mut saved: usize = chosen.values().map(|(saving, _)| saving).sum();
    let earlier_files = page.indices().filter(|index| page.is_pointer(*index)).count();
    let excess = page.source.lines().count().saturating_sub(most);
    let mut candidates =
        Vec::from_iter(candidates(page).map(|(priority, cut)| (priority, cut.saving(page), cut)));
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
    // The last cut may leave room to spare. The texts that are most needed, and the shortest, then stay after all.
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

/// For each heading, its whole section if that can move, and else the text above its first subheading.
fn candidates<'a>(page: &'a SectionedSkill) -> impl Iterator<Item = (Priority, Cut)> + 'a {
    let roles = roles(page);
    let body_lines = page.source[page.frontmatter.body_start..].lines().count();
    page.indices()
        .filter(|index| page.own_pin(*index).is_none() && !page.is_pointer(*index))
        .filter_map(move |index| {
            let (priority, topic) = match roles[index] {
                Role::EveryUse | Role::Process => return None,
                Role::Topic(Topic::Step) => (Priority::StepDetail, Topic::Step),
                Role::Topic(topic) => (Priority::Reference, topic),
                Role::Unknown if page.is_reference(index) => (Priority::Reference, Topic::Lookup),
                Role::Unknown => return None,
            };
            // A pointer that moved would make the model read one file to find another.
            let must_stay = |inner: usize| {
                let is_needed = matches!(roles[inner], Role::EveryUse | Role::Process)
                    && page.own_pin(inner).is_none();
                let is_own_step = roles[inner] == Role::Topic(Topic::Step) && topic != Topic::Step;
                is_needed
                    || is_own_step
                    || page.is_pointer(inner)
                    || !page.body_only_in(&page.own_span(inner)).is_empty()
            };
            // Text that is most of the skill is what the skill is for, so every use would read the file.
            let is_most =
                |cut: &Cut| priority != Priority::Reference && cut.lines(page) * 3 > body_lines * 2;
            let whole = (!page.inner(index).any(must_stay))
                .then(|| Cut::new(page, index, page.span(index), topic));
            let is_worthwhile = |cut: &Cut| cut.is_clean(page) && !is_most(cut);
            let own =
                || Some(Cut::new(page, index, page.own_span(index), topic)).filter(is_worthwhile);
            let cut = whole.filter(is_worthwhile).or_else(own)?;
            let has_argument_in_heading =
                !page.body_only_in(&page.outline.headings[index].span).is_empty();
            (!has_argument_in_heading).then_some((priority, cut))
        })
}

fn roles(page: &SectionedSkill) -> Vec<Role> {
    let mut roles: Vec<Role> = vec![];
    for index in page.indices() {
        let (title, essential) = (page.title(index), page.essential[index]);
        let parent = page.parents[index].filter(|parent| !page.is_title(*parent));
        let (outer, own) = (parent.map_or(Role::Unknown, |parent| roles[parent]), Topic::of(title));
        let is_step = essential == Some(Section::Process) && headings::is_numbered_step(title);
        roles.push(match (outer, own) {
            _ if page.is_title(index) || page.is_index(&page.own_span(index)) => Role::EveryUse,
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
            _ if headings::is_numbered_step(title) => Role::Topic(Topic::Step),
            (Role::EveryUse, _) => outer,
            _ if page.gives_orders(&page.own_span(index)) => Role::EveryUse,
            _ => Role::Unknown,
        });
    }
    roles
}

impl Floor {
    pub fn of(page: &SectionedSkill) -> Self {
        let (start, roles) = (page.frontmatter.body_start, roles(page));
        let lines = |spans: Vec<_>| {
            directives::joined(page.source, spans)
                .into_iter()
                .map(|span| page.source[span].lines().count())
                .sum::<usize>()
        };
        let first_heading =
            page.outline.headings.first().map_or(page.source.len(), |heading| heading.span.start);
        let (mut rules, mut every_use, mut body_only, mut generated_or_kept) =
            (vec![], vec![], vec![], vec![]);
        every_use.push(start..first_heading);
        for index in page.indices() {
            let span = page.own_span(index);
            match (page.own_pin(index), roles[index]) {
                (Some(Pin::Rules), _) => rules.push(span),
                (Some(_), _) => generated_or_kept.push(span),
                (None, Role::EveryUse | Role::Process) => every_use.push(span),
                (None, _) if page.body_only_in(&span).is_empty() => {
                    rules.extend(Directives::All.passages(page.source, &page.outline, &span));
                }
                (None, _) => body_only.extend(cut::body_only_lines(page, &span)),
            }
        }
        Self {
            frontmatter: page.source[..start].trim_end().lines().count(),
            rules: lines(rules),
            every_use: lines(every_use),
            body_only: lines(body_only),
            generated_or_kept: lines(generated_or_kept),
        }
    }
}
