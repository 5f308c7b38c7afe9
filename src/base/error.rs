//! The errors that stop a command early. The kind of error decides the exit status.

use std::io;
use std::path::Path;

use crate::base::diagnostic::Diagnostic;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The outcome of a command that finished without an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Done,
    /// The command reported something that needs the user's attention, such as a lint error. Exit
    /// status 1.
    NeedsUser,
}

#[derive(Debug)]
pub enum Error {
    /// The command cannot go on until the user fixes or decides something. Exit status 1.
    Refused(Box<Diagnostic>),
    /// The command line was wrong, or an operation failed. Exit status 2.
    Failed(Box<Diagnostic>),
    /// Another `skill` process changed files while this process was working out its own changes, so
    /// those changes may be out of date. Nothing was written, and the command restarts.
    Overtaken,
    /// The user pressed Ctrl-C. Exit status 130.
    Interrupted,
}

impl Error {
    pub fn refused(diagnostic: Diagnostic) -> Self {
        Self::Refused(Box::new(diagnostic))
    }

    pub fn failed(diagnostic: Diagnostic) -> Self {
        Self::Failed(Box::new(diagnostic))
    }

    /// Creates an error about wrong command-line usage (exit status 2).
    pub fn usage(message: impl Into<String>) -> Self {
        Self::failed(Diagnostic::error(message))
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        if let Self::Refused(diagnostic) | Self::Failed(diagnostic) = &mut self {
            diagnostic.helps.push(help.into());
        }
        self
    }

    /// Adds a `note:` line to the error message.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        if let Self::Refused(diagnostic) | Self::Failed(diagnostic) = &mut self {
            diagnostic.notes.push(note.into());
        }
        self
    }
}

pub trait IoContext<T> {
    /// Turns an I/O error into the message "could not {action}: {cause}", shown with `path`.
    fn could_not(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn could_not(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            Error::failed(Diagnostic::error(format!("could not {action}: {cause}")).file(path))
        })
    }
}
