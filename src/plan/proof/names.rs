//! Every slash name still runs the same text, wherever the client starts and however a plugin is installed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::listing::{self, ListingLoss};
use super::{Carried, Differences, Sides, layout};
use crate::base::diagnostic::Diagnostic;
use crate::base::paths;
use crate::plan::Fate;
use crate::plan::{Hold, HoldKind, Remedy};
use crate::view::names::{Claim, Names};
use crate::view::{Entry, Scope, ScopeKind, View, Workspace};

/// The keys that no move has a reason to touch.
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
/// The keys that protect, and whose paths and names a move may rewrite.
const WITH_PATHS: [&str; 3] = ["hooks", "disallowed-tools", "disallowedTools"];

/// What became of the names, for the rules that speak of them.
#[derive(Default)]
pub struct NameChanges {
    pub list: Vec<NameChange>,
    /// Every name afterwards, with the texts that ask for it, by where they were.
    pub names: BTreeMap<String, HashSet<PathBuf>>,
    pub listing_losses: Vec<ListingLoss>,
}

/// A text whose names change.
pub struct NameChange {
    /// As the plan names it.
    pub source: PathBuf,
    /// Where it really was.
    pub text: PathBuf,
    pub before: Claim,
    pub after: Claim,
    pub keeps_source: bool,
    pub joins_plugin: bool,
    /// Where the client starts. `None` in a plugin, which may be enabled anywhere.
    pub start: Option<PathBuf>,
}

/// What one client loads, before and after.
pub(super) struct Loaded<'a> {
    pub sides: &'a Sides<'a>,
    pub before: View<'a>,
    pub after: View<'a>,
    /// The plugin afterwards, where it is loaded alone.
    pub plugin: Option<&'a Scope>,
    by_destination: &'a HashMap<&'a std::ffi::OsStr, &'a Carried>,
    pub by_source: &'a HashMap<&'a std::ffi::OsStr, &'a Carried>,
}

pub fn compare(sides: &Sides, name_changes: &mut NameChanges) -> Differences {
    let (mut found, tree) = (Differences::default(), sides.after.tree);
    *name_changes = NameChanges::default();
    let by_destination = sides.carried.iter().map(|it| (it.to.as_os_str(), it)).collect();
    let by_source = sides
        .carried
        .iter()
        .rev()
        .filter(|it| !sides.plan.intent.mirrors.contains(&it.to))
        .map(|it| (it.real.as_os_str(), it))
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
        .map(|it| &it.base)
        .collect::<Vec<_>>();
    plugins.sort();
    plugins.dedup();
    let plugins = plugins.into_iter().filter(|base| sides.plan.touches(base)).flat_map(|base| {
        let afterwards = Scope::plugins(tree, base);
        Scope::plugins(sides.before.tree, base).into_iter().map(move |before| {
            let after = afterwards
                .iter()
                .filter(|it| it.is_same_plugin(&before))
                .take(1)
                .cloned()
                .collect();
            (vec![before], after, None)
        })
    });
    for (before, after, start) in starts.chain(plugins) {
        let folders = before.iter().flat_map(|it| it.skill_paths.iter().chain(&it.command_paths));
        if before == after
            && start.is_some()
            && !folders.into_iter().any(|it| sides.plan.touches(&sides.before.tree.real(it)))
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

/// What a client that starts in `start` loads on one side.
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
    scopes.retain(|it| !plugins.contains(it));
    [scopes, plugins].concat()
}

impl Loaded<'_> {
    fn carried_to(&self, entry: &Entry) -> Option<&Carried> {
        let place = || self.sides.after.tree.real_place(&entry.path);
        let by_place =
            || entry.link.as_ref().and_then(|_| self.by_destination.get(place().as_os_str()));
        self.by_destination.get(entry.real_path().as_os_str()).or_else(by_place).copied()
    }

    /// Where the text of an entry of the later view was before.
    pub fn text_of<'e>(&'e self, entry: &'e Entry) -> &'e Path {
        self.by_destination
            .get(entry.real_path().as_os_str())
            .map_or(entry.real_path(), |it| &it.real)
    }

    fn gives_up_names(&self, entry: &Entry) -> bool {
        [&entry.path, entry.real_path()]
            .iter()
            .any(|file| self.sides.plan.intent.gives_up_names(file))
    }

    fn the(&self, entry: &Entry) -> String {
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
            .map(|(index, it)| ((it.real_path().as_os_str(), &it.scope.namespace), index))
            .collect();
        // One file may load as a project's and as a plugin's.
        let intent = &self.sides.plan.intent;
        let by_text = |text: &Path| {
            self.before
                .entries
                .iter()
                .position(|it| it.loads() && it.scope.is_for_claude && it.real_path() == text)
        };
        let earlier = |entry: &Entry| match self.text_of(entry) {
            text if intent.leaves_scope(text) => by_text(text),
            text => earlier.get(&(text.as_os_str(), &entry.scope.namespace)).copied(),
        };

        let (mut lost, mut names) = (vec![], names_before.iter().collect::<Vec<_>>());
        names.retain(|(name, claimants)| {
            let (old, new) = (
                &self.before.entries[claimants[0]],
                names_after.winner(name).map(|it| &self.after.entries[it]),
            );
            // Beside other scopes, a plugin's name without its prefix is only a convenience.
            let is_promised = start.is_none() || name.starts_with(&old.scope.slash_name(""));
            is_promised && new.map(|it| self.text_of(it)) != Some(old.real_path())
        });
        names.sort();
        for (name, claimants) in names {
            let (old, new) = (
                &self.before.entries[claimants[0]],
                names_after.winner(name).map(|it| &self.after.entries[it]),
            );
            lost.push((name, old, new));
        }
        let unexpected = self.after.entries.iter().filter(|it| {
            it.loads() && earlier(it).is_none() && !self.sides.after.tree.is_planned(&it.path)
        });
        let unexpected: Vec<&Entry> = unexpected.collect();
        let still_loaded: HashSet<&Path> =
            self.after.entries.iter().map(|it| self.text_of(it)).collect();
        let unloaded = self.before.entries.iter().filter(|it| {
            it.loads()
                && !still_loaded.contains(it.real_path())
                && !intent.leaves_scope(it.real_path())
        });
        let is_explained =
            layout::keep_loading(self, &unloaded.collect::<Vec<_>>(), &unexpected, found);
        // The user cannot see what a name that is given up would run in another project.
        let is_out_of_sight = start.as_ref().is_some_and(|start| {
            self.sides.plan.intent.surroundings.other_projects.contains(start)
        });
        for (name, old, new) in lost.into_iter().filter(|_| !is_explained) {
            let is_unused = self
                .sides
                .plan
                .intent
                .migration()
                .into_iter()
                .flat_map(|migration| &migration.unused_names)
                .any(|unused| old.scope.slash_name(unused) == name);
            if !self.gives_up_names(old) && !is_unused || is_out_of_sight && new.is_some() {
                found.holds.extend(self.blame(name, old, new));
            }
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
                earlier(entry).and_then(|it| Some((it, claims[0][it].as_ref()?)))
            else {
                continue;
            };
            let (old, carried) = (&self.before.entries[old_index], self.carried_to(entry));
            let source = carried.map_or(&old.path, |it| &it.from).clone();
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
            let rival = names_before
                .winner(&before.name)
                .filter(|it| *it != old_index)
                .map(|it| &self.before.entries[it]);
            if let Some(rival) =
                rival.filter(|it| it.scope.kind != ScopeKind::Project || it.scope == old.scope)
                && names_after.winner(&after.name) == Some(index)
                && after.name != before.name
                && !self.gives_up_names(old)
            {
                let diagnostic =
                    Diagnostic::warning(format!("{} hides it", self.the(rival))).file(&source);
                let note = format!("as a skill it would start to run, as `/{}`", after.name);
                found.holds.push((
                    source.clone(),
                    Hold::new(HoldKind::WinnerChanges, diagnostic).note(note),
                ));
            }
            let (text, keeps_source) =
                (old.real_path().to_owned(), carried.is_some_and(|it| !it.leaves));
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

    /// A name that a moved text gains, or a setting that it has another value for.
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
        // A project's skill needs its `name:`, even if a plugin publishes it too. The migration says what that adds.
        let is_projects_too = paths::parent(new.folder()).ends_with(".claude/skills")
            && new.scope.kind == ScopeKind::Plugin;
        let is_gained = |alias: &&String| {
            before.names().all(|name| name != *alias) && !(is_projects_too && **alias == new.name)
        };
        if let Some(gained) = after.aliases.iter().filter(|_| keeps_names).find(is_gained) {
            return Some(format!("it would also answer to `/{gained}`"));
        }
        let (earlier, later) = (old.frontmatter()?, new.frontmatter()?);
        let is_changed = |key: &&str| {
            let [earlier, later] = [earlier, later].map(|frontmatter| frontmatter.get(key));
            earlier != later && (!WITH_PATHS.contains(key) || earlier.is_none() || later.is_none())
        };
        let changed = SETTINGS.into_iter().chain(WITH_PATHS).find(is_changed);
        let changed = changed.or((old.is_dormant() != new.is_dormant()).then_some("paths"))?;
        Some(format!("its `{changed}` would have another effect"))
    }

    /// `name` went from `old` to `new`: holds the text whose change did that.
    fn blame(&self, name: &str, old: &Entry, new: Option<&Entry>) -> Option<(PathBuf, Hold)> {
        let is_changed = |it: &&Entry| self.sides.after.tree.is_planned(&it.path);
        let taker = new
            .filter(is_changed)
            .map(|it| self.carried_to(it).map_or(&it.path, |carried| &carried.from));
        let as_what = if new.filter(is_changed).is_none_or(|it| self.carried_to(it).is_some())
            && self.becomes_skill(taker.unwrap_or(&old.path))
        {
            "as a skill "
        } else {
            ""
        };
        let (source, cause) = match (taker, new) {
            (Some(source), _) => {
                (source, format!("{as_what}it would take `/{name}` from {}", self.the(old)))
            }
            (None, Some(new)) => {
                (&old.path, format!("{as_what}it would lose `/{name}` to {}", self.the(new)))
            }
            (None, None) => (&old.path, format!("{as_what}it would no longer answer to `/{name}`")),
        };
        let hold = Hold::new(HoldKind::WinnerChanges, Diagnostic::warning(cause).file(source));
        Some((source.clone(), if new.is_some() { hold } else { hold.without(Remedy::Rename) }))
    }

    fn becomes_skill(&self, source: &Path) -> bool {
        !source.ends_with("SKILL.md")
            && self.by_source.get(source.as_os_str()).is_none_or(|it| it.to.ends_with("SKILL.md"))
    }
}
