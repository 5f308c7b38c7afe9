//! `skill check --hook`: Claude Code's `PostToolUse` input in, and the findings for the model out.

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

/// Findings end in status 0, since the client reads the answer only then. A failure ends in 1, which it shows to the
/// user: with 2 it would blame the model's edit.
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

/// `None` if the tool that ran names no file.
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
