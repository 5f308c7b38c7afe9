//! Reads a transcript one row (JSON line) at a time, because a transcript can be gigabytes long.

use std::io::Read;
use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::Value;

use crate::base::limits;
use crate::files::Tree;

const BUFFER_BYTES: usize = 256 * 1024;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Row {
    #[serde(rename = "type")]
    pub kind: String,
    pub timestamp: String,
    pub cwd: Option<PathBuf>,
    pub is_meta: bool,
    pub is_compact_summary: bool,
    pub is_api_error_message: bool,
    /// The skill that was active when the model wrote this row. Older versions of Claude Code do
    /// not record this field.
    pub attribution_skill: Option<String>,
    pub message: Message,
    /// The text of a `system` row.
    pub content: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub id: Option<String>,
    pub model: Option<String>,
    /// Either a string, or an array of content blocks.
    content: Value,
}

impl Row {
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Value> {
        self.message
            .content
            .as_array()
            .into_iter()
            .flatten()
            .filter(move |block| block["type"] == kind)
    }

    /// The text that the user or the model wrote, without the system reminders and IDE context that
    /// Claude Code adds.
    pub fn text(&self) -> String {
        let texts = self
            .message
            .content
            .as_str()
            .into_iter()
            .chain(self.blocks("text").filter_map(|block| block["text"].as_str()));
        let is_added =
            |text: &str| text.starts_with("<system-reminder>") || text.starts_with("<ide_");
        Vec::from_iter(texts.filter(|text| !is_added(text))).join("\n\n")
    }
}

/// The text between `<name>` and `</name>`.
pub fn tag<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    Some(text.split_once(&format!("<{name}>"))?.1.rsplit_once(&format!("</{name}>"))?.0)
}

/// Tests whether a row contains `"key": "value"` by searching the raw bytes, which is much faster
/// than parsing the JSON.
pub struct FieldFinder {
    key: String,
    value: Finder<'static>,
}

impl FieldFinder {
    pub fn new(key: &str, value: &str) -> Self {
        Self {
            key: format!("\"{key}\":"),
            value: Finder::new(&format!("\"{value}\"")).into_owned(),
        }
    }

    /// Whether `line` has the field. Text inside a JSON string cannot match by accident, because
    /// quotes are escaped there.
    pub fn is_in(&self, line: &[u8]) -> bool {
        self.value
            .find_iter(line)
            .any(|start| line[..start].trim_ascii_end().ends_with(self.key.as_bytes()))
    }
}

pub fn files_in(tree: Tree, folder: &Path) -> Vec<PathBuf> {
    let mut files = tree.children(folder);
    files.retain(|file| file.extension().is_some_and(|ending| ending == "jsonl"));
    files
}

/// Calls `visit` for each line of the file. A line that is over the limit is skipped.
pub fn for_each_line(tree: Tree, path: &Path, mut visit: impl FnMut(&[u8])) {
    let Some(mut file) = tree.open(path) else { return };
    // `unfinished` is the start of a line that the last read cut off.
    let (mut buffer, mut unfinished) = (vec![0; BUFFER_BYTES], vec![]);
    let is_within_limit = |line: &[u8]| line.len() as u64 <= limits::TRANSCRIPT_ROW_BYTES;
    while let Ok(length @ 1..) = file.read(&mut buffer) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &buffer[..length]) {
            let mut line = &buffer[start..end];
            if !unfinished.is_empty() {
                unfinished.extend_from_slice(line);
                line = &unfinished;
            }
            if is_within_limit(line) {
                visit(line);
            }
            unfinished.clear();
            start = end + 1;
        }
        if is_within_limit(&unfinished) {
            unfinished.extend_from_slice(&buffer[start..length]);
        }
    }
    if is_within_limit(&unfinished) {
        visit(&unfinished);
    }
}
