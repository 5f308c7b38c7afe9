//! Skill names: which names are valid, which folder a name gets, and which names to suggest.

use unicode_normalization::UnicodeNormalization;

use crate::agents::claude;
use crate::base::text;

/// The maximum length of a name in the Agent Skills standard, in characters.
const MAX_LENGTH: usize = 64;

/// Returns the reason why `name` breaks the Agent Skills standard, if it does. The reason, such as
/// "is empty", is worded to be printed after the name.
pub fn nonstandard(name: &str) -> Option<String> {
    let name: String = name.nfkc().collect();
    if name.is_empty() {
        Some("is empty".into())
    } else if name.contains(['/', '\\']) || name == "." || name == ".." {
        Some("is a path, not a name".into())
    } else if let Some(c) = name.chars().find(|c| !c.is_alphanumeric() && *c != '-') {
        let shown = if c == ' ' { "a space".into() } else { format!("`{}`", c.escape_debug()) };
        Some(format!("has {shown}; a name may contain only lower-case letters, digits and hyphens"))
    } else if name != name.to_lowercase() {
        Some("has upper-case letters".into())
    } else if name.starts_with('-') || name.ends_with('-') || name.contains("--") {
        Some("starts or ends with a hyphen, or has two hyphens in a row".into())
    } else if name.chars().count() > MAX_LENGTH {
        Some(format!("is longer than {MAX_LENGTH} characters"))
    } else {
        None
    }
}

/// Returns the reason why we refuse to give a skill this `name`, if we do. The reason, such as "is
/// reserved by Claude Code", is worded to be printed after the name.
pub fn refusal(name: &str) -> Option<String> {
    nonstandard(name)
        .or_else(|| claude::is_reserved_folder(name).then(|| "is reserved by Claude Code".into()))
        .or_else(|| {
            is_windows_device(name).then(|| {
                "is a device name on Windows, so no folder there can have that name".into()
            })
        })
}

pub fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let port = stem.strip_prefix("com").or_else(|| stem.strip_prefix("lpt"));
    ["con", "prn", "aux", "nul"].contains(&stem.as_str())
        || port.is_some_and(|number| number.chars().count() == 1 && "123456789¹²³".contains(number))
}

/// Whether Claude Code lets the user type this frontmatter `name:` as a slash command.
pub fn can_be_alias(name: &str) -> bool {
    let is_refused = |c: char| {
        c.is_whitespace() || c.is_control() || c == '<' || c == '>' || text::is_invisible(c)
    };
    !name.is_empty() && !name.contains(is_refused) && !claude::is_reserved_name(name)
}

/// Returns the folder name for the slash command `name`. Each character that Windows forbids
/// becomes `-`, so `git:commit` gives `git-commit`.
pub fn folder_for(name: &str) -> String {
    let mut folder = name.replace(|c: char| c.is_control() || r#"<>:"/\|?*"#.contains(c), "-");
    if folder.ends_with(['.', ' ']) {
        folder.pop();
        folder.push('-');
    }
    folder
}

/// Converts `name` to a valid Agent Skills name: `Git:Commit_all` gives `git-commit-all`.
pub fn standardized(name: &str) -> String {
    let lower = name.nfkc().collect::<String>().to_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name: String = words.join("-").chars().take(MAX_LENGTH).collect();
    if name.is_empty() { "my-skill".into() } else { name.trim_end_matches('-').to_owned() }
}

/// Suggests a name like `wanted` that is valid, not built into Claude Code, and not taken. Tries
/// `wanted` itself, then `wanted-<suffix>`, then `wanted-2`, `wanted-3` and so on.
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

/// Returns up to three of `names` that resemble `typed`, for a "did you mean" hint.
pub fn similar<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    similar::get_close_matches(typed, &names.collect::<Vec<_>>(), 3, 0.6)
}

/// Whether `typed` looks like a typo of `meant`. Two swapped letters always count. One added,
/// dropped or changed letter counts only if `meant` is at least 8 bytes long, because short words
/// often differ by one letter by chance.
pub fn is_typo_for(typed: &str, meant: &str) -> bool {
    // One edit brings in at most one new character, which is much faster to test.
    let is_one_edit = typed.len().abs_diff(meant.len()) <= 1
        && typed.chars().filter(|c| !meant.contains(*c)).count() <= 1
        && strsim::osa_distance(typed, meant) == 1;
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
