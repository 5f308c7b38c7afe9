//! Replaces an old slash name with the new name wherever text uses the command or skill.
//!
//! The same text can also be a path or a web route, so the words around each match decide what
//! happens. For example, when `deploy` is renamed to `ship`:
//!
//! ```text
//! Run /deploy first     a use of the skill: becomes /ship
//! POST /deploy          ambiguous: left unchanged, with a warning
//! src/deploy/main.rs    unrelated: left unchanged
//! ```

use std::ops::Range;
use std::path::Path;

use aho_corasick::AhoCorasick;

use super::Relocation;
use super::document::Role;
use super::parts::{Pattern, pattern};
use crate::base::diagnostic::Diagnostic;
use crate::base::{paths, text};
use crate::syntax::code::{Code, Fence};
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::quote;
use crate::syntax::splice::Splices;
use crate::syntax::yaml::Value;
use crate::view::needs::{NameKind, NameNeed, Needs};
use crate::view::{ScopeKind, View, permissions, switches};

pub struct Uses<'a> {
    view: &'a View<'a>,
    relocations: &'a [Relocation],
    /// The (relocation index, old name, new name) for each pattern in `finder`, in the same order.
    renames: Vec<(usize, &'a str, &'a str)>,
    finder: Option<AhoCorasick>,
}

enum Verdict {
    Use,
    Ambiguous,
    Unrelated,
}

/// The kind of text that a `/name` appears in. Each variant also records whether the context
/// suggests a slash command.
#[derive(Clone, Copy)]
enum Medium {
    Prose { is_about_commands: bool },
    Example { is_prompt: bool },
    Program { is_prompt: bool },
}

/// The code block languages that people use to show what to type to an agent.
const PROMPT_FENCES: [&str; 9] =
    ["", "text", "txt", "bash", "sh", "shell", "console", "markdown", "md"];
/// Words that mark the following `/name` as a file path or web route, as in "GET /deploy" or "cd
/// /deploy".
const WORDS_BEFORE_PATH: &str = "get post put patch delete head cd ls cat rm mkdir cp mv chmod chown curl mount workdir \
                           volume location route routes endpoint endpoints path url directory folder dir page in at under inside into scrape scrapes";
/// Words that mark the preceding `/name` as a file path or web route, as in "the /deploy endpoint".
const WORDS_AFTER_PATH: &str =
    "route routes endpoint endpoints path url directory folder dir page api";

impl<'a> Uses<'a> {
    pub fn new(view: &'a View<'a>, relocations: &'a [Relocation]) -> Self {
        let all = relocations.iter().enumerate();
        let renames: Vec<_> = all
            .flat_map(|(index, relocation)| {
                relocation.renames.iter().map(move |(old, new)| (index, &**old, &**new))
            })
            .collect();
        let finder = (!renames.is_empty())
            .then(|| AhoCorasick::new(renames.iter().map(|(_, old, _)| old)).ok())
            .flatten();
        Self { view, relocations, renames, finder }
    }

    pub fn could_be_in(&self, source: &str) -> bool {
        self.finder.as_ref().is_some_and(|finder| finder.is_match(source))
            || source.contains("Skill(")
            || source.contains("skillOverrides")
            || source.contains("\"permissions\"")
            || source.contains("UserPromptExpansion")
    }

    /// Renames each clear use of an old name in `source`, and returns the number of edits. A match
    /// that may not mean the command is left unchanged and gets a warning in `notes`.
    pub fn rename(
        &self,
        source: &str,
        path: &Path,
        role: Role,
        active: &[bool],
        splices: &mut Splices,
        notes: &mut Vec<Diagnostic>,
    ) -> usize {
        let mut renamed = self.update_hook_matchers(source, active, splices);
        let Some(finder) = &self.finder else { return renamed };
        let frontmatter = Frontmatter::parse(source);
        let skills_list =
            frontmatter.field("skills").map(|field| field.value_span.clone()).unwrap_or_default();
        let code = if role == Role::Markdown { Code::find(source, 0) } else { Code::default() };
        let is_written_for_agent = self.is_written_for_agent(path);
        let calls = quoted_skill_calls(source, role, &frontmatter);
        // In Codex, a prompt invokes a skill as `$name` instead of `/name`.
        let is_codex_prompt = path.ends_with(switches::POLICY);
        for found in finder.find_overlapping_iter(source) {
            let (relocation, old, new) = self.renames[found.pattern().as_usize()];
            if !active[relocation] || !self.is_visible_from(relocation, old, path) {
                continue;
            }
            let (before, after) = surroundings(source, found.range());
            let is_item = |edge: Option<char>| edge.is_none_or(|c| " \t[],\"'".contains(c));
            let verdict = if skills_list.contains(&found.start()) {
                let is_whole = is_item(before.chars().next_back()) && is_item(after.chars().next());
                if is_whole { Verdict::Use } else { Verdict::Unrelated }
            } else if continues_name(before, after) {
                Verdict::Unrelated
            } else if is_skill_call(before, role)
                || calls.contains(&found.range())
                || is_codex_prompt && before.ends_with('$')
            {
                Verdict::Use
            } else {
                let fence = code.fence_at(found.start());
                let medium = match (role, fence) {
                    (_, Some(Fence { language, .. })) => {
                        Medium::Example { is_prompt: PROMPT_FENCES.contains(language) }
                    }
                    (Role::Markdown | Role::Prose, None) => Medium::Prose {
                        is_about_commands: is_written_for_agent
                            || is_about_commands(source, found.range()),
                    },
                    _ => Medium::Program {
                        is_prompt: is_workflow_prompt(source, path, found.start()),
                    },
                };
                self.slash_verdict(source, path, found.range(), relocation, medium)
            };
            match verdict {
                Verdict::Use => renamed += usize::from(splices.replace(found.range(), new)),
                Verdict::Ambiguous if notes.len() < 100 => notes.push(
                    Diagnostic::warning(format!(
                        "left `/{old}` unchanged here, because it may not refer to the renamed command or skill"
                    ))
                    .code("ambiguous-use")
                    .at(path, source, found.start() - 1..found.end())
                    .help(format!(
                        "if `/{old}` here does mean the renamed command or skill, change it to \
                         `/{new}`")),
                ),
                _ => {}
            }
        }
        renamed
    }

    /// Decides whether the old name at `span` is used as the slash name of the relocated command.
    fn slash_verdict(
        &self,
        source: &str,
        path: &Path,
        span: Range<usize>,
        relocation: usize,
        medium: Medium,
    ) -> Verdict {
        let (before, after) = surroundings(source, span.clone());
        // When a migration renames a command, the reason is usually that another command or skill
        // has the same name. A generic example such as "e.g. /deploy" may mean that other one, so
        // do not rewrite the example.
        let is_generic = self.relocations[relocation].changes_kind
            && is_generic_example(source, path, span.start);
        match slash_use(before, &source[span], after, medium) {
            Verdict::Use if is_generic => Verdict::Ambiguous,
            verdict => verdict,
        }
    }

    /// Whether the file is written for an agent, like a SKILL.md or CLAUDE.md. In such a file,
    /// `/name` is assumed to be a slash command unless the nearby words suggest a path.
    fn is_written_for_agent(&self, path: &Path) -> bool {
        let inner = self.view.workspace.inner_path(path);
        let is_agents = |part: &str| {
            crate::agents::is_agent_folder(part) || ["commands", "skills", "agents"].contains(&part)
        };
        inner.to_string_lossy().split(['/', '\\']).any(is_agents)
            || ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "SKILL.md"]
                .contains(&paths::file_name(path))
    }

    /// Whether `/name` in the file at `path` refers to the relocated command. In a repository with
    /// several projects, the name may instead refer to a command in a project that is closer to the
    /// file.
    fn is_visible_from(&self, relocation: usize, name: &str, path: &Path) -> bool {
        let own = &self.relocations[relocation].scope;
        let has_own = |entry: &crate::view::Entry| {
            entry.scope.kind == ScopeKind::Project
                && entry.name == name
                && path.starts_with(&entry.scope.base)
                && !own.base.starts_with(&entry.scope.base)
        };
        let is_outside = !path.starts_with(&own.base)
            && self.view.entries.iter().any(|entry| {
                entry.name == name && entry.scope != *own && entry.scope.kind == ScopeKind::Project
            });
        own.kind != ScopeKind::Project || !is_outside && !self.view.entries.iter().any(has_own)
    }

    /// Updates the matchers of `UserPromptExpansion` hooks in a file's frontmatter. Like hooks in
    /// settings, these hooks match on the skill's folder name. Returns the number of edits.
    fn update_hook_matchers(&self, source: &str, active: &[bool], splices: &mut Splices) -> usize {
        if !source.contains("UserPromptExpansion") {
            return 0;
        }
        let frontmatter = Frontmatter::parse(source);
        let Some(field) = frontmatter.field("hooks") else { return 0 };
        let Some(Value::List(groups)) = field.value.get("UserPromptExpansion") else { return 0 };
        let mut renamed = 0;
        for typed in groups.iter().filter_map(|group| group.get("matcher")?.as_text()) {
            let mut matcher = typed.to_owned();
            for (relocation, _) in
                self.relocations.iter().zip(active).filter(|(_, is_active)| **is_active)
            {
                let (old, new) = (&relocation.before.name, &relocation.after.name);
                if permissions::hook_matches(&matcher, old) == Some(true)
                    && permissions::hook_matches(&matcher, new) == Some(false)
                {
                    matcher = permissions::hook_matcher_with(
                        &matcher,
                        old,
                        new,
                        !relocation.renames.is_empty(),
                    );
                }
            }
            for (offset, line) in
                text::lines(&source[field.value_span.clone()]).filter(|_| matcher != typed)
            {
                if let Some((lead, value)) = line.split_once("matcher:")
                    && value.trim().trim_matches(['"', '\'']) == typed
                {
                    let start = field.value_span.start + offset + lead.len() + "matcher:".len();
                    renamed += usize::from(splices.replace(
                        start..start + value.len(),
                        format!(" {}", quote::yaml(&matcher)),
                    ));
                }
            }
        }
        renamed
    }
}

/// Returns the byte range of each quoted skill name in a sentence such as "use the Skill tool with
/// `deploy`".
fn quoted_skill_calls(source: &str, role: Role, frontmatter: &Frontmatter) -> Vec<Range<usize>> {
    let has_calls = role == Role::Markdown && source.contains("Skill") && source.contains(" tool")
        || source.contains("Skill 工具");
    let names = if has_calls { Needs::names_in(source, frontmatter) } else { vec![] };
    let is_quoted_call = |need: &NameNeed| {
        need.kind == NameKind::SkillCall && source[..need.span.start].ends_with(['`', '"', '\''])
    };
    names.into_iter().filter(is_quoted_call).map(|need| need.span).collect()
}

/// Whether the name at `offset` is only a generic example, as in "a command such as /deploy".
fn is_generic_example(source: &str, path: &Path, offset: usize) -> bool {
    static WORDS: Pattern = pattern!(
        r"(?i-u:\be\.g\.|for (?:example|instance)|such as|\blike\b|\bexamples?:|\byour own\b)|例如|比如"
    );
    static TOPIC: Pattern = pattern!(
        r"(?i-u:(?:creat|writ|add|nam|defin)\w*\s[ -~]*\b(?:command|skill)s?\b|\bnaming\b|\btemplates?\b)"
    );
    let above = &source[text::floor_boundary(source, offset.saturating_sub(4000))..offset];
    let heading = above
        .rsplit_once("\n#")
        .and_then(|(_, section)| section.lines().next())
        .unwrap_or_default();
    let is_in_samples = path
        .iter()
        .rev()
        .take(4)
        .any(|part| ["examples", "templates"].iter().any(|folder| part == *folder));
    WORDS.is_match(surroundings(source, offset..offset).0)
        || TOPIC.is_match(heading)
        || is_in_samples
}

/// Returns the text of the line before and after `span`, up to 200 bytes each way.
fn surroundings(source: &str, span: Range<usize>) -> (&str, &str) {
    let before = &source[text::floor_boundary(source, span.start.saturating_sub(200))..span.start];
    let after = &source[span.end..text::floor_boundary(source, span.end + 200)];
    (before.rsplit('\n').next().unwrap_or_default(), after.lines().next().unwrap_or_default())
}

/// Whether the matched name is just the start of something longer, such as `/deploy-all`,
/// `/deploy.md` or `/deploy/run`.
fn continues_name(before: &str, after: &str) -> bool {
    let after = if before.ends_with("_/") { after.trim_start_matches('_') } else { after };
    let joined = after
        .strip_prefix(['.', '?'])
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphanumeric()))
        || after.strip_prefix(':').is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    joined
        || after.starts_with(|c: char| {
            c.is_ascii_alphanumeric() || "_-/".contains(c) || c.is_lowercase()
        })
}

/// Whether the text `before` a name starts a call to the Skill tool: `Skill("`, `Skill(skill: "`,
/// or `skill: "` in Markdown. `Skill(name)` without quotes is a permission rule and not a call.
fn is_skill_call(before: &str, role: Role) -> bool {
    // In JSON settings, `"Skill(skill:name)"` is a permission rule. Leave it to the code that
    // updates permission rules, which keeps the old rule if another command still has that name.
    if before.trim_end_matches([' ', '/']).ends_with("\"Skill(skill:") {
        return false;
    }
    let unquoted = before.trim_end_matches('/').trim_end_matches(['"', '\'', '\\']);
    let is_quoted = unquoted.len() < before.trim_end_matches('/').len();
    let key = unquoted
        .trim_end()
        .strip_suffix([':', '='])
        .map(|key| key.trim_end().trim_end_matches(['"', '\'']));
    let lead = key
        .and_then(|key| key.strip_suffix("skill"))
        .filter(|lead| !lead.ends_with(|c: char| c.is_alphanumeric() || c == '_'));
    is_quoted && unquoted.ends_with("Skill(")
        || lead.is_some_and(|lead| lead.contains("Skill") || is_quoted && role == Role::Markdown)
}

/// Whether `offset` is at the start of the value of a `prompt:` key in a YAML file, such as a CI
/// workflow.
fn is_workflow_prompt(source: &str, path: &Path, offset: usize) -> bool {
    let before = &source[text::floor_boundary(source, offset.saturating_sub(200))..offset];
    let key = before.trim_end_matches(|c: char| c.is_whitespace() || "/\"'|>-".contains(c));
    path.extension().is_some_and(|ending| ending == "yml" || ending == "yaml")
        && key.ends_with("prompt:")
}

/// Whether the prose around `span` suggests that the name is a slash command and not a web route.
/// Words such as "run" or "command" are the evidence.
fn is_about_commands(source: &str, span: Range<usize>) -> bool {
    static VERB: Pattern = pattern!(
        r"\b(?:(?:[rR]e-?)?[rR]un(?:s|ning)?|[uU]s(?:e|es|ing|age)|[tT]yp(?:e|es|ing)|[iI]nvok\w+|[eE]xecut\w+|[tT]ry)\b"
        r"\W*(?:the\W+)?(?:/[\w:-]+\W+(?:(?:or|and|then)\W+)*)*$|(?:运行|執行|执行|使用|输入|輸入|调用|用)\W*$"
    );
    static NOUN: Pattern =
        pattern!(r"\b(?:[cC]ommands?|[sS]kills?|[sS]lash|Claude)\b|命令|指令|技能|コマンド");
    static ARGUMENTS: Pattern = pattern!(r#"^ (?:[<\["]|--|\$ARG)"#);
    let (before, after) = surroundings(source, span.clone());
    let is_item = !before.contains(char::is_alphabetic) || before.trim_start().starts_with('|');
    let is_in_list_of_commands = || {
        let above =
            &source[text::floor_boundary(source, span.start.saturating_sub(4000))..span.start];
        let section = above.rfind("\n#").map_or(above, |heading| &above[heading..]);
        NOUN.is_match(section)
    };
    VERB.is_match(before)
        || NOUN.is_match(before)
        || NOUN.is_match(after)
        || ARGUMENTS.is_match(after)
        || is_item && is_in_list_of_commands()
}

fn slash_use(before: &str, name: &str, after: &str, medium: Medium) -> Verdict {
    let Some(before) = before.strip_suffix('/') else { return Verdict::Unrelated };
    // A `*` before the slash usually means a glob, and `~` means the home folder. If the same
    // character also follows the name, it is Markdown emphasis, as in `**/deploy**`.
    let lead = before.trim_end_matches(|c| "*_~".contains(c) && after.contains(c));
    let unquoted = before.trim_end_matches(['"', '\'']);
    let is_link_target = before.ends_with("](")
        || before.ends_with("]: ")
        || ["href=", "src=", "to="].iter().any(|attribute| unquoted.ends_with(attribute));
    if is_link_target
        || lead.ends_with(|c: char| c.is_ascii_alphanumeric() || "/\\._-~})]<%*".contains(c))
    {
        return Verdict::Unrelated;
    }
    let is_in = |words: &str, word: Option<&str>| {
        word.is_some_and(|word| words.split(' ').any(|known| known.eq_ignore_ascii_case(word)))
    };
    let is_gap = |c: char| !c.is_alphanumeric();
    let last_word = lead.trim_end_matches([' ', '`', '"', '\'', ':']).rsplit(is_gap).next();
    let next_word = after.trim_start_matches([' ', '`', '"', '\'', '|']).split(is_gap).next();
    // Chinese has no spaces between words, so a name followed by more letters could also be the
    // start of a longer name.
    let runs_on = !name.is_ascii() && after.starts_with(char::is_alphanumeric)
        || before.ends_with(char::is_alphanumeric)
            && before.trim_end_matches(char::is_alphanumeric).ends_with('/');
    let mut words = unquoted.split_whitespace().rev();
    let is_claudes_prompt = match words.next() {
        Some("-p" | "--print") => words.any(|word| word.trim_start_matches(is_gap) == "claude"),
        word => word.is_some_and(|word| word.trim_start_matches(is_gap) == "claude"),
    };
    let is_certain = match medium {
        _ if runs_on || lead.ends_with(':') => false,
        // A name with a colon, such as `/git:commit`, cannot be a path or a web route.
        _ if name.contains(':') || is_claudes_prompt => true,
        Medium::Prose { is_about_commands } => {
            let is_route = |word: &str| {
                is_in("GET POST PUT PATCH DELETE", Some(word)) && word == word.to_uppercase()
            };
            (is_about_commands || name.contains('-'))
                && !is_in(WORDS_BEFORE_PATH, last_word)
                && !is_in(WORDS_AFTER_PATH, next_word)
                && !next_word.is_some_and(is_route)
        }
        Medium::Example { is_prompt } => {
            is_prompt && before.trim_matches([' ', '>', '$', '-']).is_empty()
        }
        Medium::Program { is_prompt } => is_prompt,
    };
    if is_certain { Verdict::Use } else { Verdict::Ambiguous }
}
