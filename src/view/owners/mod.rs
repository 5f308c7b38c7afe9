//! Detects commands and skills that another tool, such as spec-kit, installs or generates. That
//! tool rewrites its files at its next update, so edits to those files would be lost.

mod record;
mod table;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use self::record::Record;
pub use self::table::Owner;
use self::table::{OWNERS, RecordKey, Sign, TOOL_FOLDERS};
use super::{Entry, Workspace};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, paths};
use crate::skill::PromptFile;

/// The subfolders of an agent's folder (such as `.claude`) that contain command files.
const COMMAND_FOLDERS: [&str; 5] = ["commands", "command", "prompts", "workflows", "rules"];
const GENERATED: [&str; 3] = ["generated", "managed by", "overwritten"];

pub struct Ownership {
    pub owner: &'static Owner,
    /// The package or repository that the file was installed from, if known.
    pub source: Option<String>,
    /// The file or folder that shows that the tool owns the file, such as the tool's lock file.
    pub evidence: PathBuf,
}

/// A cache of the tools' lock files, and of whether the paths that reveal a tool (such as
/// `.specify`) exist. Without the cache, the same files would be read for every command in a
/// project.
#[derive(Default)]
pub struct OwnerCache {
    records: Mutex<HashMap<PathBuf, Arc<Record>>>,
    exists: Mutex<HashMap<PathBuf, bool>>,
}

impl std::fmt::Debug for OwnerCache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("OwnerCache")
    }
}

/// A command file or skill folder inside an agent's folder, such as `.claude`, whose owner is being
/// looked up.
struct Installed<'a> {
    workspace: &'a Workspace<'a>,
    /// The project's root or the home folder, whichever contains the agent's folder.
    base: &'a Path,
    path: &'a Path,
    /// The path relative to the `commands`, `prompts` or `skills` folder, such as `git/commit.md`.
    name: String,
    is_skill: bool,
    is_personal: bool,
}

impl Ownership {
    /// Finds the tool that owns the command file at `path`, or the skill that contains `path`.
    pub fn of(workspace: &Workspace, path: &Path) -> Option<Self> {
        let installed = Installed::at(workspace, path)?;
        OWNERS.iter().find_map(|owner| {
            let (evidence, source) = owner.signs.iter().find_map(|sign| installed.shows(sign))?;
            (!installed.is_in_source_of(owner)).then_some(Self { owner, source, evidence })
        })
    }

    /// Describes the ownership for a message. The text follows the file's name, as in "is written
    /// by spec-kit".
    pub fn describe(&self) -> String {
        match &self.source {
            Some(source) => format!("was installed from `{source}` by `{}`", self.owner.name),
            None => format!("is written by {}", self.owner.name),
        }
    }
}

impl<'a> Installed<'a> {
    /// The installed command or skill that `file` belongs to. `None` if its `skills` or `commands`
    /// folder is not inside an agent's folder, because a tool installs only into agents' folders,
    /// such as `.claude`.
    fn at(workspace: &'a Workspace<'a>, file: &'a Path) -> Option<Self> {
        let personal = workspace.personal.as_ref().map(|personal| &*personal.folder);
        let is_agents =
            |folder: &Path| paths::file_name(folder).starts_with('.') || Some(folder) == personal;
        let is_container = |folder: &&Path| {
            let name = paths::file_name(folder);
            (name == "skills" || COMMAND_FOLDERS.contains(&name))
                && is_agents(paths::parent(folder))
        };
        let container = paths::folders_above(file).find(is_container)?;
        let (is_skill, agent_folder) = (container.ends_with("skills"), paths::parent(container));
        let path = if is_skill {
            paths::folders_above(file).find(|folder| paths::parent(folder) == container)?
        } else {
            file
        };
        let is_personal = Some(agent_folder) == personal
            || Some(paths::parent(agent_folder)) == workspace.home.as_deref();
        let base = workspace
            .home
            .as_deref()
            .filter(|_| is_personal)
            .unwrap_or(paths::parent(agent_folder));
        let name = paths::slashed(path.strip_prefix(container).ok()?);
        Some(Self { workspace, base, path, name, is_skill, is_personal })
    }

    fn prompt_file(&self) -> PathBuf {
        if self.is_skill { self.path.join("SKILL.md") } else { self.path.to_owned() }
    }

    fn parsed(&self) -> Option<Arc<PromptFile>> {
        self.workspace.prompt_file(&self.prompt_file()).ok()
    }

    /// Resolves `inner` from the project's root or the home folder. `None` if the path does not
    /// exist.
    fn beside(&self, inner: &str) -> Option<PathBuf> {
        let path = match inner.strip_prefix("$XDG_STATE_HOME/") {
            Some(rest) => paths::join(
                Path::new(&std::env::var_os("XDG_STATE_HOME").filter(|_| self.is_personal)?),
                rest,
            ),
            None => paths::join(self.base, inner),
        };
        let mut known = self.workspace.owners.exists.lock().unwrap_or_else(PoisonError::into_inner);
        let exists = known.get(&path).copied().unwrap_or_else(|| {
            *known.entry(path.clone()).or_insert(self.workspace.tree.exists(&path))
        });
        exists.then_some(path)
    }

    fn record(&self, path: &Path) -> Arc<Record> {
        let mut records =
            self.workspace.owners.records.lock().unwrap_or_else(PoisonError::into_inner);
        records
            .entry(path.to_owned())
            .or_insert_with(|| Arc::new(Record::read(self.workspace.tree, path)))
            .clone()
    }

    /// Checks for one sign that another tool manages this command or skill. If the sign is there,
    /// returns the path of the evidence and, if known, where the tool installed it from.
    fn shows(&self, sign: &Sign) -> Option<(PathBuf, Option<String>)> {
        let tree = self.workspace.tree;
        let evidence = match sign {
            // BMAD's updates leave `bmad-os-*` files alone, so edits to them are safe, and they do
            // not count as BMAD's files.
            Sign::Named { .. } if self.name.starts_with("bmad-os-") => None,
            Sign::Named { prefixes, beside, words } => {
                prefixes.iter().find(|prefix| self.name.starts_with(*prefix))?;
                let has_word = || {
                    self.parsed()
                        .is_some_and(|file| words.iter().any(|word| file.text().contains(word)))
                };
                beside
                    .iter()
                    .find_map(|inner| self.beside(inner))
                    .filter(|_| words.is_empty() || has_word())
            }
            Sign::Personal { prefix } => {
                (self.is_personal && self.name.starts_with(prefix)).then(|| self.prompt_file())
            }
            Sign::Listed { records, key } => {
                return records.iter().find_map(|record| self.listed_in(self.beside(record)?, key));
            }
            Sign::Twin { commands, skills } => {
                let folder =
                    self.beside(if self.is_skill { skills } else { commands.as_ref()? })?;
                let stem = [".prompt.md", ".md", ".toml"]
                    .iter()
                    .find_map(|ending| self.name.strip_suffix(ending));
                let name = stem
                    .filter(|_| !self.is_skill)
                    .map_or(self.name.clone(), |stem| format!("{stem}.md"));
                Some(paths::join(&folder, name))
                    .filter(|twin| tree.exists(twin) && tree.real(twin) != tree.real(self.path))
            }
            Sign::BmadTwin => self.bmad_twin(),
            Sign::Metadata { key } => {
                let source = self
                    .parsed()
                    .filter(|_| self.is_skill)?
                    .frontmatter
                    .get("metadata")?
                    .get(key)?
                    .scalar()?;
                return Some((self.prompt_file(), Some(source)));
            }
            Sign::OpeningComment => {
                let comment = self
                    .parsed()?
                    .body()
                    .trim_start()
                    .strip_prefix("<!--")?
                    .split("-->")
                    .next()?
                    .to_lowercase();
                GENERATED.iter().any(|word| comment.contains(word)).then(|| self.prompt_file())
            }
        };
        evidence.map(|evidence| (evidence, None))
    }

    fn listed_in(&self, path: PathBuf, key: &RecordKey) -> Option<(PathBuf, Option<String>)> {
        let keys = match key {
            RecordKey::Path => [self.path, &self.prompt_file()]
                .map(|own| Some(paths::slashed(&paths::relative(own, self.base)))),
            RecordKey::SkillName if self.is_skill => {
                [Some(self.name.clone()), self.parsed()?.frontmatter.text("name")]
            }
            RecordKey::SkillName => return None,
        };
        let record = self.record(&path);
        keys.iter().flatten().find_map(|key| record.0.get(key)).map(|source| (path, source.clone()))
    }

    fn bmad_twin(&self) -> Option<PathBuf> {
        let (pack, inner) = self.name.split_once('/')?;
        let manifest = self
            .beside(".bmad-core/install-manifest.yaml")
            .filter(|_| pack.to_lowercase().starts_with("bmad"))?;
        let tree = self.workspace.tree;
        let mut packs = tree
            .children(self.base)
            .into_iter()
            .filter(|folder| paths::file_name(folder).starts_with(".bmad-"));
        let is_listed = || {
            tree.text(&manifest, limits::FILE_BYTES)
                .is_ok_and(|file| file.text.contains(&format!("/{inner}")))
        };
        (packs.any(|folder| tree.exists(&paths::join(&folder, inner))) || is_listed())
            .then(|| manifest.clone())
    }

    fn is_in_source_of(&self, owner: &Owner) -> bool {
        let manifests =
            ["package.json", "pyproject.toml"].into_iter().filter(|_| !owner.packages.is_empty());
        let mut texts =
            manifests.filter_map(|name| self.workspace.prompt_file(&self.beside(name)?).ok());
        texts.any(|manifest| {
            let line = manifest
                .text()
                .lines()
                .find(|line| line.trim_start_matches([' ', '\t', '{', '"']).starts_with("name"));
            line.is_some_and(|line| line.split('"').any(|word| owner.packages.contains(&word)))
        })
    }
}

impl Entry {
    pub fn ownership(&self, workspace: &Workspace) -> Option<Ownership> {
        let real = Some(self.real_path()).filter(|real| *real != self.path);
        real.into_iter().chain([&*self.path]).find_map(|path| Ownership::of(workspace, path))
    }

    /// Fails if another tool owns this skill, unless `force` is set.
    pub fn check_owned(&self, workspace: &Workspace, force: bool) -> Result<()> {
        let Some(ownership) = self.ownership(workspace).filter(|_| !force && self.has_folder)
        else {
            return Ok(());
        };
        let message = format!(
            "`/{}` {}; that tool's next update would revert your change",
            self.known_name(),
            ownership.describe()
        );
        Err(Error::refused(
            Diagnostic::error(message)
                .file(ownership.evidence)
                .help("change the skill at its source, or add `--force`"),
        ))
    }
}

/// Whether the file at `path` belongs to a tool that generates commands, because the file is in the
/// tool's own folder or is owned by the tool.
pub fn is_a_tools_file(workspace: &Workspace, path: &Path) -> bool {
    let inner = format!("/{}", paths::slashed(&workspace.inner_path(path)));
    TOOL_FOLDERS.iter().any(|folder| inner.contains(&format!("/{folder}")))
        || Ownership::of(workspace, path).is_some()
}

/// Why the file at `path` must not be edited as a side effect of another change, or `None` if it
/// may be. The text follows the file's name in a message, as in "is written by spec-kit".
pub fn why_uneditable(workspace: &Workspace, path: &Path) -> Option<String> {
    let owned = || Ownership::of(workspace, path).map(|ownership| ownership.describe());
    workspace.tree.why_irreplaceable(path).map(str::to_owned).or_else(owned)
}
