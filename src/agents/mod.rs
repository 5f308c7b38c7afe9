//! Facts about each agent that loads skills. The book's table of agents says which were run and which only read.

pub mod claude;
pub mod standard;

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Copilot,
    Cursor,
    Gemini,
    Antigravity,
    Opencode,
}

pub struct Facts {
    pub title: &'static str,
    /// The folders of a project whose `skills` it loads. Skills are written to the first.
    pub project: &'static [&'static str],
    /// The same, in the home folder.
    pub personal: &'static [&'static str],
    /// What a repository has where the agent is in use.
    pub signs: &'static [&'static str],
    pub manual_only: Switch,
    pub arguments: Arguments,
    /// Whether it runs `!` and a backtick span.
    pub injects: bool,
    /// What makes it drop a skill.
    pub needs: &'static [Need],
}

/// How a skill is kept from the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    /// `disable-model-invocation: true`
    Key,
    /// `agents/openai.yaml` in the skill.
    PolicyFile,
    /// `permission.skill.<name>` in `opencode.json`.
    Permission,
    None,
}

/// What `$1` is. Where it is anything, `$ARGUMENTS` expands too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arguments {
    ZeroBased,
    OneBased,
    AsTyped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Name,
    /// `name: 123` is a number.
    NameAsText,
    AsciiName,
    Description,
    /// At most 1,024 UTF-16 units.
    ShortDescription,
    /// Valid YAML, with a hint that is text and switches that are `true` or `false`.
    StrictYaml,
    NoByteOrderMark,
    /// A link to the skill's folder will do, but not one to its page.
    RealPage,
}

/// The folder that most agents share.
const SHARED: &str = ".agents";

impl Agent {
    pub const ALL: [Self; 7] =
        [Self::Claude, Self::Codex, Self::Copilot, Self::Cursor, Self::Gemini, Self::Antigravity, Self::Opencode];

    /// As of Codex 0.177.4, Copilot CLI 1.0.102, Gemini CLI 0.72.0 and OpenCode 1.19.5.
    pub fn facts(self) -> &'static Facts {
        use Need::*;
        match self {
            Self::Claude => &Facts {
                title: "Claude Code",
                project: &[".claude"],
                personal: &[".claude"],
                signs: &[".claude", "CLAUDE.md"],
                manual_only: Switch::Key,
                arguments: Arguments::ZeroBased,
                injects: true,
                needs: &[],
            },
            Self::Codex => &Facts {
                title: "Codex",
                project: &[SHARED, ".codex"],
                personal: &[SHARED, ".codex"],
                signs: &[".codex"],
                manual_only: Switch::PolicyFile,
                arguments: Arguments::AsTyped,
                injects: false,
                needs: &[Description, NoByteOrderMark, RealPage],
            },
            Self::Copilot => &Facts {
                title: "Copilot",
                project: &[SHARED, ".github", ".claude"],
                personal: &[SHARED, ".copilot"],
                signs: &[
                    ".github/copilot-instructions.md",
                    ".github/prompts",
                    ".github/skills",
                    ".github/instructions",
                ],
                manual_only: Switch::Key,
                arguments: Arguments::ZeroBased,
                injects: false,
                needs: &[NameAsText, AsciiName, ShortDescription, StrictYaml],
            },
            Self::Cursor => &Facts {
                title: "Cursor",
                project: &[SHARED, ".cursor"],
                personal: &[SHARED, ".cursor"],
                signs: &[".cursor", ".cursorrules"],
                manual_only: Switch::Key,
                arguments: Arguments::AsTyped,
                injects: false,
                needs: &[],
            },
            Self::Gemini => &Facts {
                title: "Gemini CLI",
                project: &[SHARED, ".gemini"],
                personal: &[SHARED, ".gemini"],
                signs: &[".gemini", "GEMINI.md"],
                manual_only: Switch::None,
                arguments: Arguments::AsTyped,
                injects: false,
                needs: &[Name, Description],
            },
            Self::Antigravity => &Facts {
                title: "Antigravity",
                project: &[SHARED],
                personal: &[".gemini/config"],
                signs: &[".agent", ".agents/workflows"],
                manual_only: Switch::None,
                arguments: Arguments::AsTyped,
                injects: false,
                needs: &[],
            },
            Self::Opencode => &Facts {
                title: "OpenCode",
                project: &[SHARED, ".opencode", ".claude"],
                personal: &[SHARED, ".config/opencode", ".claude"],
                signs: &[".opencode", "opencode.json", "opencode.jsonc"],
                manual_only: Switch::Permission,
                arguments: Arguments::OneBased,
                injects: true,
                needs: &[Name, NameAsText],
            },
        }
    }

    /// What `--agent` calls it.
    pub fn flag(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Whether `agents` is the default, for which nothing need be made portable.
pub fn is_claude_alone(agents: &[Agent]) -> bool {
    agents.iter().all(|agent| *agent == Agent::Claude)
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.facts().title)
    }
}
