//! How Claude Code matches a permission rule or a hook's matcher against a skill's name.

use crate::syntax::tools;
use crate::workspace::names::Claim;

/// A `Skill(…)` rule that names something.
pub struct Rule<'a> {
    typed: &'a str,
    pub name: &'a str,
    /// It ends in `:*` or ` *`, and then matches every name that merely starts with `name`.
    is_prefix: bool,
}

impl<'a> Rule<'a> {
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

    /// The same rule for another name.
    pub fn renamed(&self, name: &str) -> String {
        let start = self.name.as_ptr() as usize - self.typed.as_ptr() as usize;
        format!("{}{name}{}", &self.typed[..start], &self.typed[start + self.name.len()..])
    }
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
