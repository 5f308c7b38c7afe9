//! Pages that lie where the client does not look.

use super::prelude::*;
use crate::base::paths;
use crate::check::misplaced::{Misplaced, Misplacement};
use crate::view::Workspace;

define_rules! {
    checks: [Targets(check)];

    /// Error. Unsafe fix: moves it.
    ///
    /// A Markdown file lies directly in `skills/`. A skill is a folder, so `skills/x.md` does not load, and nothing says so. It
    /// belongs at `skills/x/SKILL.md`. A file without frontmatter may be a shared note, and is only a warning, or
    /// advice beside skills that load.
    FlatFile = "flat-file", Error, Loading;

    /// Error. Unsafe fix: renames it.
    ///
    /// The page is not called exactly `SKILL.md`. `skill.md` may load on macOS or Windows, but not on Linux; `SKILL.md.txt` and
    /// `x/x.md` load nowhere.
    PageName = "page-name", Error, Loading;

    /// Error. Unsafe fix: moves it up.
    ///
    /// A skill lies deeper than `skills/<name>/`. Skills cannot be grouped in folders, unless a plugin's manifest lists the group.
    /// Drafts, and groups that a manifest leaves out, get advice.
    NestedSkill = "nested-skill", Error, Loading;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let mut claimed = HashSet::default();
    let pages = targets.misplaced.iter().filter(|it| it.fault != Misplacement::Reserved);
    let tree = targets.view.workspace.tree;
    let mut has_skills = foldhash::HashMap::default();
    findings.extend(pages.map(|it| {
        let folder = paths::parent(&it.path);
        let contains_a_skill =
            || tree.children(folder).iter().any(|child| tree.exists(&child.join("SKILL.md")));
        let is_shared_note =
            it.is_note() && *has_skills.entry(folder).or_insert_with(contains_a_skill);
        misplaced(targets.view.workspace, it, claimed.insert(&it.right_place))
            .advice_if(is_shared_note)
    }));
}

fn misplaced(workspace: &Workspace, page: &Misplaced, is_first: bool) -> Finding {
    let right = workspace.show(&page.right_place);
    let finding = match page.fault {
        Misplacement::Flat => {
            let finding = Finding::new(Rule::FlatFile, "a file directly in `skills` does not load");
            // Without frontmatter it may be a note that the skills share.
            if page.is_note() {
                return finding
                    .certain_if(false)
                    .file(&page.path)
                    .help(format!("if it is a skill, move it to `{right}`"));
            }
            finding
        }
        Misplacement::Nested => {
            Finding::new(Rule::NestedSkill, "a skill loads only from directly below `skills`")
        }
        _ => Finding::new(Rule::PageName, "only a page named exactly `SKILL.md` loads everywhere"),
    };
    // Paths out of a nested skill may lead to others that move too.
    let has_paths = |text: &str| {
        page.fault == Misplacement::Nested && (text.contains("../") || text.contains("skills/"))
    };
    // On a disk that ignores case, `skill.md` itself takes the right place, and a plan cannot tell the two apart.
    let needed = if page.fault == Misplacement::PageName {
        &page.right_place
    } else {
        paths::parent(&page.right_place)
    };
    let is_free = !workspace.tree.is_occupied(needed);
    let is_free = is_free && page.page.as_ref().is_ok_and(|page| !has_paths(page.text()));
    let fix = (is_free && is_first && !claude::is_reserved_folder(&page.name))
        .then(|| Fix::move_to(&page.right_place));
    finding
        .file(&page.path)
        .help(format!("move it to `{right}`"))
        .fix(fix.map(|it| it.changing(format!("`/{}` starts to load", page.name))))
}
