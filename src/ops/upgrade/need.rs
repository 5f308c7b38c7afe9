//! Scores how much the model needs a section of a SKILL.md. `--max-lines` moves the sections with the
//! lowest "need" first.
//!
//! No single sign tells a skill's core from its side topics, so each sign adds or takes points. The
//! book's chapter on testing says how the points were chosen.

use std::ops::Range;

use foldhash::HashMap;

use super::cut::Cut;
use super::headings::{self, Topic};
use super::movable::{HUGE, LONG, SectionedSkill};

/// The points of a section at the very start of the body. They fall to 0 at the end, because authors
/// put the basics before the special topics.
const FOR_POSITION: usize = 50;

/// The points of a section that has no word of its own. A side topic brings its own vocabulary, and
/// the core shares its words with the rest of the skill.
const FOR_SHARED_WORDS: usize = 35;

/// A section with fewer words than this says too little about its vocabulary. That is so for most
/// Chinese and Japanese text, because only ASCII words count.
const LEAST_WORDS: usize = 15;

/// A section with fewer lines than this is often one item of a list that the model needs in full.
const SHORT: usize = 60;
/// A section with fewer lines than this saves little more than its pointer and a file read cost.
const TINY: usize = 35;

/// Words that refer to the text around a section, which a reference file does not have.
const NEIGHBOURS: &str =
    "shown above|described above|listed above|defined above|see above|see below";

/// Scores the cuts of one skill.
pub struct Scorer<'a> {
    skill: &'a SectionedSkill<'a>,
    /// How often the body has each word.
    word_counts: HashMap<String, usize>,
}

impl<'a> Scorer<'a> {
    pub fn new(skill: &'a SectionedSkill<'a>) -> Self {
        Self { skill, word_counts: word_counts(&skill.source[skill.frontmatter.body_start..]) }
    }

    /// The need for the text of `cut`. It is about 0 for an appendix, and about 100 for an early step.
    pub fn need(&self, cut: &Cut) -> isize {
        let (skill, index, lines) = (self.skill, cut.index, cut.lines(self.skill));
        let (title, parent) = (skill.title(index), skill.parent_section(index));
        let is_topic = cut.topic == Topic::Lookup;
        let gives_orders = |parent| skill.gives_orders(&skill.own_span(parent));
        let signs = [
            (35, cut.topic == Topic::Step),
            (25, cut.topic == Topic::Block),
            (
                20,
                is_topic
                    && skill.called_by_name.range(index..skill.inner(index).end).next().is_some(),
            ),
            (25, cut.topic == Topic::Result && headings::is_for_every_use(title)),
            (15, is_topic && headings::names_the_core(title)),
            (
                15,
                is_topic && skill.inner(index).any(|part| headings::is_central(skill.title(part))),
            ),
            (15, is_topic && parent.is_some_and(gives_orders)),
            (15, is_topic && lines > HUGE),
            (15, skill.says_it_always_applies(index)),
            (15, cut.hides_a_script(skill)),
            (10, cut.topic == Topic::Result),
            (10, is_topic && skill.is_procedure && !headings::announces_reference(title)),
            (10, skill.gives_orders(&cut.span)),
            (10, skill.prose(&cut.span).any(|text| headings::mentions(text, NEIGHBOURS))),
            (10, !skill.has_code(&cut.span)),
            (10, lines * 3 > skill.body_lines),
            (10, lines < SHORT),
            (10, lines < TINY),
            (5, is_topic && skill.is_in_description(index)),
            (-10, skill.is_mostly_code(index)),
            (-10, is_topic && skill.is_only_code(&cut.below_pointer())),
            (-10, skill.is_probably_reference(index)),
            (-15, cut.topic == Topic::Workflow),
            (-15, cut.topic == Topic::Workflow && headings::is_an_alternative(title)),
            (-15, headings::names_a_side_topic(title)),
            (-15, skill.has_a_condition(index)),
            (-20, headings::is_optional(title)),
            (-20, matches!(cut.topic, Topic::Examples | Topic::Trouble)),
        ];
        let points = signs.into_iter().filter(|(_, applies)| *applies).map(|(points, _)| points);
        let gradual = self.for_position(&cut.span) + self.for_shared_words(&cut.span);
        points.sum::<isize>().saturating_add_unsigned(gradual)
    }

    fn for_position(&self, span: &Range<usize>) -> usize {
        let end = self.skill.source.len();
        FOR_POSITION * (end - span.start) / (end - self.skill.frontmatter.body_start)
    }

    fn for_shared_words(&self, span: &Range<usize>) -> usize {
        let own = word_counts(&self.skill.source[span.clone()]);
        if own.len() < LEAST_WORDS {
            // An average section shares two thirds of its words.
            return FOR_SHARED_WORDS * 2 / 3;
        }
        let shared = own.iter().filter(|(word, count)| self.word_counts.get(*word) > Some(count));
        FOR_SHARED_WORDS * shared.count() / own.len()
    }
}

/// Whether `cut` is long, and its heading says that not every use needs it. The author's own word
/// counts for more than any score.
pub fn is_announced(skill: &SectionedSkill, cut: &Cut) -> bool {
    let title = skill.title(cut.index);
    let says_so = match cut.topic {
        Topic::Examples | Topic::Trouble | Topic::Templates | Topic::Workflow => true,
        Topic::Lookup => headings::announces_reference(title) || headings::is_optional(title),
        _ => false,
    };
    says_so && cut.lines(skill) > LONG && !skill.says_it_always_applies(cut.index)
}

/// Whether `cut` is a topic that may state rules in words that we do not know. It may if it has a
/// subsection such as "Checklist", or if it is ordinary prose.
pub fn may_state_rules(skill: &SectionedSkill, cut: &Cut) -> bool {
    let is_needed = |inner| skill.is_needed_by_its_heading(inner) && skill.own_pin(inner).is_none();
    cut.topic == Topic::Lookup
        && (skill.inner(cut.index).any(is_needed) || is_ordinary_prose(skill, cut))
}

/// Whether `cut` has no code, and nothing marks it as reference material.
fn is_ordinary_prose(skill: &SectionedSkill, cut: &Cut) -> bool {
    !skill.has_code(&cut.span)
        && !skill.is_reference(cut.index)
        && !skill.is_probably_reference(cut.index)
        && !headings::is_catalogue(skill.title(cut.index))
}

fn word_counts(text: &str) -> HashMap<String, usize> {
    let mut counts = HashMap::default();
    for word in text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| word.len() > 2) {
        *counts.entry(word.to_ascii_lowercase()).or_default() += 1;
    }
    counts
}
