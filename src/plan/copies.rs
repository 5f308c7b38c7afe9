//! Copies of a skill that other agents read, such as `.agents/skills/deploy`.
//!
//! When a plan edits, moves or removes a skill, this module does the same to each copy of the
//! skill, unless the user has edited that copy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Plan;
use crate::agents::Agent;
use crate::base::edit_summary::EditSummary;
use crate::base::error::Result;
use crate::base::{paths, text};
use crate::files::Node;
use crate::view::copies::{self, CopyRecord, RECORD, SkillCopy};
use crate::view::{Scope, ScopeKind, Workspace};

impl Plan {
    /// Makes the folder `copy` equal to the skill in `source`, as the skill will be after the plan.
    /// Also writes the record file that says where the copy came from.
    ///
    /// The caller must have checked that the user did not edit the copy. Git-ignored files in the
    /// copy are left alone, because the user may have put them there.
    pub fn sync_copy(&mut self, workspace: &Workspace, source: &Path, copy: &Path) -> Result<()> {
        self.sync_copy_except(source, copy, &copies::local_files(workspace, [source, copy]))
    }

    /// Like [`Self::sync_copy`]. `local` lists the git-ignored files, which are left alone. Compute
    /// that list from the disk and not from the plan: the ignore rules for a moved file's new path
    /// are added to the plan only later, so the file would not look git-ignored yet.
    fn sync_copy_except(
        &mut self,
        source: &Path,
        copy: &Path,
        local: &BTreeSet<String>,
    ) -> Result<()> {
        let is_new = !self.tree().is_folder(copy);
        let [wanted, present] =
            [source, copy].map(|folder| copies::contents(self.tree(), folder, local));
        if is_new {
            self.copy_folder(source, copy)?;
        }
        for gone in present
            .keys()
            .filter(|name| !wanted.contains_key(*name))
            .map(|name| paths::join(copy, name))
        {
            self.remove(&gone, self.current(&gone)?)?;
        }
        for (name, _) in
            wanted.iter().filter(|(name, hash)| !is_new && present.get(*name) != Some(hash))
        {
            let (from, to) = (paths::join(source, name), paths::join(copy, name));
            if present.contains_key(name) {
                self.replace(&to, self.current(&to)?, self.current(&from)?)?;
            } else {
                self.copy_file(source, &from, &to)?;
            }
        }
        self.remove_emptied_folders(copy)?;
        // The record file is committed with the copy, and contains the source skill's path. If the
        // source is outside the repository, teammates do not have that path, so write no record
        // file.
        if self.root.forbids(source) {
            return Ok(());
        }
        self.write_record(source, copy, CopyRecord::new(copy, source, wanted))
    }

    fn copy_folder(&mut self, from: &Path, to: &Path) -> Result<()> {
        for path in [vec![from.to_owned()], self.tree().descendants(from)?].concat() {
            let inner = paths::relative(&path, from);
            self.copy_file(from, &path, &PathBuf::from_iter(to.iter().chain(&inner)))?;
        }
        Ok(())
    }

    /// Copies `file`, which is inside the folder `skill`, to the path `to`.
    ///
    /// Git must ignore the copy if git ignores the original, so the plan records the original's
    /// path. If this plan only just created `file`, git has no status for it yet, and the copy
    /// takes the status of the skill's SKILL.md instead.
    fn copy_file(&mut self, skill: &Path, file: &Path, to: &Path) -> Result<()> {
        let node = self.current(file)?;
        let existed_before =
            self.root.tree.is_occupied(file) || self.intent.origins.contains_key(file);
        let origin = if existed_before || node.is_folder() {
            file.to_owned()
        } else {
            skill.join("SKILL.md")
        };
        self.create_mirror(&origin, to, node)
    }

    fn write_record(&mut self, source: &Path, copy: &Path, record: CopyRecord) -> Result<()> {
        if SkillCopy::at(self.tree(), copy).is_some_and(|earlier| earlier.record == record) {
            return Ok(());
        }
        let (path, json) = (copy.join(RECORD), format!("{:#}\n", serde_json::json!(record)));
        match self.current(&path)? {
            Node::File { bytes, mode } => {
                let json = json.replace('\n', text::newline(&String::from_utf8_lossy(&bytes)));
                self.replace(
                    &path,
                    Node::File { bytes, mode },
                    Node::File { bytes: json.into(), mode },
                )
            }
            _ => self.create_mirror(&source.join("SKILL.md"), &path, Node::text(json)),
        }
    }

    /// Repeats the plan's changes to a skill in each unedited copy of that skill. Returns the
    /// folder of each changed copy, with a short summary of the change.
    pub(super) fn update_copies(
        &mut self,
        workspace: &Workspace,
    ) -> Result<BTreeMap<PathBuf, EditSummary>> {
        let mut scopes =
            Vec::from_iter([&workspace.project, &workspace.personal].into_iter().flatten());
        scopes.extend(
            self.intent
                .surroundings
                .scopes
                .iter()
                .filter(|scope| scope.kind == ScopeKind::Project && scope.is_for_claude),
        );
        let mut seen = BTreeSet::new();
        scopes.retain(|scope| seen.insert(&scope.folder) && !self.root.forbids(&scope.skills()));
        let with_scope = |scope: &Scope| {
            Vec::from_iter(workspace.copies(scope).into_iter().map(|copy| (scope.clone(), copy)))
        };
        let mut affected = Vec::from_iter(scopes.into_iter().flat_map(with_scope));
        affected.retain(|(_, copy)| self.touches(&copy.source) && copy.is_unedited(workspace));

        let moves = self
            .intent
            .origins
            .iter()
            .filter(|(to, _)| !affected.is_empty() && !self.intent.mirrors.contains(*to));
        let successors: HashMap<PathBuf, PathBuf> =
            moves.map(|(to, from)| (from.clone(), to.clone())).collect();
        let mut outcomes = BTreeMap::new();
        for (scope, copy) in affected {
            let source = self.folder_after(&copy.source, &successors);
            let folder = self.folder_after(&copy.folder, &successors);
            let place =
                source.as_ref().map(|source| place_beside(workspace, &scope, &copy.folder, source));
            let kept = source.zip(place.clone()).filter(|(source, place)| source != place);
            if let Some(folder) = folder.filter(|folder| place.as_ref() != Some(folder)) {
                // Move the existing copy instead of making a fresh copy from the source, because
                // the copy may contain the user's own git-ignored files.
                if let Some((_, place)) = &kept {
                    self.copy_folder(&folder, place)?;
                }
                self.remove_copy(&folder)?;
                outcomes.insert(folder, "a copy, removed".into());
            }
            if let Some((source, place)) = kept {
                let local = copies::local_files(workspace, [&copy.source, &copy.folder]);
                self.sync_copy_except(&source, &place, &local)?;
                outcomes.insert(place, "a copy".into());
            }
        }
        Ok(outcomes)
    }

    /// Returns the folder that the skill in `folder` will be in after the plan, or `None` if the
    /// plan removes the skill. `successors` maps each moved file's old path to its new path.
    fn folder_after(
        &self,
        folder: &Path,
        successors: &HashMap<PathBuf, PathBuf>,
    ) -> Option<PathBuf> {
        let file = folder.join("SKILL.md");
        let stays = self.tree().is_file(&file);
        if stays {
            Some(folder.to_owned())
        } else {
            successors.get(&file).map(|file| paths::parent(file).to_owned())
        }
    }

    fn remove_copy(&mut self, folder: &Path) -> Result<()> {
        for path in self.tree().descendants(folder)?.into_iter().rev().chain([folder.to_owned()]) {
            self.remove(&path, self.current(&path)?)?;
        }
        self.remove_emptied_folders(paths::parent(folder))
    }
}

/// Returns the folder where a copy belongs after the original skill has moved to `source`. The copy
/// is now in `folder`, inside another agent's skills folder in `scope`.
///
/// For example, renaming the skill `deploy` to `ship` moves the copy from `.agents/skills/deploy`
/// to `.agents/skills/ship`.
fn place_beside(workspace: &Workspace, scope: &Scope, folder: &Path, source: &Path) -> PathBuf {
    let is_personal = workspace
        .personal
        .as_ref()
        .is_some_and(|own| source.starts_with(workspace.tree.real(&own.skills())));
    let is_in_project = workspace
        .project
        .as_ref()
        .is_some_and(|project| source.starts_with(workspace.root_folder(project)));
    let new_scope = match scope.kind {
        ScopeKind::Project if is_personal => workspace.personal.as_ref(),
        ScopeKind::Personal if !is_personal && is_in_project => workspace.project.as_ref(),
        _ => None,
    };
    let reads_it = |agent: &Agent| {
        workspace.places_for(scope, *agent, folder).iter().any(|place| place == folder)
    };
    let moved = new_scope
        .zip(Agent::all().find(reads_it))
        .map(|(scope, agent)| workspace.places_for(scope, agent, source));
    let beside = || folder.with_file_name(source.file_name().unwrap_or_default());
    moved.and_then(|places| places.into_iter().next()).unwrap_or_else(beside)
}
