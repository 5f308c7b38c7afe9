use super::prelude::*;
use crate::files::{FileKind, Tree};

define_rules! {
    checks: [Targets(check)];

    /// Error.
    ///
    /// A file holds only the path that a link would lead to. Git checks links out so where `core.symlinks` is off, as it often is
    /// on Windows, and what the link stood for does not load.
    LinkAsText = "link-as-text", Error, Loading, is_universal;
}

const LONGEST_LINK: usize = 1024;

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let tree = targets.view.workspace.tree;
    let mut files = vec![];
    for scope in &targets.scopes {
        files.extend(scope.skill_paths.iter().chain(&scope.command_paths).cloned());
        let children = scope
            .skill_paths
            .iter()
            .flat_map(|folder| tree.try_children(folder).unwrap_or_default());
        files.extend(
            children
                .filter(|(_, kind)| *kind != FileKind::Folder && *kind != FileKind::Symlink)
                .map(|(path, _)| path),
        );
    }
    let is_short = |text: &str| text.len() < LONGEST_LINK && !text.contains('\n');
    let pages = targets
        .view
        .entries
        .iter()
        .filter(|it| it.page.as_ref().is_ok_and(|page| is_short(page.text())));
    files.extend(pages.filter(|it| targets.is_checked(it)).map(|it| it.path.clone()));
    files.sort();
    files.dedup();
    findings.extend(
        files
            .iter()
            .filter(|it| targets.is_wanted(it, false))
            .filter_map(|file| link_as_text(tree, file)),
    );
}

fn link_as_text(tree: Tree, file: &Path) -> Option<Finding> {
    let target = tree.text(file, LONGEST_LINK as u64).ok()?.text;
    let is_symlink = target.contains(['/', '.'])
        && !target.starts_with('/')
        && tree.exists(&paths::parent(file).join(target.trim_end()));
    is_symlink.then(|| {
        Finding::new(Rule::LinkAsText, format!("this is text, where a link to `{}` was meant", target.trim_end()))
            .file(file)
            .help("run `git config core.symlinks true`, delete the file and check it out again; or replace it with a copy")
    })
}
