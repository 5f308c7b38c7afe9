//! Decides which sections of a SKILL.md can move out, and which sections are long reference
//! material.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use super::content;
use super::definitions::{self, NameUses};
use super::fences::FenceDamage;
use super::fixed_text::{self, tags};
use super::headings::{self, Topic};
use super::pin::Pin;
use super::role::{self, Role};
use crate::base::text;
use crate::files::Tree;
use crate::skill::directives::{self, Directives};
use crate::skill::section;
use crate::skill::section::Section;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::outline::{Block, BlockKind, Outline};

/// A section with more lines than this counts as long.
pub const LONG: usize = 50;
/// A section in a series, such as "Case 3", counts as long with more lines than this.
pub const LONG_IN_SERIES: usize = 20;
/// A section with more lines than this has several topics, of which most uses need one.
pub const HUGE: usize = 350;

/// A long section that stays in SKILL.md.
pub struct Kept {
    /// The index of the section's heading.
    pub index: usize,
    pub title: String,
    pub lines: usize,
    pub pin: Pin,
}

/// A parsed SKILL.md. Each section is identified by the index of its heading.
pub struct SectionedSkill<'a> {
    pub source: &'a str,
    pub frontmatter: Frontmatter,
    pub outline: Outline,
    /// The frontmatter's `description`, in lower case.
    pub description: String,
    pub has_title: bool,
    pub body_lines: usize,
    /// The index of the first step's heading, if at least three headings are steps such as "Step 2".
    pub first_step: Option<usize>,
    /// Whether such steps make up at least a quarter of the body. If not, they are only a quick start
    /// or one recipe, and the other chapters do not serve them.
    pub is_procedure: bool,
    /// The number of sections that an earlier split has moved.
    pub earlier_files: usize,
    /// Whether the skill lists its reference files. Each new file then adds a line to that list.
    pub has_file_list: bool,
    /// For each heading, the index of its parent heading.
    pub parents: Vec<Option<usize>>,
    /// For each heading, the standard section (Overview, Process and so on) that it starts, if any.
    /// A deeply nested "Overview" does not count if the skill has a top-level Overview.
    pub essential: Vec<Option<Section>>,
    /// For each heading in a numbered series, such as "Case 3", the series' first heading.
    pub series: Vec<Option<usize>>,
    /// For each heading, how often the model needs its section.
    pub roles: Vec<Role>,
    /// For each heading, whether its section states rules, or is inside a section that does.
    is_rules: Vec<bool>,
    /// The indexes of the sections that the user passed to `--keep`.
    pub kept: Vec<usize>,
    /// The indexes of the sections that are named like one of the skill's reference files.
    pub with_own_file: BTreeSet<usize>,
    /// For each of the skill's scripts, the byte offset where the model learns of it, in file order.
    pub script_mentions: Vec<usize>,
    /// The indexes of the sections that a step refers to by their headings.
    pub called_by_name: BTreeSet<usize>,
    /// The byte ranges of the sections' own texts that list the skill's reference files.
    pub lists_of_files: Vec<Range<usize>>,
    /// The names of the files in those lists.
    pub listed_files: BTreeSet<&'a str>,
    /// The bold labels that the file has more than once.
    pub repeated_labels: BTreeSet<&'a str>,
    /// How the whole file uses each name of a function, class or shell variable.
    pub names: NameUses<'a>,
    /// The headings that the file has more than once.
    repeated_titles: BTreeSet<String>,
    /// The byte ranges of text that works only in SKILL.md, in file order and not overlapping.
    body_only: Vec<Range<usize>>,
    generated: Vec<Range<usize>>,
    /// The byte offset where the file's footer starts.
    footer: Option<usize>,
    fence_damage: FenceDamage,
    wrappers: Vec<Range<usize>>,
    /// The names of HTML tags that are closed somewhere in the file, unlike `<br>` or
    /// `<your name>`.
    closed_tags: BTreeSet<&'a str>,
}

impl<'a> SectionedSkill<'a> {
    /// Parses the text of a SKILL.md. `@file` mentions are resolved from the folder `project`.
    pub fn parse(tree: Tree, source: &'a str, project: &Path) -> Self {
        let frontmatter = Frontmatter::parse(source);
        let outline = Outline::parse(source, frontmatter.body_start);
        let (has_title, parents) = (section::has_title(&outline), outline.parents());
        let repeated_titles =
            repeated(outline.headings.iter().map(|heading| heading.title.clone()));
        let body = &source[frontmatter.body_start..];
        let body_lines = body.lines().count();
        let mut skill = Self {
            source,
            description: frontmatter
                .get("description")
                .map(|text| text.to_string().to_lowercase())
                .unwrap_or_default(),
            has_title,
            body_lines,
            earlier_files: 0,
            has_file_list: false,
            names: definitions::name_uses(source),
            first_step: first_step(&outline),
            is_procedure: false,
            essential: essential_sections(&outline, &parents, has_title, &repeated_titles),
            series: headings::series(&outline, &parents),
            parents,
            roles: vec![],
            is_rules: vec![],
            kept: vec![],
            with_own_file: BTreeSet::new(),
            script_mentions: vec![],
            called_by_name: BTreeSet::new(),
            lists_of_files: vec![],
            listed_files: BTreeSet::new(),
            repeated_labels: BTreeSet::new(),
            repeated_titles,
            body_only: fixed_text::body_only(tree, source, &frontmatter, project),
            generated: fixed_text::generated(source, &outline),
            footer: fixed_text::footer(source, &outline),
            fence_damage: FenceDamage::find(source, &outline),
            wrappers: fixed_text::wrappers(source, &outline),
            closed_tags: tags(source).filter(|(_, step)| *step < 0).map(|(name, _)| name).collect(),
            frontmatter,
            outline,
        };
        // A pair of tags such as `<critical_rules>` announces rules as a heading does.
        let tagged_rules = skill.wrappers.iter().filter(|wrapper| {
            let mut names = tags(&source[(*wrapper).clone()]);
            names.next().is_some_and(|(name, _)| headings::announces_rules(name))
        });
        let tagged_rules = directives::joined(source, tagged_rules.cloned().collect());
        for index in skill.indices() {
            let is_inherited = skill.parents[index].is_some_and(|parent| skill.is_rules[parent]);
            // In "Example 2: Listing the rules", the word "rules" is only the entry's subject.
            let outer =
                skill.parent_section(index).and_then(|parent| Topic::of(skill.title(parent)));
            let is_entry = skill.title(index).contains(": ")
                && match outer {
                    Some(Topic::Examples | Topic::Trouble) => true,
                    Some(_) => skill.series[index].is_some() && skill.is_mostly_code(index),
                    None => false,
                };
            // "Alert Rules" over nothing but YAML are rules for a program.
            let is_listing = skill.is_subsection(index)
                && skill.is_only_code(&skill.span(index))
                && headings::announces_a_programs_rules(skill.title(index));
            let is_announced = match is_entry || is_listing {
                true => Directives::All.are_in(skill.title(index)),
                false => headings::announces_rules(skill.title(index)),
            };
            let is_rules = is_announced
                || skill.calls_itself_a_rule(index)
                || !overlapping(&tagged_rules, &skill.outline.headings[index].span).is_empty()
                || Directives::All.dominate(source, &skill.outline, &skill.own_span(index));
            skill.is_rules.push(!skill.is_title(index) && (is_inherited || is_rules));
        }
        let own_spans = skill.indices().map(|index| skill.own_span(index));
        skill.lists_of_files =
            own_spans.filter(|span| content::is_list_of_files(&source[span.clone()])).collect();
        let lists = skill.lists_of_files.iter();
        skill.listed_files =
            lists.flat_map(|span| content::references(&source[span.clone()])).collect();
        let steps = skill.indices().filter(|index| section::is_step(skill.title(*index)));
        let steps = directives::joined(source, steps.map(|index| skill.span(index)).collect());
        let step_lines: usize = steps.into_iter().map(|span| source[span].lines().count()).sum();
        skill.is_procedure = step_lines * 4 >= body_lines;
        skill.earlier_files = skill.indices().filter(|index| skill.is_pointer(*index)).count();
        skill.called_by_name = skill.find_called_by_name();
        skill.repeated_labels = repeated(skill.labels(&(0..source.len())));
        skill.roles = role::roles(&skill);
        skill
    }

    pub fn indices(&self) -> Range<usize> {
        0..self.outline.headings.len()
    }

    /// The indexes of all subheadings of the heading at `index`, at any depth.
    pub fn inner(&self, index: usize) -> Range<usize> {
        index + 1..index + 1 + self.outline.subheadings(index).len()
    }

    /// The heading index `index`, followed by the indexes of its parent, grandparent and so on.
    pub fn with_ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |inner| self.parents[*inner])
    }

    /// The indexes of the headings that have the same parent as the heading at `index`, including
    /// `index` itself.
    pub fn siblings(&self, index: usize) -> impl Iterator<Item = usize> {
        let parent = self.parents[index];
        let nearby = parent.map_or(self.indices(), |parent| self.inner(parent));
        nearby.filter(move |other| self.parents[*other] == parent)
    }

    pub fn title(&self, index: usize) -> &str {
        &self.outline.headings[index].title
    }

    pub fn is_title(&self, index: usize) -> bool {
        index == 0 && self.has_title
    }

    /// The byte range of a section, including its heading and subsections. A horizontal rule at the
    /// section's end is left out.
    pub fn span(&self, index: usize) -> Range<usize> {
        self.trimmed(self.outline.section(self.source, index))
    }

    /// The byte range of a section's own text, from its heading up to its first subheading.
    pub fn own_span(&self, index: usize) -> Range<usize> {
        let headings = &self.outline.headings;
        let start = |index: usize| {
            headings.get(index).map_or(self.source.len(), |heading| heading.line_start(self.source))
        };
        self.trimmed(start(index)..start(index + 1))
    }

    /// Ends a section before a closing tag that it did not open, such as `</rules>`, before the
    /// file's footer, before a comment on the next heading, and before a last horizontal rule.
    fn trimmed(&self, mut whole: Range<usize>) -> Range<usize> {
        whole.end = self.footer.filter(|start| whole.contains(start)).unwrap_or(whole.end);
        let later = &self.wrappers[self.wrappers.partition_point(|tags| tags.end <= whole.start)..];
        let mut closing = later.iter().take_while(|tags| tags.end < whole.end);
        whole.end =
            closing.find(|tags| tags.start < whole.start).map_or(whole.end, |tags| tags.end);
        let blocks = self.outline.blocks_in(&whole);
        let label = blocks.last().filter(|block| fixed_text::labels_a_heading(self.source, block));
        let blocks = &blocks[..blocks.len() - usize::from(label.is_some())];
        let rule = blocks.last().filter(|block| block.kind == BlockKind::Rule);
        let end = rule.or(label).map_or(whole.end, |block| block.span.start);
        whole.start
            ..text::next_line(self.source, text::run_start(self.source, end, char::is_whitespace))
    }

    pub fn lines(&self, index: usize) -> usize {
        self.source[self.span(index)].lines().count()
    }

    /// The reason why the section must stay in SKILL.md even if its parent section moves, if any.
    pub fn own_pin(&self, index: usize) -> Option<Pin> {
        if self.with_ancestors(index).any(|above| self.kept.contains(&above)) {
            Some(Pin::Kept)
        } else if self.is_generated(&self.own_span(index)) {
            Some(Pin::Generated)
        } else {
            self.is_rules[index].then_some(Pin::Rules)
        }
    }

    /// The reason why the section cannot move as a whole, or `None` if it can.
    pub fn pin(&self, index: usize) -> Option<Pin> {
        let span = self.span(index);
        if self.is_title(index) {
            Some(Pin::Title)
        } else if let Some(section) = self.essential[index] {
            Some(Pin::Essential(section))
        } else if let Some(section) = self.essential[self.inner(index)].iter().flatten().next() {
            Some(Pin::Contains(*section))
        } else if let Some(found) = self.body_only_in(&span).first() {
            let first_line = self.source[found.clone()].lines().next().unwrap_or_default();
            Some(Pin::BodyOnly(first_line.chars().take(30).collect()))
        } else if self.is_unclosed(&span) {
            Some(Pin::Unclosed)
        } else if self.is_generated(&span) {
            Some(Pin::Generated)
        } else {
            self.own_pin(index)
        }
    }

    pub fn body_only_in(&self, span: &Range<usize>) -> &[Range<usize>] {
        overlapping(&self.body_only, span)
    }

    pub fn is_generated(&self, span: &Range<usize>) -> bool {
        !overlapping(&self.generated, span).is_empty()
    }

    /// Whether `span` contains only one end of a code fence, an HTML comment or a pair of tags.
    pub fn is_unclosed(&self, span: &Range<usize>) -> bool {
        span.contains(&self.outline.last_block) && self.outline.ends_open(self.source)
            || self.cuts_a_tag(span)
            || self.fence_damage.affects(self.source, &self.outline, span)
    }

    /// Returns the indexes of the long reference sections that can move, and the other long
    /// sections, which stay. Standard sections such as Overview are in neither list.
    pub fn long_references(&self) -> (Vec<usize>, Vec<Kept>) {
        let (mut movable, mut kept) = (vec![], vec![]);
        let (mut index, mut reported) = (usize::from(self.has_title), 0);
        while self.indices().contains(&index) {
            let (lines, next) = (self.lines(index), self.inner(index).end);
            let long = if self.series[index].is_some() { LONG_IN_SERIES } else { LONG };
            if lines <= long || self.essential[index].is_some() || self.is_pointer(index) {
                index = next;
                continue;
            }
            let Some(pin) = self.pin(index).or_else(|| {
                (!self.is_reference(index) || self.is_the_bulk(index)).then_some(Pin::NotReference)
            }) else {
                movable.push(std::mem::replace(&mut index, next));
                continue;
            };
            let is_off_limits = headings::is_for_every_use(self.title(index))
                || pin == Pin::Contains(Section::Process)
                || self.has_steps(index)
                || matches!(self.own_pin(index), Some(Pin::Rules | Pin::Kept));
            if index >= reported && lines > LONG {
                kept.push(Kept { index, title: self.title(index).into(), lines, pin });
                reported = next;
            }
            index = if is_off_limits { next } else { index + 1 };
        }
        (movable, kept)
    }

    /// Whether an earlier split already moved this section. All that is left then is the pointer to
    /// the reference file, a summary, and any text that had to stay.
    pub fn is_pointer(&self, index: usize) -> bool {
        let span = self.own_span(index);
        let blocks = self.outline.blocks_in(&span);
        let is_pointer = |block: &Block| {
            let line = &self.source[block.span.clone()];
            is_pointer_line(line) && !line.contains('\n')
        };
        let Some(position) = blocks.iter().take(3).position(is_pointer) else { return false };
        let directives = Directives::All.passages(self.source, &self.outline, &span);
        let had_to_stay = |last: &Block| {
            !self.body_only_in(&last.span).is_empty()
                || !overlapping(&directives, &last.span).is_empty()
        };
        blocks[position + 1..].last().is_none_or(had_to_stay)
    }

    /// The section that contains this one, not counting the skill's title.
    pub fn parent_section(&self, index: usize) -> Option<usize> {
        self.parents[index].filter(|parent| !self.is_title(*parent))
    }

    pub fn is_subsection(&self, index: usize) -> bool {
        self.parent_section(index).is_some()
    }

    /// What the section is about: its title, after its parent's if the title says nothing alone.
    pub fn subject(&self, index: usize) -> String {
        let title = headings::without_number(self.title(index));
        let is_repeated = self.repeated_titles.contains(self.title(index));
        match self.parent_section(index).filter(|_| headings::is_generic(title) || is_repeated) {
            Some(parent) => format!("{}: {title}", headings::without_number(self.title(parent))),
            None => title.to_owned(),
        }
    }

    /// The bold labels that start paragraphs in `span`, such as "For Windows" in
    /// "**For Windows:**". Authors use such labels in place of subheadings.
    pub fn labels(&self, span: &Range<usize>) -> impl Iterator<Item = &'a str> {
        let (source, blocks) = (self.source, self.outline.blocks_in(span).iter());
        blocks.filter(|block| block.kind == BlockKind::Paragraph).filter_map(move |block| {
            let first_line = source[block.span.clone()].lines().next()?;
            let (label, rest) = first_line.strip_prefix("**")?.split_once("**")?;
            let is_label = label.ends_with([':', '：'])
                || rest.starts_with([':', '：'])
                || rest.trim().is_empty();
            is_label.then(|| label.trim_end_matches([':', '：', '.']))
        })
    }

    /// The text of each block in `span` that is neither code nor a table.
    pub fn prose(&self, span: &Range<usize>) -> impl Iterator<Item = &str> {
        let is_prose = |block: &&Block| !matches!(block.kind, BlockKind::Code | BlockKind::Table);
        let blocks = self.outline.blocks_in(span).iter().filter(is_prose);
        blocks.map(|block| &self.source[block.span.clone()])
    }

    /// Whether `span` contains only one tag of a pair, such as `<details>` without `</details>`.
    /// Only tags at the start of a line count. In code, only a prompt's tags count, such as
    /// `<test_plan>`: a fence inside the prompt may have ended the code block early.
    fn cuts_a_tag(&self, span: &Range<usize>) -> bool {
        let part = &self.source[span.clone()];
        let lines = text::lines(part).filter(|(_, line)| line.starts_with('<'));
        let mut alone = lines.filter_map(|(offset, line)| {
            let is_prose = !self.outline.is_code(span.start + offset);
            tags(line).next().filter(|(name, _)| is_prose || name.contains('_'))
        });
        let mut balance: BTreeMap<&str, i64> = BTreeMap::new();
        tags(part).for_each(|(name, step)| *balance.entry(name).or_default() += step);
        alone.any(|(name, _)| balance[name] != 0 && self.closed_tags.contains(name))
    }
}

pub fn is_pointer_line(line: &str) -> bool {
    line.contains("[references/") && line.contains("](references/")
}

fn repeated<T: Ord + Clone>(items: impl Iterator<Item = T>) -> BTreeSet<T> {
    let mut seen = BTreeSet::new();
    items.filter(|item| !seen.insert(item.clone())).collect()
}

fn first_step(outline: &Outline) -> Option<usize> {
    let mut steps = (0..outline.headings.len())
        .filter(|index| section::is_step(&outline.headings[*index].title));
    steps.next().filter(|_| steps.nth(1).is_some())
}

fn essential_sections(
    outline: &Outline,
    parents: &[Option<usize>],
    has_title: bool,
    repeated_titles: &BTreeSet<String>,
) -> Vec<Option<Section>> {
    let mut essential =
        Vec::from_iter(outline.headings.iter().map(|heading| Section::of(&heading.title)));
    essential[..usize::from(has_title)].fill(None);
    let mut shallowest = BTreeMap::new();
    for (section, heading) in essential.iter().zip(&outline.headings) {
        let depth = shallowest.entry(*section).or_insert(heading.depth);
        *depth = heading.depth.min(*depth);
    }
    let pairs = outline.headings.iter().zip(parents);
    for (section, (heading, parent)) in essential.iter_mut().zip(pairs) {
        // "When to use" under "Advanced: Caching" is about caching, and not about the skill.
        // An "Overview" that several chapters have is also about its chapter.
        let is_repeated =
            *section != Some(Section::Process) && repeated_titles.contains(&heading.title);
        let is_about_parent = parent.is_some_and(|parent| {
            !(has_title && parent == 0)
                && (is_repeated || headings::is_optional(&outline.headings[parent].title))
        });
        let is_aside = (heading.depth > shallowest[section].max(2) || is_about_parent)
            && !section::is_step(&heading.title);
        section.take_if(|_| is_aside);
    }
    essential
}

/// The ranges in `spans` that overlap `span`. `spans` must be sorted, and must not overlap each
/// other.
pub fn overlapping<'s>(spans: &'s [Range<usize>], span: &Range<usize>) -> &'s [Range<usize>] {
    let rest = &spans[spans.partition_point(|other| other.end <= span.start)..];
    &rest[..rest.partition_point(|other| other.start < span.end)]
}
