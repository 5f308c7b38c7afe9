//! Imports other agents' older formats. Each format's reader parses one file into a [`Prompt`], and
//! [`skill_md`] writes that prompt as a SKILL.md.

mod body;
mod codex;
mod copilot;
mod cursor;
mod find;
mod kiro;
mod mark;
mod markdown;
mod prompt;
pub mod skill_md;
mod toml_file;

pub use self::find::{SourceFile, base, find, projects};
pub use self::mark::MadeFrom;
pub use self::prompt::{Prompt, Trigger};
use crate::agents::{Agent, Format, Parser};

/// The agents that `--from` accepts.
pub fn agents() -> impl Iterator<Item = Agent> {
    Agent::all().filter(|agent| !agent.facts().formats.is_empty())
}

/// Whether `agent` has an older format whose files are in a project, and not only in the home
/// folder.
pub fn has_project_files(agent: Agent) -> bool {
    agent.facts().formats.iter().any(|format| !format.project.is_empty())
}

/// Parses `source` with the reader for `format`. The error says why `source` is not valid in that
/// format.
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
