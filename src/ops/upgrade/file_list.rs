//! Adds the files that a split creates to the author's own list of reference files. Without them,
//! the list would look complete but be out of date.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text;
use crate::syntax::outline::{BlockKind, Outline};

/// The fewest items that make a list an index of the skill's files.
const LEAST_ITEMS: usize = 2;

/// A bullet that starts with the path of a reference file, or with a link to one, such as
/// ``- `references/api.md` - The endpoints``.
static ITEM: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?<start>[-*+] [*`]*)(?:\[(?<label>[^\]]*)\]\()?references/[^\s`*)]+\.md(?<end>\)?[*`]*)(?<joint>: | [-–—] )?";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The longest bulleted list in a SKILL.md in which every line names a reference file.
pub struct FileList<'a> {
    last_item: &'a str,
    /// The byte offset where the last item's text ends.
    end: usize,
}

impl<'a> FileList<'a> {
    pub fn find(source: &'a str, outline: &Outline) -> Option<Self> {
        let lists = outline.blocks.iter().filter(|block| block.kind == BlockKind::List);
        let (start, list) = lists
            .map(|block| (block.span.start, source[block.span.clone()].trim_end()))
            .filter(|(_, list)| list.lines().all(|line| ITEM.is_match(line)))
            .filter(|(_, list)| list.lines().count() >= LEAST_ITEMS)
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
