//! The intent of a plan: the changes that the user asked for. Before a plan is applied, a set of
//! checks (the `proof` module) verifies that nothing else changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::base::platform;
use crate::view::Scope;

#[derive(Clone, Debug, Default)]
pub struct Intent {
    pub purpose: Purpose,
    /// Maps each new file to the existing file that its text is moved or copied from.
    pub origins: HashMap<PathBuf, PathBuf>,
    /// Pairs of (source file, destination file), where the source's text is merged into a
    /// destination that also contains other text.
    pub merged: Vec<(PathBuf, PathBuf)>,
    /// The paths of the copies and symlinks that the plan creates so that other agents can load a
    /// skill.
    pub(super) mirrors: HashSet<PathBuf>,
    /// The command files and SKILL.md files, grouped by what the plan intends to do with them. The
    /// paths are the ones from before the plan.
    fates: HashMap<Fate, HashSet<PathBuf>>,
    pub surroundings: Surroundings,
}

/// Which operation made the plan. The proof has special cases for a migration and for an undo.
#[derive(Clone, Debug, Default)]
pub enum Purpose {
    #[default]
    Edit,
    Migration(MigrationIntent),
    Undo(UndoIntent),
}

#[derive(Clone, Debug, Default)]
pub struct MigrationIntent {
    /// Whether the migrated files are Claude Code commands, as opposed to another agent's files. If
    /// so, a migration that would push a description out of the model's skill listing waits for the
    /// user's decision. Otherwise the user gets only a warning.
    pub is_of_commands: bool,
    /// Slash names that are allowed to stop working, because nothing in the repository uses them.
    /// The names are stored without the `plugin:` prefix.
    pub unused_names: Vec<String>,
    /// Whether to re-include the whole `skills` folder in `.gitignore` when git ignores that
    /// folder. If false, each new skill gets its own `!` line.
    pub shares_skills_folder: bool,
}

#[derive(Clone, Debug, Default)]
pub struct UndoIntent {
    /// The owner and extended attributes to set on each file that the undo restores.
    pub attributes: HashMap<PathBuf, platform::Attributes>,
    /// Whether the operation stays in the undo journal after being undone. This is set when another
    /// tool, such as `git stash`, has reverted part of the operation. That tool may reapply the
    /// part later, and the user would then need to undo it again.
    pub keeps_history: bool,
    /// Hashes of the settings rules and git rules that existed right after the operation that is
    /// being undone. A rule that is not in this set was added later, and must still apply after the
    /// undo. See [`Proved::rule_marks`](super::Proved::rule_marks).
    pub known_rules: BTreeSet<String>,
}

/// What a plan intends to do with a command file or a SKILL.md.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    /// The command or skill gets a new slash name, so its old names may stop working.
    Renamed,
    /// The plan fixes frontmatter that Claude Code could not parse.
    Repaired,
    /// The skill moves to another scope, such as from the project to the personal scope.
    ChangesScope,
    Removed,
    /// The file is in another agent's format and is converted to a skill. The proof checks that the
    /// new skill loads.
    Imported,
}

/// Files and folders that the proof must check even though the plan may not change them.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// The folders of the plugins that a skill moves into or out of. The checks assume that these
    /// plugins are enabled in Claude Code, whatever the settings say.
    pub plugins: BTreeSet<PathBuf>,
    /// The other projects and plugins in the repository. The proof checks each of them, because the
    /// user may start Claude Code in any of their folders.
    pub scopes: Vec<Scope>,
    /// The user's other projects. Personal skills load in all of them, so they are checked when the
    /// plan changes the personal scope. Their `.claude` folders are read, and nothing in them is
    /// ever written.
    pub(super) other_projects: BTreeSet<PathBuf>,
    /// Extra settings files that may be passed to Claude Code with `--settings`, for example in CI.
    pub settings: Vec<PathBuf>,
    /// Files that do not move, but that may refer to a file that the plan moves or removes.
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
