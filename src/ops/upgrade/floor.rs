//! Explains why a SKILL.md cannot be split to fit in `--max-lines`.

use super::cut::{self, Cut};
use super::headings::Topic;
use super::movable::SectionedSkill;
use super::need::Scorer;
use super::pin::Pin;
use super::role::Role;
use super::{candidates, fit};
use crate::skill::directives::{self, Directives};

/// The most sections to suggest for `--section` when SKILL.md does not fit.
const SUGGESTIONS: usize = 3;

/// A section is suggested only if it has more lines than this.
const LEAST_SUGGESTED: usize = 30;

/// The number of lines that no split can move out of SKILL.md, for each reason.
pub struct Floor {
    pub frontmatter: usize,
    pub rules: usize,
    pub every_use: usize,
    /// The lines of the steps that have nothing which may move.
    pub steps: usize,
    pub body_only: usize,
    pub generated_or_kept: usize,
    /// The number of lines that the allowed cuts would still save.
    pub could_move: usize,
    /// Whether `--split` without a limit would move a section.
    pub has_long_references: bool,
    /// The titles and line counts of the least needed sections that `--section` could still move.
    pub suggestions: Vec<(String, usize)>,
}

impl Floor {
    pub fn of(skill: &SectionedSkill, most: usize) -> Self {
        let start = skill.frontmatter.body_start;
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
        let (scorer, (long, _)) = (Scorer::new(skill), candidates::long(skill));
        let turns = fit::allowed_turns(skill, &scorer, &long, most).into_iter();
        let allowed = cut::outermost(turns.flat_map(|turn| turn.cuts).collect());
        let may_move = |offset: usize| {
            let next = allowed.partition_point(|cut| cut.span.end <= offset);
            allowed.get(next).is_some_and(|cut| cut.span.contains(&offset))
        };
        let mut steps = vec![];
        for index in skill.indices() {
            let span = skill.own_span(index);
            match (skill.own_pin(index), skill.roles[index]) {
                (Some(Pin::Rules), _) => rules.push(span),
                (Some(_), _) => generated_or_kept.push(span),
                (None, Role::EveryUse | Role::Process) => every_use.push(span),
                (None, Role::Topic(Topic::Step))
                    if skill.body_only_in(&span).is_empty()
                        && !may_move(span.start)
                        && !skill.is_pointer(index) =>
                {
                    steps.push(span);
                }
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
            steps: lines(steps),
            body_only: lines(body_only),
            generated_or_kept: lines(generated_or_kept),
            could_move: cut::total_saving(skill, &allowed),
            has_long_references: !long.is_empty(),
            suggestions: suggestions(skill, &scorer, &allowed),
        }
    }
}

/// The sections that the user could move with `--section`, with the least needed first. A subsection
/// is not listed if its parent can move. A section that states rules, leads to other files or is
/// most of the skill is not listed, because it should stay. The `allowed` cuts come late, because
/// they are not enough to fit.
fn suggestions(skill: &SectionedSkill, scorer: &Scorer, allowed: &[Cut]) -> Vec<(String, usize)> {
    let is_the_core =
        |index: usize| skill.lines(index) * 2 > skill.body_lines && !skill.inner(index).is_empty();
    let can_move = |index: usize| {
        skill.pin(index).is_none()
            && !skill.leads_to_files(&skill.own_span(index))
            && !is_the_core(index)
    };
    let movable = Vec::from_iter(skill.indices().map(can_move));
    let outermost = skill.indices().filter(|index| {
        movable[*index] && !skill.with_ancestors(*index).skip(1).any(|above| movable[above])
    });
    let is_allowed = |index: &usize| allowed.binary_search_by_key(index, |cut| cut.index).is_ok();
    let mut sections =
        Vec::from_iter(outermost.filter(|index| skill.lines(*index) > LEAST_SUGGESTED));
    sections.sort_by_cached_key(|index| {
        let need = scorer.need(&Cut::of_section(skill, *index));
        (skill.roles[*index] == Role::EveryUse, is_allowed(index), need)
    });
    let suggested = sections.into_iter().take(SUGGESTIONS);
    suggested.map(|index| (skill.title(index).to_owned(), skill.lines(index))).collect()
}
