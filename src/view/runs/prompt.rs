//! What the user typed in a conversation. The last prompt before a run is that run's request.

use std::path::{Path, PathBuf};

use super::outcome;
use super::rows::{Row, tag};

/// A user row that starts with one of these prefixes was written by Claude Code, and not typed by
/// the user.
const NOT_TYPED: [&str; 4] =
    ["<local-command-", "<task-notification>", "<bash-", "[Request interrupted"];

/// The most bytes of rows to keep unparsed.
const DEFERRED_BYTES: usize = 64 * 1024;

pub struct Prompt {
    pub text: String,
    /// Whether Claude Code ran the prompt as a slash command.
    pub is_command: bool,
    folder: Option<PathBuf>,
}

impl Prompt {
    /// The prompt in a user row, or `None` if Claude Code wrote the row.
    pub fn of(row: &Row) -> Option<Self> {
        let text = row.text();
        if row.is_meta
            || row.is_compact_summary
            || text.is_empty()
            || NOT_TYPED.iter().any(|start| text.starts_with(start))
        {
            return None;
        }
        let command = text.starts_with("<command-").then(|| tag(&text, "command-name")).flatten();
        let typed = command
            .map(|name| format!("{name} {}", tag(&text, "command-args").unwrap_or_default()));
        Some(Self {
            text: outcome::kept(typed.as_deref().unwrap_or(&text).trim()),
            is_command: command.is_some(),
            folder: row.cwd.clone(),
        })
    }

    pub fn was_typed_in(&self, project: &Path) -> bool {
        self.folder.as_ref().is_none_or(|folder| folder.starts_with(project))
    }
}

/// The user's latest prompt. Most prompts lead to no run, so their rows are parsed only on demand.
#[derive(Default)]
pub struct LastPrompt {
    parsed: Option<Prompt>,
    /// The user rows that came after `parsed`, one on each line.
    deferred: Vec<u8>,
}

impl LastPrompt {
    pub fn set(&mut self, prompt: Prompt) {
        self.parsed = Some(prompt);
        self.deferred.clear();
    }

    pub fn defer(&mut self, line: &[u8]) {
        if self.deferred.len() > DEFERRED_BYTES {
            self.parse_deferred();
        }
        self.deferred.push(b'\n');
        self.deferred.extend_from_slice(line);
    }

    pub fn get(&mut self) -> Option<&Prompt> {
        self.parse_deferred();
        self.parsed.as_ref()
    }

    fn parse_deferred(&mut self) {
        let rows = self.deferred.rsplit(|byte| *byte == b'\n').filter_map(Row::parse);
        let latest = rows.filter(|row| row.kind == "user").find_map(|row| Prompt::of(&row));
        self.parsed = latest.or(self.parsed.take());
        self.deferred.clear();
    }
}
