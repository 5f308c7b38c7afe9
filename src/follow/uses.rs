//! Carrying a new name to where the old one is used in text, and to nothing that only looks alike.

use std::ops::Range;
use std::path::Path;

use aho_corasick::AhoCorasick;

use super::document::{Document, Role};
use super::rules::{self, Rule};
use super::{Obstacle, ObstacleKind, Relocation};
use crate::diagnostic::Diagnostic;
use crate::paths;
use crate::syntax::frontmatter::Frontmatter;
use crate::syntax::splice::Splices;
use crate::syntax::yaml::Value;
use crate::syntax::{quote, text, tools};
use crate::workspace::{Catalog, ScopeKind};

pub struct Uses<'a> {
    catalog: &'a Catalog,
    relocations: &'a [Relocation],
    /// The relocation, the old name and the new one, for each pattern of `finder`.
    renames: Vec<(usize, &'a str, &'a str)>,
    finder: Option<AhoCorasick>,
}

enum Verdict {
    Use,
    Ambiguous,
    Unrelated,
}

/// Words after which `/name` is a path or a route.
const TAKE_A_PATH: &str = "get post put patch delete head cd ls cat rm mkdir cp mv chmod chown curl mount workdir \
                           volume location route routes endpoint endpoints path url directory folder dir page";
/// Words before which it is one.
const NAME_A_PATH: &str = "route routes endpoint endpoints path url directory folder dir page api";

impl<'a> Uses<'a> {
    pub fn new(catalog: &'a Catalog, relocations: &'a [Relocation]) -> Self {
        let all = relocations.iter().enumerate();
        let renames: Vec<_> =
            all.flat_map(|(index, it)| it.renames.iter().map(move |(old, new)| (index, &**old, &**new))).collect();
        let finder =
            (!renames.is_empty()).then(|| AhoCorasick::new(renames.iter().map(|(_, old, _)| old)).ok()).flatten();
        Self { catalog, relocations, renames, finder }
    }

    pub fn could_be_in(&self, source: &str) -> bool {
        self.finder.as_ref().is_some_and(|finder| finder.is_match(source))
            || source.contains("Skill(")
            || source.contains("UserPromptExpansion")
    }

    /// Renames each certain use in `source` and counts them. Each doubtful one gets a note.
    pub fn carry(
        &self,
        source: &str,
        path: &Path,
        role: Role,
        active: &[bool],
        splices: &mut Splices,
        notes: &mut Vec<Diagnostic>,
    ) -> usize {
        let mut carried = self.carry_hook_matchers(source, active, splices);
        let Some(finder) = &self.finder else { return carried };
        let frontmatter = Frontmatter::parse(source);
        let skills_list = frontmatter.field("skills").map(|field| field.value_span.clone()).unwrap_or_default();
        // Their rules and matchers are followed by meaning, elsewhere.
        let is_settings = ["settings.json", "settings.local.json"].contains(&paths::file_name(path));
        let is_workflow = path.to_string_lossy().contains(".github") || paths::file_name(path).contains("-ci.");
        for found in finder.find_overlapping_iter(source) {
            let (relocation, old, new) = self.renames[found.pattern().as_usize()];
            if !active[relocation] || !self.is_visible_from(relocation, old, path) {
                continue;
            }
            let (before, after) = surroundings(source, found.range());
            let verdict = if continues_name(after) {
                Verdict::Unrelated
            } else if skills_list.contains(&found.start()) && !before.ends_with(is_name_char) || is_skill_call(before) {
                if is_settings || after.starts_with(":*") && self.has_namespace(old) {
                    Verdict::Unrelated
                } else {
                    Verdict::Use
                }
            } else {
                slash_use(before, old, after, role, is_workflow)
            };
            match verdict {
                Verdict::Use => carried += usize::from(splices.replace(found.range(), new)),
                Verdict::Ambiguous if notes.len() < 100 => notes.push(
                    Diagnostic::warning(format!("left a `/{old}` that may or may not be the command"))
                        .code("ambiguous-use")
                        .at(path, source, found.start() - 1..found.end())
                        .help(format!("if it is, change it to `/{new}`")),
                ),
                _ => {}
            }
        }
        carried
    }

    /// Whether other commands have names that start with `name:`.
    fn has_namespace(&self, name: &str) -> bool {
        let starts = |other: String| other.strip_prefix(name).is_some_and(|rest| rest.starts_with(':'));
        self.catalog.entries.iter().any(|entry| starts(entry.slash_name()))
    }

    /// A file means the nearest command of a name: not one in a sibling project, nor one that a nearer one hides.
    fn is_visible_from(&self, relocation: usize, name: &str, path: &Path) -> bool {
        let own = &self.catalog.entries[self.relocations[relocation].entry].scope;
        let has_own = |entry: &crate::workspace::Entry| {
            entry.scope.kind == ScopeKind::Project
                && entry.name == name
                && path.starts_with(&entry.scope.base)
                && !own.base.starts_with(&entry.scope.base)
        };
        let is_outside = !path.starts_with(&own.base)
            && self
                .catalog
                .entries
                .iter()
                .any(|it| it.name == name && it.scope != *own && it.scope.kind == ScopeKind::Project);
        own.kind != ScopeKind::Project || !is_outside && !self.catalog.entries.iter().any(has_own)
    }

    /// Hooks in a page's frontmatter see the folder's name, as those in settings do.
    fn carry_hook_matchers(&self, source: &str, active: &[bool], splices: &mut Splices) -> usize {
        if !source.contains("UserPromptExpansion") {
            return 0;
        }
        let frontmatter = Frontmatter::parse(source);
        let Some(field) = frontmatter.field("hooks") else { return 0 };
        let Some(Value::List(groups)) = field.value.get("UserPromptExpansion") else { return 0 };
        let mut carried = 0;
        for typed in groups.iter().filter_map(|group| group.get("matcher")?.as_text()) {
            let mut matcher = typed.to_owned();
            for (relocation, _) in self.relocations.iter().zip(active).filter(|(_, is_active)| **is_active) {
                let (old, new) = (&relocation.before.name, &relocation.after.name);
                if rules::hook_matches(&matcher, old) == Some(true) && rules::hook_matches(&matcher, new) == Some(false)
                {
                    matcher = rules::hook_matcher_with(&matcher, old, new, !relocation.renames.is_empty());
                }
            }
            for (offset, line) in text::lines(&source[field.value_span.clone()]).filter(|_| matcher != typed) {
                if let Some((lead, value)) = line.split_once("matcher:")
                    && value.trim().trim_matches(['"', '\'']) == typed
                {
                    let start = field.value_span.start + offset + lead.len() + "matcher:".len();
                    carried +=
                        usize::from(splices.replace(start..start + value.len(), format!(" {}", quote::yaml(&matcher))));
                }
            }
        }
        carried
    }

    /// A page may forbid a whole group of skills, as in `Skill(git:*)`, and a new name can fall outside it.
    pub fn lost_denials(&self, document: &Document) -> Vec<Obstacle> {
        let source = &document.file.text;
        if document.role != Role::Markdown || self.renames.is_empty() || !source.contains("Skill(") {
            return vec![];
        }
        let frontmatter = Frontmatter::parse(source);
        let mut obstacles = vec![];
        for field in ["disallowed-tools", "disallowedTools"].iter().filter_map(|key| frontmatter.field(key)) {
            let typed = tools::rules(&field.value);
            let rules: Vec<Rule> = typed.iter().filter_map(|rule| Rule::parse(rule)).collect();
            for (relocation, it) in self.relocations.iter().enumerate() {
                let is_carried =
                    |rule: &Rule| it.renames.iter().any(|(old, _)| old == rule.name && !self.has_namespace(old));
                let is_lost = rules.iter().any(|rule| rule.covers(&it.before, true))
                    && !rules.iter().any(|rule| rule.covers(&it.after, true) || is_carried(rule));
                if is_lost {
                    let diagnostic = Diagnostic::warning("a rule that forbids it would not cover its new name")
                        .code("lost-denial")
                        .at(document.path, source, field.value_span.clone())
                        .help(format!("add `Skill({})` there, and run the command again", it.after.name));
                    obstacles.push(Obstacle { relocation, diagnostic, kind: ObstacleKind::Unsafe });
                }
            }
        }
        obstacles
    }
}

/// The rest of the line on each side of `span`, as far as it can matter.
fn surroundings(source: &str, span: Range<usize>) -> (&str, &str) {
    let before = &source[text::floor_boundary(source, span.start.saturating_sub(200))..span.start];
    let after = &source[span.end..text::floor_boundary(source, span.end + 200)];
    (before.rsplit('\n').next().unwrap_or_default(), after.lines().next().unwrap_or_default())
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-:".contains(c)
}

/// Whether the text goes on to a longer name, a file's ending or a deeper path.
fn continues_name(after: &str) -> bool {
    let joined =
        after.strip_prefix([':', '.', '?']).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphanumeric()))
            || after.strip_prefix(':').is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    joined || after.starts_with(|c: char| c.is_ascii_alphanumeric() || "_-/".contains(c) || c.is_lowercase())
}

/// `Skill(name`, `Skill("/name`, `Skill(skill: "name` and `"skill": "name`.
fn is_skill_call(before: &str) -> bool {
    let unquoted = before.trim_end_matches('/').trim_end_matches(['"', '\'', '\\']);
    let key = unquoted.trim_end().strip_suffix([':', '=']).map(|key| key.trim_end().trim_end_matches(['"', '\'']));
    unquoted.ends_with("Skill(")
        || key.is_some_and(|key| key.ends_with("skill") && (key.contains("Skill") || unquoted.len() < before.len()))
}

fn slash_use(before: &str, name: &str, after: &str, role: Role, is_workflow: bool) -> Verdict {
    let Some(before) = before.strip_suffix('/') else { return Verdict::Unrelated };
    // Stars before it are a glob, unless they open an emphasis that closes after it.
    let lead = if after.contains('*') { before.trim_end_matches('*') } else { before };
    let is_in_path = lead.ends_with(|c: char| c.is_ascii_alphanumeric() || "/\\._-~})]<:%*".contains(c));
    let unquoted = before.trim_end_matches(['"', '\'']);
    let is_link = before.ends_with("](")
        || before.ends_with("]: ")
        || ["href=", "src=", "to="].iter().any(|it| unquoted.ends_with(it));
    if is_in_path || is_link {
        return Verdict::Unrelated;
    }
    let is_in = |words: &str, word: Option<&str>| {
        word.is_some_and(|word| words.split(' ').any(|it| it.eq_ignore_ascii_case(word)))
    };
    let is_gap = |c: char| !c.is_alphanumeric();
    let last_word = before.trim_end_matches([' ', '`', '"', '\'', ':']).rsplit(is_gap).next();
    let next_word = after.trim_start_matches([' ', '`', '"', '\'']).split(is_gap).next();
    let line = before.to_ascii_lowercase();
    // In Chinese a name can run straight into the next word, and then a longer name looks just the same.
    let runs_on = !name.is_ascii() && after.starts_with(char::is_alphanumeric)
        || before.ends_with(char::is_alphanumeric) && before.trim_end_matches(char::is_alphanumeric).ends_with('/');
    let is_certain = match role {
        _ if runs_on => false,
        // No path and no route has a colon in it.
        _ if name.contains(':') => true,
        _ if is_in(TAKE_A_PATH, last_word) => false,
        Role::Markdown | Role::Prose => !is_in(NAME_A_PATH, next_word),
        _ => line.contains("claude") || is_workflow && (line.contains("prompt") || line.trim().is_empty()),
    };
    if is_certain { Verdict::Use } else { Verdict::Ambiguous }
}
