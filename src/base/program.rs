//! The command name that hints tell the user to type. The name is not always `skill`, because on
//! Linux that may run the procps tool of the same name, which kills processes.

use std::path::Path;
use std::sync::OnceLock;

use super::platform;

const SHORT: &str = "skill";
/// The program's second name. Every installer provides this name, and no other program uses it.
const LONG: &str = "skill-scaffold";
/// Environment variables that show that npx or uvx started this program. Those tools put our
/// `skill` on the `PATH` only until it exits. If the user then typed `skill` from a hint, a
/// different program with that name could start.
const RUNNER_VARIABLES: [&str; 2] = ["npm_execpath", "UV"];

static NAME: OnceLock<String> = OnceLock::new();

/// Chooses the command name for hints, from the way that this process was started.
///
/// `is_read` is true if a person or a model reads the output, and may paste a hint into a shell. In
/// that case, if typing just `skill` would not start this program, hints use the path by which the
/// program was started, such as `./bin/skill`.
pub fn detect_name(is_read: bool) {
    let started = std::env::args_os().next().unwrap_or_default();
    let (started, typed) = (Path::new(&started), started.to_string_lossy());
    let file = started.file_name().unwrap_or_default().to_string_lossy();
    let name = file.strip_suffix(".exe").or(file.strip_suffix(".EXE")).unwrap_or(&file);
    let is_word = |text: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c))
    };
    let name = match name {
        SHORT if RUNNER_VARIABLES.iter().any(|variable| std::env::var_os(variable).is_some()) => {
            LONG
        }
        SHORT if cfg!(unix) && is_read && typed != SHORT && !is_first_on_path(started) => &typed,
        other => other,
    };
    _ = NAME.set(if is_word(name) { name } else { LONG }.to_owned());
}

/// Whether typing `skill` in a shell would start `program`, and not another file on the `PATH`.
fn is_first_on_path(program: &Path) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let first = std::env::split_paths(&path)
        .find_map(|folder| platform::canonicalize(&folder.join(SHORT)).ok());
    first.is_some() && first == platform::canonicalize(program).ok()
}

pub fn name() -> &'static str {
    NAME.get().map_or(SHORT, String::as_str)
}

/// Returns [`name`] without any folder: `./bin/skill` gives `skill`.
pub fn bare_name() -> &'static str {
    name().rsplit('/').next().unwrap_or(SHORT)
}

/// Rewrites each `skill …` command that `text` suggests, in backticks or on an indented line, to
/// use the name by which the user can start this program ([`name`]). Do not pass text from the
/// user's files, because it would be rewritten too.
pub fn hint(text: &str) -> String {
    ["`", "\n  "].iter().fold(text.to_owned(), |text, before| {
        text.replace(&format!("{before}{SHORT} "), &format!("{before}{} ", name()))
    })
}
