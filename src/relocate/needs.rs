//! Rewrites the paths that a skill needs, such as its scripts, so that they work after a move.
//!
//! A path starts with an "anchor", such as `${CLAUDE_SKILL_DIR}`, `~`, or nothing for a relative
//! path. For each path, the rewrite takes the first of these options that works:
//!
//! 1. Leave the path alone, if it still points to the same file.
//! 2. Keep the anchor and change only the rest of the path.
//! 3. Switch to the anchor whose folder is closest to the file.
//!
//! For example, renaming a skill changes `.claude/skills/deploy/run.sh` to
//! `.claude/skills/ship/run.sh` (option 2). Moving the skill to the personal scope changes the path
//! to `${CLAUDE_SKILL_DIR}/run.sh` (option 3), because the skill is no longer inside the project.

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

/// The old and new location of a file whose paths are being rewritten. `from` and `to` are the same
/// if the file stays in place while other files move.
pub struct SiteMove<'a> {
    pub tree: Tree<'a>,
    pub from: &'a Site,
    pub to: &'a Site,
    /// Returns the new path of a file or folder, or `None` if it does not move.
    pub destination: &'a dyn Fn(&Path) -> Option<&'a Path>,
}

/// A byte range in the text that contains the path, and the replacement for that range. The text is
/// either the whole file or one decoded YAML or JSON string.
type Edit = (Range<usize>, String);

impl SiteMove<'_> {
    /// Adds to `splices` the edits that keep each path in `needs` pointing to the same file.
    /// Returns the number of edits. A path that cannot be fixed is left unchanged, and
    /// `Plan::prove` reports it later.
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

    /// Returns the file that the path points to before the move. A missing file also counts if its
    /// folder moves, because a script may create the file later.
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

    /// Whether the new target `after` is as reliable as the old target `before`. For example, a
    /// path relative to the project stops being reliable when the skill becomes a personal skill
    /// that runs in other projects.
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

    /// Tries to fix the path while keeping its anchor: the prefix that it starts from, such as
    /// `${CLAUDE_PROJECT_DIR}`. This preserves the author's style.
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

    /// Rewrites the path with a new anchor: the prefix that it starts from, such as
    /// `${CLAUDE_SKILL_DIR}`. Of the anchors that work at this position in the file, picks the one
    /// that gives the shortest remaining path.
    fn with_best_anchor(&self, text: &str, need: &PathNeed, wanted: &Path) -> Option<Edit> {
        let (span, quoting) = match with_its_quotes(text, need) {
            Some(span) => (span, Quoting::None),
            None => (need.host.span.clone(), need.quoting),
        };
        let mut choices = vec![];
        for (anchor, typed) in self.anchors(need) {
            let bases =
                self.to.bases(&PathNeed { anchor, quoting, path: String::new(), ..need.clone() });
            // Shell commands run in the project folder, so a relative path in a command must be
            // relative to that folder. In a plugin, accept other folders too: variables are not
            // expanded in a plugin's supporting Markdown files, which leaves a relative path as
            // their only way to refer to the plugin's scripts.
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
            // In an `allowed-tools` rule whose path ends in `*`, leave out the closing quote.
            // Claude Code compares the rule with the command character by character, so the `*`
            // matches the rest of the path and the command's closing quote.
            (true, false) if need.place == Place::Grant => format!("\"{typed}{slash}{path}"),
            (true, false) => format!("\"{typed}\"{slash}{path}"),
        };
        Some((span, with))
    }

    /// Returns the anchors (prefixes such as `${CLAUDE_SKILL_DIR}` or `~`) that this path may start
    /// with, each with the text to write. If two anchors point to the same folder, the earlier
    /// anchor is preferred.
    fn anchors(&self, need: &PathNeed) -> Vec<(Anchor, &'static str)> {
        // Never give a new prefix to a path in a script file, or in code that is nested inside a
        // shell command. Claude Code does not expand `${CLAUDE_SKILL_DIR}` and the like in a
        // script, and nested code may be in a language with different syntax for variables.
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
        // In a shell command, use a relative path only as a last resort, because the command may
        // run in a subfolder. Elsewhere a relative path is reliable, so it ranks higher.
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

/// Returns the path's byte range including the surrounding quotes, if the quotes contain only the
/// path. The quotes are replaced too, because each path prefix needs its own quoting: `~` does not
/// expand in any quotes, and a hook's variables do not expand in single quotes.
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

/// Whether the quotes close right after the path's leading variable, as in `"$HOME"/a.sh`.
fn closes_early(text: &str, need: &PathNeed) -> bool {
    text[need.host.span.start..need.host.path_start].ends_with("\"/")
}

fn climbs(path: &Path) -> usize {
    path.components().filter(|part| *part == Component::ParentDir).count()
}

/// Formats the path `way` for writing, with a trailing `/` if the original path had one. Returns
/// `None` if `way` adds a character that would need quoting or escaping, such as a space.
fn typed_path(need: &PathNeed, way: &Path) -> Option<String> {
    let path = paths::slashed(way);
    let slash = if need.path.ends_with('/') && !path.is_empty() { "/" } else { "" };
    path.chars().all(|c| is_plain(c) || need.path.contains(c)).then(|| path + slash)
}

fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || "/._-+".contains(c)
}
