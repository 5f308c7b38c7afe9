//! `skill check --hook`: reads the input of a Claude Code `PostToolUse` hook from stdin, and prints
//! the lint findings for the model to read.

use std::io::{IsTerminal, Read};
use std::path::PathBuf;

use serde_json::Value;

use super::ExitStatus;
use super::session::Session;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::check;
use crate::check::CheckOptions;
use crate::ui::findings;

/// Runs the hook. Exits with 0 even if there are findings, because Claude Code reads a hook's JSON
/// reply only after status 0. A failure exits with 1, which Claude Code shows to the user. Status 2
/// is avoided, because Claude Code would report it to the model as a problem with the edit.
pub fn run(session: &Session, options: CheckOptions) -> Result<ExitStatus> {
    answer(session, options).map(|()| ExitStatus::Done).map_err(|error| match error {
        Error::Failed(diagnostic) => Error::Refused(diagnostic),
        other => other,
    })
}

fn answer(Session { workspace, shell, .. }: &Session, options: CheckOptions) -> Result<()> {
    let Some(file) = edited_file()? else { return Ok(()) };
    if let Some(report) = check::after_edit(workspace, &file, options)? {
        findings::print_for_hook(shell, &report);
    }
    Ok(())
}

/// Reads the edited file's path from the hook's JSON on stdin. Returns `None` if the tool call has
/// no `file_path`.
fn edited_file() -> Result<Option<PathBuf>> {
    let refusal = |cause: String| {
        let diagnostic =
            Diagnostic::error("`--hook` needs the JSON of a PostToolUse hook on stdin").note(cause);
        Error::refused(diagnostic.help("to check by hand, leave out `--hook`"))
    };
    let (mut stdin, mut text) = (std::io::stdin(), String::new());
    if !stdin.is_terminal() {
        stdin.read_to_string(&mut text).map_err(|cause| refusal(cause.to_string()))?;
    }
    let input: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|cause| refusal(cause.to_string()))?;
    let folder = PathBuf::from(input["cwd"].as_str().unwrap_or_default());
    Ok(input["tool_input"]["file_path"].as_str().map(|file| folder.join(file)))
}
