//! Checks that settings which refer to a skill by name still apply after the name changes.
//!
//! The repair edits the settings file that has the old name. For example, renaming `deploy` to
//! `ship` makes these edits:
//!
//! | Setting                            | Before            | After           |
//! |------------------------------------|-------------------|-----------------|
//! | permission rule                    | `Skill(deploy)`   | `Skill(ship)`   |
//! | `skillOverrides`                   | `"deploy": "off"` | `"ship": "off"` |
//! | `UserPromptExpansion` hook matcher | `deploy`          | `ship`          |
//!
//! OpenCode's skill permissions are updated in the same way. If another command or skill still uses
//! the old name, the old setting stays and the new setting is added next to it. The change is held
//! if the settings file may not be edited, or if an unrelated setting would start to apply.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::names::{NameChange, NameChanges};
use super::{Differences, Repair, Sides};
use crate::base::diagnostic::Diagnostic;
use crate::base::paths;
use crate::files::Unreadable;
use crate::plan::{Hold, HoldKind, Remedy};
use crate::syntax::splice::Splices;
use crate::syntax::{json, quote, shell};
use crate::view::permissions::{Renaming, SkillRule, hook_matcher_with, hook_matches};
use crate::view::settings::{Effect, Setting, Settings};
use crate::view::{ScopeKind, Workspace};

/// One settings file before and after the plan, with the edits that the file still needs.
pub(super) struct SettingsRepair<'a> {
    sides: &'a Sides<'a>,
    pub before: &'a Settings,
    pub after: &'a Settings,
    /// A cache of all settings files before the plan, keyed by the folder that Claude Code starts
    /// in.
    earlier: HashMap<Option<PathBuf>, Vec<Settings>>,
    after_rules: OnceCell<HashMap<(Effect, String), &'a Setting>>,
    found: &'a mut Differences,
    splices: Splices,
    edits: usize,
}

/// Whether the user may accept, with `--force`, that a setting no longer has its old effect.
#[derive(Clone, Copy)]
pub(super) enum Loss {
    Acceptable,
    /// The setting is a restriction, such as a deny rule, and no flag may lift a restriction.
    Refused,
}

impl Loss {
    fn refused_if(is_restriction: bool) -> Self {
        if is_restriction { Self::Refused } else { Self::Acceptable }
    }

    fn restrict(self, hold: Hold) -> Hold {
        match self {
            Self::Acceptable => hold,
            Self::Refused => hold.without(Remedy::Force),
        }
    }
}

pub fn compare(sides: &Sides, name_changes: &NameChanges) -> Differences {
    let mut found = Differences::default();
    let mut files: BTreeMap<(PathBuf, ScopeKind), BTreeMap<_, &NameChange>> = BTreeMap::new();
    let starts = if name_changes.list.is_empty() { vec![] } else { sides.starts() };
    for start in &starts {
        let here = name_changes
            .list
            .iter()
            .filter(|change| change.start.as_ref().is_none_or(|folder| folder == start));
        for file in sides
            .settings_paths(start)
            .into_iter()
            .filter(|(path, _)| sides.before.tree.is_occupied(path))
        {
            files
                .entry(file)
                .or_default()
                .extend(here.clone().map(|change| ((&change.source, &change.after.name), change)));
        }
    }
    for ((path, scope), list) in files {
        if let Err(cause) = Settings::read(sides.before.tree, &path, scope)
            && cause != Unreadable::Missing
            && sides.may_edit(&path)
        {
            let diagnostic = Diagnostic::warning(format!(
                "cannot check whether this settings file mentions the old name, because {cause}"
            ))
            .file(&path);
            found.holds.extend(
                list.values().map(|change| (change.source.clone(), invalid(diagnostic.clone()))),
            );
        }
        let Some([before, after]) = sides.settings(&path, scope) else { continue };
        let mut repair = SettingsRepair::new(sides, &before, &after, &mut found);
        let mut matchers = BTreeMap::new();
        for name_change in list.into_values() {
            repair.update(name_change, name_changes, &mut matchers);
        }
        for ((start, end), matcher) in matchers {
            repair.replace(start..end, &quote::json(&matcher));
        }
        repair.finish();
    }
    update_opencode_permissions(sides, &mut found);
    found
}

fn invalid(diagnostic: Diagnostic) -> Hold {
    Hold::new(HoldKind::InvalidSettings, diagnostic)
        .by_hand("fix that file, and run the command again")
}

impl<'a> SettingsRepair<'a> {
    pub fn new(
        sides: &'a Sides<'a>,
        before: &'a Settings,
        after: &'a Settings,
        found: &'a mut Differences,
    ) -> Self {
        Self {
            sides,
            before,
            after,
            earlier: HashMap::default(),
            after_rules: OnceCell::new(),
            found,
            splices: Splices::default(),
            edits: 0,
        }
    }

    /// Reports that the text `item` must be added to this settings file, so that the old setting at
    /// `span` still applies to the file `source`. The report becomes a hold unless a repair adds
    /// `item`. Returns whether this settings file may be edited.
    pub fn needs(&mut self, source: &Path, span: &Range<usize>, item: &str, loss: Loss) -> bool {
        let place = if self.sides.may_edit_settings(self.after) {
            "the setting cannot be updated automatically"
        } else {
            "it is not updated, because this command may not edit the settings file"
        };
        let diagnostic = Diagnostic::warning(format!(
            "this setting would stop applying after the move, and {place}"
        ));
        let diagnostic = diagnostic.at(&self.before.path, self.before.text(), span.clone());
        let hold = Hold::new(
            HoldKind::OutsideSetting,
            diagnostic
                .help(format!("add `{item}` to that settings file, and run the command again")),
        );
        self.found.unless_repaired.push((source.into(), loss.restrict(hold)));
        self.sides.may_edit_settings(self.after)
    }

    fn would_apply(&mut self, source: &Path, name: &str, span: &Range<usize>, loss: Loss) {
        let diagnostic = Diagnostic::warning(format!(
            "an existing setting would start to apply to the new name `{name}`"
        ));
        let diagnostic = diagnostic.at(&self.after.path, self.after.text(), span.clone());
        let hold = Hold::new(
            HoldKind::SettingWouldApply,
            diagnostic.help("change that setting, or choose another name"),
        );
        self.found.holds.push((source.into(), loss.restrict(hold)));
    }

    fn replace(&mut self, span: Range<usize>, with: &str) -> bool {
        let is_done = self.splices.replace(span, with);
        self.edits += usize::from(is_done);
        is_done
    }

    pub fn add_after(&mut self, neighbour: &Setting, item: &str) {
        json::add_after(&mut self.splices, self.after.text(), neighbour.span.clone(), item);
        self.edits += 1;
    }

    /// Inserts `rule` right after the rule `neighbour`. If the planned settings no longer contain
    /// `neighbour`, appends `rule` to the list for `effect`.
    pub fn add_rule(&mut self, effect: Effect, neighbour: Option<&Setting>, rule: &str) {
        let rules = self.after_rules.get_or_init(|| {
            self.after
                .rules
                .iter()
                .rev()
                .map(|(effect, rule)| ((*effect, rule.text.clone()), rule))
                .collect()
        });
        let same =
            neighbour.and_then(|neighbour| rules.get(&(effect, neighbour.text.clone())).copied());
        let last =
            || self.after.rules.iter().rfind(|(other, _)| *other == effect).map(|(_, rule)| rule);
        if let Some(neighbour) = same.or_else(last) {
            self.add_after(neighbour, &quote::json(rule));
        }
    }

    pub fn finish(self) {
        if !self.splices.is_empty() && self.sides.may_edit_settings(self.after) {
            let (path, node) = (
                self.sides.after.tree.real(&self.after.path),
                self.after.node_with(&self.splices.apply(self.after.text())),
            );
            self.found.repairs.push(Repair { path, node, edits: (self.edits, "setting") });
        }
    }

    fn update(
        &mut self,
        change: &NameChange,
        all: &NameChanges,
        matchers: &mut BTreeMap<(usize, usize), String>,
    ) {
        let (old, new) = (&change.before.name, &change.after.name);
        if let Some(span) = self.before.flaw.clone().filter(|_| self.before.text().contains(old)) {
            let diagnostic =
                Diagnostic::warning("a settings file that mentions the old name is not valid JSON")
                    .at(&self.before.path, self.before.text(), span);
            return self.found.holds.push((change.source.clone(), invalid(diagnostic)));
        }
        // Keep the old setting if another command may still need it. A restriction in the personal
        // settings, such as a deny rule, is always kept: it also applies in projects that we cannot
        // see, which may have a command with the old name.
        let others_have_old =
            all.names.get(old).is_some_and(|texts| texts.iter().any(|text| *text != change.text));
        let is_personal = self.before.scope == ScopeKind::Personal;
        let must_stay =
            |is_protective| change.keeps_source || others_have_old || is_personal && is_protective;
        for effect in [Effect::Allow, Effect::Ask, Effect::Deny] {
            self.update_rules(change, all, effect, must_stay(effect != Effect::Allow));
        }
        if old == new {
            return;
        }
        // Claude Code ignores `skillOverrides` for a plugin's skills.
        let (before, after) = (self.before.override_for(old), self.after.override_for(new));
        match (before, after) {
            (Some((key, value)), _) if change.joins_plugin && value != "on" => {
                let diagnostic = Diagnostic::warning("the skill would lose this setting, because `skillOverrides` does not apply in a plugin")
                    .at(&self.before.path, self.before.text(), key.span.clone());
                let hold = Hold::new(HoldKind::OutsideSetting, diagnostic).by_hand(
                    "put the equivalent setting in the skill's frontmatter, or remove the \
                     skill's entry from `skillOverrides`",
                );
                self.found.holds.push((change.source.clone(), hold));
            }
            _ if change.start.is_none() || change.joins_plugin => {}
            (_, Some((key, later))) => {
                // If this file has no override for the old name, another settings file may have
                // one. Compare with the override that was actually in effect.
                let earlier = before
                    .map_or_else(|| self.override_in_force(change), |(_, value)| value.to_owned());
                if earlier != later {
                    self.would_apply(
                        &change.source,
                        new,
                        &key.span,
                        Loss::refused_if(earlier != "on" && later != "off"),
                    );
                }
            }
            (Some((key, value)), None) => self.update_key(
                &change.source,
                key,
                &self.after.overrides,
                new,
                &quote::json(value),
                must_stay(value != "on"),
            ),
            (None, None) => {}
        }
        self.update_matchers(change, matchers, must_stay(true));
    }

    /// Makes each hook matcher that matched the old name match the new name. `matchers` collects
    /// the new text of each matcher by its byte range, because several renames may edit one matcher.
    fn update_matchers(
        &mut self,
        change: &NameChange,
        matchers: &mut BTreeMap<(usize, usize), String>,
        must_stay: bool,
    ) {
        let (old, new) = (&change.before.name, &change.after.name);
        let runs = |matcher: &Setting, name| hook_matches(&matcher.text, name);
        // Pair old and new hooks by index.
        let is_paired = self.before.matchers.len() == self.after.matchers.len();
        for (before, after) in
            self.before.matchers.iter().zip(&self.after.matchers).filter(|_| is_paired)
        {
            match (runs(before, old), runs(after, new)) {
                (Some(true), Some(false))
                    if self.needs(
                        &change.source,
                        &before.span,
                        &format!("|{new}"),
                        Loss::Refused,
                    ) =>
                {
                    let matcher = matchers
                        .entry((after.span.start, after.span.end))
                        .or_insert(after.text.clone());
                    *matcher = hook_matcher_with(matcher, old, new, !must_stay);
                }
                (Some(true), Some(_)) | (Some(false), Some(false)) => {}
                _ => self.would_apply(&change.source, new, &after.span, Loss::Acceptable),
            }
        }
    }

    /// Returns the `skillOverrides` value for the old name, from the settings file with the highest
    /// precedence that sets one. The default is "on".
    fn override_in_force(&mut self, change: &NameChange) -> String {
        let sides = self.sides;
        let earlier = self.earlier.entry(change.start.clone()).or_insert_with(|| {
            let files = change.start.iter().flat_map(|start| sides.settings_paths(start));
            files
                .filter_map(|(path, scope)| sides.settings(&path, scope))
                .map(|[before, _]| before)
                .collect()
        });
        earlier
            .iter()
            .find_map(|before| before.override_for(&change.before.name))
            .map_or("on", |(_, value)| value)
            .into()
    }

    fn update_rules(
        &mut self,
        change: &NameChange,
        all: &NameChanges,
        effect: Effect,
        must_stay: bool,
    ) {
        let rules = |settings: &'a Settings| {
            let near =
                settings.rules_near(effect, change.before.names().chain(change.after.names()));
            near.into_iter().filter_map(|rule| Some((rule, SkillRule::parse(&rule.text)?)))
        };
        let new = &change.after.name;
        // Returns the slash names that a rule's pattern could match: the names that start with the
        // text before the pattern's first `*`.
        let names = |typed: &str| {
            let start = typed.split('*').next().unwrap_or_default().to_owned();
            let onward = all.names.range(start.clone()..).map(|(name, _)| name.as_str());
            onward.take_while(move |name| name.starts_with(&start))
        };
        let covering = rules(self.after).find(|(_, rule)| rule.covers(&change.after, effect));
        let Some((earlier, _)) =
            rules(self.before).find(|(_, rule)| rule.covers(&change.before, effect))
        else {
            return covering.into_iter().for_each(|(rule, _)| {
                self.would_apply(&change.source, new, &rule.span, Loss::Acceptable)
            });
        };
        let item = format!("Skill({new})");
        if covering.is_none()
            && !self.needs(
                &change.source,
                &earlier.span,
                &quote::json(&item),
                Loss::refused_if(effect != Effect::Allow),
            )
        {
            return;
        }
        let renaming =
            Renaming { before: &change.before, after: &change.after, keeps_old_rules: must_stay };
        let update = renaming.update(rules(self.after), names);
        let mut is_covered = rules(self.after).any(|(_, rule)| rule.matches(new));
        for (setting, renamed) in update.renamed {
            if is_covered {
                json::remove(&mut self.splices, self.after.text(), setting.span.clone());
                self.edits += 1;
            } else {
                is_covered = self.replace(setting.span.clone(), &quote::json(&renamed));
            }
        }
        if !is_covered {
            self.add_rule(effect, Some(earlier), &item);
        }
    }

    /// In a settings object that is keyed by skill name, such as `skillOverrides`, gives the name
    /// `new` the `value` that the old `key` had. `properties` is that object's planned content.
    /// Renames the old key if possible, and otherwise adds a second key.
    fn update_key(
        &mut self,
        source: &Path,
        key: &Setting,
        properties: &[(Setting, String)],
        new: &str,
        value: &str,
        must_stay: bool,
    ) {
        let item = format!("{}: {value}", quote::json(new));
        let loss = Loss::refused_if(!["\"on\"", "\"allow\""].contains(&value));
        if !self.needs(source, &key.span, &item, loss) {
            return;
        }
        let own = properties
            .iter()
            .rfind(|(other, _)| other.text == key.text && !must_stay)
            .map(|(own, _)| own);
        let name = own.map(|own| {
            let start = own.span.start;
            let quoted_length = self.after.text()[start + 1..].find('"').map_or(0, |at| at + 2);
            start..start + quoted_length
        });
        if !name.is_some_and(|name| self.replace(name, &quote::json(new))) {
            properties.last().into_iter().for_each(|(last, _)| self.add_after(last, &item));
        }
    }
}

pub fn opencode_paths(sides: &Sides) -> Vec<(PathBuf, ScopeKind)> {
    let scopes = [&sides.before.project, &sides.before.personal].into_iter().flatten();
    scopes
        .flat_map(|scope| {
            sides.before.agent_settings_paths(scope).into_iter().map(|path| (path, scope.kind))
        })
        .collect()
}

/// Updates OpenCode's skill permissions for renamed skills. OpenCode identifies a skill by the
/// `name:` field, and uses the last rule that matches.
fn update_opencode_permissions(sides: &Sides, found: &mut Differences) {
    for (path, scope) in opencode_paths(sides) {
        let Some([before, after]) =
            sides.settings(&path, scope).filter(|[before, _]| !before.switches.is_empty())
        else {
            continue;
        };
        let mut repair = SettingsRepair::new(sides, &before, &after, found);
        for to in sides.plan.changes.keys().filter(|path| path.ends_with("SKILL.md")) {
            let from = sides.plan.intent.origins.get(to).unwrap_or(to);
            let old = opencode_name(sides.before, from);
            let new = opencode_name(&sides.after, to);
            let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new) else { continue };
            let [earlier, later] = [(&before, &old), (&after, &new)].map(|(settings, name)| {
                settings.switches.iter().rfind(|(key, _)| shell::matches(&key.text, name))
            });
            match (earlier, later) {
                (Some((key, value)), _) if later.is_none_or(|(_, later)| later != value) => {
                    let must_stay = key.text != old
                        || later
                            .is_some_and(|(later_key, _)| later_key.span.start > key.span.start)
                        || scope == ScopeKind::Personal;
                    repair.update_key(from, key, &after.switches, &new, value, must_stay);
                }
                (None, Some((key, _))) => {
                    repair.would_apply(from, &new, &key.span, Loss::Acceptable)
                }
                _ => {}
            }
        }
        repair.finish();
    }
}

/// Returns the name that OpenCode uses for a skill: its `name:` field, or else its folder's name.
fn opencode_name(workspace: &Workspace, skill_md: &Path) -> Option<String> {
    let file = workspace.prompt_file(skill_md).ok().filter(|_| skill_md.ends_with("SKILL.md"))?;
    let folder_name = || paths::file_name(paths::parent(skill_md)).to_owned();
    Some(file.frontmatter.text("name").unwrap_or_else(folder_name))
}
