//! Claude Code's settings: which files apply where, and what they say of skills.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;
use jsonc_parser::ast::Object;

use super::permissions::SkillRule;
use super::{Scope, ScopeKind, Workspace};
use crate::base::{limits, paths};
use crate::files::{Node, TextFile, Tree, Unreadable};
use crate::syntax::json;

/// One file of settings.
#[derive(Debug)]
pub struct Settings {
    pub path: PathBuf,
    pub scope: ScopeKind,
    /// What is not UTF-8 in it is replaced, as the client does.
    pub file: TextFile,
    /// The bytes that each replacement character in the text stands for.
    replaced: Vec<Vec<u8>>,
    /// Where it stops being JSON.
    pub flaw: Option<Range<usize>>,
    pub rules: Vec<(Effect, Setting)>,
    /// `skillOverrides`: each whole property, with its key, and its value as typed.
    pub overrides: Vec<(Setting, String)>,
    /// OpenCode's `permission.skill`, in the same form.
    pub switches: Vec<(Setting, String)>,
    /// The matchers of `UserPromptExpansion` hooks.
    pub matchers: Vec<Setting>,
    /// `enabledPlugins`, in the form of `overrides`.
    plugins: Vec<(Setting, String)>,
    /// The keys whose values are a string, a number or a switch, and the variables of `env`.
    scalars: Vec<(Setting, String)>,
    index: OnceLock<NameIndex>,
}

/// Where the rules and overrides for each name are, since there may be one for every skill.
#[derive(Debug, Default)]
struct NameIndex {
    /// By the name, or the start of names, that they give.
    rules: HashMap<String, Vec<usize>>,
    /// The other rules for skills, which may match any name.
    patterns: Vec<usize>,
    overrides: HashMap<String, usize>,
}

/// A string in settings, and its place.
#[derive(Clone, Debug)]
pub struct Setting {
    pub text: String,
    pub span: Range<usize>,
}

/// What a permission rule does. The later one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Allow,
    Ask,
    Deny,
}

impl Workspace<'_> {
    /// The settings files, there or not, of a client that starts in `start`. The strongest comes first.
    pub fn settings_paths(&self, start: &Path) -> Vec<(PathBuf, ScopeKind)> {
        let managed = Scope::managed().base;
        let mut parts = self.tree.children(&managed.join("managed-settings.d"));
        parts.retain(|path| {
            path.extension().is_some_and(|it| it == "json")
                && !paths::file_name(path).starts_with('.')
        });
        let managed = parts.into_iter().rev().chain([managed.join("managed-settings.json")]);

        // Local settings are the repository's, and in a worktree the main checkout's too.
        let repository =
            self.repository.as_ref().filter(|top| start.starts_with(top)).map(|top| self.git(top));
        let tops = repository.iter().flat_map(|it| [Some(&*it.top), it.main_checkout()]).flatten();
        let local = [start]
            .into_iter()
            .chain(tops)
            .map(|base| paths::join(base, ".claude/settings.local.json"));
        let personal = self.personal.as_ref().map(|personal| personal.folder.join("settings.json"));
        let mut project: Vec<_> =
            local.chain([paths::join(start, ".claude/settings.json")]).collect();
        project.dedup();
        project.retain(|path| Some(path) != personal.as_ref());

        let kinds = managed
            .map(|path| (path, ScopeKind::Managed))
            .chain(project.into_iter().map(|path| (path, ScopeKind::Project)));
        kinds.chain(personal.map(|path| (path, ScopeKind::Personal))).collect()
    }

    /// The settings that a client which starts in `start` can read, the strongest first.
    pub fn settings_from(&self, start: &Path) -> Vec<Settings> {
        self.settings_paths(start)
            .into_iter()
            .filter_map(|(path, scope)| Settings::read(self.tree, &path, scope).ok())
            .collect()
    }
}

impl Settings {
    pub fn read(tree: Tree, path: &Path, scope: ScopeKind) -> Result<Self, Unreadable> {
        let (bytes, mode) = tree.read(path, limits::FILE_BYTES)?;
        let exact = TextFile::decode(&bytes, mode).ok();
        let chunks = bytes.utf8_chunks().filter(|_| exact.is_none());
        let replaced = chunks
            .flat_map(|it| it.valid().matches('\u{fffd}').map(str::as_bytes).chain([it.invalid()]))
            .filter(|it| !it.is_empty());
        let replaced = replaced.map(<[u8]>::to_vec).collect();
        let file = exact
            .unwrap_or_else(|| TextFile::utf8(String::from_utf8_lossy(&bytes).into_owned(), mode));
        let (source, parsed) = (&file.text, json::parse(&file.text));
        let root = parsed.as_ref().ok();
        let inner =
            |keys: &[&str]| keys.iter().fold(root, |object, key| json::object(object?, key));
        let strings = |object: Option<&Object>, key| -> Vec<Setting> {
            let strings = object.map(|it| json::strings(it, key)).unwrap_or_default();
            strings
                .into_iter()
                .map(|it| Setting { text: it.value.to_string(), span: json::span(it) })
                .collect()
        };
        let properties = |object: Option<&Object>| {
            let property = |it: &jsonc_parser::ast::ObjectProp| {
                (
                    Setting { text: it.name.as_str().into(), span: json::span(it) },
                    source[json::span(&it.value)].to_owned(),
                )
            };
            object.into_iter().flat_map(|it| &it.properties).map(property).collect()
        };
        let lists = [(Effect::Allow, "allow"), (Effect::Ask, "ask"), (Effect::Deny, "deny")];
        let rules = lists.into_iter().flat_map(|(effect, key)| {
            strings(inner(&["permissions"]), key).into_iter().map(move |it| (effect, it))
        });
        let groups = inner(&["hooks"])
            .and_then(|hooks| json::property(hooks, "UserPromptExpansion")?.value.as_array());
        let matchers = groups
            .into_iter()
            .flat_map(|it| &it.elements)
            .flat_map(|group| strings(group.as_object(), "matcher"));
        let (rules, matchers) = (rules.collect(), matchers.collect());
        let (overrides, switches) =
            (properties(inner(&["skillOverrides"])), properties(inner(&["permission", "skill"])));
        let plugins = properties(inner(&["enabledPlugins"]));
        let mut scalars: Vec<(Setting, String)> = properties(root);
        scalars.retain(|(_, value)| !value.starts_with(['{', '[']));
        scalars.extend(properties(inner(&["env"])));
        let flaw = parsed.err();
        Ok(Self {
            path: path.into(),
            scope,
            replaced,
            flaw,
            rules,
            overrides,
            switches,
            matchers,
            plugins,
            scalars,
            file,
            index: OnceLock::new(),
        })
    }

    /// The file with other text, in which what was not UTF-8 has its bytes again.
    pub fn node_with(&self, text: &str) -> Node {
        let text = &json::with_long_lists_wrapped(self.text(), text);
        if self.replaced.is_empty() {
            return self.file.node_with(text);
        }
        let originals = [&[][..]]
            .into_iter()
            .chain(self.replaced.iter().map(Vec::as_slice))
            .chain(std::iter::repeat("\u{fffd}".as_bytes()));
        let bytes = originals
            .zip(text.split('\u{fffd}'))
            .flat_map(|(original, part)| [original, part.as_bytes()].concat())
            .collect();
        Node::File { bytes, mode: self.file.mode }
    }

    /// Whether it switches the plugin `name@marketplace` on or off.
    pub fn enables_plugin(&self, id: &str) -> Option<bool> {
        self.plugins.iter().rfind(|(key, _)| key.text == id).map(|(_, value)| value != "false")
    }

    /// The value of a top-level key or of a variable, without its quotes.
    pub fn scalar(&self, key: &str) -> Option<&str> {
        self.scalars
            .iter()
            .rfind(|(other, _)| other.text == key)
            .map(|(_, value)| value.trim_matches('"'))
    }

    pub fn text(&self) -> &str {
        &self.file.text
    }

    pub fn rules_with(&self, effect: Effect) -> impl Iterator<Item = &Setting> + Clone {
        self.rules.iter().filter(move |(other, _)| *other == effect).map(|(_, rule)| rule)
    }

    /// Those of the [rules](Self::rules_with) that could speak of a skill with one of these `names`, in order.
    pub fn rules_near<'n>(
        &self,
        effect: Effect,
        names: impl Iterator<Item = &'n String>,
    ) -> Vec<&Setting> {
        let index = self.index();
        let starts = names.filter(|_| !index.rules.is_empty());
        let starts = starts.flat_map(|name| (0..=name.len()).filter_map(|end| name.get(..end)));
        let near: BTreeSet<_> =
            starts.filter_map(|it| index.rules.get(it)).flatten().chain(&index.patterns).collect();
        near.into_iter()
            .map(|at| &self.rules[*at])
            .filter(|(it, _)| *it == effect)
            .map(|(_, rule)| rule)
            .collect()
    }

    fn index(&self) -> &NameIndex {
        self.index.get_or_init(|| {
            let mut index = NameIndex::default();
            for (at, (_, rule)) in
                self.rules.iter().enumerate().filter(|(_, (_, it))| it.text.contains("Skill"))
            {
                match SkillRule::parse(&rule.text).filter(|it| !it.name.contains('*')) {
                    Some(rule) => index.rules.entry(rule.name.into()).or_default().push(at),
                    None => index.patterns.push(at),
                }
            }
            index.overrides = self
                .overrides
                .iter()
                .enumerate()
                .map(|(at, (key, _))| (key.text.clone(), at))
                .collect();
            index
        })
    }

    /// Keeps the rules, overrides, switches and matchers that pass, each given with what it does.
    pub fn retain(&mut self, mut keeps: impl FnMut(&str, &str) -> bool) {
        self.rules.retain(|(effect, rule)| keeps(&rule.text, &format!("{effect:?}")));
        self.matchers.retain(|matcher| keeps(&matcher.text, "hook"));
        self.overrides.retain(|(key, value)| keeps(&key.text, value));
        self.switches.retain(|(key, value)| keeps(&key.text, value));
        self.index = OnceLock::new();
    }

    /// The `skillOverrides` property for the skill with this folder's name, and its value without the quotes.
    pub fn override_for(&self, name: &str) -> Option<(&Setting, &str)> {
        let (key, value) = &self.overrides[*self.index().overrides.get(name)?];
        Some((key, value.trim_matches('"')))
    }
}
