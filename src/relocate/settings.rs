//! Keeping what settings say about a command true of the skill that it becomes.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use jsonc_parser::ast::{Object, StringLit};

use super::Relocation;
use super::document::Document;
use super::rules::{self, SkillRule};
use crate::base::diagnostic::Diagnostic;
use crate::base::{limits, paths};
use crate::files::{TextFile, Tree, Unreadable};
use crate::plan::{Hold, HoldKind, Remedy};
use crate::syntax::splice::Splices;
use crate::syntax::{json, quote};
use crate::view::names::Names;
use crate::view::{Inventory, Scope, ScopeKind, View, Workspace};

pub struct SettingsFiles<'a> {
    view: &'a View<'a>,
    relocations: &'a [Relocation],
    files: Vec<SettingsFile>,
    unreadable: Vec<(PathBuf, Unreadable)>,
}

struct SettingsFile {
    path: PathBuf,
    scope: Scope,
    file: TextFile,
    /// It is within what is being changed, and not behind a link.
    is_editable: bool,
}

/// One thing in a settings file that would stop meaning the same.
struct SettingChange {
    span: Range<usize>,
    /// Leaving it would lift a denial, or switch something on.
    is_protective: bool,
    edit: SettingEdit,
}

enum SettingEdit {
    /// The rule must cover the new name too. With `is_wanted_only`, it does for now, through the alias.
    Rule {
        typed: String,
        is_wanted_only: bool,
    },
    /// The rule names only what is given up, and another one covers the new name.
    Stale(String),
    /// A rule guards the file where it was, and this one must be added.
    FileRule(String),
    /// The key must be the new name. This is its value, as typed.
    Override(String),
    Matcher(String),
    /// The new name would pick up a setting that did not apply before.
    None,
}

impl<'a> SettingsFiles<'a> {
    pub fn read(
        workspace: &Workspace,
        changed: &Scope,
        inventory: &Inventory,
        view: &'a View<'a>,
        relocations: &'a [Relocation],
        documents: &[Document],
    ) -> Self {
        let root = workspace.root(changed).folder;
        let mut seen = HashSet::new();
        let scopes =
            workspace.loaded_scopes().into_iter().chain([changed.clone()]).chain(inventory.scopes.iter().cloned());
        let (mut files, mut unreadable) = (vec![], vec![]);
        for scope in scopes {
            let hooks = (scope.kind == ScopeKind::Plugin).then(|| scope.base.join("hooks/hooks.json"));
            for path in scope.settings_files().into_iter().chain(hooks).filter(|path| seen.insert(path.clone())) {
                let is_inside = (scope.kind == ScopeKind::Personal) == (changed.kind == ScopeKind::Personal)
                    && path.starts_with(&root);
                let is_editable = is_inside && workspace.tree.first_link(&root, &path).is_none();
                match workspace.tree.text(&path, limits::FILE_BYTES) {
                    Ok(file) => files.push(SettingsFile { path, scope: scope.clone(), file, is_editable }),
                    Err(cause) if is_inside && cause != Unreadable::Missing => unreadable.push((path, cause)),
                    Err(_) => {}
                }
            }
        }
        let path = workspace.opencode_settings(changed);
        if let Ok(file) = workspace.tree.text(&path, limits::FILE_BYTES) {
            seen.insert(path.clone());
            files.push(SettingsFile {
                is_editable: !workspace.tree.is_link(&path),
                path,
                scope: changed.clone(),
                file,
            });
        }
        // Settings that are passed with `--settings`, as in CI, can be anywhere.
        for Document { path, file, .. } in
            documents.iter().filter(|it| it.path.extension().is_some_and(|it| it == "json"))
        {
            let is_settings = |it: Object| {
                ["permissions", "skillOverrides", "hooks"].iter().any(|key| json::object(&it, key).is_some())
            };
            if !seen.contains(*path) && path.starts_with(&root) && json::parse(&file.text).is_ok_and(is_settings) {
                let (path, scope, file) = (path.to_path_buf(), changed.clone(), file.clone().into_owned());
                files.push(SettingsFile { path, scope, file, is_editable: true });
            }
        }
        Self { view, relocations, files, unreadable }
    }

    /// Whether the rules in the file at `path` are followed here.
    pub fn covers(&self, path: &Path) -> bool {
        self.files.iter().any(|settings| settings.path == path)
    }

    /// The relocations that `settings` can speak of.
    fn affected<'s>(&'s self, settings: &'s SettingsFile) -> impl Iterator<Item = (usize, &'s Relocation, &'s Scope)> {
        let all = self.relocations.iter().enumerate().map(|(index, it)| (index, it, &*it.scope));
        all.filter(|(.., scope)| scope.loads_with(&settings.scope))
    }

    pub fn holds(&self) -> Vec<(usize, Hold)> {
        let mut holds = vec![];
        for (path, cause) in &self.unreadable {
            let diagnostic = Diagnostic::warning(format!("settings could speak of it, but {cause}")).file(path);
            let hold =
                Hold::new(HoldKind::InvalidSettings, diagnostic).by_hand("fix that file, and run the command again");
            holds.extend((0..self.relocations.len()).map(|index| (index, hold.clone())));
        }
        for settings in &self.files {
            let (path, source) = (&settings.path, &settings.file.text);
            let parsed = json::parse(source);
            for (index, relocation, scope) in self.affected(settings) {
                let mut add = |kind, is_protective: bool, diagnostic| {
                    let hold = Hold::new(kind, diagnostic);
                    holds.push((index, if is_protective { hold.without(Remedy::Force) } else { hold }));
                };
                let object = match &parsed {
                    Ok(object) => object,
                    Err(span) if source.contains(&relocation.before.name) && relocation.changes_names() => {
                        let diagnostic = Diagnostic::warning("settings that name it are not valid JSON");
                        let diagnostic = diagnostic.at(path, source, span.clone());
                        add(
                            HoldKind::InvalidSettings,
                            true,
                            diagnostic.help("fix that file, and run the command again"),
                        );
                        continue;
                    }
                    Err(_) => continue,
                };
                let new = &relocation.after.name;
                for need in needs(self.view.workspace.tree, settings, object, relocation, scope) {
                    let addition = match &need.edit {
                        SettingEdit::None => {
                            let diagnostic =
                                Diagnostic::warning(format!("as `{new}`, a setting would start to apply to it"));

                            let diagnostic = diagnostic.at(path, source, need.span);
                            add(
                                HoldKind::SettingWouldApply,
                                need.is_protective,
                                diagnostic.help("change that setting, or give it another name"),
                            );
                            continue;
                        }
                        SettingEdit::Rule { is_wanted_only: true, .. } | SettingEdit::Stale(_) => continue,
                        _ if settings.is_editable => continue,
                        SettingEdit::Rule { .. } => quote::json(&format!("Skill({new})")),
                        SettingEdit::FileRule(rule) => quote::json(rule),
                        SettingEdit::Override(value) => format!("{}: {value}", quote::json(new)),
                        SettingEdit::Matcher(_) => format!("|{new}"),
                    };
                    let place =
                        if self.view.workspace.tree.is_link(path) { "behind a link" } else { "outside this scope" };
                    let diagnostic = Diagnostic::warning(format!("a setting {place} would no longer apply to it"));
                    let diagnostic = diagnostic.at(path, source, need.span);

                    add(
                        HoldKind::OutsideSetting,
                        need.is_protective,
                        diagnostic.help(format!("add `{addition}` there, and run the command again")),
                    );
                }
            }
        }
        holds
    }

    /// The edits for the relocations that go ahead. `names` is who has which name afterwards.
    pub fn edits(&self, active: &[bool], names: &Names) -> Vec<(&Path, &TextFile, Splices)> {
        let edit = |settings: &'_ SettingsFile| {
            let source = &settings.file.text;
            let (object, mut splices) = (json::parse(source).ok()?, Splices::default());
            let mut matchers = std::collections::BTreeMap::new();
            for (_, relocation, scope) in self.affected(settings).filter(|(index, ..)| active[*index]) {
                let (old, new) = (&relocation.before.name, &relocation.after.name);
                // Personal settings also speak of other projects' commands, which cannot be seen from here.
                let is_shared = relocation.keeps_source || settings.scope.kind == ScopeKind::Personal;
                let others_have_old = names.claimants(old).iter().any(|index| Some(*index) != relocation.entry);
                for SettingChange { span, edit, is_protective } in
                    needs(self.view.workspace.tree, settings, &object, relocation, scope)
                {
                    let must_stay = relocation.keeps_source || others_have_old || is_shared && is_protective;
                    let is_spent =
                        |rule: &SkillRule| !must_stay && is_own(rule, relocation) && rule.is_only_for(new, names);
                    let (item, replacement) = match edit {
                        SettingEdit::Rule { typed, .. } => {
                            let rule = SkillRule::parse(&typed)?;
                            let renamed = is_spent(&rule).then(|| quote::json(&rule.renamed(new, names)));
                            (quote::json(&format!("Skill({new})")), renamed)
                        }
                        SettingEdit::FileRule(rule) => (quote::json(&rule), None),
                        SettingEdit::Stale(typed) => {
                            if is_spent(&SkillRule::parse(&typed)?) {
                                json::remove(&mut splices, source, span);
                            }
                            continue;
                        }
                        SettingEdit::Override(value) => {
                            let property = format!("{}: {value}", quote::json(new));
                            let key_end = span.start + source[span.start + 1..].find('"').map_or(0, |at| at + 2);
                            (property, (!must_stay).then(|| quote::json(new) + &source[key_end..span.end]))
                        }
                        SettingEdit::Matcher(matcher) => {
                            let matcher = matchers.entry((span.start, span.end)).or_insert(matcher);
                            *matcher = rules::hook_matcher_with(matcher, old, new, !must_stay);
                            continue;
                        }
                        SettingEdit::None => continue,
                    };
                    if !replacement.is_some_and(|replacement| splices.replace(span.clone(), replacement)) {
                        json::add_after(&mut splices, source, span, &item);
                    }
                }
            }
            matchers.into_iter().for_each(|((start, end), it)| _ = splices.replace(start..end, quote::json(&it)));
            Some(splices)
        };
        let editable = self.files.iter().filter(|settings| settings.is_editable);
        editable.filter_map(|settings| Some((settings.path.as_path(), &settings.file, edit(settings)?))).collect()
    }
}

fn needs(
    tree: Tree,
    file: &SettingsFile,
    settings: &Object,
    relocation: &Relocation,
    scope: &Scope,
) -> Vec<SettingChange> {
    let (source, mut needs) = (&file.file.text, vec![]);
    for list in ["allow", "ask", "deny"] {
        let items = json::object(settings, "permissions").map(|it| json::strings(it, list)).unwrap_or_default();
        if relocation.changes_names() {
            needs.extend(rule_needs(&items, list, relocation));
        }
        if list != "allow" {
            needs.extend(file_needs(tree, &items, &scope.base, relocation));
        }
    }
    if !relocation.changes_names() {
        return needs;
    }
    let claims = [&relocation.before, &relocation.after];
    // The client ignores overrides for plugins.
    if let Some(overrides) = json::object(settings, "skillOverrides").filter(|_| scope.kind != ScopeKind::Plugin) {
        needs.extend(override_need(source, overrides, claims.map(|claim| &claim.name)));
    }
    // OpenCode's switch for a skill works in the same way, but goes by `name:`.
    let declared = claims.map(|claim| claim.aliases.first().unwrap_or(&claim.name));
    let switches = json::object(settings, "permission").and_then(|permission| json::object(permission, "skill"));
    needs.extend(switches.filter(|_| !relocation.changes_kind).and_then(|it| override_need(source, it, declared)));
    let groups = json::object(settings, "hooks").and_then(|hooks| json::property(hooks, "UserPromptExpansion"));
    let groups = groups.and_then(|it| it.value.as_array()).into_iter().flat_map(|it| &it.elements);
    for matcher in groups.filter_map(|group| group.as_object()).flat_map(|group| json::strings(group, "matcher")) {
        let [before, after] = claims.map(|it| rules::hook_matches(&matcher.value, &it.name));
        let (edit, is_protective) = match (before, after) {
            _ if relocation.before.name == relocation.after.name => continue,
            (Some(true), Some(false)) => (SettingEdit::Matcher(matcher.value.to_string()), true),
            (Some(before), Some(after)) if before == after => continue,
            _ => (SettingEdit::None, false),
        };
        needs.push(SettingChange { span: json::span(matcher), is_protective, edit });
    }
    needs
}

fn rule_needs(items: &[&StringLit], list: &str, relocation: &Relocation) -> Vec<SettingChange> {
    let is_denial = list == "deny";
    let rules = || items.iter().filter_map(|item| Some((*item, SkillRule::parse(&item.value)?)));
    let covering = |claim| rules().filter(move |(_, rule)| rule.covers(claim, is_denial));
    if covering(&relocation.before).next().is_none() {
        let need = |(item, _): (&StringLit, _)| SettingChange {
            span: json::span(item),
            is_protective: false,
            edit: SettingEdit::None,
        };
        return covering(&relocation.after).take(1).map(need).collect();
    }
    // A denial through an alias ends as soon as anyone has a command of that name, so the folder's name is added.
    let is_wanted_only = covering(&relocation.after).next().is_some();
    let mut is_covered = rules().any(|(_, rule)| rule.matches(&relocation.after.name));
    let mut concerned: Vec<_> = rules().filter(|(_, rule)| is_own(rule, relocation)).collect();
    if concerned.is_empty() && !is_covered {
        concerned.extend(covering(&relocation.before).next());
    }
    let need = |(item, _): (&StringLit, _)| {
        let typed = item.value.to_string();
        let was_covered = std::mem::replace(&mut is_covered, true);
        let edit = if was_covered { SettingEdit::Stale(typed) } else { SettingEdit::Rule { typed, is_wanted_only } };
        SettingChange { span: json::span(item), is_protective: list != "allow", edit }
    };
    concerned.into_iter().map(need).collect()
}

/// Whether `rule` is written for a name that the relocation gives up, and does not cover the new one as well.
fn is_own(rule: &SkillRule, relocation: &Relocation) -> bool {
    relocation.before.names().any(|name| name == rule.name) && !rule.covers(&relocation.after, true)
}

fn file_needs(tree: Tree, items: &[&StringLit], base: &Path, relocation: &Relocation) -> Vec<SettingChange> {
    let folder = paths::file_name(&relocation.source_folder);
    let files = || relocation.moves.iter().filter(|(from, _)| !tree.is_folder(from));
    let mut needs = vec![];
    for item in items.iter().filter(|item| item.value.contains(folder)) {
        let rules = files().filter_map(|(from, to)| rules::file_rule_for(&item.value, base, from, to));
        let missing = rules.filter(|rule| items.iter().all(|other| other.value != *rule));
        needs.extend(missing.map(|rule| SettingChange {
            span: json::span(*item),
            is_protective: true,
            edit: SettingEdit::FileRule(rule),
        }));
    }
    needs
}

fn override_need(source: &str, overrides: &Object, names: [&String; 2]) -> Option<SettingChange> {
    let [old, new] = names.map(|name| json::property(overrides, name));
    let value = |property: &jsonc_parser::ast::ObjectProp| &source[json::span(&property.value)];
    let is_protective = old.is_some_and(|old| value(old) != "\"on\"");
    match (old, new) {
        (Some(old), None) => {
            Some(SettingChange { span: json::span(old), is_protective, edit: SettingEdit::Override(value(old).into()) })
        }
        (_, Some(new)) if old.map_or("\"on\"", value) != value(new) => {
            Some(SettingChange { span: json::span(new), is_protective, edit: SettingEdit::None })
        }
        _ => None,
    }
}
