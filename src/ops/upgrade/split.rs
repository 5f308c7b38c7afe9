//! Which sections move into `references/`, under which names, and the pointer that each leaves.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::UpgradeOptions;
use super::movable::{Kept, SectionedPage, Topic};
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::{limits, paths, text};
use crate::files::{FileKind, TextFile};
use crate::plan::Plan;
use crate::relocate::sections;
use crate::relocate::sections::SectionMove;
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

/// Puts the new files in `plan`, and gives the new text of the page at `path`. `coming` are paths to keep free.
pub fn plan(
    plan: &mut Plan,
    path: &Path,
    file: &TextFile,
    options: &UpgradeOptions,
    coming: &[String],
) -> Result<(String, Split)> {
    if !options.split && options.headings.is_empty() {
        return Ok((file.text.clone(), Split::default()));
    }
    let (folder, page) = (paths::parent(path), SectionedPage::parse(plan.root.tree, &file.text, &plan.root.folder));
    let (files, others) = other_files(plan, path)?;
    let (mut picked, mut kept) = if options.split { page.long_references() } else { Default::default() };
    for heading in &options.headings {
        picked.extend(named(path, &page, heading, &others)?);
    }
    picked.sort_unstable();

    let taken = files.iter().map(|it| paths::slashed(&paths::relative(it, folder))).chain(coming.iter().cloned());
    let mut taken: BTreeSet<_> = taken.map(|it| text::folded(&it)).collect();
    let (mut moved, mut sections) = (Vec::<MovedSection>::new(), Vec::<SectionMove>::new());
    for index in picked {
        let (heading, span) = (&page.outline.headings[index], page.span(index));
        if sections.last().is_none_or(|outer| outer.span.end <= span.start) {
            let (title, lines) = (heading.title.clone(), page.lines(index));
            let file = folder.join(free_path(&title, &mut taken));
            sections.push(SectionMove {
                span,
                heading_end: heading.span.end,
                pointer: pointer(&page, path, index, &file)?,
                file: file.clone(),
            });
            moved.push(MovedSection { title, lines, file });
        }
    }
    kept.retain(|kept| moved.iter().all(|it| (&it.title, it.lines) != (&kept.title, kept.lines)));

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
        [index] if page.is_pointer(index) => return Ok(None),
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

/// A path within the skill for the section called `title`, which joins the case-folded paths in `taken`.
fn free_path(title: &str, taken: &mut BTreeSet<String>) -> String {
    let lower = title.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let stem: String = words.take(6).collect::<Vec<_>>().join("-").chars().take(48).collect();
    let is_unfit = stem.is_empty() || RESERVED.contains(&&*stem) || name::is_windows_device(&stem);
    let stem = if is_unfit { format!("{stem}-section") } else { stem };
    let stem = stem.trim_matches('-');
    let mut path = format!("references/{stem}.md");
    for number in 2.. {
        if taken.insert(text::folded(&path)) {
            break;
        }
        path = format!("references/{stem}-{number}.md");
    }
    path
}

fn pointer(page: &SectionedPage, path: &Path, index: usize, file: &Path) -> Result<String> {
    let inner = page.outline.subheadings(index);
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
        "topic": Topic::of(&page.outline.headings[index].title).unwrap_or(Topic::Lookup),
        "parts": parts.join("; "),
        "arguments": page.frontmatter.arguments(),
    });
    crate::template::builtin::line("pointers/moved.md", &data)
}
