//! Implements `skill new --from`, and finds a section from the heading that the user typed.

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

/// The text that `--from` refers to, and whether that text is removed from its source file.
pub struct Taken {
    pub excerpt: Excerpt,
    pub has_moved: bool,
}

/// Reads the text for `--from`. `typed` is `FILE` or `FILE#HEADING`. A section of an instruction
/// file such as `CLAUDE.md` is moved, by an edit added to `plan`. Any other text is copied.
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

/// The agents that need the skill `name` once its text is moved out of `source`. These are Claude
/// Code, and each other agent that reads `source` and would otherwise lose the text. For example,
/// most agents read `AGENTS.md`.
pub fn readers_of(workspace: &Workspace, scope: &Scope, source: &Path, name: &str) -> Vec<Agent> {
    let mut agents = vec![Agent::CLAUDE];
    let loads_source = |name: &str| {
        scope.kind == ScopeKind::Project && workspace.is_loaded_through(scope, name, source)
    };
    // Add each agent whose own instruction file, such as `GEMINI.md`, loads `source`. Those file
    // names are the `.md` entries in the agent's `signs`.
    agents.extend(Agent::all().skip(1).filter(|agent| {
        agent.facts().signs.iter().any(|sign| sign.ends_with(".md") && loads_source(sign))
    }));
    if loads_source("AGENTS.md") {
        // Assume that Codex is in use, because Codex needs no project file besides `AGENTS.md` by
        // which to detect it. Most other agents read Codex's skills folder too.
        agents.push(Agent::CODEX);
        agents.extend(workspace.agents_in_use(scope));
    }
    agents
        .retain(|agent| name.is_ascii() || !agent.facts().needs.contains(&Requirement::AsciiName));
    agents.sort();
    agents.dedup();
    agents
}

/// Identifies a section by the index of its file, and the index of its heading in that file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SectionId {
    pub file: usize,
    pub heading: usize,
}

/// The sections whose heading is `typed`. If no heading matches exactly, case and punctuation are
/// ignored.
pub fn sections_called(files: &[SourceFile], typed: &str) -> Vec<SectionId> {
    let exact = sections_where(files, |title| title == typed.trim());
    let wanted = comparable(typed);
    if exact.is_empty() {
        sections_where(files, |title| comparable(title) == wanted)
    } else {
        exact
    }
}

/// Finds the single section whose heading equals `typed`, or else contains `typed`. The user can
/// write `PARENT > HEADING` to choose between sections with the same heading.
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
                "type the full heading of the section that you mean"
            } else {
                "type the full heading of the section that you mean, or give the path of its file"
            };
            Diagnostic::error(format!(
                "`{typed}` matches several sections: {}",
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
