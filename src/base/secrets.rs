//! Keys, tokens and passwords in text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use foldhash::HashSet;
use regex::Regex;

use crate::base::text;

/// How each kind starts, and how many characters at least follow.
const KINDS: [(&str, usize, &str); 32] = [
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
    (ADDRESS, 12, "a password"),
];
const PRIVATE_KEY: &str = "PRIVATE KEY-----";
const PGP_KEY: &str = "PRIVATE KEY BLOCK-----";
const PUTTY_KEY: &str = "Private-Lines: ";
const ADDRESS: &str = "://";
/// No secret, with the words that mark it, has fewer bytes.
const SHORTEST: usize = 11;
const PLACEHOLDERS: [&str; 9] =
    ["example", "a1b2c3", "xxxx", "your", "1234567", "abcdef", "placeholder", "password", "secret"];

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
            // Headers may come first, and in JSON the line ends are escapes.
            PRIVATE_KEY | PGP_KEY | PUTTY_KEY => {
                let words = rest.split("-----").next()?.split(|c| !is_token(c));
                &rest[words.into_iter().find(|word| word.len() >= shortest)?.as_ptr() as usize
                    - rest.as_ptr() as usize..]
            }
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

/// Values that are secret by what they are called or where they stand, whatever they look like. Each form has one group.
static NAMED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let password = "(?:(?i-u:passw(?:or)?d|passphrase|[_-]pass|[_-]pwd)|密码)";
    let key = "(?i-u:(?:[_.-]|api|account|access|private|secret)key|token|secret|credentials?|[?&]sig(?:nature)?)";
    let name = format!("(?:{password}|{key}|密钥)");
    let equals = r#"\\?["']?\]?(?:: str(?:ing)?)?[ \t]*(?:=>|:=|[:=：])[ \t]*\\?"#;
    let value = "([!#-&*+./0-9=-Z^_a-z~-]{8,})";
    let forms = [
        format!(r#"{password}{equals}["']([^"'\r\n ),;][^"'\r\n]{{5,}})["']"#),
        format!(
            r#"(?:{name}{equals}|--(?:token|password|api-key|secret) |ENV [A-Z_]*{name} |Bearer |Basic )["']?{value}"#
        ),
        format!("{name}>{value}</"),
        format!(r#"(?: -u| --user) ["']?[0-9A-Za-z_.@-]+:{value}"#),
        format!(r#"(?:sshpass -p ?|mysql[ 0-9A-Za-z_.=-]{{0,80}} -p)["']?{value}"#),
        r#"Cookie: ([0-9A-Za-z_.-]+=[^"'\r\n]{8,})"#.into(),
        r#"://[0-9A-Za-z_.%-]*:([^ \t\r\n"'/@<{]{6,})@"#.into(),
        "://([0-9A-Za-z_]{20,})@".into(),
        r"(eyJ[0-9A-Za-z_-]{10,}\.eyJ[0-9A-Za-z_.-]{20,})".into(),
    ];
    Regex::new(&forms.join("|")).ok()
});

/// Spares most texts the pattern above, which takes a while to build.
static NAME_HINTS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let hints =
        "key|token|secret|pass|pwd|credential|bearer |basic |eyj|sig=|signature=| -u |--user |mysql|cookie: |@|密";
    AhoCorasick::builder().ascii_case_insensitive(true).build(hints.split('|')).ok()
});

fn named_values(source: &str) -> impl Iterator<Item = Range<usize>> {
    let pattern = NAME_HINTS.iter().filter(move |hints| hints.is_match(source)).flat_map(|_| NAMED.iter());
    let values =
        pattern.flat_map(move |it| it.captures_iter(source)).filter_map(|it| it.iter().skip(1).flatten().next());
    values.filter(move |it| is_literal(it.as_str(), &source[it.end()..])).map(|it| it.range())
}

/// Whether `source` is unfit to publish: it has a key of a known kind, or a long random value that is called a secret.
pub fn has_credential(source: &str) -> bool {
    // The sample that the manuals of JSON Web Tokens all copy.
    const SAMPLE_CLAIM: &str = ".eyJzdWIiOiIxMjM0NTY3ODkw";
    let is_key = |value: &str| {
        let is_mixed = |part: &str| {
            let pairs = part.as_bytes().windows(2);
            part.len() >= 20 && pairs.filter(|it| it[0].is_ascii_digit() != it[1].is_ascii_digit()).count() >= 4
        };
        // Without its signature, a JSON Web Token opens nothing.
        let last = value.splitn(3, '.').last().filter(|_| value.starts_with("eyJ")).unwrap_or(value);
        is_random(last) && last.split(['.', '_', ' ']).any(is_mixed) && !value.contains(SAMPLE_CLAIM)
    };
    // A plain `token` or `sig` is more often a cursor or a part of a public link, and a `cache_key` only names something.
    let is_vague = |before: &str| {
        let name = before.trim_end_matches(['"', '\'', '\\', ':', '=', ' ']);
        let name = name.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)).next();
        let owner = name.and_then(|it| it.strip_suffix("_key"));
        let guards = ["api", "access", "secret", "private", "account", "auth", "license", "signing", "encryption"];
        matches!(name, Some("token" | "sig" | "signature"))
            || owner.is_some_and(|it| !guards.iter().any(|word| it.contains(word)))
    };
    find(source).next().is_some()
        || named_values(source).any(|it| !is_vague(&source[..it.start]) && is_key(&source[it]))
}

/// `source` with stars for each secret. Offsets stay as they are. All text from users' files passes here on its way out.
pub fn masked(source: &str) -> Cow<'_, str> {
    if source.len() < SHORTEST {
        return source.into();
    }
    let mut spans = beside_known_kinds(source);
    spans.extend(environment_values(source));
    spans.extend(named_values(source));
    if spans.is_empty() {
        return source.into();
    }
    let mut masked = source.as_bytes().to_vec();
    spans.into_iter().for_each(|span| masked[span].fill(b'*'));
    String::from_utf8_lossy(&masked).into_owned().into()
}

/// Every long word on a line that has a secret, since a key often has its other half beside it.
fn beside_known_kinds(source: &str) -> Vec<Range<usize>> {
    let (mut spans, mut done) = (vec![], 0);
    for (span, what) in find(source) {
        let line = if span.start < done { continue } else { text::line_at(source, span.start) };
        // A private key goes on for many lines, and an excerpt may stop before its end.
        let rest = &source[span.start..];
        let end = (what == "a private key").then(|| rest.find("-----").unwrap_or(rest.len()));
        done = end.map_or(line.end, |end| span.start + end);
        let is_word = |c: char| c.is_ascii_alphanumeric() || "-_+/=".contains(c);
        for word in source[line.start..done].split(|c| !is_word(c)).filter(|word| word.len() >= 12) {
            let start = word.as_ptr() as usize - source.as_ptr() as usize;
            let is_plain = word.bytes().all(|byte| !byte.is_ascii_digit() && !byte.is_ascii_uppercase());
            spans.extend((end.is_some() || !is_plain).then_some(start..start + word.len()));
        }
    }
    spans
}

/// The longer values in the `env` of settings, which is where people keep keys of every kind.
fn environment_values(source: &str) -> Vec<Range<usize>> {
    let mut spans = vec![];
    for start in memchr::memmem::find_iter(source.as_bytes(), "\"env\"") {
        let mut at = text::run_end(source, start + "\"env\"".len(), |c| c == ':' || c.is_whitespace());
        let mut is_value = false;
        // Each turn passes the gap before a string, and the string.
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
            spans.extend((is_value && length >= 8 && !inside.starts_with('$')).then_some(open + 1..open + 1 + length));
            (at, is_value) = (text::run_end(source, open + length + 2, char::is_whitespace), !is_value);
        }
    }
    spans
}

/// Whether `value`, before `after`, is itself a secret, and not a variable, a call, a placeholder or a word of prose.
fn is_literal(value: &str, after: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_name = value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte));
    let is_word =
        is_name && (value[1..] == lower[1..] || value.contains(['_', '.'])) && !after.starts_with(['"', '\'']);
    !is_word
        && !value.starts_with(['$', '%', '*', '/', '.'])
        && !after.starts_with(['(', '['])
        && !["example", "xxxx", "your", "placeholder", "..."].iter().any(|it| lower.contains(it))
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
    fn values_are_masked_by_their_names() {
        for (text, expected) in [
            ("://:hunt3r@", "://:******@"),
            ("DB_PASSWORD=hunter2hunter", "DB_PASSWORD=*************"),
            (
                r#"{"env": {"A": "1", "PLACE": "秘密 words"}, "b": "shown words"}"#,
                r#"{"env": {"A": "1", "PLACE": "************"}, "b": "shown words"}"#,
            ),
            ("-H 'Authorization: Bearer a1b2c3d4e5'", "-H 'Authorization: Bearer **********'"),
        ] {
            assert_eq!(masked(text), expected);
        }
        let plain = "api_key = os.environ['K']\ntoken: $GITHUB_TOKEN\nBasic authentication\nsecret = read_secret()\nmax_tokens: 40960000";
        assert_eq!(masked(plain), plain);
    }

    #[test]
    fn values_are_masked_by_where_they_stand() {
        for text in [
            "curl -u admin:% x.io",
            "psql postgres://bob:%@db/x",
            "redis://:%@db",
            "git clone https://%%@host/a",
            "mysql -u root -p%",
            "sshpass -p % ssh a",
            "PASSPHRASE='a % b'",
            "x.io/a?sv=1&sig=%",
            "Server=a;AccountKey=%;",
            "-H 'Cookie: session=%'",
            "environ['API_TOKEN'] = '%'",
            "'secret' => '%'",
            "const token: string = '%'",
            "<password>%</password>",
            "ENV API_TOKEN %",
            "密码：%",
        ] {
            let shown = masked(&text.replace('%', "hunter2hunt")).into_owned();
            assert!(!shown.contains("hunter2"), "{shown}");
        }
        let cut_short = format!("-----BEGIN PRIVATE KEY-----\n{RANDOM}{RANDOM}\n{RANDOM}");
        assert!(!masked(&cut_short).contains(&RANDOM[..6]));
        let plain = "ssh://git@host:22/a https://u:$TOKEN@host https://<token>@host/path docker run -u 1000:1000 mysql -p shop\nread -p 'Password: ' typed; echo 'done'";
        assert_eq!(masked(plain), plain);
    }

    #[test]
    fn look_alikes_are_not() {
        let text = "task-% sk-your-key-goes-right-here-0000000000 https://host:8080/% x://user:password1234@db sk-Some-Long-Slug-Of-Many-Plain-Words-2";
        assert_eq!(find(&text.replace('%', RANDOM)).count(), 0);
    }
}
