//! Which sections move into `references/`, under which names, and the pointer that each leaves.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::movable::{Cut, Kept, Pin, SectionedPage};
use super::{UpgradeOptions, fit};
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::{limits, paths, text};
use crate::files::{FileKind, TextFile};
use crate::plan::Plan;
use crate::relocate::sections;
use crate::relocate::sections::SectionMove;
use crate::skill::language::PageLanguage;
use crate::skill::name;
use crate::syntax::links;
use crate::syntax::outline::Outline;

/// Names that the samples have, or that an agent would load by itself where case is ignored.
const RESERVED: [&str; 5] = ["example", "style-guide", "skill", "claude", "agents"];
/// Subheadings that a pointer lists.
const PARTS_SHOWN: usize = 12;

#[derive(Default)]
pub struct Split {
    pub moved: Vec<MovedSection>,
    pub kept: Vec<Kept>,
    /// The skill's other files, with the number of links that change in each.
    pub relinked: BTreeMap<PathBuf, usize>,
}

pub struct MovedSection {
    pub title: String,
    pub lines: usize,
    pub file: PathBuf,
}

/// What a split must heed beyond the page.
pub struct Surroundings<'a> {
    /// Paths within the skill to keep free.
    pub coming: &'a [String],
    /// Files that may link to the page.
    pub project_files: &'a [PathBuf],
    /// The lines that the page may keep.
    pub room: Option<usize>,
}

/// Puts the new files in `plan`, and gives the new text of the page at `path`.
pub fn plan(
    plan: &mut Plan,
    path: &Path,
    file: &TextFile,
    options: &UpgradeOptions,
    surroundings: &Surroundings,
) -> Result<(String, Split)> {
    let language = options.language_for(&file.text);
    if !options.split && options.headings.is_empty() {
        return Ok((file.text.clone(), Split::default()));
    }
    let (folder, page) = (paths::parent(path), SectionedPage::parse(plan.root.tree, &file.text, &plan.root.folder));
    let (files, mut others) = other_files(plan, path)?;
    let (mut picked, mut kept) = if options.split { page.long_references() } else { Default::default() };
    for heading in &options.headings {
        picked.extend(named(path, &page, heading, &others)?);
    }
    picked.sort_unstable();

    let mut cuts: Vec<_> = picked.into_iter().map(|index| page.cut(index)).collect();
    cuts.dedup_by(|inner, outer| inner.span.start < outer.span.end);
    if let Some(room) = surroundings.room {
        cuts = fit::fit(&page, cuts, room);
        kept.retain(|it| it.pin == Pin::Unclosed);
    }
    kept.retain(|kept| cuts.binary_search_by_key(&kept.index, |cut| cut.index).is_err());

    let taken = files.iter().map(|it| paths::slashed(&paths::relative(it, folder)));
    let mut taken = taken.chain(surroundings.coming.iter().cloned()).map(|it| (text::folded(&it), 1)).collect();
    let (mut moved, mut sections) = (vec![], vec![]);
    for cut in cuts {
        let heading = &page.outline.headings[cut.index];
        let file = paths::join(folder, free_path(&heading.title, &mut taken));
        let count = |span: &std::ops::Range<usize>| page.source[span.clone()].lines().count();
        let lines = count(&cut.span) - cut.stays.iter().map(count).sum::<usize>();
        let gap =
            |number: usize| crate::template::builtin::line(language, "pointers/gap.md", &json!({ "number": number }));
        sections.push(SectionMove {
            heading_end: heading.span.end,
            pointer: pointer(&page, path, &cut, &file, language)?,
            stays: cut.stays.into_iter().zip(1..).map(|(it, number)| Ok((it, gap(number)?))).collect::<Result<_>>()?,
            span: cut.span,
            file: file.clone(),
        });
        moved.push(MovedSection { title: heading.title.clone(), lines, file });
    }
    if !sections.is_empty() {
        others.extend(linking_files(plan, path, surroundings.project_files));
    }
    let (remainder, relinked) = sections::plan(plan, path, file, &page.outline, &sections, &others)?;
    Ok((remainder, Split { moved, kept, relinked }))
}

/// The section that the user calls `typed`, or `None` if it has moved already.
fn named(
    path: &Path,
    page: &SectionedPage,
    typed: &str,
    others: &BTreeMap<PathBuf, TextFile>,
) -> Result<Option<usize>> {
    let fold = |title: &str| text::folded(title.replace(['`', '*'], "").trim_start_matches('#').trim());
    let (wanted, headings) = (fold(typed), &page.outline.headings);
    let mut found: Vec<_> = (0..headings.len()).filter(|index| fold(&headings[*index].title) == wanted).collect();
    let shallowest = found.iter().map(|index| headings[*index].depth).min();
    found.retain(|index| Some(headings[*index].depth) == shallowest);
    let is_elsewhere = || {
        let mut references = others.iter().filter(|(other, _)| paths::parent(other).ends_with("references"));
        references.any(|(_, file)| Outline::parse(&file.text, 0).headings.iter().any(|it| fold(&it.title) == wanted))
    };
    let at =
        |index: usize, message: String| Diagnostic::error(message).at(path, page.source, headings[index].span.clone());
    let diagnostic = match found[..] {
        [] if is_elsewhere() => return Ok(None),
        [index] if page.is_pointer(index) && page.outline.subheadings(index).is_empty() => return Ok(None),
        [index] => match page.pin(index) {
            None => return Ok(Some(index)),
            Some(pin) => at(index, format!("`{typed}` cannot move: {pin}")),
        },
        [_, second, ..] => at(second, format!("{} sections are called `{typed}`", found.len()))
            .help("give the one to move a heading of its own, and run this again"),
        [] => {
            let movable = (0..headings.len()).filter(|index| page.pin(*index).is_none() && !page.is_pointer(*index));
            let titles: BTreeSet<_> = movable.map(|index| &headings[index].title).take(PARTS_SHOWN).collect();
            let error = Diagnostic::error(format!("there is no section called `{typed}`")).file(path);
            if titles.is_empty() {
                error
            } else {
                error.help(format!("among those that can move: {}", quoted_list(titles)))
            }
        }
    };
    Err(Error::refused(diagnostic))
}

/// All that the skill holds as `plan` leaves it, and the text of its Markdown files, bar the page at `path`.
fn other_files(plan: &Plan, path: &Path) -> Result<(Vec<PathBuf>, BTreeMap<PathBuf, TextFile>)> {
    let (tree, mut pages) = (plan.tree(), BTreeMap::new());
    let files = tree.descendants(paths::parent(path))?;
    let is_markdown = |it: &&PathBuf| it.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"));
    for other in files.iter().filter(is_markdown).filter(|it| *it != path && tree.kind(it) == Some(FileKind::File)) {
        let (bytes, mode) = tree.read(other, limits::FILE_BYTES).map_err(|cause| cause.refusal(other))?;
        match TextFile::decode(&bytes, mode) {
            Ok(file) => _ = pages.insert(other.clone(), file),
            Err(cause) if String::from_utf8_lossy(&bytes).contains("SKILL.md#") => return Err(cause.refusal(other)),
            Err(_) => {}
        }
    }
    Ok((files, pages))
}

/// Those of `files` that are Markdown outside the skill, and may link to an anchor of the page at `path`.
fn linking_files(plan: &Plan, path: &Path, files: &[PathBuf]) -> Vec<(PathBuf, TextFile)> {
    let is_markdown =
        |it: &&PathBuf| it.extension().is_some_and(|it| ["md", "mdx", "mdc", "markdown"].iter().any(|md| it == *md));
    let (tree, folder) = (plan.tree(), plan.tree().real(paths::parent(path)));
    let outside = files.iter().filter(is_markdown).filter(|it| !it.starts_with(&folder) && !plan.root.forbids(it));
    let texts = outside.filter_map(|it| Some((it.clone(), tree.text(it, limits::FILE_BYTES).ok()?)));
    texts.filter(|(_, file)| file.text.contains("SKILL.md#")).collect()
}

/// A path within the skill for the section called `title`. It joins the case-folded paths in `taken`, each of which
/// has the last number that was put behind it.
fn free_path(title: &str, taken: &mut BTreeMap<String, usize>) -> String {
    let lower = title.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let stem: String = words.take(6).collect::<Vec<_>>().join("-").chars().take(48).collect();
    let is_unfit = stem.is_empty() || RESERVED.contains(&&*stem) || name::is_windows_device(&stem);
    let stem = if is_unfit { format!("{stem}-section") } else { stem };
    let stem = stem.trim_matches('-');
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

fn pointer(page: &SectionedPage, path: &Path, cut: &Cut, file: &Path, language: PageLanguage) -> Result<String> {
    let inner = page.outline.subheadings(cut.index);
    let inner = &inner[..inner.partition_point(|it| it.span.start < cut.span.end)];
    let depth = inner.iter().map(|heading| heading.depth).min();
    let mut parts: Vec<_> =
        inner.iter().filter(|it| Some(it.depth) == depth).map(|it| it.title.trim_end_matches([':', '.'])).collect();
    // One subheading, or the first few of many, would say less than the title does.
    if !(2..=PARTS_SHOWN).contains(&parts.len()) {
        parts.clear();
    }
    let path = paths::slashed(&paths::relative(file, paths::parent(path)));
    let data = json!({
        "link": links::encode(&path),
        "path": path,
        "topic": cut.topic,
        "stays": !cut.stays.is_empty(),
        "parts": parts.join("; "),
        "arguments": page.frontmatter.arguments(),
    });
    crate::template::builtin::line(language, "pointers/moved.md", &data)
}
