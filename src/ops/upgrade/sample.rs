//! Finds a sample of the skill's output in SKILL.md. Upgrading to Level 2 moves that sample to
//! `references/example.md`.

use std::cmp::Reverse;

use super::cut::Cut;
use super::headings::{self, Topic, mentions};
use super::movable::SectionedSkill;
use super::{sets, unfit};
use crate::relocate::sections::InFile;
use crate::skill::directives::{self, Directives};
use crate::syntax::outline::{Block, BlockKind};

/// The fewest lines in a sample that is worth moving. Keeping a shorter sample in SKILL.md costs
/// fewer tokens than the tool call that would read it from a file.
const LEAST_LINES: usize = 6;
/// A sample of fewer bytes than this is small.
const LEAST_BYTES: usize = 600;
const LEAST_LINES_IF_SMALL: usize = 10;
/// An example with no code block is moved only if that shortens SKILL.md by at least this many
/// lines.
const LEAST_PROSE_LINES: usize = 10;

const EXAMPLE_WORDS: &str = "example|examples|sample|samples|示例|範例|范例|例子|例|예시|ejemplo|ejemplos|exemple|exemples|beispiel";
const RESULT_WORDS: &str = "output|outputs|return value|report|result|results|deliverable|输出|輸出|报告|報告|出力|salida|sortie|ausgabe";
const TEMPLATE_WORDS: &str = "template|templates|format|模板|範本|格式|テンプレート|템플릿";
/// Words that tell an example in prose, which has a request or a result, from a list of steps.
const EXCHANGE_WORDS: &str =
    "worked|user|request|input|output|result|response|用户|用戶|输入|輸入|输出|輸出|入力|出力";
/// Heading words that mark a counter-example, an input, a side case or a program's output, instead
/// of a sample of the model's own output.
const NOT_THE_MODELS_RESULT: &str = "bad|wrong|incorrect|anti|input|expected|analyze|analyzing|reading|parse|parsing|interpreting|location|locations|dry run|file format";
/// A sample with at least this many lines is preferred over any shorter sample.
pub const LONG_LINES: usize = 20;
/// The code block languages that indicate a document instead of a program.
const DOCUMENTS: [&str; 11] =
    ["", "markdown", "md", "text", "txt", "plaintext", "json", "yaml", "xml", "csv", "diff"];
const SHELLS: [&str; 6] = ["bash", "sh", "shell", "zsh", "console", "powershell"];

/// The kind of sample that a heading announces. Earlier variants make better examples.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SampleKind {
    ExampleResult,
    Example,
    Result,
    Template,
}

/// Finds the best sample of the skill's output in SKILL.md, if there is one. Returns the [`Cut`]:
/// the range of text to move out.
pub fn find(skill: &SectionedSkill) -> Option<Cut> {
    let rank = |(sample_kind, cut): &(SampleKind, Cut)| {
        let mut blocks = skill.outline.blocks_in(&cut.span).iter();
        (
            !blocks.any(|block| is_sample(skill, block, SampleKind::Result)),
            cut.lines(skill) < LONG_LINES,
            // An example in a subsection usually shows one detail, and no whole result.
            *sample_kind == SampleKind::Example && skill.is_subsection(cut.index),
            *sample_kind,
            skill.outline.headings[cut.index].depth,
            Reverse(cut.lines(skill)),
        )
    };
    let forms = sets::Forms::find(skill);
    let alone = all(skill).into_iter().filter(|(kind, cut)| !forms.has_a_rival(skill, cut, *kind));
    alone.min_by_key(rank).map(|(_, cut)| cut)
}

/// Finds every sample that could move.
pub fn all(skill: &SectionedSkill) -> Vec<(SampleKind, Cut)> {
    let kinds = kinds(skill);
    let in_a_set = sets::members(skill, &kinds);
    let last_steps_start = unfit::last_steps_start(skill);
    let candidates = skill.indices().filter(|index| {
        !skill.is_title(*index) && skill.own_pin(*index).is_none() && !in_a_set[*index]
    });
    let cuts = candidates.filter_map(|index| match kinds[index]? {
        SampleKind::Example => Some((SampleKind::Example, whole_example(skill, index)?)),
        sample_kind => Some((sample_kind, samples_in(skill, index, sample_kind)?)),
    });
    cuts.filter(|(sample_kind, cut)| !unfit::must_stay(skill, cut, *sample_kind, last_steps_start))
        .collect()
}

/// The kind of sample that each section may contain. A subsection of "Output" is about the output
/// too, whatever its own heading says.
fn kinds(skill: &SectionedSkill) -> Vec<Option<SampleKind>> {
    let own = Vec::from_iter(skill.indices().map(|index| SampleKind::of(skill.title(index))));
    let inherited = |index: usize| {
        own[skill.parent_section(index)?].filter(|outer| {
            *outer == SampleKind::Result && !mentions(skill.title(index), NOT_THE_MODELS_RESULT)
        })
    };
    skill.indices().map(|index| own[index].or_else(|| inherited(index))).collect()
}

impl SampleKind {
    /// Whether the sample is filled in with facts, and is not an empty form.
    pub fn is_example(self) -> bool {
        matches!(self, Self::ExampleResult | Self::Example)
    }

    pub fn of(heading: &str) -> Option<Self> {
        if mentions(heading, NOT_THE_MODELS_RESULT) {
            return None;
        }
        match [EXAMPLE_WORDS, RESULT_WORDS, TEMPLATE_WORDS].map(|words| mentions(heading, words)) {
            [true, true, _] => Some(Self::ExampleResult),
            [_, true, _] => Some(Self::Result),
            [true, ..] => Some(Self::Example),
            [.., true] => Some(Self::Template),
            _ => None,
        }
    }
}

/// Selects a whole section of examples to move out of SKILL.md. The text around the samples
/// explains them, so that text moves too.
fn whole_example(skill: &SectionedSkill, index: usize) -> Option<Cut> {
    if skill.pin(index).is_some()
        || (index..skill.inner(index).end).any(|part| skill.is_pointer(part))
    {
        return None;
    }
    let mut span = skill.span(index);
    // If the section is the last in the file, or gives orders, leave its closing paragraphs in
    // SKILL.md. They are then usually instructions, and not the end of the example.
    if skill.inner(index).end == skill.indices().end
        || skill.inner(index).is_empty() && skill.gives_orders(&span)
    {
        let blocks = skill.outline.blocks_in(&span);
        let last = blocks
            .iter()
            .rposition(|block| !matches!(block.kind, BlockKind::Paragraph | BlockKind::Rule))?;
        // A paragraph that starts as an earlier one does, such as "Then ask:", closes an example.
        let opening = |block: &Block| skill.source[block.span.clone()].split([' ', ':']).next();
        let is_repeated = blocks.get(last + 1).is_some_and(|closing| {
            let mut earlier =
                blocks[..last].windows(2).filter(|pair| pair[0].kind == blocks[last].kind);
            earlier
                .any(|pair| pair[1].kind == closing.kind && opening(&pair[1]) == opening(closing))
        });
        if blocks[last].kind != BlockKind::Heading && !is_repeated {
            span.end = blocks[last].lines(skill.source).end;
        }
    }
    let cut = Cut::new(skill, index, span, Topic::Examples);
    let blocks = skill.outline.blocks_in(&cut.span);
    let is_told_in_prose = !skill.has_code(&cut.span)
        && skill.inner(index).len() > 1
        && cut.saving(skill) >= LEAST_PROSE_LINES
        && mentions(&skill.source[cut.span.clone()], EXCHANGE_WORDS);
    let has_sample =
        is_told_in_prose || blocks.iter().any(|block| is_sample(skill, block, SampleKind::Example));
    // A rule stays in SKILL.md, where it would make no sense without the example around it.
    let is_torn = cut.stays.iter().any(|stay| stay.in_file == InFile::Repeated);
    (has_sample && !is_torn).then_some(Cut { topic: Topic::Sample, ..cut })
}

/// In a section about the skill's output, selects just the samples to move out of SKILL.md. The
/// text before and after the samples gives instructions, so that text stays.
fn samples_in(skill: &SectionedSkill, index: usize, sample_kind: SampleKind) -> Option<Cut> {
    let span = skill.span(index);
    let blocks = skill.outline.blocks_in(&span);
    let (start, last) =
        announced_example(skill, blocks).or_else(|| fenced_samples(skill, blocks, sample_kind))?;
    let moving = start.lines(skill.source).start..blocks[last].lines(skill.source).end;
    let is_inside = |inner: &usize| moving.contains(&skill.outline.headings[*inner].span.start);
    let mut inner = skill.inner(index).filter(is_inside);
    if !skill.body_only_in(&moving).is_empty()
        || inner.any(|inner| skill.essential[inner].is_some() || skill.is_pointer(inner))
    {
        return None;
    }
    // A pointer under this heading would apply to every subsection, so they must all move. The
    // numbered parts of a step stay, because they give instructions between their samples.
    let stays = |inner: usize| !is_inside(&inner) || headings::is_numbered_step(skill.title(inner));
    if start.kind == BlockKind::Heading && skill.inner(index).any(stays) {
        return None;
    }
    let cut = Cut::of_part(skill, index, moving, Topic::Result);
    (cut.saving(skill) >= LEAST_LINES - 2 && skill.body_only_in(&blocks[0].span).is_empty())
        .then_some(cut)
}

/// Finds a sample that has its own headings and follows a line such as "Example output:". Returns
/// the sample's first block, and the index of its last block.
fn announced_example<'b>(
    skill: &SectionedSkill,
    blocks: &'b [Block],
) -> Option<(&'b Block, usize)> {
    let is_announcement = |pair: &&[Block]| {
        let line = &skill.source[pair[0].span.clone()];
        directives::introduces(skill.source, &pair[0])
            && mentions(line, EXAMPLE_WORDS)
            && mentions(line, RESULT_WORDS)
            && pair[1].kind == BlockKind::Heading
    };
    let own_blocks = 1 + blocks[1..].iter().position(|block| block.kind == BlockKind::Heading)?;
    blocks[..=own_blocks].windows(2).find(is_announcement).map(|pair| (&pair[1], blocks.len() - 1))
}

/// Finds the first sample that is a code block or a quote. Returns its first block, and the index
/// of its last block. If the samples are under subheadings, the range covers all of them.
fn fenced_samples<'b>(
    skill: &SectionedSkill,
    blocks: &'b [Block],
    sample_kind: SampleKind,
) -> Option<(&'b Block, usize)> {
    let first = blocks.iter().position(|block| is_sample(skill, block, sample_kind))?;
    let is_subheading = |block: &&Block| block.kind == BlockKind::Heading;
    let Some(start) = blocks[1..first].iter().rfind(is_subheading) else {
        let own = blocks[1..].iter().take_while(|block| !is_subheading(block));
        return (!sets::has_twin(skill, &blocks[first], own)).then_some((&blocks[first], first));
    };
    let last = blocks.iter().rposition(|block| is_sample(skill, block, sample_kind))?;
    Some((
        start,
        last + blocks[last + 1..].iter().take_while(|block| !is_subheading(block)).count(),
    ))
}

pub fn is_sample(skill: &SectionedSkill, block: &Block, sample_kind: SampleKind) -> bool {
    let source = &skill.source[block.span.clone()];
    let least = if source.len() < LEAST_BYTES { LEAST_LINES_IF_SMALL } else { LEAST_LINES };
    if source.lines().count() < least + 2 || !skill.body_only_in(&block.span).is_empty() {
        return false;
    }
    if block.kind != BlockKind::Code {
        return source.starts_with('>') && !Directives::All.are_in(source);
    }
    let language = block.fence_info(skill.source).split_whitespace().next().unwrap_or_default();
    let is_content = |line: &&str| !line.is_empty() && !line.starts_with(['#', '`']);
    let content = Vec::from_iter(source.lines().map(str::trim).filter(is_content));
    let is_usage_hint =
        content.iter().filter(|line| line.starts_with('/') && !line.starts_with("//")).count() * 2
            > content.len();
    // A shell block that starts with `$ ` shows commands with their output, so it counts as a
    // sample. Any other shell block is only a list of commands.
    let is_command_list =
        SHELLS.contains(&language) && !content.first().is_some_and(|line| line.starts_with("$ "));
    let is_folder_tree =
        content.iter().filter(|line| line.contains("── ")).count() * 2 > content.len();
    !is_usage_hint
        && !is_folder_tree
        && !is_command_list
        && (!matches!(sample_kind, SampleKind::Result | SampleKind::Template)
            || DOCUMENTS.contains(&language))
}
