//! `skill test`: each page loads, wins its name, reaches the model and expands as `skill show` says.

use std::path::PathBuf;

use super::observer::{ARGUMENTS, Observer};
use super::process::Client;
use super::suite::Group;
use crate::agents::claude;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::{paths, text};
use crate::ops::show::{self, Shown};
use crate::view::Workspace;
use crate::view::invocation::Listed;
use crate::view::listing::{Listing, ListingLine};

const DISAGREEMENT: &str = "disagreement";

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
            file if file.eq_ignore_ascii_case("skill.md") => paths::file_name(paths::parent(&path)).to_owned(),
            file => file.strip_suffix(".md").map_or_else(|| workspace.show(&path), str::to_owned),
        };
        Self { name, path, verdict: Verdict::Failed(Box::new(error.clone().code("not-loaded"))) }
    }
}

/// Tests a group with one Claude Code. `report` gets its version and each result, as soon as that is known.
pub fn run(client: &Client, group: &Group, mut report: impl FnMut(&str, TestResult)) -> Result<()> {
    let Group { view, settings, tested } = group;
    let (mut observer, listing) = (Observer::start(client, view, settings)?, Listing::of(view, settings, None));
    for index in tested {
        let entry = &view.entries[*index];
        let verdict = match &entry.page {
            _ if entry.same_file_as.is_some() => Verdict::Ignored("it is another name for one file"),
            Ok(_) if entry.is_dormant() => Verdict::Ignored("it waits for its `paths`"),
            Ok(_) if !entry.loads() => failed("not-loaded", "Claude Code keeps this name for itself"),
            Ok(_) => {
                let (shown, name) = (show::describe(view, settings, &listing, *index, ARGUMENTS)?, entry.slash_name());
                let mut namesakes = view.names().claimants(&name).iter().copied();
                let listed =
                    namesakes.find(|other| view.entries[*other].slash_name() == name && listing.line(*other).is_some());
                let line = listed.and_then(|listed| listing.line(listed)).map(ListingLine::text);
                judge(&mut observer, &shown, &name, line.as_deref(), view.workspace)?
            }
            Err(cause) => failed("not-loaded", format!("Claude Code cannot use it: {cause}")),
        };
        let verdict = match verdict {
            Verdict::Failed(cause) => {
                let message = format!("`/{}`: {}", entry.known_name(), cause.message);
                let help = (cause.code == Some(DISAGREEMENT)).then(|| blame(observer.version()));
                Verdict::Failed(Box::new(
                    help.into_iter().fold(Diagnostic { message, ..cause.file(&entry.path) }, Diagnostic::help),
                ))
            }
            other => other,
        };
        report(observer.version(), TestResult { name: entry.known_name(), path: entry.path.clone(), verdict });
    }
    Ok(())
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
        let is_lost =
            observer.invoke(&rival.name, !rival.name.contains(' '))?.is_none_or(|sent| sent.text != shown.text);
        let path = rival.path.as_ref().map(|it| format!(" `{}`", workspace.show(it))).unwrap_or_default();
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
    let Some(sent) = observer.invoke(&row.name, is_typed)? else {
        return Ok(disagreement("whether it loads", "it loads", "it does not run"));
    };
    if sent.text != shown.text {
        return Ok(disagreement("its text", &shown.text, &sent.text));
    }
    let line = observer.listed(own_name);
    if line != expected_line {
        return Ok(disagreement("its line in the listing", expected_line.unwrap_or("none"), line.unwrap_or("none")));
    }
    let is_meant = !invocation.by_model || invocation.listing == Listed::ByName;
    Ok(match (&shown.why_undescribed, shown.why_unread) {
        (_, Some(why)) => failed("undescribed", format!("its description and settings are not read, since {why}")),
        (Some(why), _) if !is_meant => Verdict::Failed(Box::new(
            Diagnostic::error("the model does not get its description").code("undescribed").note(why),
        )),
        _ => Verdict::Passed,
    })
}

fn disagreement(what: &str, ours: &str, theirs: &str) -> Verdict {
    let [ours, theirs] = first_difference([ours, theirs]);
    let diagnostic = Diagnostic::error(format!("the client and `skill` disagree on {what}")).code(DISAGREEMENT);
    let diagnostic = diagnostic.note(format!("expected: {ours}")).note(format!("the client: {theirs}"));
    Verdict::Failed(Box::new(diagnostic))
}

/// Each text from a little before the two part.
pub(super) fn first_difference(texts: [&str; 2]) -> [String; 2] {
    let shared = texts[0].bytes().zip(texts[1].bytes()).take_while(|(a, b)| a == b).count();
    texts.map(|it| crate::base::secrets::masked(it)).map(|it| {
        it[text::floor_boundary(&it, shared.saturating_sub(30))..text::floor_boundary(&it, shared + 70)].to_owned()
    })
}
