//! Interactive questions. Call these functions only if
//! [`Shell::is_interactive`](super::Shell::is_interactive) returns true.

use std::io;

use dialoguer::console::Term;
use dialoguer::{Confirm, Editor, MultiSelect, Select};
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};

use super::diagnostic::wrap;
use super::printable;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};

/// The user types this at the end of an answer to continue the answer in their text editor.
pub const TO_EDITOR: &str = ":e";

/// When the user changes an answer that has more characters than this, the text editor opens.
const LONG_ANSWER: usize = 240;

/// Asks `question` until `check` accepts the answer. The input is prefilled with `typed`. After a
/// rejected answer, the input is prefilled with that answer so the user can correct it.
pub fn text(
    question: &str,
    typed: &str,
    check: impl Fn(&str) -> Result<(), String>,
) -> Result<String> {
    let (question, mut answer) =
        (printable(&format!("{question}: ")).to_string(), typed.to_owned());
    let terminal = Term::stderr();
    let complain = |reason: &str| {
        let (lead, columns) = ("error: ", terminal.size().1.into());
        terminal.write_line(&format!("{lead}{}", wrap(reason, lead.len(), lead.len(), columns)))
    };
    let mut opens_editor = typed.contains('\n') || typed.chars().count() > LONG_ANSWER;
    ask(|| {
        loop {
            if !opens_editor {
                answer = read_line(&question, &answer)?.trim().to_owned();
                let start = before_editor_mark(&answer).map(str::to_owned);
                opens_editor = start.is_some();
                answer = start.unwrap_or(answer);
            }
            if std::mem::take(&mut opens_editor) {
                match Editor::default().extension(".md").require_save(false).edit(&answer) {
                    Ok(edited) => {
                        answer = edited
                            .unwrap_or(answer)
                            .replace("\r\n", "\n")
                            .trim_start_matches('\u{feff}')
                            .trim()
                            .to_owned()
                    }
                    Err(dialoguer::Error::IO(error)) => {
                        complain(&format!(
                            "could not run the editor set in VISUAL or EDITOR: {error}"
                        ))?;
                        continue;
                    }
                }
            }
            match check(&answer) {
                Ok(()) => return Ok(answer),
                Err(reason) => complain(&reason)?,
            }
        }
    })
}

/// If `answer` ends with the word [`TO_EDITOR`], returns the text before that word. Also accepts
/// the full-width colon that a Chinese keyboard types.
fn before_editor_mark(answer: &str) -> Option<&str> {
    let start = answer.strip_suffix(TO_EDITOR).or_else(|| answer.strip_suffix("：e"))?;
    (!start.ends_with(|c: char| c.is_ascii_graphic())).then(|| start.trim_end())
}

/// Reads one line with rustyline. Dialoguer's `Input` is not used because it draws wide characters
/// wrongly during edits, and repeats the first row of an answer that wraps.
fn read_line(question: &str, typed: &str) -> io::Result<String> {
    let config = Config::builder().behavior(Behavior::PreferTerm).build();
    let line = DefaultEditor::with_config(config)
        .and_then(|mut editor| editor.readline_with_initial(question, (typed, "")));
    line.map_err(|error| match error {
        ReadlineError::Eof | ReadlineError::Interrupted => io::ErrorKind::Interrupted.into(),
        other => io::Error::other(other),
    })
}

/// Shows a menu, and returns the index of the chosen item.
pub fn select(question: &str, items: &[impl AsRef<str>], default: usize) -> Result<usize> {
    let items = items.iter().map(|item| printable(item.as_ref()));
    ask(|| {
        Select::new().with_prompt(printable(question)).items(items).default(default).interact_opt()
    })?
    .ok_or(Error::Interrupted)
}

/// Shows a list of checkboxes, and returns the indexes of the ticked items.
pub fn select_many(question: &str, items: &[(impl AsRef<str>, bool)]) -> Result<Vec<usize>> {
    let items = items.iter().map(|(item, is_ticked)| (printable(item.as_ref()), *is_ticked));
    ask(|| {
        MultiSelect::new()
            .with_prompt(printable(question))
            .items_checked(items)
            .report(false)
            .interact_opt()
    })?
    .ok_or(Error::Interrupted)
}

pub fn confirm(question: &str, default: bool) -> Result<bool> {
    ask(|| Confirm::new().with_prompt(printable(question)).default(default).interact())
}

fn ask<T>(interact: impl FnOnce() -> dialoguer::Result<T>) -> Result<T> {
    super::handle_interrupts();
    super::progress::aside(interact).map_err(|dialoguer::Error::IO(error)| {
        restore_terminal();
        match error.kind() {
            io::ErrorKind::Interrupted | io::ErrorKind::UnexpectedEof => Error::Interrupted,
            _ => Error::failed(Diagnostic::error(format!("could not read the answer: {error}"))),
        }
    })
}

/// Shows the cursor again. Dialoguer's menus hide the cursor, and leave it hidden after Ctrl-C.
pub(super) fn restore_terminal() {
    let terminal = Term::stderr();
    if terminal.is_term() {
        _ = terminal.show_cursor();
        _ = terminal.write_line("");
    }
}
