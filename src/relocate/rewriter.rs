//! Computes all the edits to one file: the links, paths, permission rules and slash names that
//! refer to a moved command or skill.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::document::Role;
use super::lists::{self, PathChange};
use super::mentions::{Mention, Mentioned, Search};
use super::needs::SiteMove;
use super::path_lists::PathList;
use super::permission_rules::RuleUpdater;
use super::relink::relink;
use super::{Mover, Relocation, history, parts};
use crate::base::diagnostic::Diagnostic;
use crate::base::{paths, text};
use crate::syntax::code::Code;
use crate::syntax::splice::Splices;
use crate::syntax::tables;
use crate::view::needs::{Anchor, FileRole, MovingNames, Needs, PathNeed, Place, Site};
use crate::view::permissions::CommandRules;
use crate::view::settings::Effect;

/// The message and the help text for a path that the mover leaves unchanged.
type WhyLeft = (&'static str, &'static str);

const SHELL_LINE: WhyLeft = (
    "this shell line was not updated: it creates, copies or removes the command's file at the \
     old path",
    "rewrite the line by hand: a skill is a folder with a SKILL.md, not a single file",
);
/// The most lines to report from one program that still uses old paths.
const PROGRAM_LINES: usize = 500;

pub struct Rewriter<'a> {
    pub mover: &'a Mover<'a>,
    /// One flag for each relocation in [`Mover`]: true if the move goes ahead, and false if it is
    /// held for the user to decide.
    pub active: &'a [bool],
    /// Maps each folder that is emptied and removed to the folder that replaces it, such as
    /// `commands` to `skills`.
    emptied: HashMap<PathBuf, PathBuf>,
    /// The folders that at least one command or skill moves out of.
    left_folders: HashSet<&'a Path>,
    /// The relocations in which a command becomes a skill.
    migrating: Vec<&'a Relocation>,
    /// Whether any skill moves to a different scope.
    changes_scope: bool,
    moving_names: MovingNames,
    pub rules: RuleUpdater<'a>,
}

/// The edits to one file, with counts of the updated paths, names and rules.
#[derive(Default)]
pub struct Edits {
    pub splices: Splices,
    pub notes: Vec<Diagnostic>,
    pub paths: usize,
    pub names: usize,
    pub rules: usize,
    /// Whether the file is a historical document, such as an old plan, that still mentions a moved
    /// file.
    pub is_record: bool,
    pub program_lines: Vec<Diagnostic>,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        mover: &'a Mover<'a>,
        active: &'a [bool],
        emptied: HashMap<PathBuf, PathBuf>,
    ) -> Self {
        let going = || {
            mover
                .relocations
                .iter()
                .zip(active)
                .filter(|(_, goes)| **goes)
                .map(|(relocation, _)| relocation)
        };
        let leaving = || going().filter(|relocation| !relocation.keeps_source);
        let left = leaving().filter_map(|relocation| relocation.moves.first());
        let left_folders = left
            .flat_map(|(from, to)| from.ancestors().take_while(|folder| !to.starts_with(folder)))
            .collect();
        let moving: HashSet<usize> = leaving().filter_map(|relocation| relocation.entry).collect();
        let staying = mover
            .view
            .names()
            .iter()
            .filter(|(_, claimants)| !claimants.iter().all(|index| moving.contains(index)));
        let new_names = going().flat_map(|relocation| relocation.after.names()).map(String::as_str);
        let project = mover.workspace.project.as_ref().map_or(&mover.root, |project| &project.base);
        let rules = RuleUpdater {
            renamed: going().filter(|relocation| relocation.changes_names()).collect(),
            names: staying.map(|(name, _)| name).chain(new_names).collect(),
            moves: leaving().filter_map(Relocation::path_move).collect(),
            command_rules: CommandRules { project, home: mover.workspace.home.as_deref() },
        };
        let migrating = leaving().filter(|relocation| relocation.changes_kind).collect();
        let changes_scope = going().any(|relocation| relocation.new_scope.is_some());
        let mut moving_names = MovingNames::default();
        for relocation in leaving() {
            relocation
                .moves
                .iter()
                .take(1)
                .for_each(|(from, _)| moving_names.add(&relocation.source_folder, from));
        }
        Self { mover, active, emptied, left_folders, migrating, changes_scope, moving_names, rules }
    }

    /// Returns the new path of `path`, or `None` if that file or folder does not move.
    pub fn destination(&self, path: &Path) -> Option<&Path> {
        match self.mover.mentions.destination(path) {
            Some((relocation, to)) => self.active[relocation].then_some(to),
            None => self.emptied.get(path).map(PathBuf::as_path),
        }
    }

    fn change(&self, path: &Path) -> Option<PathChange<'_>> {
        match self.mover.mentions.destination(path) {
            Some((index, to)) => {
                self.active[index].then(|| PathChange::Moves(&self.mover.relocations[index], to))
            }
            None => self.emptied.contains_key(path).then_some(PathChange::Emptied),
        }
    }

    /// Returns the edits that update the references in `source`, the text of a file that moves from
    /// `from` to `to`. For a file that does not move, `from` and `to` are the same.
    pub fn edits(&self, source: &str, from: &Path, to: &Path) -> Edits {
        let (mut edits, tree) = (Edits::default(), self.mover.workspace.tree);
        let Some(role) =
            Role::of(self.mover.workspace, from).or((from != to).then_some(Role::Markdown))
        else {
            return edits;
        };
        if role == Role::Markdown {
            let destination = |path: &Path| self.destination(path);
            edits.paths +=
                relink(tree, &mut edits.splices, source, from, to, &self.mover.root, destination);
        }
        let is_writing = matches!(role, Role::Markdown | Role::Prose);
        if is_writing && from == to && history::is_record(&self.mover.workspace.inner_path(from)) {
            // In a historical document, update only the Markdown links (done above), because
            // readers still click them. Other paths describe the past and stay unchanged.
            let mut mentions = self.mover.mentions.find(from, source, Search::Literal).into_iter();
            edits.is_record = mentions.any(|mention| !edits.splices.overlaps(&mention.span));
            tables::realign(source, &mut edits.splices);
            return edits;
        }
        edits.paths += self.rewrite_needs(source, from, to, &mut edits.splices);
        if role == Role::Manifest {
            let exists = |path: &Path| tree.exists(path);
            edits.paths +=
                lists::update(from, source, &exists, &|path| self.change(path), &mut edits.splices);
        }
        let path_list = PathList::new(from, source);
        let is_settings = self.mover.settings.contains(from);
        self.rewrite_mentions(source, role, [from, to], &path_list, &mut edits);
        if role != Role::Manifest && !is_settings {
            let is_gone = |folder: &Path| self.emptied.contains_key(folder);
            edits.paths += path_list.update(tree, &self.migrating, &is_gone, &mut edits.splices);
        }
        if !is_settings {
            self.update_rules(source, role, from, to, &mut edits);
        }
        edits.names += self.mover.uses.rename(
            source,
            from,
            role,
            self.active,
            &mut edits.splices,
            &mut edits.notes,
        );
        if role == Role::Markdown {
            tables::realign(source, &mut edits.splices);
        }
        edits
    }

    /// Rewrites the paths in a file that Claude Code loads or runs, and returns the number of
    /// edits. These paths need special handling, because the right form depends on the context: a
    /// hook and an `@path` include resolve paths differently.
    pub fn rewrite_needs(
        &self,
        source: &str,
        from: &Path,
        to: &Path,
        splices: &mut Splices,
    ) -> usize {
        let leaves_scope = self.changes_scope && from != to;
        let may_change = leaves_scope || self.moving_names.may_be_in(source, from != to);
        let Some(old_site) = may_change.then(|| self.mover.sites.of(from)).flatten() else {
            return 0;
        };
        let moved = |path: &Path| {
            self.mover.mentions.destination(path).filter(|(index, _)| self.active[*index])
        };
        let destination = |path: &Path| moved(path).map(|(_, to)| to);
        let new_scope =
            moved(from).and_then(|(index, _)| self.mover.relocations[index].new_scope.as_ref());
        let skill = match &old_site.skill {
            _ if old_site.role == FileRole::Prompt && to.ends_with("SKILL.md") => {
                Some(paths::parent(to))
            }
            folder => folder.as_deref().map(|folder| destination(folder).unwrap_or(folder)),
        };
        let new_site =
            Site::of_prompt(self.mover.workspace, new_scope.unwrap_or(&old_site.scope), to, skill);
        let new_site = Site { role: old_site.role, ..new_site };

        let mut needs = Needs::find(source, old_site.role).paths;
        needs.retain(|need| leaves_scope || self.moving_names.may_affect(need, from != to));
        needs.retain(|need| !self.must_not_rewrite(source, need));
        let tree = self.mover.workspace.tree;
        SiteMove { tree, from: &old_site, to: &new_site, destination: &destination }
            .rewrite(source, &needs, splices)
    }

    fn must_not_rewrite(&self, source: &str, need: &PathNeed) -> bool {
        let is_plain_link =
            need.place == Place::Link && matches!(need.anchor, Anchor::None | Anchor::Root);
        // A script or a shell command may assume that a command is a single file, whereas a skill
        // is a folder. Replacing only the path could break that code.
        let treats_as_file =
            || need.place == Place::Script || parts::is_in_file_operation(source, need.span.start);
        is_plain_link
            || parts::is_checksummed(source, need.span.start)
            || !self.migrating.is_empty() && !need.place.is_automatic() && treats_as_file()
    }

    /// Rewrites the paths to moved files that appear in ordinary text, such as
    /// `.claude/commands/deploy.md` in a README. Adds a note if a path has to be left for the user
    /// to update.
    fn rewrite_mentions(
        &self,
        source: &str,
        role: Role,
        [from, to]: [&Path; 2],
        list: &PathList,
        edits: &mut Edits,
    ) {
        let listed = if role == Role::Manifest { lists::spans(from, source) } else { vec![] };
        let is_settings = self.mover.settings.contains(from);
        let (mut left, mut folder_note) = (None, None);
        let mentions = self.mover.mentions.find(from, source, Search::for_role(role));
        let untouched =
            if role == Role::Markdown { self.blocks_to_leave(source, &mentions) } else { vec![] };
        for (block, _) in &untouched {
            edits.paths -= edits.splices.remove_within(block).min(edits.paths);
        }
        if role == Role::Program && !mentions.is_empty() && !self.mover.is_data(from, source) {
            edits.program_lines =
                self.program_lines(source, [from, to], &mentions, list, &edits.splices);
        }
        for mention in mentions {
            if let Some((_, cause)) =
                untouched.iter().find(|(block, _)| block.contains(&mention.span.start))
            {
                left = left.or(cause
                    .filter(|_| self.is_stale(&mention))
                    .map(|cause| (cause, mention.span)));
                continue;
            }
            let is_in_list = list.contains(mention.span.start);
            let is_list_of_paths = is_in_list || from.ends_with(".gitattributes");
            match mention.target {
                _ if listed.iter().any(|list| list.contains(&mention.span.start)) => {}
                // An earlier step already rewrote this path, as a Markdown link or as a path that a
                // skill needs.
                _ if edits.splices.overlaps(&mention.span) => {}
                // A list such as CODEOWNERS can only contain paths inside the repository, so do not
                // write a home or absolute path.
                Mentioned::Moved { replacement, .. }
                    if is_list_of_paths && replacement.starts_with(['~', '/']) => {}
                Mentioned::Moved { relocation, replacement } if self.active[relocation] => {
                    let changes_kind = self.mover.relocations[relocation].changes_kind;
                    let is_program =
                        role == Role::Program && (!is_in_list || replacement.is_empty());
                    if let Some(cause) =
                        why_left(source, mention.span.start, role, is_program, changes_kind)
                    {
                        left.get_or_insert((cause, mention.span));
                        continue;
                    }
                    edits.paths += usize::from(replace_path(
                        source,
                        role,
                        mention.span,
                        replacement,
                        &mut edits.splices,
                    ));
                }
                // Add no note about a folder's path inside a settings file's permission rule,
                // because `plan::proof` updates those rules later.
                Mentioned::Folder(_)
                    if is_settings && parts::is_in_permission_rule(source, mention.span.start) => {}
                Mentioned::Folder(folder)
                    if !is_in_list
                        && folder_note.is_none()
                        && self.left_folders.contains(&*folder) =>
                {
                    folder_note = Some(self.folder_note(&folder).at(to, source, mention.span));
                }
                _ => {}
            }
        }
        let left = left.map(|((message, help), span)| {
            Diagnostic::info(message).code("not-rewritten").at(to, source, span).help(help)
        });
        edits.notes.extend(left.or(folder_note));
    }

    /// Returns a warning for each line of a program that uses an old path which `splices` does not
    /// rewrite.
    fn program_lines(
        &self,
        source: &str,
        [from, to]: [&Path; 2],
        mentions: &[Mention],
        list: &PathList,
        splices: &Splices,
    ) -> Vec<Diagnostic> {
        let parts = parts::Parts::new(from, source);
        let used = mentions
            .iter()
            .filter(|mention| self.is_stale(mention) && parts.is_code(mention.span.start));
        let used = used.filter(|mention| {
            !list.contains(mention.span.start) && !splices.overlaps(&mention.span)
        });
        let line = |mention: &Mention| {
            Diagnostic::warning("this line uses the old path of a moved command").at(
                to,
                source,
                mention.span.clone(),
            )
        };
        used.take(PROGRAM_LINES).map(line).collect()
    }

    /// Builds the note for text that mentions a whole `folder` that files move out of.
    fn folder_note(&self, folder: &Path) -> Diagnostic {
        let folder = self.mover.workspace.show(folder);
        let message = format!(
            "this line mentions the folder `{folder}`, and files are being moved out of that folder"
        );
        Diagnostic::info(message).code("folder-mention").help(if self.migrating.is_empty() {
            "check whether the line is still correct"
        } else {
            "check whether the line should refer to the skills folder instead"
        })
    }

    /// Whether the mention will be out of date: it refers to a file that moves, or to a folder that
    /// files move out of.
    fn is_stale(&self, mention: &Mention) -> bool {
        match &mention.target {
            Mentioned::Moved { relocation, .. } => self.active[*relocation],
            Mentioned::Folder(folder) => self.left_folders.contains(&**folder),
        }
    }

    /// Returns the byte ranges in code blocks where no path should be rewritten, each with an
    /// optional note for the user.
    ///
    /// Pasted command output is left unchanged without a note. A shell block that copies or creates
    /// a command file is left unchanged with a note, because a partial update would mix old and new
    /// paths.
    fn blocks_to_leave(
        &self,
        source: &str,
        mentions: &[Mention],
    ) -> Vec<(Range<usize>, Option<WhyLeft>)> {
        let stale = Vec::from_iter(mentions.iter().filter(|mention| self.is_stale(mention)));
        let code = if stale.is_empty() { Code::default() } else { Code::find(source, 0) };
        let mut blocks: Vec<(Range<usize>, _)> = vec![];
        for offset in stale.iter().map(|mention| mention.span.start) {
            let Some(fence) = code.fence_at(offset).filter(|fence| fence.language != "!") else {
                continue;
            };
            if blocks.last().is_some_and(|(block, _)| *block == fence.span) {
                continue;
            } else if !self.migrating.is_empty() && parts::is_in_file_operation(source, offset) {
                blocks.push((fence.span.clone(), Some(SHELL_LINE)));
            } else if history::is_quoted_output(source, fence, offset) {
                blocks.push((text::line_near(source, offset), None));
            }
        }
        blocks
    }

    fn update_rules(&self, source: &str, role: Role, from: &Path, to: &Path, edits: &mut Edits) {
        let (renamed, additions) = self.rules.update(source, role, &mut edits.splices);
        edits.names += renamed;
        for addition in additions {
            // Do not add allow rules to a command that is being migrated; only suggest the rule. At
            // worst, a missing allow rule causes a permission prompt.
            if addition.effect == Effect::Allow
                && to.ends_with("SKILL.md")
                && !from.ends_with("SKILL.md")
            {
                let note = Diagnostic::info(
                    "this `Skill(…)` rule does not allow the second slash name that the migration \
                     adds, which is the name of the new skill's folder",
                );
                let note = note.code("grant-misses").at(to, source, addition.after);
                edits.notes.push(note.help(format!("add `{}` next to that rule", addition.rule)));
                continue;
            }
            let (offset, text) = addition.insertion(source, role);
            edits.splices.insert(offset, text);
            edits.rules += 1;
        }
    }
}

/// Replaces the path at `span` with `replacement`. Returns whether the edit was made.
fn replace_path(
    source: &str,
    role: Role,
    span: Range<usize>,
    mut replacement: String,
    splices: &mut Splices,
) -> bool {
    // If a link's label repeats the link's path, update both, even if the link was
    // already broken.
    if let Some(target) = parts::repeated_in_link(source, &span) {
        splices.replace(target, &replacement);
    }
    // Write `$HOME` instead of `~` after a double quote, because a shell does not
    // expand `~` inside quotes.
    if role == Role::Markdown && source[..span.start].ends_with('"') && replacement.starts_with('~')
    {
        replacement.replace_range(..1, "$HOME");
    }
    splices.replace(span, replacement)
}

/// Decides whether the path at `offset` must be left unchanged, because replacing only the path
/// would not be enough. If so, returns the message and help for the user.
fn why_left(
    source: &str,
    offset: usize,
    role: Role,
    is_program: bool,
    changes_kind: bool,
) -> Option<WhyLeft> {
    let is_writing = matches!(role, Role::Markdown | Role::Prose);
    if parts::is_checksummed(source, offset) {
        Some(("a list of checksums still has the old path", "regenerate the list of checksums"))
    } else if is_program {
        Some((
            "a program or a generated file still has the old path",
            "update the file by hand, or regenerate it",
        ))
    } else if is_writing && changes_kind && parts::is_in_file_operation(source, offset) {
        Some(SHELL_LINE)
    } else {
        None
    }
}
