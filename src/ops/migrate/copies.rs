//! Commands whose skill is there already: a copy by hand, or from a run that kept the source.

use std::path::Path;

use foldhash::HashMap;

use super::candidate::Candidate;
use super::inputs::MigrationInputs;
use crate::plan::HoldKind;
use crate::relocate;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::repair;
use crate::view::{Kind, View};

/// The holds that another name settles.
const ABOUT_A_NAME: [HoldKind; 6] = [
    HoldKind::HiddenBySkill,
    HoldKind::FolderTaken,
    HoldKind::FolderWanted,
    HoldKind::NameDeclared,
    HoldKind::UnusableName,
    HoldKind::WinnerChanges,
];

/// The positions of a view's skills, by their scope's folder and their body.
struct SkillBodies<'v>(HashMap<(&'v Path, String), usize>);

impl<'v> SkillBodies<'v> {
    fn new(view: &'v View) -> Self {
        let skills = view.entries.iter().enumerate().filter(|(_, it)| it.kind == Kind::Skill);
        let keyed = skills.filter_map(|(index, it)| {
            Some(((&*it.scope.folder, body(it.page.as_ref().ok()?.text())), index))
        });
        Self(keyed.filter(|((_, body), _)| !body.is_empty()).collect())
    }
}

/// Marks as done each command that needs another name, and whose body a skill of its scope has under any name.
/// The others are not looked up, since two real commands may share a body.
pub fn find_under_other_names(inputs: &MigrationInputs, candidates: &mut [Candidate]) {
    let needs_name = |it: &Candidate| {
        it.name != it.entry.name || ABOUT_A_NAME.iter().any(|kind| it.is_held_for(*kind))
    };
    let mut skills = None;
    for candidate in candidates.iter_mut().filter(|it| {
        inputs.import.is_none() && !it.is_already_done && !it.has_own_skill && needs_name(it)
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
    /// Whether the skill that has its folder has its body.
    pub fn was_copied(&self, inputs: &MigrationInputs) -> bool {
        inputs
            .workspace
            .page(&self.page())
            .is_ok_and(|existing| self.bodies(inputs).contains(&body(existing.text())))
    }

    /// The bodies that a copy may have: as it is, with its links fixed, and with its frontmatter repaired.
    fn bodies(&self, inputs: &MigrationInputs) -> Vec<String> {
        let Ok(page) = &self.entry.page else { return vec![] };
        let (source, root) = (page.text(), inputs.workspace.root_folder(&self.entry.scope));
        let relinked =
            relocate::relinked(inputs.workspace.tree, source, &self.entry.path, &self.page(), root);
        let repaired = repair::repair(source).map(|it| body(&it));
        [body(source), body(&relinked.apply(source))].into_iter().chain(repaired).collect()
    }
}

/// The text under the frontmatter, without the spaces and line endings that an editor may change.
fn body(page: &str) -> String {
    let body = &page[Frontmatter::parse(page).body_start..];
    body.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}
