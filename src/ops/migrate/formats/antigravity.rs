//! Antigravity's workflows.

use super::Format;
use super::prompt::{Piece, Prompt};
use crate::agents::Agent;

pub(super) const FORMATS: &[Format] = &[Format {
    agent: Agent::Antigravity,
    project: &[".agents/workflows", ".agent/workflows"],
    personal: &[],
    ending: ".md",
    nests: false,
    read,
}];

fn read(source: &str) -> Result<Prompt, String> {
    let (mut prompt, body) = Prompt::markdown(source)?;
    if body.contains("// turbo") {
        prompt.remarks.push(("turbo", "will ask before its `// turbo` steps, as before any other".into()));
    }
    Ok(Prompt { body: vec![Piece::Text(body.into())], ..prompt })
}
