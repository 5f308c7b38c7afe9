//! The two "sides" that every check of the proof compares: the workspace before a plan, and after it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::name_rules;
use crate::base::paths;
use crate::files::Node;
use crate::plan::Plan;
use crate::view::settings::Settings;
use crate::view::{ScopeKind, Workspace};

/// The workspace before a plan and after the plan, which every check compares.
pub struct Sides<'a> {
    pub before: &'a Workspace<'a>,
    pub after: Workspace<'a>,
    pub plan: &'a Plan,
    pub carried: &'a [MovedFile],
}

/// A file, symlink or folder that the plan moves or copies.
pub struct MovedFile {
    /// The old path, as the plan recorded it. The path may go through symlinks.
    pub from: PathBuf,
    /// The old path with symlinks resolved.
    pub real: PathBuf,
    pub to: PathBuf,
    pub is_folder: bool,
    /// Whether the plan removes the old path: true for a move, false for a copy.
    pub leaves: bool,
}

/// Lists everything that the plan moves or copies, sorted by new path.
pub fn carried(plan: &Plan) -> Vec<MovedFile> {
    let (tree, mut folders) = (plan.root.tree, HashMap::default());
    let origins = plan
        .changes
        .iter()
        .filter_map(|(to, change)| Some((plan.intent.origins.get(to)?, to, &change.after)));
    let carry = |(from, to, node): (&'_ PathBuf, &PathBuf, &Node)| {
        let folder = folders
            .entry(paths::parent(from).as_os_str().to_owned())
            .or_insert_with(|| tree.real(paths::parent(from)));
        let place = folder.join(from.file_name().unwrap_or_default());
        let change = plan.changes.get(&place);
        let is_symlink = change.map_or_else(
            || tree.is_symlink(&place),
            |change| matches!(change.before, Node::Symlink(_)),
        );
        let real =
            if is_symlink && !matches!(node, Node::Symlink(_)) { tree.real(&place) } else { place };
        let leaves = change.is_some_and(|change| !change.after.exists());
        MovedFile { from: from.clone(), real, to: to.clone(), is_folder: node.is_folder(), leaves }
    };
    origins.filter(|(.., node)| node.exists()).map(carry).collect()
}

impl<'a> Sides<'a> {
    pub fn of(before: &'a Workspace<'a>, plan: &'a Plan, carried: &'a [MovedFile]) -> Self {
        Self { before, after: before.in_tree(plan.tree()).without_planned_bodies(), plan, carried }
    }

    /// Returns the folders that move as a whole, leaving out their subfolders. Callers copy these
    /// folders' git rules to the new paths. For an undo the result is empty, because the undo
    /// already restores the old rules.
    pub fn moved_folders(&self) -> impl Iterator<Item = &MovedFile> {
        let is_outermost = |carried: &&MovedFile| {
            !self.plan.intent.origins.contains_key(paths::parent(&carried.to))
        };
        self.carried
            .iter()
            .filter(|carried| carried.is_folder && !self.plan.intent.is_undo())
            .filter(is_outermost)
    }

    /// Returns the folders that the user may start Claude Code in and that the proof must check:
    /// each project folder and the repository's root.
    pub fn starts(&self) -> Vec<PathBuf> {
        let scopes = self
            .plan
            .intent
            .surroundings
            .scopes
            .iter()
            .cloned()
            .chain(self.before.folder_scopes_from(&self.before.start));
        let mut starts: Vec<PathBuf> = scopes
            .filter(|scope| scope.kind == ScopeKind::Project)
            .map(|scope| scope.base)
            .collect();
        starts.retain(|start| {
            !self.plan.root.is_confined || start.starts_with(&self.plan.root.folder)
        });
        starts.push(
            self.before
                .project
                .as_ref()
                .map_or(&self.before.start, |project| &project.base)
                .clone(),
        );
        starts.extend(
            self.before
                .repository
                .iter()
                .chain(&self.plan.intent.surroundings.other_projects)
                .cloned(),
        );
        starts.sort();
        starts.dedup();
        starts
    }

    /// Returns the settings files that Claude Code reads when started in `start`, plus any files
    /// that may be passed with `--settings`.
    pub fn settings_paths(&self, start: &Path) -> Vec<(PathBuf, ScopeKind)> {
        let passed = self
            .plan
            .intent
            .surroundings
            .settings
            .iter()
            .map(|path| (path.clone(), ScopeKind::Project));
        let mut paths = self.before.settings_paths(start);
        paths.extend(
            passed
                .filter(|file| self.plan.root.folder == start && !paths.contains(file))
                .collect::<Vec<_>>(),
        );
        paths
    }

    /// Whether a repair may write to `path`. With symlinks resolved, the file must be inside the
    /// scope that is being changed, be writable, and be safe to replace.
    pub fn may_edit(&self, path: &Path) -> bool {
        let (root, real) = (&self.plan.root, self.after.tree.real(path));
        let is_writable = self.after.tree.mode(&real).is_none_or(|mode| mode & 0o200 != 0);
        is_writable
            && self.before.tree.why_irreplaceable(&real).is_none()
            && !root.forbids(&real)
            && (root.is_confined || !self.is_in_project(path))
    }

    pub fn is_in_project(&self, path: &Path) -> bool {
        let current = self.before.project.iter().map(|project| self.before.root_folder(project));
        let mut projects = current
            .chain(self.plan.intent.surroundings.other_projects.iter().map(PathBuf::as_path));
        projects.any(|project| path.starts_with(project))
            && !path.starts_with(&self.plan.root.folder)
    }

    pub fn may_edit_settings(&self, settings: &Settings) -> bool {
        settings.scope != ScopeKind::Managed
            && (settings.scope == ScopeKind::Personal) != self.plan.root.is_confined
            && self.may_edit(&settings.path)
    }

    /// Reads the settings file at `path` before and after the plan.
    ///
    /// For an undo, rules that already existed right after the original operation are left out of
    /// the "before" settings. The undo itself reverts that operation's edits to them, so only rules
    /// that the user added since need checking.
    pub fn settings(&self, path: &Path, scope: ScopeKind) -> Option<[Settings; 2]> {
        let mut before = Settings::read(self.before.tree, path, scope).ok()?;
        if let Some(undo) = self.plan.intent.undo() {
            retain_by_mark(&mut before, |mark| !undo.known_rules.contains(&mark));
        }
        Some([before, Settings::read(self.after.tree, path, scope).ok()?])
    }

    /// Returns a hash of each settings rule that exists after the plan. A later undo uses the
    /// hashes to tell these rules from newer rules.
    pub fn rule_marks(&self) -> BTreeSet<String> {
        let starts = if self.carried.is_empty() { vec![] } else { self.starts() };
        let paths: BTreeMap<_, _> = starts
            .iter()
            .flat_map(|start| self.settings_paths(start))
            .chain(name_rules::opencode_paths(self))
            .collect();
        let marks = |mut settings: Settings| {
            let mut marks = vec![];
            retain_by_mark(&mut settings, |mark| {
                marks.push(mark);
                true
            });
            marks
        };
        paths
            .into_iter()
            .filter_map(|(path, scope)| Settings::read(self.after.tree, &path, scope).ok())
            .flat_map(marks)
            .collect()
    }
}

/// Removes from `settings` each rule for which `passes` returns false. `passes` receives the rule's
/// hash from [`mark`].
fn retain_by_mark(settings: &mut Settings, mut passes: impl FnMut(String) -> bool) {
    settings.retain(|rule, effect| passes(mark(effect, rule)));
}

/// Returns a short hash that identifies a rule and its effect, such as "deny". The undo journal
/// stores the hash instead of the rule, because a rule may contain a secret.
pub fn mark(effect: &str, rule: &str) -> String {
    blake3::hash(format!("{effect} {rule}").as_bytes()).to_hex()[..12].to_owned()
}
