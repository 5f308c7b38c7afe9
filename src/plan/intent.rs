//! What a plan means to change. The proof requires that everything else stays as it was.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::base::platform;
use crate::view::Scope;

#[derive(Clone, Debug, Default)]
pub struct Intent {
    pub purpose: Purpose,
    /// For each new file that takes its text from another file, that other file.
    pub origins: HashMap<PathBuf, PathBuf>,
    /// Each file whose text goes into a file that has other text too, with that file.
    pub merged: Vec<(PathBuf, PathBuf)>,
    /// The copies and symlinks that the plan makes for other agents.
    pub(super) mirrors: HashSet<PathBuf>,
    /// What is meant to happen to a command file or a SKILL.md, by its path before the plan.
    fates: HashMap<Fate, HashSet<PathBuf>>,
    pub surroundings: Surroundings,
}

/// The operations that the proof treats differently from an ordinary edit.
#[derive(Clone, Debug, Default)]
pub enum Purpose {
    #[default]
    Edit,
    Migration(MigrationIntent),
    Undo(UndoIntent),
}

#[derive(Clone, Debug, Default)]
pub struct MigrationIntent {
    /// The sources are Claude Code's own commands, so a description that the skill listing loses holds the migration.
    pub is_of_commands: bool,
    /// Slash names that may stop working, because nothing in the repository uses them. They lack a plugin's prefix.
    pub unused_names: Vec<String>,
    /// If an ignore rule covers `skills`, re-include the whole folder and not each skill.
    pub shares_skills_folder: bool,
}

#[derive(Clone, Debug, Default)]
pub struct UndoIntent {
    /// The owner and the extended attributes of each file that comes back.
    pub attributes: HashMap<PathBuf, platform::Attributes>,
    /// Something else, such as `git stash`, has reverted a part of the operation and may bring it back. So the journal keeps it.
    pub keeps_history: bool,
    /// The [`Proved::rule_marks`](super::Proved::rule_marks) of the operation that is undone.
    pub known_rules: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    /// It gives up its slash names for others.
    Renamed,
    /// Claude Code could not read its frontmatter, and now can.
    Repaired,
    /// It goes to another scope.
    ChangesScope,
    Removed,
    /// It is another agent's file, and the skill made from it must load.
    Imported,
}

/// The places outside the plan's own changes that the proof must look at.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// The plugins that a skill leaves or joins. They count as enabled.
    pub plugins: BTreeSet<PathBuf>,
    /// The repository's other projects and plugins, since Claude Code may be started in any of them.
    pub scopes: Vec<Scope>,
    /// The user's other projects, if the personal scope changes. Only their `.claude` is read, and nothing is written there.
    pub(super) other_projects: BTreeSet<PathBuf>,
    /// Settings files that Claude Code may be given with `--settings`, as in CI.
    pub settings: Vec<PathBuf>,
    /// The files that stay, and that may refer to something which moves or is removed.
    pub referrers: HashSet<PathBuf>,
}

impl Intent {
    pub fn expect(&mut self, fate: Fate, files: impl IntoIterator<Item = PathBuf>) {
        self.fates.entry(fate).or_default().extend(files);
    }

    pub fn has(&self, fate: Fate, file: &Path) -> bool {
        self.fates.get(&fate).is_some_and(|files| files.contains(file))
    }

    pub fn gives_up_names(&self, file: &Path) -> bool {
        self.has(Fate::Renamed, file) || self.has(Fate::Removed, file)
    }

    pub fn leaves_scope(&self, file: &Path) -> bool {
        self.has(Fate::ChangesScope, file) || self.has(Fate::Removed, file)
    }

    pub fn any_leaves_scope(&self) -> bool {
        [Fate::ChangesScope, Fate::Removed]
            .iter()
            .any(|fate| self.fates.get(fate).is_some_and(|files| !files.is_empty()))
    }

    pub fn migration(&self) -> Option<&MigrationIntent> {
        if let Purpose::Migration(migration) = &self.purpose { Some(migration) } else { None }
    }

    pub fn migrates_commands(&self) -> bool {
        self.migration().is_some_and(|migration| migration.is_of_commands)
    }

    pub fn undo(&self) -> Option<&UndoIntent> {
        if let Purpose::Undo(undo) = &self.purpose { Some(undo) } else { None }
    }

    pub fn is_undo(&self) -> bool {
        self.undo().is_some()
    }

    pub fn keeps_history(&self) -> bool {
        self.undo().is_some_and(|undo| undo.keeps_history)
    }
}
