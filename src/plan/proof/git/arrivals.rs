//! The moves that no ignore rule or filter can make safe.

use super::{Route, RouteKind};
use crate::base::diagnostic::Diagnostic;
use crate::base::{paths, secrets};
use crate::files::Node;
use crate::files::git::Tracked;
use crate::plan::proof::{Carried, Differences, Sides};
use crate::plan::{Hold, HoldKind};
use crate::syntax::quote;
use crate::view::GitIgnored;

/// This runs after the repairs, which may have made git ignore a file with credentials.
pub fn compare(sides: &Sides) -> Differences {
    let (mut found, mut ignored_after) = (Differences::default(), GitIgnored::new(&sides.after));
    for file in sides.carried.iter().filter(|moved| !moved.is_folder) {
        let route = sides.route(file);
        let holds = [
            git_failure(file, &route),
            overlooked_edits(sides, file, &route),
            other_repository(sides, file, &route),
            new_credentials(sides, file, &route, &mut ignored_after),
        ];
        found.holds.extend(holds.into_iter().flatten().map(|hold| (file.from.clone(), hold)));
    }
    found
}

fn hold(kind: HoldKind, file: &Carried, cause: impl Into<String>, help: impl Into<String>) -> Hold {
    Hold::new(kind, Diagnostic::warning(cause).file(&file.from).help(help))
}

fn git_failure(file: &Carried, route: &Route) -> Option<Hold> {
    let cause = route.source.failure().or(route.target.failure())?;
    let cause = format!("git does not say whether it would commit it: {cause}");
    Some(hold(
        HoldKind::GitUnknown,
        file,
        cause,
        "see that `git status` works here, and run the command again",
    ))
}

fn overlooked_edits(sides: &Sides, file: &Carried, route: &Route) -> Option<Hold> {
    let Tracked::Overlooked { skip_worktree, assume_unchanged } =
        route.source.tracked(&file.real)?
    else {
        return None;
    };
    let (workspace, top) = (sides.before, &route.source.top);
    let (git, path) = match workspace.repository_of(&workspace.cwd.join(".git")).top == *top {
        true => ("git".to_owned(), paths::relative(&file.real, &workspace.cwd)),
        false => {
            (format!("git -C {}", workspace.shell_word(top)), paths::relative(&file.real, top))
        }
    };
    // Given both flags at once, git clears only one.
    let flags =
        [(skip_worktree, "--no-skip-worktree"), (assume_unchanged, "--no-assume-unchanged")];
    let command =
        |flag| format!("{git} update-index {flag} -- {}", quote::shell(&paths::slashed(&path)));
    let commands: Vec<String> =
        flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| command(flag)).collect();
    let help = format!("to let git see those edits, run `{}`", commands.join(" && "));
    let cause = "git is told to overlook its edits, and would commit them in a new file";
    file.leaves.then(|| hold(HoldKind::GitOverlooks, file, cause, help))
}

/// Only a move between scopes is meant to take a file out of its repository.
fn other_repository(sides: &Sides, file: &Carried, route: &Route) -> Option<Hold> {
    let root = &sides.plan.root;
    let is_nearby = file.real.starts_with(&route.target.top) || file.real.starts_with(&root.folder);
    let is_meant = sides.plan.intent.is_undo() || root.reaches_personal;
    (file.leaves
        && route.kind != RouteKind::WithinRepository
        && route.source.exists()
        && is_nearby
        && !is_meant)
        .then(|| {
            let cause = format!(
                "it belongs to the repository in `{}`",
                sides.before.show(&route.source.top)
            );
            hold(HoldKind::OtherRepository, file, cause, "move it in that repository")
        })
}

fn new_credentials(
    sides: &Sides,
    file: &Carried,
    route: &Route,
    ignored_after: &mut GitIgnored,
) -> Option<Hold> {
    let Node::File { bytes, .. } = sides.plan.planned(&file.to)? else { return None };
    let is_exposed = route.kind == RouteKind::IntoRepository
        && !sides.plan.intent.is_undo()
        && secrets::is_in_file(&paths::slashed(&paths::in_skill(&file.to)), bytes)
        && !ignored_after.contains(&file.to);
    is_exposed.then(|| {
        let cause = format!(
            "`{}` contains credentials, and git would commit them",
            sides.before.show(&file.from)
        );
        let help = format!("take them out, or have git ignore `{}`", sides.before.show(&file.to));
        hold(HoldKind::Credentials, file, cause, help)
    })
}
