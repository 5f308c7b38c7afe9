//! Names the reference file that a section of a SKILL.md moves into.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::headings;
use super::movable::SectionedSkill;
use crate::base::{paths, text};
use crate::skill::name;

/// File names that a moved section must not get. The first two are used by the placeholder files
/// that Level 2 adds. On a case-insensitive file system, an agent would load the others as
/// `SKILL.md`, `CLAUDE.md` or `AGENTS.md`.
const RESERVED: [&str; 5] = ["example", "style-guide", "skill", "claude", "agents"];
/// The most words of a heading that go into a file's name.
const NAME_WORDS: usize = 7;

/// Makes a file name, without its extension, from the section heading `title`.
fn file_stem(title: &str) -> String {
    let lower = title.to_lowercase().replace(['\'', '’'], "").replace("c++", "cpp");
    // Keep the name short: drop any remark in brackets, and cut a long heading at a word such as
    // "and".
    let short =
        lower.split(['(', '（']).next().filter(|start| !start.trim().is_empty()).unwrap_or(&lower);
    let mut words =
        Vec::from_iter(short.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()));
    // A label such as "Step 3" does not count, because it says nothing about the subject.
    let most = NAME_WORDS + if headings::without_step(title) == title { 0 } else { 2 };
    if words.len() > most {
        let is_joint = |word: &&str| {
            "and or for of with to from in on based by the a an"
                .split(' ')
                .any(|joint| joint == *word)
        };
        words.truncate(
            words[..=most]
                .iter()
                .rposition(is_joint)
                .filter(|end| *end + NAME_WORDS > most + 2)
                .unwrap_or(most),
        );
        while words.len() > 1 && words.pop_if(|word| is_joint(word)).is_some() {}
    }
    let stem: String = words.join("-").chars().take(64).collect();
    let is_unfit = stem.is_empty() || RESERVED.contains(&&*stem) || name::is_windows_device(&stem);
    let stem = if is_unfit { format!("{stem}-section") } else { stem };
    stem.trim_matches('-').to_owned()
}

/// Makes an unused path in `references/` from the section heading `title`, and adds the path to
/// `taken`. `taken` maps each case-folded path to the last number appended to it, as in `api-2.md`.
pub fn free_path(title: &str, taken: &mut BTreeMap<String, usize>) -> String {
    let stem = file_stem(title);
    let mut path = format!("references/{stem}.md");
    let plain = text::folded(&path);
    while taken.contains_key(&text::folded(&path)) {
        let number = taken.entry(plain.clone()).or_default();
        *number += 1;
        path = format!("references/{stem}-{number}.md");
    }
    taken.insert(text::folded(&path), 1);
    path
}

/// The sections of the SKILL.md at `path` that are named like one of the skill's other `files`.
pub fn sections_with_a_file(
    skill: &SectionedSkill,
    path: &Path,
    files: &[PathBuf],
) -> BTreeSet<usize> {
    let others = files.iter().filter(|file| paths::is_markdown(file) && *file != path);
    let stems = others.filter_map(|file| file.file_stem()?.to_str());
    let stems = stems.flat_map(|stem| stem.split("-and-").chain([stem]));
    let topics = BTreeSet::from_iter(stems.map(topic_words));
    // "Performance Tuning" is on the topic of `performance.md`, so the last word may be extra.
    let has_own_file = |index: &usize| {
        let mut words = topic_words(&file_stem(&skill.subject(*index)));
        topics.contains(&words) || words.pop().is_some() && topics.contains(&words)
    };
    skill.indices().filter(has_own_file).collect()
}

/// The words of a file's `stem` that name its topic. A word such as "patterns" is left out, unless
/// the stem has no other kind of word.
fn topic_words(stem: &str) -> Vec<String> {
    let stem = text::folded(stem);
    let words = stem.split(['-', '_']);
    let words = words.filter(|word| !headings::is_generic(word) || headings::is_generic(&stem));
    words.map(str::to_owned).collect()
}
