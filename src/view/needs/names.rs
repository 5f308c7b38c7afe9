//! The skills, subagents and MCP tools that a skill refers to by name.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::base::{limits, paths, text};
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::json;
use crate::view::manifest::MANIFEST;
use crate::view::subagents::subagents;
use crate::view::{Scope, ScopeKind, View, Workspace};

#[derive(Clone, Debug)]
pub struct NameNeed {
    pub span: Range<usize>,
    pub name: String,
    pub kind: NameKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    /// A slash command in the text, such as `/deploy`.
    SlashCommand,
    /// A quoted skill name, on a line that mentions the Skill tool.
    SkillCall,
    /// The subagent in the `agent:` field of a skill that has `context: fork`.
    ForkAgent,
    /// A subagent that the text refers to with `subagent_type: name`.
    Subagent,
    /// An MCP tool's name, such as `mcp__server__tool`.
    McpTool,
}

#[derive(Debug, PartialEq)]
pub enum NameResolution {
    /// The name is defined. The fields are the defining file and the kind of that file's scope.
    Found(PathBuf, ScopeKind),
    BuiltIn,
    /// The skill's own plugin defines the name, but the plugin's prefix is missing. The field is
    /// the correct, prefixed name.
    LacksPrefix(String),
    /// The name is not defined here. It may still be installed on the machine where the skill runs.
    Unknown,
}

const BUILT_IN_SUBAGENTS: [&str; 6] =
    ["general-purpose", "Explore", "Plan", "claude", "claude-code-guide", "statusline-setup"];

impl NameKind {
    /// The name of this kind in messages and in JSON output.
    pub fn name(self) -> &'static str {
        match self {
            Self::SlashCommand | Self::SkillCall => "skill",
            Self::ForkAgent | Self::Subagent => "subagent",
            Self::McpTool => "MCP tool",
        }
    }
}

pub(super) fn find(source: &str, frontmatter: &Frontmatter) -> Vec<NameNeed> {
    let mut needs = vec![];
    let is_fork = frontmatter.text("context").as_deref() == Some("fork");
    if let Some((field, name)) =
        frontmatter.field("agent").zip(frontmatter.text("agent")).filter(|_| is_fork)
    {
        needs.push(NameNeed { span: field.value_span.clone(), name, kind: NameKind::ForkAgent });
    }
    let is_name = |c: char| c.is_ascii_alphanumeric() || "-_:".contains(c);
    let mut add = |start: usize, kind| {
        let name = source[start..text::run_end(source, start, is_name)].trim_end_matches(':');
        if !name.is_empty() && needs.len() < limits::NEEDS {
            needs.push(NameNeed { span: text::span_of(source, name), name: name.to_owned(), kind });
        }
    };
    let offsets = |word: &'static str, from: usize| {
        memchr::memmem::find_iter(&source.as_bytes()[from..], word).map(move |at| from + at)
    };
    let body = frontmatter.body_start;

    for at in offsets("mcp__", 0).filter(|at| !source[..*at].ends_with(is_name)) {
        add(at, NameKind::McpTool);
    }
    for at in offsets("subagent_type", body) {
        let start = text::run_end(source, at + "subagent_type".len(), |c| "\"'`*:=： ".contains(c));
        if source[at..start].contains([':', '=', '：']) {
            add(start, NameKind::Subagent);
        }
    }
    for at in
        offsets("/", body).filter(|at| source[..*at].ends_with([' ', '\n', '`', '(']) || *at == 0)
    {
        if !source[text::run_end(source, at + 1, is_name)..].starts_with('/') {
            add(at + 1, NameKind::SlashCommand);
        }
    }
    let is_call = |at: &usize| {
        ["Skill tool", "Skill(", "Skill` tool", "Skill 工具"]
            .iter()
            .any(|call| source[*at..].starts_with(call))
    };
    let mut lines = Vec::from_iter(
        offsets("Skill", body).filter(is_call).take(200).map(|at| text::line_near(source, at)),
    );
    lines.dedup();
    for line in lines {
        for (offset, mark) in source[line.clone()].match_indices(['`', '"', '\'', '/', '(']) {
            let before = &source[..line.start + offset];
            let is_in_path = mark == "/" && before.ends_with(|c| is_name(c) || c == '.');
            // In "invoked through the Skill tool by `start`", `start` is the caller.
            if !is_in_path && !before.ends_with(" by ") {
                add(line.start + offset + 1, NameKind::SkillCall);
            }
        }
    }
    needs
}

/// Resolves the skill, subagent and MCP tool names that the skills of one scope refer to. Subagents
/// and MCP servers are read on first use and cached.
pub struct NameResolver<'a> {
    pub workspace: &'a Workspace<'a>,
    scope: &'a Scope,
    subagents: OnceLock<Vec<Definition>>,
    servers: OnceLock<Vec<Definition>>,
}

/// A subagent or an MCP server.
struct Definition {
    /// The full name that Claude Code accepts, including a plugin's prefix.
    name: String,
    /// The name without the plugin's prefix. Set only if the definition is in the same plugin as
    /// the skills being resolved.
    short_name: Option<String>,
    file: PathBuf,
    scope_kind: ScopeKind,
}

impl<'a> NameResolver<'a> {
    pub fn new(workspace: &'a Workspace<'a>, scope: &'a Scope) -> Self {
        Self { workspace, scope, subagents: OnceLock::new(), servers: OnceLock::new() }
    }

    /// Resolves `need`. Skill names are looked up in `view`, and are `Unknown` if there is no view.
    pub fn resolve(&self, need: &NameNeed, view: Option<&View>) -> NameResolution {
        let (definitions, name) = match need.kind {
            NameKind::SlashCommand | NameKind::SkillCall => {
                let entry =
                    view.and_then(|view| Some(&view.entries[self.skill(view, &need.name)?]));
                return entry.map_or(NameResolution::Unknown, |entry| {
                    NameResolution::Found(entry.path.clone(), entry.scope.kind)
                });
            }
            NameKind::ForkAgent | NameKind::Subagent
                if BUILT_IN_SUBAGENTS.contains(&&*need.name) =>
            {
                return NameResolution::BuiltIn;
            }
            NameKind::ForkAgent | NameKind::Subagent => (self.subagents(), &*need.name),
            NameKind::McpTool => (self.servers(), need.name.split("__").nth(1).unwrap_or_default()),
        };
        // Prefer the plugin's own subagent or MCP server over one of the same name in the current
        // project, because the plugin's users will not have that project.
        let own =
            definitions.iter().find(|definition| definition.short_name.as_deref() == Some(name));
        match (own, definitions.iter().find(|definition| definition.name == name)) {
            (Some(own), _) => NameResolution::LacksPrefix(need.name.replacen(name, &own.name, 1)),
            (None, Some(found)) => NameResolution::Found(found.file.clone(), found.scope_kind),
            (None, None) => NameResolution::Unknown,
        }
    }

    /// The index in `view` of the skill or command that `name` refers to in this scope.
    pub fn skill(&self, view: &View, name: &str) -> Option<usize> {
        view.names().winner(&self.scope.slash_name(name)).or_else(|| view.names().winner(name))
    }

    pub fn subagent_names(&self) -> impl Iterator<Item = &str> {
        self.subagents().iter().map(|definition| &*definition.name).chain(BUILT_IN_SUBAGENTS)
    }

    fn scopes(&self) -> Vec<Scope> {
        let project = self
            .workspace
            .project
            .as_ref()
            .filter(|_| self.scope.kind != ScopeKind::Project)
            .unwrap_or(self.scope);
        [vec![self.scope.clone()], self.workspace.scopes_from(&project.base)].concat()
    }

    fn define(&self, scope: &Scope, name: String, short_name: &str, file: &Path) -> Definition {
        let is_own_plugin =
            scope.kind == ScopeKind::Plugin && scope.namespace == self.scope.namespace;
        Definition {
            name,
            short_name: is_own_plugin.then(|| short_name.to_owned()),
            file: file.to_owned(),
            scope_kind: scope.kind,
        }
    }

    fn subagents(&self) -> &[Definition] {
        self.subagents.get_or_init(|| {
            let mut definitions = vec![];
            for scope in self.scopes() {
                let agents = subagents(self.workspace, &scope).into_iter();
                definitions.extend(agents.map(|agent| {
                    self.define(&scope, scope.slash_name(&agent.name), &agent.name, &agent.path)
                }));
            }
            definitions
        })
    }

    fn servers(&self) -> &[Definition] {
        self.servers.get_or_init(|| {
            let mut definitions = vec![];
            for scope in self.scopes() {
                for file in [".mcp.json", MANIFEST].map(|name| paths::join(&scope.base, name)) {
                    let Ok(content) = self.workspace.tree.text(&file, limits::PROMPT_BYTES) else {
                        continue;
                    };
                    let Ok(root) = json::parse(&content.text) else { continue };
                    // A plugin's `.mcp.json` may list its servers at the top level, without
                    // `mcpServers`.
                    let servers = json::object(&root, "mcpServers")
                        .or(file.ends_with(".mcp.json").then_some(&root));
                    for server in servers
                        .into_iter()
                        .flat_map(|servers| &servers.properties)
                        .map(|server| server.name.as_str())
                    {
                        let name = scope.namespace.as_ref().map_or(server.to_owned(), |plugin| {
                            format!("plugin_{plugin}_{server}")
                        });
                        definitions.push(self.define(&scope, name, server, &file));
                    }
                }
            }
            definitions
        })
    }
}
