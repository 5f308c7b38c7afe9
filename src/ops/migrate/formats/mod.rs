//! Other agents' older formats. Each reader turns one file into a [`Prompt`], which [`page`] writes as a SKILL.md.

mod body;
mod codex;
mod copilot;
mod cursor;
mod find;
mod kiro;
mod mark;
mod markdown;
pub mod page;
mod prompt;
mod toml_file;

pub use self::find::{SourceFile, base, find, projects};
pub use self::mark::MadeFrom;
pub use self::prompt::{Prompt, Trigger};
use crate::agents::{Agent, Format, Parser};

/// The agents that `--from` takes.
pub fn agents() -> impl Iterator<Item = Agent> {
    Agent::all().filter(|agent| !agent.facts().formats.is_empty())
}

/// Whether `agent` keeps any of its older files in a project.
pub fn has_project_files(agent: Agent) -> bool {
    agent.facts().formats.iter().any(|format| !format.project.is_empty())
}

/// The error says why `source` is not of this format.
fn read(format: &Format, source: &str) -> Result<Prompt, String> {
    match format.parser {
        Parser::Markdown => markdown::read(format, source),
        Parser::Toml => toml_file::read(format, source),
        Parser::AlwaysOn => Ok(Prompt { start: Trigger::Always, ..Prompt::default() }),
        Parser::Codex => codex::read(source),
        Parser::Copilot => copilot::read(source),
        Parser::CursorRule => cursor::read_rule(source),
        Parser::KiroSteering => kiro::read_steering(source),
    }
}
