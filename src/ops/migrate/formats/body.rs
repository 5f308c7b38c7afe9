//! Writes the body of an imported prompt in the syntax of the agents that will load the skill. Text
//! that was literal in the prompt, such as `$1`, is escaped if a skill would run or expand it.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;

use super::prompt;
use super::prompt::{Loss, Piece, Prompt};
use super::skill_md::Conversion;
use crate::agents::{Agent, Arguments};
use crate::base::paths;
use crate::plan::HoldKind;
use crate::syntax::splice::Splices;
use crate::syntax::{body, shell, tools, yaml};
use crate::{agents, relocate};

#[derive(Default)]
pub struct Body {
    pub text: String,
    /// The argument names to list under `arguments:` in the frontmatter.
    pub arguments: Vec<String>,
    /// The permission rules to list under `allowed-tools:`, so that the body's shell injections
    /// (!`command`) can run.
    pub grants: Vec<String>,
    pub losses: Vec<Loss>,
    /// Whether a backslash or a space was inserted to stop literal text from being run or expanded.
    pub is_defused: bool,
    /// The byte offsets in `text` of the placeholders, shell injections (!`command`) and `@file`
    /// mentions that are meant to expand. Anything else that looks like one of these is literal
    /// text, and must be escaped.
    live: HashSet<usize>,
    placeholders: Vec<Range<usize>>,
}

static MENTION: LazyLock<Regex> =
    LazyLock::new(|| prompt::pattern(r#"(?:^|\s)(@)(?:"([^"]+)"|(\S+)\b)"#));
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| prompt::pattern(r"\$\{CLAUDE_(?:SKILL_DIR|PROJECT_DIR|SESSION_ID|EFFORT)\}"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| prompt::pattern(r"\$[0-9]+"));
static ESCAPED: LazyLock<Regex> = LazyLock::new(|| prompt::pattern(r"\\\$(?:[0-9]|ARGUMENTS)"));

impl Body {
    pub fn write(prompt: &Prompt, conversion: &Conversion) -> Self {
        let mut body = Self { arguments: argument_names(prompt, conversion), ..Self::default() };
        body.push_all(&prompt.body, conversion);
        let mut seen = HashSet::default();
        body.grants.retain(|rule| seen.insert(rule.clone()));
        body.keep_text_literal(prompt, conversion)
    }

    fn push_all(&mut self, pieces: &[Piece], conversion: &Conversion) {
        for (index, piece) in pieces.iter().enumerate() {
            let next = pieces[index + 1..].iter().find_map(|later| match later {
                Piece::Text(text) => (!text.is_empty()).then_some(text.as_str()),
                _ => Some("$"),
            });
            self.push(piece, next.unwrap_or_default(), conversion);
        }
    }

    fn push(&mut self, piece: &Piece, next: &str, conversion: &Conversion) {
        match piece {
            Piece::Text(text) => {
                let links = relocate::relinked(
                    conversion.tree,
                    text,
                    conversion.source,
                    conversion.skill_md,
                    conversion.project,
                );
                self.text += &links.apply(text);
            }
            Piece::AllArguments => self.push_placeholder("$ARGUMENTS"),
            Piece::Position(position) => self.push_argument(position - 1, next, conversion),
            Piece::Input { .. } if self.arguments.is_empty() => self.push_placeholder("$ARGUMENTS"),
            Piece::Input { name, .. } => {
                let index =
                    self.arguments.iter().position(|argument| *argument == argument_name(name));
                self.push_argument(index.unwrap_or_default(), next, conversion);
            }
            Piece::Shell(pieces) => self.push_injection(pieces, conversion),
            Piece::File(path) => self.push_mention(path, next),
            Piece::NearFile(path) => {
                self.push_mention(beside_source(path, conversion).as_ref().unwrap_or(path), next)
            }
            Piece::LinkToProject => {
                let relative_path =
                    paths::relative(conversion.project, paths::parent(conversion.skill_md));
                self.text += &format!("]({}/", paths::slashed(&relative_path));
            }
            Piece::ProjectFolder if agents::is_claude_alone(conversion.agents) => {
                self.live.insert(self.text.len());
                self.text += "${CLAUDE_PROJECT_DIR}";
            }
            Piece::ProjectFolder => self.text += ".",
        }
    }

    fn push_argument(&mut self, index: usize, next: &str, conversion: &Conversion) {
        let runs_on = next.starts_with(|c: char| c.is_ascii_alphanumeric() || "_[".contains(c));
        self.push_placeholder(&match (numbering(conversion.agents), self.arguments.get(index)) {
            (Some(Arguments::OneBased), _) => format!("${}", index + 1),
            _ if runs_on => format!("$ARGUMENTS[{index}]"),
            (None, Some(name)) => format!("${name}"),
            _ => format!("${index}"),
        });
    }

    fn push_placeholder(&mut self, placeholder: &str) {
        self.live.insert(self.text.len());
        self.placeholders.push(self.text.len()..self.text.len() + placeholder.len());
        self.text += placeholder;
    }

    /// Adds a space if needed, because Claude Code recognises an `@file` mention or a shell
    /// injection (!`command`) only after white space. Then records the offset, so that the mention
    /// or injection written next is not escaped as literal text.
    fn start_word(&mut self) {
        if self.text.ends_with(|c: char| !c.is_whitespace()) {
            self.text.push(' ');
        }
        self.live.insert(self.text.len());
    }

    fn push_mention(&mut self, path: &str, next: &str) {
        self.start_word();
        let runs_on = {
            // Claude Code reads an unquoted path up to the last letter before white space. Quote
            // the path if the text after it could be read as part of the path.
            let word = next.split(char::is_whitespace).next().unwrap_or_default();
            word.contains(char::is_alphanumeric) || !word.is_empty() && word == next
        };
        let quote = if runs_on || path.contains(char::is_whitespace) { "\"" } else { "" };
        self.text += &format!("@{quote}{path}{quote}");
    }

    fn push_injection(&mut self, pieces: &[Piece], conversion: &Conversion) {
        self.start_word();
        let is_fenced = pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Text(text) if text.contains(['`', '\n'])));
        self.text += if is_fenced { "```!\n" } else { "!`" };
        let start = self.text.len();
        self.push_all(pieces, conversion);
        let line = self.text[start..].to_owned();
        self.text += if is_fenced { "\n```" } else { "`" };
        if conversion.agents.contains(&Agent::CLAUDE) {
            shell::commands(&line)
                .into_iter()
                .for_each(|command| self.grant(command, &line, start));
        }
    }

    /// Adds the `allowed-tools` rule that lets `command` run, and reports a change in behaviour (a
    /// [`Loss`]) if no rule can allow exactly that command. `command` is part of the shell line
    /// `line`, which starts at byte `start` of the body.
    fn grant(&mut self, command: &str, line: &str, start: usize) {
        let start = start + line.find(command).unwrap_or_default();
        let next =
            self.placeholders.get(self.placeholders.partition_point(|span| span.start < start));
        let first = next.filter(|span| span.start < start + command.len());
        let fixed = &command[..first.map_or(command.len(), |span| span.start - start)];
        let rule = format!("Bash({fixed}{})", if first.is_some() { "*" } else { "" });
        let is_wide = fixed.contains('*') || first.is_some();
        if is_wide && shell::only_reads(command) {
            return;
        }
        let cause = if fixed.trim().is_empty()
            || tools::rules(&yaml::Value::Text(rule.clone())) != [rule.as_str()]
        {
            "no `allowed-tools` rule can match the prompt's shell command, so you would have to \
             allow it in your settings"
                .to_owned()
        } else {
            self.grants.push(rule.clone());
            if !is_wide {
                return;
            }
            format!(
                "the prompt's shell command needs the permission rule `{rule}`, which allows other commands too"
            )
        };
        self.losses.push(Loss::new(HoldKind::InexactGrant, fixed.trim(), cause));
    }

    fn keep_text_literal(mut self, prompt: &Prompt, conversion: &Conversion) -> Self {
        let mut splices = Splices::default();
        self.defuse(prompt, conversion, &mut splices);
        if conversion.agents.iter().any(|agent| agent.facts().arguments != Arguments::AsTyped) {
            let found = body::placeholders(&self.text, 0, &self.arguments);
            let spans: HashSet<_> =
                found.iter().map(|placeholder| placeholder.span.clone()).collect();
            let is_lost = |span: &&Range<usize>| {
                !spans.contains(span) && numbering(conversion.agents) != Some(Arguments::OneBased)
            };
            if let Some(span) = self.placeholders.iter().find(is_lost) {
                let cause = format!(
                    "a skill would not recognize `{}` as a placeholder, because of the \
                     characters right before or after it",
                    &self.text[span.clone()]
                );
                self.losses.push(Loss::new(HoldKind::LostPlaceholder, "", cause));
            }
            if let Some(escaped) =
                ESCAPED.find(&self.text).filter(|found| !self.live.contains(&(found.start() + 1)))
            {
                let cause = format!(
                    "`{}` is plain text in the prompt, but a skill would drop its backslash",
                    escaped.as_str()
                );
                self.losses.push(Loss::new(HoldKind::TextExpands, escaped.as_str(), cause));
            }
            // Report literal text such as the price `$5.00` if the skill is for an agent like
            // OpenCode, which would replace the `$5` with the fifth argument.
            let has_one_based = conversion
                .agents
                .iter()
                .any(|agent| agent.facts().arguments == Arguments::OneBased);
            if let Some(number) = NUMBER
                .find_iter(&self.text)
                .find(|found| has_one_based && !self.live.contains(&found.start()))
            {
                let cause = format!(
                    "`{}` is plain text in the prompt, but an agent such as OpenCode would \
                     replace it with an argument",
                    number.as_str()
                );
                self.losses.push(Loss::new(HoldKind::TextExpands, number.as_str(), cause));
            }
            for span in found
                .into_iter()
                .map(|placeholder| placeholder.span)
                .filter(|span| !self.live.contains(&span.start))
            {
                splices.insert(span.start, "\\");
                if !agents::is_claude_alone(conversion.agents) {
                    let typed = &self.text[span];
                    let cause = format!(
                        "`{typed}` is plain text in the prompt, so the skill must escape it as \
                         `\\{typed}`; only Claude Code is known to understand that escape"
                    );
                    self.losses.push(Loss::new(HoldKind::TextExpands, typed, cause));
                }
            }
        }
        Self { text: splices.apply(&self.text), ..self }
    }

    /// Inserts a backslash or a space into literal text that a skill would run, expand or read as
    /// an `@file` mention. The model sees the inserted character, because Claude Code has no escape
    /// syntax for these forms and does not remove it.
    fn defuse(&mut self, prompt: &Prompt, conversion: &Conversion, splices: &mut Splices) {
        let is_text = |at: &usize| !self.live.contains(at);
        // Escape literal text that looks like a shell injection (!`command`). Then resume the
        // search right after its opening, because the text inside may look like another injection.
        let mut from = 0;
        while let Some(found) = body::first_injection(&self.text, from) {
            let start = found.span.start;
            let is_fenced = self.text[start..].starts_with('`');
            if !is_text(&start) {
                from = found.span.end;
            } else if is_fenced {
                splices.insert(start + "```".len(), " ");
                from = start + "```!".len();
            } else {
                splices.insert(start, "\\");
                from = start + 1;
            }
        }
        let mut moved = vec![];
        for found in MENTION
            .captures_iter(&self.text)
            .filter(|_| conversion.agents.iter().any(|agent| agent.facts().injects))
        {
            let (Some(sign), Some(path)) = (found.get(1), found.get(2).or(found.get(3))) else {
                continue;
            };
            match (
                prompt.has_mentions,
                conversion.tree.exists(&conversion.project.join(path.as_str())),
            ) {
                (false, true) if is_text(&sign.start()) => _ = splices.insert(sign.start(), "\\"),
                (true, false) => moved.extend(
                    beside_source(path.as_str(), conversion)
                        .map(|new_path| (path.range(), new_path)),
                ),
                _ => {}
            }
        }
        let variables =
            VARIABLE.find_iter(&self.text).filter(|_| conversion.agents.contains(&Agent::CLAUDE));
        variables
            .map(|variable| variable.start())
            .filter(is_text)
            .for_each(|at| _ = splices.insert(at + 1, "\\"));
        self.is_defused = !splices.is_empty();
        moved.into_iter().for_each(|(span, new_path)| _ = splices.replace(span, new_path));
    }
}

/// Resolves `path` from the folder of the prompt's file, and returns the result relative to the
/// project's folder. `None` if there is no such file.
fn beside_source(path: &str, conversion: &Conversion) -> Option<String> {
    let file = paths::normalize(&paths::parent(conversion.source).join(path));
    conversion
        .tree
        .is_file(&file)
        .then(|| paths::slashed(&paths::relative(&file, conversion.project)))
}

/// The argument numbering that all of `agents` share, or `None` if the skill should use named
/// arguments. A skill for Claude Code always uses names. If the user omits an argument, Claude Code
/// replaces `$name` with nothing, as the source formats do, but leaves `$1` in the text.
pub fn numbering(agents: &[Agent]) -> Option<Arguments> {
    let first = agents.first()?.facts().arguments;
    let is_shared =
        agents.iter().all(|agent| *agent != Agent::CLAUDE && agent.facts().arguments == first);
    (is_shared && first != Arguments::AsTyped).then_some(first)
}

fn argument_names(prompt: &Prompt, conversion: &Conversion) -> Vec<String> {
    let mut names: Vec<String> = vec![];
    for name in prompt.inputs().map(|(name, _)| argument_name(name)) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    // If the prompt has just one named argument, declare no names and use `$ARGUMENTS` instead.
    // That takes everything the user types, so several words need no quotes.
    if names.len() == 1 && prompt.positions().next().is_none() {
        return vec![];
    }
    let positions =
        prompt.positions().max().filter(|_| numbering(conversion.agents).is_none()).unwrap_or(0);
    names.extend((names.len() + 1..=positions).map(|position| format!("arg{position}")));
    names
}

/// Turns `typed` into a name that is valid in a `$name` placeholder: `file-path` gives `file_path`.
pub fn argument_name(typed: &str) -> String {
    let name = typed.replace(|c: char| !c.is_alphanumeric(), "_");
    if name.starts_with(char::is_alphabetic) && name != "ARGUMENTS" {
        name
    } else {
        format!("arg_{name}")
    }
}
