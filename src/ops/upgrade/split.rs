//! Splits a SKILL.md: plans a file in `references/` for each section that moves, and the pointer
//! that replaces the section.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::cut::{self, Cut};
use super::file_list::{FileList, NewFile};
use super::headings::{self, Topic};
use super::movable::{Kept, SectionedSkill};
use super::{UpgradeOptions, choose, file_name, pointer, sample, scripts};
use crate::agents::claude;
use crate::base::error::Result;
use crate::base::{limits, paths, text};
use crate::files::{FileKind, TextFile};
use crate::ops::new::skeleton::EXAMPLE;
use crate::plan::Plan;
use crate::relocate::sections;
use crate::relocate::sections::SectionMove;
use crate::syntax::outline::{BlockKind, Outline};
use crate::syntax::prose;
use crate::template::builtin;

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
    let skill = sectioned_among(plan, path, &file.text, options, &files)?;
    let sample = surroundings.moves_sample.then(|| sample::find(&skill)).flatten();
    let sample_start = sample.as_ref().map(|cut| cut.span.clone());
    let (cuts, kept) = choose::cuts(&skill, path, options, surroundings.room, sample, &others)?;

    let lines_left = skill.source.lines().count() - cut::total_saving(&skill, &cuts);
    let is_out_of_reach = surroundings.room.is_some_and(|room| lines_left > room);

    let taken = files.iter().map(|file| paths::slashed(&paths::relative(file, folder)));
    let mut taken = taken
        .chain(surroundings.coming.iter().cloned())
        .map(|name| (text::folded(&name), 1))
        .collect();
    let gap_mark = builtin::line(language, "pointers/gap.md", &json!({}))?;
    let (mut moved, mut sections, mut listed) = (vec![], vec![], vec![]);
    for cut in cuts {
        let (heading, subject) = (&skill.outline.headings[cut.index], skill.subject(cut.index));
        let is_example = Some(&cut.span) == sample_start.as_ref()
            && !files.contains(&paths::join(folder, EXAMPLE));
        let file = paths::join(
            folder,
            if is_example { EXAMPLE.into() } else { file_name::free_path(&subject, &mut taken) },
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
        listed.push(NewFile {
            path: paths::slashed(&paths::relative(&file, folder)),
            subject: as_entry(&skill, &subject),
            contents: pointer::contents(&skill, &cut)
                .map(|parts| as_entry(&skill, &parts.join(language.separator()))),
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
        with_files_listed(plan, remainder, &skill, folder, &listed),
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
    files: &[NewFile],
) -> String {
    if files.is_empty() {
        return remainder;
    }
    let outline = Outline::parse(&remainder, skill.frontmatter.body_start);
    match FileList::find(plan.tree(), folder, &remainder, &outline) {
        Some(list) => list.extended(&remainder, files),
        None => remainder,
    }
}

/// Turns the `words` of a heading into text for a list of files. Markup such as `|` or `]` would
/// break a table or a link.
fn as_entry(skill: &SectionedSkill, words: &str) -> String {
    let words = words.replace(['|', '[', ']', '<', '>', '\\'], " ");
    let words = Vec::from_iter(words.split_whitespace()).join(" ");
    prose::literal(&pointer::as_text(&words), &skill.frontmatter.arguments()).to_string()
}

/// Parses `source` into sections, and marks the sections that the user passed to `--keep` as
/// unmovable.
pub fn sectioned<'a>(
    plan: &Plan,
    path: &Path,
    source: &'a str,
    options: &UpgradeOptions,
) -> Result<SectionedSkill<'a>> {
    let files = plan.tree().descendants(paths::parent(path)).unwrap_or_default();
    sectioned_among(plan, path, source, options, &files)
}

/// Like [`sectioned`], for a caller that has already listed the skill's `files`.
fn sectioned_among<'a>(
    plan: &Plan,
    path: &Path,
    source: &'a str,
    options: &UpgradeOptions,
    files: &[PathBuf],
) -> Result<SectionedSkill<'a>> {
    let mut skill = SectionedSkill::parse(plan.root.tree, source, &plan.root.folder);
    skill.has_file_list =
        FileList::find(plan.tree(), paths::parent(path), source, &skill.outline).is_some();
    skill.with_own_file = file_name::sections_with_a_file(&skill, path, files);
    skill.script_mentions = scripts::main_mentions(&skill, paths::parent(path), files);
    for typed in &options.keep {
        skill.kept.extend(choose::to_keep(&skill, path, typed)?);
    }
    Ok(skill)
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
