//! One walk over a repository: the files that could mention a command, its links, and its other scopes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::manifest::Marketplace;
use super::{Scope, ScopeKind, Workspace};
use crate::base::paths;
use crate::files::{FileKind, Tree, Walk};

#[derive(Debug, Default)]
pub struct Inventory {
    pub files: Vec<PathBuf>,
    pub links: Vec<PathBuf>,
    /// Every project and plugin in the repository.
    pub scopes: Vec<Scope>,
}

/// What Claude Code reads in a `.claude`, whether or not git ignores it. The rest of a personal one is history.
const CONFIGURATION: [&str; 9] = [
    "commands",
    "skills",
    "agents",
    "rules",
    "hooks",
    "output-styles",
    "CLAUDE.md",
    "settings.json",
    "settings.local.json",
];

impl Inventory {
    /// Looks at all that changes to `scope` could affect. It enters no link, no other repository, and nothing that
    /// git ignores except agent configuration.
    pub fn take(workspace: &Workspace, scope: &Scope) -> Self {
        // A change to the personal scope can break the project at hand too.
        let current = workspace
            .project
            .as_ref()
            .filter(|it| workspace.repository.is_some() || workspace.tree.exists(&it.folder));
        let project = if scope.kind == ScopeKind::Personal { current } else { Some(scope) };
        let Self { files, links, scopes } =
            project.map(|it| Self::below(workspace, workspace.root_folder(it))).unwrap_or_default();

        let mut walk = Walk { files, links, ..Walk::default() };
        if let Some(top) = workspace.repository.as_ref().filter(|_| project.is_some()) {
            // A file that was added by force is part of the repository, whatever the rules say.
            let found: HashSet<_> = walk.files.iter().map(|path| path.as_os_str()).collect();
            let forced = workspace
                .git(top)
                .tracked_files()
                .filter(|path| !found.contains(path.as_os_str()))
                .collect::<Vec<_>>();
            let is_plain = |path: &PathBuf| {
                workspace.tree.kind(path) == Some(FileKind::File)
                    && !path.iter().any(|part| part == "node_modules")
            };
            walk.files.extend(forced.into_iter().filter(is_plain));
        }
        let projects = scopes.iter().filter(|it| it.kind == ScopeKind::Project && *it != scope);
        for scope in projects.chain([scope]).chain(&workspace.other_agents_scopes(scope)) {
            let beside =
                ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"].map(|name| scope.base.join(name));
            for path in CONFIGURATION.iter().map(|name| scope.folder.join(name)).chain(beside) {
                match workspace.tree.first_symlink(&scope.base, &path) {
                    Some(link) => walk.links.push(link),
                    None => walk.add(workspace.tree, &path, None),
                }
            }
        }
        for list in [&mut walk.files, &mut walk.links] {
            list.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            list.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
            // A joined path has room to spare, and a repository has many.
            list.iter_mut().for_each(PathBuf::shrink_to_fit);
        }
        Self { files: walk.files, links: walk.links, scopes }
    }

    /// Takes in the files and links of `other`.
    pub fn add(&mut self, other: Self) {
        for (list, more) in [(&mut self.files, other.files), (&mut self.links, other.links)] {
            list.extend(more);
            list.sort_unstable();
            list.dedup();
        }
    }

    /// Takes out the links that lead to `folder`, which is a real path, from a folder of skills.
    pub fn take_symlinks_to(&mut self, tree: Tree, folder: &Path) -> Vec<PathBuf> {
        let is_twin = |link: &mut PathBuf| {
            paths::parent(link).ends_with("skills")
                && tree.real(link) == folder
                && !link.starts_with(folder)
        };
        self.links.extract_if(.., is_twin).collect()
    }

    /// What is below `top`, as far as git does not ignore it.
    pub fn below(workspace: &Workspace, top: &Path) -> Self {
        Self::walked(workspace, top, Walk::default())
    }

    /// The same, less what is in the projects' folders of skills, for a caller that reads those by their scopes.
    pub fn around_skills(workspace: &Workspace, top: &Path) -> Self {
        Self::walked(workspace, top, Walk { skipped: Some(".claude/skills"), ..Walk::default() })
    }

    fn walked(workspace: &Workspace, top: &Path, mut walk: Walk) -> Self {
        walk.add(workspace.tree, top, Some(&workspace.repository_of(&top.join(".git"))));
        let (projects, others): (Vec<_>, Vec<_>) =
            walk.scope_marks.iter().partition(|mark| mark.ends_with(".claude"));
        let projects = projects
            .into_iter()
            .map(|mark| paths::parent(mark))
            .filter(|base| workspace.has_project_folder(base));
        let mut bases: BTreeSet<PathBuf> =
            others.into_iter().map(|mark| paths::parent(mark).to_owned()).collect();
        // A plugin that a marketplace lists needs no mark of its own.
        let marketplaces: Vec<_> =
            bases.iter().filter_map(|base| Marketplace::read(workspace.tree, base)).collect();
        let listed = marketplaces.iter().flat_map(|it| it.by_source.keys());
        bases.extend(
            listed
                .filter(|it| {
                    it.starts_with(top)
                        && workspace.tree.is_folder(it)
                        && workspace.tree.first_symlink(top, it).is_none()
                })
                .cloned(),
        );
        let plugins = bases.iter().flat_map(|base| Scope::plugins_by_name(workspace.tree, base));
        let mut scopes: Vec<Scope> = projects.map(Scope::project).chain(plugins).collect();
        scopes.sort_by(|a, b| (&a.base, a.kind).cmp(&(&b.base, b.kind)));
        scopes.dedup();
        Self { files: walk.files, links: walk.links, scopes }
    }
}
