//! Checks that a move never makes git commit a file that was git-ignored.
//!
//! For each moved file, the check compares the old path with the new path:
//!
//! | Old path    | New path    | Result |
//! |-------------|-------------|--------|
//! | git-ignored | committable | A new `.gitignore` line ignores the new path. |
//! | committable | git-ignored | Within one repository, a new `!` line re-includes the file. |
//! | committable | git-ignored | From outside the repository, the file is ignored, with a note. |
//!
//! For example, suppose that `.gitignore` lists `.claude/commands/mine.md` and that command becomes
//! a skill. The repair adds `/.claude/skills/mine/`. A file with credentials is never re-included.
//! The `ignore_lines` module chooses the exact lines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::ignore_lines::IgnoreLines;
use super::{Route, RouteKind};
use crate::base::diagnostic::Diagnostic;
use crate::base::{paths, secrets};
use crate::files::git::{self, IgnoreRule, Repository, Tracked};
use crate::files::{FileKind, JOURNAL, Node, PatternList};
use crate::plan::proof::{Differences, MovedFile, SKILL_BY_SKILL, Sides};
use crate::plan::{Hold, HoldKind};
use crate::view::GitIgnored;

/// Checks the git-ignore status of the files that the plan puts into one repository.
struct IgnoreProof<'a> {
    sides: &'a Sides<'a>,
    before: GitIgnored<'a>,
    lines: IgnoreLines<'a>,
    found: &'a mut Differences,
}

/// A made-up file name, used to ask whether git would ignore a file that is added to a folder
/// later.
const LATER_FILE: &str = "later-file.md";
/// The label that the undo journal uses to record that a move made a file git-ignored.
const PROTECTION: &str = "ignored";

/// Copies the ignore rules of each moved folder to the folder's new path, so that the rules also
/// cover files created there later.
///
/// Call this once, before [`compare`]. If it ran afterwards, the copied rules would override the
/// `!` lines that `compare` adds for single files.
pub fn repair_folders(sides: &Sides) -> Differences {
    let mut folders: BTreeMap<PathBuf, (Arc<Repository>, Vec<&MovedFile>)> = BTreeMap::new();
    for folder in sides.moved_folders() {
        let repository = sides.before.repository_of(&folder.to);
        folders.entry(repository.top.clone()).or_insert((repository, vec![])).1.push(folder);
    }
    let mut found = Differences::default();
    for (repository, folders) in folders.into_values() {
        let mut proof = IgnoreProof::new(sides, repository, &mut found);
        folders.into_iter().for_each(|folder| proof.repair_folder(folder));
        proof.finish();
    }
    found
}

pub fn compare(sides: &Sides) -> Differences {
    let mut changed_paths: BTreeMap<PathBuf, (Arc<Repository>, Vec<&PathBuf>)> = BTreeMap::new();
    for (path, change) in sides.plan.changes.iter() {
        if change.after.exists() != change.before.exists() || path.ends_with(".gitignore") {
            let repository = sides.before.repository_of(path);
            changed_paths
                .entry(repository.top.clone())
                .or_insert((repository, vec![]))
                .1
                .push(path);
        }
    }
    let by_destination: HashMap<_, _> =
        sides.carried.iter().map(|moved| (moved.to.as_os_str(), moved)).collect();
    let mut found = Differences::default();
    for (repository, changed) in changed_paths.into_values() {
        let mut proof = IgnoreProof::new(sides, repository, &mut found);
        let moved = changed.iter().filter_map(|path| by_destination.get(path.as_os_str()));
        moved.filter(|moved| !moved.is_folder).for_each(|file| proof.compare_file(file));
        if !sides.plan.intent.is_undo() {
            let added =
                changed.iter().filter(|path| !by_destination.contains_key(path.as_os_str()));
            added.for_each(|path| proof.compare_added_file(path));
        }
        if proof.lines.is_empty() && changed.iter().any(|path| path.ends_with(".gitignore")) {
            proof.keep_neighbours_ignored(&changed);
        }
        proof.finish();
    }
    found
}

/// Makes a placeholder ignore rule for a path that git does not commit for some other reason, such
/// as skip-worktree or a sparse checkout. The path can then be treated like any git-ignored path.
fn placeholder_rule(path: &Path) -> IgnoreRule {
    IgnoreRule { path: path.to_owned(), folder: None, pattern: String::new() }
}

impl<'a> IgnoreProof<'a> {
    fn new(sides: &'a Sides<'a>, repository: Arc<Repository>, found: &'a mut Differences) -> Self {
        Self {
            sides,
            before: GitIgnored::new(sides.before),
            lines: IgnoreLines::new(sides, repository),
            found,
        }
    }

    fn finish(self) {
        self.found.repairs.extend(self.lines.repairs());
        let note = |(file, line): (PathBuf, String)| {
            let note = Diagnostic::info(
                "git will ignore any skill that you add later: the skills folder is git-ignored, \
                 and the new `.gitignore` lines make exceptions only for the new skills",
            );
            note.code(SKILL_BY_SKILL).file(file).help(format!(
                "to let git commit every skill, replace the new `.gitignore` lines with `{line}`"
            ))
        };
        self.found.repair_notes.extend(self.lines.shareable.map(note));
    }

    fn repair_folder(&mut self, folder: &MovedFile) {
        let (from, to, route) = (&folder.real, &folder.to, self.sides.route(folder).kind);
        let is_unseen =
            self.sides.before.repository_of(from).is_outside_checkout(&from.join(LATER_FILE));
        let whole_rule = self
            .before
            .around(from)
            .rule_for(from, true)
            .or_else(|| is_unseen.then(|| placeholder_rule(from)));
        if let Some(rule) =
            whole_rule.as_ref().filter(|_| self.lines.after.rule_for(to, true).is_none())
        {
            self.lines.ignore(to, FileKind::Folder, rule);
        }
        let source = self.before.around(from).rules_inside(from);
        let destination = self.before.around(to).rules_inside(to);
        let mut rules = git::stricter(&source, &destination, &self.lines.after.rules_inside(to));
        // The new folder is outside any repository, or is git-ignored as a whole. Git commits
        // nothing from it, so copying all of the project's general ignore rules, such as
        // `**/*.log`, would only add clutter. Keep a general rule only if it matches a file that is
        // in the folder now.
        if route == RouteKind::OutOfGit || whole_rule.is_some() {
            let files = self
                .sides
                .plan
                .changes
                .within(to)
                .map(|(path, change)| (path, change.after.is_folder()));
            let files = Vec::from_iter(
                files.filter(|(path, _)| !paths::is_cache(&paths::relative(path, to))),
            );
            rules.retain(|rule| {
                let mut list = PatternList::new(to, false);
                list.add_lines(format!("/{}", rule.pattern).as_bytes(), 0);
                !rule.pattern.starts_with("**")
                    || files
                        .iter()
                        .any(|(path, is_folder)| list.deciding(path, *is_folder).is_some())
            });
        }
        if route != RouteKind::WithinRepository {
            // Ignore rules that come from another repository should not be committed in this one.
            // Clear each rule's `place` (the file and line it came from), because a rule without a
            // `place` is written to a `.gitignore` that is itself git-ignored.
            rules.iter_mut().for_each(|rule| rule.place = None);
        }
        if !self.lines.add_beside_originals(to, &rules) {
            self.lines.add_inside(to, &rules);
        }
    }

    fn compare_file(&mut self, file: &MovedFile) {
        let (sides, route) = (self.sides, self.sides.route(file));
        let (is_undo, is_mirror) =
            (sides.plan.intent.is_undo(), sides.plan.intent.mirrors.contains(&file.to));
        let is_exempt = match route.kind {
            RouteKind::OutOfGit => {
                is_undo || is_mirror || paths::is_cache(&paths::in_skill(&file.to))
            }
            // If an undo restores the file to a path outside the sparse checkout, the file needs no
            // ignore rule, because `git add` skips such a path anyway.
            _ => is_undo && route.target.is_outside_checkout(&file.to),
        };
        if is_exempt || sides.undoes_gain(PROTECTION, &file.real) {
            return;
        }
        if let Some(rule) = self.protection_at_source(file, &route) {
            self.keep_ignored(&file.from, &file.to, &rule);
            if route.kind == RouteKind::IntoRepository
                && file.to.ends_with("SKILL.md")
                && !is_undo
                && !is_mirror
            {
                self.note_if_ignored(&file.to);
            }
            return;
        }
        if is_undo {
            return;
        }
        let rule_at_destination = self.before.rule_for(&file.to);
        let stays_committable = route.kind == RouteKind::WithinRepository && !is_mirror;
        let is_ignored =
            rule_at_destination.is_some() || self.lines.after.keeping_out(&file.to).is_some();
        let may_be_reincluded = !(is_ignored && self.has_credentials(&file.to));
        if stays_committable && may_be_reincluded {
            let skill_folder = self.folder_to_open(file);
            return self.keep_committable(&file.from, &file.to, skill_folder);
        }
        match rule_at_destination {
            // Neither the source nor the destination ignores the file. A rule that was copied along
            // with the folder may still match the file, so re-include the file if needed.
            None if may_be_reincluded && route.source.top != route.target.top => {
                self.keep_committable(&file.from, &file.to, None)
            }
            // The destination ignores the file. Keep the file ignored, even if a `!` line moved
            // along with the skill or was added to re-include the skill's folder.
            Some(rule)
                if route.kind == RouteKind::IntoRepository
                    || route.kind == RouteKind::WithinRepository && rule.path != file.to =>
            {
                self.keep_ignored(&file.from, &file.to, &rule);
            }
            _ => {}
        }
        if self.lines.after.keeping_out(&file.to).is_some() {
            self.found.marks.push(sides.mark_of_gain(PROTECTION, &file.to));
            if !is_mirror {
                self.note_if_ignored(&file.to);
            }
        }
    }

    /// Returns the ignore rule that keeps `file` out of commits at its old path. If git skips the
    /// file for another reason, such as skip-worktree, returns a placeholder rule.
    fn protection_at_source(&mut self, file: &MovedFile, route: &Route) -> Option<IgnoreRule> {
        let is_unseen = match route.source.tracked(&file.real) {
            Some(tracked) => matches!(tracked, Tracked::Overlooked { .. }),
            None => route.source.is_outside_checkout(&file.real),
        };
        // If the old path was a symlink to a file outside the repository, git committed the symlink
        // but never the file's text. The move copies that text into the repository, so treat it as
        // git-ignored.
        let is_linked_in = route.kind == RouteKind::IntoRepository
            && self.sides.before.repository_of(&file.from).top == route.target.top
            && !file.real.starts_with(&route.target.top);
        self.before
            .rule_for(&file.real)
            .or_else(|| (is_unseen || is_linked_in).then(|| placeholder_rule(&file.real)))
    }

    /// Whether the planned `file` contains credentials. A secret inside ordinary Markdown does not
    /// count here, because the user wants to share that text and `skill check` reports the secret.
    fn has_credentials(&self, file: &Path) -> bool {
        let Some(Node::File { bytes, .. }) = self.sides.plan.planned(file) else { return false };
        let name = paths::slashed(&paths::in_skill(file));
        if name.ends_with(".md") {
            secrets::is_credentials_file(&name, bytes)
        } else {
            secrets::is_in_file(&name, bytes)
        }
    }

    /// Returns the new skill folder that contains `file`, if that whole folder may be re-included
    /// in git. Re-including the folder makes git commit files that are added to it later. So it is
    /// allowed only if git would also have committed a new file at the old location.
    fn folder_to_open<'f>(&mut self, file: &'f MovedFile) -> Option<&'f Path> {
        let plan = self.sides.plan;
        let is_new_skill = |folder: &&Path| {
            plan.planned(folder).is_some()
                && self.sides.after.tree.is_file(&folder.join("SKILL.md"))
        };
        let folder = paths::folders_above(&file.to).filter(is_new_skill).last()?;
        let old_rule = match plan.intent.origins.get(folder) {
            Some(old_folder) => self.before.around(old_folder).rule_for(old_folder, true),
            None => self
                .before
                .around(&file.real)
                .rule_for(&file.real.with_file_name(LATER_FILE), false),
        };
        old_rule.is_none().then_some(folder)
    }

    /// Gives a file that the plan adds to a skill the same git-ignore status as the skill's
    /// SKILL.md.
    fn compare_added_file(&mut self, file: &Path) {
        let plan = self.sides.plan;
        if !matches!(plan.planned(file), Some(Node::File { .. }))
            || paths::file_name(file).starts_with(".git")
        {
            return;
        }
        let top = self.lines.after.repository.top.clone();
        let folders = paths::folders_above(file)
            .take_while(|folder| folder.starts_with(&top) && *folder != top);
        match folders
            .map(|folder| folder.join("SKILL.md"))
            .find(|skill_md| self.sides.after.tree.is_file(skill_md))
        {
            Some(skill_md) if skill_md == file => self.note_if_ignored(file),
            Some(skill_md) => match self.lines.after.keeping_out(&skill_md) {
                Some(rule) => self.keep_ignored(file, file, &rule),
                None if self.has_credentials(file) => {}
                None => self.keep_committable(file, file, None),
            },
            None => {}
        }
    }

    /// Adds a note if git ignores `file`, because teammates will not get the file. If the whole
    /// skill is git-ignored, only the SKILL.md gets a note.
    fn note_if_ignored(&mut self, file: &Path) {
        let (root, name) = (&self.sides.plan.root, paths::in_skill(file));
        let Some(rule) = self.lines.after.keeping_out(file) else { return };
        if !root.is_confined || !file.starts_with(&root.folder) || paths::is_cache(&name) {
            return;
        }
        let skill_md = file.ancestors().nth(name.iter().count()).unwrap_or(file).join("SKILL.md");
        let note = if file.ends_with("SKILL.md") {
            let ignore_file = rule.folder.as_ref().unwrap_or(&root.folder).join(".gitignore");
            Diagnostic::info(format!(
                "git ignores this skill, because of the rule `{}`",
                rule.pattern
            ))
            .help(format!(
                "to share the skill, add a `!` rule for it to `{}`",
                self.sides.before.show(&ignore_file)
            ))
        } else if self.lines.after.keeping_out(&skill_md).is_none() {
            Diagnostic::info(format!(
                "git ignores this file of the skill, because of the rule `{}`",
                rule.pattern
            ))
        } else {
            return;
        };
        self.found.notes.push(note.code("git-ignored").file(file));
    }

    fn keep_ignored(&mut self, source: &Path, file: &Path, rule: &IgnoreRule) {
        if self.lines.after.keeping_out(file).is_some() {
            return;
        }
        if self.lines.after.repository.tracked(file).is_some() {
            let cause = format!(
                "the file is git-ignored, but its new path `{}` is tracked, so git would commit \
                 the file after the move",
                self.sides.before.show(file)
            );
            let hold = Hold::new(HoldKind::GitStatus, Diagnostic::warning(cause).file(source));
            return self.found.holds.push((source.into(), hold));
        }
        let cause =
            Diagnostic::warning("git ignores the file now, but would commit it at its new path")
                .file(source);
        let help = format!(
            "have git ignore `{}`, and run the command again",
            self.sides.before.show(file)
        );
        self.found
            .unless_repaired
            .push((source.into(), Hold::new(HoldKind::GitStatus, cause).by_hand(help)));
        // When a git-ignored command becomes a skill, ignore the whole skill folder, so that files
        // added to the skill later are ignored too.
        let (plan, folder) = (self.sides.plan, paths::parent(file));
        if file.ends_with("SKILL.md")
            && plan.planned(folder).is_some()
            && !plan.intent.origins.contains_key(folder)
        {
            self.lines.ignore(folder, FileKind::Folder, rule);
        } else {
            self.lines.ignore(file, FileKind::File, rule);
        }
    }

    fn keep_committable(&mut self, source: &Path, file: &Path, skill_folder: Option<&Path>) {
        let cause = if self.lines.after.repository.is_outside_checkout(file) {
            "the file's new path is outside the sparse checkout"
        } else if self.lines.after.keeping_out(file).is_some() {
            "git would ignore the file at its new path"
        } else {
            return;
        };
        let hold = Hold::new(HoldKind::GitStatus, Diagnostic::warning(cause).file(source));
        self.found.unless_repaired.push((source.into(), hold));
        self.lines.reinclude(file, skill_folder);
    }

    /// Checks that the plan's edits to `.gitignore` files do not expose other git-ignored files,
    /// and adds lines to keep those files ignored.
    fn keep_neighbours_ignored(&mut self, changed: &[&PathBuf]) {
        let top = self.lines.after.repository.top.clone();
        let outermost = changed
            .iter()
            .filter_map(|path| Some(top.join(path.strip_prefix(&top).ok()?.iter().next()?)));
        let mut pending: Vec<PathBuf> = outermost.collect::<BTreeSet<_>>().into_iter().collect();
        while let Some(folder) = pending.pop() {
            let is_skipped = [".git", JOURNAL].contains(&paths::file_name(&folder));
            if is_skipped || self.lines.after.rule_for(&folder, true).is_some() {
                continue;
            }
            for (path, kind) in self.sides.before.tree.try_children(&folder).unwrap_or_default() {
                if kind == FileKind::Folder {
                    pending.push(path);
                } else if let Some(rule) = self.before.rule_for(&path)
                    && self.sides.after.tree.is_occupied(&path)
                    && self.sides.before.repository_of(&path).top == top
                {
                    self.keep_ignored(&path, &path, &rule);
                }
            }
        }
    }
}
