//! Claude Code's settings files: which files apply in a folder, and what they say about skills.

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

/// One parsed settings file, such as `.claude/settings.json`.
#[derive(Debug)]
pub struct Settings {
    pub path: PathBuf,
    pub scope: ScopeKind,
    /// The file's text. Invalid UTF-8 is replaced with U+FFFD, as Claude Code does.
    pub file: TextFile,
    /// The original bytes of each U+FFFD in the text, so that an edit can write them back
    /// unchanged.
    replaced: Vec<Vec<u8>>,
    /// The location of the syntax error, if the file is not valid JSON.
    pub flaw: Option<Range<usize>>,
    pub rules: Vec<(Effect, Setting)>,
    /// The properties of `skillOverrides`. Each pair has the key (with the span of the whole
    /// property) and the value as raw JSON text.
    pub overrides: Vec<(Setting, String)>,
    /// The properties of OpenCode's `permission.skill`, in the same form as `overrides`.
    pub switches: Vec<(Setting, String)>,
    /// The matchers of `UserPromptExpansion` hooks.
    pub matchers: Vec<Setting>,
    /// The properties of `enabledPlugins`, in the same form as `overrides`.
    plugins: Vec<(Setting, String)>,
    /// The top-level keys whose value is not an object or array, plus the variables in `env`.
    scalars: Vec<(Setting, String)>,
    index: OnceLock<NameIndex>,
}

/// An index for finding permission rules and overrides by skill name. A file may have a rule for
/// every skill, which would make linear searches slow.
#[derive(Debug, Default)]
struct NameIndex {
    /// Indexes into `Settings::rules`, keyed by the name or name prefix in each `Skill(…)` rule.
    rules: HashMap<String, Vec<usize>>,
    /// The indexes of the remaining `Skill` rules, such as wildcards, which could match any name.
    patterns: Vec<usize>,
    overrides: HashMap<String, usize>,
}

/// A string in a settings file, and its byte range in that file.
#[derive(Clone, Debug)]
pub struct Setting {
    pub text: String,
    pub span: Range<usize>,
}

/// What a permission rule does. If several rules match, `Deny` wins over `Ask`, and `Ask` wins over
/// `Allow`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Allow,
    Ask,
    Deny,
}

impl Workspace<'_> {
    /// The paths of the settings files that apply when Claude Code starts in `start`, from highest
    /// to lowest precedence. The files may not exist.
    pub fn settings_paths(&self, start: &Path) -> Vec<(PathBuf, ScopeKind)> {
        let managed = Scope::managed().base;
        let mut parts = self.tree.children(&managed.join("managed-settings.d"));
        parts.retain(|path| {
            path.extension().is_some_and(|extension| extension == "json")
                && !paths::file_name(path).starts_with('.')
        });
        let managed = parts.into_iter().rev().chain([managed.join("managed-settings.json")]);

        // `settings.local.json` is also read from the repository's root and, in a git worktree,
        // from the main checkout.
        let repository =
            self.repository.as_ref().filter(|top| start.starts_with(top)).map(|top| self.git(top));
        let tops = repository
            .iter()
            .flat_map(|repository| [Some(&*repository.top), repository.main_checkout()])
            .flatten();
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

    /// Reads the settings files that apply when Claude Code starts in `start`, from highest to
    /// lowest precedence. Unreadable files are skipped.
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
            .flat_map(|chunk| {
                chunk.valid().matches('\u{fffd}').map(str::as_bytes).chain([chunk.invalid()])
            })
            .filter(|bytes| !bytes.is_empty());
        let replaced = replaced.map(<[u8]>::to_vec).collect();
        let file = exact
            .unwrap_or_else(|| TextFile::utf8(String::from_utf8_lossy(&bytes).into_owned(), mode));
        let (source, parsed) = (&file.text, json::parse(&file.text));
        let root = parsed.as_ref().ok();
        let inner =
            |keys: &[&str]| keys.iter().fold(root, |object, key| json::object(object?, key));
        let strings = |object: Option<&Object>, key| -> Vec<Setting> {
            let strings = object.map(|object| json::strings(object, key)).unwrap_or_default();
            strings
                .into_iter()
                .map(|string| Setting { text: string.value.to_string(), span: json::span(string) })
                .collect()
        };
        let properties = |object: Option<&Object>| {
            let property = |property: &jsonc_parser::ast::ObjectProp| {
                (
                    Setting { text: property.name.as_str().into(), span: json::span(property) },
                    source[json::span(&property.value)].to_owned(),
                )
            };
            object.into_iter().flat_map(|object| &object.properties).map(property).collect()
        };
        let lists = [(Effect::Allow, "allow"), (Effect::Ask, "ask"), (Effect::Deny, "deny")];
        let rules = lists.into_iter().flat_map(|(effect, key)| {
            strings(inner(&["permissions"]), key).into_iter().map(move |rule| (effect, rule))
        });
        let groups = inner(&["hooks"])
            .and_then(|hooks| json::property(hooks, "UserPromptExpansion")?.value.as_array());
        let matchers = groups
            .into_iter()
            .flat_map(|array| &array.elements)
            .flat_map(|group| strings(group.as_object(), "matcher"));
        let (rules, matchers) = (rules.collect(), matchers.collect());
        let overrides = properties(inner(&["skillOverrides"]));
        let switches = properties(inner(&["permission", "skill"]));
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

    /// The settings file with its content replaced by `text`. Any invalid UTF-8 bytes of the
    /// original file are restored, in place of their U+FFFD characters.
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

    /// Whether this file enables the plugin `id` (`name@marketplace`). `None` if the file does not
    /// mention the plugin.
    pub fn enables_plugin(&self, id: &str) -> Option<bool> {
        self.plugins.iter().rfind(|(key, _)| key.text == id).map(|(_, value)| value != "false")
    }

    /// The value of a top-level key or of a variable in `env`, without its quotes.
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

    /// The rules with `effect` that might match one of `names`, in file order. This is a fast
    /// pre-filter: the caller must still test each rule.
    pub fn rules_near<'n>(
        &self,
        effect: Effect,
        names: impl Iterator<Item = &'n String>,
    ) -> Vec<&Setting> {
        let index = self.index();
        let starts = names.filter(|_| !index.rules.is_empty());
        let starts = starts.flat_map(|name| (0..=name.len()).filter_map(|end| name.get(..end)));
        let near: BTreeSet<_> = starts
            .filter_map(|start| index.rules.get(start))
            .flatten()
            .chain(&index.patterns)
            .collect();
        near.into_iter()
            .map(|at| &self.rules[*at])
            .filter(|(other, _)| *other == effect)
            .map(|(_, rule)| rule)
            .collect()
    }

    fn index(&self) -> &NameIndex {
        self.index.get_or_init(|| {
            let mut index = NameIndex::default();
            for (at, (_, rule)) in
                self.rules.iter().enumerate().filter(|(_, (_, rule))| rule.text.contains("Skill"))
            {
                match SkillRule::parse(&rule.text).filter(|rule| !rule.name.contains('*')) {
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

    /// Keeps only the permission rules, overrides, OpenCode permissions and hook matchers for which
    /// `keeps` returns true. `keeps` gets the item's text and its effect, such as
    /// `("Skill(deploy)", "Deny")`.
    pub fn retain(&mut self, mut keeps: impl FnMut(&str, &str) -> bool) {
        self.rules.retain(|(effect, rule)| keeps(&rule.text, &format!("{effect:?}")));
        self.matchers.retain(|matcher| keeps(&matcher.text, "hook"));
        self.overrides.retain(|(key, value)| keeps(&key.text, value));
        self.switches.retain(|(key, value)| keeps(&key.text, value));
        self.index = OnceLock::new();
    }

    /// The `skillOverrides` property for the skill whose folder is called `name`, and the
    /// property's value without quotes.
    pub fn override_for(&self, name: &str) -> Option<(&Setting, &str)> {
        let (key, value) = &self.overrides[*self.index().overrides.get(name)?];
        Some((key, value.trim_matches('"')))
    }
}
