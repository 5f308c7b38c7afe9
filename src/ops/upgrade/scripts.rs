//! Finds where a SKILL.md tells the model about the skill's scripts. Claude Code does not list a
//! skill's files, so the model knows only the scripts that the text mentions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::headings::Topic;
use super::movable::SectionedSkill;
use super::role::Role;
use crate::base::{paths, text};

/// For each script among the `files` of the skill in `folder`, the byte offset of its first mention
/// outside the examples. If only examples mention the script, the first of those counts. The offsets
/// are sorted.
pub fn main_mentions(skill: &SectionedSkill, folder: &Path, files: &[PathBuf]) -> Vec<usize> {
    let scripts = files.iter().filter(|file| file.starts_with(folder.join("scripts")));
    // A name without an extension, such as `check`, is also a word, so it needs its folder.
    let names = scripts.map(|script| match script.extension() {
        Some(_) => paths::file_name(script).to_owned(),
        None => paths::slashed(&paths::relative(script, folder)),
    });
    let mut names = Vec::from_iter(names.filter(|name| name != "scripts"));
    // The finder prefers the earlier of two names, so `run.tsx` must come before `run.ts`.
    names.sort_by(|name, other| other.cmp(name));
    let Some(finder) = text::finder(names) else { return vec![] };

    let (source, mut mentions) = (skill.source, BTreeMap::new());
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    for found in finder.find_iter(source) {
        let (before, after) = (&source[..found.start()], &source[found.end()..]);
        let is_whole_name = !before.ends_with(is_in_name) && !after.starts_with(is_in_name);
        if is_whole_name && found.start() >= skill.frontmatter.body_start {
            let mention = (is_in_examples(skill, found.start()), found.start());
            let main = mentions.entry(found.pattern()).or_insert(mention);
            *main = mention.min(*main);
        }
    }
    let mut offsets = Vec::from_iter(mentions.into_values().map(|(_, offset)| offset));
    offsets.sort_unstable();
    offsets
}

fn is_in_examples(skill: &SectionedSkill, offset: usize) -> bool {
    let above = skill.outline.headings.partition_point(|heading| heading.span.start <= offset);
    above.checked_sub(1).is_some_and(|index| skill.roles[index] == Role::Topic(Topic::Examples))
}
