//! Reads Codex's custom prompts.

use std::sync::LazyLock;

use regex::Regex;

use super::prompt::{self, Loss, Piece, Prompt};
use crate::plan::HoldKind;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| prompt::pattern(r"\$(\$|[1-9]|[A-Z][A-Z0-9_]*)"));

pub fn read(source: &str) -> Result<Prompt, String> {
    let (mut prompt, body) = Prompt::markdown(source)?;
    prompt.body = prompt::pieces(body, &PLACEHOLDER, |found| match (&found[1], found[1].parse()) {
        ("$", _) => Piece::Text("$".into()),
        ("ARGUMENTS", _) => Piece::AllArguments,
        (_, Ok(position)) => Piece::Position(position),
        (name, Err(_)) => Piece::Input { name: name.into(), hint: None },
    });
    let named = prompt.inputs().next().map(|(name, _)| name.to_owned());
    match named {
        Some(name)
            if prompt
                .body
                .iter()
                .any(|piece| matches!(piece, Piece::Position(_) | Piece::AllArguments)) =>
        {
            let cause = "the prompt takes arguments both by name and by position, but a skill takes them only by position";
            prompt.losses.push(Loss::new(HoldKind::LostPlaceholder, &format!("${name}"), cause));
        }
        Some(name) => {
            prompt.remarks.push((
                "by-value",
                format!("takes its argument by position: type just the value, not `{name}=value`"),
            ));
        }
        None => {}
    }
    Ok(prompt)
}
