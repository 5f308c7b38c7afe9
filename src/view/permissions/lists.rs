//! Finds lists of permission rules outside settings files: in frontmatter, on a command line, or in
//! source code.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::text;
use crate::syntax::words;
use crate::view::settings::{Effect, Setting};

pub struct RuleList {
    /// Whether the list allows or denies. `None` for a rule that is only mentioned, and is in no
    /// list.
    pub effect: Option<Effect>,
    pub rules: Vec<Setting>,
}

/// Matches the keyword that starts a list of rules, as in `disallowed-tools:`, `--allowedTools` or
/// `DENIED=`.
static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(?:dis)?allowed[-_]?tools|\b(?:deny|denied)(?:[-_]?(?:tools|rules|list))?\\?[\x22']? ?[:=]")
        .expect("the pattern is valid")
});
static RULE_START: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u:\b)(?:Skill|Bash)\(").expect("it is valid"));

/// Finds the `Skill(…)` and `Bash(…)` rules in `source`, grouped by list. The text after the offset
/// `prose_start` is prose, where only a flag such as `--allowedTools` starts a list.
pub fn find(source: &str, prose_start: usize) -> Vec<RuleList> {
    let rules = Vec::from_iter(
        RULE_START.find_iter(source).filter_map(|start| rule_at(source, start.range())),
    );
    if rules.is_empty() {
        return vec![];
    }
    let mut keywords = Vec::from_iter(KEYWORD.find_iter(source));
    keywords.retain(|keyword| {
        keyword.start() < prose_start || source[..keyword.start()].ends_with("--")
    });
    let mut lists: Vec<RuleList> = vec![];
    let mut open_list_end = 0;
    let mut keywords = keywords.into_iter().peekable();
    for rule in rules {
        let opening =
            std::iter::from_fn(|| keywords.next_if(|keyword| keyword.end() <= rule.span.start))
                .last();
        if let Some(keyword) = opening {
            let effect =
                if keyword.as_str().starts_with(['d', 'D']) { Effect::Deny } else { Effect::Allow };
            open_list_end = list_end(source, keyword.end());
            lists.push(RuleList { effect: Some(effect), rules: vec![] });
        }
        match lists.last_mut() {
            Some(list) if rule.span.start < open_list_end => list.rules.push(rule),
            _ => lists.push(RuleList { effect: None, rules: vec![rule] }),
        }
    }
    lists
}

/// Reads one rule up to its closing parenthesis. `opening` is the range of `Skill(` or `Bash(`.
fn rule_at(source: &str, opening: Range<usize>) -> Option<Setting> {
    let length = words::balanced_length(
        &source[opening.end - 1..text::floor_boundary(source, opening.end + 500)],
    )?;
    let span = opening.start..opening.end - 1 + length;
    Some(Setting { text: source[span.clone()].to_owned(), span })
}

/// The offset at which the list that begins at `start` ends. The list includes the rest of its
/// line, and each next line that follows a `\`, is a comment, or starts with a tool's name.
fn list_end(source: &str, start: usize) -> usize {
    let mut end = text::next_line(source, start);
    while end < source.len() {
        let (is_continued, next) =
            (source[..end].trim_end().ends_with('\\'), text::next_line(source, end));
        let line = source[end..next].trim();
        let item = line.trim_start_matches(|c| "-[,'\"` ".contains(c));
        let tool =
            &item[..text::run_end(item, 0, |c| c.is_ascii_alphanumeric() || "_-".contains(c))];
        let is_tool = (tool.starts_with(|c: char| c.is_ascii_uppercase())
            || tool.starts_with("mcp__"))
            && !item[tool.len()..].starts_with([':', '=']);
        if !(is_continued
            || is_tool
            || line == "["
            || line.starts_with('#')
            || line.starts_with("//"))
        {
            break;
        }
        end = next;
    }
    end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_goes_on_over_lines_in_any_language() {
        for list in [
            "claude --disallowedTools \\\n  Read \\\n  \"Skill(a)\"",
            "claude --allowedTools Read --disallowed-tools 'Skill(a)'",
            "claude_args: |\n  --disallowedTools\n  \"Read,Skill(a)\"",
            "disallowed-tools:\n  # why\n  - Read\n  - Skill(a)",
            "disallowedTools: [\n  'mcp__a__b',\n  'Skill(a)',\n]",
            "DENY=\"Skill(a)\"",
        ] {
            let source = format!("{list}\nother: Skill(b)");
            let lists = find(&source, source.len());
            let found = Vec::from_iter(
                lists
                    .iter()
                    .flat_map(|list| list.rules.iter().map(|rule| (list.effect, &*rule.text))),
            );
            assert_eq!(found, [(Some(Effect::Deny), "Skill(a)"), (None, "Skill(b)")], "{list}");
        }
    }
}
