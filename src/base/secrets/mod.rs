//! Secret detection, shared by all the code that prints, checks, moves or packages users' files.
//!
//! A secret is recognised by its [prefix](formats), by the [label](labels) in front of it, or by
//! the [kind of file](files) that contains it.

mod files;
mod formats;
mod labels;
mod values;

use std::borrow::Cow;
use std::ops::Range;

pub use self::files::{KEY_BYTES, has_credentials_name};
use crate::base::text;

pub struct Secret {
    pub span: Range<usize>,
    /// The kind of secret, such as "a GitHub token". Messages print it after "this looks like".
    pub description: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    /// The value is labelled as a secret but does not look random, as in
    /// `DB_PASSWORD=hunter2hunter`. Such a value is masked in output, to be safe. It is not
    /// reported as a finding, because most such values are examples.
    Possible,
    Likely,
}

/// The minimum length in bytes of a secret with its label. Shorter text is not searched.
const SHORTEST: usize = 11;

/// Finds the likely secrets in `source`, sorted by position.
pub fn find(source: &str) -> Vec<Secret> {
    in_order(
        formats::find(source).into_iter().chain(labels::find(source, Certainty::Likely)).collect(),
    )
}

/// Like [`find`], but also finds the logins that are saved in a data file such as `config.json`.
/// `path` is relative to the skill's folder, and uses `/`.
pub fn find_in_file(path: &str, source: &str) -> Vec<Secret> {
    in_order(find(source).into_iter().chain(files::saved_logins(path, source)).collect())
}

/// Sorts `secrets` by position. Where two secrets overlap, keeps only the first.
fn in_order(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.span.end);
    secrets.dedup_by(|later, earlier| later.span.start < earlier.span.end);
    secrets
}

/// Whether the file's purpose is to store credentials, as with `.env`. `path` is relative to the
/// skill's folder, and uses `/`.
pub fn is_credentials_file(path: &str, bytes: &[u8]) -> bool {
    has_credentials_name(path) && !files::is_script_or_blank(bytes)
        || files::is_bare_key(path, bytes)
}

/// Whether the file is a credentials file, or contains a secret. `path` is relative to the skill's
/// folder, and uses `/`.
pub fn is_in_file(path: &str, bytes: &[u8]) -> bool {
    let source = || {
        text::decode(bytes)
            .map_or_else(|| String::from_utf8_lossy(bytes).into_owned(), |(text, _)| text)
    };
    is_credentials_file(path, bytes) || !find_in_file(path, &source()).is_empty()
}

/// Returns `source` with each possible secret replaced by `*` characters. The length stays the
/// same, so byte offsets remain valid. All text from users' files is masked before it is printed.
pub fn masked(source: &str) -> Cow<'_, str> {
    masked_in_file("", source)
}

/// Like [`masked`], for text from the file at `path`. Also masks the logins saved in a data file.
pub fn masked_in_file<'a>(path: &str, source: &'a str) -> Cow<'a, str> {
    masked_part(path, source, 0..source.len())
}

/// Like [`masked_in_file`], but returns only `part` of `source`. The text around the part shows
/// whether the part continues a secret from an earlier line.
pub fn masked_part<'a>(path: &str, source: &'a str, part: Range<usize>) -> Cow<'a, str> {
    if source.len() < SHORTEST {
        return source[part].into();
    }
    let formatted = formats::find(source);
    let mut spans = formats::other_parts(source, &formatted);
    // A label is on the same line as its secret.
    let first_line = text::line_at(source, part.start).start;
    let labelled =
        labels::find(&source[first_line..text::next_line(source, part.end)], Certainty::Possible);
    spans.extend(
        labelled.iter().map(|secret| first_line + secret.span.start..first_line + secret.span.end),
    );
    spans.extend(
        formatted.into_iter().chain(files::saved_logins(path, source)).map(|secret| secret.span),
    );
    spans.extend(labels::in_settings_env(source));
    if spans.is_empty() {
        return source[part].into();
    }
    let mut masked = source.as_bytes().to_vec();
    spans.into_iter().for_each(|span| masked[span].fill(b'*'));
    String::from_utf8_lossy(&masked[part]).into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANDOM: &str = "9fK2mQ7xLp4Zr8Tn1Vb6Yc3Wd5Hs0JgAe2Ru";

    #[test]
    fn a_prefix_inside_a_private_key_does_not_uncover_the_rest_of_the_key() {
        let line = RANDOM.repeat(2);
        let key =
            format!("-----BEGIN PRIVATE KEY-----\nSG.{line}\n{line}\n-----END PRIVATE KEY-----");
        assert!(!masked(&key).contains(&RANDOM[..6]));
    }

    #[test]
    fn whatever_is_found_is_masked() {
        for text in [
            "sk-%",
            "key=hf_%",
            "-----BEGIN PRIVATE KEY-----\\n%%",
            "AKIA% and %",
            "API_TOKEN=%",
            "export OPENAI_KEY='%'",
            "-H 'Authorization: Bearer %'",
            "-H 'Cookie: theme=dark; session=%'",
            "postgres://admin:%@db",
            "密码：%",
            "**Password:** `%`",
            "API key: %",
            "Authorization: token %",
            "https://a.test/v1?key=%",
            "SECRET_KEY_BASE=/%",
            r#"os.getenv("API_KEY", "%")"#,
        ] {
            let text = text.replace('%', RANDOM);
            assert_eq!(find(&text).len(), 1, "{text}");
            assert!(
                masked(&text).len() == text.len() && !masked(&text).contains(&RANDOM[..6]),
                "{text}"
            );
        }
    }

    #[test]
    fn a_short_password_counts_if_it_is_random() {
        for password in ["Xq7vLm2pRw9z", "k3J9x!Qp2m", "9f2c4e81ab07"] {
            assert_eq!(
                find(&format!("psql postgres://app:{password}@db/app")).len(),
                1,
                "{password}"
            );
        }
        for sample in [
            "password123",
            "P@ssw0rd2024",
            "MyAppLogin2024",
            "S3cr3tV4lu3",
            "${DB_PASS}",
            "<password>",
        ] {
            assert!(
                find(&format!("password: '{sample}' x://app:{sample}@db")).is_empty(),
                "{sample}"
            );
        }
    }

    #[test]
    fn saved_logins_are_found_in_data_files() {
        for (path, content) in [
            ("config.json", r#"{"user": "me", "password": "plum7tree"}"#),
            ("db.yaml", "db:\r\n  db_password: Summer2024! # live\r\n"),
            ("latest.json", r#"{"dbPassword": "bluegiraffemountain"}"#),
            ("auth.json", r#"{"token": "%"}"#),
            ("state.json", r#"{"cookies": [{"name": "sid", "value": "%", "domain": "a.test"}]}"#),
            ("jar", "# Netscape HTTP Cookie File\na.test\tTRUE\t/\tTRUE\t0\tsid\tplum7tree\n"),
        ] {
            let content = content.replace('%', RANDOM);
            assert_eq!(find_in_file(path, &content).len(), 1, "{path}");
            assert!(masked_in_file(path, &content).contains("*********"), "{path}");
        }
        for (path, content) in [
            ("examples/config.json", r#"{"password": "plum7tree"}"#),
            ("guide.md", r#"{"password": "plum7tree"}"#),
            ("locales/es.json", r#"{"password": "Contraseña", "new_password": "Clave Nueva"}"#),
            (
                "config.yaml",
                "password: ${DB_PASSWORD}\nold_password: !env OLD\nPOSTGRES_PASSWORD: postgres\n",
            ),
            ("page.json", r#"{"next_token": "%"}"#),
        ] {
            assert!(find_in_file(path, &content.replace('%', RANDOM)).is_empty(), "{path}");
        }
    }

    #[test]
    fn credentials_files_are_told_from_their_namesakes() {
        let content = RANDOM.as_bytes();
        for path in [
            ".env",
            "a/.env.prod",
            "token.json",
            ".aws/config",
            "credentials/prod.json",
            "master.key",
            "token.txt",
        ] {
            assert!(is_credentials_file(path, content), "{path}");
        }
        for path in [
            ".env.example",
            "scripts/credentials/load.py",
            "secrets/README.md",
            "tokens.json",
            ".environment",
        ] {
            assert!(!is_credentials_file(path, b"import os\n"), "{path}");
        }
        assert!(!is_credentials_file(".env", b"# Fill in\nA=\nB=<your key>\n"));
        assert!(!is_credentials_file("scripts/credentials", b"#!/bin/sh\npass show api\n"));
        assert!(!is_credentials_file(
            "deck.key",
            b"PK\x03\x04\x14\0\0\0\xff\xfe\0\0Index/Document.iwa"
        ));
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
        assert_eq!(find(&text.replace('%', RANDOM)).len(), 0);
    }
}
