//! Finds the past uses ("runs") of one skill in one conversation.
//!
//! | A run starts with | Its answer is in |
//! |---|---|
//! | a user's row with `<command-name>` | the model's rows, up to the user's next prompt |
//! | the model's `Skill` call, after a prompt | the model's rows, up to the user's next prompt |
//! | either start, for a skill with `context: fork` | a transcript in `SESSION/subagents/` |

use std::cell::OnceCell;
use std::path::Path;

use memchr::memmem::Finder;

use super::Run;
use super::outcome::Outcome;
use super::prompt::{LastPrompt, Prompt};
use super::rows::{self, FieldFinder, Row, tag};
use crate::files::Tree;

pub struct Session<'a> {
    tree: Tree<'a>,
    path: &'a Path,
    project: &'a Path,
    names: &'a [String],
    last_prompt: LastPrompt,
    current: Option<OpenRun>,
    /// The runs of the skill in a subagent (`context: fork`), each with its start time.
    forks: OnceCell<Vec<(String, Outcome)>>,
}

struct OpenRun {
    run: Run,
    /// The ID of the model's `Skill` tool call, used to find the call's result. `None` if the user
    /// typed the skill's name.
    call_id: Option<String>,
    /// Whether a row's `attributionSkill` has referred to this skill. From then on, rows without
    /// that attribution are not part of the run.
    is_attributed: bool,
    /// Whether the user has typed another prompt. The run continues only if the model's next row is
    /// still attributed to this skill.
    is_paused: bool,
    /// Whether the skill's subagent (`context: fork`) has answered. Transcript rows after that
    /// answer belong to the main conversation.
    has_fork_result: bool,
}

impl<'a> Session<'a> {
    pub fn new(tree: Tree<'a>, path: &'a Path, project: &'a Path, names: &'a [String]) -> Self {
        Self {
            tree,
            path,
            project,
            names,
            last_prompt: LastPrompt::default(),
            current: None,
            forks: OnceCell::new(),
        }
    }

    pub fn read(mut self, mut found: impl FnMut(Run)) {
        let [user, result, skill_call, model, system] = [
            ("type", "user"),
            ("type", "tool_result"),
            ("name", "Skill"),
            ("type", "assistant"),
            ("type", "system"),
        ]
        .map(|(key, value)| FieldFinder::new(key, value));
        // A name outside ASCII may be written with `\u` escapes, so for such a name, parse every row
        // that contains a slash.
        let names = Vec::from_iter(
            self.names.iter().map(|name| Finder::new(if name.is_ascii() { &**name } else { "/" })),
        );
        rows::for_each_line(self.tree, self.path, |line| {
            let matters = match self.current {
                Some(_) => user.is_in(line) || model.is_in(line) || system.is_in(line),
                None if !user.is_in(line) => skill_call.is_in(line),
                None if result.is_in(line) => false,
                None if names.iter().any(|name| name.find(line).is_some()) => true,
                None => return self.last_prompt.defer(line),
            };
            let Some(row) = matters.then(|| Row::parse(line)).flatten() else { return };
            let ended = match &*row.kind {
                "user" => self.add_user_row(&row),
                "assistant" => self.add_model_row(&row),
                _ => self.add_system_row(&row),
            };
            ended.into_iter().for_each(&mut found);
        });
        self.end(None).into_iter().for_each(found);
    }

    fn is_ours(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name.trim_start_matches('/'))
    }

    /// Processes a user row. Like `add_model_row` and `add_system_row`, returns the run that this
    /// row ends, if any.
    fn add_user_row(&mut self, row: &Row) -> Option<Run> {
        if row.blocks("tool_result").next().is_some() {
            self.add_results(row);
            return None;
        }
        let prompt = Prompt::of(row)?;
        let first_word = prompt.text.split_whitespace().next().unwrap_or_default();
        let is_call = first_word.starts_with('/') && self.is_ours(first_word);
        let is_command = prompt.is_command;
        self.last_prompt.set(prompt);
        if let Some(current) =
            self.current.as_mut().filter(|current| current.is_attributed && !is_command && !is_call)
        {
            current.is_paused = true;
            return None;
        }
        let ended = self.end(Some(&row.timestamp));
        if is_call {
            self.begin(row, None);
        }
        ended
    }

    fn add_results(&mut self, row: &Row) {
        let Some(current) = &mut self.current else { return };
        current.run.outcome.add_results(row);
        let is_launch = |result: &&serde_json::Value| {
            current.call_id.as_deref().is_some_and(|id| result["tool_use_id"] == id)
        };
        let Some(launch) = row.blocks("tool_result").find(is_launch) else { return };
        let fork_result = launch["content"]
            .as_str()
            .and_then(|said| said.split_once("(forked execution).\n\nResult:\n"));
        if launch["is_error"] == true {
            self.current = None;
        } else if let Some((_, answer)) = fork_result {
            current.run.outcome.set_answer(answer);
            current.has_fork_result = true;
        }
    }

    fn add_model_row(&mut self, row: &Row) -> Option<Run> {
        let is_attributed = row.attribution_skill.as_deref().is_some_and(|name| self.is_ours(name));
        let mut calls = row.blocks("tool_use").filter(|call| call["name"] == "Skill");
        if let Some(call) = calls
            .find(|call| call["input"]["skill"].as_str().is_some_and(|name| self.is_ours(name)))
        {
            let ended = self.end(Some(&row.timestamp));
            self.begin(row, call["id"].as_str());
            return ended;
        }
        let current = self.current.as_mut()?;
        let is_anothers =
            !is_attributed && (current.is_attributed || row.attribution_skill.is_some());
        if current.has_fork_result || is_anothers && current.is_paused {
            return self.end(Some(&row.timestamp));
        }
        if !is_anothers {
            (current.is_attributed, current.is_paused) = (is_attributed, false);
            current.run.outcome.add_model_row(row);
        }
        None
    }

    /// When the user invokes a `context: fork` skill, its answer is in a system row, inside
    /// `<local-command-stdout>`.
    fn add_system_row(&mut self, row: &Row) -> Option<Run> {
        let current = self.current.as_mut().filter(|current| current.run.outcome.is_empty())?;
        current.run.outcome.set_answer(tag(row.content.as_str()?, "local-command-stdout")?);
        current.has_fork_result = true;
        None
    }

    fn begin(&mut self, row: &Row, call_id: Option<&str>) {
        let prompt = self.last_prompt.get().filter(|prompt| prompt.was_typed_in(self.project));
        self.current = prompt.map(|prompt| OpenRun {
            run: Run {
                time: row.timestamp.clone(),
                request: prompt.text.clone(),
                outcome: Outcome::default(),
            },
            call_id: call_id.map(Into::into),
            is_attributed: false,
            is_paused: false,
            has_fork_result: false,
        });
    }

    /// Ends the current run and returns it, or `None` if the run produced no answer and no files.
    /// `time` is the timestamp of the row that ends the run.
    fn end(&mut self, time: Option<&str>) -> Option<Run> {
        let OpenRun { mut run, is_attributed, .. } = self.current.take()?;
        if !is_attributed {
            let forks = self.forks.get_or_init(|| self.read_forks());
            let fork = forks.get(forks.partition_point(|(start, _)| *start < run.time));
            if let Some((_, outcome)) =
                fork.filter(|(start, _)| time.is_none_or(|end| **start <= *end))
            {
                run.outcome = outcome.clone();
            }
        }
        (!run.outcome.is_empty()).then_some(run)
    }

    fn read_forks(&self) -> Vec<(String, Outcome)> {
        let files = rows::files_in(self.tree, &self.path.with_extension("").join("subagents"));
        let mut forks = Vec::from_iter(files.iter().filter_map(|file| self.read_fork(file)));
        forks.sort_by(|(start, _), (other, _)| start.cmp(other));
        forks
    }

    /// Reads the start time and outcome of a forked skill from a subagent's transcript. A fork's
    /// first row is the skill's text (`isMeta`). Any other subagent starts with a prompt, and is
    /// skipped.
    fn read_fork(&self, file: &Path) -> Option<(String, Outcome)> {
        let (mut start, mut outcome, mut may_be_ours) = (None, Outcome::default(), true);
        rows::for_each_line(self.tree, file, |line| {
            let Some(row) = may_be_ours.then(|| Row::parse(line)).flatten() else { return };
            match &*row.kind {
                "user" if start.is_none() => {
                    (start, may_be_ours) = (Some(row.timestamp), row.is_meta)
                }
                "user" => outcome.add_results(&row),
                "assistant"
                    if row.attribution_skill.as_deref().is_none_or(|name| self.is_ours(name)) =>
                {
                    outcome.add_model_row(&row)
                }
                _ => {}
            }
        });
        start.filter(|_| !outcome.is_empty()).map(|start| (start, outcome))
    }
}
