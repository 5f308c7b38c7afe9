//! What this program is called in hints. On Linux, a plain `skill` may be procps' tool, which signals processes.

use std::path::Path;
use std::sync::OnceLock;

const SHORT: &str = "skill";
/// Every way of installing provides this name too, and no other program has it.
const LONG: &str = "skill-scaffold";
/// npx and uvx set these. They put the command on the `PATH` for one run only.
const RUNNER_VARIABLES: [&str; 2] = ["npm_execpath", "UV"];

static NAME: OnceLock<String> = OnceLock::new();

/// Takes the name from the way that this process was started.
pub fn detect_name() {
    let started = std::env::args_os().next().unwrap_or_default();
    let file = Path::new(&started).file_name().unwrap_or_default().to_string_lossy();
    let name = file.strip_suffix(".exe").or(file.strip_suffix(".EXE")).unwrap_or(&file);
    let is_word = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let is_borrowed = name == SHORT && RUNNER_VARIABLES.iter().any(|it| std::env::var_os(it).is_some());
    _ = NAME.set(if is_word && !is_borrowed { name } else { LONG }.to_owned());
}

pub fn name() -> &'static str {
    NAME.get().map_or(SHORT, String::as_str)
}

/// `text` with [`name`] in each command that is in backticks or is an indented example. Never give it a user's text.
pub fn hint(text: &str) -> String {
    ["`", "\n  "].iter().fold(text.to_owned(), |text, before| {
        text.replace(&format!("{before}{SHORT} "), &format!("{before}{} ", name()))
    })
}
