//! `skill test --live`: tests whether a real model picks a skill for the prompts in the skill's
//! `evals/` folder.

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

/// The tools offered to the model. None can actually run: each is set to ask for permission, and
/// the test never grants it.
const TOOLS: [&str; 7] = ["Skill", "Bash", "Read", "Edit", "Write", "Glob", "Grep"];

/// One test prompt, in the JSON format of Anthropic's skill-creator.
#[derive(Clone, Deserialize)]
pub struct Eval {
    #[serde(alias = "prompt")]
    pub query: String,
    pub should_trigger: bool,
}

pub struct Trial {
    /// The index of the tested skill in `View::entries`.
    index: usize,
    pub name: String,
    pub eval: Eval,
    pub runs: usize,
    pub triggered: usize,
    /// How many times the model picked each other skill in place of the tested skill.
    pub rivals: BTreeMap<String, usize>,
}

impl Trial {
    /// A prompt that should trigger the skill passes if it does so in at least half of the runs. A
    /// prompt that should not trigger the skill passes if it does so in fewer than half.
    pub fn has_passed(&self) -> bool {
        (self.triggered * 2 >= self.runs) == self.eval.should_trigger
    }
}

/// Creates one trial for each prompt in the `evals/` folder of each tested skill. The trials are
/// not run yet.
pub fn trials(group: &Group, runs: usize) -> Result<Vec<Trial>> {
    let (tree, mut trials) = (group.view.workspace.tree, vec![]);
    for &index in &group.tested {
        let entry = &group.view.entries[index];
        if !entry.has_folder {
            continue;
        }
        // Read only files that are really inside the skill's folder, because a symlink could point
        // to any of the user's files.
        let is_own = |file: &Path| tree.real(file).starts_with(tree.real(entry.folder()));
        for file in tree.children(&entry.folder().join("evals")).iter().filter(|file| {
            file.extension().is_some_and(|extension| extension == "json") && is_own(file)
        }) {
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

/// Reads the test prompts in the file at `path`. Returns no prompts for skill-creator's other kind
/// of eval file, which grades output and has no `should_trigger`.
fn evals(tree: Tree, path: &Path) -> Result<Vec<Eval>> {
    let text = tree.text(path, limits::PROMPT_BYTES).map_err(|cause| cause.refusal(path))?.text;
    let refuse = |cause: String| {
        Error::refused(
            Diagnostic::error(format!("the sample requests in this file cannot be used: {cause}"))
                .file(path),
        )
    };
    if !text.contains("should_trigger") {
        return Ok(vec![]);
    }
    let document: Value = serde_json::from_str(&text).map_err(|error| refuse(error.to_string()))?;
    let evals = Vec::<Eval>::deserialize(document.get("evals").unwrap_or(&document))
        .map_err(|error| refuse(error.to_string()))?;
    match evals.iter().find(|eval| {
        eval.query.trim_start().starts_with(['/', '!']) || eval.query.trim().is_empty()
    }) {
        Some(eval) => Err(refuse(format!(
            "the request `{}` is empty or starts with `/` or `!`, so the model would not get to \
             choose a skill",
            eval.query
        ))),
        None => Ok(evals),
    }
}

/// Runs the trials on the user's own account. `report` is called after each trial, with Claude
/// Code's version and the trial.
pub fn run(
    client: &Client,
    group: &Group,
    trials: &mut [Trial],
    mut report: impl FnMut(&str, &Trial),
) -> Result<()> {
    // Copy only projects and the plugins being edited. Claude Code loads personal skills and
    // installed plugins from the real home folder.
    let is_copied = |scope: &Scope| {
        scope.kind == ScopeKind::Project || scope.kind == ScopeKind::Plugin && !scope.is_read_only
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
            // Replace `@` with a lookalike, because `@path` would send one of the user's files to
            // the model.
            let events = process.say(&trial.eval.query.replace('@', "＠"))?;
            let answers = events.iter().filter(|event| event["type"] == "assistant");
            if let Some(error) = answers.clone().find(|event| {
                !event["error"].is_null() || event["message"]["model"] == "<synthetic>"
            }) {
                let said = error["message"]["content"][0]["text"].as_str().unwrap_or_default();
                return Err(process.failure("got no answer from the model").note(said));
            }
            let choice = answers
                .filter_map(|event| event["message"]["content"].as_array())
                .flatten()
                .find(|block| block["type"] == "tool_use");
            match choice
                .filter(|block| block["name"] == "Skill")
                .and_then(|block| block["input"]["skill"].as_str())
                .map(|name| name.trim_start_matches('/'))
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
