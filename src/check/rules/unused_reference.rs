use super::prelude::*;
use crate::check::page::SkillFile;

define_rules! {
    checks: [Folder(check)];

    /// Warning.
    ///
    /// Nothing in the skill names a file in `references/`, or its folder, so the model never opens it. A pattern such as
    /// `references/dev-<type>.md` names all that it fits. For a file that is not Markdown, or is a README,
    /// this is advice.
    UnusedReference = "unused-reference", Warning, Files, is_universal;
}

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    findings.extend(page.files().iter().take(1000).filter(|file| is_unused(page, file)).take(MAX_FINDINGS).map(
        |file| {
            let finding =
                Finding::new(Rule::UnusedReference, "nothing in the skill points to this file").file(&file.path);
            finding
                .note("the model opens a file only when it is sent there")
                .help("link it from SKILL.md, and say when to read it")
                .advice_if(!file.name.ends_with(".md") || file.name.ends_with("/README.md"))
        },
    ));
}

fn is_unused(page: &CheckedPage, file: &SkillFile) -> bool {
    let name = paths::file_name(&file.path);
    let Some((folder, _)) =
        file.name.rsplit_once('/').filter(|_| file.name.starts_with("reference") && !name.starts_with(['.', '_']))
    else {
        return false;
    };
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_folder_named = |source: &str, folder: &str| {
        let ends_there =
            |(at, _): (usize, &str)| !source[at + folder.len() + 1..].starts_with(|c: char| c.is_alphanumeric());
        source.match_indices(&format!("{folder}/")).any(ends_there)
    };
    // As `references/dev-<type>.md` does, or `references/dev-*.md`.
    let has_pattern = |source: &str| {
        source.match_indices(&format!("{folder}/")).any(|(at, found)| {
            let rest = &source[at + found.len()..];
            let (start, rest) = rest.split_at(text::run_end(rest, 0, |c| c.is_alphanumeric() || "-_.".contains(c)));
            name.starts_with(start) && rest.starts_with(['<', '{', '[', '*', '$'])
        })
    };
    let points = |source: &str| {
        source.contains(name)
            || has_pattern(source)
            || source.contains(&links::encode(name))
            || source.contains(&format!("`{stem}`"))
            || source.contains(&format!("{folder}/{stem}"))
            || Path::new(folder)
                .ancestors()
                .any(|it| !it.as_os_str().is_empty() && is_folder_named(source, &paths::slashed(it)))
    };
    !points(page.text) && !page.text_files().any(|(other, source)| other.name != file.name && points(source))
}
