//! What this program is called in hints. On Linux, a plain `skill` may be procps' tool, which signals processes.

use std::path::Path;
use std::sync::OnceLock;

use super::platform;

const SHORT: &str = "skill";
/// Every way of installing provides this name too, and no other program has it.
const LONG: &str = "skill-scaffold";
/// npx and uvx set these. They put the command on the `PATH` for one run only.
const RUNNER_VARIABLES: [&str; 2] = ["npm_execpath", "UV"];

static NAME: OnceLock<String> = OnceLock::new();

/// Takes the name from the way that this process was started. `is_read` says that a person or a model reads the hints,
/// and may paste one. Scripts get the plain name, wherever they keep the program.
pub fn detect_name(is_read: bool) {
    let started = std::env::args_os().next().unwrap_or_default();
    let (started, typed) = (Path::new(&started), started.to_string_lossy());
    let file = started.file_name().unwrap_or_default().to_string_lossy();
    let name = file.strip_suffix(".exe").or(file.strip_suffix(".EXE")).unwrap_or(&file);
    let is_word = |text: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))
    };
    let name = match name {
        SHORT if RUNNER_VARIABLES.iter().any(|it| std::env::var_os(it).is_some()) => LONG,
        SHORT if cfg!(unix) && is_read && typed != SHORT && !is_first_on_path(started) => &typed,
        other => other,
    };
    _ = NAME.set(if is_word(name) { name } else { LONG }.to_owned());
}

/// Whether a shell that is given the short name starts `program`.
fn is_first_on_path(program: &Path) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let first = std::env::split_paths(&path)
        .find_map(|folder| platform::canonicalize(&folder.join(SHORT)).ok());
    first.is_some() && first == platform::canonicalize(program).ok()
}

pub fn name() -> &'static str {
    NAME.get().map_or(SHORT, String::as_str)
}

/// [`name`] without a folder.
pub fn bare_name() -> &'static str {
    name().rsplit('/').next().unwrap_or(SHORT)
}

/// `text` with [`name`] in each command that is in backticks or is an indented example. Never give it a user's text.
pub fn hint(text: &str) -> String {
    ["`", "\n  "].iter().fold(text.to_owned(), |text, before| {
        text.replace(&format!("{before}{SHORT} "), &format!("{before}{} ", name()))
    })
}
