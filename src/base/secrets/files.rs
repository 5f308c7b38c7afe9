//! Detects credentials files, such as `.env`, by their names or by the logins saved in them.

use std::sync::LazyLock;

use regex::Regex;

use super::{Secret, values};
use crate::base::text;

const FILE_NAMES: &str = ".envrc .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .s3cfg .vault-token \
    kubeconfig credentials id_rsa id_dsa id_ecdsa id_ed25519 secring.gpg .dev.vars .my.cnf .bash_history .zsh_history \
    terraform.tfstate terraform.tfstate.backup terraform.tfvars token.json token.pickle cookies.txt cookies.json \
    cookies.sqlite settings.local.json claude.local.md";
/// Every file inside a folder with one of these names is treated as a credentials file.
const FOLDER_NAMES: [&str; 4] = [".ssh", ".aws", ".gnupg", ".kube"];
/// A data file (JSON, YAML and so on) is a credentials file if the file or one of its folders has
/// one of these names. Source code and documents with these names are not.
const TOPICS: [&str; 2] = ["credentials", "secrets"];
const ENDINGS: [&str; 8] = ["env", "p12", "pfx", "jks", "keystore", "ppk", "kdbx", "cookies"];
const DATA_ENDINGS: [&str; 8] =
    ["json", "jsonc", "yaml", "yml", "toml", "ini", "cfg", "properties"];
/// A file with one of these words in its path contains sample data, and not real logins.
const SAMPLE_WORDS: [&str; 8] =
    ["example", "sample", "template", "fixture", "test", "schema", "openapi", "compose"];

/// The maximum size of a file that contains nothing but one key.
pub const KEY_BYTES: usize = 8192;

/// Whether `path` is named like a credentials file, such as `.env` or `.ssh/id_rsa`. `path` is
/// relative to the skill's folder, and uses `/`.
pub fn has_credentials_name(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", &path));
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_sample =
        ["example", "sample", "template", ".dist"].iter().any(|word| name.contains(word));
    let is_environment =
        name.strip_prefix(".env").is_some_and(|stage| stage.starts_with(['.', '-', '_']));
    let is_about_credentials = folders.split('/').chain([stem]).any(|part| TOPICS.contains(&part));
    let is_credentials = FILE_NAMES.split_whitespace().any(|known| known == name)
        || folders.split('/').any(|folder| FOLDER_NAMES.contains(&folder))
        || ENDINGS.contains(&ending)
        || is_environment
        || path.ends_with(".docker/config.json")
        || DATA_ENDINGS.contains(&ending)
            && (is_about_credentials || name.starts_with("client_secret"));
    is_credentials && !is_sample
}

/// Whether the file's whole content is one secret key, with no header or label. Examples are one
/// random word in `token.txt`, and a few raw bytes in `master.key`. Keynote presentations also end
/// in `.key`, but they are zip files, so content with the zip signature `PK` is excluded.
pub fn is_bare_key(path: &str, bytes: &[u8]) -> bool {
    let (path, content) = (path.to_ascii_lowercase(), bytes.trim_ascii());
    if !(16..=KEY_BYTES).contains(&content.len()) || content.starts_with(b"PK") {
        return false;
    }
    match text::decode(content) {
        None => path.ends_with(".key"),
        Some((word, _)) if word.contains(char::is_whitespace) => false,
        Some((word, _)) => {
            let has_telling_name = ["key", "token", "secret", "password", "credential"]
                .iter()
                .any(|hint| path.contains(hint));
            path.ends_with(".key") || has_telling_name && values::is_random_token(&word)
        }
    }
}

/// Whether a file that is named like a credentials file is harmless. It is harmless if it is a
/// script, or a list of variables whose values are all empty or placeholders.
pub fn is_script_or_blank(bytes: &[u8]) -> bool {
    let Some((source, _)) = text::decode(bytes).filter(|(source, _)| !source.trim().is_empty())
    else {
        return false;
    };
    let is_blank = |line: &str| {
        let value = line.split_once('=').map(|(_, value)| value.trim_matches(['"', '\'', ' ']));
        line.is_empty()
            || line.starts_with('#')
            || value.is_some_and(|value| value.is_empty() || values::is_placeholder(value))
    };
    source.starts_with("#!") || source.lines().map(str::trim).all(is_blank)
}

/// Finds the passwords, tokens and cookies that are saved in the data file at `path`. A password is
/// reported here even if it does not look random, because people choose their own passwords.
pub fn saved_logins(path: &str, source: &str) -> Vec<Secret> {
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        let key = r#"((?i-u:passw(?:or)?d|(?:^|[\s"'])(?:token|value)))["']?[ \t]*[:=][ \t]*"#;
        Regex::new(&format!(
            r#"(?m){key}(?:"([^"\r\n]+)"|'([^'\r\n]+)'|([^\s"',}}]+)(?:[ \t]+#.*)?[ \t\r]*$)"#
        ))
        .expect("the pattern is valid")
    });
    let lower_path = path.to_ascii_lowercase();
    if source.starts_with("# Netscape HTTP Cookie File") {
        let values = source.lines().filter_map(|line| line.split('\t').nth(6));
        return values.map(|value| likely(source, value, "a session cookie")).collect();
    }
    let is_sample_word = |word: &str| SAMPLE_WORDS.contains(&word.trim_end_matches('s'));
    let is_data =
        lower_path.rsplit_once('.').is_some_and(|(_, ending)| DATA_ENDINGS.contains(&ending));
    if !is_data || lower_path.split(|c: char| !c.is_alphabetic()).any(is_sample_word) {
        return vec![];
    }
    // Cookies that are exported from a browser have both a `domain` and a `value` key.
    let has_cookies = source.contains("\"domain\"") && source.contains("\"value\"");
    let mut secrets = vec![];
    for entry in ENTRY.captures_iter(source) {
        let Some(value) = entry.iter().skip(2).flatten().next().map(|group| group.as_str()) else {
            continue;
        };
        let description =
            match entry[1].to_ascii_lowercase().trim_start_matches(|c: char| !c.is_alphabetic()) {
                _ if values::is_placeholder(value) => continue,
                "value" if has_cookies && values::is_random_token(value) => "a session cookie",
                "token" if values::is_random_token(value) => "a saved token",
                "password" | "passwd" if is_chosen_password(value) => "a saved password",
                _ => continue,
            };
        secrets.push(likely(source, value, description));
    }
    secrets
}

fn likely(source: &str, value: &str, description: &'static str) -> Secret {
    Secret { span: text::span_of(source, value), description }
}

/// Whether the `value` of a `password` key looks like a real password. An ordinary word does not
/// count, because it is more likely a type name, a translated label or a default such as
/// `postgres`. Nor does a name in capitals, which is probably an environment variable.
fn is_chosen_password(value: &str) -> bool {
    let is_word = value.contains(' ')
        || value.chars().count() < 16
            && value.chars().skip(1).all(|c| c.is_lowercase() || !c.is_ascii());
    let is_variable = value.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let is_reference = value.starts_with(['!', '&', '=', '@']) || value.contains([':', '{', '(']);
    value.len() >= 5 && !is_word && !is_variable && !is_reference && !values::is_sample(value)
}
