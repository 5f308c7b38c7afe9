//! Finds the flaws of a cut: the ways in which the text that it leaves in SKILL.md would mislead the
//! model.

use super::cut::Cut;
use super::headings::{self, Topic};
use super::movable::SectionedSkill;
use super::pin::Pin;
use super::role::Role;
use crate::relocate::sections::{InFile, Stay};
use crate::skill::directives::Directives;
use crate::syntax::outline::BlockKind;

/// The most separate passages of a moved section that may stay behind in SKILL.md.
const MOST_FRAGMENTS: usize = 3;

impl Cut {
    pub fn is_clean(&self, skill: &SectionedSkill) -> bool {
        self.flaw(skill).is_none()
    }

    /// The reason why the cut should not be made unless the user asks for it, if there is one.
    pub fn flaw(&self, skill: &SectionedSkill) -> Option<Pin> {
        let is_example = self.topic == Topic::Examples
            || skill.roles[self.index] == Role::Topic(Topic::Examples);
        if skill.with_own_file.contains(&self.index) {
            Some(Pin::HasOwnFile)
        } else if is_example && self.hides_a_script(skill) {
            Some(Pin::IntroducesScript)
        } else {
            (!self.leaves_readable_text(skill)).then_some(Pin::Entangled)
        }
    }

    /// Whether the cut leaves a readable SKILL.md: few passages stay behind, and they make sense
    /// without the moved text.
    fn leaves_readable_text(&self, skill: &SectionedSkill) -> bool {
        let is_fragment =
            |stay: &&Stay| stay.in_file == InFile::Repeated && stay.span.start >= self.pointer_at;
        // A leftover part of a step would be mistaken for the whole step. A leftover subheading or
        // code block would mislead in the same way.
        let has_heading_or_code = |stay: &Stay| {
            let mut blocks = skill.outline.blocks_in(&stay.span).iter();
            blocks.any(|block| matches!(block.kind, BlockKind::Heading | BlockKind::Code))
        };
        let most_fragments = if self.topic == Topic::Step { 1 } else { MOST_FRAGMENTS };
        let fragments = || self.stays.iter().filter(is_fragment);
        // A list of "don'ts" that is marked ❌ makes little sense without the ✅ list beside it.
        let tears_a_pair = skill.source[self.span.clone()].contains('✅')
            && fragments().any(|stay| {
                let passage = &skill.source[stay.span.clone()];
                passage.contains('❌') && !passage.contains('✅')
            });
        // One item of a numbered list would look like the remains of a bad edit. One labelled case,
        // such as "**For Windows:**", would be mistaken for the only case.
        let has_cases = skill.labels(&self.span).nth(1).is_some();
        let gaps = self.stays.iter().filter(|stay| stay.in_file == InFile::Gap);
        let tears_a_list = fragments().chain(gaps).any(|stay| {
            let is_case =
                |label: &str| !headings::announces_rules(label) && !Directives::All.are_in(label);
            let passage = skill.source[stay.span.clone()].trim_start_matches('*');
            let number = passage.split_once(". ").and_then(|(start, _)| start.parse::<u8>().ok());
            number.is_some_and(|number| number > 1 || self.topic == Topic::Examples)
                || has_cases && skill.labels(&stay.span).next().is_some_and(is_case)
        });
        // A quotation from a sample conversation would pass for an order to the model.
        let quotes_an_example = self.topic == Topic::Examples
            && fragments().any(|stay| skill.source[stay.span.clone()].contains("\n>"));
        // Under a label such as "**Key rules:**", a rule needs no word such as "must".
        let blocks = skill.outline.blocks_in(&self.span).iter();
        let hides_rules = blocks.map(|block| block.lines(skill.source)).any(|block| {
            skill.labels(&block).any(headings::labels_rules)
                && !self.stays.iter().any(|stay| stay.span.contains(&block.start))
        });
        // A list after "When both labels are set:" is a set of decisions.
        let moving = skill.outline.blocks_in(&self.below_pointer());
        let hides_decisions = self.topic == Topic::Lookup
            && self.follows_a_colon(skill)
            && moving.first().is_some_and(|block| block.kind == BlockKind::List);
        // A question such as "Push anyway? [y/N]" must be asked even when nothing has failed.
        let hides_a_question = self.topic == Topic::Trouble
            && ["[y/N]", "[Y/n]"].iter().any(|mark| skill.source[self.span.clone()].contains(mark));
        !self.strands_a_subsection(skill)
            && !hides_a_question
            && !hides_decisions
            && !hides_rules
            && !quotes_an_example
            && !tears_a_list
            && !tears_a_pair
            && fragments().count() <= most_fragments
            && !fragments().any(has_heading_or_code)
            && self.gaps() <= usize::from(fragments().count() == 0)
            && !self
                .stays
                .iter()
                .any(|stay| stay.in_file == InFile::Gap && has_heading_or_code(stay))
            && self.saving(skill) * 3 >= self.lines(skill) * 2
            && !self.breaks_markup(skill)
            && !skill.defines_a_helper(&self.span)
    }

    /// Whether a subsection stays behind that makes no sense alone. One example or numbered part
    /// would look like an oversight. A subsection such as "When not to use it" or "Automation Rules"
    /// would pass for the whole topic, but "Rules" would not.
    fn strands_a_subsection(&self, skill: &SectionedSkill) -> bool {
        let is_left = |inner: &usize| {
            let start = skill.outline.headings[*inner].line_start(skill.source);
            let found = self.stays.binary_search_by_key(&start, |stay| stay.span.start);
            start >= self.pointer_at
                && found.is_ok_and(|found| self.stays[found].in_file == InFile::Omitted)
        };
        skill.inner(self.index).filter(is_left).any(|inner| {
            let title = skill.title(inner);
            let stands_alone = self.topic == Topic::Step
                || skill.own_pin(inner) != Some(Pin::Rules)
                || headings::announces_only_rules(title);
            let loses_its_parent =
                self.topic != Topic::Step && skill.parents[inner] != Some(self.index);
            title.contains(char::is_numeric)
                || self.topic == Topic::Examples
                || loses_its_parent
                || !stands_alone
        })
    }
}
