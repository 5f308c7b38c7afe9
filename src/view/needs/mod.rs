//! What a skill needs: the files, scripts, subagents and tools that it refers to, and that must be there when it runs.
//!
//! [`Needs::find`] is the one parser, and a [`Site`] the one resolver. `check` reports a need that does not resolve, the
//! mover rewrites a need for its new place, and the proof requires that it still leads to the same file. For example, in
//! the project skill `tidy`:
//!
//! | Text | [`Place`] | [`Anchor`] | Leads to |
//! |---|---|---|---|
//! | ``!`sh "${CLAUDE_SKILL_DIR}/a.sh"` `` | `Injection` | `SkillDir` | `.claude/skills/tidy/a.sh` |
//! | `command: sh "${CLAUDE_SKILL_DIR}/a.sh"` | `Hook` | `SkillDir` | nothing: hooks lack that variable |
//! | `@docs/a.md` | `Include` | `None` | `docs/a.md`, in whichever project the skill runs |

mod injections;
mod moving;
mod names;
mod parse;
mod paths;
mod resolve;
mod site;

use std::ops::Range;
use std::sync::Arc;

pub use self::injections::{InjectionVerdict, Obstacle};
pub use self::moving::MovingNames;
pub use self::names::{NameKind, NameNeed, NameResolution, NameResolver};
pub use self::paths::{Anchor, Variable, VariableSpelling};
pub use self::resolve::{Base, Resolution, Target};
pub use self::site::{FileRole, INSTRUCTION_FILES, Site, Sites};
use crate::syntax::scalars::Scalar;
use crate::syntax::words::Quoting;

/// The needs in one file.
#[derive(Debug, Default)]
pub struct Needs {
    /// In the order of the text.
    pub paths: Vec<PathNeed>,
    pub names: Vec<NameNeed>,
}

/// A path that a file of a skill refers to.
#[derive(Clone, Debug)]
pub struct PathNeed {
    /// In the file. In frontmatter with escapes, it is the whole string.
    pub span: Range<usize>,
    pub place: Place,
    pub usage: Usage,
    pub anchor: Anchor,
    /// What follows the anchor, without a leading `/`.
    pub path: String,
    /// False if the last name goes on with a wildcard, a placeholder or a space.
    pub is_whole: bool,
    /// The quotes that are open at its start.
    pub quoting: Quoting,
    /// It is in code that is passed as one word, as to `sh -c`, whose quoting is not known.
    pub is_nested: bool,
    /// It follows a `cd`, so its working folder is not known.
    pub follows_cd: bool,
    /// The command that it is a word of, up to the end of that word.
    pub call: Option<Range<usize>>,
    pub host: Host,
}

/// The text that [`PathNeed::call`] and the spans here are in: a string of the frontmatter, or else the file.
#[derive(Clone, Debug)]
pub struct Host {
    pub scalar: Option<Arc<Scalar>>,
    /// The whole need.
    pub span: Range<usize>,
    /// Where [`PathNeed::path`] starts.
    pub path_start: usize,
}

/// Where a need is written, which decides who reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// A Markdown link.
    Link,
    /// Running text, or code in another language than the shell's.
    Prose,
    /// Alone between backticks.
    CodeSpan,
    /// `@path`
    Include,
    /// A command for the model to run.
    Shell,
    Injection,
    /// A hook's `command`, which a shell runs.
    Hook,
    /// The `command` and the `args` of a hook that has both, which no shell sees.
    HookArgument,
    /// A `Bash(…)` rule in `allowed-tools`.
    Grant,
    /// Anywhere in a script.
    Script,
}

/// What a command does with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// It is the program.
    Executed,
    /// An interpreter runs it.
    Interpreted,
    /// A command whose paths Claude Code checks, such as `cat`, reads it.
    Read,
    Written,
    Other,
}

impl Place {
    /// Whether Claude Code acts on it by itself, so that no model can work around a wrong path.
    pub fn is_automatic(self) -> bool {
        matches!(self, Self::Include | Self::Injection | Self::Hook | Self::HookArgument)
    }

    pub fn is_hook(self) -> bool {
        matches!(self, Self::Hook | Self::HookArgument)
    }

    /// Whether it is a command line, or a rule that must match one.
    pub fn is_command(self) -> bool {
        matches!(
            self,
            Self::Shell | Self::Injection | Self::Hook | Self::HookArgument | Self::Grant
        )
    }

    /// Whether a space would end the path, unless it is quoted.
    pub fn splits_at_spaces(self) -> bool {
        matches!(
            self,
            Self::Include | Self::Shell | Self::Injection | Self::Hook | Self::Grant | Self::Script
        )
    }

    pub fn with_article(self) -> String {
        format!("{} {}", if self.name().starts_with('i') { "an" } else { "a" }, self.name())
    }

    /// The word for it in messages and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Link => "link",
            Self::Prose | Self::CodeSpan => "path",
            Self::Include => "include",
            Self::Shell => "command",
            Self::Injection => "injection",
            Self::Hook | Self::HookArgument => "hook",
            Self::Grant => "grant",
            Self::Script => "script",
        }
    }
}

impl PathNeed {
    pub fn is_run(&self) -> bool {
        matches!(self.usage, Usage::Executed | Usage::Interpreted)
    }

    pub fn is_written(&self) -> bool {
        self.usage == Usage::Written
    }

    /// Whether it is a bare name such as `README.md`, which may mean any file of that name.
    pub fn is_vague(&self) -> bool {
        let is_acted_on = self.place.is_automatic() || self.place == Place::Link || self.is_run();
        self.anchor == Anchor::None && !self.path.contains('/') && !is_acted_on
    }

    /// The text that its host's spans are in. `source` is the file's.
    pub fn host_text<'a>(&'a self, source: &'a str) -> &'a str {
        self.host.scalar.as_ref().map_or(source, |scalar| &scalar.text)
    }

    /// The anchor and the path, without the quote that may stand between them.
    pub fn typed(&self, source: &str) -> String {
        self.host_text(source)[self.host.span.clone()].replace("\"/", "/")
    }
}
