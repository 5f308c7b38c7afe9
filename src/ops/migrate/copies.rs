//! Finds commands whose skill already exists, because someone copied the command by hand or an
//! earlier migration kept the command file.

use std::path::Path;

use foldhash::HashMap;

use super::candidate::Candidate;
use super::inputs::MigrationInputs;
use crate::plan::HoldKind;
use crate::relocate;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::repair;
use crate::view::{Kind, View};

/// The kinds of hold (reasons not to migrate) that go away if the skill gets a different name.
const ABOUT_A_NAME: [HoldKind; 6] = [
    HoldKind::HiddenBySkill,
    HoldKind::FolderTaken,
    HoldKind::FolderWanted,
    HoldKind::NameDeclared,
    HoldKind::UnusableName,
    HoldKind::WinnerChanges,
];

/// Maps a scope's folder and a skill's body text to that skill's index in the view.
struct SkillBodies<'v>(HashMap<(&'v Path, String), usize>);

impl<'v> SkillBodies<'v> {
    fn new(view: &'v View) -> Self {
        let skills = view.entries.iter().enumerate().filter(|(_, entry)| entry.kind == Kind::Skill);
        let keyed = skills.filter_map(|(index, entry)| {
            Some(((&*entry.scope.folder, body(entry.prompt_file.as_ref().ok()?.text())), index))
        });
        Self(keyed.filter(|((_, body), _)| !body.is_empty()).collect())
    }
}

/// Finds commands that were already migrated under another name, by looking for a skill in the same
/// scope with the same body. Only commands that cannot keep their own name are checked. For any
/// other command, an equal body may be a coincidence.
pub fn find_under_other_names(inputs: &MigrationInputs, candidates: &mut [Candidate]) {
    let needs_name = |candidate: &Candidate| {
        candidate.name != candidate.entry.name
            || ABOUT_A_NAME.iter().any(|kind| candidate.is_held_for(*kind))
    };
    let mut skills = None;
    for candidate in candidates.iter_mut().filter(|candidate| {
        inputs.import.is_none()
            && !candidate.is_already_done
            && !candidate.has_own_skill
            && needs_name(candidate)
    }) {
        let skills = skills.get_or_insert_with(|| SkillBodies::new(&inputs.view));
        let scope = &*candidate.entry.scope.folder;
        let copy = candidate
            .bodies(inputs)
            .into_iter()
            .find_map(|body| skills.0.get(&(scope, body)).copied());
        if let Some(index) = copy {
            candidate.skill = inputs.view.entries[index].folder().to_owned();
            candidate.is_already_done = true;
        }
    }
}

impl Candidate<'_> {
    /// Whether the destination folder already contains a skill with the same body as this command.
    pub fn was_copied(&self, inputs: &MigrationInputs) -> bool {
        inputs
            .workspace
            .prompt_file(&self.skill_md())
            .is_ok_and(|existing| self.bodies(inputs).contains(&body(existing.text())))
    }

    /// The bodies that a copy of this command may have: the original body, the body with its
    /// Markdown links updated, and the body after the frontmatter is repaired.
    fn bodies(&self, inputs: &MigrationInputs) -> Vec<String> {
        let Ok(file) = &self.entry.prompt_file else { return vec![] };
        let (source, root) = (file.text(), inputs.workspace.root_folder(&self.entry.scope));
        let relinked = relocate::relinked(
            inputs.workspace.tree,
            source,
            &self.entry.path,
            &self.skill_md(),
            root,
        );
        let repaired = repair::repair(source).map(|repaired| body(&repaired));
        [body(source), body(&relinked.apply(source))].into_iter().chain(repaired).collect()
    }
}

/// The text below the frontmatter, normalised for comparison. Trailing spaces and line endings are
/// dropped, because an editor may change them.
fn body(text: &str) -> String {
    let body = &text[Frontmatter::parse(text).body_start..];
    body.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}
