//! A skill's needs: the files, scripts, subagents and tools that the skill refers to, which must
//! exist when the skill runs.
//!
//! [`Needs::find`] parses the needs out of a file, and a [`Site`] resolves each need to a file.
//! `check` reports needs that do not resolve. `relocate` rewrites needs when files move. Before a
//! change is applied, `skill` checks that each need will still resolve to the same file. For
//! example, in the project skill `tidy`:
//!
//! | Text | [`Place`] | [`Anchor`] | Resolves to |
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

/// The paths and names that one file refers to.
#[derive(Debug, Default)]
pub struct Needs {
    /// The paths, in the order in which they appear in the file.
    pub paths: Vec<PathNeed>,
    pub names: Vec<NameNeed>,
}

/// A path that a file of a skill refers to.
#[derive(Clone, Debug)]
pub struct PathNeed {
    /// The path's byte range in the file. If the path is in a frontmatter string that has escapes,
    /// this is the range of the whole string.
    pub span: Range<usize>,
    pub place: Place,
    pub usage: Usage,
    pub anchor: Anchor,
    /// The path after the anchor, without a leading `/`: `a.sh` in `${CLAUDE_SKILL_DIR}/a.sh`.
    pub path: String,
    /// False if only the start of the path is known, because a wildcard, placeholder or space
    /// follows, as in `docs/*.md`.
    pub is_whole: bool,
    /// The kind of shell quotes that the path starts inside.
    pub quoting: Quoting,
    /// Whether the path is inside code that is passed as one argument, as in `sh -c "cat a.md"`.
    /// The quoting inside such code is not known.
    pub is_nested: bool,
    /// Whether the path comes after a `cd` command, so that its working directory is not known.
    pub follows_cd: bool,
    /// The range of the shell command that contains the path, from the program's name to the end of
    /// the path's argument.
    pub call: Option<Range<usize>>,
    pub host: Host,
}

/// The text that contains a path: a decoded frontmatter string (`scalar`), or else the whole file.
/// [`PathNeed::call`] and the offsets in this struct are relative to that text.
#[derive(Clone, Debug)]
pub struct Host {
    pub scalar: Option<Arc<Scalar>>,
    /// The range of the whole path, including a leading variable or `~/`.
    pub span: Range<usize>,
    /// The offset at which [`PathNeed::path`] starts, after any leading variable or `~/`.
    pub path_start: usize,
}

/// The context in which a path is written. The context decides whether Claude Code, a shell or the
/// model resolves the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// A Markdown link.
    Link,
    /// Ordinary prose, or a code block in a language other than shell.
    Prose,
    /// Inline code that contains only the path.
    CodeSpan,
    /// An `@path` include, which Claude Code replaces with the file's content.
    Include,
    /// A shell command that the text tells the model to run, in a code block or inline code.
    Shell,
    Injection,
    /// A hook's `command`, which a shell runs.
    Hook,
    /// The `command` or `args` of a hook that has `args`. Such a hook runs without a shell.
    HookArgument,
    /// A `Bash(…)` rule in `allowed-tools`.
    Grant,
    /// Anywhere in a script file that is part of a skill.
    Script,
}

/// What a command does with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// The path is the program that is run, as in `./build.sh`.
    Executed,
    /// The path is a script that an interpreter runs, as in `python3 build.py`.
    Interpreted,
    /// The file is read by a command such as `cat`, for which Claude Code checks read permission.
    Read,
    Written,
    Other,
}

impl Place {
    /// Whether a path in this context is used without the model's involvement, as in a hook. The
    /// model then has no chance to work around a wrong path.
    pub fn is_automatic(self) -> bool {
        matches!(self, Self::Include | Self::Injection | Self::Hook | Self::HookArgument)
    }

    pub fn is_hook(self) -> bool {
        matches!(self, Self::Hook | Self::HookArgument)
    }

    /// Whether this place is a command line, or a permission rule that must match a command line.
    pub fn is_command(self) -> bool {
        matches!(
            self,
            Self::Shell | Self::Injection | Self::Hook | Self::HookArgument | Self::Grant
        )
    }

    /// Whether an unquoted space ends a path in this place.
    pub fn splits_at_spaces(self) -> bool {
        matches!(
            self,
            Self::Include | Self::Shell | Self::Injection | Self::Hook | Self::Grant | Self::Script
        )
    }

    pub fn with_article(self) -> String {
        format!("{} {}", if self.name().starts_with('i') { "an" } else { "a" }, self.name())
    }

    /// The name of this place in messages and in JSON output.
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

    /// Whether the path is only a mention of a file name, such as `README.md` in prose, which could
    /// mean any file with that name.
    pub fn is_vague(&self) -> bool {
        self.is_mention() && !self.path.contains('/')
    }

    /// Whether the path is relative, and nothing runs, includes or links to it.
    pub fn is_mention(&self) -> bool {
        self.anchor == Anchor::None && !self.is_acted_on()
    }

    /// Whether something runs the path, includes it or links to it.
    pub fn is_acted_on(&self) -> bool {
        self.place.is_automatic() || self.place == Place::Link || self.is_run()
    }

    /// The text that the offsets in `self.host` refer to. `source` is the text of the whole file.
    pub fn host_text<'a>(&'a self, source: &'a str) -> &'a str {
        self.host.scalar.as_ref().map_or(source, |scalar| &scalar.text)
    }

    /// The path as written, including a leading variable or `~/`. A quote after the variable, as in
    /// `"$HOME"/a.sh`, is removed.
    pub fn typed(&self, source: &str) -> String {
        self.host_text(source)[self.host.span.clone()].replace("\"/", "/")
    }
}
