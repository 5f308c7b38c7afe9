//! Finds the paths to moved files in any kind of text. Each such path is a "mention".
//!
//! The search looks for the name of a source folder, which is the `commands` or `skills` folder
//! that a file moves out of. The text before the name tells which folder is meant, and the text
//! after the name tells which file. For example, when `deploy.md` becomes a skill:
//!
//! ```text
//! See ../.claude/commands/deploy.md for details.
//!     ^^^^^^^^^^^                     resolved from the current file, and left unchanged
//!                ^^^^^^^^^^^^^^^^^^   replaced with skills/deploy/SKILL.md
//! ```

use std::ops::Range;
use std::path::{Path, PathBuf};

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashSet};

use super::Relocation;
use super::document::Role;
use super::parts::{Pattern, pattern};
use crate::base::{paths, text};
use crate::view::Workspace;

pub struct Mention {
    /// The byte range to replace. The range normally starts at the source folder's name, so a
    /// prefix such as `../.claude/` is left unchanged.
    pub span: Range<usize>,
    pub target: Mentioned,
}

pub enum Mentioned {
    Moved {
        relocation: usize,
        replacement: String,
    },
    /// The text refers to a whole folder, such as `.claude/commands/`, and not to one moved file.
    Folder(PathBuf),
}

/// Which paths a search for mentions finds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    /// Only paths that are written out in one piece, and so can be rewritten.
    Literal,
    /// Also paths that a program builds from pieces, such as `join(".claude", "commands")`.
    Loose,
}

impl Search {
    pub fn for_role(role: Role) -> Self {
        if role == Role::Program { Self::Loose } else { Self::Literal }
    }
}

pub struct Mentions<'a> {
    workspace: &'a Workspace<'a>,
    root: PathBuf,
    folders: HashMap<&'a Path, SourceFolder<'a>>,
    destinations: HashMap<&'a Path, (usize, &'a Path)>,
    /// Searches for the names of the source folders, such as `commands`. Every path to a moved file
    /// contains one of these names.
    folder_names: Option<AhoCorasick>,
    /// The first component of each moved path, relative to its source folder. For
    /// `commands/git/commit.md` that is `git`.
    first_names: HashSet<String>,
}

/// The files that move out of one `commands` or `skills` folder, keyed by their path inside that
/// folder.
#[derive(Default)]
struct SourceFolder<'a> {
    moves: HashMap<String, (usize, &'a Path)>,
    longest: usize,
    /// The `skills` folder next to this source folder, with symlinks resolved.
    real_skills: PathBuf,
}

/// How many bytes to read before and after a source folder's name when looking for the rest of the
/// path.
const REACH: usize = 400;
/// A file larger than this is assumed to be generated. To save time, the search in such a file
/// skips matches that are unlikely to be paths.
const HAND_WRITTEN_BYTES: usize = 200_000;
/// In a generated file, the maximum number of references to a whole folder, such as
/// `.claude/commands/`, to look at. More mentions would only slow the search down.
const WHOLE_MENTIONS: usize = 50;

impl<'a> Mentions<'a> {
    pub fn new(workspace: &'a Workspace<'a>, root: &Path, relocations: &'a [Relocation]) -> Self {
        let (mut folders, mut destinations) =
            (HashMap::<&Path, SourceFolder>::default(), HashMap::default());
        for (index, relocation) in
            relocations.iter().enumerate().filter(|(_, relocation)| !relocation.keeps_source)
        {
            let folder = folders.entry(&relocation.source_folder).or_insert_with(|| SourceFolder {
                real_skills: workspace
                    .tree
                    .real(&relocation.source_folder.with_file_name("skills")),
                ..SourceFolder::default()
            });
            for (from, to) in &relocation.moves {
                let key = paths::slashed(&paths::relative(from, &relocation.source_folder));
                folder.longest = folder.longest.max(key.len());
                folder.moves.insert(key, (index, to));
                destinations.insert(from.as_path(), (index, to.as_path()));
            }
        }
        let names: std::collections::BTreeSet<&str> =
            folders.keys().map(|folder| paths::file_name(folder)).collect();
        let folder_names = text::finder(names.into_iter().filter(|name| !name.is_empty()));
        let keys = folders.values().flat_map(|folder| folder.moves.keys());
        let first_names = keys
            .filter_map(|key| Some(key.split(|c| !is_path_char(c) || c == '/').next()?.to_owned()))
            .collect();
        Self { workspace, root: root.to_owned(), folders, destinations, folder_names, first_names }
    }

    pub fn destination(&self, path: &Path) -> Option<(usize, &'a Path)> {
        self.destinations.get(path).copied()
    }

    /// Returns the names of the source folders, such as `commands`. A file that contains none of
    /// these words cannot contain a full path to a moved file.
    pub fn words(&self) -> Vec<&str> {
        self.folders.keys().map(|folder| paths::file_name(folder)).collect()
    }

    pub fn could_be_in(&self, path: &Path, source: &str) -> bool {
        self.occurrences(source).next().is_some()
            || path.ancestors().any(|folder| self.folders.contains_key(folder))
    }

    /// Returns the byte ranges in `source` where a source folder's name, such as `commands`,
    /// appears.
    pub fn folder_names_in(&self, source: &str) -> Vec<Range<usize>> {
        self.occurrences(source).collect()
    }

    /// Finds the source folders' names in `source`. A large generated file may contain a word like
    /// `commands` thousands of times. In such a file, a match counts only after `.claude` or before
    /// the name of a moved file.
    fn occurrences(&self, source: &str) -> impl Iterator<Item = Range<usize>> {
        let names = self
            .folder_names
            .iter()
            .flat_map(move |names| names.find_iter(source))
            .map(|name| name.range());
        let mut as_a_whole = 0;
        names.filter(move |name| {
            if source.len() <= HAND_WRITTEN_BYTES {
                return true;
            }
            let rest = source[name.end..text::floor_boundary(source, name.end + REACH)]
                .strip_prefix(['/', '\\']);
            let first = rest
                .map(|rest| rest.trim_start_matches('\\'))
                .and_then(|rest| rest.split(|c| !is_path_char(c) || "/\\".contains(c)).next());
            let before = &source.as_bytes()[name.start.saturating_sub(16)..name.start];
            first.is_some_and(|name| self.first_names.contains(name.trim_end_matches('.')))
                || before.windows(7).any(|bytes| bytes == b".claude") && {
                    as_a_whole += 1;
                    as_a_whole <= WHOLE_MENTIONS
                }
        })
    }

    /// Returns the mentions of moved files in `source`, which is the text of the file at `path`.
    /// `search` says whether to include paths that a program builds from pieces.
    pub fn find(&self, path: &Path, source: &str, search: Search) -> Vec<Mention> {
        self.folder_names_in(source)
            .into_iter()
            .filter_map(|name| self.mention(path, source, name, search))
            .collect()
    }

    fn mention(
        &self,
        path: &Path,
        source: &str,
        name: Range<usize>,
        search: Search,
    ) -> Option<Mention> {
        let from = text::floor_boundary(source, name.start.saturating_sub(REACH));
        let before = &source[from..name.start];
        let after = &source[name.end..text::floor_boundary(source, name.end + REACH)];
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        if before.ends_with(|c| is_word(c) || c == '.') || after.starts_with(is_word) {
            return None;
        }
        let separator =
            ["/", "\\\\", "\\"].into_iter().find(|separator| after.starts_with(separator));
        if let Some(assembled) = (search == Search::Loose)
            .then(|| self.assembled(path, [before, &source[name.clone()], after], name.clone()))
            .flatten()
        {
            return Some(assembled);
        }
        if separator.is_none() && !before.ends_with(['/', '\\']) {
            return None;
        }
        let separator = separator.unwrap_or("/");
        let rest =
            after.strip_prefix(separator).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let normal = if separator == "/" { rest.into() } else { rest.replace(separator, "/") };
        let (folder, moving) =
            self.resolve(path, before, &source[name.clone()], &normal, search)?;
        if let Some((key, (relocation, to))) = moving.longest_match(&normal) {
            let length = separator.len() + key.replace('/', separator).len();
            // If `skills` is a symlink, spell the new path with `skills/` instead of the symlink's
            // target, because `skills/` is the spelling that users know.
            let (lead, way) = match to.strip_prefix(&moving.real_skills) {
                Ok(inside) => (0, Path::new("skills").join(inside)),
                Err(_) => self.way_out(before, separator, paths::parent(folder), to),
            };
            let replacement = paths::slashed(&way).replace('/', separator);
            return Some(Mention {
                span: name.start - lead..name.end + length,
                target: Mentioned::Moved { relocation, replacement },
            });
        }
        if let Some((length, relocation, replacement)) =
            moving.placeholder_match(rest).filter(|_| search == Search::Literal)
        {
            let span = name.start..name.end + separator.len() + length;
            return Some(Mention { span, target: Mentioned::Moved { relocation, replacement } });
        }
        let typed = &normal[..text::run_end(&normal, 0, |c| is_path_char(c) || c == '*')];
        let fixed = typed.split(['*', '$', '{']).next().unwrap_or_default();
        let inner = if fixed.len() < typed.len() {
            fixed.rsplit_once('/').map_or("", |(inner, _)| inner)
        } else {
            fixed
        };
        let inner = paths::normalize(&folder.join(inner.trim_end_matches('.')));
        // In prose, a bare `commands/` could mean any folder with that name. Require more evidence,
        // such as a parent folder or a wildcard.
        let is_certain =
            search == Search::Loose || before.ends_with(['/', '\\']) || fixed.len() < typed.len();
        (is_certain && self.workspace.tree.is_folder(&inner))
            .then_some(Mention { span: name, target: Mentioned::Folder(inner) })
    }

    /// Works out the new path for a file that moves to `to`, possibly out of the folder `scope`
    /// (such as `.claude`). `before` is the text in front of the source folder's name.
    ///
    /// Returns how many bytes at the end of `before` must also be replaced, and the path to write
    /// in their place.
    fn way_out(&self, before: &str, separator: &str, scope: &Path, to: &Path) -> (usize, PathBuf) {
        let typed =
            before[text::run_start(before, before.len(), is_path_char)..].trim_start_matches('@');
        match (scope.starts_with(&self.root), to.strip_prefix(&self.root)) {
            (true, Ok(_)) => {
                let (mut rest, mut base) = (typed, scope);
                while let Some(shorter) = rest
                    .strip_suffix(&format!("{}{separator}", paths::file_name(base)))
                    .filter(|_| !to.starts_with(base))
                {
                    (rest, base) = (shorter, paths::parent(base));
                }
                (typed.len() - rest.len(), paths::relative(to, base))
            }
            (false, Ok(inside)) => (typed.len(), inside.to_owned()),
            (_, Err(_)) => {
                let in_home =
                    self.workspace.home.as_ref().and_then(|home| to.strip_prefix(home).ok());
                (typed.len(), in_home.map_or(to.to_owned(), |inside| Path::new("~").join(inside)))
            }
        }
    }

    /// Recognizes a path that a program builds from quoted pieces, as in
    /// `join(root, ".claude", "commands", "deploy.md")`.
    fn assembled(
        &self,
        path: &Path,
        [before, folder, after]: [&str; 3],
        name: Range<usize>,
    ) -> Option<Mention> {
        let quotes = ['"', '\''];
        let pieces =
            after.trim_start_matches('/').strip_prefix(quotes)?.split(quotes).skip(1).step_by(2);
        let rest =
            pieces.take(4).map(|piece| piece.trim_matches('/')).collect::<Vec<_>>().join("/");
        let lead = match before.strip_suffix(quotes).and_then(|text| text.rsplit_once(quotes)) {
            Some((earlier, _)) if earlier.trim_end_matches('/').ends_with(".claude") => ".claude/",
            _ => before,
        };
        let (_, moving) = self.resolve(path, lead, folder, &rest, Search::Loose)?;
        let (_, (relocation, _)) = moving.longest_match(&rest)?;
        Some(Mention {
            span: name,
            target: Mentioned::Moved { relocation, replacement: String::new() },
        })
    }

    /// `name` is a word such as `commands`. Works out, from the path prefix in `before`, which of
    /// the folders that files move out of is meant. Returns `None` for a URL or for an unrelated
    /// folder with the same name.
    fn resolve(
        &self,
        path: &Path,
        before: &str,
        name: &str,
        rest: &str,
        search: Search,
    ) -> Option<(&'a Path, &SourceFolder<'a>)> {
        let (outside, typed) = before.split_at(text::run_start(before, before.len(), is_path_char));
        if outside
            .rsplit(|c: char| c.is_whitespace() || "(<\"'`".contains(c))
            .next()?
            .contains("://")
            || outside.ends_with(':') && typed.starts_with("//")
        {
            return None;
        }
        let known = |folder: PathBuf| {
            self.folders.get_key_value(folder.as_path()).map(|(folder, moving)| (*folder, moving))
        };
        let lead = typed.replace("\\\\", "/").replace('\\', "/");
        // Chinese text has no spaces, so a path can directly follow a word. Also try the prefix
        // without the leading non-ASCII characters.
        let ascii_lead = &lead[text::run_start(&lead, lead.len(), |c| c.is_ascii())..];
        for lead in
            [lead.as_str()].into_iter().chain((ascii_lead.len() < lead.len()).then_some(ascii_lead))
        {
            let lead = lead.trim_start_matches('@');
            let (first, below) = lead.split_once('/').unwrap_or(("", ""));
            let variable =
                if lead.starts_with('/') { outside.trim_end_matches(['"', ')']) } else { first };
            let variable = variable.trim_end_matches(['}', '%']);
            if first == "~" || variable.ends_with("HOME") || variable.ends_with("USERPROFILE") {
                return self.workspace.home.as_ref().and_then(|home| {
                    known(self.workspace.tree.real(&home.join(below)).join(name))
                });
            }
            let is_anchored = lead.starts_with('/') || first.starts_with(['$', '{', '%']);
            let way = Path::new(if is_anchored { below } else { lead }).join(name);
            let absolute = lead.starts_with('/').then(|| PathBuf::from(lead).join(name));
            let bases = paths::folders_above(path).take_while(|base| base.starts_with(&self.root));
            let first_piece =
                rest.split(|c| !is_path_char(c)).next().unwrap_or_default().trim_end_matches('.');
            for folder in
                absolute.into_iter().chain(bases.map(|base| paths::normalize(&base.join(&way))))
            {
                // Candidate folders are tried nearest first. If nothing moves out of this candidate
                // but it does contain the named file, the text refers to that file, and needs no
                // update.
                let is_elsewhere = || self.workspace.tree.exists(&folder.join(first_piece));
                match known(folder.clone()) {
                    Some(found) => return Some(found),
                    None if is_elsewhere() => return None,
                    None => {}
                }
            }
            // A program may see the project at another absolute path, such as `/app/.claude/` in a
            // container.
            if search == Search::Loose && lead.starts_with('/') && lead.ends_with("/.claude/") {
                return known(self.root.join(".claude").join(name));
            }
        }
        None
    }
}

impl<'a> SourceFolder<'a> {
    /// Matches a path with a placeholder, such as `audit/<name>.md`, which means any command in the
    /// subfolder. Returns the length of the match, the index of one such command's relocation, and
    /// the replacement `skills/audit-<name>/SKILL.md`.
    ///
    /// Returns `None` unless the replacement is right for every command that moves out of the
    /// subfolder.
    fn placeholder_match(&self, rest: &str) -> Option<(usize, usize, String)> {
        static PLACEHOLDER: Pattern = pattern!(r"^((?:[\w-]+/)+)(<[\w-]+>|\{[\w-]+\})\.md");
        let (whole, [subfolder, placeholder]) = PLACEHOLDER.captures(rest)?.extract();
        let skill = |stem: &str| format!("{}{stem}/SKILL.md", subfolder.replace('/', "-"));
        let mut first = None;
        for (key, (relocation, to)) in &self.moves {
            let stem = key.strip_prefix(subfolder).and_then(|file| file.strip_suffix(".md"));
            let Some(stem) = stem.filter(|stem| !stem.contains('/')) else { continue };
            if *to != self.real_skills.join(skill(stem)) {
                return None;
            }
            first = Some(first.unwrap_or(*relocation).min(*relocation));
        }
        Some((whole.len(), first?, format!("skills/{}", skill(placeholder))))
    }

    /// Finds the longest prefix of `rest` that is the complete path of a moved file. For example,
    /// `deploy.md` matches in "deploy.md for details" but not in "deploy.md.bak".
    fn longest_match<'r>(&self, rest: &'r str) -> Option<(&'r str, (usize, &'a Path))> {
        let ends_at = |end: &usize| {
            let (key, after) = rest.split_at(*end);
            let continues = |c: char| {
                c.is_ascii_alphanumeric()
                    || "_-".contains(c)
                    || c.is_alphanumeric() && !key.ends_with(".md")
            };
            // A path followed by a wildcard is a glob that also matches other files, so skip the
            // path. A trailing `**` is usually the end of Markdown bold text and not a glob.
            let is_pattern = after.starts_with(['*', '['])
                && (!after.starts_with("**") || after.starts_with("**/"))
                && after.trim_start_matches('*').starts_with(['/', '.', ')', '[']);
            !is_pattern && !after.strip_prefix('.').unwrap_or(after).starts_with(continues)
        };
        let ends = (1..=rest.len().min(self.longest))
            .rev()
            .filter(|end| rest.is_char_boundary(*end))
            .filter(ends_at);
        ends.map(|end| &rest[..end]).find_map(|key| Some((key, *self.moves.get(key)?)))
    }
}

fn is_path_char(c: char) -> bool {
    c.is_alphanumeric() || "/\\._-~@+${}%".contains(c)
}
