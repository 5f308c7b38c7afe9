//! What there is to check: the pages that load, and those that were meant to.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::base::error::{IoContext, Result};
use crate::base::paths;
use crate::files::{Tree, Unreadable};
use crate::skill::Page;
use crate::view::{Entry, Inventory, Kind, Scope, ScopeKind, View, Workspace};

pub struct Subject<'a> {
    pub path: &'a Path,
    pub scope: &'a Scope,
    pub kind: Kind,
    /// The name that its path gives it.
    pub name: &'a str,
    pub has_folder: bool,
    /// `None` for a page that is only planned.
    pub page: Option<&'a Result<std::sync::Arc<Page>, Unreadable>>,
    /// It lies in a folder that is no scope, so it is not known how it will be installed.
    pub is_loose: bool,
    /// It is behind a link, and so is never fixed.
    pub is_linked: bool,
}

/// A page where the client does not look.
pub struct Misplaced {
    pub path: PathBuf,
    pub scope: Scope,
    pub name: String,
    pub fault: Misplacement,
    /// Where it would load.
    pub right_place: PathBuf,
    pub page: Result<std::sync::Arc<Page>, Unreadable>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Misplacement {
    Flat,
    PageName,
    Nested,
    Reserved,
}

pub struct Subjects<'a> {
    /// All that competes for names with what is checked.
    pub view: View<'a>,
    /// Skills outside any scope.
    loose: View<'a>,
    pub misplaced: Vec<Misplaced>,
    /// Links in a folder of skills that lead nowhere.
    pub dangling: Vec<PathBuf>,
    checked: Vec<Scope>,
    /// Empty where whole scopes are checked.
    paths: Vec<PathBuf>,
}

impl<'a> Subject<'a> {
    pub fn planned(scope: &'a Scope, path: &'a Path) -> Self {
        let name = paths::file_name(paths::parent(path));
        Self { path, scope, kind: Kind::Skill, name, has_folder: true, page: None, is_loose: false, is_linked: false }
    }

    pub fn of(entry: &'a Entry, is_loose: bool) -> Self {
        let Entry { path, scope, kind, name, has_folder, page, link, .. } = entry;
        // A link to a skill's whole folder leads to where it is kept, and that is where it is fixed.
        let is_linked = link.is_some() && (Tree::DISK.is_link(path) || *kind == Kind::Command);
        Self { path, scope, kind: *kind, name, has_folder: *has_folder, page: Some(page), is_loose, is_linked }
    }
}

impl<'w> Subjects<'w> {
    /// With no paths and `for_other_agents`, their folders are checked too.
    pub fn find(
        workspace: &'w Workspace<'w>,
        scope: &Scope,
        typed: &[PathBuf],
        for_other_agents: bool,
    ) -> Result<Self> {
        let mut checked = if typed.is_empty() { workspace.scopes_at_hand(scope) } else { vec![] };
        if typed.is_empty() && for_other_agents {
            checked.extend(workspace.other_agents_scopes(scope));
        }
        let (mut paths, mut loose_folders) = (vec![], BTreeSet::new());
        for path in typed {
            let path = paths::normalize(&workspace.start.join(path));
            path.symlink_metadata().could_not("check this", &path)?;
            let (scopes, loose) = locate(workspace, &path);
            checked.extend(scopes);
            loose_folders.extend(loose);
            paths.push(path);
        }
        let mut scopes = workspace.loaded_scopes();
        let mut seen = HashSet::new();
        checked.retain(|scope| seen.insert(scope.folder.clone()));
        scopes.retain(|scope| !checked.contains(scope));
        scopes.extend(checked.iter().cloned());

        let loose: Vec<Scope> = loose_folders.iter().map(|folder| Scope::of_skills(folder)).collect();
        let (view, loose_catalog) = (View::of(workspace, &scopes), View::of(workspace, &loose));
        let found = Self { view, loose: loose_catalog, misplaced: vec![], dangling: vec![], checked, paths };
        let loaded = found.view.entries.iter().chain(&found.loose.entries).filter(|entry| entry.kind == Kind::Skill);
        let loaded: HashSet<&Path> = loaded.map(Entry::folder).collect();
        let (mut misplaced, mut dangling) = (vec![], vec![]);
        for (scope, is_loose) in found.checked.iter().map(|it| (it, false)).chain(loose.iter().map(|it| (it, true))) {
            let folders = scope.skill_paths.iter().filter(|folder| !loaded.contains(folder.as_path()));
            for path in folders.flat_map(|folder| children(folder)).filter(|it| !loaded.contains(it.as_path())) {
                match Tree::DISK.exists(&path) {
                    true => misplaced.extend(misplacements(
                        workspace,
                        scope,
                        &path,
                        is_loose || !scope.is_for_claude,
                        &loaded,
                    )),
                    false => dangling.push(path),
                }
            }
        }
        misplaced.retain(|it| found.is_wanted(&it.path, it.fault != Misplacement::Flat));
        dangling.retain(|path| found.is_wanted(path, false));
        Ok(Self { misplaced, dangling, ..found })
    }

    /// Whether the page at `path` was asked for: it is below a given path, or a given path is in its folder.
    pub fn is_wanted(&self, path: &Path, has_folder: bool) -> bool {
        let is_given =
            |given: &PathBuf| path.starts_with(given) || has_folder && given.starts_with(paths::parent(path));
        self.paths.is_empty() || self.paths.iter().any(is_given)
    }

    pub fn is_checked(&self, entry: &Entry) -> bool {
        self.checked.contains(&entry.scope) && self.is_wanted(&entry.path, entry.has_folder)
    }

    pub fn scopes(&self) -> Vec<&Scope> {
        self.checked.iter().collect()
    }

    /// Each file once, though a plugin may publish a project's pages, and links may lead to them.
    pub fn list(&self) -> Vec<Subject<'_>> {
        let mut own: Vec<&Entry> = self.view.entries.iter().filter(|entry| self.is_checked(entry)).collect();
        own.sort_by_key(|entry| (entry.scope.kind, !entry.scope.is_for_claude));
        let loose = self.loose.entries.iter().filter(|entry| self.is_wanted(&entry.path, true));
        let mut seen = HashSet::new();
        let entries = own.into_iter().map(|entry| (entry, false)).chain(loose.map(|entry| (entry, true)));
        let entries = entries.filter(|(entry, _)| seen.insert(entry.real_path().as_os_str()));
        let misplaced = self.misplaced.iter().map(|it| Subject {
            name: &it.name,
            has_folder: it.fault != Misplacement::Flat,
            page: Some(&it.page),
            is_linked: Tree::DISK.is_link(&it.path),
            ..Subject::planned(&it.scope, &it.path)
        });
        entries.map(|(entry, is_loose)| Subject::of(entry, is_loose)).chain(misplaced).collect()
    }
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut children: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|child| child.path()).collect();
    children.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    children
}

/// The scopes that hold `path` or lie below it, and the folders of skills there that belong to none.
fn locate(workspace: &Workspace, path: &Path) -> (Vec<Scope>, Vec<PathBuf>) {
    let holds = |scope: &Scope, path: &Path| {
        scope.skill_paths.iter().chain(&scope.command_paths).any(|it| path.starts_with(it))
    };
    let at = |folder: &Path| {
        let project = workspace.has_project_folder(folder).then(|| Scope::project(folder));
        project.into_iter().chain(Scope::plugin(workspace.tree, folder))
    };
    let above = workspace.personal.iter().cloned().chain(path.ancestors().skip(1).flat_map(at));
    if let Some(scope) = above.into_iter().find(|scope| holds(scope, path) || scope.folder == path) {
        return (vec![scope], vec![]);
    }
    let has_page = |folder: &&Path| ["SKILL.md", "skill.md"].iter().any(|name| Tree::DISK.exists(&folder.join(name)));
    let inside = path.ancestors().take_while(|it| *it == path || Tree::DISK.is_file(path)).find(has_page);
    if let Some(skill) = inside.filter(|skill| at(skill).next().is_none()) {
        return (vec![], vec![paths::parent(skill).to_owned()]);
    }
    let inventory = Inventory::below(workspace, path);
    let pages = inventory.files.iter().filter(|file| paths::file_name(file).eq_ignore_ascii_case("skill.md"));
    let pages = pages.filter(|page| !inventory.scopes.iter().any(|scope| holds(scope, page)));
    let loose = pages.map(|page| paths::parent(paths::parent(page)).to_owned());
    let loose = loose.chain(path.ends_with("skills").then(|| path.to_owned())).collect();
    (inventory.scopes.into_iter().filter(|scope| scope.kind != ScopeKind::Personal).collect(), loose)
}

/// The pages at or in `path`, which is in a folder of skills but is no skill that loads.
fn misplacements(
    workspace: &Workspace,
    scope: &Scope,
    path: &Path,
    is_loose: bool,
    loaded: &HashSet<&Path>,
) -> Vec<Misplaced> {
    let (skills, name) = (paths::parent(path), paths::file_name(path));
    let found = |page: &Path, name: &str, fault| Misplaced {
        path: page.to_owned(),
        scope: scope.clone(),
        name: name.to_owned(),
        fault,
        right_place: skills.join(name).join("SKILL.md"),
        page: workspace.page(page),
    };
    if !Tree::DISK.is_folder(path) {
        // Names in capitals are for people, as README.md is.
        let is_meant =
            |stem: &&str| !stem.starts_with(['_', '.']) && (*stem != stem.to_uppercase() || !stem.is_ascii());
        let stem = name.strip_suffix(".md").filter(is_meant).filter(|it| !it.eq_ignore_ascii_case("readme"));
        let stem = stem.filter(|_| !is_loose || skills.ends_with("skills"));
        return stem.map(|stem| found(path, stem, Misplacement::Flat)).into_iter().collect();
    }
    let page_in = |folder: &Path| {
        let has_frontmatter =
            |page: &Path| workspace.page(page).is_ok_and(|page| page.frontmatter.get("description").is_some());
        let is_page = |path: &PathBuf| match paths::file_name(path).to_lowercase() {
            file if file == "skill.md" => true,
            file => {
                ["skill.md.txt", "skills.md", "skill.txt", &format!("{name}.md")].contains(&file.as_str())
                    && !is_loose
                    && has_frontmatter(path)
            }
        };
        children(folder).into_iter().find(is_page)
    };
    if let Some(page) = page_in(path) {
        return vec![found(
            &page,
            name,
            if page.ends_with("SKILL.md") { Misplacement::Reserved } else { Misplacement::PageName },
        )];
    }
    // Claude Code keeps its own skills in `synced`, other tools theirs in hidden folders, and people an `_archive`.
    if is_loose || name.starts_with(['.', '_']) || name == "synced" {
        return vec![];
    }
    let (mut level, mut nested) = (children(path), vec![]);
    for _ in 0..3 {
        let folders = level
            .into_iter()
            .filter(|it| Tree::DISK.is_folder(it) && !Tree::DISK.is_link(it) && !loaded.contains(it.as_path()));
        let (skills, others): (Vec<_>, Vec<_>) =
            folders.partition(|folder| Tree::DISK.exists(&folder.join("SKILL.md")));
        nested.extend(skills.iter().map(|it| found(&it.join("SKILL.md"), paths::file_name(it), Misplacement::Nested)));
        level = others.iter().flat_map(|folder| children(folder)).collect();
    }
    nested
}
