//! Updates lists of path patterns, such as CODEOWNERS, `.dockerignore` and `files` in
//! `package.json`.
//!
//! If a pattern matched a command, the list must also match the skill that the command becomes. For
//! example, the CODEOWNERS line `/.claude/commands/ @docs` gets the counterpart
//! `/.claude/skills/ @docs`. If that pattern would also match unrelated skills, each migrated skill
//! gets its own line instead.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Relocation;
use super::parts::{self, Parts, Pattern, pattern};
use crate::base::{paths, text};
use crate::files::Tree;
use crate::syntax::splice::Splices;

/// The keys whose values are lists of paths, in JSON, YAML and TOML.
const KEYS: &str = "files include includes exclude excludes only-include paths paths-ignore changes ignore ignores \
                    ignorePatterns ignorePaths extend-exclude extraResources globs assets";

pub struct PathList<'a> {
    source: &'a str,
    /// The folder that the patterns in the list are relative to.
    base: PathBuf,
    /// Whether a pattern without a slash matches in any subfolder, as in `.gitignore`.
    matches_at_any_depth: bool,
    entries: Vec<ListEntry>,
}

struct ListEntry {
    /// The byte range of the pattern, without quotes or a leading `!`.
    glob: Range<usize>,
    /// The byte range of the whole entry, including quotes or owners. A new entry is made by
    /// copying this text and replacing the pattern.
    whole: Range<usize>,
    layout: EntryLayout,
    /// Identifies the list that contains the entry, since one file can have several lists.
    list: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum EntryLayout {
    Line,
    InBrackets,
    /// The entry is a single value in a position that also accepts a list, as in `docs: "docs/**"`.
    Alone,
}

/// Where the pattern is on each line of a list file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineLayout {
    PatternFirst,
    /// The pattern is the second word, as in `include docs/*.md` in `MANIFEST.in`.
    VerbFirst,
}

/// Which keys of a JSON, YAML or TOML file have path lists as their values.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ListKeys {
    /// Only the keys in [`KEYS`].
    Known,
    /// Every key, as in the configuration of GitHub's labeler action.
    Any,
}

pub fn matches(glob: &str, path: &str) -> bool {
    gix_glob::wildmatch(glob.into(), path.into(), gix_glob::wildmatch::Mode::NO_MATCH_SLASH_LITERAL)
}

/// Whether a file with this name has one path pattern on each line, like CODEOWNERS.
pub fn is_list_of_lines(name: &str) -> bool {
    ["codeowners", "manifest.in", ".gitattributes"].contains(&name)
        || name.starts_with('.') && name.ends_with("ignore")
        || name.ends_with(".dockerignore")
}

impl<'a> PathList<'a> {
    /// Parses all the path lists in the file at `path`. For most files the result has no entries.
    pub fn new(path: &Path, source: &'a str) -> Self {
        let (name, folder) = (paths::file_name(path).to_ascii_lowercase(), paths::parent(path));
        let hidden = folder
            .ancestors()
            .take(2)
            .find(|parent| parent.ends_with(".github") || parent.ends_with(".gitlab"));
        let base = hidden.or((name == "codeowners" && folder.ends_with("docs")).then_some(folder));
        let entries = match name.rsplit('.').next() {
            _ if name == "manifest.in" => lines(source, LineLayout::VerbFirst),
            _ if is_list_of_lines(&name) => lines(source, LineLayout::PatternFirst),
            Some("json" | "jsonc" | "yml" | "yaml" | "toml")
                if !parts::is_record(Path::new(&name), source) =>
            {
                values(
                    path,
                    source,
                    if name.contains("labeler") { ListKeys::Any } else { ListKeys::Known },
                )
            }
            _ => vec![],
        };
        let matches_at_any_depth =
            is_list_of_lines(&name) && name != "manifest.in" && !name.ends_with(".dockerignore");
        Self {
            source,
            base: base.map_or(folder, paths::parent).to_owned(),
            matches_at_any_depth,
            entries,
        }
    }

    pub fn contains(&self, offset: usize) -> bool {
        let next = self.entries.partition_point(|entry| entry.glob.end <= offset);
        self.entries.get(next).is_some_and(|entry| entry.glob.contains(&offset))
    }

    fn covers(&self, glob: &str, path: &Path) -> bool {
        let Ok(path) = path.strip_prefix(&self.base) else { return false };
        let glob = glob.trim_end_matches('/');
        let is_at_any_depth = self.matches_at_any_depth && !glob.contains('/');
        let glob = glob.trim_start_matches("./").trim_start_matches('/');
        let mut places = path.ancestors().filter(|place| !place.as_os_str().is_empty());
        places.any(|place| {
            if is_at_any_depth {
                matches(glob, paths::file_name(place))
            } else {
                matches(glob, &paths::slashed(place))
            }
        })
    }

    /// Returns the text before and after the pattern in an entry, such as a leading `!`, the
    /// `include` in `MANIFEST.in`, or the owners in CODEOWNERS.
    fn frame(&self, entry: &ListEntry) -> (&str, &str) {
        (
            &self.source[entry.whole.start..entry.glob.start],
            &self.source[entry.glob.end..entry.whole.end],
        )
    }

    /// For each entry that matches a folder of migrating commands, adds entries that match the new
    /// skills. Returns the number of entries changed.
    ///
    /// `is_gone` says whether the plan removes a folder. An old entry for a removed folder is
    /// dropped.
    pub fn update(
        &self,
        tree: Tree,
        going: &[&Relocation],
        is_gone: &dyn Fn(&Path) -> bool,
        splices: &mut Splices,
    ) -> usize {
        if self.entries.is_empty() {
            return 0;
        }
        let words: BTreeSet<&str> =
            going.iter().map(|relocation| paths::file_name(&relocation.source_folder)).collect();
        let mut changed = 0;
        for entry in &self.entries {
            let glob = &self.source[entry.glob.clone()];
            let Some(word) = glob.split('/').find(|name| words.contains(name)) else { continue };
            let at = word.as_ptr().addr() - glob.as_ptr().addr();
            let (lead, rest) = (&glob[..at], &glob[at + word.len()..]);
            if splices.overlaps(&entry.glob)
                || rest.ends_with(".md") && !glob.contains(['*', '?', '['])
            {
                continue;
            }
            let added = self.counterparts(tree, going, entry, lead, rest);
            if added.is_empty() {
                continue;
            }
            let fixed: Vec<&str> =
                glob.split('/').take_while(|name| !name.contains(['*', '?', '['])).collect();
            let folder = paths::normalize(&self.base.join(fixed.join("/").trim_start_matches('/')));
            let is_at_any_depth =
                self.matches_at_any_depth && !glob.trim_end_matches('/').contains('/');
            let kept = (is_at_any_depth || !is_gone(&folder)).then(|| glob.to_owned());
            let (before, after) = self.frame(entry);
            let all: Vec<_> = kept
                .into_iter()
                .chain(added)
                .map(|pattern| format!("{before}{pattern}{after}"))
                .collect();
            let newline = text::newline(self.source);
            let indent = parts::sides(self.source, entry.whole.start).0;
            let new = match entry.layout {
                EntryLayout::Line => all.join(newline),
                EntryLayout::InBrackets if indent.trim().is_empty() => {
                    all.join(&format!(",{newline}{indent}"))
                }
                EntryLayout::Alone if all.len() > 1 => format!("[{}]", all.join(", ")),
                _ => all.join(", "),
            };
            changed += usize::from(splices.replace(entry.whole.clone(), new));
        }
        changed
    }

    /// Returns the new patterns for `entry`. They match the skills made from the commands that
    /// `entry` matched, and no other skills.
    fn counterparts(
        &self,
        tree: Tree,
        going: &[&Relocation],
        entry: &ListEntry,
        lead: &str,
        rest: &str,
    ) -> Vec<String> {
        let glob = &self.source[entry.glob.clone()];
        let alike = self
            .entries
            .iter()
            .filter(|other| other.list == entry.list && self.frame(other) == self.frame(entry));
        let alike: Vec<&str> = alike.map(|other| &self.source[other.glob.clone()]).collect();
        let is_covered = |skill_md: &Path| alike.iter().any(|glob| self.covers(glob, skill_md));
        let moves = going.iter().filter_map(|relocation| {
            relocation.moves.iter().find(|(_, to)| to.ends_with("SKILL.md"))
        });
        let (wanted, others): (Vec<_>, Vec<_>) =
            moves.partition(|(from, _)| self.covers(glob, from));
        let wanted: Vec<&Path> =
            wanted.iter().map(|(_, to)| &**to).filter(|to| !is_covered(to)).collect();
        let end = match rest {
            _ if rest.ends_with("*.md") => "/**/*.md",
            _ if rest.contains('*') => "/**",
            _ if rest.ends_with('/') => "/",
            _ => "",
        };
        // Start the pattern with `/` in a file with `.gitignore` syntax, where a bare `skills`
        // would match a folder with that name anywhere.
        let lead = if lead.is_empty() && self.matches_at_any_depth { "/" } else { lead };
        let whole = format!("{lead}skills{end}");
        let folders: BTreeSet<&Path> =
            wanted.iter().map(|skill_md| paths::parent(paths::parent(skill_md))).collect();
        let earlier =
            folders.iter().flat_map(|path| tree.children(path)).filter(|path| tree.is_folder(path));
        let mut unrelated_skills = earlier
            .map(|folder| folder.join("SKILL.md"))
            .chain(others.iter().map(|(_, to)| to.clone()));
        if wanted.is_empty() {
            return vec![];
        }
        if wanted.iter().all(|skill_md| self.covers(&whole, skill_md))
            && !unrelated_skills
                .any(|skill_md| self.covers(&whole, &skill_md) && !is_covered(&skill_md))
        {
            return vec![whole];
        }
        let start =
            ["./", "/"].into_iter().find(|prefix| glob.starts_with(prefix)).unwrap_or_default();
        let one = |skill_md: &&Path| {
            format!(
                "{start}{}{end}",
                paths::slashed(&paths::relative(paths::parent(skill_md), &self.base))
            )
        };
        wanted.iter().map(one).collect()
    }
}

/// Parses a file that has one entry on each line.
fn lines(source: &str, layout: LineLayout) -> Vec<ListEntry> {
    static WORD: Pattern = pattern!(r"[^\s!]\S*");
    let entry = |(start, line): (usize, &str)| {
        let line = line.trim_end_matches(['\r', '\n']);
        let glob = WORD
            .find_iter(line)
            .nth(usize::from(layout == LineLayout::VerbFirst))
            .filter(|_| !line.trim_start().starts_with('#'))?;
        let (glob, whole) = (start + glob.start()..start + glob.end(), start..start + line.len());
        Some(ListEntry { glob, whole, layout: EntryLayout::Line, list: 0 })
    };
    // Skip the `filter=` lines of `.gitattributes`, because `plan::proof` updates those lines
    // later.
    text::lines(source).filter(|(_, line)| !line.contains("filter=")).filter_map(entry).collect()
}

/// Parses the path lists in a JSON, YAML or TOML file. Only the values of [`KEYS`] count, except in
/// the configuration of GitHub's labeler action, where every key has a list of paths.
fn values(path: &Path, source: &str, keys: ListKeys) -> Vec<ListEntry> {
    let is_labeler = keys == ListKeys::Any;
    static TOKEN: Pattern = pattern!(
        r#"(?m)["']?(?<key>[\w-]+)["']?[ \t]*(?::(?:\s|$)|:\[|=)"#
        r#"|^[ \t]*- +["']?!?(?<line>[^\s"':]+)["']?[ \t]*(?:#[^\r\n]*)?\r?$"#
        r#"|"!?(?<double>(?:\\.|[^"\\\n])*)"|'!?(?<single>[^'\n]*)'"#
    );
    let (parts, mut entries, mut list) = (Parts::new(path, source), vec![], None);
    for token in TOKEN.captures_iter(source) {
        let Some(all) = token.get(0).filter(|found| !parts.is_comment(found.start())) else {
            continue;
        };
        let whole = all.start()..all.start() + all.as_str().trim_end().len();
        if let Some(key) = token.name("key") {
            list = (is_labeler || KEYS.split(' ').any(|known| known == key.as_str()))
                .then_some(key.start());
        }
        let glob = ["line", "double", "single"].into_iter().find_map(|name| token.name(name));
        let Some((glob, list)) = glob.zip(list).filter(|(glob, _)| !glob.as_str().contains(' '))
        else {
            continue;
        };
        let layout = match source[..whole.start].trim_end().chars().next_back() {
            _ if token.name("line").is_some() => EntryLayout::Line,
            Some(':') if is_labeler => EntryLayout::Alone,
            Some(':' | '=') => continue,
            _ => EntryLayout::InBrackets,
        };
        entries.push(ListEntry { glob: glob.range(), whole, layout, list });
    }
    entries
}
