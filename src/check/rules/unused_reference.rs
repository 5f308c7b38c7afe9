use super::prelude::*;
use crate::base::limits;
use crate::check::page::SkillFile;

define_rules! {
    checks: [Folder(check)];

    /// Advice.
    ///
    /// Nothing in the skill, nor a subagent or a command beside it, refers to a file in `references/` or to its folder, so the
    /// model is unlikely to open it. Nothing breaks, and the file may be meant for people. A pattern such as
    /// `references/dev-<type>.md` refers to all files that it fits.
    UnusedReference = "unused-reference", Note, Files, is_universal;
}

/// Keeps the work for each skill bounded.
const MAX_NEIGHBOURS: usize = 100;

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let neighbours = std::cell::LazyCell::new(|| neighbours(page));
    let is_named_outside =
        |file: &SkillFile| neighbours.iter().any(|text| text.contains(&file.name));
    findings.extend(
        page.files()
            .iter()
            .take(1000)
            .filter(|file| is_unused(page, file) && !is_named_outside(file))
            .take(MAX_FINDINGS)
            .map(|file| {
                let finding =
                    Finding::new(Rule::UnusedReference, "nothing in the skill points to this file")
                        .file(&file.path);
                finding
                    .note("the model opens a file only when it is sent there")
                    .help("link it from SKILL.md, and say when to read it")
            }),
    );
}

/// The text of the subagents, commands and instructions beside the skill, which may send the model to its files.
fn neighbours(page: &CheckedFile) -> Vec<String> {
    let scope = page.target.scope;
    let folders = [scope.base.clone(), scope.folder.join("agents"), scope.folder.join("commands")];
    let files = folders.iter().flat_map(|folder| page.tree.children(folder));
    let files = files.filter(|file| {
        file.extension().is_some_and(|it| it == "md") && !file.ends_with("README.md")
    });
    files
        .take(MAX_NEIGHBOURS)
        .filter_map(|file| Some(page.tree.text(&file, limits::PROMPT_BYTES).ok()?.text))
        .collect()
}

fn is_unused(page: &CheckedFile, file: &SkillFile) -> bool {
    let name = paths::file_name(&file.path);
    let Some((folder, _)) = file
        .name
        .rsplit_once('/')
        .filter(|_| file.name.starts_with("reference") && !name.starts_with(['.', '_']))
    else {
        return false;
    };
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_folder_named = |source: &str, folder: &str| {
        let ends_there = |(at, _): (usize, &str)| {
            !source[at + folder.len() + 1..].starts_with(|c: char| c.is_alphanumeric())
        };
        source.match_indices(&format!("{folder}/")).any(ends_there)
    };
    // As `references/dev-<type>.md` does, or `references/dev-*.md`.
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
            || Path::new(folder).ancestors().any(|it| {
                !it.as_os_str().is_empty() && is_folder_named(source, &paths::slashed(it))
            })
    };
    !points(page.text)
        && !page.text_files().any(|(other, source)| other.name != file.name && points(source))
}
