//! Copies of a skill, made for agents that cannot use a symlink, and whether each copy is up to
//! date with its source.
//!
//! Each copy contains a record (`.skill-copy.json`) with the path of its source and a hash of each
//! file as it was copied. Comparing the copy with the source and the record gives its state:
//!
//! | The copy equals | State |
//! |---|---|
//! | its source | [`CopyState::InStep`] |
//! | the record, and not its source | [`CopyState::Stale`] |
//! | neither | [`CopyState::Edited`] |
//!
//! The state must be the same in every clone of the repository. The comparison therefore ignores
//! line endings, file modes and git-ignored files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{GitIgnored, Scope, Workspace};
use crate::base::{limits, paths, text};
use crate::files::{Node, Tree};

pub const RECORD: &str = ".skill-copy.json";

/// A short hash of each file of a skill, keyed by the file's path relative to the skill's folder.
pub type Contents = BTreeMap<String, String>;

#[derive(Serialize, Deserialize, PartialEq)]
pub struct CopyRecord {
    version: u32,
    /// The relative path from the copy's folder to the original skill's folder.
    source: String,
    files: Contents,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyState {
    InStep,
    Stale,
    Edited,
    /// The original skill no longer exists.
    Orphaned,
    /// Git ignores the original skill but not the copy, so updating the copy would put git-ignored
    /// text where it can be committed.
    SourceIgnored,
}

/// A copy of a skill. `folder` (the copy) and `source` (the original) have symlinks resolved.
pub struct SkillCopy {
    pub folder: PathBuf,
    pub source: PathBuf,
    pub record: CopyRecord,
}

impl CopyRecord {
    const VERSION: u32 = 1;

    pub fn new(copy: &Path, source: &Path, files: Contents) -> Self {
        Self {
            version: Self::VERSION,
            source: paths::slashed(&paths::relative(source, copy)),
            files,
        }
    }
}

impl SkillCopy {
    /// Reads the copy in `folder`. `None` if the folder has no `.skill-copy.json` that this version
    /// of `skill` can read.
    pub fn at(tree: Tree, folder: &Path) -> Option<Self> {
        let record = tree
            .text(&folder.join(RECORD), limits::PROMPT_BYTES)
            .ok()
            .filter(|_| !tree.is_symlink(folder))?;
        let record: CopyRecord = serde_json::from_str(&record.text).ok()?;
        let folder = tree.real(folder);
        let source = tree.real(&paths::normalize(&paths::join(&folder, &record.source)));
        let is_apart = !source.starts_with(&folder) && !folder.starts_with(&source);
        (record.version == CopyRecord::VERSION && is_apart).then_some(Self {
            folder,
            source,
            record,
        })
    }

    /// Whether the copy has no edits of its own, so that `skill` may overwrite it.
    pub fn is_unedited(&self, workspace: &Workspace) -> bool {
        matches!(self.state(workspace), CopyState::InStep | CopyState::Stale)
    }

    pub fn state(&self, workspace: &Workspace) -> CopyState {
        if !workspace.tree.is_file(&self.source.join("SKILL.md")) {
            return CopyState::Orphaned;
        }
        let mut ignored = GitIgnored::new(workspace);
        let [source_ignored, copy_ignored] =
            [&self.source, &self.folder].map(|folder| ignored.contains(&folder.join("SKILL.md")));
        if source_ignored && !copy_ignored {
            return CopyState::SourceIgnored;
        }
        let local = local_files(workspace, [&self.source, &self.folder]);
        let copied = contents(workspace.tree, &self.folder, &local);
        let recorded = self.record.files.iter().filter(|(name, _)| !local.contains(*name));
        if copied == contents(workspace.tree, &self.source, &local) {
            CopyState::InStep
        } else if copied.iter().eq(recorded) {
            CopyState::Stale
        } else {
            CopyState::Edited
        }
    }
}

/// Paths inside a skill that git ignores in either of `folders`, such as `.env`. Other clones lack
/// these files, so they are never compared or refreshed. A folder is skipped if its SKILL.md is
/// git-ignored, because the whole skill is then ignored.
pub fn local_files(workspace: &Workspace, folders: [&Path; 2]) -> BTreeSet<String> {
    let (mut ignored, mut local) = (GitIgnored::new(workspace), BTreeSet::new());
    for folder in folders {
        if !ignored.contains(&folder.join("SKILL.md")) {
            let files = workspace.tree.descendants(folder).unwrap_or_default().into_iter();
            let files = files.filter(|file| ignored.contains(file));
            local.extend(files.map(|file| paths::slashed(&paths::relative(&file, folder))));
        }
    }
    local
}

/// Hashes the files and symlinks of the skill in `folder`, except caches and the `local` files.
pub fn contents(tree: Tree, folder: &Path, local: &BTreeSet<String>) -> Contents {
    let mut contents = Contents::new();
    for path in tree.descendants(folder).unwrap_or_default() {
        let inner = paths::relative(&path, folder);
        let name = paths::slashed(&inner);
        if name == RECORD || paths::is_cache(&inner) || local.contains(&name) {
            continue;
        }
        let bytes = match tree.node(&path) {
            Ok(Node::File { bytes, .. }) if text::is_binary(&bytes) => bytes.to_vec(),
            Ok(Node::File { bytes, .. }) => text::with_line_ending(&bytes, b"\n"),
            Ok(Node::Symlink(target)) => paths::slashed(&target).into_bytes(),
            _ => continue,
        };
        contents.insert(name, blake3::hash(&bytes).to_hex()[..16].to_owned());
    }
    contents
}

impl Workspace<'_> {
    /// The skill copies in all the agents' folders of `scope`. A copy is left out if it or its
    /// recorded source is outside the repository.
    pub fn copies(&self, scope: &Scope) -> Vec<SkillCopy> {
        let mut scopes = self.other_agents_scopes(scope);
        // Search Claude Code's own folder only if another agent's folder exists, because the source
        // of a copy in `.claude` is always in another agent's folder.
        scopes.extend((!scopes.is_empty()).then(|| scope.clone()));
        let folders = scopes.iter().flat_map(|scope| self.tree.children(&scope.skills()));
        let mut copies =
            Vec::from_iter(folders.filter_map(|folder| SkillCopy::at(self.tree, &folder)));
        if !copies.is_empty() {
            let root = self.root(scope);
            copies.retain(|copy| !root.forbids(&copy.source) && !root.forbids(&copy.folder));
        }
        copies
    }

    /// The copies of the skill in the folder `source`, which must have symlinks resolved.
    pub fn copies_of(&self, scope: &Scope, source: &Path) -> Vec<SkillCopy> {
        let scopes = self.other_agents_scopes(scope).into_iter().chain([scope.clone()]);
        let places =
            scopes.map(|scope| scope.skills().join(source.file_name().unwrap_or_default()));
        places
            .filter_map(|place| SkillCopy::at(self.tree, &place))
            .filter(|copy| copy.source == source)
            .collect()
    }
}
