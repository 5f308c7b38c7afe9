//! Planning the edits for the relocations that go ahead.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::document::Role;
use super::rewriter::Rewriter;
use super::{Mover, Relocation};
use crate::base::diagnostic::Diagnostic;
use crate::base::edit_summary::EditSummary;
use crate::base::error::Result;
use crate::base::{parallel, paths};
use crate::files::{Node, TextFile};
use crate::plan::{Plan, Proved};
use crate::syntax::json;

/// The text that a page gets as it moves.
pub enum NewText {
    /// Its references are still to be rewritten.
    Edited(TextFile),
    /// It was written for its new place.
    Finished(TextFile),
    /// Its new place has a SKILL.md already, which gets this text.
    Merged(TextFile),
}

/// What [`Mover::plan`] did besides the moves.
#[derive(Debug, Default)]
pub struct Moved {
    /// Files edited in place, each with a few words on how.
    pub updated: BTreeMap<PathBuf, EditSummary>,
    pub notes: Vec<Diagnostic>,
    /// The records of past work that refer to something which moves, and are left as they are.
    pub records: BTreeSet<PathBuf>,
    /// Each line of a program that uses something which moves.
    pub program_lines: Vec<Diagnostic>,
    /// Pages that got their new text where they are.
    rewritten: HashSet<PathBuf>,
}

impl Mover<'_> {
    /// Plans the relocations that have a flag in `active`.  `pages` has the
    /// new text of some files, by their old path.
    pub fn plan(
        &self,
        plan: &mut Plan,
        active: &[bool],
        mut pages: HashMap<PathBuf, NewText>,
    ) -> Result<Moved> {
        let going: Vec<&Relocation> =
            self.relocations.iter().zip(active).filter(|(_, it)| **it).map(|(it, _)| it).collect();
        let leaving = || going.iter().copied().filter(|it| !it.keeps_source);
        let emptied = self.remove_sources(plan, leaving())?;
        plan.intent.surroundings.scopes.clone_from(&self.inventory.scopes);
        plan.intent.surroundings.settings = self.settings.iter().cloned().collect();
        plan.intent.surroundings.referrers = self.referrers();
        let rewriter = Rewriter::new(self, active, emptied);

        let (mut moved, mut moves) = (Moved::default(), vec![]);
        for (from, to) in going.iter().flat_map(|relocation| &relocation.moves) {
            match pages.remove(from) {
                Some(NewText::Merged(file)) => _ = pages.insert(to.clone(), NewText::Merged(file)),
                page => moves.push((from, to, page)),
            }
        }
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
        for (path, NewText::Edited(file) | NewText::Finished(file) | NewText::Merged(file)) in pages
        {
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
        let pages: HashMap<_, _> =
            pages.filter_map(|it| Some((it.path.as_os_str(), it.page.as_ref().ok()?))).collect();
        let mut successors: BTreeMap<&Path, &Path> = BTreeMap::new();
        for relocation in leaving {
            for (from, _) in &relocation.moves {
                let before = pages
                    .get(from.as_os_str())
                    .map_or_else(|| self.workspace.tree.node(from), |page| Ok(page.node()));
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
            let folders =
                inside.filter(|(_, change)| change.before.is_folder() && !change.after.exists());
            emptied.extend(folders.map(|(path, _)| (path.clone(), successor.to_owned())));
        }
        Ok(emptied)
    }
}

impl Rewriter<'_> {
    /// What the file, link or folder at `from` becomes at `to`.
    fn moved_node(
        &self,
        from: &Path,
        to: &Path,
        page: Option<NewText>,
    ) -> Result<(Node, Vec<Diagnostic>)> {
        let tree = self.mover.workspace.tree;
        let mut file = match page {
            Some(NewText::Finished(file) | NewText::Merged(file)) => {
                return Ok((file.into_node(), vec![]));
            }
            Some(NewText::Edited(file)) => file,
            None => match tree.node(from).map_err(|cause| cause.refusal(from))? {
                Node::Symlink(target) if target.is_relative() => {
                    let target = paths::normalize(&tree.real(paths::parent(from)).join(target));
                    return Ok((
                        Node::Symlink(paths::relative(
                            self.destination(&target).unwrap_or(&target),
                            paths::parent(to),
                        )),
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
        let staying = self.mover.documents.iter().filter(|it| {
            plan.planned(&it.path) != Some(&Node::Absent) && !moved.rewritten.contains(&*it.path)
        });
        let staying =
            staying.filter(|it| it.role != Role::Undecodable && self.mover.may_edit(&it.path));
        // The plan may have edited a file already.
        let planned = |path: &Path| {
            plan.planned(path)
                .and_then(|_| plan.tree().text(path, crate::base::limits::FILE_BYTES).ok())
        };
        let edited = parallel::map(staying, |it| {
            let file = planned(&it.path).map_or(Cow::Borrowed(&*it.file), Cow::Owned);
            let edits = self.edits(&file.text, &it.path, &it.path);
            (&*it.path, file, edits)
        });
        for (path, file, edits) in edited {
            // A deny rule must be updated, so a file that cannot be edited then stops the change.
            let cause =
                (!edits.splices.is_empty() && edits.rules == 0 && !file.text.contains("Skill("))
                    .then(|| self.mover.why_uneditable(path))
                    .flatten();
            if let Some((cause, (span, _))) = cause.zip(edits.splices.iter().next()) {
                let warning = Diagnostic::warning(format!(
                    "a file that refers to it was left as it is, since it {cause}"
                ));
                moved.notes.push(
                    warning.code("not-edited").at(path, &file.text, span).help("update it by hand"),
                );
            } else if !edits.splices.is_empty() {
                let mut text = edits.splices.apply(&file.text);
                if path.extension().is_some_and(|ending| ending == "json") {
                    text = json::with_long_lists_wrapped(&file.text, &text);
                }
                plan.replace(path, file.node(), file.node_with(&text))?;
                let counts =
                    [(edits.paths, "path"), (edits.names, "name"), (edits.rules, "setting")];
                moved.updated.insert(path.to_owned(), EditSummary::counting(counts));
            }
            moved.notes.extend(edits.notes);
            moved.program_lines.extend(edits.program_lines);
            moved.records.extend(edits.is_record.then(|| path.to_owned()));
        }

        moved.notes.extend(self.mover.unsearched.iter().map(|(path, cause)| {
            Diagnostic::warning(format!("a file was not searched for mentions: {cause}"))
                .code("not-searched")
                .file(path)
        }));
        Ok(moved)
    }
}

impl Moved {
    /// Takes over what the proof has to say, so that one file gets one line.
    pub fn add_repairs(&mut self, proved: &mut Proved) {
        for (path, how) in std::mem::take(&mut proved.repaired) {
            self.updated.entry(path).or_default().merge(how);
        }
        self.notes.append(&mut proved.notes);
    }
}
