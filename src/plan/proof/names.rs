//! Checks that every slash name, such as `/deploy`, runs the same prompt after the plan as before.
//!
//! The check lists what Claude Code loads before and after the plan. It does so for each folder
//! that Claude Code may start in, and for each way to install a plugin. For each name, the file
//! that runs afterwards must be the file that ran before, or the moved version of that file.
//!
//! For example, a personal command `deploy.md` overrides a project command `deploy.md`. If the
//! project command became a skill, the skill would take precedence and `/deploy` would run a
//! different prompt. That migration is held: it is left undone until the user decides.
//!
//! This check also records the names that change, for the `name_rules` check.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::listing::{self, ListingLoss};
use super::{Differences, MovedFile, Sides, layout};
use crate::base::diagnostic::Diagnostic;
use crate::base::paths;
use crate::plan::Fate;
use crate::plan::{Hold, HoldKind, Remedy};
use crate::view::names::{Claim, Names};
use crate::view::{Entry, Scope, ScopeKind, View, Workspace};

/// Frontmatter keys whose values must be the same after a move.
const SETTINGS: [&str; 9] = [
    "disable-model-invocation",
    "user-invocable",
    "context",
    "agent",
    "model",
    "effort",
    "background",
    "shell",
    "arguments",
];
/// Frontmatter keys that restrict a skill. A move may rewrite paths and names in their values, but
/// must not add or remove these keys.
const WITH_PATHS: [&str; 3] = ["hooks", "disallowed-tools", "disallowedTools"];

/// The slash names that a plan changes. The `name_rules` check uses this to update settings.
#[derive(Default)]
pub struct NameChanges {
    pub list: Vec<NameChange>,
    /// Maps every slash name that exists after the plan to the files that use the name. Each file
    /// is identified by its path before the plan.
    pub names: BTreeMap<String, HashSet<PathBuf>>,
    pub listing_losses: Vec<ListingLoss>,
}

/// A command or skill whose slash names change.
pub struct NameChange {
    /// The file's old path, as the plan recorded it. The path may go through symlinks.
    pub source: PathBuf,
    /// The file's old path with symlinks resolved.
    pub text: PathBuf,
    pub before: Claim,
    pub after: Claim,
    pub keeps_source: bool,
    pub joins_plugin: bool,
    /// The folder that Claude Code is started in. `None` for a plugin, which may be enabled in any
    /// folder.
    pub start: Option<PathBuf>,
}

/// The commands and skills that one Claude Code session loads, before and after the plan.
pub(super) struct Loaded<'a> {
    pub sides: &'a Sides<'a>,
    pub before: View<'a>,
    pub after: View<'a>,
    /// The plugin as it is after the plan, when this comparison is of a single plugin. Otherwise
    /// `None`.
    pub plugin: Option<&'a Scope>,
    by_destination: &'a HashMap<&'a std::ffi::OsStr, &'a MovedFile>,
    pub by_source: &'a HashMap<&'a std::ffi::OsStr, &'a MovedFile>,
}

pub fn compare(sides: &Sides, name_changes: &mut NameChanges) -> Differences {
    let (mut found, tree) = (Differences::default(), sides.after.tree);
    *name_changes = NameChanges::default();
    let by_destination =
        sides.carried.iter().map(|carried| (carried.to.as_os_str(), carried)).collect();
    let by_source = sides
        .carried
        .iter()
        .rev()
        .filter(|carried| !sides.plan.intent.mirrors.contains(&carried.to))
        .map(|carried| (carried.real.as_os_str(), carried))
        .collect();

    let starts = sides.starts().into_iter().map(|start| {
        (scopes(sides, sides.before, &start), scopes(sides, &sides.after, &start), Some(start))
    });
    let mut plugins = sides
        .plan
        .intent
        .surroundings
        .scopes
        .iter()
        .chain(&sides.before.plugin)
        .map(|scope| &scope.base)
        .collect::<Vec<_>>();
    plugins.sort();
    plugins.dedup();
    let plugins = plugins.into_iter().filter(|base| sides.plan.touches(base)).flat_map(|base| {
        let afterwards = Scope::plugins(tree, base);
        Scope::plugins(sides.before.tree, base).into_iter().map(move |before| {
            let after = afterwards
                .iter()
                .filter(|plugin| plugin.is_same_plugin(&before))
                .take(1)
                .cloned()
                .collect();
            (vec![before], after, None)
        })
    });
    for (before, after, start) in starts.chain(plugins) {
        let folders =
            before.iter().flat_map(|scope| scope.skill_paths.iter().chain(&scope.command_paths));
        if before == after
            && start.is_some()
            && !folders
                .into_iter()
                .any(|folder| sides.plan.touches(&sides.before.tree.real(folder)))
        {
            continue;
        }
        let plugin = after.first().filter(|_| start.is_none());
        let (before, after) = (View::of(sides.before, &before), View::of(&sides.after, &after));
        Loaded {
            sides,
            before,
            after,
            plugin,
            by_destination: &by_destination,
            by_source: &by_source,
        }
        .compare(start, &mut found, name_changes);
    }
    layout::load_new_skills(sides, &mut found);
    found
}

/// Returns the scopes that Claude Code loads when started in `start`. `side` is the workspace
/// either before or after the plan.
fn scopes(sides: &Sides, side: &Workspace, start: &Path) -> Vec<Scope> {
    if sides.plan.intent.surroundings.other_projects.contains(start) {
        return [Scope::managed()]
            .into_iter()
            .chain(side.personal.clone())
            .chain([Scope::project(start)])
            .collect();
    }
    let mut scopes = side.scopes_from(start);
    let plugins = Vec::from_iter(
        sides
            .plan
            .intent
            .surroundings
            .plugins
            .iter()
            .filter_map(|base| Scope::plugin(side.tree, base)),
    );
    scopes.retain(|scope| !plugins.contains(scope));
    [scopes, plugins].concat()
}

impl Loaded<'_> {
    fn carried_to(&self, entry: &Entry) -> Option<&MovedFile> {
        let place = || self.sides.after.tree.real_place(&entry.path);
        let by_place =
            || entry.link.as_ref().and_then(|_| self.by_destination.get(place().as_os_str()));
        self.by_destination.get(entry.real_path().as_os_str()).or_else(by_place).copied()
    }

    /// Takes a command or skill from after the plan, and returns the real path that its file had
    /// before the plan.
    pub fn text_of<'e>(&'e self, entry: &'e Entry) -> &'e Path {
        self.by_destination
            .get(entry.real_path().as_os_str())
            .map_or(entry.real_path(), |carried| &carried.real)
    }

    fn gives_up_names(&self, entry: &Entry) -> bool {
        [&entry.path, entry.real_path()]
            .iter()
            .any(|file| self.sides.plan.intent.gives_up_names(file))
    }

    fn describe(&self, entry: &Entry) -> String {
        format!("the {} `{}`", entry.describe(), self.sides.before.show(&entry.path))
    }

    fn compare(
        &self,
        start: Option<PathBuf>,
        found: &mut Differences,
        name_changes: &mut NameChanges,
    ) {
        let claims = [&self.before, &self.after]
            .map(|view| view.entries.iter().map(Claim::of).collect::<Vec<_>>());
        name_changes.listing_losses.extend(listing::compare(self, start.as_deref()));
        let from = start.as_deref().unwrap_or(&self.sides.before.start);
        let [names_before, names_after] =
            [&claims[0], &claims[1]].map(|claims| Names::resolve(claims, from));
        let loading =
            self.before.entries.iter().enumerate().filter(|(index, _)| claims[0][*index].is_some());
        let earlier: HashMap<_, usize> = loading
            .rev()
            .map(|(index, entry)| ((entry.real_path().as_os_str(), &entry.scope.namespace), index))
            .collect();
        // Pair each entry after the plan with its entry before the plan. The path alone is not
        // enough, because one file can load both as a project skill and as a plugin skill, so match
        // the plugin name too. A file that changes scope may change its plugin name, and is matched
        // by path alone.
        let intent = &self.sides.plan.intent;
        let by_text = |text: &Path| {
            self.before
                .entries
                .iter()
                .position(|old| old.loads() && old.scope.is_for_claude && old.real_path() == text)
        };
        let earlier = |entry: &Entry| match self.text_of(entry) {
            text if intent.leaves_scope(text) => by_text(text),
            text => earlier.get(&(text.as_os_str(), &entry.scope.namespace)).copied(),
        };

        let unexpected = Vec::from_iter(self.after.entries.iter().filter(|entry| {
            entry.loads()
                && earlier(entry).is_none()
                && !self.sides.after.tree.is_planned(&entry.path)
        }));
        let still_loaded: HashSet<&Path> =
            self.after.entries.iter().map(|entry| self.text_of(entry)).collect();
        let unloaded = self.before.entries.iter().filter(|entry| {
            entry.loads()
                && !still_loaded.contains(entry.real_path())
                && !intent.leaves_scope(entry.real_path())
        });
        let is_explained =
            layout::keep_loading(self, &unloaded.collect::<Vec<_>>(), &unexpected, found);
        if !is_explained {
            self.hold_lost_names(start.as_deref(), [&names_before, &names_after], found);
        }

        for (index, entry) in self.after.entries.iter().enumerate() {
            let Some(after) = &claims[1][index] else { continue };
            for name in after.names() {
                name_changes
                    .names
                    .entry(name.clone())
                    .or_default()
                    .insert(self.text_of(entry).to_owned());
            }
            let Some((old_index, before)) =
                earlier(entry).and_then(|index| Some((index, claims[0][index].as_ref()?)))
            else {
                continue;
            };
            let (old, carried) = (&self.before.entries[old_index], self.carried_to(entry));
            let source = carried.map_or(&old.path, |carried| &carried.from).clone();
            if let Some(cause) =
                carried.and_then(|_| self.unasked_change([old, entry], [before, after]))
            {
                let hold =
                    Hold::new(HoldKind::LoadingChanges, Diagnostic::warning(cause).file(&source));
                found.holds.push((source.clone(), hold));
            }
            if before.names().eq(after.names()) {
                continue;
            }
            let is_winner_afterwards = names_after.winner(&after.name) == Some(index);
            if is_winner_afterwards
                && after.name != before.name
                && let Some(winner) =
                    names_before.winner(&before.name).filter(|winner| *winner != old_index)
            {
                let hold =
                    self.hold_if_was_overridden(old, &self.before.entries[winner], after, &source);
                found.holds.extend(hold.map(|hold| (source.clone(), hold)));
            }
            let (text, keeps_source) =
                (old.real_path().to_owned(), carried.is_some_and(|carried| !carried.leaves));
            name_changes.list.push(NameChange {
                source,
                text,
                before: before.clone(),
                after: after.clone(),
                keeps_source,
                joins_plugin: entry.scope.kind == ScopeKind::Plugin
                    && old.scope.kind != ScopeKind::Plugin,
                start: start.clone(),
            });
        }
    }

    /// Holds the changes that make a slash name run a different file, or nothing, unless the user
    /// asked for that.
    fn hold_lost_names(
        &self,
        start: Option<&Path>,
        [names_before, names_after]: [&Names; 2],
        found: &mut Differences,
    ) {
        let intent = &self.sides.plan.intent;
        let mut lost = vec![];
        for (name, claimants) in names_before.iter() {
            let old = &self.before.entries[claimants[0]];
            let new = names_after.winner(name).map(|winner| &self.after.entries[winner]);
            // When a plugin loads alongside project and personal skills, require only its full
            // `/plugin:name` to keep working. Any of those skills may take the short `/name`.
            let is_promised = start.is_none() || name.starts_with(&old.scope.slash_name(""));
            if is_promised && new.map(|entry| self.text_of(entry)) != Some(old.real_path()) {
                lost.push((name, old, new));
            }
        }
        lost.sort_by_key(|(name, ..)| *name);
        // Renaming or removing a skill is meant to free its old name. But in another project, that
        // name may then run a different file that was overridden until now. The user would not
        // notice that from the current project, so hold the change.
        let is_other_project =
            start.is_some_and(|start| intent.surroundings.other_projects.contains(start));
        let unused_names = intent.migration().map_or(&[][..], |migration| &migration.unused_names);
        for (name, old, new) in lost {
            let is_unused = unused_names.iter().any(|unused| old.scope.slash_name(unused) == name);
            if !self.gives_up_names(old) && !is_unused || is_other_project && new.is_some() {
                found.holds.extend(self.blame(name, old, new));
            }
        }
    }

    /// Returns a hold for the move of the command `old`. The command never ran, because `rival`
    /// overrides it, but under its new name the command would start to run.
    fn hold_if_was_overridden(
        &self,
        old: &Entry,
        rival: &Entry,
        after: &Claim,
        source: &Path,
    ) -> Option<Hold> {
        let is_in_another_project =
            rival.scope.kind == ScopeKind::Project && rival.scope != old.scope;
        if is_in_another_project || self.gives_up_names(old) {
            return None;
        }
        let cause = format!("{} overrides this command", self.describe(rival));
        let note = format!(
            "once migrated, the command would no longer be overridden and would run as `/{}`",
            after.name
        );
        Some(Hold::new(HoldKind::WinnerChanges, Diagnostic::warning(cause).file(source)).note(note))
    }

    /// Describes a side effect of moving a command or skill: an extra slash name, or a changed
    /// frontmatter setting. Returns `None` if there is no side effect.
    fn unasked_change(
        &self,
        [old, new]: [&Entry; 2],
        [before, after]: [&Claim; 2],
    ) -> Option<String> {
        let intent = &self.sides.plan.intent;
        if intent.is_undo() || intent.has(Fate::Repaired, &old.path) {
            return None;
        }
        let keeps_names = !self.gives_up_names(old) && !intent.leaves_scope(old.real_path());
        // A skill in `.claude/skills` may also be published by a plugin. The project needs the
        // skill's `name:` field, and in the plugin that same field adds an extra slash name. The
        // migration already reports that name, so do not report it here.
        let is_projects_too = paths::parent(new.folder()).ends_with(".claude/skills")
            && new.scope.kind == ScopeKind::Plugin;
        let is_gained = |alias: &&String| {
            before.names().all(|name| name != *alias) && !(is_projects_too && **alias == new.name)
        };
        if let Some(gained) = after.aliases.iter().filter(|_| keeps_names).find(is_gained) {
            return Some(format!("the skill would gain the extra slash name `/{gained}`"));
        }
        let (earlier, later) = (old.frontmatter()?, new.frontmatter()?);
        let is_changed = |key: &&str| {
            let [earlier, later] = [earlier, later].map(|frontmatter| frontmatter.get(key));
            earlier != later && (!WITH_PATHS.contains(key) || earlier.is_none() || later.is_none())
        };
        let changed = SETTINGS.into_iter().chain(WITH_PATHS).find(is_changed);
        let changed = changed.or((old.is_dormant() != new.is_dormant()).then_some("paths"))?;
        Some(format!(
            "the frontmatter key `{changed}` would have a different effect after the move"
        ))
    }

    /// Builds the hold for a slash name that ran `old` and would now run `new`, or nothing. The
    /// hold is put on the changed file that causes the difference.
    fn blame(&self, name: &str, old: &Entry, new: Option<&Entry>) -> Option<(PathBuf, Hold)> {
        let is_changed = |entry: &&Entry| self.sides.after.tree.is_planned(&entry.path);
        let taker = new
            .filter(is_changed)
            .map(|entry| self.carried_to(entry).map_or(&entry.path, |carried| &carried.from));
        let is_new_skill =
            new.filter(is_changed).is_none_or(|entry| self.carried_to(entry).is_some())
                && self.becomes_skill(taker.unwrap_or(&old.path));
        let subject = if is_new_skill { "the new skill" } else { "this skill" };
        let (source, cause) = match (taker, new) {
            (Some(source), _) => {
                (source, format!("`/{name}` would run {subject} instead of {}", self.describe(old)))
            }
            (None, Some(new)) => (
                &old.path,
                format!("`/{name}` would run {} instead of {subject}", self.describe(new)),
            ),
            (None, None) => (&old.path, format!("{subject} would no longer run as `/{name}`")),
        };
        let hold = Hold::new(HoldKind::WinnerChanges, Diagnostic::warning(cause).file(source));
        Some((source.clone(), if new.is_some() { hold } else { hold.without(Remedy::Rename) }))
    }

    fn becomes_skill(&self, source: &Path) -> bool {
        !source.ends_with("SKILL.md")
            && self
                .by_source
                .get(source.as_os_str())
                .is_none_or(|carried| carried.to.ends_with("SKILL.md"))
    }
}
