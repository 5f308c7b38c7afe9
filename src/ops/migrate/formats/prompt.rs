//! What a file of any older format says, in no agent's syntax.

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
    /// The slash name, where the file gives one.
    pub name: Option<String>,
    pub description: Option<String>,
    /// It runs in a subagent.
    pub is_forked: bool,
    /// Claude Code's tools for what it may not do.
    pub disallowed: Vec<String>,
    /// The keys that no reader took. They become comments.
    pub keys: Vec<(String, Value)>,
    pub body: Vec<Piece>,
    /// The highest [`Piece::Position`] takes all the arguments from there on.
    pub last_takes_rest: bool,
    /// `@path` in its text brings in a file.
    pub has_mentions: bool,
    /// The agent asks before it runs a [`Piece::Shell`].
    pub confirms_commands: bool,
    pub losses: Vec<Loss>,
    /// Harmless differences: a code, and the end of a sentence that starts with the name.
    pub remarks: Vec<(&'static str, String)>,
}

/// What brings it before the model.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Trigger {
    #[default]
    Person,
    /// The model, by its description; with patterns, only when a matching file is touched.
    Model(Vec<String>),
    Always,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    AllArguments,
    /// Counted from 1.
    Position(usize),
    /// A value that the user gives by name, and what it is for.
    Input {
        name: String,
        hint: Option<String>,
    },
    /// The output of a command.
    Shell(Vec<Piece>),
    /// The content of a file, by its path from the project's folder.
    File(String),
    /// The same, by its path from the source's folder.
    NearFile(String),
    /// The way from the page to the project's folder, as the start of a link.
    LinkToProject,
    ProjectFolder,
}

/// A change of meaning, which holds the file until the user accepts it.
#[derive(Clone, Debug)]
pub struct Loss {
    pub kind: HoldKind,
    pub cause: String,
    /// The text in the source to point at.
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

    /// A Markdown file's frontmatter, and the text below it.
    pub fn markdown(source: &str) -> Result<(Self, &str), String> {
        let (block, body) = split(source)?;
        let keys = match yaml::parse(block).map(|it| it.value) {
            Ok(Value::Map(keys)) => keys,
            Err(flaw) if flaw.past_limit => {
                return Err(format!("its frontmatter is past a limit: {}", flaw.cause));
            }
            _ => loose_keys(block)?,
        };
        Ok((Self::with_keys(keys), body))
    }

    fn all_pieces(&self) -> impl Iterator<Item = &Piece> {
        self.body.iter().flat_map(|it| {
            if let Piece::Shell(inner) = it { inner } else { std::slice::from_ref(it) }
        })
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.all_pieces().filter_map(|it| {
            if let Piece::Position(position) = it { Some(*position) } else { None }
        })
    }

    /// Each use of a named value, with its hint.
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

    /// Holds the file if `key` names an agent other than those which may use every tool.
    pub fn check_agent(&mut self, key: &str, unrestricted: &[&str]) {
        if let Some(agent) =
            self.get(key).map(Value::to_string).filter(|it| !unrestricted.contains(&it.as_str()))
        {
            let cause =
                format!("it runs as the agent `{agent}`, whose limits a skill would not have");
            self.losses.push(Loss::new(HoldKind::LostRestriction, &format!("{key}:"), cause));
        }
    }
}

/// `source` as text, with what `piece` makes of each match of `pattern`.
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

/// The frontmatter, which is empty if there is none, and the body. Unlike in Claude Code, only a whole line closes it.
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
        // Rules across the page, with prose between them.
        _ if !has_keys && (first.is_some() || !block.trim().is_empty() && !block.contains(':')) => {
            Ok(("", source))
        }
        None => Err("its frontmatter has no closing `---`".into()),
        Some(_) if block.len() > limits::FRONTMATTER_BYTES => {
            Err(format!("its frontmatter is longer than {} bytes", limits::FRONTMATTER_BYTES))
        }
        Some(close) => Ok((block, &source[text::next_line(source, close)..])),
    }
}

/// Frontmatter that need not be YAML. Each key is read alone, and a plain or invalid value is taken as typed.
pub fn loose_keys(block: &str) -> Result<Vec<(String, Value)>, String> {
    let mut starts: Vec<usize> =
        text::lines(block).filter(|(_, line)| KEY.is_match(line)).map(|(at, _)| at).collect();
    starts.push(block.len());
    if block[..starts[0]].lines().any(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        return Err("its frontmatter is not one `key: value` a line".into());
    }
    let read = |ends: &[usize]| {
        let lines = &block[ends[0]..ends[1]];
        let (key, rest) = lines.split_once(':').unwrap_or_default();
        let parsed = yaml::parse(lines).ok().and_then(|it| it.value.get(key.trim_end()).cloned());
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
