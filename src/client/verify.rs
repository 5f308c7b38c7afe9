//! `--verify`: runs every slash name in Claude Code before and after the planned changes, and
//! compares the results.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::observer::{ARGUMENTS, Invoker, Observer, Sent};
use super::process::Client;
use super::test::first_difference;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::base::parallel;
use crate::plan::Fate;
use crate::plan::{Hold, HoldKind, Holds, Plan};
use crate::view::invocation::Invocation;
use crate::view::names::Claim;
use crate::view::{Entry, Scope, ScopeKind, View, Workspace, expansion};

#[derive(Default)]
pub struct Verification {
    /// The number of slash names that behave the same after the plan.
    pub names: usize,
    /// Claude Code's version. Empty if there were no names to verify.
    pub version: String,
    /// For each slash name whose behaviour would change: the file that the name runs now, and the
    /// reason to hold (not apply) the change to that file.
    pub holds: Holds,
}

/// The result of invoking one slash name, either before or after the plan.
struct Run {
    sent: Option<Sent>,
    is_listed: bool,
    /// Whether the sent text equals the text that `expansion::expand` predicts.
    is_as_expected: bool,
}

/// One slash name to invoke before and after the plan.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Case<'a> {
    /// The file that the name runs before the plan.
    path: &'a Path,
    /// The name before the plan, then the name after the plan.
    names: [String; 2],
    invoker: Invoker,
}

pub fn run(client: &Client, workspace: &Workspace, plan: &Plan) -> Result<Verification> {
    let is_touched = |scope: &&Scope| {
        scope.skill_paths.iter().chain(&scope.command_paths).any(|folder| plan.touches(folder))
    };
    let (plugins, projects): (Vec<&Scope>, Vec<_>) = plan
        .intent
        .surroundings
        .scopes
        .iter()
        .filter(is_touched)
        .partition(|scope| scope.kind == ScopeKind::Plugin);
    let plugins: BTreeSet<&PathBuf> = plugins
        .into_iter()
        .map(|scope| &scope.base)
        .chain(&plan.intent.surroundings.plugins)
        .collect();
    let others = projects.into_iter().filter(|scope| {
        scope.kind == ScopeKind::Project && !workspace.start.starts_with(&scope.base)
    });
    let mut verification = Verification::default();
    for start in [&workspace.start]
        .into_iter()
        .chain(others.map(|scope| &scope.base))
        .filter(|_| !plan.is_empty())
    {
        let (mut before, mut after) = (workspace.clone(), workspace.in_tree(plan.tree()));
        (before.start, after.start) = (start.clone(), start.clone());
        let is_first = *start == workspace.start;
        let scopes = |side: &Workspace| {
            let mut scopes = if is_first { side.loaded_scopes() } else { side.scopes_from(start) };
            let more = plugins
                .iter()
                .filter(|_| is_first)
                .flat_map(|base| Scope::plugins_by_name(side.tree, base));
            scopes.extend(more.filter(|scope| !scopes.contains(scope)).collect::<Vec<_>>());
            scopes
        };
        let views = [View::of(&before, &scopes(&before)), View::of(&after, &scopes(&after))];
        // For a subproject, compare only its own entries. Entries of parent projects were already
        // compared in the first pass.
        compare(
            client,
            plan,
            &views,
            |entry| is_first || entry.scope.base == *start,
            &mut verification,
        )?;
    }
    Ok(verification)
}

/// The slash names that the plan must preserve, among the entries that pass `is_wanted`, sorted.
fn cases<'v>(
    plan: &Plan,
    [before, after]: &'v [View; 2],
    is_wanted: impl Fn(&Entry) -> bool,
) -> Vec<Case<'v>> {
    let origin = |entry: &Entry| {
        plan.intent
            .origins
            .get(entry.real_path())
            .map_or(entry.real_path().to_owned(), Clone::clone)
    };
    let successors: HashMap<PathBuf, &Entry> =
        after.entries.iter().rev().map(|entry| (origin(entry), entry)).collect();
    let settings = before.workspace.settings_from(&before.workspace.start);
    let mut cases = vec![];
    for (name, claimants) in before.names().iter() {
        let entry = &before.entries[claimants[0]];
        let Some(invocation) =
            Claim::of(entry).map(|claim| Invocation::of(entry, &claim, &settings))
        else {
            continue;
        };
        let Some(invoker) = Invoker::permitted(name, &invocation) else { continue };
        let is_promised = name.starts_with(&entry.scope.slash_name(""))
            && !entry.scope.is_read_only
            && !entry.is_dormant();
        if is_promised && is_wanted(entry) {
            let is_renamed = [&*entry.path, entry.real_path()]
                .iter()
                .any(|path| plan.intent.gives_up_names(path));
            let new = successors
                .get(entry.real_path())
                .filter(|_| is_renamed)
                .map_or(name.to_owned(), |successor| successor.known_name());
            cases.push(Case { path: &entry.path, names: [name.to_owned(), new], invoker });
        }
    }
    cases.sort();
    cases
}

/// Invokes each name in the views before and after the plan, and adds the results to
/// `verification`.
fn compare(
    client: &Client,
    plan: &Plan,
    views: &[View; 2],
    is_wanted: impl Fn(&Entry) -> bool,
    verification: &mut Verification,
) -> Result<()> {
    let [before, after] = views;
    let cases = cases(plan, views, is_wanted);
    if cases.is_empty() {
        return Ok(());
    }
    let observe = |side: usize, view: &View| -> Result<(String, Vec<Run>)> {
        let settings = view.workspace.settings_from(&view.workspace.start);
        let mut observer = Observer::start(client, view, &settings)?;
        let run = |case: &Case| {
            let name = &case.names[side];
            let sent = observer.invoke(name, case.invoker)?;
            let entry = view.names().winner(name).map(|index| &view.entries[index]);
            let expected = entry.and_then(|entry| {
                let file = entry.prompt_file.as_ref().ok()?;
                Some(expansion::expand(view.workspace, &settings, entry, file, ARGUMENTS))
            });
            let is_as_expected =
                sent.as_ref().is_some_and(|sent| Some(&sent.text) == expected.as_ref());
            Ok(Run { sent, is_listed: observer.listed(name).is_some(), is_as_expected })
        };
        let runs = cases.iter().map(run).collect::<Result<_>>()?;
        Ok((observer.version().to_owned(), runs))
    };
    let (earlier, later) = parallel::join(usize::MAX, || observe(0, before), || observe(1, after));
    let ((version, earlier), (_, later)) = (earlier?, later?);
    for (case, (old, new)) in cases.iter().zip(earlier.iter().zip(&later)) {
        let Case { path, names: [name, _], .. } = case;
        match difference(old, new, plan.intent.has(Fate::Repaired, path)) {
            None => verification.names += usize::from(old.sent.is_some()),
            Some((what, sides)) => {
                let [old, new] = first_difference([&sides[0], &sides[1]]);
                let diagnostic = Diagnostic::warning(format!(
                    "in Claude Code {version}, `/{name}` would {what}"
                ))
                .file(path);
                let diagnostic =
                    diagnostic.note(format!("now: {old}")).note(format!("afterwards: {new}"));
                verification
                    .holds
                    .push((path.to_path_buf(), Hold::new(HoldKind::ClientDiffers, diagnostic)));
            }
        }
    }
    verification.version = version;
    Ok(())
}

/// Describes how a slash name's behaviour would change, with the values before and after. `None` if
/// nothing changes, or if the change is intended. Two kinds of change are intended: the plan's own
/// edits to the text, and settings that take effect because the plan repairs invalid frontmatter.
fn difference(old: &Run, new: &Run, is_repaired: bool) -> Option<(&'static str, [String; 2])> {
    let body = |sent: &Sent| {
        let rest = sent
            .text
            .strip_prefix("Base directory for this skill: ")
            .and_then(|rest| rest.split_once("\n\n"));
        rest.map_or(&*sent.text, |(_, rest)| rest)
            .trim_start_matches('\u{feff}')
            .trim_start()
            .to_owned()
    };
    let said = |is_so: bool, what: &str| {
        format!("the slash command is {}{what}", if is_so { "" } else { "not " })
    };
    match (&old.sent, &new.sent) {
        (None, _) => None,
        (Some(_), None) => {
            Some(("no longer run", [true, false].map(|is_loaded| said(is_loaded, "loaded"))))
        }
        _ if is_repaired && new.is_as_expected => None,
        (Some(a), Some(b)) if body(a) != body(b) && !(old.is_as_expected && new.is_as_expected) => {
            Some(("send different text to the model", [body(a), body(b)]))
        }
        (Some(a), Some(b)) if a.model != b.model => {
            Some(("use a different model", [a.model.clone(), b.model.clone()]))
        }
        _ => (old.is_listed != new.is_listed).then(|| {
            (
                "appear differently in the skill listing",
                [old, new].map(|run| said(run.is_listed, "listed")),
            )
        }),
    }
}
