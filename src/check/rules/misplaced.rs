//! Lint rules for skill files that are in a place where Claude Code does not look.

use super::prelude::*;
use crate::base::paths;
use crate::check::misplaced::{Misplaced, Misplacement};
use crate::skill::directives::Directives;
use crate::view::Workspace;

define_rules! {
    checks: [Targets(check)];

    /// Error. Unsafe fix: moves the file into a folder of its own.
    ///
    /// A Markdown file is directly in `skills/`. A skill must be a folder, so Claude Code silently
    /// skips `skills/x.md`. The file belongs at `skills/x/SKILL.md`.
    ///
    /// If the file has no frontmatter, it may be a note that several skills share, so the finding
    /// is only a warning. If `skills/` also contains skill folders, the finding for such a note is
    /// only advice. So is the finding for a file that a skill or command refers to by its path.
    FlatFile = "flat-file", Error, Loading;

    /// Error. Unsafe fix: renames the file.
    ///
    /// A skill's main file is not named exactly `SKILL.md`. A file named `skill.md` may load on
    /// macOS or Windows, but does not load on Linux. Names such as `SKILL.md.txt` and `x/x.md`
    /// never load.
    PageName = "page-name", Error, Loading;

    /// Error. Unsafe fix: moves the skill directly into `skills/`.
    ///
    /// A skill is nested deeper than `skills/<name>/`, so Claude Code does not load it. Only a
    /// plugin can group its skills in subfolders, and its manifest (`plugin.json`) must then list
    /// those subfolders.
    ///
    /// The finding is only advice if the skill seems to be left out on purpose. For example, the
    /// skill is in `drafts/`, or the plugin's manifest lists only skills in other subfolders.
    NestedSkill = "nested-skill", Error, Loading;
}

fn check(targets: &CheckTargets, _: &CheckOptions, findings: &mut Vec<Finding>) {
    let mut claimed = HashSet::default();
    let prompt_files = targets.misplaced.iter().filter(|file| file.fault != Misplacement::Reserved);
    let tree = targets.view.workspace.tree;
    let mut has_skills = foldhash::HashMap::default();
    findings.extend(prompt_files.map(|file| {
        let folder = paths::parent(&file.path);
        let contains_a_skill = || {
            let mut nearby =
                tree.children(folder).into_iter().chain([paths::parent(folder).into()]);
            nearby.any(|skill| tree.exists(&skill.join("SKILL.md")))
        };
        let is_shared_note =
            file.is_note() && *has_skills.entry(folder).or_insert_with(contains_a_skill);
        let finding = misplaced(targets.view.workspace, file, claimed.insert(&file.right_place));
        match file.fault == Misplacement::Flat && is_read_in_place(targets, file) {
            true => Finding { fix: None, ..finding }.advice_if(true),
            false => finding.advice_if(is_shared_note),
        }
    }));
}

/// Whether a skill or command of the same scope refers to `file` where it is, by its path or by a
/// wildcard. The file is then in use, although it is no skill.
fn is_read_in_place(targets: &CheckTargets, file: &Misplaced) -> bool {
    const MOST_READERS: usize = 200;
    let ways = [paths::file_name(&file.path), "*.md"].map(|name| format!("skills/{name}"));
    let neighbours =
        targets.view.entries.iter().filter(|entry| entry.scope.folder == file.scope.folder);
    let readers = neighbours.take(MOST_READERS).filter_map(|entry| entry.prompt_file.as_ref().ok());
    let refers_to_it = |source: &str| {
        let mut mentions = ways.iter().flat_map(|way| source.match_indices(way)).take(MAX_FINDINGS);
        mentions
            .any(|(at, _)| !Directives::Prohibitions.are_in(&source[text::line_near(source, at)]))
    };
    readers.map(|reader| reader.text()).any(refers_to_it)
}

fn misplaced(workspace: &Workspace, skill: &Misplaced, is_first: bool) -> Finding {
    let right = workspace.show(&skill.right_place);
    let finding = match skill.fault {
        Misplacement::Flat => {
            let finding = Finding::new(Rule::FlatFile, "a file directly in `skills` does not load");
            // A file without frontmatter may be a note that several skills share, so offer no fix.
            if skill.is_note() {
                return finding
                    .certain_if(false)
                    .file(&skill.path)
                    .help(format!("if the file is a skill, move it to `{right}`"));
            }
            finding
        }
        Misplacement::Nested => Finding::new(
            Rule::NestedSkill,
            "a skill loads only if its folder is directly in `skills`",
        ),
        _ => Finding::new(
            Rule::PageName,
            "a skill's main file must be named exactly `SKILL.md` to load on every system",
        ),
    };
    // Do not move a nested skill that mentions `../` or `skills/`. Those paths may point to other
    // nested skills. The fix moves those skills too, which would break the paths.
    let has_paths = |text: &str| {
        skill.fault == Misplacement::Nested && (text.contains("../") || text.contains("skills/"))
    };
    // The path that must be free for the move. On a case-insensitive disk, `skill.md` already
    // occupies the path `SKILL.md`, so no fix is offered there.
    let needed = if skill.fault == Misplacement::PageName {
        &skill.right_place
    } else {
        paths::parent(&skill.right_place)
    };
    let is_free = !workspace.tree.is_occupied(needed);
    let is_free = is_free && skill.prompt_file.as_ref().is_ok_and(|skill| !has_paths(skill.text()));
    let fix = (is_free && is_first && !claude::is_reserved_folder(&skill.name))
        .then(|| Fix::move_to(&skill.right_place));
    finding
        .file(&skill.path)
        .help(match skill.fault {
            Misplacement::Nested => {
                format!("move the skill's folder, so that this file is `{right}`")
            }
            _ => format!("move the file to `{right}`"),
        })
        .fix(fix.map(|fix| fix.changing(format!("`/{}` starts to load", skill.name))))
}
