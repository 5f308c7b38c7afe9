//! Walks a repository once to list its files (which could mention a command), its symlinks, and its
//! projects and plugins.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::manifest::Marketplace;
use super::{Scope, ScopeKind, Workspace};
use crate::base::{parallel, paths};
use crate::files::{FileKind, Tree, Walk};

#[derive(Debug, Default)]
pub struct Inventory {
    pub files: Vec<PathBuf>,
    pub links: Vec<PathBuf>,
    /// Every project and plugin in the repository.
    pub scopes: Vec<Scope>,
}

/// The files and folders in `.claude` that Claude Code reads, even if git ignores them. The rest of
/// `~/.claude` is session history, which is not scanned.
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
    /// Lists everything that a change to `scope` could affect. The walk skips symlinked folders,
    /// nested repositories and git-ignored files, but includes git-ignored agent configuration.
    pub fn take(workspace: &Workspace, scope: &Scope) -> Self {
        // A change to the personal scope can also break the current project, so walk that project
        // too.
        let current = workspace.project.as_ref().filter(|project| {
            workspace.repository.is_some() || workspace.tree.exists(&project.folder)
        });
        let project = if scope.kind == ScopeKind::Personal { current } else { Some(scope) };
        let Self { files, links, scopes } = project
            .map(|project| Self::below(workspace, workspace.root_folder(project)))
            .unwrap_or_default();

        let mut walk = Walk { files, links, ..Walk::default() };
        if let Some(top) = workspace.repository.as_ref().filter(|_| project.is_some()) {
            // Add the tracked files that the walk skipped: a file added with `git add --force` is
            // in the repository even though an ignore rule matches it.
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
        let projects =
            scopes.iter().filter(|other| other.kind == ScopeKind::Project && *other != scope);
        for scope in projects.chain([scope]).chain(&workspace.other_agents_scopes(scope)) {
            let beside =
                ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"].map(|name| scope.base.join(name));
            for path in CONFIGURATION.iter().map(|name| scope.folder.join(name)).chain(beside) {
                match workspace.tree.first_symlink(&scope.base, &path) {
                    Some(symlink) => walk.links.push(symlink),
                    None => walk.add(workspace.tree, &path, None),
                }
            }
        }
        for list in [&mut walk.files, &mut walk.links] {
            list.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            list.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
            // Save memory: `join` leaves spare capacity in each path, and a repository has many
            // paths.
            list.iter_mut().for_each(PathBuf::shrink_to_fit);
        }
        Self { files: walk.files, links: walk.links, scopes }
    }

    /// Merges the files and symlinks of `other` into this inventory.
    pub fn add(&mut self, other: Self) {
        for (list, more) in [(&mut self.files, other.files), (&mut self.links, other.links)] {
            list.extend(more);
            list.sort_unstable();
            list.dedup();
        }
    }

    /// Removes and returns the symlinks in `skills` folders that point to `folder`. `folder` must
    /// have symlinks resolved.
    pub fn take_symlinks_to(&mut self, tree: Tree, folder: &Path) -> Vec<PathBuf> {
        let points_to_folder = |symlink: &mut PathBuf| {
            paths::parent(symlink).ends_with("skills")
                && tree.real(symlink) == folder
                && !symlink.starts_with(folder)
        };
        self.links.extract_if(.., points_to_folder).collect()
    }

    /// Lists everything under the folder `top` that git does not ignore.
    pub fn below(workspace: &Workspace, top: &Path) -> Self {
        Self::walked(workspace, top, Walk::default())
    }

    /// Like [`Self::below`], but skips the contents of `.claude/skills` folders. Use this when the
    /// skills are read separately, through their scopes.
    pub fn around_skills(workspace: &Workspace, top: &Path) -> Self {
        let walk =
            Walk { skipped: Some(".claude/skills"), keeps_listings: true, ..Walk::default() };
        Self::walked(workspace, top, walk)
    }

    fn walked(workspace: &Workspace, top: &Path, mut walk: Walk) -> Self {
        walk.add(workspace.tree, top, Some(&workspace.repository_of(&top.join(".git"))));
        for (folder, children) in walk.skill_listings {
            workspace.remember_children(&folder, children.into());
        }
        let (projects, others): (Vec<_>, Vec<_>) =
            walk.scope_marks.iter().partition(|mark| mark.ends_with(".claude"));
        let projects = projects
            .into_iter()
            .map(|mark| paths::parent(mark))
            .filter(|base| workspace.has_project_folder(base));
        let mut bases: BTreeSet<PathBuf> =
            others.into_iter().map(|mark| paths::parent(mark).to_owned()).collect();
        // A folder that a marketplace lists is a plugin even if it has no `.claude-plugin` folder.
        let mut marketplaces = HashMap::default();
        read_marketplaces(workspace.tree, &bases, &mut marketplaces);
        let own = bases.iter().filter_map(|base| marketplaces[base].clone());
        let own = Vec::from_iter(own);
        let listed = own.iter().flat_map(|marketplace| marketplace.by_source.keys());
        bases.extend(
            listed
                .filter(|source| {
                    source.starts_with(top)
                        && workspace.tree.is_folder(source)
                        && workspace.tree.first_symlink(top, source).is_none()
                })
                .cloned(),
        );
        read_marketplaces(workspace.tree, &bases, &mut marketplaces);
        let plugins = parallel::flat_map(&bases, |base| {
            Scope::merged_by_name(Scope::plugins_with(workspace.tree, base, |folder| {
                marketplaces[folder].clone()
            }))
        });
        let mut scopes: Vec<Scope> = projects.map(Scope::project).chain(plugins).collect();
        scopes.sort_by(|a, b| (&a.base, a.kind).cmp(&(&b.base, b.kind)));
        scopes.dedup();
        Self { files: walk.files, links: walk.links, scopes }
    }
}

/// Looks for a marketplace in each of `bases` and its parent folders, unless the folder is already
/// in `known`. The plugins of a repository share most of their parents.
fn read_marketplaces(
    tree: Tree,
    bases: &BTreeSet<PathBuf>,
    known: &mut HashMap<PathBuf, Option<Arc<Marketplace>>>,
) {
    for folder in bases.iter().flat_map(|base| base.ancestors()) {
        if !known.contains_key(folder) {
            known.insert(folder.to_owned(), Marketplace::read(tree, folder));
        }
    }
}
