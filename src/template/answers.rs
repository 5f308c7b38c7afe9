//! Parses and validates the user's answers to a template's questions.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Question, QuestionKind, TemplateManifest};
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::limits::ANSWER_CHARACTERS;
use crate::syntax::quote;

#[derive(Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(untagged, expecting = "a default must be a string, `true` or `false`")]
pub enum Answer {
    Text(String),
    YesNo(bool),
}

/// The answers to a template's questions, indexed by each question's `key`.
pub type Answers = BTreeMap<String, Answer>;

impl Question {
    /// Parses the text that the user `typed` as an answer to this question, or returns the reason
    /// why the answer is invalid.
    pub fn read(&self, typed: &str) -> Result<Answer, String> {
        match self.kind {
            QuestionKind::YesNo => match typed.to_ascii_lowercase().as_str() {
                "yes" | "y" | "true" => Ok(Answer::YesNo(true)),
                "no" | "n" | "false" => Ok(Answer::YesNo(false)),
                _ => Err(format!("`{typed}` is neither `yes` nor `no`")),
            },
            QuestionKind::Choice if self.choices.iter().any(|choice| choice == typed) => {
                Ok(Answer::Text(typed.into()))
            }
            QuestionKind::Choice => {
                Err(format!("`{typed}` is not one of the choices: {}", quoted_list(&self.choices)))
            }
            QuestionKind::Text => self.read_text(typed.trim()),
        }
    }

    fn read_text(&self, text: &str) -> Result<Answer, String> {
        if text.is_empty() && self.default != Some(Answer::Text(String::new())) {
            Err("the answer cannot be empty".into())
        } else if text.chars().count() > ANSWER_CHARACTERS {
            Err(format!("the answer has over {ANSWER_CHARACTERS} characters"))
        } else if text.contains(quote::needs_escape) {
            Err("the answer must be one line, with no control characters".into())
        } else if let Some(forbidden) = text.chars().find(|c| self.forbid.contains(*c)) {
            Err(format!(
                "the answer cannot contain `{forbidden}`; the forbidden characters are {}",
                self.forbid
            ))
        } else {
            Ok(Answer::Text(text.into()))
        }
    }
}

impl TemplateManifest {
    /// Parses the answers that were given on the command line as `--set KEY=VALUE`.
    pub fn read_answers(&self, settings: &[(String, String)]) -> Result<Answers> {
        let mut answers = Answers::new();
        for (key, typed) in settings {
            let wrong = |reason: &str| Diagnostic::error(format!("`--set {key}`: {reason}"));
            let Some(question) = self.questions.iter().find(|question| question.key == *key) else {
                let asked = match self.questions.is_empty() {
                    true => "nothing".into(),
                    false => format!(
                        "for {}",
                        quoted_list(self.questions.iter().map(|question| &question.key))
                    ),
                };
                return Err(Error::failed(
                    wrong("the template has no such question")
                        .note(format!("the template asks {asked}")),
                ));
            };
            let answer = question.read(typed).map_err(|reason| Error::failed(wrong(&reason)))?;
            if answers.insert(key.clone(), answer).is_some() {
                return Err(Error::failed(wrong("this key is given more than once")));
            }
        }
        Ok(answers)
    }

    /// Like [`Self::read_answers`], but uses the default for each unanswered question. Fails if an
    /// unanswered question has no default.
    pub fn all_answers(&self, settings: &[(String, String)]) -> Result<Answers> {
        let mut answers = self.read_answers(settings)?;
        let mut helps = vec![];
        for Question { key, prompt, default, .. } in &self.questions {
            match default {
                _ if answers.contains_key(key) => {}
                Some(default) => _ = answers.insert(key.clone(), default.clone()),
                None => helps.push(format!("add `--set {key}=VALUE`: {prompt}")),
            }
        }
        match helps.is_empty() {
            true => Ok(answers),
            false => Err(Error::failed(Diagnostic {
                helps,
                ..Diagnostic::error(
                    "some of the template's questions have no answer and no default",
                )
            })),
        }
    }
}

/// Formats the answer as the user would type it, so a boolean is `yes` or `no`.
impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text(text) => text,
            Self::YesNo(true) => "yes",
            Self::YesNo(false) => "no",
        })
    }
}
