//! Keeping git's view the same: what it could track it still can, and what it ignored it still ignores.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ignore::gitignore::Gitignore;

use crate::base::error::Result;
use crate::base::{limits, paths, text};
use crate::files::{Node, Tree, Unreadable, gitignore};
use crate::plan::Plan;
use crate::view::Workspace;

/// Plans the narrowest ignore rules for that, and returns how many each file gains.
pub fn keep_status<'a>(
    workspace: &Workspace,
    plan: &mut Plan,
    moves: impl Iterator<Item = &'a (PathBuf, PathBuf)>,
) -> Result<Vec<(PathBuf, usize)>> {
    add_rules(workspace, plan, moves, true)
}

/// Like [`keep_status`], for copies and links, which the user may well have git ignore.
pub fn keep_ignored(
    workspace: &Workspace,
    plan: &mut Plan,
    copies: &[(PathBuf, PathBuf)],
) -> Result<Vec<(PathBuf, usize)>> {
    if copies.is_empty() { Ok(vec![]) } else { add_rules(workspace, plan, copies.iter(), false) }
}

fn add_rules<'a>(
    workspace: &Workspace,
    plan: &mut Plan,
    moves: impl Iterator<Item = &'a (PathBuf, PathBuf)>,
    may_unignore: bool,
) -> Result<Vec<(PathBuf, usize)>> {
    let tree = plan.root.tree;
    // A personal scope may lie in a repository of dotfiles, which the search for a project stops short of.
    let above = plan.root.folder.ancestors().find(|folder| tree.exists(&folder.join(".git")));
    let top = above.filter(|_| !plan.root.is_confined || workspace.repository.is_some()).unwrap_or(&plan.root.folder);
    let mut real_folders = HashMap::new();
    let mut real_place = |path: &'a Path| {
        let folder = real_folders.entry(paths::parent(path)).or_insert_with_key(|folder| tree.real(folder));
        folder.join(path.file_name().unwrap_or_default())
    };
    let all_moves: Vec<(PathBuf, &PathBuf)> = moves.map(|(from, to)| (real_place(from), to)).collect();
    let (folders, moves): (Vec<_>, Vec<_>) =
        all_moves.into_iter().partition(|(_, to)| plan.planned(to).is_some_and(Node::is_folder));
    let mut before = IgnoreRules::new(tree, top);
    let wanted: Vec<Option<PathBuf>> =
        moves.iter().map(|(from, _)| before.ignoring(from).map(|it| it.rule_folder)).collect();
    let mut rules = IgnoreRules::new(tree, top);
    for (from, to) in moves.iter().filter(|(_, to)| to.ends_with(".gitignore")) {
        rules
            .read
            .insert(paths::parent(to).to_owned(), gitignore::parse(paths::parent(to), &gitignore::text(tree, from)));
    }
    let outermost = folders.iter().filter(|(_, to)| {
        plan.planned(paths::parent(to)).is_none() || to.iter().rev().nth(1) == Some("skills".as_ref())
    });
    outermost.for_each(|(from, to)| rules.copy_for(from, to));
    let tracked = if wanted.iter().any(Option::is_some) { tracked_files(top) } else { HashSet::new() };

    for ((from, to), ignored_by) in moves.iter().zip(wanted) {
        if !to.starts_with(top) {
            continue;
        }
        match ignored_by.filter(|_| !tracked.contains(from)) {
            Some(_) if rules.ignoring(to).is_some() => {}
            Some(rule_folder) => rules.ignore(to, &rule_folder),
            None if may_unignore => rules.unignore(to),
            None => {}
        }
    }
    let mut changed = vec![];
    for (folder, added) in rules.added {
        let path = folder.join(".gitignore");
        let before = plan.current(&path)?;
        let (mut bytes, mode) = match (&before, Node::text("")) {
            (Node::File { bytes, mode }, _) => (bytes.clone(), *mode),
            (Node::Absent, Node::File { bytes, mode }) => (bytes, mode),
            _ => return Err(Unreadable::NotAFile.refusal(&path)),
        };
        let newline = text::newline(&String::from_utf8_lossy(&bytes));
        if bytes.last().is_some_and(|last| *last != b'\n') {
            bytes.extend(newline.bytes());
        }
        bytes.extend(added.iter().flat_map(|rule| rule.bytes().chain(newline.bytes())));
        plan.replace(&path, before, Node::File { bytes, mode })?;
        changed.push((path, added.len()));
    }
    Ok(changed)
}

/// Each of `pages` that a general, shared rule ignores while others among them are not ignored, with that rule.
pub fn ignored_by_accident<'a>(
    tree: Tree,
    top: &Path,
    pages: impl Iterator<Item = &'a Path>,
) -> Vec<(&'a Path, String)> {
    let mut rules = IgnoreRules::new(tree, top);
    let (ignored, others): (Vec<_>, Vec<_>) =
        pages.map(|page| (page, rules.ignoring(page))).partition(|(_, it)| it.is_some());
    let accident = |(page, ignoring): (&'a Path, Option<Ignoring>)| {
        let Ignoring { path, rule_folder } = ignoring?;
        let rule = rules.read.get(&rule_folder)?.matched(&path, path != page).inner()?.original().to_owned();
        let is_aimed = [".claude", "skills", "commands"]
            .iter()
            .any(|it| rule.contains(it) || paths::relative(&rule_folder, top).iter().any(|part| part == *it));
        (!is_aimed).then_some((page, rule))
    };
    let mut accidents: Vec<_> = ignored.into_iter().filter(|_| !others.is_empty()).filter_map(accident).collect();
    if !accidents.is_empty() {
        let tracked = tracked_files(top);
        accidents.retain(|(page, _)| !tracked.contains(*page));
    }
    accidents
}

/// A file that was added by force is tracked in spite of the rules. Only the index knows, and only git reads that.
#[allow(clippy::disallowed_methods)]
fn tracked_files(top: &Path) -> HashSet<PathBuf> {
    let mut git = Command::new("git");
    // A repository's own configuration could name a program for git to start.
    git.args(["-c", "core.fsmonitor=false", "--no-optional-locks", "ls-files", "-z"]).current_dir(top);
    let listed = git.stdin(Stdio::null()).output().map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listed).split('\0').map(|path| top.join(path)).collect()
}

/// A repository's ignore rules, with those that are being added.
struct IgnoreRules<'a> {
    tree: Tree<'a>,
    top: &'a Path,
    /// `info/exclude` and the user's global file, strongest first.
    unshared: [Gitignore; 2],
    /// Each folder's `.gitignore`.
    read: HashMap<PathBuf, Gitignore>,
    added: BTreeMap<PathBuf, Vec<String>>,
    /// What the added rules decide. They come last in their files, and each names one path or one folder's content.
    decided: HashMap<PathBuf, bool>,
}

struct Ignoring {
    /// The file itself, or the outermost ignored folder above it.
    path: PathBuf,
    /// The folder whose `.gitignore` decides. Empty when it is a rule that is not shared.
    rule_folder: PathBuf,
}

impl<'a> IgnoreRules<'a> {
    fn new(tree: Tree<'a>, top: &'a Path) -> Self {
        let unshared = gitignore::unshared(tree, top);
        Self { tree, top, unshared, read: HashMap::new(), added: BTreeMap::new(), decided: HashMap::new() }
    }

    /// Repeats for the folder `to` each rule that names `from` or something in it, such as a `.env` yet to be made.
    fn copy_for(&mut self, from: &Path, to: &Path) {
        for folder in from.ancestors().skip(1).filter(|folder| folder.starts_with(self.top) && to.starts_with(folder)) {
            let [old, new] = [from, to].map(|path| paths::slashed(&paths::relative(path, folder)));
            let text = gitignore::text(self.tree, &folder.join(".gitignore"));
            let copy = |line: &str| {
                let rest = line.trim_start_matches('!').trim_start_matches('/').strip_prefix(&old)?;
                (rest.starts_with('/') || rest.is_empty() && old.contains('/')).then(|| line.replacen(&old, &new, 1))
            };
            let copies: Vec<String> = text.lines().filter_map(copy).collect();
            if !copies.is_empty() {
                let added = self.added.entry(folder.to_owned()).or_default();
                added.extend(copies);
                self.read.insert(folder.to_owned(), gitignore::parse(folder, &format!("{text}\n{}", added.join("\n"))));
            }
        }
    }

    fn ignoring(&mut self, file: &Path) -> Option<Ignoring> {
        let steps: Vec<&Path> =
            file.ancestors().take_while(|step| *step != self.top && step.starts_with(self.top)).collect();
        steps.into_iter().rev().find_map(|step| {
            let rule_folder = self.deciding(step, step != file)?;
            Some(Ignoring { path: step.to_owned(), rule_folder })
        })
    }

    /// The folder of the rule that ignores `path` itself.
    fn deciding(&mut self, path: &Path, is_folder: bool) -> Option<PathBuf> {
        let decided = self.decided.get(path).or_else(|| self.decided.get(&path.with_file_name("*"))).copied();
        for folder in path.ancestors().skip(1).take_while(|folder| folder.starts_with(self.top)) {
            if let Some(is_ignored) = decided.filter(|_| self.added.contains_key(folder)) {
                return is_ignored.then(|| folder.to_owned());
            }
            let rules = self.read.entry(folder.to_owned()).or_insert_with(|| gitignore::of(self.tree, folder));
            let verdict = rules.matched(path, is_folder);
            if !verdict.is_none() {
                return verdict.is_ignore().then(|| folder.to_owned());
            }
        }
        let verdict = self.unshared.iter().map(|rules| rules.matched(path, is_folder)).find(|it| !it.is_none())?;
        verdict.is_ignore().then(PathBuf::new)
    }

    /// The rule goes beside the one that ignored the source, where that reaches. A rule that was not shared must not
    /// become so: then the skill's folder gets a `.gitignore` of its own, which ignores itself too.
    fn ignore(&mut self, file: &Path, rule_folder: &Path) {
        if !rule_folder.as_os_str().is_empty() && file.starts_with(rule_folder) {
            self.add(rule_folder, file, "", true);
            if self.ignoring(file).is_some() {
                return;
            }
        }
        let folder = paths::parent(file);
        if !self.added.contains_key(folder) && !self.tree.exists(&folder.join(".gitignore")) {
            self.add(folder, &folder.join(".gitignore"), "", true);
        }
        self.add(folder, file, "", true);
    }

    fn unignore(&mut self, file: &Path) {
        for _ in 0..=limits::FOLDER_DEPTH {
            let Some(Ignoring { path, rule_folder }) = self.ignoring(file) else { return };
            let folder = if rule_folder.as_os_str().is_empty() { self.top } else { &rule_folder };
            self.add(folder, &path, if path == file { "" } else { "/" }, false);
            // All else in a folder that holds more than this skill must stay ignored.
            if path != file && (self.tree.exists(&path) || paths::file_name(&path) == "skills") {
                self.add(folder, &path.join("*"), "", true);
            }
        }
    }

    fn add(&mut self, folder: &Path, path: &Path, ending: &str, ignores: bool) {
        let way = paths::slashed(&paths::relative(path, folder));
        let (literal, wildcard) = way.strip_suffix("/*").map_or((way.as_str(), ""), |literal| (literal, "/*"));
        let escape = |c: char| "\\*?[".contains(c).then_some('\\').into_iter().chain([c]);
        let literal: String = literal.chars().flat_map(escape).collect();
        let rule = format!("{}/{literal}{wildcard}{ending}", if ignores { "" } else { "!" });
        self.added.entry(folder.to_owned()).or_default().push(rule);
        self.decided.insert(path.to_owned(), ignores);
    }
}
