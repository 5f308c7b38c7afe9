//! Handles a command that has changed since a skill was made from that command.

use foldhash::HashMap;

use super::MigrateOptions;
use super::candidate::{Candidate, Form};
use super::inputs::MigrationInputs;
use crate::base::diagnostic::Diagnostic;
use crate::base::{limits, secrets};
use crate::files::TextFile;
use crate::plan::{Hold, HoldKind};
use crate::relocate;
use crate::skill::PromptFile;
use crate::skill::merge::{self, Conflict};
use crate::view::migrated::{self, MergeBase, Version};
use crate::view::{GitIgnored, ScopeKind};

/// How much a merge-conflict warning shows: the number of conflicts, and the number of lines from
/// each side of a conflict.
const CONFLICTS_SHOWN: usize = 3;
const LINES_SHOWN: usize = 6;

/// For each candidate that was migrated before, merges the command's later changes into its skill.
/// If the user did not ask to merge, leaves the command unmigrated and suggests `--merge`.
pub fn merge_into_skills(
    inputs: &MigrationInputs,
    options: &MigrateOptions,
    candidates: &mut [Candidate],
) {
    let has_skill = |candidate: &Candidate| {
        matches!(candidate.form, Form::PromptFile { .. })
            && candidate.name == candidate.entry.name
            && !candidate.entry.has_folder
            && inputs.workspace.prompt_file(&candidate.skill_md()).is_ok()
    };
    let pairs = candidates
        .iter()
        .filter(|candidate| has_skill(candidate))
        .map(|candidate| (candidate.entry, candidate.skill_md()));
    let bases: &HashMap<_, _> = inputs
        .merge_bases
        .get_or_init(|| migrated::bases(inputs.workspace, &Vec::from_iter(pairs)));
    for candidate in candidates
        .iter_mut()
        .filter(|candidate| bases.contains_key(&candidate.entry.path) && has_skill(candidate))
    {
        candidate.merge_into_skill(inputs, options, &bases[&candidate.entry.path]);
    }
}

impl Candidate<'_> {
    fn merge_into_skill(
        &mut self,
        inputs: &MigrationInputs,
        options: &MigrateOptions,
        base: &MergeBase,
    ) -> Option<()> {
        let (skill, command) = (
            inputs.workspace.prompt_file(&self.skill_md()).ok()?,
            self.entry.prompt_file.as_ref().ok()?,
        );
        let theirs = self.as_skill(inputs, command.text())?;
        let migrated = match &base.migrated {
            Version::Command(text) => self.as_skill(inputs, text)?,
            Version::Skill(text) => text.clone(),
        };
        let is_unchanged = migrated.replace('\r', "") == theirs.replace('\r', "");
        // If the skill already contains a later version of the command from an earlier merge, use
        // that version as the merge base.
        let is_in_skill = |later: &String| {
            merge::merge(&migrated, skill.text(), later).is_ok_and(|merged| merged == skill.text())
        };
        let merged_earlier = base
            .later
            .iter()
            .rev()
            .filter_map(|later| self.as_skill(inputs, later))
            .find(is_in_skill);
        let result =
            merge::merge(merged_earlier.as_ref().unwrap_or(&migrated), skill.text(), &theirs);

        let (wants_merge, is_plugin) =
            (options.merges(self.entry), self.entry.scope.kind == ScopeKind::Plugin);
        let brings_nothing = result.as_ref().is_ok_and(|merged| merged == skill.text());
        let is_to_go = wants_merge
            && !self.relocation.keeps_source
            && (!is_unchanged || !options.names.is_empty());
        if brings_nothing && !is_to_go {
            // There is nothing to merge, so the command counts as already migrated, except in a
            // plugin. There a command overrides the skill of the same name, so the command must
            // still be removed.
            self.is_already_done |= !is_plugin;
            return None;
        }
        self.is_already_done = false;
        self.has_own_skill = true;
        match result {
            _ if !wants_merge => self.offer_merge(inputs),
            Ok(text) if text.len() as u64 > limits::PROMPT_BYTES => self.hold_too_large(),
            Ok(text) => {
                self.check_merge_target(inputs);
                self.form = Form::Merged(TextFile { text, ..skill.file.clone() });
            }
            Err(conflicts) => self.hold(self.conflict_hold(&conflicts)),
        }
        Some(())
    }

    /// Converts `command`, the text of one version of the command, into the SKILL.md text that a
    /// migration would write.
    fn as_skill(&self, inputs: &MigrationInputs, command: &str) -> Option<String> {
        let text = self.converted_text(&PromptFile::new(TextFile::utf8(command.to_owned(), 0)))?;
        let root = inputs.workspace.root_folder(&self.entry.scope);
        Some(
            relocate::relinked(
                inputs.workspace.tree,
                &text,
                &self.entry.path,
                &self.skill_md(),
                root,
            )
            .apply(&text),
        )
    }

    fn offer_merge(&mut self, inputs: &MigrationInputs) {
        let overrides =
            self.entry.scope.namespace.is_none() && self.skill.ends_with(&self.entry.name);
        let kind = if overrides { HoldKind::HiddenBySkill } else { HoldKind::FolderTaken };
        let cause = format!(
            "the command has changed since the skill `{}` was made from it",
            inputs.workspace.show(&self.skill)
        );
        self.hold(self.because(kind, cause).offering_merge());
    }

    fn check_merge_target(&mut self, inputs: &MigrationInputs) {
        let (workspace, skill_md) = (inputs.workspace, self.skill_md());
        let mut ignored = GitIgnored::new(workspace);
        if ignored.may_contain(&self.entry.path) && !ignored.contains(&skill_md) {
            let hold = self.because(
                HoldKind::GitStatus,
                "the command is git-ignored but the skill is not, so after a merge git would \
                 commit the command's text",
            );
            self.hold(hold.by_hand(
                "copy the lines that are safe to commit into the skill by hand, and delete the command",
            ));
        }
        let linked = workspace
            .tree
            .first_symlink(&self.entry.scope.base, &skill_md)
            .map(|_| "is reached through a symlink".to_owned());
        if let Some(cause) = linked.or_else(|| crate::view::why_uneditable(workspace, &skill_md)) {
            let hold = self.because(
                HoldKind::MergeConflict,
                format!("cannot merge the command's changes: its skill {cause}"),
            );
            self.hold(
                hold.by_hand("copy the command's changes by hand to wherever the skill is maintained, and delete the command"),
            );
        }
    }

    fn conflict_hold(&self, conflicts: &[Conflict]) -> Hold {
        let side = |label: &str, lines: &str| {
            let shown = secrets::masked(lines)
                .lines()
                .take(LINES_SHOWN)
                .map(|line| format!("{label} {line}"))
                .collect::<Vec<_>>();
            if shown.is_empty() { vec![format!("{label} nothing there")] } else { shown }
        };
        let both = |conflict: &Conflict| {
            [side("the skill has:", &conflict.ours), side("the command has:", &conflict.theirs)]
                .concat()
        };
        let notes = conflicts.iter().take(CONFLICTS_SHOWN).flat_map(both);
        let places = crate::base::diagnostic::count(conflicts.len(), "place");
        let diagnostic = Diagnostic::warning(format!(
            "the command and its skill have conflicting changes in {places}"
        ))
        .file(self.skill_md());
        let hold = Hold::new(HoldKind::MergeConflict, notes.fold(diagnostic, Diagnostic::note));
        hold.by_hand("make those lines the same in both files, and migrate again")
    }
}
