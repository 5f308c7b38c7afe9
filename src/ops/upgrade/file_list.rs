//! Adds the files that a split creates to the author's own list of reference files. Without them,
//! the list would look complete but be out of date.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{fixed_text, headings};
use crate::base::{paths, text};
use crate::files::Tree;
use crate::skill::directives::Directives;
use crate::syntax::outline::{Block, BlockKind, Outline};

/// The fewest items that make a list an index of the skill's files.
const LEAST_ITEMS: usize = 2;

/// The path of a reference file at the start of a text, or a link to one, and what joins it to its
/// description. An example is ``**`references/api.md`** - The endpoints``.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        ^(?<start>[*`]*) (?:\[(?<label>[^\]]*)\]\()? (?<dot>\./)? (?<path>references/[^\s`*)]+\.\w+) (?<end>\)?[*`]*)
        (?: (?<joint>:\ |\ (?:--|[-–—])\ ) | \s*$ )";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Words that make a list of files an instruction, as in "Read all of these first:".
const ORDERS: &str = "all|every|each|first|before|全部|所有|先";

/// Words in the heading of a chapter that lists the skill's files.
const INDEXES: &str =
    "reference|references|resources|files|documentation|资源|資源|参考|參考|リソース";

/// The longest bulleted list or two-column table in a SKILL.md in which every entry names a file in
/// `references/`. A generated list does not count, and nor does a list of files that the model must
/// read.
pub struct FileList<'a> {
    last_entry: Entry<'a>,
    /// The byte offset where the last entry's text ends.
    end: usize,
}

/// A file to add to the list.
pub struct NewFile {
    /// The path from the skill's folder.
    pub path: String,
    pub subject: String,
    /// The file's parts. They describe it better than the subject, which its name already gives.
    pub contents: Option<String>,
}

/// One line of the list.
struct Entry<'a> {
    layout: Layout<'a>,
    mention: Captures<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout<'a> {
    /// A list item with this marker, such as "- ".
    Bullet(&'a str),
    /// A table row with the file in this column, and its subject in the other.
    Row(usize),
}

impl<'a> FileList<'a> {
    /// Searches `source`, the text of the SKILL.md in `folder`.
    pub fn find(tree: Tree, folder: &Path, source: &'a str, outline: &Outline) -> Option<Self> {
        let is_an_order =
            |lead_in: &str| Directives::All.are_in(lead_in) || headings::mentions(lead_in, ORDERS);
        let generated = LazyCell::new(|| fixed_text::generated(source, outline));
        let read = |block: &Block| {
            let header_lines = match block.kind {
                BlockKind::List => 0,
                BlockKind::Table => 2,
                _ => return None,
            };
            let list = source[block.span.clone()].trim_end();
            // A column such as "Required?" needs an answer, and not the file's subject.
            if list.lines().take(header_lines).any(|line| is_an_order(line) || line.contains('?')) {
                return None;
            }
            let entries = list.lines().skip(header_lines).map(Entry::parse);
            let mut entries: Vec<_> = entries.collect::<Option<_>>()?;
            // A list of files that do not exist may describe another skill's folder.
            let exists = |entry: &&Entry| tree.is_file(&folder.join(&entry.mention["path"]));
            if entries.iter().filter(exists).count() * 2 <= entries.len() {
                return None;
            }
            // A new entry must not become a part of the entry above it.
            let outermost = entries.first()?.layout;
            entries.retain(|entry| entry.layout == outermost || header_lines > 0);
            let (count, end) = (entries.len(), block.span.start + list.len());
            let is_index = count >= LEAST_ITEMS
                && entries.iter().any(|entry| entry.mention["path"].ends_with(".md"))
                && !is_about_one_chapter(outline, block)
                && !generated.iter().any(|span| span.contains(&block.span.start));
            Some((count, Self { last_entry: entries.pop().filter(|_| is_index)?, end }))
        };
        let pairs = outline.blocks.iter().zip(outline.blocks.iter().skip(1));
        let lists = pairs.filter_map(|(above, block)| {
            read(block).filter(|_| !is_an_order(&source[above.span.clone()]))
        });
        lists.max_by_key(|(count, _)| *count).map(|(_, list)| list)
    }

    /// Returns `source` with an entry for each of `files`, in the style of the list's last entry.
    pub fn extended(&self, source: &str, files: &[NewFile]) -> String {
        let newline = text::newline(source);
        let entries = files.iter().map(|file| self.last_entry.like(file));
        let added: String = entries.map(|entry| format!("{newline}{entry}")).collect();
        [&source[..self.end], &added, &source[self.end..]].concat()
    }
}

/// Whether `list` is in a subsection of a chapter on some topic, and so lists only that topic's files.
fn is_about_one_chapter(outline: &Outline, list: &Block) -> bool {
    let mut above =
        outline.headings.iter().rev().filter(|heading| heading.span.start < list.span.start);
    let is_in_subsection = above.clone().next().is_some_and(|heading| heading.depth > 2);
    let chapter = above.find(|heading| heading.depth == 2);
    is_in_subsection && chapter.is_some_and(|chapter| !headings::mentions(&chapter.title, INDEXES))
}

impl<'a> Entry<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        if let Some(("- " | "* " | "+ ", item)) = line.trim_start().split_at_checked(2) {
            let marker = &line[..line.len() - item.len()];
            return Some(Self { layout: Layout::Bullet(marker), mention: MENTION.captures(item)? });
        }
        let cells = line.trim_end().strip_prefix('|')?.strip_suffix('|')?;
        let cells: [&str; 2] = Vec::from_iter(cells.split('|')).try_into().ok()?;
        let (column, mention) = match cells.map(|cell| MENTION.captures(cell.trim())) {
            [Some(mention), None] => (0, mention),
            [None, Some(mention)] => (1, mention),
            _ => return None,
        };
        Some(Self { layout: Layout::Row(column), mention })
    }

    /// A line in the style of this one, for `file`.
    fn like(&self, file: &NewFile) -> String {
        let NewFile { path, subject, contents } = file;
        let summary = contents.as_ref().unwrap_or(subject);
        let (start, end) = (&self.mention["start"], &self.mention["end"]);
        let dot = self.mention.name("dot").map_or("", |dot| dot.as_str());
        let joint = self.mention.name("joint");
        let description =
            joint.map(|joint| format!("{}{summary}", joint.as_str())).unwrap_or_default();
        let mention = match self.mention.name("label") {
            None => format!("{start}{dot}{path}{end}{description}"),
            Some(label)
                if label.as_str().contains(paths::file_name(Path::new(&self.mention["path"]))) =>
            {
                let has_folder = label.as_str().contains('/');
                let label = if has_folder { path } else { paths::file_name(Path::new(path)) };
                format!("{start}[{label}]({dot}{path}{end}{description}")
            }
            Some(_) if contents.is_some() => {
                format!("{start}[{subject}]({dot}{path}{end}{description}")
            }
            Some(_) => format!("{start}[{subject}]({dot}{path}{end}"),
        };
        match self.layout {
            Layout::Bullet(marker) => format!("{marker}{mention}"),
            Layout::Row(column) => {
                let mut cells = [&*mention, summary];
                cells.rotate_left(column);
                format!("| {} |", cells.join(" | "))
            }
        }
    }
}
