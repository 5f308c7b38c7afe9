//! Detects secrets by the label in front of them, as in `API_TOKEN=…`, `Bearer …` and `://user:…@`.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;

use super::{Certainty, Secret, values};
use crate::base::text;

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Password,
    Token,
    Cookie,
}

const PASSWORD: &str = "(?:(?i-u:passw(?:or)?d|passphrase|[_-]pass|[_-]pwd)|密码)";
const TOKEN: &str = "(?:(?i-u:(?:[_.?&-]|api ?|account|access|private|secret)key|token|secret|credentials?\
                     |[?&]sig(?:nature)?)(?:_[0-9A-Z_]+)?|密钥)";
/// A regex for the text between a label and its value, such as `=`, `: ` or `=>`. It also matches
/// the `", ` in `getenv("API_KEY", "default")`.
const EQUALS: &str =
    r#"(?:\\?["'`]?\]?(?:\*\*)?(?:: str(?:ing)?)?[ \t]*(?:=>|:=|[:=：])(?:\*\*)?[ \t]*[\\`]?|", )"#;
const VALUE: &str = "([!#-&*+./0-9=-Z^_a-z~-]{8,})";

/// One regex that matches every form of labelled secret, and the kind of label that each of its
/// capture groups stands for.
static FORMS: LazyLock<(Regex, Vec<Label>)> = LazyLock::new(|| {
    let forms = [
        (Label::Password, format!(r#"{PASSWORD}{EQUALS}["']([^"'\r\n ),;][^"'\r\n]{{5,}})["']"#)),
        (
            Label::Password,
            format!(r#"(?:{PASSWORD}{EQUALS}|--password |ENV [A-Z_]*{PASSWORD} )["']?{VALUE}"#),
        ),
        (Label::Password, format!(r#"(?: -u| --user) ["']?[0-9A-Za-z_.@-]+:{VALUE}"#)),
        (
            Label::Password,
            format!(r#"(?:sshpass -p ?|mysql[ 0-9A-Za-z_.=-]{{0,80}} -p)["']?{VALUE}"#),
        ),
        (Label::Password, r#"://[0-9A-Za-z_.%-]*:([^ \t\r\n"'/@<{]{6,})@"#.into()),
        (Label::Token, format!(r#"(?:{TOKEN}{EQUALS}|ENV [A-Z_]*{TOKEN} )["']?{VALUE}"#)),
        (
            Label::Token,
            format!(r#"(?:--(?:token|api-key|secret) |Bearer |Basic |: token )["']?{VALUE}"#),
        ),
        (Label::Password, format!("{PASSWORD}>{VALUE}</")),
        (Label::Token, format!("{TOKEN}>{VALUE}</")),
        (Label::Token, "://([0-9A-Za-z_]{20,})@".into()),
        (Label::Token, r"(eyJ[0-9A-Za-z_-]{10,}\.eyJ[0-9A-Za-z_.-]{20,})".into()),
        (
            Label::Cookie,
            r#"(?:[Cc]ookie["']?[:=] ?|--cookie )["']?([0-9A-Za-z_.-]+=[^"'\r\n]{8,})"#.into(),
        ),
    ];
    let (labels, patterns): (Vec<Label>, Vec<String>) = forms.into_iter().unzip();
    (Regex::new(&patterns.join("|")).expect("the pattern is valid"), labels)
});

/// A quick filter: every match of [`FORMS`] contains one of these words. Most lines contain none of
/// them, so we can often avoid compiling that regex, which is slow.
static LABEL_WORDS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let words = "key|token|secret|pass|pwd|credential|bearer |basic |eyj|?sig|&sig| -u |--user |mysql|cookie|://|密";
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words.split('|')).ok()
});

/// Finds the labelled secrets in `source` whose certainty is `least` or higher.
pub fn find(source: &str, least: Certainty) -> Vec<Secret> {
    let (mut secrets, mut from) = (vec![], 0);
    // Search a lower-case copy, because a case-insensitive search is several times slower.
    let lower = source.to_ascii_lowercase();
    while let Some(word) = LABEL_WORDS.as_ref().and_then(|words| words.find(&lower[from..])) {
        let (start, end) = (from + word.start(), from + word.end());
        // Most URLs have no login, which would end in `@`. Search on for another label.
        if &source[start..end] == "://" && !has_login(&source[end..]) {
            from = end;
            continue;
        }
        let line = &source[text::line_at(source, start)];
        from = text::next_line(source, end);
        if least == Certainty::Likely && !values::has_random_word(line) {
            continue;
        }
        let (pattern, labels) = &*FORMS;
        for groups in pattern.captures_iter(line) {
            let value =
                groups.iter().skip(1).zip(labels).find_map(|(group, label)| Some((group?, *label)));
            let Some((value, label)) = value else { continue };
            let certainty =
                certainty(label, &line[..value.start()], value.as_str(), &line[value.end()..]);
            if certainty >= Some(least) {
                let span = text::span_of(source, value.as_str());
                secrets.push(Secret { span, description: label.description() });
            }
        }
    }
    secrets
}

/// Whether `url`, which is the text after a `://`, starts with a login such as `user:password@`.
fn has_login(url: &str) -> bool {
    url.bytes().find(|byte| b"@/\n".contains(byte)) == Some(b'@')
}

impl Label {
    fn description(self) -> &'static str {
        match self {
            Self::Password => "a password",
            Self::Token => "a key or a token",
            Self::Cookie => "a session cookie",
        }
    }
}

/// Rates how likely `value` is to be a real secret. Returns `None` if `value` is a variable name, a
/// function call, a placeholder or an ordinary word.
fn certainty(label: Label, before: &str, value: &str, after: &str) -> Option<Certainty> {
    let is_name = value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte));
    let is_word =
        is_name && (value.contains(['_', '.']) || !value[1..].contains(char::is_uppercase));
    let is_code = is_word && !after.starts_with(['"', '\'']) || after.starts_with(['(', '[']);
    if is_code || values::is_placeholder(value) {
        return None;
    }
    let is_likely = match label {
        Label::Password => values::is_random_password(value),
        Label::Token => values::is_random_token(value) && !is_labelled_as_identifier(before),
        Label::Cookie => value.split([';', '=', ' ']).any(values::is_random_token),
    };
    Some(if is_likely { Certainty::Likely } else { Certainty::Possible })
}

/// Whether the label at the end of `before` describes a harmless identifier, such as `cache_key` or
/// `page_token`. A label that is exactly `token` or `sig` counts as harmless too, because its value
/// is usually a pagination cursor or part of a public URL.
fn is_labelled_as_identifier(before: &str) -> bool {
    const IDENTIFIERS: &str = "cache public publickey publishable experiment site anon idempotency primary partition sort object \
                               page next cursor continuation sync file doc node folder parent issue websocket";
    const ENDINGS: [&str; 8] =
        ["_id", "_address", "_url", "_name", "_path", "_file", "_hash", "_arn"];
    let lead = before.trim_end_matches(['"', '\'', '`', '*', '\\', ':', '=', ',', ' ']);
    let name = &lead
        [text::run_start(lead, lead.len(), |c| c.is_ascii_alphanumeric() || "_-".contains(c))..];
    let lower = name.to_ascii_lowercase();
    let owner = lower.strip_suffix("key").or(lower.strip_suffix("token")).unwrap_or_default();
    ["token", "sig", "signature"].contains(&name) && !lead.ends_with(": token")
        || ENDINGS.iter().any(|ending| lower.ends_with(ending))
        || IDENTIFIERS.split(' ').any(|word| owner.trim_end_matches(['_', '-']).ends_with(word))
}

/// Finds the values of 8 or more bytes in the `"env"` object of a settings file, so that they can
/// be masked. The variables' names are not checked, because people store API keys there under any
/// name.
pub fn in_settings_env(source: &str) -> Vec<Range<usize>> {
    let mut spans = vec![];
    for start in memchr::memmem::find_iter(source.as_bytes(), "\"env\"") {
        let mut at =
            text::run_end(source, start + "\"env\"".len(), |c| c == ':' || c.is_whitespace());
        let mut is_value = false;
        // Each iteration reads one JSON string, alternating between a key and a value.
        while source[at..].starts_with(['{', ',', ':']) {
            let open = text::run_end(source, at + 1, char::is_whitespace);
            let Some(inside) = source[open..].strip_prefix('"') else { break };
            let mut is_escaped = false;
            let is_end = |c| {
                let was_escaped = is_escaped;
                is_escaped = c == '\\' && !was_escaped;
                !was_escaped && c == '"' || c == '\n'
            };
            let Some(length) = inside.find(is_end) else { break };
            spans.extend(
                (is_value && length >= 8 && !inside.starts_with('$'))
                    .then_some(open + 1..open + 1 + length),
            );
            (at, is_value) =
                (text::run_end(source, open + length + 2, char::is_whitespace), !is_value);
        }
    }
    spans
}
