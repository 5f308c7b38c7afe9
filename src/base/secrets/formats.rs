//! Detects keys and tokens by their well-known prefixes, such as `ghp_` for GitHub.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{Secret, values};
use crate::base::text;

/// A token's prefix, the minimum number of characters after the prefix, and the description to use
/// in messages.
type Format = (&'static str, usize, &'static str);

const FORMATS: [Format; 31] = [
    ("sk-", 32, "an API key"),
    ("sk_live_", 24, "a Stripe key"),
    ("rk_live_", 24, "a Stripe key"),
    ("ghu_", 36, "a GitHub token"),
    ("ghr_", 36, "a GitHub token"),
    ("ASIA", 16, "an AWS key"),
    ("pypi-", 50, "a PyPI token"),
    ("dop_v1_", 40, "a DigitalOcean token"),
    ("hooks.slack.com/services/", 40, "a Slack webhook"),
    ("AGE-SECRET-KEY-", 50, "a private key"),
    (PGP_KEY, 60, "a private key"),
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
    ("ya29.", 40, "a Google token"),
    ("GOCSPX-", 24, "a Google key"),
    ("SG.", 22, "a SendGrid key"),
    ("whsec_", 32, "a Stripe key"),
    ("shpat_", 32, "a Shopify token"),
    ("discord.com/api/webhooks/", 60, "a Discord webhook"),
    (PUTTY_KEY, 60, "a private key"),
    (PRIVATE_KEY, 60, "a private key"),
];
const PRIVATE_KEY: &str = "PRIVATE KEY-----";
const PGP_KEY: &str = "PRIVATE KEY BLOCK-----";
const PUTTY_KEY: &str = "Private-Lines: ";

/// The formats in two groups, each with a searcher for its prefixes. A searcher stops at far fewer
/// false matches if all its words have four bytes or more, so the shorter prefixes get their own.
static GROUPS: LazyLock<[(Vec<Format>, Option<AhoCorasick>); 2]> = LazyLock::new(|| {
    let (short, long) = FORMATS.into_iter().partition(|(prefix, ..)| prefix.len() < 4);
    [short, long].map(|formats: Vec<Format>| {
        let finder = text::finder(formats.iter().map(|(prefix, ..)| prefix));
        (formats, finder)
    })
});

/// Finds the tokens in `source` that have a known prefix, in the order of their prefixes. Each span
/// excludes the prefix.
pub fn find(source: &str) -> Vec<Secret> {
    let prefixes = GROUPS.iter().flat_map(|(formats, finder)| {
        let found = finder.iter().flat_map(|finder| finder.find_iter(source));
        found.map(|found| (found, formats[found.pattern().as_usize()]))
    });
    let mut prefixes = Vec::from_iter(prefixes);
    prefixes.sort_by_key(|(found, _)| found.start());
    let secrets = prefixes.into_iter().filter_map(|(found, (prefix, shortest, description))| {
        if source[..found.start()].ends_with(|c: char| c.is_ascii_alphanumeric()) {
            return None;
        }
        let rest = &source[found.end()..text::floor_boundary(source, found.end() + 300)];
        let token = match prefix {
            // Take the first long word after the `BEGIN PRIVATE KEY` line (or its equivalent) as
            // the key. Other text may come first: header lines, or a line break written as `\n` in
            // JSON.
            PRIVATE_KEY | PGP_KEY | PUTTY_KEY => rest
                .split("-----")
                .next()?
                .split(|c| !is_token_char(c))
                .find(|word| word.len() >= shortest)?,
            _ => &rest[..text::run_end(rest, 0, is_token_char)],
        };
        let is_real = token.len() >= shortest && values::could_follow_a_prefix(token);
        is_real.then(|| Secret { span: text::span_of(source, token), description })
    });
    secrets.collect()
}

fn is_token_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_+/".contains(c)
}

/// Finds more text to mask around `secrets`, which must be sorted by position. This covers long
/// words on the same line, because a key ID often has its secret beside it. It also covers the
/// remaining lines of a private key.
pub fn other_parts(source: &str, secrets: &[Secret]) -> Vec<Range<usize>> {
    let (mut spans, mut searched_to) = (vec![], 0);
    for secret in secrets {
        if secret.span.start < searched_to {
            continue;
        }
        let line = text::line_at(source, secret.span.start);
        let is_private_key = secret.description == "a private key";
        let rest = &source[secret.span.start..];
        searched_to = match is_private_key {
            true => secret.span.start + rest.find("-----").unwrap_or(rest.len()),
            false => line.end,
        };
        let words = source[line.start..searched_to].split(|c| !is_token_char(c) && c != '=');
        for word in words.filter(|word| word.len() >= 12) {
            if is_private_key
                || word.bytes().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
            {
                spans.push(text::span_of(source, word));
            }
        }
    }
    spans
}
