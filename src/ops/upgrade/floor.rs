//! Explains why a SKILL.md cannot be split to fit in `--max-lines`.

use std::cmp::Reverse;

use super::cut;
use super::movable::SectionedSkill;
use super::pin::Pin;
use super::role::{Role, roles};
use crate::skill::directives::{self, Directives};

/// The most sections to suggest for `--section` when SKILL.md does not fit.
const SUGGESTIONS: usize = 3;

/// A section is suggested only if it has more lines than this.
const LEAST_SUGGESTED: usize = 20;

/// The number of lines that no split can move out of SKILL.md, for each reason.
pub struct Floor {
    pub frontmatter: usize,
    pub rules: usize,
    pub every_use: usize,
    pub body_only: usize,
    pub generated_or_kept: usize,
    /// The titles and line counts of the longest sections that `--section` could still move.
    pub longest: Vec<(String, usize)>,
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
            longest: longest_movable(skill, &roles),
        }
    }
}

/// The longest sections that the user could move with `--section`. A subsection is not listed if its
/// parent can move. A section that states rules for the model is not listed, because it should stay.
/// A section that every use seems to need comes last.
fn longest_movable(skill: &SectionedSkill, roles: &[Role]) -> Vec<(String, usize)> {
    let can_move = |index: usize| skill.pin(index).is_none() && !skill.is_pointer(index);
    let movable = Vec::from_iter(skill.indices().map(can_move));
    let outermost = skill.indices().filter(|index| {
        movable[*index] && !skill.with_ancestors(*index).skip(1).any(|above| movable[above])
    });
    let mut sections =
        Vec::from_iter(outermost.filter(|index| skill.lines(*index) > LEAST_SUGGESTED));
    sections.sort_by_cached_key(|index| {
        (roles[*index] == Role::EveryUse, Reverse(skill.lines(*index)))
    });
    let suggested = sections.into_iter().take(SUGGESTIONS);
    suggested.map(|index| (skill.title(index).to_owned(), skill.lines(index))).collect()
}
