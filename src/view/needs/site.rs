//! The context for resolving a file's paths: where the file is installed, and which project its
//! skill runs in.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use crate::base::paths;
use crate::files::FileKind;
use crate::view::{Scope, ScopeKind, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    /// A SKILL.md, command file or subagent file. Claude Code expands variables in these files and
    /// runs their hooks.
    Prompt,
    /// A skill's Markdown file other than SKILL.md. The model reads it with no variables expanded.
    Reference,
    /// A skill's file that is not Markdown.
    Script,
    /// An instruction file such as `CLAUDE.md`. Its `@path` imports are relative to its own folder.
    Instructions,
}

/// The context of one file: everything needed to resolve the paths written in that file.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub file: PathBuf,
    pub role: FileRole,
    pub scope: Arc<Scope>,
    /// The folder of the skill that contains the file. `None` if the file is not part of a skill.
    pub skill: Option<PathBuf>,
    /// The project that the skill currently runs in. A personal or plugin skill also runs in other
    /// projects.
    pub project: Option<PathBuf>,
    pub home: Option<PathBuf>,
}

/// The instruction files that an agent reads at the start of every session.
pub const INSTRUCTION_FILES: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];

impl Site {
    /// The context for resolving paths in the command file or SKILL.md at `file`. `skill` is the
    /// skill's folder, if any.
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

    /// The context for resolving paths in `file`, which is another file of the same skill.
    pub fn of_file(&self, file: &Path) -> Self {
        let role = if paths::is_markdown(file) { FileRole::Reference } else { FileRole::Script };
        Self { file: file.to_owned(), role, ..self.clone() }
    }

    pub fn plugin(&self) -> Option<&Path> {
        (self.scope.kind == ScopeKind::Plugin).then_some(&self.scope.base)
    }
}

/// Looks up the [`Site`] (the context for resolving paths) of any file, from the scope folder that
/// contains the file.
pub struct Sites<'a> {
    workspace: &'a Workspace<'a>,
    /// The scope of each known folder and what the folder contains, keyed by the folder's real
    /// path.
    folders: HashMap<OsString, (Arc<Scope>, Contents)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Contents {
    /// A folder of skills, or the folder of a single skill.
    Skills,
    /// A folder of commands or subagents.
    Prompts,
    /// The root folder of a project or of the personal scope.
    Anything,
}

impl<'a> Sites<'a> {
    /// Indexes the scopes that load in the current folder, plus the scopes `others`.
    pub fn new(workspace: &'a Workspace<'a>, others: impl IntoIterator<Item = Scope>) -> Self {
        let own = || [&workspace.project, &workspace.personal].into_iter().flatten();
        let mut scopes = Vec::from_iter(
            others.into_iter().chain(own().cloned()).chain(workspace.loaded_scopes()),
        );
        scopes.extend(own().flat_map(|scope| workspace.other_agents_scopes(scope)));
        // If several scopes share a folder, the first scope wins. Sort so that a project wins over
        // a plugin that publishes the same folder.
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

    /// The context for resolving paths in `file`, which must have symlinks resolved. `None` if the
    /// file is not part of a skill, and is not a command, subagent or instruction file.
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
            // If SKILL.md files are nested, Claude Code loads only the outermost.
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
