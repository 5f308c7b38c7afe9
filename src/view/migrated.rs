//! Finds the text that a command had when it was migrated to a skill. That text is the merge base
//! for merging the command's later changes into the skill.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use similar::{ChangeTag, TextDiff};

use super::{Entry, Workspace};
use crate::base::text;
use crate::files::Root;
use crate::files::git::FileChange;
use crate::syntax::frontmatter::Frontmatter;

/// At most this many past versions of a command are compared with the skill.
const VERSIONS: usize = 50;
/// A skill counts as migrated from a command only if it contains at least this fraction of the
/// command's lines.
const LEAST_SHARE: f32 = 0.5;

/// Looks up, in the journal, the text from which a command (first path) was migrated to a SKILL.md
/// (second path). This is a function pointer because `view` may not depend on `apply`, which owns
/// the journal.
pub type JournalReader = fn(&Root, &Path, &Path) -> Option<Version>;

#[derive(Clone)]
pub enum Version {
    Command(String),
    /// The SKILL.md as the migration wrote it. Used when the command's own text was not saved.
    Skill(String),
}

#[derive(Clone)]
pub struct MergeBase {
    pub migrated: Version,
    /// The versions of the command that were committed after the migration, oldest first. The skill
    /// may already contain some of these changes.
    pub later: Vec<String>,
}

/// Finds the merge base for each (command, SKILL.md path) pair, keyed by the command's path. A pair
/// is left out if the SKILL.md was not migrated from a version of the command.
pub fn bases(workspace: &Workspace, pairs: &[(&Entry, PathBuf)]) -> HashMap<PathBuf, MergeBase> {
    let mut by_repository: HashMap<PathBuf, Vec<&(&Entry, PathBuf)>> = HashMap::default();
    for pair in pairs {
        by_repository
            .entry(workspace.repository_of(&pair.0.path).top.clone())
            .or_default()
            .push(pair);
    }
    let mut bases = HashMap::default();
    for (top, pairs) in by_repository {
        let files =
            Vec::from_iter(pairs.iter().flat_map(|(command, skill)| [&*command.path, skill]));
        let history = workspace.git(&top).history_of(&files, VERSIONS).unwrap_or_default();
        let changes = |path: &Path| history.get(path).map_or(&[][..], Vec::as_slice);
        for (command, skill) in pairs {
            let (Ok(now), Ok(made)) = (&command.prompt_file, workspace.prompt_file(skill)) else {
                continue;
            };
            let first_commit = changes(skill).iter().find(|change| change.before.is_none());
            let as_made = first_commit.and_then(|change| decoded(change.after.as_ref()?));
            let in_git = || {
                closest(
                    earlier_versions(changes(&command.path), now.text()),
                    as_made.as_deref().unwrap_or(made.text()),
                )
            };
            let in_journal = || {
                let migrated =
                    workspace.read_journal?(&workspace.root(&command.scope), &command.path, skill)?;
                Some(MergeBase { migrated, later: vec![] })
            };
            // Prefer git if the SKILL.md is committed, because only git knows where a branch
            // forked. Otherwise prefer the journal, because only the journal has uncommitted text.
            let base = if as_made.is_some() {
                in_git().or_else(in_journal)
            } else {
                in_journal().or_else(in_git)
            };
            bases.extend(base.map(|base| (command.path.clone(), base)));
        }
    }
    bases
}

/// Whether each text lacks most of the other's lines, and one lacks more than an ordinary edit would
/// change. Searching git's history or comparing the two texts is then not worth the time.
pub fn are_far_apart(command: &str, skill: &str) -> bool {
    const EDITED_LINES: usize = 10;
    let [command, skill] = [command, skill].map(|body| {
        let lines = text::lines(body).map(|(_, line)| line).filter(|line| !line.trim().is_empty());
        HashSet::from_iter(Vec::from_iter(lines))
    });
    let (shared, longest) = (command.intersection(&skill).count(), command.len().max(skill.len()));
    (shared as f32) < LEAST_SHARE * command.len().min(skill.len()) as f32
        && longest - shared > EDITED_LINES
}

fn decoded(bytes: &[u8]) -> Option<String> {
    text::decode(bytes).map(|(text, _)| text.replace("\r\n", "\n"))
}

/// The committed versions of a command that led to the text `current`, newest first. Versions from
/// other branches are left out, because using one as the merge base would revert that branch's
/// edit.
fn earlier_versions(changes: &[FileChange], current: &str) -> Vec<String> {
    let current = current.replace("\r\n", "\n");
    let is_current =
        |change: &FileChange| change.after.as_deref().and_then(decoded).as_ref() == Some(&current);
    // A commit with the current text counts only if no later commit changed that text. Otherwise,
    // the current text is a new edit that happens to restore an old version.
    let is_tip = |position: &usize| {
        changes[..*position].iter().all(|later| later.before != changes[*position].after)
    };
    let start = changes.iter().position(is_current).filter(is_tip).unwrap_or(0);
    let mut wanted = changes.get(start).and_then(|change| change.after.as_ref());
    let mut versions = Vec::from_iter(wanted);
    for change in &changes[start..] {
        if change.after.as_ref() == wanted {
            wanted = change.before.as_ref();
            versions.extend(wanted);
        }
    }
    versions.into_iter().filter_map(|bytes| decoded(bytes)).collect()
}

/// Picks the version of the command that is most similar to `skill` as the merge base. If several
/// are equally similar, the oldest version wins, so that a later change is not wrongly treated as
/// already merged.
fn closest(mut versions: Vec<String>, skill: &str) -> Option<MergeBase> {
    let skill = skill.replace("\r\n", "\n");
    let likeness = |version: &str, part: fn(&str) -> &str| {
        TextDiff::from_lines(part(version), part(&skill)).ratio()
    };
    fn body(text: &str) -> &str {
        text[Frontmatter::parse(text).body_start..].trim()
    }
    if versions.iter().all(|version| are_far_apart(body(version), body(&skill))) {
        return None;
    }
    let scores =
        versions.iter().map(|version| (likeness(version, body), likeness(version, str::trim)));
    let (position, _) =
        scores.enumerate().reduce(|best, next| if next.1 >= best.1 { next } else { best })?;
    versions.truncate(position + 1);
    let migrated = versions.pop()?;
    versions.reverse();
    // Count only how many of the command's lines the skill kept. Lines added to the skill do not
    // lower the score.
    let diff = TextDiff::from_lines(body(&migrated), body(&skill));
    let kept = diff.iter_all_changes().filter(|change| change.tag() == ChangeTag::Equal).count();
    let is_source = kept as f32 >= LEAST_SHARE * body(&migrated).lines().count() as f32;
    is_source.then(|| MergeBase { migrated: Version::Command(migrated.clone()), later: versions })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_are_far_apart_if_they_share_little_and_one_is_long() {
        let lines =
            |word: &str, count| String::from_iter((0..count).map(|n| format!("{word} {n}\n")));
        let (long, short) = (lines("step", 40), lines("call", 3));
        assert!(are_far_apart(&long, &short) && are_far_apart(&short, &long));
        assert!(!are_far_apart(&short, &lines("run", 3)), "a short text is soon rewritten");
        assert!(!are_far_apart(&(short.clone() + &long), &short), "the command only grew");
        assert!(!are_far_apart(&long, ""));
    }
}
