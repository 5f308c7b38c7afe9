//! Choosing the narrowest lines that make git ignore a path, or stop ignoring it.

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
    /// The rules once the plan is applied, with the lines that were added so far.
    pub after: Ignores<'a>,
    /// By the folder of their `.gitignore`.
    added: BTreeMap<PathBuf, Vec<NewLine>>,
    /// The file and the one line that would share all of `skills`, where no ignored skill is in there.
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

    /// Makes `rules`, which came from this repository, the strongest in `folder`. Each goes after its original, where its
    /// readers expect it, if that works for all of them. Returns whether it does.
    pub fn add_beside_originals(&mut self, folder: &Path, rules: &[FolderRule<bool>]) -> bool {
        let present = self.after.rules_inside(folder);
        let fits = |rule: &FolderRule<bool>| {
            let Some((base, _)) = &rule.place else { return false };
            // An edit that the plan has made already may have changed the line numbers.
            let is_as_read = self.sides.plan.planned(&base.join(".gitignore")).is_none();
            // Places sort by strength, since their folders all lie on the way to `folder`.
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

    /// Adds `rules` to the `.gitignore` of `folder` itself. Rules that were not committed go into a file that is not.
    pub fn add_inside(&mut self, folder: &Path, rules: &[FolderRule<bool>]) {
        let is_private = rules.iter().any(|rule| rule.place.is_none());
        let base = if is_private { self.private_base(folder) } else { folder };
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
        if is_new && is_private {
            self.add(base, "/.gitignore".into());
        }
    }

    /// The nearest folder at or above `folder` whose `.gitignore` is missing or ignored. No file can overrule an exception in
    /// one below it, so the search ends at one that has any. Then, or if there is none, it is `folder` itself.
    fn private_base<'p>(&mut self, folder: &'p Path) -> &'p Path {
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

    /// The line goes into the file that has the `original` rule, where that file applies. Otherwise it goes into a
    /// `.gitignore` beside the path, so that a rule which was not committed does not become so.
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
        // In a file that is committed, the line would give away the name of a private one.
        let folder = if is_folder { path } else { self.private_base(paths::parent(path)) };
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

    /// Stops git from ignoring `file`. Git cannot re-include a file in an ignored folder, so each such folder above it is
    /// opened, and closed again to everything else. With `.claude/*`, that gives:
    ///
    /// ```text
    /// !/.claude/skills/
    /// /.claude/skills/*
    /// !/.claude/skills/deploy/
    /// ```
    ///
    /// Only `skill_folder` stays open, and the other rules still apply inside it.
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

    /// Ignore files below `base` are stronger than the line there that closes `folder`. They may have exceptions that did
    /// nothing while the folder was ignored as a whole.
    fn overrule_exceptions(&mut self, folder: &Path, base: &Path) {
        let mut stronger = folder.ancestors().take_while(|above| *above != base);
        let has_exception = |above: &Path| {
            let rules = self.after.list(above).within(folder);
            rules.iter().any(|(pattern, rest)| pattern.is_negative() && !rest.is_empty())
        };
        if stronger.any(has_exception) && self.may_add_to(folder) {
            self.add(folder, "/*".into());
            // The lines that open the folder are committed, so the one that closes it must be.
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
