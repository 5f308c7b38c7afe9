//! Pages that were meant as skills, and lie where the client does not look.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::locate::is_loose_page;
use crate::base::paths;
use crate::files::Unreadable;
use crate::skill::PromptFile;
use crate::view::{Scope, Workspace};

/// A page where the client does not look.
pub struct Misplaced {
    pub path: PathBuf,
    pub scope: Arc<Scope>,
    pub name: String,
    pub fault: Misplacement,
    /// Where it would load.
    pub right_place: PathBuf,
    pub page: Result<std::sync::Arc<PromptFile>, Unreadable>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Misplacement {
    Flat,
    PageName,
    Nested,
    Reserved,
}

impl Misplaced {
    /// Whether it is a file beside the skills that has no frontmatter, and so may be no skill at all.
    pub fn is_note(&self) -> bool {
        self.fault == Misplacement::Flat
            && !self.page.as_ref().is_ok_and(|page| {
                page.frontmatter.reading != crate::syntax::frontmatter::Reading::Absent
            })
    }
}

/// The pages at or in `path`, which is in a folder of skills but is no skill that loads.
pub fn misplacements(
    workspace: &Workspace,
    scope: &Scope,
    path: &Path,
    is_loose: bool,
    loaded: &HashSet<&OsStr>,
) -> Vec<Misplaced> {
    let (tree, skills, name) = (workspace.tree, paths::parent(path), paths::file_name(path));
    let found = |page: &Path, name: &str, fault| Misplaced {
        path: page.to_owned(),
        scope: Arc::new(scope.clone()),
        name: name.to_owned(),
        fault,
        right_place: skills.join(name).join("SKILL.md"),
        page: workspace.page(page),
    };
    if !tree.is_folder(path) {
        // Names in capitals are for people, as README.md is.
        let is_meant = |stem: &&str| {
            !stem.starts_with(['_', '.']) && (*stem != stem.to_uppercase() || !stem.is_ascii())
        };
        let stem = name
            .strip_suffix(".md")
            .filter(is_meant)
            .filter(|it| !it.eq_ignore_ascii_case("readme"));
        let stem = stem.filter(|_| !is_loose || skills.ends_with("skills"));
        return stem.map(|stem| found(path, stem, Misplacement::Flat)).into_iter().collect();
    }
    let page_in = |folder: &Path| {
        let has_frontmatter = |page: &Path| {
            workspace.page(page).is_ok_and(|page| page.frontmatter.get("description").is_some())
        };
        let is_page = |path: &PathBuf| match paths::file_name(path).to_lowercase() {
            file if file == "skill.md" => !is_loose || is_loose_page(workspace, path),
            file => {
                ["skill.md.txt", "skills.md", "skill.txt", &format!("{name}.md")]
                    .contains(&file.as_str())
                    && !is_loose
                    && has_frontmatter(path)
            }
        };
        tree.children(folder).into_iter().find(is_page)
    };
    if let Some(page) = page_in(path) {
        return vec![found(
            &page,
            name,
            if page.ends_with("SKILL.md") {
                Misplacement::Reserved
            } else {
                Misplacement::PageName
            },
        )];
    }
    // Claude Code keeps its own skills in `synced`, other tools theirs in hidden folders, and people an `_archive`.
    if is_loose || name.starts_with(['.', '_']) || name == "synced" {
        return vec![];
    }
    let (mut level, mut nested) = (tree.children(path), vec![]);
    for _ in 0..3 {
        let folders = level.into_iter().filter(|it| {
            tree.is_folder(it) && !tree.is_symlink(it) && !loaded.contains(it.as_os_str())
        });
        let (skills, others): (Vec<_>, Vec<_>) =
            folders.partition(|folder| tree.exists(&folder.join("SKILL.md")));
        nested.extend(
            skills
                .iter()
                .map(|it| found(&it.join("SKILL.md"), paths::file_name(it), Misplacement::Nested)),
        );
        level = others.iter().flat_map(|folder| tree.children(folder)).collect();
    }
    nested
}
