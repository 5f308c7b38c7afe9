//! Questions. Ask only where [`Shell::is_interactive`](super::Shell::is_interactive) holds.

use std::io;

use dialoguer::console::Term;
use dialoguer::{Confirm, Editor, MultiSelect, Select};
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};

use super::diagnostic::wrap;
use super::printable;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};

/// Ends an answer that goes on in the user's editor.
pub const TO_EDITOR: &str = ":e";

/// An earlier answer with more characters than this is changed in the editor.
const LONG_ANSWER: usize = 240;

/// Asks until `check` accepts the answer. The line starts as `typed`, and a refused answer stays there to be corrected.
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
                            "could not use the editor that VISUAL or EDITOR names: {error}"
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

/// The start of an answer whose last word is [`TO_EDITOR`]. A Chinese keyboard types the colon wide.
fn before_editor_mark(answer: &str) -> Option<&str> {
    let start = answer.strip_suffix(TO_EDITOR).or_else(|| answer.strip_suffix("：e"))?;
    (!start.ends_with(|c: char| c.is_ascii_graphic())).then(|| start.trim_end())
}

/// Dialoguer's `Input` misdraws edits to wide characters, and repeats the first row of an answer that wraps.
fn read_line(question: &str, typed: &str) -> io::Result<String> {
    let config = Config::builder().behavior(Behavior::PreferTerm).build();
    let line = DefaultEditor::with_config(config)
        .and_then(|mut it| it.readline_with_initial(question, (typed, "")));
    line.map_err(|error| match error {
        ReadlineError::Eof | ReadlineError::Interrupted => io::ErrorKind::Interrupted.into(),
        other => io::Error::other(other),
    })
}

/// The position of the chosen item.
pub fn select(question: &str, items: &[impl AsRef<str>], default: usize) -> Result<usize> {
    let items = items.iter().map(|item| printable(item.as_ref()));
    ask(|| {
        Select::new().with_prompt(printable(question)).items(items).default(default).interact_opt()
    })?
    .ok_or(Error::Interrupted)
}

/// The positions of the ticked items.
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

/// A list hides the cursor, and does not show it again when it is interrupted.
pub(super) fn restore_terminal() {
    let terminal = Term::stderr();
    if terminal.is_term() {
        _ = terminal.show_cursor();
        _ = terminal.write_line("");
    }
}
