//! `skill test`: each page loads, wins its name, reaches the model and expands as `skill show` says.

use std::path::PathBuf;

use super::observer::{ARGUMENTS, Observer};
use super::process::Client;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::text;
use crate::ops::show::{self, Shown};
use crate::view::invocation::Listed;
use crate::view::listing::Listing;
use crate::view::settings::Settings;
use crate::view::{Entry, Scope, ScopeKind, View, Workspace};

/// The pages to test, in what a client loads from here.
pub struct Suite<'a> {
    pub view: View<'a>,
    pub settings: Vec<Settings>,
    /// Positions in the view.
    pub pages: Vec<usize>,
}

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

impl<'a> Suite<'a> {
    /// With no `names`, every page of `scope` that Claude Code loads from here.
    pub fn new(workspace: &'a Workspace<'a>, scope: &Scope, names: &[String]) -> Result<Self> {
        let mut view = View::loaded(workspace);
        let mut pages = names.iter().map(|name| show::find(&mut view, scope, name)).collect::<Result<Vec<_>>>()?;
        if names.is_empty() {
            let own: foldhash::HashSet<_> = view.within_reach(scope).into_iter().map(std::ptr::from_ref).collect();
            // A plugin in a skills folder belongs to that folder's scope.
            let is_inner = |it: &Scope| it.kind == ScopeKind::Plugin && it.base.parent() == Some(&scope.skills());
            let is_own = |it: &Entry| own.contains(&std::ptr::from_ref(it)) || is_inner(&it.scope);
            pages.extend((0..view.entries.len()).filter(|it| is_own(&view.entries[*it])));
        }
        pages.sort_by_cached_key(|index| (view.entries[*index].known_name(), *index));
        pages.dedup();
        Ok(Self { settings: workspace.settings_from(&workspace.start), view, pages })
    }

    /// Starts the client once. `report` gets its version and each result, as soon as that is known.
    pub fn run(&self, client: &Client, mut report: impl FnMut(&str, &TestResult)) -> Result<(String, Vec<TestResult>)> {
        let mut observer = Observer::start(client, &self.view, &self.settings)?;
        let (listing, mut results) = (Listing::of(&self.view, &self.settings, None), vec![]);
        for index in &self.pages {
            let entry = &self.view.entries[*index];
            let verdict = match &entry.page {
                _ if entry.same_file_as.is_some() => Verdict::Ignored("it is another name for one file"),
                Ok(_) if entry.is_dormant() => Verdict::Ignored("it waits for its `paths`"),
                Ok(_) => judge(
                    &mut observer,
                    &show::describe(&self.view, &self.settings, &listing, *index, ARGUMENTS)?,
                    &entry.slash_name(),
                    self.view.workspace,
                )?,
                Err(cause) => failed("not-loaded", format!("Claude Code cannot use it: {cause}")),
            };
            let verdict = match verdict {
                Verdict::Failed(it) => {
                    let message = format!("`/{}`: {}", entry.known_name(), it.message);
                    Verdict::Failed(Box::new(Diagnostic { message, ..it.file(&entry.path) }))
                }
                other => other,
            };
            results.push(TestResult { name: entry.known_name(), path: entry.path.clone(), verdict });
            results.last().into_iter().for_each(|result| report(observer.version(), result));
        }
        Ok((observer.version().to_owned(), results))
    }
}

fn failed(code: &'static str, message: impl Into<String>) -> Verdict {
    Verdict::Failed(Box::new(Diagnostic::error(message).code(code)))
}

/// `own_name` is the one that its path gives it.
fn judge(observer: &mut Observer, shown: &Shown, own_name: &str, workspace: &Workspace) -> Result<Verdict> {
    let Shown { row, invocation, .. } = shown;
    let is_typed = invocation.by_user && !row.name.contains(' ');
    if !is_typed && !invocation.by_model {
        return Ok(Verdict::Ignored("nobody may invoke it"));
    }
    if let Some(rival) = row.hidden_by.first() {
        let is_lost = observer.invoke(&rival.name, is_typed)?.is_none_or(|sent| sent.text != shown.text);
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
    if line != shown.line.as_deref() {
        return Ok(disagreement(
            "its line in the listing",
            shown.line.as_deref().unwrap_or("none"),
            line.unwrap_or("none"),
        ));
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
    let diagnostic = Diagnostic::error(format!("the client and `skill` disagree on {what}")).code("disagreement");
    let diagnostic = diagnostic.note(format!("expected: {ours}")).note(format!("the client: {theirs}"));
    Verdict::Failed(Box::new(diagnostic.help("the client is right, and this is a bug in `skill`: please report it")))
}

/// Each text from a little before the two part.
pub(super) fn first_difference(texts: [&str; 2]) -> [String; 2] {
    let shared = texts[0].bytes().zip(texts[1].bytes()).take_while(|(a, b)| a == b).count();
    texts.map(|it| crate::base::secrets::masked(it)).map(|it| {
        it[text::floor_boundary(&it, shared.saturating_sub(30))..text::floor_boundary(&it, shared + 70)].to_owned()
    })
}
