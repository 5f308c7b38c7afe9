//! Where other agents load skills from, and which of them are in use.

use std::path::{Path, PathBuf};

use super::{Scope, ScopeKind, Workspace};
use crate::model::agent::Agent;
use crate::paths;

impl Workspace {
    /// The scopes that `agent` loads beside `scope`, which is a project or the personal one. The first is written to.
    pub fn agent_scopes(&self, scope: &Scope, agent: Agent) -> Vec<Scope> {
        let (base, folders) = match (scope.kind, &self.home) {
            (ScopeKind::Personal, Some(home)) if agent != Agent::Claude => (home, agent.facts().personal),
            (ScopeKind::Project, _) => (&scope.base, agent.facts().project),
            _ => return vec![scope.clone()],
        };
        let real = paths::real(&scope.folder);
        let of = |folder: &&str| match base.join(folder) {
            folder if folder == scope.folder || folder.exists() && paths::real(&folder) == real => scope.clone(),
            folder => Scope::of_other_agents(scope.kind, base, folder),
        };
        folders.iter().map(of).collect()
    }

    /// Every scope beside `scope` that some agent loads and Claude Code does not.
    pub fn other_agents_scopes(&self, scope: &Scope) -> Vec<Scope> {
        let mut scopes: Vec<Scope> = Agent::ALL.iter().flat_map(|agent| self.agent_scopes(scope, *agent)).collect();
        scopes.sort_by(|a, b| a.folder.cmp(&b.folder));
        scopes.dedup();
        scopes.retain(|other| other != scope && other.skills().exists());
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
                self.home.as_ref().is_some_and(|home| own.into_iter().any(|folder| home.join(folder).exists()))
            }
            _ => [Some(&scope.base), self.repository.as_ref()]
                .into_iter()
                .flatten()
                .any(|base| agent.facts().signs.iter().any(|it| base.join(it).exists())),
        };
        Agent::ALL.into_iter().filter(is_in_use).collect()
    }

    /// Whether `agent` loads the skill that is really in `folder`, there or through a link of the same name.
    pub fn agent_reaches(&self, scope: &Scope, agent: Agent, folder: &Path) -> bool {
        let name = folder.file_name().unwrap_or_default();
        self.agent_scopes(scope, agent).iter().any(|it| paths::real(&it.skills().join(name)) == paths::real(folder))
    }

    /// OpenCode's settings for `scope`: the file that is there, or else the one to make.
    pub fn opencode_settings(&self, scope: &Scope) -> PathBuf {
        let folder = match &self.home {
            Some(home) if scope.kind == ScopeKind::Personal => home.join(".config/opencode"),
            _ => scope.base.clone(),
        };
        Some(folder.join("opencode.jsonc")).filter(|path| path.exists()).unwrap_or_else(|| folder.join("opencode.json"))
    }
}
