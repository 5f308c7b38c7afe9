//! What a file in `agents/` says about an agent. The book's tables of agents and formats are made from those files.

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    /// What `--agent` calls it: the name of its file.
    #[serde(skip)]
    pub id: String,
    /// Other names that `--agent` takes.
    #[serde(default)]
    pub aliases: Vec<String>,
    pub title: String,
    /// Its place in lists. Agents without one follow, by name.
    pub rank: Option<u8>,
    /// How these facts are known.
    pub evidence: String,
    /// The folders of a project whose `skills` it loads. Skills are written to the first.
    pub project: Vec<String>,
    /// The same, in the home folder.
    pub personal: Vec<String>,
    pub movable: Option<MovableFolder>,
    /// Those of its folders in which it reads `skill` as well as `skills`.
    #[serde(default)]
    pub with_singular: Vec<String>,
    /// Whether it loads a SKILL.md at any depth below a folder of skills.
    #[serde(default)]
    pub loads_nested: bool,
    /// If not, sharing gives it a copy.
    #[serde(default = "yes")]
    pub follows_symlinks: bool,
    /// What a repository has where the agent is in use.
    pub signs: Vec<String>,
    #[serde(default)]
    pub naming: Naming,
    #[serde(default)]
    pub manual_only: ManualSetting,
    /// For [`ManualSetting::Permission`].
    pub settings: Option<SettingsFile>,
    #[serde(default)]
    pub arguments: Arguments,
    /// Whether it runs `!` and a backtick span.
    #[serde(default)]
    pub injects: bool,
    /// Those of Claude Code's own frontmatter keys that it acts on.
    #[serde(default)]
    pub honours: Vec<String>,
    /// It drops a skill that lacks one of these.
    #[serde(default)]
    pub needs: Vec<Requirement>,
    /// The older formats that `migrate --from` reads.
    #[serde(default)]
    pub formats: Vec<Format>,
}

fn yes() -> bool {
    true
}

/// A folder in the home folder that an environment variable moves.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MovableFolder {
    pub folder: String,
    pub variable: String,
    /// The folder's path below the variable's value.
    pub below: String,
}

/// `STEM.json` or `STEM.jsonc`, in the project or in its folder `.STEM`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SettingsFile {
    pub stem: String,
    /// The folder of the personal one, in the home folder.
    pub personal: String,
}

/// What an agent calls a skill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Naming {
    /// Its `name:`, or else its folder's name.
    #[default]
    Declared,
    /// The same, with `-` for each `:`.
    DeclaredWithoutColon,
    /// The same, but the agent's editor needs a standard name that equals the folder's.
    DeclaredAndFolder,
    Folder,
}

/// The setting that keeps an agent's model from starting a skill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ManualSetting {
    /// `disable-model-invocation: true`
    Key,
    /// `triggers: [user]`
    Triggers,
    /// `agents/openai.yaml` in the skill.
    PolicyFile,
    /// `permission.skill.<name>` in the agent's settings file.
    Permission,
    #[default]
    None,
}

/// What `$1` is in a skill. Where it is an argument, `$ARGUMENTS` expands too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Arguments {
    ZeroBased,
    OneBased,
    #[default]
    AsTyped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Requirement {
    Name,
    /// `name: 123` is a number.
    NameAsText,
    AsciiName,
    Description,
    /// At most 1,024 UTF-16 units.
    ShortDescription,
    StrictYaml,
    /// A hint that is text, and settings that are `true` or `false`.
    PlainValues,
    NoByteOrderMark,
    /// A symlink to the skill's folder will do, but not one to its SKILL.md.
    RealFile,
}

/// One kind of an agent's older files: its commands, prompts, rules or workflows.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Format {
    /// Where its files are in a project: folders, or single files.
    #[serde(default)]
    pub project: Vec<String>,
    /// The same, in the home folder.
    #[serde(default)]
    pub personal: Vec<String>,
    pub setting: Option<FolderSetting>,
    #[serde(default)]
    pub ending: String,
    /// Whether the agent looks into subfolders.
    #[serde(default)]
    pub nests: bool,
    #[serde(default)]
    pub parser: Parser,
    /// What the agent expands. All else is text.
    #[serde(default)]
    pub placeholders: Vec<Placeholder>,
    /// The highest `$N` takes all the arguments from there on.
    #[serde(default)]
    pub last_takes_rest: bool,
    /// The frontmatter key that runs it in a subagent.
    pub fork_key: Option<String>,
    /// Where `agent:` chooses who runs it, the values that may use every tool.
    pub unrestricted_agents: Option<Vec<String>>,
    /// For the book: what a parser of its own carries over.
    pub carries: Option<String>,
    pub evidence: String,
}

/// A key in JSON settings whose value adds folders of a format, as `{"docs/prompts": true}`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FolderSetting {
    pub key: String,
    pub project: Vec<String>,
    pub personal: Vec<String>,
}

/// The code that reads a format. Each is a file of `ops/migrate/formats`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Parser {
    /// Frontmatter, and a body with the format's placeholders.
    #[default]
    Markdown,
    /// The same, with the body under the key `prompt`.
    Toml,
    /// A file that is loaded in every conversation, and so stays.
    AlwaysOn,
    Codex,
    Copilot,
    CursorRule,
    KiroSteering,
}

/// Each is spelt in the data as an example of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
pub enum Placeholder {
    #[serde(rename = "$ARGUMENTS")]
    Arguments,
    #[serde(rename = "$@")]
    DollarAt,
    #[serde(rename = "{{args}}")]
    BracedArguments,
    /// `$1` is the first argument.
    #[serde(rename = "$1")]
    Position,
    /// The shell's forms, such as `${@:2}` too.
    #[serde(rename = "${1:-default}")]
    ShellExpansion,
    #[serde(rename = "!`command`")]
    Injection,
    #[serde(rename = "!{command}")]
    BracedInjection,
    #[serde(rename = "@file")]
    Mention,
    #[serde(rename = "@{file}")]
    BracedMention,
    /// It lets the next step run without a prompt.
    #[serde(rename = "// turbo")]
    Turbo,
}
