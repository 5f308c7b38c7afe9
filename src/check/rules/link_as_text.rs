use super::prelude::*;
use crate::files::{FileKind, Tree};

define_rules! {
    checks: [Targets(check)];

    /// Error.
    ///
    /// A symlink was checked out as a plain text file that contains only the target's path. The
    /// skill or command that the symlink pointed to does not load. Git checks symlinks out as text
    /// files when `core.symlinks` is off, which is common on Windows.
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
    let prompt_files = targets.view.entries.iter().filter(|entry| {
        entry.prompt_file.as_ref().is_ok_and(|prompt_file| is_short(prompt_file.text()))
    });
    files.extend(
        prompt_files.filter(|entry| targets.is_checked(entry)).map(|entry| entry.path.clone()),
    );
    files.sort();
    files.dedup();
    findings.extend(
        files
            .iter()
            .filter(|file| targets.is_wanted(file, false))
            .filter_map(|file| link_as_text(tree, file)),
    );
}

fn link_as_text(tree: Tree, file: &Path) -> Option<Finding> {
    let target = tree.text(file, LONGEST_LINK as u64).ok()?.text;
    let is_symlink = target.contains(['/', '.'])
        && !target.starts_with('/')
        && tree.exists(&paths::parent(file).join(target.trim_end()));
    let message =
        format!("this is a text file, but should be a symlink to `{}`", target.trim_end());
    let help = "run `git config core.symlinks true`, delete the file and check it out again; \
                or replace the file with a copy of its target";
    is_symlink.then(|| Finding::new(Rule::LinkAsText, message).file(file).help(help))
}
