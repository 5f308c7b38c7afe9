//! A skill's past runs, from Claude Code's transcripts.
//!
//! Transcripts are private, so they are read only when the user asks for that. Their format is not documented, so a row that is
//! not understood is skipped.

mod outcome;
mod rows;
mod session;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub use self::outcome::Outcome;
use self::session::Session;
use super::names::Claim;
use super::{Entry, View, Workspace};
use crate::base::{parallel, paths};

/// Claude Code cuts a longer folder name here, and adds a hash.
const FOLDER_NAME_LENGTH: usize = 200;

/// One use of a skill.
pub struct Run {
    /// In UTC, as `2027-01-31T09:30:00.000Z`.
    pub time: String,
    /// What the user typed.
    pub request: String,
    pub outcome: Outcome,
}

/// The project whose transcripts count.
pub fn project_folder<'a>(workspace: &'a Workspace) -> &'a Path {
    let project = workspace.project.as_ref().map(|project| &project.base);
    workspace.repository.as_ref().or(project).unwrap_or(&workspace.start)
}

/// The `most` newest uses of `entry` in the current project, newest first.
pub fn newest(view: &View, entry: &Entry, most: usize) -> Vec<Run> {
    let (workspace, names) = (view.workspace, names_of(view, entry));
    let runs = Mutex::new(BTreeMap::new());
    let transcripts = transcripts(workspace);
    let megabytes =
        transcripts.iter().filter_map(|path| workspace.tree.size(path)).sum::<u64>() / 1_000_000;
    parallel::map_jobs(megabytes as usize, transcripts, |path| {
        Session::new(workspace.tree, &path, project_folder(workspace), &names).read(|run| {
            let mut runs = runs.lock().unwrap_or_else(PoisonError::into_inner);
            // A resumed conversation repeats the rows of the first, with their times.
            runs.insert((Reverse(run.time.clone()), run.request.clone()), run);
            if runs.len() > most {
                runs.pop_last();
            }
        });
    });
    runs.into_inner().unwrap_or_else(PoisonError::into_inner).into_values().collect()
}

/// The names that it has, and those that it had as a command or before it moved into a plugin.
fn names_of(view: &View, entry: &Entry) -> Vec<String> {
    let mut names = Vec::from_iter(Claim::of_any(entry).names().cloned());
    names.extend([entry.name.clone(), entry.name.replace('-', ":")]);
    let is_anothers = |name: &str| {
        view.names().winner(name).is_some_and(|winner| view.entries[winner].path != entry.path)
    };
    names.retain(|name| *name == entry.slash_name() || !is_anothers(name));
    names
}

/// The transcripts of conversations that may have started in the project. Their rows tell for certain.
fn transcripts(workspace: &Workspace) -> Vec<PathBuf> {
    let units = project_folder(workspace)
        .to_string_lossy()
        .encode_utf16()
        .take(FOLDER_NAME_LENGTH)
        .collect::<Vec<_>>();
    let letter =
        |unit: u16| char::from_u32(unit.into()).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    let own_name = String::from_iter(units.into_iter().map(letter));
    let folders = workspace
        .personal
        .iter()
        .flat_map(|personal| workspace.tree.children(&personal.folder.join("projects")));
    let is_own = |folder: &PathBuf| {
        let rest = paths::file_name(folder).strip_prefix(&own_name);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    };
    folders.filter(is_own).flat_map(|folder| rows::files_in(workspace.tree, &folder)).collect()
}
