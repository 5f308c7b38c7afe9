//! The only module that prints or asks questions. Status lines go to stderr, and data to stdout.

mod diagnostic;
pub mod diff;
pub mod extract;
pub mod findings;
pub mod holds;
pub mod listing;
pub mod migration;
pub mod new;
pub mod package;
pub mod progress;
pub mod prompt;
pub mod pull_request;
pub mod remove;
pub mod share;
mod shell;
pub mod show;
pub mod templates;
pub mod test;
pub mod undo;
pub mod upgrade;

use std::borrow::Cow;
use std::fmt::Write;

pub use shell::{Shell, Verbosity};

use crate::base::{secrets, text};

/// The value of `--format`, for commands that print either text or JSON.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
}

/// Whether a report describes changes that were made ("Moved") or a dry run's plan ("Move").
#[derive(Clone, Copy, PartialEq)]
pub enum Tense {
    Done,
    Planned,
}

impl Tense {
    pub fn verb<'a>(self, done: &'a str, planned: &'a str) -> &'a str {
        if self == Self::Done { done } else { planned }
    }
}

/// Whether `c` is unsafe to print: a control character that a terminal would interpret, or an
/// invisible character that can hide or reorder text.
fn is_unsafe(c: char) -> bool {
    c.is_control() && c != '\t' || text::is_invisible(c)
}

/// Makes `text` safe to print as one line: masks secrets, and escapes control characters and
/// invisible characters.
pub fn printable(text: &str) -> Cow<'_, str> {
    let text = secrets::masked(text);
    if text.contains(is_unsafe) { spelt_out(&text).into() } else { text }
}

fn spelt_out(text: &str) -> String {
    let spell = |mut shown: String, c: char| {
        _ = if is_unsafe(c) {
            write!(shown, "{}", c.escape_default())
        } else {
            shown.write_char(c)
        };
        shown
    };
    text.chars().fold(String::new(), spell)
}

/// Installs the Ctrl-C handler. If files are being written, Ctrl-C rolls the changes back. If
/// Claude Code is running, Ctrl-C stops it. Otherwise Ctrl-C restores the cursor and exits.
pub fn handle_interrupts() {
    // Ignore the error: `set_handler` fails only if the handler is already installed.
    _ = ctrlc::set_handler(|| {
        if !crate::apply::interrupt() && !crate::client::interrupt() {
            progress::stop();
            prompt::restore_terminal();
            std::process::exit(130);
        }
    });
}
