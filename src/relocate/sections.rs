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
    /// Whole lines that stay below the pointer, in order, each with the line that marks their place in the file.
    pub stays: Vec<(Range<usize>, String)>,
}

impl SectionMove {
    /// Whether the text at `offset` is in the new file, as the heading is.
    fn takes(&self, offset: usize) -> bool {
        let stay = self.stays.get(self.stays.partition_point(|it| it.0.end <= offset));
        self.span.contains(&offset) && !stay.is_some_and(|it| it.0.contains(&offset))
    }
}

/// Whether the text at `offset` is no longer in the page.
fn leaves(moved: &[SectionMove], offset: usize) -> bool {
    let section = moved.get(moved.partition_point(|it| it.span.end <= offset));
    section.is_some_and(|it| offset >= it.heading_end && it.takes(offset))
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
    let (source, body_start) = (&page.text, Frontmatter::parse(&page.text).body_start);
    let mut anchors = Anchors::parse(source, body_start);
    anchors.uses.sort_by_key(|it| it.0);
    let (links, homes) = (prose_links(source, body_start, outline), homes(&anchors.anchors, path, moved));
    let splitter =
        Splitter { tree: plan.tree(), root: &plan.root.folder, path, source, moved, links, uses: &anchors.uses, homes };
    let (remainder, pieces) = (splitter.remainder(), moved.iter().map(|it| splitter.piece(it)).collect::<Vec<_>>());
    let edits: Vec<_> = others.iter().map(|(other, file)| splitter.relink(other, &file.text)).collect();
    for (section, piece) in moved.iter().zip(pieces) {
        // What only its owner could read stays so.
        plan.create_from(
            path,
            &section.file,
            Node::File { bytes: piece.into(), mode: page.mode & platform::default_mode(false) },
        )?;
    }
    let mut relinked = BTreeMap::new();
    for ((other, file), splices) in others.iter().zip(edits).filter(|(_, splices)| !splices.is_empty()) {
        plan.replace(other, file.node(), file.node_with(&splices.apply(&file.text)))?;
        relinked.insert(other.clone(), splices.len());
    }
    Ok((remainder, relinked))
}

/// A link in code is a part of an example, and keeps its text.
fn prose_links(source: &str, from: usize, outline: &Outline) -> Vec<Link> {
    links::links(source).into_iter().filter(|it| it.span.start >= from && !outline.is_code(it.span.start)).collect()
}

fn homes<'a>(all: &[Anchor], path: &'a Path, moved: &'a [SectionMove]) -> HashMap<String, (&'a Path, String)> {
    let staying =
        anchors::numbered(all.iter().filter(|it| !leaves(moved, it.offset))).map(|(anchor, name)| (anchor, path, name));
    let leaving = moved.iter().flat_map(|section| {
        let inside = within(all, &section.span, |it| it.offset).iter().filter(|it| section.takes(it.offset));
        anchors::numbered(inside).map(|(anchor, name)| (anchor, &*section.file, name))
    });
    let mut homes: HashMap<_, _> =
        staying.chain(leaving).map(|(it, file, name)| (std::ptr::from_ref(it), (file, name))).collect();
    let old_names = anchors::numbered(all.iter());
    old_names
        .filter_map(|(anchor, name)| Some((name.to_lowercase(), homes.remove(&std::ptr::from_ref(anchor))?)))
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
            let definitions: String = definitions.map(|span| format!("\n{}\n", self.copy(span, self.path))).collect();
            let is_crowded = source[section.span.end..].lines().next().is_some_and(|next| !next.trim().is_empty());
            let stays = section.stays.iter().map(|(span, _)| self.copy(span, self.path));
            let stays: String = stays.map(|it| format!("\n{}\n", it.trim_end_matches(['\r', '\n']))).collect();
            let stub = format!("\n\n{}\n{stays}{definitions}{}", section.pointer, if is_crowded { "\n" } else { "" });
            splices.replace(text::line_at(source, section.heading_end).end..section.span.end, self.with_endings(&stub));
        }
        for (span, target) in self.links.iter().filter_map(|link| self.retarget(source, link, self.path, self.path)) {
            splices.replace(span, target);
        }
        splices.apply(source)
    }

    /// The text of a section's file.
    fn piece(&self, section: &SectionMove) -> String {
        let needed = self.definitions(&section.span, |offset| section.takes(offset));
        let definitions: String = needed.iter().map(|span| format!("\n{}\n", self.copy(span, &section.file))).collect();
        let (mut text, mut from) = (String::new(), section.span.start);
        for (span, mark) in &section.stays {
            text += &self.copy(&(from..span.start), &section.file);
            let before = if text.ends_with("\n\n") || text.ends_with("\n\r\n") { "" } else { "\n" };
            let is_crowded = self.source[span.end..section.span.end].starts_with(|c| c != '\r' && c != '\n');
            text += &self.with_endings(&format!("{before}{mark}\n{}", if is_crowded { "\n" } else { "" }));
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
        for (span, target) in links.iter().filter_map(|link| self.retarget(source, link, path, path)) {
            splices.replace(span, target);
        }
        splices
    }

    /// The definitions, in order, that the text at those offsets of `span` that pass `holds` uses and lacks.
    fn definitions(&self, span: &Range<usize>, holds: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
        let mut needed = BTreeMap::new();
        let mut open: Vec<_> = within(self.uses, span, |it| it.0).iter().filter(|it| holds(it.0)).collect();
        while let Some((_, definition)) = open.pop() {
            if !holds(definition.start) && needed.insert(definition.start, definition.clone()).is_none() {
                // A footnote may use further definitions.
                open.extend(within(self.uses, definition, |it| it.0));
            }
        }
        needed.into_values().collect()
    }

    /// A part of the page, with its links as the file at `to` must have them.
    fn copy(&self, part: &Range<usize>, to: &Path) -> String {
        let mut splices = Splices::default();
        let links = self.links[self.links.partition_point(|it| it.span.start < part.start)..].iter();
        let links = links.take_while(|link| link.span.start < part.end);
        let changes = links.filter_map(|link| self.retarget(self.source, link, self.path, to));
        for (span, target) in changes.filter(|(span, _)| span.end <= part.end) {
            splices.replace(span.start - part.start..span.end - part.start, target);
        }
        splices.apply(&self.source[part.clone()])
    }

    /// The change to a link whose text goes from the file `from` to the file `to`. A link that was dead stays.
    fn retarget(&self, source: &str, link: &Link, from: &Path, to: &Path) -> Option<(Range<usize>, String)> {
        let way = |file: &Path| match file == to {
            true => String::new(),
            false => links::encode(&paths::slashed(&paths::relative(file, paths::parent(to)))),
        };
        let target = paths::normalize(&match link.path.strip_prefix('/') {
            Some(rooted) => self.root.join(rooted),
            None if link.path.is_empty() => from.to_owned(),
            None => paths::parent(from).join(&link.path),
        });
        let is_page = || target == self.path || self.tree.real(&target) == self.tree.real(self.path);
        if let Some(anchor) = link.anchor.clone().filter(|_| is_page()) {
            let typed = percent_decode_str(&source[anchor.clone()]).decode_utf8_lossy().to_lowercase();
            if let Some((file, name)) = self.homes.get(&typed) {
                let is_renamed = name.to_lowercase() != typed;
                let name = if is_renamed { name } else { &source[anchor.clone()] };
                let changes = is_renamed || *file != self.path || from != to;
                return changes.then(|| (link.span.start..anchor.end, format!("{}#{name}", way(file))));
            }
        }
        let text_move = TextMove { tree: self.tree, from, to, root: paths::parent(self.path) };
        Some((link.span.clone(), text_move.target(source, link, |_| None)?))
    }

    fn with_endings(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\n', text::newline(self.source))
    }
}
