//! Other agents' older formats. Each reader turns one file into a [`Prompt`], which [`page`] writes as a SKILL.md.

mod antigravity;
mod body;
mod codex;
mod copilot;
mod cursor;
mod find;
mod gemini;
mod mark;
mod opencode;
pub mod page;
mod prompt;

pub use self::find::{Source, base};
pub use self::mark::Mark;
pub use self::prompt::{Prompt, Start};
use crate::agents::Agent;

/// The agents that `--from` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Origin {
    Cursor,
    Copilot,
    Gemini,
    Codex,
    Opencode,
    Antigravity,
}

struct Format {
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

impl Origin {
    pub const ALL: [Self; 6] =
        [Self::Cursor, Self::Copilot, Self::Gemini, Self::Codex, Self::Opencode, Self::Antigravity];

    pub fn agent(self) -> Agent {
        match self {
            Self::Cursor => Agent::Cursor,
            Self::Copilot => Agent::Copilot,
            Self::Gemini => Agent::Gemini,
            Self::Codex => Agent::Codex,
            Self::Opencode => Agent::Opencode,
            Self::Antigravity => Agent::Antigravity,
        }
    }

    /// Commands come before rules, since they have the better claim to a name.
    fn formats(self) -> &'static [Format] {
        match self {
            Self::Cursor => &[cursor::COMMANDS, cursor::RULES, cursor::SINGLE_FILE],
            Self::Copilot => &[copilot::PROMPTS],
            Self::Gemini => &[gemini::COMMANDS],
            Self::Codex => &[codex::PROMPTS],
            Self::Opencode => &[opencode::COMMANDS],
            Self::Antigravity => &[antigravity::WORKFLOWS],
        }
    }
}
