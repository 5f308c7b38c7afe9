//! Files to read or to include that do not exist.

use std::cell::LazyCell;

use super::prelude::*;
use crate::syntax::code::Code;
use crate::view::needs::{FileRole, Needs};

define_rules! {
    checks: [Text(check), Folder(check_references)];

    /// Error.
    ///
    /// A link or a path leads to a file that does not exist. It is an error where SKILL.md links into `references/`,
    /// `scripts/` or the like. A plain path counts where it can only mean a file of the skill, of its plugin or of the
    /// project's `.claude`. Placeholders are not followed.
    DeadLink = "dead-link", Error, Files, is_universal, is_about_needs;

    /// Warning.
    ///
    /// `@path` refers to a file that the project does not have, so nothing is included. The path starts from the project's
    /// folder, also in a skill. In a plugin or a personal skill, it is reported only for one of the skill's own files.
    MissingInclude = "missing-include", Warning, Files, is_about_needs;

    /// Warning. Safe fix: corrects the case.
    ///
    /// A path differs from its file's name in letter case. That works on macOS and Windows, and fails on Linux.
    WrongCase = "wrong-case", Warning, Files, is_universal, is_about_needs;
}

/// Folders whose files can only be meant as the skill's own.
const OWN_FOLDERS: [&str; 6] =
    ["references", "reference", "scripts", "assets", "examples", "templates"];
const GOES_ON: &str = "the model is sent to read it, and goes on without it";

fn check(page: &CheckedFile, findings: &mut Vec<Finding>) {
    let found = page.paths().filter_map(|path| {
        wrong_case(path).or_else(|| {
            let target = path.missing()?;
            match path.need.place {
                Place::Include => missing_include(path, target),
                Place::Link if page.folder().is_some() => dead_link(path),
                Place::Link | Place::Grant => None,
                _ if path.is_script() || path.is_example() || path.is_sample(target) => None,
                _ => missing_file(path, target),
            }
        })
    });
    findings.extend(found.take(MAX_FINDINGS));
}

fn wrong_case(path: CheckedNeed) -> Option<Finding> {
    let real = path.in_real_case()?;
    let span = path.need.span.end.checked_sub(real.len())?..path.need.span.end;
    let fix =
        (path.page.text.get(span.clone()) == Some(&path.need.path)).then(|| Fix::edit(span, &real));
    let finding = path.finding(Rule::WrongCase, format!("the file is called `{real}`")).fix(fix);
    (!path.is_example())
        .then(|| finding.note("on Linux it is not found").help(format!("write `{real}`")))
}

fn missing_include(path: CheckedNeed, target: &Target) -> Option<Finding> {
    let (page, typed) = (path.page, path.need.typed(path.page.text));
    // Packages and people have an `@` too, and other files are often there in some checkouts only.
    let is_file = typed.ends_with(".md") || matches!(path.need.anchor, Anchor::Variable(..));
    let is_quoted = page.code().around(page.text, path.need.span.start).is_some();
    if !is_file || !page.target.scope.is_for_claude || is_quoted || path.is_example() {
        return None;
    }
    let help = if path.own_file().is_some() && (path.knows(target.base) || typed.contains('/')) {
        format!("the path starts from the project; write `@{SKILL_DIR}/{}`", path.path())
    } else if path.knows(target.base) && !path.may_be_absent() {
        migrated_path(path).map_or("add it, or fix the path".into(), |new| {
            format!("it is a skill now; write `@{new}`")
        })
    } else {
        return None;
    };
    let message = format!("{} has no `{}` to include", target.base.owner(), path.need.path);
    // In a table or a heading it is an entry of an index, and the model finds the skill's own file by itself.
    let is_index = path.own_file().is_some() && path.line().trim_start().starts_with(['|', '#']);
    Some(
        page.at(Rule::MissingInclude, path.need.span.start - 1..path.need.span.end, message)
            .help(help)
            .advice_if(is_index),
    )
}

fn dead_link(path: CheckedNeed) -> Option<Finding> {
    let is_own = is_in_own_folder(path.path());
    let is_certain = is_own && !path.is_example() && !path.line().contains("![");
    let finding = || {
        path.finding(Rule::DeadLink, format!("`{}` does not exist", path.need.path)).note(GOES_ON)
    };
    let is_output = || !is_own && path.is_said_to_be_written();
    (is_followed(path.need) && !is_output()).then(|| finding().certain_if(is_certain))
}

fn is_followed(link: &PathNeed) -> bool {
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

/// A path outside a link. The file may be one that the skill writes, so it must plainly be for reading.
fn missing_file(path: CheckedNeed, target: &Target) -> Option<Finding> {
    let (page, need) = (path.page, path.need);
    let is_read = need.place.is_automatic() && need.usage == Usage::Read;
    if path.may_be_absent() || need.place.is_command() && path.has_fallback() {
        return None;
    }
    let finding = |message: String| path.with_consequence(path.finding(Rule::DeadLink, message));
    if let Some(new) = migrated_path(path) {
        let finding = finding(format!("`{}` does not exist", path.path())).certain_if(is_read);
        return Some(finding.help(format!("it is a skill now; write `{new}`")));
    }
    if matches!(need.anchor, Anchor::Variable(..))
        && matches!(target.base, Base::Skill | Base::Plugin)
    {
        let is_own = need.path.starts_with("reference") || need.path.starts_with("assets/");
        let finding = finding(format!("{} has no `{}`", target.base.owner(), need.path))
            .help("add it, or fix the path");
        return (is_read || is_own || need.path.ends_with(".md"))
            .then(|| finding.certain_if(is_read || is_own));
    }
    if is_read
        && path.knows(target.base)
        && path.own_file().is_none()
        && page.tree.is_folder(paths::parent(&target.path))
    {
        return Some(finding(format!("the project has no `{}`", path.path())).certain_if(false));
    }
    // In a skill that lacks the folder too, the path is as likely to be one of the user's project.
    let has_folder = || {
        page.tree.is_folder(paths::parent(&target.path))
            || path.path().matches('/').count() == 1 && path.path().starts_with("references/")
    };
    let finding =
        || finding(format!("`{}` does not exist", path.path())).note(GOES_ON).certain_if(false);
    is_own_reference(path).then(|| finding().advice_if(!has_folder()))
}

fn is_own_reference(path: CheckedNeed) -> bool {
    let (page, start) = (path.page, path.need.span.start);
    let is_reference =
        ["references/", "reference/"].iter().any(|folder| path.path().starts_with(folder));
    // The label of a link is reported as that link, and a link between backticks is a sample.
    let is_label = page.text[path.need.span.end..].trim_start_matches('`').starts_with("](")
        || page.text[..start].ends_with("](");
    if !is_reference
        || !path.path().ends_with(".md")
        || path.need.anchor != Anchor::None
        || is_label
    {
        return false;
    }
    // It may be another skill's, which the line or the one above then mentions, or a sample in a skill about skills.
    let above =
        text::line_near(page.text, start).start.saturating_sub(2).max(page.frontmatter.body_start);
    let nearby = [path.line(), page.line(text::floor_boundary(page.text, above)), page.target.name];
    let repository = page.context.workspace.repository.as_ref();
    let is_a_neighbours = |skills: &Path| {
        let mut words = path
            .line()
            .split(|c: char| !c.is_alphanumeric() && c != '-')
            .filter(|word| !word.is_empty());
        words.any(|word| page.tree.exists(&skills.join(word).join(path.path())))
    };
    page.folder().is_some_and(|folder| !is_a_neighbours(paths::parent(folder)))
        && page.code().fence_at(start).is_none()
        && !nearby.iter().any(|text| text.to_lowercase().contains("skill"))
        && !repository.is_some_and(|top| page.tree.exists(&top.join(path.path())))
}

/// The path of the skill that took the place of the command file which `path` refers to.
fn migrated_path(path: CheckedNeed) -> Option<String> {
    let (scope, command) = path.need.path.strip_suffix(".md")?.split_once("commands/")?;
    let skill = format!("{scope}skills/{}/SKILL.md", command.replace('/', "-"));
    let moved = PathNeed { path: skill.clone(), ..path.need.clone() };
    let anchor = path.need.typed(path.page.text).strip_suffix(&path.need.path)?.to_owned();
    path.page.site().resolve(path.page.tree, &moved).found().map(|_| anchor + &skill)
}

fn check_references(page: &CheckedFile, findings: &mut Vec<Finding>) {
    for (file, source) in
        page.references().filter(|(_, source)| source.contains("](") || source.contains("]:"))
    {
        let (site, code) = (page.site().of_file(file), LazyCell::new(|| Code::find(source, 0)));
        let links = Needs::find(source, FileRole::Reference).paths.into_iter();
        let dead =
            links.filter(|need| need.place == Place::Link && is_followed(need)).filter(|link| {
                // The model reads no picture of a sample page.
                !source[text::line_near(source, link.span.start)].contains("![")
                    && matches!(site.resolve(page.tree, link), Resolution::Missing(_))
                    && code.around(source, link.span.start).is_none()
            });
        findings.extend(dead.take(MAX_FINDINGS).map(|link| {
            // A reference that was copied from elsewhere keeps the links to its old neighbours.
            let is_copied = !is_in_own_folder(link.path.trim_start_matches("./"))
                && page.find(paths::file_name(Path::new(&link.path))).next().is_none();
            let finding = Finding::new(Rule::DeadLink, format!("`{}` does not exist", link.path))
                .at(file, source, link.span.clone());
            let line = &source[text::line_near(source, link.span.start)];
            let is_sample = paths::file_name(file).contains("example")
                || line.trim_start_matches(['-', '>', ' ']).starts_with('"');
            finding.note(GOES_ON).certain_if(false).advice_if(is_copied || is_sample)
        }));
    }
}
