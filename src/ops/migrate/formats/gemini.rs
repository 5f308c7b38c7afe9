//! Gemini CLI's commands, which are TOML.

use super::Format;
use super::prompt::{Loss, Piece, Prompt};
use crate::agents::Agent;
use crate::base::text;
use crate::plan::HoldKind;
use crate::syntax::yaml::Value;

pub(super) const FORMATS: &[Format] = &[Format {
    agent: Agent::Gemini,
    project: &[".gemini/commands"],
    personal: &[".gemini/commands"],
    ending: ".toml",
    nests: true,
    read,
}];

const ARGUMENTS: &str = "{{args}}";

fn read(source: &str) -> Result<Prompt, String> {
    let table: toml::Table = source.parse().map_err(|error: toml::de::Error| {
        let line = text::line_number(source, error.span().map_or(0, |span| span.start.min(source.len())));
        format!("it is not valid TOML at line {line}: {}", error.message())
    })?;
    let mut prompt = Prompt::with_keys(table.into_iter().map(|(key, it)| (key, value(it))).collect());
    let Some(Value::Text(body)) = prompt.take("prompt") else { return Err("it has no `prompt` that is text".into()) };
    let mut rest = body.as_str();
    while let Some(brace) = rest.match_indices('{').map(|(at, _)| at).find(|at| rest[..*at].ends_with(['!', '@'])) {
        let (before, opener) = (&rest[..brace - 1], &rest[brace - 1..=brace]);
        let length = closing_brace(&rest[brace..]).ok_or_else(|| format!("a `{opener}` in it is never closed"))?;
        let inner = rest[brace + 1..brace + length].trim();
        prompt.body.extend(with_arguments(before));
        if opener == "@{" {
            prompt.body.push(Piece::File(inner.into()));
            if inner.contains(ARGUMENTS) {
                prompt.losses.push(Loss::new(
                    HoldKind::LostPlaceholder,
                    inner,
                    "`{{args}}` would not expand in a path",
                ));
            }
        } else if !inner.is_empty() {
            if inner.contains(ARGUMENTS) {
                let cause =
                    "Gemini CLI escapes `{{args}}` inside a command, and a skill would hand it to the shell as typed";
                prompt.losses.push(Loss::new(HoldKind::UnescapedArguments, inner, cause));
            }
            prompt.body.push(Piece::Shell(with_arguments(&inner.replace(ARGUMENTS, &format!("'{ARGUMENTS}'")))));
        }
        rest = &rest[brace + length + 1..];
    }
    prompt.body.extend(with_arguments(rest));
    Ok(Prompt { confirms_commands: true, ..prompt })
}

fn with_arguments(text: &str) -> Vec<Piece> {
    text.split(ARGUMENTS).flat_map(|part| [Piece::AllArguments, Piece::Text(part.into())]).skip(1).collect()
}

/// Where the brace that `text` starts with is closed.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}

fn value(toml: toml::Value) -> Value {
    match toml {
        toml::Value::String(text) => Value::Text(text),
        toml::Value::Integer(number) => Value::Number(number.to_string()),
        toml::Value::Float(number) => Value::Number(number.to_string()),
        toml::Value::Boolean(switch) => Value::Bool(switch),
        toml::Value::Datetime(time) => Value::Text(time.to_string()),
        toml::Value::Array(items) => Value::List(items.into_iter().map(value).collect()),
        toml::Value::Table(table) => Value::Map(table.into_iter().map(|(key, it)| (key, value(it))).collect()),
    }
}
