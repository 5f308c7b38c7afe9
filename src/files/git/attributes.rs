//! Finds the git filter (`filter=` in `.gitattributes`) that applies to a file. This matters
//! because an encrypting filter, such as git-crypt, may be all that keeps a committed file secret.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use gix_attributes::StateRef;
use gix_attributes::parse::Kind;

use super::{FolderRule, Repository, file_in_work_tree};
use crate::base::{limits, paths};
use crate::files::{PathPattern, PatternList, Tree};

pub struct Filters<'a> {
    tree: Tree<'a>,
    repository: Arc<Repository>,
    /// The two attribute files that are not committed: `.git/info/attributes`, which has the
    /// highest precedence, and the user's global attributes file, which has the lowest.
    unshared: [AttributeFile; 2],
    files: HashMap<OsString, AttributeFile>,
}

#[derive(Clone, Debug)]
pub struct Filter {
    /// The filter's name, or `None` if the matching line disables filtering, as `-filter` does.
    pub name: Option<String>,
    /// All the attributes on the matching line, such as `filter=crypt diff=crypt`.
    pub attributes: String,
    /// The folder whose `.gitattributes` contains the matching line.
    pub folder: PathBuf,
}

struct AttributeFile {
    list: PatternList,
    /// The attributes of each pattern in `list`, indexed by the pattern's `number`. They are stored
    /// as written, such as `filter=crypt` or `-text`.
    attributes: Vec<Vec<String>>,
    macros: Vec<(String, Vec<String>)>,
}

/// The name of the Git LFS filter. Unlike an encrypting filter, LFS keeps nothing secret: it only
/// stores large files outside the repository.
pub const LFS: &str = "lfs";

/// The maximum depth to which attribute macros are expanded. Without a limit, two macros that refer
/// to each other would expand forever.
const MACRO_DEPTH: usize = 8;

impl<'a> Filters<'a> {
    pub fn new(tree: Tree<'a>, repository: Arc<Repository>) -> Self {
        let read = |path: Option<PathBuf>| {
            let bytes = path
                .and_then(|path| tree.read(&path, limits::FILE_BYTES).ok())
                .unwrap_or_default()
                .0;
            AttributeFile::parse(&repository, &repository.top, &bytes)
        };
        let unshared = [
            read(Some(repository.info_file("attributes"))),
            read(repository.config().attributes.clone()),
        ];
        Self { tree, repository, unshared, files: HashMap::default() }
    }

    /// Returns the attribute files that apply to `folder`, highest precedence first.
    fn files_for(&mut self, folder: &Path) -> Vec<&AttributeFile> {
        let (tree, repository) = (self.tree, &*self.repository);
        let folders = || {
            folder.ancestors().take_while(|ancestor| {
                ancestor.as_os_str().len() >= repository.top.as_os_str().len()
            })
        };
        for folder in folders() {
            if !self.files.contains_key(folder.as_os_str()) {
                let bytes = file_in_work_tree(tree, &folder.join(".gitattributes"));
                self.files.insert(folder.into(), AttributeFile::parse(repository, folder, &bytes));
            }
        }
        let [info, own] = &self.unshared;
        [info]
            .into_iter()
            .chain(folders().map(|ancestor| &self.files[ancestor.as_os_str()]))
            .chain([own])
            .collect()
    }

    /// Returns the rules that set or unset a filter for files inside `folder`, lowest precedence
    /// first.
    pub fn rules_inside(&mut self, folder: &Path) -> Vec<FolderRule<Option<String>>> {
        let (files, mut rules) = (self.files_for(folder), vec![]);
        for (index, file) in files.iter().enumerate().rev() {
            // Skip patterns that match only the folder itself. Unlike an ignore rule, an attribute
            // on a folder does not apply to the files inside the folder.
            for (rule, pattern) in
                file.list.within(folder).into_iter().filter(|(_, rest)| !rest.is_empty())
            {
                let place = (index > 0).then(|| (file.list.base.clone(), rule.number));
                let filter = filter_in(&file.attributes[rule.number], &files, MACRO_DEPTH);
                rules.extend(filter.map(|effect| FolderRule { pattern, effect, place }));
            }
        }
        rules
    }

    /// Returns the filter setting for the file at `path`, or `None` if no line sets or unsets a
    /// filter for the file.
    pub fn of(&mut self, path: &Path) -> Option<Filter> {
        let files = self.files_for(paths::parent(path));
        files.iter().find_map(|file| {
            file.list.matching(path, false).into_iter().find_map(|pattern| {
                let attributes = &file.attributes[pattern.number];
                let name = filter_in(attributes, &files, MACRO_DEPTH)?;
                Some(Filter {
                    name,
                    attributes: attributes.join(" "),
                    folder: file.list.base.clone(),
                })
            })
        })
    }
}

/// Reads the filter from one line's `attributes`, expanding macros. Returns `Some(Some(name))` for
/// `filter=name`, `Some(None)` for `-filter`, and `None` if the line does not mention the filter.
fn filter_in(
    attributes: &[String],
    files: &[&AttributeFile],
    depth: usize,
) -> Option<Option<String>> {
    attributes.iter().rev().find_map(|attribute| match attribute.strip_prefix("filter=") {
        Some(name) => Some(Some(name.to_owned())),
        None if attribute.trim_start_matches(['-', '!']) == "filter" => Some(None),
        None => {
            let (_, expanded) = files
                .iter()
                .find_map(|file| file.macros.iter().rfind(|(name, _)| name == attribute))?;
            filter_in(expanded, files, depth.checked_sub(1)?)
        }
    })
}

impl AttributeFile {
    fn parse(repository: &Repository, folder: &Path, bytes: &[u8]) -> Self {
        let list = PatternList::new(folder, repository.config().ignores_case);
        let mut file = Self { list, attributes: vec![], macros: vec![] };
        for (kind, assignments, _) in gix_attributes::parse(bytes).flatten() {
            let typed = |assignment: gix_attributes::AssignmentRef| match assignment.state {
                StateRef::Set => assignment.name.as_str().to_owned(),
                StateRef::Unset => format!("-{}", assignment.name.as_str()),
                StateRef::Unspecified => format!("!{}", assignment.name.as_str()),
                StateRef::Value(value) => {
                    format!("{}={}", assignment.name.as_str(), value.as_bstr())
                }
            };
            let attributes = assignments.flatten().map(typed).collect();
            match kind {
                Kind::Macro(name) => file.macros.push((name.as_str().to_owned(), attributes)),
                Kind::Pattern(glob) => {
                    file.list.push(PathPattern::new(glob, file.attributes.len()));
                    file.attributes.push(attributes);
                }
            }
        }
        file
    }
}
