//! `--verify`: every name is run on the tree as it is and as it is planned, and the two are compared.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::observer::{ARGUMENTS, Observer, Sent};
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
    /// How many names do the same afterwards.
    pub names: usize,
    /// The client's. Empty where there was nothing to ask.
    pub version: String,
    /// For each name that does not, by the page that it ran.
    pub holds: Holds,
}

/// One name on one side.
struct Run {
    sent: Option<Sent>,
    is_listed: bool,
    /// Whether the text is what the view says.
    is_as_expected: bool,
}

pub fn run(client: &Client, workspace: &Workspace, plan: &Plan) -> Result<Verification> {
    let is_touched = |scope: &&Scope| {
        scope.skill_paths.iter().chain(&scope.command_paths).any(|it| plan.touches(it))
    };
    let (plugins, projects): (Vec<&Scope>, Vec<_>) = plan
        .intent
        .surroundings
        .scopes
        .iter()
        .filter(is_touched)
        .partition(|it| it.kind == ScopeKind::Plugin);
    let plugins: BTreeSet<&PathBuf> =
        plugins.into_iter().map(|it| &it.base).chain(&plan.intent.surroundings.plugins).collect();
    let others = projects
        .into_iter()
        .filter(|it| it.kind == ScopeKind::Project && !workspace.start.starts_with(&it.base));
    let mut verification = Verification::default();
    for start in
        [&workspace.start].into_iter().chain(others.map(|it| &it.base)).filter(|_| !plan.is_empty())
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
            scopes.extend(more.filter(|it| !scopes.contains(it)).collect::<Vec<_>>());
            scopes
        };
        let views = [View::of(&before, &scopes(&before)), View::of(&after, &scopes(&after))];
        // What lies above a subproject was run from there.
        compare(client, plan, &views, |it| is_first || it.scope.base == *start, &mut verification)?;
    }
    Ok(verification)
}

fn compare(
    client: &Client,
    plan: &Plan,
    [before, after]: &[View; 2],
    is_wanted: impl Fn(&Entry) -> bool,
    verification: &mut Verification,
) -> Result<()> {
    let origin = |entry: &Entry| {
        plan.intent
            .origins
            .get(entry.real_path())
            .map_or(entry.real_path().to_owned(), Clone::clone)
    };
    let successors: HashMap<PathBuf, &Entry> =
        after.entries.iter().rev().map(|it| (origin(it), it)).collect();
    let settings = before.workspace.settings_from(&before.workspace.start);
    let mut names: Vec<(&Path, [String; 2], bool)> = vec![];
    for (name, claimants) in before.names().iter() {
        let entry = &before.entries[claimants[0]];
        let Some(invocation) =
            Claim::of(entry).map(|claim| Invocation::of(entry, &claim, &settings))
        else {
            continue;
        };
        let is_typed = invocation.by_user && !name.contains(' ');
        let is_promised = name.starts_with(&entry.scope.slash_name(""))
            && !entry.scope.is_read_only
            && !entry.is_dormant();
        if is_promised && is_wanted(entry) && (is_typed || invocation.by_model) {
            let is_renamed =
                [&*entry.path, entry.real_path()].iter().any(|it| plan.intent.gives_up_names(it));
            let new = successors
                .get(entry.real_path())
                .filter(|_| is_renamed)
                .map_or(name.to_owned(), |it| it.known_name());
            names.push((&entry.path, [name.to_owned(), new], is_typed));
        }
    }
    names.sort();
    if names.is_empty() {
        return Ok(());
    }
    let observe = |side: usize, view: &View| -> Result<(String, Vec<Run>)> {
        let settings = view.workspace.settings_from(&view.workspace.start);
        let mut observer = Observer::start(client, view, &settings)?;
        let run = |(_, name, is_typed): &(_, [String; 2], bool)| {
            let (sent, entry) = (
                observer.invoke(&name[side], *is_typed)?,
                view.names().winner(&name[side]).map(|it| &view.entries[it]),
            );
            let expected = entry.and_then(|it| {
                Some(expansion::expand(
                    view.workspace,
                    &settings,
                    it,
                    it.page.as_ref().ok()?,
                    ARGUMENTS,
                ))
            });
            let is_as_expected =
                sent.as_ref().is_some_and(|it| Some(&it.text) == expected.as_ref());
            Ok(Run { sent, is_listed: observer.listed(&name[side]).is_some(), is_as_expected })
        };
        let runs = names.iter().map(run).collect::<Result<_>>()?;
        Ok((observer.version().to_owned(), runs))
    };
    let (earlier, later) = parallel::join(usize::MAX, || observe(0, before), || observe(1, after));
    let ((version, earlier), (_, later)) = (earlier?, later?);
    for ((path, [name, _], _), (old, new)) in names.iter().zip(earlier.iter().zip(&later)) {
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

/// What would change, with both sides of it. A text may differ by the plan's own edits, and a repair switches settings on.
fn difference(old: &Run, new: &Run, is_repaired: bool) -> Option<(&'static str, [String; 2])> {
    let body = |sent: &Sent| {
        let rest = sent
            .text
            .strip_prefix("Base directory for this skill: ")
            .and_then(|it| it.split_once("\n\n"));
        rest.map_or(&*sent.text, |(_, rest)| rest)
            .trim_start_matches('\u{feff}')
            .trim_start()
            .to_owned()
    };
    let said = |is_so: bool, what: &str| format!("it is {}{what}", if is_so { "" } else { "not " });
    match (&old.sent, &new.sent) {
        (None, _) => None,
        (Some(_), None) => Some(("no longer run", [true, false].map(|it| said(it, "loaded")))),
        _ if is_repaired && new.is_as_expected => None,
        (Some(a), Some(b)) if body(a) != body(b) && !(old.is_as_expected && new.is_as_expected) => {
            Some(("send another text", [body(a), body(b)]))
        }
        (Some(a), Some(b)) if a.model != b.model => {
            Some(("use another model", [a.model.clone(), b.model.clone()]))
        }
        _ => (old.is_listed != new.is_listed)
            .then(|| ("be listed differently", [old, new].map(|it| said(it.is_listed, "listed")))),
    }
}
