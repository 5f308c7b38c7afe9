//! Guesses what kind of text a section of a SKILL.md contains, such as reference material, steps or
//! a list of files.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::definitions::{self, is_in_name};
use super::headings::{self, Topic};
use super::movable::{HUGE, LONG, LONG_IN_SERIES, SectionedSkill, is_pointer_line, overlapping};
use super::role::Role;
use crate::base::text;
use crate::skill::directives::Directives;
use crate::skill::section::{self, Section};
use crate::syntax::outline::{Block, BlockKind};

/// A bulleted list with at least this many lines counts as reference data.
const LONG_LIST: usize = 20;
/// Text with at least this many lines that name a reference file is a list of the skill's files.
const LIST_OF_FILES: usize = 3;
const REFERENCE_FOLDERS: [&str; 2] = ["references/", "reference/"];
const ORDERS: [&str; 2] = ["Run this", "- [ ]"];
/// Words that start a sentence which says when a section applies.
const CONDITIONS: &str = "if|when|for|before|after|si|wenn|se|如果|当|當|若";

impl SectionedSkill<'_> {
    /// Whether the section is reference material. It is if its heading has a word such as
    /// "Reference", if it is part of a series or mostly a series, or if it is mostly code, tables
    /// and long lists.
    pub fn is_reference(&self, index: usize) -> bool {
        let (title, span) = (self.title(index), self.span(index));
        if headings::is_for_every_use(title)
            || self.is_index(&span)
            || self.is_part_of_one_list(index)
            || self.is_lettered_step(index)
            || self.wraps_an_aside(index)
            || self.inner(index).any(|inner| self.is_pointer(inner))
        {
            return false;
        }
        let filled = |span: &Range<usize>| {
            self.source[span.clone()].lines().filter(|line| !line.trim().is_empty()).count()
        };
        let is_data = |block: &&Block| match block.kind {
            // Do not count a code block with no language, which often contains advice or a dialogue
            // instead of data.
            BlockKind::Code => !block.fence_info(self.source).is_empty(),
            BlockKind::Table => true,
            BlockKind::List => {
                self.source[block.span.clone()].starts_with(['-', '*', '+'])
                    && filled(&block.span) >= LONG_LIST
            }
            _ => false,
        };
        let data =
            self.outline.blocks_in(&span).iter().filter(is_data).map(|block| filled(&block.span));
        let series = self
            .inner(index)
            .filter(|inner| self.series[*inner].is_some())
            .map(|inner| filled(&self.own_span(inner)));
        let is_most = |lines: usize| lines * 3 >= filled(&span) * 2;
        let is_material = self.series[index].is_some()
            || is_most(series.sum())
            || is_most(data.sum()) && !self.has_steps(index) && !self.has_instructions(index);
        Topic::of(title).is_some() || is_material && !self.gives_orders(&span)
    }

    /// Whether the section is a chapter of several topics, at least half of which is code, tables
    /// and lists. Such a chapter is probably reference material, whatever its heading says.
    pub fn is_probably_reference(&self, index: usize) -> bool {
        let span = self.span(index);
        let lines = |is_counted: fn(&BlockKind) -> bool| -> usize {
            let blocks =
                self.outline.blocks_in(&span).iter().filter(|block| is_counted(&block.kind));
            blocks.map(|block| self.source[block.span.clone()].lines().count()).sum()
        };
        let data =
            lines(|kind| matches!(kind, BlockKind::Code | BlockKind::Table | BlockKind::List));
        !self.is_subsection(index)
            && self.inner(index).len() > 1
            && data >= lines(|kind| *kind == BlockKind::Paragraph)
            && !self.has_steps(index)
            && !self.has_instructions(index)
            && !self.gives_orders(&self.own_span(index))
    }

    /// Whether only a word of its heading, such as "Checklist", marks the section as needed on every
    /// use. Under a chapter on a side topic, that word is about the chapter.
    pub fn is_needed_by_its_heading(&self, index: usize) -> bool {
        self.roles[index] == Role::EveryUse
            && self.essential[index].is_none()
            && headings::is_for_every_use(self.title(index))
            && !self.is_lettered_step(index)
            && !self.is_in_output(index)
    }

    /// Whether the section is a huge chapter that is most of the skill. Every use would have to read
    /// such a file, so only the chapter's subsections may move. Examples and troubleshooting are an
    /// exception, because most uses read neither.
    pub fn is_the_bulk(&self, index: usize) -> bool {
        let lines = self.lines(index);
        lines > HUGE
            && self.is_most_of_the_body(lines)
            && !self.inner(index).is_empty()
            && !matches!(Topic::of(self.title(index)), Some(Topic::Examples | Topic::Trouble))
    }

    /// The number of lines in the sections that are not steps, rules or needed on every use.
    pub fn topic_lines(&self) -> usize {
        let is_topic = |index: &usize| {
            !matches!(self.roles[*index], Role::EveryUse | Role::Process | Role::Topic(Topic::Step))
                && self.own_pin(*index).is_none()
        };
        let spans = self.indices().filter(is_topic).map(|index| self.own_span(index));
        spans.map(|span| self.source[span].lines().count() + 1).sum()
    }

    /// Whether so many `lines` are over two thirds of the skill's body.
    pub fn is_most_of_the_body(&self, lines: usize) -> bool {
        lines * 3 > self.body_lines * 2
    }

    /// Whether the skill's description has most of the words of the section's heading. Only the
    /// start of a word is compared, so that "locate" matches "Locator".
    pub fn is_in_description(&self, index: usize) -> bool {
        const SHORTEST_WORD: usize = 4;
        let subject = self.title(index).split(" (").next().unwrap_or_default().to_lowercase();
        let words = subject.split(|c: char| !c.is_alphanumeric());
        let words = words.filter(|word| word.len() >= SHORTEST_WORD && !headings::is_generic(word));
        // Five letters, or two characters of Chinese or Japanese, which have no spaces.
        let stems =
            Vec::from_iter(words.map(|word| {
                &word[..text::floor_boundary(word, if word.is_ascii() { 5 } else { 6 })]
            }));
        stems.iter().filter(|stem| self.description.contains(*stem)).count() * 2 > stems.len()
    }

    /// Finds the sections whose heading a step or the Process section mentions, as in "see State
    /// Management below". A heading of one word is too likely to occur by chance.
    pub(super) fn find_called_by_name(&self) -> BTreeSet<usize> {
        let mut by_title = BTreeMap::<_, Vec<_>>::new();
        for index in self.indices().filter(|index| !self.is_title(*index)) {
            let title = headings::without_number(self.title(index)).to_lowercase();
            by_title.entry(title).or_default().push(index);
        }
        let (titles, sections): (Vec<_>, Vec<_>) =
            by_title.into_iter().filter(|(title, _)| title.contains(' ')).unzip();
        let (Some(finder), mut called) = (text::finder(titles), BTreeSet::new()) else {
            return BTreeSet::new();
        };
        for step in self
            .indices()
            .filter(|index| self.with_ancestors(*index).any(|part| self.is_process(part)))
        {
            for prose in self.prose(&self.own_span(step)).skip(1).map(str::to_lowercase) {
                let mentioned = finder
                    .find_iter(&prose)
                    .flat_map(|found| &sections[found.pattern().as_usize()]);
                called.extend(
                    mentioned
                        .filter(|index| !self.with_ancestors(step).any(|above| above == **index)),
                );
            }
        }
        called
    }

    /// Whether the section says what to do when a step fails. In a skill without steps, or with code
    /// that defines something, "Error Handling" is a topic that the skill teaches.
    pub fn handles_failed_steps(&self, index: usize) -> bool {
        (self.first_step.is_some()
            || self.parents[index].is_some_and(|parent| self.is_process(parent)))
            && headings::without_number(self.title(index)).eq_ignore_ascii_case("error handling")
            && !self.source[self.span(index)].lines().any(definitions::starts_on)
    }

    /// Whether the heading says that the section is examples, troubleshooting or optional, and its
    /// parent's does not. Such a section is unlike its siblings, so it can move without them.
    pub fn is_an_aside(&self, index: usize) -> bool {
        let says_so = |index: usize| {
            let title = self.title(index);
            matches!(Topic::of(title), Some(Topic::Examples | Topic::Trouble))
                || headings::is_optional(title)
                || self.handles_failed_steps(index)
        };
        says_so(index)
            && self.series[index].is_none()
            && !self.parent_section(index).is_some_and(says_so)
    }

    /// Whether the section is a few lines of instructions, and otherwise one subsection such as
    /// "Examples". Only that subsection may move.
    pub fn wraps_an_aside(&self, index: usize) -> bool {
        let mut blocks = self.outline.blocks_in(&self.own_span(index)).iter();
        let is_nearly_all = |part: usize| self.lines(part) * 10 >= self.lines(index) * 9;
        blocks.any(|block| block.kind == BlockKind::List)
            && self.inner(index).take(1).any(|part| self.is_an_aside(part) && is_nearly_all(part))
    }

    /// Whether the section is one short entry of a numbered list of subsections, such as the third
    /// of "Top 8 errors". Moving one entry alone would leave a hole in the list.
    pub fn is_list_entry(&self, index: usize) -> bool {
        let is_numbered =
            self.series[index].is_some() || self.title(index).starts_with(char::is_numeric);
        is_numbered && self.is_subsection(index) && self.lines(index) <= LONG
    }

    /// Whether the numbers of the section's subheadings go on in a neighbouring section, as in a
    /// checklist of 30 points in five groups. The model works through such a list in full.
    pub fn is_part_of_one_list(&self, index: usize) -> bool {
        let number = |part: usize| {
            let title = &self.outline.headings.get(part)?.title;
            title.split_once(". ")?.0.parse::<u16>().ok().map(usize::from)
        };
        let goes_on_across = |heading: usize| {
            let before = heading.checked_sub(1).and_then(number);
            before.is_some_and(|before| number(heading + 1) == Some(before + 1))
        };
        !self.inner(index).is_empty()
            && (goes_on_across(index) || goes_on_across(self.inner(index).end))
    }

    /// Whether the section has a label such as "B2", and a neighbour has the label "B1" or "B3".
    /// Authors label the steps of a recipe in this way. A lone label such as "S3" is a name.
    pub fn is_lettered_step(&self, index: usize) -> bool {
        let label = |part: usize| headings::lettered_label(&self.outline.headings.get(part)?.title);
        let Some((letters, number)) = label(index) else { return false };
        let before = index.checked_sub(1).and_then(|above| {
            self.with_ancestors(above).find(|other| self.parents[*other] == self.parents[index])
        });
        let mut neighbours = before.into_iter().chain([self.inner(index).end]).filter_map(label);
        neighbours.any(|other| other.0 == letters && other.1.abs_diff(number) == 1)
    }

    /// Whether the section is a long procedure in a series, such as "Workflow 2: Review a plan".
    /// The user's task decides which of the procedures the model follows.
    pub fn is_one_of_several_workflows(&self, index: usize) -> bool {
        let is_in_a_step =
            self.with_ancestors(index).any(|above| section::is_step(self.title(above)));
        self.series[index].is_some()
            && (headings::names_a_workflow(self.title(index)) && self.lines(index) > LONG_IN_SERIES
                || (index..self.inner(index).end).any(|part| self.is_process(part))
                    && self.lines(index) > LONG)
            && (!is_in_a_step || headings::is_an_alternative(self.title(index)))
    }

    /// Whether the section is a part of the document that the skill writes: it is under a heading
    /// such as "Output Format", or under a second title that follows such a heading.
    pub fn is_in_output(&self, index: usize) -> bool {
        self.with_ancestors(index).skip(1).filter(|above| !self.is_title(*above)).any(|above| {
            let is_second_title = self.outline.headings[above].depth == 1 && above > 0;
            headings::announces_output(self.title(above - usize::from(is_second_title)))
        })
    }

    /// Whether the text in `span` leads to the skill's reference files, or is a short summary of
    /// one of them.
    pub fn is_index(&self, span: &Range<usize>) -> bool {
        let part = &self.source[span.clone()];
        self.leads_to_files(span)
            || part.lines().count() <= LONG && part.lines().any(names_a_reference)
    }

    /// Whether the model needs the text in `span` to find the skill's reference files. Such text
    /// must stay, or the model would have to read one file to find another. A passing mention of a
    /// file that the author has listed elsewhere does not count.
    pub fn leads_to_files(&self, span: &Range<usize>) -> bool {
        let lines = self.source[span.clone()].lines();
        let least = if lines.clone().count() > LONG { LIST_OF_FILES } else { 1 };
        let is_unlisted = |line: &&str| {
            names_a_reference(line)
                && !references(line).any(|file| self.listed_files.contains(file))
        };
        lines.clone().any(is_pointer_line)
            || !overlapping(&self.lists_of_files, span).is_empty()
            || lines.filter(is_unlisted).count() >= least
    }

    /// Whether at least two thirds of the section's text is in code blocks.
    pub fn is_mostly_code(&self, index: usize) -> bool {
        let span = self.span(index);
        let code: usize = self.outline.code_blocks_in(&span).map(|block| block.span.len()).sum();
        code * 3 >= span.len() * 2
    }

    /// Whether `span` has nothing but headings and code in a programming or data language.
    pub fn is_only_code(&self, span: &Range<usize>) -> bool {
        let is_code = |block: &Block| {
            let language = block.fence_info(self.source).trim();
            !["", "text", "txt", "plaintext", "markdown", "md"].contains(&language)
        };
        self.has_code(span)
            && self.outline.blocks_in(span).iter().all(|block| match block.kind {
                BlockKind::Code => is_code(block),
                kind => matches!(kind, BlockKind::Heading | BlockKind::Rule),
            })
    }

    /// Whether the section's heading or first sentence says when the section applies.
    pub fn has_a_condition(&self, index: usize) -> bool {
        headings::has_a_condition(self.title(index)) || is_condition(self.opening(index))
    }

    /// Whether the section's opening paragraph says that all or most uses need the section.
    pub fn says_it_always_applies(&self, index: usize) -> bool {
        let opening = self.opening(index);
        ["Every ", "Always"].iter().any(|word| opening.trim_start_matches('*').starts_with(word))
            || headings::mentions(opening, "most common|most used")
    }

    /// Whether the section opens with a sentence such as "This is a hard rule."
    pub(super) fn calls_itself_a_rule(&self, index: usize) -> bool {
        let sentence = self.opening(index).split('.').next().unwrap_or_default();
        sentence.starts_with("This is ")
            && headings::mentions(sentence, "hard rule|mandatory|non negotiable")
    }

    /// The paragraph directly below the section's heading, or an empty text if there is none.
    fn opening(&self, index: usize) -> &str {
        let below = self.outline.headings[index].span.end..self.own_span(index).end;
        let first = self.outline.blocks_in(&below).first();
        let paragraph = first.filter(|block| block.kind == BlockKind::Paragraph);
        paragraph.map_or("", |block| &self.source[block.span.clone()])
    }

    fn is_process(&self, index: usize) -> bool {
        self.essential[index] == Some(Section::Process)
    }

    pub fn has_code(&self, span: &Range<usize>) -> bool {
        self.outline.code_blocks_in(span).next().is_some()
    }

    pub fn gives_orders(&self, span: &Range<usize>) -> bool {
        self.prose(span).any(|text| {
            ORDERS.iter().any(|order| text.contains(order)) || Directives::All.are_in(text)
        })
    }

    /// Whether a subsection tells the model what to do, under a heading such as "Step 1", "Workflow"
    /// or "Behavior".
    fn has_instructions(&self, index: usize) -> bool {
        self.inner(index).map(|inner| self.title(inner)).any(|title| {
            Section::of(title) == Some(Section::Process) || title.eq_ignore_ascii_case("behavior")
        })
    }

    /// Whether the section looks like steps: its heading or a subheading starts with a number, or
    /// its own text has a numbered list.
    pub fn has_steps(&self, index: usize) -> bool {
        let own = self.own_span(index);
        (index..self.inner(index).end).any(|part| self.title(part).starts_with(char::is_numeric))
            || self
                .outline
                .lists
                .iter()
                .filter_map(|list| list.first())
                .any(|item| own.contains(&item.span.start))
    }
}

/// Whether `sentence` starts by saying when something applies.
pub fn is_condition(sentence: &str) -> bool {
    let sentence = sentence.trim_start_matches('*').to_lowercase();
    CONDITIONS.split('|').any(|word| {
        sentence.strip_prefix(word).is_some_and(|rest| rest.starts_with(' ') || !word.is_ascii())
    })
}

fn names_a_reference(line: &str) -> bool {
    REFERENCE_FOLDERS.iter().any(|folder| line.contains(folder))
}

/// The names of the reference files in `text`, such as `api.md` for `references/api.md`.
pub fn references(text: &str) -> impl Iterator<Item = &str> {
    let paths = REFERENCE_FOLDERS.map(|folder| text.split(folder).skip(1));
    let names = paths.into_iter().flatten().map(|rest| {
        rest[..text::run_end(rest, 0, |c| is_in_name(c) || "-./".contains(c))].trim_end_matches('.')
    });
    names.filter(|name| !name.is_empty())
}

pub fn is_list_of_files(text: &str) -> bool {
    text.lines().filter(|line| names_a_reference(line)).count() >= LIST_OF_FILES
}
