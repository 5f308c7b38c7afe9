//! How Claude Code matches a permission rule or a hook's matcher against a name or a file.

pub mod lists;
mod updates;

use std::path::{Path, PathBuf};

pub use self::updates::{CommandRules, PathMove, Renaming};
use super::names::Claim;
use super::settings::{Effect, Setting, Settings};
use super::{Entry, ScopeKind, Workspace};
use crate::base::paths;
use crate::files::PatternList;
use crate::syntax::{shell, tools};

/// A parsed `Skill(name)` permission rule.
#[derive(Clone, Copy)]
pub struct SkillRule<'a> {
    typed: &'a str,
    pub name: &'a str,
    form: RuleForm,
}

#[derive(Clone, Copy, PartialEq)]
enum RuleForm {
    Exact,
    /// The rule ends in `:*` or ` *`, and matches every skill name that starts with `name`.
    Prefix,
    /// The rule has the form `Skill(skill:PATTERN)`, where `*` in the pattern matches any text.
    Wildcard,
}

/// The rules for one file tool (such as `Read`) and one effect (such as deny) in one settings file.
pub struct FileRules<'a> {
    pub tool: &'static str,
    pub effect: Effect,
    /// The rules, indexed by the line numbers of their patterns in `lists`.
    pub rules: Vec<&'a Setting>,
    /// The rules' patterns, grouped by base folder. The string is the prefix that selects that
    /// folder in a rule: `//`, `~/`, `/` or `./`.
    pub lists: Vec<(&'static str, PatternList)>,
}

impl<'a> SkillRule<'a> {
    pub fn parse(typed: &'a str) -> Option<Self> {
        let inner = tools::specifier(typed.trim(), "Skill")?;
        let parameter = inner.strip_prefix("skill:").map(str::trim);
        let inner = parameter.unwrap_or(inner);
        let inner = inner.strip_prefix('/').unwrap_or(inner);
        let (name, form) = match inner.strip_suffix(":*").or_else(|| inner.strip_suffix(" *")) {
            _ if parameter.is_some() && inner.contains('*') => (inner, RuleForm::Wildcard),
            Some(prefix) => (prefix, RuleForm::Prefix),
            None => (inner, RuleForm::Exact),
        };
        Some(Self { typed, name, form })
    }

    pub fn is_exact(&self) -> bool {
        self.form == RuleForm::Exact
    }

    pub fn matches(&self, name: &str) -> bool {
        match self.form {
            RuleForm::Exact => name == self.name,
            RuleForm::Prefix => name.starts_with(self.name),
            RuleForm::Wildcard => shell::matches(self.name, name),
        }
    }

    /// Whether the rule applies to the skill whose slash names are in `claim`. A deny rule applies
    /// if it matches the skill's name or any alias. Allow and ask rules must match the path-derived
    /// name.
    pub fn covers(&self, claim: &Claim, effect: Effect) -> bool {
        self.matches(&claim.name)
            || effect == Effect::Deny && claim.aliases.iter().any(|alias| self.matches(alias))
    }

    /// Whether the rule matches no name in `names` other than `name`.
    pub fn is_only_for<'n>(&self, name: &str, mut names: impl Iterator<Item = &'n str>) -> bool {
        names.all(|other| other == name || !self.matches(other))
    }

    /// The text of this rule, rewritten for the skill `name`. If a wildcard would then also match
    /// other `names`, returns the exact rule `Skill(name)`.
    pub fn renamed<'n>(&self, name: &str, names: impl Iterator<Item = &'n str>) -> String {
        if !self.is_exact() && !(SkillRule { name, ..*self }).is_only_for(name, names) {
            return format!("Skill({name})");
        }
        let start = self.name.as_ptr() as usize - self.typed.as_ptr() as usize;
        format!("{}{name}{}", &self.typed[..start], &self.typed[start + self.name.len()..])
    }
}

impl<'a> FileRules<'a> {
    pub const TOOLS: [&'static str; 3] = ["Read", "Edit", "Write"];

    /// Reads the rules as Claude Code does when it starts in `start`. Claude Code ignores letter
    /// case, and treats `a/**` like `a`.
    pub fn new(
        workspace: &Workspace,
        settings: &'a Settings,
        start: &Path,
        tool: &'static str,
        effect: Effect,
    ) -> Self {
        let own = if settings.scope == ScopeKind::Personal {
            paths::parent(&settings.path)
        } else {
            start
        };
        Self::among(workspace, settings.rules_with(effect), [start, own], tool, effect)
    }

    /// Compiles the `rules` for `tool`. A relative pattern is resolved from `start`. A pattern with
    /// one leading slash is resolved from `own`.
    fn among(
        workspace: &Workspace,
        rules: impl Iterator<Item = &'a Setting>,
        [start, own]: [&Path; 2],
        tool: &'static str,
        effect: Effect,
    ) -> Self {
        let mut found = Self { tool, effect, rules: vec![], lists: vec![] };
        for rule in rules {
            let Some(typed) = tools::specifier(rule.text.trim(), tool) else { continue };
            let (lead, base): (_, Option<PathBuf>) = match typed {
                _ if typed.starts_with("//") => ("//", start.ancestors().last().map(Into::into)),
                _ if typed.starts_with("~/") => ("~/", workspace.home.clone()),
                _ if typed.starts_with('/') => ("/", Some(own.into())),
                _ => ("./", Some(start.into())),
            };
            let Some(base) = base else { continue };
            let pattern = if lead == "./" {
                typed.strip_prefix(lead).unwrap_or(typed)
            } else {
                &typed[lead.len() - 1..]
            };
            let pattern = match pattern.strip_suffix("/**") {
                Some(folder) if !folder.is_empty() => folder,
                _ => pattern,
            };
            let at =
                found.lists.iter().position(|(_, list)| list.base == base).unwrap_or_else(|| {
                    found.lists.push((lead, PatternList::new(&base, true)));
                    found.lists.len() - 1
                });
            found.lists[at].1.add_lines(
                pattern.replace("\\(", "(").replace("\\)", ")").replace('\n', "?").as_bytes(),
                found.rules.len(),
            );
            found.rules.push(rule);
        }
        found
    }

    /// Finds a rule that matches `path`. Returns the rule, its index in `lists`, and the outermost
    /// parent folder that the rule matches (or else `path` itself).
    pub fn matching<'p>(
        &self,
        path: &'p Path,
        is_folder: bool,
    ) -> Option<(&'a Setting, usize, &'p Path)> {
        self.lists.iter().enumerate().find_map(|(index, (_, list))| {
            list.excluding(path, is_folder)
                .map(|(pattern, matched)| (self.rules[pattern.number - 1], index, matched))
        })
    }
}

/// Describes the deny rule that stops the model from reading `file` while it uses `entry`. `None`
/// if no rule does.
pub fn why_unreadable(workspace: &Workspace, entry: &Entry, file: &Path) -> Option<String> {
    let start = &*workspace.start;
    let is_blanket = |rule: &&Setting| ["Read", "*"].contains(&rule.text.trim());
    let lists = ["disallowed-tools", "disallowedTools"]
        .into_iter()
        .filter_map(|key| entry.frontmatter()?.get(key));
    let own = Vec::from_iter(lists.flat_map(tools::rules).map(|text| Setting { text, span: 0..0 }));
    let own_rules = FileRules::among(workspace, own.iter(), [start; 2], "Read", Effect::Deny);
    if let Some(rule) =
        own.iter().find(is_blanket).or(own_rules.matching(file, false).map(|(rule, ..)| rule))
    {
        return Some(format!("`{}` in the skill's `disallowed-tools`", rule.text));
    }
    workspace.settings_from(start).iter().find_map(|settings| {
        let matching =
            FileRules::new(workspace, settings, start, "Read", Effect::Deny).matching(file, false);
        let rule = settings
            .rules_with(Effect::Deny)
            .find(is_blanket)
            .or(matching.map(|(rule, ..)| rule))?;
        Some(format!("the deny rule `{}` in `{}`", rule.text, workspace.show(&settings.path)))
    })
}

/// Whether a hook with this `matcher` runs for the skill `name`. `None` if the matcher is a regular
/// expression that the `regex` crate cannot parse.
pub fn hook_matches(matcher: &str, name: &str) -> Option<bool> {
    if matcher.is_empty() || matcher == "*" {
        Some(true)
    } else if is_name_list(matcher) {
        Some(matcher.split(['|', ',']).any(|listed| listed.trim() == name))
    } else {
        regex::Regex::new(matcher).ok().map(|pattern| pattern.is_match(name))
    }
}

/// Whether `matcher` is a list of literal names such as `a|b`, which Claude Code compares exactly.
/// Any other matcher is an unanchored regular expression.
fn is_name_list(matcher: &str) -> bool {
    matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c))
}

/// Rewrites a hook's `matcher` so that it also matches the name `new`. If `drops_old` is true, an
/// alternative that is exactly `old` is replaced by `new`.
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
