//! Adds the files that a split creates to the author's own list of reference files. Without them,
//! the list would look complete but be out of date.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{fixed_text, headings};
use crate::base::text;
use crate::files::Tree;
use crate::skill::directives::Directives;
use crate::syntax::outline::{BlockKind, Outline};

/// The fewest items that make a list an index of the skill's files.
const LEAST_ITEMS: usize = 2;

/// A bullet that starts with the path of a reference file, or with a link to one, such as
/// ``- `references/api.md` - The endpoints``.
static ITEM: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        ^(?<start>[-*+]\ [*`]*) (?:\[(?<label>[^\]]*)\]\()? (?<path>references/[^\s`*)]+\.md) (?<end>\)?[*`]*)
        (?: (?<joint>:\ |\ [-–—]\ ) | \s*$ )";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Words that make a list of files an instruction, as in "Read all of these first:".
const ORDERS: &str = "all|every|each|first|before|全部|所有|先";

/// The longest bulleted list in a SKILL.md in which every line names one of the skill's reference
/// files. A generated list does not count, and nor does a list of files that the model must read.
pub struct FileList<'a> {
    last_item: &'a str,
    /// The byte offset where the last item's text ends.
    end: usize,
}

impl<'a> FileList<'a> {
    /// Searches `source`, the text of the SKILL.md in `folder`.
    pub fn find(tree: Tree, folder: &Path, source: &'a str, outline: &Outline) -> Option<Self> {
        let names_a_file = |line: &str| {
            ITEM.captures(line).is_some_and(|item| tree.is_file(&folder.join(&item["path"])))
        };
        let is_an_order =
            |lead_in: &str| Directives::All.are_in(lead_in) || headings::mentions(lead_in, ORDERS);
        let generated = LazyCell::new(|| fixed_text::generated(source, outline));
        let pairs = outline.blocks.iter().zip(outline.blocks.iter().skip(1));
        let (start, list) = pairs
            .filter(|(above, block)| {
                block.kind == BlockKind::List && !is_an_order(&source[above.span.clone()])
            })
            .map(|(_, block)| (block.span.start, source[block.span.clone()].trim_end()))
            .filter(|(_, list)| {
                list.lines().count() >= LEAST_ITEMS && list.lines().all(names_a_file)
            })
            .filter(|(start, _)| !generated.iter().any(|span| span.contains(start)))
            .max_by_key(|(_, list)| list.lines().count())?;
        Some(Self { last_item: list.lines().last()?, end: start + list.len() })
    }

    /// Returns `source` with an item for each of `files`, in the style of the list's last item. Each
    /// file is its path from the skill's folder, and its subject.
    pub fn extended(&self, source: &str, files: &[(String, String)]) -> String {
        let newline = text::newline(source);
        let items = files.iter().filter_map(|(path, subject)| self.item(path, subject));
        let added: String = items.map(|item| format!("{newline}{item}")).collect();
        [&source[..self.end], &added, &source[self.end..]].concat()
    }

    fn item(&self, path: &str, subject: &str) -> Option<String> {
        let style = ITEM.captures(self.last_item)?;
        let (start, end) = (&style["start"], &style["end"]);
        let description = style
            .name("joint")
            .map(|joint| format!("{}{subject}", joint.as_str()))
            .unwrap_or_default();
        Some(match style.name("label") {
            None => format!("{start}{path}{end}{description}"),
            Some(label) if label.as_str().contains(".md") => {
                format!("{start}[{path}]({path}{end}{description}")
            }
            Some(_) => format!("{start}[{}]({path}{end}", subject.replace(['[', ']'], "")),
        })
    }
}
