//! Facts about each agent that loads skills. The book's table of agents says which were run and which only read.

pub mod standard;

use std::fmt;

use serde::Serialize;

/// Registers each agent with the file that holds its `FACTS`.
macro_rules! agents {
    ($($agent:ident in $file:ident,)*) => {
        $(pub mod $file;)*

        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, clap::ValueEnum)]
        #[serde(rename_all = "lowercase")]
        pub enum Agent { $($agent,)* }

        impl Agent {
            pub const ALL: [Self; [$(Agent::$agent),*].len()] = [$(Self::$agent),*];

            pub fn facts(self) -> &'static Facts {
                match self { $(Self::$agent => &$file::FACTS,)* }
            }
        }
    };
}

agents! {
    Claude in claude,
    Codex in codex,
    Copilot in copilot,
    Cursor in cursor,
    Gemini in gemini,
    Antigravity in antigravity,
    Opencode in opencode,
}

pub struct Facts {
    pub title: &'static str,
    /// The folders of a project whose `skills` it loads. Skills are written to the first.
    pub project: &'static [&'static str],
    /// The same, in the home folder.
    pub personal: &'static [&'static str],
    /// Whether it loads a SKILL.md at any depth below a folder of skills.
    pub loads_nested: bool,
    /// What a repository has where the agent is in use.
    pub signs: &'static [&'static str],
    pub naming: Naming,
    pub manual_only: Switch,
    pub arguments: Arguments,
    /// Whether it runs `!` and a backtick span.
    pub injects: bool,
    /// What makes it drop a skill.
    pub needs: &'static [Need],
}

/// What a skill is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// Its `name:`, or else its folder's name.
    Declared,
    /// The same, with `-` for each `:`.
    DeclaredWithoutColon,
    Folder,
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

/// Folders in the home folder that a variable moves: the folder, the variable, and the folder's path below its value.
pub const MOVABLE_FOLDERS: [(&str, &str, &str); 2] =
    [(".codex", "CODEX_HOME", ""), (".config/opencode", "XDG_CONFIG_HOME", "opencode")];

/// Folders in which `skill` is read as well as `skills`.
pub const FOLDERS_WITH_SINGULAR: [&str; 2] = [".opencode", ".config/opencode"];

/// The folder that most agents share.
const SHARED: &str = ".agents";

impl Agent {
    /// What it calls the skill in the folder `folder`, whose `name:` is `declared`.
    pub fn skill_name(self, folder: &str, declared: Option<&str>) -> String {
        match self.facts().naming {
            Naming::Declared => declared.unwrap_or(folder).to_owned(),
            Naming::DeclaredWithoutColon => declared.unwrap_or(folder).replace(':', "-"),
            Naming::Folder => folder.to_owned(),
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
