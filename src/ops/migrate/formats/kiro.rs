//! Reads Kiro's steering files.

use std::sync::LazyLock;

use regex::Regex;

use super::prompt::{self, Piece, Prompt, Trigger};
use crate::syntax::yaml::Value;

static FILE: LazyLock<Regex> = LazyLock::new(|| prompt::pattern(r"#\[\[file:([^\]\n]+)\]\]"));

pub fn read_steering(source: &str) -> Result<Prompt, String> {
    let (mut prompt, body) = Prompt::markdown(source)?;
    let patterns = match prompt.take("fileMatchPattern") {
        Some(Value::List(patterns)) => patterns.iter().map(Value::to_string).collect(),
        single => single
            .iter()
            .flat_map(|patterns| super::cursor::patterns(&patterns.to_string()))
            .collect(),
    };
    prompt.start = match prompt.take_text("inclusion").as_deref() {
        Some("manual") => Trigger::Person,
        Some("fileMatch") => Trigger::Model(patterns),
        Some("auto") => Trigger::Model(vec![]),
        _ => Trigger::Always,
    };
    prompt.body = prompt::pieces(body, &FILE, |found| Piece::File(found[1].trim().into()));
    Ok(prompt)
}
