//! Where other agents load skills from, and which of them are in use.

use std::path::{Path, PathBuf};

use super::{Entry, Scope, ScopeKind, Workspace};
use crate::agents::{Agent, FOLDERS_WITH_SINGULAR};
use crate::base::diagnostic::Diagnostic;
use crate::base::paths;
use crate::files::Walk;

impl Workspace<'_> {
    /// The scopes that `agent` loads beside `scope`, which is a project or the personal one. The first is written to.
    pub fn agent_scopes(&self, scope: &Scope, agent: Agent) -> Vec<Scope> {
        let (base, folders) = match (scope.kind, &self.home) {
            (ScopeKind::Personal, Some(home)) if agent != Agent::Claude => (home, agent.facts().personal),
            (ScopeKind::Project, _) => (&scope.base, agent.facts().project),
            _ => return vec![scope.clone()],
        };
        let real = self.tree.real(&scope.folder);
        let place = |name: &str| {
            if scope.kind == ScopeKind::Personal { self.in_home(base, name) } else { paths::join(base, name) }
        };
        let of = |name: &&str| match place(name) {
            folder if folder == scope.folder || self.tree.exists(&folder) && self.tree.real(&folder) == real => {
                scope.clone()
            }
            folder => {
                let singular = FOLDERS_WITH_SINGULAR.contains(name).then(|| folder.join("skill"));
                let base = if folder.starts_with(base) { base } else { &folder };
                let mut other = Scope::of_other_agents(scope.kind, base, folder.clone());
                other.skill_paths.extend(singular);
                other
            }
        };
        folders.iter().map(of).collect()
    }

    /// Like [`Self::agent_scopes`], with the nested skills that `agent` finds there.
    pub fn agent_scopes_in_depth(&self, scope: &Scope, agent: Agent) -> Vec<Scope> {
        let mut scopes = self.agent_scopes(scope, agent);
        for scope in scopes.iter_mut().filter(|_| agent.facts().loads_nested) {
            let mut walk = Walk::default();
            for child in scope.skill_paths.iter().flat_map(|folder| self.tree.children(folder)) {
                walk.add(self.tree, &child, None);
            }
            let pages =
                walk.files.iter().filter(|file| file.ends_with("SKILL.md")).map(|page| paths::parent(page).to_owned());
            let links = walk.links.iter().filter(|link| self.tree.is_file(&link.join("SKILL.md"))).cloned();
            scope.skill_paths.extend(pages.chain(links));
        }
        scopes
    }

    /// Where an agent's `path` in the home folder is, since the environment may move its folder.
    pub fn in_home(&self, home: &Path, path: &str) -> PathBuf {
        let moved = |(name, place): &(&str, PathBuf)| {
            Some(place.iter().chain(Path::new(path).strip_prefix(name).ok()?).collect())
        };
        self.moved_folders.iter().find_map(moved).unwrap_or_else(|| paths::join(home, path))
    }

    /// Every scope beside `scope` that some agent loads and Claude Code does not.
    pub fn other_agents_scopes(&self, scope: &Scope) -> Vec<Scope> {
        let mut scopes: Vec<Scope> = Agent::ALL.iter().flat_map(|agent| self.agent_scopes(scope, *agent)).collect();
        scopes.sort_by(|a, b| a.folder.cmp(&b.folder));
        scopes.dedup();
        scopes.retain(|other| other != scope && other.skill_paths.iter().any(|it| self.tree.exists(it)));
        scopes
    }

    /// The agents that have left their own files in the project, or in the home folder.
    pub fn agents_in_use(&self, scope: &Scope) -> Vec<Agent> {
        let is_in_use = |agent: &Agent| match scope.kind {
            ScopeKind::Personal => {
                let own = agent
                    .facts()
                    .personal
                    .iter()
                    .filter(|it| *agent == Agent::Claude || ![".agents", ".claude"].contains(it));
                self.home
                    .as_ref()
                    .is_some_and(|home| own.into_iter().any(|folder| self.tree.exists(&self.in_home(home, folder))))
            }
            _ => [Some(&scope.base), self.repository.as_ref()]
                .into_iter()
                .flatten()
                .any(|base| agent.facts().signs.iter().any(|it| self.tree.exists(&base.join(it)))),
        };
        Agent::ALL.into_iter().filter(is_in_use).collect()
    }

    /// Whether `agent` loads the skill that is really in `folder`, there or through a link of the same name.
    pub fn agent_reaches(&self, scope: &Scope, agent: Agent, folder: &Path) -> bool {
        let real = self.tree.real(folder);
        let is_in_plugin = self.plugin.as_ref().is_some_and(|it| self.tree.real(&it.skills()) == paths::parent(&real));
        agent == Agent::Claude && is_in_plugin
            || self.places_for(scope, agent, folder).iter().any(|place| self.tree.real(place) == real)
    }

    /// Whether an agent other than Claude Code reaches the skill in `folder` through a folder of its own.
    pub fn is_shared(&self, scope: &Scope, folder: &Path) -> bool {
        let (name, real) = (folder.file_name().unwrap_or_default(), self.tree.real(folder));
        self.other_agents_scopes(&self.owner(scope)).iter().any(|it| self.tree.real(&it.skills().join(name)) == real)
    }

    /// A skill of the same name in another agent's folder, as `share --copy` makes, neither moves nor is renamed.
    pub fn notes_on_copies(&self, entry: &Entry) -> Vec<Diagnostic> {
        let scopes = self.other_agents_scopes(&self.owner(&entry.scope));
        let pages = scopes.iter().map(|it| it.skills().join(&entry.name).join("SKILL.md"));
        let copies = pages.filter(|it| self.tree.is_file(it) && self.tree.real(it) != entry.real_path());
        copies.map(|it| Diagnostic::info("other agents have a skill of this name, which stays").file(it)).collect()
    }

    /// The scope of Claude Code's that another agent's `scope` lies beside.
    pub fn owner(&self, scope: &Scope) -> Scope {
        match (scope.is_for_claude, scope.kind) {
            (false, ScopeKind::Personal) => self.personal.as_ref().unwrap_or(scope).clone(),
            (false, ScopeKind::Project) => Scope::project(&scope.base),
            _ => scope.clone(),
        }
    }

    /// The scope that holds the one real copy of a new skill for `agents`.
    pub fn home_for(&self, scope: &Scope, agents: &[Agent]) -> Scope {
        match agents.iter().min() {
            None | Some(Agent::Claude) => self.destination(scope),
            Some(first) => self.agent_scopes(scope, *first).swap_remove(0),
        }
    }

    /// The fewest places that must lead to `folder` for all of `agents` to load it.
    pub fn missing_places(&self, scope: &Scope, folder: &Path, agents: &[Agent]) -> Vec<PathBuf> {
        let mut places: Vec<PathBuf> = vec![];
        for agent in Agent::ALL.into_iter().filter(|it| agents.contains(it) && !self.agent_reaches(scope, *it, folder))
        {
            let own = self.places_for(scope, agent, folder);
            if !own.iter().any(|place| places.contains(place)) {
                places.extend(own.into_iter().next());
            }
        }
        places
    }

    /// Where `agent` would look for a skill with the name of `folder`.
    pub fn places_for(&self, scope: &Scope, agent: Agent, folder: &Path) -> Vec<PathBuf> {
        let name = folder.file_name().unwrap_or_default();
        self.agent_scopes(scope, agent).iter().map(|it| self.tree.real(&it.skills()).join(name)).collect()
    }

    /// Who loads the skill in `folder` once `agents` do: they, and the agents in use that read the same places.
    pub fn readers(&self, scope: &Scope, folder: &Path, agents: &[Agent]) -> Vec<Agent> {
        let places = self.missing_places(scope, folder, agents);
        let will_load = |agent: &Agent| {
            self.agent_reaches(scope, *agent, folder)
                || self.places_for(scope, *agent, folder).iter().any(|it| places.contains(it))
        };
        let bystanders =
            self.agents_in_use(scope).into_iter().filter(|agent| !agents.contains(agent) && will_load(agent));
        agents.iter().copied().chain(bystanders).collect()
    }

    /// Every file of OpenCode's settings for `scope` that may be there.
    pub fn opencode_settings_paths(&self, scope: &Scope) -> Vec<PathBuf> {
        let main = self.opencode_settings(scope);
        let inner = ["opencode.json", "opencode.jsonc"].map(|name| paths::parent(&main).join(".opencode").join(name));
        [main].into_iter().chain(inner).collect()
    }

    /// OpenCode's settings for `scope`: the file that is there, or else the one to make.
    pub fn opencode_settings(&self, scope: &Scope) -> PathBuf {
        let folder = match &self.home {
            Some(home) if scope.kind == ScopeKind::Personal => self.in_home(home, ".config/opencode"),
            _ => scope.base.clone(),
        };
        Some(folder.join("opencode.jsonc"))
            .filter(|path| self.tree.exists(path))
            .unwrap_or_else(|| folder.join("opencode.json"))
    }
}
