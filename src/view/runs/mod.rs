//! A skill's past uses ("runs"), read from Claude Code's transcripts.
//!
//! Transcripts are sensitive, so they are read only when the user asks for it. Their format is not
//! documented, so any row that cannot be parsed is skipped.

mod outcome;
mod prompt;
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

/// Claude Code names a project's transcript folder after the project's path. A longer name is
/// truncated to this length, and a hash is appended.
const FOLDER_NAME_LENGTH: usize = 200;

/// One use of a skill.
pub struct Run {
    /// When the run started, in UTC, such as `2027-01-31T09:30:00.000Z`.
    pub time: String,
    /// The prompt that the user typed to start the run.
    pub request: String,
    pub outcome: Outcome,
}

/// The folder of the current project. Only conversations in this folder are searched for past uses
/// of a skill.
pub fn project_folder<'a>(workspace: &'a Workspace) -> &'a Path {
    let project = workspace.project.as_ref().map(|project| &project.base);
    workspace.repository.as_ref().or(project).unwrap_or(&workspace.start)
}

/// The latest uses of the skill `entry` in the current project, newest first. Returns at most
/// `most` runs.
pub fn newest(view: &View, entry: &Entry, most: usize) -> Vec<Run> {
    let (workspace, names) = (view.workspace, names_of(view, entry));
    let runs = Mutex::new(BTreeMap::new());
    let transcripts = transcripts(workspace);
    let megabytes =
        transcripts.iter().filter_map(|path| workspace.tree.size(path)).sum::<u64>() / 1_000_000;
    parallel::map_jobs(megabytes as usize, transcripts, |path| {
        Session::new(workspace.tree, &path, project_folder(workspace), &names).read(|run| {
            let mut runs = runs.lock().unwrap_or_else(PoisonError::into_inner);
            // Key by time and request to remove duplicates: a resumed conversation's transcript
            // repeats the original's rows, with the same timestamps.
            runs.insert((Reverse(run.time.clone()), run.request.clone()), run);
            if runs.len() > most {
                runs.pop_last();
            }
        });
    });
    runs.into_inner().unwrap_or_else(PoisonError::into_inner).into_values().collect()
}

/// The names that `entry` may have in transcripts: its current names, and the names that it had as
/// a command or before it moved into a plugin.
fn names_of(view: &View, entry: &Entry) -> Vec<String> {
    let mut names = Vec::from_iter(Claim::of_any(entry).names().cloned());
    names.extend([entry.name.clone(), entry.name.replace('-', ":")]);
    let is_anothers = |name: &str| {
        view.names().winner(name).is_some_and(|winner| view.entries[winner].path != entry.path)
    };
    names.retain(|name| *name == entry.slash_name() || !is_anothers(name));
    names
}

/// The transcripts whose folder name suggests that the conversation started in the project.
/// Different project paths can give the same folder name, so each row's `cwd` is checked later.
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
