use super::prelude::*;
use crate::base::limits;
use crate::check::checked_file::SkillFile;

define_rules! {
    checks: [Folder(check)];

    /// Advice.
    ///
    /// A file in `references/` is never mentioned, so the model is unlikely to open it. The skill
    /// still works, and the file may be meant for people.
    ///
    /// The rule looks for a mention in the skill's own files, and in the subagents and commands of
    /// the same scope (such as the same project or plugin). A mention of the file's folder counts
    /// as a mention of the file. So does a pattern that matches the file's name, such as
    /// `references/dev-<type>.md`.
    UnusedReference = "unused-reference", Note, Files, is_universal;
}

/// The most files outside the skill that are searched for a mention, so that a big project stays
/// fast to check.
const MAX_SCOPE_FILES: usize = 100;

fn check(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    let scope_texts = std::cell::LazyCell::new(|| scope_texts(checked_file));
    let is_mentioned_outside =
        |file: &SkillFile| scope_texts.iter().any(|text| text.contains(&file.name));
    findings.extend(
        checked_file
            .files()
            .iter()
            .take(1000)
            .filter(|file| is_unused(checked_file, file) && !is_mentioned_outside(file))
            .take(MAX_FINDINGS)
            .map(|file| {
                let finding =
                    Finding::new(Rule::UnusedReference, "nothing in the skill refers to this file")
                        .file(&file.path);
                finding
                    .note("the model opens a file only when it is told to")
                    .help("link to the file from SKILL.md, and say when to read it")
            }),
    );
}

/// Returns the text of the scope's subagents, commands and top-level Markdown files such as
/// `CLAUDE.md`. Any of these may refer to the skill's files.
fn scope_texts(checked_file: &CheckedFile) -> Vec<String> {
    let scope = checked_file.target.scope;
    let folders = [scope.base.clone(), scope.folder.join("agents"), scope.folder.join("commands")];
    let files = folders.iter().flat_map(|folder| checked_file.tree.children(folder));
    let files = files.filter(|file| {
        file.extension().is_some_and(|extension| extension == "md") && !file.ends_with("README.md")
    });
    files
        .take(MAX_SCOPE_FILES)
        .filter_map(|file| Some(checked_file.tree.text(&file, limits::PROMPT_BYTES).ok()?.text))
        .collect()
}

fn is_unused(checked_file: &CheckedFile, file: &SkillFile) -> bool {
    let name = paths::file_name(&file.path);
    let Some((folder, _)) = file
        .name
        .rsplit_once('/')
        .filter(|_| file.name.starts_with("reference") && !name.starts_with(['.', '_']))
    else {
        return false;
    };
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let mentions_folder = |source: &str, folder: &str| {
        let ends_there = |(at, _): (usize, &str)| {
            !source[at + folder.len() + 1..].starts_with(|c: char| c.is_alphanumeric())
        };
        source.match_indices(&format!("{folder}/")).any(ends_there)
    };
    // Whether the text has a pattern that matches the file, such as `references/dev-<type>.md` or
    // `references/dev-*.md`.
    let has_pattern = |source: &str| {
        source.match_indices(&format!("{folder}/")).any(|(at, found)| {
            let rest = &source[at + found.len()..];
            let (start, rest) =
                rest.split_at(text::run_end(rest, 0, |c| c.is_alphanumeric() || "-_.".contains(c)));
            name.starts_with(start) && rest.starts_with(['<', '{', '[', '*', '$'])
        })
    };
    let points = |source: &str| {
        source.contains(name)
            || has_pattern(source)
            || source.contains(&links::encode(name))
            || source.contains(&format!("`{stem}`"))
            || source.contains(&format!("{folder}/{stem}"))
            || Path::new(folder).ancestors().any(|ancestor| {
                !ancestor.as_os_str().is_empty()
                    && mentions_folder(source, &paths::slashed(ancestor))
            })
    };
    !points(checked_file.text)
        && !checked_file
            .text_files()
            .any(|(other, source)| other.name != file.name && points(source))
}
