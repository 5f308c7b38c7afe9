//! Questions. Ask only where [`Shell::is_interactive`](super::Shell::is_interactive) holds.

use std::io;

use dialoguer::console::Term;
use dialoguer::{Confirm, MultiSelect, Select};

use super::printable;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};

/// Asks until `check` accepts the answer. An empty answer gives `default`, or else is checked like any other.
pub fn text(question: &str, default: Option<&str>, check: impl Fn(&str) -> Result<(), String>) -> Result<String> {
    // Dialoguer's `Input` misdraws edits to wide characters, and repeats the first row of an answer that wraps.
    let terminal = Term::stderr();
    let offer = default.map(|default| format!(" [{default}]")).unwrap_or_default();
    ask(|| {
        loop {
            terminal.write_str(&printable(&format!("{question}{offer}: ")))?;
            let mut line = String::new();
            if io::stdin().read_line(&mut line)? == 0 {
                return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
            }
            let answer = default.filter(|_| line.trim().is_empty()).unwrap_or(line.trim());
            match check(answer) {
                Ok(()) => return Ok(answer.to_owned()),
                Err(reason) => terminal.write_line(&format!("error: {}", printable(&reason)))?,
            }
        }
    })
}

/// The position of the chosen item.
pub fn select(question: &str, items: &[impl AsRef<str>], default: usize) -> Result<usize> {
    let items = items.iter().map(|item| printable(item.as_ref()));
    ask(|| Select::new().with_prompt(printable(question)).items(items).default(default).interact())
}

/// The positions of the ticked items.
pub fn select_many(question: &str, items: &[(impl AsRef<str>, bool)]) -> Result<Vec<usize>> {
    let items = items.iter().map(|(item, is_ticked)| (printable(item.as_ref()), *is_ticked));
    ask(|| MultiSelect::new().with_prompt(printable(question)).items_checked(items).interact())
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
