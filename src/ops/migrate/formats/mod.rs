//! Other agents' older formats. Each reader turns one file into a [`Prompt`], which [`page`] writes as a SKILL.md.

mod body;
mod find;
mod mark;
pub mod page;
mod prompt;

pub use self::find::{SourceFile, base, find, projects};
pub use self::mark::MadeFrom;
pub use self::prompt::{Prompt, Trigger};
use crate::agents::Agent;

/// Registers each file that holds one agent's `FORMATS`.
macro_rules! formats {
    ($($file:ident,)*) => {
        $(mod $file;)*
        const FORMATS: &[&[Format]] = &[$($file::FORMATS),*];
    };
}

formats! {
    cursor,
    copilot,
    gemini,
    codex,
    opencode,
    antigravity,
}

struct Format {
    agent: Agent,
    /// Where its files are in a project: folders, or single files.
    project: &'static [&'static str],
    /// The same, in the home folder.
    personal: &'static [&'static str],
    ending: &'static str,
    /// Whether the agent looks into folders below.
    nests: bool,
    /// The error says why the text is not of this format.
    read: fn(&str) -> Result<Prompt, String>,
}

/// The agents that `--from` takes.
pub fn agents() -> impl Iterator<Item = Agent> {
    FORMATS.iter().map(|formats| formats[0].agent)
}

fn formats_of(agent: Agent) -> impl Iterator<Item = &'static Format> {
    FORMATS.iter().copied().flatten().filter(move |format| format.agent == agent)
}

/// Whether `agent` keeps any of its older files in a project.
pub fn has_project_files(agent: Agent) -> bool {
    formats_of(agent).any(|format| !format.project.is_empty())
}
