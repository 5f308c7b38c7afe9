//! Cursor's rules.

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
        Some(Value::List(globs)) => globs.iter().flat_map(|it| patterns(&it.to_string())).collect(),
        Some(globs) => patterns(&globs.to_string()),
        None => vec![],
    };
    prompt.start = match prompt.take("alwaysApply").and_then(|it| it.as_boolean()) {
        Some(true) => Trigger::Always,
        // Such a rule applies only where a person mentions it.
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

/// A list as people type it, with or without brackets and quotes. A comma inside braces belongs to the pattern.
pub fn patterns(typed: &str) -> Vec<String> {
    let typed = typed.split_once(" # ").map_or(typed, |(patterns, _comment)| patterns.trim_end());
    let typed = typed
        .strip_prefix('[')
        .and_then(|it| it.strip_suffix(']'))
        .filter(|it| it.find(']').is_none_or(|close| it[..close].contains('[')))
        .unwrap_or(typed);
    let mut depth = 0;
    let ends_pattern = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == '\n' || c == ',' && depth <= 0
    };
    let bare = |it: &str| it.trim().trim_start_matches("- ").trim_matches(['"', '\'']).to_owned();
    typed.split(ends_pattern).map(bare).filter(|it| !it.is_empty()).collect()
}
