//! Matches paths against patterns in `.gitignore` syntax. Claude Code's permission rules for files
//! use the same syntax.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use gix_glob::pattern::{Case, Mode};
use gix_glob::wildmatch;

use crate::base::paths;

#[derive(Clone, Debug)]
pub struct PathPattern {
    glob: gix_glob::Pattern,
    /// Identifies where the pattern came from: its line number in a file (counted from 1), or its
    /// index in a list.
    pub number: usize,
}

/// A list of patterns that are relative to the folder `base`. If several patterns match a path, the
/// last one wins.
#[derive(Clone, Debug)]
pub struct PatternList {
    pub base: PathBuf,
    pub patterns: Vec<PathPattern>,
    ignores_case: bool,
    /// An index for fast lookup, since a list may have thousands of patterns. It maps a lower-case
    /// path to the positions in `patterns` of the wildcard-free patterns for that path.
    exact: HashMap<Vec<u8>, Vec<usize>>,
    others: Vec<usize>,
}

impl PathPattern {
    pub fn new(glob: gix_glob::Pattern, number: usize) -> Self {
        Self { glob, number }
    }

    pub fn is_negative(&self) -> bool {
        self.glob.is_negative()
    }

    fn is_anchored(&self) -> bool {
        self.glob.mode.contains(Mode::ABSOLUTE) || !self.glob.mode.contains(Mode::NO_SUB_DIR)
    }

    fn matches(&self, relative: &[u8], is_folder: bool, ignores_case: bool) -> bool {
        let name = memchr::memrchr(b'/', relative).map(|slash| slash + 1);
        let case = if ignores_case { Case::Fold } else { Case::Sensitive };
        self.glob.matches_repo_relative_path(
            relative.into(),
            name,
            Some(is_folder),
            case,
            wildmatch::Mode::NO_MATCH_SLASH_LITERAL,
        )
    }

    /// Rewrites this pattern to be relative to `folder`. For example, for the folder `a/x`, the
    /// pattern `a/*/b` becomes `b`. The `folder` argument is relative to the folder of the
    /// `.gitignore` (or other list) that contains the pattern.
    ///
    /// A pattern with `**` can give several results. An empty string means that the pattern matches
    /// the whole folder.
    fn within(&self, folder: &[u8], ignores_case: bool) -> BTreeSet<String> {
        let text = format!("{}{}", if self.is_anchored() { "" } else { "**/" }, self.glob.text);
        let parts: Vec<&str> = text.split('/').collect();
        let mode =
            if ignores_case { wildmatch::Mode::IGNORE_CASE } else { wildmatch::Mode::empty() };
        let mut positions = BTreeSet::from([0]);
        for name in folder.split(|byte| *byte == b'/').filter(|name| !name.is_empty()) {
            let mut next = BTreeSet::new();
            for mut at in positions {
                while parts.get(at) == Some(&"**") {
                    next.insert(at);
                    at += 1;
                }
                match parts.get(at) {
                    Some(part) => {
                        next.extend(wildmatch((*part).into(), name.into(), mode).then_some(at + 1))
                    }
                    None => _ = next.insert(at),
                }
            }
            positions = next;
        }
        let ending = |at| {
            if at < parts.len() && self.glob.mode.contains(Mode::MUST_BE_DIR) { "/" } else { "" }
        };
        positions.into_iter().map(|at| parts[at..].join("/") + ending(at)).collect()
    }
}

impl std::fmt::Display for PathPattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.glob.fmt(f)
    }
}

impl PatternList {
    pub fn new(base: &Path, ignores_case: bool) -> Self {
        Self {
            base: base.into(),
            patterns: vec![],
            ignores_case,
            exact: HashMap::default(),
            others: vec![],
        }
    }

    /// Parses and adds the lines of an ignore file. Each pattern's number is its line number plus
    /// `offset`.
    pub fn add_lines(&mut self, lines: &[u8], offset: usize) {
        gix_ignore::parse(lines, false)
            .for_each(|(glob, line, _)| self.push(PathPattern::new(glob, offset + line)));
    }

    pub fn push(&mut self, pattern: PathPattern) {
        match pattern.is_anchored() && pattern.glob.first_wildcard_pos.is_none() {
            true => self
                .exact
                .entry(pattern.glob.text.to_ascii_lowercase())
                .or_default()
                .push(self.patterns.len()),
            false => self.others.push(self.patterns.len()),
        }
        self.patterns.push(pattern);
    }

    fn relative_bytes(&self, path: &Path) -> Option<Vec<u8>> {
        let relative = path.strip_prefix(&self.base).ok()?.as_os_str().as_encoded_bytes();
        let slash = |byte: &u8| if *byte == std::path::MAIN_SEPARATOR as u8 { b'/' } else { *byte };
        (!relative.is_empty()).then(|| relative.iter().map(slash).collect())
    }

    /// Returns the patterns that match `path` itself (not its parent folders), last pattern first.
    pub fn matching(&self, path: &Path, is_folder: bool) -> Vec<&PathPattern> {
        let Some(relative) =
            (!self.patterns.is_empty()).then(|| self.relative_bytes(path)).flatten()
        else {
            return vec![];
        };
        let candidates = self
            .exact
            .get(&relative.to_ascii_lowercase())
            .into_iter()
            .flatten()
            .chain(&self.others);
        let mut found: Vec<_> = candidates
            .filter(|at| self.patterns[**at].matches(&relative, is_folder, self.ignores_case))
            .collect();
        found.sort_unstable();
        found.into_iter().rev().map(|at| &self.patterns[*at]).collect()
    }

    pub fn deciding(&self, path: &Path, is_folder: bool) -> Option<&PathPattern> {
        self.matching(path, is_folder).first().copied()
    }

    /// If the list excludes `path` or one of its parent folders, returns the matching pattern and
    /// the outermost excluded path.
    pub fn excluding<'p>(
        &self,
        path: &'p Path,
        is_folder: bool,
    ) -> Option<(&PathPattern, &'p Path)> {
        let steps: Vec<&Path> =
            path.ancestors().take_while(|step| step.starts_with(&self.base)).collect();
        let excludes = |step: &'p Path| {
            Some((
                self.deciding(step, is_folder || step != path)
                    .filter(|pattern| !pattern.is_negative())?,
                step,
            ))
        };
        steps.into_iter().rev().find_map(excludes)
    }

    /// Pairs each pattern that can match inside `folder` with its form relative to `folder`. See
    /// [`PathPattern::within`].
    pub fn within(&self, folder: &Path) -> Vec<(&PathPattern, String)> {
        let Some(relative) =
            self.relative_bytes(folder).or_else(|| (folder == self.base).then(Vec::new))
        else {
            return vec![];
        };
        let rests = |pattern| {
            PathPattern::within(pattern, &relative, self.ignores_case)
                .into_iter()
                .map(move |rest| (pattern, rest))
        };
        self.patterns.iter().flat_map(rests).collect()
    }
}

/// Returns the relative path from `base` to `path` as an ignore pattern, with wildcard characters
/// escaped so that they match literally.
pub fn literal(path: &Path, base: &Path) -> String {
    let escape = |c: char| "\\*?[".contains(c).then_some('\\').into_iter().chain([c]);
    let relative: String =
        paths::slashed(&paths::relative(path, base)).chars().flat_map(escape).collect();
    relative.strip_suffix(' ').map_or_else(|| relative.clone(), |start| format!("{start}\\ "))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_of_a_pattern_inside_a_folder() {
        for (line, expected) in [
            ("/a/b/.env", &[".env"][..]),
            ("a/*/data/", &["data/"]),
            ("b", &["**/b", ""]),
            ("**/b/*.log", &["**/b/*.log", "*.log"]),
            ("a/**", &["**", ""]),
            ("a/c/x", &[]),
        ] {
            let mut list = PatternList::new(Path::new("/p"), false);
            list.add_lines(line.as_bytes(), 0);
            let rests: BTreeSet<_> =
                list.within(Path::new("/p/a/b")).into_iter().map(|(_, rest)| rest).collect();
            assert_eq!(rests, expected.iter().map(|rest| rest.to_string()).collect(), "{line}");
        }
    }
}
