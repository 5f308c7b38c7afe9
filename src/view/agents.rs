//! Where other agents load skills from, and which of them are in use.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Entry, Scope, ScopeKind, Workspace};
use crate::agents::Agent;
use crate::base::diagnostic::Diagnostic;
use crate::base::paths;
use crate::files::{Tree, Walk};

impl Workspace<'_> {
    /// The scopes that `agent` loads beside `scope`, which is a project or the personal one. The first is written to.
    pub fn agent_scopes(&self, scope: &Scope, agent: Agent) -> Vec<Scope> {
        let folders = match scope.kind {
            ScopeKind::Personal if agent != Agent::CLAUDE => &agent.facts().personal,
            ScopeKind::Project => &agent.facts().project,
            _ => return vec![scope.clone()],
        };
        folders.iter().map(|name| self.agent_scope(scope, name)).collect()
    }

    /// Where an agent's folder `name` is, beside `scope`. `None` for a scope that other agents know nothing of.
    fn agent_folder<'s>(&'s self, scope: &'s Scope, name: &str) -> Option<(&'s Path, PathBuf)> {
        match scope.kind {
            ScopeKind::Personal => {
                self.home.as_deref().map(|home| (home, self.in_home(home, name)))
            }
            ScopeKind::Project => Some((&scope.base, paths::join(&scope.base, name))),
            _ => None,
        }
    }

    /// The scope in an agent's folder `name`, which is `scope` itself if the two folders are one.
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

    /// Like [`Self::agent_scopes`], with the nested skills that `agent` finds there.
    pub fn agent_scopes_in_depth(&self, scope: &Scope, agent: Agent) -> Vec<Scope> {
        let mut scopes = self.agent_scopes(scope, agent);
        for scope in scopes.iter_mut().filter(|_| agent.facts().loads_nested) {
            let mut walk = Walk::default();
            for child in scope.skill_paths.iter().flat_map(|folder| self.tree.children(folder)) {
                walk.add(self.tree, &child, None);
            }
            let pages = walk
                .files
                .iter()
                .filter(|file| file.ends_with("SKILL.md"))
                .map(|page| paths::parent(page).to_owned());
            let links =
                walk.links.iter().filter(|link| self.tree.is_file(&link.join("SKILL.md"))).cloned();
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
            other != scope && other.skill_paths.iter().any(|it| self.tree.exists(it))
        });
        scopes
    }

    /// The agents that have left their own files in the project, or in the home folder.
    pub fn agents_in_use(&self, scope: &Scope) -> Vec<Agent> {
        let is_in_use = |agent: &Agent| match scope.kind {
            ScopeKind::Personal => {
                // A folder that several agents read is a sign only of its owner.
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
            _ => [Some(&scope.base), self.repository.as_ref()]
                .into_iter()
                .flatten()
                .any(|base| agent.facts().signs.iter().any(|it| self.tree.exists(&base.join(it)))),
        };
        Agent::all().filter(is_in_use).collect()
    }

    /// Whether `agent` loads the skill that is really in `folder`, there or through a link of the same name.
    pub fn agent_reaches(&self, scope: &Scope, agent: Agent, folder: &Path) -> bool {
        let real = self.tree.real(folder);
        let leads_there = |place: &PathBuf| {
            self.tree.real(place) == real
                && (agent.facts().follows_symlinks || !self.tree.is_symlink(place))
        };
        let is_in_plugin = self
            .plugin
            .as_ref()
            .is_some_and(|it| self.tree.real(&it.skills()) == paths::parent(&real));
        agent == Agent::CLAUDE && is_in_plugin
            || self.places_for(scope, agent, folder).iter().any(leads_there)
    }

    /// Whether an agent other than Claude Code reaches the skill in `folder` through a folder of its own.
    pub fn is_shared(&self, scope: &Scope, folder: &Path) -> bool {
        let (name, real) = (folder.file_name().unwrap_or_default(), self.tree.real(folder));
        let scope = self.owner(scope);
        self.other_agents_scopes(&scope)
            .iter()
            .any(|other| self.tree.real(&other.skills().join(name)) == real)
            || !self.copies_of(&scope, &real).is_empty()
    }

    /// A note for each skill of the same name in another agent's folder that is still there in the tree `after`.
    pub fn notes_on_copies(&self, entry: &Entry, after: Tree) -> Vec<Diagnostic> {
        let scopes = self.other_agents_scopes(&self.owner(&entry.scope));
        let pages = scopes.iter().map(|it| it.skills().join(&entry.name).join("SKILL.md"));
        let copies =
            pages.filter(|it| after.is_file(it) && self.tree.real(it) != entry.real_path());
        copies
            .map(|it| {
                Diagnostic::info("other agents have a skill of this name, which stays").file(it)
            })
            .collect()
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
        match agents.iter().copied().min() {
            None | Some(Agent::CLAUDE) => self.destination(scope),
            Some(first) => self.agent_scopes(scope, first).swap_remove(0),
        }
    }

    /// The fewest places that must lead to `folder` for all of `agents` to load it.
    pub fn missing_places(&self, scope: &Scope, folder: &Path, agents: &[Agent]) -> Vec<PathBuf> {
        let mut places: Vec<PathBuf> = vec![];
        for agent in
            Agent::all().filter(|it| agents.contains(it) && !self.agent_reaches(scope, *it, folder))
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
        self.agent_scopes(scope, agent)
            .iter()
            .map(|it| self.tree.real(&it.skills()).join(name))
            .collect()
    }

    /// Who loads the skill in `folder` once `agents` do: they, and the agents in use that read the same places.
    pub fn readers(&self, scope: &Scope, folder: &Path, agents: &[Agent]) -> Vec<Agent> {
        let places = self.missing_places(scope, folder, agents);
        let will_load = |agent: &Agent| {
            self.agent_reaches(scope, *agent, folder)
                || self.places_for(scope, *agent, folder).iter().any(|it| places.contains(it))
        };
        let bystanders = self
            .agents_in_use(scope)
            .into_iter()
            .filter(|agent| !agents.contains(agent) && will_load(agent));
        agents.iter().copied().chain(bystanders).collect()
    }

    /// Every settings file in which another agent may have permission rules for the skills of `scope`.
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

    /// The settings file of `agent` for `scope`: the one that is there, or else the one to make.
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
