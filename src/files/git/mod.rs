//! Works out which files git would commit, and which git filter applies to each.
//!
//! We run git to read its configuration and index. We match ignore and attribute patterns
//! ourselves, because git cannot see planned changes that are not on the disk yet.

mod attributes;
mod folder_rules;
mod history;
mod ignores;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

pub use self::attributes::{Filter, Filters, LFS};
pub use self::folder_rules::{FolderRule, stricter};
pub use self::history::FileChange;
pub use self::ignores::{IgnoreRule, Ignores};
use super::{FileKind, PatternList, Tree};
use crate::base::{limits, paths};

/// A git work tree. It can also represent a folder that is not a repository yet, which then has no
/// index and no configuration.
#[derive(Debug)]
pub struct Repository {
    pub top: PathBuf,
    /// The repository's git folders, or `None` if the folder is not a git repository.
    folders: Option<GitFolders>,
    tree: Tree<'static>,
    config: OnceLock<Result<Config, String>>,
    index: OnceLock<Result<HashMap<PathBuf, Tracked>, String>>,
}

#[derive(Debug)]
struct GitFolders {
    own: PathBuf,
    /// The git folder that all worktrees share. For a linked worktree, this is the main checkout's
    /// `.git`.
    common: PathBuf,
}

#[derive(Debug)]
struct Config {
    ignores_case: bool,
    is_sparse: bool,
    /// True if `core.fileMode` is false, so that git does not record changes to executable bits.
    ignores_modes: bool,
    excludes: Option<PathBuf>,
    attributes: Option<PathBuf>,
    /// The names of the filters for which a `clean` or `process` command is configured.
    filters: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracked {
    Normally {
        is_executable: bool,
    },
    /// The file is tracked, but git does not look for changes to it, because one of these
    /// `git update-index` flags is set. A file outside a sparse checkout has `skip_worktree`.
    Overlooked {
        skip_worktree: bool,
        assume_unchanged: bool,
    },
    Submodule,
}

/// A cache of repositories, so that each repository is opened only once.
#[derive(Debug, Default)]
pub struct Repositories {
    by_top: Mutex<HashMap<PathBuf, Arc<Repository>>>,
    /// A cache of whether each folder is the root of a work tree, that is, contains `.git`.
    tops: Mutex<HashMap<std::ffi::OsString, bool>>,
}

impl Repositories {
    /// Returns the innermost git work tree that contains `path`.
    pub fn around(&self, tree: Tree, path: &Path) -> Option<Arc<Repository>> {
        let mut tops = self.tops.lock().unwrap_or_else(PoisonError::into_inner);
        let is_top = |folder: &&Path| match tops.get(folder.as_os_str()) {
            Some(known) => *known,
            None => *tops
                .entry(folder.into())
                .or_insert(tree.unplanned().is_occupied(&folder.join(".git"))),
        };
        paths::folders_above(path).find(is_top).map(|top| self.at(tree, top))
    }

    /// Returns the work tree whose root folder is `top`.
    pub fn at(&self, tree: Tree, top: &Path) -> Arc<Repository> {
        let mut known = self.by_top.lock().unwrap_or_else(PoisonError::into_inner);
        known
            .entry(top.to_owned())
            .or_insert_with(|| Arc::new(Repository::new(tree.unplanned(), top)))
            .clone()
    }
}

impl Repository {
    fn new(tree: Tree<'static>, top: &Path) -> Self {
        let pointer = |file: PathBuf| {
            let text = tree.text(&file, limits::PROMPT_BYTES).ok()?.text;
            Some(tree.real(&paths::parent(&file).join(text.trim_start_matches("gitdir:").trim())))
        };
        let own = pointer(top.join(".git")).unwrap_or_else(|| top.join(".git"));
        let is_made = tree.is_occupied(&own.join("HEAD"));
        let folders = is_made.then(|| GitFolders {
            common: pointer(own.join("commondir")).unwrap_or(own.clone()),
            own,
        });
        Self { top: top.into(), folders, tree, config: OnceLock::new(), index: OnceLock::new() }
    }

    /// If this is a linked worktree (from `git worktree add`), returns the main checkout's folder.
    pub fn main_checkout(&self) -> Option<&Path> {
        let GitFolders { own, common } = self.folders.as_ref()?;
        (own != common && common.ends_with(".git")).then(|| paths::parent(common))
    }

    /// Whether the folder is a git repository. A `.git` file that points to a missing repository
    /// also counts.
    pub fn exists(&self) -> bool {
        self.folders.is_some() || self.is_git_dir_missing()
    }

    /// Whether `.git` points to a repository that is missing. This happens in a container that
    /// mounts a linked worktree without its main checkout.
    fn is_git_dir_missing(&self) -> bool {
        self.folders.is_none()
            && self.tree.kind(&self.top.join(".git")).is_some_and(|kind| kind != FileKind::Folder)
    }

    /// Whether git's configuration defines a command for the filter `name`. Git silently skips a
    /// filter that has no command.
    pub fn has_filter(&self, name: &str) -> bool {
        self.config().filters.iter().any(|filter| filter == name)
    }

    /// Returns the error if git failed to read the configuration or the index. In that case, the
    /// results of the other methods are only guesses.
    pub fn failure(&self) -> Option<&str> {
        self.try_config().as_ref().err().or(self.index().as_ref().err()).map(String::as_str)
    }

    pub fn tracked(&self, path: &Path) -> Option<Tracked> {
        self.index().as_ref().ok()?.get(path.strip_prefix(&self.top).ok()?).copied()
    }

    /// Whether `file` would not be executable in a fresh clone, even if it is executable here. This
    /// happens if `core.fileMode` is false and the index does not record the executable bit.
    pub fn drops_executable_bit(&self, file: &Path) -> bool {
        self.config().ignores_modes
            && matches!(self.tracked(file), None | Some(Tracked::Normally { is_executable: false }))
    }

    /// Searches the tracked files that are missing from the work tree, as in a sparse checkout.
    /// Returns the path and content of each such file that contains one of `words`.
    pub fn search_absent(&self, words: &[&str]) -> Result<Vec<(PathBuf, Vec<u8>)>, String> {
        let mut overlooked = self
            .index()
            .iter()
            .flatten()
            .filter(|(_, tracked)| matches!(tracked, Tracked::Overlooked { .. }));
        if words.is_empty()
            || !overlooked.any(|(path, _)| !self.tree.is_occupied(&self.top.join(path)))
        {
            return Ok(vec![]);
        }
        let mut arguments = vec![
            "grep",
            "--cached",
            "--no-textconv",
            "--no-recurse-submodules",
            "--no-color",
            "-IlzF",
        ];
        arguments.extend(words.iter().flat_map(|word| ["-e", word]));
        let names = self.run_git(&arguments)?;
        let names =
            names.split(|byte| *byte == 0).filter_map(|name| std::str::from_utf8(name).ok());
        let read = |name: &str| {
            Ok((
                paths::join(&self.top, name),
                self.run_git(&["cat-file", "blob", &format!(":0:{name}")])?,
            ))
        };
        names.filter(|name| !self.tree.is_occupied(&self.top.join(name))).map(read).collect()
    }

    /// Iterates over the paths of all tracked files, in no particular order. Submodules are
    /// skipped.
    pub fn tracked_files(&self) -> impl Iterator<Item = PathBuf> {
        self.index()
            .iter()
            .flatten()
            .filter(|(_, tracked)| **tracked != Tracked::Submodule)
            .map(|(path, _)| paths::join(&self.top, path))
    }

    /// Whether `file` is outside the sparse checkout, so that `git add` would refuse it.
    pub fn is_outside_checkout(&self, file: &Path) -> bool {
        let Some(folders) = self.folders.as_ref().filter(|_| self.config().is_sparse) else {
            return false;
        };
        let list = self.pattern_list(
            self.tree,
            &self.top,
            &paths::join(&folders.own, "info/sparse-checkout"),
        );
        file.ancestors()
            .find_map(|step| list.deciding(step, step != file))
            .is_none_or(|pattern| pattern.is_negative())
    }

    /// Returns the ignore rules that are not committed, highest precedence first:
    /// `.git/info/exclude`, then the user's global ignore file.
    pub fn unshared_rules(&self) -> Vec<PatternList> {
        let files =
            [Some(self.info_file("exclude")), self.config().excludes.clone()].into_iter().flatten();
        files.map(|file| self.pattern_list(self.tree, &self.top, &file)).collect()
    }

    /// Reads the rules of the `.gitignore` that is directly in `folder`.
    pub fn rules_in(&self, tree: Tree, folder: &Path) -> PatternList {
        let mut list = PatternList::new(folder, self.config().ignores_case);
        list.add_lines(&file_in_work_tree(tree, &folder.join(".gitignore")), 0);
        list
    }

    fn pattern_list(&self, tree: Tree, base: &Path, file: &Path) -> PatternList {
        let mut list = PatternList::new(base, self.config().ignores_case);
        list.add_lines(&tree.read(file, limits::FILE_BYTES).unwrap_or_default().0, 0);
        list
    }

    fn info_file(&self, name: &str) -> PathBuf {
        self.folders
            .as_ref()
            .map_or_else(|| self.top.join(".git"), |folders| folders.common.clone())
            .join("info")
            .join(name)
    }

    fn config(&self) -> &Config {
        static NONE: Config = Config {
            ignores_case: false,
            is_sparse: false,
            ignores_modes: false,
            excludes: None,
            attributes: None,
            filters: vec![],
        };
        self.try_config().as_ref().unwrap_or(&NONE)
    }

    fn try_config(&self) -> &Result<Config, String> {
        self.config.get_or_init(|| {
            let listed = self.run_git(&["config", "-z", "--get-regexp", r"^(core|filter)\."])?;
            let listed = String::from_utf8_lossy(&listed);
            let values: HashMap<_, _> = listed
                .split('\0')
                .map(|entry| entry.split_once('\n').unwrap_or((entry, "true")))
                .collect();
            let is_on = |key| {
                values.get(key).is_some_and(|value| {
                    !["false", "no", "off", "0", ""].contains(&&*value.to_lowercase())
                })
            };
            let file = |key: &str, default: &str| -> Result<_, String> {
                Ok(match values.get(key) {
                    Some(typed) if typed.starts_with(['~', '%']) => {
                        let expanded = self.run_git(&["config", "--type=path", "--get", key])?;
                        Some(paths::join(
                            &self.top,
                            String::from_utf8_lossy(&expanded).trim_end_matches('\n'),
                        ))
                    }
                    Some(typed) => Some(paths::join(&self.top, typed)),
                    None => paths::config_home().map(|folder| folder.join("git").join(default)),
                })
            };
            let filter_with_program = |key: &&str| {
                let (name, setting) = key.strip_prefix("filter.")?.rsplit_once('.')?;
                ["clean", "process"].contains(&setting).then(|| name.to_owned())
            };
            Ok(Config {
                filters: values.keys().filter_map(filter_with_program).collect(),
                ignores_case: is_on("core.ignorecase"),
                is_sparse: is_on("core.sparsecheckout"),
                ignores_modes: values.contains_key("core.filemode") && !is_on("core.filemode"),
                excludes: file("core.excludesfile", "ignore")?,
                attributes: file("core.attributesfile", "attributes")?,
            })
        })
    }

    fn index(&self) -> &Result<HashMap<PathBuf, Tracked>, String> {
        self.index.get_or_init(|| {
            let entry = |line: &[u8]| {
                let (facts, path) = line.split_at(memchr::memchr(b'\t', line)?);
                let tracked = match facts {
                    _ if facts.get(2..8) == Some(b"160000") => Tracked::Submodule,
                    [tag, ..] if *tag == b'S' || tag.is_ascii_lowercase() => Tracked::Overlooked {
                        skip_worktree: tag.eq_ignore_ascii_case(&b'S'),
                        assume_unchanged: tag.is_ascii_lowercase(),
                    },
                    _ => Tracked::Normally { is_executable: facts.get(2..8) == Some(b"100755") },
                };
                Some((std::str::from_utf8(&path[1..]).ok()?.into(), tracked))
            };
            Ok(self
                .run_git(&["ls-files", "-z", "-v", "--stage"])?
                .split(|byte| *byte == 0)
                .filter_map(entry)
                .collect())
        })
    }

    /// Runs git with `arguments`, and returns its output. A repository's configuration can make
    /// some git commands run any program, such as a filter or a diff driver. We do not trust that
    /// configuration, so do not use those commands here.
    fn run_git(&self, arguments: &[&str]) -> Result<Vec<u8>, String> {
        self.run_git_with_input(arguments, "")
    }

    #[allow(clippy::disallowed_methods)]
    fn run_git_with_input(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>, String> {
        if self.is_git_dir_missing() {
            return Err("`.git` points to a repository that is missing".into());
        }
        if self.folders.is_none() {
            return Ok(vec![]);
        }
        let mut git = Command::new("git");
        git.args(["-c", "core.fsmonitor=false", "--no-optional-locks", "--no-pager"])
            .args(arguments);
        // Forbid fetching. A partial clone would otherwise fetch missing objects, and the
        // repository's configuration can make a fetch run any program.
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        git.current_dir(&self.top)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let output = git.spawn().and_then(|mut child| {
            // Write the input on another thread. Git produces output while it is still reading, so
            // writing everything first could deadlock.
            let stdin = child.stdin.take().filter(|_| !input.is_empty());
            std::thread::scope(|threads| {
                stdin.map(|mut stdin| threads.spawn(move || stdin.write_all(input.as_bytes())));
                child.wait_with_output()
            })
        });
        let output = output.map_err(|error| format!("git could not be started: {error}"))?;
        // Exit status 1 with no error text is not a failure: it means that a search found nothing.
        if output.status.success() || output.status.code() == Some(1) && output.stderr.is_empty() {
            return Ok(output.stdout);
        }
        Err(String::from_utf8_lossy(&output.stderr)
            .lines()
            .next()
            .unwrap_or("git failed with no error message")
            .to_owned())
    }
}

/// Reads a `.gitignore` or `.gitattributes` file. A symlink is read as empty, because git does not
/// follow symlinks for these files.
fn file_in_work_tree(tree: Tree, path: &Path) -> Vec<u8> {
    match tree.node(path) {
        Ok(super::Node::File { bytes, .. }) => bytes.into(),
        _ => vec![],
    }
}
