//! Planning the edits for the relocations that go ahead.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::document::Role;
use super::mentions::Target;
use super::{Relocation, Survey, git, grants, relink};
use crate::base::diagnostic::{Diagnostic, count};
use crate::base::error::Result;
use crate::base::{parallel, paths};
use crate::files::{Node, TextFile, Tree};
use crate::plan::Plan;
use crate::syntax::splice::Splices;
use crate::view::names::Names;

/// What [`Survey::follow`] planned.
#[derive(Debug, Default)]
pub struct Followed {
    /// Files edited in place, each with a few words on how.
    pub updated: BTreeMap<PathBuf, String>,
    pub notes: Vec<Diagnostic>,
}

/// A survey, narrowed to the relocations that go ahead.
pub struct Follower<'a> {
    survey: &'a Survey<'a>,
    active: &'a [bool],
    /// Who has which name afterwards.
    names: &'a Names,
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
    /// `active` has a flag for each relocation.
    pub fn follow(&'a self, active: &'a [bool], names: &'a Names, emptied: HashMap<PathBuf, PathBuf>) -> Follower<'a> {
        let going = self.relocations.iter().zip(active).filter(|(it, is_active)| **is_active && !it.keeps_source);
        let left = going.filter_map(|(relocation, _)| relocation.moves.first());
        let left_folders = left.flat_map(|(from, to)| from.ancestors().take_while(|it| !to.starts_with(it))).collect();
        Follower { survey: self, active, names, emptied, left_folders }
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
        for mention in self.survey.mentions.find(from, source, role == Role::Program) {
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
        if !self.survey.settings.covers(from) {
            self.carry_rules(source, role, from, to, &mut edits);
        }
        edits.names += self.survey.uses.carry(source, from, role, self.active, &mut edits.splices, &mut edits.notes);
        edits
    }

    fn going(&self) -> impl Iterator<Item = &Relocation> + Clone {
        self.survey.relocations.iter().zip(self.active).filter(|(_, is_active)| **is_active).map(|(it, _)| it)
    }

    fn carry_rules(&self, source: &str, role: Role, from: &Path, to: &Path, edits: &mut Edits) {
        let (renamed, additions) = grants::carry(source, role, self.going(), self.names, &mut edits.splices);
        edits.names += renamed;
        for addition in additions {
            // A command that migrates keeps its keys' values, and a missing grant costs no more than a prompt.
            if from != to && !addition.is_denial && to.ends_with("SKILL.md") && !from.ends_with("SKILL.md") {
                let note = Diagnostic::info("a grant misses when the model calls that skill by its folder's name");
                let note = note.code("grant-misses").at(to, source, addition.after);
                edits.notes.push(note.help(format!("add `{}` beside it", addition.rule)));
                continue;
            }
            let is_in_frontmatter = role == Role::Markdown && source.starts_with("---");
            edits
                .splices
                .insert(addition.after.end, format!(",{}{}", if is_in_frontmatter { " " } else { "" }, addition.rule));
            edits.rules += 1;
        }
    }

    /// Plans the new place of a file, link or folder that moves along with a page, and returns what is at `from`.
    pub fn carry(&self, plan: &mut Plan, from: &Path, to: &Path, notes: &mut Vec<Diagnostic>) -> Result<Node> {
        let before = Tree::DISK.node(from).map_err(|cause| cause.refusal(from))?;
        let after = match &before {
            Node::Link(target) if target.is_relative() => {
                let target = paths::normalize(&Tree::DISK.real(paths::parent(from)).join(target));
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
    pub fn finish(&self, plan: &mut Plan) -> Result<Followed> {
        let mut followed = Followed::default();
        if !self.active.contains(&true) {
            return Ok(followed);
        }
        let staying = self.survey.documents.iter().filter(|it| plan.planned(it.path).is_none());
        let staying = staying.filter(|it| it.role != Role::Undecodable && self.survey.may_edit(it.path));
        let edited = parallel::map(staying, |it| (it.path, (&*it.file, self.edits(&it.file.text, it.path, it.path))));
        let mut files: BTreeMap<&Path, (&TextFile, Edits)> = edited.into_iter().collect();
        for (path, file, splices) in self.survey.settings.edits(self.active, self.names) {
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
        for (path, rules) in git::keep_status(self.survey.workspace, plan, self.going().flat_map(|it| &it.moves))? {
            followed.updated.insert(path, count(rules, "rule"));
        }
        followed.notes.extend(self.survey.unsearched.iter().map(|(path, cause)| {
            Diagnostic::warning(format!("a file was not searched for mentions: {cause}"))
                .code("not-searched")
                .file(path)
        }));
        Ok(followed)
    }
}
