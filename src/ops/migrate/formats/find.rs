//! Finding and reading the files of one agent's older formats.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::{Format, Prompt, Trigger};
use crate::agents::Agent;
use crate::base::error::Result;
use crate::base::{limits, paths};
use crate::files::{Tree, Unreadable};
use crate::skill::Page;
use crate::view::{Scope, ScopeKind, Workspace};

pub struct SourceFile {
    pub path: PathBuf,
    /// Its slash name, with `:` after each folder.
    pub name: String,
    pub page: Result<std::sync::Arc<Page>, Unreadable>,
    /// The error says why the text is not of its format.
    pub prompt: Result<Prompt, String>,
}

#[derive(Default)]
pub struct SourceFiles {
    /// The folders, or single files, that they are in.
    pub places: Vec<PathBuf>,
    pub sources: Vec<SourceFile>,
    /// Files among them that the agent does not load.
    pub strays: Vec<PathBuf>,
}

/// The folder that the formats' paths start from.
pub fn base<'a>(workspace: &'a Workspace<'a>, scope: &'a Scope) -> &'a Path {
    workspace.home.as_ref().filter(|_| scope.kind == ScopeKind::Personal).unwrap_or(&scope.base)
}

pub fn find(agent: Agent, workspace: &Workspace, scope: &Scope) -> Result<SourceFiles> {
    let mut found = SourceFiles::default();
    for format in super::formats_of(agent) {
        for place in if scope.kind == ScopeKind::Personal { format.personal } else { format.project } {
            let top = match scope.kind {
                ScopeKind::Personal => workspace.in_home(base(workspace, scope), place),
                _ => paths::join(&scope.base, place),
            };
            // `.agent` is often a link to `.agents`.
            if !workspace.tree.exists(&top)
                || found.places.iter().any(|it| workspace.tree.real(it) == workspace.tree.real(&top))
            {
                continue;
            }
            found.places.push(top.clone());
            for path in files(workspace.tree, &top, format.nests)? {
                match name(format, &top, &path) {
                    Some(name) => found.sources.push(SourceFile::read(workspace, format, path, name)),
                    None => found.strays.push(path),
                }
            }
        }
    }
    // A command and a rule may share a name, and each must be one that the user can choose.
    let mut names = HashSet::default();
    for source in found.sources.iter_mut().filter(|it| !it.prompt.as_ref().is_ok_and(|it| it.start == Trigger::Always))
    {
        let numbered = (2..).map(|number| format!("{}-{number}", source.name));
        let free = [source.name.clone()].into_iter().chain(numbered).find(|name| names.insert(name.clone()));
        source.name = free.unwrap_or_default();
    }
    Ok(found)
}

/// The files at and below `top`. An agent that looks into folders follows links to them, but not in a circle.
fn files(tree: Tree, top: &Path, follows_links: bool) -> Result<Vec<PathBuf>> {
    let (mut files, mut pending, mut seen) = (vec![], vec![top.to_owned()], HashSet::default());
    while let Some(next) = pending.pop() {
        if !tree.is_folder(&next) || next != top && !follows_links {
            files.push(next);
        } else if (next == top || !tree.real(top).starts_with(tree.real(&next))) && seen.insert(tree.real(&next)) {
            pending.extend(tree.descendants(&next)?.into_iter().filter(|it| tree.is_link(it) || !tree.is_folder(it)));
        }
    }
    files.sort();
    Ok(files)
}

/// The folders in which `agent` would find some of `files`, if it were started there.
pub fn projects(agent: Agent, files: &[PathBuf]) -> BTreeSet<&Path> {
    let places = Vec::from_iter(super::formats_of(agent).flat_map(|format| format.project).map(Path::new));
    let ways = files.iter().flat_map(|file| file.ancestors());
    ways.filter_map(|way| way.ancestors().nth(places.iter().find(|place| way.ends_with(place))?.iter().count()))
        .collect()
}

fn name(format: &Format, top: &Path, path: &Path) -> Option<String> {
    let way = paths::relative(path, if path == top { paths::parent(top) } else { top });
    let parts: Vec<&str> = way.iter().map(|part| part.to_str()).collect::<Option<_>>()?;
    let name = parts.join(":").strip_suffix(format.ending)?.to_owned();
    (!name.is_empty() && !name.ends_with(':') && (format.nests || parts.len() == 1)).then_some(name)
}

impl SourceFile {
    fn read(workspace: &Workspace, format: &Format, path: PathBuf, name: String) -> Self {
        let page = workspace.page(&path);
        let prompt = page.as_ref().map_err(ToString::to_string).and_then(|page| (format.read)(page.text()));
        let prompt = prompt.and_then(|prompt| match prompt.inputs().count() > limits::NAMED_VALUES {
            true => Err(format!("it uses named values over {} times", limits::NAMED_VALUES)),
            false => Ok(prompt),
        });
        let name = prompt.as_ref().ok().and_then(|prompt| prompt.name.clone()).unwrap_or(name);
        Self { path, name, page, prompt }
    }
}
