//! Holds (leaves for the user to decide) each move that no new line in `.gitignore` or
//! `.gitattributes` can make safe:
//!
//! - git fails, so there is no way to tell what git would commit;
//! - the file is marked skip-worktree or assume-unchanged, and the new file would lose that mark;
//! - the file belongs to another repository, such as a submodule;
//! - the file contains credentials, and enters a repository that would commit the file.

use super::{Route, RouteKind};
use crate::base::diagnostic::Diagnostic;
use crate::base::{paths, secrets};
use crate::files::Node;
use crate::files::git::Tracked;
use crate::plan::proof::{Differences, MovedFile, Sides};
use crate::plan::{Hold, HoldKind};
use crate::syntax::quote;
use crate::view::GitIgnored;

/// Returns a hold for each unsafe move. Call this after the `.gitignore` repairs, because a file
/// with credentials is safe once a repair makes git ignore it.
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

fn hold(
    kind: HoldKind,
    file: &MovedFile,
    cause: impl Into<String>,
    help: impl Into<String>,
) -> Hold {
    Hold::new(kind, Diagnostic::warning(cause).file(&file.from).help(help))
}

fn git_failure(file: &MovedFile, route: &Route) -> Option<Hold> {
    let cause = route.source.failure().or(route.target.failure())?;
    let cause = format!("git failed when asked whether it would commit the file: {cause}");
    Some(hold(
        HoldKind::GitUnknown,
        file,
        cause,
        "make sure that `git status` works here, and run the command again",
    ))
}

fn overlooked_edits(sides: &Sides, file: &MovedFile, route: &Route) -> Option<Hold> {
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
    // Use a separate command for each flag. When `git update-index` is given both flags at once, it
    // clears only one of them.
    let flags =
        [(skip_worktree, "--no-skip-worktree"), (assume_unchanged, "--no-assume-unchanged")];
    let command =
        |flag| format!("{git} update-index {flag} -- {}", quote::shell(&paths::slashed(&path)));
    let commands: Vec<String> =
        flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| command(flag)).collect();
    let help = format!("to remove the mark, run `{}`", commands.join(" && "));
    let cause = "the file is marked skip-worktree or assume-unchanged; the move would drop that \
        mark, so git would commit your local edits";
    file.leaves.then(|| hold(HoldKind::GitOverlooks, file, cause, help))
}

/// Holds a move that would take a file out of a nested repository, such as a submodule. Only an
/// undo or a move between scopes is allowed to take a file out of its repository.
fn other_repository(sides: &Sides, file: &MovedFile, route: &Route) -> Option<Hold> {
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
                "the file belongs to the repository in `{}`, and the move would take it out of that repository",
                sides.before.show(&route.source.top)
            );
            hold(
                HoldKind::OtherRepository,
                file,
                cause,
                "run the command again from inside that repository",
            )
        })
}

fn new_credentials(
    sides: &Sides,
    file: &MovedFile,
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
        let help =
            format!("remove the credentials, or have git ignore `{}`", sides.before.show(&file.to));
        hold(HoldKind::Credentials, file, cause, help)
    })
}
