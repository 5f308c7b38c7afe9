//! Finds files that were meant as skills, but are in a place where Claude Code does not look.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::locate::is_loose_skill_md;
use crate::base::paths;
use crate::files::{Tree, Unreadable};
use crate::skill::PromptFile;
use crate::view::{Scope, Workspace};

/// A skill file that Claude Code does not load, because of its location or name.
pub struct Misplaced {
    pub path: PathBuf,
    pub scope: Arc<Scope>,
    pub name: String,
    pub fault: Misplacement,
    /// The path from which Claude Code would load the file.
    pub right_place: PathBuf,
    pub prompt_file: Result<std::sync::Arc<PromptFile>, Unreadable>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Misplacement {
    Flat,
    PageName,
    Nested,
    Reserved,
}

impl Misplaced {
    /// Whether the file is directly in `skills/` and has no frontmatter. Such a file may be a note
    /// rather than a skill.
    pub fn is_note(&self) -> bool {
        self.fault == Misplacement::Flat
            && !self.prompt_file.as_ref().is_ok_and(|prompt_file| {
                prompt_file.frontmatter.reading != crate::syntax::frontmatter::Reading::Absent
            })
    }
}

/// Returns the misplaced skill files at or below `path`. `path` is a file or folder in a `skills`
/// folder that does not load as a skill.
pub fn misplacements(
    workspace: &Workspace,
    scope: &Scope,
    path: &Path,
    is_loose: bool,
    loaded: &HashSet<&OsStr>,
) -> Vec<Misplaced> {
    let (tree, skills, name) = (workspace.tree, paths::parent(path), paths::file_name(path));
    let found = |prompt_file: &Path, name: &str, fault| Misplaced {
        path: prompt_file.to_owned(),
        scope: Arc::new(scope.clone()),
        name: name.to_owned(),
        fault,
        right_place: skills.join(name).join("SKILL.md"),
        prompt_file: workspace.prompt_file(prompt_file),
    };
    if !tree.is_folder(path) {
        // Skip files that are not meant as skills: names in capitals such as `README.md`, and names
        // that start with `_` or `.`.
        let is_meant = |stem: &&str| {
            !stem.starts_with(['_', '.']) && (*stem != stem.to_uppercase() || !stem.is_ascii())
        };
        let stem = name
            .strip_suffix(".md")
            .filter(is_meant)
            .filter(|stem| !stem.eq_ignore_ascii_case("readme"));
        let stem = stem.filter(|_| !is_loose || skills.ends_with("skills"));
        return stem.map(|stem| found(path, stem, Misplacement::Flat)).into_iter().collect();
    }
    let skill_md_in = |folder: &Path| {
        let has_frontmatter = |prompt_file: &Path| {
            workspace
                .prompt_file(prompt_file)
                .is_ok_and(|prompt_file| prompt_file.frontmatter.get("description").is_some())
        };
        let is_skill_md = |path: &PathBuf| match paths::file_name(path).to_lowercase() {
            file if file == "skill.md" => !is_loose || is_loose_skill_md(workspace, path),
            file => {
                ["skill.md.txt", "skills.md", "skill.txt", &format!("{name}.md")]
                    .contains(&file.as_str())
                    && !is_loose
                    && has_frontmatter(path)
            }
        };
        tree.children(folder).into_iter().find(is_skill_md)
    };
    if let Some(prompt_file) = skill_md_in(path) {
        return vec![found(
            &prompt_file,
            name,
            if prompt_file.ends_with("SKILL.md") {
                Misplacement::Reserved
            } else {
                Misplacement::PageName
            },
        )];
    }
    // Do not look for nested skills in folders that are set apart on purpose: Claude Code's own
    // `synced`, other tools' hidden folders, and names such as `_archive`.
    if is_loose || name.starts_with(['.', '_']) || name == "synced" {
        return vec![];
    }
    let nested = nested_skills(tree, path, loaded).into_iter();
    nested
        .map(|skill| found(&skill.join("SKILL.md"), paths::file_name(&skill), Misplacement::Nested))
        .collect()
}

/// Returns the skill folders up to three levels below `group` that are not in `loaded`.
fn nested_skills(tree: Tree, group: &Path, loaded: &HashSet<&OsStr>) -> Vec<PathBuf> {
    let (mut level, mut nested) = (tree.children(group), vec![]);
    for _ in 0..3 {
        let folders = level.into_iter().filter(|child| {
            tree.is_folder(child) && !tree.is_symlink(child) && !loaded.contains(child.as_os_str())
        });
        let (skills, others): (Vec<_>, Vec<_>) =
            folders.partition(|folder| tree.exists(&folder.join("SKILL.md")));
        nested.extend(skills);
        level = others.iter().flat_map(|folder| tree.children(folder)).collect();
    }
    nested
}
