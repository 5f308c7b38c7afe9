//! What must follow when a command or skill moves or changes its name: links, paths, uses of the name, settings
//! and git's ignore rules. `migrate` and `rename` share it.
//!
//! It works in two steps. [`Survey::obstacles`] says which relocations cannot be followed; [`Survey::follow`] then
//! plans the edits for those that go ahead.

mod document;
mod git;
mod mentions;
mod rules;
mod settings;
mod uses;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::document::{Document, Role};
use self::mentions::{Mentions, Target};
use self::settings::Settings;
use self::uses::Uses;
use crate::diagnostic::{Diagnostic, count};
use crate::error::Result;
use crate::plan::{Node, Plan};
use crate::syntax::splice::Splices;
use crate::syntax::{links, text};
use crate::workspace::file::{self, TextFile};
use crate::workspace::names::{Claim, Names};
use crate::workspace::{Catalog, Inventory, Scope, Workspace};
use crate::{limits, paths};

/// One command or skill that moves, changes its name, or both.
#[derive(Clone, Debug)]
pub struct Relocation {
    /// Its place in the catalog.
    pub entry: usize,
    /// The folder of commands or skills that it is in.
    pub tree: PathBuf,
    /// Each file and folder that moves, parents first, from and to.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// The source stays, so what points at it stays true.
    pub keeps_source: bool,
    pub before: Claim,
    pub after: Claim,
    /// Slash names that stop working, each with the one that takes its place in text.
    pub renames: Vec<(String, String)>,
}

/// Why a relocation cannot be followed.
#[derive(Debug)]
pub struct Obstacle {
    /// A position among the relocations.
    pub relocation: usize,
    /// Its message completes "left `/name` where it is: ".
    pub diagnostic: Diagnostic,
    pub kind: ObstacleKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObstacleKind {
    /// Something needs the source at its path.
    NeedsSource,
    /// Something would change, and the user may accept that.
    Change,
    /// A denial would be lifted, or something switched on. That is never done.
    Unsafe,
}

/// What [`Survey::follow`] planned.
#[derive(Debug, Default)]
pub struct Followed {
    /// Files edited in place, each with a few words on how.
    pub updated: BTreeMap<PathBuf, String>,
    pub notes: Vec<Diagnostic>,
}

pub struct Survey<'a> {
    workspace: &'a Workspace,
    inventory: &'a Inventory,
    relocations: &'a [Relocation],
    root: PathBuf,
    mentions: Mentions<'a>,
    uses: Uses<'a>,
    documents: Vec<Document<'a>>,
    /// Files that are too large to search.
    unsearched: Vec<PathBuf>,
    settings: Settings<'a>,
}

/// A survey, narrowed to the relocations that go ahead.
pub struct Follower<'a> {
    survey: &'a Survey<'a>,
    active: &'a [bool],
    /// Folders that go because they are emptied, and the folder that takes over from each.
    emptied: HashMap<PathBuf, PathBuf>,
    /// Folders that something moves out of.
    left_folders: HashSet<&'a Path>,
}

/// The edits to one text.
#[derive(Default)]
pub struct Edits {
    pub splices: Splices,
    pub notes: Vec<Diagnostic>,
    paths: usize,
    names: usize,
    rules: usize,
}

impl<'a> Survey<'a> {
    /// Reads, once, every file that could refer to one of the relocations. `scope` is any that is being changed.
    /// The caller edits the files in `exempt` itself.
    pub fn new(
        workspace: &'a Workspace,
        scope: &Scope,
        inventory: &'a Inventory,
        catalog: &'a Catalog,
        relocations: &'a [Relocation],
        exempt: &HashSet<PathBuf>,
    ) -> Self {
        let root = workspace.root(scope).folder;
        let mentions = Mentions::new(workspace, &root, relocations);
        let uses = Uses::new(catalog, relocations);
        let pages = catalog.entries.iter().filter(|entry| entry.link.is_none());
        let known: HashMap<&Path, &TextFile> =
            pages.filter_map(|entry| Some((entry.path.as_path(), &entry.page.as_ref().ok()?.file))).collect();

        let read = |path: &'a PathBuf| {
            let is_relevant = |text: &str| mentions.could_be_in(path, text) || uses.could_be_in(text);
            let role = Role::of(path).filter(|_| !exempt.contains(path))?;
            match known.get(path.as_path()) {
                Some(file) => {
                    is_relevant(&file.text).then_some(Ok(Document { path, role, file: Cow::Borrowed(*file) }))
                }
                None => Document::read(path, role, is_relevant),
            }
        };
        let found: Vec<_> =
            if relocations.is_empty() { vec![] } else { inventory.files.par_iter().filter_map(read).collect() };
        let (mut documents, mut unsearched) = (vec![], vec![]);
        for result in found {
            match result {
                Ok(document) => documents.push(document),
                Err(path) => unsearched.push(path),
            }
        }
        let settings = Settings::read(workspace, scope, inventory, catalog, relocations);
        Self { workspace, inventory, relocations, root, mentions, uses, documents, unsearched, settings }
    }

    pub fn obstacles(&self) -> Vec<Obstacle> {
        let mut obstacles = self.settings.obstacles();
        obstacles.extend(self.documents.par_iter().flat_map_iter(|it| self.obstacles_in(it)).collect::<Vec<_>>());
        obstacles.extend(self.inventory.links.iter().flat_map(|link| self.obstacles_behind(link)));
        obstacles
    }

    fn obstacles_in(&self, document: &Document) -> Vec<Obstacle> {
        let (path, source) = (document.path, &document.file.text);
        let mut obstacles = self.uses.lost_denials(document);
        let (code, cause) = match document.role {
            Role::Program => ("named-by-program", "a program names its file"),
            Role::Undecodable => {
                ("named-in-unknown-encoding", "a file that is not UTF-8 names it, and cannot be edited")
            }
            Role::Markdown | Role::Prose | Role::Configuration => return obstacles,
        };
        let mut seen = HashSet::new();
        for mention in self.mentions.find(path, source, true) {
            if let Target::Moved { relocation, .. } = mention.target
                && seen.insert(relocation)
            {
                let diagnostic = Diagnostic::warning(cause).code(code).at(path, source, mention.span);
                obstacles.push(Obstacle { relocation, diagnostic, kind: ObstacleKind::NeedsSource });
            }
        }
        obstacles
    }

    /// A link to something that moves would be left dangling, and another tool may depend on it.
    fn obstacles_behind(&self, link: &Path) -> Vec<Obstacle> {
        let (Ok(target), None) = (link.read_link(), self.mentions.destination(link)) else { return vec![] };
        let target = paths::normalize(&paths::parent(link).join(target));
        let target = paths::real(paths::parent(&target)).join(target.file_name().unwrap_or_default());
        let is_cut_off = |relocation: &Relocation| {
            !relocation.keeps_source
                && target.starts_with(&relocation.tree)
                && relocation.moves.iter().any(|(from, to)| from.starts_with(&target) && !to.starts_with(&target))
        };
        let cut_off = self.relocations.iter().enumerate().filter(|(_, relocation)| is_cut_off(relocation));
        let diagnostic = Diagnostic::warning("a link leads to it, and another tool may read it there");
        let diagnostic = diagnostic.code("linked-to").file(link);
        let obstacle =
            |(relocation, _)| Obstacle { relocation, diagnostic: diagnostic.clone(), kind: ObstacleKind::NeedsSource };
        cut_off.map(obstacle).collect()
    }

    /// `active` has a flag for each relocation.
    pub fn follow(&'a self, active: &'a [bool], emptied: HashMap<PathBuf, PathBuf>) -> Follower<'a> {
        let going = self.relocations.iter().zip(active).filter(|(it, is_active)| **is_active && !it.keeps_source);
        let left = going.filter_map(|(relocation, _)| relocation.moves.first());
        let left_folders = left.flat_map(|(from, to)| from.ancestors().take_while(|it| !to.starts_with(it))).collect();
        Follower { survey: self, active, emptied, left_folders }
    }
}

impl Follower<'_> {
    /// Where `path` will be, if it goes away from where it is.
    fn destination(&self, path: &Path) -> Option<&Path> {
        match self.survey.mentions.destination(path) {
            Some((relocation, to)) => self.active[relocation].then_some(to),
            None => self.emptied.get(path).map(PathBuf::as_path),
        }
    }

    /// The edits that keep `source` true, when its file goes from `from` to `to`.
    pub fn edits(&self, source: &str, from: &Path, to: &Path) -> Edits {
        let mut edits = Edits::default();
        let Some(role) = Role::of(from).or((from != to).then_some(Role::Markdown)) else { return edits };
        if role == Role::Markdown {
            edits.paths += relink(&mut edits.splices, source, from, to, &self.survey.root, |it| self.destination(it));
        }
        for mention in self.survey.mentions.find(from, source, false) {
            match mention.target {
                Target::Moved { relocation, replacement } if self.active[relocation] && role != Role::Program => {
                    edits.paths += usize::from(edits.splices.replace(mention.span, replacement));
                }
                // A link to the folder has just been mended, and needs no note.
                Target::Folder(_) if edits.splices.overlaps(&mention.span) => {}
                Target::Folder(folder) if edits.notes.is_empty() && self.left_folders.contains(&*folder) => {
                    let message = format!("`{}` is mentioned as a whole", self.survey.workspace.show(&folder));
                    let note = Diagnostic::info(message).code("folder-mention").at(to, source, mention.span);
                    edits.notes.push(note.help("check whether it should now name the skills"));
                }
                _ => {}
            }
        }
        edits.names += self.survey.uses.carry(source, from, role, self.active, &mut edits.splices, &mut edits.notes);
        edits
    }

    /// Plans the new place of a file, link or folder that moves along with a page, and returns what is at `from`.
    pub fn carry(&self, plan: &mut Plan, from: &Path, to: &Path, notes: &mut Vec<Diagnostic>) -> Result<Node> {
        let before = file::node(from).map_err(|cause| cause.refusal(from))?;
        let after = match &before {
            Node::Link(target) if target.is_relative() => {
                let target = paths::normalize(&paths::real(paths::parent(from)).join(target));
                Node::Link(paths::relative(self.destination(&target).unwrap_or(&target), paths::parent(to)))
            }
            Node::File { bytes, mode } if Role::of(from).is_some() => match TextFile::decode(bytes, *mode) {
                Ok(file) => {
                    let edits = self.edits(&file.text, from, to);
                    notes.extend(edits.notes);
                    file.node_with(&edits.splices.apply(&file.text))
                }
                Err(_) => before.clone(),
            },
            other => other.clone(),
        };
        plan.create_from(from, to, after)?;
        Ok(before)
    }

    /// Plans the edits to every file that stays, and the ignore rules. Files that the plan changes already are skipped.
    pub fn finish(&self, plan: &mut Plan, names_after: &Names) -> Result<Followed> {
        let mut followed = Followed::default();
        if !self.active.contains(&true) {
            return Ok(followed);
        }
        let staying = self.survey.documents.par_iter().filter(|it| plan.planned(it.path).is_none());
        let staying = staying.filter(|document| document.role != Role::Undecodable);
        let mut files: BTreeMap<&Path, (&TextFile, Edits)> =
            staying.map(|it| (it.path, (&*it.file, self.edits(&it.file.text, it.path, it.path)))).collect();
        for (path, file, splices) in self.survey.settings.edits(self.active, names_after) {
            let (_, edits) = files.entry(path).or_insert_with(|| (file, Edits::default()));
            edits.rules += splices.iter().filter(|(span, with)| edits.splices.replace(span.clone(), with)).count();
        }
        for (path, (file, edits)) in files {
            if !edits.splices.is_empty() {
                plan.replace(path, file.node(), file.node_with(&edits.splices.apply(&file.text)))?;
                let counts = [(edits.paths, "path"), (edits.names, "name"), (edits.rules, "setting")];
                let counts: Vec<_> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n, noun)).collect();
                followed.updated.insert(path.to_owned(), counts.join(", "));
            }
            followed.notes.extend(edits.notes);
        }
        let active = self.survey.relocations.iter().zip(self.active).filter(|(_, is_active)| **is_active);
        for (path, rules) in git::keep_status(self.survey.workspace, plan, active.map(|(relocation, _)| relocation))? {
            followed.updated.insert(path, count(rules, "rule"));
        }
        followed.notes.extend(self.survey.unsearched.iter().map(|path| {
            let message = format!("a text file of over {} bytes was not searched for mentions", limits::FILE_BYTES);
            Diagnostic::info(message).code("not-searched").file(path)
        }));
        Ok(followed)
    }
}

/// Mends the links in `source`, whose file goes from `from` to `to`, and counts them. A link that was dead stays.
pub fn relink<'d>(
    splices: &mut Splices,
    source: &str,
    from: &Path,
    to: &Path,
    root: &Path,
    destination: impl Fn(&Path) -> Option<&'d Path>,
) -> usize {
    let mut mended = 0;
    let mut real_from = None;
    for link in links::links(source).into_iter().filter(|link| !link.path.is_empty()) {
        let rooted = link.path.strip_prefix('/');
        let resolve = |file: &Path| {
            paths::normalize(&rooted.map_or_else(|| paths::parent(file).join(&link.path), |it| root.join(it)))
        };
        let mut target = resolve(from);
        let new_target = match destination(&target) {
            Some(moved) => moved,
            None if from == to || rooted.is_some() => continue,
            None => {
                // Behind a link, the author wrote it from where the file really is.
                let seen_from_real = resolve(real_from.get_or_insert_with(|| paths::real(from)));
                match [seen_from_real, target].into_iter().find(|it| it.exists()) {
                    Some(found) => target = found,
                    None => continue,
                }
                &target
            }
        };
        if resolve(to) == new_target {
            continue;
        }
        let way = paths::slashed(&paths::relative(new_target, if rooted.is_some() { root } else { paths::parent(to) }));
        let start = match link.path.starts_with("./") && !way.starts_with("..") || way.is_empty() {
            true => "./",
            false => &link.path[..usize::from(rooted.is_some())],
        };
        let end = if link.path.ends_with('/') && !way.is_empty() { "/" } else { "" };
        let is_bracketed = text::run_start(source, link.span.start, |c| c == '<') < link.span.start;
        let way = if is_bracketed { way } else { links::encode(&way) };
        mended += usize::from(splices.replace(link.span, format!("{start}{way}{end}")));
    }
    mended
}
