//! Where agents other than Claude Code load skills from, and which agents the user has.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Entry, Scope, ScopeKind, Workspace};
use crate::agents::Agent;
use crate::base::diagnostic::Diagnostic;
use crate::base::paths;
use crate::files::{Tree, Walk};

impl Workspace<'_> {
    /// The scopes that `agent` loads in the project or home folder that `scope` belongs to. New
    /// skills are written to the first scope in the list.
    pub fn agent_scopes(&self, scope: &Scope, agent: Agent) -> Vec<Scope> {
        let folders = match scope.kind {
            ScopeKind::Personal if agent != Agent::CLAUDE => &agent.facts().personal,
            ScopeKind::Project => &agent.facts().project,
            _ => return vec![scope.clone()],
        };
        folders.iter().map(|name| self.agent_scope(scope, name)).collect()
    }

    /// The base folder (project or home) of `scope`, and the path of the agent folder `name` there,
    /// such as `.agents`. `None` for plugin and managed scopes, which only Claude Code has.
    fn agent_folder<'s>(&'s self, scope: &'s Scope, name: &str) -> Option<(&'s Path, PathBuf)> {
        match scope.kind {
            ScopeKind::Personal => {
                self.home.as_deref().map(|home| (home, self.in_home(home, name)))
            }
            ScopeKind::Project => Some((&scope.base, paths::join(&scope.base, name))),
            _ => None,
        }
    }

    /// The scope for the agent folder `name`, such as `.agents`. Returns `scope` itself if both are
    /// the same folder on disk, as through a symlink.
    fn agent_scope(&self, scope: &Scope, name: &str) -> Scope {
        let Some((base, folder)) = self.agent_folder(scope, name) else { return scope.clone() };
        if folder == scope.folder
            || self.tree.exists(&folder) && self.tree.real(&folder) == self.tree.real(&scope.folder)
        {
            return scope.clone();
        }
        let base = if folder.starts_with(base) { base } else { &folder };
        let mut other = Scope::of_other_agents(scope.kind, base, folder.clone());
        if Agent::all().any(|agent| agent.facts().with_singular.iter().any(|known| known == name)) {
            other.skill_paths.push(folder.join("skill"));
        }
        other
    }

    /// Like [`Self::agent_scopes`], but also includes skills in subfolders, such as
    /// `skills/team/lint/`, if `agent` loads nested skills.
    pub fn agent_scopes_in_depth(&self, scope: &Scope, agent: Agent) -> Vec<Scope> {
        let mut scopes = self.agent_scopes(scope, agent);
        for scope in scopes.iter_mut().filter(|_| agent.facts().loads_nested) {
            let mut walk = Walk::default();
            for child in scope.skill_paths.iter().flat_map(|folder| self.tree.children(folder)) {
                walk.add(self.tree, &child, None);
            }
            let skill_folders = walk
                .files
                .iter()
                .filter(|file| file.ends_with("SKILL.md"))
                .map(|skill_md| paths::parent(skill_md).to_owned());
            let symlinks = walk
                .links
                .iter()
                .filter(|symlink| self.tree.is_file(&symlink.join("SKILL.md")))
                .cloned();
            scope.skill_paths.extend(skill_folders.chain(symlinks));
        }
        scopes
    }

    /// Resolves an agent's `path`, which is relative to the home folder. An environment variable
    /// such as `CODEX_HOME` can move the agent's folder elsewhere.
    pub fn in_home(&self, home: &Path, path: &str) -> PathBuf {
        let moved = |(name, place): &(&str, PathBuf)| {
            Some(place.iter().chain(Path::new(path).strip_prefix(name).ok()?).collect())
        };
        self.moved_folders.iter().find_map(moved).unwrap_or_else(|| paths::join(home, path))
    }

    /// The existing scopes that only other agents load, in the project or home folder of `scope`.
    pub fn other_agents_scopes(&self, scope: &Scope) -> Vec<Scope> {
        let of_agent = |agent: Agent| match scope.kind {
            ScopeKind::Personal => &agent.facts().personal,
            _ => &agent.facts().project,
        };
        let mut names: BTreeSet<&String> = Agent::all().flat_map(of_agent).collect();
        names.retain(|name| {
            self.agent_folder(scope, name).is_some_and(|(_, folder)| self.tree.exists(&folder))
        });
        let mut scopes =
            Vec::from_iter(names.into_iter().map(|name| self.agent_scope(scope, name)));
        scopes.dedup();
        scopes.retain(|other| {
            other != scope && other.skill_paths.iter().any(|folder| self.tree.exists(folder))
        });
        scopes
    }

    /// The agents that the user appears to use, because their files exist in the project (or in the
    /// home folder, for the personal scope).
    pub fn agents_in_use(&self, scope: &Scope) -> Vec<Agent> {
        let is_in_use = |agent: &Agent| match scope.kind {
            ScopeKind::Personal => {
                // Several agents may read one folder. Such a folder counts as evidence only for the
                // first agent that lists it, and the shared `.agents` counts for no agent.
                let is_others = |folder: &str| {
                    let others = Agent::all().filter(|other| other < agent);
                    folder == ".agents"
                        || others
                            .flat_map(|other| &other.facts().personal)
                            .any(|known| known == folder)
                };
                let own = agent.facts().personal.iter().filter(|folder| !is_others(folder));
                self.home.as_ref().is_some_and(|home| {
                    own.into_iter().any(|folder| self.tree.exists(&self.in_home(home, folder)))
                })
            }
            _ => [Some(&scope.base), self.repository.as_ref()].into_iter().flatten().any(|base| {
                agent.facts().signs.iter().any(|sign| self.tree.exists(&base.join(sign)))
            }),
        };
        Agent::all().filter(is_in_use).collect()
    }

    /// Whether `agent` loads the skill in `folder`, directly or through a symlink of the same name.
    pub fn agent_reaches(&self, scope: &Scope, agent: Agent, folder: &Path) -> bool {
        let real = self.tree.real(folder);
        let leads_there = |place: &PathBuf| {
            self.tree.real(place) == real
                && (agent.facts().follows_symlinks || !self.tree.is_symlink(place))
        };
        let is_in_plugin = self
            .plugin
            .as_ref()
            .is_some_and(|plugin| self.tree.real(&plugin.skills()) == paths::parent(&real));
        agent == Agent::CLAUDE && is_in_plugin
            || self.places_for(scope, agent, folder).iter().any(leads_there)
    }

    /// Whether another agent's folder has the skill in `folder`, directly, as a symlink, or as a
    /// copy that `skill` made.
    pub fn is_shared(&self, scope: &Scope, folder: &Path) -> bool {
        let (name, real) = (folder.file_name().unwrap_or_default(), self.tree.real(folder));
        let scope = self.owner(scope);
        self.other_agents_scopes(&scope)
            .iter()
            .any(|other| self.tree.real(&other.skills().join(name)) == real)
            || !self.copies_of(&scope, &real).is_empty()
    }

    /// Returns a note for each separate skill that has the name of `entry` in another agent's
    /// folder, and still exists in the planned tree `after`.
    pub fn notes_on_copies(&self, entry: &Entry, after: Tree) -> Vec<Diagnostic> {
        let scopes = self.other_agents_scopes(&self.owner(&entry.scope));
        scopes
            .iter()
            .map(|scope| scope.skills().join(&entry.name).join("SKILL.md"))
            .filter(|file| after.is_file(file) && self.tree.real(file) != entry.real_path())
            .map(|file| {
                Diagnostic::info(
                    "another agent has a separate skill with the same name; this command does not \
                     change that agent's skill",
                )
                .file(file)
            })
            .collect()
    }

    /// Maps another agent's scope to Claude Code's scope in the same project or home folder, as
    /// `.agents` to `.claude`. Any other scope is returned unchanged.
    pub fn owner(&self, scope: &Scope) -> Scope {
        match (scope.is_for_claude, scope.kind) {
            (false, ScopeKind::Personal) => self.personal.as_ref().unwrap_or(scope).clone(),
            (false, ScopeKind::Project) => Scope::project(&scope.base),
            _ => scope.clone(),
        }
    }

    /// The scope in which to create a new skill for `agents`. The other agents get symlinks or
    /// copies.
    pub fn home_for(&self, scope: &Scope, agents: &[Agent]) -> Scope {
        match agents.iter().copied().min() {
            None | Some(Agent::CLAUDE) => self.destination(scope),
            Some(first) => self.agent_scopes(scope, first).swap_remove(0),
        }
    }

    /// The fewest paths at which to add a symlink or a copy, so that all of `agents` load the skill
    /// in `folder`.
    pub fn missing_places(&self, scope: &Scope, folder: &Path, agents: &[Agent]) -> Vec<PathBuf> {
        let mut places: Vec<PathBuf> = vec![];
        for agent in Agent::all()
            .filter(|agent| agents.contains(agent) && !self.agent_reaches(scope, *agent, folder))
        {
            let own = self.places_for(scope, agent, folder);
            if !own.iter().any(|place| places.contains(place)) {
                places.extend(own.into_iter().next());
            }
        }
        places
    }

    /// The paths at which `agent` would look for a skill with the same name as `folder`.
    pub fn places_for(&self, scope: &Scope, agent: Agent, folder: &Path) -> Vec<PathBuf> {
        let name = folder.file_name().unwrap_or_default();
        self.agent_scopes(scope, agent)
            .iter()
            .map(|scope| self.tree.real(&scope.skills()).join(name))
            .collect()
    }

    /// The agents that will load the skill in `folder` once it is shared with `agents`: `agents`
    /// themselves, plus any other agent in use that reads the same folders.
    pub fn readers(&self, scope: &Scope, folder: &Path, agents: &[Agent]) -> Vec<Agent> {
        let places = self.missing_places(scope, folder, agents);
        let will_load = |agent: &Agent| {
            self.agent_reaches(scope, *agent, folder)
                || self.places_for(scope, *agent, folder).iter().any(|place| places.contains(place))
        };
        let bystanders = self
            .agents_in_use(scope)
            .into_iter()
            .filter(|agent| !agents.contains(agent) && will_load(agent));
        agents.iter().copied().chain(bystanders).collect()
    }

    /// Every settings file in which another agent may have permission rules for the skills of
    /// `scope`.
    pub fn agent_settings_paths(&self, scope: &Scope) -> Vec<PathBuf> {
        let mut files = vec![];
        for agent in Agent::all() {
            let Some((main, settings)) =
                self.agent_settings(scope, agent).zip(agent.facts().settings.as_ref())
            else {
                continue;
            };
            let inner =
                paths::parent(&main).join(format!(".{}", settings.stem)).join(&settings.stem);
            files.extend([main, inner.with_extension("json"), inner.with_extension("jsonc")]);
        }
        files
    }

    /// The settings file of `agent` for `scope`: the `.jsonc` file if it exists, and otherwise the
    /// `.json` file, which may not exist yet.
    pub fn agent_settings(&self, scope: &Scope, agent: Agent) -> Option<PathBuf> {
        let settings = agent.facts().settings.as_ref()?;
        let folder = match &self.home {
            Some(home) if scope.kind == ScopeKind::Personal => {
                self.in_home(home, &settings.personal)
            }
            _ => scope.base.clone(),
        };
        let [json, jsonc] =
            ["json", "jsonc"].map(|ending| folder.join(&settings.stem).with_extension(ending));
        Some(if self.tree.exists(&jsonc) { jsonc } else { json })
    }
}
