//! Reads commands that are written in TOML, such as Gemini CLI's.

use super::markdown;
use super::prompt::Prompt;
use crate::agents::Format;
use crate::base::text;
use crate::syntax::yaml::Value;

pub fn read(format: &Format, source: &str) -> Result<Prompt, String> {
    let table: toml::Table = source.parse().map_err(|error: toml::de::Error| {
        let line =
            text::line_number(source, error.span().map_or(0, |span| span.start.min(source.len())));
        format!("the file is not valid TOML at line {line}: {}", error.message())
    })?;
    let mut prompt =
        Prompt::with_keys(table.into_iter().map(|(key, item)| (key, value(item))).collect());
    let Some(Value::Text(body)) = prompt.take("prompt") else {
        return Err("the file has no `prompt` key with a string value".into());
    };
    markdown::with_body(format, prompt, &body)
}

fn value(toml: toml::Value) -> Value {
    match toml {
        toml::Value::String(text) => Value::Text(text),
        toml::Value::Integer(number) => Value::Number(number.to_string()),
        toml::Value::Float(number) => Value::Number(number.to_string()),
        toml::Value::Boolean(flag) => Value::Bool(flag),
        toml::Value::Datetime(time) => Value::Text(time.to_string()),
        toml::Value::Array(items) => Value::List(items.into_iter().map(value).collect()),
        toml::Value::Table(table) => {
            Value::Map(table.into_iter().map(|(key, item)| (key, value(item))).collect())
        }
    }
}
