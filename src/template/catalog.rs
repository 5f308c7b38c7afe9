//! Where templates are kept, and which one a name means.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{MANIFEST, Template, files, mistake};
use crate::base::diagnostic::{Diagnostic, quoted_list};
use crate::base::error::{Error, Result};
use crate::base::{paths, text};
use crate::files::Tree;
use crate::skill::name;
use crate::template::builtin::TEMPLATES;
use crate::view::{ScopeKind, Workspace};

/// Beside `skills`, in a project's `.claude` and in the personal one.
const FOLDER: &str = "skill-templates";

/// Strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Project,
    Personal,
    Starter,
}

/// A template that has not been read yet.
pub struct Found {
    pub name: String,
    pub origin: Origin,
    /// A starter's is within the binary.
    pub folder: PathBuf,
    /// Whether a stronger template has the same name.
    pub is_hidden: bool,
}

impl Found {
    pub fn open(&self) -> Result<Template> {
        match TEMPLATES.get_dir(&self.folder).filter(|_| self.origin == Origin::Starter) {
            Some(starter) => Template::parse(&self.folder, files::embedded(starter)),
            None => open_folder(&self.folder),
        }
    }
}

/// Every template that has a name here, strongest first. Among projects the nearest is the strongest.
pub fn all(workspace: &Workspace) -> Vec<Found> {
    let mut folders = vec![];
    for scope in workspace.scopes_from(&workspace.start) {
        let origin = match scope.kind {
            ScopeKind::Project => Origin::Project,
            ScopeKind::Personal => Origin::Personal,
            _ => continue,
        };
        let entries = scope.folder.join(FOLDER).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut kept: Vec<_> =
            entries.filter(|it| Tree::DISK.is_folder(it) && !paths::file_name(it).starts_with('.')).collect();
        kept.sort();
        folders.extend(kept.into_iter().map(|folder| (origin, folder)));
    }
    let starters = TEMPLATES.get_dir("starters").into_iter().flat_map(|starters| starters.dirs());
    folders.extend(starters.map(|starter| (Origin::Starter, starter.path().to_owned())));
    folders.sort_by_key(|(origin, _)| *origin);

    let mut found: Vec<Found> = vec![];
    for (origin, folder) in folders {
        let name = paths::file_name(&folder).to_owned();
        let is_hidden = found.iter().any(|stronger| text::folded(&stronger.name) == text::folded(&name));
        found.push(Found { name, origin, folder, is_hidden });
    }
    found
}

/// Opens the template that `--template` names: a folder if it is written as a path, and else one of [`all`].
pub fn find(workspace: &Workspace, typed: &str) -> Result<Template> {
    let folder = paths::normalize(&workspace.start.join(typed));
    if typed.contains(std::path::is_separator) || [".", ".."].contains(&typed) {
        return open_folder(&folder);
    }
    let all = all(workspace);
    if let Some(found) = all.iter().find(|found| text::folded(&found.name) == text::folded(typed)) {
        return found.open();
    }
    let similar = name::similar(typed, all.iter().filter(|it| !it.is_hidden).map(|it| it.name.as_str()));
    let help = match similar.as_slice() {
        _ if Tree::DISK.exists(&folder.join(MANIFEST)) => format!("for the folder of that name, write `./{typed}`"),
        [] => "`skill templates` lists them".into(),
        names => format!("did you mean {}?", quoted_list(names)),
    };
    Err(Error::refused(Diagnostic::error(format!("there is no template `{typed}`")).help(help)))
}

fn open_folder(folder: &Path) -> Result<Template> {
    // Asked first, so that a folder named by mistake is not read through.
    match (Tree::DISK.is_folder(folder), Tree::DISK.is_occupied(&folder.join(MANIFEST))) {
        (false, _) => Err(mistake("there is no such folder", folder)),
        (_, false) => Err(mistake(format!("this folder is not a template: it has no `{MANIFEST}`"), folder)),
        _ => Template::parse(folder, files::read(folder)?),
    }
}
