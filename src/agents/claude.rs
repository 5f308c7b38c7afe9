//! Facts about Claude Code, as of [`VERSION`].

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use super::{Arguments, Facts, Naming, Switch};

pub const VERSION: &str = "2.1.358";

pub(super) const FACTS: Facts = Facts {
    title: "Claude Code",
    project: &[".claude"],
    personal: &[".claude"],
    loads_nested: false,
    signs: &[".claude", "CLAUDE.md"],
    naming: Naming::Declared,
    manual_only: Switch::Key,
    arguments: Arguments::ZeroBased,
    injects: true,
    needs: &[],
};

/// The frontmatter keys that it reads. It ignores others without a word.
pub const KEYS: [&str; 20] = [
    "name",
    "description",
    "when_to_use",
    "argument-hint",
    "arguments",
    "disable-model-invocation",
    "user-invocable",
    "allowed-tools",
    "disallowed-tools",
    "model",
    "effort",
    "context",
    "agent",
    "background",
    "hooks",
    "paths",
    "shell",
    "metadata",
    "license",
    "compatibility",
];

pub const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

/// Characters of `description` and `when_to_use` that one skill gets in the model's listing.
pub const LISTED_DESCRIPTION: usize = 1536;
/// Characters of the whole listing, past which descriptions are dropped.
pub const LISTING_BUDGET: usize = 8000;

/// A slash name that the client brings along.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Command,
    BundledSkill,
    AliasOf(&'static str),
}

static BUILTINS: LazyLock<HashMap<&str, Builtin>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let (name, kind) = line.split_once('\t')?;
        let builtin = match kind.split_once('\t') {
            Some((_, target)) => Builtin::AliasOf(target),
            None if kind == "bundled-skill" => Builtin::BundledSkill,
            None => Builtin::Command,
        };
        Some((name, builtin))
    };
    include_str!("claude-builtins.tsv").lines().filter_map(row).collect()
});

pub fn builtin(name: &str) -> Option<Builtin> {
    BUILTINS.get(name).copied()
}

impl Builtin {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Command => "built-in command",
            Self::BundledSkill => "bundled skill",
            Self::AliasOf(_) => "built-in alias",
        }
    }
}

impl fmt::Display for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AliasOf(target) => write!(f, "an alias of the built-in `/{target}`"),
            _ => write!(f, "a {}", self.kind()),
        }
    }
}

/// A slash name that the client keeps for itself.
pub fn is_reserved_name(name: &str) -> bool {
    name.split(':').next().is_some_and(|first| first.eq_ignore_ascii_case("anthropic-skills"))
}

/// A folder of `skills/` that the client does not load.
pub fn is_reserved_folder(folder: &str) -> bool {
    folder.eq_ignore_ascii_case("synced") || is_reserved_name(folder)
}

/// A rough count that holds for Chinese as well as for English.
pub fn estimated_tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}
