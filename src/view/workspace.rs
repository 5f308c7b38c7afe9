//! Where `skill` is running: the current repository, project and plugin, and the personal scope.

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

/// The folders and scopes that one run of `skill` works in. Every path is absolute.
#[derive(Clone, Debug)]
pub struct Workspace<'a> {
    pub tree: Tree<'a>,
    /// The user's working directory. Messages show paths relative to this folder.
    pub cwd: PathBuf,
    /// The folder that `skill` acts in: the value of `-C`, or else `cwd`.
    pub start: PathBuf,
    pub home: Option<PathBuf>,
    pub repository: Option<PathBuf>,
    pub personal: Option<Scope>,
    /// The current project. `None` if `start` is the home folder or is inside the personal scope.
    pub project: Option<Scope>,
    /// The plugin whose folder contains `start`.
    pub plugin: Option<Scope>,
    /// Other agents' personal folders that an environment variable has moved, as (default name,
    /// actual path). For example, `CODEX_HOME` moves `.codex`.
    pub(super) moved_folders: Vec<(&'static str, PathBuf)>,
    /// A cache of parsed command files and SKILL.md files. Files that a plan writes are not cached.
    prompt_files: PathCache<Result<Arc<PromptFile>, Unreadable>>,
    /// A cache of the directory listings of skill folders on disk.
    folders: PathCache<Option<Children>>,
    /// A cache of the plugins found in each `.claude/skills` folder on disk.
    pub(super) inner_plugins: PathCache<Vec<Scope>>,
    repositories: Arc<Repositories>,
    pub(super) owners: Arc<OwnerCache>,
    pub read_journal: Option<JournalReader>,
    /// Whether [`Self::prompt_file`] keeps the body of a file that a plan writes, or only its
    /// frontmatter.
    keeps_planned_bodies: bool,
}

impl<'t> Workspace<'t> {
    /// Finds the workspace of this process on the real disk. `directory` is the value of `-C`.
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

    /// `configured` is the value of `CLAUDE_CONFIG_DIR`, which replaces `~/.claude`.
    pub fn new(
        tree: Tree<'t>,
        start: PathBuf,
        home: Option<PathBuf>,
        configured: Option<PathBuf>,
    ) -> Self {
        let personal = configured
            .or_else(|| Some(tree.real(&home.as_ref()?.join(".claude"))))
            .map(Scope::personal);
        let (cwd, prompt_files) = (start.clone(), PathCache::default());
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
            prompt_files,
            folders: PathCache::default(),
            inner_plugins: PathCache::default(),
            repositories: Arc::default(),
            owners: Arc::default(),
            read_journal: None,
            keeps_planned_bodies: true,
        };
        let repository = workspace
            .upward(&workspace.start)
            .find(|folder| tree.exists(&folder.join(".git")))
            .map(Into::into);
        workspace.repository = repository;
        let project = workspace.find_project().map(Scope::project);
        let plugin =
            workspace.upward(&workspace.start).find_map(|folder| Scope::plugin(tree, folder));
        Self { project, plugin, ..workspace }
    }

    /// This workspace, but reading files from `tree`, such as the tree that results from a plan.
    pub fn in_tree<'p>(&self, tree: Tree<'p>) -> Workspace<'p> {
        let Self {
            cwd,
            start,
            home,
            repository,
            personal,
            project,
            moved_folders,
            prompt_files,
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
            prompt_files,
            folders,
            inner_plugins,
            repositories,
            owners,
            read_journal,
            keeps_planned_bodies: true,
        }
    }

    /// This workspace, but as if Claude Code were started in the project folder `base`.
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

    /// Makes the workspace drop the body of each file that a plan writes, to save memory. Use this
    /// when only frontmatter is needed.
    pub fn without_planned_bodies(self) -> Self {
        Self { keeps_planned_bodies: false, ..self }
    }

    /// The git work tree whose root folder is `top`.
    pub fn git(&self, top: &Path) -> Arc<Repository> {
        self.repositories.at(self.tree, top)
    }

    /// The innermost git work tree that contains `path`. If `path` is in no work tree, the project,
    /// personal scope or home folder is treated as one, because the user could run `git init`
    /// there.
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

    /// Reads and parses the command file or SKILL.md at `path`. The result is cached, unless a plan
    /// writes the file.
    pub fn prompt_file(&self, path: &Path) -> Result<Arc<PromptFile>, Unreadable> {
        let read = || self.tree.text(path, limits::PROMPT_BYTES).map(PromptFile::new);
        if self.tree.is_planned(path) {
            return read().map(|file| {
                Arc::new(if self.keeps_planned_bodies { file } else { file.without_body() })
            });
        }
        self.prompt_files.get(path, || read().map(Arc::new))
    }

    /// The unsorted contents of `folder`, which is a skill's folder or a folder of skills. The
    /// listing is cached, so the folder is read from disk only once.
    pub fn children(&self, folder: &Path) -> Option<Children> {
        let list = || self.tree.try_children(folder).ok().map(Arc::from);
        if self.tree.is_disk() { self.folders.get(folder, list) } else { list() }
    }

    /// Adds a listing that was already read to the cache of [`Self::children`].
    pub(super) fn remember_children(&self, folder: &Path, children: Children) {
        if self.tree.is_disk() {
            self.folders.get(folder, || Some(children));
        }
    }

    /// The kind of the file or folder called `name` in a skill's `folder`. `None` if it does not
    /// exist.
    pub fn child(&self, folder: &Path, name: &str) -> Option<FileKind> {
        let ask = || self.tree.kind(&folder.join(name));
        let Some(children) = self.tree.is_disk().then(|| self.children(folder)).flatten() else {
            return ask();
        };
        // If the name differs only in letter case, ask the file system, which may or may not be
        // case-sensitive.
        let (path, kind) = children.iter().find(|(path, _)| paths::is_named_like(path, name))?;
        if paths::file_name(path) == name { Some(*kind) } else { ask() }
    }

    /// Corrects the letter case of `path`, which is relative to `folder`, to match the names on
    /// disk. `None` if the path does not exist in any case.
    pub fn real_case(&self, folder: &Path, path: &str) -> Option<String> {
        let (mut folder, mut names) = (folder.to_owned(), vec![]);
        for typed in path.split('/') {
            let name = if ["", ".", ".."].contains(&typed) {
                typed.to_owned()
            } else {
                let children = self.children(&folder)?;
                let alike = children
                    .iter()
                    .filter(|(child, _)| paths::is_named_like(child, typed))
                    .map(|(child, _)| paths::file_name(child));
                alike.min_by_key(|name| *name != typed)?.to_owned()
            };
            folder.push(&name);
            names.push(name);
        }
        Some(names.join("/"))
    }

    /// `from` and its parent folders, up to the repository's root. Stops before the home folder and
    /// the personal scope's folder.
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

    /// Whether `folder` has a project's `.claude` folder. The personal `~/.claude` does not count.
    pub fn has_project_folder(&self, folder: &Path) -> bool {
        let claude = folder.join(".claude");
        // In a tree with planned changes, a new `.claude/skills` can exist without its parent
        // `.claude`. Plans omit `.claude` because it is created earlier, for the journal. So check
        // for `.claude/skills` too.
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

    /// The scope that a subcommand works on: the personal scope with `--global` or when run inside
    /// that scope, and otherwise the project.
    pub fn scope(&self, global: bool) -> Result<&Scope> {
        match (&self.project, &self.personal) {
            (Some(project), _) if !global => Ok(project),
            (_, Some(personal)) if global || self.stands_in_personal_scope() => Ok(personal),
            (_, None) => Err(Error::failed(
                Diagnostic::error("could not find the folder for personal skills")
                    .help("set `HOME` or `CLAUDE_CONFIG_DIR`"),
            )),
            _ => Err(Error::refused(
                Diagnostic::error("the home folder is not a project")
                    .help("for your personal skills, add `--global`")
                    .help("to work on a project, `cd` into the project or add `-C DIR`"),
            )),
        }
    }

    /// The scopes that a subcommand acts on for `scope`, given the current folder. Inside a
    /// plugin's folder, the plugin replaces the project. If the plugin and the project have the
    /// same root folder, both are returned.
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

    /// Every scope that Claude Code loads when it starts in the current folder, plus the plugin
    /// that contains the current folder.
    pub fn loaded_scopes(&self) -> Vec<Scope> {
        let mut scopes = self.scopes_from(&self.start);
        let current = self.current_plugins();
        scopes.retain(|scope| !current.contains(scope));
        scopes.extend(current);
        scopes
    }

    /// The plugin that contains the current folder, as one scope for each name that the plugin has.
    fn current_plugins(&self) -> Vec<Scope> {
        self.plugin
            .iter()
            .flat_map(|plugin| Scope::plugins_by_name(self.tree, &plugin.base))
            .collect()
    }

    /// Every scope that Claude Code loads when it starts in `folder`.
    pub fn scopes_from(&self, folder: &Path) -> Vec<Scope> {
        let mut scopes = self.folder_scopes_from(folder);
        scopes.extend(self.main_checkout_scope(folder));
        scopes.extend(self.enabled_plugins(folder));
        scopes
    }

    /// The managed scope, the personal scope, and each project in `folder` or its parent folders.
    pub fn folder_scopes_from(&self, folder: &Path) -> Vec<Scope> {
        let projects = self
            .upward(folder)
            .filter(|folder| self.has_project_folder(folder))
            .map(Scope::project);
        [Scope::managed()].into_iter().chain(self.personal.clone()).chain(projects).collect()
    }

    /// The scope that a git worktree loads from the main checkout. Claude Code uses the main
    /// checkout's `skills` folder if the worktree has none, and likewise for `commands`. An empty
    /// folder in the worktree turns this off.
    fn main_checkout_scope(&self, folder: &Path) -> Option<Scope> {
        let repository = self.git(self.repository.as_ref().filter(|top| folder.starts_with(top))?);
        let own = Scope::project(&repository.top);
        let main = Scope::project(repository.main_checkout()?);
        let lacking = |name| {
            Vec::from_iter(
                (!self.tree.exists(&own.folder.join(name))).then(|| main.folder.join(name)),
            )
        };
        let (skill_paths, command_paths) = (lacking("skills"), lacking("commands"));
        Some(Scope { skill_paths, command_paths, is_read_only: true, ..own })
    }

    /// The folder that changes to `scope` must stay inside, and the journal that records the
    /// changes. All scopes in a repository share one journal.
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
        let own = self
            .personal
            .iter()
            .flat_map(|scope| [scope.folder.clone(), tree.real(&scope.skills())]);
        let personal = own.chain(others).collect();
        let personal_journal = self.personal.as_ref().map(|scope| scope.folder.join(JOURNAL));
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

    /// The root folder for `scope`: the repository, or else the outermost current project or
    /// plugin. The personal scope's root is its own folder.
    pub fn root_folder<'a>(&'a self, scope: &'a Scope) -> &'a Path {
        if scope.kind == ScopeKind::Personal {
            return &self.personal.as_ref().unwrap_or(scope).folder;
        }
        let bases = [&self.project, &self.plugin].into_iter().flatten().map(|scope| &scope.base);
        self.repository
            .as_ref()
            .or(bases.min_by_key(|base| base.as_os_str().len()))
            .unwrap_or(&scope.base)
    }

    /// `path` relative to its project, personal scope or home folder, for classifying the file. The
    /// outer folders are removed so that their names cannot affect the classification.
    pub fn inner_path(&self, path: &Path) -> PathBuf {
        let project = self
            .project
            .as_ref()
            .and_then(|project| path.strip_prefix(self.root_folder(project)).ok());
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

    /// The scope in which to create a new skill for `scope`.
    ///
    /// If a project and a plugin have the same root folder, the skill goes to the plugin, with two
    /// exceptions. The project is used if the current folder is inside `.claude`. The project is
    /// also used if it has a `skills` or `commands` folder, and the current folder is not inside
    /// one of the plugin's.
    pub fn destination(&self, scope: &Scope) -> Scope {
        let folders =
            |scope: &Scope| [scope.skill_paths.clone(), scope.command_paths.clone()].concat();
        match &self.current_scopes(scope)[..] {
            [project, plugin, ..]
                if project.kind == ScopeKind::Project
                    && !self.start.starts_with(&project.folder) =>
            {
                let is_in_plugin = folders(plugin)
                    .iter()
                    .any(|folder| *folder != plugin.base && self.start.starts_with(folder));
                if is_in_plugin || !folders(project).iter().any(|folder| self.tree.exists(folder)) {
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

    /// Formats `path` for a message: relative to the working directory if it is nearby, and
    /// otherwise starting with `~/` or `/`.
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

    /// Builds a `skill` command line for a hint. Adds `--global` or `-C` as needed, so that the
    /// command acts on `scope` from the user's working directory. `words` are quoted as needed.
    pub fn command(&self, scope: &Scope, words: &[&str]) -> String {
        let mut line = words
            .iter()
            .fold(program::name().to_owned(), |line, word| line + " " + &quote::shell(word));
        let is_current = [&self.project, &self.plugin]
            .into_iter()
            .flatten()
            .any(|current| current.base == scope.base);
        let directory = match scope.kind {
            ScopeKind::Personal => {
                line += " --global";
                None
            }
            _ if is_current => Some(&self.start).filter(|start| **start != self.cwd),
            _ => Some(&scope.base),
        };
        match directory {
            Some(directory) => format!("{line} -C {}", self.shell_word(directory)),
            None => line,
        }
    }

    /// Formats `path` as one shell argument, quoted as needed.
    pub fn shell_word(&self, path: &Path) -> String {
        let shown = self.show(path);
        match shown.strip_prefix("~/") {
            Some(in_home) => format!("~/{}", quote::shell(in_home)),
            None => quote::shell(&shown).into_owned(),
        }
    }
}
