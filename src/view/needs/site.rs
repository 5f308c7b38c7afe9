//! Where a file of a skill is installed, and which project it runs in.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use crate::base::paths;
use crate::files::FileKind;
use crate::view::{Scope, ScopeKind, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    /// A SKILL.md, a command or a subagent, in which Claude Code expands variables and runs hooks.
    Prompt,
    /// Another Markdown file of a skill, which the model reads as it is.
    Reference,
    /// Any other file of a skill.
    Script,
    /// A `CLAUDE.md` or its kin, whose includes start from its own folder.
    Instructions,
}

/// All that the meaning of a path depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub file: PathBuf,
    pub role: FileRole,
    pub scope: Arc<Scope>,
    /// `None` for a file that is in no skill's folder.
    pub skill: Option<PathBuf>,
    /// The project that it runs in now. A personal skill and a plugin also run in others.
    pub project: Option<PathBuf>,
    pub home: Option<PathBuf>,
}

/// What an agent reads in every session.
pub const INSTRUCTION_FILES: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];

impl Site {
    /// For the command or the SKILL.md at `file`.
    pub fn of_prompt(
        workspace: &Workspace,
        scope: &Arc<Scope>,
        file: &Path,
        skill: Option<&Path>,
    ) -> Self {
        let project = if scope.kind == ScopeKind::Project {
            Some(&**scope)
        } else {
            workspace.project.as_ref()
        };
        Self {
            file: file.to_owned(),
            role: FileRole::Prompt,
            scope: scope.clone(),
            skill: skill.map(Path::to_owned),
            project: project.map(|project| project.base.clone()),
            home: workspace.home.clone(),
        }
    }

    /// For another file of the same skill.
    pub fn of_file(&self, file: &Path) -> Self {
        let role = if paths::is_markdown(file) { FileRole::Reference } else { FileRole::Script };
        Self { file: file.to_owned(), role, ..self.clone() }
    }

    pub fn plugin(&self) -> Option<&Path> {
        (self.scope.kind == ScopeKind::Plugin).then_some(&self.scope.base)
    }
}

/// Finds the site of any file.
pub struct Sites<'a> {
    workspace: &'a Workspace<'a>,
    /// By real path.
    folders: HashMap<OsString, (Arc<Scope>, Contents)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Contents {
    /// It may also be one skill's own folder.
    Skills,
    /// Commands or subagents.
    Prompts,
    /// It is a project or the personal scope as a whole.
    Anything,
}

impl<'a> Sites<'a> {
    /// For the scopes that load here, and `others`.
    pub fn new(workspace: &'a Workspace<'a>, others: impl IntoIterator<Item = Scope>) -> Self {
        let own = || [&workspace.project, &workspace.personal].into_iter().flatten();
        let mut scopes = Vec::from_iter(
            others.into_iter().chain(own().cloned()).chain(workspace.loaded_scopes()),
        );
        scopes.extend(own().flat_map(|scope| workspace.other_agents_scopes(scope)));
        // Of scopes that share a folder, a project counts before a plugin that publishes it.
        scopes.sort_by_key(|scope| (!scope.is_for_claude, scope.kind));
        let mut folders = HashMap::default();
        for scope in scopes.into_iter().map(Arc::new) {
            let mut add = |folder: &Path, contents| {
                folders
                    .entry(workspace.tree.real(folder).into())
                    .or_insert_with(|| (scope.clone(), contents));
            };
            for folder in scope.command_paths.iter().chain([&scope.folder.join("agents")]) {
                add(folder, Contents::Prompts);
            }
            for folder in scope.skill_paths.iter().chain([&scope.skills()]) {
                add(folder, Contents::Skills);
                let children = workspace.children(folder).unwrap_or_default();
                let symlinks = children.iter().filter(|(_, kind)| *kind == FileKind::Symlink);
                symlinks.for_each(|(symlink, _)| add(symlink, Contents::Skills));
            }
            if scope.kind != ScopeKind::Plugin {
                add(&scope.base, Contents::Anything);
            }
        }
        Self { workspace, folders }
    }

    /// `None` for a file that Claude Code does not act on. `file` is a real path.
    pub fn of(&self, file: &Path) -> Option<Site> {
        let (top, (scope, contents)) =
            file.ancestors().find_map(|top| Some((top, self.folders.get(top.as_os_str())?)))?;
        let is_main = file.ends_with("SKILL.md");
        let is_skill = |folder: &&Path| {
            is_main && *folder == paths::parent(file)
                || self.workspace.tree.is_file(&folder.join("SKILL.md"))
        };
        let mut folders = paths::folders_above(file).take_while(|folder| folder.starts_with(top));
        let skill = match contents {
            // In a folder of skills only the outermost SKILL.md loads.
            Contents::Skills => Some(folders.filter(is_skill).last()?),
            Contents::Prompts => folders.find(is_skill),
            Contents::Anything => None,
        };
        let site = Site::of_prompt(self.workspace, scope, file, skill);
        match (skill, contents) {
            (Some(folder), _) if is_main && folder == paths::parent(file) => Some(site),
            (Some(_), _) => Some(site.of_file(file)),
            (None, Contents::Prompts) => {
                file.extension().is_some_and(|ending| ending == "md").then_some(site)
            }
            (None, _) => INSTRUCTION_FILES
                .contains(&paths::file_name(file))
                .then_some(Site { role: FileRole::Instructions, ..site }),
        }
    }
}
