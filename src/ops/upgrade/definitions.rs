//! Finds the functions, classes and shell variables that the code in a SKILL.md defines. A definition
//! must stay in SKILL.md if the other code there uses it.

use std::ops::Range;

use foldhash::HashMap;

use super::movable::SectionedSkill;
use crate::base::text;

impl SectionedSkill<'_> {
    /// Whether the code in `span` defines a function, class or shell variable that the rest of
    /// SKILL.md often uses. Every use of the skill then needs the definition.
    pub fn defines_a_helper(&self, span: &Range<usize>) -> bool {
        const USES: usize = 3;
        let part = &self.source[span.clone()];
        let names = Vec::from_iter(part.lines().filter_map(defined_name));
        if names.is_empty() {
            return false;
        }
        let (all, own) = (&self.names, name_uses(part));
        names.into_iter().any(|name| {
            let [all, own] = [all, &own].map(|uses| uses.get(name).copied().unwrap_or_default());
            all.uses >= own.uses + USES && all.definitions == own.definitions
        })
    }
}

/// How often a text defines and uses each name of a function, class or shell variable.
pub type NameUses<'a> = HashMap<&'a str, Counts>;

#[derive(Clone, Copy, Default)]
pub struct Counts {
    definitions: usize,
    uses: usize,
}

pub fn name_uses(source: &str) -> NameUses<'_> {
    let mut names = NameUses::default();
    let lines = source.lines().map(bare);
    for name in lines.filter_map(defined_name) {
        names.entry(name).or_default().definitions += 1;
    }
    if names.is_empty() {
        return names;
    }
    for word in source.split_inclusive(|c| !is_in_name(c)) {
        let name = word.trim_end_matches(|c| !is_in_name(c));
        // A plain word such as `main` also occurs in prose, so only its calls count.
        let is_used = word.ends_with('(') || !name.chars().skip(1).all(char::is_lowercase);
        names.entry(name).and_modify(|counts| counts.uses += usize::from(is_used));
    }
    names
}

/// Whether the definition of a function or class starts on `line`.
pub fn starts_on(line: &str) -> bool {
    definition(bare(line)).is_some()
}

/// The name of the function or class whose definition starts on `line`.
fn definition(line: &str) -> Option<&str> {
    let rest = ["def ", "function ", "class "]
        .into_iter()
        .find_map(|keyword| line.strip_prefix(keyword))?;
    Some(&rest[..text::run_end(rest, 0, is_in_name)]).filter(|name| !name.is_empty())
}

/// The name of the function, class or shell variable that `line` defines.
fn defined_name(line: &str) -> Option<&str> {
    definition(line).or_else(|| shell_function(line)).or_else(|| variable(line))
}

/// The name of the shell function whose definition starts on `line`, as in `deploy() {`.
fn shell_function(line: &str) -> Option<&str> {
    line.trim_end()
        .strip_suffix("() {")
        .filter(|name| name.contains('_') && name.chars().all(is_in_name))
}

/// The name of the shell variable that `line` sets, such as `OUT_DIR`.
fn variable(line: &str) -> Option<&str> {
    let (name, value) = bare(line).split_once('=')?;
    let is_name = name.len() > 2 && name.chars().all(|c| is_in_name(c) && !c.is_lowercase());
    // A constant such as `PORT=8080` is a sample setting, which no later command depends on.
    (is_name && value.contains('$')).then_some(name)
}

/// Removes the indentation and the keywords that can stand before a definition.
fn bare(line: &str) -> &str {
    line.trim_start().trim_start_matches("async ").trim_start_matches("export ")
}

pub fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
