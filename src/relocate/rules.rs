//! How Claude Code matches a permission rule or a hook's matcher against a skill's name.

use std::path::Path;

use ignore::gitignore::GitignoreBuilder;

use crate::base::paths;
use crate::files::Tree;
use crate::syntax::tools;
use crate::view::names::{Claim, Names};

/// A `Skill(…)` rule that names something.
pub struct SkillRule<'a> {
    typed: &'a str,
    pub name: &'a str,
    /// It ends in `:*` or ` *`, and then matches every name that merely starts with `name`.
    is_prefix: bool,
}

impl<'a> SkillRule<'a> {
    pub fn parse(typed: &'a str) -> Option<Self> {
        let inner = tools::specifier(typed.trim(), "Skill")?;
        let inner = inner.strip_prefix('/').unwrap_or(inner);
        let inner = inner.strip_prefix("skill:").unwrap_or(inner);
        let prefix = inner.strip_suffix(":*").or_else(|| inner.strip_suffix(" *"));
        Some(Self { typed, name: prefix.unwrap_or(inner), is_prefix: prefix.is_some() })
    }

    pub fn matches(&self, name: &str) -> bool {
        if self.is_prefix { name.starts_with(self.name) } else { name == self.name }
    }

    /// A denial holds under any of a skill's names. Other rules must match the one that the model is shown first.
    pub fn covers(&self, claim: &Claim, is_denial: bool) -> bool {
        self.matches(&claim.name) || is_denial && claim.aliases.iter().any(|alias| self.matches(alias))
    }

    /// Whether, of all `names`, it matches none but `name`.
    pub fn is_only_for(&self, name: &str, names: &Names) -> bool {
        match self.is_prefix {
            true => names.iter().all(|(other, _)| other == name || !self.matches(other)),
            false => self.name == name || names.winner(self.name).is_none(),
        }
    }

    /// The same rule for another name, or the exact one where that would also catch longer `names`.
    pub fn renamed(&self, name: &str, names: &Names) -> String {
        if !(SkillRule { name, ..*self }).is_only_for(name, names) {
            return format!("Skill({name})");
        }
        let start = self.name.as_ptr() as usize - self.typed.as_ptr() as usize;
        format!("{}{name}{}", &self.typed[..start], &self.typed[start + self.name.len()..])
    }
}

/// The rule that keeps guarding a file at `to`, if `typed` is a `Read` or `Edit` rule that matches only its old place.
/// `base` is the folder that the rule's paths start from.
pub fn file_rule_for(typed: &str, base: &Path, from: &Path, to: &Path) -> Option<String> {
    let (tool, pattern) =
        ["Read", "Edit", "Write"].iter().find_map(|tool| Some((tool, tools::specifier(typed, tool)?)))?;
    let lead = ["~/", "//", "./", "/"].into_iter().find(|lead| pattern.starts_with(lead)).unwrap_or_default();
    let home = std::env::home_dir().map(|home| Tree::DISK.real(&home));
    let base = match lead {
        "~/" => home.as_deref()?,
        "//" => base.ancestors().last()?,
        _ => base,
    };
    // An exact path is fixed like any other mention.
    if !from.starts_with(base) || !to.starts_with(base) || base.join(&pattern[lead.len()..]) == from {
        return None;
    }
    let mut matcher = GitignoreBuilder::new(base);
    matcher.add_line(None, &pattern[lead.len().saturating_sub(1)..]).ok()?;
    let matcher = matcher.build().ok()?;
    let matches = |path| matcher.matched_path_or_any_parents(path, false).is_ignore();
    (matches(from) && !matches(to)).then(|| format!("{tool}({lead}{})", paths::slashed(&paths::relative(to, base))))
}

/// Whether a hook with this matcher runs for `name`. `None` if the pattern cannot be evaluated here.
pub fn hook_matches(matcher: &str, name: &str) -> Option<bool> {
    if matcher.is_empty() || matcher == "*" {
        Some(true)
    } else if is_name_list(matcher) {
        Some(matcher.split(['|', ',']).any(|listed| listed.trim() == name))
    } else {
        regex::Regex::new(matcher).ok().map(|pattern| pattern.is_match(name))
    }
}

/// A matcher of plain names is compared exactly. Any other is a regular expression, and not anchored.
fn is_name_list(matcher: &str) -> bool {
    matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c))
}

/// `matcher`, changed to match `new` as well. With `drops_old`, an alternative that is just `old` makes way.
pub fn hook_matcher_with(matcher: &str, old: &str, new: &str, drops_old: bool) -> String {
    let anchored = |name: &str| format!("^{}$", regex::escape(name).replace("\\-", "-"));
    if !is_name_list(matcher) {
        return match matcher {
            _ if drops_old && matcher == anchored(old) => anchored(new),
            _ => format!("{matcher}|{}", anchored(new)),
        };
    }
    let names = matcher.split(['|', ',']).map(str::trim).flat_map(|name| match name == old {
        true if drops_old => vec![new],
        true => vec![old, new],
        false => vec![name],
    });
    match is_name_list(new) {
        true => names.collect::<Vec<_>>().join("|"),
        false => names.map(anchored).collect::<Vec<_>>().join("|"),
    }
}
