//! Chooses the `.gitignore` lines that make git ignore, or stop ignoring, a path without affecting
//! other paths.
//!
//! To ignore a file, this module adds the file's exact path to the `.gitignore` that ignored the
//! old path. The original rule may come from a file that is not committed, such as
//! `.git/info/exclude`. Then the line goes into a `.gitignore` that also ignores itself, so that
//! teammates never see the file's name:
//!
//! ```text
//! /.gitignore
//! /notes.md
//! ```
//!
//! To re-include a file, this module asks which rule ignores the file, cancels that rule with a `!`
//! line, and repeats until no rule is left. Git never looks inside an ignored folder, so an ignored
//! parent folder must be re-included first. The folder's other content is then ignored again. For
//! example, with the rule `.claude/*` and the new file `.claude/skills/deploy/SKILL.md`:
//!
//! ```text
//! !/.claude/skills/           step 1: re-include the ignored parent folder
//! /.claude/skills/*           step 1: keep everything in that folder ignored
//! !/.claude/skills/deploy/    step 2: re-include only this skill
//! ```

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::NewLine;
use crate::base::{limits, paths};
use crate::files::git::{FolderRule, IgnoreRule, Ignores, Repository};
use crate::files::{FileKind, pattern};
use crate::plan::proof::{Repair, Sides};

/// The lines to add to the ignore files of one repository.
pub struct IgnoreLines<'a> {
    sides: &'a Sides<'a>,
    /// The ignore rules as they will be after the plan, including the lines added so far.
    pub after: Ignores<'a>,
    /// The lines to add, keyed by the folder of the `.gitignore` file that gets them.
    added: BTreeMap<PathBuf, Vec<NewLine>>,
    /// A `.gitignore` path, and the single line that would re-include the whole `skills` folder.
    /// Used for a hint to the user. Set only if `skills` was empty before the plan, because
    /// otherwise the line would also make git commit the ignored skills that are already there.
    pub shareable: Option<(PathBuf, String)>,
}

impl<'a> IgnoreLines<'a> {
    pub fn new(sides: &'a Sides<'a>, repository: Arc<Repository>) -> Self {
        Self {
            sides,
            after: Ignores::new(sides.after.tree, repository),
            added: BTreeMap::new(),
            shareable: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty()
    }

    pub fn repairs(&self) -> impl Iterator<Item = Repair> {
        self.added
            .iter()
            .filter_map(|(folder, lines)| self.sides.with_lines(&folder.join(".gitignore"), lines))
    }

    /// Tries to make `rules` apply inside `folder` by inserting each rule right after the
    /// `.gitignore` line that it was copied from, where people will look for it.
    ///
    /// Returns false and adds nothing if any rule cannot go there, for example because a later line
    /// would override the rule.
    pub fn add_beside_originals(&mut self, folder: &Path, rules: &[FolderRule<bool>]) -> bool {
        let present = self.after.rules_inside(folder);
        let fits = |rule: &FolderRule<bool>| {
            let Some((base, _)) = &rule.place else { return false };
            // The rule's line number is only valid if the plan has not edited this `.gitignore`
            // yet.
            let is_as_read = self.sides.plan.planned(&base.join(".gitignore")).is_none();
            // A rule's `place` is its `.gitignore`'s folder and its line number. Git prefers deeper
            // folders, then later lines. These folders are all ancestors of `folder`, so a deeper
            // one sorts later, and the greater `place` takes precedence.
            let is_overruled =
                present.iter().any(|other| other.place > rule.place && other.contradicts(rule));
            folder.starts_with(base) && is_as_read && !is_overruled && self.may_add_to(base)
        };
        if !rules.iter().all(fits) {
            return false;
        }
        for (rule, (base, number)) in
            rules.iter().filter_map(|rule| Some((rule, rule.place.clone()?)))
        {
            let text = format!("/{}/{}", pattern::literal(folder, &base), rule.pattern);
            self.added.entry(base).or_default().push(NewLine { after: Some(number), text });
        }
        true
    }

    /// Adds `rules` to the `.gitignore` in `folder`. If any rule came from an uncommitted file,
    /// such as `.git/info/exclude`, the rules go into a `.gitignore` that git does not commit
    /// either.
    pub fn add_inside(&mut self, folder: &Path, rules: &[FolderRule<bool>]) {
        let is_uncommitted = rules.iter().any(|rule| rule.place.is_none());
        let base = if is_uncommitted { self.uncommitted_base(folder) } else { folder };
        if !self.may_add_to(base) {
            return;
        }
        let is_new = !self.has_ignore_file(base);
        let lead = if base == folder {
            String::new()
        } else {
            format!("/{}", pattern::literal(folder, base))
        };
        rules.iter().for_each(|rule| self.add(base, format!("{lead}/{}", rule.pattern)));
        if is_new && is_uncommitted {
            self.add(base, "/.gitignore".into());
        }
    }

    /// Finds a folder for ignore rules that must not be committed: the nearest folder at or above
    /// `folder` whose `.gitignore` is missing or is itself git-ignored. Falls back to `folder`.
    ///
    /// The search stops at a `.gitignore` that has a `!` line, because a rule in a higher folder
    /// could not override that line.
    fn uncommitted_base<'p>(&mut self, folder: &'p Path) -> &'p Path {
        let top = self.after.repository.top.clone();
        for base in folder.ancestors().take_while(|base| base.starts_with(&top) && *base != top) {
            if !self.has_ignore_file(base)
                || self.after.keeping_out(&base.join(".gitignore")).is_some()
            {
                return if self.may_add_to(base) { base } else { folder };
            }
            if self.after.list(base).patterns.iter().any(|pattern| pattern.is_negative()) {
                break;
            }
        }
        folder
    }

    /// Adds a line that makes git ignore `path`. `original` is the rule that ignored the old path.
    ///
    /// The line goes into the same `.gitignore` as `original`, if that file applies to `path`.
    /// Otherwise the line goes into a git-ignored `.gitignore` near `path`, so that an uncommitted
    /// rule stays uncommitted.
    pub fn ignore(&mut self, path: &Path, kind: FileKind, original: &IgnoreRule) {
        let (is_folder, top) = (kind == FileKind::Folder, &self.after.repository.top);
        let applies =
            |base: &&PathBuf| path.starts_with(base) && path != *base && base.starts_with(top);
        if let Some(base) =
            original.folder.as_ref().filter(applies).filter(|base| self.may_add_to(base))
        {
            self.add(
                base,
                format!("/{}{}", pattern::literal(path, base), if is_folder { "/" } else { "" }),
            );
            if self.after.rule_for(path, is_folder).is_some() {
                return;
            }
        }
        // Prefer a `.gitignore` that git does not commit. A committed line would reveal the name of
        // the git-ignored file.
        let folder = if is_folder { path } else { self.uncommitted_base(paths::parent(path)) };
        if !self.may_add_to(folder) {
            return;
        }
        if is_folder {
            return self.add(folder, "*".into());
        }
        if !self.has_ignore_file(folder) {
            self.add(folder, "/.gitignore".into());
        }
        self.add(folder, format!("/{}", pattern::literal(path, folder)));
    }

    /// Adds `!` lines until git no longer ignores `file`. The top of this file has an example.
    ///
    /// `skill_folder` is re-included as a whole, although rules such as `*.log` still apply inside
    /// it. In every other re-included parent folder, the remaining content is ignored again.
    pub fn reinclude(&mut self, file: &Path, skill_folder: Option<&Path>) {
        for _ in 0..=limits::FOLDER_DEPTH {
            let Some(IgnoreRule { path, folder, .. }) = self.after.rule_for(file, false) else {
                return;
            };
            let base = folder.unwrap_or_else(|| self.after.repository.top.clone());
            if !self.may_add_to(&base) {
                return;
            }
            let literal = pattern::literal(&path, &base);
            self.add(&base, format!("!/{literal}{}", if path == file { "" } else { "/" }));
            let is_skills = skill_folder.is_some_and(|skill| paths::parent(skill) == path);
            if is_skills && self.sides.before.tree.children(&path).is_empty() {
                if self
                    .sides
                    .plan
                    .intent
                    .migration()
                    .is_some_and(|migration| migration.shares_skills_folder)
                {
                    continue;
                }
                self.shareable = Some((base.join(".gitignore"), format!("!/{literal}/")));
            }
            if path != file && Some(&*path) != skill_folder {
                self.add(&base, format!("/{literal}/*"));
                self.overrule_exceptions(&path, &base);
            }
        }
    }

    /// Keeps the content of `folder` ignored after the folder itself is re-included.
    ///
    /// A `.gitignore` deeper than `base` may have `!` lines that had no effect while all of
    /// `folder` was ignored. Those lines would now override our `/folder/*` line in `base`, so
    /// `folder` gets its own `/*` line.
    fn overrule_exceptions(&mut self, folder: &Path, base: &Path) {
        let mut stronger = folder.ancestors().take_while(|above| *above != base);
        let has_exception = |above: &Path| {
            let rules = self.after.list(above).within(folder);
            rules.iter().any(|(pattern, rest)| pattern.is_negative() && !rest.is_empty())
        };
        if stronger.any(has_exception) && self.may_add_to(folder) {
            self.add(folder, "/*".into());
            // Git must commit this new `.gitignore`. Otherwise teammates would get the lines that
            // re-include the folder, but not the line that ignores the folder's content.
            if !self.sides.after.tree.exists(&folder.join(".gitignore")) {
                self.add(folder, "!/.gitignore".into());
            }
        }
    }

    fn has_ignore_file(&self, folder: &Path) -> bool {
        self.added.contains_key(folder) || self.sides.after.tree.exists(&folder.join(".gitignore"))
    }

    fn may_add_to(&self, folder: &Path) -> bool {
        let path = folder.join(".gitignore");
        self.sides.may_edit(&path)
            && self.sides.after.tree.kind(&path).is_none_or(|kind| kind == FileKind::File)
    }

    fn add(&mut self, folder: &Path, text: String) {
        self.after.suppose(folder, &text);
        self.added.entry(folder.to_owned()).or_default().push(NewLine { after: None, text });
    }
}
