//! What still ties a moved skill to the place that it left. No edit can settle these, so they are reported.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::Diagnostic;
use crate::base::{limits, paths, text};
use crate::plan::Plan;
use crate::view::{Scope, ScopeKind, Workspace};

/// The ties of the skills that `plan` takes to `scope`. `moves` has each one's folder before and after.
pub fn find(workspace: &Workspace, plan: &Plan, scope: &Scope, moves: &[(&Path, &Path)]) -> Vec<Diagnostic> {
    let mut found = vec![];
    for (path, change) in plan.changes.iter().filter(|(_, it)| it.after.exists()) {
        let tie = match moves.iter().find(|(_, folder)| path.starts_with(folder)) {
            Some(own) => lost_way(workspace, plan, scope, moves, *own, path),
            None if scope.kind == ScopeKind::Personal && change.before.exists() => way_home(plan, moves, path),
            None => None,
        };
        found.extend(tie);
    }
    found
}

/// The first path in a moved file that climbs out of its skill, and misses its target from the new place.
fn lost_way(
    workspace: &Workspace,
    plan: &Plan,
    scope: &Scope,
    moves: &[(&Path, &Path)],
    (source, folder): (&Path, &Path),
    path: &Path,
) -> Option<Diagnostic> {
    let old_path = source.join(path.strip_prefix(folder).ok()?);
    let new = plan.tree().text(path, limits::FILE_BYTES).ok().filter(|_| !plan.tree().is_link(path))?.text;
    let old = workspace.tree.text(&old_path, limits::FILE_BYTES).ok()?.text;
    let unchanged: foldhash::HashSet<&str> = climbs(&old).map(|span| &old[span]).collect();
    let afterwards = |target: &Path| -> PathBuf {
        let moved = moves.iter().find_map(|(from, to)| Some(to.join(target.strip_prefix(from).ok()?)));
        moved.unwrap_or_else(|| target.to_owned())
    };
    climbs(&new).find_map(|span| {
        let typed = &new[span.clone()];
        let starts_at_skill = new[..span.start].ends_with("CLAUDE_SKILL_DIR}/");
        let bases = if starts_at_skill { [source, folder] } else { [paths::parent(&old_path), paths::parent(path)] };
        let [before, after] = bases.map(|base| paths::normalize(&base.join(typed)));
        let message = if unchanged.contains(typed) && workspace.tree.exists(&before) && afterwards(&before) != after {
            format!("this path no longer leads to `{}`", workspace.show(&afterwards(&before)))
        } else if scope.kind == ScopeKind::Plugin && plan.tree().exists(&after) && !after.starts_with(&scope.base) {
            "this path leads out of the plugin, and an installed copy has only the plugin's files".into()
        } else {
            return None;
        };
        let warning = Diagnostic::warning(message).code("lost-path").at(path, &new, span);
        Some(warning.help("put that file in the skill, or start the path from `${CLAUDE_PROJECT_DIR}`"))
    })
}

/// The paths in `source` that start with `../`.
fn climbs(source: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    source.match_indices("../").filter_map(move |(start, _)| {
        if start < end {
            return None;
        }
        end = text::run_end(source, start, |c| c.is_alphanumeric() || "/._-".contains(c));
        let typed = &source[start..end];
        // A full stop ends the sentence.
        let length = typed.strip_suffix('.').filter(|it| !it.ends_with('.')).unwrap_or(typed).len();
        Some(start..start + length)
    })
}

/// A file of the project that now has the path of a personal skill.
fn way_home(plan: &Plan, moves: &[(&Path, &Path)], path: &Path) -> Option<Diagnostic> {
    let is_shared = path.starts_with(&plan.root.folder) && !paths::file_name(path).contains(".local.");
    let source = plan.tree().text(path, limits::FILE_BYTES).ok().filter(|_| is_shared)?.text;
    let span = moves.iter().find_map(|(_, folder)| {
        let end = format!("skills/{}", paths::file_name(folder));
        source.find(&end).map(|at| at..at + end.len())
    })?;
    let warning = Diagnostic::warning("this now leads to a personal skill, which others in the project do not have");
    Some(warning.code("personal-path").at(path, &source, span))
}
