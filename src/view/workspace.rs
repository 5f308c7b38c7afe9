//! Where a run takes place: the repository, the project, the plugin and the personal scope.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::migrated::JournalReader;
use super::owners::OwnerCache;
use super::{Inventory, Scope, ScopeKind};
use crate::agents::Agent;
use crate::base::cache::PathCache;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, IoContext, Result};
use crate::base::{limits, paths, platform, program};
use crate::files::git::{Repositories, Repository};
use crate::files::{FileKind, JOURNAL, Root, Tree, Unreadable};
use crate::skill::PromptFile;
use crate::syntax::quote;

type Children = Arc<[(PathBuf, FileKind)]>;

/// Every path is absolute.
#[derive(Clone, Debug)]
pub struct Workspace<'a> {
    pub tree: Tree<'a>,
    /// Where the user stands. Paths are shown relative to it.
    pub cwd: PathBuf,
    /// The folder of `-C`, or else `cwd`.
    pub start: PathBuf,
    pub home: Option<PathBuf>,
    pub repository: Option<PathBuf>,
    pub personal: Option<Scope>,
    /// `None` in the home folder and inside the personal scope.
    pub project: Option<Scope>,
    /// The plugin whose folder holds `start`.
    pub plugin: Option<Scope>,
    /// Other agents' folders in the home folder that the environment moves, each with its place.
    pub(super) moved_folders: Vec<(&'static str, PathBuf)>,
    /// The pages that were read from the tree as it is before any plan.
    pages: PathCache<Result<Arc<PromptFile>, Unreadable>>,
    /// Likewise, what each skill's folder holds.
    folders: PathCache<Option<Children>>,
    /// Likewise, the plugins in each `.claude/skills`.
    pub(super) inner_plugins: PathCache<Vec<Scope>>,
    repositories: Arc<Repositories>,
    pub(super) owners: Arc<OwnerCache>,
    pub read_journal: Option<JournalReader>,
    /// Whether a page that comes from a plan keeps its body.
    keeps_planned_bodies: bool,
}

impl<'t> Workspace<'t> {
    /// The workspace of this process, on the disk. `directory` is that of `-C`.
    pub fn find(directory: Option<&Path>) -> Result<Self> {
        let (tree, here) = (Tree::DISK, Path::new("."));
        let cwd = platform::canonicalize(here).could_not("find the current folder", here)?;
        let start = directory.map_or_else(|| cwd.clone(), |directory| paths::join(&cwd, directory));
        if directory.is_some() {
            tree.try_children(&start).could_not("enter the folder", &start)?;
        }
        let absolute =
            |path: PathBuf| (!path.as_os_str().is_empty()).then(|| tree.real(&cwd.join(path)));
        let home = std::env::home_dir().and_then(absolute);
        let configured =
            std::env::var_os("CLAUDE_CONFIG_DIR").and_then(|folder| absolute(folder.into()));
        let workspace = Self::new(tree, tree.real(&start), home, configured);
        let moved = |agent: Agent| {
            let movable = agent.facts().movable.as_ref()?;
            let place = absolute(std::env::var_os(&movable.variable)?.into())?.join(&movable.below);
            Some((movable.folder.as_str(), place.components().collect()))
        };
        let moved_folders = Agent::all().filter_map(moved).collect();
        Ok(Self { cwd, moved_folders, ..workspace })
    }

    /// `configured` takes the place of `.claude` in the home folder.
    pub fn new(
        tree: Tree<'t>,
        start: PathBuf,
        home: Option<PathBuf>,
        configured: Option<PathBuf>,
    ) -> Self {
        let personal = configured
            .or_else(|| Some(tree.real(&home.as_ref()?.join(".claude"))))
            .map(Scope::personal);
        let (cwd, pages) = (start.clone(), PathCache::default());
        let mut workspace = Self {
            tree,
            cwd,
            start,
            home,
            repository: None,
            personal,
            project: None,
            plugin: None,
            moved_folders: vec![],
            pages,
            folders: PathCache::default(),
            inner_plugins: PathCache::default(),
            repositories: Arc::default(),
            owners: Arc::default(),
            read_journal: None,
            keeps_planned_bodies: true,
        };
        let repository = workspace
            .upward(&workspace.start)
            .find(|it| tree.exists(&it.join(".git")))
            .map(Into::into);
        workspace.repository = repository;
        let project = workspace.find_project().map(Scope::project);
        let plugin =
            workspace.upward(&workspace.start).find_map(|folder| Scope::plugin(tree, folder));
        Self { project, plugin, ..workspace }
    }

    /// The same place in another tree, such as the one that a plan would leave.
    pub fn in_tree<'p>(&self, tree: Tree<'p>) -> Workspace<'p> {
        let Self {
            cwd,
            start,
            home,
            repository,
            personal,
            project,
            moved_folders,
            pages,
            folders,
            inner_plugins,
            repositories,
            owners,
            read_journal,
            ..
        } = self.clone();
        let plugin = self.upward(&start).find_map(|folder| Scope::plugin(tree, folder));
        Workspace {
            tree,
            cwd,
            start,
            home,
            repository,
            personal,
            project,
            plugin,
            moved_folders,
            pages,
            folders,
            inner_plugins,
            repositories,
            owners,
            read_journal,
            keeps_planned_bodies: true,
        }
    }

    /// The same tree, for a Claude Code that starts in the project `base`.
    pub fn starting_in(&self, base: &Path) -> Self {
        Self {
            start: base.to_owned(),
            project: Some(Scope::project(base)),
            plugin: None,
            ..self.clone()
        }
    }

    /// The plugins anywhere in the repository.
    pub fn plugins_in_repository(&self) -> Vec<Scope> {
        let found = self
            .project
            .as_ref()
            .map(|project| Inventory::around_skills(self, self.root_folder(project)).scopes);
        found.into_iter().flatten().filter(|scope| scope.kind == ScopeKind::Plugin).collect()
    }

    /// For questions that frontmatter answers. It saves a copy of every page that a plan writes.
    pub fn without_planned_bodies(self) -> Self {
        Self { keeps_planned_bodies: false, ..self }
    }

    /// The work tree whose top is `top`.
    pub fn git(&self, top: &Path) -> Arc<Repository> {
        self.repositories.at(self.tree, top)
    }

    /// The innermost work tree that contains `path`. Where there is none, it is the project, the personal scope or the home
    /// folder, which could become one.
    pub fn repository_of(&self, path: &Path) -> Arc<Repository> {
        self.repositories.around(self.tree, path).unwrap_or_else(|| {
            let project = self.project.as_ref().map(|project| self.root_folder(project));
            let personal = self.personal.as_ref().map(|personal| &*personal.folder);
            let tops = [project, personal, self.home.as_deref(), path.ancestors().last()]
                .into_iter()
                .flatten();
            let innermost =
                tops.filter(|top| path.starts_with(top)).max_by_key(|top| top.as_os_str().len());
            self.git(innermost.unwrap_or(path))
        })
    }

    /// The page at `path`, which is parsed only once however often it is asked for.
    pub fn page(&self, path: &Path) -> Result<Arc<PromptFile>, Unreadable> {
        let read = || self.tree.text(path, limits::PROMPT_BYTES).map(PromptFile::new);
        if self.tree.is_planned(path) {
            return read().map(|page| {
                Arc::new(if self.keeps_planned_bodies { page } else { page.without_body() })
            });
        }
        self.pages.get(path, || read().map(Arc::new))
    }

    /// What a skill's `folder`, or a folder of skills, holds, in no order. One listing answers all that is asked about it.
    pub fn children(&self, folder: &Path) -> Option<Children> {
        let list = || self.tree.try_children(folder).ok().map(Arc::from);
        if self.tree.is_disk() { self.folders.get(folder, list) } else { list() }
    }

    /// What is called `name` in a skill's `folder`.
    pub fn child(&self, folder: &Path, name: &str) -> Option<FileKind> {
        let ask = || self.tree.kind(&folder.join(name));
        let Some(children) = self.tree.is_disk().then(|| self.children(folder)).flatten() else {
            return ask();
        };
        // Only the file system knows whether another case will do.
        let (path, kind) =
            children.iter().find(|(path, _)| paths::file_name(path).eq_ignore_ascii_case(name))?;
        if paths::file_name(path) == name { Some(*kind) } else { ask() }
    }

    /// `path`, which starts at `folder`, with each name in the letter case that it has on the disk.
    pub fn real_case(&self, folder: &Path, path: &str) -> Option<String> {
        let (mut folder, mut names) = (folder.to_owned(), vec![]);
        for typed in path.split('/') {
            let name = if ["", ".", ".."].contains(&typed) {
                typed.to_owned()
            } else {
                let children = self.children(&folder)?;
                let alike = children
                    .iter()
                    .map(|(child, _)| paths::file_name(child))
                    .filter(|name| name.eq_ignore_ascii_case(typed));
                alike.min_by_key(|name| *name != typed)?.to_owned()
            };
            folder.push(&name);
            names.push(name);
        }
        Some(names.join("/"))
    }

    /// `from` and its parents, up to the repository's root, and short of the home folder and the personal scope.
    fn upward<'a>(&'a self, from: &'a Path) -> impl Iterator<Item = &'a Path> {
        from.ancestors().take_while(|folder| {
            self.home.as_deref() != Some(folder)
                && self.personal.as_ref().is_none_or(|personal| personal.folder != *folder)
                && self.repository.as_ref().is_none_or(|root| folder.starts_with(root))
        })
    }

    fn find_project(&self) -> Option<&Path> {
        let nearest = self.upward(&self.start).find(|folder| self.has_project_folder(folder));
        let is_outside = self.stands_in_personal_scope() || self.home.as_ref() == Some(&self.start);
        nearest.or(self.repository.as_deref()).or((!is_outside).then_some(&self.start))
    }

    /// Whether `folder` has a `.claude` that is not the personal one.
    pub fn has_project_folder(&self, folder: &Path) -> bool {
        let claude = folder.join(".claude");
        // A plan leaves it to the journal to make that folder.
        (self.tree.is_folder(&claude)
            || !self.tree.is_disk() && self.tree.is_folder(&claude.join("skills")))
            && self
                .personal
                .as_ref()
                .is_none_or(|personal| personal.folder != self.tree.real(&claude))
    }

    fn stands_in_personal_scope(&self) -> bool {
        self.personal.as_ref().is_some_and(|personal| self.start.starts_with(&personal.folder))
    }

    /// The scope that a command works on: the personal one with `--global` or from inside it, else the project.
    pub fn scope(&self, global: bool) -> Result<&Scope> {
        match (&self.project, &self.personal) {
            (Some(project), _) if !global => Ok(project),
            (_, Some(personal)) if global || self.stands_in_personal_scope() => Ok(personal),
            (_, None) => Err(Error::failed(
                Diagnostic::error("there is no personal scope")
                    .help("set `HOME` or `CLAUDE_CONFIG_DIR`"),
            )),
            _ => Err(Error::refused(
                Diagnostic::error("the home folder is not a project")
                    .help("for your personal skills, add `--global`")
                    .help("for a project, go to its folder or name it with `-C`"),
            )),
        }
    }

    /// What a user who stands here means by `scope`: inside a plugin's folder the plugin, and both where they coincide.
    pub fn current_scopes(&self, scope: &Scope) -> Vec<Scope> {
        match self.plugin.as_ref().filter(|_| scope.kind == ScopeKind::Project) {
            Some(plugin) if plugin.base == scope.base => {
                [vec![scope.clone()], self.current_plugins()].concat()
            }
            Some(plugin)
                if plugin.base.starts_with(&scope.base)
                    || self.repository.is_none() && !self.tree.exists(&scope.folder) =>
            {
                self.current_plugins()
            }
            _ => vec![scope.clone()],
        }
    }

    /// Every scope that Claude Code loads when it starts here.
    pub fn loaded_scopes(&self) -> Vec<Scope> {
        let mut scopes = self.scopes_from(&self.start);
        let current = self.current_plugins();
        scopes.retain(|it| !current.contains(it));
        scopes.extend(current);
        scopes
    }

    /// The plugin that the user stands in, under each of its names.
    fn current_plugins(&self) -> Vec<Scope> {
        self.plugin.iter().flat_map(|it| Scope::plugins_by_name(self.tree, &it.base)).collect()
    }

    /// All that a client loads when it starts in `folder`.
    pub fn scopes_from(&self, folder: &Path) -> Vec<Scope> {
        let mut scopes = self.folder_scopes_from(folder);
        scopes.extend(self.borrowed(folder));
        scopes.extend(self.enabled_plugins(folder));
        scopes
    }

    /// The managed and personal scopes, and each project from `folder` upward.
    pub fn folder_scopes_from(&self, folder: &Path) -> Vec<Scope> {
        let projects = self
            .upward(folder)
            .filter(|folder| self.has_project_folder(folder))
            .map(Scope::project);
        [Scope::managed()].into_iter().chain(self.personal.clone()).chain(projects).collect()
    }

    /// A worktree takes the main checkout's `skills`, and its `commands`, while it has no such folder, not even an empty one.
    fn borrowed(&self, folder: &Path) -> Option<Scope> {
        let repository = self.git(self.repository.as_ref().filter(|top| folder.starts_with(top))?);
        let (own, main) =
            (Scope::project(&repository.top), Scope::project(repository.main_checkout()?));
        let lacking = |name| {
            Vec::from_iter(
                (!self.tree.exists(&own.folder.join(name))).then(|| main.folder.join(name)),
            )
        };
        let (skill_paths, command_paths) = (lacking("skills"), lacking("commands"));
        Some(Scope { skill_paths, command_paths, is_read_only: true, ..own })
    }

    /// Where changes to `scope` may go, and where they are recorded. One repository has one journal.
    pub fn root(&self, scope: &Scope) -> Root {
        let (tree, is_confined) = (self.tree.unplanned(), scope.kind != ScopeKind::Personal);
        let folder = self.root_folder(scope).to_owned();
        let journal = if is_confined { tree.real(&folder.join(".claude")) } else { folder.clone() }
            .join(JOURNAL);
        let others = Agent::all().flat_map(|agent| agent.facts().personal.first());
        let others: std::collections::BTreeSet<_> =
            others.filter(|name| *name != ".claude").collect();
        let others =
            self.home.iter().flat_map(|home| others.iter().map(|name| self.in_home(home, name)));
        let own = self.personal.iter().flat_map(|it| [it.folder.clone(), tree.real(&it.skills())]);
        let (personal, personal_journal) =
            (own.chain(others).collect(), self.personal.as_ref().map(|it| it.folder.join(JOURNAL)));
        Root {
            tree,
            folder,
            journal,
            is_confined,
            personal,
            reaches_personal: false,
            personal_journal,
        }
    }

    /// The repository, or else the outermost project or plugin at hand; for a personal scope, its own folder.
    pub fn root_folder<'a>(&'a self, scope: &'a Scope) -> &'a Path {
        if scope.kind == ScopeKind::Personal {
            return &self.personal.as_ref().unwrap_or(scope).folder;
        }
        let bases = [&self.project, &self.plugin].into_iter().flatten().map(|it| &it.base);
        self.repository
            .as_ref()
            .or(bases.min_by_key(|base| base.as_os_str().len()))
            .unwrap_or(&scope.base)
    }

    /// The part of `path` that tells what kind of file it is. The folders above a repository tell nothing.
    pub fn inner_path(&self, path: &Path) -> PathBuf {
        let project =
            self.project.as_ref().and_then(|it| path.strip_prefix(self.root_folder(it)).ok());
        let personal = || {
            Some(
                Path::new(".claude").join(path.strip_prefix(&self.personal.as_ref()?.folder).ok()?),
            )
        };
        let in_home = || Some(path.strip_prefix(self.home.as_ref()?).ok()?.to_owned());
        project
            .map(Path::to_owned)
            .or_else(personal)
            .or_else(in_home)
            .unwrap_or_else(|| paths::file_name(path).into())
    }

    /// Where a new skill for `scope` goes. Where a project and a plugin coincide, it is the plugin's, unless the user
    /// stands in `.claude`, or the project has pages of its own and the user does not stand among the plugin's.
    pub fn destination(&self, scope: &Scope) -> Scope {
        let folders = |it: &Scope| [it.skill_paths.clone(), it.command_paths.clone()].concat();
        match &self.current_scopes(scope)[..] {
            [project, plugin, ..]
                if project.kind == ScopeKind::Project
                    && !self.start.starts_with(&project.folder) =>
            {
                let is_in_plugin = folders(plugin)
                    .iter()
                    .any(|it| *it != plugin.base && self.start.starts_with(it));
                if is_in_plugin || !folders(project).iter().any(|it| self.tree.exists(it)) {
                    plugin
                } else {
                    project
                }
            }
            [only, ..] => only,
            [] => scope,
        }
        .clone()
    }

    /// `path` as the user would type it.
    pub fn show(&self, path: &Path) -> String {
        let project_root =
            self.repository.as_ref().or(self.project.as_ref().map(|project| &project.base));
        let is_near = path.starts_with(&self.cwd) && self.home.as_ref() != Some(&self.cwd)
            || project_root
                .is_some_and(|root| path.starts_with(root) && self.cwd.starts_with(root));
        match self.home.as_ref().and_then(|home| path.strip_prefix(home).ok()) {
            _ if path == self.cwd => ".".into(),
            _ if is_near => paths::slashed(&paths::relative(path, &self.cwd)),
            Some(in_home) => format!("~/{}", paths::slashed(in_home)),
            None => paths::slashed(path),
        }
    }

    /// A command line that works on `scope` when it is pasted where the user stands. `words` are quoted as needed.
    pub fn command(&self, scope: &Scope, words: &[&str]) -> String {
        let mut line = words
            .iter()
            .fold(program::name().to_owned(), |line, word| line + " " + &quote::shell(word));
        let is_at_hand = [&self.project, &self.plugin]
            .iter()
            .flat_map(|it| it.iter())
            .any(|it| it.base == scope.base);
        let directory = match scope.kind {
            ScopeKind::Personal => {
                line += " --global";
                None
            }
            _ if is_at_hand => Some(&self.start).filter(|start| **start != self.cwd),
            _ => Some(&scope.base),
        };
        match directory {
            Some(directory) => format!("{line} -C {}", self.shell_word(directory)),
            None => line,
        }
    }

    /// `path` as one word of a shell command.
    pub fn shell_word(&self, path: &Path) -> String {
        let shown = self.show(path);
        match shown.strip_prefix("~/") {
            Some(in_home) => format!("~/{}", quote::shell(in_home)),
            None => quote::shell(&shown).into_owned(),
        }
    }
}
