//! Text that git kept out of a commit stays out, and text that it committed stays in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::{Carried, Differences, Sides, with_lines};
use crate::base::diagnostic::Diagnostic;
use crate::base::{limits, paths};
use crate::files::git::{IgnoreRule, Ignores, Repository, Tracked};
use crate::files::pattern::InnerRule;
use crate::files::{FileKind, JOURNAL, Node, pattern};
use crate::plan::{Hold, HoldKind};

/// One repository on both sides, and the lines that its ignore files need.
struct IgnoreRepair<'a> {
    sides: &'a Sides<'a>,
    /// By the top of their repository, since text may come out of a submodule.
    before: HashMap<PathBuf, Ignores<'a>>,
    /// With the added lines.
    after: Ignores<'a>,
    added: BTreeMap<PathBuf, Vec<(Option<usize>, String)>>,
    found: &'a mut Differences,
}

/// Stands for a file that is made later.
const LATER_FILE: &str = "later-file.md";

/// Folders are followed in the first round only, since later rounds open them for single files.
pub fn compare(sides: &Sides, is_first: bool) -> Differences {
    let mut found = Differences::default();
    let mut repositories: BTreeMap<PathBuf, (Arc<Repository>, Vec<&PathBuf>)> = BTreeMap::new();
    for (path, _) in sides
        .plan
        .changes
        .iter()
        .filter(|(path, it)| it.after.exists() != it.before.exists() || path.ends_with(".gitignore"))
    {
        let repository = sides.before.repository_of(path, &sides.plan.root.folder);
        repositories.entry(repository.top.clone()).or_insert((repository, vec![])).1.push(path);
    }
    let by_destination: HashMap<_, _> = sides.carried.iter().map(|it| (it.to.as_os_str(), it)).collect();
    for (repository, changed) in repositories.into_values() {
        let after = Ignores::new(sides.after.tree, repository);
        let mut repair =
            IgnoreRepair { sides, before: HashMap::default(), after, added: BTreeMap::new(), found: &mut found };
        let carried: Vec<&Carried> =
            changed.iter().filter_map(|path| by_destination.get(path.as_os_str()).copied()).collect();
        let top = repair.after.repository.top.clone();
        let is_here = |it: &&Carried| {
            it.to.starts_with(&top) && sides.before.repository_of(&it.to, &sides.plan.root.folder).top == top
        };
        sides.moved_folders().filter(|_| is_first).filter(is_here).for_each(|it| repair.follow_folder(it));
        // A line in the middle of a file is not supposed, so the files wait for the next round.
        if repair.added.is_empty() {
            carried.iter().filter(|it| !it.is_folder).for_each(|it| repair.follow_file(it));
            let fresh = changed
                .iter()
                .filter(|path| !by_destination.contains_key(path.as_os_str()) && !sides.plan.intent.is_undo);
            fresh.for_each(|path| repair.follow_page(path));
        }
        if repair.added.is_empty() && changed.iter().any(|path| path.ends_with(".gitignore")) {
            repair.keep_neighbours_private(&changed);
        }
        let added = std::mem::take(&mut repair.added);
        found
            .repairs
            .extend(added.iter().filter_map(|(folder, lines)| with_lines(sides, &folder.join(".gitignore"), lines)));
    }
    found
}

/// The line that says `rule` of the folder at the end of `way`.
fn ignore_line(rule: &InnerRule<bool>, way: &str) -> String {
    format!("{}{way}/{}", if rule.effect { "" } else { "!" }, rule.pattern)
}

impl<'a> IgnoreRepair<'a> {
    fn before(&mut self, path: &Path) -> &mut Ignores<'a> {
        let repository = self.sides.before.repository_of(path, &self.sides.plan.root.folder);
        self.before.entry(repository.top.clone()).or_insert_with(|| Ignores::new(self.sides.before.tree, repository))
    }

    fn hold(&mut self, source: &Path, kind: HoldKind, cause: impl Into<String>, help: &str) {
        self.found.holds.push((source.into(), Hold::new(kind, Diagnostic::warning(cause).file(source).help(help))));
    }

    /// A folder takes along every rule that speaks of it or of what it may come to hold.
    fn follow_folder(&mut self, Carried { real: from, to, .. }: &Carried) {
        if let Some(rule) = self.before(from).rule_for(from, true) {
            if self.after.rule_for(to, true).is_none() {
                self.ignore(to, true, &rule);
            }
            return;
        }
        let (old, mut new) = (self.before(from).rules_inside(from), self.after.rules_inside(to));
        for rule in &old {
            let reaches = |(folder, _): &&(PathBuf, usize)| {
                let is_as_read = self.sides.plan.planned(&folder.join(".gitignore")).is_none();
                to.starts_with(folder) && is_as_read && self.may_add_to(folder)
            };
            // Beside its model, a rule has the same strength.
            if let Some((folder, line)) = rule.place.as_ref().filter(reaches).filter(|_| !rule.is_among(&new)) {
                let text = ignore_line(rule, &format!("/{}", pattern::literal(to, folder)));
                self.added.entry(folder.clone()).or_default().push((Some(*line), text));
                new.push(rule.clone());
            }
        }
        let rules = pattern::restoring(&old, &new, &false);
        if self.may_add_to(to) {
            let is_new = !self.sides.after.tree.exists(&to.join(".gitignore"));
            rules.iter().for_each(|rule| self.add(to, ignore_line(rule, "")));
            if is_new && rules.iter().any(|rule| rule.place.is_none()) {
                self.add(to, "/.gitignore".into());
            }
        }
        if !self.sides.plan.intent.mirrors.contains(to) {
            self.open(to, true, false);
        }
    }

    fn follow_file(&mut self, Carried { from, real, to, leaves, .. }: &Carried) {
        let (source, target) = (self.before(real).repository.clone(), self.after.repository.clone());
        // No repository holds its new place.
        if !to.starts_with(&target.top) {
            return;
        }
        let is_within = self.sides.is_at_hand(real, &target.top);
        if let Some(cause) = source.failure().or(target.failure()).filter(|_| is_within) {
            let cause = format!("git does not say whether it would commit it: {cause}");
            self.hold(from, HoldKind::GitUnknown, cause, "see that `git status` works here, and run the command again");
        }
        let is_overlooked = source.tracked(real) == Some(Tracked::Overlooked);
        if *leaves && is_overlooked {
            let help = "end that with `git update-index --no-skip-worktree --no-assume-unchanged`";
            return self.hold(
                from,
                HoldKind::GitOverlooks,
                "git is told to overlook its edits, and would commit them in a new file",
                help,
            );
        } else if *leaves
            && is_within
            && source.top != target.top
            && !self.sides.plan.intent.is_undo
            && !self.sides.plan.root.reaches_personal
        {
            let cause = format!("it belongs to the repository in `{}`", self.sides.before.show(&source.top));
            return self.hold(from, HoldKind::OtherRepository, cause, "move it in that repository");
        }
        // Text that a link brings in from outside was never committed here. Text that the user brings in is meant to be.
        let unshared = || IgnoreRule { path: real.clone(), folder: None, pattern: String::new() };
        // It goes back to where `git add` never looked.
        if self.sides.plan.intent.is_undo && target.is_outside_checkout(to) {
            return;
        }
        let is_unseen = is_overlooked || source.tracked(real).is_none() && source.is_outside_checkout(real);
        let private = match is_within {
            true => self.before(real).keeping_out(real).or_else(|| is_unseen.then(unshared)),
            false if from.starts_with(&target.top) => Some(unshared()),
            false => return self.note_if_ignored(to),
        };
        match private {
            Some(rule) => self.keep_private(from, to, &rule),
            None if self.sides.plan.intent.is_undo || self.sides.plan.intent.mirrors.contains(to) => {}
            None => {
                let are_later_files_shared =
                    self.before(real).rule_for(&real.with_file_name(LATER_FILE), false).is_none();
                self.keep_shared(from, to, are_later_files_shared);
            }
        }
    }

    /// A file that a skill gains is as private, or as shared, as the skill's page.
    fn follow_page(&mut self, file: &Path) {
        if !matches!(self.sides.plan.planned(file), Some(Node::File { .. }))
            || paths::file_name(file).starts_with(".git")
        {
            return;
        }
        let folders = file
            .ancestors()
            .skip(1)
            .take_while(|it| it.starts_with(&self.sides.plan.root.folder) && *it != self.sides.plan.root.folder);
        match folders.map(|folder| folder.join("SKILL.md")).find(|page| self.sides.after.tree.is_file(page)) {
            Some(page) if page == file => self.note_if_ignored(file),
            Some(page) => match self.after.keeping_out(&page) {
                Some(rule) => self.keep_private(file, file, &rule),
                None => self.keep_shared(file, file, false),
            },
            None => {}
        }
    }

    fn note_if_ignored(&mut self, page: &Path) {
        if let Some(rule) =
            self.after.keeping_out(page).filter(|_| page.ends_with("SKILL.md") && self.sides.plan.root.is_confined)
        {
            let note = Diagnostic::info(format!("git ignores this skill, because of the rule `{}`", rule.pattern));
            self.found
                .notes
                .push(note.code("git-ignored").file(page).help("to share it, add a `!` rule for it to `.gitignore`"));
        }
    }

    fn keep_private(&mut self, source: &Path, file: &Path, rule: &IgnoreRule) {
        if self.after.keeping_out(file).is_some() {
            return;
        }
        let hold = Hold::new(
            HoldKind::GitStatus,
            Diagnostic::warning("it is private, and git would commit it in its new place").file(source),
        );
        let help = format!("have git ignore `{}`, and run the command again", self.sides.before.show(file));
        self.found.unless_repaired.push((source.into(), hold.by_hand(help)));
        if self.after.repository.tracked(file).is_none() {
            // All that a private skill comes to hold is private too.
            let folder = paths::parent(file);
            let is_own = file.ends_with("SKILL.md")
                && self.sides.plan.planned(folder).is_some()
                && !self.sides.plan.intent.origins.contains_key(folder);
            self.ignore(if is_own { folder } else { file }, is_own, rule);
        }
    }

    /// The line goes beside the rule that ignored the source, where that reaches. A rule that was not shared must not
    /// become so: then the line goes into the skill's own folder.
    fn ignore(&mut self, path: &Path, is_folder: bool, rule: &IgnoreRule) {
        if let Some(folder) =
            rule.folder.as_ref().filter(|folder| path.starts_with(folder) && path != *folder && self.may_add_to(folder))
        {
            self.add(folder, format!("/{}{}", pattern::literal(path, folder), if is_folder { "/" } else { "" }));
            if self.after.rule_for(path, is_folder).is_some() {
                return;
            }
        }
        match is_folder {
            true => self.add_privately(path, "*".into()),
            false => {
                self.add_privately(paths::parent(path), format!("/{}", pattern::literal(path, paths::parent(path))))
            }
        }
    }

    fn keep_shared(&mut self, source: &Path, file: &Path, opens_folder: bool) {
        let is_outside = self.after.repository.is_outside_checkout(file);
        if !is_outside && self.after.keeping_out(file).is_none() {
            return;
        }
        let cause = if is_outside {
            "its new place is outside the sparse checkout"
        } else {
            "git would ignore it in its new place"
        };
        self.found
            .unless_repaired
            .push((source.into(), Hold::new(HoldKind::GitStatus, Diagnostic::warning(cause).file(source))));
        self.open(file, false, opens_folder);
    }

    /// Each ignored folder above `target` is opened for it alone. It is opened as a whole if it was open in its old
    /// place, or if it is a new skill and `opens_folder` is set.
    fn open(&mut self, target: &Path, is_folder: bool, opens_folder: bool) {
        for _ in 0..=limits::FOLDER_DEPTH {
            let Some(IgnoreRule { path, folder, .. }) = self.after.rule_for(target, is_folder) else { return };
            let folder = folder.unwrap_or_else(|| self.after.repository.top.clone());
            if !self.may_add_to(&folder) {
                return;
            }
            let is_file = path == target && !is_folder;
            let way = pattern::literal(&path, &folder);
            self.add(&folder, format!("!/{way}{}", if is_file { "" } else { "/" }));
            let is_own = match self.sides.plan.intent.origins.get(&path) {
                Some(origin) => self.before(origin).rule_for(origin, true).is_none(),
                None => opens_folder && self.is_new_skill(&path),
            };
            if !is_file && !is_own {
                self.add(&folder, format!("/{way}/*"));
                // Rules further down are stronger, and may make exceptions that did nothing while it was ignored.
                let reaches_in = |it: &Path| {
                    self.after.list(it).within(&path).iter().any(|(it, rest)| it.is_negative() && !rest.is_empty())
                };
                let has_exceptions = paths::folders_above(&path).take_while(|it| *it != folder).any(reaches_in)
                    || self.after.list(&path).patterns.iter().any(|it| it.is_negative());
                if has_exceptions && self.may_add_to(&path) {
                    self.add(&path, "/*".into());
                    // The rules that open the folder are shared, so the one that closes it again must be.
                    if !self.sides.after.tree.exists(&path.join(".gitignore")) {
                        self.add(&path, "!/.gitignore".into());
                    }
                }
            }
        }
    }

    fn is_new_skill(&self, folder: &Path) -> bool {
        self.sides.plan.planned(folder).is_some() && self.sides.after.tree.is_file(&folder.join("SKILL.md"))
    }

    /// Files that the plan leaves alone are as private as they were, whatever became of the rules.
    fn keep_neighbours_private(&mut self, changed: &[&PathBuf]) {
        let top = self.after.repository.top.clone();
        let outermost = changed.iter().filter_map(|path| Some(top.join(path.strip_prefix(&top).ok()?.iter().next()?)));
        let mut pending: Vec<PathBuf> = outermost.collect::<BTreeSet<_>>().into_iter().collect();
        while let Some(folder) = pending.pop() {
            if self.after.rule_for(&folder, true).is_some() || [".git", JOURNAL].contains(&paths::file_name(&folder)) {
                continue;
            }
            for (path, kind) in self.sides.before.tree.try_children(&folder).unwrap_or_default() {
                if kind == FileKind::Folder {
                    pending.push(path);
                } else if let Some(rule) = self
                    .before(&folder.join("."))
                    .keeping_out(&path)
                    .filter(|_| self.sides.after.tree.is_occupied(&path))
                {
                    self.keep_private(&path, &path, &rule);
                }
            }
        }
    }

    fn may_add_to(&self, folder: &Path) -> bool {
        let path = folder.join(".gitignore");
        self.sides.may_edit(&path) && self.sides.after.tree.kind(&path).is_none_or(|kind| kind == FileKind::File)
    }

    fn add(&mut self, folder: &Path, line: String) {
        self.after.suppose(folder, &line);
        self.added.entry(folder.to_owned()).or_default().push((None, line));
    }

    /// A `.gitignore` that is made for this ignores itself too.
    fn add_privately(&mut self, folder: &Path, line: String) {
        if !self.may_add_to(folder) {
            return;
        }
        if line != "*" && !self.added.contains_key(folder) && !self.sides.after.tree.exists(&folder.join(".gitignore"))
        {
            self.add(folder, "/.gitignore".into());
        }
        self.add(folder, line);
    }
}
