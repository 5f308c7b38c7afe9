//! What the user asked `skill check` to check, and by which lint rules.

use std::path::PathBuf;

use foldhash::HashSet;

use super::{Rule, targets};
use crate::agents::Agent;
use crate::base::error::Result;
use crate::view::{Scope, Workspace};

/// Which set of lint rules applies: Claude Code's, or the Agent Skills standard's. `Upload` is the
/// standard plus the extra requirements of claude.ai and the API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Profile {
    #[default]
    Claude,
    Standard,
    Upload,
}

/// Which fixes to plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fixing {
    #[default]
    None,
    /// Only the fixes that do not change how a skill behaves.
    Safe,
    All,
}

#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// What to check: paths, or names of skills and commands. If empty, the whole repository or
    /// scope is checked.
    pub paths: Vec<PathBuf>,
    pub global: bool,
    pub profile: Profile,
    /// The agents to check for. An empty list means Claude Code only.
    pub agents: Vec<Agent>,
    pub advice: bool,
    /// Whether to keep an error or a warning that was lowered to advice, even without `advice`.
    /// `--since` needs those from the earlier revision: a command's advice can become a warning when
    /// the command is migrated, and is not new then.
    pub keeps_lowered: bool,
    pub allow: Vec<Rule>,
    /// If set, the checks that cannot report any of these rules are skipped.
    pub only: Option<HashSet<Rule>>,
    pub fixing: Fixing,
    /// A git revision. Findings that already existed at that revision are left out.
    pub since: Option<String>,
    /// If true, finding no skills or commands to check is not an error.
    pub allows_empty: bool,
    /// True if `agents` was inferred from a folder such as `.agents/skills`, not chosen by the
    /// user. Of the rules about other agents, only `agent-rejects` then applies.
    pub is_for_other_agents: bool,
    /// True if `paths` came from the after-edit hook, not from the user. Naming a path normally
    /// forces a full check of it. With this flag, excluded files and test fixtures keep the
    /// exemptions that they have in a check of the whole repository.
    pub is_unasked: bool,
}

impl CheckOptions {
    /// Returns the scope whose undo journal records the fixes. That is the personal scope if
    /// `--global` is given, or if all the given paths are in the personal scope.
    pub fn scope<'a>(&self, workspace: &'a Workspace) -> Result<&'a Scope> {
        let real = |path| workspace.tree.real(&workspace.start.join(path));
        let is_personal = |path| {
            workspace
                .personal
                .as_ref()
                .is_some_and(|personal| real(path).starts_with(&personal.folder))
        };
        let are_personal = workspace.project.is_none() || self.paths.iter().all(is_personal);
        workspace.scope(self.global || !self.paths.is_empty() && are_personal)
    }

    /// Returns the options for checking the files in `scope`. A folder that only other agents load
    /// is checked against their requirements instead of Claude Code's.
    pub(super) fn within(&self, workspace: &Workspace, scope: &Scope) -> Self {
        let mut options = Self { paths: vec![], ..self.clone() };
        if !scope.is_for_claude
            && self.profile == Profile::Claude
            && crate::agents::is_claude_alone(&self.agents)
        {
            options.agents = targets::readers(workspace, scope);
            options.is_for_other_agents = true;
        }
        options
    }

    /// Whether the lint rules that are specific to Claude Code apply.
    pub(super) fn is_for_claude(&self) -> bool {
        self.profile == Profile::Claude
            && !self.is_for_other_agents
            && (self.agents.is_empty() || self.agents.contains(&Agent::CLAUDE))
    }
}
