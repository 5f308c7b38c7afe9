//! Facts about how Claude Code behaves, as observed in the release [`VERSION`].

use std::fmt;
use std::sync::LazyLock;

use foldhash::HashMap;

pub const VERSION: &str = "2.1.358";

/// The frontmatter keys that Claude Code reads. Claude Code silently ignores all other keys.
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

/// The maximum number of characters of `description` plus `when_to_use` that Claude Code shows the
/// model for one skill.
pub const LISTED_DESCRIPTION: usize = 1536;
/// The fraction of the context window that Claude Code allows for the skill listing: the list of
/// skill names and descriptions that the model sees.
pub const LISTING_SHARE: f64 = 0.01;
/// The built-in skills and commands that Claude Code adds to the skill listing that the model sees.
/// Each entry has a name, the length of its description, and whether Claude Code may drop that
/// description when the listing is too long.
pub const OWN_LISTING: [(&str, usize, bool); 13] = [
    ("dataviz", 1436, false),
    ("update-config", 690, false),
    ("keybindings-help", 228, false),
    ("code-review", 1060, false),
    ("simplify", 176, false),
    ("fewer-permission-prompts", 163, false),
    ("loop", 336, false),
    ("claude-api", 1172, false),
    ("workflow-authoring", 230, false),
    ("run", 361, false),
    ("plugin-authoring", 255, false),
    ("init", 59, true),
    ("security-review", 71, true),
];

/// The one bundled skill that Claude Code still lists when bundled skills are disabled.
pub const ALWAYS_BUNDLED: &str = "plugin-authoring";

/// The parts of Claude Code's behaviour that depend on the selected model.
#[derive(Clone, Copy)]
pub struct ModelFacts {
    /// The size of the model's context window in characters, as Claude Code estimates it.
    pub window_characters: usize,
    pub default_effort: &'static str,
    pub lacks_efforts: &'static [&'static str],
    /// With some models, Claude Code gives its built-in `security-review` a longer description than
    /// the length recorded in [`OWN_LISTING`]. This is the number of extra characters.
    pub longer_own_listing: usize,
}

/// Returns the facts for the model `id`, which is a full model name or an alias such as `opus`. The
/// suffix `[1m]` selects the context window of one million tokens.
pub fn model_facts(id: &str, allows_long_context: bool) -> ModelFacts {
    let is_any = |parts: &[&str]| parts.iter().any(|part| id.contains(part));
    let is_older = is_any(&["claude-3", "-4-5", "-4-6", "sonnet-4"]);
    let is_newest = !id.contains("claude-")
        && ["opus", "sonnet", "haiku", "fable", "best"].iter().any(|alias| id.starts_with(alias))
        || is_any(&["-5-5", "-5-6", "fable", "opus-4-1"]);
    let tokens = if allows_long_context && (!is_older || id.ends_with("[1m]")) {
        1_000_000
    } else {
        200_000
    };
    ModelFacts {
        window_characters: tokens * if is_older { 4 } else { 3 },
        default_effort: if is_newest {
            "medium"
        } else if is_any(&["opus-4-7"]) {
            "xhigh"
        } else {
            "high"
        },
        lacks_efforts: if is_any(&["-4-6", "opus-4-5"]) {
            &["xhigh"]
        } else if is_older {
            &EFFORTS
        } else {
            &[]
        },
        longer_own_listing: if is_older || is_any(&["opus-4-7"]) || id.ends_with("sonnet-5") {
            19
        } else {
            0
        },
    }
}

/// What a `/name` that is built into Claude Code stands for.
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

/// Whether Claude Code reserves `name`, so that a user's skill cannot be invoked by that name.
pub fn is_reserved_name(name: &str) -> bool {
    ["claude-api", "workflow-authoring"].contains(&name)
        || name
            .split(':')
            .next()
            .is_some_and(|first| first.eq_ignore_ascii_case("anthropic-skills"))
}

/// Removes from `name` the words that Claude Code forbids in the name of a third-party plugin or
/// marketplace, such as "claude". `name` must have only lower-case letters, digits and hyphens.
pub fn without_official_words(name: &str) -> String {
    let words = name.trim_start_matches("claude-code").trim_start_matches("cc-plugin-").split('-');
    let words =
        words.filter(|word| !["", "claude", "anthropic", "anthropics", "official"].contains(word));
    words.collect::<Vec<_>>().join("-")
}

/// Whether Claude Code refuses to load a skill from `skills/<folder>`, because the name is
/// reserved.
pub fn is_reserved_folder(folder: &str) -> bool {
    folder.eq_ignore_ascii_case("synced") || is_reserved_name(folder)
}

/// Estimates the number of tokens in `text`, at four bytes per token. Bytes are counted instead of
/// characters, because a Chinese character uses more tokens than an English letter, and also takes
/// more bytes.
pub fn estimated_tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}
