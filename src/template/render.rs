//! Filling in one file of a template.

use std::ops::Range;
use std::path::{Path, PathBuf};

use handlebars::{
    Context, Handlebars, Helper, JsonRender, Output, RenderContext, RenderErrorReason,
};
use serde_json::Value;

use super::tags::{Mistake, Syntax};
use super::{PAGE, Question, SUFFIX, mistake, tags};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::limits::PROMPT_BYTES;
use crate::syntax::{prose, quote};

/// Writes an answer for one kind of place.
type Escape<'a> = &'a (dyn Fn(&Value) -> String + Sync);

/// A file whose tags have been checked.
pub struct TemplateFile {
    path: PathBuf,
    pub source: String,
    checked: String,
    syntax: Syntax,
}

impl TemplateFile {
    pub fn parse(
        folder: &Path,
        name: &str,
        source: String,
        questions: &[Question],
    ) -> Result<Self> {
        let (path, target) = (folder.join(name), name.trim_end_matches(SUFFIX));
        if source.len() as u64 > PROMPT_BYTES {
            return Err(mistake(
                format!("a file that is filled in may have {PROMPT_BYTES} bytes at most"),
                &path,
            ));
        }
        let syntax = match target.rsplit_once('.') {
            _ if target == PAGE => Syntax::PromptFile,
            Some((_, "md")) => Syntax::Markdown,
            Some((_, "yaml" | "yml")) => Syntax::Yaml,
            _ => Syntax::Other,
        };
        match tags::check(&source, syntax, questions) {
            Ok(checked) => Ok(Self { path, source, checked, syntax }),
            Err(Mistake { span, message }) => {
                Err(Error::refused(Diagnostic::error(message).at(path, &source, span)))
            }
        }
    }

    /// `arguments` are the names that the skill declares.
    pub fn render(&self, data: &Value, arguments: &[String]) -> Result<String> {
        let is_page = self.syntax == Syntax::PromptFile;
        let code = |value: &Value| match quote::code_span(&value.render()) {
            // Behind a word, so that the backticks are not taken for the start of a block.
            span if is_page => {
                prose::literal(&format!("a {span}"), arguments).split_off("a ".len())
            }
            span => span,
        };
        let helpers: [(&str, Escape); 7] = [
            ("raw", &|value| value.render()),
            ("json", &|value| value.to_string()),
            ("shell", &|value| quote::shell(&value.render()).into_owned()),
            ("yaml", &|value| {
                value.as_str().map_or_else(|| value.render(), |text| quote::yaml(text).into_owned())
            }),
            ("quoted", &|value| within_quotes(&value.render())),
            ("prose", &|value| inline_prose(&value.render(), arguments)),
            ("code", &code),
        ];
        let mut engine = Handlebars::new();
        for (name, write) in helpers {
            let helper = move |call: &Helper,
                               _: &Handlebars,
                               _: &Context,
                               _: &mut RenderContext,
                               out: &mut dyn Output| {
                Ok(out.write(&call.param(0).map(|it| write(it.value())).unwrap_or_default())?)
            };
            engine.register_helper(name, Box::new(helper));
        }
        let mut buffer = vec![0; PROMPT_BYTES as usize];
        let mut room = buffer.as_mut_slice();
        engine.render_template_to_write(&self.checked, data, &mut room).map_err(
            |error| match error.reason() {
                RenderErrorReason::IOError(_) => {
                    mistake(format!("this file would be over {PROMPT_BYTES} bytes"), &self.path)
                }
                reason => {
                    mistake(format!("this file could not be filled in: {reason}"), &self.path)
                }
            },
        )?;
        let length = PROMPT_BYTES as usize - room.len();
        Ok(String::from_utf8_lossy(&buffer[..length]).into_owned())
    }

    pub fn error_at(&self, span: Range<usize>, message: String) -> Error {
        Error::refused(Diagnostic::error(message).at(&self.path, &self.source, span))
    }
}

/// `text` as a part of a YAML value in double quotes. A dash at either end could make `---` with its neighbours.
fn within_quotes(text: &str) -> String {
    let quoted = quote::yaml_quoted(text);
    let inner = &quoted[1..quoted.len() - 1];
    let inner =
        inner.strip_prefix('-').map_or_else(|| inner.to_owned(), |rest| format!(r"\x2D{rest}"));
    inner.strip_suffix('-').map_or_else(|| inner.clone(), |rest| format!(r"{rest}\x2D"))
}

/// `text` for the middle of a line, where a lone `!` at its end could meet a backtick and start an injection.
fn inline_prose(text: &str, arguments: &[String]) -> String {
    let literal = prose::literal(text, arguments);
    match literal.strip_suffix('!') {
        Some(rest) if rest.is_empty() || rest.ends_with(' ') => format!(r"{rest}\!"),
        _ => literal,
    }
}
