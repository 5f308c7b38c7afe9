//! The schema of the TOML files in `agents/`, each of which describes one coding agent. The book's
//! tables of agents and formats are generated from the same files.

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    /// The agent's name for the `--agent` flag. It is the data file's name without `.toml`.
    #[serde(skip)]
    pub id: String,
    /// Other names for this agent that the `--agent` flag accepts.
    #[serde(default)]
    pub aliases: Vec<String>,
    pub title: String,
    /// The agent's position in lists of agents. Agents with no rank come last, sorted by `id`.
    pub rank: Option<u8>,
    /// Where the facts about this agent come from, such as its documentation or a test of the
    /// agent.
    pub evidence: String,
    /// The project folders, such as `.claude`, from whose `skills` subfolder the agent loads
    /// skills. We write new skills to the first folder.
    pub project: Vec<String>,
    /// The folders from whose `skills` subfolder the agent loads the user's personal skills. The
    /// paths are relative to the home folder.
    pub personal: Vec<String>,
    pub movable: Option<MovableFolder>,
    /// The agent's configuration folders from which it loads skills in a subfolder named `skill`
    /// (singular), in addition to the usual `skills`.
    #[serde(default)]
    pub with_singular: Vec<String>,
    /// Whether the agent also loads nested skills, such as `skills/a/b/SKILL.md`.
    #[serde(default)]
    pub loads_nested: bool,
    /// Whether the agent loads a symlinked skill. If not, `skill share` gives the agent a copy.
    #[serde(default = "yes")]
    pub follows_symlinks: bool,
    /// Files and folders whose presence shows that a repository uses this agent.
    pub signs: Vec<String>,
    #[serde(default)]
    pub naming: Naming,
    #[serde(default)]
    pub manual_only: ManualSetting,
    /// The agent's settings file. It is needed only for an agent that uses this file to record
    /// which skills the model may not invoke ([`ManualSetting::Permission`]).
    pub settings: Option<SettingsFile>,
    #[serde(default)]
    pub arguments: Arguments,
    /// Whether the agent runs injections: shell commands in a skill, written as ``!`command` ``.
    #[serde(default)]
    pub injects: bool,
    /// The frontmatter keys specific to Claude Code that this agent also supports.
    #[serde(default)]
    pub honours: Vec<String>,
    /// The requirements that a skill must meet, or else the agent does not load the skill.
    #[serde(default)]
    pub needs: Vec<Requirement>,
    /// The agent's older file formats, which `skill migrate --from` can convert into skills.
    #[serde(default)]
    pub formats: Vec<Format>,
}

fn yes() -> bool {
    true
}

/// An agent's folder in the home folder, which the user can relocate with an environment variable.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MovableFolder {
    pub folder: String,
    pub variable: String,
    /// The folder's path relative to the value of the environment variable. When the variable is
    /// set, the folder is at `$variable/below`.
    pub below: String,
}

/// The location of an agent's settings file. The file is named `<stem>.json` or `<stem>.jsonc`, and
/// is in the project's root or in the project's `.<stem>` folder.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SettingsFile {
    pub stem: String,
    /// The folder that contains the user's personal settings file, relative to the home folder.
    pub personal: String,
}

/// How an agent decides the name of a skill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Naming {
    /// The agent uses `name:` from the frontmatter, or the folder's name if there is no `name:`.
    #[default]
    Declared,
    /// Like `Declared`, but the agent replaces each `:` in the name with `-`.
    DeclaredWithoutColon,
    /// Like `Declared`, but the agent's IDE also requires that `name:` follows the Agent Skills
    /// standard and equals the folder's name.
    DeclaredAndFolder,
    Folder,
}

/// How an agent marks a skill as manual-only, so that the user can invoke it but the model cannot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ManualSetting {
    /// The frontmatter has `disable-model-invocation: true`.
    Key,
    /// The frontmatter has `triggers: [user]`.
    Triggers,
    /// A setting in the skill's own `agents/openai.yaml` file stops the model from invoking the
    /// skill.
    PolicyFile,
    /// The agent's settings file has a `permission.skill.<name>` entry that restricts the skill.
    Permission,
    #[default]
    None,
}

/// How an agent expands `$1` in a skill: as the second argument (`ZeroBased`), as the first
/// (`OneBased`), or not at all (`AsTyped`). An agent that expands `$1` also expands `$ARGUMENTS`.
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
    /// `name:` must be a YAML string. For example, `name: 123` fails because it is a number.
    NameAsText,
    AsciiName,
    Description,
    /// The description must be at most 1,024 UTF-16 code units long.
    ShortDescription,
    StrictYaml,
    /// `argument-hint` must be a string, and boolean keys must be exactly `true` or `false`.
    PlainValues,
    NoByteOrderMark,
    /// SKILL.md must not be a symlink. The skill's folder may be a symlink.
    RealFile,
}

/// One of an agent's older file formats, such as its commands, prompts, rules or workflows.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Format {
    /// The folders or single files in a project where the agent looks for this format.
    #[serde(default)]
    pub project: Vec<String>,
    /// The folders or single files where the agent looks for the user's personal files of this
    /// format. The paths are relative to the home folder.
    #[serde(default)]
    pub personal: Vec<String>,
    pub setting: Option<FolderSetting>,
    #[serde(default)]
    pub ending: String,
    /// Whether the agent also reads files of this format from subfolders.
    #[serde(default)]
    pub nests: bool,
    #[serde(default)]
    pub parser: Parser,
    /// The placeholders that the agent expands in this format. Anything else is literal text.
    #[serde(default)]
    pub placeholders: Vec<Placeholder>,
    /// Whether the highest-numbered placeholder in a file receives all the remaining arguments. If
    /// so, a file with `$1` and `$2` that is invoked with `a b c` gets `b c` for `$2`.
    #[serde(default)]
    pub last_takes_rest: bool,
    /// The frontmatter key that makes the agent run the prompt in a subagent.
    pub fork_key: Option<String>,
    /// In some formats, the frontmatter key `agent:` selects a mode that may limit which tools the
    /// prompt can use. These are the values of `agent:` that allow every tool.
    pub unrestricted_agents: Option<Vec<String>>,
    /// A sentence for the user guide that says which parts of such a file are kept when the file is
    /// converted to a skill. Only formats with their own [`Parser`] need it.
    pub carries: Option<String>,
    pub evidence: String,
}

/// A key in the agent's JSON settings that lists extra folders for a format. The key's value looks
/// like `{"docs/prompts": true}`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FolderSetting {
    pub key: String,
    pub project: Vec<String>,
    pub personal: Vec<String>,
}

/// Selects the parser that reads a format. The parsers are in `src/ops/migrate/formats`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Parser {
    /// A Markdown file with frontmatter, whose body may contain the format's placeholders.
    #[default]
    Markdown,
    /// A TOML file, in which the key `prompt` contains the body.
    Toml,
    /// A file that the agent loads in every conversation. Such a file is not converted to a skill.
    AlwaysOn,
    Codex,
    Copilot,
    CursorRule,
    KiroSteering,
}

/// A kind of placeholder in an agent's prompt files. The data files identify each kind by an
/// example of its syntax, such as `$ARGUMENTS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
pub enum Placeholder {
    #[serde(rename = "$ARGUMENTS")]
    Arguments,
    #[serde(rename = "$@")]
    DollarAt,
    #[serde(rename = "{{args}}")]
    BracedArguments,
    /// A numbered argument, where `$1` is the first.
    #[serde(rename = "$1")]
    Position,
    /// Shell-style parameter expansion, such as `${1:-default}` or `${@:2}`.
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
    /// The comment `// turbo` in a workflow, which lets the agent run the step below the comment
    /// without asking the user for permission.
    #[serde(rename = "// turbo")]
    Turbo,
}
