//! Finds and reads the files that an agent keeps in its older formats, such as prompts and rules.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::{Prompt, Trigger};
use crate::agents::{Agent, Format};
use crate::base::error::Result;
use crate::base::{limits, paths};
use crate::files::{Tree, Unreadable};
use crate::skill::PromptFile;
use crate::syntax::json;
use crate::view::{Scope, ScopeKind, Workspace};

pub struct SourceFile {
    pub path: PathBuf,
    /// The file's slash name, with `:` after each folder: `git/commit.toml` gives `git:commit`.
    pub name: String,
    pub file: Result<std::sync::Arc<PromptFile>, Unreadable>,
    /// The parsed prompt, or a message that says why the file is not valid in its format.
    pub prompt: Result<Prompt, String>,
}

#[derive(Default)]
pub struct SourceFiles {
    /// The folders, or single files, in which the sources were found.
    pub places: Vec<PathBuf>,
    pub sources: Vec<SourceFile>,
    /// Files in `places` that the agent does not load.
    pub strays: Vec<PathBuf>,
}

/// The folder that a format's paths are relative to: the home folder for the personal scope, or
/// else the project's folder.
pub fn base<'a>(workspace: &'a Workspace<'a>, scope: &'a Scope) -> &'a Path {
    workspace.home.as_ref().filter(|_| scope.kind == ScopeKind::Personal).unwrap_or(&scope.base)
}

pub fn find(agent: Agent, workspace: &Workspace, scope: &Scope) -> Result<SourceFiles> {
    let mut found = SourceFiles::default();
    let mut taken = HashSet::default();
    for format in &agent.facts().formats {
        // Skip a folder that was already read under another path. For example, `.agent` is often a
        // symlink to `.agents`.
        let mut seen = HashSet::default();
        for top in places(format, workspace, scope) {
            if !workspace.tree.exists(&top) || !seen.insert(workspace.tree.real(&top)) {
                continue;
            }
            for path in files(workspace.tree, &top, format.nests)? {
                match name(format, &top, &path) {
                    Some(name) if taken.insert(path.clone()) => {
                        found.sources.push(SourceFile::read(workspace, format, path, name));
                    }
                    _ => found.strays.push(path),
                }
            }
            found.places.extend(Some(top).filter(|top| !found.places.contains(top)));
        }
    }
    // Two formats may share a folder. List a file as a stray (not loaded by the agent) only if none
    // of the formats loads it.
    found.strays.retain(|path| taken.insert(path.clone()));
    // A command and a rule may have the same name. Number the duplicates (`name-2`), so that the
    // user can select each file by name.
    let mut names = HashSet::default();
    for source in found.sources.iter_mut().filter(|source| {
        !source.prompt.as_ref().is_ok_and(|prompt| prompt.start == Trigger::Always)
    }) {
        let numbered = (2..).map(|number| format!("{}-{number}", source.name));
        let free = [source.name.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| names.insert(name.clone()));
        source.name = free.unwrap_or_default();
    }
    Ok(found)
}

/// The paths where files of `format` may be in `scope`: first the format's default paths, then the
/// folders that the agent's settings add.
fn places(format: &Format, workspace: &Workspace, scope: &Scope) -> Vec<PathBuf> {
    let (base, is_personal) = (base(workspace, scope), scope.kind == ScopeKind::Personal);
    let place = |path: &String| {
        if is_personal { workspace.in_home(base, path) } else { paths::join(base, path) }
    };
    let mut places = Vec::from_iter(
        if is_personal { &format.personal } else { &format.project }.iter().map(place),
    );
    let Some(setting) = &format.setting else { return places };
    let personal = workspace
        .home
        .iter()
        .flat_map(|home| setting.personal.iter().map(|path| paths::join(home, path)));
    let files = setting.project.iter().filter(|_| !is_personal).map(place).chain(personal);
    for folder in files.flat_map(|file| enabled_folders(workspace.tree, &file, &setting.key)) {
        // The agent's settings can list both kinds of folder. Use a relative folder only when
        // importing a project's files, and an absolute or `~/` folder only when importing personal
        // files.
        let personal_folder =
            folder.strip_prefix("~/").or(Path::new(&folder).is_absolute().then_some(&folder));
        places.extend(
            (personal_folder.is_some() == is_personal)
                .then(|| paths::normalize(&base.join(personal_folder.unwrap_or(&folder)))),
        );
    }
    places
}

fn enabled_folders(tree: Tree, settings: &Path, key: &str) -> Vec<String> {
    let Ok(file) = tree.text(settings, limits::PROMPT_BYTES) else { return vec![] };
    let Ok(root) = json::parse(&file.text) else { return vec![] };
    let folders = json::object(&root, key).into_iter().flat_map(|folders| &folders.properties);
    let enabled =
        folders.filter(|folder| folder.value.as_boolean_lit().is_some_and(|setting| setting.value));
    enabled.map(|folder| folder.name.as_str().trim_end_matches(['*', '/']).to_owned()).collect()
}

/// Lists the files at or below `top`. With `follows_symlinks`, symlinks to folders are entered too,
/// except where that would loop.
fn files(tree: Tree, top: &Path, follows_symlinks: bool) -> Result<Vec<PathBuf>> {
    let (mut files, mut pending, mut seen) = (vec![], vec![top.to_owned()], HashSet::default());
    while let Some(next) = pending.pop() {
        if !tree.is_folder(&next) || next != top && !follows_symlinks {
            files.push(next);
        } else if (next == top || !tree.real(top).starts_with(tree.real(&next)))
            && seen.insert(tree.real(&next))
        {
            pending.extend(
                tree.descendants(&next)?
                    .into_iter()
                    .filter(|path| tree.is_symlink(path) || !tree.is_folder(path)),
            );
        }
    }
    files.sort();
    Ok(files)
}

/// The project folders that contain the prompt or rule files of `agent`, among `files`. For
/// example, `web/.cursor/rules/a.mdc` gives `web`.
pub fn projects<'a>(agent: Agent, files: &'a [PathBuf]) -> BTreeSet<&'a Path> {
    let places = Vec::from_iter(
        agent.facts().formats.iter().flat_map(|format| &format.project).map(Path::new),
    );
    let project_of = |path: &'a Path| {
        let place = places.iter().find(|place| path.ends_with(place))?;
        path.ancestors().nth(place.iter().count())
    };
    files.iter().flat_map(|file| file.ancestors()).filter_map(project_of).collect()
}

fn name(format: &Format, top: &Path, path: &Path) -> Option<String> {
    let relative_path = paths::relative(path, if path == top { paths::parent(top) } else { top });
    let parts: Vec<&str> = relative_path.iter().map(|part| part.to_str()).collect::<Option<_>>()?;
    let name = parts.join(":").strip_suffix(&format.ending)?.to_owned();
    (!name.is_empty() && !name.ends_with(':') && (format.nests || parts.len() == 1)).then_some(name)
}

impl SourceFile {
    fn read(workspace: &Workspace, format: &Format, path: PathBuf, name: String) -> Self {
        let file = workspace.prompt_file(&path);
        let prompt = file
            .as_ref()
            .map_err(ToString::to_string)
            .and_then(|file| super::read(format, file.text()));
        let prompt =
            prompt.and_then(|prompt| match prompt.inputs().count() > limits::NAMED_VALUES {
                true => Err(format!(
                    "the prompt is too large to convert: it uses named arguments more than {} times",
                    limits::NAMED_VALUES
                )),
                false => Ok(prompt),
            });
        let name = prompt.as_ref().ok().and_then(|prompt| prompt.name.clone()).unwrap_or(name);
        Self { path, name, file, prompt }
    }
}
