//! Renders one file of a template, by filling in the user's answers.

use std::ops::Range;
use std::path::{Path, PathBuf};

use handlebars::{
    Context, Handlebars, Helper, JsonRender, Output, RenderContext, RenderErrorReason,
};
use serde_json::Value;

use super::tags::{Mistake, Syntax};
use super::{Question, SKILL_MD, SUFFIX, mistake, tags};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::limits::PROMPT_BYTES;
use crate::syntax::{prose, quote};

/// A function that escapes an answer for one context, such as YAML or the shell.
type Escape<'a> = &'a (dyn Fn(&Value) -> String + Sync);

/// A template file whose `{{…}}` tags have been validated.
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
                format!("a template's `.hbs` file may have {PROMPT_BYTES} bytes at most"),
                &path,
            ));
        }
        let syntax = match target.rsplit_once('.') {
            _ if target == SKILL_MD => Syntax::PromptFile,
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

    /// Renders the file with the answers in `data`. `arguments` are the argument names that the
    /// skill declares, which must be escaped (`\$name`) where an answer contains them.
    pub fn render(&self, data: &Value, arguments: &[String]) -> Result<String> {
        let is_skill_md = self.syntax == Syntax::PromptFile;
        let code = |value: &Value| match quote::code_span(&value.render()) {
            // `prose::literal` escapes backticks at the start of a line if they could open a code
            // block, which would break this code span. Prevent that by putting the dummy word "a"
            // first, and removing it afterwards.
            span if is_skill_md => {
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
                Ok(out.write(
                    &call.param(0).map(|parameter| write(parameter.value())).unwrap_or_default(),
                )?)
            };
            engine.register_helper(name, Box::new(helper));
        }
        let mut buffer = vec![0; PROMPT_BYTES as usize];
        let mut room = buffer.as_mut_slice();
        engine.render_template_to_write(&self.checked, data, &mut room).map_err(
            |error| match error.reason() {
                RenderErrorReason::IOError(_) => mistake(
                    format!("this template file would be over {PROMPT_BYTES} bytes once filled in"),
                    &self.path,
                ),
                reason => mistake(
                    format!("this template file could not be filled in: {reason}"),
                    &self.path,
                ),
            },
        )?;
        let length = PROMPT_BYTES as usize - room.len();
        Ok(String::from_utf8_lossy(&buffer[..length]).into_owned())
    }

    pub fn error_at(&self, span: Range<usize>, message: String) -> Error {
        Error::refused(Diagnostic::error(message).at(&self.path, &self.source, span))
    }
}

/// Escapes `text` for use inside a double-quoted YAML string. A dash at either end is escaped too,
/// because with adjacent dashes it could form `---` and end the frontmatter.
fn within_quotes(text: &str) -> String {
    let quoted = quote::yaml_quoted(text);
    let inner = &quoted[1..quoted.len() - 1];
    let inner =
        inner.strip_prefix('-').map_or_else(|| inner.to_owned(), |rest| format!(r"\x2D{rest}"));
    inner.strip_suffix('-').map_or_else(|| inner.clone(), |rest| format!(r"{rest}\x2D"))
}

/// Escapes `text` for use in the middle of a Markdown line. A lone `!` at the end is escaped too:
/// if the template continues with a code span, the two would form ``!`command` ``, which Claude
/// Code runs.
fn inline_prose(text: &str, arguments: &[String]) -> String {
    let literal = prose::literal(text, arguments);
    match literal.strip_suffix('!') {
        Some(rest) if rest.is_empty() || rest.ends_with(' ') => format!(r"{rest}\!"),
        _ => literal,
    }
}
