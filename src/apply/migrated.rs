//! Looks up, in the journal, the text that a command had when it was migrated to a skill.

use std::path::Path;

use super::manifest::Record;
use super::undo::history;
use crate::base::{paths, text};
use crate::files::{Node, Root};
use crate::view::migrated::Version;

/// The text that `command` had when the SKILL.md `skill` was made from it.
///
/// `migrate --keep` leaves the command file unchanged, so the journal has no backup of it. In that
/// case, returns the SKILL.md as the migration wrote it. That version comes from a later
/// operation's backup, or from the disk if the file is unchanged.
pub fn migrated_text(root: &Root, command: &Path, skill: &Path) -> Option<Version> {
    let [command_key, skill_key] =
        [command, skill].map(|path| paths::slashed(&paths::relative(path, &root.folder)));
    let mut operations = history(root);
    operations.retain(|operation| operation.is_ours());
    let (made, record) =
        operations.iter().enumerate().rev().find_map(|(position, operation)| {
            let manifest = operation.manifest.as_ref().ok()?;
            // A record has a `from` path only if the operation removed the source file. `migrate
            // --keep` does not, so recognise that case by the operation's summary.
            let is_from_command = |record: &Record| {
                record
                    .from
                    .as_ref()
                    .map_or(manifest.summary.starts_with("migrate"), |from| *from == command_key)
            };
            let mut records = manifest.changes.iter().filter(|record| !record.before.exists());
            Some((
                position,
                records.find(|record| record.path == skill_key && is_from_command(record))?,
            ))
        })?;
    let earlier = |position: usize, key: &str| {
        let index = operations[position]
            .manifest
            .as_ref()
            .ok()?
            .changes
            .iter()
            .position(|record| record.path == key)?;
        operations[position].earlier_nodes().ok()?.into_iter().nth(index)
    };
    let text_of = |node: Node| match node {
        Node::File { bytes, .. } => text::decode(&bytes).map(|(text, _)| text),
        _ => None,
    };
    if let Some(text) = earlier(made, &command_key).and_then(text_of) {
        return Some(Version::Command(text));
    }
    let mut later = (made + 1..operations.len())
        .filter_map(|position| earlier(position, &skill_key))
        .chain(root.tree.node(skill).ok());
    later.find(|node| record.was_left_as(node)).and_then(text_of).map(Version::Skill)
}
