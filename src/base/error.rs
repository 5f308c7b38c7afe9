//! Why a command stopped early, which decides its exit status.

use std::io;
use std::path::Path;

use crate::base::diagnostic::Diagnostic;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a command that ran to its end went.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Done,
    /// Something was held or found, and the user has been told. Exit status 1.
    NeedsUser,
}

#[derive(Debug)]
pub enum Error {
    /// Something needs the user. Exit status 1.
    Refused(Box<Diagnostic>),
    /// Wrong usage, or a failure. Exit status 2.
    Failed(Box<Diagnostic>),
    /// Another run changed things while this one was planning. Nothing was written, and it starts again.
    Overtaken,
    /// Ctrl-C. Exit status 130.
    Interrupted,
}

impl Error {
    pub fn refused(diagnostic: Diagnostic) -> Self {
        Self::Refused(Box::new(diagnostic))
    }

    pub fn failed(diagnostic: Diagnostic) -> Self {
        Self::Failed(Box::new(diagnostic))
    }

    /// Wrong usage that a sentence explains.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::failed(Diagnostic::error(message))
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        if let Self::Refused(diagnostic) | Self::Failed(diagnostic) = &mut self {
            diagnostic.helps.push(help.into());
        }
        self
    }

    /// Adds a `note:` line to what the user is told.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        if let Self::Refused(diagnostic) | Self::Failed(diagnostic) = &mut self {
            diagnostic.notes.push(note.into());
        }
        self
    }
}

pub trait IoContext<T> {
    /// Turns an I/O error into "could not {action}: {cause}", pointing at `path`.
    fn could_not(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn could_not(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            Error::failed(Diagnostic::error(format!("could not {action}: {cause}")).file(path))
        })
    }
}
