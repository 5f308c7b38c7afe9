//! Planning the edits for the relocations that go ahead.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::document::Role;
use super::lists::{self, PathChange};
use super::mentions::Mentioned;
use super::path_lists::PathList;
use super::relink::relink;
use super::{Mover, Relocation, grants, parts};
use crate::base::diagnostic::{Diagnostic, count};
use crate::base::error::Result;
use crate::base::{parallel, paths};
use crate::files::{Node, TextFile};
use crate::plan::{Plan, Proved};
use crate::syntax::splice::Splices;

/// The text that a page gets as it moves.
pub enum NewPage {
    /// Its references are still to be rewritten.
    Edited(TextFile),
    /// It was written for its new place.
    Finished(TextFile),
}

/// What [`Mover::plan`] did besides the moves.
#[derive(Debug, Default)]
pub struct Moved {
    /// Files edited in place, each with a few words on how.
    pub updated: BTreeMap<PathBuf, String>,
    pub notes: Vec<Diagnostic>,
    /// Pages that got their new text where they are.
    rewritten: HashSet<PathBuf>,
}

/// Rewrites references for the relocations that go ahead.
struct Rewriter<'a> {
    mover: &'a Mover<'a>,
    active: &'a [bool],
    /// All the names afterwards.
    names: BTreeSet<&'a str>,
    /// Folders that go because they are emptied, and the folder that takes over from each.
    emptied: HashMap<PathBuf, PathBuf>,
    /// Folders that something moves out of.
    left_folders: HashSet<&'a Path>,
    /// The commands that become skills.
    migrating: Vec<&'a Relocation>,
}

/// The edits to one text.
#[derive(Default)]
struct Edits {
    splices: Splices,
    pub notes: Vec<Diagnostic>,
    paths: usize,
    names: usize,
    rules: usize,
}

impl Mover<'_> {
    /// Plans the relocations that have a flag in `active`.  `pages` has the
    /// new text of some files, by their old path.
    pub fn plan(&self, plan: &mut Plan, active: &[bool], mut pages: HashMap<PathBuf, NewPage>) -> Result<Moved> {
        let going: Vec<&Relocation> =
            self.relocations.iter().zip(active).filter(|(_, it)| **it).map(|(it, _)| it).collect();
        let leaving = || going.iter().copied().filter(|it| !it.keeps_source);
        let emptied = self.remove_sources(plan, leaving())?;
        let left = leaving().filter_map(|relocation| relocation.moves.first());
        let left_folders = left.flat_map(|(from, to)| from.ancestors().take_while(|it| !to.starts_with(it))).collect();
        let moving: HashSet<usize> = leaving().filter_map(|it| it.entry).collect();
        let staying = self.view.names().iter().filter(|(_, claimants)| !claimants.iter().all(|it| moving.contains(it)));
        let names = staying
            .map(|(name, _)| name)
            .chain(going.iter().flat_map(|it| it.after.names()).map(String::as_str))
            .collect();
        plan.intent.scopes.clone_from(&self.inventory.scopes);
        plan.intent.settings = self.settings.iter().cloned().collect();
        let migrating = leaving().filter(|it| it.changes_kind).collect();
        let rewriter = Rewriter { mover: self, active, names, emptied, left_folders, migrating };

        let moves = going.iter().flat_map(|it| &it.moves).map(|(from, to)| (from, to, pages.remove(from)));
        let mut moved = Moved::default();
        for (from, to, result) in
            parallel::map(moves, |(from, to, page)| (from, to, rewriter.moved_node(from, to, page)))
        {
            let (node, notes) = result?;
            plan.create_from(from, to, node)?;
            moved.notes.extend(notes);
        }
        for source in leaving().map(|it| &it.source_folder).collect::<BTreeSet<_>>() {
            plan.remove_emptied_folders(source)?;
        }
        // A page that stays where it is may change too.
        for (path, NewPage::Edited(file) | NewPage::Finished(file)) in pages {
            let text = rewriter.edits(&file.text, &path, &path).splices.apply(&file.text);
            plan.replace(&path, plan.current(&path)?, file.node_with(&text))?;
            moved.rewritten.insert(path);
        }
        rewriter.finish(plan, moved)
    }

    /// Returns each folder that this empties, with the folder that takes over from it.
    fn remove_sources<'r>(
        &self,
        plan: &mut Plan,
        leaving: impl Iterator<Item = &'r Relocation>,
    ) -> Result<HashMap<PathBuf, PathBuf>> {
        let pages = self.view.entries.iter().filter(|entry| entry.link.is_none());
        let pages: HashMap<_, _> = pages.filter_map(|it| Some((it.path.as_os_str(), it.page.as_ref().ok()?))).collect();
        let mut successors: BTreeMap<&Path, &Path> = BTreeMap::new();
        for relocation in leaving {
            for (from, _) in &relocation.moves {
                let before =
                    pages.get(from.as_os_str()).map_or_else(|| self.workspace.tree.node(from), |page| Ok(page.node()));
                plan.remove(from, before.map_err(|cause| cause.refusal(from))?)?;
            }
            let page = relocation.moves.iter().find(|(_, to)| to.ends_with("SKILL.md"));
            successors.insert(
                &relocation.source_folder,
                page.map_or(&relocation.source_folder, |(_, to)| paths::parent(paths::parent(to))),
            );
        }
        let mut emptied = HashMap::default();
        for (source, successor) in successors {
            // A folder that also receives something is not emptied.
            if source != successor {
                plan.remove_emptied_folders(source)?;
            }
            let inside = plan.changes.within(source);
            let folders = inside.filter(|(_, change)| change.before.is_folder() && !change.after.exists());
            emptied.extend(folders.map(|(path, _)| (path.clone(), successor.to_owned())));
        }
        Ok(emptied)
    }
}

impl Rewriter<'_> {
    /// Where `path` will be, if it goes away from where it is.
    fn destination(&self, path: &Path) -> Option<&Path> {
        match self.mover.mentions.destination(path) {
            Some((relocation, to)) => self.active[relocation].then_some(to),
            None => self.emptied.get(path).map(PathBuf::as_path),
        }
    }

    fn change(&self, path: &Path) -> Option<PathChange<'_>> {
        match self.mover.mentions.destination(path) {
            Some((index, to)) => self.active[index].then(|| PathChange::Moves(&self.mover.relocations[index], to)),
            None => self.emptied.contains_key(path).then_some(PathChange::Emptied),
        }
    }

    /// The edits that keep `source` true, when its file goes from `from` to `to`.
    fn edits(&self, source: &str, from: &Path, to: &Path) -> Edits {
        let mut edits = Edits::default();
        let Some(role) = Role::of(self.mover.workspace, from).or((from != to).then_some(Role::Markdown)) else {
            return edits;
        };
        if role == Role::Markdown {
            edits.paths +=
                relink(self.mover.workspace.tree, &mut edits.splices, source, from, to, &self.mover.root, |it| {
                    self.destination(it)
                });
        }
        let mut listed = vec![];
        if role == Role::Manifest {
            let exists = |path: &Path| self.mover.workspace.tree.exists(path);
            edits.paths += lists::follow(from, source, &exists, &|path| self.change(path), &mut edits.splices);
            listed = lists::spans(from, source);
        }
        let path_list = PathList::new(from, source);
        let (mut left, mut folder_note, is_settings) = (None, None, self.mover.settings.contains(from));
        for mention in self.mover.mentions.find(from, source, role == Role::Program) {
            let is_in_list = path_list.contains(mention.span.start);
            let is_list_of_paths = is_in_list || from.ends_with(".gitattributes");
            match mention.target {
                _ if listed.iter().any(|list| list.contains(&mention.span.start)) => {}
                // A link has just been fixed, and needs no note.
                _ if edits.splices.overlaps(&mention.span) => {}
                // A pattern for the repository's files cannot lead out of it.
                Mentioned::Moved { replacement, .. } if is_list_of_paths && replacement.starts_with(['~', '/']) => {}
                Mentioned::Moved { relocation, replacement } if self.active[relocation] => {
                    let changes_kind = self.mover.relocations[relocation].changes_kind;
                    let is_program = role == Role::Program && (!is_in_list || replacement.is_empty());
                    match why_left(source, mention.span.start, role, is_program, changes_kind) {
                        Some(cause) => _ = left.get_or_insert((cause, mention.span)),
                        None => {
                            // A link that shows its own path changes as a whole, even if it was broken.
                            if let Some(target) = parts::repeated_in_link(source, &mention.span)
                                && !edits.splices.overlaps(&target)
                            {
                                edits.splices.replace(target, &replacement);
                            }
                            edits.paths += usize::from(edits.splices.replace(mention.span, replacement));
                        }
                    }
                }
                // A rule in settings is the proof's to follow.
                Mentioned::Folder(_) if is_settings && parts::is_in_permission_rule(source, mention.span.start) => {}
                Mentioned::Folder(folder)
                    if !is_in_list && folder_note.is_none() && self.left_folders.contains(&*folder) =>
                {
                    let message = format!("`{}` is mentioned as a whole", self.mover.workspace.show(&folder));
                    let note = Diagnostic::info(message).code("folder-mention").at(to, source, mention.span);
                    folder_note = Some(note.help("check whether it should now name the skills"));
                }
                _ => {}
            }
        }
        let left = left.map(|((message, help), span)| {
            Diagnostic::info(message).code("not-rewritten").at(to, source, span).help(help)
        });
        edits.notes.extend(left.or(folder_note));
        if role != Role::Manifest && !is_settings {
            let is_gone = |folder: &Path| self.emptied.contains_key(folder);
            edits.paths += path_list.follow(self.mover.workspace.tree, &self.migrating, &is_gone, &mut edits.splices);
        }
        if !is_settings {
            self.carry_rules(source, role, from, to, &mut edits);
        }
        edits.names += self.mover.uses.carry(source, from, role, self.active, &mut edits.splices, &mut edits.notes);
        edits
    }

    fn going(&self) -> impl Iterator<Item = &Relocation> + Clone {
        self.mover.relocations.iter().zip(self.active).filter(|(_, is_active)| **is_active).map(|(it, _)| it)
    }

    fn carry_rules(&self, source: &str, role: Role, from: &Path, to: &Path, edits: &mut Edits) {
        let (renamed, additions) = grants::carry(source, role, self.going(), &self.names, &mut edits.splices);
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

    /// What the file, link or folder at `from` becomes at `to`.
    fn moved_node(&self, from: &Path, to: &Path, page: Option<NewPage>) -> Result<(Node, Vec<Diagnostic>)> {
        let tree = self.mover.workspace.tree;
        let mut file = match page {
            Some(NewPage::Finished(file)) => return Ok((file.into_node(), vec![])),
            Some(NewPage::Edited(file)) => file,
            None => match tree.node(from).map_err(|cause| cause.refusal(from))? {
                Node::Link(target) if target.is_relative() => {
                    let target = paths::normalize(&tree.real(paths::parent(from)).join(target));
                    return Ok((
                        Node::Link(paths::relative(self.destination(&target).unwrap_or(&target), paths::parent(to))),
                        vec![],
                    ));
                }
                Node::File { bytes, mode } if Role::of(self.mover.workspace, from).is_some() => {
                    match TextFile::decode(&bytes, mode) {
                        Ok(file) => file,
                        Err(_) => return Ok((Node::File { bytes, mode }, vec![])),
                    }
                }
                other => return Ok((other, vec![])),
            },
        };
        let edits = self.edits(&file.text, from, to);
        if !edits.splices.is_empty() {
            file.text = edits.splices.apply(&file.text);
        }
        Ok((file.into_node(), edits.notes))
    }

    /// Plans the edits to every file that stays.
    fn finish(&self, plan: &mut Plan, mut moved: Moved) -> Result<Moved> {
        if !self.active.contains(&true) {
            return Ok(moved);
        }
        let staying = self
            .mover
            .documents
            .iter()
            .filter(|it| plan.planned(&it.path) != Some(&Node::Absent) && !moved.rewritten.contains(&*it.path));
        let staying = staying.filter(|it| it.role != Role::Undecodable && self.mover.may_edit(&it.path));
        // The plan may have edited a file already.
        let planned =
            |path: &Path| plan.planned(path).and_then(|_| plan.tree().text(path, crate::base::limits::FILE_BYTES).ok());
        let edited = parallel::map(staying, |it| {
            let file = planned(&it.path).map_or(Cow::Borrowed(&*it.file), Cow::Owned);
            let edits = self.edits(&file.text, &it.path, &it.path);
            (&*it.path, file, edits)
        });
        for (path, file, edits) in edited {
            // A rule that could not follow would lift a denial, so the proof must meet that file.
            let cause = (!edits.splices.is_empty() && !file.text.contains("Skill("))
                .then(|| crate::view::why_uneditable(self.mover.workspace.tree, path))
                .flatten();
            if let Some((cause, (span, _))) = cause.zip(edits.splices.iter().next()) {
                let warning =
                    Diagnostic::warning(format!("a file that refers to it was left as it is, since it {cause}"));
                moved.notes.push(warning.code("not-edited").at(path, &file.text, span).help("update it by hand"));
            } else if !edits.splices.is_empty() {
                plan.replace(path, file.node(), file.node_with(&edits.splices.apply(&file.text)))?;
                let counts = [(edits.paths, "path"), (edits.names, "name"), (edits.rules, "setting")];
                let counts: Vec<_> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n, noun)).collect();
                moved.updated.insert(path.to_owned(), counts.join(", "));
            }
            moved.notes.extend(edits.notes);
        }

        moved.notes.extend(self.mover.unsearched.iter().map(|(path, cause)| {
            Diagnostic::warning(format!("a file was not searched for mentions: {cause}"))
                .code("not-searched")
                .file(path)
        }));
        Ok(moved)
    }
}

/// Why a new path alone would not keep the text at `offset` true, and what the user can do.
fn why_left(
    source: &str,
    offset: usize,
    role: Role,
    is_program: bool,
    changes_kind: bool,
) -> Option<(&'static str, &'static str)> {
    let is_writing = matches!(role, Role::Markdown | Role::Prose);
    if parts::is_checksummed(source, offset) {
        Some(("a list of checksums still has the old path", "make the list again"))
    } else if is_program {
        Some(("a program or a record still has the old path", "update it by hand, or make it again"))
    } else if is_writing && changes_kind && parts::is_in_file_operation(source, offset) {
        Some(("a shell line still has the old path", "rewrite the whole line: a skill is a folder with a SKILL.md"))
    } else {
        None
    }
}

impl Moved {
    /// Takes over what the proof has to say, so that one file gets one line.
    pub fn add_repairs(&mut self, proved: &mut Proved) {
        for (path, how) in std::mem::take(&mut proved.repaired) {
            self.updated.entry(path).and_modify(|earlier| *earlier = added_up(earlier, &how)).or_insert(how);
        }
        self.notes.append(&mut proved.notes);
    }
}

/// Two lists of counts as one: `1 path` and `2 paths, 1 rule` give `3 paths, 1 rule`.
fn added_up(earlier: &str, later: &str) -> String {
    let mut parts: Vec<(Option<usize>, &str)> = vec![];
    for part in earlier.split(", ").chain(later.split(", ")) {
        let counted = part.split_once(' ').filter(|(_, noun)| !noun.contains(' '));
        match counted.and_then(|(number, noun)| Some((number.parse::<usize>().ok()?, noun.trim_end_matches('s')))) {
            Some((number, noun)) => match parts.iter_mut().find(|(_, known)| *known == noun) {
                Some((Some(sum), _)) => *sum += number,
                _ => parts.push((Some(number), noun)),
            },
            None => parts.push((None, part)),
        }
    }
    let shown = parts.into_iter().map(|(number, words)| number.map_or_else(|| words.to_owned(), |it| count(it, words)));
    shown.collect::<Vec<_>>().join(", ")
}
