use super::dead_link::may_be_absent;
use super::prelude::*;

define_rules! {
    checks: [Text(check)];

    /// Warning.
    ///
    /// `@path` names a file that the project does not have, so nothing is included. The path starts from the project's folder,
    /// also in a skill. In a plugin or a personal page, it is reported only where it names one of the skill's own files.
    MissingInclude = "missing-include", Warning, Files, is_only_for_check;
}

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    findings.extend(page.find("@").take(500).filter_map(|at| missing(page, at)).take(MAX_FINDINGS));
}

fn missing(page: &CheckedPage, at: usize) -> Option<Finding> {
    let (source, scope) = (page.text, page.target.scope);
    let end = text::run_end(source, at + 1, |c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    let path = source[at + 1..end].trim_end_matches('.');
    // Packages and people have an `@` too, and other files are often there in some checkouts only.
    let is_include =
        path.ends_with(".md") && !path.starts_with('/') && (at == 0 || source[..at].ends_with(char::is_whitespace));
    if !is_include || !scope.is_for_claude || page.code().around(source, at).is_some() || page.is_example(at) {
        return None;
    }
    let is_project = scope.kind == ScopeKind::Project && !page.target.is_loose;
    if is_project && page.tree.exists(&scope.base.join(path)) {
        return None;
    }
    let help =
        if page.folder().is_some_and(|it| page.tree.is_file(&it.join(path))) && (is_project || path.contains('/')) {
            format!("the path starts from the project; write `@{SKILL_DIR}/{}`", path.trim_start_matches("./"))
        } else if is_project && !may_be_absent(page, at) {
            "add it, or fix the path".to_owned()
        } else {
            return None;
        };
    Some(
        page.at(Rule::MissingInclude, at..at + 1 + path.len(), format!("the project has no `{path}` to include"))
            .help(help),
    )
}
