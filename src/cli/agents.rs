//! The flags that say which agents a command is about.

use crate::agents::Agent;

#[derive(clap::Args, Clone, Default)]
pub struct Agents {
    /// The agent to work for, such as codex, copilot or cursor; repeat for more [default: claude]
    #[arg(
        long = "agent",
        value_name = "AGENT",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    pub given: Vec<Agent>,
}

/// For commands that write for agents.
#[derive(clap::Args, Clone, Default)]
pub struct AgentArgs {
    #[command(flatten)]
    pub chosen: Agents,

    /// Give other agents a copy, where links cannot be made
    #[arg(long)]
    pub copy: bool,
}

impl Agents {
    /// Those that were given, in a fixed order.
    pub fn sorted(&self) -> Vec<Agent> {
        Agent::all().filter(|agent| self.given.contains(agent)).collect()
    }

    /// In a fixed order, and never none.
    pub fn list(&self) -> Vec<Agent> {
        Agent::all()
            .filter(|it| self.given.contains(it) || self.given.is_empty() && *it == Agent::CLAUDE)
            .collect()
    }
}

impl AgentArgs {
    pub fn agents(&self) -> Vec<Agent> {
        self.chosen.list()
    }

    /// The flags again, for a command line.
    pub fn flags(&self) -> Vec<String> {
        let agents = self.chosen.given.iter().flat_map(|agent| ["--agent".into(), agent.flag()]);
        agents.chain(self.copy.then(|| "--copy".into())).collect()
    }
}
