//! Splits a SKILL.md: chooses the sections that move into `references/`, and names their files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::cut::{self, Cut};
use super::file_list::FileList;
use super::headings::{self, Topic};
use super::movable::{Kept, SectionedSkill};
use super::pin::Pin;
use super::{UpgradeOptions, fit, pointer, sample};
use crate::agents::claude;
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::{limits, paths, text};
use crate::files::{FileKind, TextFile};
use crate::ops::new::skeleton::EXAMPLE;
use crate::plan::Plan;
use crate::relocate::sections;
use crate::relocate::sections::SectionMove;
use crate::skill::name;
use crate::syntax::outline::{BlockKind, Outline};
use crate::syntax::prose;
use crate::template::builtin;

/// File names that a moved section must not get. The first two are used by the placeholder files
/// that Level 2 adds. On a case-insensitive file system, an agent would load the others as
/// `SKILL.md`, `CLAUDE.md` or `AGENTS.md`.
const RESERVED: [&str; 5] = ["example", "style-guide", "skill", "claude", "agents"];
/// The most words of a heading that go into a file's name.
const NAME_WORDS: usize = 7;
/// The most headings to suggest when a section is not found.
const TITLES_SHOWN: usize = 20;

#[derive(Default)]
pub struct Split {
    pub moved: Vec<MovedSection>,
    pub kept: Vec<Kept>,
    /// Whether no safe split brings SKILL.md within its line limit.
    pub is_out_of_reach: bool,
    /// The other files whose Markdown links are updated, each with the number of changed links.
    pub relinked: BTreeMap<PathBuf, usize>,
}

pub struct MovedSection {
    /// The index of the section's heading.
    pub index: usize,
    pub title: String,
    /// Whether only a part of the section moves, and the text above that part stays.
    pub is_part: bool,
    pub lines: usize,
    pub tokens: usize,
    pub topic: Topic,
    pub file: PathBuf,
}

/// What a split must know besides the text of SKILL.md.
pub struct Surroundings<'a> {
    /// The paths in the skill where the user's own files are about to be copied. A moved section
    /// must not be given one of these paths.
    pub coming: &'a [String],
    /// The project's files, which may contain Markdown links to sections of SKILL.md.
    pub project_files: &'a [PathBuf],
    /// The most lines that SKILL.md may have after the split.
    pub room: Option<usize>,
    /// Whether to move a sample of the skill's output to `references/example.md`.
    pub moves_sample: bool,
}

/// Adds the new reference files to `plan`, and returns the new text of the SKILL.md at `path`.
pub fn plan(
    plan: &mut Plan,
    path: &Path,
    file: &TextFile,
    options: &UpgradeOptions,
    surroundings: &Surroundings,
) -> Result<(String, Split)> {
    if !options.splits() && !surroundings.moves_sample {
        return Ok((file.text.clone(), Split::default()));
    }
    let (folder, language) = (paths::parent(path), options.language_for(&file.text));
    let (files, mut others) = other_files(plan, path)?;
    let skill = sectioned(plan, path, &file.text, options)?;
    let sample = surroundings.moves_sample.then(|| sample::find(&skill)).flatten();
    let sample_start = sample.as_ref().map(|cut| cut.span.clone());
    let (cuts, kept) = choose(&skill, path, options, surroundings.room, sample, &others)?;

    let lines_left = skill.source.lines().count() - cut::total_saving(&skill, &cuts);
    let is_out_of_reach = surroundings.room.is_some_and(|room| lines_left > room);

    let taken = files.iter().map(|file| paths::slashed(&paths::relative(file, folder)));
    let mut taken = taken
        .chain(surroundings.coming.iter().cloned())
        .map(|name| (text::folded(&name), 1))
        .collect();
    let gap_mark = builtin::line(language, "pointers/gap.md", &json!({}))?;
    let (mut moved, mut sections) = (vec![], vec![]);
    for cut in cuts {
        let (heading, subject) = (&skill.outline.headings[cut.index], skill.subject(cut.index));
        let is_example = Some(&cut.span) == sample_start.as_ref()
            && !files.contains(&paths::join(folder, EXAMPLE));
        let file = paths::join(
            folder,
            if is_example { EXAMPLE.into() } else { free_path(&subject, &mut taken) },
        );
        // A heading such as "Commands" needs its parent's to make sense outside SKILL.md.
        let is_qualified = subject.len() > heading.title.len();
        moved.push(MovedSection {
            index: cut.index,
            title: if is_qualified { subject.clone() } else { heading.title.clone() },
            is_part: cut.is_part(&skill),
            lines: cut.lines(&skill),
            tokens: 0,
            topic: cut.topic,
            file: file.clone(),
        });
        sections.push(SectionMove {
            heading_end: heading.span.end,
            title: (is_example || is_qualified)
                .then(|| file_title(&skill, &cut, &subject))
                .flatten(),
            pointer: pointer::line(&skill, path, &cut, &file, language, &options.placement)?,
            pointer_at: cut.pointer_at,
            stays: cut.stays,
            gap_mark: gap_mark.clone(),
            span: cut.span,
            file,
        });
    }
    if !sections.is_empty() {
        others.extend(linking_files(plan, path, surroundings.project_files));
    }
    let (remainder, relinked) =
        sections::plan(plan, path, file, &skill.outline, &sections, &others)?;
    for section in &mut moved {
        let written = plan.tree().text(&section.file, limits::FILE_BYTES);
        section.tokens = written.map_or(0, |file| claude::estimated_tokens(&file.text));
    }
    Ok((
        with_files_listed(plan, remainder, &skill, folder, &moved),
        Split { moved, kept, is_out_of_reach, relinked },
    ))
}

/// A title that says what the new file is about, without a step's number. Returns `None` if the file
/// needs the heading as the author wrote it: for its markup, or because subheadings move too.
fn file_title(skill: &SectionedSkill, cut: &Cut, subject: &str) -> Option<String> {
    let mut moving = skill.outline.blocks_in(&cut.below_pointer()).iter();
    let is_plain = |c: char| !c.is_ascii_punctuation() || "-+:.,/()'?".contains(c);
    (subject.chars().all(is_plain) && moving.all(|block| block.kind != BlockKind::Heading))
        .then(|| headings::without_step(subject).to_owned())
}

/// Adds the new files to the author's list of reference files in `remainder`, if it has one.
fn with_files_listed(
    plan: &Plan,
    remainder: String,
    skill: &SectionedSkill,
    folder: &Path,
    moved: &[MovedSection],
) -> String {
    if moved.is_empty() {
        return remainder;
    }
    let outline = Outline::parse(&remainder, skill.frontmatter.body_start);
    let Some(list) = FileList::find(plan.tree(), folder, &remainder, &outline) else {
        return remainder;
    };
    let files = Vec::from_iter(moved.iter().map(|section| {
        // Markup in a heading, such as `|` or `]`, would break a table or a link.
        let subject = skill.subject(section.index).replace(['|', '[', ']', '<', '>', '\\'], " ");
        let subject = Vec::from_iter(subject.split_whitespace()).join(" ");
        let subject = prose::literal(&subject, &skill.frontmatter.arguments());
        (paths::slashed(&paths::relative(&section.file, folder)), subject.to_string())
    }));
    list.extended(&remainder, &files)
}

/// Parses `source` into sections, and marks the sections that the user passed to `--keep` as
/// unmovable.
pub fn sectioned<'a>(
    plan: &Plan,
    path: &Path,
    source: &'a str,
    options: &UpgradeOptions,
) -> Result<SectionedSkill<'a>> {
    let mut skill = SectionedSkill::parse(plan.root.tree, source, &plan.root.folder);
    skill.has_file_list =
        FileList::find(plan.tree(), paths::parent(path), source, &skill.outline).is_some();
    let files = plan.tree().descendants(paths::parent(path)).unwrap_or_default();
    let others = files.iter().filter(|file| paths::is_markdown(file) && *file != path);
    let stems = others.filter_map(|file| file.file_stem()?.to_str());
    let stems = stems.flat_map(|stem| stem.split("-and-").chain([stem]));
    let topics = BTreeSet::from_iter(stems.map(topic_words));
    // "Performance Tuning" is on the topic of `performance.md`, so the last word may be extra.
    let has_own_file = |index: &usize| {
        let mut words = topic_words(&file_stem(&skill.subject(*index)));
        topics.contains(&words) || words.pop().is_some() && topics.contains(&words)
    };
    skill.with_own_file = skill.indices().filter(has_own_file).collect();
    for typed in &options.keep {
        let mut found = with_title(&skill, typed);
        if found.is_empty() {
            found.extend(
                skill.indices().filter(|index| {
                    folded_title(skill.title(*index)).contains(&folded_title(typed))
                }),
            );
        }
        if found.is_empty() {
            return Err(Error::refused(no_such_section(&skill, path, typed)));
        }
        skill.kept.extend(found);
    }
    Ok(skill)
}

/// The words of a file's `stem` that name its topic. A word such as "patterns" is left out, unless
/// the stem has no other kind of word.
fn topic_words(stem: &str) -> Vec<String> {
    let stem = text::folded(stem);
    let words = stem.split(['-', '_']);
    let words = words.filter(|word| !headings::is_generic(word) || headings::is_generic(&stem));
    words.map(str::to_owned).collect()
}

/// Chooses the ranges of text to move out of SKILL.md, in file order and not overlapping. Also
/// returns the long sections that stay in SKILL.md.
fn choose(
    skill: &SectionedSkill,
    path: &Path,
    options: &UpgradeOptions,
    room: Option<usize>,
    sample: Option<Cut>,
    others: &BTreeMap<PathBuf, TextFile>,
) -> Result<(Vec<Cut>, Vec<Kept>)> {
    let (long, mut kept) =
        if options.chooses_sections() { skill.long_references() } else { Default::default() };
    let mut cuts = Vec::from_iter(long.into_iter().map(|index| Cut::of_section(skill, index)));
    for cut in cuts.extract_if(.., |cut| !cut.is_clean(skill)) {
        kept.push(Kept {
            index: cut.index,
            title: skill.title(cut.index).into(),
            lines: skill.lines(cut.index),
            pin: match skill.with_own_file.contains(&cut.index) {
                true => Pin::HasOwnFile,
                false => Pin::Entangled,
            },
        });
    }
    let moving = BTreeSet::from_iter(cuts.iter().map(|cut| cut.index));
    cuts.retain(|cut| {
        !skill.is_list_entry(cut.index)
            || skill.siblings(cut.index).all(|sibling| moving.contains(&sibling))
    });

    let mut asked = Vec::from_iter(sample);
    for heading in &options.headings {
        asked.extend(
            named(path, skill, heading, others)?.map(|index| Cut::of_section(skill, index)),
        );
    }
    let overruled = kept.iter().filter(|section| {
        options.ticked.as_ref().is_some_and(|ticked| ticked.contains(&section.index))
    });
    asked.extend(
        overruled
            .filter(|section| section.pin.can_be_overruled())
            .map(|section| Cut::of_section(skill, section.index)),
    );
    let (asked, long) = (cut::outermost(asked), cuts);
    let mut cuts = asked.clone();
    if options.split {
        cuts = cut::outermost([cuts, long.clone()].concat());
    }
    if let Some(room) = room {
        cuts = fit::fit(skill, asked, &cuts, &long, room);
        kept.retain(|section| section.pin == Pin::Unclosed);
    }
    cuts.retain(|cut| options.ticked.as_ref().is_none_or(|ticked| ticked.contains(&cut.index)));
    kept.retain(|section| cuts.binary_search_by_key(&section.index, |cut| cut.index).is_err());
    Ok((cuts, kept))
}

fn folded_title(title: &str) -> String {
    text::folded(title.replace(['`', '*'], "").trim_start_matches('#').trim())
}

fn with_title(skill: &SectionedSkill, typed: &str) -> Vec<usize> {
    let wanted = folded_title(typed);
    skill.indices().filter(|index| folded_title(skill.title(*index)) == wanted).collect()
}

fn no_such_section(skill: &SectionedSkill, path: &Path, typed: &str) -> Diagnostic {
    let movable =
        skill.indices().filter(|index| skill.pin(*index).is_none() && !skill.is_pointer(*index));
    let titles: BTreeSet<_> = movable.map(|index| skill.title(index)).take(TITLES_SHOWN).collect();
    let error = Diagnostic::error(format!("there is no section called `{typed}`")).file(path);
    if titles.is_empty() {
        error
    } else {
        error.help(format!("sections that can move include {}", quoted_list(titles)))
    }
}

/// Finds the section with the heading `typed`, and checks that the section can move. Returns `None`
/// if an earlier split already moved the section.
fn named(
    path: &Path,
    skill: &SectionedSkill,
    typed: &str,
    others: &BTreeMap<PathBuf, TextFile>,
) -> Result<Option<usize>> {
    let (mut found, headings, wanted) =
        (with_title(skill, typed), &skill.outline.headings, folded_title(typed));
    let shallowest = found.iter().map(|index| headings[*index].depth).min();
    found.retain(|index| Some(headings[*index].depth) == shallowest);
    let is_elsewhere = || {
        let mut references =
            others.iter().filter(|(other, _)| paths::parent(other).ends_with("references"));
        references.any(|(_, file)| {
            Outline::parse(&file.text, 0)
                .headings
                .iter()
                .any(|heading| folded_title(&heading.title) == wanted)
        })
    };
    let at = |index: usize, message: String| {
        Diagnostic::error(message).at(path, skill.source, headings[index].span.clone())
    };
    let diagnostic = match found[..] {
        [] if is_elsewhere() => return Ok(None),
        [index] if skill.is_pointer(index) && Cut::of_section(skill, index).saving(skill) <= 2 => {
            return Ok(None);
        }
        [index] => match skill.pin(index).filter(|pin| !pin.can_be_overruled()) {
            None => return Ok(Some(index)),
            Some(pin) => at(index, format!("the section `{typed}` cannot move: {pin}")),
        },
        [_, second, ..] => at(second, format!("{} sections are called `{typed}`", found.len()))
            .help("give the section that you want to move a unique heading, and run the command again"),
        [] => no_such_section(skill, path, typed),
    };
    Err(Error::refused(diagnostic))
}

/// Returns every path in the skill's folder, and the text of each Markdown file except the SKILL.md
/// at `path`. Includes changes already in `plan`.
fn other_files(plan: &Plan, path: &Path) -> Result<(Vec<PathBuf>, BTreeMap<PathBuf, TextFile>)> {
    let (tree, mut markdown_files) = (plan.tree(), BTreeMap::new());
    let files = tree.descendants(paths::parent(path))?;
    let is_markdown = |file: &&PathBuf| paths::is_markdown(file);
    for other in files
        .iter()
        .filter(is_markdown)
        .filter(|file| *file != path && tree.kind(file) == Some(FileKind::File))
    {
        let (bytes, mode) =
            tree.read(other, limits::FILE_BYTES).map_err(|cause| cause.refusal(other))?;
        match TextFile::decode(&bytes, mode) {
            Ok(file) => _ = markdown_files.insert(other.clone(), file),
            Err(cause) if String::from_utf8_lossy(&bytes).contains("SKILL.md#") => {
                return Err(cause.refusal(other));
            }
            Err(_) => {}
        }
    }
    Ok((files, markdown_files))
}

/// The Markdown files outside the skill that may link to a section of the SKILL.md at `path`, with
/// their text.
fn linking_files(plan: &Plan, path: &Path, files: &[PathBuf]) -> Vec<(PathBuf, TextFile)> {
    let is_markdown = |file: &&PathBuf| paths::is_markdown(file);
    let (tree, folder) = (plan.tree(), plan.tree().real(paths::parent(path)));
    let outside = files
        .iter()
        .filter(is_markdown)
        .filter(|file| !file.starts_with(&folder) && !plan.root.forbids(file));
    let texts =
        outside.filter_map(|file| Some((file.clone(), tree.text(file, limits::FILE_BYTES).ok()?)));
    texts.filter(|(_, file)| file.text.contains("SKILL.md#")).collect()
}

/// Makes a file name, without its extension, from the section heading `title`.
fn file_stem(title: &str) -> String {
    let lower = title.to_lowercase().replace(['\'', '’'], "").replace("c++", "cpp");
    // Keep the name short: drop any remark in brackets, and cut a long heading at a word such as
    // "and".
    let short =
        lower.split(['(', '（']).next().filter(|start| !start.trim().is_empty()).unwrap_or(&lower);
    let mut words =
        Vec::from_iter(short.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()));
    if words.len() > NAME_WORDS {
        let is_joint = |word: &&str| {
            "and or for of with to from in on based by the a an"
                .split(' ')
                .any(|joint| joint == *word)
        };
        words.truncate(
            words[..=NAME_WORDS]
                .iter()
                .rposition(is_joint)
                .filter(|end| *end > 2)
                .unwrap_or(NAME_WORDS),
        );
        while words.len() > 1 && words.pop_if(|word| is_joint(word)).is_some() {}
    }
    let stem: String = words.join("-").chars().take(64).collect();
    let is_unfit = stem.is_empty() || RESERVED.contains(&&*stem) || name::is_windows_device(&stem);
    let stem = if is_unfit { format!("{stem}-section") } else { stem };
    stem.trim_matches('-').to_owned()
}

/// Makes an unused path in `references/` from the section heading `title`, and adds the path to
/// `taken`. `taken` maps each case-folded path to the last number appended to it, as in `api-2.md`.
fn free_path(title: &str, taken: &mut BTreeMap<String, usize>) -> String {
    let stem = file_stem(title);
    let mut path = format!("references/{stem}.md");
    let plain = text::folded(&path);
    while taken.contains_key(&text::folded(&path)) {
        let number = taken.entry(plain.clone()).or_default();
        *number += 1;
        path = format!("references/{stem}-{number}.md");
    }
    taken.insert(text::folded(&path), 1);
    path
}
