//! Heuristics that tell a real, randomly generated secret from a made-up example value.

use foldhash::HashSet;

use crate::base::text;

/// Substrings that mark a value as a placeholder, as in `your-key-here`. `k7mdeng` is part of the
/// example key in the AWS documentation.
const PLACEHOLDERS: &str = "example xxxx your placeholder ... … redacted changeme change-me change_me replace dummy todo _xxx not-a-real k7mdeng";
/// Substrings of the made-up passwords and tokens that are common in documentation. The last four
/// are "passwo", "secret", "admin" and "user:" in lower-cased Base64.
const SAMPLES: &str = "pass secret admin test sample demo fake mock hunter welcome qwert letmein secure strong \
                       1234 4567 abcd abc123 a1b2c3 550e8400 cgfzc3dv c2vjcmv0 ywrtaw4 dxnlcjp";

pub fn is_placeholder(value: &str) -> bool {
    // A value that starts with `$` or `/` is usually a variable or a path, and so is not a secret.
    // But a generated secret can start that way too, so check that the rest does not look random.
    let is_reference = value
        .strip_prefix(['$', '/'])
        .is_some_and(|rest| rest.starts_with(['{', '(']) || !is_random(rest));
    is_reference
        || value.starts_with(['%', '*', '.', '<', '{', '['])
        || contains_any(value, PLACEHOLDERS)
}

/// Whether `value` looks like a made-up example, even when disguised as in `P@ssw0rd`.
pub fn is_sample(value: &str) -> bool {
    let letter_for = |c| match c {
        '@' | '4' => 'a',
        '3' => 'e',
        '0' => 'o',
        '$' | '5' => 's',
        other => other,
    };
    contains_any(value, SAMPLES)
        || contains_any(&value.chars().map(letter_for).collect::<String>(), SAMPLES)
}

fn contains_any(value: &str, parts: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    parts.split_whitespace().any(|part| lower.contains(part))
}

/// Whether `token`, the text after a known prefix such as `sk-`, could be a real key. The prefix is
/// already strong evidence, so this test only rules out placeholders and hyphenated phrases.
pub fn could_follow_a_prefix(token: &str) -> bool {
    let classes = [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase];
    token.bytes().collect::<HashSet<_>>().len() >= 10
        && classes.iter().filter(|is_in_class| token.bytes().any(|byte| is_in_class(&byte))).count()
            >= 2
        && token.split(['-', '_']).any(|part| part.len() >= 12)
        && !contains_any(
            token,
            "example a1b2c3 xxxx your 1234567 abcdef placeholder password secret",
        )
}

pub fn is_random_password(value: &str) -> bool {
    is_random(value) && !value.contains(' ') && !is_sample(value)
}

pub fn is_random_token(value: &str) -> bool {
    // Most documentation copies the same example JSON Web Token, which is not a real secret. This
    // is the start of that token's payload.
    const SAMPLE_CLAIM: &str = ".eyJzdWIiOiIxMjM0NTY3ODkw";
    // In a JSON Web Token (`eyJ…`), only the third part, the signature, is secret.
    let secret_part =
        if value.starts_with("eyJ") { value.split('.').nth(2).unwrap_or_default() } else { value };
    secret_part.len() >= 16 && is_random_password(secret_part) && !value.contains(SAMPLE_CLAIM)
}

/// A quick filter: returns false only if `line` cannot contain a random password or token.
pub fn has_random_word(line: &str) -> bool {
    line.split_ascii_whitespace().any(|word| word.len() >= 8 && class_changes(word) >= 3)
}

/// Whether `value` looks randomly generated: it switches often between digits, lower-case letters
/// and capitals, and little of it can be read as words.
fn is_random(value: &str) -> bool {
    let changes = class_changes(value);
    let ends_with_year = value
        .trim_end_matches(|c: char| c.is_ascii_punctuation())
        .bytes()
        .rev()
        .take(4)
        .all(|byte| byte.is_ascii_digit());
    let readable = letters_in_words(value) + if ends_with_year { 4 } else { 0 };
    value.len() >= 8
        && changes >= (value.len() / 6).max(3)
        && (readable * 2 < value.len() || changes * 3 > value.len())
}

/// Counts how often `value` switches between digits, lower-case letters and capitals. A capital
/// followed by a lower-case letter is not counted, because ordinary words start that way.
fn class_changes(value: &str) -> usize {
    let is_change = |pair: &&[u8]| match **pair {
        [first, second] if first.is_ascii_digit() => second.is_ascii_alphabetic(),
        [first, second] if first.is_ascii_lowercase() => {
            second.is_ascii_digit() || second.is_ascii_uppercase()
        }
        [first, second] => first.is_ascii_uppercase() && second.is_ascii_digit(),
        _ => false,
    };
    value.as_bytes().windows(2).filter(is_change).count()
}

/// Counts the letters of `value` that belong to pronounceable words. Such a word has four or more
/// letters, and at most three consonants in a row.
fn letters_in_words(value: &str) -> usize {
    let (mut letters, mut from) = (0, 0);
    while let Some(start) =
        value[from..].find(|c: char| c.is_ascii_alphabetic()).map(|offset| from + offset)
    {
        from = text::run_end(value, start + 1, |c| c.is_ascii_lowercase());
        let word = value[start..from].to_ascii_lowercase();
        let is_vowel = |c| "aeiouy".contains(c);
        if word.len() >= 4 && word.split(is_vowel).all(|consonants| consonants.len() <= 3) {
            letters += word.len();
        }
    }
    letters
}
