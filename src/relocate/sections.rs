//! Moving sections of a page into files of their own. Each leaves its heading, and links follow in both directions.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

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
    let anchors = Anchors::parse(source, body_start);
    let (links, homes) = (prose_links(source, body_start, outline), homes(&anchors.anchors, path, moved));
    let splitter = Splitter { tree: plan.tree(), path, source, moved, links, uses: &anchors.uses, homes };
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

/// Writes the parts of a page for their new places.
struct Splitter<'a> {
    tree: Tree<'a>,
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
        let stays = |offset: usize| !self.moved.iter().any(|it| (it.heading_end..it.span.end).contains(&offset));
        let needed = self.definitions(stays);
        let mut splices = Splices::default();
        for section in self.moved {
            let definitions = needed.iter().filter(|span| section.span.contains(&span.start));
            let definitions: String = definitions.map(|span| format!("\n{}\n", self.copy(span, self.path))).collect();
            let is_crowded = source[section.span.end..].lines().next().is_some_and(|next| !next.trim().is_empty());
            let stub = format!("\n\n{}\n{definitions}{}", section.pointer, if is_crowded { "\n" } else { "" });
            splices.replace(text::line_at(source, section.heading_end).end..section.span.end, self.with_endings(&stub));
        }
        for (span, target) in self.links.iter().filter_map(|link| self.retarget(source, link, self.path, self.path)) {
            splices.replace(span, target);
        }
        splices.apply(source)
    }

    /// The text of a section's file.
    fn piece(&self, section: &SectionMove) -> String {
        let needed = self.definitions(|offset| section.span.contains(&offset));
        let definitions: String = needed.iter().map(|span| format!("\n{}\n", self.copy(span, &section.file))).collect();
        let text = self.copy(&section.span, &section.file);
        let ending = if text.ends_with('\n') { "" } else { "\n" };
        text + &self.with_endings(&format!("{ending}{definitions}"))
    }

    /// The changes to the links of another of the skill's files.
    fn relink(&self, path: &Path, source: &str) -> Splices {
        let mut splices = Splices::default();
        let links = prose_links(source, 0, &Outline::parse(source, 0));
        for (span, target) in links.iter().filter_map(|link| self.retarget(source, link, path, path)) {
            splices.replace(span, target);
        }
        splices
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
        let text_move = TextMove { tree: self.tree, from, to, root: paths::parent(self.path) };
        Some((link.span.clone(), text_move.target(source, link, |_| None)?))
    }

    fn with_endings(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\n', text::newline(self.source))
    }
}
