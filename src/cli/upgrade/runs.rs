//! Turns a past use of a skill (a "run") from Claude Code's transcripts into an example. This
//! implements `--list-runs`, `--from-run`, and the matching interactive questions.

use crate::base::diagnostic::{Diagnostic, count};
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::cli::ExitStatus;
use crate::cli::session::Session;
use crate::ops::upgrade::{RunExample, UpgradeOptions, UpgradeReport};
use crate::plan::Plan;
use crate::ui::{self, prompt};
use crate::view::runs::{self, Run};
use crate::view::{Entry, GitIgnored, View, Workspace};

/// The maximum number of lines of an example to preview. The preview and the question below it then
/// fit in a terminal with 24 rows.
const PREVIEW_LINES: usize = 20;

pub fn list_command(workspace: &Workspace, target: &Entry) -> String {
    workspace.command(&target.scope, &["upgrade", &target.known_name(), "--list-runs"])
}

pub fn list(session: &Session, view: &View, target: &Entry) -> ExitStatus {
    let (runs, name) = (runs::newest(view, target, limits::RUNS), target.known_name());
    if runs.is_empty() {
        session.shell.status("Finished", no_runs(target));
        return ExitStatus::Done;
    }
    ui::upgrade::show_runs(&session.shell, session.workspace, &runs);
    let command =
        session.workspace.command(&target.scope, &["upgrade", &name, "--from-run", "1", "--diff"]);
    session.shell.status(
        "Next",
        format!("to preview an example made from run 1 in this list, run `{command}`"),
    );
    ExitStatus::Done
}

/// Builds an example from each past use of the skill that was selected with `--from-run`. The
/// `numbers` count from 1. If `numbers` is empty, no transcript is read.
pub fn examples(
    view: &View,
    target: &Entry,
    numbers: &[u16],
    options: &UpgradeOptions,
) -> Result<Vec<RunExample>> {
    let Some(highest) = numbers.iter().max().map(|number| usize::from(*number)) else {
        return Ok(vec![]);
    };
    let runs = runs::newest(view, target, limits::RUNS);
    if runs.len() < highest {
        let error = Diagnostic::error(format!(
            "`/{}` has no past run number {highest}",
            target.known_name()
        ));
        return Err(Error::refused(match runs.len() {
            0 => error.note(no_runs(target)),
            found => error.help(format!(
                "`{}` shows {}",
                list_command(view.workspace, target),
                count(found, "run")
            )),
        }));
    }
    numbers
        .iter()
        .map(|number| example(view.workspace, target, &runs[usize::from(*number) - 1], options))
        .collect()
}

/// Offers to search the transcripts for past runs of the skill. Returns the example that the user
/// picks and approves, if any.
pub fn ask(
    session: &Session,
    view: &View,
    target: &Entry,
    options: &UpgradeOptions,
) -> Result<Option<RunExample>> {
    if !prompt::confirm("Look for an example in this project's Claude Code transcripts?", false)? {
        return Ok(None);
    }
    let runs = runs::newest(view, target, limits::RUNS);
    if runs.is_empty() {
        session.shell.status("Checked", no_runs(target));
        return Ok(None);
    }
    let summaries =
        runs.iter().map(|run| ui::upgrade::run_summary(session.workspace, run).join("  "));
    let labels = Vec::from_iter(summaries.chain(["none of these".into()]));
    while let Some(run) = runs.get(prompt::select("Past run to use as the example", &labels, 0)?) {
        let example = example(session.workspace, target, run, options)?;
        let lines = Vec::from_iter(example.text.lines());
        session.shell.print(&lines[..lines.len().min(PREVIEW_LINES)].join("\n"));
        if lines.len() > PREVIEW_LINES {
            session
                .shell
                .print(&format!("... and {}", count(lines.len() - PREVIEW_LINES, "more line")));
        }
        if prompt::confirm("Use this as the example?", true)? {
            return Ok(Some(example));
        }
    }
    Ok(None)
}

/// Lists the files that the model wrote during a past use of the skill, but that were left out of
/// the example made from it. Also warns if git would commit an example, because the example
/// contains text from the user's conversation.
pub fn report(session: &Session, examples: &[RunExample], report: &UpgradeReport, plan: &Plan) {
    let Session { workspace, shell, .. } = session;
    let left_out = examples.iter().flat_map(|example| &example.left_out);
    shell.statuses(
        "Skipped",
        left_out
            .map(|(name, why)| format!("{name}, which the model wrote in that past run: {why}")),
    );
    let after = workspace.in_tree(plan.tree());
    for file in report.copies.iter().filter(|file| !plan.intent.origins.contains_key(*file)) {
        if workspace.repository_of(file).exists() && !GitIgnored::new(&after).contains(file) {
            let warning = Diagnostic::warning(
                "this file contains text from your conversation, and git would commit the file",
            )
            .file(file);
            shell.report(&warning.help(
                "read the file before you commit: secrets are masked, but names and other personal details are not",
            ));
        }
    }
}

fn example(
    workspace: &Workspace,
    target: &Entry,
    run: &Run,
    options: &UpgradeOptions,
) -> Result<RunExample> {
    RunExample::new(
        workspace,
        run,
        options.language_for(target.prompt_file.as_ref().map_or("", |file| file.text())),
    )
}

fn no_runs(target: &Entry) -> String {
    format!("no Claude Code transcript of this project shows /{} being run", target.known_name())
}
