//! Finds what a file refers to: each path, its context (link, hook, shell command and so on), and
//! how a command uses the path.

use std::ops::Range;
use std::sync::Arc;

use super::paths::{self, PathWord};
use super::{Anchor, FileRole, Host, NameNeed, Needs, PathNeed, Place, Usage, Variable, names};
use crate::base::{limits, text};
use crate::syntax::code::Code;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::scalars::Scalar;
use crate::syntax::words::{self, Command, Quoting, Redirection};
use crate::syntax::yaml::Value;
use crate::syntax::{body, links};

const SHELL_FENCES: [&str; 6] = ["", "bash", "sh", "zsh", "shell", "console"];
const INTERPRETERS: [&str; 15] = [
    "bash", "sh", "zsh", "python", "python3", "node", "ruby", "perl", "bun", "deno", "tsx", "pwsh",
    "run", "source", ".",
];
/// For these commands, Claude Code also checks read permission for each path argument, even if a
/// `Bash(…)` rule allows the command.
const READERS: [&str; 18] = [
    "awk", "base64", "cat", "cd", "cut", "diff", "file", "find", "grep", "head", "jq", "ls", "nl",
    "sed", "sort", "stat", "tail", "wc",
];
const WRITERS: [&str; 4] = ["mkdir", "touch", "tee", "rm"];
/// At most this many arguments of a command are examined to decide how the command uses a path.
const ARGUMENTS: usize = 64;
const RUN_VERBS: [&str; 12] = [
    "run", "execute", "call", "invoke", "bash", "sh", "python", "python3", "node", "运行", "执行",
    "執行",
];

/// Collects the paths in one text: either the whole file, or one string of its frontmatter.
struct Collector<'a> {
    source: &'a str,
    scalar: Option<Arc<Scalar>>,
    needs: &'a mut Vec<PathNeed>,
}

impl Needs {
    pub fn find(source: &str, role: FileRole) -> Self {
        if role == FileRole::Prompt {
            let frontmatter = Frontmatter::parse(source);
            let code = Code::find(source, frontmatter.body_start);
            return Self::in_prompt(source, &frontmatter, &code);
        }
        let mut paths = vec![];
        let mut collector = Collector { source, scalar: None, needs: &mut paths };
        match role {
            FileRole::Script => collector.shell(0..source.len(), Place::Script),
            _ => collector.markdown(0, role, &Code::find(source, 0)),
        }
        Self { paths, names: vec![] }
    }

    /// Like [`Self::find`], for a command file or SKILL.md whose frontmatter and code blocks are
    /// already parsed.
    pub fn in_prompt(source: &str, frontmatter: &Frontmatter, code: &Code) -> Self {
        let mut paths = vec![];
        for field in ["allowed-tools", "hooks"].into_iter().filter_map(|key| frontmatter.field(key))
        {
            if source[field.value_span.clone()].contains(['/', '.', '$']) {
                for scalar in Scalar::all_in(source, field) {
                    Collector { source, scalar: Some(Arc::new(scalar)), needs: &mut paths }
                        .frontmatter_string(&field.value);
                }
            }
        }
        paths.sort_by_key(|need| need.span.start);
        let mut in_body = vec![];
        Collector { source, scalar: None, needs: &mut in_body }.markdown(
            frontmatter.body_start,
            FileRole::Prompt,
            code,
        );
        paths.extend(in_body);
        Self { paths, names: Self::names_in(source, frontmatter) }
    }

    /// Only the paths of the Markdown links in `source`, without the links that are inside code.
    pub fn links_in(source: &str) -> Vec<PathNeed> {
        let (mut needs, code) = (vec![], Code::find(source, 0));
        let mut collector = Collector { source, scalar: None, needs: &mut needs };
        for link in links::links(source).iter().take(limits::NEEDS) {
            let word = paths::find(source, link.span.clone()).next();
            if let Some(word) = word.filter(|word| code.around(source, word.span.start).is_none()) {
                collector.link(word, link);
            }
        }
        needs
    }

    /// Only the names that a command file or SKILL.md refers to, without its paths.
    pub fn names_in(source: &str, frontmatter: &Frontmatter) -> Vec<NameNeed> {
        names::find(source, frontmatter)
    }
}

impl Collector<'_> {
    fn text(&self) -> &str {
        self.scalar.as_ref().map_or(self.source, |scalar| &scalar.text)
    }

    /// Collects the paths in the current frontmatter string. `value` is the value of the top-level
    /// key (`hooks` or `allowed-tools`) that contains the string.
    fn frontmatter_string(&mut self, value: &Value) {
        let Some(scalar) = self.scalar.clone() else { return };
        let whole = 0..scalar.text.len();
        match &*scalar.key {
            "command" if !has_arguments(value, &scalar.text) => self.shell(whole, Place::Hook),
            "command" | "args" => {
                let usage = if scalar.key == "args" { Usage::Interpreted } else { Usage::Executed };
                for word in paths::find(&scalar.text, whole) {
                    self.add(word, Place::HookArgument, |need| need.usage = usage);
                }
            }
            "allowed-tools" => {
                for (start, opening) in scalar.text.match_indices("Bash(") {
                    let start = start + opening.len();
                    self.shell(
                        start..text::run_end(&scalar.text, start, |c| c != ')'),
                        Place::Grant,
                    );
                }
            }
            _ => {}
        }
    }

    fn markdown(&mut self, from: usize, role: FileRole, code: &Code) {
        let source = self.source;
        let injections =
            if role == FileRole::Prompt { body::injections(source, from) } else { vec![] };
        let links = links::links(source);
        // A code block or link is parsed whole when its first path is reached. The search for the
        // next path then starts after it.
        let mut rest = from..source.len();
        for _ in 0..limits::NEEDS {
            let Some(word) = paths::take_first(source, &mut rest) else { break };
            let (start, mut parsed_to) = (word.span.start, rest.start);
            let injection = injections
                .get(injections.partition_point(|injection| injection.command.end <= start));
            let link = links
                .get(links.partition_point(|link| link.span.end <= start))
                .filter(|link| link.span.start <= start);
            let fence = code.fence_at(start);
            let span = fence.is_none().then(|| code.around(source, start)).flatten();
            let is_code = fence.is_some() || span.is_some();

            if let Some(injection) = injection.filter(|injection| injection.command.start <= start)
            {
                parsed_to = injection.command.end;
                self.shell(injection.command.clone(), Place::Injection);
            } else if follows_an_at_sign(source, start)
                && (role == FileRole::Prompt || role == FileRole::Instructions && !is_code)
            {
                let quoting =
                    if source[..start].ends_with('"') { Quoting::Double } else { Quoting::None };
                self.add(word, Place::Include, |need| need.quoting = quoting);
            } else if let Some(link) = link.filter(|_| !is_code) {
                parsed_to = link.span.end;
                self.link(word, link);
            } else if let Some(fence) = fence.filter(|fence| {
                SHELL_FENCES.contains(&fence.language) && !is_sketch(&source[fence.span.clone()])
            }) {
                // If the code block contains a shell injection (``!`command` ``), only the text
                // before the injection is treated as a command for the model to run.
                parsed_to = injection
                    .map_or(fence.span.end, |injection| injection.span.start.min(fence.span.end))
                    .max(start);
                self.shell(
                    text::next_line(source, fence.span.start).min(start).max(self.last_end())
                        ..parsed_to,
                    Place::Shell,
                );
            } else if let Some(span) = span {
                parsed_to = span.end;
                self.code_span(span);
            } else {
                self.prose(word);
            }
            rest.start = rest.start.max(parsed_to);
        }
        if role == FileRole::Instructions {
            self.bare_imports(code);
        }
    }

    /// Adds the imports that do not look like paths, such as `@Makefile`.
    fn bare_imports(&mut self, code: &Code) {
        let source = self.source;
        for word in paths::bare_imports(source).take(limits::NEEDS) {
            let start = word.span.start;
            if follows_an_at_sign(source, start) && code.around(source, start).is_none() {
                self.add(word, Place::Include, |_| {});
            }
        }
        self.needs.sort_by_key(|need| need.span.start);
    }

    /// Adds a path in ordinary prose. A file after a verb, as in "run scripts/a.sh", is recorded as
    /// a script that gets executed.
    fn prose(&mut self, word: PathWord) {
        let path = &self.source[word.span.clone()];
        let is_file = paths::last_dot(path).is_some() && path.contains('/');
        let is_run = is_file && says_to_run(self.source, word.span.start);
        let usage = if is_run { Usage::Interpreted } else { Usage::Other };
        self.add(word, Place::Prose, |need| need.usage = usage);
    }

    fn last_end(&self) -> usize {
        self.needs.last().map_or(0, |need| need.span.end)
    }

    /// Adds the path of a Markdown link. The parsed `link` is preferred over `word`, because a
    /// link's target may contain spaces and escapes that `paths::find` does not handle.
    fn link(&mut self, word: PathWord, link: &links::Link) {
        if word.anchor != Anchor::None && word.anchor != Anchor::Root {
            return self.add(word, Place::Link, |_| {});
        }
        let is_whole =
            !link.path.contains(|c| "${}<>*[]".contains(c)) && !link.path.contains("...");
        let anchor = if link.path.starts_with('/') { Anchor::Root } else { Anchor::None };
        let word =
            PathWord { span: link.span.clone(), anchor, path_start: link.span.start, is_whole };
        self.add(word, Place::Link, |need| {
            need.path = link.path.trim_start_matches('/').to_owned()
        });
    }

    /// Adds the paths in inline code. A path that is alone between backticks is a mention of a file
    /// and not a command, unless a word such as "run" comes before it.
    fn code_span(&mut self, span: Range<usize>) {
        let (source, first) = (self.source, self.needs.len());
        self.shell(span.clone(), Place::Shell);
        if let [need] = &mut self.needs[first..]
            && source[span.start..need.span.start].trim_matches([' ', '"']).is_empty()
            && need.call.as_ref().is_none_or(|call| source[call.end..span.end].trim().is_empty())
            && !(need.usage == Usage::Executed && says_to_run(source, span.start))
        {
            (need.place, need.usage, need.call) = (Place::CodeSpan, Usage::Other, None);
        }
    }

    fn shell(&mut self, code: Range<usize>, place: Place) {
        let scalar = self.scalar.clone();
        let source = scalar.as_ref().map_or(self.source, |scalar| &scalar.text);
        let mut words = paths::find(source, code.clone()).take(limits::NEEDS).peekable();
        if words.peek().is_none() {
            return;
        }
        let commands = words::commands(source, code);
        // Sort the shell words by start offset. Words nest when one contains a `$(…)`, and an inner
        // word starts later. The last word that contains a path is therefore the innermost.
        let mut spans = Vec::from_iter(
            commands
                .iter()
                .flat_map(|command| command.words.iter().map(move |word| (word, command))),
        );
        spans.sort_by_key(|(word, _)| word.span.start);
        let first_cd = commands
            .iter()
            .find(|command| leaves_project(source, command))
            .and_then(|command| command.words.last());
        for mut word in words {
            let earlier =
                &spans[..spans.partition_point(|(around, _)| around.span.start <= word.span.start)];
            let Some((around, command)) =
                earlier.iter().rev().take(8).find(|(around, _)| word.span.end <= around.span.end)
            else {
                // The path is in no shell word, so it is in a comment or a here-document.
                self.add(word, if place == Place::Script { place } else { Place::Prose }, |_| {});
                continue;
            };
            if is_name_pattern(source, command, around) {
                continue;
            }
            let quoting = words::quoting_after(&source[around.span.start..word.span.start]);
            let is_own_word =
                source[around.span.start..word.span.start].trim_matches(['"', '\'']).is_empty();
            let usage = if is_own_word { usage(source, command, around) } else { Usage::Other };
            let is_nested = quoting != Quoting::None
                && source[around.span.start..word.span.start].contains([' ', '(']);
            let is_quoted = quoting != Quoting::None && !is_nested;
            let rest = source[word.span.end..around.span.end].trim_end_matches(['"', '\'']);
            if is_quoted && !rest.is_empty() && place != Place::Script {
                extend_over_quoted(&mut word, rest, place);
            }
            // A script may import a module without its file extension, as in `require("./util")`.
            let is_module =
                place == Place::Script && paths::last_dot(&source[word.span.clone()]).is_none();
            word.is_whole &=
                !(rest.starts_with(['@', '%', '=']) || is_module && word.anchor == Anchor::None);
            let follows_cd =
                first_cd.is_some_and(|last_word| last_word.span.end <= word.span.start);
            let call = command
                .arguments(source)
                .next()
                .map(|program| program.span.start.min(around.span.start)..around.span.end);
            self.add(word, place, |need| {
                (need.quoting, need.usage, need.follows_cd, need.call) =
                    (quoting, usage, follows_cd, call);
                need.is_nested = is_nested;
            });
        }
    }

    fn add(&mut self, word: PathWord, place: Place, adjust: impl FnOnce(&mut PathNeed)) {
        let PathWord { span, anchor, path_start, is_whole } = word;
        let mut need = PathNeed {
            span: match &self.scalar {
                Some(scalar) => scalar.locate(self.source, &span).unwrap_or(scalar.span.clone()),
                None => span.clone(),
            },
            place,
            usage: Usage::Other,
            anchor,
            path: self.text()[path_start..span.end].to_owned(),
            is_whole,
            quoting: Quoting::None,
            is_nested: false,
            follows_cd: false,
            call: None,
            host: Host { scalar: self.scalar.clone(), span, path_start },
        };
        adjust(&mut need);
        self.needs.push(need);
    }
}

/// Inside shell quotes, a path continues past spaces and other characters that would end it in
/// prose. Extends `word` over `rest`, the remaining quoted text, if `rest` is certainly part of the
/// path. Otherwise marks the path as incomplete.
fn extend_over_quoted(word: &mut PathWord, rest: &str, place: Place) {
    let is_literal = !rest.contains(|c| "$*{<[`\"'\\".contains(c)) && rest.len() < 200;
    word.is_whole &=
        is_literal && matches!(word.anchor, Anchor::Variable(..)) && place != Place::Grant;
    if word.is_whole {
        word.span.end += rest.len();
    }
}

/// Whether the hook with this `command` also has `args`. Claude Code starts such a hook without a
/// shell.
fn has_arguments(hooks: &Value, command: &str) -> bool {
    match hooks {
        _ if hooks.get("command").and_then(Value::as_text) == Some(command) => {
            hooks.get("args").is_some()
        }
        Value::List(items) => items.iter().any(|item| has_arguments(item, command)),
        Value::Map(entries) => entries.iter().any(|(_, value)| has_arguments(value, command)),
        _ => false,
    }
}

/// Whether the path at `offset` comes after an `@` that starts a word, as an include does.
fn follows_an_at_sign(source: &str, offset: usize) -> bool {
    let lead = source[..offset].strip_suffix('"').unwrap_or(&source[..offset]).strip_suffix('@');
    lead.is_some_and(|lead| lead.chars().next_back().is_none_or(char::is_whitespace))
}

/// Whether the word before `offset` is a verb such as "run", or an interpreter.
fn says_to_run(source: &str, offset: usize) -> bool {
    let lead =
        source[text::floor_boundary(source, offset.saturating_sub(24))..offset].to_lowercase();
    let lead = lead.trim_end_matches(['`', '"', ' ', ':', '：']);
    let is_last_word = |word: &&str| {
        lead.strip_suffix(word)
            .is_some_and(|rest| !rest.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '.'))
    };
    RUN_VERBS.iter().any(is_last_word)
}

/// Whether a code block is a drawing of a folder tree, and not shell commands.
fn is_sketch(fence: &str) -> bool {
    let start = &fence[..text::floor_boundary(fence, 600)];
    !start.is_ascii() && start.contains(['├', '└', '│'])
}

/// Whether `command` is a `cd` or `pushd` to a folder other than the project's root.
fn leaves_project(source: &str, command: &Command) -> bool {
    let mut arguments = command.arguments(source);
    let is_cd = arguments
        .next()
        .is_some_and(|program| ["cd", "pushd"].contains(&&source[program.span.clone()]));
    let is_project = |word: PathWord| {
        matches!(word.anchor, Anchor::WorkingFolder | Anchor::Variable(Variable::ProjectDir, _))
            && word.path_start == word.span.end
    };
    is_cd
        && !arguments
            .any(|folder| paths::find(source, folder.span.clone()).next().is_some_and(is_project))
}

/// Whether `word` is a file name pattern, as in `find -name a.md`. A pattern does not refer to one
/// particular file.
fn is_name_pattern(source: &str, command: &Command, word: &words::Word) -> bool {
    const PATTERN_FLAGS: [&str; 10] = [
        "-name",
        "-iname",
        "-path",
        "-ipath",
        "-wholename",
        "-regex",
        "--include",
        "--exclude",
        "--exclude-dir",
        "--glob",
    ];
    let earlier = command
        .arguments(source)
        .take(ARGUMENTS)
        .take_while(|argument| argument.span.end < word.span.start);
    earlier.last().is_some_and(|flag| PATTERN_FLAGS.contains(&&source[flag.span.clone()]))
}

fn usage(source: &str, command: &Command, word: &words::Word) -> Usage {
    let before = command
        .arguments(source)
        .take(ARGUMENTS)
        .take_while(|argument| argument.span.start < word.span.start);
    let before: Vec<&str> = before.map(|argument| &source[argument.span.clone()]).collect();
    let last_operand = before.iter().rfind(|argument| !argument.starts_with('-'));
    let is_argument =
        command.arguments(source).take(ARGUMENTS).any(|argument| argument.span == word.span);
    match (word.redirection, &before[..]) {
        (Some(Redirection::Input), _) => Usage::Read,
        (Some(Redirection::Output), _) | (_, [.., "-o" | "--out" | "--output"]) => Usage::Written,
        (None, []) if is_argument && source[word.span.clone()].contains('/') => Usage::Executed,
        (None, [program, ..]) if READERS.contains(program) => Usage::Read,
        (None, [program, ..]) if WRITERS.contains(program) => Usage::Written,
        (None, [.., "-c" | "-m" | "-e"] | ["git" | "cp" | "npm" | "docker" | "gh", ..]) => {
            Usage::Other
        }
        _ if last_operand.is_some_and(|program| {
            INTERPRETERS.contains(&program.rsplit('/').next().unwrap_or(program))
        }) =>
        {
            Usage::Interpreted
        }
        _ => Usage::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_path_has_its_place_and_its_usage() {
        let source = r#"---
allowed-tools: Bash(sh s/grant.sh:*), Read
hooks:
  Stop:
    - hooks:
        - command: "cd \"$CLAUDE_PROJECT_DIR\" && \"s/hook.sh\" > s/log.txt"
---
See [it](<a b.md>), @s/include.md and `s/name.sh`. Run `s/run.sh`. !`cat s/data.txt`

```sh
cd s && python3 -u tool.py # s/comment.md
```
"#;
        let needs = Needs::find(source, FileRole::Prompt).paths;
        let found = Vec::from_iter(
            needs.iter().map(|need| (&*need.path, need.place, need.usage, need.follows_cd)),
        );
        let expected = [
            ("s/grant.sh", Place::Grant, Usage::Interpreted, false),
            ("", Place::Hook, Usage::Read, false),
            ("s/hook.sh", Place::Hook, Usage::Executed, false),
            ("s/log.txt", Place::Hook, Usage::Written, false),
            ("a b.md", Place::Link, Usage::Other, false),
            ("s/include.md", Place::Include, Usage::Other, false),
            ("s/name.sh", Place::CodeSpan, Usage::Other, false),
            ("s/run.sh", Place::Shell, Usage::Executed, false),
            ("s/data.txt", Place::Injection, Usage::Read, false),
            ("tool.py", Place::Shell, Usage::Interpreted, true),
            ("s/comment.md", Place::Prose, Usage::Other, false),
        ];
        assert_eq!(found, expected);
        assert_eq!(&source[needs[2].span.clone()], "s/hook.sh");
    }

    #[test]
    fn instructions_import_a_name_without_an_extension_outside_code() {
        let source = "@Makefile, @docs/a.md, `@Quoted`, me@host\n\n```\n@Fenced\n```\n@LICENSE";
        let needs = Needs::find(source, FileRole::Instructions).paths;
        let found = Vec::from_iter(needs.iter().map(|need| (&*need.path, need.place)));
        assert_eq!(found, ["Makefile", "docs/a.md", "LICENSE"].map(|path| (path, Place::Include)));
    }
}
