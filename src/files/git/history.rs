//! Reads files as they were in earlier git commits.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Repository;
use crate::base::{limits, paths, platform};
use crate::files::{Change, Changes, Node};

const SYMLINK: &str = "120000";
const SUBMODULE: &str = "160000";
const NO_FILE: &str = "000000";

/// A file's content before and after one commit. `None` means that the file did not exist.
pub struct FileChange {
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

impl Repository {
    /// Returns up to `most` recent changes to each of `files`, newest first. Includes the commits
    /// of a merge, rebase or cherry-pick that is in progress.
    pub fn history_of(
        &self,
        files: &[&Path],
        most: usize,
    ) -> Result<HashMap<PathBuf, Vec<FileChange>>, String> {
        let names = files.iter().map(|file| {
            format!(":(literal){}\n", paths::slashed(&paths::relative(file, &self.top)))
        });
        let options = "log --stdin --raw -z --format= --no-abbrev --no-renames --no-ext-diff --no-show-signature --full-history \
                       --date-order --ignore-missing HEAD MERGE_HEAD REBASE_HEAD CHERRY_PICK_HEAD";
        let log = self.run_git_with_input(
            &Vec::from_iter(options.split_whitespace()),
            &format!("--\n{}", String::from_iter(names)),
        )?;
        let log = String::from_utf8_lossy(&log);
        let mut ids: HashMap<PathBuf, Vec<[&str; 2]>> = HashMap::default();
        for entry in Vec::from_iter(log.split_terminator('\0')).chunks_exact(2) {
            let changes = ids.entry(paths::join(&self.top, entry[1])).or_default();
            if let [_, _, before, after, _] = Vec::from_iter(entry[0].split(' '))[..] {
                changes.extend((changes.len() < most).then_some([before, after]));
            }
        }
        let is_blob = |id: &&str| id.contains(|c| c != '0');
        let wanted = Vec::from_iter(
            ids.values().flatten().flatten().copied().filter(is_blob).collect::<BTreeSet<_>>(),
        );
        let contents: HashMap<&str, Vec<u8>> =
            wanted.iter().copied().zip(self.blobs(&wanted)?).collect();
        let change = |[before, after]: [&str; 2]| FileChange {
            before: contents.get(before).cloned(),
            after: contents.get(after).cloned(),
        };
        Ok(ids
            .into_iter()
            .map(|(file, changes)| (file, changes.into_iter().map(change).collect()))
            .collect())
    }

    /// Returns the changes that would turn the work tree back into `revision`. Git-ignored files
    /// and submodules are left unchanged.
    pub fn changes_back_to(&self, revision: &str) -> Result<Changes, String> {
        let tree = self.run_git(&[
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{tree}}"),
        ])?;
        let tree =
            Some(String::from_utf8_lossy(&tree).trim().to_owned()).filter(|tree| !tree.is_empty());
        let tree = tree.ok_or("the repository has no such commit")?;
        // Disable all git filters. Otherwise `git diff` would run each filter's program, and we
        // never run a program that a repository configures.
        let off = |filter: &String| {
            ["clean=", "process=", "required=false"].map(|key| format!("filter.{filter}.{key}"))
        };
        let settings = Vec::from_iter(self.config().filters.iter().flat_map(off));
        let mut arguments = Vec::from_iter(settings.iter().flat_map(|setting| ["-c", setting]));
        arguments.extend([
            "diff",
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-renames",
            "--no-ext-diff",
            "--ignore-submodules",
            &tree,
            "--",
        ]);
        let (differences, untracked) = (
            self.run_git(&arguments)?,
            self.run_git(&["ls-files", "-z", "--others", "--exclude-standard"])?,
        );

        let (mut changes, mut earlier) = (Changes::default(), vec![]);
        let path_of = |name: &str| paths::join(&self.top, name);
        let absent = || Change { before: Node::Absent, after: Node::Absent };
        String::from_utf8_lossy(&untracked)
            .split_terminator('\0')
            .for_each(|name| changes.insert(path_of(name.trim_end_matches('/')), absent()));
        let differences = String::from_utf8_lossy(&differences);
        for entry in Vec::from_iter(differences.split_terminator('\0')).chunks_exact(2) {
            // Each entry of `git diff --raw` has the form
            // `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`.
            match Vec::from_iter(entry[0].trim_start_matches(':').split(' '))[..] {
                [NO_FILE, ..] => changes.insert(path_of(entry[1]), absent()),
                [mode, _, id, ..] if mode != SUBMODULE => {
                    earlier.push((path_of(entry[1]), mode, id))
                }
                _ => {}
            }
        }
        let contents = self.blobs(&Vec::from_iter(earlier.iter().map(|(.., id)| *id)))?;
        for ((path, mode, _), bytes) in earlier.iter().zip(contents) {
            let after = match *mode {
                SYMLINK => Node::Symlink(PathBuf::from(&*String::from_utf8_lossy(&bytes))),
                mode => Node::File {
                    bytes: bytes.into(),
                    mode: platform::default_mode(mode == "100755"),
                },
            };
            let is_real_folder = |folder| {
                self.tree.is_folder(folder) && self.tree.first_symlink(&self.top, folder).is_none()
            };
            for folder in paths::folders_above(path).take_while(|folder| !is_real_folder(folder)) {
                changes.insert(folder.to_owned(), Change { after: Node::folder(), ..absent() });
            }
            changes.insert(path.clone(), Change { after, ..absent() });
        }
        Ok(changes)
    }

    /// Returns the content of each git object in `names`. An object over twice the size limit of a
    /// SKILL.md is not read, and is returned as empty.
    pub fn blobs(&self, names: &[&str]) -> Result<Vec<Vec<u8>>, String> {
        let size_in = |header: &[u8]| {
            String::from_utf8_lossy(header).rsplit(' ').next()?.parse::<usize>().ok()
        };
        let lines = |names: &mut dyn Iterator<Item = &&str>| {
            String::from_iter(names.map(|name| format!("{name}\n")))
        };
        if names.is_empty() {
            return Ok(vec![]);
        }
        let headers =
            self.run_git_with_input(&["cat-file", "--batch-check"], &lines(&mut names.iter()))?;
        let sizes = headers
            .split(|byte| *byte == b'\n')
            .take(names.len())
            .map(size_in)
            .collect::<Option<Vec<_>>>();
        let sizes =
            sizes.ok_or("some of the commit's files have not been downloaded to this clone")?;
        let is_read = |size: &usize| *size as u64 <= limits::PROMPT_BYTES * 2;
        let mut wanted =
            names.iter().zip(&sizes).filter(|(_, size)| is_read(size)).map(|(name, _)| name);
        let output = self.run_git_with_input(&["cat-file", "--batch"], &lines(&mut wanted))?;
        let mut rest = &output[..];
        let next = |size: &usize| {
            if !is_read(size) {
                return Some(vec![]);
            }
            let start = memchr::memchr(b'\n', rest)? + 1;
            let content = rest.get(start..start + size)?.to_vec();
            rest = rest.get(start + size + 1..)?;
            Some(content)
        };
        sizes
            .iter()
            .map(next)
            .collect::<Option<_>>()
            .ok_or_else(|| "git stopped before it had printed all the requested files".into())
    }
}
