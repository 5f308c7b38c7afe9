//! Keys and tokens in text, known by how they start.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::base::text;

/// How each kind starts, and how many characters at least follow.
const KINDS: [(&str, usize, &str); 16] = [
    ("sk-", 32, "an API key"),
    ("sk_live_", 24, "a Stripe key"),
    ("ghp_", 36, "a GitHub token"),
    ("gho_", 36, "a GitHub token"),
    ("ghs_", 36, "a GitHub token"),
    ("github_pat_", 50, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("AKIA", 16, "an AWS key"),
    ("AIza", 35, "a Google key"),
    ("xoxb-", 30, "a Slack token"),
    ("xoxp-", 30, "a Slack token"),
    ("hf_", 34, "a Hugging Face token"),
    ("npm_", 36, "an npm token"),
    ("_authToken=", 30, "an npm token"),
    (PRIVATE_KEY, 60, "a private key"),
    (ADDRESS, 12, "a password"),
];
const PRIVATE_KEY: &str = "PRIVATE KEY-----";
const ADDRESS: &str = "://";
const PLACEHOLDERS: [&str; 8] = ["example", "xxxx", "your", "1234567", "abcdef", "placeholder", "password", "secret"];

static STARTS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| text::finder(KINDS.map(|kind| kind.0)));

/// Each secret, less its telltale start, and what it looks like.
pub fn find(source: &str) -> impl Iterator<Item = (Range<usize>, &'static str)> {
    STARTS.iter().flat_map(move |starts| starts.find_iter(source)).filter_map(move |start| {
        let (mark, shortest, what) = KINDS[start.pattern().as_usize()];
        if mark != ADDRESS && source[..start.start()].ends_with(|c: char| c.is_ascii_alphanumeric()) {
            return None;
        }
        let rest = &source[start.end()..text::floor_boundary(source, start.end() + 300)];
        let is_token = |c: char| c.is_ascii_alphanumeric() || "-_+/".contains(c);
        let from_token = match mark {
            // In JSON the line ends are escapes.
            PRIVATE_KEY => rest.trim_start().trim_start_matches("\\r").trim_start_matches("\\n"),
            ADDRESS => rest.trim_start_matches(|c| is_token(c) && c != '/').strip_prefix(':')?,
            _ => rest,
        };
        let (token, after) = from_token.split_at(text::run_end(from_token, 0, is_token));
        let offset = start.end() + rest.len() - from_token.len();
        (token.len() >= shortest && (mark != ADDRESS || after.starts_with('@')) && is_random(token))
            .then_some((offset..offset + token.len(), what))
    })
}

fn is_random(token: &str) -> bool {
    let classes = [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase];
    let lower = token.to_ascii_lowercase();
    token.bytes().collect::<HashSet<_>>().len() >= 10
        && classes.iter().filter(|is_in| token.bytes().any(|byte| is_in(&byte))).count() >= 2
        && token.split(['-', '_']).any(|part| part.len() >= 12)
        && !PLACEHOLDERS.iter().any(|word| lower.contains(word))
}

/// `source` with stars for every long word on a line that has a secret, since a key often has its other half beside
/// it. Offsets stay as they are.
pub fn masked(source: &str) -> String {
    let mut masked = source.to_owned();
    let mut done = 0;
    for (span, _) in find(source) {
        let line = if span.start < done { continue } else { text::line_at(source, span.start) };
        // A private key goes on for many lines.
        let is_private_key = source[..span.start].trim_end().ends_with(PRIVATE_KEY);
        done = if is_private_key {
            source[span.start..].find("-----").map_or(source.len(), |end| span.start + end)
        } else {
            line.end
        };
        let is_word = |c: char| c.is_ascii_alphanumeric() || "-_+/=".contains(c);
        let words = source[line.start..done].split(|c| !is_word(c)).filter(|word| word.len() >= 12);
        for word in words {
            let start = word.as_ptr() as usize - source.as_ptr() as usize;
            masked.replace_range(start..start + word.len(), &"*".repeat(word.len()));
        }
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANDOM: &str = "9fK2mQ7xLp4Zr8Tn1Vb6Yc3Wd5Hs0JgAe2Ru";

    #[test]
    fn secrets_are_found_and_masked() {
        for text in ["sk-%", "key=hf_%", "postgres://admin:%@db", "-----BEGIN PRIVATE KEY-----\\n%%", "AKIA% and %"] {
            let text = text.replace('%', RANDOM);
            assert_eq!(find(&text).count(), 1, "{text}");
            assert!(masked(&text).len() == text.len() && !masked(&text).contains(&RANDOM[..6]), "{text}");
        }
    }

    #[test]
    fn look_alikes_are_not() {
        let text = "task-% sk-your-key-goes-right-here-0000000000 https://host:8080/% x://user:password1234@db sk-Some-Long-Slug-Of-Many-Plain-Words-2";
        assert_eq!(find(&text.replace('%', RANDOM)).count(), 0);
    }
}
