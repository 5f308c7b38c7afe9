use super::prelude::*;
use crate::base::program;
use crate::check::text;

define_rules! {
    checks: [Text(check), Folder(check_references)];

    /// Error.
    ///
    /// A variable stands where it does not expand. `${CLAUDE_SKILL_DIR}` is empty in `hooks:`, which is an error. It stays as
    /// typed in references and in commands, as `${CLAUDE_PLUGIN_ROOT}` does outside a plugin; those are warnings.
    InertVariable = "inert-variable", Error, Files;
}

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    findings.extend(page.dollars().filter_map(|at| unavailable(page, at)).take(MAX_FINDINGS));
    let hooks = page.frontmatter.field("hooks").map(|field| field.value_span.clone()).unwrap_or_default();
    if let Some(at) = page.text[hooks.clone()].find(SKILL_DIR).map(|offset| hooks.start + offset) {
        let finding =
            page.at(Rule::InertVariable, at..at + SKILL_DIR.len(), format!("in `hooks:`, `{SKILL_DIR}` is empty"));
        let root =
            if page.target.scope.kind == ScopeKind::Plugin { "CLAUDE_PLUGIN_ROOT" } else { "CLAUDE_PROJECT_DIR" };
        findings.push(finding.help(format!("start the path from `${{{root}}}`")));
    }
}

/// A variable that is spelt right, but that this kind of page does not have.
fn unavailable(page: &CheckedPage, at: usize) -> Option<Finding> {
    let (target, rest) =
        (page.target, page.text[at..].strip_prefix("${").filter(|_| !page.text[..at].ends_with('\\'))?);
    let name = &rest[..text::run_end(rest, 0, |c| c.is_ascii_uppercase() || c == '_')];
    let span = at..at + name.len() + "${}".len();
    let (place, help) = match name {
        "CLAUDE_SKILL_DIR" if !target.has_folder => ("a skill", program::hint("make it one, with `skill migrate`")),
        "CLAUDE_PLUGIN_ROOT" | "CLAUDE_PLUGIN_DATA" if target.scope.kind != ScopeKind::Plugin && !target.is_loose => {
            ("a plugin", format!("start the path from `{SKILL_DIR}` or `${{CLAUDE_PROJECT_DIR}}`"))
        }
        _ => return None,
    };
    let is_used = rest[name.len()..].starts_with("}/")
        && !page.is_example(span.start)
        && !page.line(span.start).contains(" plugin");
    let message = format!("`${{{name}}}` expands only in {place}");
    is_used.then(|| page.at(Rule::InertVariable, span, message).help(help).certain_if(false))
}

fn check_references(page: &CheckedPage, findings: &mut Vec<Finding>) {
    let Some(folder) = page.folder() else { return };
    for (file, source) in page.references() {
        let leads_somewhere = |at: &usize| {
            let start = at + SKILL_DIR.len();
            let path = &source[start..text::run_end(source, start, |c| c.is_alphanumeric() || "/._-".contains(c))];
            path.len() > 1 && page.tree.exists(&folder.join(path.trim_matches(['/', '.'])))
        };
        if let Some(at) = source.match_indices(SKILL_DIR).map(|(at, _)| at).find(leads_somewhere) {
            let finding =
                Finding::new(Rule::InertVariable, format!("`{SKILL_DIR}` expands only in SKILL.md")).certain_if(false);
            let finding = finding.at(file, source, at..at + SKILL_DIR.len());
            findings.push(finding.note("other files are read as they are").help("give the command in SKILL.md"));
        }
    }
}
