//! Pages that do not load, or load as garbage.

use std::collections::HashSet;
use std::path::Path;

use crate::agents::claude;
use crate::base::{limits, paths};
use crate::check::subjects::{Misplaced, Misplacement, Subject, Subjects};
use crate::check::{Finding, Fix, Options, Rule};
use crate::files::{Tree, Unreadable};
use crate::relocate;
use crate::skill::name;
use crate::syntax::frontmatter::Reading;
use crate::view::Workspace;

pub fn check(
    workspace: &Workspace,
    found: &Subjects,
    subjects: &[Subject],
    options: &Options,
    findings: &mut Vec<Finding>,
) {
    let mut claimed = HashSet::new();
    findings.extend(found.misplaced.iter().map(|it| misplaced(workspace, it, claimed.insert(&it.right_place))));
    findings.extend(found.dangling.iter().map(|link| dangling(link)));
    let is_checked =
        |path: &Path| found.scopes().iter().any(|it| path.starts_with(&it.folder)) && found.is_wanted(path, false);
    for stray in found.view.strays.iter().filter(|stray| options.is_for_claude() && is_checked(&stray.path)) {
        findings.extend(stray.problem.as_ref().map(|problem| {
            match Tree::DISK.exists(&stray.path) {
                true => Finding::new(Rule::Unreadable, format!("this was not read: {problem}"))
                    .file(&stray.path)
                    .certain_if(false),
                false => dangling(&stray.path).certain_if(false),
            }
        }));
    }
    for subject in subjects {
        findings.extend(unreadable(subject).map(|finding| finding.file(subject.path)));
        if subject.scope.namespace.is_none() && !subject.has_folder && claude::is_reserved_name(subject.name) {
            findings.push(reserved(subject.name).file(subject.path));
        }
    }
    if let Some(top) = workspace.repository.as_ref().filter(|_| options.is_for_claude()) {
        ignored(top, subjects, findings);
    }
}

fn misplaced(workspace: &Workspace, page: &Misplaced, is_first: bool) -> Finding {
    let right = workspace.show(&page.right_place);
    let finding = match page.fault {
        Misplacement::Reserved => return reserved(&page.name).file(&page.path),
        Misplacement::Flat => {
            let is_meant = page.page.as_ref().is_ok_and(|page| page.frontmatter.reading != Reading::Absent);
            let finding = Finding::new(Rule::FlatFile, "a file directly in `skills` does not load");
            // Without frontmatter it may be a note that the skills share.
            if !is_meant {
                return finding
                    .certain_if(false)
                    .file(&page.path)
                    .help(format!("if it is a skill, move it to `{right}`"));
            }
            finding
        }
        Misplacement::PageName => Finding::new(Rule::PageName, "only a page named exactly `SKILL.md` loads everywhere"),
        Misplacement::Nested => Finding::new(Rule::NestedSkill, "a skill loads only from directly below `skills`"),
    };
    // Paths out of a nested skill may lead to others that move too.
    let has_paths =
        |text: &str| page.fault == Misplacement::Nested && (text.contains("../") || text.contains("skills/"));
    let is_free = page.fault == Misplacement::PageName || !Tree::DISK.is_occupied(paths::parent(&page.right_place));
    let is_free = is_free && page.page.as_ref().is_ok_and(|page| !has_paths(page.text()));
    let fix = (is_free && is_first && !claude::is_reserved_folder(&page.name)).then(|| Fix::move_to(&page.right_place));
    finding
        .file(&page.path)
        .help(format!("move it to `{right}`"))
        .fix(fix.map(|it| it.changing(format!("`/{}` starts to load", page.name))))
}

fn reserved(name: &str) -> Finding {
    let help = format!(
        "give it another name, such as `{}`",
        name::suggestion(&name.replace("anthropic-", ""), "skill", |_| false)
    );
    Finding::new(Rule::ReservedName, format!("Claude Code keeps the name `{name}` for itself, and does not load this"))
        .help(help)
}

fn dangling(link: &Path) -> Finding {
    let target = link.read_link().map(|target| paths::slashed(&target)).unwrap_or_default();
    Finding::new(Rule::DanglingLink, format!("this link leads to `{target}`, which is not there"))
        .file(link)
        .help("mend or remove it")
}

fn unreadable(subject: &Subject) -> Option<Finding> {
    let garbage = |cause: &str| {
        Finding::new(Rule::Encoding, format!("{cause}, so its text reaches the model garbled")).help("save it as UTF-8")
    };
    Some(match subject.page? {
        Ok(page) if page.file.saved_as.is_utf16() => {
            garbage("this file is UTF-16").fix(Fix::reencode().changing("its text and its settings start to count"))
        }
        Ok(_) => return None,
        Err(Unreadable::Missing) => dangling(subject.path),
        Err(Unreadable::UnknownEncoding | Unreadable::Binary) => garbage("this file is not UTF-8"),
        Err(Unreadable::TooLarge { .. }) => {
            Finding::new(Rule::TooLarge, format!("a page of over {} bytes does not load", limits::PAGE_BYTES))
                .help("move most of it into `references/`")
        }
        Err(cause) => Finding::new(Rule::Unreadable, format!("this does not load: {cause}")).help("mend or remove it"),
    })
}

/// A rule such as `build/` catches a skill by accident. One that names `.claude` or `skills` is meant.
fn ignored(top: &Path, subjects: &[Subject], findings: &mut Vec<Finding>) {
    let pages = subjects.iter().filter(|subject| subject.path.starts_with(top)).map(|subject| subject.path);
    for (path, rule) in relocate::ignored_by_accident(Tree::DISK, top, pages) {
        let finding = Finding::new(Rule::GitIgnored, format!("git ignores this, because of the rule `{rule}`"));
        findings.push(
            finding
                .file(path)
                .note("its neighbours reach everyone who clones; this does not")
                .help("add a `!` rule for it to `.gitignore`"),
        );
    }
}
