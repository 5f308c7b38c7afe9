//! Lint rules for links, paths and `@path` includes that refer to missing files.

use super::prelude::*;
use crate::skill::directives::Directives;
use crate::view::needs::Needs;

define_rules! {
    checks: [Text(check), Folder(check_references)];

    /// Error.
    ///
    /// A Markdown link or a path refers to a file that does not exist. The skill tells the model to
    /// read the file, but the model cannot, and continues without it.
    ///
    /// The finding is an error if SKILL.md links into one of the skill's usual folders, such as
    /// `references/` or `scripts/`. It is also an error if a hook or a shell injection (!`command`)
    /// reads a file that is missing from the skill's folder. The finding is only a warning or
    /// advice if the path might be an example, or might refer to a file outside the skill. It is
    /// advice if the text says that the file is planned, or if the link is only an entry in a list of
    /// related skills.
    ///
    /// A path that is not in a Markdown link is reported only if it clearly refers to a file in the
    /// skill, its plugin or the project. Placeholders such as `path/to/file.md` are not reported.
    DeadLink = "dead-link", Error, Files, is_universal, is_about_needs;

    /// Warning.
    ///
    /// An `@path` refers to a file that does not exist, so Claude Code includes nothing. An `@path`
    /// is relative to the project's folder, not to the skill's folder.
    ///
    /// A plugin or a personal skill can run in any project, so the rule cannot know which project
    /// files exist. In a plugin or a personal skill, an `@path` is therefore reported only if it is
    /// meant to point into the skill's or the plugin's own folder.
    MissingInclude = "missing-include", Warning, Files, is_about_needs;

    /// Warning. Safe fix: corrects the upper and lower case in the path.
    ///
    /// A path differs from the file's real name only in upper and lower case, such as `Hosts.md`
    /// for `hosts.md`. The path works on macOS and Windows, but the file is not found on Linux.
    WrongCase = "wrong-case", Warning, Files, is_universal, is_about_needs;
}

/// The usual subfolders of a skill. A link into one of these folders is taken to mean the skill's
/// own file.
const OWN_FOLDERS: [&str; 6] =
    ["references", "reference", "scripts", "assets", "examples", "templates"];
/// The most other skills to search for a missing file, which keeps a huge collection fast to check.
const MAX_SIBLINGS: usize = 50;
const SKIPPED_FILE_NOTE: &str = "the model cannot read the file, and continues without it";

fn check(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    let found = checked_file.paths().filter_map(|path| {
        wrong_case(path).or_else(|| {
            let target = path.missing()?;
            match path.need.place {
                Place::Include => missing_include(path, target),
                Place::Link if checked_file.folder().is_some() => dead_link(path),
                Place::Link | Place::Grant => None,
                _ if path.is_script() || path.is_example() || path.is_sample(target) => None,
                _ => missing_file(path, target),
            }
        })
    });
    findings.extend(found.take(MAX_FINDINGS));
}

/// The finding for a missing file that the model is told to read. If the skill has the file
/// elsewhere, or another skill in the same folder has it, the help points there.
fn skipped_file(path: CheckedNeed, shown: &str) -> Finding {
    let finding =
        path.finding(Rule::DeadLink, format!("`{shown}` does not exist")).note(SKIPPED_FILE_NOTE);
    let name = paths::file_name(Path::new(path.path()));
    if let Some(file) = path
        .checked_file
        .files()
        .iter()
        .find(|file| file.name == name || file.name.ends_with(&format!("/{}", path.path())))
    {
        return finding.help(format!("the skill has a file of that name; write `{}`", file.name));
    }
    let tree = path.checked_file.tree;
    let siblings = path
        .checked_file
        .folder()
        .filter(|_| !path.path().starts_with("../"))
        .map(|folder| path.checked_file.context.workspace.children(paths::parent(folder)));
    let mut siblings =
        siblings.iter().flatten().flat_map(|children| children.iter()).take(MAX_SIBLINGS);
    match siblings.find(|(skill, _)| tree.is_file(&skill.join(path.path()))) {
        Some((skill, _)) => {
            let name = paths::file_name(skill);
            let help =
                format!("the skill `{name}` has that file; write `../{name}/{}`", path.path());
            // The model finds the file if the text names that skill's folder.
            finding.help(help).advice_if(path.checked_file.text.contains(&format!("skills/{name}")))
        }
        None => finding,
    }
}

fn wrong_case(path: CheckedNeed) -> Option<Finding> {
    let real = path.in_real_case()?;
    let span = path.need.span.end.checked_sub(real.len())?..path.need.span.end;
    let fix = (path.checked_file.text.get(span.clone()) == Some(&path.need.path))
        .then(|| Fix::edit(span, &real));
    let finding = path.finding(Rule::WrongCase, format!("the file is called `{real}`")).fix(fix);
    (!path.is_example()).then(|| {
        finding
            .note("on Linux, a path in the wrong case does not find the file")
            .help(format!("write `{real}`"))
    })
}

fn missing_include(path: CheckedNeed, target: &Target) -> Option<Finding> {
    let (checked_file, typed) = (path.checked_file, path.need.typed(path.checked_file.text));
    // `@scope/package` and `@username` are not includes, and a file that is not Markdown is often
    // generated or local to one checkout. To avoid false alarms, report a missing file only if it
    // ends in `.md` or its path starts with a variable.
    let is_file = typed.ends_with(".md") || matches!(path.need.anchor, Anchor::Variable(..));
    let is_quoted = checked_file.code().around(checked_file.text, path.need.span.start).is_some();
    if !is_file || !checked_file.target.scope.is_for_claude || is_quoted || path.is_example() {
        return None;
    }
    let help = if path.own_file().is_some() && (path.knows(target.base) || typed.contains('/')) {
        format!(
            "an `@path` is relative to the project; write `@{SKILL_DIR}/{}` to include the file on \
             every use, or remove the `@` to let the model read it when needed",
            path.path()
        )
    } else if path.knows(target.base) && !path.may_be_absent() {
        migrated_path(path).map_or("add the file, or fix the path".into(), |new| {
            format!("this path refers to a command that has become a skill; write `@{new}`")
        })
    } else {
        return None;
    };
    let message = format!("{} has no `{}` to include", path.owner(target), path.need.path);
    // In a table, a heading or at the start of a bullet, an `@path` to one of the skill's files is an index entry, not meant
    // as an include. The model can find that file anyway, so lower the finding's severity to
    // advice.
    let line = path.line().trim_start();
    let is_index =
        path.own_file().is_some() && (line.starts_with(['|', '#']) || line.starts_with("- @"));
    Some(
        checked_file
            .at(Rule::MissingInclude, path.need.span.start - 1..path.need.span.end, message)
            .help(help)
            .advice_if(is_index),
    )
}

fn dead_link(path: CheckedNeed) -> Option<Finding> {
    let is_own = is_in_own_folder(path.path());
    let is_certain = is_own && !path.is_example() && !path.line().contains("![");
    let finding = || skipped_file(path, &path.need.path);
    let is_output = || !is_own && path.is_said_to_be_written();
    (is_checked_link(path.need) && !is_output())
        .then(|| finding().certain_if(is_certain).advice_if(path.is_planned() || is_aside(path)))
}

/// Whether the link is only an entry in a list or table of related things. It then leads to another
/// skill, or to a file that a folder tree shows among the skill's results.
fn is_aside(path: CheckedNeed) -> bool {
    let (file, line) = (path.checked_file, path.line().trim_start());
    let is_entry = ["- [", "* [", "- **[", "| [", "Related", "See also"]
        .iter()
        .any(|start| line.starts_with(start));
    let is_drawn = || file.text.contains(&format!("── {}", path.path()));
    let is_skill = path.path().starts_with("../") && path.path().ends_with("/SKILL.md");
    is_entry
        && (is_skill || !is_in_own_folder(path.path()) && is_drawn())
        && !Directives::All.are_in(line)
}

fn is_checked_link(link: &PathNeed) -> bool {
    let is_readable =
        is_in_own_folder(link.path.trim_start_matches("./")) || link.path.ends_with(".md");
    link.is_whole
        && is_readable
        && !link.path.starts_with("path/")
        && ![Anchor::Root, Anchor::Tilde].contains(&link.anchor)
}

fn is_in_own_folder(path: &str) -> bool {
    OWN_FOLDERS.contains(&path.split('/').next().unwrap_or_default())
}

/// Reports a missing file whose path is not in a Markdown link. The skill might create the file
/// itself, so the path is reported only if the file is clearly meant to be read.
fn missing_file(path: CheckedNeed, target: &Target) -> Option<Finding> {
    let (checked_file, need) = (path.checked_file, path.need);
    let is_read = need.place.is_automatic() && need.usage == Usage::Read;
    if path.may_be_absent() || need.place.is_command() && path.has_fallback() {
        return None;
    }
    let finding = |message: String| path.with_consequence(path.finding(Rule::DeadLink, message));
    if let Some(new) = migrated_path(path) {
        let finding = finding(format!("`{}` does not exist", path.path())).certain_if(is_read);
        return Some(finding.help(format!(
            "this path refers to a command that has become a skill; write `{new}`"
        )));
    }
    if matches!(need.anchor, Anchor::Variable(..))
        && matches!(target.base, Base::Skill | Base::Plugin)
    {
        let is_own = need.path.starts_with("reference") || need.path.starts_with("assets/");
        let finding = finding(format!("{} has no `{}`", path.owner(target), need.path))
            .help("add the file, or fix the path");
        return (is_read || is_own || need.path.ends_with(".md"))
            .then(|| finding.certain_if(is_read || is_own));
    }
    if is_read
        && path.knows(target.base)
        && path.own_file().is_none()
        && checked_file.tree.is_folder(paths::parent(&target.path))
    {
        return Some(finding(format!("the project has no `{}`", path.path())).certain_if(false));
    }
    // If the file's parent folder is missing from the skill too, the path may refer to the user's
    // project. In that case, lower the finding's severity to advice.
    let has_folder = || {
        checked_file.tree.is_folder(paths::parent(&target.path))
            || path.path().matches('/').count() == 1 && path.path().starts_with("references/")
    };
    let finding = || skipped_file(path, path.path()).certain_if(false);
    is_own_reference(path).then(|| finding().advice_if(!has_folder() || path.is_planned()))
}

fn is_own_reference(path: CheckedNeed) -> bool {
    let (checked_file, start) = (path.checked_file, path.need.span.start);
    let is_reference =
        ["references/", "reference/"].iter().any(|folder| path.path().starts_with(folder));
    // Skip a path that is part of a Markdown link. A real link is reported by `dead_link`, and a
    // link inside backticks is only an example.
    let is_label =
        checked_file.text[path.need.span.end..].trim_start_matches('`').starts_with("](")
            || checked_file.text[..start].ends_with("](");
    if !is_reference
        || !path.path().ends_with(".md")
        || path.need.anchor != Anchor::None
        || is_label
    {
        return false;
    }
    // Skip the path if it follows "its", or if "skill" or "plugin" appears on its line or on the
    // line above. The path may then belong to another skill.
    let above = text::line_near(checked_file.text, start)
        .start
        .saturating_sub(2)
        .max(checked_file.frontmatter.body_start);
    let nearby = [path.line(), checked_file.line(text::floor_boundary(checked_file.text, above))];
    let repository = checked_file.context.workspace.repository.as_ref();
    let is_in_sibling_skill = |skills: &Path| {
        let mut words = nearby
            .iter()
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '-'))
            .filter(|word| !word.is_empty());
        words.any(|word| checked_file.tree.exists(&skills.join(word).join(path.path())))
    };
    // An author who has written a file's full path once may write only its end after that.
    let is_shorthand = || {
        let end = format!("/{}", path.path());
        let mut absolute =
            checked_file.needs().paths.iter().filter(|other| other.anchor == Anchor::Root);
        checked_file.paths().any(|other| other.found().is_some() && other.path().ends_with(&end))
            || absolute.any(|other| other.path.ends_with(&end))
    };
    checked_file.folder().is_some_and(|folder| !is_in_sibling_skill(paths::parent(folder)))
        && !checked_file.teaches_authoring()
        && !is_shorthand()
        && !checked_file
            .find(path.path())
            .take(20)
            .any(|at| checked_file.line(at).contains(" skill"))
        && !checked_file.text[..start].trim_end_matches('`').ends_with(" its ")
        && checked_file.code().fence_at(start).is_none()
        && !nearby
            .iter()
            .any(|text| ["skill", "plugin"].iter().any(|word| text.to_lowercase().contains(word)))
        && !repository.is_some_and(|top| checked_file.tree.exists(&top.join(path.path())))
}

/// If `path` refers to a command file that was migrated to a skill, returns the path of the new
/// SKILL.md.
fn migrated_path(path: CheckedNeed) -> Option<String> {
    let (scope, command) = path.need.path.strip_suffix(".md")?.split_once("commands/")?;
    let skill = format!("{scope}skills/{}/SKILL.md", command.replace('/', "-"));
    let moved = PathNeed { path: skill.clone(), ..path.need.clone() };
    let anchor = path.need.typed(path.checked_file.text).strip_suffix(&path.need.path)?.to_owned();
    path.checked_file
        .site()
        .resolve(path.checked_file.tree, &moved)
        .found()
        .map(|_| anchor + &skill)
}

/// Whether `source` may link to a file. Most reference files do not, and need no closer look.
fn has_local_link(source: &str) -> bool {
    links::links(source).iter().any(|link| !link.path.is_empty() && !link.path.contains("://"))
}

fn check_references(checked_file: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, source) in checked_file.references().filter(|(_, source)| has_local_link(source)) {
        let site = checked_file.site().of_file(file);
        let dead = Needs::links_in(source).into_iter().filter(is_checked_link).filter(|link| {
            // Skip lines with an image (`![…](…)`), because the model does not need to read images.
            !source[text::line_near(source, link.span.start)].contains("![")
                && matches!(site.resolve(checked_file.tree, link), Resolution::Missing(_))
        });
        findings.extend(dead.take(MAX_FINDINGS).map(|link| {
            // A reference file that was copied from other documentation often still links to files
            // there. The skill does not depend on those files, so report such a link at the lowest
            // severity, advice.
            let is_copied = !is_in_own_folder(link.path.trim_start_matches("./"))
                && checked_file.find(paths::file_name(Path::new(&link.path))).next().is_none();
            let finding = Finding::new(Rule::DeadLink, format!("`{}` does not exist", link.path))
                .at(file, source, link.span.clone());
            let line = &source[text::line_near(source, link.span.start)];
            let is_sample =
                ["example", "template"].iter().any(|word| paths::file_name(file).contains(word))
                    || line.trim_start_matches(['-', '>', ' ']).starts_with('"')
                    || checked_file.teaches_authoring()
                        && !checked_file.folder().is_some_and(|folder| {
                            checked_file.tree.exists(&folder.join(&link.path))
                        });
            finding.note(SKIPPED_FILE_NOTE).certain_if(false).advice_if(is_copied || is_sample)
        }));
    }
}
