//! Moving sections into `references/`. Each leaves its heading and a pointer, and links follow in both directions.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::json;

use super::movable::{Kept, Page, Topic};
use super::{Options, will_exist};
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::{limits, paths, platform, text};
use crate::files::{Node, TextFile, Tree};
use crate::plan::Plan;
use crate::skill::name;
use crate::syntax::anchors::{
    Anchor, Anchors, {self},
};
use crate::syntax::links::{
    Link, {self},
};
use crate::syntax::outline::Outline;
use crate::syntax::splice::Splices;

/// Names that the samples have, or that an agent would load by itself where case is ignored.
const RESERVED: [&str; 5] = ["example", "style-guide", "skill", "claude", "agents"];
/// Subheadings that a pointer lists.
const PARTS_SHOWN: usize = 12;

#[derive(Default)]
pub struct Split {
    pub moved: Vec<Moved>,
    pub kept: Vec<Kept>,
    /// The skill's other files, with the number of links that change in each.
    pub relinked: BTreeMap<PathBuf, usize>,
}

pub struct Moved {
    pub title: String,
    pub lines: usize,
    pub file: PathBuf,
    index: usize,
    span: Range<usize>,
    /// Where its heading, which also stays, ends.
    heading_end: usize,
}

/// Writes the parts of a page for their new places.
struct Mover<'a> {
    plan: &'a Plan,
    path: &'a Path,
    page: &'a Page<'a>,
    moved: &'a [Moved],
    /// The page's links, bar those in code.
    links: Vec<Link>,
    uses: &'a [(usize, Range<usize>)],
    /// The file and the name that each of the page's anchors comes to have.
    homes: HashMap<String, (&'a Path, String)>,
}

/// Puts the new files in `plan`, and gives the new text of the page at `path`. `coming` are paths to keep free.
pub fn plan(
    plan: &mut Plan,
    path: &Path,
    file: &TextFile,
    options: &Options,
    coming: &[String],
) -> Result<(String, Split)> {
    if !options.split && options.headings.is_empty() {
        return Ok((file.text.clone(), Split::default()));
    }
    let (folder, page) = (paths::parent(path), Page::parse(&file.text, &plan.root.folder));
    let (files, others) = other_files(plan, path)?;
    let (mut picked, mut kept) = if options.split { page.long_references() } else { Default::default() };
    for heading in &options.headings {
        picked.extend(named(path, &page, heading, &others)?);
    }
    picked.sort_unstable();

    let taken = files.iter().map(|it| paths::slashed(&paths::relative(it, folder))).chain(coming.iter().cloned());
    let mut taken: BTreeSet<_> = taken.map(|it| text::folded(&it)).collect();
    let mut moved: Vec<Moved> = vec![];
    for index in picked {
        let (heading, span) = (&page.outline.headings[index], page.span(index));
        if moved.last().is_none_or(|outer| outer.span.end <= span.start) {
            let (title, lines) = (heading.title.clone(), page.lines(index));
            let file = folder.join(free_path(&title, &mut taken));
            moved.push(Moved { title, lines, file, index, span, heading_end: heading.span.end });
        }
    }
    kept.retain(|kept| moved.iter().all(|it| (&it.title, it.lines) != (&kept.title, kept.lines)));

    let anchors = Anchors::parse(page.source, page.frontmatter.body_start);
    let links = prose_links(page.source, page.frontmatter.body_start, &page.outline);
    let homes = homes(&anchors.anchors, path, &moved);
    let mover = Mover { plan, path, page: &page, moved: &moved, links, uses: &anchors.uses, homes };
    let (remainder, pieces) = (mover.remainder()?, moved.iter().map(|it| mover.piece(it)).collect::<Vec<_>>());
    let edits: Vec<_> = others.iter().map(|(other, file)| mover.follow(other, &file.text)).collect();

    for (Moved { file: target, .. }, piece) in moved.iter().zip(pieces) {
        // What only its owner could read stays so.
        plan.create(target, Node::File { bytes: piece.into(), mode: file.mode & platform::default_mode(false) })?;
    }
    let mut relinked = BTreeMap::new();
    for ((other, file), splices) in others.iter().zip(edits).filter(|(_, splices)| !splices.is_empty()) {
        plan.replace(other, file.node(), file.node_with(&splices.apply(&file.text)))?;
        relinked.insert(other.clone(), splices.len());
    }
    Ok((remainder, Split { moved, kept, relinked }))
}

/// The section that the user calls `typed`, or `None` if it has moved already.
fn named(path: &Path, page: &Page, typed: &str, others: &BTreeMap<PathBuf, TextFile>) -> Result<Option<usize>> {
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
fn other_files(plan: &Plan, path: &Path) -> Result<(BTreeSet<PathBuf>, BTreeMap<PathBuf, TextFile>)> {
    let (folder, real) = (paths::parent(path), Tree::DISK.real(paths::parent(path)));
    let mut files: BTreeSet<_> = plan.changes.keys().filter(|it| it.starts_with(&real)).cloned().collect();
    if Tree::DISK.is_folder(&real) {
        files.extend(Tree::DISK.descendants(&real)?);
    }
    let shown = |it: &Path| folder.join(paths::relative(it, &real));
    let mut pages = BTreeMap::new();
    for other in files.iter().filter(|it| it.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"))) {
        let (bytes, mode) = match plan.planned(other) {
            Some(Node::File { bytes, mode }) => (bytes.clone(), *mode),
            None if Tree::DISK.is_file(other) && !Tree::DISK.is_link(other) => {
                Tree::DISK.read(other, limits::FILE_BYTES).map_err(|cause| cause.refusal(other))?
            }
            _ => continue,
        };
        match TextFile::decode(&bytes, mode) {
            Ok(file) => _ = pages.insert(shown(other), file),
            Err(cause) if String::from_utf8_lossy(&bytes).contains("SKILL.md#") => return Err(cause.refusal(other)),
            Err(_) => {}
        }
    }
    pages.remove(path);
    Ok((files.iter().map(|it| shown(it)).collect(), pages))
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

/// A link in code is a part of an example, and keeps its text.
fn prose_links(source: &str, from: usize, outline: &Outline) -> Vec<Link> {
    links::links(source).into_iter().filter(|it| it.span.start >= from && !outline.is_code(it.span.start)).collect()
}

fn homes<'a>(all: &[Anchor], path: &'a Path, moved: &'a [Moved]) -> HashMap<String, (&'a Path, String)> {
    let leaves = |anchor: &Anchor| moved.iter().any(|it| (it.heading_end..it.span.end).contains(&anchor.offset));
    let staying = anchors::numbered(all.iter().filter(|it| !leaves(it))).map(|(anchor, name)| (anchor, path, name));
    let leaving = moved.iter().flat_map(|section| {
        let inside = all.iter().filter(|anchor| section.span.contains(&anchor.offset));
        anchors::numbered(inside).map(|(anchor, name)| (anchor, &*section.file, name))
    });
    let mut homes: HashMap<_, _> =
        staying.chain(leaving).map(|(it, file, name)| (std::ptr::from_ref(it), (file, name))).collect();
    let old_names = anchors::numbered(all.iter());
    old_names
        .filter_map(|(anchor, name)| Some((name.to_lowercase(), homes.remove(&std::ptr::from_ref(anchor))?)))
        .collect()
}

impl Mover<'_> {
    /// The page, with a pointer in the place of each section's text.
    fn remainder(&self) -> Result<String> {
        let source = self.page.source;
        let stays = |offset: usize| !self.moved.iter().any(|it| (it.heading_end..it.span.end).contains(&offset));
        let needed = self.definitions(stays);
        let mut splices = Splices::default();
        for section in self.moved {
            let definitions = needed.iter().filter(|span| section.span.contains(&span.start));
            let definitions: String = definitions.map(|span| format!("\n{}\n", self.copy(span, self.path))).collect();
            let is_crowded = source[section.span.end..].lines().next().is_some_and(|next| !next.trim().is_empty());
            let stub = format!("\n\n{}\n{definitions}{}", self.pointer(section)?, if is_crowded { "\n" } else { "" });
            splices.replace(text::line_at(source, section.heading_end).end..section.span.end, self.with_endings(&stub));
        }
        for (span, target) in self.links.iter().filter_map(|link| self.retarget(source, link, self.path, self.path)) {
            splices.replace(span, target);
        }
        Ok(splices.apply(source))
    }

    /// The text of a section's file.
    fn piece(&self, section: &Moved) -> String {
        let needed = self.definitions(|offset| section.span.contains(&offset));
        let definitions: String = needed.iter().map(|span| format!("\n{}\n", self.copy(span, &section.file))).collect();
        let text = self.copy(&section.span, &section.file);
        let ending = if text.ends_with('\n') { "" } else { "\n" };
        text + &self.with_endings(&format!("{ending}{definitions}"))
    }

    /// The changes to the links of another of the skill's files.
    fn follow(&self, path: &Path, source: &str) -> Splices {
        let mut splices = Splices::default();
        let links = prose_links(source, 0, &Outline::parse(source, 0));
        for (span, target) in links.iter().filter_map(|link| self.retarget(source, link, path, path)) {
            splices.replace(span, target);
        }
        splices
    }

    fn pointer(&self, section: &Moved) -> Result<String> {
        let inner = self.page.outline.subheadings(section.index);
        let depth = inner.iter().map(|heading| heading.depth).min();
        let mut parts: Vec<_> =
            inner.iter().filter(|it| Some(it.depth) == depth).map(|it| it.title.trim_end_matches([':', '.'])).collect();
        // One subheading, or the first few of many, would say less than the title does.
        if !(2..=PARTS_SHOWN).contains(&parts.len()) {
            parts.clear();
        }
        let path = paths::slashed(&paths::relative(&section.file, paths::parent(self.path)));
        let data = json!({
            "link": links::encode(&path),
            "path": path,
            "topic": Topic::of(&section.title).unwrap_or(Topic::Lookup),
            "parts": parts.join("; "),
            "arguments": self.page.frontmatter.arguments(),
        });
        crate::template::builtin::line("pointers/moved.md", &data)
    }

    /// The definitions, in order, that the text at the offsets that pass `holds` uses and lacks.
    fn definitions(&self, holds: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
        let mut needed: BTreeMap<usize, Range<usize>> = BTreeMap::new();
        // A footnote may use further definitions.
        loop {
            let is_needed = |at: usize| needed.range(..=at).next_back().is_some_and(|(_, span)| span.contains(&at));
            let has = |at: usize| holds(at) || is_needed(at);
            let more: Vec<_> = self.uses.iter().filter(|(at, span)| has(*at) && !has(span.start)).collect();
            if more.is_empty() {
                return needed.into_values().collect();
            }
            needed.extend(more.into_iter().map(|(_, span)| (span.start, span.clone())));
        }
    }

    /// A part of the page, with its links as the file at `to` must have them.
    fn copy(&self, part: &Range<usize>, to: &Path) -> String {
        let mut splices = Splices::default();
        let links = self.links[self.links.partition_point(|it| it.span.start < part.start)..].iter();
        let links = links.take_while(|link| link.span.start < part.end);
        let changes = links.filter_map(|link| self.retarget(self.page.source, link, self.path, to));
        for (span, target) in changes.filter(|(span, _)| span.end <= part.end) {
            splices.replace(span.start - part.start..span.end - part.start, target);
        }
        splices.apply(&self.page.source[part.clone()])
    }

    /// The change to a link whose text goes from the file `from` to the file `to`. A link that was dead stays.
    fn retarget(&self, source: &str, link: &Link, from: &Path, to: &Path) -> Option<(Range<usize>, String)> {
        let way = |file: &Path| match file == to {
            true => String::new(),
            false => links::encode(&paths::slashed(&paths::relative(file, paths::parent(to)))),
        };
        let joined = if link.path.is_empty() { from.to_owned() } else { paths::parent(from).join(&link.path) };
        let target = paths::normalize(&joined);
        if let Some(anchor) = link.anchor.clone().filter(|_| target == self.path) {
            let typed = percent_decode_str(&source[anchor.clone()]).decode_utf8_lossy().to_lowercase();
            if let Some((file, name)) = self.homes.get(&typed) {
                let is_renamed = name.to_lowercase() != typed;
                let name = if is_renamed { name } else { &source[anchor.clone()] };
                let changes = is_renamed || *file != self.path || from != to;
                return changes.then(|| (link.span.start..anchor.end, format!("{}#{name}", way(file))));
            }
        }
        let is_relative = !link.path.is_empty() && !link.path.starts_with('/');
        if from == to || !is_relative || !Tree::DISK.exists(&joined) && !will_exist(self.plan, &target) {
            return None;
        }
        let typed = source[link.span.clone()].trim_start_matches("./");
        let within = typed.strip_prefix("references/").filter(|rest| !rest.is_empty());
        Some((link.span.clone(), within.map_or_else(|| format!("../{typed}"), str::to_owned)))
    }

    fn with_endings(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\n', text::newline(self.page.source))
    }
}
