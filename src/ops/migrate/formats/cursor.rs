//! Reads Cursor's rule files.

use std::sync::LazyLock;

use regex::Regex;

use super::prompt::{self, Piece, Prompt, Trigger};
use crate::syntax::yaml::Value;

static PROJECT_LINK: LazyLock<Regex> =
    LazyLock::new(|| prompt::pattern(r"\]\(mdc:(?:(https?):/+|\.?/)?"));

pub fn read_rule(source: &str) -> Result<Prompt, String> {
    let (block, body) = prompt::split(source)?;
    let mut prompt = Prompt::with_keys(prompt::loose_keys(block)?);
    let globs = match prompt.take("globs") {
        Some(Value::List(globs)) => {
            globs.iter().flat_map(|glob| patterns(&glob.to_string())).collect()
        }
        Some(globs) => patterns(&globs.to_string()),
        None => vec![],
    };
    prompt.start = match prompt.take("alwaysApply").and_then(|value| value.as_boolean()) {
        Some(true) => Trigger::Always,
        // Cursor applies a rule with no globs and no description only when the user mentions the
        // rule, so the skill becomes manual-only.
        _ if globs.is_empty() && prompt.description.is_none() => Trigger::Person,
        _ => Trigger::Model(globs),
    };
    let body = prompt::pieces(body, &PROJECT_LINK, |found| {
        found
            .get(1)
            .map_or(Piece::LinkToProject, |scheme| Piece::Text(format!("]({}://", scheme.as_str())))
    });
    Ok(Prompt { body, has_mentions: true, ..prompt })
}

/// Splits a hand-typed list of globs, with or without brackets and quotes. A comma inside braces,
/// as in `*.{js,ts}`, is part of the glob.
pub fn patterns(typed: &str) -> Vec<String> {
    let typed = typed.split_once(" # ").map_or(typed, |(patterns, _comment)| patterns.trim_end());
    let typed = typed
        .strip_prefix('[')
        .and_then(|inner| inner.strip_suffix(']'))
        .filter(|inner| inner.find(']').is_none_or(|close| inner[..close].contains('[')))
        .unwrap_or(typed);
    let mut depth = 0;
    let ends_pattern = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == '\n' || c == ',' && depth <= 0
    };
    let bare =
        |glob: &str| glob.trim().trim_start_matches("- ").trim_matches(['"', '\'']).to_owned();
    typed.split(ends_pattern).map(bare).filter(|glob| !glob.is_empty()).collect()
}
