//! Checks that a moved file keeps its git filter, such as git-crypt or LFS.
//!
//! Without its filter, an encrypted file would be committed as plain text. The repair adds a line
//! for the new path to `.gitattributes`. For example, when `commands/deploy.md` becomes a skill:
//!
//! ```text
//! existing line   .claude/commands/** filter=git-crypt
//! added line      /.claude/skills/deploy/SKILL.md filter=git-crypt
//! ```
//!
//! A file that had no filter gets the filter that applies at its destination. If the source and the
//! destination have different filters, the move is held.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::{NewLine, Route, RouteKind};
use crate::base::diagnostic::Diagnostic;
use crate::base::paths;
use crate::files::git::{self, Filter, Filters, LFS, Repository};
use crate::files::{Node, Tree, pattern};
use crate::plan::proof::{Differences, MovedFile, Sides};
use crate::plan::{Hold, HoldKind};
use crate::view::GitIgnored;

struct FilterProof<'a> {
    sides: &'a Sides<'a>,
    before: FiltersByRepository<'a>,
    after: FiltersByRepository<'a>,
    /// The lines to add, keyed by the folder of the `.gitattributes` file that gets them.
    added: BTreeMap<PathBuf, Vec<NewLine>>,
    found: Differences,
}

struct FiltersByRepository<'a>(Tree<'a>, HashMap<PathBuf, Filters<'a>>);

impl<'a> FiltersByRepository<'a> {
    fn of(&mut self, repository: &Arc<Repository>) -> &mut Filters<'a> {
        self.1
            .entry(repository.top.clone())
            .or_insert_with(|| Filters::new(self.0, repository.clone()))
    }
}

/// Copies the filter rules of each moved folder to the folder's new path, so that files created in
/// the folder later are filtered too.
pub fn repair_folders(sides: &Sides) -> Differences {
    let mut proof = FilterProof::new(sides);
    sides.moved_folders().for_each(|folder| proof.repair_folder(folder));
    proof.finish()
}

pub fn compare(sides: &Sides) -> Differences {
    let mut proof = FilterProof::new(sides);
    let files = sides
        .carried
        .iter()
        .filter(|moved| matches!(sides.plan.planned(&moved.to), Some(Node::File { .. })));
    files.for_each(|file| proof.compare_file(file));
    proof.finish()
}

fn name_of(filter: &Option<Filter>) -> Option<&str> {
    filter.as_ref()?.name.as_deref()
}

impl<'a> FilterProof<'a> {
    fn new(sides: &'a Sides<'a>) -> Self {
        let [before, after] = [sides.before.tree, sides.after.tree]
            .map(|tree| FiltersByRepository(tree, HashMap::default()));
        Self { sides, before, after, added: BTreeMap::new(), found: Differences::default() }
    }

    fn finish(mut self) -> Differences {
        let files = self.added.iter().map(|(folder, lines)| (folder.join(".gitattributes"), lines));
        let editable = files.filter(|(path, _)| self.sides.may_edit(path));
        self.found
            .repairs
            .extend(editable.filter_map(|(path, lines)| self.sides.with_lines(&path, lines)));
        self.found
    }

    fn repair_folder(&mut self, folder: &MovedFile) {
        let route = self.sides.route(folder);
        if route.kind == RouteKind::OutOfGit {
            return;
        }
        let mut source = self.before.of(&route.source).rules_inside(&folder.real);
        let destination = self.before.of(&route.target).rules_inside(&folder.to);
        // Drop the rules for filters that the destination repository has not configured, since git
        // would ignore those rules.
        let can_apply = |name: &String| {
            route.kind == RouteKind::WithinRepository || route.target.has_filter(name)
        };
        source.retain(|rule| rule.effect.as_ref().is_none_or(can_apply));
        let planned = self.after.of(&route.target).rules_inside(&folder.to);
        let rules = git::stricter(&source, &destination, &planned);
        if rules.is_empty() {
            return;
        }
        self.hold_unless_repaired(
            folder,
            "the folder's git filter does not apply at the new path, so git would commit files \
             that you add there unfiltered"
                .into(),
        );
        let bases = source.iter().chain(&planned).filter_map(|rule| Some(&*rule.place.as_ref()?.0));
        let base = self.base_for(&folder.to, bases, &route).unwrap_or(&folder.to);
        for rule in rules {
            let attribute = rule.effect.map_or("!filter".into(), |name| format!("filter={name}"));
            let pattern = format!("{}/{}", pattern::literal(&folder.to, base), rule.pattern);
            self.add(base, pattern.trim_start_matches('/'), &attribute);
        }
    }

    fn compare_file(&mut self, file: &MovedFile) {
        let (sides, route) = (self.sides, self.sides.route(file));
        let old = self.before.of(&route.source).of(&file.real);
        let new = self.after.of(&route.target).of(&file.to);
        let is_given_up = |name: &str| {
            let is_unneeded =
                route.kind == RouteKind::OutOfGit && (name == LFS || sides.plan.intent.is_undo());
            is_unneeded || sides.undoes_gain(name, &file.real)
        };
        let old = old.filter(|filter| !filter.name.as_deref().is_some_and(is_given_up));
        // A skill's own `.gitattributes` moves with the skill. That file takes precedence over the
        // `.gitattributes` of parent folders. So if it sets the filter, and the move stays within
        // one repository, disregard any filter that those parent folders set for the new path.
        let is_own = |filter: &Filter| !file.to.starts_with(&filter.folder);
        let comes_along = route.kind == RouteKind::WithinRepository
            && name_of(&old) == name_of(&new)
            && old.as_ref().is_some_and(is_own);
        let at_destination = self
            .before
            .of(&route.target)
            .of(&file.to)
            .filter(|_| !comes_along && !sides.plan.intent.is_undo());

        let wanted = match (name_of(&old), name_of(&at_destination)) {
            (Some(old), Some(other)) if old != other => {
                return self.hold_for_two_filters(file, old, other);
            }
            (Some(name), at_destination) if has_no_program(name, &route, at_destination) => {
                let cause = format!(
                    "the git filter `{name}` is not set up in the destination repository, so git \
                     would commit the file unfiltered"
                );
                let help = format!(
                    "configure that git filter in the repository `{}`, or have git ignore the file there",
                    sides.before.show(&route.target.top)
                );
                if !GitIgnored::new(&sides.after).contains(&file.to) {
                    self.found.holds.push(hold(file, cause, help));
                }
                return;
            }
            (Some(_), _) => &old,
            (None, _) => &at_destination,
        };
        if let (None, Some(gained)) = (name_of(&old), name_of(&new)) {
            self.found.marks.push(sides.mark_of_gain(gained, &file.to));
        }
        let Some(Filter { name: Some(name), attributes, .. }) = wanted else { return };
        if name_of(&new) != Some(name) {
            self.hold_unless_repaired(
                file,
                format!("at its new path, git would commit the file without the filter `{name}`"),
            );
            let bases = old.iter().chain(&new).map(|filter| &*filter.folder);
            let base = self.base_for(&file.to, bases, &route).unwrap_or(paths::parent(&file.to));
            self.add(base, &pattern::literal(&file.to, base), attributes);
        }
    }

    /// Chooses the folder whose `.gitattributes` gets the new line for `path`. The choice is the
    /// deepest of `bases` that contains `path`, because deeper files take precedence. Returns
    /// `None` if the line should go in the skill's own folder instead.
    fn base_for<'p>(
        &self,
        path: &Path,
        bases: impl Iterator<Item = &'p Path>,
        route: &Route,
    ) -> Option<&'p Path> {
        let strongest = bases
            .filter(|base| path.starts_with(base))
            .max_by_key(|base| base.as_os_str().len())?;
        let is_usable = route.kind == RouteKind::WithinRepository
            && self.sides.may_edit(&strongest.join(".gitattributes"));
        is_usable.then_some(strongest)
    }

    fn add(&mut self, base: &Path, pattern: &str, attributes: &str) {
        let text =
            format!("/{} {attributes}", pattern.replace("\\ ", " ").replace(' ', "[[:space:]]"));
        self.added.entry(base.to_owned()).or_default().push(NewLine { after: None, text });
    }

    fn hold_unless_repaired(&mut self, moved: &MovedFile, cause: String) {
        let help = format!(
            "give `{}` the same git attributes as the old path, and run the command again",
            self.sides.before.show(&moved.to)
        );
        self.found.unless_repaired.push(hold(moved, cause, help));
    }

    fn hold_for_two_filters(&mut self, moved: &MovedFile, old: &str, new: &str) {
        let cause = format!(
            "the file uses the git filter `{old}`, but its new path uses the filter `{new}`, and git can apply only one"
        );
        let help = format!(
            "choose one filter for `{}` in `.gitattributes`",
            self.sides.before.show(&moved.to)
        );
        self.found.holds.push(hold(moved, cause, help));
    }
}

/// Whether the file enters a repository that has not configured the filter `name`. Filters are
/// configured per repository, and git silently skips a filter that has no configuration.
fn has_no_program(name: &str, route: &Route, at_destination: Option<&str>) -> bool {
    route.kind == RouteKind::IntoRepository
        && !route.target.has_filter(name)
        && (route.source.has_filter(name) || at_destination.is_none())
}

fn hold(moved: &MovedFile, cause: String, help: String) -> (PathBuf, Hold) {
    let diagnostic = Diagnostic::warning(cause).file(&moved.from);
    (moved.from.clone(), Hold::new(HoldKind::GitStatus, diagnostic).by_hand(help))
}
