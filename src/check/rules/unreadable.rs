//! Pages and links that cannot be read, or load as garbage.

use super::prelude::*;
use crate::base::limits;
use crate::check::targets::CheckTarget;
use crate::files::{Tree, Unreadable as Cause};

define_rules! {
    checks: [Targets(check), Folder(check_files)];

    /// Error.
    ///
    /// The page is larger than 1,000,000 bytes, and does not load.
    TooLarge = "too-large", Error, Loading, is_universal;

    /// Error.
    ///
    /// A link to a skill, a command or one of a skill's files leads nowhere.
    DanglingLink = "dangling-link", Error, Loading, is_universal;

    /// Error. Unsafe fix: saves UTF-16 as UTF-8.
    ///
    /// The page is not UTF-8. Claude Code reads it as UTF-8 all the same, which garbles all of UTF-16, settings included, and
    /// every other encoding's letters beyond ASCII.
    Encoding = "encoding", Error, Loading, is_universal;

    /// Error.
    ///
    /// What stands in a page's place is no regular file, or may not be read.
    Unreadable = "unreadable", Error, Loading, is_universal;
}

fn check(targets: &CheckTargets, options: &CheckOptions, findings: &mut Vec<Finding>) {
    let tree = targets.view.workspace.tree;
    findings.extend(targets.dangling.iter().map(|link| dangling(tree, link)));
    let is_checked = |path: &Path| {
        targets.scopes.iter().any(|it| path.starts_with(&it.folder))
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
                true => Finding::new(Rule::Unreadable, format!("this was not read: {problem}"))
                    .file(&stray.path)
                    .certain_if(false),
                false => dangling(tree, &stray.path).certain_if(false),
            }
        }));
    }
    findings
        .extend(targets.list().iter().filter_map(|it| Some(unreadable(tree, it)?.file(it.path))));
}

fn check_files(page: &CheckedFile, findings: &mut Vec<Finding>) {
    for file in page
        .files()
        .iter()
        .filter(|file| page.tree.is_symlink(&file.path) && !page.tree.exists(&file.path))
        .take(MAX_FINDINGS)
    {
        findings.push(
            Finding::new(Rule::DanglingLink, "this link leads nowhere")
                .file(&file.path)
                .certain_if(false),
        );
    }
}

fn dangling(tree: Tree, link: &Path) -> Finding {
    let target =
        tree.symlink_target(link).map(|target| paths::slashed(&target)).unwrap_or_default();
    Finding::new(Rule::DanglingLink, format!("this link leads to `{target}`, which is not there"))
        .file(link)
        .help("fix or remove it")
}

fn unreadable(tree: Tree, target: &CheckTarget) -> Option<Finding> {
    let garbage = |cause: &str| {
        Finding::new(Rule::Encoding, format!("{cause}, so its text reaches the model garbled"))
            .help("save it as UTF-8")
    };
    Some(match target.page {
        Ok(page) if page.file.saved_as.is_utf16() => garbage("this file is UTF-16")
            .fix(Fix::reencode().changing("its text and its settings start to count")),
        Ok(_) => return None,
        Err(Cause::Missing) => dangling(tree, target.path),
        Err(Cause::UnknownEncoding | Cause::Binary) => garbage("this file is not UTF-8"),
        Err(Cause::TooLarge { .. }) => Finding::new(
            Rule::TooLarge,
            format!("a page of over {} bytes does not load", limits::PROMPT_BYTES),
        )
        .help("move most of it into `references/`"),
        Err(cause) => Finding::new(Rule::Unreadable, format!("this does not load: {cause}"))
            .help("fix or remove it"),
    })
}
