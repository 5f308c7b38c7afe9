//! `skill test`: checks that each skill and command loads, is not overridden, reaches the model,
//! and expands to the text that `skill show` predicts.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use super::observer::{ARGUMENTS, Invoker, Observer};
use super::process::Client;
use super::suite::Group;
use crate::agents::claude;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{paths, text};
use crate::ops::show::{self, Shown};
use crate::view::Workspace;
use crate::view::invocation::Listed;
use crate::view::listing::{Listing, ListingLine};

const DISAGREEMENT: &str = "disagreement";
/// The most Claude Code processes to run at once. Each uses a few hundred megabytes of memory.
const MOST_CLIENTS: usize = 6;
/// The fewest tests worth starting another Claude Code process for. Starting a process takes about
/// as long as this many tests.
const WORTH_A_CLIENT: usize = 30;

pub struct TestResult {
    pub name: String,
    pub path: PathBuf,
    pub verdict: Verdict,
}

pub enum Verdict {
    Passed,
    /// The entry was not tested. The field is the reason.
    Ignored(&'static str),
    /// The diagnostic's code tells which check failed.
    Failed(Box<Diagnostic>),
}

impl TestResult {
    /// A failed result for a file that does not load, made from the `error` about that file.
    pub fn unloaded(error: &Diagnostic, workspace: &Workspace) -> Self {
        let path = error.path.clone().unwrap_or_default();
        let name = match paths::file_name(&path) {
            file if file.eq_ignore_ascii_case("skill.md") => {
                paths::file_name(paths::parent(&path)).to_owned()
            }
            file => file.strip_suffix(".md").map_or_else(|| workspace.show(&path), str::to_owned),
        };
        Self { name, path, verdict: Verdict::Failed(Box::new(error.clone().code("not-loaded"))) }
    }
}

/// Tests every group, running one Claude Code process for each CPU core. `report` is called with
/// Claude Code's version and each result, in order.
pub fn run(
    client: &Client,
    groups: &[Group],
    mut report: impl FnMut(&str, TestResult),
) -> Result<()> {
    let cores = thread::available_parallelism().map_or(1, usize::from).min(MOST_CLIENTS);
    let total: usize = groups.iter().map(|group| group.tested.len()).sum();
    let share = total.div_ceil(cores).max(WORTH_A_CLIENT);
    let (mut jobs, mut results) = (vec![], vec![]);
    for group in groups {
        for tested in
            group.tested.chunks(group.tested.len().div_ceil(group.tested.len().div_ceil(share)))
        {
            let (sender, receiver) = mpsc::channel();
            jobs.push((group, tested, sender));
            results.push(receiver);
        }
    }
    let jobs = Mutex::new(jobs.into_iter());
    let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        while let Some((group, tested, sender)) = next_job() {
            // After an error, discard the remaining jobs. The main thread stops receiving at the
            // error, which also ends the running jobs.
            if let Err(error) =
                test_share(client, group, tested, |result| sender.send(Ok(result)).is_ok())
            {
                _ = sender.send(Err(error));
                while next_job().is_some() {}
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..cores.min(results.len()) {
            thread::Builder::new()
                .spawn_scoped(scope, work)
                .map_err(|cause| Error::usage(format!("could not start a thread: {cause}")))?;
        }
        results
            .into_iter()
            .flatten()
            .try_for_each(|result| result.map(|(version, result)| report(&version, result)))
    })
}

/// Tests the entries at the indexes `tested` in one Claude Code process. Passes each result to
/// `send`, and stops early if `send` returns false.
fn test_share(
    client: &Client,
    group: &Group,
    tested: &[usize],
    send: impl Fn((String, TestResult)) -> bool,
) -> Result<()> {
    let Group { view, settings, .. } = group;
    let mut observer = Observer::start(client, view, settings)?;
    let listing = Listing::of(view, settings, None);
    for index in tested {
        let entry = &view.entries[*index];
        let mut verdict = test_entry(&mut observer, group, &listing, *index)?;
        if let Verdict::Failed(cause) = &mut verdict {
            cause.message = format!("`/{}`: {}", entry.known_name(), cause.message);
            cause.path = Some(entry.path.clone());
            cause
                .helps
                .extend((cause.code == Some(DISAGREEMENT)).then(|| blame(observer.version())));
        }
        let result = TestResult { name: entry.known_name(), path: entry.path.clone(), verdict };
        if !send((observer.version().to_owned(), result)) {
            break;
        }
    }
    Ok(())
}

fn test_entry(
    observer: &mut Observer,
    group: &Group,
    listing: &Listing,
    index: usize,
) -> Result<Verdict> {
    let (Group { view, settings, .. }, entry) = (group, &group.view.entries[index]);
    Ok(match &entry.prompt_file {
        _ if entry.same_file_as.is_some() => {
            Verdict::Ignored("the same file already loads under another name")
        }
        Ok(_) if entry.is_dormant() => Verdict::Ignored(
            "the skill loads only after Claude Code reads or edits a file that matches `paths`",
        ),
        Ok(_) if !entry.loads() => failed("not-loaded", "Claude Code reserves this name"),
        Ok(_) => {
            let shown = show::describe(view, settings, listing, index, ARGUMENTS)?;
            let name = entry.slash_name();
            let namesakes = view
                .names()
                .claimants(&name)
                .iter()
                .filter(|other| view.entries[**other].slash_name() == name);
            let line =
                namesakes.filter_map(|other| listing.line(*other)).next().map(ListingLine::text);
            judge(observer, &shown, &name, line.as_deref(), view.workspace)?
        }
        Err(cause) => failed("not-loaded", format!("Claude Code cannot use the file: {cause}")),
    })
}

fn blame(version: &str) -> String {
    match version == claude::VERSION {
        true => {
            "`skill` predicted Claude Code's behaviour wrongly; please report this bug in `skill`"
                .into()
        }
        false => format!(
            "you have Claude Code {version}, but `skill` predicts the behaviour of version {}; trust Claude Code's result",
            claude::VERSION
        ),
    }
}

fn failed(code: &'static str, message: impl Into<String>) -> Verdict {
    Verdict::Failed(Box::new(Diagnostic::error(message).code(code)))
}

/// Runs one skill or command in Claude Code, and compares the result with the prediction in
/// `shown`. `own_name` is the entry's path-derived name. `expected_line` is the predicted line for
/// that name in the skill listing.
fn judge(
    observer: &mut Observer,
    shown: &Shown,
    own_name: &str,
    expected_line: Option<&str>,
    workspace: &Workspace,
) -> Result<Verdict> {
    let Shown { row, invocation, .. } = shown;
    let Some(invoker) = Invoker::permitted(&row.name, invocation) else {
        return Ok(Verdict::Ignored("neither the user nor the model may invoke it"));
    };
    if let Some(rival) = row.hidden_by.first() {
        let is_lost = observer
            .invoke(&rival.name, Invoker::for_name(&rival.name))?
            .is_none_or(|sent| sent.text != shown.text);
        let path = rival
            .path
            .as_ref()
            .map(|path| format!(" `{}`", workspace.show(path)))
            .unwrap_or_default();
        let cause = format!("`/{}` runs the {}{path}", rival.name, rival.what);
        // If two commands have the same text, the output does not show which one ran. For a
        // command, therefore, trust `skill`'s prediction that it is overridden.
        let is_unclear = row.kind == crate::view::Kind::Command;
        return Ok(if is_lost || is_unclear {
            failed("hidden", cause)
        } else {
            disagreement(
                "which file the slash command runs",
                &cause,
                "the slash command runs this file",
            )
        });
    }
    if row.answers_to.is_empty() {
        return Ok(failed(
            "not-loaded",
            "Claude Code does not load this file when started in this folder",
        ));
    }
    let mut sent = observer.invoke_next(&row.name, invoker)?;
    if sent.as_ref().is_none_or(|sent| sent.text != shown.text) {
        sent = observer.invoke(&row.name, invoker)?;
    }
    let Some(sent) = sent else {
        return Ok(disagreement(
            "whether the file loads",
            "the file loads",
            "the file does not run",
        ));
    };
    if sent.text != shown.text {
        return Ok(disagreement("the text sent to the model", &shown.text, &sent.text));
    }
    let line = observer.listed(own_name);
    if line != expected_line {
        return Ok(disagreement(
            "this file's line in the skill listing",
            expected_line.unwrap_or("none"),
            line.unwrap_or("none"),
        ));
    }
    Ok(description_verdict(shown))
}

/// Fails the test if the model is not shown the skill's description, unless the user hid the
/// description on purpose with a setting.
fn description_verdict(shown: &Shown) -> Verdict {
    let invocation = &shown.invocation;
    let is_intended = !invocation.by_model || invocation.listing == Listed::ByName;
    match (&shown.why_undescribed, shown.why_unread) {
        (_, Some(why)) => failed(
            "undescribed",
            format!("Claude Code ignores the file's description and settings, since {why}"),
        ),
        (Some(why), _) if !is_intended => Verdict::Failed(Box::new(
            Diagnostic::error("the model is not shown the skill's description")
                .code("undescribed")
                .note(why),
        )),
        _ => Verdict::Passed,
    }
}

fn disagreement(what: &str, ours: &str, theirs: &str) -> Verdict {
    let [ours, theirs] = first_difference([ours, theirs]);
    let diagnostic =
        Diagnostic::error(format!("Claude Code and `skill` disagree on {what}")).code(DISAGREEMENT);
    let diagnostic =
        diagnostic.note(format!("expected: {ours}")).note(format!("Claude Code: {theirs}"));
    Verdict::Failed(Box::new(diagnostic))
}

/// An excerpt of each text around the first byte at which the two differ, with secrets masked.
pub(super) fn first_difference(texts: [&str; 2]) -> [String; 2] {
    let shared = texts[0].bytes().zip(texts[1].bytes()).take_while(|(a, b)| a == b).count();
    texts.map(|text| crate::base::secrets::masked(text)).map(|masked| {
        masked[text::floor_boundary(&masked, shared.saturating_sub(30))
            ..text::floor_boundary(&masked, shared + 70)]
            .to_owned()
    })
}
