//! The `--agent` and `--copy` flags, which several commands share.

use crate::agents::Agent;

#[derive(clap::Args, Clone, Default)]
pub struct Agents {
    /// The agent to target, such as codex, copilot or cursor; repeat for more [default: claude]
    #[arg(
        long = "agent",
        value_name = "AGENT",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    pub given: Vec<Agent>,
}

/// The flags of commands that write skills for other agents as well as Claude Code.
#[derive(clap::Args, Clone, Default)]
pub struct AgentArgs {
    #[command(flatten)]
    pub chosen: Agents,

    /// Give other agents a copy of the skill instead of a symlink
    #[arg(long)]
    pub copy: bool,
}

impl Agents {
    /// Returns the agents given with `--agent`, in a fixed order. Empty if the flag was not used.
    pub fn sorted(&self) -> Vec<Agent> {
        Agent::all().filter(|agent| self.given.contains(agent)).collect()
    }

    /// Returns the agents given with `--agent`, in a fixed order. Defaults to Claude Code.
    pub fn list(&self) -> Vec<Agent> {
        Agent::all()
            .filter(|agent| {
                self.given.contains(agent) || self.given.is_empty() && *agent == Agent::CLAUDE
            })
            .collect()
    }
}

impl AgentArgs {
    pub fn agents(&self) -> Vec<Agent> {
        self.chosen.list()
    }

    /// Turns these options back into flags, for use in a command that is suggested to the user.
    pub fn flags(&self) -> Vec<String> {
        let agents = self.chosen.given.iter().flat_map(|agent| ["--agent".into(), agent.flag()]);
        agents.chain(self.copy.then(|| "--copy".into())).collect()
    }
}
