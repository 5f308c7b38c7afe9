//! OpenCode's commands.

use std::sync::LazyLock;

use regex::Regex;

use super::prompt::{Piece, Prompt};
use super::{Format, prompt};
use crate::agents::Agent;

pub(super) const FORMATS: &[Format] = &[Format {
    agent: Agent::Opencode,
    project: &[".opencode/commands", ".opencode/command"],
    personal: &[".config/opencode/commands", ".config/opencode/command"],
    ending: ".md",
    nests: true,
    read,
}];

/// Whoever writes `$100` means money.
static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| prompt::pattern(r"\$ARGUMENTS|\$[0-9]{2,}|\$([1-9])"));
static SHELL: LazyLock<Regex> = LazyLock::new(|| prompt::pattern(r"!`([^`]+)`"));

fn read(source: &str) -> Result<Prompt, String> {
    let (mut prompt, body) = Prompt::markdown(source)?;
    prompt.check_agent("agent", &["build", "general"]);
    prompt.is_forked = prompt.take("subtask").and_then(|it| it.as_switch()) == Some(true);

    // The highest position takes all the arguments from there on, so a lone `$1` takes them all.
    let position = |found: &regex::Captures| found.get(1)?.as_str().parse::<usize>().ok();
    let last = ARGUMENT.captures_iter(body).filter_map(|found| position(&found)).max().unwrap_or(1);
    let with_arguments = |text: &str| {
        prompt::pieces(text, &ARGUMENT, |found| match (position(found), &found[0]) {
            (Some(position), _) if last > 1 => Piece::Position(position),
            (Some(_), _) | (None, "$ARGUMENTS") => Piece::AllArguments,
            (None, money) => Piece::Text(money.into()),
        })
    };
    for piece in prompt::pieces(body, &SHELL, |found| Piece::Shell(with_arguments(&found[1]))) {
        match piece {
            Piece::Text(text) => prompt.body.extend(with_arguments(&text)),
            shell => prompt.body.push(shell),
        }
    }
    Ok(Prompt { has_mentions: true, last_takes_rest: true, ..prompt })
}
