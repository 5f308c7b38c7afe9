use super::prelude::*;
use crate::syntax::code::Code;

define_rules! {
    checks: [Folder(check)];

    /// Error.
    ///
    /// A link leads to a file that does not exist. It is an error where SKILL.md links into `references/`, `scripts/` or the
    /// like. Links in code, and placeholders, are not followed.
    DeadLink = "dead-link", Error, Files, is_universal;
}

/// Folders whose files can only be meant as the skill's own.
const OWN_FOLDERS: [&str; 6] = ["references", "reference", "scripts", "assets", "examples", "templates"];

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    findings.extend(dead_links(page, page.target.path, page.text, &page.code).take(MAX_FINDINGS));
    for (path, source) in page.references() {
        // A reference often shows what to write elsewhere, links and all.
        let code = Code::find(source, 0);
        findings.extend(dead_links(page, path, source, &code).map(|it| it.certain_if(false)).take(MAX_FINDINGS));
    }
}

fn dead_links<'a>(
    page: &'a CheckedPage,
    path: &'a Path,
    source: &'a str,
    code: &'a Code,
) -> impl Iterator<Item = Finding> + 'a {
    links::links(source).into_iter().take(2000).filter_map(move |link| {
        let target = link.path.strip_prefix(SKILL_DIR).map_or(link.path.as_str(), |it| it.trim_start_matches('/'));
        let first = target.trim_start_matches("./").split('/').next().unwrap_or_default();
        let is_own = OWN_FOLDERS.contains(&first);
        let is_placeholder = target.contains(|c| "${}<>*[]".contains(c))
            || target.contains("...")
            || target.starts_with(['/', '~'])
            || target.starts_with("path/");
        if is_placeholder || !is_own && !target.ends_with(".md") || code.around(source, link.span.start).is_some() {
            return None;
        }
        // The model also finds what is given from the skill's folder, or from the project's.
        let bases = [paths::parent(path), paths::parent(page.target.path), &page.target.scope.base];
        if bases.iter().any(|base| page.tree.exists(&base.join(target))) {
            return None;
        }
        let finding =
            Finding::new(Rule::DeadLink, format!("`{target}` does not exist")).at(path, source, link.span.clone());
        let is_certain = is_own
            && path == page.target.path
            && !page.is_example(link.span.start)
            && !page.line(link.span.start).contains("![");
        Some(finding.note("the model is sent to read it, and goes on without it").certain_if(is_certain))
    })
}
