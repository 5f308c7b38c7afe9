//! `skill new --from`, and finding the section that a user means.

use std::path::Path;

use super::NewRequest;
use super::options::Invoke;
use super::source::{Excerpt, SourceFile, Transfer};
use crate::agents::{Agent, Requirement};
use crate::base::diagnostic::{Diagnostic, a_few};
use crate::base::error::{Error, Result};
use crate::base::{paths, text};
use crate::plan::Plan;
use crate::view::needs::{FileRole, INSTRUCTION_FILES, Site, Sites};
use crate::view::{Scope, ScopeKind, Workspace};

/// The text that `--from` names, and whether it has left its file.
pub struct Taken {
    pub excerpt: Excerpt,
    pub has_moved: bool,
}

/// `typed` is `FILE` or `FILE#HEADING`. A section of an instruction file moves, and that edit is added to `plan`.
pub fn take(
    workspace: &Workspace,
    plan: &mut Plan,
    typed: &str,
    skill: &Site,
    request: &NewRequest,
) -> Result<Taken> {
    let resolve = |file: &str| paths::normalize(&workspace.start.join(file));
    let splits = typed.match_indices('#').map(|(at, _)| (&typed[..at], Some(&typed[at + 1..])));
    let mut readings = [(typed, None)].into_iter().chain(splits);
    let first = (typed.split('#').next().unwrap_or_default(), None);
    let (file, heading) =
        readings.find(|(file, _)| workspace.tree.is_file(&resolve(file))).unwrap_or(first);

    let is_instructions = INSTRUCTION_FILES.contains(&paths::file_name(&resolve(file)));
    let role = if is_instructions { FileRole::Instructions } else { FileRole::Reference };
    let mut source = SourceFile::read(workspace, &resolve(file), role)?;
    if let Some(site) =
        Sites::new(workspace, []).of(&source.path).filter(|site| site.role == FileRole::Prompt)
    {
        source = source.respelt(workspace, &site, skill);
    }
    let Some(heading) = heading else {
        return Ok(Taken { excerpt: source.whole(workspace, plan, skill), has_moved: false });
    };
    let transfer = Transfer {
        heading: find_section(std::slice::from_ref(&source), heading, workspace)?.heading,
        skill,
        slash_name: &skill.scope.slash_name(request.name),
        invoke: request.options.invoke.unwrap_or(Invoke::Both),
    };
    let (remainder, mut excerpts) = source.split(workspace, plan, &[transfer])?;
    let has_moved = is_instructions && source.path.starts_with(&plan.root.folder);
    if has_moved {
        plan.replace(&source.path, source.file.node(), source.file.node_with(&remainder))?;
    }
    Ok(Taken { excerpt: excerpts.remove(0), has_moved })
}

/// Who must get the skill `name` when its text leaves `source`: Claude Code, and for `AGENTS.md` its other readers.
pub fn readers_of(workspace: &Workspace, scope: &Scope, source: &Path, name: &str) -> Vec<Agent> {
    let mut agents = vec![Agent::CLAUDE];
    if scope.kind == ScopeKind::Project && workspace.is_agents_md(scope, source) {
        // Codex leaves no sign but `AGENTS.md`, and most other agents read its folder of skills.
        agents.push(Agent::CODEX);
        agents.extend(workspace.agents_in_use(scope));
    }
    agents
        .retain(|agent| name.is_ascii() || !agent.facts().needs.contains(&Requirement::AsciiName));
    agents.sort();
    agents.dedup();
    agents
}

/// A section, by the positions of its file and of its heading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SectionId {
    pub file: usize,
    pub heading: usize,
}

/// The sections whose heading is `typed`, whatever its case and punctuation.
pub fn sections_called(files: &[SourceFile], typed: &str) -> Vec<SectionId> {
    let exact = sections_where(files, |title| title == typed.trim());
    let wanted = comparable(typed);
    if exact.is_empty() {
        sections_where(files, |title| comparable(title) == wanted)
    } else {
        exact
    }
}

/// The one section whose heading is `typed`, or else contains it. `PARENT > HEADING` tells equal headings apart.
pub fn find_section(files: &[SourceFile], typed: &str, workspace: &Workspace) -> Result<SectionId> {
    let title = |id: &SectionId| &files[id.file].outline.headings[id.heading].title;
    let parent = |id: &SectionId| {
        let headings = &files[id.file].outline.headings;
        headings[..id.heading].iter().rfind(|above| above.depth < headings[id.heading].depth)
    };
    let mut found = sections_called(files, typed);
    if let Some((above, below)) = typed.rsplit_once(" > ").filter(|_| found.is_empty()) {
        found = sections_called(files, below);
        found.retain(|id| {
            parent(id).is_some_and(|parent| comparable(&parent.title).contains(&comparable(above)))
        });
    }
    let part = comparable(typed);
    if found.is_empty() && !part.is_empty() {
        found = sections_where(files, |title| comparable(title).contains(&part));
    }
    let diagnostic = match &found[..] {
        [only] => return Ok(*only),
        [] => {
            let titles =
                a_few(sections_where(files, |_| true).iter().map(|id| format!("`{}`", title(id))));
            let helps =
                Vec::from_iter((!titles.is_empty()).then(|| format!("the headings are {titles}")));
            Diagnostic { helps, ..Diagnostic::error(format!("no section is called `{typed}`")) }
        }
        [first, ..] => {
            let describe = |id: &SectionId| {
                let above =
                    parent(id).map(|parent| format!("{} > ", parent.title)).unwrap_or_default();
                let file = (files.len() > 1)
                    .then(|| format!(" in {}", workspace.show(&files[id.file].path)));
                format!("`{above}{}`{}", title(id), file.unwrap_or_default())
            };
            let is_in_one_file = found.iter().all(|id| id.file == first.file);
            let help = if is_in_one_file {
                "write one of those"
            } else {
                "write one of those, or name the file"
            };
            Diagnostic::error(format!(
                "`{typed}` fits several sections: {}",
                a_few(found.iter().map(describe))
            ))
            .help(help)
        }
    };
    Err(Error::refused(if let [only] = files { diagnostic.file(&only.path) } else { diagnostic }))
}

fn sections_where(files: &[SourceFile], fits: impl Fn(&str) -> bool) -> Vec<SectionId> {
    let mut found = vec![];
    for (file, source) in files.iter().enumerate() {
        let headings = source.outline.headings.iter().enumerate();
        found.extend(
            headings
                .filter(|(_, heading)| fits(&heading.title))
                .map(|(heading, _)| SectionId { file, heading }),
        );
    }
    found
}

fn comparable(title: &str) -> String {
    text::folded(title).chars().filter(|c| c.is_alphanumeric()).collect()
}
