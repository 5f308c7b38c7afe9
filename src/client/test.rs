//! `skill test`: each page loads, wins its name, reaches the model and expands as `skill show` says.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use super::observer::{ARGUMENTS, Observer};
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
/// Each Claude Code takes a few hundred megabytes.
const MOST_CLIENTS: usize = 6;
/// Starting a Claude Code takes about as long as this many tests.
const WORTH_A_CLIENT: usize = 30;

pub struct TestResult {
    pub name: String,
    pub path: PathBuf,
    pub verdict: Verdict,
}

pub enum Verdict {
    Passed,
    /// With why there is nothing to test.
    Ignored(&'static str),
    /// The code says which of the checks failed.
    Failed(Box<Diagnostic>),
}

impl TestResult {
    /// For an error of `skill check` on a file that does not load.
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

/// Tests every group, with a Claude Code for each core. `report` gets Claude Code's version and each result, in order.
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
            // Once a failure has been reported nobody listens, and the other jobs end too.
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

/// Tests the entries `tested` of `group` with one Claude Code, for as long as `send` returns true.
fn test_share(
    client: &Client,
    group: &Group,
    tested: &[usize],
    send: impl Fn((String, TestResult)) -> bool,
) -> Result<()> {
    let Group { view, settings, .. } = group;
    let (mut observer, listing) =
        (Observer::start(client, view, settings)?, Listing::of(view, settings, None));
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
    Ok(match &entry.page {
        _ if entry.same_file_as.is_some() => Verdict::Ignored("it is another name for one file"),
        Ok(_) if entry.is_dormant() => Verdict::Ignored("it waits for its `paths`"),
        Ok(_) if !entry.loads() => failed("not-loaded", "Claude Code keeps this name for itself"),
        Ok(_) => {
            let (shown, name) =
                (show::describe(view, settings, listing, index, ARGUMENTS)?, entry.slash_name());
            let namesakes = view
                .names()
                .claimants(&name)
                .iter()
                .filter(|other| view.entries[**other].slash_name() == name);
            let line =
                namesakes.filter_map(|other| listing.line(*other)).next().map(ListingLine::text);
            judge(observer, &shown, &name, line.as_deref(), view.workspace)?
        }
        Err(cause) => failed("not-loaded", format!("Claude Code cannot use it: {cause}")),
    })
}

fn blame(version: &str) -> String {
    match version == claude::VERSION {
        true => "Claude Code is right, and this is a bug in `skill`: please report it".into(),
        false => format!(
            "this is Claude Code {version}, and `skill` models {}, which may differ; go by Claude Code",
            claude::VERSION
        ),
    }
}

fn failed(code: &'static str, message: impl Into<String>) -> Verdict {
    Verdict::Failed(Box::new(Diagnostic::error(message).code(code)))
}

/// `own_name` is the one that its path gives it, and `expected_line` is what the skill listing should have for that name.
fn judge(
    observer: &mut Observer,
    shown: &Shown,
    own_name: &str,
    expected_line: Option<&str>,
    workspace: &Workspace,
) -> Result<Verdict> {
    let Shown { row, invocation, .. } = shown;
    let is_typed = invocation.by_user && !row.name.contains(' ');
    if !is_typed && !invocation.by_model {
        return Ok(Verdict::Ignored("nobody may invoke it"));
    }
    if let Some(rival) = row.hidden_by.first() {
        let is_lost = observer
            .invoke(&rival.name, !rival.name.contains(' '))?
            .is_none_or(|sent| sent.text != shown.text);
        let path =
            rival.path.as_ref().map(|it| format!(" `{}`", workspace.show(it))).unwrap_or_default();
        let cause = format!("`/{}` runs the {}{path}", rival.name, rival.what);
        // Two commands with one text cannot be told apart.
        let is_unclear = row.kind == crate::view::Kind::Command;
        return Ok(if is_lost || is_unclear {
            failed("hidden", cause)
        } else {
            disagreement("who has its name", &cause, "it runs this file")
        });
    }
    if row.answers_to.is_empty() {
        return Ok(failed("not-loaded", "Claude Code does not load it from here"));
    }
    let mut sent = observer.invoke_next(&row.name, is_typed)?;
    if sent.as_ref().is_none_or(|sent| sent.text != shown.text) {
        sent = observer.invoke(&row.name, is_typed)?;
    }
    let Some(sent) = sent else {
        return Ok(disagreement("whether it loads", "it loads", "it does not run"));
    };
    if sent.text != shown.text {
        return Ok(disagreement("its text", &shown.text, &sent.text));
    }
    let line = observer.listed(own_name);
    if line != expected_line {
        return Ok(disagreement(
            "its line in the listing",
            expected_line.unwrap_or("none"),
            line.unwrap_or("none"),
        ));
    }
    let is_meant = !invocation.by_model || invocation.listing == Listed::ByName;
    Ok(match (&shown.why_undescribed, shown.why_unread) {
        (_, Some(why)) => {
            failed("undescribed", format!("its description and settings are not read, since {why}"))
        }
        (Some(why), _) if !is_meant => Verdict::Failed(Box::new(
            Diagnostic::error("the model does not get its description")
                .code("undescribed")
                .note(why),
        )),
        _ => Verdict::Passed,
    })
}

fn disagreement(what: &str, ours: &str, theirs: &str) -> Verdict {
    let [ours, theirs] = first_difference([ours, theirs]);
    let diagnostic =
        Diagnostic::error(format!("the client and `skill` disagree on {what}")).code(DISAGREEMENT);
    let diagnostic =
        diagnostic.note(format!("expected: {ours}")).note(format!("the client: {theirs}"));
    Verdict::Failed(Box::new(diagnostic))
}

/// Each text from a little before the two part.
pub(super) fn first_difference(texts: [&str; 2]) -> [String; 2] {
    let shared = texts[0].bytes().zip(texts[1].bytes()).take_while(|(a, b)| a == b).count();
    texts.map(|it| crate::base::secrets::masked(it)).map(|it| {
        it[text::floor_boundary(&it, shared.saturating_sub(30))
            ..text::floor_boundary(&it, shared + 70)]
            .to_owned()
    })
}
