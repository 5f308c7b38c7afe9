//! Moves sections of a Markdown file, such as a SKILL.md, into files of their own.
//!
//! The heading stays in the original file, followed by a "pointer": a line that links to the new
//! file. Links into and out of the moved text are updated. For example:
//!
//! ```text
//! SKILL.md before      SKILL.md after                 references/api.md
//!
//! ## API               ## API                         ## API
//! Run [x](x.sh).       See [API](references/api.md).  Run [x](../x.sh).
//! ```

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
    /// The byte range of the section: its heading and all the text under the heading.
    pub span: Range<usize>,
    /// The byte offset where the heading ends. The heading is copied to the new file and also stays
    /// in the original file.
    pub heading_end: usize,
    pub file: PathBuf,
    /// A title that the new file gets in place of its copy of the heading.
    pub title: Option<String>,
    /// The line that replaces the moved text and points the reader to the new file.
    pub pointer: String,
    /// A byte offset that says where the `pointer` line, which links to the new file, goes among
    /// the lines in `stays`. Lines that start before this offset go above the link, and the others
    /// go below.
    pub pointer_at: usize,
    /// The lines of the section that stay in the original file. The ranges are sorted and do not
    /// overlap.
    pub stays: Vec<Stay>,
    /// The line that the new file gets in place of lines that stay behind in the original file with
    /// [`InFile::Gap`].
    pub gap_mark: String,
}

/// A range of whole lines that stays in the original file when the rest of the section moves out.
#[derive(Clone)]
pub struct Stay {
    pub span: Range<usize>,
    pub in_file: InFile,
}

/// What the section's new file gets in place of lines that stay in the original file.
#[derive(Clone, Copy, PartialEq)]
pub enum InFile {
    /// The new file gets a copy of the lines.
    Repeated,
    /// The new file gets the line [`SectionMove::gap_mark`] instead of the lines.
    Gap,
    /// The new file leaves the lines out without any marker.
    Omitted,
}

/// Adds to `stays`, the sorted list of passages that remain in the original file when their section
/// moves out. Where a new passage overlaps an existing one, the existing passage is kept, and only
/// the rest of the new passage is added.
pub fn add_stays(stays: &mut Vec<Stay>, added: impl IntoIterator<Item = Stay>) {
    for Stay { mut span, in_file } in added {
        let mut position = stays.partition_point(|stay| stay.span.end <= span.start);
        while !span.is_empty() {
            let next = stays.get(position).map_or(span.end..span.end, |stay| stay.span.clone());
            if span.start < next.start {
                stays
                    .insert(position, Stay { span: span.start..next.start.min(span.end), in_file });
                position += 1;
            }
            (span.start, position) = (next.end, position + 1);
        }
    }
}

impl SectionMove {
    fn stay_at(&self, offset: usize) -> Option<&Stay> {
        let stay = self.stays.get(self.stays.partition_point(|stay| stay.span.end <= offset));
        stay.filter(|stay| stay.span.contains(&offset))
    }

    /// Whether the text at `offset` is written to the section's new file. This includes text that
    /// also stays in the original file: the heading, and lines that are [`InFile::Repeated`].
    fn takes(&self, offset: usize) -> bool {
        self.span.contains(&offset)
            && self.stay_at(offset).is_none_or(|stay| stay.in_file == InFile::Repeated)
    }
}

/// Whether the text at `offset` is removed from the original file.
fn leaves(moved: &[SectionMove], offset: usize) -> bool {
    let section = moved.get(moved.partition_point(|section| section.span.end <= offset));
    section
        .is_some_and(|section| offset >= section.heading_end && section.stay_at(offset).is_none())
}

/// Returns the items whose offset is inside `span`. `items` must be sorted by offset.
fn within<'a, T>(items: &'a [T], span: &Range<usize>, offset: impl Fn(&T) -> usize) -> &'a [T] {
    let rest = &items[items.partition_point(|item| offset(item) < span.start)..];
    &rest[..rest.partition_point(|item| offset(item) < span.end)]
}

/// Plans a new file for each section in `moved`, and updates the links to those sections in the
/// files `others`. `moved` must be sorted and must not overlap.
///
/// Returns the new text for the original file at `path`, and the number of links updated in each of
/// the other files.
pub fn plan(
    plan: &mut Plan,
    path: &Path,
    original: &TextFile,
    outline: &Outline,
    moved: &[SectionMove],
    others: &BTreeMap<PathBuf, TextFile>,
) -> Result<(String, BTreeMap<PathBuf, usize>)> {
    let (remainder, pieces, edits) =
        with_splitter(plan, path, &original.text, outline, moved, |splitter| {
            let edits = Vec::from_iter(
                others.iter().map(|(other, file)| splitter.relink(other, &file.text)),
            );
            (splitter.remainder(), splitter.pieces(), edits)
        });
    for (section, piece) in moved.iter().zip(pieces) {
        // Copy the original file's permissions, so that text which only the owner could read does
        // not become readable by others.
        plan.create_from(
            path,
            &section.file,
            Node::File { bytes: piece.into(), mode: original.mode & platform::default_mode(false) },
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

/// Returns the new text for the file at `path`, and the text of each moved section's file. Unlike
/// [`plan()`], this adds nothing to the plan.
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

/// Returns the Markdown links from offset `from` on, except links inside code. A link inside code
/// is an example and must not be rewritten.
fn prose_links(source: &str, from: usize, outline: &Outline) -> Vec<Link> {
    links::links(source)
        .into_iter()
        .filter(|link| link.span.start >= from && !outline.is_code(link.span.start))
        .collect()
}

/// Maps each `#anchor`'s old name, in lower case, to the anchor's file and name after the split.
/// The name can change because duplicate headings are numbered per file, as in `#usage-1`.
fn homes<'a>(
    all: &[Anchor],
    path: &'a Path,
    moved: &'a [SectionMove],
) -> HashMap<String, (&'a Path, String)> {
    let staying = anchors::numbered(all.iter().filter(|anchor| !leaves(moved, anchor.offset)))
        .map(|(anchor, name)| (anchor, path, name));
    let leaving = moved.iter().flat_map(|section| {
        let inside = within(all, &section.span, |anchor| anchor.offset)
            .iter()
            .filter(|anchor| section.takes(anchor.offset));
        // If only a part of the section moves, its heading still means the section that stays.
        let is_partial = section.title.is_some()
            || section.stays.iter().any(|stay| stay.in_file == InFile::Omitted);
        anchors::numbered(inside)
            .filter(move |(anchor, _)| !is_partial || anchor.offset >= section.heading_end)
            .map(|(anchor, name)| (anchor, &*section.file, name))
    });
    let mut homes: HashMap<_, _> = staying
        .chain(leaving)
        .map(|(anchor, file, name)| (std::ptr::from_ref(anchor), (file, name)))
        .collect();
    let old_names = anchors::numbered(all.iter());
    old_names
        .filter_map(|(anchor, name)| {
            Some((name.to_lowercase(), homes.remove(&std::ptr::from_ref(anchor))?))
        })
        .collect()
}

/// Splits one Markdown file into the text that remains and the text of each moved section.
struct Splitter<'a> {
    tree: Tree<'a>,
    /// The folder that a link starting with `/` is relative to.
    root: &'a Path,
    path: &'a Path,
    source: &'a str,
    moved: &'a [SectionMove],
    /// The Markdown links in the original file, except links inside code.
    links: Vec<Link>,
    uses: &'a [(usize, Range<usize>)],
    /// Maps each `#anchor` in the original file to the anchor's file and name after the split.
    homes: HashMap<String, (&'a Path, String)>,
}

impl Splitter<'_> {
    /// Returns the original file's new text, in which a link to the new file replaces each moved
    /// section's text.
    fn remainder(&self) -> String {
        let source = self.source;
        let needed = self.definitions(&(0..source.len()), |offset| !leaves(self.moved, offset));
        let mut splices = Splices::default();
        for section in self.moved {
            let definitions = within(&needed, &section.span, |definition| definition.start).iter();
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

    /// Joins the ranges of lines that stay in the original file, with a blank line before each
    /// range. No blank line is added between list items or between table rows.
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

    /// Returns the text of the new file for `section`.
    fn piece(&self, section: &SectionMove) -> String {
        let needed = self.definitions(&section.span, |offset| section.takes(offset));
        let definitions: String =
            needed.iter().map(|span| format!("\n{}\n", self.copy(span, &section.file))).collect();
        let (mut text, mut from) = match &section.title {
            Some(title) => (
                self.with_endings(&format!("# {title}\n")),
                text::next_line(self.source, section.heading_end - 1),
            ),
            None => (String::new(), section.span.start),
        };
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

    /// Returns the edits that update another file's links to the moved sections.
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

    /// Finds the link and footnote definitions, such as `[id]: url`, that must be copied into an
    /// output file. The file uses these definitions but does not contain them.
    ///
    /// `span` is the range to search, and `contains` says whether the output file contains the text
    /// at an offset.
    fn definitions(
        &self,
        span: &Range<usize>,
        contains: impl Fn(usize) -> bool,
    ) -> Vec<Range<usize>> {
        let mut needed = BTreeMap::new();
        let mut open: Vec<_> = within(self.uses, span, |usage| usage.0)
            .iter()
            .filter(|usage| contains(usage.0))
            .collect();
        while let Some((_, definition)) = open.pop() {
            if !contains(definition.start)
                && needed.insert(definition.start, definition.clone()).is_none()
            {
                // A footnote's text may use other definitions, which must be copied too.
                open.extend(within(self.uses, definition, |usage| usage.0));
            }
        }
        needed.into_values().collect()
    }

    /// Returns the text in the range `part` of the original file, with its links rewritten to work
    /// from the file `to`.
    fn copy(&self, part: &Range<usize>, to: &Path) -> String {
        let mut splices = Splices::default();
        let links =
            self.links[self.links.partition_point(|link| link.span.start < part.start)..].iter();
        let links = links.take_while(|link| link.span.start < part.end);
        let changes = links.filter_map(|link| self.retarget(self.source, link, self.path, to));
        for (span, target) in changes.filter(|(span, _)| span.end <= part.end) {
            splices.replace(span.start - part.start..span.end - part.start, target);
        }
        splices.apply(&self.source[part.clone()])
    }

    /// Returns the edit that keeps `link` working when the link moves from the file `from` to the
    /// file `to`. A link that was already broken is left unchanged, unless it starts with `../`. Such a
    /// link may lead to a neighbouring skill that is not installed here.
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
        let is_original_file =
            || target == self.path || self.tree.real(&target) == self.tree.real(self.path);
        if let Some(anchor) = link.anchor.clone().filter(|_| is_original_file()) {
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
        let neighbour = link.path.starts_with("../").then_some(&*target);
        let found = text_move.target(source, link, |_| None);
        let new_path = found.or_else(|| text_move.target(source, link, |_| neighbour))?;
        Some((link.span.clone(), new_path))
    }

    fn with_endings(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\n', text::newline(self.source))
    }
}
