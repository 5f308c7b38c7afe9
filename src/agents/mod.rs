//! The coding agents that load skills. Each agent is described by one data file in `agents/`, which
//! is embedded in the binary.

pub mod claude;
mod facts;
pub mod standard;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::LazyLock;

use clap::builder::PossibleValue;
use include_dir::{Dir, include_dir};

pub use self::facts::{
    Arguments, Facts, FolderSetting, Format, ManualSetting, Naming, Parser, Placeholder,
    Requirement,
};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/agents");

/// The facts about every agent, sorted by `rank`. Claude Code is first.
static FACTS: LazyLock<Vec<Facts>> = LazyLock::new(|| {
    let embedded = FILES
        .files()
        .map(|file| (file.path().to_owned(), file.contents_utf8().unwrap_or_default().to_owned()));
    let read = |(path, text): (std::path::PathBuf, String)| Facts {
        id: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        ..toml::from_str(&text)
            .unwrap_or_else(|error| panic!("`{}` is broken: {error}", path.display()))
    };
    let mut all = Vec::from_iter(embedded.chain(made_up_agent()).map(read));
    all.sort_by_key(|facts| (facts.rank.unwrap_or(u8::MAX), facts.id.clone()));
    all
});
static ALL: LazyLock<Vec<Agent>> = LazyLock::new(|| (0..FACTS.len()).map(Agent).collect());

/// Lets a test add an agent, by setting `SKILL_AGENT_FILE` to the path of an extra data file.
/// Release builds ignore the variable.
#[allow(clippy::disallowed_methods)]
fn made_up_agent() -> Option<(std::path::PathBuf, String)> {
    let path = std::env::var_os("SKILL_AGENT_FILE").filter(|_| cfg!(debug_assertions))?;
    Some((path.clone().into(), std::fs::read_to_string(path).ok()?))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Agent(usize);

impl Agent {
    pub const CLAUDE: Self = Self(0);
    /// Codex. Several other agents also load skills from `.agents/skills`, so this constant is also
    /// used to mean any agent that reads that folder.
    pub const CODEX: Self = Self(1);

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        ALL.iter().copied()
    }

    pub fn facts(self) -> &'static Facts {
        &FACTS[self.0]
    }

    /// Returns the name that this agent gives a skill. `folder` is the name of the skill's folder,
    /// and `declared` is the `name:` in its frontmatter.
    pub fn skill_name(self, folder: &str, declared: Option<&str>) -> String {
        match self.facts().naming {
            Naming::Declared | Naming::DeclaredAndFolder => declared.unwrap_or(folder).to_owned(),
            Naming::DeclaredWithoutColon => declared.unwrap_or(folder).replace(':', "-"),
            Naming::Folder => folder.to_owned(),
        }
    }

    /// Returns the value that selects this agent in the `--agent` flag.
    pub fn flag(self) -> String {
        self.facts().id.clone()
    }

    /// Whether this agent supports `key`, a frontmatter key that is specific to Claude Code.
    pub fn honours(self, key: &str) -> bool {
        self.facts().honours.iter().any(|honoured| honoured == key)
    }
}

/// Whether `name` is the configuration folder of some agent, such as `.claude` or `.cursor`.
/// `.github` is excluded, because most of its files have nothing to do with agents.
pub fn is_agent_folder(name: &str) -> bool {
    static FOLDERS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
        let of_formats =
            FACTS.iter().flat_map(|facts| &facts.formats).flat_map(|format| &format.project);
        let of_formats = of_formats.filter_map(|path| Some(path.split_once('/')?.0));
        let of_skills = FACTS.iter().flat_map(|facts| &facts.project).map(String::as_str);
        of_skills.chain(of_formats).filter(|folder| *folder != ".github").collect()
    });
    name.starts_with('.') && FOLDERS.contains(name)
}

/// Whether `agents` contains no agent but Claude Code. In that case, skills need not be adapted for
/// other agents.
pub fn is_claude_alone(agents: &[Agent]) -> bool {
    agents.iter().all(|agent| *agent == Agent::CLAUDE)
}

impl clap::ValueEnum for Agent {
    fn value_variants<'a>() -> &'a [Self] {
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let Facts { id, aliases, .. } = self.facts();
        Some(PossibleValue::new(id.as_str()).aliases(aliases.iter().map(String::as_str)))
    }
}

impl serde::Serialize for Agent {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.facts().id)
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.facts().title)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_constants_match_the_ranks_and_every_agent_has_folders() {
        assert_eq!([Agent::CLAUDE.flag(), Agent::CODEX.flag()], ["claude", "codex"]);
        assert!(
            Agent::all().all(
                |agent| !agent.facts().project.is_empty() && !agent.facts().personal.is_empty()
            )
        );
    }
}
