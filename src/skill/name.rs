//! Which names are allowed, when two are the same, and which folder a name gets.

use unicode_normalization::UnicodeNormalization;

use crate::agents::claude;
use crate::base::text;

/// The Agent Skills standard's limit, in characters.
const MAX_LENGTH: usize = 64;

/// Why `name` is outside the Agent Skills standard, as the end of a sentence that starts with the name.
pub fn nonstandard(name: &str) -> Option<String> {
    let name: String = name.nfkc().collect();
    if name.is_empty() {
        Some("is empty".into())
    } else if name.contains(['/', '\\']) || name == "." || name == ".." {
        Some("is a path, not a name".into())
    } else if let Some(c) = name.chars().find(|c| !c.is_alphanumeric() && *c != '-') {
        let shown = if c == ' ' { "a space".into() } else { format!("`{}`", c.escape_debug()) };
        Some(format!("has {shown}; a name is lower-case letters, digits and hyphens"))
    } else if name != name.to_lowercase() {
        Some("has upper-case letters".into())
    } else if name.starts_with('-') || name.ends_with('-') || name.contains("--") {
        Some("has a hyphen at an end, or two in a row".into())
    } else if name.chars().count() > MAX_LENGTH {
        Some(format!("is longer than {MAX_LENGTH} characters"))
    } else {
        None
    }
}

/// Why no skill should be given this name, as the end of a sentence that starts with the name.
pub fn refusal(name: &str) -> Option<String> {
    nonstandard(name)
        .or_else(|| claude::is_reserved_folder(name).then(|| "is reserved by Claude Code".into()))
        .or_else(|| {
            is_windows_device(name)
                .then(|| "is a device name on Windows, where no folder can have it".into())
        })
}

pub fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let port = stem.strip_prefix("com").or_else(|| stem.strip_prefix("lpt"));
    ["con", "prn", "aux", "nul"].contains(&stem.as_str())
        || port.is_some_and(|number| number.chars().count() == 1 && "123456789¹²³".contains(number))
}

/// Whether the client takes this `name:` as a slash name.
pub fn can_be_alias(name: &str) -> bool {
    let is_refused = |c: char| {
        c.is_whitespace() || c.is_control() || c == '<' || c == '>' || text::is_invisible(c)
    };
    !name.is_empty() && !name.contains(is_refused) && !claude::is_reserved_name(name)
}

/// The folder for a slash name: `-` stands for `:` and for all else that Windows forbids.
pub fn folder_for(name: &str) -> String {
    let mut folder = name.replace(|c: char| c.is_control() || r#"<>:"/\|?*"#.contains(c), "-");
    if folder.ends_with(['.', ' ']) {
        folder.pop();
        folder.push('-');
    }
    folder
}

/// The nearest standard name: `Git:Commit_all` gives `git-commit-all`.
pub fn standardized(name: &str) -> String {
    let lower = name.nfkc().collect::<String>().to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name: String = words.join("-").chars().take(MAX_LENGTH).collect();
    if name.is_empty() { "my-skill".into() } else { name.trim_end_matches('-').to_owned() }
}

/// A name like `wanted` that is allowed, no built-in's, and not taken. `suffix` is tried first, then numbers.
pub fn suggestion(wanted: &str, suffix: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let base = standardized(wanted);
    let stem: String = base.chars().take(MAX_LENGTH - 12).collect();
    let stem = stem.trim_end_matches('-');
    [base.clone(), format!("{stem}-{suffix}")]
        .into_iter()
        .chain((2..).map(|number| format!("{stem}-{number}")))
        .take(100_000)
        .find(|name| refusal(name).is_none() && claude::builtin(name).is_none() && !is_taken(name))
        .unwrap_or(base)
}

/// Up to three of `names` that `typed` could be a slip for.
pub fn similar<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    similar::get_close_matches(typed, &names.collect::<Vec<_>>(), 3, 0.6)
}

/// Whether `typed` is `meant` with two letters swapped or, in a long word, with one added, dropped or changed.
pub fn is_slip_for(typed: &str, meant: &str) -> bool {
    let is_one_edit =
        typed.len().abs_diff(meant.len()) <= 1 && strsim::osa_distance(typed, meant) == 1;
    is_one_edit && (meant.len() >= 8 || strsim::levenshtein(typed, meant) == 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_fold_by_case_and_unicode_form() {
        assert_eq!(text::folded("Caf\u{e9}"), text::folded("cafe\u{301}"));
        assert_ne!(text::folded("cafe"), text::folded("café"));
    }

    #[test]
    fn refusals_and_suggestions() {
        for good in ["a", "fix-bug", "提交", "404", "com10"] {
            assert_eq!(refusal(good), None, "{good}");
        }
        for (bad, free) in
            [("My_Skill", "my-skill"), ("../x", "x"), ("con", "con-new"), ("synced", "synced-new")]
        {
            assert!(refusal(bad).is_some(), "{bad}");
            assert_eq!(suggestion(bad, "new", |_| false), free);
        }
        assert_eq!(suggestion("review", "new", |name| name == "review-new"), "review-2");
    }
}
