//! Works out which paths git ignores, either on the disk or after a plan's changes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::{FolderRule, Repository};
use crate::base::paths;
use crate::files::{PathPattern, PatternList, Tree};

pub struct Ignores<'a> {
    tree: Tree<'a>,
    pub repository: Arc<Repository>,
    unshared: Vec<PatternList>,
    /// A cache of each folder's parsed `.gitignore`. `None` means that the folder has no rules.
    lists: HashMap<OsString, Option<Box<PatternList>>>,
    no_rules: PatternList,
    /// A cache of the rule that ignores each folder, if any. Many files share the same folders.
    folders: HashMap<OsString, Option<Box<IgnoreRule>>>,
    /// A file to treat as not git-ignored. See [`Self::as_if_shared`].
    shared_file: Option<PathBuf>,
}

/// The ignore rule that makes git ignore a path.
#[derive(Clone, Debug)]
pub struct IgnoreRule {
    /// The path that the rule matches. This is either the queried path itself, or the outermost of
    /// its parent folders that git ignores.
    pub path: PathBuf,
    /// The folder whose `.gitignore` contains the rule. `None` for a rule that is not committed,
    /// such as one in `.git/info/exclude`.
    pub folder: Option<PathBuf>,
    pub pattern: String,
}

impl<'a> Ignores<'a> {
    pub fn new(tree: Tree<'a>, repository: Arc<Repository>) -> Self {
        let (unshared, no_rules) =
            (repository.unshared_rules(), PatternList::new(&repository.top, false));
        let (lists, folders) = (HashMap::default(), HashMap::default());
        Self { tree, unshared, no_rules, repository, lists, folders, shared_file: None }
    }

    /// Disregards the rules that ignore `file` or one of its parent folders.
    ///
    /// Use this for a skill whose whole folder is git-ignored, and pass its SKILL.md as `file`.
    /// Later queries then tell which of the skill's files, such as `.env`, git would still ignore
    /// if the user started to commit the skill.
    pub fn as_if_shared(self, file: &Path) -> Self {
        Self { shared_file: Some(file.to_owned()), folders: HashMap::default(), ..self }
    }

    /// Returns the ignore rule that keeps the file at `path` from being committed. Returns `None`
    /// for a tracked file, because ignore rules do not affect tracked files.
    pub fn keeping_out(&mut self, path: &Path) -> Option<IgnoreRule> {
        self.rule_for(path, false).filter(|_| self.repository.tracked(path).is_none())
    }

    /// Returns the rule that ignores `path` or one of its parent folders.
    pub fn rule_for(&mut self, path: &Path, is_folder: bool) -> Option<IgnoreRule> {
        if let Some(known) = self.folders.get(path.as_os_str()).filter(|_| is_folder) {
            return known.as_deref().cloned();
        }
        let top = &self.repository.top;
        let is_shared = self.shared_file.as_ref().is_some_and(|file| file.starts_with(path));
        if path.strip_prefix(top).ok()?.as_os_str().is_empty() || is_shared {
            return None;
        }
        let rule =
            self.rule_for(paths::parent(path), true).or_else(|| self.own_rule(path, is_folder));
        if is_folder {
            self.folders.insert(path.into(), rule.clone().map(Box::new));
        }
        rule
    }

    fn own_rule(&mut self, path: &Path, is_folder: bool) -> Option<IgnoreRule> {
        let shared_file = self.shared_file.clone();
        let verdict = |list: &PatternList, folder: Option<&Path>| {
            let left_out =
                shared_file.as_ref().map(|file| list.matching(file, false)).unwrap_or_default();
            let counts = |pattern: &&PathPattern| {
                !left_out.iter().any(|other| std::ptr::eq(*other, *pattern))
            };
            let pattern = list.matching(path, is_folder).into_iter().find(counts)?;
            let rule = || IgnoreRule {
                path: path.into(),
                folder: folder.map(Path::to_owned),
                pattern: pattern.to_string(),
            };
            Some((!pattern.is_negative()).then(rule))
        };
        let top = self.repository.top.as_os_str().len();
        let mut folders =
            paths::folders_above(path).take_while(|folder| folder.as_os_str().len() >= top);
        let shared = folders.find_map(|folder| verdict(self.list(folder), Some(folder)));
        shared.or_else(|| self.unshared.iter().find_map(|list| verdict(list, None))).flatten()
    }

    /// Returns the ignore rules that can match files inside `folder`, lowest precedence first. A
    /// rule's `effect` is true if it ignores files, and false for a `!` exception.
    pub fn rules_inside(&mut self, folder: &Path) -> Vec<FolderRule<bool>> {
        let inner = |list: &PatternList, is_shared: bool| {
            let rests = list.within(folder).into_iter().filter(|(_, rest)| !rest.is_empty());
            Vec::from_iter(rests.map(|(rule, pattern)| {
                let place = is_shared.then(|| (list.base.clone(), rule.number));
                FolderRule { pattern, effect: !rule.is_negative(), place }
            }))
        };
        let mut rules =
            Vec::from_iter(self.unshared.iter().rev().flat_map(|list| inner(list, false)));
        let folders = Vec::from_iter(
            folder.ancestors().take_while(|ancestor| ancestor.starts_with(&self.repository.top)),
        );
        folders.into_iter().rev().for_each(|above| rules.extend(inner(self.list(above), true)));
        rules
    }

    /// Returns the rules of the `.gitignore` in `folder`, which is read only once.
    pub fn list(&mut self, folder: &Path) -> &PatternList {
        if !self.lists.contains_key(folder.as_os_str()) {
            let list = Some(self.repository.rules_in(self.tree, folder))
                .filter(|list| !list.patterns.is_empty());
            self.lists.insert(folder.into(), list.map(Box::new));
        }
        self.lists[folder.as_os_str()].as_deref().unwrap_or(&self.no_rules)
    }

    /// Records that `folder` has no `.gitignore`, which saves looking for one on the disk.
    pub fn know_bare(&mut self, folder: &Path) {
        self.lists.insert(folder.into(), None);
    }

    /// Makes later queries behave as if `line` were appended to the `.gitignore` in `folder`. The
    /// file itself is not changed.
    pub fn suppose(&mut self, folder: &Path, line: &str) {
        let known = self.lists.remove(folder.as_os_str()).flatten();
        let mut list =
            known.unwrap_or_else(|| Box::new(self.repository.rules_in(self.tree, folder)));
        list.add_lines(line.as_bytes(), 0);
        self.lists.insert(folder.into(), Some(list));
        self.folders.clear();
    }
}
