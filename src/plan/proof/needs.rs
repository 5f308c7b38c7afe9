//! Checks that a skill can still find everything it needs after a move.
//!
//! A "need" is something that a skill refers to, such as a script, a linked file or a subagent. The
//! check resolves each need before and after the plan. Both results must be the same file, at its
//! new path if that file moves too. The `relocate` module has already rewritten the paths that it
//! could, and this check catches the rest.
//!
//! For example, a project skill has the shell injection ``!`scripts/status.sh` ``. After a move to
//! the personal scope, the skill also runs in projects that have no such script, so the move is
//! held. A path that is only mentioned in prose gets at most a warning.

use std::cell::LazyCell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{Differences, MovedFile, Sides, grants};
use crate::base::diagnostic::Diagnostic;
use crate::base::{limits, parallel, paths};
use crate::files::{Node, TextFile};
use crate::plan::{Hold, HoldKind};
use crate::view::needs::{
    Anchor, Base, FileRole, MovingNames, NameKind, NameResolution, NameResolver, Needs, PathNeed,
    Place, Site, Sites, Target,
};
use crate::view::{ScopeKind, View, Workspace};

/// Files that most projects have. A personal skill or a plugin runs in many projects, and normally
/// gets a warning for referring to a project's file. These files are exempt.
const IN_ANY_PROJECT: &str = "README.md CLAUDE.md AGENTS.md CHANGELOG.md CONTRIBUTING.md package.json tsconfig.json \
                              Cargo.toml pyproject.toml requirements.txt go.mod Makefile .gitignore .git";

/// A file and everything that it refers to, such as scripts and subagents (its `needs`), either
/// before or after the plan.
pub struct Version {
    pub site: Site,
    pub file: TextFile,
    pub needs: Needs,
}

struct Comparison<'a> {
    sides: &'a Sides<'a>,
    sites: [Sites<'a>; 2],
    /// The files and folders that the plan moves, keyed by their old real path.
    moved: HashMap<&'a OsStr, &'a MovedFile>,
    moving_names: MovingNames,
}

pub fn compare(sides: &Sides) -> Differences {
    let (intent, mut found) = (&sides.plan.intent, Differences::default());
    let whole = |carried: &&MovedFile| {
        carried.leaves || intent.surroundings.referrers.contains(&carried.from)
    };
    let carried = || {
        sides.carried.iter().filter(whole).filter(|carried| !intent.mirrors.contains(&carried.to))
    };
    let staying = intent
        .surroundings
        .referrers
        .iter()
        .filter(|path| sides.plan.planned(path) != Some(&Node::Absent));
    let mut files = Vec::from_iter(
        carried()
            .filter(|carried| !carried.is_folder)
            .map(|carried| (&*carried.real, &*carried.to)),
    );
    files.extend(staying.map(|path| (&**path, &**path)));
    if intent.is_undo() || files.is_empty() {
        return found;
    }
    files.sort_unstable_by_key(|(_, to)| to.as_os_str());
    let moved = carried()
        .filter(|carried| carried.leaves)
        .map(|carried| (carried.real.as_os_str(), carried))
        .collect();
    let mut moving_names = MovingNames::default();
    let is_gone = |path: &Path| sides.plan.planned(path) == Some(&Node::Absent);
    for path in sides.plan.changes.keys().filter(|path| is_gone(path)) {
        let folder = paths::folders_above(path)
            .find(|folder| folder.ends_with("commands") || folder.ends_with("skills"));
        moving_names.add(folder.unwrap_or(paths::parent(path)), path);
    }
    let sites = [sides.before, &sides.after]
        .map(|side| Sites::new(side, intent.surroundings.scopes.iter().cloned()));
    let comparison = Comparison { sides, sites, moved, moving_names };
    for differences in parallel::flat_map(files, |(from, to)| comparison.of_file(from, to)) {
        found.extend(differences);
    }
    found
}

impl Comparison<'_> {
    fn of_file(&self, from: &Path, to: &Path) -> Option<Differences> {
        let old_site = self.sites[0].of(from)?;
        let (old_file, is_moving) = (read(self.sides.before, &old_site)?, from != to);
        let may_change_scope = is_moving && self.sides.plan.intent.any_leaves_scope();
        if !may_change_scope && !self.moving_names.may_be_in(&old_file.text, is_moving) {
            return None;
        }
        let old = Version {
            needs: Needs::find(&old_file.text, old_site.role),
            site: old_site,
            file: old_file,
        };
        let is_affected = |need: &&PathNeed| {
            is_compared(need) && (may_change_scope || self.moving_names.may_affect(need, is_moving))
        };
        let affected = Vec::from_iter(old.needs.paths.iter().filter(is_affected));
        if affected.is_empty() && !may_change_scope && !self.sides.after.tree.is_planned(to) {
            return None;
        }
        let site = self.sites[1].of(to)?;
        let file = read(&self.sides.after, &site)?;
        let new = Version { needs: Needs::find(&file.text, site.role), site, file };

        let mut found = Differences::default();
        self.compare_paths(&affected, &old, &new, &mut found);
        self.hold_unresolved(&affected, &old, &new, &mut found);
        if old.site.role == FileRole::Prompt {
            grants::compare(self.sides, &old, &new, &mut found);
        }
        if old.site.scope.folder != new.site.scope.folder {
            self.compare_names(&old, &new, &mut found);
        }
        Some(found)
    }

    fn compare_paths(
        &self,
        affected: &[&PathNeed],
        old: &Version,
        new: &Version,
        found: &mut Differences,
    ) {
        let (before, after) = (self.sides.before.tree, self.sides.after.tree);
        let resolved = Vec::from_iter(
            affected
                .iter()
                .filter_map(|need| Some((*need, old.site.resolve(before, need).found()?))),
        );
        let mut reached: HashMap<(bool, PathBuf), Vec<(&PathNeed, Target)>> = HashMap::default();
        for need in new
            .needs
            .paths
            .iter()
            .rev()
            .filter(|need| !resolved.is_empty() && need.place != Place::Grant)
        {
            if let Some(target) = new.site.resolve(after, need).found() {
                reached
                    .entry((need.place.is_automatic(), after.real(&target.path)))
                    .or_default()
                    .push((need, target));
            }
        }
        for (need, target) in resolved {
            let real = before.real(&target.path);
            if need.place.is_automatic() && self.hold_for_emptied_folder(old, need, &real, found) {
                continue;
            }
            let moved = self.moved.get(real.as_os_str());
            let wanted = moved.map_or(&real, |carried| &carried.to);
            match reached.get_mut(&(need.place.is_automatic(), wanted.clone())).and_then(Vec::pop) {
                Some((new_need, new_target))
                    if old.site.always_has(&target) && !new.site.always_has(&new_target) =>
                {
                    self.report_absent_elsewhere(old, new, new_need, &new_target, found);
                }
                Some(_) => {}
                None => self.report_broken(
                    old,
                    need,
                    moved.map_or(&old.site.file, |carried| &carried.from),
                    wanted,
                    found,
                ),
            }
        }
    }

    /// Handles paths that cannot be resolved, because they come after a `cd` or start with an
    /// unknown variable. If such a path matches the end of a moved file's path, assume that it
    /// refers to that file, and hold the move unless the path was updated.
    fn hold_unresolved(
        &self,
        affected: &[&PathNeed],
        old: &Version,
        new: &Version,
        found: &mut Differences,
    ) {
        let is_unresolved = |need: &&&PathNeed| {
            need.place.is_automatic() && old.site.bases(need).is_some_and(<[_]>::is_empty)
        };
        for need in affected.iter().filter(is_unresolved).filter(|need| need.path.contains('/')) {
            let leads_to =
                |carried: &&&MovedFile| carried.real.ends_with(need.path.trim_start_matches("./"));
            let Some(carried) =
                self.moved.values().filter(leads_to).min_by_key(|carried| &carried.to)
            else {
                continue;
            };
            let is_updated = |new: &PathNeed| {
                new.place == need.place
                    && carried.to.ends_with(new.path.trim_start_matches("./"))
                    && new.path.contains('/')
            };
            let is_own_relative =
                need.follows_cd && carried.to.ends_with(need.path.trim_start_matches("./"));
            let stays_in_scope = !self.sides.plan.intent.any_leaves_scope();
            if !(is_own_relative || stays_in_scope && new.needs.paths.iter().any(is_updated)) {
                self.report_broken(old, need, &carried.from, &carried.real, found);
            }
        }
    }

    /// Holds the migration of each command in `folder`, because a hook or a shell injection
    /// (!`command`) reads that whole folder. The commands would be missing from that folder, and
    /// rewriting the path cannot fix that. Returns whether any hold was added.
    fn hold_for_emptied_folder(
        &self,
        old: &Version,
        need: &PathNeed,
        folder: &Path,
        found: &mut Differences,
    ) -> bool {
        let (changes, count) = (self.sides.plan.changes.within(folder), found.holds.len());
        let is_migrated = |carried: &&&MovedFile| {
            carried.to.ends_with("SKILL.md") && !carried.from.ends_with("SKILL.md")
        };
        let leaving = changes
            .filter(|(path, _)| *path != folder)
            .filter_map(|(path, _)| self.moved.get(path.as_os_str()));
        for carried in leaving.filter(is_migrated).filter(|carried| !carried.to.starts_with(folder))
        {
            let cause = format!(
                "{} reads the folder `{}`, and the migration would move the command file out of \
                 that folder",
                need.place.with_article(),
                self.show(folder)
            );
            let diagnostic =
                Diagnostic::warning(cause).at(&old.site.file, &old.file.text, need.span.clone());
            found.holds.push((carried.from.clone(), Hold::new(HoldKind::NeedBreaks, diagnostic)));
        }
        found.holds.len() > count
    }

    /// Reports a path that would no longer point to its file. If Claude Code uses the path
    /// automatically, as in a hook, the change is held for the user to decide. A path in prose gets
    /// only a warning, because the model can usually find the file anyway.
    fn report_broken(
        &self,
        old: &Version,
        need: &PathNeed,
        cause: &Path,
        wanted: &Path,
        found: &mut Differences,
    ) {
        let is_removed = !self.sides.after.tree.exists(wanted);
        let message =
            format!("{} would no longer find `{}`", need.place.with_article(), self.show(wanted));
        let diagnostic =
            Diagnostic::warning(message).at(&old.site.file, &old.file.text, need.span.clone());
        // Do not report the same path twice. The `relocate` module already reports references to a
        // removed skill, and the paths that a migration leaves for the user to edit.
        let is_unreported = !is_removed && !self.sides.plan.intent.migrates_commands();
        let is_certain = need.is_run()
            || need.place == Place::Link
            || need.anchor == Anchor::ScriptFolder
            || need.place == Place::Script && need.path.starts_with("../");
        if need.place.is_automatic() || is_unreported && is_certain {
            found.holds.push((cause.to_owned(), Hold::new(HoldKind::NeedBreaks, diagnostic)));
        } else if is_unreported && found.notes.is_empty() {
            found.notes.push(diagnostic.code("lost-path").help("update the path by hand"));
        }
    }

    /// Reports a path that still works in this project, but would fail elsewhere. A personal skill
    /// or a plugin also runs in other projects, which do not have the file.
    fn report_absent_elsewhere(
        &self,
        old: &Version,
        new: &Version,
        need: &PathNeed,
        target: &Target,
        found: &mut Differences,
    ) {
        let inner =
            paths::relative(&target.path, new.site.project.as_deref().unwrap_or(&target.path));
        let first_name = inner.iter().next().unwrap_or_default();
        let is_tooling = first_name == ".claude" || inner.iter().any(|name| name == "skills");
        let is_usual = IN_ANY_PROJECT.split(' ').any(|name| first_name == name)
            || !is_tooling && self.sides.after.tree.is_folder(&target.path);
        if target.base == Base::Project && is_usual {
            return;
        }
        let lacking = if target.base == Base::Project {
            "other projects do"
        } else {
            "an installed copy of the plugin does"
        };
        let message = format!(
            "{} needs `{}`, which {lacking} not have",
            need.place.with_article(),
            self.show(&target.path)
        );
        let help = "first move the needed file into the skill's folder; if another skill contains \
            the file, you can move that skill too";
        if need.place.is_automatic() || is_tooling && need.is_run() {
            let earlier = old.needs.paths.iter().find(|old| {
                old.place == need.place && old.path.ends_with(paths::file_name(&target.path))
            });
            let diagnostic = Diagnostic::warning(message).help(help);
            let diagnostic = diagnostic.at(
                &old.site.file,
                &old.file.text,
                earlier.map_or(0..0, |need| need.span.clone()),
            );
            found.holds.push((old.site.file.clone(), Hold::new(HoldKind::NeedBreaks, diagnostic)));
        } else if (is_tooling || need.is_run() || target.base != Base::Project)
            && found.notes.is_empty()
        {
            let warning = Diagnostic::warning(message).code("lost-path");
            found.notes.push(
                warning
                    .at(&new.site.file, &new.file.text, need.span.clone())
                    .help("move the needed file into the skill's folder"),
            );
        }
    }

    /// Reports the other skills, subagents and MCP servers that a skill uses by name, and that stay
    /// behind in the old scope when the skill moves.
    fn compare_names(&self, old: &Version, new: &Version, found: &mut Differences) {
        let before = NameResolver::new(self.sides.before, &old.site.scope);
        let after = NameResolver::new(&self.sides.after, &new.site.scope);
        let view = LazyCell::new(|| View::loaded(self.sides.before));
        for need in &old.needs.names {
            let is_skill = matches!(need.kind, NameKind::SlashCommand | NameKind::SkillCall);
            let NameResolution::Found(file, kind) = before.resolve(need, is_skill.then(|| &*view))
            else {
                continue;
            };
            let afterwards = match is_skill {
                true if self.moved.contains_key(self.sides.before.tree.real(&file).as_os_str()) => {
                    continue;
                }
                true => NameResolution::Found(file.clone(), kind),
                false => after.resolve(need, None),
            };
            let whose = match afterwards {
                NameResolution::Found(_, ScopeKind::Project)
                    if new.site.scope.kind != ScopeKind::Project =>
                {
                    "exists only in this project"
                }
                NameResolution::Unknown => "would not be available in the new scope",
                _ => continue,
            };
            let message =
                format!("the skill uses the {} `{}`, which {whose}", need.kind.name(), need.name);
            let diagnostic =
                Diagnostic::warning(message).at(&old.site.file, &old.file.text, need.span.clone());
            let diagnostic = diagnostic.help(format!(
                "copy its definition from `{}` to the scope that the skill is moving to",
                self.show(&file)
            ));
            if need.kind == NameKind::ForkAgent {
                let hold = Hold::new(HoldKind::NeedBreaks, diagnostic);
                found.holds.push((
                    old.site.file.clone(),
                    hold.note(
                        "the skill has `context: fork`; if its subagent is missing, Claude Code \
                         uses the default subagent, which can write files",
                    ),
                ));
            } else if found.notes.iter().all(|note| note.message != diagnostic.message) {
                found.notes.push(Diagnostic {
                    path: Some(new.site.file.clone()),
                    ..diagnostic.code("lost-name")
                });
            }
        }
    }

    fn show(&self, path: &Path) -> String {
        self.sides.before.show(path)
    }
}

/// Whether to compare this path before and after the plan. A bare file name in prose, such as
/// `README.md`, is skipped because it could mean any file. So are paths in `allowed-tools`, because
/// the `grants` check tests those rules against the actual commands.
fn is_compared(need: &PathNeed) -> bool {
    need.place != Place::Grant && !need.is_vague()
}

fn read(side: &Workspace, site: &Site) -> Option<TextFile> {
    match site.role {
        FileRole::Prompt if !side.tree.is_planned(&site.file) => {
            Some(side.prompt_file(&site.file).ok()?.file.clone())
        }
        _ => side.tree.text(&site.file, limits::PROMPT_BYTES).ok(),
    }
}
