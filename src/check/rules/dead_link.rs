use std::cell::LazyCell;

use super::prelude::*;
use crate::syntax::code::Code;

define_rules! {
    checks: [Folder(check)];

    /// Error.
    ///
    /// A link leads to a file that does not exist. It is an error where SKILL.md links into `references/`, `scripts/` or the
    /// like. A path in backticks, as `references/a.md`, counts where the skill has that folder. Placeholders are not followed.
    DeadLink = "dead-link", Error, Files, is_universal;
}

/// Folders whose files can only be meant as the skill's own.
const OWN_FOLDERS: [&str; 6] = ["references", "reference", "scripts", "assets", "examples", "templates"];

fn check(page: &CheckedPage, findings: &mut Vec<Finding>) {
    findings.extend(dead_links(page, page.target.path, page.text, &|| page.code()).take(MAX_FINDINGS));
    findings.extend(page.find("`reference").take(500).filter_map(|at| dead_mention(page, at + 1)).take(MAX_FINDINGS));
    for (path, source) in page.references() {
        // A reference often shows what to write elsewhere, links and all.
        let code = LazyCell::new(|| Code::find(source, 0));
        findings.extend(dead_links(page, path, source, &|| &code).map(|it| it.certain_if(false)).take(MAX_FINDINGS));
    }
}

fn dead_links<'a>(
    page: &'a CheckedPage,
    path: &'a Path,
    source: &'a str,
    code: &'a dyn Fn() -> &'a Code<'a>,
) -> impl Iterator<Item = Finding> + 'a {
    links::links(source).into_iter().take(2000).filter_map(move |link| {
        let target = link.path.strip_prefix(SKILL_DIR).map_or(link.path.as_str(), |it| it.trim_start_matches('/'));
        let first = target.trim_start_matches("./").split('/').next().unwrap_or_default();
        let is_own = OWN_FOLDERS.contains(&first);
        let is_placeholder = target.contains(|c| "${}<>*[]".contains(c))
            || target.contains("...")
            || target.starts_with(['/', '~'])
            || target.starts_with("path/");
        // The model reads no picture of a sample page.
        let is_picture = path != page.target.path && source[text::line_near(source, link.span.start)].contains("![");
        if is_placeholder
            || is_picture
            || !is_own && !target.ends_with(".md")
            || code().around(source, link.span.start).is_some()
        {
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
        // A reference that was copied from elsewhere keeps the links to its old neighbours.
        let is_copied =
            path != page.target.path && !is_own && page.find(paths::file_name(Path::new(target))).next().is_none();
        let finding = finding.note("the model is sent to read it, and goes on without it");
        Some(finding.certain_if(is_certain).advice_if(is_copied))
    })
}

/// A path that stands alone in backticks, into a folder of references that the skill has.
fn dead_mention(page: &CheckedPage, at: usize) -> Option<Finding> {
    let span = at..text::run_end(page.text, at, |c| c.is_alphanumeric() || "/._-".contains(c));
    let (target, folder) = (&page.text[span.clone()], page.folder()?);
    let is_whole =
        target.ends_with(".md") && page.text[span.end..].starts_with('`') && !page.text[span.end..].starts_with("`](");
    if !is_whole || page.file_named(target).is_some() || page.code().fence_at(at).is_some() || page.is_example(at) {
        return None;
    }
    // It may be another skill's, which the line or the one above then names, or a sample in a skill about skills.
    let line = text::line_near(page.text, at);
    let above =
        page.line(text::floor_boundary(page.text, line.start.saturating_sub(2).max(page.frontmatter.body_start)));
    let is_dead = page.tree.is_folder(&folder.join(target.split_once('/')?.0))
        && !may_be_absent(page, at)
        && ![page.line(at), above, page.target.name].iter().any(|it| it.to_lowercase().contains("skill"))
        && !is_elsewhere(page, target);
    let finding = || page.at(Rule::DeadLink, span, format!("`{target}` does not exist"));
    is_dead.then(|| finding().note("the model is sent to read it, and goes on without it").certain_if(false))
}

/// Whether `path` is found from the skill's folder, from the project's or the plugin's, or from the repository's.
pub(super) fn is_elsewhere(page: &CheckedPage, path: &str) -> bool {
    let bases = [page.folder(), Some(&*page.target.scope.base), page.context.workspace.repository.as_deref()];
    bases.into_iter().flatten().any(|base| page.tree.exists(&base.join(path)))
}

/// Whether the line at `at` says that its file is optional, an example, or yet to be written.
pub(super) fn may_be_absent(page: &CheckedPage, at: usize) -> bool {
    const WORDS: &str = "exist exists present available optional example examples create creates created write writes save \
                         generate generates generated add move";
    let line = page.line(at).to_lowercase();
    line.split_whitespace()
        .any(|word| WORDS.split(' ').any(|it| it == word.trim_matches(|c: char| !c.is_alphanumeric())))
        || ["存在", "创建", "生成"].iter().any(|word| line.contains(word))
}
