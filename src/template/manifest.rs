//! Parses `template.json`, which gives a template's description, its questions, and its executable
//! files.

use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Answer, tags};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, text};
use crate::syntax::quote;

/// The newest version of the `template.json` format that this release can read. Later releases must
/// keep supporting this version.
const VERSION: u64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TemplateManifest {
    pub version: u64,
    pub description: String,
    #[serde(default)]
    pub questions: Vec<Question>,
    #[serde(default)]
    pub executable: Vec<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub key: String,
    pub prompt: String,
    #[serde(default, rename = "type")]
    pub kind: QuestionKind,
    #[serde(default)]
    pub choices: Vec<String>,
    /// Characters that are not allowed in a text answer.
    #[serde(default)]
    pub forbid: String,
    pub default: Option<Answer>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum QuestionKind {
    #[default]
    Text,
    Choice,
    YesNo,
}

/// Just the `version` key of a `template.json`, which is checked before the other keys are parsed.
/// A template in a newer format then gives the error "update `skill`", and not a confusing error
/// about an unknown key.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct ManifestVersion {
    version: u64,
}

impl TemplateManifest {
    pub fn parse(path: &Path, source: &str) -> Result<Self> {
        let at = |message: String, span| Diagnostic::error(message).at(path, source, span);
        let misread = |error: serde_json::Error| {
            let line = text::lines(source)
                .nth(error.line().saturating_sub(1))
                .map_or(source.len(), |(start, _)| start);
            let offset = (line + error.column().saturating_sub(1)).min(source.len());
            let place = format!(" at line {} column {}", error.line(), error.column());
            Error::refused(at(error.to_string().replace(&place, ""), offset..offset + 1))
        };
        let ManifestVersion { version } = serde_json::from_str(source).map_err(misread)?;
        if version != VERSION {
            let message = format!(
                "this template has format version {version}, but this release of `skill` reads version {VERSION}"
            );
            let help = if version > VERSION {
                "update `skill` to use this template"
            } else {
                "set `version` to 1"
            };
            return Err(Error::refused(at(message, span_of(source, "version")).help(help)));
        }
        let manifest: Self = serde_json::from_str(source).map_err(misread)?;
        if manifest.questions.len() > limits::TEMPLATE_QUESTIONS {
            let message =
                format!("a template may ask {} questions at most", limits::TEMPLATE_QUESTIONS);
            return Err(Error::refused(at(message, span_of(source, "questions"))));
        }
        for (index, question) in manifest.questions.iter().enumerate() {
            if let Some(flaw) = question.flaw(&manifest.questions[..index]) {
                let message = format!("the question `{}` {flaw}", question.key);
                return Err(Error::refused(at(message, span_of(source, &question.key))));
            }
        }
        Ok(manifest)
    }

    pub fn is_executable(&self, target: &str) -> bool {
        self.executable.iter().any(|path| path == target)
    }
}

impl Question {
    fn flaw(&self, earlier: &[Self]) -> Option<String> {
        let is_word = self.key.starts_with(|c: char| c.is_ascii_lowercase())
            && self.key.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
        let flaw = match (self.kind, &self.default) {
            _ if !is_word => {
                "needs another key: a key must start with a letter from a to z, and contain only a to z, digits and `_`"
            }
            _ if tags::RESERVED.contains(&self.key.as_str()) => {
                "needs another key: this key is a reserved word in template tags"
            }
            _ if earlier.iter().any(|other| other.key == self.key) => {
                "is asked twice: each question needs a different `key`"
            }
            (QuestionKind::Choice, _) if self.choices.is_empty() => {
                "needs `choices`, a list of the allowed answers, because its `type` is `choice`"
            }
            (QuestionKind::Text | QuestionKind::YesNo, _) if !self.choices.is_empty() => {
                "has `choices`, which is allowed only if its `type` is `choice`"
            }
            (QuestionKind::Choice | QuestionKind::YesNo, _) if !self.forbid.is_empty() => {
                "has `forbid`, which is allowed only if its `type` is `text`"
            }
            (QuestionKind::YesNo, Some(Answer::Text(_))) => {
                "needs `true` or `false` as its default, because its `type` is `yes-no`"
            }
            (QuestionKind::Text | QuestionKind::Choice, Some(Answer::YesNo(_))) => {
                "needs a string as its default, because its `type` is not `yes-no`"
            }
            (_, Some(Answer::Text(default))) => {
                return self
                    .read(default)
                    .err()
                    .map(|reason| format!("has an invalid default: {reason}"));
            }
            _ => return None,
        };
        Some(flaw.into())
    }
}

/// Returns the span of the last occurrence of the JSON string `value` in `source`, for an error
/// message. If a question's key is repeated, the error then underlines the repeat and not the
/// original.
pub fn span_of(source: &str, value: &str) -> Range<usize> {
    let quoted = quote::json(value);
    source.rfind(&quoted).map_or(0..0, |start| start..start + quoted.len())
}
