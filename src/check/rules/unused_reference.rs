use super::prelude::*;
use crate::check::page::SkillFile;

define_rules! {
    checks: [Folder(check)];

    /// Warning.
    ///
    /// Nothing in the skill names a file in `references/`, or its folder, so the model never opens it. For a file that is
    /// not Markdown, or is a README, this is advice.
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
    let points = |source: &str| {
        source.contains(name)
            || source.contains(&links::encode(name))
            || source.contains(&format!("`{stem}`"))
            || source.contains(&format!("{folder}/{stem}"))
            || Path::new(folder)
                .ancestors()
                .any(|it| !it.as_os_str().is_empty() && is_folder_named(source, &paths::slashed(it)))
    };
    !points(page.text) && !page.text_files().any(|(other, source)| other.name != file.name && points(source))
}
