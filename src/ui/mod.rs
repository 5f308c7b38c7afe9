//! The only code that prints or prompts. Status goes to stderr and data to stdout.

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

/// Whether a report tells of what was written, or of what would be.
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

/// Characters that a terminal would act on, or that hide or reorder text.
fn is_unsafe(c: char) -> bool {
    c.is_control() && c != '\t' || text::is_invisible(c)
}

/// One line of `text` that is safe to show: secrets are masked, and what a terminal would act on is spelt out.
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

/// Makes Ctrl-C roll back a running operation, and otherwise end the process with the cursor showing.
pub fn handle_interrupts() {
    // It fails only when it is already set.
    _ = ctrlc::set_handler(|| {
        if !crate::apply::interrupt() && !crate::client::interrupt() {
            progress::stop();
            prompt::restore_terminal();
            std::process::exit(130);
        }
    });
}
