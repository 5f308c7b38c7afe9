//! `skill test --live`: whether a real model picks a skill for the prompts in its `evals/`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::copy::ScratchCopy;
use super::process::{Client, Process};
use super::suite::Group;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::progress::{self, Work};
use crate::files::Tree;
use crate::view::{Scope, ScopeKind};

/// The tools that the model may choose among. Each would need a permission that nobody gives.
const TOOLS: [&str; 7] = ["Skill", "Bash", "Read", "Edit", "Write", "Glob", "Grep"];

/// One prompt, as skill-creator writes it.
#[derive(Clone, Deserialize)]
pub struct Eval {
    #[serde(alias = "prompt")]
    pub query: String,
    pub should_trigger: bool,
}

pub struct Trial {
    /// The skill's position in the view, and its name.
    index: usize,
    pub name: String,
    pub eval: Eval,
    pub runs: usize,
    pub triggered: usize,
    /// The other skills that were picked, and how often.
    pub rivals: BTreeMap<String, usize>,
}

impl Trial {
    /// A prompt that should trigger it must do so in half of the runs, and one that should not in fewer.
    pub fn has_passed(&self) -> bool {
        (self.triggered * 2 >= self.runs) == self.eval.should_trigger
    }
}

/// A trial for each prompt of each of the group's skills, none of them run yet.
pub fn trials(group: &Group, runs: usize) -> Result<Vec<Trial>> {
    let (tree, mut trials) = (group.view.workspace.tree, vec![]);
    for (index, entry) in group
        .tested
        .iter()
        .map(|it| (*it, &group.view.entries[*it]))
        .filter(|(_, it)| it.has_folder)
    {
        // A link could lead to any of the user's files.
        let is_own = |file: &Path| tree.real(file).starts_with(tree.real(entry.folder()));
        for file in tree
            .children(&entry.folder().join("evals"))
            .iter()
            .filter(|it| it.extension().is_some_and(|it| it == "json") && is_own(it))
        {
            let trial = |eval| Trial {
                index,
                name: entry.known_name(),
                eval,
                runs,
                triggered: 0,
                rivals: BTreeMap::new(),
            };
            trials.extend(evals(tree, file)?.into_iter().map(trial));
        }
    }
    Ok(trials)
}

/// None, for a file of skill-creator's other kind, which judges results.
fn evals(tree: Tree, path: &Path) -> Result<Vec<Eval>> {
    let text = tree.text(path, limits::PROMPT_BYTES).map_err(|cause| cause.refusal(path))?.text;
    let refuse = |cause: String| {
        Error::refused(
            Diagnostic::error(format!("these prompts cannot be used: {cause}")).file(path),
        )
    };
    if !text.contains("should_trigger") {
        return Ok(vec![]);
    }
    let document: Value = serde_json::from_str(&text).map_err(|it| refuse(it.to_string()))?;
    let evals = Vec::<Eval>::deserialize(document.get("evals").unwrap_or(&document))
        .map_err(|it| refuse(it.to_string()))?;
    match evals
        .iter()
        .find(|it| it.query.trim_start().starts_with(['/', '!']) || it.query.trim().is_empty())
    {
        Some(eval) => Err(refuse(format!(
            "`{}` is a command, or empty, and leaves the model no choice",
            eval.query
        ))),
        None => Ok(evals),
    }
}

/// Runs the trials with the user's own account. `report` gets Claude Code's version and each trial as it ends.
pub fn run(
    client: &Client,
    group: &Group,
    trials: &mut [Trial],
    mut report: impl FnMut(&str, &Trial),
) -> Result<()> {
    // The client finds the user's own skills and plugins in the real home.
    let is_copied = |it: &Scope| {
        it.kind == ScopeKind::Project || it.kind == ScopeKind::Plugin && !it.is_read_only
    };
    let copy = ScratchCopy::of(&group.view, &group.settings, is_copied)?;
    let mut command = client.command(&TOOLS.join(","));
    command
        .args(["--max-turns", "1"])
        .env("PATH", &client.path)
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    copy.enter(&mut command, json!({"ask": TOOLS}))?;
    let mut process = Process::start(client, command, &group.view)?;
    for trial in trials {
        for _ in 0..trial.runs {
            progress::add(Work::Ask);
            // An `@` would attach a file of the user's.
            let events = process.say(&trial.eval.query.replace('@', "＠"))?;
            let answers = events.iter().filter(|it| it["type"] == "assistant");
            if let Some(error) = answers
                .clone()
                .find(|it| !it["error"].is_null() || it["message"]["model"] == "<synthetic>")
            {
                let said = error["message"]["content"][0]["text"].as_str().unwrap_or_default();
                return Err(process.failure("got no answer from the model").note(said));
            }
            let choice = answers
                .filter_map(|it| it["message"]["content"].as_array())
                .flatten()
                .find(|it| it["type"] == "tool_use");
            match choice
                .filter(|it| it["name"] == "Skill")
                .and_then(|it| it["input"]["skill"].as_str())
                .map(|it| it.trim_start_matches('/'))
            {
                Some(name) if group.view.names().winner(name) == Some(trial.index) => {
                    trial.triggered += 1
                }
                Some(other) => *trial.rivals.entry(other.into()).or_default() += 1,
                None => {}
            }
        }
        report(&process.version, trial);
    }
    Ok(())
}
