//! Moving sections of a page into files of their own. Each leaves its heading, and links follow in both directions.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use percent_encoding::percent_decode_str;

use super::relink::TextMove;
use crate::base::error::Result;
use crate::base::{paths, platform, text};
use crate::files::{Node, TextFile, Tree};
use crate::plan::Plan;
use crate::syntax::anchors::{Anchor, Anchors};
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::links::Link;
use crate::syntax::outline::Outline;
use crate::syntax::splice::Splices;
use crate::syntax::{anchors, links};

pub struct SectionMove {
    /// The heading and all under it.
    pub span: Range<usize>,
    /// Where the heading, which also stays, ends.
    pub heading_end: usize,
    pub file: PathBuf,
    /// The line that takes the place of the text.
    pub pointer: String,
    /// The pointer goes below the lines that stay and start before this offset.
    pub pointer_at: usize,
    /// In order, and apart.
    pub stays: Vec<Stay>,
    /// The line that marks an [`InFile::Gap`].
    pub gap_mark: String,
}

/// Whole lines of a moved section that stay under its heading.
#[derive(Clone)]
pub struct Stay {
    pub span: Range<usize>,
    pub in_file: InFile,
}

/// What the new file has of lines that stay.
#[derive(Clone, Copy, PartialEq)]
pub enum InFile {
    /// The same lines.
    Repeated,
    /// A mark in their place.
    Gap,
    /// Nothing.
    Omitted,
}

impl SectionMove {
    fn stay_at(&self, offset: usize) -> Option<&Stay> {
        let stay = self.stays.get(self.stays.partition_point(|stay| stay.span.end <= offset));
        stay.filter(|stay| stay.span.contains(&offset))
    }

    /// Whether the text at `offset` is in the new file, as the heading is.
    fn takes(&self, offset: usize) -> bool {
        self.span.contains(&offset)
            && self.stay_at(offset).is_none_or(|stay| stay.in_file == InFile::Repeated)
    }
}

/// Whether the text at `offset` is no longer in the page.
fn leaves(moved: &[SectionMove], offset: usize) -> bool {
    let section = moved.get(moved.partition_point(|section| section.span.end <= offset));
    section
        .is_some_and(|section| offset >= section.heading_end && section.stay_at(offset).is_none())
}

/// Those of `items`, which are in order, whose offset is in `span`.
fn within<'a, T>(items: &'a [T], span: &Range<usize>, offset: impl Fn(&T) -> usize) -> &'a [T] {
    let rest = &items[items.partition_point(|it| offset(it) < span.start)..];
    &rest[..rest.partition_point(|it| offset(it) < span.end)]
}

/// Plans the new files, and the edits to the links in `others`. Returns the new text of the page at `path`, and the
/// number of links that change in each of the others. `moved` are in order, and apart.
pub fn plan(
    plan: &mut Plan,
    path: &Path,
    page: &TextFile,
    outline: &Outline,
    moved: &[SectionMove],
    others: &BTreeMap<PathBuf, TextFile>,
) -> Result<(String, BTreeMap<PathBuf, usize>)> {
    let (remainder, pieces, edits) =
        with_splitter(plan, path, &page.text, outline, moved, |splitter| {
            let edits = Vec::from_iter(
                others.iter().map(|(other, file)| splitter.relink(other, &file.text)),
            );
            (splitter.remainder(), splitter.pieces(), edits)
        });
    for (section, piece) in moved.iter().zip(pieces) {
        // What only its owner could read stays so.
        plan.create_from(
            path,
            &section.file,
            Node::File { bytes: piece.into(), mode: page.mode & platform::default_mode(false) },
        )?;
    }
    let mut relinked = BTreeMap::new();
    for ((other, file), splices) in
        others.iter().zip(edits).filter(|(_, splices)| !splices.is_empty())
    {
        plan.replace(other, file.node(), file.node_with(&splices.apply(&file.text)))?;
        relinked.insert(other.clone(), splices.len());
    }
    Ok((remainder, relinked))
}

/// The new text of the file at `path`, and the text of each section for its new place. Nothing is planned.
pub fn split(
    plan: &Plan,
    path: &Path,
    source: &str,
    outline: &Outline,
    moved: &[SectionMove],
) -> (String, Vec<String>) {
    with_splitter(plan, path, source, outline, moved, |splitter| {
        (splitter.remainder(), splitter.pieces())
    })
}

fn with_splitter<T>(
    plan: &Plan,
    path: &Path,
    source: &str,
    outline: &Outline,
    moved: &[SectionMove],
    work: impl FnOnce(&Splitter) -> T,
) -> T {
    let body_start = Frontmatter::parse(source).body_start;
    let mut anchors = Anchors::parse(source, body_start);
    anchors.uses.sort_by_key(|(offset, _)| *offset);
    let (links, homes) =
        (prose_links(source, body_start, outline), homes(&anchors.anchors, path, moved));
    work(&Splitter {
        tree: plan.tree(),
        root: &plan.root.folder,
        path,
        source,
        moved,
        links,
        uses: &anchors.uses,
        homes,
    })
}

/// A link in code is a part of an example, and keeps its text.
fn prose_links(source: &str, from: usize, outline: &Outline) -> Vec<Link> {
    links::links(source)
        .into_iter()
        .filter(|it| it.span.start >= from && !outline.is_code(it.span.start))
        .collect()
}

fn homes<'a>(
    all: &[Anchor],
    path: &'a Path,
    moved: &'a [SectionMove],
) -> HashMap<String, (&'a Path, String)> {
    let staying = anchors::numbered(all.iter().filter(|it| !leaves(moved, it.offset)))
        .map(|(anchor, name)| (anchor, path, name));
    let leaving = moved.iter().flat_map(|section| {
        let inside =
            within(all, &section.span, |it| it.offset).iter().filter(|it| section.takes(it.offset));
        anchors::numbered(inside).map(|(anchor, name)| (anchor, &*section.file, name))
    });
    let mut homes: HashMap<_, _> = staying
        .chain(leaving)
        .map(|(it, file, name)| (std::ptr::from_ref(it), (file, name)))
        .collect();
    let old_names = anchors::numbered(all.iter());
    old_names
        .filter_map(|(anchor, name)| {
            Some((name.to_lowercase(), homes.remove(&std::ptr::from_ref(anchor))?))
        })
        .collect()
}

/// Writes the parts of a page for their new places.
struct Splitter<'a> {
    tree: Tree<'a>,
    /// Where a link that starts with `/` starts.
    root: &'a Path,
    path: &'a Path,
    source: &'a str,
    moved: &'a [SectionMove],
    /// The page's links, bar those in code.
    links: Vec<Link>,
    uses: &'a [(usize, Range<usize>)],
    /// The file and the name that each of the page's anchors comes to have.
    homes: HashMap<String, (&'a Path, String)>,
}

impl Splitter<'_> {
    /// The page, with a pointer in the place of each section's text.
    fn remainder(&self) -> String {
        let source = self.source;
        let needed = self.definitions(&(0..source.len()), |offset| !leaves(self.moved, offset));
        let mut splices = Splices::default();
        for section in self.moved {
            let definitions = within(&needed, &section.span, |it| it.start).iter();
            let definitions: String =
                definitions.map(|span| format!("\n{}\n", self.copy(span, self.path))).collect();
            let is_crowded = source[section.span.end..]
                .lines()
                .next()
                .is_some_and(|next| !next.trim().is_empty());
            let (above, below) = section.stays.split_at(
                section.stays.partition_point(|stay| stay.span.start < section.pointer_at),
            );
            let [above, below] = [above, below].map(|stays| self.staying_text(stays));
            let stub = format!(
                "\n{above}\n{}\n{below}{definitions}{}",
                section.pointer,
                if is_crowded { "\n" } else { "" }
            );
            splices.replace(
                text::line_at(source, section.heading_end).end..section.span.end,
                self.with_endings(&stub),
            );
        }
        for (span, target) in
            self.links.iter().filter_map(|link| self.retarget(source, link, self.path, self.path))
        {
            splices.replace(span, target);
        }
        splices.apply(source)
    }

    /// The lines that stay, with a blank line before each part. Items of one list, and rows of one table, stay together.
    fn staying_text(&self, stays: &[Stay]) -> String {
        let mut staying = String::new();
        for stay in stays {
            let copy = self.copy(&stay.span, self.path);
            let part = copy
                [text::line_at(&copy, text::run_end(&copy, 0, char::is_whitespace)).start..]
                .trim_end_matches(['\r', '\n']);
            let last_line = staying.lines().last().unwrap_or_default();
            let goes_on = ["- ", "* ", "|"]
                .iter()
                .any(|mark| part.starts_with(mark) && last_line.starts_with(mark));
            if !part.trim().is_empty() {
                staying.extend([if goes_on { "" } else { "\n" }, part, "\n"]);
            }
        }
        staying
    }

    fn pieces(&self) -> Vec<String> {
        self.moved.iter().map(|section| self.piece(section)).collect()
    }

    /// The text of a section's file.
    fn piece(&self, section: &SectionMove) -> String {
        let needed = self.definitions(&section.span, |offset| section.takes(offset));
        let definitions: String =
            needed.iter().map(|span| format!("\n{}\n", self.copy(span, &section.file))).collect();
        let (mut text, mut from) = (String::new(), section.span.start);
        for Stay { span, in_file } in
            section.stays.iter().filter(|stay| stay.in_file != InFile::Repeated)
        {
            text += &self.copy(&(from..span.start), &section.file);
            let has_blank_line = text.ends_with("\n\n") || text.ends_with("\n\r\n");
            let is_crowded =
                self.source[span.end..section.span.end].starts_with(|c| c != '\r' && c != '\n');
            let [before, after] =
                [!has_blank_line, is_crowded].map(|is_needed| if is_needed { "\n" } else { "" });
            text += &self.with_endings(&match in_file {
                InFile::Gap => format!("{before}{}\n{after}", section.gap_mark),
                _ if is_crowded => before.to_owned(),
                _ => String::new(),
            });
            from = span.end;
        }
        text += &self.copy(&(from..section.span.end), &section.file);
        let ending = if text.ends_with('\n') { "" } else { "\n" };
        text + &self.with_endings(&format!("{ending}{definitions}"))
    }

    /// The changes to the links of another file.
    fn relink(&self, path: &Path, source: &str) -> Splices {
        let mut splices = Splices::default();
        let links = prose_links(source, 0, &Outline::parse(source, 0));
        for (span, target) in
            links.iter().filter_map(|link| self.retarget(source, link, path, path))
        {
            splices.replace(span, target);
        }
        splices
    }

    /// The definitions, in order, that the text at those offsets of `span` that pass `holds` uses and lacks.
    fn definitions(&self, span: &Range<usize>, holds: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
        let mut needed = BTreeMap::new();
        let mut open: Vec<_> =
            within(self.uses, span, |it| it.0).iter().filter(|it| holds(it.0)).collect();
        while let Some((_, definition)) = open.pop() {
            if !holds(definition.start)
                && needed.insert(definition.start, definition.clone()).is_none()
            {
                // A footnote may use further definitions.
                open.extend(within(self.uses, definition, |it| it.0));
            }
        }
        needed.into_values().collect()
    }

    /// A part of the page, with its links as the file at `to` must have them.
    fn copy(&self, part: &Range<usize>, to: &Path) -> String {
        let mut splices = Splices::default();
        let links =
            self.links[self.links.partition_point(|it| it.span.start < part.start)..].iter();
        let links = links.take_while(|link| link.span.start < part.end);
        let changes = links.filter_map(|link| self.retarget(self.source, link, self.path, to));
        for (span, target) in changes.filter(|(span, _)| span.end <= part.end) {
            splices.replace(span.start - part.start..span.end - part.start, target);
        }
        splices.apply(&self.source[part.clone()])
    }

    /// The change to a link whose text goes from the file `from` to the file `to`. A link that was dead stays.
    fn retarget(
        &self,
        source: &str,
        link: &Link,
        from: &Path,
        to: &Path,
    ) -> Option<(Range<usize>, String)> {
        let way = |file: &Path| match file == to {
            true => String::new(),
            false => links::encode(&paths::slashed(&paths::relative(file, paths::parent(to)))),
        };
        let target = paths::normalize(&match link.path.strip_prefix('/') {
            Some(rooted) => self.root.join(rooted),
            None if link.path.is_empty() => from.to_owned(),
            None => paths::parent(from).join(&link.path),
        });
        let is_page =
            || target == self.path || self.tree.real(&target) == self.tree.real(self.path);
        if let Some(anchor) = link.anchor.clone().filter(|_| is_page()) {
            let typed =
                percent_decode_str(&source[anchor.clone()]).decode_utf8_lossy().to_lowercase();
            if let Some((file, name)) = self.homes.get(&typed) {
                let is_renamed = name.to_lowercase() != typed;
                let name = if is_renamed { name } else { &source[anchor.clone()] };
                let changes = is_renamed || *file != self.path || from != to;
                return changes
                    .then(|| (link.span.start..anchor.end, format!("{}#{name}", way(file))));
            }
        }
        let text_move = TextMove { tree: self.tree, from, to, root: paths::parent(self.path) };
        Some((link.span.clone(), text_move.target(source, link, |_| None)?))
    }

    fn with_endings(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\n', text::newline(self.source))
    }
}
