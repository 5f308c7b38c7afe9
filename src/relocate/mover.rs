//! Adds the file moves, and the edits to references, to a plan. This is the mover's last step.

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

/// New content that the caller supplies for a command file or SKILL.md that moves.
pub enum NewText {
    /// The links and paths in this text are still those for the old location, and must be updated.
    Edited(TextFile),
    /// The text is already correct for the new location, so the mover writes it unchanged.
    Finished(TextFile),
    /// The destination already has a SKILL.md, and this merged text replaces that file's content.
    Merged(TextFile),
}

/// What [`Mover::plan`] did besides moving files, for the report to the user.
#[derive(Debug, Default)]
pub struct Moved {
    /// The files whose references were updated, each with a short summary such as "2 paths".
    pub updated: BTreeMap<PathBuf, EditSummary>,
    pub notes: Vec<Diagnostic>,
    /// Historical documents, such as old plans, that mention a moved file and were deliberately
    /// left unchanged.
    pub records: BTreeSet<PathBuf>,
    /// One warning for each line of a program that still uses the old path of a moved file.
    pub program_lines: Vec<Diagnostic>,
    /// The files that did not move, but were replaced with new text from the caller.
    rewritten: HashSet<PathBuf>,
}

impl Mover<'_> {
    /// Adds the moves to `plan`, along with the edits that update references to the moved files.
    ///
    /// `active[i]` says whether relocation `i` goes ahead. `new_texts` has replacement content for
    /// some files, keyed by their old path.
    pub fn plan(
        &self,
        plan: &mut Plan,
        active: &[bool],
        mut new_texts: HashMap<PathBuf, NewText>,
    ) -> Result<Moved> {
        let going: Vec<&Relocation> = self
            .relocations
            .iter()
            .zip(active)
            .filter(|(_, goes)| **goes)
            .map(|(relocation, _)| relocation)
            .collect();
        let leaving = || going.iter().copied().filter(|relocation| !relocation.keeps_source);
        let emptied = self.remove_sources(plan, leaving())?;
        plan.intent.surroundings.scopes.clone_from(&self.inventory.scopes);
        plan.intent.surroundings.settings = self.settings.iter().cloned().collect();
        plan.intent.surroundings.referrers = self.referrers();
        let rewriter = Rewriter::new(self, active, emptied);

        let (mut moved, mut moves) = (Moved::default(), vec![]);
        for (from, to) in going.iter().flat_map(|relocation| &relocation.moves) {
            match new_texts.remove(from) {
                Some(NewText::Merged(file)) => {
                    _ = new_texts.insert(to.clone(), NewText::Merged(file))
                }
                new_text => moves.push((from, to, new_text)),
            }
        }
        for (from, to, result) in parallel::map(moves, |(from, to, new_text)| {
            (from, to, rewriter.moved_node(from, to, new_text))
        }) {
            let (node, notes) = result?;
            plan.create_from(from, to, node)?;
            moved.notes.extend(notes);
        }
        for source in leaving().map(|relocation| &relocation.source_folder).collect::<BTreeSet<_>>()
        {
            plan.remove_emptied_folders(source)?;
        }
        // The remaining new texts are for files that do not move, so replace those files in place.
        for (path, NewText::Edited(file) | NewText::Finished(file) | NewText::Merged(file)) in
            new_texts
        {
            let text = rewriter.edits(&file.text, &path, &path).splices.apply(&file.text);
            plan.replace(&path, plan.current(&path)?, file.node_with(&text))?;
            moved.rewritten.insert(path);
        }
        rewriter.finish(plan, moved)
    }

    /// Plans the removal of the moved files from their old paths. Returns a map from each folder
    /// that becomes empty to the folder that replaces it, such as `commands` to `skills`.
    fn remove_sources<'r>(
        &self,
        plan: &mut Plan,
        leaving: impl Iterator<Item = &'r Relocation>,
    ) -> Result<HashMap<PathBuf, PathBuf>> {
        let loaded_files = self.view.entries.iter().filter(|entry| entry.link.is_none());
        let loaded_files: HashMap<_, _> = loaded_files
            .filter_map(|entry| Some((entry.path.as_os_str(), entry.prompt_file.as_ref().ok()?)))
            .collect();
        let mut successors: BTreeMap<&Path, &Path> = BTreeMap::new();
        for relocation in leaving {
            for (from, _) in &relocation.moves {
                let before = loaded_files
                    .get(from.as_os_str())
                    .map_or_else(|| self.workspace.tree.node(from), |file| Ok(file.node()));
                plan.remove(from, before.map_err(|cause| cause.refusal(from))?)?;
            }
            let skill_md = relocation.moves.iter().find(|(_, to)| to.ends_with("SKILL.md"));
            successors.insert(
                &relocation.source_folder,
                skill_md
                    .map_or(&relocation.source_folder, |(_, to)| paths::parent(paths::parent(to))),
            );
        }
        let mut emptied = HashMap::default();
        for (source, successor) in successors {
            // When a skill is renamed within one folder, that folder gets the new files and must
            // not be removed.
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
    /// Returns the content to write at `to` for the file, symlink or folder that moves from `from`.
    /// References in a text file and the target of a relative symlink are updated.
    fn moved_node(
        &self,
        from: &Path,
        to: &Path,
        new_text: Option<NewText>,
    ) -> Result<(Node, Vec<Diagnostic>)> {
        let tree = self.mover.workspace.tree;
        let mut file = match new_text {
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

    /// Plans the edits to references in all the files that do not move.
    fn finish(&self, plan: &mut Plan, mut moved: Moved) -> Result<Moved> {
        if !self.active.contains(&true) {
            return Ok(moved);
        }
        let staying = self.mover.documents.iter().filter(|document| {
            plan.planned(&document.path) != Some(&Node::Absent)
                && !moved.rewritten.contains(&*document.path)
        });
        let staying = staying.filter(|document| {
            document.role != Role::Undecodable && self.mover.may_edit(&document.path)
        });
        // Use the planned text of a file that the plan has already edited.
        let planned = |path: &Path| {
            plan.planned(path)
                .and_then(|_| plan.tree().text(path, crate::base::limits::FILE_BYTES).ok())
        };
        let edited = parallel::map(staying, |document| {
            let file = planned(&document.path).map_or(Cow::Borrowed(&*document.file), Cow::Owned);
            let edits = self.edits(&file.text, &document.path, &document.path);
            (&*document.path, file, edits)
        });
        for (path, file, edits) in edited {
            // Normally an uneditable file is skipped with a warning. A file with permission rules
            // is never skipped, because a deny rule could stop applying: the edit is planned
            // anyway, and a read-only file then stops the whole change.
            let cause =
                (!edits.splices.is_empty() && edits.rules == 0 && !file.text.contains("Skill("))
                    .then(|| self.mover.why_uneditable(path))
                    .flatten();
            if let Some((cause, (span, _))) = cause.zip(edits.splices.iter().next()) {
                let warning = Diagnostic::warning(format!(
                    "a reference to the old name or path was not updated, because this file {cause}"
                ));
                moved.notes.push(
                    warning
                        .code("not-edited")
                        .at(path, &file.text, span)
                        .help("update the reference by hand"),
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
            Diagnostic::warning(format!(
                "this file was not searched for references to the moved commands or skills: {cause}"
            ))
            .code("not-searched")
            .file(path)
        }));
        Ok(moved)
    }
}

impl Moved {
    /// Takes the summaries of the extra edits that [`Plan::prove`] made, and its notes, and adds
    /// them to this report. A file that both steps edited is then reported on one line.
    pub fn add_repairs(&mut self, proved: &mut Proved) {
        for (path, how) in std::mem::take(&mut proved.repaired) {
            self.updated.entry(path).or_default().merge(how);
        }
        self.notes.append(&mut proved.notes);
    }
}
