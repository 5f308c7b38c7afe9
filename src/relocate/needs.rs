//! Rewriting the paths that a skill needs, in the spelling that works at the new place.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::base::paths;
use crate::files::Tree;
use crate::syntax::splice::Splices;
use crate::syntax::words::Quoting;
use crate::view::needs::{
    Anchor, Base, FileRole, PathNeed, Place, Site, Target, Variable, VariableSpelling,
};

/// A text that goes from one site to another, or that stays while other files move.
pub struct SiteMove<'a> {
    pub tree: Tree<'a>,
    pub from: &'a Site,
    pub to: &'a Site,
    /// Where a file or a folder will be, if it moves.
    pub destination: &'a dyn Fn(&Path) -> Option<&'a Path>,
}

/// A span of a need's host, and the text that replaces it.
type Edit = (Range<usize>, String);

impl SiteMove<'_> {
    /// Adds the edits that keep `needs` leading to the same files, and counts them. The proof holds a change that leaves
    /// a need broken.
    pub fn rewrite(&self, source: &str, needs: &[PathNeed], splices: &mut Splices) -> usize {
        let scalar_of = |need: &PathNeed| need.host.scalar.as_ref().map(Arc::as_ptr);
        let mut count = 0;
        for group in needs.chunk_by(|a, b| scalar_of(a) == scalar_of(b)) {
            let mut edits = Splices::default();
            for (span, with) in
                group.iter().filter_map(|need| self.edit(need.host_text(source), need))
            {
                edits.replace(span, with);
            }
            let in_source = match &group[0].host.scalar {
                Some(scalar) => scalar.edited(source, &edits),
                None => edits.iter().map(|(span, with)| (span, with.to_owned())).collect(),
            };
            count += in_source
                .into_iter()
                .filter(|(span, with)| splices.replace(span.clone(), with))
                .count();
        }
        count
    }

    fn edit(&self, text: &str, need: &PathNeed) -> Option<Edit> {
        let target = self.target(need)?;
        let wanted = self.afterwards(&target.path);
        let reached = self
            .to
            .candidates(need)
            .into_iter()
            .flatten()
            .find(|candidate| candidate.path == wanted);
        let stays_put = |reached: &Target| {
            wanted == target.path && ![Base::File, Base::Skill].contains(&reached.base)
        };
        match reached {
            Some(reached) if stays_put(&reached) || self.is_dependable(&target, &reached) => None,
            _ => self
                .with_same_anchor(text, need, &target, &wanted)
                .or_else(|| self.with_best_anchor(text, need, &wanted)),
        }
    }

    /// What the need leads to now. A file that is not there counts if its folder moves, since a script may write it.
    fn target(&self, need: &PathNeed) -> Option<Target> {
        if need.is_vague() {
            return None;
        }
        let candidates = self.from.candidates(need)?;
        let is_in_moving_folder = |candidate: &&Target| {
            let base = self.from.folder(candidate.base).filter(|_| need.anchor == Anchor::None);
            let mut typed = candidate
                .path
                .ancestors()
                .take_while(|step| base.is_none_or(|base| !base.starts_with(step)));
            typed.any(|step| (self.destination)(step).is_some())
        };
        let is_there = |candidate: &&Target| {
            self.tree.exists(&candidate.path)
                || !need.is_whole
                    && need.anchor != Anchor::None
                    && self.tree.is_folder(paths::parent(&candidate.path))
        };
        candidates
            .iter()
            .find(is_there)
            .or_else(|| candidates.iter().find(is_in_moving_folder))
            .cloned()
    }

    fn afterwards(&self, path: &Path) -> PathBuf {
        let through_symlink = || paths::after_moves(&self.tree.real(path), self.destination);
        paths::after_moves(path, self.destination)
            .or_else(through_symlink)
            .unwrap_or_else(|| path.to_owned())
    }

    /// Whether `after` is found in as many installations as `before` was.
    fn is_dependable(&self, before: &Target, after: &Target) -> bool {
        let is_in_project = |target: &Target| {
            self.to.project.as_ref().is_some_and(|top| target.path.starts_with(top))
        };
        match after.base {
            Base::Home | Base::Root => {
                self.from.scope == self.to.scope && is_in_project(before) == is_in_project(after)
            }
            _ => self.to.always_has(after) || !self.from.always_has(before),
        }
    }

    /// Changes only the path, so that the author's way of writing it stays.
    fn with_same_anchor(
        &self,
        text: &str,
        need: &PathNeed,
        target: &Target,
        wanted: &Path,
    ) -> Option<Edit> {
        let base = *self
            .to
            .bases(need)?
            .iter()
            .find(|base| need.anchor != Anchor::None || **base == target.base)?;
        let way = paths::relative(wanted, self.to.folder(base)?);
        let allowed_climbs =
            if self.from.scope == self.to.scope { climbs(Path::new(&need.path)) } else { 0 };
        if climbs(&way) > allowed_climbs
            || !self.is_dependable(target, &Target { path: wanted.to_owned(), base })
        {
            return None;
        }
        let (anchor, path) =
            (&text[need.host.span.start..need.host.path_start], typed_path(need, &way)?);
        let span = need.host.path_start..need.host.span.end;
        Some(match need.anchor {
            Anchor::None if path.is_empty() => (span, ".".into()),
            Anchor::None if need.path.starts_with("./") && !path.starts_with("..") => {
                (span, format!("./{path}"))
            }
            Anchor::None => (span, path),
            _ if anchor.ends_with('/') => (span, path),
            _ => (span, format!("/{path}")),
        })
    }

    /// Starts the path from the innermost folder that has an anchor in this place.
    fn with_best_anchor(&self, text: &str, need: &PathNeed, wanted: &Path) -> Option<Edit> {
        let (span, quoting) = match with_its_quotes(text, need) {
            Some(span) => (span, Quoting::None),
            None => (need.host.span.clone(), need.quoting),
        };
        let mut choices = vec![];
        for (anchor, typed) in self.anchors(need) {
            let bases =
                self.to.bases(&PathNeed { anchor, quoting, path: String::new(), ..need.clone() });
            // A relative path in a command starts at the project. A plugin's reference has no other way to its scripts.
            let is_reliable = |base: &&Base| {
                anchor != Anchor::None
                    || !need.place.is_command()
                    || **base == Base::Project
                    || self.to.plugin().is_some()
            };
            let folders = bases
                .into_iter()
                .flatten()
                .filter(is_reliable)
                .filter_map(|base| self.to.folder(*base));
            choices.extend(
                folders
                    .filter_map(|folder| Some((anchor, typed, wanted.strip_prefix(folder).ok()?))),
            );
        }
        let (anchor, typed, way) =
            choices.into_iter().min_by_key(|(.., way)| way.as_os_str().len())?;
        let path = typed_path(need, way)?;
        let slash =
            if typed.is_empty() || path.is_empty() && !need.path.ends_with('/') { "" } else { "/" };
        let needs_quotes = matches!(anchor, Anchor::Variable(..))
            && quoting == Quoting::None
            && need.place.splits_at_spaces();
        let with = match (needs_quotes, need.is_whole) {
            (false, _) if typed.is_empty() && path.is_empty() => return None,
            (false, _) if quoting != Quoting::None && closes_early(text, need) => {
                format!("{typed}\"{slash}{path}")
            }
            (false, _) => format!("{typed}{slash}{path}"),
            (true, true) => format!("\"{typed}{slash}{path}\""),
            // A rule is compared as text, and its `*` also matches the closing quote of each command.
            (true, false) if need.place == Place::Grant => format!("\"{typed}{slash}{path}"),
            (true, false) => format!("\"{typed}\"{slash}{path}"),
        };
        Some((span, with))
    }

    /// The anchors that may be written in this place, each as it is typed. Of two for one folder, the first is taken.
    fn anchors(&self, need: &PathNeed) -> Vec<(Anchor, &'static str)> {
        // Nothing tells a script where its skill is, and nested code may be in any language.
        if self.to.role == FileRole::Script || need.is_nested {
            return vec![];
        }
        let variable = |variable| Anchor::Variable(variable, VariableSpelling::Braces);
        let mut anchors = vec![
            (variable(Variable::SkillDir), "${CLAUDE_SKILL_DIR}"),
            (variable(Variable::PluginRoot), "${CLAUDE_PLUGIN_ROOT}"),
            (variable(Variable::ProjectDir), "${CLAUDE_PROJECT_DIR}"),
            (Anchor::Tilde, "~"),
            (variable(Variable::Home), "$HOME"),
        ];
        // A command may run in a subfolder of the project. Any other relative path starts at its top.
        let is_command = self.to.role == FileRole::Prompt && need.place.is_command();
        anchors.insert(if is_command { anchors.len() } else { 2 }, (Anchor::None, ""));
        anchors.retain(|(anchor, _)| {
            matches!(anchor, Anchor::Variable(..))
                || need.path.chars().all(is_plain)
                || !need.place.splits_at_spaces()
        });
        anchors
    }
}

/// The span of a need with the quotes that enclose nothing else. The new anchor decides which quotes it needs: `~` takes
/// none, and a hook's variables do not expand in single ones.
fn with_its_quotes(text: &str, need: &PathNeed) -> Option<Range<usize>> {
    let Range { start, end } = need.host.span;
    let quote = text[..start]
        .chars()
        .next_back()
        .filter(|c| need.quoting != Quoting::None && "\"'".contains(*c))?;
    let rest_of_word = text[end..].split([' ', ')', '\n']).next().unwrap_or_default();
    if closes_early(text, need)
        || need.place == Place::Grant
            && rest_of_word.starts_with('*')
            && !rest_of_word.contains(quote)
    {
        return Some(start - 1..end);
    }
    rest_of_word.starts_with(quote).then_some(start - 1..end + 1)
}

/// As in `"$HOME"/a.sh`.
fn closes_early(text: &str, need: &PathNeed) -> bool {
    text[need.host.span.start..need.host.path_start].ends_with("\"/")
}

fn climbs(path: &Path) -> usize {
    path.components().filter(|part| *part == Component::ParentDir).count()
}

/// `way` with the need's last `/`. `None` if it has a new character that would need quotes or escapes.
fn typed_path(need: &PathNeed, way: &Path) -> Option<String> {
    let path = paths::slashed(way);
    let slash = if need.path.ends_with('/') && !path.is_empty() { "/" } else { "" };
    path.chars().all(|c| is_plain(c) || need.path.contains(c)).then(|| path + slash)
}

fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || "/._-+".contains(c)
}
