//! Finds projects, plugins and scopes, reads them, and says who wins a name.

mod agents;
mod catalog;
pub mod file;
pub mod gitignore;
mod inventory;
pub mod names;
mod scan;
mod scope;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use catalog::{Catalog, Entry, Kind, Page, Stray};
pub use inventory::Inventory;
pub use scope::{Scope, ScopeKind};

use crate::diagnostic::Diagnostic;
use crate::error::{Error, IoContext, Result};
use crate::plan::Root;
use crate::syntax::quote;
use crate::{paths, platform};

/// The journal's folder, inside a `.claude`.
pub const JOURNAL: &str = ".skill-journal";

/// Where a run takes place. Every path is absolute.
#[derive(Debug)]
pub struct Workspace {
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
    /// The personal root and the project's, each as it was when it was first asked for.
    roots: [OnceLock<Root>; 2],
}

impl Workspace {
    pub fn find(directory: Option<&Path>) -> Result<Self> {
        let here = Path::new(".");
        let cwd = platform::canonicalize(here).could_not("find the current folder", here)?;
        let start = directory.map_or_else(|| cwd.clone(), |directory| cwd.join(directory));
        start.read_dir().could_not("enter the folder", &start)?;
        let start = paths::real(&start);
        let absolute = |path: PathBuf| (!path.as_os_str().is_empty()).then(|| paths::real(&cwd.join(path)));
        let home = std::env::home_dir().and_then(absolute);
        let configured = std::env::var_os("CLAUDE_CONFIG_DIR").and_then(|folder| absolute(folder.into()));
        let personal = configured.or_else(|| absolute(home.as_ref()?.join(".claude"))).map(Scope::personal);

        let mut workspace = Self {
            cwd,
            start,
            home,
            repository: None,
            personal,
            project: None,
            plugin: None,
            roots: Default::default(),
        };
        let repository = workspace.upward(&workspace.start).find(|it| it.join(".git").exists()).map(Into::into);
        workspace.repository = repository;
        let project = workspace.find_project().map(Scope::project);
        let plugin = workspace.upward(&workspace.start).find_map(Scope::plugin);
        Ok(Self { project, plugin, ..workspace })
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
        claude.is_dir() && self.personal.as_ref().is_none_or(|personal| personal.folder != paths::real(&claude))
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
                Diagnostic::error("there is no personal scope").help("set `HOME` or `CLAUDE_CONFIG_DIR`"),
            )),
            _ => Err(Error::refused(
                Diagnostic::error("the home folder is not a project")
                    .help("for your personal skills, add `--global`")
                    .help("for a project, go to its folder or name it with `-C`"),
            )),
        }
    }

    /// What a user who stands here means by `scope`: inside a plugin's folder the plugin, and both where they coincide.
    pub fn scopes_at_hand(&self, scope: &Scope) -> Vec<Scope> {
        match self.plugin.as_ref().filter(|_| scope.kind == ScopeKind::Project) {
            Some(plugin) if plugin.base == scope.base => vec![scope.clone(), plugin.clone()],
            Some(plugin)
                if plugin.base.starts_with(&scope.base) || self.repository.is_none() && !scope.folder.exists() =>
            {
                vec![plugin.clone()]
            }
            _ => vec![scope.clone()],
        }
    }

    /// Every scope that Claude Code loads when it starts here.
    pub fn loaded_scopes(&self) -> Vec<Scope> {
        let mut scopes = self.scopes_from(&self.start);
        scopes.extend(self.plugin.clone());
        scopes
    }

    /// The managed and personal scopes, and each project from `folder` upward.
    pub fn scopes_from(&self, folder: &Path) -> Vec<Scope> {
        let projects = self.upward(folder).filter(|folder| self.has_project_folder(folder)).map(Scope::project);
        [Scope::managed()].into_iter().chain(self.personal.clone()).chain(projects).collect()
    }

    /// Where changes to `scope` may go, and where they are recorded. One repository has one journal.
    pub fn root(&self, scope: &Scope) -> Root {
        let is_confined = scope.kind != ScopeKind::Personal;
        let find = || {
            let bases =
                [Some(scope), self.project.as_ref(), self.plugin.as_ref()].into_iter().flatten().map(|it| &it.base);
            let outermost = bases.min_by_key(|base| base.components().count()).unwrap_or(&scope.base);
            let personal = &self.personal.as_ref().unwrap_or(scope).folder;
            let folder = if is_confined { self.repository.as_ref().unwrap_or(outermost) } else { personal }.clone();
            let journal = if is_confined { paths::real(&folder.join(".claude")) } else { folder.clone() }.join(JOURNAL);
            Root { head: crate::apply::head(&journal), folder, journal, is_confined }
        };
        self.roots[usize::from(is_confined)].get_or_init(find).clone()
    }

    /// `path` as the user would type it.
    pub fn show(&self, path: &Path) -> String {
        let project_root = self.repository.as_ref().or(self.project.as_ref().map(|project| &project.base));
        let is_near = path.starts_with(&self.cwd) && self.home.as_ref() != Some(&self.cwd)
            || project_root.is_some_and(|root| path.starts_with(root) && self.cwd.starts_with(root));
        match self.home.as_ref().and_then(|home| path.strip_prefix(home).ok()) {
            _ if path == self.cwd => ".".into(),
            _ if is_near => paths::slashed(&paths::relative(path, &self.cwd)),
            Some(in_home) => format!("~/{}", paths::slashed(in_home)),
            None => paths::slashed(path),
        }
    }

    /// A command line that works on `scope` when it is pasted where the user stands. `words` are quoted as needed.
    pub fn command(&self, scope: &Scope, words: &[&str]) -> String {
        let mut line = words.iter().fold("skill".to_owned(), |line, word| line + " " + &quote::shell(word));
        let is_at_hand = [&self.project, &self.plugin].iter().flat_map(|it| it.iter()).any(|it| it.base == scope.base);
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
