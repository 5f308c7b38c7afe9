//! The parsed form of a file in any older format, independent of any agent's syntax.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::{limits, text};
use crate::plan::HoldKind;
use crate::syntax::frontmatter::is_fence;
use crate::syntax::yaml;
use crate::syntax::yaml::Value;

#[derive(Clone, Debug, Default)]
pub struct Prompt {
    pub start: Trigger,
    /// The slash name, if the file declares one.
    pub name: Option<String>,
    pub description: Option<String>,
    /// Whether the prompt runs in a subagent.
    pub is_forked: bool,
    /// The Claude Code tools that the prompt must not use.
    pub disallowed: Vec<String>,
    /// The frontmatter keys that the format's reader did not use. These keys become comments in the
    /// SKILL.md.
    pub keys: Vec<(String, Value)>,
    pub body: Vec<Piece>,
    /// Whether the highest [`Piece::Position`] also takes all the arguments after that position.
    pub last_takes_rest: bool,
    /// Whether `@path` in the prompt's text includes a file.
    pub has_mentions: bool,
    /// Whether the original agent asks the user before running a [`Piece::Shell`].
    pub confirms_commands: bool,
    pub losses: Vec<Loss>,
    /// Harmless differences to tell the user about. Each is a diagnostic code and a phrase to print
    /// after the skill's name.
    pub remarks: Vec<(&'static str, String)>,
}

/// What triggers a prompt.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Trigger {
    #[default]
    Person,
    /// The model triggers the prompt, based on its description. If there are glob patterns, a
    /// matching file must be touched first.
    Model(Vec<String>),
    Always,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    AllArguments,
    /// The argument at this position, counted from 1.
    Position(usize),
    /// A named argument, with an optional hint that says what the argument is for.
    Input {
        name: String,
        hint: Option<String>,
    },
    /// A shell command whose output is inserted into the prompt.
    Shell(Vec<Piece>),
    /// A file to include, with a path relative to the project's folder.
    File(String),
    /// A file to include, with a path relative to the folder of the prompt's own file.
    NearFile(String),
    /// The start of a Markdown link whose target is relative to the project's folder. Written as
    /// `](../../../`, the path from the SKILL.md up to that folder.
    LinkToProject,
    ProjectFolder,
}

/// A change in behaviour that the conversion would cause. The file is not imported until the user
/// accepts the change.
#[derive(Clone, Debug)]
pub struct Loss {
    pub kind: HoldKind,
    pub cause: String,
    /// The text in the source file that the warning underlines.
    pub typed: String,
}

impl Loss {
    pub fn new(kind: HoldKind, typed: &str, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), typed: typed.to_owned() }
    }
}

impl Prompt {
    pub fn with_keys(keys: Vec<(String, Value)>) -> Self {
        let mut prompt = Self { keys, ..Self::default() };
        prompt.keys.retain(|(_, value)| *value != Value::Null);
        prompt.description = prompt.take_text("description");
        prompt
    }

    /// Parses a Markdown file's frontmatter into a prompt. Also returns the body, unparsed.
    pub fn markdown(source: &str) -> Result<(Self, &str), String> {
        let (block, body) = split(source)?;
        let keys = match yaml::parse(block).map(|document| document.value) {
            Ok(Value::Map(keys)) => keys,
            Err(flaw) if flaw.past_limit => {
                return Err(format!(
                    "the frontmatter is too large or too complex to read: {}",
                    flaw.cause
                ));
            }
            _ => loose_keys(block)?,
        };
        Ok((Self::with_keys(keys), body))
    }

    fn all_pieces(&self) -> impl Iterator<Item = &Piece> {
        self.body.iter().flat_map(|piece| {
            if let Piece::Shell(inner) = piece { inner } else { std::slice::from_ref(piece) }
        })
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.all_pieces().filter_map(|piece| {
            if let Piece::Position(position) = piece { Some(*position) } else { None }
        })
    }

    /// Each use of a named argument in the body, as its name and its hint.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.all_pieces().filter_map(|piece| match piece {
            Piece::Input { name, hint } => Some((name.as_str(), hint.as_deref())),
            _ => None,
        })
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.keys.iter().rfind(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.keys.extract_if(.., |(name, _)| name == key).last().map(|(_, value)| value)
    }

    pub fn take_text(&mut self, key: &str) -> Option<String> {
        Some(self.take(key)?.to_string().trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// Reports a change in behaviour (a [`Loss`]) if the frontmatter key `key` runs the prompt as
    /// an agent with limited tools, because the skill would not keep those limits. `unrestricted`
    /// lists the agents that may use every tool.
    pub fn check_agent(&mut self, key: &str, unrestricted: &[&str]) {
        if let Some(agent) = self
            .get(key)
            .map(Value::to_string)
            .filter(|agent| !unrestricted.contains(&agent.as_str()))
        {
            let cause = format!(
                "the prompt runs as the agent `{agent}`, which may be limited to certain tools; \
                 a skill would not keep that limit"
            );
            self.losses.push(Loss::new(HoldKind::LostRestriction, &format!("{key}:"), cause));
        }
    }
}

/// Splits `source` into pieces. The function `piece` converts each match of `pattern`, and the text
/// between matches becomes [`Piece::Text`].
pub fn pieces(
    source: &str,
    pattern: &Regex,
    mut piece: impl FnMut(&Captures) -> Piece,
) -> Vec<Piece> {
    let (mut pieces, mut from) = (vec![], 0);
    for found in pattern.captures_iter(source) {
        let span = found.get_match().range();
        pieces.extend([Piece::Text(source[from..span.start].into()), piece(&found)]);
        from = span.end;
    }
    pieces.push(Piece::Text(source[from..].into()));
    pieces
}

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern is valid")
}

static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([\w-]+)\s*:(.*)"));

/// Splits `source` into its frontmatter, which may be empty, and its body. Only a whole line of
/// `---` closes the frontmatter, whereas Claude Code accepts `---` anywhere.
pub fn split(source: &str) -> Result<(&str, &str), String> {
    let mut lines = text::lines(source).skip_while(|(_, line)| line.trim().is_empty());
    let Some((open, _)) = lines.next().filter(|(_, line)| is_fence(line)) else {
        return Ok(("", source));
    };
    let start = text::next_line(source, open);
    let close = lines.find(|(_, line)| is_fence(line)).map(|(close, _)| close);
    let block = &source[start..close.unwrap_or(source.len())];
    let first =
        block.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let has_keys = first.is_some_and(|line| KEY.is_match(&line.replace(['"', '\''], "")));
    match close {
        // The `---` lines are horizontal rules with prose between them, not frontmatter.
        _ if !has_keys && (first.is_some() || !block.trim().is_empty() && !block.contains(':')) => {
            Ok(("", source))
        }
        None => Err("the frontmatter has no closing `---`".into()),
        Some(_) if block.len() > limits::FRONTMATTER_BYTES => {
            Err(format!("the frontmatter is longer than {} bytes", limits::FRONTMATTER_BYTES))
        }
        Some(close) => Ok((block, &source[text::next_line(source, close)..])),
    }
}

/// Parses frontmatter that may not be valid YAML. Each key is parsed separately. An unquoted or
/// invalid value is kept exactly as written.
pub fn loose_keys(block: &str) -> Result<Vec<(String, Value)>, String> {
    let mut starts: Vec<usize> =
        text::lines(block).filter(|(_, line)| KEY.is_match(line)).map(|(at, _)| at).collect();
    starts.push(block.len());
    if block[..starts[0]].lines().any(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        return Err("the frontmatter does not have one `key: value` on each line".into());
    }
    let read = |ends: &[usize]| {
        let lines = &block[ends[0]..ends[1]];
        let (key, rest) = lines.split_once(':').unwrap_or_default();
        let parsed = yaml::parse(lines)
            .ok()
            .and_then(|document| document.value.get(key.trim_end()).cloned());
        let is_plain = rest.trim_start().starts_with(char::is_alphanumeric)
            && rest.trim().lines().count() == 1;
        let value = match parsed {
            Some(Value::Text(_)) if is_plain => None,
            other => other,
        };
        (key.trim_end().to_owned(), value.unwrap_or_else(|| Value::Text(rest.trim().into())))
    };
    Ok(starts.windows(2).map(read).collect())
}
