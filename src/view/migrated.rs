//! The text that a command had when its skill was made from it. That is the base for merging the command's later changes.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use similar::{ChangeTag, TextDiff};

use super::{Entry, Workspace};
use crate::base::text;
use crate::files::Root;
use crate::files::git::FileChange;
use crate::syntax::frontmatter::Frontmatter;

/// Older versions of a command than this many are not compared.
const VERSIONS: usize = 50;
/// A skill was made from a command only if it contains this share of the command's lines.
const LEAST_SHARE: f32 = 0.5;

/// Gives the text that the journal of a root knows for a command and its SKILL.md. The journal is in a layer above this one.
pub type JournalReader = fn(&Root, &Path, &Path) -> Option<Version>;

#[derive(Clone)]
pub enum Version {
    Command(String),
    /// The SKILL.md as it was made, where the command's own text was not kept.
    Skill(String),
}

#[derive(Clone)]
pub struct MergeBase {
    pub migrated: Version,
    /// The command's committed versions since then, oldest first. The skill may have taken some of them in already.
    pub later: Vec<String>,
}

/// For each command of `pairs` whose SKILL.md was made from an earlier version of it: the base, by the command's path.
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
            let (Ok(now), Ok(made)) = (&command.page, workspace.page(skill)) else { continue };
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
            // Only git knows where a branch forked, and only the journal knows a text that was never committed.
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

fn decoded(bytes: &[u8]) -> Option<String> {
    text::decode(bytes).map(|(text, _)| text.replace("\r\n", "\n"))
}

/// The committed versions that led to `current`, newest first. An edit that only another branch has is not among them: taking it
/// for the base would make the merge revert it.
fn earlier_versions(changes: &[FileChange], current: &str) -> Vec<String> {
    let current = current.replace("\r\n", "\n");
    let is_current =
        |change: &FileChange| change.after.as_deref().and_then(decoded).as_ref() == Some(&current);
    // If a later commit builds on that version, the current text is a new edit that happens to restore it.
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

/// Of equally close versions it takes the oldest, so that no change is mistaken for one that the skill has.
fn closest(mut versions: Vec<String>, skill: &str) -> Option<MergeBase> {
    let skill = skill.replace("\r\n", "\n");
    let likeness = |version: &str, part: fn(&str) -> &str| {
        TextDiff::from_lines(part(version), part(&skill)).ratio()
    };
    fn body(page: &str) -> &str {
        page[Frontmatter::parse(page).body_start..].trim()
    }
    let scores =
        versions.iter().map(|version| (likeness(version, body), likeness(version, str::trim)));
    let (position, _) =
        scores.enumerate().reduce(|best, next| if next.1 >= best.1 { next } else { best })?;
    versions.truncate(position + 1);
    let migrated = versions.pop()?;
    versions.reverse();
    // Text that was added to the skill does not count against it.
    let diff = TextDiff::from_lines(body(&migrated), body(&skill));
    let kept = diff.iter_all_changes().filter(|change| change.tag() == ChangeTag::Equal).count();
    let is_source = kept as f32 >= LEAST_SHARE * body(&migrated).lines().count() as f32;
    is_source.then(|| MergeBase { migrated: Version::Command(migrated.clone()), later: versions })
}
