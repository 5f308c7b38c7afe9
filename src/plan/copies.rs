//! Making a copy of a skill, and keeping it in step with whatever a plan does to that skill.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Plan;
use crate::agents::Agent;
use crate::base::edit_summary::EditSummary;
use crate::base::error::Result;
use crate::base::{paths, text};
use crate::files::Node;
use crate::view::copies::{self, CopyRecord, CopyState, RECORD, SkillCopy};
use crate::view::{Scope, ScopeKind, Workspace};

impl Plan {
    /// Makes the folder `copy` equal to the skill in `source`, as the plan leaves that, and records it there. The caller has
    /// made sure that the copy was not edited. Its git-ignored files may be the user's own, so none of them is touched.
    pub fn sync_copy(&mut self, workspace: &Workspace, source: &Path, copy: &Path) -> Result<()> {
        let is_new = !self.tree().is_folder(copy);
        let (wanted, present) = {
            let after = workspace.in_tree(self.tree());
            (copies::contents(&after, source), copies::contents(&after, copy))
        };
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
        // Nobody else has a skill that is outside the repository, so a copy of one stands alone.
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

    /// `file` is in the folder `skill`. A file that the plan only now makes is git-ignored if that skill is.
    fn copy_file(&mut self, skill: &Path, file: &Path, to: &Path) -> Result<()> {
        let node = self.current(file)?;
        let has_past = self.root.tree.is_occupied(file) || self.intent.origins.contains_key(file);
        let origin =
            if has_past || node.is_folder() { file.to_owned() } else { skill.join("SKILL.md") };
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

    /// Does to each unedited copy what the plan does to its source. Returns those copies, each with what became of it.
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
        let is_unedited = |copy: &SkillCopy| {
            matches!(copy.state(workspace), CopyState::InStep | CopyState::Stale)
        };
        affected.retain(|(_, copy)| self.touches(&copy.source) && is_unedited(copy));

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
                // The copy moves, and is not made anew: it may have git-ignored files of its own.
                if let Some((_, place)) = &kept {
                    self.copy_folder(&folder, place)?;
                }
                self.remove_copy(&folder)?;
                outcomes.insert(folder, "a copy, removed".into());
            }
            if let Some((source, place)) = kept {
                self.sync_copy(workspace, &source, &place)?;
                outcomes.insert(place, "a copy".into());
            }
        }
        Ok(outcomes)
    }

    /// Where the skill in `folder` will be. `None` if the plan removes it.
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

/// Where the copy in `folder`, which is in an agent's folder of `scope`, belongs once its skill is in `source`.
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
