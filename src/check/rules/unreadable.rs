//! Lint rules for files and symlinks that cannot be read, or that load as garbled text.

use super::prelude::*;
use crate::base::limits;
use crate::check::targets::CheckTarget;
use crate::files::{Tree, Unreadable as Cause};

define_rules! {
    checks: [Targets(check), Folder(check_files)];

    /// Error.
    ///
    /// The SKILL.md or command file is larger than 1,000,000 bytes. Claude Code does not load a
    /// file of that size.
    TooLarge = "too-large", Error, Loading, is_universal;

    /// Error.
    ///
    /// A symlink points to a file or folder that does not exist. The skill, command or supporting
    /// file at the symlink's path is therefore missing.
    DanglingLink = "dangling-link", Error, Loading, is_universal;

    /// Error. Unsafe fix: converts a UTF-16 file to UTF-8.
    ///
    /// The SKILL.md or command file is not encoded as UTF-8, but Claude Code reads it as UTF-8
    /// anyway. A UTF-16 file is garbled completely, including its frontmatter. In other encodings,
    /// the characters outside ASCII are garbled.
    Encoding = "encoding", Error, Loading, is_universal;

    /// Error.
    ///
    /// The SKILL.md or command file cannot be read, so it does not load. Either the path is not a
    /// regular file (it may be a folder), or you do not have permission to read the file.
    Unreadable = "unreadable", Error, Loading, is_universal;
}

fn check(targets: &CheckTargets, options: &CheckOptions, findings: &mut Vec<Finding>) {
    let tree = targets.view.workspace.tree;
    findings.extend(targets.dangling.iter().map(|link| dangling(tree, link)));
    let is_checked = |path: &Path| {
        targets.scopes.iter().any(|scope| path.starts_with(&scope.folder))
            && targets.is_wanted(path, false)
    };
    for stray in targets
        .view
        .strays
        .iter()
        .filter(|stray| options.is_for_claude() && is_checked(&stray.path))
    {
        findings.extend(stray.problem.as_ref().map(|problem| {
            match tree.exists(&stray.path) {
                true => Finding::new(
                    Rule::Unreadable,
                    format!("this path could not be read: {problem}"),
                )
                .file(&stray.path)
                .certain_if(false),
                false => dangling(tree, &stray.path).certain_if(false),
            }
        }));
    }
    findings.extend(
        targets
            .list()
            .iter()
            .filter_map(|target| Some(unreadable(tree, target)?.file(target.path))),
    );
}

fn check_files(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    for file in checked_file
        .files()
        .iter()
        .filter(|file| file.content.is_none())
        .filter(|file| {
            checked_file.tree.is_symlink(&file.path) && !checked_file.tree.exists(&file.path)
        })
        .take(MAX_FINDINGS)
    {
        findings.push(
            Finding::new(Rule::DanglingLink, "this symlink's target does not exist")
                .file(&file.path)
                .certain_if(false),
        );
    }
}

fn dangling(tree: Tree, link: &Path) -> Finding {
    let target =
        tree.symlink_target(link).map(|target| paths::slashed(&target)).unwrap_or_default();
    Finding::new(
        Rule::DanglingLink,
        format!("this symlink points to `{target}`, which does not exist"),
    )
    .file(link)
    .help("fix or remove the symlink")
}

fn unreadable(tree: Tree, target: &CheckTarget) -> Option<Finding> {
    let garbage = |cause: &str| {
        Finding::new(Rule::Encoding, format!("{cause}, so its text reaches the model garbled"))
            .help("save the file as UTF-8")
    };
    Some(match target.prompt_file {
        Ok(checked_file) if checked_file.file.saved_as.is_utf16() => garbage("this file is UTF-16")
            .fix(Fix::reencode().changing("the file's text and settings take effect")),
        Ok(_) => return None,
        Err(Cause::Missing) => dangling(tree, target.path),
        Err(Cause::UnknownEncoding) => garbage("this file is not UTF-8"),
        Err(Cause::Binary) => {
            Finding::new(Rule::Encoding, "this file contains NUL bytes, so it was not checked")
                .help("remove the NUL bytes, or save the file as UTF-8 if it has another encoding")
        }
        Err(Cause::TooLarge { .. }) => Finding::new(
            Rule::TooLarge,
            format!("this file is larger than {} bytes, so it does not load", limits::PROMPT_BYTES),
        )
        .help("move most of the text into `references/`"),
        Err(cause) => Finding::new(Rule::Unreadable, format!("this file does not load: {cause}"))
            .help("fix or remove the file"),
    })
}
