//! The result of one run of a skill: the model's final answer, and the files that the model wrote.

use std::path::PathBuf;

use serde_json::Value;

use super::rows::Row;
use crate::base::{limits, text};

/// Answers and files are truncated to this length when they are read. They are cut again, to
/// `EXAMPLE_BYTES`, after secrets are masked. The margin keeps this first cut from splitting a
/// secret in the final text, which would stop the secret from being recognised.
const KEPT_BYTES: usize = 3 * limits::EXAMPLE_BYTES;
const MOST_FILES: usize = 12;

#[derive(Clone, Default)]
pub struct Outcome {
    pub answer: String,
    /// Each file that the run wrote, with its content after the run's last edit.
    pub files: Vec<(PathBuf, String)>,
    /// The ID of the message that `answer` came from. One message can span several transcript rows.
    answer_id: Option<String>,
    /// The `Write` and `Edit` tool calls that are waiting for a result, which tells whether they
    /// succeeded.
    pending: Vec<Value>,
}

impl Outcome {
    pub fn is_empty(&self) -> bool {
        self.answer.is_empty() && self.files.is_empty()
    }

    pub fn set_answer(&mut self, answer: &str) {
        self.answer = kept(answer.trim());
    }

    pub fn add_model_row(&mut self, row: &Row) {
        if row.is_api_error_message || row.message.model.as_deref() == Some("<synthetic>") {
            return;
        }
        let said = row.text();
        if !said.trim().is_empty() {
            let goes_on = row.message.id.is_some() && row.message.id == self.answer_id;
            self.set_answer(&if goes_on { format!("{}\n\n{said}", self.answer) } else { said });
            self.answer_id.clone_from(&row.message.id);
        }
        for call in row.blocks("tool_use") {
            self.answer_id = None;
            if ["Write", "Edit", "MultiEdit"].iter().any(|tool| call["name"] == *tool)
                && self.pending.len() < MOST_FILES
            {
                self.pending.push(call.clone());
            }
        }
    }

    pub fn add_results(&mut self, row: &Row) {
        for result in row.blocks("tool_result") {
            let position = self.pending.iter().position(|call| call["id"] == result["tool_use_id"]);
            let call = position.map(|position| self.pending.remove(position));
            if let Some(call) = call.filter(|_| result["is_error"] != true) {
                self.write(&call["input"]);
            }
        }
    }

    /// Applies a successful `Write` or `Edit` call. An `Edit` is ignored unless this use of the
    /// skill wrote the whole file earlier. Any other file is mostly text that the skill did not
    /// produce.
    fn write(&mut self, input: &Value) -> Option<()> {
        let path = PathBuf::from(input["file_path"].as_str()?);
        if let Some(content) = input["content"].as_str() {
            self.files.retain(|(earlier, _)| *earlier != path);
            self.files.extend((self.files.len() < MOST_FILES).then(|| (path, kept(content))));
            return Some(());
        }
        let (_, content) = self.files.iter_mut().find(|(written, _)| *written == path)?;
        for edit in input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice) {
            let old = edit["old_string"].as_str().filter(|old| !old.is_empty())?;
            let new = edit["new_string"].as_str()?;
            let times =
                if edit["replace_all"] == true { KEPT_BYTES / new.len().max(1) + 1 } else { 1 };
            *content = kept(&content.replacen(old, new, times));
        }
        Some(())
    }
}

pub fn kept(source: &str) -> String {
    source[..text::floor_boundary(source, KEPT_BYTES)].to_owned()
}
